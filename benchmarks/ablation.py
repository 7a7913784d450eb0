"""What each part of CDA's recipe is worth: the change in held-out Cllr without it.

The last column is the geometric mean over every other one of the tables that the blend was tuned on.

Usage: EVIDSTAT_DATA=... python benchmarks/ablation.py
"""

import warnings
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed

import evidstat as es
from datasets import REAL
from tables import TUNING

SETS = REAL | dict(list(TUNING.items())[::2])

CHANGES = {
    "The recipe": {},
    "No logistic start": {"logistic_starts": (False,)},
    "No tamed tails": {"tamed_tails": (False,)},
    "No cross-entropy": {"entropy_weight": 0.0},
    "No noise": {"noise": 0.0},
    "No label smoothing": {"smoothing": 0.0},
    "No margin for the start": {"flow_errors": 0.0},
    "No trust in plenty of rows": {"plenty": np.inf},
    "One width, 32": {"widths": (32, 32, 32)},
    "Half the steps": {"epochs": 25, "steps_a_column_and_class": 32, "step_limits": (200, 4500)},
}


def cost(name, changes):
    x, y, test, truth = SETS[name]()
    model = es.CDA(random_state=0)
    model.recipe = replace(model.recipe, **changes)
    with warnings.catch_warnings(action="ignore"):
        return es.metrics.multiclass_cllr(model.fit(x, y).evidence(test), truth)


if __name__ == "__main__":
    print(f"| | {' | '.join(REAL)} | Small tables |\n|---{'|--:' * (len(REAL) + 1)}|")
    tasks = (delayed(cost)(name, changes) for changes in CHANGES.values() for name in SETS)
    results = Parallel(-1, return_as="generator")(tasks)
    for label, changes in CHANGES.items():
        costs = np.array([next(results) for _ in SETS])
        costs = np.r_[costs[: len(REAL)], np.exp(np.log(costs[len(REAL) :]).mean())]
        if not changes:
            whole = costs
        cells = [
            f"{c / w - 1:+.1%}" if changes else f"{c:.3f}"
            for c, w in zip(costs, whole, strict=True)
        ]
        print(f"| {label} | {' | '.join(cells)} |", flush=True)
    list(results)
