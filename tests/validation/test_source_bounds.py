"""Bounds that allow for shared sources, and the criteria and sentences that rest on them."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evidstat as es
from evidstat.core.sources import Sources
from evidstat.metrics.bounds import elub_matrix_log10
from evidstat.metrics.shared_sources import effective_trials
from simulation import two_sided
from support import blob_frame, blobs, codes_of, llr_frame, quiet, refused

pytestmark = quiet


def few_guns(seed=0):
    llr, codes, ids = two_sided(np.random.default_rng(seed), 4, 90, 190, divergence=12)
    label = np.where(codes, "different", "same")
    return pd.DataFrame(
        {"source_a": ids[:, 0], "source_b": ids[:, 1], "label": label, "score": llr}
    )


def worth(llrs, group):
    return effective_trials(np.c_[llrs].astype(float), np.array(group), np.ones(len(group)))[0]


def test_effective_trials_at_the_extremes():
    assert worth([1, 5, 2, 9], [0, 1, 2, 3]) == 4
    assert worth([1, 5, 2, 9], [0, 0, 0, 0]) == 1
    assert worth([1, 1, 9, 9], [0, 0, 1, 1]) == pytest.approx(2)
    assert worth([3, 3, 3, 3], [0, 0, 1, 1]) == pytest.approx(4 / 1.1)
    assert worth([1e200, 1e200, 0, 0], [0, 0, 1, 1]) == pytest.approx(2)


def upper_bound_by_definition(first, second, first_group, second_group):
    n1, n2 = worth(first, first_group), worth(second, second_group)
    for step in range(1, 1000):
        cut = step / 100 * np.log(10)
        misses, alarms = (first <= cut).mean() * n1, (second > cut).mean() * n2
        if (misses + 1) / (n1 + 1) + np.exp(cut) * (alarms + 1) / (n2 + 1) > 1:
            return (step - 1) / 100


@given(st.integers(0, 999), st.sampled_from([2, 3, 4]))
def test_the_bounds_follow_their_definition(seed, classes):
    _, codes, logs = blobs(classes, 3, 60, seed)
    ids = np.random.default_rng(seed).integers(8, size=len(codes))
    logs = logs + np.random.default_rng(seed).normal(size=(8, classes))[ids]
    evidence = es.Evidence.from_log_likelihoods(logs, list(range(classes)))
    expected = np.zeros((classes, classes))
    for i, j in zip(*np.nonzero(1 - np.eye(classes)), strict=True):
        llr, first, second = logs[:, i] - logs[:, j], codes == i, codes == j
        expected[i, j] = upper_bound_by_definition(llr[first], llr[second], ids[first], ids[second])
    for k in range(classes):
        expected = np.minimum(expected, expected[:, [k]] + expected[k])
    found = elub_matrix_log10(evidence, codes, None, Sources(ids, ids, 8))
    assert found == pytest.approx(expected, abs=1e-9)
    alone = elub_matrix_log10(evidence, codes, None, Sources.one_each(len(codes)))
    assert alone == pytest.approx(es.metrics.elub_matrix(evidence, codes) / np.log(10))


def test_four_sources_support_little_unless_trials_are_counted(here):
    options = {"methods": "lda", "bootstrap": 0, "force": True, "save": "m.json"}
    for bounds, count, least, most in ((None, "sources", 5, 100), ("trials", "trials", 300, 2000)):
        result = es.calibrate(few_guns(), bounds=bounds, **options)
        figures = result.to_dict()["methods"]["lda"]
        low, high = figures["issued"]["bounds_log10"]
        assert least < 10**high < most
        assert figures["elub_log10"][1] > 2.4
        assert json.loads(Path("m.json").read_text("utf-8"))["elub_log10"] == [low, high]
        assert es.inspect("m.json").to_dict()["elub_log10"] == [low, high]
        assert es.apply("m.json", few_guns()).log10_lr.agg(["min", "max"]).tolist() == [low, high]
        assert f"bounds count {count}" in " ".join(str(result).split())
        assert f"counting {count}" in str(es.inspect("m.json"))
    assert [low, high] == figures["elub_log10"]


def test_more_classes_are_bounded_by_their_sources_too(here):
    frame = blob_frame(3, 2, 300).assign(speaker=np.arange(900) // 90)
    figures = es.calibrate(frame, methods="lda", bootstrap=0, save="m").to_dict()["methods"]["lda"]
    issued, published = np.array(figures["issued"]["bounds_log10"]), figures["elub_matrix_log10"]
    assert issued.max() < np.max(published) - 0.3
    assert es.inspect("m").to_dict()["elub_matrix_log10"] == issued.tolist()


def test_bounds_by_sources_need_sources():
    with refused("Name their columns with --source"):
        es.calibrate(llr_frame(), bounds="sources")


def test_a_criterion_that_fails_as_issued_is_said(here):
    def run(*criteria):
        return es.calibrate(few_guns(), methods="lda", bootstrap=0, require=criteria)

    figures = run().to_dict()["methods"]["lda"]
    between = (figures["cllr"] + figures["issued"]["cllr"]) / 2
    assert figures["cllr"] < between < figures["cllr_issued"]
    for criterion in (f"cllr<{between}", "elub_upper>2.2"):
        assert run(criterion).passed
        assert "criterion-fails-as-issued" in codes_of(run(criterion))
    assert "criterion-fails-as-issued" not in codes_of(run("cllr<0.9", "eer<20%"))
    failed = run(f"cllr_issued<{between}", "issued_upper>2.2", "issued_lower<-0.5")
    assert [verdict.passed for verdict in failed.verdicts] == [False, False, True]
    assert "can be reported from" not in " ".join(str(failed).split())
    with pytest.raises(es.InputError, match="no measure 'cllr_issued' here"):
        es.evaluate(few_guns(), require="cllr_issued<1")


def test_the_worst_issued_lr_is_within_the_bounds():
    frame = llr_frame(300, 3000, divergence=12)
    frame.loc[(frame.label == "target").idxmax(), "score"] = -30
    result = es.calibrate(frame, methods="lda", bootstrap=0)
    issued = result.to_dict()["methods"]["lda"]["issued"]
    assert 1 < issued["worst_misleading_log10"] <= -issued["bounds_log10"][0] + 1e-9


def test_the_refuted_lr_is_the_one_that_is_named():
    targets, nontargets = np.r_[np.full(29, 9.0), -np.log(1e4)], np.r_[np.full(30000, -9.0), 9.9]
    labels = ["target"] * 30 + ["nontarget"] * 30001
    result = es.evaluate(
        pd.DataFrame({"llr": np.r_[targets, nontargets], "label": labels}), bootstrap=0
    )
    (text,) = (notice.text for notice in result.notices if notice.code == "lr-refuted")
    assert text.startswith("A trial of 'target' has an LR of 10,000 in favour of 'nontarget'")
    assert re.search("refute an LR of 10,000 in favour of nontarget", " ".join(str(result).split()))
