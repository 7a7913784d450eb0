"""A new measure, method, model of pairs, case flag or option is one entry and its own code."""

import inspect
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, ClassVar

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import evidstat as es
from evidstat.case.flag_rules import FLAGS, Consequence, Flag
from evidstat.case.wording.about import english
from evidstat.core.arrays import class_means
from evidstat.core.notices import note
from evidstat.models.base import EvidenceModel
from evidstat.models.methods import METHODS, Method
from evidstat.models.two_level.methods import PAIR_METHODS, PairMethod
from evidstat.validation.measures import MEASURES, Measure, Needs
from evidstat.workflows.option_types import Option, Topic
from evidstat.workflows.options import CalibrateOptions, whole
from evidstat.workflows.steps.command import command
from evidstat_cli.flags import subcommand
from support import by_class, llr_frame, measurement_frame, quiet, refused

pytestmark = quiet
FRAME = llr_frame(200, 400).assign(room=["hall", "attic"] * 300)


@pytest.fixture
def add():
    """Append an entry to a registry, for one test."""
    added = []

    def append(registry, entry):
        registry.append(entry)
        english.cache_clear()
        added.append(registry)

    yield append
    for registry in added:
        registry.pop()
    english.cache_clear()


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
    for shown in (text, Path("reports/s/report.html").read_text("utf-8")):
        assert shown.count("Novel") == 3  # the criterion, and two tables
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
    assert "centroid is the nearest class mean" in Path("reports/s/report.html").read_text("utf-8")
    assert "Group means" in str(es.load("m"))
    first, second = (scores.mean() for scores in by_class(FRAME))
    llr = (first - second) * (1 - (first + second) / 2) / FRAME.score.var(ddof=0)
    issued = es.apply("m", pd.DataFrame({"score": [1.0]})).log10_lr[0]
    assert issued == pytest.approx(llr / np.log(10))


def widened(sources, moments, rng):
    normal = moments.normal()
    return replace(normal, between=2 * normal.between)


def test_a_new_model_of_pairs(cli, add):
    add(PAIR_METHODS, PairMethod("wide", widened, "a normal model with twice its B", rank=0))
    frame = measurement_frame(20)
    frame.to_csv("s.csv", index=False)
    options = "--methods", "normal,wide", "--use", "wide", "--bootstrap", 0, "--save", "m"
    cli("compare", "s.csv", *options)
    assert "wide is a normal model with twice its B" in Path("reports/s/report.html").read_text(
        "utf-8"
    )
    rows = pd.read_csv("reports/s/evidence.csv").query("label == 'same'")
    assert (rows.wide_uncalibrated_log10_lr - rows.normal_uncalibrated_log10_lr).median() > 0.05
    assert es.inspect("m").to_dict()["measurements"]["between"] == "wide"
    assert es.apply("m", control=frame[:2], recovered=frame[2:4]).log10_lr[0] > 0


def test_a_new_case_flag(cli, add):
    sentence = "The score is a whole number."
    flag = Flag("whole", lambda cases: cases.scores[:, 0] % 1 == 0, sentence, Consequence.WARN)
    add(FLAGS, flag)
    es.calibrate(FRAME, methods="lda", bootstrap=0, save="m")
    cases = pd.DataFrame({"score": [1.0, 1.5]})
    with pytest.warns(es.EvidstatWarning) as caught:
        found = es.apply("m", cases, hp="it is he", hd="it is not", report="out")
    assert [(w.message.notice.level, w.message.notice.code) for w in caught] == [
        ("warning", "whole"),
        ("note", "lr-sides"),
    ]
    assert (
        [sentence in text for text in found.statement] == list(found.out_of_range) == [True, False]
    )
    assert [sentence in page.read_text("utf-8") for page in sorted(Path("out").glob("*.html"))] == [
        1,
        0,
    ]
    assert f'whole = "{sentence}"' in (
        cli("example", "a.toml") and Path("a.toml").read_text("utf-8")
    )
    assert "Ganz." in es.apply("m", cases, about={"statement": {"whole": "Ganz."}}).statement[0]


@dataclass(frozen=True, kw_only=True)
class LongerOptions(CalibrateOptions):
    deal_count: Annotated[int, Option(Topic.METHODS, whole(1), "Deals of the folds.")] = 1


def test_a_new_option():
    @command(LongerOptions)
    def function(options):
        """{parameters}"""
        return options

    @subcommand(LongerOptions, "")
    def run(options):
        print(options.command_line())

    assert inspect.signature(function).parameters["deal_count"].default == 1
    assert "deal_count : int, default 1\n    Deals of the folds." in function.__doc__
    assert function(deal_count=3).recorded()["deal_count"] == 3
    with refused("--deal-count must be a whole number of at least 1"):
        function(deal_count=0)
    line = CliRunner().invoke(run, ["s.csv", "--deal-count", "3"]).stdout
    assert line == "evidstat calibrate s.csv --deal-count 3\n"
    topic = CliRunner().invoke(run, ["--help-all"]).stdout.split(Topic.METHODS)[1].split("\n\n")[0]
    assert "--deal-count N" in topic
    assert "--deal-count" not in CliRunner().invoke(run, ["--help"]).stdout
