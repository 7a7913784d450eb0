import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.multitest import multipletests

from evidstat import Evidence, metrics
from evidstat.core.folds import make_folds
from evidstat.core.sources import Sources, covariance_of_sum
from evidstat.metrics.operating import OperatingPoint
from evidstat.validation.bootstrap import Bootstrap
from evidstat.validation.criteria import Criterion
from evidstat.validation.measures import measures_for
from evidstat.validation.paired_tests import compare, holm, paired_pvalue
from evidstat.validation.performance import Estimate, Performance, measure_sample, measure_totals
from evidstat.validation.recommendation import recommend
from evidstat.validation.setting import Setting
from evidstat.validation.totals import Sample
from simulation import divergence_for, few_errors, true_cllr, two_sided
from support import refused


@given(st.integers(0, 999), st.integers(3, 7), st.integers(7, 40), st.sampled_from([1, 2]))
def test_no_trial_is_scored_by_a_model_that_saw_its_sources(seed, count, people, sides):
    rng = np.random.default_rng(seed)
    ids, codes = rng.integers(people, size=(300, sides)), rng.integers(3, size=300)
    folds = make_folds(codes, Sources.from_ids(ids, 300), count, rng)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(300))
    assert not any(np.intersect1d(ids[fold.train], ids[fold.test]).size for fold in folds)


def test_folds_are_stratified():
    codes = np.repeat([0, 1, 2], [5, 10, 85])
    folds = make_folds(codes, None, 5, np.random.default_rng(0))
    assert [np.bincount(codes[fold.test]).tolist() for fold in folds] == [[1, 2, 17]] * 5


def test_dyadic_covariance_by_definition():
    llr, codes, pairs = two_sided(np.random.default_rng(0), 12, share=0.8)
    terms = (llr - np.where(codes, llr[codes == 1].mean(), llr[codes == 0].mean()))[:, None]
    shares = (pairs[:, None, :, None] == pairs[None, :, None, :]).any(axis=(2, 3))
    assert_allclose(
        covariance_of_sum(terms, Sources.from_ids(pairs, len(pairs))), terms.T @ shares @ terms
    )


def test_replicates_equal_the_measures_of_copied_trials():
    llr, codes, pairs = two_sided(np.random.default_rng(0), 12)
    llr, point = llr.round(1), OperatingPoint(0.2)
    sample = Sample(Evidence.from_llr(llr), codes)
    bootstrap = Bootstrap(sample, Sources.from_ids(pairs, len(pairs)), 40, seed=3)
    draw, (a, b) = bootstrap.resampler.multiplicities(), pairs.T
    replicates = list(zip(bootstrap.totals(Setting([point])), bootstrap.samples(), strict=True))
    assert len(replicates) == 40
    for totals, copied in replicates:
        m = draw()
        rows = np.repeat(np.arange(len(llr)), np.where(a == b, m[a], m[a] * m[b]))
        e = metrics.evaluate(llr[rows][codes[rows] == 0], llr[rows][codes[rows] == 1])
        found = measure_totals(totals, ("a", "b"), Setting([point]))
        ours = [found[key] for key in ("cllr", "cllr_min", "eer", "min_dcf", "act_dcf", "accuracy")]
        accuracy = ((llr[rows] < 0) == codes[rows]).mean()
        assert_allclose(
            ours, [e.cllr, e.cllr_min, e.eer, e.min_dcf(0.2), e.act_dcf(0.2), accuracy], atol=1e-12
        )
        assert copied.cllr == pytest.approx(e.cllr)


def test_blocks_of_many_independent_trials_keep_the_variance():
    codes = np.repeat([0, 1], [300, 50_000])
    llr = np.random.default_rng(0).exponential(np.where(codes, 20, 1)) * (2 * codes - 1)
    sample = Sample(Evidence.from_llr(llr), codes)
    error = np.sqrt(sum(sample.losses()[codes == c].var() / (codes == c).sum() for c in (0, 1))) / 2
    cllrs = [totals.cllr for totals in Bootstrap(sample, None, 1000, 0).totals(Setting([]))]
    assert np.std(cllrs) == pytest.approx(error, rel=0.08)


