"""The rows of the comparison are what they say: the raw scores, a temperature, and what CDA kept."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import evidstat as es
from evidstat.validation.recommendation import _decimals_to_show, recommend
from support import blob_frame, blobs, llr_frame, quiet

pytestmark = quiet


def logit_frame(factor=3.0):
    _, y, logs = blobs(3, 2, 200, gap=1.0)
    names = np.array(["ash", "birch", "cedar"])
    return pd.DataFrame(factor * logs, columns=names).assign(label=names[y])


def test_a_network_is_compared_with_doing_nothing(data):
    frame = pd.read_csv(data / "cifar10-resnet20.csv.gz", nrows=3000)
    result = es.calibrate(frame, methods="temperature,lda,qda", bootstrap=0)
    costs = result.tidy().set_index("method").cllr
    assert_allclose(
        costs[["raw", "temperature", "lda", "qda"]], [0.4, 0.335, 0.835, 0.672], atol=0.002
    )


def test_class_scores_add_raw_and_temperature_and_a_model_holds_it(here):
    frame = logit_frame()
    result = es.calibrate(frame, use="temperature", save="m.json", bootstrap=0, folds=2)
    assert list(result.methods)[:3] == ["raw", "temperature", "lda"]
    model = es.load("m.json")
    assert model.temperature_ == pytest.approx(3, rel=0.15)
    assert result.methods["raw"].issued is None


def test_other_scores_have_neither():
    assert list(es.calibrate(blob_frame(), methods="lda", bootstrap=0).methods) == ["lda"]
    with pytest.raises(es.InputError, match="needs a score for each class"):
        es.calibrate(blob_frame(), methods="temperature")


@pytest.mark.parametrize(
    ("name", "unit"), [("ln_lr", 1), ("log10_lr", np.log(10)), ("score", None)]
)
def test_a_name_that_states_a_scale_adds_raw(name, unit):
    frame = llr_frame()
    named = frame.assign(score=frame.score / (unit or 1)).rename(columns={"score": name})
    methods = es.calibrate(named, methods="lda", bootstrap=0).methods
    assert ("raw" in methods) == bool(unit)
    if unit:
        expected = es.evaluate(frame, bootstrap=0).tidy().cllr[0]
        assert methods["raw"].performance["cllr"] == pytest.approx(expected)


def test_the_json_says_what_cda_kept_in_each_fold():
    figures = es.calibrate(llr_frame(), methods="lda,cda", folds=3, bootstrap=0).to_dict()
    kept = figures["methods"]["cda"]["kept"]
    assert len(kept) == 3
    assert set(kept) <= {"flow", "lda", "logistic"}
    assert "kept" not in figures["methods"]["lda"]


def test_the_digits_that_are_shown_give_the_same_choice():
    rng, names = np.random.default_rng(0), ["lda", "qda", "cda"]
    counts = set()
    for _ in range(300):
        costs = dict(zip(names, 0.2 + 0.006 * rng.random(3), strict=True))
        counts.add(decimals := _decimals_to_show(costs, names, names))
        shown = {name: float(f"{cost:.{decimals}f}") for name, cost in costs.items()}
        assert recommend(shown, names, names) == recommend(costs, names, names)
    assert {3, 4} <= counts


def test_a_saved_cda_says_what_its_refit_kept(here):
    result = es.calibrate(llr_frame(), methods="cda", folds=2, bootstrap=0, save="m.json")
    said = {"flow": "kept its flow", "lda": "rescaled LDA", "logistic": "logistic regression"}
    assert said[es.load("m.json").selected_] in result.notes[-1]
