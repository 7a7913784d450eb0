import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_score

import evidstat as es
from evidstat.models.ordinal.polr import ProportionalOdds
from support import grades, quiet

WORDS = np.array(["poor", "fair", "good", "fine", "best"])


@pytest.fixture(scope="module")
def fitted():
    x, y, _ = grades(2500)
    return es.COPOC(random_state=0).fit(x, y + 3)


def test_copoc_is_near_the_truth_and_covers(fitted):
    x, y, truth = grades(5000, seed=1)
    p = fitted.predict_proba(x)
    assert (truth * np.log(truth / p)).sum(axis=1).mean() < 0.03
    low, high = fitted.predict_set(x, 0.1).T
    assert ((low <= y + 3) & (y + 3 <= high)).mean() == pytest.approx(0.9, abs=0.035)
    assert_allclose(fitted.evidence(x).posterior(fitted.priors_), p)


def test_calibration_rows_are_never_trained_on(fitted):
    x, y, _ = grades(300)
    first = es.COPOC(max_steps=40, random_state=0).fit(x, y)
    spoiled, wrong = x.copy(), y.copy()
    spoiled[first.calibration_rows_] *= -7
    wrong[first.calibration_rows_] = np.arange(60) % 5
    second = es.COPOC(max_steps=40, random_state=0).fit(spoiled, wrong)
    assert np.array_equal(first.predict_proba(x), second.predict_proba(x))


def test_proportional_odds_recovers_its_own_model():
    x, y, truth = grades(3000)
    assert (
        np.abs(ProportionalOdds(random_state=0).fit(x, y).predict_proba(x) - truth).mean() < 0.015
    )


def test_order_is_never_guessed():
    x, y, _ = grades(300)
    frame = pd.DataFrame(x, columns=list("abc")).assign(grade=WORDS[y])
    with pytest.raises(es.InputError, match="alphabet"):
        es.copoc("grade ~ .", frame)
    with pytest.raises(es.InputError, match="alphabet"):
        es.copoc("grade ~ .", frame.astype({"grade": "category"}))
    listed = es.copoc("grade ~ .", frame, order=list(WORDS), max_steps=20, random_state=0)
    ordered = frame.assign(grade=pd.Categorical(frame.grade, WORDS, ordered=True))
    typed = es.copoc("grade ~ .", ordered, max_steps=20, random_state=0)
    assert list(typed.classes_) == list(WORDS)
    assert_allclose(typed.predict_proba(frame), listed.predict_proba(frame))


def test_a_level_with_no_rows_keeps_its_column_and_is_named():
    x, y, _ = grades(300)
    with pytest.warns(es.EvidstatWarning, match="rows have the level '5'"):
        model = es.COPOC(order=range(6), max_steps=20, random_state=0).fit(x, y)
    assert model.predict_proba(x).shape == (300, 6)
    assert any("calibration" in note for note in model.notes_)


@pytest.mark.parametrize("score", ["lac", "aps"])
@pytest.mark.parametrize("per_class", [False, True])
def test_coverage_is_one_less_alpha(score, per_class):
    (_, y, p), (_, truth, q) = grades(20_000), grades(20_000, seed=1)
    members = es.Conformal(score, per_class, 0).fit(p, y).predict_set(q, 0.1)
    covered = members[np.arange(len(q)), truth]
    groups = [covered[truth == k] for k in range(5)] if per_class else [covered]
    assert_allclose([group.mean() for group in groups], 0.9, atol=0.02)


def test_the_threshold_is_the_right_order_statistic():
    own = np.arange(1, 20) / 20
    conformal = es.Conformal().fit(np.column_stack([own, 1 - own]), [0] * 19)
    assert conformal.predict_set([[0.1, 0.9], [0.099, 0.901]], 0.1)[:, 0].tolist() == [True, False]


steps = st.lists(st.integers(0, 3), min_size=1, max_size=5)


