"""The estimators inside scikit-learn's own tools."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import evidstat as es
from support import blobs, grades, quiet

LEVELS = ["poor", "fair", "good"]


def graded():
    x, y, _ = grades(200)
    return x, pd.Series(pd.Categorical.from_codes(np.digitize(y, [1.5, 2.5]), LEVELS, ordered=True))


def probabilities(model, x, y):
    return cross_val_predict(model, x, y, cv=2, method="predict_proba")


def test_levels_that_scikit_learn_has_encoded_are_never_taken_in_silence():
    (x, y), quick = graded(), {"max_steps": 1, "width": 4}
    with pytest.warns(es.EvidstatWarning, match="alphabet"):
        probabilities(make_pipeline(StandardScaler(), es.COPOC(**quick)), x, y)
    with pytest.warns(es.EvidstatWarning, match="alphabet"):
        VotingClassifier([("only", es.COPOC(**quick))]).fit(x, y)
    for model in (es.COPOC(LEVELS, **quick), es.LDA(priors=dict.fromkeys(LEVELS, 1))):
        with pytest.raises(es.InputError, match="Number the classes"):
            probabilities(model, x, y)
    assert probabilities(es.COPOC(range(3), **quick), x, y.cat.codes).shape == (200, 3)
    assert len(cross_val_score(es.COPOC(**quick), x, y.cat.codes, cv=2)) == 2


@quiet
@pytest.mark.parametrize(
    "model", [es.Spline(), es.Blend(max_steps=0), es.CDA(max_steps=0)], ids=repr
)
def test_a_setting_of_pandas_output_changes_no_evidence(model):
    x, y, _ = blobs(rows=30)
    with sklearn.config_context(transform_output="pandas"):
        frame = model.fit(x, y).transform(x)
    assert_allclose(frame, model.fit(x, y).transform(x))


@pytest.mark.parametrize("classes", [2, 3])
def test_logs_and_decisions_agree_with_the_probabilities(classes):
    x, y, _ = blobs(classes)
    model = es.LDA(priors=np.arange(1, classes + 1)).fit(x, y)
    assert_allclose(np.exp(model.predict_log_proba(x)), model.predict_proba(x))
    assert np.isfinite(model.predict_log_proba(1e4 * x)).all()
    decisions = model.decision_function(x)
    assert np.array_equal(
        decisions > 0 if classes == 2 else decisions.argmax(axis=1), model.predict(x)
    )


def test_the_scorer_is_minus_cllr_whatever_the_priors():
    x, y, _ = blobs()
    pipeline = make_pipeline(StandardScaler(), es.LDA())
    grid = {"lda__priors": [None, [100, 1, 1]]}
    search = GridSearchCV(pipeline, grid, scoring=es.cllr_scorer, cv=3).fit(x, y)
    assert np.ptp(search.cv_results_["mean_test_score"]) == 0
    assert es.cllr_scorer(search, x, y) == pytest.approx(
        -es.metrics.multiclass_cllr(es.LDA().fit(x, y).evidence(x), y)
    )
    with pytest.raises(es.InputError, match="gives no evidence"):
        es.cllr_scorer(StandardScaler(), x, y)


@pytest.mark.parametrize("x", [[[np.nan], [1.0]], [1.0, 2.0], [["a"], ["b"]], [[1.0]]])
def test_bad_input_is_an_input_error(x):
    for model in (es.LDA(), es.ILR()) if np.ndim(x) == 2 else (es.LDA(),):
        with pytest.raises(es.InputError):
            model.fit(x, [0, 1])


def test_counts_take_weights():
    model = es.Counts().fit(list("abab"), [0, 0, 1, 1], sample_weight=[5, 1, 2, 7])
    assert model.table_.to_numpy().tolist() == [[5, 2], [1, 7]]
    assert model.tidy(conf_level=0.5)["conf.low"][0] > model.tidy()["conf.low"][0]


def test_a_fit_of_two_classes_plots_the_lr_that_it_prints():
    fit = es.Logistic().fit(*blobs(2)[:2])
    assert "of 1 against 0" in str(fit.summary())
    assert fit.plot().axes[0].get_xlabel().endswith("1 vs 0")
