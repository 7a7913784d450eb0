"""The blend: its algebra, its weights, and what it may not learn."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import log_softmax

import evidstat as es
from datasets import OTHER, REAL
from evidstat.aitchison import ilr_from_log
from evidstat.models.blend.scaling import MatrixScaling
from support import blob_frame, blobs, quiet


def blend(**settings):
    return es.Blend(**{"max_steps": 20, "random_state": 0} | settings)


def cost(model, x, y):
    return es.metrics.multiclass_cllr(model.evidence(x), y)


def test_it_is_the_sum_of_its_members_powers():
    x, y, _ = blobs(3, 3)
    model = blend().fit(x, y)
    assert list(model.weights_.index) == ["lda", "qda", "logistic", "spline", "cda"]
    logs = [log_softmax(own.evidence(x).log_likelihoods, axis=1) for own in model.members_.values()]
    expected = np.tensordot(model.weights_, np.maximum(logs, -np.log(5 * len(x))), 1)
    assert_allclose(model.transform(x), ilr_from_log(expected), atol=1e-9)
    assert_allclose(model.members_["qda"].transform(x), es.QDA().fit(x, y).transform(x))
    assert f"{model.weights_['lda']:.3f}" in str(model).split("Weights of the members:")[1]


def test_it_finds_qda_where_that_is_true():
    x, y, test, truth = OTHER["unequal covariances, 3 classes, 8 scores"](5)
    model = blend().fit(x, y)
    assert model.weights_.idxmax() == "qda"
    assert cost(model, test, truth) < 1.02 * cost(model.members_["qda"], test, truth)


@quiet
def test_shuffled_labels_give_no_gain():
    frame = blob_frame(2, 4, 150).assign(kind=np.random.default_rng(0).permutation(300) % 2)
    result = es.calibrate(frame, label="kind", methods="blend", folds=3, bootstrap=0, jobs=1)
    assert 0.98 < result.methods["blend"].performance["cllr"] < 1.05


@quiet
def test_sources_keep_it_from_rewarding_a_member_that_only_knows_the_speakers():
    rng = np.random.default_rng(1)
    speaker = np.arange(2400) // 20
    x, y = rng.normal(size=(120, 6))[speaker] + 0.1 * rng.normal(size=(2400, 6)), speaker % 2
    seen = speaker < 30
    told, untold = (blend().fit(x[seen], y[seen], own) for own in (speaker[seen], None))
    assert cost(told, x[~seen], y[~seen]) < 1.15
    assert cost(untold, x[~seen], y[~seen]) > 2


@quiet
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("name", ["normal, 1 score, 20 a class", "heavy tails, 1 score"])
def test_one_score_gives_a_monotone_lr(name, seed):
    x, y, *_ = OTHER[name](seed)
    model = blend().fit(x, y)
    grid = np.sort(np.r_[np.linspace(-300, 300, 3001), np.linspace(-5, 5, 3001)])
    steps = np.diff(model.transform(grid[:, None])[:, 0])
    if "blend-turns" in [own.code for own in model.notices_]:
        assert "heavy" in name  # the LR of Student's t does return to 1
    else:
        assert steps.min() > -1e-6 or steps.max() < 1e-6


def test_a_clear_turn_is_followed_and_said():
    x, y, test, truth = OTHER["one class three times wider, 1 score"](0)
    with pytest.warns(es.EvidstatWarning, match="the LR turns back"):
        model = blend().fit(x, y)
    assert cost(model, test, truth) < 1.02 * cost(es.QDA().fit(x, y), test, truth)


@quiet
def test_many_class_scores_lean_on_matrix_scaling(here):
    _, y, logs = blobs(20, 20, 60, gap=0.45)
    x = ilr_from_log(3 * logs)  # overconfident
    model = blend().fit(x[:200], y[:200])
    assert model.weights_.idxmax() == "matrix-scaling"
    assert cost(model, x[200:], y[200:]) < 1.06 * es.metrics.multiclass_cllr(logs[200:], y[200:])
    es.save(model, "m.json")
    assert np.array_equal(es.load("m.json").transform(x), model.transform(x))
    assert (
        f"{model.weights_['matrix-scaling']:.3f}" in str(es.inspect("m.json")).split("Fitted on")[0]
    )


@pytest.mark.parametrize(
    ("name", "expected"), [("cifar10-resnet20", 0.348), ("agnews-gpt2", 1.015)]
)
def test_matrix_scaling_gives_what_probmetrics_does(data, name, expected):
    x, y, test, truth = REAL[name]()
    assert cost(MatrixScaling().fit(x, y), test, truth) == pytest.approx(expected, abs=0.002)


@quiet
def test_calibrate_shares_the_members_fits_and_a_fold_never_weighs_itself(monkeypatch):
    # Every flow here trains for 30 steps in place of 400.
    monkeypatch.setattr(es.CDA, "recipe", replace(es.CDA.recipe, step_limits=(30, 30)))
    frame = blob_frame(2, 2, 60).assign(speaker=np.arange(120) // 4)
    options = {"folds": 2, "bootstrap": 0, "jobs": 1}
    apart = es.calibrate(frame, methods="lda,cda", **options)

    fits, fit = [], es.CDA._fit
    monkeypatch.setattr(es.CDA, "_fit", lambda *given: fits.append(1) or fit(*given))
    together = es.calibrate(frame, methods="lda,cda,blend", **options)
    assert len(fits) == 2
    for name in ("lda", "cda"):
        assert_allclose(together.evidence(name).coordinates, apart.evidence(name).coordinates)

    judged = together.fold == 1
    rest = frame[~judged]
    alone = es.Blend(random_state=0).fit(
        rest[["f1", "f2"]], rest.kind, pd.factorize(rest.speaker)[0]
    )
    expected = alone.evidence(frame[judged]).llr("ash", "birch")
    assert_allclose(together.evidence("blend").llr("ash", "birch")[judged], expected, atol=1e-3)


@quiet
@pytest.mark.parametrize("method", ["cda", "blend"])
def test_folds_that_train_together_end_as_they_would_alone(monkeypatch, method):
    frame = blob_frame(3, 2, 150)
    frame = frame.assign(f2=frame.f2 + frame.f1**2)
    options = {"label": "kind", "methods": method, "folds": 2, "bootstrap": 0, "jobs": 1}
    # In a longer run, a difference in rounding grows until it is as large as one of the seed.
    monkeypatch.setattr("evidstat.models.cda.recipe.Recipe.steps", lambda *sizes: 10)
    together = es.calibrate(frame, **options).evidence().coordinates
    monkeypatch.setattr("evidstat.validation.held_out.cross_fitting._MOST_COLUMNS_TOGETHER", 0)
    assert_allclose(together, es.calibrate(frame, **options).evidence().coordinates, atol=0.002)
