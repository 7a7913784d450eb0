import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats import multivariate

from evidstat import Evidence, Logistic, aitchison, metrics
from evidstat.idempotence import CalibratedNormal, calibration_test, gaussian_test
from evidstat.report.plots.check_plots import evidence_of_evidence
from simulation import dominant, independent, lognormal, two_sided
from support import blobs


def rejected(tests):
    return np.mean([test.pvalue < 0.05 for test in tests])


@pytest.mark.parametrize("classes", [2, 4])
def test_statistic_by_its_formula(classes):
    logs, y = independent(np.random.default_rng(0), classes)
    logs, y = 1.1 * logs[100:], y[100:]
    c = logs - logs.mean(axis=1, keepdims=True)
    p, basis, sizes = aitchison.clr_inv(c), aitchison.gram_schmidt_basis(classes), np.bincount(y)
    total, covariance = np.zeros(classes), np.zeros((classes, classes))
    for k in range(classes):
        r = np.eye(classes)[k] - p
        u = np.column_stack([r @ basis.T, (r * c).sum(axis=1)])
        total += u[y == k].mean(axis=0)
        posterior = aitchison.clr_inv(c + np.log(sizes))[:, k]
        covariance += np.cov(u.T, aweights=posterior, ddof=0) / sizes[k]
    statistic = total @ np.linalg.solve(covariance, total)
    test = calibration_test(logs, y)
    assert (test.statistic, test.df) == (pytest.approx(statistic), classes)
    assert test.pvalue == pytest.approx(stats.chi2.sf(statistic, classes))
    assert test.bits_lost == pytest.approx(
        metrics.multiclass_cllr(logs, y) - metrics.recalibrated_cllr(logs, y)
    )


@pytest.mark.parametrize("test", [calibration_test, gaussian_test])
def test_size_and_power(test):
    samples = [independent(np.random.default_rng(seed), 3) for seed in range(200)]
    assert 0.02 <= rejected(test(logs, y) for logs, y in samples) <= 0.09
    assert rejected(test(1.25 * logs, y) for logs, y in samples[:50]) > 0.85


@pytest.mark.parametrize("test", [calibration_test, gaussian_test])
def test_sources_restore_the_size(test):
    samples = [two_sided(np.random.default_rng(seed), 40) for seed in range(150)]
    samples = [(Evidence.from_llr(llr, (0, 1)), y, pairs) for llr, y, pairs in samples]
    assert rejected(test(*sample) for sample in samples) <= 0.1
    assert rejected(test(*sample[:2]) for sample in samples[:60]) > 0.25


def test_the_robust_statistic_ignores_the_order_of_the_classes():
    logs, y = independent(np.random.default_rng(0), 3)
    sources = np.arange(len(y)) % 60
    turned = Evidence.from_log_likelihoods(logs[:, [2, 0, 1]], [2, 0, 1])
    assert calibration_test(turned, y, sources).statistic == pytest.approx(
        calibration_test(logs, y, sources).statistic
    )


def test_not_normal_is_not_miscalibrated():
    y = np.repeat([0, 1], 2000)
    scores = np.random.default_rng(0).exponential(np.where(y, 1 / 6, 1.0))
    evidence = Evidence.from_llr(5 * scores - np.log(6), (0, 1))
    normal = gaussian_test(evidence, y)
    assert calibration_test(evidence, y).pvalue > 0.05
    assert max(normal.pvalue, normal.box_m.pvalue) < 1e-6
    assert "not miscalibration" in " ".join(str(normal).split())
    assert_allclose(
        *evidence_of_evidence(evidence.posterior([1] * len(evidence.classes)), y, 0), atol=0.45
    )


def test_likelihood_ratio_by_its_definition():
    logs, y = independent(np.random.default_rng(0), 3)
    evidence = Evidence.from_log_likelihoods(1.1 * logs)
    gaps = (
        evidence.coordinates
        - np.array([evidence.coordinates[y == k].mean(axis=0) for k in range(3)])[y]
    )
    free = stats.multivariate_normal(cov=gaps.T @ gaps / len(y)).logpdf(gaps).sum()
    tied = CalibratedNormal.fit(evidence, y).log_density(evidence)[np.arange(len(y)), y].sum()
    test = gaussian_test(evidence, y)
    assert (test.statistic, test.df) == (pytest.approx(2 * (free - tied)), 6)


def test_overstated_evidence_falls_below_the_diagonal():
    logs, y = independent(np.random.default_rng(0), 2, 20_000)
    stated, observed = evidence_of_evidence(
        Evidence.from_log_likelihoods(2 * logs).posterior([1, 1]), y, 0
    )
    assert np.polyfit(stated, observed, 1)[0] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    ("change", "sources", "reason"),
    [
        (lambda llr, y: llr + 40 * (0.5 - y), None, "separated"),
        (lambda llr, y: 3 * llr + 18 * (0.5 - y), None, "too few errors"),
        (lambda llr, y: np.where(llr > 6, np.inf, llr), None, "infinite"),
        (lambda llr, y: 0 * llr, None, "distinct values"),
        (lambda llr, y: llr, np.arange(600) % 4, "sources"),
    ],
)
def test_no_p_value_where_it_cannot_be_trusted(change, sources, reason):
    logs, y = independent(np.random.default_rng(0))
    test = calibration_test(
        Evidence.from_llr(change(logs[:, 0] - logs[:, 1], y), (0, 1)), y, sources
    )
    assert np.isnan(test.pvalue)
    assert reason in test.reason
    assert "No p-value" in str(test)


def test_the_test_and_the_bits_share_one_prior():
    """Scores that no line calibrates, on the line that is best under equal priors."""
    rng, y = np.random.default_rng(0), np.repeat([0, 1], [1000, 20_000])
    x = np.where(y, rng.normal(-4, 3, len(y)), rng.normal(3, 1, len(y)))[:, None]
    test = calibration_test(Logistic().fit(x, y).evidence(x), y)
    assert test.bits_lost < 1e-9
    assert test.pvalue > 0.99


@pytest.mark.parametrize("test", [calibration_test, gaussian_test])
def test_unequal_sources_keep_the_size(test):
    def run(design, seed):
        llr, y, pairs = design(np.random.default_rng(seed))
        return test(Evidence.from_llr(llr, (0, 1)), y, pairs)

    assert rejected(run(lognormal, seed) for seed in range(400)) <= 0.08
    assert np.isnan(run(dominant, 0).pvalue)


def test_one_class_does_not_lend_its_design_effect_to_the_other():
    """Few targets that hardly vary, beside many non-targets that go by their sources."""
    llr, y, pairs = two_sided(np.random.default_rng(0), 200, per_source=1, share=0.9)
    timid = np.where(y, llr - 2, 1 + llr / 50)
    test = calibration_test(Evidence.from_llr(timid, (0, 1)), y, pairs)
    assert test.bits_lost > 0.1
    assert test.pvalue < 1e-4


@pytest.mark.parametrize("classes", [2, 3, 5])
def test_boxs_m_is_that_of_statsmodels(classes):
    _, y, logs = blobs(classes, 4, 60)
    evidence, y = Evidence.from_log_likelihoods(logs[7:]), y[7:]
    points = [evidence.coordinates[y == code] for code in range(classes)]
    peer = multivariate.test_cov_oneway(
        [np.atleast_2d(np.cov(x.T)) for x in points], np.bincount(y)
    )
    assert gaussian_test(evidence, y).box_m == pytest.approx(
        (peer.statistic_chi2, peer.df_chi2, peer.pvalue_chi2)
    )
