"""Held-out Cllr of CDA and its peers, on the real sets and on others.

Usage: EVIDSTAT_DATA=... python benchmarks/board.py [real] [other]
"""

import sys
import warnings

import numpy as np
from joblib import Parallel, delayed
from scipy.optimize import minimize_scalar
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import evidstat as es
from datasets import OTHER, REAL


def scaled_mlp(x, y, test, seed):
    """Log-likelihoods from a 128×128 perceptron, with a temperature fitted on a held-out fifth."""
    codes = np.unique(y, return_inverse=True)[1]
    x, spare, codes, labels = train_test_split(
        x, codes, test_size=0.2, stratify=codes, random_state=seed
    )
    stop = len(x) > 1000  # with fewer rows, scikit-learn's early stopping quits far too soon
    network = MLPClassifier((128, 128), early_stopping=stop, max_iter=300, random_state=seed)
    model = make_pipeline(StandardScaler(), network).fit(x, codes)

    def logs(rows):
        return np.log(model.predict_proba(rows).clip(1e-300)) - np.log(np.bincount(codes))

    held = logs(spare)
    scale = minimize_scalar(
        lambda s: es.metrics.multiclass_cllr(s * held, labels), bounds=(0.01, 3)
    ).x
    return es.Evidence.from_log_likelihoods(scale * logs(test), np.unique(y))


def one_run(name, seed):
    x, y, test, truth = REAL[name]() if name in REAL else OTHER[name](seed)
    with warnings.catch_warnings(action="ignore"):
        models = (es.LDA(), es.QDA(), es.Logistic(), es.CDA(random_state=seed))
        evidence = [model.fit(x, y).evidence(test) for model in models]
        evidence.insert(3, scaled_mlp(x, y, test, seed))
    return [es.metrics.multiclass_cllr(e, truth) for e in evidence]


def board(names, seeds, last_columns, describe):
    print(f"\n| Data | LDA | QDA | Logistic | MLP | CDA | {' | '.join(last_columns)} |")
    print("|---" + "|--:" * (5 + len(last_columns)) + "|")
    tasks = (delayed(one_run)(name, seed) for name in names for seed in range(seeds))
    results = Parallel(-1, return_as="generator")(tasks)
    for name in names:
        costs = np.array([next(results) for _ in range(seeds)])
        cells = [f"{cost:.3f}" for cost in costs.mean(axis=0)] + describe(costs)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    list(results)


def over_seeds(costs):
    return [f"{costs[:, 4].min():.4f}–{costs[:, 4].max():.4f}"]


def against_peers(costs):
    means = costs.mean(axis=0)
    excess = means[4] / means[:3].min() - 1
    return [f"**{excess:+.1%}**" if excess > 0.02 else f"{excess:+.1%}"]


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["real", "other"]
    if "real" in wanted:
        board(REAL, 4, ["CDA, range"], over_seeds)
    if "other" in wanted:
        board(OTHER, 12, ["CDA against the best of the first three"], against_peers)
