"""The figures of docs/results.md, on real data in EVIDSTAT_DATA.

Usage: python benchmarks/whole_case.py [fragments] [sampling] [non_detects] [scores] [counts].
"""

import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logsumexp

import evidstat as es
from datasets import read
from evidstat.core.items import Items
from evidstat.metrics.bounds import elub_matrix_log10
from evidstat.models.methods import TWO_LEVEL_CALIBRATION
from evidstat.models.two_level.calibrator import as_scores
from evidstat.models.two_level.groupings import MOST_EXACT, Groupings
from evidstat.models.two_level.methods import pair_methods
from evidstat.validation.held_out.pairs import PairFitter
from evidstat.validation.held_out.study import Design, Study
from evidstat.workflows.compare.fragments import mixed_cases
from measure import timed

CASES, DRAWS = 1500, 5


def items_of(frame, source, first):
    return Items(frame.iloc[:, first:].to_numpy(float), pd.factorize(frame[source], sort=True)[0])


def studies():
    names = "glass-nfi-duplo.csv", "glass-measurements.csv", "glass-nfi-training.csv"
    control, recovered, background = (items_of(read(name), "Item", 3) for name in names)
    whole = Items(np.vstack([control.rows, recovered.rows]), np.r_[control.item, recovered.item])
    yield "NFI", study_of(control, recovered, whole, background)
    zadora = read("glass-zadora.csv").groupby(["item", "fragment"], sort=False).mean().reset_index()
    whole = items_of(zadora, "item", 2)
    control, recovered = whole.halves()
    yield "Zadora", study_of(control, recovered, whole, None)


def study_of(control, recovered, whole, background):
    terms = tuple(map(str, range(whole.rows.shape[1])))
    return Study(
        [Design(control, recovered, np.arange(len(control)))], whole, background, terms, 10**6, 0
    )


class Half:
    """A mixture that is fitted, calibrated and bounded on every second source. The others are `unseen`."""

    def __init__(self, study, half):
        made = study.comparisons
        rows = np.flatnonzero((made.a % 2 == half) & (made.b % 2 == half))
        fit = PairFitter(study).fit(pair_methods()["mixture"], rows)
        self.two_level, self.unseen = fit.two_level, np.arange(1 - half, study.count, 2)
        self.line, seen = fit.calibration.fit(TWO_LEVEL_CALIBRATION), fit.calibration.rows
        evidence = self.line.evidence_of_inputs(seen.scores)
        bounds = np.log(10) * elub_matrix_log10(evidence, seen.codes, sources=seen.sources)
        self.bounds = -bounds[1, 0], bounds[0, 1]

    def calibrated_llrs(self, groupings, control, fragments):
        llrs = self.two_level.group_llrs(control, fragments, groupings.members).mean(axis=0)
        return self.line.evidence_of_inputs(as_scores(llrs)).llr("same", "different")


def five_ways(half, case):
    """The case's LLR in each of the table's ways, within the bounds."""
    found = Groupings.of(half.two_level, case.fragments)
    llrs, sizes = (
        half.calibrated_llrs(found, case.control, case.fragments),
        found.members.sum(axis=1),
    )
    is_true = [(found.members == (case.sources == s)).all(axis=1) for s in set(case.sources)]
    true, singly = np.any(is_true, axis=0), llrs[sizes == 1]
    ways = [
        llrs[sizes.argmax()],
        singly.max(),
        logsumexp(singly, b=1 / len(singly)),
        logsumexp(found.log_weights + llrs.clip(max=half.bounds[1])),
        logsumexp(llrs[true], b=sizes[true] / sizes.max()),
    ]
    return np.clip(ways, *half.bounds)


