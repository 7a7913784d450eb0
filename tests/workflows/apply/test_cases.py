"""Cases that the validation does not cover are flagged, and ordinary ones are not."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evidstat as es
from support import blobs, codes_of, llr_frame, quiet

pytestmark = quiet


def test_two_systems_that_disagree_as_never_before(here):
    frame = llr_frame(300, 900)
    frame["score_b"] = frame.score + np.random.default_rng(1).normal(0, 0.2, len(frame))
    es.calibrate(frame, methods="logistic", save="m.json", bootstrap=0)
    cases = pd.DataFrame({"score": [-3, -3], "score_b": [-1, -3.1]})
    assert es.apply("m.json", cases).out_of_range.tolist() == [True, False]


@pytest.mark.parametrize(("columns", "rows"), [(2, 20), (2, 300), (10, 100), (60, 40)])
@pytest.mark.parametrize(
    "shape", [lambda x: x, np.exp, np.round], ids=["normal", "skewed", "whole"]
)
def test_about_one_ordinary_case_in_a_hundred_at_most(columns, rows, shape):
    shares = []
    for seed in range(6):
        (x, y, _), (new, _, _) = blobs(2, columns, rows, seed), blobs(2, columns, 300, seed + 50)
        cases = pd.DataFrame(shape(new)).add_prefix("s")
        model = es.LDA().fit(pd.DataFrame(shape(x), columns=cases.columns), y)
        shares.append(es.apply(model, cases).out_of_range.mean())
    assert np.mean(shares) < 0.015


@pytest.mark.parametrize("sign", [1, -1])
def test_a_map_that_turns_round(here, sign):
    rng, is_target = np.random.default_rng(0), np.arange(10_000) < 500
    scores = np.where(is_target, rng.normal(0.6, 0.2, 10_000), rng.normal(0.1, 0.08, 10_000))
    frame = pd.DataFrame({"score": sign * scores, "label": 1 * is_target})
    cases = pd.DataFrame({"score": sign * np.array([-0.19, 0.1, 0.6])})
    for method, turns in (("qda", True), ("logistic", False)):
        result = es.calibrate(frame, methods=method, save=method, bootstrap=0)
        assert ("map-turns" in codes_of(result, "warning")) == turns
        found = es.apply(method, cases)
        assert found.out_of_range.tolist() == [turns, False, False]
        assert ("turns round" in found.statement[0]) == turns


def test_apply_counts_what_it_bounded(cli):
    es.calibrate(llr_frame(), methods="lda", save="m.json", bootstrap=0)
    Path("c.csv").write_text("score\n0.5\n6.5\n9\n", encoding="utf-8")
    assert "2 of 3 rows, first at line 3" in cli("apply", "m.json", "c.csv").stderr
    assert "Bounded" not in cli("apply", "m.json", "c.csv", "--unbounded").stderr


def test_probabilities_are_not_read_as_logits(here):
    _, y, logs = blobs()
    logits = pd.DataFrame(logs, columns=list("abc"))
    shares = pd.DataFrame(es.aitchison.clr_inv(logs), columns=list("abc"))
    for name, scores in (("logits", logits), ("shares", shares)):
        es.calibrate(scores.assign(label=scores.columns[y]), methods="lda", save=name, bootstrap=0)
    expected = es.apply("logits", logits).filter(like="ll_").to_numpy()
    assert es.apply("logits", shares).filter(like="ll_").to_numpy() == pytest.approx(expected)
    with pytest.raises(es.InputError, match=r"sums to 1\.8"):
        es.apply("shares", pd.DataFrame({"a": [0.9], "b": [0.5], "c": [0.4]}))


def test_a_held_score_that_strengthens_the_lr_is_said_and_is_no_at_least(here):
    frame = llr_frame(300, 900)
    frame["score_b"] = np.random.default_rng(1).normal(0, 1, len(frame))
    frame["score"] += frame.score_b  # so the second score counts against the first
    es.calibrate(frame, methods="logistic", save="m.json", bootstrap=0)
    case = pd.DataFrame({"score": [5.0], "score_b": [4.5]})
    held, free = (es.apply("m.json", case, unbounded=own).iloc[0] for own in (False, True))
    assert 0 < free.log10_lr < held.log10_lr
    assert "at least" not in held.statement
    assert "nearest result within the validated range was used" in held.statement
    assert "cannot support more" not in held.statement