@quiet
@given(steps, steps, st.sampled_from(["lac", "aps"]), st.floats(0.01, 0.99), st.integers(0, 999))
def test_sets_are_never_empty_and_have_no_gaps(rise, fall, score, alpha, seed):
    weights = np.r_[sorted(rise), 3, sorted(fall, reverse=True)]
    p = np.tile(weights / weights.sum(), (30, 1))
    labels = np.random.default_rng(seed).choice(len(weights), 30, p=p[0])
    members = es.Conformal(score, random_state=seed).fit(p, labels).predict_set(p, alpha)
    assert (np.abs(np.diff(members.astype(int), prepend=0, append=0)).sum(axis=1) == 2).all()


@pytest.mark.parametrize("score", ["lac", "aps"])
def test_right_results(score):
    sure, tied = np.tile([1.0, 0, 0], (99, 1)), np.tile([0.15, 0.15, 0.15, 0.55], (99, 1))
    assert (
        es.Conformal(score, random_state=0).fit(sure, [0] * 99).predict_set(sure) == [1, 0, 0]
    ).all()
    conformal = es.Conformal(score, random_state=0).fit(tied, np.arange(99) % 4)
    sets = np.vstack([conformal.predict_set(tied, alpha) for alpha in (0.1, 0.3, 0.6, 0.9)])
    assert set(map(tuple, sets.tolist())) == {(0, 0, 0, 1), (1, 1, 1, 1)}


def test_too_few_rows_give_the_full_set_and_a_warning():
    conformal = es.Conformal().fit([[0.9, 0.1]] * 8, [0] * 8)
    with pytest.warns(es.EvidstatWarning, match="needs 9 calibration rows and there are 8"):
        assert conformal.predict_set([[1, 0]], 0.1).all()


@pytest.mark.parametrize("seed", range(3))
def test_aps_covers_rows_that_come_one_at_a_time(seed):
    (_, y, p), (_, truth, q) = grades(5000), grades(1500, seed=1)
    conformal = es.Conformal("aps", random_state=seed).fit(p, y)
    members = np.vstack([conformal.predict_set(row[None]) for row in q])
    assert np.array_equal(members, conformal.predict_set(q))
    assert members[np.arange(len(q)), truth].mean() == pytest.approx(0.9, abs=0.025)


def test_named_probabilities_are_taken_by_name():
    _, y, p = grades(300)
    frame, expected = pd.DataFrame(p, columns=WORDS), es.Conformal().fit(p, y).predict_set(p)
    shuffled = frame[sorted(WORDS)]
    for conformal in (
        es.Conformal().fit(shuffled, WORDS[y]),
        es.Conformal().fit(pd.DataFrame(p)[[2, 0, 1, 4, 3]], y),
    ):
        named = frame if "poor" in conformal.classes_ else pd.DataFrame(p)
        assert np.array_equal(conformal.predict_set(named), expected)
    in_order = es.Conformal().fit(shuffled, WORDS[y], classes=WORDS)
    assert np.array_equal(in_order.predict_set(p), expected)


def test_cross_validation_warns_that_unsorted_levels_mislead_its_scorers():
    x, y, _ = grades(400)
    model = ProportionalOdds(order=list(WORDS), random_state=0)
    with pytest.warns(es.EvidstatWarning, match="number the levels"):
        cross_val_score(model, x, WORDS[y], cv=2, scoring="neg_log_loss")
    numbered = cross_val_score(model.set_params(order=range(5)), x, y, cv=2, scoring="neg_log_loss")
    assert numbered.min() > -np.log(5)


def test_copoc_starts_with_its_mode_on_the_least_squares_line():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 4, (600, 3)).astype(float)
    y = np.digitize(x @ [1, -1, 0.5] + rng.logistic(size=600) / 2, [-1, 0.3, 1.3, 2.5])
    start = es.COPOC(max_steps=0, random_state=0).fit(x, y)
    assert np.corrcoef(start.predict(x), y)[0, 1] > 0.75
