"""Rows of a case that ``--where`` or ``--drop-missing`` leave out are named, with what all rows give."""

import numpy as np
import pandas as pd
import pytest

import evidstat as es
from support import amounts_frame, llr_frame, quiet, words

pytestmark = quiet
ROWS = pd.DataFrame(
    {"case": [*"AAAA", "B"], "known": ["K1", "K2", "K3", "K4", "K1"], "score": [4, -1, -2.5, -3, 2]}
)


@pytest.fixture(scope="module")
def model():
    return es.lda("label ~ score", llr_frame(200, 400))


def first_sentence(frame, column="statement"):
    return frame[column].iloc[0].partition(". ")[0]


def test_combined_rows(here, model):
    found = es.apply(model, ROWS, combine="case", where="known=K1", report="out")
    box = words("out/case-A.html").partition("The case and its propositions")[0]
    for text in (found.statement.iloc[0], box):
        assert "left out: K2 (row 2), K3 (row 3), K4 (row 4)." in text
        assert first_sentence(es.apply(model, ROWS, combine="case")) in text
    assert "left out" not in found.statement.iloc[1]
    assert "All comparisons that were made" not in words("out/case-A.html")


def test_rows_that_are_not_combined_and_the_candidates_of_a_search(model):
    every = es.apply(model, ROWS[:4]).statement.str.extract(r"([\d.]+) times")[0]
    lrs = "; ".join([every[0], *("1/" + every[1:])])
    assert f"LRs would be: {lrs}." in es.apply(model, ROWS, where="known=K1").statement.iloc[0]
    found = es.apply(model, ROWS, search="case", where="known!=K2,K3")
    assert (
        first_sentence(es.apply(model, ROWS, search="case"), "statement_any")
        in found.statement_any.iloc[0]
    )


def test_other_cases_and_summary_rows_are_not_of_the_case(model):
    assert "left out" not in es.apply(model, ROWS, combine="case", where="case=A").statement.iloc[0]
    rows = pd.concat([ROWS[:4], pd.DataFrame({"case": ["A"], "known": "Mean", "score": -0.625})])
    assert (
        "left out"
        not in es.apply(model, rows, combine="case", where="known!=Mean").statement.iloc[0]
    )


@pytest.mark.parametrize(
    ("score", "options"),
    [
        (np.nan, {"drop_missing": True}),
        ("x", {"where": "known!=K2"}),
        (900, {"where": "known!=K2"}),
    ],
)
def test_a_row_that_cannot_be_weighed_is_named_all_the_same(model, score, options):
    rows = ROWS.assign(score=[4, score, -2.5, -3, 2])
    found = es.apply(model, rows, combine="case", **options).statement.iloc[0]
    assert "left out: K2 (row 2). With them, no LR could be given." in found


def test_fragments(tmp_path):
    es.compare(
        amounts_frame(60, 4, 5), methods="normal", folds=3, bootstrap=0, save=tmp_path / "m.json"
    )
    panes = amounts_frame(3, 6, 5, seed=1).drop(columns="item")
    items = {
        "control": panes[:3],
        "recovered": {"coat": panes[3:9].assign(fragment=list("ABCDEF"))},
    }
    every = es.apply(tmp_path / "m.json", **items)
    picked = es.apply(tmp_path / "m.json", where="fragment=A,B,C", **items)
    assert picked.log10_lr[0] > every.log10_lr[0]
    assert "left out: coat: D (row 4), coat: E (row 5), coat: F (row 6)." in picked.statement[0]
    assert first_sentence(every) in picked.statement[0]
