"""The figures of docs/results.md. It needs EVIDSTAT_DATA, and takes about five minutes."""

import os
import tempfile
import warnings
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

import evidstat as es
from datasets import read
from evidstat.core.items import Items
from evidstat.models.two_level.methods import pair_methods
from evidstat.validation.held_out.cross_fitting import Split
from evidstat.validation.held_out.pairs import PairFitter
from evidstat.validation.held_out.study import Design, Study
from measure import EVIDSTAT, command, timed

MODELS = ["normal", "kernel", "mixture"]
DATA = Path(os.environ["EVIDSTAT_DATA"])
NFI = {"recovered": DATA / "glass-measurements.csv", "background": DATA / "glass-nfi-training.csv"}


def items_of(frame, source, features):
    return Items(frame[features].to_numpy(float), pd.factorize(frame[source])[0])


def tasks():
    """Each as (name, frame, source, features)."""
    glass = read("glass-measurements.csv")
    yield "NFI items: piece 1 against 2 and 3", glass, "Item", list(glass.columns[3:])
    zadora = read("glass-zadora.csv").groupby(["item", "fragment"], sort=False).mean().reset_index()
    yield "Zadora: two fragments against two", zadora, "item", list(zadora.columns[2:])
    yield "The same, on Na, Si and Ca", zadora, "item", ["logNaO", "logSiO", "logCaO"]
    copied = (
        read("glass-zadora.csv")
        .groupby("item")
        .filter(lambda own: own.iloc[:, 2:].duplicated().any())
    )
    clean = zadora[~zadora.item.isin(copied.item)]
    yield (
        f"Zadora's {clean.item.nunique()} items with no copied row",
        clean,
        "item",
        list(zadora.columns[2:]),
    )
    formants = ["f0", "f1", "f2", "f3"]
    wide = read("vowels-pb52.csv").pivot(index=["speaker", "repetition"], columns="vowel")[formants]
    wide = pd.DataFrame(np.log(wide.to_numpy(float)), wide.index).add_prefix("x").reset_index()
    yield ("Vowels: 40 log frequencies, once against once", wide, "speaker", list(wide.columns[2:]))


def odd_against_even(whole, between):
    """Fit and calibrate on every other source, and test on the rest; then the reverse."""
    control, rest = whole.halves()
    design = Design(control, rest, np.arange(len(whole)))
    terms = range(whole.rows.shape[1])
    study = Study([design], whole, None, tuple(map(str, terms)), 10**6, 0)
    fitter, pairs = PairFitter(study), study.comparisons
    llrs = np.full(len(pairs.codes), np.nan)
    for half in (0, 1):
        train, test = (
            np.flatnonzero((pairs.a % 2 == h) & (pairs.b % 2 == h)) for h in (half, 1 - half)
        )
        (fits,) = fitter.fit_splits(pair_methods()[between], [Split(train, np.empty(0), test)])
        fit = fits[between]
        llrs[test] = fit.estimator.evidence(fit.scores).llr("same", "different")
    return es.metrics.cllr(*(llrs[(pairs.codes == code) & ~np.isnan(llrs)] for code in (0, 1)))


def costs(data, methods=MODELS, **options):
    return es.compare(data, methods=methods, bootstrap=0, **options).tidy().cllr.tolist()


def row(name, values, *rest):
    print(
        "|",
        " | ".join([name, *(f"{value:.3g}" for value in values), *map(str, rest)]),
        "|",
        flush=True,
    )


def accuracy():
    print("| Task | Normal | Kernel | Mixture | Mixture, by the command |")
    nfi = [costs(DATA / "glass-nfi-duplo.csv", seed=seed, **NFI) for seed in range(5)]
    row("NFI: duplo against triplo, with a background", nfi[0], f"{nfi[0][2]:.3g}")
    for name, frame, source, features in tasks():
        halves = [odd_against_even(items_of(frame, source, features), own) for own in MODELS]
        (own,) = costs(frame, source=source, feature=features, methods="mixture")
        row(name, halves, f"{own:.3g}")
    row("NFI's mixture, with seeds 0 to 4", [own[2] for own in nfi])
    glass = read("glass-measurements.csv")
    row("Shuffled ids", costs(glass.assign(Item=np.random.default_rng(0).permutation(glass.Item))))


def seeds(folder):
    """Mixtures of 170 of Zadora's items, on the 900 pairs of the other 30, for every two of six seeds."""
    zadora = read("glass-zadora.csv").groupby(["item", "fragment"], sort=False).mean().reset_index()
    is_new = pd.factorize(zadora.item)[0] % 20 < 3
    new, llrs = zadora[is_new].groupby("item"), []
    case = {"control": new.head(2), "recovered": new.tail(2), "item": "item", "one_source": True}
    for seed in range(6):
        es.compare(
            zadora[~is_new], methods="mixture", bootstrap=0, seed=seed, save=folder / f"{seed}.json"
        )
        found = (
            es.apply(folder / f"{seed}.json", **case)
            .query("control != 'any'")
            .dropna(subset="log10_lr")
        )
        llrs.append(np.log(10) * found.log10_lr)
        is_same = found.control == found.recovered
        print(f"Seed {seed}: Cllr {es.metrics.cllr(llrs[-1][is_same], llrs[-1][~is_same]):.3f}")
    times = pd.DataFrame([np.exp((a - b).abs()) for a, b in combinations(llrs, 2)])
    twofold = (times > 2).mean(axis=1)
    worst = times.max(axis=None)
    print(
        f"Over twofold: {twofold.mean():.2%}, and at most {twofold.max():.2%}. Worst: {worst:.1f}"
    )


def speed(folder):
    background, first, second = (
        items_of(frame, "Item", list(frame.columns[3:]))
        for frame in map(
            read, ("glass-nfi-training.csv", "glass-nfi-duplo.csv", "glass-measurements.csv")
        )
    )
    a, b = np.indices((len(first), len(second))).reshape(2, -1)
    for between in MODELS:
        two = es.TwoLevel(between).fit(background.rows, background.item)
        print(
            f"{between}: {len(a)} pairs in {timed(lambda two=two: two.llrs(first, second, a, b))[0]:.2f} s"
        )
    runs = {"NFI": [DATA / "glass-nfi-duplo.csv", *(f"--{k}={v}" for k, v in NFI.items())]}
    rng = np.random.default_rng(0)
    for count in (400, 4000):
        rows = (3 * rng.normal(size=(count, 1, 10)) + rng.normal(size=(count, 4, 10))).reshape(
            -1, 10
        )
        runs[f"{count} simulated sources"] = [file := folder / f"{count}.csv"]
        pd.DataFrame(rows).add_prefix("x").assign(item=np.repeat(range(count), 4)).to_csv(
            file, index=False
        )
    for name, words in runs.items():
        seconds, peak, _ = command([*EVIDSTAT, "compare", *words, "--out", folder / "report"])
        print(f"{name}, with the report: {seconds:.1f} s, {peak / 2**20:.0f} MiB", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", es.EvidstatWarning)
    accuracy()
    with tempfile.TemporaryDirectory() as scratch:
        seeds(Path(scratch))
        speed(Path(scratch))
