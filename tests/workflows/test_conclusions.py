"""What a report concludes is about the LRs that are issued, and can be put before a court."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import evidstat as es
from evidstat.report.content import pages
from evidstat.report.plots import binary_plots
from evidstat.report.plots.canvas import canvas
from simulation import two_sided
from support import blob_frame, by_class, codes_of, llr_frame, quiet

pytestmark = quiet
FRAME = llr_frame(300, 600)
QUICK = {"methods": "lda,logistic", "bootstrap": 50}


def box(result):
    return " ".join(pages.page(result).conclusion)


def test_issued_figures_by_their_definition():
    frame = llr_frame(100, 200, divergence=6.0)
    result = es.calibrate(frame, methods="logistic", bootstrap=0)
    free, fold = result.evidence().llr("target", "nontarget"), result.fold
    is_target, issued = (frame.label == "target").to_numpy(), np.zeros(len(frame))
    for k in range(1, 6):
        train, new = frame[fold != k], frame[fold == k]
        scores = new[["score"]].clip(train.score.min(), train.score.max())
        llr = es.logistic("label ~ score", train).evidence(scores).llr("target", "nontarget")
        bounds = es.metrics.elub_log10(
            *(free[(fold != k) & rows] for rows in (is_target, ~is_target))
        )
        issued[fold == k] = llr.clip(*np.log(10) * np.array(bounds))
    found = result.to_dict()["methods"]["logistic"]["issued"]
    assert found["cllr"] == pytest.approx(es.metrics.cllr(issued[is_target], issued[~is_target]))
    assert found["share_bounded"] == pytest.approx(np.mean(~np.isclose(issued, free)))
    assert found["share_bounded"] > 0.5


def test_with_a_test_file_no_trial_sets_its_own_bounds():
    test = llr_frame(100, 200, seed=1)
    result = es.calibrate(FRAME, test=test, methods="logistic", bootstrap=0)
    assert 0 < result.to_dict()["methods"]["logistic"]["issued"]["share_bounded"] < 0.5


def test_the_first_box_has_its_order():
    text = box(es.calibrate(FRAME, require="cllr<0.9", **QUICK))
    order = ["criterion is met", "The method is", "can be reported from", "misled on", "strongest"]
    places = [text.index(words) for words in order]
    assert places == sorted(places)
    assert "uncertainty" not in text


def test_a_failure_comes_first_and_no_failing_method_is_urged(here):
    result = es.calibrate(FRAME, use="logistic", require="cllr<0.1", out="o", **QUICK)
    assert box(result).startswith("FAILED")
    assert str(result).startswith("FAILED")
    assert "favours" not in box(result)
    assert "Recommended" not in str(result)
    assert 'class="conclusion failed"' in Path("o/report.html").read_text("utf-8")


def test_a_method_that_passes_is_preferred():
    frame = llr_frame(2000, 2000)
    free = es.calibrate(frame, methods="lda,pav", bootstrap=0)
    lda, pav = (free.methods[name].performance["dev_pav"] for name in ("lda", "pav"))
    assert free.recommended == "lda"
    rule = f"dev_pav{'<' if pav < lda else '>'}{(lda + pav) / 2}"
    assert es.calibrate(frame, methods="lda,pav", bootstrap=0, require=rule).recommended == "pav"


@pytest.mark.parametrize(("label", "sign"), [("nontarget", 1), ("target", -1)])
@pytest.mark.parametrize("log10", [6.5, 15.9, 1e38])
def test_a_refuted_lr_is_named(label, sign, log10):
    wild = pd.DataFrame({"score": [sign * log10 * np.log(10)], "label": label})
    result = es.evaluate(pd.concat([FRAME, wild]), scale="ln", bootstrap=0)
    found = result.to_dict()
    assert found["worst_misleading_log10"] == pytest.approx(log10)
    assert found["cllr_min"] <= found["cllr_recalibrated"] <= found["cllr"]
    assert "lr-refuted" in codes_of(result, "warning")
    assert "no fault" not in box(result)
    assert f"10^{log10}" in box(result) or log10 > 99

    _, (ax,) = canvas()
    binary_plots.tippett(
        ax, result.systems["score"].sample.pair, result.classes, (-2.0, 2.0), result.classes
    )
    low, high = ax.get_xlim()
    assert low < sign * log10 < high or any("1 more" in text.get_text() for text in ax.texts)


def test_calibrated_lrs_are_not_refuted():
    assert "no fault" in box(es.evaluate(FRAME, bootstrap=0))


def test_counts_of_misleading_evidence_have_intervals():
    targets = es.evaluate(FRAME, bootstrap=0).to_dict()["misleading"][0]
    count = (by_class(FRAME)[0] < 0).sum()
    assert (targets["count"], targets["trials"]) == (count, 300)
    assert targets["ci"] == pytest.approx(list(stats.binomtest(count, 300).proportion_ci()))

    covered, truth = 0, stats.norm.cdf(-1)
    for seed in range(60):
        llr, codes, pairs = two_sided(np.random.default_rng(seed), 30)
        frame = pd.DataFrame({"llr": llr, "label": 1 - codes, "a": pairs[:, 0], "b": pairs[:, 1]})
        for own in es.evaluate(frame, bootstrap=0).to_dict()["misleading"]:
            covered += own["ci"][0] < truth < own["ci"][1]
    assert covered >= 0.92 * 120


@pytest.mark.parametrize(
    "run",
    [
        lambda: es.evaluate(
            FRAME.assign(score=9 - FRAME.score, age=0.5), p_target=[0.1, 0.5], bootstrap=50
        ),
        lambda: es.evaluate(
            FRAME.assign(label=1 * (FRAME.score > 0)).rename(columns={"label": "x"}), bootstrap=50
        ),
        lambda: es.calibrate(
            FRAME.assign(score=stats.norm.cdf(FRAME.score)), require=["eer<0.5"], **QUICK
        ),
        lambda: es.calibrate(blob_frame(), scale="ln", **QUICK),
    ],
)
def test_a_filed_page_has_no_words_for_the_operator(here, run):
    page = run().write_report("o").read_text("utf-8")
    prose = html.unescape(re.sub(r"<dt>Command</dt>.*|<[^>]*>", " ", page.split("</style>")[1]))
    assert not re.findall(r"--\w+|speaker|\['|\[\d", prose)
    assert "@top-left" in page


def test_no_legend_covers_a_plot():
    for section in filter(None, pages.page(es.calibrate(FRAME, **QUICK)).sections):
        for plot in section.plots:
            plot.figure.draw_without_rendering()
            for ax in plot.figure.axes:
                assert not (
                    ax.get_legend() and ax.get_legend().get_window_extent().overlaps(ax.bbox)
                )
