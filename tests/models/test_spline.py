"""The spline model and bi-Gaussianized calibration."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import SplineTransformer

import evidstat as es
from evidstat.models.curves import BiGaussian
from support import blobs


@pytest.mark.parametrize(("classes", "columns"), [(2, 1), (3, 2), (4, 6)])
def test_it_agrees_with_scikit_learn_on_ranks(classes, columns):
    x, y, _ = blobs(classes, columns, 400, gap=0.6)
    design = SplineTransformer(4).fit_transform(stats.rankdata(x, axis=0))
    peer = LogisticRegression(C=1 / 0.5, tol=1e-9, max_iter=2000).fit(design, y)
    if classes == 2:  # its one vector of slopes is the difference of evidstat's two
        peer = LogisticRegression(C=2 / 0.5, tol=1e-9).fit(design, y)
    gaps = es.Spline(penalty=0.5).fit(x, y).predict_proba(x) - peer.predict_proba(design)
    assert np.abs(gaps).mean() < 0.004


def test_it_finds_an_additive_truth_and_is_flat_beyond_the_range():
    rng = np.random.default_rng(0)
    y = np.arange(8000) % 2
    x = rng.normal(size=(8000, 2)) * np.where(y[:, None], [2.0, 1], 1) + y[:, None] * [0, 1]
    truth = stats.norm.logpdf(x[:, None], [[0, 0], [0, 1]], [[1, 1], [2, 1]]).sum(axis=2)
    model = es.Spline().fit(np.exp(x[:2000]), y[:2000])
    cost = es.metrics.multiclass_cllr(model.evidence(np.exp(x[2000:])), y[2000:])
    assert cost < 1.03 * es.metrics.multiclass_cllr(truth[2000:], y[2000:])
    assert_allclose(model.transform([[-1e9, -1e9], [1e9, 1e9]]), model.transform(model.range_))


def test_noise_gets_the_strongest_ridge_and_none_is_refused():
    x, y, _ = blobs(2, 10, 100, gap=0)
    assert es.Spline().fit(x, y).penalty_ >= 5
    with pytest.raises(es.InputError, match="penalty above 0"):
        es.Spline(penalty=0).fit(x, y)


@pytest.mark.parametrize("sign", [1, -1])
def test_bigaussian_check_values(sign):
    model = BiGaussian().fit(sign * np.array([0.0, 2, 3, -3, -2, -1, 1])[:, None], list("aaabbbb"))
    found = model.evidence(sign * np.array([-30, -3, 0, 0.5, 3, 30])[:, None]).llr("a", "b")
    expected = [-3.754531, -3.754531, -0.632187, -0.210756, 2.367955, 2.367955]
    assert_allclose(found, expected, atol=5e-6)


def test_bigaussian_undoes_a_warp_of_calibrated_normal_llrs():
    x, y, logs = blobs(2, 1, 20_000, gap=3)
    llr = logs[:, 0] - logs[:, 1]
    warped = x + 0.02 * x**3
    found = BiGaussian().fit(warped, y).evidence(warped).llr(0, 1)
    assert np.median(np.abs(found - llr)) < 0.1
