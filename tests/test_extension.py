"""A new measure, or a new method, is one entry and its own code."""

from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import evidstat as es
from evidstat.core.arrays import class_means
from evidstat.core.notices import note
from evidstat.models.base import EvidenceModel
from evidstat.models.methods import METHODS, Method
from evidstat.validation.measures import MEASURES, Measure, Needs
from support import by_class, llr_frame, quiet

pytestmark = quiet
FRAME = llr_frame(200, 400).assign(room=["hall", "attic"] * 300)


@pytest.fixture
def add():
    """Append an entry to a registry, for one test."""
    added = []

    def append(registry, entry):
        registry.append(entry)
        added.append(registry)

    yield append
    for registry in added:
        registry.pop()


def hter(t, n):
    return ((t < 0).mean() + (n >= 0).mean()) / 2


def misordered(t, n):
    return stats.mannwhitneyu(n, t).statistic / (len(t) * len(n))


NEW_MEASURES = {
    hter: Measure("new", "Novel", lambda totals: sum(totals.error_rates(0.0)) / 2, interval="cost"),
    misordered: Measure(
        "new",
        "Novel",
        lambda sample: misordered(sample.pair.targets, sample.pair.nontargets),
        Needs.TRIALS,
        interval="cost",
    ),
}


@pytest.mark.parametrize("definition", NEW_MEASURES)
def test_a_new_measure(cli, figures, add, definition):
    add(MEASURES, NEW_MEASURES[definition])
    FRAME.to_csv("s.csv", index=False)
    value, options = definition(*by_class(FRAME)), ("--by", "room", "--bootstrap", 50)
    found = figures("evaluate", "s.csv", *options, "--require", "new<0.5")
    assert found["new"] == found["requirements"][0]["value"] == pytest.approx(value)
    assert 0.5 * value < found["new_ci"][0] < value < found["new_ci"][1] < 2 * value
    attic = definition(*by_class(FRAME[FRAME.room == "attic"]))
    assert found["by"][0]["new"] == pytest.approx(attic)
    text = cli("evaluate", "s.csv", *options, "--require", "new<0.001", status=1).stdout
    for shown in (text, Path("reports/s/report.html").read_text()):
        assert shown.count("Novel") == 2
        assert f"{value:.4f}" in shown
        assert f"{attic:.3f}" in shown
    streamed = figures("evaluate", "s.csv", "--stream")["new"]
    assert streamed == (pytest.approx(value) if definition is hter else None)


class Centroids(EvidenceModel):
    """Normal classes with unit covariance in the standardised scores."""

    title = "Nearest centroid"
    saved_shapes: ClassVar = {"_centres": "Nd"}
    priors = basis = None

    def _fit(self, z, codes, sources):
        self._centres = class_means(z, codes, len(self.classes_))
        return [note("naive", "It ignores the spread.")]

    def _log_likelihoods(self, z):
        return -((z[:, None] - self._centres) ** 2).sum(axis=2) / 2


def test_a_new_method(cli, add):
    add(METHODS, Method("centroid", Centroids, "the nearest class mean", rank=0))
    FRAME.to_csv("s.csv", index=False)
    run = cli("calibrate", "s.csv", "--methods", "lda,centroid", "--use", "centroid", "--save", "m")
    assert "centroid: It ignores the spread." in run.stderr
    assert "centroid is the nearest class mean" in Path("reports/s/report.html").read_text()
    assert "Group means" in str(es.load("m"))
    first, second = (scores.mean() for scores in by_class(FRAME))
    llr = (first - second) * (1 - (first + second) / 2) / FRAME.score.var(ddof=0)
    issued = es.apply("m", pd.DataFrame({"score": [1.0]})).log10_lr[0]
    assert issued == pytest.approx(llr / np.log(10))
