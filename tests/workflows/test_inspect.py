import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import evidstat as es
from support import EXAMPLE, ROOT, llr_frame, quiet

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
    assert found.to_dict()["classes"] == json.loads(file.read_text())["classes"]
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
    assert all(own in text for own in ("LR of SS against DS", "cllr<1: met", found["sha256"]))


def test_a_loaded_summary_weighs_the_target_against_the_other(here):
    frame = llr_frame().replace({"target": "SS", "nontarget": "DS"})
    es.calibrate(frame, methods="logistic", bootstrap=0, save="m.json")
    text = str(es.load("m.json").summary())
    assert "ln LR of SS against DS" in text
    assert f" {es.logistic('label ~ score', frame).coef_[0, 0]:.5g} " in text
