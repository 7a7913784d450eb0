import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from evidstat import Evidence, InputError, aitchison

LOGS = np.random.default_rng(0).normal(0, 4, (6, 3))
BASIS = aitchison.sbp_basis([[1, -1, -1], [0, 1, -1]])


def test_bayes_update_is_addition():
    evidence, prior = Evidence.from_log_likelihoods(LOGS - 1e4, "abc"), [0.7, 0.2, 0.1]
    posterior = evidence.posterior(prior)
    assert_allclose(posterior, aitchison.closure(np.exp(LOGS) * prior))
    assert_allclose(aitchison.ilr(posterior), evidence.coordinates + aitchison.ilr(prior))
    assert_allclose(evidence.posterior({"c": 0.1, "a": 0.7, "b": 0.2}), posterior)


def test_a_basis_changes_only_the_coordinates():
    evidence = Evidence.from_log_likelihoods(LOGS, "abc").in_basis(BASIS)
    assert evidence.labels == list(evidence.to_frame()) == ["a vs b, c", "b vs c"]
    assert_allclose(evidence.coordinates, LOGS @ BASIS.T)
    assert_allclose(Evidence(LOGS @ BASIS.T, "abc", BASIS).llr("b", "a"), LOGS[:, 1] - LOGS[:, 0])


def test_classes_are_matched_by_name():
    first = Evidence.from_log_likelihoods(LOGS, "abc")
    frame = pd.DataFrame(LOGS, columns=list("abc"))[["c", "a", "b"]]
    assert_allclose(
        (first + Evidence.from_log_likelihoods(frame)).coordinates, 2 * first.coordinates
    )
    assert_allclose(Evidence.from_log_likelihoods(frame, "abc").coordinates, first.coordinates)


def test_two_classes_keep_their_llrs_exactly():
    llr = np.array([0.1, -800, np.inf, -np.inf])
    evidence = Evidence.from_llr(llr)
    assert evidence.llr("target", "nontarget").tolist() == llr.tolist()
    assert_allclose(evidence.coordinates[:, 0], llr / np.sqrt(2))
    assert evidence.posterior([0.5, 0.5])[2:].tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Evidence.from_llr([np.nan]), "must be a number"),
        (lambda: Evidence.from_llr([np.inf]) + Evidence.from_llr([-np.inf]), "must be a number"),
        (lambda: Evidence.from_log_likelihoods([0, -np.inf, 1]), "floor"),
        (lambda: Evidence.from_log_likelihoods(LOGS, "aab"), "3 distinct classes"),
        (lambda: Evidence([0, 0], "abc").llr("a", "z"), "'z' is not one of"),
        (lambda: Evidence([0, 0], "abc") + Evidence([0, 0], "abd"), "cannot be combined"),
        (lambda: Evidence([0, 0], "abc").posterior({"a": 1}), "must name"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
