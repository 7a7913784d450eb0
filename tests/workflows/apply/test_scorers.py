"""Each preset's submission, against a description of the format that its scorer reads."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import evidstat as es
from support import llr_frame, quiet, saved

pytestmark = [quiet, pytest.mark.usefixtures("here")]
NUMBER = r"-?\d+\.\d+(e-?\d+)?"
# The first line, if it is a header, and then every other line.
FORMATS = {
    "sre18": ("modelid\tsegmentid\tside\tLLR", rf"m\d+\tu\d+\ta\t{NUMBER}"),
    "sre19": ("modelid\tsegmentid\tside\tLLR", rf"m\d+\tu\d+\ta\t{NUMBER}"),
    "sre21": ("modelid\tsegmentid\tLLR", rf"m\d+\tu\d+\t{NUMBER}"),
    "asvspoof2019": (None, rf"u\d+ {NUMBER}"),
    "asvspoof2021": (None, rf"u\d+ {NUMBER}"),
    "asvspoof5": ("filename\tcm-score", rf"u\d+\t{NUMBER}"),
}


def fusion(**options):
    frame = llr_frame().rename(columns={"score": "a"})
    frame["b"] = frame.a + np.random.default_rng(1).normal(size=len(frame))
    es.calibrate(frame, methods="lda", bootstrap=0, save="m.json", **options)
    ids = {"segmentid": [f"u{k}" for k in range(5)], "side": "a", "modelid": "m1"}
    return frame[["a", "b"]][:5].assign(**ids)


def tandem(**options):
    rng, label = np.random.default_rng(0), np.resize(["target", "nontarget", "spoof"], 300)
    scores = {
        "cm-score": rng.normal(2.0 * (label != "spoof")),
        "asv-score": rng.normal(2.0 * (label != "nontarget")),
    }
    frame = pd.DataFrame({"spk": "s", "filename": [f"u{k}" for k in range(300)], **scores})
    es.calibrate(
        frame.assign(label=label),
        methods="lda",
        bootstrap=0,
        source=False,
        save="m.json",
        **options,
    )
    return frame[:5]


def submitted(data, name="out.tsv", **options):
    es.apply("m.json", data, submit=name, force=True, **options)
    return Path(name).read_text("utf-8").splitlines()


@pytest.mark.parametrize("preset", FORMATS)
def test_a_remembered_preset_writes_its_scorers_format(preset):
    header, line = FORMATS[preset]
    new = fusion(preset=preset)
    lines = submitted(new.assign(filename=new.segmentid))
    assert header is None or lines.pop(0) == header
    assert [bool(re.fullmatch(line, text)) for text in lines] == [True] * 5
    expected = es.apply("m.json", new, unbounded=True).log10_lr * np.log(10)
    assert_allclose([float(text.split()[-1]) for text in lines], expected)


@pytest.mark.parametrize("preset", ["sre08", "sre10"])
def test_the_older_sres_keep_their_columns_and_warn_of_their_decisions(preset):
    es.calibrate(llr_frame(), methods="lda", preset=preset, bootstrap=0, save="m.json")
    start = "short2 n short3 m" if preset == "sre08" else "core core m"
    rows = [f"{start} m{k} u{k} a t {k}.5" for k in range(3)]
    with pytest.warns(es.EvidstatWarning, match="decisions"):
        lines = submitted(saved("\n".join(rows), "s.txt"))
    assert [line.rsplit(maxsplit=1)[0] for line in lines] == [
        row.rsplit(maxsplit=1)[0] for row in rows
    ]


@pytest.mark.parametrize("old", [{}, {"sasv-score": 99.5}, {"sasv-score": "-"}])
@pytest.mark.parametrize("remembered", [True, False])
def test_track_2_has_five_columns_and_the_a_dcfs_weights(old, remembered):
    preset = {"preset": "asvspoof5"}
    new = tandem(**preset if remembered else {})
    submitted(new.assign(**old, extra="x"), **{} if remembered else preset)
    found = pd.read_csv("out.tsv", sep="\t")
    pd.testing.assert_frame_equal(found.iloc[:, :4], new)
    expected = es.load("m.json").evidence(new).llr("target", {"nontarget": 0.095, "spoof": 0.5})
    assert list(found)[4:] == ["sasv-score"]
    assert_allclose(found["sasv-score"], expected)


def test_track_2_has_dashes_for_the_scores_that_a_system_lacks():
    new = tandem().rename(columns={"cm-score": "a", "asv-score": "b"})
    lines = submitted(new, preset="asvspoof5", score=["a", "b"])
    assert re.fullmatch(rf"s\tu0\t-\t-\t{NUMBER}", lines[1])


@pytest.mark.parametrize(
    ("old", "name"), [({}, "LLR"), ({"LLR": 99.5}, "LLR"), ({"llr": 99.5}, "LLR")]
)
def test_with_no_preset_nists_ids_still_get_nists_heading(old, name):
    submitted(fusion().assign(**old))
    found = pd.read_csv("out.tsv")
    assert sorted(found) == [name, "modelid", "segmentid", "side"]
    assert (found[name] != 99.5).all()


def test_no_old_score_stays_under_the_new_ones_name():
    submitted(fusion()[["a", "b", "side"]].assign(llr=99.5))
    found = pd.read_csv("out.tsv")
    assert (list(found), (found.llr != 99.5).all()) == (["side", "llr"], True)


def test_an_input_without_the_scorers_ids_keeps_its_form_with_a_warning():
    with pytest.warns(es.EvidstatWarning, match="scorer takes the columns"):
        assert submitted(fusion(preset="sre21").drop(columns="modelid"))[0] == "llr,segmentid,side"


def test_only_the_score_changes_in_json_lines_and_parquet():
    es.calibrate(llr_frame(), methods="lda", bootstrap=0, save="m.json")
    rows = [
        {
            "id": "007",
            "n": 12345678901234567890,
            "m": {"a": [1]},
            " t ": "True",
            "score": 0.5,
            "x": 2.0,
        },
        {"id": "8", "n": 1, "m": None, " t ": "", "score": 0.1},
    ]
    lines = submitted(saved("\n".join(map(json.dumps, rows)), "s.jsonl"), "out.jsonl")
    for row, line in zip(rows, lines, strict=True):
        assert line == json.dumps(row | {"score": json.loads(line)["score"]}) != json.dumps(row)
    columns = {
        "flag": [True, None],
        "list": [[1], []],
        "small": pa.array([1, 2], pa.int8()),
        "score": [0.5, 0.1],
    }
    pq.write_table(pa.table(columns), "s.parquet")
    es.apply("m.json", "s.parquet", submit="out.parquet")
    found = pq.read_table("out.parquet")
    assert found.drop("score").equals(pa.table(columns).drop("score"))
    assert found["score"].to_pylist() == [json.loads(line)["score"] for line in lines]


def pan_files():
    frame = llr_frame().assign(id=lambda f: "p" + f.index.astype(str))
    answers = frame.assign(value=expit(frame.score).round(4))[["id", "value"]]
    frame.assign(same=frame.label == "target")[["id", "same"]].to_json(
        "truth.jsonl", orient="records", lines=True
    )
    return answers


def test_pan_gets_probabilities_and_a_problem_stays_unanswered():
    answers = pan_files()
    answers.loc[:2, "value"] = 0.5, 0.0, 1.0
    answers.to_json("a.jsonl", orient="records", lines=True)
    es.calibrate("a.jsonl", key="truth.jsonl", methods="lda", bootstrap=0, save="m.json")
    values = [json.loads(line)["value"] for line in submitted("a.jsonl", "out.jsonl")]
    llr = es.load("m.json").evidence(answers[["value"]]).llr("true", "false")
    assert_allclose(values[1:], expit(llr[1:]))
    assert values[0] == 0.5 != expit(llr[0])


def test_pan_counts_a_missing_answer_as_a_half():
    answers = pan_files()
    answers[5:].to_json("some.jsonl", orient="records", lines=True)
    answers.loc[:4, "value"] = 0.5
    answers.to_json("all.jsonl", orient="records", lines=True)
    some, whole = (
        es.evaluate(f, key="truth.jsonl", bootstrap=0) for f in ("some.jsonl", "all.jsonl")
    )
    assert some.to_dict()["cllr"] == pytest.approx(whole.to_dict()["cllr"])
    assert any("5 problems" in warning for warning in some.warnings)


def test_a_voxsrc_list_gets_probabilities():
    frame = llr_frame()
    es.calibrate(frame, methods="lda", bootstrap=0, save="m.json")
    lines = (f"{score:.5f} a{n}.wav b{n}.wav\n" for n, score in enumerate(frame.score[:9]))
    values = [float(line.split()[0]) for line in submitted(saved("".join(lines), "list.txt"))]
    llr = es.load("m.json").evidence(frame[["score"]][:9].round(5)).llr("target", "nontarget")
    assert_allclose(values, expit(llr))
