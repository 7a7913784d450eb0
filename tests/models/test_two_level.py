from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.base import clone

import evidstat as es
from evidstat.core.items import Items
from evidstat.models.two_level.population import Population
from support import measurement_frame, quiet, replicates

KINDS = ["normal", "kernel", "mixture"]
FOUR = np.array([1, 2, 2, 3, 3, 1, 5, 4, 6, 7, 7, 4, 8, 1, 10, 2, 9, 3, 2, 8, 4, 9, 3, 10]).reshape(
    -1, 2
)
CONTROL, NEAR, FAR = [[5, 5], [6, 4]], [[6, 5], [7, 6], [5, 4]], [[2, 2], [3, 3], [1, 1]]


def joint_normal(rows, mean, between, within):
    """The log density of all the replicates of one source, from their full covariance."""
    n = len(rows)
    covariance = np.kron(np.ones((n, n)), between) + np.kron(np.eye(n), within)
    return multivariate_normal(np.tile(mean, n), covariance).logpdf(np.ravel(rows))


def ratio(density, control, recovered):
    return density(np.vstack([control, recovered])) - density(control) - density(recovered)


def test_one_dimension():
    population = Population(np.ones((1, 1, 1)), np.full((1, 1), 4.0), np.zeros((1, 1, 1)))
    items = Items.each_of([np.array([[1.0]]), np.array([[2.0]])])
    assert_allclose(np.exp(population.llrs(items, items, np.array([0]), np.array([1]))), 5 / 3)


@pytest.mark.parametrize(
    ("between", "scales", "expected"),
    [
        ("normal", None, [2.135586, -5.985934]),
        ("kernel", None, [2.534001, -6.256511]),
        ("normal", {1.0: 0.8, 4.0: 0.2}, [2.249677, -4.333038]),
    ],
)
def test_check_values(between, scales, expected):
    two = es.TwoLevel(between).fit(FOUR, np.repeat(range(4), 3))
    if scales:
        shares = np.log([list(scales.values())])
        two.population_ = replace(two.population_, scales=np.array(list(scales)), log_shares=shares)
    assert_allclose([two.llr(CONTROL, NEAR), two.llr(CONTROL, FAR)], expected, atol=1e-6)


def test_the_r_package_comparison(data):
    glass = pd.read_csv(data / "glass-zadora.csv")
    two = es.TwoLevel("normal").fit(glass[["logKO", "logCaO", "logFeO"]], glass.item)
    found = np.exp([two.llr(glass[:6], glass[6:12]), two.llr(glass[:6], glass[18:24])])
    assert_allclose(found, [51.1424311, 0.0289990757], rtol=1e-8)


@quiet
@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(1, 3), st.sampled_from([0.2, 3.0]))
def test_agrees_with_the_joint_normal_of_all_replicates(seed, p, spread):
    """The small spread leaves B indefinite."""
    rng = np.random.default_rng(seed)
    sizes = np.r_[4, 4, 4, rng.integers(1, 5, 9)]
    x, ids = replicates(12, sizes, p, seed, spread)
    means = np.array([x[ids == k].mean(axis=0) for k in range(12)])
    within = (x - means[ids]).T @ (x - means[ids]) / (len(x) - 12)
    gaps, kappa = means - x.mean(axis=0), (len(x) - sizes @ sizes / len(x)) / 11
    root = np.linalg.cholesky(within)
    raw = ((gaps.T * sizes) @ gaps / 11 - within) / kappa
    values, vectors = np.linalg.eigh(np.linalg.solve(root, np.linalg.solve(root, raw).T))
    between = (root @ vectors * values.clip(0)) @ (root @ vectors).T
    kernel = (4 / ((p + 2) * 12)) ** (2 / (p + 4)) * between
    densities = {
        "normal": lambda rows: joint_normal(rows, x.mean(axis=0), between, within),
        "kernel": lambda rows: logsumexp(
            [joint_normal(rows, z, kernel, within) for z in means], b=1 / 12
        ),
    }
    control, recovered = (rng.normal(size=(n, p)) for n in rng.integers(1, 5, 2))
    for kind, density in densities.items():
        two = es.TwoLevel(kind).fit(x, ids)
        assert_allclose(two.llr(control, recovered), ratio(density, control, recovered), atol=1e-8)
        assert_allclose([two.within_, two.between_], [within, between], atol=1e-9)


def test_the_mixture_agrees_with_the_joint_normal_too():
    x, ids = replicates(20, np.arange(20) % 3 + 1, 2)
    two = es.TwoLevel().fit(x, ids)
    own, backs = two.population_, np.linalg.inv(two.population_.whiten)

    types = list(zip(backs, own.between, own.centres, own.log_shares, strict=True))
    each = len(types) // own.fits

    def density(rows):
        z = two.standardizer_(rows)
        return np.mean([
            logsumexp([
                share + joint_normal(z, centre[0] @ back, back.T * spread @ back, scale * back.T @ back)
                for back, spread, centre, shares in types[start : start + each]
                for scale, share in zip(own.scales, shares, strict=True)
            ])
            for start in range(0, len(types), each)
        ])  # fmt: skip

    assert each > 20
    assert_allclose(np.exp(own.log_shares).sum(), own.fits)
    assert_allclose(two.llr(x[3:6], x[1:3]), ratio(density, x[3:6], x[1:3]))