def test_intervals_cover_only_when_sources_are_resampled():
    covered, truth = [], true_cllr()
    for seed in range(100):
        llr, codes, pairs = two_sided(np.random.default_rng(seed), 30)
        for sources in (Sources.from_ids(pairs, len(pairs)), None):
            found = measure_sample(
                Sample(Evidence.from_llr(llr), codes), sources, Setting([], 60, seed)
            )
            low, high = found.interval("cllr")
            covered.append(low < truth < high)
    assert np.mean(covered[::2]) >= 0.9
    assert np.mean(covered[1::2]) < 0.8


def test_paired_test_is_a_t_test_on_source_means():
    gaps, ids = np.random.default_rng(0).normal(0.1, 1, 240), np.repeat(np.arange(12), 20)
    expected = stats.ttest_1samp(gaps.reshape(12, 20).mean(axis=1), 0).pvalue
    assert paired_pvalue(gaps, np.arange(240) % 2, Sources.from_ids(ids, 240)) == pytest.approx(
        expected
    )


def test_comparison():
    base, noise = np.random.default_rng(0).normal(5, 1, (2, 400))
    losses = {
        "same": base,
        "twin": base + 0,
        "noisy": base + noise - noise.mean() + 0.01,
        "worse": base + noise,
    }
    best, differences = compare(losses | {"broken": base * np.inf}, np.arange(400) % 2, None)
    assert best == "same"
    assert [name for name, d in differences.items() if d.measurable] == ["worse", "broken"]


def test_criteria():
    def passes(text, eer):
        performance = Performance([99, 99], [], Setting([]), {"eer": [Estimate(eer)]})
        return Criterion.parse(text, measures_for(2)).judge("x", performance).passed

    assert passes(" EER <= 5% ", 0.05)
    assert not passes("eer<0.05", 0.05)
    assert not passes("eer>0", np.nan)
    for text in ("eer", "eer=1", "area>1", "eer<nan", "eer<1 or 1"):
        with refused("--require"):
            passes(text, 0.05)


@pytest.mark.parametrize(
    ("costs", "passing", "expected"),
    [
        ((0.141, 0.1, 0.072), "", "c"),
        ((0.509, 0.5, 0.5), "", "a"),
        ((0.511, 0.505, 0.5), "", "b"),
        ((0.0119, 0.5, 0.01), "", "a"),
        ((0.5, 0.5, 0.6), "c", "c"),
        ((0.3, 0.505, 0.5), "bc", "b"),
        ((np.inf, np.inf, np.inf), "", "a"),
    ],
)
def test_the_recommendation(costs, passing, expected):
    assert recommend(dict(zip("abc", costs, strict=True)), "abc", list(passing))[0] == expected


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (np.repeat(range(60), 4), None, 60),
        (np.repeat(range(60), [360] + [4] * 59), None, round(596**2 / (360**2 + 59 * 16))),
        (*np.triu_indices(60, 1), 59),
        (np.repeat(range(5), 1000), 5 + np.tile(range(1000), 5), 5),
        (np.r_[[0] * 500, 1:501], np.r_[1:501, 501:1001], 4),
    ],
)
def test_effective_sources(a, b, expected):
    sources = Sources.from_ids(np.column_stack([a, a if b is None else b]), len(a))
    assert sources.effective(np.zeros(len(a), int)) == expected


def test_few_errors_raise_the_upper_end_and_give_no_paired_test():
    divergence, below = divergence_for(0.025), 0
    for seed in range(60):
        llr, codes = few_errors(np.random.default_rng(seed), 120, 1000, divergence)
        sample = Sample(Evidence.from_llr(llr), codes)
        below += measure_sample(sample, None, Setting([], 50)).interval("cllr")[1] < 0.025
    assert below <= 2
    losses = {"a": sample.losses(), "b": Sample(Evidence.from_llr(llr + 1), codes).losses()}
    assert all(np.isnan(own.pvalue) for own in compare(losses, codes, None)[1].values())


@pytest.mark.parametrize("pvalues", [[0.3], [0.04, 0.01, 0.011, 0.6], [0.5, 0.5, 0.9]])
def test_holms_correction_is_that_of_statsmodels(pvalues):
    found = holm(dict(enumerate(pvalues)))
    assert [found[k] for k in sorted(found)] == pytest.approx(
        multipletests(pvalues, method="holm")[1]
    )
