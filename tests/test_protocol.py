"""Every fit, test and result prints, summarises, tabulates and plots in the same way."""

import copy
from dataclasses import FrozenInstanceError

import pandas as pd
import pytest
from matplotlib.figure import Figure

import evidstat as es
from evidstat.report.plots.canvas import render
from support import blob_frame, grades, llr_frame, quiet

FIT = ["y.level", "term", "estimate"]
TEST = ["statistic", "p.value", "parameter", "bits.lost", "method", "alternative"]
RUN = [
    "method",
    "cllr",
    "conf.low",
    "conf.high",
    "cllr.min",
    "eer",
    "accuracy",
    "difference",
    "p.value",
]
HOSTILE = {"ash": "<b>x", "birch": "$a_$", "cedar": "话者"}
FRAME = blob_frame().replace(HOSTILE)
SCORES = llr_frame()
GRADES = pd.DataFrame(grades(200)[0], columns=list("abc")).assign(label=grades(200)[1])


def tested(test):
    return test(es.lda("kind ~ .", blob_frame(seed=1).replace(HOSTILE)).evidence(FRAME), FRAME.kind)


CASES = {
    "lda": (lambda: es.lda("kind ~ .", FRAME), FRAME, FIT),
    "qda": (lambda: es.qda("label ~ score", SCORES), SCORES, FIT),
    "logistic": (
        lambda: es.logistic("kind ~ .", FRAME),
        FRAME,
        [*FIT, "std.error", "statistic", "p.value", "conf.low", "conf.high"],
    ),
    "cda": (lambda: es.cda("kind ~ .", FRAME, max_steps=10, random_state=0), FRAME, FIT),
    "spline": (lambda: es.spline("kind ~ .", FRAME), FRAME, FIT),
    "blend": (lambda: es.blend("kind ~ .", FRAME, max_steps=10, random_state=0), FRAME, FIT[1:]),
    "copoc": (lambda: es.copoc("label ~ .", GRADES, max_steps=10, random_state=0), GRADES, FIT),
    "calibration_test": (lambda: tested(es.idempotence.calibration_test), FRAME, TEST),
    "gaussian_test": (lambda: tested(es.idempotence.gaussian_test), FRAME, TEST),
    "calibrate": (lambda: es.calibrate(FRAME, methods="lda,qda", bootstrap=20), FRAME, RUN),
    "evaluate": (lambda: es.evaluate(SCORES, bootstrap=20), SCORES, RUN),
    "ordinal": (
        lambda: es.ordinal(GRADES, methods="polr"),
        GRADES,
        [
            "method",
            "cross.entropy",
            "accuracy",
            "mae",
            "rps",
            "coverage",
            "mean.set.size",
            "gapped.share",
        ],
    ),
}
tested.__test__ = False


@quiet
@pytest.mark.parametrize("name", CASES)
def test_conformance(name):
    make, frame, columns = CASES[name]
    result, frame = make(), frame.set_axis(frame.index + 1000)
    for text in (str(result), str(result.summary())):
        assert len(text.splitlines()) > 3
        assert max(map(len, text.splitlines())) <= 80
    assert "<table>" in result.summary()._repr_html_()
    assert "<b>" not in result.summary()._repr_html_()
    assert list(result.tidy().columns) == columns
    assert len(result.glance()) == 1
    assert result.glance()["nobs"][0] == len(frame) == len(result.augment())
    augmented = result.augment(frame)
    pd.testing.assert_frame_equal(augmented[frame.columns], frame)
    assert {column[0] for column in augmented.columns[frame.shape[1] :]} == {"."}
    figure = result.plot()
    assert isinstance(figure, Figure)
    assert render(figure, "png").startswith(b"\x89PNG")


@quiet
@pytest.mark.parametrize("name", ["logistic", "calibration_test"])
@pytest.mark.renders
def test_fits_and_tests_write_a_report_too(here, name):
    page = CASES[name][0]().write_report("out").read_text("utf-8")
    assert page.count("<img") == 1
    assert "<table>" in page
    assert "&lt;b&gt;x" in page


@quiet
def test_a_result_is_frozen_data():
    result = es.evaluate(SCORES, bootstrap=0)
    with pytest.raises(FrozenInstanceError):
        result.best = "other"
    assert copy.deepcopy(result).to_dict() == result.to_dict()
    notices = result.to_dict()["notices"]
    assert [(n["level"], n["code"]) for n in notices] == [
        ("note", "scale-assumed"),
        ("warning", "sources-unknown"),
    ]
    assert [n["text"] for n in notices] == result.notes + result.warnings