def fragments():
    print(
        "| | Pooled | Best fragment | Mean of fragments | --fragments | True groups | Range of draws |"
    )
    for name, study in studies():
        halves, costs = [Half(study, 0), Half(study, 1)], []
        for draw in range(DRAWS):
            rng = np.random.default_rng(draw)
            cases = [
                (half, case)
                for half in halves
                for case in mixed_cases(study, half.unseen, CASES // 2, rng)
            ]
            llrs = np.array([five_ways(*case) for case in cases])
            costs.append([es.metrics.cllr(way[::2], way[1::2]) for way in llrs.T])
        rule = np.array(costs)[:, 3]
        means = (f"{cost:.3g}" for cost in np.mean(costs, axis=0))
        row(name, *means, f"{rule.min():.3g} to {rule.max():.3g}")


def case_llr(half, control, fragments, most_exact):
    found = Groupings.of(half.two_level, fragments, most_exact)
    return logsumexp(found.log_weights + half.calibrated_llrs(found, control, fragments))


def sampling():
    """Cases of several sources, half of them with the control's. Each row is a fragment."""
    print("| | Cases | Greatest error in log10 LR, 14 fragments | Greatest seconds, 30 |")
    for name, study in studies():
        half, rng, errors, seconds = Half(study, 0), np.random.default_rng(0), [], []
        for number in range(20):
            first, *others = (
                study.whole[[source]].rows for source in rng.choice(half.unseen, 9, False)
            )
            control, rows = first[:2], np.vstack([first[2:], *others][number % 2 :])
            sampled, exact = (
                case_llr(half, control, rows[:MOST_EXACT], most) for most in (0, MOST_EXACT)
            )
            errors.append(abs(sampled - exact) / np.log(10))
            seconds.append(timed(partial(case_llr, half, control, rows[:30], MOST_EXACT))[0])
        row(name, len(errors), f"{max(errors):.2g}", f"{max(seconds):.1f}")


def non_detects():
    """The NFI's lowest 40% of Pb is hidden in one recovered piece. Odd sources validate; even are cases."""
    names = "glass-nfi-duplo.csv", "glass-measurements.csv", "glass-nfi-training.csv"
    control, recovered, background = (
        frame.assign(**10 ** frame.iloc[:, 3:]).drop(columns=["id", "Piece"])
        for frame in map(read, names)
    )
    recovered = recovered.groupby("Item").head(1)
    limit, is_case = recovered.Pb208.quantile(0.4), lambda frame: frame.Item % 2 == 0
    options = {
        "despite": {"wild-measurement": "The data are taken as they were published."},
        "background": background,
        "transform": "log10",
        "methods": "mixture",
        "bootstrap": 0,
    }
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model.json")
        es.compare(
            control[~is_case(control)],
            recovered=recovered[~is_case(recovered)],
            save=file,
            **options,
        )
        model = es.load(file)
    control, recovered = control[is_case(control)], recovered[is_case(recovered)]
    is_low = recovered.Pb208 < limit
    print("| Pb | Cllr as issued | True matches withheld | Others withheld |")
    for name, value in (
        ("As measured", recovered.Pb208),
        ("<limit", f"<{limit}"),
        ("The limit itself", limit),
    ):
        hidden = recovered.assign(
            Pb208=recovered.Pb208.astype(object).mask(is_low, value).astype(str)
        )
        found = es.apply(
            model, control=control, recovered=hidden, item="Item", limits={"item_pairs": 10**5}
        )
        found = found[found.control != "any"].fillna(
            {"log10_lr": 0.0}
        )  # a withheld LR says nothing
        is_same, llrs = found.control == found.recovered, found.log10_lr * np.log(10)
        shares = found.withheld.str.contains("non-detects").groupby(is_same).mean()
        cost = es.metrics.cllr(llrs[is_same], llrs[~is_same])
        row(name, f"{cost:.3f}", f"{shares[True]:.1%}", f"{shares[False]:.2%}")


def scores():
    """Six trials of each pair of speakers that has so many. Each half of the speakers calibrates in turn."""
    trials = read("voxceleb1-o.csv.gz")
    a, b = (trials[side].str.partition("/")[0] for side in ("enrol", "test"))
    trials = trials.assign(pair=np.minimum(a, b) + np.maximum(a, b)).sample(frac=1, random_state=0)
    in_a, in_b = (side.isin(np.unique(a)[::2]).reindex(trials.index) for side in (a, b))
    singly, combined = [], []
    for train, new in np.array([[in_a & in_b, ~in_a & ~in_b], [~in_a & ~in_b, in_a & in_b]]):
        model, new = es.logistic("key ~ scoresLDA", trials[train]), trials[new]
        new = new.assign(six=new.groupby("pair").cumcount() // 6)
        new = new[new.groupby(["pair", "six"]).key.transform("size") == 6]
        singly.append(es.apply(model, new, unbounded=True))
        combined.append(es.apply(model, new, combine=["pair", "six"], unbounded=True))
    print("| | Cllr | Different speakers with an LR over 1,000 |")
    for name, found, times in (
        ("Singly", singly, 1),
        ("--combine", combined, 1),
        ("Product", combined, 6),
    ):
        found = pd.concat(found)
        llrs, is_same = (
            times * np.log(10) * found.log10_lr,
            found.key.astype(str).isin(["1", "target"]),
        )
        cost = es.metrics.cllr(llrs[is_same], llrs[~is_same])
        row(name, f"{cost:.3f}", f"{(llrs[~is_same] > np.log(1000)).mean():.2%}")


def counts():
    writers = read("handwriting-counts.csv.gz").drop(columns="doc")[:800]
    shares = writers.assign(**writers.iloc[:, 1:].div(writers.iloc[:, 1:].sum(axis=1), axis=0))
    for name, frame, transform in (
        ("root", writers, "root"),
        ("ilr", writers, "ilr"),
        ("shares", shares, "none"),
    ):
        result = es.compare(frame, transform=transform, methods="normal", bootstrap=0)
        row(name, f"{result.tidy().cllr[0]:.3f}")


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", es.EvidstatWarning)
    parts = {part.__name__: part for part in (fragments, sampling, non_detects, scores, counts)}
    for name in sys.argv[1:] or parts:
        parts[name]()
