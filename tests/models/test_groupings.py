from math import factorial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

import evidstat as es
from evidstat.models.two_level.groupings import Groupings
from support import replicates


@pytest.fixture(scope="module")
def unit():
    """One feature, with mean 0, B = 4 and W = 1."""
    means, noise = np.array([-1, 1]) * 1.5, np.array([-1, 1]) / np.sqrt(2)
    with pytest.warns(es.EvidstatWarning, match="too few"):
        model = es.TwoLevel("normal").fit((means[:, None] + noise).ravel(), [0, 0, 1, 1])
    assert_allclose(
        [model.mean_[0], model.between_[0, 0], model.within_[0, 0]], [0, 4, 1], atol=1e-12
    )
    return model


def llr(model, control, rows, **options):
    found = Groupings.of(model, rows, **options)
    return logsumexp(
        found.log_weights + model.group_llrs(control, rows, found.members).mean(axis=0)
    )


def partitions(items):
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [(items[0],), *rest]
        for k, group in enumerate(rest):
            yield [*rest[:k], (items[0], *group), *rest[k + 1 :]]


def test_the_check_values(unit):
    control, rows = np.array([[4.0]]), np.array([[3.5], [4.5], [-5]])
    assert_allclose(np.exp(llr(unit, control, rows)), 5.548071, atol=1e-6)
    found = Groupings.of(unit, rows)
    pair = found.members.tolist().index([True, True, False])
    assert_allclose(np.exp(found.log_chances[pair]), 0.849802, atol=1e-6)
    assert_allclose(np.exp(unit.llr(control, rows)), 0.259416, atol=1e-6)


def test_it_is_the_sum_over_every_partition():
    x, ids = replicates(features=2, spread=1.5)
    model, rows, control = es.TwoLevel("normal").fit(x, ids), x[[0, 1, 4, 5, 8, 12]], x[2:4]

    def density(part):
        n = len(part)
        covariance = np.kron(np.ones((n, n)), model.between_) + np.kron(np.eye(n), model.within_)
        return multivariate_normal(np.tile(model.mean_, n), covariance).pdf(part.ravel())

    ways = list(partitions(tuple(range(6))))
    alone = {group: density(rows[list(group)]) for way in ways for group in way}
    lr = {g: density(np.r_[control, rows[list(g)]]) / density(control) / alone[g] for g in alone}
    weights = np.array([np.prod([factorial(len(g) - 1) * alone[g] for g in way]) for way in ways])
    means = [sum(len(g) / 6 * lr[g] for g in way) for way in ways]
    assert_allclose(np.exp(llr(model, control, rows)), np.average(means, weights=weights))
    for most_exact in (6, 0):
        found = Groupings.of(model, rows, most_exact)
        assert_allclose(found.chance, weights.max() / weights.sum())
        likeliest = {tuple(np.flatnonzero(group)) for group in found.members[found.likeliest]}
        assert likeliest == set(ways[weights.argmax()])


@pytest.mark.parametrize("between", ["normal", "kernel", "mixture"])
def test_the_sample_agrees_with_the_exact_sum_in_any_order(between):
    x, ids = replicates(spread=2)
    model, rng = es.TwoLevel(between).fit(x, ids), np.random.default_rng(0)
    new = replicates(3, 7, seed=1, spread=2)[0]
    control, rows = new[:3], new[3:16]
    sampled = llr(model, control, rows, most_exact=0)
    assert_allclose(sampled, llr(model, control, rows), atol=0.05)
    assert_allclose(sampled, llr(model, control, rng.permutation(rows), most_exact=0))
    assert_allclose(llr(model, control, rows[:1]), model.llr(control, rows[:1]))


def test_thirty_fragments_fall_into_their_sources():
    x, ids = replicates(features=6, spread=6)
    rows, source = replicates(4, [14, 9, 6, 1], features=6, seed=1, spread=6)
    found = Groupings.of(es.TwoLevel("normal").fit(x, ids), rows)
    assert not found.is_exact
    assert_allclose(logsumexp(found.log_weights), 0, atol=1e-9)
    groups = {tuple(group) for group in found.members[found.likeliest]}
    assert groups == {tuple(source == k) for k in range(4)}


def test_the_lr_averages_one_when_no_fragment_is_the_controls(unit):
    rng, lrs = np.random.default_rng(0), []
    for _ in range(1500):
        source = rng.integers(3, size=rng.integers(1, 6))
        rows = rng.normal(0, 2, 3)[source] + rng.normal(size=len(source))
        lrs.append(np.exp(llr(unit, rng.normal(0, 5**0.5, (1, 1)), rows[:, None])))
    assert abs(np.mean(lrs) - 1) < 3 * np.std(lrs) / len(lrs) ** 0.5 < 0.1
