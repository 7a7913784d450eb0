"""LRs between groups of classes, and bounds for any number of classes."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import csgraph_from_dense, shortest_path

import evidstat as es
from support import blobs, quiet

BOUNDS = [[0, 3, 2], [2, 0, 3], [3, 3, 0]]
LIKELIHOODS = np.random.default_rng(0).dirichlet(np.ones(4), 20)
EVIDENCE = es.Evidence.from_log_likelihoods(np.log(LIKELIHOODS), list("abcd"))


def test_a_group_has_the_weighted_mean_of_its_likelihoods():
    a, b, c, d = LIKELIHOODS.T
    assert_allclose(np.exp(EVIDENCE.llr("a", ["b", "c"])), 2 * a / (b + c))
    found = EVIDENCE.llr({"d": 1, "a": 3}, pd.Series({"c": 0.3, "b": 0.7}))
    assert_allclose(np.exp(found), (0.75 * a + 0.25 * d) / (0.7 * b + 0.3 * c))
    merged = EVIDENCE.merge({"rest": {"b": 0.7, "c": 0.3}, "own": {"d": 1, "a": 3}})
    assert_allclose(merged.llr("own", "rest"), found)
    assert_allclose(EVIDENCE.subset(["d", "a", "b"]).llr("d", "b"), np.log(d / b))


def test_a_balance_can_point_the_other_way():
    evidence = es.Evidence.from_log_likelihoods([-5000, 6, 0], ["spoof", "other", "target"])
    assert evidence.coordinates[1] < 0 < evidence.llr(["spoof", "other"], "target")
    assert evidence.llr(["spoof", "other"], "target") == pytest.approx(6 - np.log(2))
    assert "not LRs" in repr(evidence)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda e: e.llr("a", ["a", "b"]), "share 'a'"),
        (lambda e: e.llr("a", "bc"), "not one of the classes"),
        (lambda e: e.llr("a", []), "one or more"),
        (lambda e: e.llr("a", ["b", "b"]), "each once"),
        (lambda e: e.llr("a", {"b": -1, "c": 2}), "above 0"),
        (lambda e: e.llr("a", {"b": np.nan}), "above 0"),
        (lambda e: e.merge({"x": ["a", "b"], "y": "b"}), "share 'b'"),
        (lambda e: e.subset(["a"]), "two or more"),
        (lambda e: e.bounded(BOUNDS), "4×4"),
        (lambda e: e.bounded(np.eye(4) - 1), "at least 0"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(es.InputError, match=message):
        call(EVIDENCE)


def test_worked_bounds():
    evidence = es.Evidence.from_log_likelihoods([[0, -1, -9], [-7, 0, -1], [0, -1, -1.5]], "abc")
    expected = es.Evidence.from_log_likelihoods([[0, -1, -2], [-2, 0, -1], [0, -1, -1.5]])
    named = pd.DataFrame(BOUNDS, list("abc"), list("abc")).iloc[::-1, [1, 0, 2]]
    for bounds in (BOUNDS, named):
        assert_array_equal(evidence.bounded(bounds).log_ratios, expected.log_ratios)
    assert_array_equal(evidence[0].bounded(BOUNDS).log_ratios, [2, 1])


def test_two_classes_are_clipped():
    held = es.Evidence.from_llr([-np.inf, 0.5, np.inf]).bounded([[0, 3], [2, 0]])
    assert held.llr("target", "nontarget").tolist() == [-2, 0.5, 3]


@given(st.integers(2, 6), st.integers(0, 1000))
def test_bounding_follows_its_definition(count, seed):
    rng = np.random.default_rng(seed)
    logs = rng.normal(0, 6, (30, count))
    bounds = rng.choice([0, 0.5, 2, 5, 9, np.inf], (count, count))
    np.fill_diagonal(bounds, 0)
    paths = shortest_path(csgraph_from_dense(bounds, null_value=np.inf))
    expected = (logs[:, :, None] - paths).max(axis=1)
    held = es.Evidence.from_log_likelihoods(logs).bounded(bounds)
    found = held.log_likelihoods
    assert_allclose(found, expected - expected.mean(axis=1, keepdims=True), atol=1e-12)
    assert (found[:, :, None] - found[:, None] <= bounds + 1e-12).all()
    assert_allclose(found[np.arange(30), logs.argmax(axis=1)], found.max(axis=1), atol=1e-12)
    assert_allclose(held.bounded(bounds).log_likelihoods, found, atol=1e-12)


@pytest.mark.parametrize("count", [2, 3, 5])
def test_the_matrix_holds_each_pairs_elub(count):
    _, y, logs = blobs(count, 3, 150, gap=1.0)
    pairwise = np.zeros((count, count))
    for i, j in permutations(range(count), 2):
        llr = logs[:, i] - logs[:, j]
        pairwise[i, j] = es.metrics.elub_log10(llr[y == i], llr[y == j])[1] * np.log(10)
    expected = shortest_path(csgraph_from_dense(pairwise, null_value=np.inf))
    assert_allclose(es.metrics.elub_matrix(logs, y), expected)


@quiet
@pytest.mark.parametrize(
    ("method", "expected"), [("lda", 0.188), ("qda", 0.159), ("logistic", 0.182)]
)
def test_bounds_on_real_scores(data, method, expected):
    train, test = pd.read_csv(data / "sasv-dev.csv"), pd.read_csv(data / "sasv-eval.csv.gz")
    result = es.calibrate(train, methods=method, bootstrap=0)
    bounds = es.metrics.elub_matrix(result.evidence(), train.label)
    evidence = getattr(es, method)("label ~ asv_score + cm_score", train).evidence(test)
    found = es.metrics.multiclass_cllr(evidence.bounded(bounds), test.label)
    assert found == pytest.approx(expected, abs=0.002)


@quiet
def test_no_trial_sets_its_own_bounds_with_three_classes():
    x, y, _ = blobs(gap=3.0)
    result = es.calibrate(pd.DataFrame(x).add_prefix("s").assign(label=y), methods="lda")
    free, fold, own = result.evidence(), result.fold, result.methods["lda"].issued
    for k in set(fold):
        bounds = es.metrics.elub_matrix(free[fold != k], y[fold != k].astype(str))
        logs = own.sample.evidence[fold == k].log_likelihoods
        assert_allclose((logs[:, :, None] - logs[:, None]).max(axis=0).max(), bounds.max())
    assert own.share_bounded > 0.5
