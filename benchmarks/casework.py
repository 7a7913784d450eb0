"""On simulated trials: how often a case's interval covers the true LR, and how often drift is found.

Usage: python benchmarks/casework.py [RUNS]
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import evidstat as es
from simulation import two_sided

SCORES = np.array([-3.0, 0.0, 3.0])  # each is its own true LLR


def trials(rng, sources, sides=2):
    """Calibrated LLRs between two sources, or ten of each class from each source."""
    if sides == 2:
        llr, codes, ids = two_sided(rng, sources)
        columns = {"source_a": ids[:, 0], "source_b": ids[:, 1]}
    else:
        codes, ids = np.tile([0, 1], 10 * sources), np.repeat(np.arange(sources), 20)
        effect = rng.normal(size=(sources, 2))[ids, codes]
        noise = np.sqrt(0.3) * effect + np.sqrt(0.7) * rng.normal(size=len(ids))
        llr, columns = 2 - 4 * codes + 2 * noise, {"source": ids}
    return pd.DataFrame({"score": llr, "label": np.where(codes, "nontarget", "target"), **columns})


def with_model(rng, method, sources, sides, use):
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        file, seed = Path(folder) / "model.json", int(rng.integers(1 << 30))
        es.calibrate(
            trials(rng, sources, sides), methods=method, bootstrap=200, save=file, seed=seed
        )
        return use(file)


def covers(seed, method, sources, sides):
    def use(file):
        out = es.apply(file, pd.DataFrame({"score": SCORES}), interval=True, unbounded=True)
        truth = SCORES / np.log(10)
        return (out.log10_lr_low <= truth) & (truth <= out.log10_lr_high)

    return with_model(np.random.default_rng(seed), method, sources, sides, use)


def drifts(seed, sources):
    """On new trials from as many sources: unchanged, with scores shifted, and with added noise."""
    rng = np.random.default_rng(seed)

    def use(file):
        new = trials(rng, sources)
        changes = 0.0, 1.0, 2.0, rng.normal(0, 2, len(new))
        changed = (new.assign(score=new.score + change) for change in changes)
        checks = (es.evaluate(own, model=file, bootstrap=200) for own in changed)
        return [check.to_dict()["drift"]["drifted"] for check in checks]

    return with_model(rng, "logistic", sources, 2, use)


def percentages(function, runs, *design):
    found = Parallel(-1)(delayed(function)(seed, *design) for seed in range(runs))
    return " | ".join(f"{100 * share:.1f}" for share in np.mean(found, axis=0))


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    print("| Method | Sources | In a trial | LR 1/20 | LR 1 | LR 20 |\n|---|--:|--:|--:|--:|--:|")
    designs = [("logistic", sources, sides) for sides in (2, 1) for sources in (20, 60)]
    for design in [*designs, ("logistic", 6, 1), ("lda", 20, 2), ("qda", 20, 2)]:
        print(
            "|",
            " | ".join(map(str, design)),
            "|",
            percentages(covers, runs, *design),
            "|",
            flush=True,
        )
    print("\n| Sources | Unchanged | LLRs + 1 | LLRs + 2 | Noise added |\n|--:|--:|--:|--:|--:|")
    for sources in (20, 60):
        print(f"| {sources} | {percentages(drifts, runs, sources)} |", flush=True)
