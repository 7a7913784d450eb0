import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import dirichlet
from skbio.stats.composition import multi_replace

import evidstat as es
from evidstat import aitchison


def test_zeros_are_replaced_as_in_scikit_bio():
    rng = np.random.default_rng(0)
    x = rng.gamma(2, size=(50, 6)) * (rng.random((50, 6)) < [1, 1, 0.5, 0.5, 0.5, 0.5])
    assert_allclose(aitchison.replace_zeros(x), multi_replace(x))
    assert_allclose(aitchison.replace_zeros(x, 0.002), multi_replace(x, 0.002))


def test_a_detection_limit_is_in_the_units_of_the_parts():
    found = aitchison.replace_zeros([[0, 30, 70], [50, 0, 150]], detection_limit=[2, 4, 0])
    assert_allclose(found, [[0.013, 0.2961, 0.6909], [0.24675, 0.013, 0.74025]])


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([0, -1, 2], {}, "negative"),
        ([[1, 2], [0, 0]], {}, "total above zero"),
        ([0, 0, 1], {"delta": 0.5}, "smaller delta"),
        ([0, 1], {"delta": 0}, "above zero"),
        ([0, 1], {"delta": [1, 2, 3]}, "each of the 2 parts"),
        ([0, 1], {"delta": 0.1, "detection_limit": 0.1}, "not both"),
    ],
)
def test_zeros_that_cannot_be_replaced(x, options, message):
    with pytest.raises(es.InputError, match=message):
        aitchison.replace_zeros(x, **options)


def test_detection_limits_are_taken_by_name():
    table = pd.DataFrame([[0, 30, 70], [50, 0, 150]], columns=list("abc"), index=["x", "y"])
    expected = aitchison.replace_zeros(table, detection_limit=[2, 4, 0])
    each_cell = pd.DataFrame([[0, 4, 9], [9, 9, 2]], columns=list("cba"), index=["y", "x"])
    for limits in ({"b": 4, "a": 2}, pd.Series({"c": 1, "b": 4, "a": 2}), each_cell):
        assert_allclose(aitchison.replace_zeros(table, detection_limit=limits), expected)
    with pytest.raises(es.InputError, match="'b' has zeros"):
        aitchison.replace_zeros(table, detection_limit={"a": 2})
    with pytest.raises(es.InputError, match="'A' does not name"):
        aitchison.replace_zeros(table, detection_limit={"A": 2, "b": 4})


@given(st.integers(0, 2**31), st.integers(3, 12))
def test_subcompositional_coherence(seed, count):
    rng = np.random.default_rng(seed)
    x, y = np.exp(rng.normal(0, 2, (2, 8, count)))
    parts = rng.permutation(count)[: rng.integers(2, count)]
    some_x, some_y = (aitchison.subcomposition(own, parts) for own in (x, y))
    whole = aitchison.variation(x)[np.ix_(parts, parts)]
    assert_allclose(aitchison.variation(some_x), whole, atol=1e-9)
    product = aitchison.subcomposition(aitchison.perturb(x, y), parts)
    assert_allclose(aitchison.perturb(some_x, some_y), product)
    assert_allclose(aitchison.center(some_x), aitchison.subcomposition(aitchison.center(x), parts))
    assert (aitchison.distance(some_x, some_y) <= aitchison.distance(x, y) + 1e-12).all()


def test_amalgamation_sums_the_groups_and_keeps_the_rest():
    table = pd.DataFrame([[1, 2, 0, 7]], columns=list("abcd"))
    assert_allclose(aitchison.amalgamate(table, {"bc": ["c", "b"]}), [[0.2, 0.1, 0.7]])
    assert_allclose(aitchison.amalgamate(table.to_numpy(), [[0, 3], [1, 2]]), [[0.8, 0.2]])


@pytest.mark.parametrize(
    ("function", "given", "message"),
    [
        ("subcomposition", ["a"], "two or more"),
        ("subcomposition", ["a", "a"], "'a' is named twice"),
        ("subcomposition", ["a", "z"], "'z' does not name"),
        ("subcomposition", [True, False, True], "'True' does not name"),
        ("subcomposition", [0, 3], "'3' does not name"),
        ("amalgamate", [["a", "b"], ["b", "c"]], "'b' is named twice"),
        ("amalgamate", [["a", "b", "c"]], "two or more"),
        ("amalgamate", ["a", "b"], "a list of parts for each sum"),
    ],
)
def test_parts_that_cannot_be_chosen(function, given, message):
    with pytest.raises(es.InputError, match=message):
        getattr(aitchison, function)({"a": 1, "b": 2, "c": 3}, given)


def test_a_zero_count_becomes_its_posterior_mean():
    counts = np.random.default_rng(0).poisson(0.4, (8, 60)) + np.eye(8, 60, dtype=int)
    parts = es.Composition(counts, zeros="counts").parts
    for row, own in zip(counts, parts, strict=True):
        assert_allclose(own[row == 0], dirichlet.mean(row + 0.5)[row == 0])
        assert_allclose(own[row > 0] / own[row > 0].sum(), row[row > 0] / row.sum())
    assert_allclose(es.ILR(zeros="counts").fit_transform(counts), es.Composition(parts).ilr())
    for wrong in {"parts": counts / 3}, {"parts": counts, "delta": 0.001}:
        with pytest.raises(es.InputError, match="counts"):
            es.Composition(**wrong, zeros="counts")
