import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.cluster.hierarchy import linkage, to_tree
from skbio.stats import composition as skbio

from evidstat import InputError
from evidstat import aitchison as ai

seeds, sizes = st.integers(0, 2**31), st.integers(2, 12)


def draw(seed, parts):
    rng = np.random.default_rng(seed)
    return np.exp(rng.normal(size=(30, parts)) @ rng.normal(size=(parts, parts)))


def test_reference_values():
    rows = [[1, 2, 7], [2, 3, 5], [4, 4, 2], [1, 6, 3]]
    found = ai.variation(rows)[np.triu_indices(3, 1)]
    assert_allclose(found, [0.588898, 1.214716, 0.918559], atol=1e-6)
    assert ai.total_variance(rows) == pytest.approx(0.907391, abs=1e-6)
    pivots = ai.ilr([1, 2, 3, 4], ai.pivot_basis(4))
    assert_allclose(pivots, [-0.917425, -0.448507, -0.203422], atol=1e-6)


def test_the_arctic_lake(data):
    lake = pd.read_csv(data / "arctic-lake.csv")[["sand", "silt", "clay"]]
    found = ai.variation(lake)[np.triu_indices(3, 1)]
    assert_allclose(found, [1.641204, 4.731493, 1.035028], atol=1e-6)
    assert_allclose(ai.center(lake), [0.177998, 0.563749, 0.258253], atol=1e-6)


@given(seeds, sizes)
def test_agrees_with_scikit_bio(seed, parts):
    x = draw(seed, parts)
    assert_allclose(ai.variation(x), skbio.pairwise_vlr(x, ddof=1).data, atol=1e-9)
    assert_allclose(ai.centralize(x), skbio.centralize(x))
    assert ai.total_variance(x) == pytest.approx(ai.variation(x).sum() / (2 * parts))


@given(seeds, sizes)
def test_principal_balances_are_the_splits_of_scipys_ward_tree(seed, parts):
    x = draw(seed, parts)
    basis, logs = ai.principal_balances(x), ai.clr(x)
    nodes = to_tree(linkage((logs - logs.mean(axis=0)).T, "ward"), rd=True)[1][parts:]
    for row, node in zip(basis, reversed(nodes), strict=True):
        sides = {frozenset(np.flatnonzero(sign * row > 0)) for sign in (1, -1)}
        assert sides == {frozenset(own.pre_order()) for own in (node.left, node.right)}
    variances = ai.ilr(x, basis).var(axis=0, ddof=1)
    assert (np.diff(variances) <= 1e-9).all()
    assert variances.sum() == pytest.approx(ai.total_variance(x))
    order = np.random.default_rng(seed).permutation(parts)
    assert_allclose(ai.principal_balances(x[:, order]), basis[:, order], atol=1e-12)


def test_parts_that_never_vary_still_have_balances():
    assert ai.ilr([1, 2, 3, 4], ai.principal_balances(np.ones((5, 4)))).shape == (3,)


def test_one_composition_has_no_variance():
    with pytest.raises(InputError, match="two or more compositions"):
        ai.variation([1, 2, 3])
