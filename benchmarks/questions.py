"""How often a band is called overstated, and how often a forecast holds the truth.

Usage: [EVIDSTAT_DATA=...] python benchmarks/questions.py [bands] [forecasts]
"""

import os
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import evidstat as es
from simulation import two_sided

RUNS, DRAWS = 400, 40
FEW, MANY = 30, 150
# Each file's two columns of sources, and its options.
REAL = {
    "shoeprints.csv.gz": (("shoe_a", "shoe_b"), {"score": "overlap"}),
    "sre08-tno.csv.gz": (("model",), {"score": "score", "label": "target"}),
    "bssr1-face.csv.gz": (("source_a", "source_b"), {}),
    "glass-pairs.csv.gz": (("source_a", "source_b"), {}),
}


def is_overstated(seed, sources, factor):
    llr, codes, ids = two_sided(np.random.default_rng(seed), sources)
    frame = pd.DataFrame({"llr": factor * llr, "label": 1 - codes, "a": ids[:, 0], "b": ids[:, 1]})
    with warnings.catch_warnings(action="ignore"):
        result = es.evaluate(frame, score="llr", source=["a", "b"], bootstrap=100, seed=seed)
    return any(band["overstated"] for band in result.to_dict()["bands"])


def bands():
    print("| Sources | Calibrated | LLRs doubled |\n|--:|--:|--:|")
    for sources in (20, 60):
        runs = (
            [delayed(is_overstated)(seed, sources, factor) for seed in range(RUNS)]
            for factor in (1, 2)
        )
        shares = (f"{np.mean(Parallel(-1)(tasks)):.1%}" for tasks in runs)
        print(f"| {sources} | {' | '.join(shares)} |", flush=True)


def read(name):
    frame = pd.read_csv(Path(os.environ["EVIDSTAT_DATA"]) / name)
    if name.startswith("bssr1"):  # a matrix, in which -1 is a failure
        frame = frame.rename(columns={frame.columns[0]: "source_a"})
        frame = frame.melt("source_a", var_name="source_b", value_name="score").query("score >= 0")
        frame["target"] = frame.source_a == frame.source_b
    return frame


def one_forecast(frame, columns, options, seed):
    """Whether the ranges from a few sources hold what many, those among them, then show."""
    ids = np.random.default_rng(seed).permutation(np.unique(frame[list(columns)]))

    def validated(count, **more):
        rows = frame[frame[list(columns)].isin(ids[:count]).all(axis=1)]
        with warnings.catch_warnings(action="ignore"):
            return es.calibrate(
                rows, methods="logistic", source=columns, bootstrap=200, **options, **more
            ).to_dict()

    try:
        (forecast,) = validated(FEW, forecast=MANY)["forecast"]
    except (ValueError, es.InputError):
        return None
    truth = validated(MANY)["methods"]["logistic"]
    found = np.ptp(truth["cllr_ci"]), *truth["issued"]["bounds_log10"]
    ranges = forecast["cllr_ci_width"], *forecast["bounds_log10_ranges"]
    held = [
        low - 1e-9 <= value <= high + 1e-9 for value, (low, high) in zip(found, ranges, strict=True)
    ]
    return [
        *held,
        np.ptp(forecast["cllr_ci"]) / found[0],
        *(np.abs(forecast["bounds_log10"]) - np.abs(found[1:])),
    ]


def forecasts():
    print(
        "| Data | Refused | Width held | Lower bound held | Upper bound held | Width, forecast over true |"
    )
    print("|---" + "|--:" * 5 + "|")
    for name, (columns, options) in REAL.items():
        frame = read(name)
        runs = Parallel(-1)(
            delayed(one_forecast)(frame, columns, options, seed) for seed in range(DRAWS)
        )
        made = np.array([run for run in runs if run]).reshape(-1, 6)
        cells = (
            [
                *(f"{share:.0%}" for share in made[:, :3].mean(axis=0)),
                f"{np.median(made[:, 3]):.2f}",
            ]
            if len(made)
            else [""] * 4
        )
        print(
            f"| `{name.split('.')[0]}` | {DRAWS - len(made)} of {DRAWS} | {' | '.join(cells)} |",
            flush=True,
        )


if __name__ == "__main__":
    for part in (bands, forecasts):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
