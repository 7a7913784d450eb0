import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evidstat as es
from evidstat.models.formulas.parsing import parse_formula
from support import blob_frame

COLUMNS = ["id", "a", "x.1", "b c", "y"]


@pytest.mark.parametrize(
    ("formula", "terms"),
    [
        ("y~a", ["a"]),
        ("y ~ x.1 + `b c` + x.1", ["x.1", "b c"]),
        ("`y` ~ . - id - a", ["x.1", "b c"]),
    ],
)
def test_terms(formula, terms):
    assert parse_formula(formula, COLUMNS) == ("y", terms)


@pytest.mark.parametrize(
    "formula",
    [
        "",
        "y",
        "~ a",
        "y ~",
        "y ~ a b",
        "y ~ log(a)",
        "y ~ a:id",
        "y ~ z",
        "y ~ y",
        "y ~ a - a",
        "y ~ a ~ id",
    ],
)
def test_anything_else_is_refused(formula):
    with pytest.raises(es.InputError):
        parse_formula(formula, COLUMNS)


@given(st.lists(st.sampled_from([*COLUMNS, *"~+-.`( \n"]) | st.text(max_size=3)).map("".join))
def test_fuzz(formula):
    with contextlib.suppress(es.InputError):
        response, terms = parse_formula(formula, COLUMNS)
        assert {response, *terms} <= set(COLUMNS)


def test_bad_columns_are_named():
    frame = blob_frame().assign(site="x")
    with pytest.raises(es.InputError, match="'site' is not numeric"):
        es.lda("kind ~ .", frame)
    frame.loc[7, "f2"] = np.nan
    with pytest.raises(es.InputError, match=r"'f2' has 1 missing .* index 7"):
        es.lda("kind ~ . - site", frame)


def test_sources_are_not_terms():
    fit = es.logistic("kind ~ .", blob_frame().assign(site=np.arange(300) % 30), sources="site")
    assert list(fit.feature_names_in_) == ["f1", "f2"]
    assert "over 30 sources" in str(fit.summary()).replace("\n ", "")
