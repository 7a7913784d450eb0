"""The activity level with an uncalibrated model, against published values, a direct sum and a simulation."""

from itertools import product
from math import factorial

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import evidstat as es
from evidstat.case.arrangements import Arrangements
from evidstat.case.assumptions import Assumed, Geometric, Survey
from evidstat.models.two_level.groupings import Groupings

P, S, T = [0.6, 0.25, 0.1, 0.05], [0, 0.7, 0.2, 0.1], [0.1, 0.2, 0.3, 0.4]
THREE = [3.5, 4.5, -5]


@pytest.fixture(scope="module")
def unit():
    """One feature, with mean 0, B = 4 and W = 1."""
    means, noise = np.array([-1, 1]) * 1.5, np.array([-1, 1]) / np.sqrt(2)
    with pytest.warns(es.EvidstatWarning, match="too few"):
        return es.TwoLevel("normal").fit((means[:, None] + noise).ravel(), [0, 0, 1, 1])


def lr(model, controls, fragments, transfers=None):
    rows, size = np.array(fragments, float)[:, None], len(fragments) + 1
    arrangements = Arrangements.of_nothing(len(controls))
    if fragments:
        groupings = Groupings.of(model, rows, 0, particles=22_000)
        llrs = [model.group_llrs(np.array([[c]]), rows, groupings.members)[0] for c in controls]
        arrangements = Arrangements.of(groupings, np.array(llrs))

    def padded(chances):
        return np.r_[chances, np.zeros(size)][:size]

    each = [padded(own) for own in transfers or [T] * len(controls)]
    return np.exp(arrangements.llrs(padded(P), padded(S), [each]))[0]


@pytest.mark.parametrize(
    ("controls", "fragments", "expected"),
    [
        ([4], [3.5], 3.894419),
        ([4], [-5], 0.1),
        ([4], [], 0.1),
        ([4], THREE, 12.907788),
        ([-4.5], THREE, 3.825747),
        ([4, -4.5], THREE, 102.691517),
    ],
)
def test_the_check_values(unit, controls, fragments, expected):
    assert lr(unit, controls, fragments) == pytest.approx(expected, abs=1e-6)


def density(values):
    return (
        multivariate_normal(np.zeros(len(values)), 4 + np.eye(len(values))).pdf(values)
        if values
        else 1
    )


def likelihood(controls, fragments, transfers):
    """By giving each fragment an origin: a control, or one of k numbered foreign sources."""
    total, count = 0, len(controls)
    for k, chance in enumerate(P):
        for origins in product(range(count + k), repeat=len(fragments)):
            groups = [
                [x for x, own in zip(fragments, origins, strict=True) if own == g]
                for g in range(count + k)
            ]
            term = chance
            for place, group in enumerate(groups):
                chances = transfers[place] if place < count else S
                term *= (chances + [0] * 4)[len(group)] * factorial(len(group))
                term = term and term * density(group + controls[place : place + 1])
            total += term
    return total


@pytest.mark.parametrize("seed", range(3))
def test_it_is_the_sum_over_every_origin(unit, seed):
    rng = np.random.default_rng(seed)
    controls, fragments = (rng.normal(0, 2, size).tolist() for size in (2, 4))
    transfers = rng.dirichlet(np.ones(4), 2).tolist()
    expected = likelihood(controls, fragments, transfers) / likelihood(
        controls, fragments, [[1]] * 2
    )
    assert lr(unit, controls, fragments, transfers) == pytest.approx(expected, rel=1e-9)


def test_the_lr_averages_one_under_the_background(unit):
    """It does so where the background can give all that transfer can, so few fragments are transferred."""
    rng, lrs = np.random.default_rng(0), []
    for _ in range(1500):
        control = rng.normal(0, np.sqrt(5))
        sizes = rng.choice(4, rng.choice(4, p=P), p=S)
        fragments = [x for size in sizes for x in rng.normal(rng.normal(0, 2), 1, size)]
        lrs.append(lr(unit, [control], fragments, [[0.3, 0.5, 0.2]]))
    beyond_the_survey = 0.7 * P[-1]  # a transfer makes a fourth group
    error = np.std(lrs) / np.sqrt(len(lrs))
    assert error < 0.05
    assert np.mean(lrs) == pytest.approx(1 - beyond_the_survey, abs=3 * error)


def test_the_surveys_of_roux_fit_as_in_fitps():
    groups = Survey.fitted({0: 754, 1: 9, 2: 8, 3: 4, 4: 1}, "groups_shape", "", "")
    assert groups.shape.value == pytest.approx(4.95443, abs=1e-4)
    assert (groups.shape.high - groups.shape.value) / 1.959964 == pytest.approx(0.23657, abs=1e-4)
    assert groups.chances(1, {}) == pytest.approx([0.963155, 0.031064], abs=2e-6)
    sizes = Survey.fitted({1: 25, 2: 10, 3: 3, 4: 6, 5: 1, 6: 1, 7: 1}, "sizes_shape", "", "")
    assert sizes.shape.value == pytest.approx(2.0755, abs=1e-4)
    assert sizes.chances(1, {}) == pytest.approx([0, 0.633144], abs=2e-5)


def test_a_transfer_has_its_mean():
    none, mean = (Assumed(kind, "", x, x, x, "") for kind, x in (("none", 0.2), ("mean", 8)))
    chances = Geometric(none, mean).chances(500, {})
    assert (chances[0], chances.sum(), chances @ np.arange(501) / 0.8) == pytest.approx((0.2, 1, 8))
