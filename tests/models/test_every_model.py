"""What must hold of every estimator."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import evidstat as es
from evidstat.models.curves import KDE, PAV, BiGaussian
from support import blob_frame, blobs, quiet

MODELS = [
    es.LDA(),
    es.QDA(),
    es.Logistic(),
    es.Spline(),
    es.CDA(max_steps=30, random_state=0),
    es.Blend(max_steps=10, random_state=0),
]
each = pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
each_binary = pytest.mark.parametrize(
    "model", [*MODELS, PAV(), KDE(), BiGaussian()], ids=lambda m: type(m).__name__
)

SHUFFLES = {
    "check_sample_weight_equivalence_on_dense_data": "It reorders the rows, and so the inner folds."
}
EXCEPTIONS = {
    "COPOC": SHUFFLES
    | {"check_classifiers_classes": "Text labels have no order unless one is given."},
    "CDA": SHUFFLES,
    "Blend": SHUFFLES,
}
# The last three always regularise, so they have nothing to say of it.
SHRINKAGE_NOTES = {
    "LDA": {"pooled-covariance-shrunk"},
    "QDA": {"pooled-covariance-shrunk", "class-covariance-shrunk"},
    "Logistic": {"ridge-penalty"},
    "Spline": set(),
    "CDA": set(),
    "Blend": set(),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model",
    [
        *MODELS[:3],
        es.Spline(penalty=1.0),  # the blend's member chooses its own
        es.Blend(max_steps=0),
        es.CDA(max_steps=2, couplings=1),
        es.COPOC(max_steps=15, width=8, learning_rate=0.2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_check_estimator(model):
    excepted = EXCEPTIONS.get(type(model).__name__, {})
    results = check_estimator(model, expected_failed_checks=excepted, on_fail=None)
    assert len(results) > 50
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@cache
def on_a_skewed_score(model):
    x, y, _ = blobs(2, 1)
    x = np.exp(x / 2)
    return x, y, clone(model).fit(x, y).transform(x)


@each_binary
@pytest.mark.parametrize("change", [lambda x: x * 0.001, lambda x: x + 1e6, np.negative])
def test_units_and_sign_do_not_matter(model, change):
    x, y, expected = on_a_skewed_score(model)
    assert_allclose(clone(model).fit(change(x), y).transform(change(x)), expected, atol=1e-3)


@each
def test_each_column_has_its_own_units(model):
    x, y, _ = blobs(3, 3)
    x[:, 1] += x[:, 0] ** 2
    moved = x * [-1e-3, 1e4, -1] + [1, 0, 1e6]
    assert_allclose(
        clone(model).fit(moved, y).transform(moved), clone(model).fit(x, y).transform(x), atol=0.02
    )


@each
def test_evidence_holds_no_prior(model):
    x, y, logs = blobs(2, 1, 6000, gap=3)
    keep = (y == 0) | (np.arange(len(y)) < 1200)
    fit = clone(model).fit(x[keep], y[keep])
    near = np.abs(logs[:, 0] - logs[:, 1]) < 1
    assert_allclose(fit.evidence(x[near]).llr(0, 1), (logs[:, 0] - logs[:, 1])[near], atol=0.25)
    assert_allclose(fit.priors_, [10 / 11, 1 / 11])


@each_binary
def test_a_constant_score_gives_lr_one(model):
    with pytest.warns(es.EvidstatWarning, match="constant: 'x0'"):
        fit = clone(model).fit(np.full((100, 1), 3.3), np.arange(100) < 10)
    assert_allclose(fit.transform([[3.3], [9]]), 0, atol=1e-12)


@quiet
@each_binary
def test_separated_classes_give_finite_lrs(model):
    x = np.r_[np.linspace(0, 1, 30), np.linspace(5, 6, 30)][:, None]
    llr = clone(model).fit(x, x[:, 0] > 3).evidence(x).llr(True, False)
    assert np.isfinite(llr).all()
    assert (llr * np.sign(x[:, 0] - 3) > -1e-6).all()  # by ranks, the middle score has LR 1
    assert llr[0] < -1 < 1 < llr[-1]


@each
def test_redundant_columns_are_dropped_and_named(model):
    x, y, _ = blobs()
    wide = pd.DataFrame(
        {"a": x[:, 0], "k": 1.0, "b": x[:, 1], "copy": x[:, 0], "sum": x.sum(axis=1)}
    )
    with pytest.warns(es.EvidstatWarning):
        fit = clone(model).fit(wide, y)
    assert "'k'" in fit.notes_[0]
    assert "'copy', 'sum'" in fit.notes_[1]
    assert_allclose(fit.transform(wide), clone(model).fit(x, y).transform(x), atol=1e-3)


@quiet
@each
def test_fewer_rows_than_columns(model):
    x, y, _ = blobs(3, 30, 106)
    fit = clone(model).fit(x[:18], y[:18])
    assert es.metrics.multiclass_cllr(fit.evidence(x[18:]), y[18:]) < 0.5
    assert {notice.code for notice in fit.notices_} == SHRINKAGE_NOTES[type(model).__name__]
    # In so few rows, most columns are sums of the others. None may be dropped for that.
    centre = x[:18].mean(axis=0, keepdims=True)
    moves = fit.transform(centre + np.eye(30)) - fit.transform(centre)
    assert np.abs(moves).max(axis=1).min() > 1e-3


@quiet
@each
def test_a_column_with_no_spread_inside_the_classes_is_used(model):
    x, y, _ = blobs(2, 1, gap=0)
    x = np.column_stack([x, y])
    assert clone(model).fit(x, y).score(x, y) == 1


@each
def test_data_frames_are_read_by_name(model):
    frame = blob_frame()
    fit = clone(model).set_output(transform="pandas").fit(frame[["f1", "f2"]], frame.kind)
    out = fit.transform(frame[["kind", "f2", "f1"]])
    assert list(out.columns) == ["ash vs birch", "ash, birch vs cedar"]
    pd.testing.assert_frame_equal(out, fit.transform(frame[["f1", "f2"]]))
    with pytest.raises(es.InputError, match="needs the columns 'f2'"):
        fit.predict(frame[["f1"]])
    numbered = pd.DataFrame(frame[["f1", "f2"]].to_numpy())
    fit = clone(model).fit(numbered, frame.kind)
    assert_allclose(fit.transform(numbered[[1, 0]]), out, atol=1e-9)


@each
def test_pipeline_and_grid_search(model):
    x, y, logs = blobs()
    pipeline = make_pipeline(StandardScaler(), clone(model))
    grid = {f"{pipeline.steps[1][0]}__priors": [None, [0.98, 0.01, 0.01]]}
    search = GridSearchCV(pipeline, grid, cv=2, scoring="neg_log_loss").fit(x, y)
    assert list(search.best_params_.values()) == [None]
    assert search.cv_results_["rank_test_score"].tolist() == [1, 2]  # None would also win a tie
    assert (search.predict(x) == logs.argmax(axis=1)).mean() > 0.9
