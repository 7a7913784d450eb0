"""What each rule for recommending a method loses on fresh rows, against the best in hindsight.

Usage: EVIDSTAT_DATA=... python benchmarks/regret.py [DRAWS] [JOBS]
"""

import sys
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import evidstat as es
from datasets import REAL
from evidstat.validation.recommendation import recommend

SETS = ("sasv", "cartridge", "sre08-tno", "vowels-pb52", "agnews-gpt2")
ROWS_A_CLASS = (40, 200)
MARGINS = (0.0, 0.01, 0.02, 0.05, 0.1)
MODELS = ("lda", "logistic", "qda", "cda", "blend")  # simplest first


def one_run(name, size, seed):
    """Each rule's regret as a share of the best fresh Cllr, and whether it chose CDA or the blend."""
    x, y, test, truth = REAL[name]()
    rng = np.random.default_rng([seed, size])
    rows = np.concatenate([rng.permutation(np.flatnonzero(y == c))[:size] for c in np.unique(y)])
    frame = pd.DataFrame(x[rows]).add_prefix("score").assign(label=y[rows])
    with warnings.catch_warnings(action="ignore"):
        result = es.calibrate(frame, seed=seed, bootstrap=0, jobs=1)
        blend = es.Blend(random_state=seed).fit(x[rows], y[rows])
        fits = blend.members_ | {"blend": blend}
        fresh = {m: es.metrics.multiclass_cllr(fits[m].evidence(test), truth) for m in MODELS}
    costs = {method: result.methods[method].performance["cllr"] for method in MODELS}
    choices = [next(method for method in MODELS if not result.differences[method].measurable)]
    choices += [recommend(costs, list(MODELS), margin=margin)[0] for margin in MARGINS]
    return [(fresh[choice] / min(fresh.values()) - 1, choice in MODELS[-2:]) for choice in choices]


if __name__ == "__main__":
    draws, jobs = (*map(int, sys.argv[1:]), *(4, -1)[len(sys.argv) - 1 :])
    runs = [(n, size, seed) for n in SETS for size in ROWS_A_CLASS for seed in range(draws)]
    table = np.array(Parallel(jobs)(delayed(one_run)(*run) for run in runs))
    print(f"{len(runs)} runs\n| Rule | Mean regret | Median | Worst | Chose CDA or the blend |")
    print("|---|--:|--:|--:|--:|")
    rules = ["Not significantly worse", *(f"Within {margin:.0%}" for margin in MARGINS)]
    for rule, (regret, flow) in zip(rules, table.transpose(1, 2, 0), strict=True):
        figures = regret.mean(), np.median(regret), regret.max()
        print(f"| {rule} | {' | '.join(f'{f:.1%}' for f in figures)} | {flow.mean():.0%} |")
    gaps = table[:, 1:, 0] - table[:, 1 + MARGINS.index(0.02), :1]
    print("Standard error of each margin against 2%:", gaps.std(axis=0, ddof=1) / len(runs) ** 0.5)
