"""Training and test sets for the board: real ones from EVIDSTAT_DATA, and others."""

import os
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets

from evidstat.aitchison import ilr_from_log


def read(name):
    return pd.read_csv(Path(os.environ["EVIDSTAT_DATA"]) / name)


def halves(x, y, train=None):
    x, y = np.asarray(x, dtype=float), np.asarray(y)
    train = np.arange(len(y)) % 2 == 0 if train is None else np.asarray(train)
    return x[train], y[train], x[~train], y[~train]


def sasv():
    both = pd.concat([read("sasv-dev.csv"), read("sasv-eval.csv.gz")], keys=["dev", "eval"])
    dev = both.index.get_level_values(0) == "dev"
    return halves(both[["asv_score", "cm_score"]], both.label, dev)


def sre08():
    table = read("sre08-tno.csv.gz")
    return halves(table[["score"]], table.target, table.model % 2 == 1)


def vowels():
    table = read("vowels-pb52.csv")
    return halves(table[["f0", "f1", "f2", "f3"]], table.vowel, table.speaker % 2 == 1)


def by_row(name, label="label", class_scores=False):
    table = read(name)
    x = table.drop(columns=label).to_numpy()
    return halves(ilr_from_log(x) if class_scores else x, table[label])


REAL = {
    "sasv": sasv,
    "cartridge": partial(by_row, "cartridge.csv"),
    "sre08-tno": sre08,
    "vowels-pb52": vowels,
    "cifar10-resnet20": partial(by_row, "cifar10-resnet20.csv.gz", class_scores=True),
    "agnews-gpt2": partial(by_row, "agnews-gpt2.csv.gz", class_scores=True),
    "satimage": partial(by_row, "satimage.csv.gz"),
    "letter": partial(by_row, "letter.csv.gz"),
}


def shipped(loader, seed):
    x, y = loader(return_X_y=True)
    return halves(x, y, np.random.default_rng(seed).permutation(len(y)) % 2 == 0)


def simulated(classes, columns, rows, seed, gap=2.0, kind="normal"):
    """`rows` training rows a class and many test rows; class means about `gap` apart."""
    rng = np.random.default_rng(seed)
    means = rng.normal(size=(classes, columns))
    means *= gap / np.sqrt(2 * means.var(axis=0, ddof=1).sum())
    y = np.tile(np.arange(classes), rows + 20_000 // classes)
    train = np.arange(len(y)) < classes * rows
    noise = rng.normal(size=(len(y), columns))
    if kind == "heavy":
        noise /= np.sqrt(rng.chisquare(2, size=(len(y), 1)) / 2)
    if kind == "unequal":
        shapes = np.eye(columns) + rng.normal(size=(classes, columns, columns)) / (2 * columns**0.5)
        noise = np.einsum("nij,nj->ni", shapes[y], noise)
    if kind == "wider":
        noise *= 1 + 2 * y[:, None]
    x = means[y] + noise
    if kind == "outliers":
        x += 50 * rng.normal(size=x.shape) * (rng.random((len(y), 1)) < 0.01)
    if kind == "discrete":
        x = np.clip(np.round(x - x.mean(axis=0)), -2, 2)
    if kind == "skewed":
        x = np.exp(x)
    return halves(x, y, train)


# Each takes a seed, which draws the split or the simulation.
OTHER = {
    "iris": partial(shipped, datasets.load_iris),
    "wine": partial(shipped, datasets.load_wine),
    "breast cancer": partial(shipped, datasets.load_breast_cancer),
    "digits": partial(shipped, datasets.load_digits),
    "normal, 1 score, 20 a class": partial(simulated, 2, 1, 20),
    "normal, 1 score, 500 a class": partial(simulated, 2, 1, 500),
    "normal, 3 classes, 4 scores, 30 a class": partial(simulated, 3, 4, 30),
    "normal, far apart, 300 a class": partial(simulated, 2, 2, 300, gap=4.5),
    "normal, 30 scores, 100 a class": partial(simulated, 2, 30, 100),
    "100 classes, 10 scores, 30 a class": partial(simulated, 100, 10, 30, gap=5),
    "heavy tails, 1 score": partial(simulated, 2, 1, 500, kind="heavy"),
    "heavy tails, 3 classes, 5 scores": partial(simulated, 3, 5, 300, gap=3, kind="heavy"),
    "1% outliers, 2 scores": partial(simulated, 2, 2, 500, kind="outliers"),
    "discrete, 1 score": partial(simulated, 2, 1, 300, kind="discrete"),
    "discrete, 3 classes, 3 scores": partial(simulated, 3, 3, 300, kind="discrete"),
    "log-normal, 3 classes, 2 scores": partial(simulated, 3, 2, 200, kind="skewed"),
    "unequal covariances, 3 classes, 2 scores": partial(simulated, 3, 2, 500, kind="unequal"),
    "unequal covariances, 3 classes, 8 scores": partial(simulated, 3, 8, 500, kind="unequal"),
    "one class three times wider, 1 score": partial(simulated, 2, 1, 500, kind="wider"),
    "one class three times wider, 3 scores": partial(simulated, 2, 3, 500, kind="wider"),
}
