"""Sorting a file changes no figure, and each trial keeps its own evidence."""

import numpy as np
import pandas as pd
import pytest

import evidstat as es
from support import blob_frame, grades, llr_frame, measurement_frame, quiet, speaker_trials

pytestmark = quiet
ROOMS = llr_frame(100, 200).round(1).assign(room=["hall", "attic", "hall"] * 100)
GRADES = pd.DataFrame(grades(200)[0]).assign(grade=grades(200)[1])
MEASURED = measurement_frame(16, 6)
FIRST = MEASURED.groupby("item").cumcount() < 3
FEW = {"bootstrap": 30, "folds": 3}


def leaves(value, path=""):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, f"{path}.{key}")
    elif isinstance(value, int | float):
        yield path, value


def shuffled(frame):
    return frame.sample(frac=1, random_state=1)


RUNS = {
    "two sources": lambda order: es.calibrate(order(speaker_trials()), methods="qda,spline", **FEW),
    "ties and conditions": lambda order: es.calibrate(
        order(ROOMS), methods="lda", condition="room", by="room", **FEW
    ),
    "a network": lambda order: es.calibrate(order(llr_frame()), methods="cda", **FEW),
    "three classes": lambda order: es.calibrate(order(blob_frame()), methods="logistic", **FEW),
    "a test": lambda order: es.calibrate(
        order(llr_frame()), test=order(llr_frame(seed=1)), methods="lda", **FEW
    ),
    "evaluate": lambda order: es.evaluate(order(ROOMS), by="room", bootstrap=30),
    "evaluate by source": lambda order: es.evaluate(order(speaker_trials()), bootstrap=30),
    "ordinal": lambda order: es.ordinal(order(GRADES), methods="polr", conformal="aps", folds=3),
    "compare": lambda order: es.compare(
        order(MEASURED[FIRST]), recovered=order(MEASURED[~FIRST]), **FEW
    ),
}


@pytest.mark.parametrize("name", RUNS)
def test_no_figure_changes(name):
    plain, other = (dict(leaves(RUNS[name](order).to_dict())) for order in (lambda x: x, shuffled))
    assert len(plain) > 15
    assert other == pytest.approx(plain, rel=1e-5, abs=1e-7)


def test_each_trial_keeps_its_evidence_and_the_model_is_the_same(here):
    frame, cases = speaker_trials(), pd.DataFrame({"score": [-1.0, 2.0]})
    found, issued = [], []
    for rows in (frame, shuffled(frame)):
        result = es.calibrate(rows, methods="lda", save="m", force=True, **FEW)
        found.append(result.augment(rows).sort_index()[[".fold", ".lda_log10_lr"]])
        issued.append(es.apply("m", cases, interval=True))
    pd.testing.assert_frame_equal(*found)
    pd.testing.assert_frame_equal(*issued)
    assert np.corrcoef(found[0][".lda_log10_lr"], frame.score)[0, 1] > 0.95


def test_a_sorted_copy_is_no_test():
    with pytest.raises(es.InputError, match="test trials are the training trials"):
        es.calibrate(llr_frame(), test=shuffled(llr_frame()))
