"""An LR and its statement from a model of any number of classes."""

import hashlib
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import evidstat as es
from support import ROOT, blob_frame, llr_frame, quiet, refused

pytestmark = quiet
FRAME = blob_frame(rows=200)
OLD = ROOT / "tests" / "io" / "models" / "v1"


@pytest.fixture
def model(here):
    es.calibrate(FRAME, methods="lda", save="m.json", bootstrap=0)
    return "m.json"


def saved_bounds(file):
    return np.array(json.loads(Path(file).read_text("utf-8"))["elub_matrix_log10"]) * np.log(10)


def test_one_class_against_two_with_weights(cli, model):
    FRAME.to_csv("c.csv", index=False)
    sides = ["--target", "ash", "--nontarget", "birch=0.7", "--nontarget", "cedar=0.3"]
    run, plain = cli("apply", model, "c.csv", *sides), es.apply(model, FRAME)
    out = pd.read_csv(io.StringIO(run.stdout))
    logs = plain.filter(like="ll_").to_numpy()
    held = (logs[:, :, None] - saved_bounds(model)).max(axis=1)
    assert_allclose(10**out.log10_lr, np.exp(held[:, 0]) / (np.exp(held[:, 1:]) @ [0.7, 0.3]))
    assert_allclose(out.filter(like="ll_"), logs)
    assert out.beyond_bounds.tolist() == (held != logs).any(axis=1).tolist()
    assert 0 < out.beyond_bounds.sum() < 600
    assert f"Beyond the bounds: {out.beyond_bounds.sum()} of 600 rows" in run.stderr
    assert out.statement.str.contains("“birch” 0.7; “cedar” 0.3").all()
    assert "log10_lr" not in plain
    same = es.apply(model, FRAME, nontarget={"birch": 7, "cedar": 3})
    assert_allclose(same.log10_lr, out.log10_lr)


def test_a_class_in_neither_proposition_is_dropped_before_bounding(model):
    out, bounds = es.apply(model, FRAME, target="cedar", nontarget="ash"), saved_bounds(model)
    expected = (out.ll_cedar - out.ll_ash).clip(-bounds[0, 2], bounds[2, 0])
    assert_allclose(out.log10_lr * np.log(10), expected, atol=1e-9)


def test_at_least_is_said_only_where_it_is_true(model):
    held, free = (es.apply(model, FRAME, target="ash", unbounded=own) for own in (False, True))
    at_least = held.statement.str.contains("at least")
    assert at_least.any()
    assert held.bounded[at_least].all()
    assert (np.sign(held.log10_lr) * (free.log10_lr - held.log10_lr))[at_least].min() > -1e-9
    assert free.statement.str.contains("not held within").tolist() == held.bounded.tolist()


@pytest.mark.parametrize(
    ("sides", "message"),
    [
        ({"target": "oak"}, "--target 'oak' is not one of"),
        ({"target": "ash", "nontarget": ["ash", "birch"]}, "share 'ash'"),
        ({"target": "ash", "nontarget": ["birch=0.7", "cedar"]}, "every --nontarget a weight"),
        ({"target": "ash", "nontarget": ["birch=0,7", "cedar=0,3"]}, "such as 0.7"),
        ({"target": "ash", "nontarget": ["birch=1", "birch=2"]}, "twice"),
        ({"target": ["ash", "birch", "cedar"]}, "every class"),
        ({"nontarget": "ash"}, "Name the numerator"),
        ({"hp": "a", "hd": "b"}, "Name the numerator"),
    ],
)
def test_unclear_sides_are_refused(model, sides, message):
    with refused(message):
        es.apply(model, FRAME, **sides)


@pytest.mark.parametrize("names", [[0, 1, 2], ["a=1", "a", "b"]])
def test_numbers_and_names_with_an_equals_sign(names):
    frame = FRAME.assign(kind=np.resize(names, 600))
    out = es.apply(es.lda("kind ~ .", frame), frame, target=names[0], nontarget=names[1])
    assert out.log10_lr[::3].median() > 0 > out.log10_lr[1::3].median()


def test_a_version_1_model_says_what_it_lacks():
    cases = pd.read_csv(OLD / "cases.csv")
    first = es.load(OLD / "qda.json").classes_[0]
    with pytest.warns(es.EvidstatWarning, match="no bounds"):
        assert "beyond_bounds" not in es.apply(OLD / "qda.json", cases)
    with pytest.raises(es.InputError, match="format version 1"):
        es.apply(OLD / "qda.json", cases, target=first)
    out = es.apply(OLD / "qda.json", cases, target=first, unbounded=True)
    assert out.statement.str.contains("not held within").tolist() == list(out.withheld == "")


def test_a_validation_names_the_saved_file_and_the_file_claims_no_scale(here):
    frame = llr_frame().rename(columns={"score": "log10_lr"})
    result = es.calibrate(frame, methods="lda", save="m.json", out="out", bootstrap=0)
    digest = hashlib.sha256(Path("m.json").read_bytes()).hexdigest()
    assert result.to_dict()["provenance"]["model"] == {"name": "m.json", "sha256": digest}
    assert digest in Path("out/report.html").read_text("utf-8")
    assert json.loads(Path("m.json").read_text("utf-8"))["scale"] == "as given"


def test_no_real_spoof_gets_an_lr_beyond_the_bounds(data, here):
    es.calibrate(data / "sasv-dev.csv", methods="logistic", save="m.json", bootstrap=0)
    out = es.apply("m.json", data / "sasv-eval.csv.gz", nontarget=["nontarget=0.7", "spoof=0.3"])
    highest = -np.log10(np.exp(-saved_bounds("m.json")[2, :2]) @ [0.7, 0.3])
    assert out.log10_lr[out.label == "spoof"].max() <= highest + 1e-9
    assert out.log10_lr.max() == pytest.approx(highest)
