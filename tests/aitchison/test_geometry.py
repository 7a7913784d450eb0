import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from skbio.stats import composition as skbio

from evidstat import Composition, InputError
from evidstat import aitchison as ai

seeds, sizes = st.integers(0, 2**31), st.integers(2, 90)


def draw(seed, parts, batch=(5,)):
    return np.exp(np.random.default_rng(seed).normal(0, 3, (3, *batch, parts)))


def test_reference_values():
    assert_allclose(ai.ilr([0.1, 0.3, 0.4, 0.2]), [-0.7768362, -0.6833980, 0.1170477], atol=1e-7)
    assert_allclose(-ai.ilr([1, 2, 3]), [0.490, 0.614], atol=5e-4)  # R's sign
    assert ai.clr_inv([1000, 0, -1000]).tolist() == [1, 0, 0]
    assert_allclose(ai.ilr_from_log([-1e4, -1e4 - 800]), [800 / np.sqrt(2)], rtol=1e-15)


@given(seeds, sizes)
def test_agrees_with_scikit_bio(seed, parts):
    x, y, _ = map(skbio.closure, draw(seed, parts))
    for name in ("closure", "clr", "ilr", "alr"):
        assert_allclose(getattr(ai, name)(x), getattr(skbio, name)(x), atol=1e-10)
    assert_allclose(ai.perturb(x, y), skbio.perturb(x, y))
    assert_allclose(ai.perturb_inv(x, y), skbio.perturb_inv(x, y))
    assert_allclose(ai.power(x, -1.7), skbio.power(x, -1.7))
    assert_allclose(ai.inner(x, y), np.diag(skbio.inner(x, y)), atol=1e-9)


@given(seeds, sizes, st.sampled_from([(), (4,), (2, 3), (0,)]))
def test_ilr_is_an_isometry_in_any_batch_shape(seed, parts, batch):
    x, y, _ = draw(seed, parts, batch)
    assert_allclose(ai.ilr(ai.perturb(x, y)), ai.ilr(x) + ai.ilr(y), atol=1e-9)
    assert_allclose(ai.distance(x, y), np.linalg.norm(ai.ilr(x) - ai.ilr(y), axis=-1))
    assert_allclose(ai.norm(x) ** 2, ai.inner(x, x))
    assert_allclose(ai.ilr(x), np.log(x) @ ai.gram_schmidt_basis(parts).T, atol=1e-10)
    for there, back in ((ai.ilr, ai.ilr_inv), (ai.alr, ai.alr_inv), (ai.clr, ai.clr_inv)):
        assert_allclose(back(there(x)), ai.closure(x))


def test_centre_is_the_mean_in_ilr():
    x = draw(0, 4)[0]
    assert_allclose(ai.ilr(ai.center(x)), ai.ilr(x).mean(axis=0))


def test_partition_basis_and_its_labels():
    signs = [[1, 1, -1, -1], [1, -1, 0, 0], [0, 0, 1, -1]]
    basis = ai.sbp_basis(signs)
    assert_allclose(basis, skbio.sbp_basis(np.array(signs)), atol=1e-12)
    assert ai.coordinate_labels("abcd", basis) == ["a, b vs c, d", "a vs b", "c vs d"]


def test_composition_operators():
    x, y, _ = draw(1, 3, ())
    a, b = Composition(x), Composition(y)
    assert_allclose((a + b).parts, ai.closure(x * y))
    assert_allclose(np.asarray(a - b), ai.closure(x / y))
    assert np.float64(2) * a == a + a == a * 2
    assert a.distance(b) == pytest.approx(ai.distance(x, y))
    assert 1e-3 * (1000 * a) == a  # parts that underflow are not lost


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ai.ilr([1, 0, 2]), "positive and finite; found 0.0 at index 1"),
        (lambda: ai.closure([[1, 1], [1, -2]]), r"-2.0 at index \(1, 1\)"),
        (lambda: ai.clr([1, np.nan]), "found nan"),
        (lambda: ai.ilr([1]), "at least 2"),
        (lambda: ai.ilr(["a", "b"]), "array of numbers"),
        (lambda: ai.ilr([1, 2, 3], np.eye(3)[:2]), "sum to zero"),
        (lambda: ai.ilr([1, 2, 3], [[1, -1, 0], [1, 1, -2]]), "orthonormal"),
        (lambda: ai.ilr([1, 2, 3], ai.gram_schmidt_basis(3).T), r"shape \(2, 3\)"),
        (lambda: ai.sbp_basis([[1, -1, 0], [1, 0, -1]]), "not a sequential binary partition"),
        (lambda: ai.perturb([1, 2], [1, 2, 3]), "do not match"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
