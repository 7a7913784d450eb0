import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import evidstat as es
from support import EXAMPLE, ROOT, in_a_terminal, llr_frame, quiet, saved

pytestmark = quiet
MODELS = sorted((ROOT / "tests" / "io" / "models").glob("v*/*.json"))


@pytest.mark.parametrize("options", [[], ["--no-source", "--where", "channel!=phone"]])
def test_it_reads_as_evaluate_does_and_writes_nothing(cli, figures, options):
    found = json.loads(cli("inspect", EXAMPLE, "--json", *options).stdout)
    measured = figures("evaluate", EXAMPLE, "--bootstrap", 0, *options)
    assert found["kind"] == "table"
    assert all(found[key] == measured[key] for key in ("layout", "input", "counts"))
    assert not list(Path().iterdir())


def test_each_column_has_a_line(cli):
    lines = [line.split() for line in cli("inspect", EXAMPLE).stdout.splitlines()]
    assert ["label", "label", "text", "2", "nontarget,", "target"] in lines
    assert {"ignored", "score", "source"} <= {line[1] for line in lines if len(line) > 1}


@pytest.mark.parametrize("file", MODELS, ids=lambda file: file.stem)
def test_a_model(file):
    found = es.inspect(file)
    assert found.kind == "model"
    assert found.to_dict()["classes"] == json.loads(file.read_text("utf-8"))["classes"]
    assert es.load(file).title in str(found)


@pytest.mark.parametrize(("method", "scale"), [("lda", None), ("logistic", "log10")])
def test_the_formula_gives_what_apply_gives(here, method, scale):
    frame = llr_frame().replace({"target": "SS", "nontarget": "DS"})
    es.calibrate(frame, methods=method, scale=scale, bootstrap=0, require="cllr<1", save="m.json")
    found, text = es.inspect("m.json").to_dict(), " ".join(str(es.inspect("m.json")).split())
    ((formula,), (curve,)), unit = (found["formulas"], found["curves"]), np.log(10) if scale else 1
    (slope,), cases = (
        formula["slopes"].values(),
        pd.DataFrame({"score": np.ravel(curve["inputs"]) / unit}),
    )
    by_hand = formula["intercept"] + slope * unit * cases.score
    assert_allclose(es.apply("m.json", cases, unbounded=True).log10_lr, by_hand, atol=1e-9)
    assert_allclose(es.apply("m.json", cases).log10_lr, curve["issued"], atol=1e-9)
    assert found["scale"] == (scale or "as given")
    assert found["sha256"] == hashlib.sha256(Path("m.json").read_bytes()).hexdigest()
    assert all(own in text for own in ("LR of SS against DS", "is under 1: met", found["sha256"]))


def test_a_loaded_summary_weighs_the_target_against_the_other(here):
    frame = llr_frame().replace({"target": "SS", "nontarget": "DS"})
    es.calibrate(frame, methods="logistic", bootstrap=0, save="m.json")
    text = str(es.load("m.json").summary())
    assert "ln LR of SS against DS" in text
    assert f" {es.logistic('label ~ score', frame).coef_[0, 0]:.5g} " in text


@pytest.mark.parametrize(
    ("table", "roles", "option"),
    [
        ("a,b\n1.5,2.5\n2.5,3.5\n3.5,0.5\n0.1,0.2\n", ["undecided", "undecided"], "label"),
        ("label,note\nSS,x\nSS,y\nDS,z\nDS,w\n", ["label", "undecided"], "score"),
    ],
    ids=["no label", "no score"],
)
def test_a_table_whose_roles_cannot_be_settled_shows_its_columns(cli, table, roles, option):
    found = es.inspect(saved(table)).to_dict()
    assert [column["role"] for column in found["columns"]] == roles
    assert found["undecided"]["option"] == option
    run, refusal = cli("inspect", "s.csv", status=2), cli("evaluate", "s.csv", status=2)
    assert run.stderr == refusal.stderr
    assert all(column["name"] in run.stdout for column in found["columns"])
    assert es.inspect(EXAMPLE).to_dict()["undecided"] is None


def test_an_error_has_its_place_and_its_curing_option(here):
    error = es.inspect(saved("score,label\n1.5,SS\n2.5,SS\n,DS\n0.5,DS\n0.7,DS\n")).undecided
    assert (error.place.file, error.place.line, error.place.column) == ("s.csv", 4, "score")
    assert error.option == "drop_missing"
    assert in_a_terminal(error) == f"s.csv, line 4, column 'score': {error.cause} {error.cure}"
