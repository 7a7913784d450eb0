import gzip
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import evidstat as es
from support import blobs, llr_frame, quiet, saved

pytestmark = quiet


def campaign(name, seed):
    """Two systems' files, each in its own order, and their key."""
    frame = llr_frame(80, 220, seed).assign(enrol=[f"{name}{k % 30}" for k in range(300)])
    frame = frame.assign(test=[f"u{k:03}" for k in range(300)], A=frame.score / 9)
    frame["B"] = (
        np.random.default_rng(seed).normal(np.where(frame.label == "target", -4.0, 0), 2).round(4)
    )
    for k, column in enumerate(("A", "B", "label")):
        own = frame.sample(frac=1, random_state=k)[["enrol", "test", column]]
        own.to_csv(f"{name}.{column}", sep=" ", header=False, index=False)
    return frame


def test_from_separate_systems_to_a_submission(cli, figures):
    dev, new = campaign("dev", 0), campaign("eval", 1)
    fitting = [
        "calibrate",
        "--system=A=dev.A",
        "--system=B=dev.B",
        "--key=dev.label",
        "--methods=logistic",
    ]
    testing = ["--test-system=B=eval.B", "--test-system=A=eval.A", "--test-key=eval.label"]
    found = figures(*fitting, *testing, "--bootstrap=0", "--save=m.json")
    plain = es.Logistic().fit(dev[["A", "B"]], dev.label == "target")
    assert_allclose(list(found["fusion"]["weights"].values()), plain.coef_[0], rtol=1e-6)
    assert "--test-system A=eval.A" in found["provenance"]["call"]

    run = cli("apply", "m.json", "--system=B=eval.B", "--system=A=eval.A", "--submit=out.txt")
    assert run.stdout == ""
    out, given = (pd.read_csv(name, sep=" ", header=None) for name in ("out.txt", "eval.B"))
    assert out[[0, 1]].equals(given[[0, 1]])
    assert_allclose(
        out[2], plain.evidence(new.set_index("test").loc[out[1]]).llr(True, False), atol=1e-6
    )
    back = figures("evaluate", "out.txt", "--key=eval.label", "--bootstrap=0")
    assert back["cllr"] == pytest.approx(found["methods"]["logistic"]["cllr"])
    assert (
        "V1,V2,B,A,log10_lr"
        in cli("apply", "m.json", "--system=B=eval.B", "--system=A=eval.A").stdout
    )

    saved("".join(Path("eval.B").read_text("utf-8").splitlines(True)[1:]), "short.B")
    for words, message in [
        (["apply", "m.json", "--system=A=eval.A", "--system=B=short.B"], "'short.B' lacks 1 trial"),
        (
            ["apply", "m.json", "--system=A=eval.A", "--system=C=eval.B"],
            "needs the systems 'A', 'B'",
        ),
        ([*fitting, testing[0], testing[2]], "Give one for each"),
        ([*fitting, "--test-system=B=short.B", *testing[1:]], "no score in short.B"),
        (["apply", "m.json", "eval.A", "--submit=out.txt"], "exists already"),
        (["apply", "m.json", "eval.A", "--submit=eval.A", "--force"], "replace the input"),
        (["apply", "m.json", "eval.A", "--submit=x", "--interval"], "cannot take --interval"),
    ]:
        assert message in cli(*words, status=2).stderr


@pytest.fixture
def doubling(here):
    """A model whose LLR is twice the score."""
    es.save(
        es.LDA().fit(
            [[-1 - 0.5**0.5], [-1 + 0.5**0.5], [1 - 0.5**0.5], [1 + 0.5**0.5]], [0, 0, 1, 1]
        ),
        "m.json",
    )
    return "m.json"


def tidied(text):
    return re.sub(r"\d+\.\d{8,}", lambda found: f"{float(found[0]):.1f}", text)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (
            "modelid\tsegmentid\tside\tLLR\n007\t-x\ta\t50.5\n",
            "modelid\tsegmentid\tside\tLLR\n007\t-x\ta\t101.0\n",
        ),
        (
            "a/1.wav b/2.wav 1.5\na/1.wav c/3.wav -0.5\n",
            "a/1.wav b/2.wav 3.0\na/1.wav c/3.wav -1.0\n",
        ),
        ('id,log10_lr,note\n1,0.5,"a, b"\n', 'id,llr,note\n1,1.0,"a, b"\n'),
        (
            '{"id": "7", "score": 1.5, "n": 2, "ok": true}\n',
            '{"id": "7", "score": 3.0, "n": 2, "ok": true}\n',
        ),
    ],
)
def test_the_layout_is_kept(doubling, given, expected):
    es.apply(doubling, saved(given), submit="out.gz")
    assert tidied(gzip.decompress(Path("out.gz").read_bytes()).decode()) == expected


def test_parquet_stays_parquet(doubling):
    pd.DataFrame({"id": [3, 1], "score": [0.5, 1.5]}).to_parquet("s.parquet")
    found = es.apply(doubling, "s.parquet", submit="out.parquet")
    assert_allclose([pd.read_parquet("out.parquet"), found], [[[3, 1], [1, 3]]] * 2)


def test_a_fusion_fills_the_column_that_was_left_for_it(here):
    frame = (
        llr_frame()
        .rename(columns={"score": "cm-score"})
        .assign(**{"asv-score": llr_frame(seed=1).score})
    )
    es.calibrate(frame, methods="lda", bootstrap=0, save="m.json")
    scores = frame.drop(columns="label")
    assert list(es.apply("m.json", scores, submit="one.csv")) == ["llr"]
    found = es.apply("m.json", scores.assign(**{"sasv-score": "-"}), submit="three.csv")
    assert_allclose(found, pd.concat([scores, pd.read_csv("one.csv")], axis=1))


def test_class_scores_stay_class_scores(here):
    _, y, logs = blobs(3, 2, 60)
    frame = pd.DataFrame(3 * logs, columns=["en", "de", "fr"]).assign(
        label=np.array(["en", "de", "fr"])[y]
    )
    es.calibrate(frame, methods="logistic", bootstrap=0, save="m.json")
    found = es.apply("m.json", frame, submit="out.csv")
    assert list(found) == list(frame)
    assert es.evaluate("out.csv", bootstrap=0).cllr == pytest.approx(
        es.metrics.multiclass_cllr(logs, y), rel=0.1
    )
    assert json.loads(Path("m.json").read_text("utf-8"))["class_scores"]
