"""A saved model reads new files as its validation's were read."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import evidstat as es
from support import amounts_frame, blob_frame, llr_frame, quiet, refused, saved, words

pytestmark = quiet
FRAME = llr_frame().assign(id=[f"u{k}" for k in range(200)])
QUICK = {"methods": "lda", "bootstrap": 0, "save": "m.json"}


def bare(frame, name="s.txt"):
    return saved(frame.to_csv(sep=" ", header=False, index=False), name)


def test_whole_numbers_with_no_header_are_found_again(here):
    frame = FRAME.assign(score=(4 * FRAME.score).round().astype(int))
    file = bare(frame[["id", "score"]])
    es.calibrate(systems={"a": file}, key=frame[["id", "label"]], **QUICK)
    expected = es.apply("m.json", frame.rename(columns={"score": "a"})).log10_lr
    for given in (
        {"systems": {"a": file}},
        {"data": file},
        {"data": bare(frame[["id", "label", "score"]], "t")},
    ):
        assert_allclose(es.apply("m.json", **given).log10_lr, expected)


def test_the_column_that_was_chosen_is_taken_only_from_a_file_of_that_form(here):
    frame = FRAME.assign(other=FRAME.score[::-1].to_numpy())
    es.calibrate(bare(frame[["label", "other", "score"]]), score="V3", **QUICK)
    assert_allclose(
        es.apply("m.json", "s.txt").log10_lr, es.apply("m.json", frame, score="score").log10_lr
    )
    assert es.evaluate("s.txt", model="m.json", bootstrap=0).run.roles.scores == ("V3",)
    with refused("--score"):
        es.apply("m.json", bare(frame[["id", "label", "other", "score"]]))
    with refused("--score"):
        es.apply("m.json", bare(frame[["other", "score", "other"]]))


def test_headings_that_are_numbers_are_known(here):
    names = {"K": "400", "L": "410", "M": "420"}
    frame = amounts_frame(30).rename(columns=names)
    es.compare(frame, methods="normal", folds=3, bootstrap=0, save="m.json")
    a, b = (
        saved(frame[k : k + 2].drop(columns="item").to_csv(index=False), f"{k}.csv") for k in (0, 4)
    )
    expected = es.apply("m.json", control=frame[:2], recovered=frame[4:6])
    assert_allclose(es.apply("m.json", control=a, recovered=b).raw_log10_lr, expected.raw_log10_lr)

    scores = blob_frame(2).rename(columns={"f1": "400", "f2": "410"})
    es.calibrate(scores, target="ash", force=True, **QUICK)
    assert len(es.apply("m.json", saved(scores[:3].drop(columns="kind").to_csv(index=False)))) == 3


def test_a_model_of_a_matrix_takes_a_matrix_of_new_ids(here):
    values, ids = (
        np.random.default_rng(0).normal(size=(20, 20)) + 3 * np.eye(20),
        [f"r{k}" for k in range(20)],
    )
    es.calibrate(pd.DataFrame(values, ids, ids), **QUICK)
    found = es.apply(
        "m.json",
        saved(pd.DataFrame(values[:2, :3], ["Q1", "Q2"], list("ABC")).to_csv()),
        search="row",
    )
    assert found[["row", "column", "candidates"]].to_numpy().tolist()[:2] == [
        ["Q1", "A", 3],
        ["Q2", "A", 3],
    ]


@pytest.mark.parametrize("policy", ["drop", "reject"])
def test_a_failed_case_is_withheld_and_has_no_figure(here, policy):
    es.calibrate(
        FRAME.assign(score=FRAME.score.mask(FRAME.index < 6, -1)),
        failure=[-1, "FTA"],
        failures=policy,
        **QUICK,
    )
    file = saved("case,score\nA,2.5\nB,-1\nC,FTA\nD,\n")
    found = es.apply("m.json", file, report="out", prior=[1, 1])
    assert found.withheld.tolist() == ["", *["comparison-failed"] * 3]
    assert found[["log10_lr", "posterior_target"]].isna().to_numpy().tolist() == [
        [False] * 2,
        *[[True] * 2] * 3,
    ]
    page = words("out/case-B.html")
    assert "The comparison failed" in page
    assert "times more probable" not in page
    with pytest.raises(es.InputError, match="overruled"):
        es.apply("m.json", file, despite={"comparison-failed": "I insist"})

    es.apply("m.json", file, submit="out.csv")
    llrs = pd.read_csv(Path("out.csv")).score
    assert (llrs[1:] < 0).all() if policy == "reject" else (llrs[1:] == 0).all()
    later = es.evaluate(
        llr_frame(seed=1).assign(score=lambda f: f.score.mask(f.index < 4, -1)),
        model="m.json",
        bootstrap=0,
    )
    assert sum(later.to_dict()["failures"].values()) == 4


def test_a_search_with_a_failed_candidate_has_no_mean(here):
    es.calibrate(FRAME, **QUICK)
    frame = pd.DataFrame({"trace": "T", "suspect": list("ABC"), "score": [-9, 2, 0.5]})
    found = es.apply("m.json", frame, search="trace", failure=-9, report="out")
    assert found[["rank", "log10_lr_any"]].isna().all(axis=None)
    assert (
        "left out"
        in es.apply("m.json", frame, search="trace", failure=-9, drop_missing=True).statement_any[1]
    )