@pytest.mark.parametrize("between", ["normal", "kernel", "cosine"])
def test_a_model_without_a_feature_is_that_of_the_other_features(between):
    x, ids = replicates(40, 4, 3)
    items, pairs = Items(x[:16], ids[:16]), (np.arange(4), np.array([0, 2, 1, 0]))
    without = (
        es.TwoLevel(between).fit(x, ids).llrs_without(np.array([0.0, 5, 0]), items, items, *pairs)
    )
    others = items.with_rows(items.rows[:, ::2])
    expected = es.TwoLevel(between).fit(x[:, ::2], ids).llrs(others, others, *pairs)
    if between == "normal":
        assert_allclose(without, expected)
    assert (
        np.corrcoef(without, expected)[0, 1] > 0.999
    )  # the bandwidth and the line are those of three


@quiet
@pytest.mark.parametrize("between", KINDS)
@pytest.mark.parametrize(("sources", "features"), [(40, 3), (6, 15)])
def test_units_sides_and_order_do_not_matter(between, sources, features):
    rng = np.random.default_rng(1)
    x, ids = replicates(sources, np.arange(sources) % 4 + 1, features)
    control, recovered = x[3:5] + 0.3, x[5:8] - 0.2
    expected = es.TwoLevel(between).fit(x, ids).llr(control, recovered)
    units, order = rng.choice([-1e-6, 1, 1e7], features), rng.permutation(len(x))
    two = es.TwoLevel(between).fit((x[order] + 50) * units, rng.permutation(sources)[ids[order]])
    assert_allclose(two.llr((recovered + 50) * units, (control + 50) * units), expected, rtol=1e-6)


def test_a_seed_repeats_a_fit():
    x, ids = replicates()
    first, again, other = (es.TwoLevel(random_state=seed).fit(x, ids) for seed in (1, 1, 2))
    assert first.llr(x[:2], x[2:4]) == again.llr(x[:2], x[2:4]) != other.llr(x[:2], x[2:4])
    assert clone(first).get_params() == {"between": "mixture", "random_state": 1}


@pytest.mark.parametrize("between", KINDS)
def test_useless_features_are_left_out_by_name(between):
    frame = measurement_frame()
    clean = es.TwoLevel(between).fit(frame[["K", "L"]], frame.item)
    frame = frame.assign(one=0.1, total=frame.K + frame.L, depth=np.repeat(np.arange(60) / 7, 4))
    with pytest.warns(es.EvidstatWarning) as said:
        two = es.TwoLevel(between).fit(frame[["one", "K", "depth", "L", "total"]], frame.item)
    texts = [str(own.message) for own in said]
    assert [text.split("'")[1] for text in texts] == ["one", "depth", "total"]
    assert_allclose(two.llr(frame[:2], frame[2:4]), clean.llr(frame[:2], frame[2:4]))
    assert "SD within" in str(two)
    assert "'depth'" in str(two.summary())


@quiet
@pytest.mark.parametrize("between", KINDS)
@pytest.mark.parametrize("kind", ["wide", "floor"])
def test_hard_data_still_tell_sources_apart(between, kind):
    x, ids = replicates(72, 4, 40 if kind == "wide" else 4)
    if kind == "floor":
        x[:, :2] = np.maximum(x[:, :2], np.quantile(x[:, :2], [0.5, 0.9], axis=0).diagonal())
    fitted = 48 if kind == "wide" else 160
    two = es.TwoLevel(between).fit(x[:fitted], ids[:fitted])
    new = x[160:].reshape(-1, 2, 2, x.shape[1])
    same = [two.llr(*own) for own in new]
    different = [two.llr(own[0], other[1]) for own, other in pairwise(new)]
    assert np.isfinite(same + different).all()
    assert es.metrics.eer(same, different) < 0.15


def test_the_mixture_gains_where_sources_differ_in_noise():
    rng = np.random.default_rng(0)
    noise = rng.choice([0.2, 2.0], (300, 1, 1)) * rng.normal(size=(300, 6, 3))
    x = 2 * rng.normal(size=(300, 1, 3)) + noise
    first, second = Items.each_of(x[200:]).halves()
    a, b = np.indices((100, 100)).reshape(2, -1)
    costs = {}
    for between in KINDS:
        two = es.TwoLevel(between).fit(x[:200].reshape(-1, 3), np.repeat(range(200), 6))
        llrs = two.llrs(first, second, a, b)
        costs[between] = es.metrics.cllr(llrs[a == b], llrs[a != b])
    assert costs["mixture"] < 0.6 * min(costs["normal"], costs["kernel"])


def test_frames_go_by_name_and_flat_lists_by_their_length():
    frame = measurement_frame()
    two = es.TwoLevel("normal").fit(frame[["K", "L", "M"]], frame.item)
    x = frame[["K", "L", "M"]].to_numpy()
    assert two.llr(frame.iloc[0, ::-1], frame.iloc[1:3, ::-1]) == two.llr(x[0], x[1:3])
    one = es.TwoLevel("normal").fit(frame.K, frame.item)
    assert one.llr(frame.K[:2], x[2:4, 0]) == one.llr(x[:2, :1], x[2:4, :1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda two: two.fit(FOUR, range(12)), "some with more than one row"),
        (lambda two: two.fit(FOUR, [1] * 12), "two or more sources"),
        (lambda two: two.fit(FOUR, [1, 2]), "source ids"),
        (lambda two: two.fit([1, 1, 2, 2], [0, 0, 1, 1]), "varies within a source"),
        (lambda two: two.fit([1, np.nan, 2, 3], [0, 0, 1, 1]), "must be finite"),
        (lambda two: two.set_params(between="t").fit(FOUR, [0, 1] * 6), "between is one of"),
        (lambda two: two.llr([1, 2, 3], NEAR), "rows of 2 features"),
        (lambda two: two.llr(np.empty((0, 2)), NEAR), "one or more rows"),
        (lambda two: two.llr([1e200, 0], NEAR), "too far"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(es.InputError, match=message):
        call(es.TwoLevel().fit(FOUR, np.repeat(range(4), 3)))
