import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llreval.pav_rocch import PAV, ROCCH
from llreval.quick_eval import tarnon_2_eer_cllr_mincllr
from numpy.testing import assert_allclose
from sklearn.isotonic import IsotonicRegression

from evidstat import InputError, metrics

INF, LN10 = np.inf, np.log(10)


def measures(targets, nontargets):
    e = metrics.evaluate(targets, nontargets)
    return [e.cllr, e.cllr_min, e.eer, e.min_dcf(0.01), e.act_dcf(0.01)]


@pytest.mark.parametrize(
    ("targets", "nontargets", "expected"),
    [
        ([1, 3], [0, 2], [1.147637, 0.5, 0.25, 0.5, 1]),
        ([1, 1, 2], [0, 1, 1], [0.979379, 0.666667, 0.333333, 0.666667, 1]),
        ([0, 0], [0, 0, 0], [1, 1, 0.5, 1, 1]),
        ([-800, 3], [0, -2], [288.852312, 0.688722, 0.333333, 0.5, 1]),
        ([-INF, 1, 2], [0, -1], [INF, 0.540852, 0.25, 0.333333, 1]),
        ([INF, 1], [-INF, 0], [0.362985, 0, 0, 0, 0.5]),
    ],
)
def test_reference_values(targets, nontargets, expected):
    assert_allclose(measures(targets, nontargets), expected, atol=1e-6)
    single = (metrics.cllr, metrics.cllr_min, metrics.eer, metrics.min_dcf, metrics.act_dcf)
    assert_allclose([f(targets, nontargets) for f in single], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("file", "score", "label", "target", "unit", "expected"),
    [
        (
            "sre08-tno.csv.gz",
            "score",
            "target",
            1,
            1,
            [0.250141, 0.223793, 0.056178, 0.759623, 0.792561],
        ),
        (
            "cartridge.csv",
            "log10_lr",
            "label",
            "KM",
            LN10,
            [0.648787, 0.474572, 0.138332, 0.904255, 1.878362],
        ),
        (
            "voxceleb1-o.csv.gz",
            "scoresPLDA",
            "key",
            "target",
            1,
            [10.457962, 0.203616, 0.056525, 0.501649, 0.656142],
        ),
    ],
)
def test_reference_values_on_real_scores(data, file, score, label, target, unit, expected):
    table = pd.read_csv(data / file)
    llr, is_target = table[score] * unit, table[label] == target
    assert_allclose(measures(llr[is_target], llr[~is_target]), expected, atol=1e-6)


counts = st.sampled_from([1, 2, 7, 60, 4000, 9000])


@given(st.integers(0, 2**31), counts, counts, st.sampled_from([0, 1, 2, 12]), st.floats(-1, 4))
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_agrees_with_llreval(seed, n1, n2, decimals, gap):
    rng = np.random.default_rng(seed)
    t, n = (
        (3 * rng.normal(gap, 1.4, n1)).round(decimals),
        (3 * rng.normal(0, 1, n2)).round(decimals),
    )
    eer, cllr, cllr_min = tarnon_2_eer_cllr_mincllr(t, n)
    hull = ROCCH(PAV(np.r_[t, n], np.repeat([1, 0], [n1, n2])))
    ours = metrics.evaluate(t, n)
    assert_allclose([ours.cllr, ours.cllr_min], [cllr, cllr_min], rtol=1e-10, atol=1e-12)
    assert ours.eer == pytest.approx(eer, abs=1e-6)
    for p in (0.001, 0.3, 0.95):
        least = hull.Bayes_error_rate(np.log(p / (1 - p))) / min(p, 1 - p)
        assert ours.min_dcf(p) == pytest.approx(least, abs=1e-9)


values = st.lists(st.sampled_from([-INF, -800, -1, 0, 0.5, 3, 800, INF]), min_size=1, max_size=12)


@given(values, values)
def test_pav_and_dcf_by_definition_with_ties_and_infinities(t, n):
    ranks = np.unique(t + n, return_inverse=True)[1]
    weights = np.repeat([1 / len(t), 1 / len(n)], [len(t), len(n)])
    posterior = IsotonicRegression().fit_transform(
        ranks, np.arange(len(ranks)) < len(t), sample_weight=weights
    )
    llrs = metrics.pav(t, n)
    assert_allclose(1 / (1 + np.exp(-np.concatenate(llrs))), posterior, atol=1e-12)
    assert metrics.cllr(*llrs) == pytest.approx(metrics.cllr_min(t, n))
    costs = [np.mean(np.less(t, s)) + 0.6 * np.mean(np.greater_equal(n, s)) for s in t + n]
    assert metrics.min_dcf(t, n, 0.25, 10, 2) == pytest.approx(min(*costs, 1) / 0.6)


def test_tiny_losses_keep_their_digits():
    assert metrics.cllr([50.0] * 40, [-50.0] * 40) == pytest.approx(np.exp(-50) / np.log(2), abs=0)


def test_a_score_at_the_threshold_is_accepted():
    assert metrics.act_dcf([0], [-1], p_target=0.5) == 0
    assert metrics.act_dcf([1], [0], p_target=0.5) == 1


@pytest.mark.parametrize("function", [metrics.cllr, metrics.eer, metrics.pav, metrics.elub_log10])
def test_bad_scores_are_refused(function):
    with pytest.raises(InputError, match="found nan at index 1"):
        function([1, np.nan], [0])
    with pytest.raises(InputError, match="not empty"):
        function([1], [])


def test_elub_reference_values():
    assert metrics.elub_log10([5 * LN10] * 9, [-5 * LN10] * 99) == (-0.99, 1.95)
    t, n = (np.log(np.repeat([1000, 0.101], counts)) for counts in ([90, 10], [10, 990]))
    assert_allclose(10 ** np.array(metrics.elub_log10(t, n)), [0.1122018, 79.43282], rtol=1e-6)
    assert metrics.elub_log10([0, 0], [0, 0]) == (0, 0)


def test_dev_pav():
    t, n = np.array([[-1, 1, 1, 2], [-2, -1, -1, 1]]) * LN10
    assert metrics.dev_pav(t, n) == pytest.approx(0.349485, abs=1e-6)
    assert np.isnan(metrics.dev_pav([1, 2], [-1, 0]))
    rng = np.random.default_rng(0)
    t, n = rng.normal(3, 3, 200), rng.normal(-1, 2, 300)
    x, y = np.r_[t, n], np.concatenate(metrics.pav(t, n))
    x, y = np.sort(x[np.isfinite(y)]), np.sort(y[np.isfinite(y)])
    grid = np.linspace(x[0], x[-1], 200_001)
    area = np.abs(np.interp(grid, x, y) - grid).mean() / LN10
    assert metrics.dev_pav(t, n) == pytest.approx(area, rel=1e-3)
