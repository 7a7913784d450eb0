"""How often a validation on few real speakers overstates a bound, by each rule of ``--bounds``.

Usage: python benchmarks/bounds.py [RUNS]. It needs EVIDSTAT_DATA.

Each run draws some speakers, calibrates on their trials, and applies the model to all the others'. A bound
is overstated if the new trials that reach it have an LR of under half of it.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import evidstat as es
from datasets import read


def tasks():
    """Each as (name, trials with their sources `a` and perhaps `b`, how many sources to draw)."""
    voices = read("voxceleb1-o.csv.gz")
    a, b = (voices[side].str.partition("/")[0] for side in ("enrol", "test"))
    trials = pd.DataFrame({"score": voices.scoresLDA, "label": voices.key, "a": a, "b": b})
    yield "VoxCeleb1, scoresLDA, 10 speakers", trials, 10
    sasv = read("sasv-eval.csv.gz").query("label != 'spoof'")
    trials = pd.DataFrame({"score": sasv.asv_score, "label": sasv.label, "a": sasv.speaker})
    yield from ((f"SASV without spoofs, {count} speakers", trials, count) for count in (8, 20))
    sre = read("sre08-tno.csv.gz")
    label = np.where(sre.target, "target", "nontarget")
    yield (
        "SRE 2008, 200 models",
        pd.DataFrame({"score": sre.score, "label": label, "a": sre.model}),
        200,
    )


def run(trials, count, rule, seed):
    """The bounds in log10, whether either is overstated, and the Cllr of the new trials as issued."""
    sides = list(trials.columns[2:])
    chosen = np.random.default_rng(seed).choice(np.unique(trials.a), count, replace=False)
    is_chosen = trials[sides].isin(chosen)
    train, new = trials[is_chosen.all(axis=1)], trials[~is_chosen.any(axis=1)]
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        file = Path(folder) / "model.json"
        try:
            es.calibrate(train, source=sides, methods="lda", bootstrap=0, bounds=rule, save=file)
        except es.InputError:  # too few of these speakers have trials of both classes
            return [np.nan] * 4
        low, high = es.inspect(file).to_dict()["elub_log10"]
        log10 = es.apply(file, new[["score"]]).log10_lr.to_numpy()
    right, wrong = (log10[new.label == name] for name in ("target", "nontarget"))
    overstated = any(
        np.mean(favoured >= bound - 1e-9) < np.mean(other >= bound - 1e-9) * 10**bound / 2
        for favoured, other, bound in ((right, wrong, high), (-wrong, -right, -low))
    )
    return [low, high, overstated, es.metrics.cllr(right * np.log(10), wrong * np.log(10))]


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 40
    print(
        "| Validation | Counted | Runs | Median bounds | Overstated, % | Cllr |\n|---|---|--:|--:|--:|--:|"
    )
    for name, trials, count in tasks():
        for rule in ("trials", "sources"):
            found = pd.DataFrame(
                Parallel(-1)(delayed(run)(trials, count, rule, k) for k in range(runs))
            )
            (low, high), (share, cllr) = found.median()[:2], found.astype(float).mean()[2:]
            bounds = f"1/{10**-low:,.0f} to {10**high:,.0f}"
            cells = name, rule, found[0].count(), bounds, f"{100 * share:.0f}", f"{cllr:.3f}"
            print("|", " | ".join(map(str, cells)), "|", flush=True)
