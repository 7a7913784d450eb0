import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_sample_weight

import evidstat as es
from evidstat.models.curves import KDE, PAV
from support import blobs, llr_frame, quiet


def unbalanced(classes=3):
    x, y, _ = blobs(classes, rows=400, gap=0.8)
    keep = (y > 0) | (np.arange(len(y)) < 300)
    return x[keep] * [1, 30] + [5, 0], y[keep]


def test_lda_and_qda_are_normal_densities():
    x, y = unbalanced()
    groups = [x[y == k] for k in range(3)]
    pooled = sum((len(g) - 1) * np.cov(g.T) for g in groups) / (len(x) - 3)
    for model, cov in ((es.LDA(), lambda g: pooled), (es.QDA(), lambda g: np.cov(g.T))):
        logs = np.column_stack(
            [stats.multivariate_normal(g.mean(0), cov(g)).logpdf(x) for g in groups]
        )
        assert_allclose(model.fit(x, y).transform(x), es.aitchison.ilr_from_log(logs), atol=1e-9)


def test_lda_prints_the_figures_of_mass():
    iris = load_iris(as_frame=True).frame
    text = str(es.lda("target ~ .", iris))
    for part in (
        "Prior probabilities of groups:",
        "Group means:",
        "Proportion of trace:",
        "0.9912  0.0088",
    ):
        assert part in text
    for coefficient in ("0.8293776", "1.534473", "2.201212", "2.81046", "2.164521", "2.839188"):
        assert coefficient in text


@pytest.mark.parametrize(("classes", "penalty"), [(2, 0), (3, 0), (3, 2.0)])
def test_logistic_agrees_with_scikit_learn(classes, penalty):
    x, y = unbalanced(classes)
    z = (x - x.mean(0)) / x.std(0)
    peer = LogisticRegression(
        C=1 / (penalty or 1e-12), class_weight="balanced", solver="newton-cholesky", tol=1e-12
    )
    expected = peer.fit(z, y).predict_proba(z)
    assert_allclose(
        es.Logistic(penalty).fit(x, y).evidence(x).posterior(np.ones(classes)), expected, atol=1e-7
    )


@quiet
def test_logistic_with_too_many_weights_for_newton():
    x, y, _ = blobs(40, 20, 15, gap=0.5)
    z = (x - x.mean(0)) / x.std(0)
    expected = LogisticRegression(tol=1e-9, max_iter=2000).fit(z, y).predict_proba(z)
    assert_allclose(es.Logistic().fit(x, y).predict_proba(x), expected, atol=1e-3)


def test_logistic_on_many_rows_is_converged():
    frame = llr_frame(20_000, 80_001)
    x, y = frame[["score"]].to_numpy(), frame.label == "target"
    peer = LogisticRegression(
        C=1e15, class_weight="balanced", solver="newton-cholesky", tol=1e-14
    ).fit(x, y)
    ours = es.Logistic().fit(x, y)
    assert_allclose(
        [ours.coef_[0], ours.intercept_], [peer.coef_[0], peer.intercept_], atol=1e-8, rtol=0
    )


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
@pytest.mark.parametrize("clustered", [False, True])
def test_logistic_errors_agree_with_a_statsmodels_glm(clustered):
    x, y = unbalanced(2)
    groups = np.arange(len(y)) % 25
    glm = sm.GLM(
        y,
        sm.add_constant(x),
        sm.families.Binomial(),
        var_weights=compute_sample_weight("balanced", y),
    )
    options = (
        {"cov_type": "cluster", "cov_kwds": {"groups": groups}}
        if clustered
        else {"cov_type": "HC0"}
    )
    peer, fit = glm.fit(**options), es.Logistic().fit(x, y, groups if clustered else None)
    assert_allclose(fit.tidy()["estimate"], peer.params, rtol=1e-6)
    assert_allclose(fit.tidy()["std.error"][1:], peer.bse[1:], rtol=5e-3 if clustered else 1e-5)
    assert "Pr(>|z|)" in str(fit.summary())
    assert "***" in str(fit.summary())


def test_multiclass_errors_agree_with_mnlogit():
    x, y, _ = blobs(rows=200, gap=0.8)
    peer = sm.MNLogit(y, sm.add_constant(x)).fit(disp=False, cov_type="HC0")
    errors = es.Logistic().fit(x, y).tidy().query("term != '(Intercept)'")["std.error"]
    assert_allclose(errors, peer.bse[1:].T.ravel(), rtol=1e-5)


def test_an_intercepts_error_is_its_spread_over_samples():
    rng, y = np.random.default_rng(0), np.repeat([0, 1], [300, 60])
    fits = [es.Logistic().fit(rng.normal(y - 0.5)[:, None], y).tidy().iloc[0] for _ in range(200)]
    estimates, errors = pd.DataFrame(fits)[["estimate", "std.error"]].to_numpy(float).T
    assert errors.mean() == pytest.approx(estimates.std(), rel=0.15)


@pytest.mark.parametrize("model", [PAV, KDE])
def test_curves_are_near_the_truth_and_finite(model):
    frame = llr_frame(6000, 6000)
    fit = model().fit(-frame[["score"]], frame.label)
    llr = fit.evidence(pd.DataFrame({"score": [2.0, 0, -2, 1e9, -1e9]})).llr("target", "nontarget")
    assert_allclose(llr[:3], [-2, 0, 2], atol=0.35)
    assert -10 < llr[3] < -3
    assert 3 < llr[4] < 10


@pytest.mark.filterwarnings("ignore::evidstat.EvidstatWarning")
@pytest.mark.parametrize("model", [es.LDA(), es.QDA(), es.CDA(max_steps=0)], ids=type)
def test_a_column_with_no_spread_gives_an_lr_that_its_rows_support(model):
    y = np.arange(102) % 2
    llr = model.fit(y[:, None], y).evidence([[1]]).llr(1, 0)[0]
    # QDA shrinks each class's variance, which is zero, by a share of 1/51 towards the pooled one.
    assert llr == pytest.approx(np.log(102) * (51 if type(model) is es.QDA else 1))
