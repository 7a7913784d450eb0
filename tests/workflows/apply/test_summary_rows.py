"""A row that sums up other rows is never weighed, whatever it is called."""

import numpy as np
import pandas as pd
import pytest

import evidstat as es
from support import amounts_frame, llr_frame, quiet, refused, saved

pytestmark = quiet
LABELS = ["Total", "Mean (n=9)", "Average of 9", "mean value", "Snitt", "Ø", ""]


@pytest.fixture(scope="module")
def scores():
    return es.lda("label ~ score", llr_frame(200, 400))


@pytest.fixture(scope="module")
def glass(tmp_path_factory):
    path = tmp_path_factory.mktemp("summaries") / "m.json"
    es.compare(amounts_frame(40, 4, 4), methods="normal", folds=3, bootstrap=0, save=path)
    return es.load(path)


def candidates(seed=0, trace="T", decimals=2):
    values = np.random.default_rng(seed).normal(size=9).round(decimals)
    return pd.DataFrame({"trace": trace, "suspect": [f"S{k}" for k in range(9)], "score": values})


def with_summary(frame, column, label, how="mean", decimals=2):
    row = frame[:1].assign(
        **{column: label}, **frame.select_dtypes("number").agg(how).round(decimals)
    )
    return pd.concat([frame, row], ignore_index=True)


@pytest.mark.parametrize("label", LABELS)
@pytest.mark.parametrize("how", ["mean", "sum"])
def test_under_scores_candidates_and_fragments(scores, glass, label, how):
    rows = with_summary(candidates(), "suspect", label, how)
    for options in ({}, {"search": "trace"}):
        with refused("row 10.*no evidence of its own"):
            es.apply(scores, rows, **options)
    pane = (
        amounts_frame(1, 12, 4, seed=1)
        .assign(item=[f"F{k}" for k in range(12)])
        .rename(columns={"item": "piece"})
    )
    with refused("row 10.*no evidence of its own"):
        es.apply(glass, control=pane[:3], recovered=with_summary(pane[3:], "piece", label, how, 1))


def test_with_no_id_or_an_ordinary_one_its_digits_show_it(here, scores):
    rows = with_summary(candidates(decimals=4), "suspect", "S9", decimals=4)
    for frame in (rows, rows[["score"]]):
        with refused("line 11.*the mean or the sum"):
            es.apply(scores, saved(frame.to_csv(index=False)))


def test_after_each_of_several_searches(scores):
    rows = pd.concat(with_summary(candidates(k, f"T{k}"), "suspect", "Schnitt") for k in range(4))
    with refused("row 10"):
        es.apply(scores, rows, search="trace")


@pytest.mark.parametrize("decimals", [0, 1, 2, 4])
def test_ordinary_rows_are_not_taken_for_summaries(scores, decimals):
    for seed in range(25):
        rows = candidates(seed, decimals=decimals).assign(note=["ok", "ok", ""] * 3)[: 4 + seed % 6]
        assert len(es.apply(scores, rows)) == len(rows)
