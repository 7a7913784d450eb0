import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import evidstat as es
from evidstat import metrics
from evidstat.metrics.operating import OperatingPoint
from evidstat.metrics.steps import Steps
from evidstat.metrics.thresholds import empirical_eer, false_alarm_threshold, min_dcf_threshold
from evidstat.metrics.weighted import WeightedEvaluation

scores = st.lists(st.integers(-6, 6).map(float), min_size=1, max_size=12).map(np.array)
CUTS = np.arange(-6.5, 7)


def accepted(values, cuts=CUTS):
    return (values[:, None] >= cuts).mean(axis=0)


def test_the_empirical_eer_is_not_the_hulls():
    evaluation = metrics.evaluate([1, 3], [0, 2])
    assert (empirical_eer(evaluation), evaluation.eer) == ((0.5, 1.5), 0.25)


@given(scores, scores, st.sampled_from([0, 0.1, 0.25, 0.5]))
def test_thresholds_give_what_they_promise(targets, nontargets, rate):
    evaluation, point = metrics.evaluate(targets, nontargets), OperatingPoint(0.3, 2, 1)
    miss, false_alarm = 1 - accepted(targets), accepted(nontargets)
    closest = np.abs(miss - false_alarm).round(12).argmin()
    eer, threshold = empirical_eer(evaluation)
    assert_allclose(
        [eer, np.mean(evaluation.error_rates(threshold))], (miss + false_alarm)[closest] / 2
    )
    cost = point.cost(*evaluation.error_rates(min_dcf_threshold(evaluation, point)))
    assert_allclose(cost, point.cost(miss, false_alarm).min(), atol=1e-12)
    kinds = np.repeat([0, 1], [len(targets), len(nontargets)])
    found = evaluation.error_rates(false_alarm_threshold(evaluation, rate))
    steps = Steps.of(np.r_[targets, nontargets], kinds, 2)
    assert_allclose([found[0], steps.miss_at(rate)], miss[false_alarm <= rate].min(), atol=1e-12)
    assert found[1] <= rate


@given(scores, scores, scores)
def test_the_costs_of_spoofing_by_brute_force(targets, nontargets, spoofs):
    miss = 1 - accepted(targets)
    costs = 0.9405 * miss + 0.095 * accepted(nontargets) + 0.5 * accepted(spoofs)
    assert_allclose(metrics.a_dcf(targets, nontargets, spoofs), costs.min() / 0.595, atol=1e-12)
    floor = 0.9405 * 0.1 + 0.095 * 0.2
    costs = floor + (0.9405 - floor) * miss + 0.35 * accepted(spoofs)
    assert_allclose(metrics.t_dcf(targets, spoofs, [0.1, 0.2, 0.7]), costs.min() / (floor + 0.35))


@pytest.mark.parametrize("rates", [[0.1, 0.2], [2, 2, 50], "a,b,c", [0, 0, 0], [1, 1, 1]])
def test_faulty_asv_rates(rates):
    with pytest.raises(es.InputError, match="ASV rates"):
        metrics.t_dcf([1.0], [0.0], rates)


@given(scores, scores, st.integers(0, 999))
def test_a_weight_counts_as_so_many_copies(targets, nontargets, seed):
    llr = np.r_[targets, nontargets]
    is_target, copies = (
        np.arange(len(llr)) < len(targets),
        np.random.default_rng(seed).integers(1, 5, len(llr)),
    )
    weighted = WeightedEvaluation(llr, is_target, copies / 7)
    copied = metrics.evaluate(*(llr[own].repeat(copies[own]) for own in (is_target, ~is_target)))
    figures = [
        [e.cllr, e.cllr_min, e.eer, e.min_dcf(0.3), e.act_dcf(0.3), empirical_eer(e)[0]]
        for e in (weighted, copied)
    ]
    assert_allclose(*figures, atol=1e-12)
