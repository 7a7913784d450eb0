"""One wild LLR, on either side, leaves every figure and fit sound."""

import numpy as np
import pytest

import evidstat as es
from simulation import independent

LOGS, Y = independent(np.random.default_rng(0))
LLR = LOGS[:, 0] - LOGS[:, 1]
SIZES = [1e9, 1e12, 3.4e38, 1e90]


@pytest.mark.parametrize("wild", [*SIZES, *np.negative(SIZES)])
def test_the_recalibrated_cost_lies_between_the_other_two(wild):
    llr = np.r_[wild, LLR[1:]]
    found = es.metrics.evaluate(llr[Y == 0], llr[Y == 1])
    cost = es.metrics.recalibrated_cllr(es.Evidence.from_llr(llr, (0, 1)), Y)
    assert found.cllr_min <= cost <= min(found.cllr, 1.0)
    if wild > 0:
        tame = es.Evidence.from_llr(np.r_[500, LLR[1:]], (0, 1))
        assert cost == pytest.approx(es.metrics.recalibrated_cllr(tame, Y), abs=1e-6)


@pytest.mark.parametrize("wild", SIZES)
def test_more_classes(wild):
    logs, y = independent(np.random.default_rng(0), 3)
    costs = []
    for value in (500, wild):
        logs[0] = value, 0, 0
        costs.append(es.metrics.recalibrated_cllr(logs, y))
    assert costs[1] == pytest.approx(costs[0], abs=1e-5)


@pytest.mark.parametrize("wild", [*SIZES, *np.negative(SIZES)])
def test_logistic_warns_and_claims_no_separation(wild):
    with pytest.warns(es.EvidstatWarning):
        model = es.Logistic().fit(np.r_[wild, LLR[1:]][:, None], Y)
    assert "a million times" in model.notes_[0]
    assert "separated" not in " ".join(model.notes_)
    if wild > 0:
        tame = es.Logistic().fit(np.r_[500, LLR[1:]][:, None], Y)
        assert model.coef_ == pytest.approx(tame.coef_, rel=1e-4)


def test_dev_pav_of_a_certain_and_wrong_lr():
    targets, nontargets = np.array([0.5, 1, 2]), np.array([-2, -1, -0.5, 0.7])
    assert es.metrics.dev_pav(np.r_[-np.inf, targets], nontargets) == np.inf
    assert es.metrics.dev_pav(targets, np.r_[np.inf, nontargets]) == np.inf
    assert np.isfinite(es.metrics.dev_pav(np.r_[np.inf, targets], nontargets))


def test_a_rare_class_far_from_a_tight_one_is_not_wild():
    y = np.repeat([0, 1], [30, 30_000])
    x = np.random.default_rng(0).random(len(y)) * np.where(y, 1e-9, 1)
    assert es.LDA().fit(x[:, None], y).notes_ == []
