"""Held-out Cllr of the blend and CDA, beside their peers.

Usage: EVIDSTAT_DATA=... python benchmarks/board.py [real] [tuning] [aside] [other]
"""

import sys
import warnings

import numpy as np
from joblib import Parallel, delayed

import evidstat as es
from datasets import OTHER, REAL
from peers import PEERS
from tables import SET_ASIDE, TUNING

OWN_PEERS = {"LDA": "lda", "QDA": "qda", "Logistic": "logistic"}
COLUMNS = [*OWN_PEERS, *PEERS, "CDA", "Blend"]
BOARDS = {"real": REAL, "tuning": TUNING, "aside": SET_ASIDE, "other": OTHER}
SEEDS_OF_OTHERS = 3


def one_run(name, load, seed):
    x, y, test, truth = load(seed) if name in OTHER else load()
    with warnings.catch_warnings(action="ignore"):
        blend = es.Blend(random_state=seed).fit(x, y)
        evidence = [blend.members_[member].evidence(test) for member in OWN_PEERS.values()]
        evidence += [peer(x, y, test) for peer in PEERS.values()]
        evidence += [blend.members_["cda"].evidence(test), blend.evidence(test)]
    return [np.nan if own is None else es.metrics.multiclass_cllr(own, truth) for own in evidence]


def board(sets, seeds):
    print(f"\n| Data | {' | '.join(COLUMNS)} | Blend over the best peer |")
    print("|---" + "|--:" * (len(COLUMNS) + 1) + "|")
    tasks = (delayed(one_run)(*own, seed) for own in sets.items() for seed in range(seeds))
    results, ratios = Parallel(-1, return_as="generator")(tasks), []
    for name in sets:
        costs = np.mean([next(results) for _ in range(seeds)], axis=0)
        ratios.append(costs[-2:] / np.nanmin(costs[:-2]))
        cells = ["" if np.isnan(cost) else f"{cost:.3f}" for cost in costs]
        ratio = f"**{ratios[-1][1]:.2f}**" if ratios[-1][1] > 1.02 else f"{ratios[-1][1]:.2f}"
        print(f"| {name} | {' | '.join(cells)} | {ratio} |", flush=True)
    list(results)
    for method, own in zip(COLUMNS[-2:], np.transpose(ratios), strict=True):
        mean = np.exp(np.log(own).mean())
        print(
            f"{method}: geometric mean {mean:.3f}, median {np.median(own):.3f}, worst {own.max():.2f}"
        )


if __name__ == "__main__":
    for wanted in sys.argv[1:] or BOARDS:
        board(BOARDS[wanted], SEEDS_OF_OTHERS if wanted == "other" else 1)
