"""Every layout gives the numbers of the clean table."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evidstat import metrics
from support import blobs, by_class, llr_frame

TRIALS = llr_frame()
SAME = TRIALS.label == "target"
PERSON = np.arange(200) % 20
TRIALS = TRIALS.assign(
    model=[f"s{p}" for p in PERSON],
    real=[f"s{p}" for p in np.where(SAME, PERSON, (PERSON + 1 + np.arange(200) % 7) % 20)],
    segment=[f"u{k}" for k in range(200)],
    side="a",
    bit=SAME.astype(int),
    sign=2 * SAME - 1,
    gender=np.where(PERSON % 2, "f", "m"),
    cm=np.where(SAME, "bonafide", "spoof"),
)
TRIALS = TRIALS.assign(
    enrol=TRIALS.model + "/a/1.wav", test=TRIALS.real + "/b/" + TRIALS.segment + ".wav"
)
CLLR = metrics.cllr(*by_class(TRIALS))


def write(name, columns, header=None, sep=" ", seed=None):
    rows = TRIALS if seed is None else TRIALS.sample(frac=1, random_state=seed)
    rows[columns.split()].to_csv(
        name, sep=sep, header=header.split() if header else False, index=False
    )
    return name


@pytest.mark.parametrize(
    ("scores", "key", "sources"),
    [
        (("score label", "score label", ","), None, None),
        (("score label", "score label", "\t"), None, None),
        (("label score", "label score", " "), None, None),
        (("model segment score label",), None, 20),
        (("model segment score",), ("model segment label",), 20),
        (("score enrol test",), ("bit enrol test",), 20),
        (("enrol test score",), ("bit enrol test",), 20),
        (("test enrol score",), ("bit enrol test",), 20),
        (
            ("model segment side score", "modelid segmentid side LLR", "\t"),
            ("segment gender model side label", "segmentid gender modelid side targettype", "\t"),
            20,
        ),
        (
            ("model segment score",),
            ("model segment label gender", "modelid segmentid targettype gender", "\t"),
            20,
        ),
        (
            ("segment score", "filename cm-score", "\t"),
            ("segment cm", "filename cm-label", "\t"),
            None,
        ),
        (("segment score",), ("model segment side cm",), None),
        (("sign score",), None, None),
        (("model real segment score",), None, 20),
        (
            (
                "model real segment score",
                "bio_ref_subject_id probe_subject_id probe_key score",
                ",",
            ),
            None,
            20,
        ),
    ],
)
def test_text_layouts(figures, scores, key, sources):
    words = [write("scores.txt", *scores)]
    words += ["--key", write("key.txt", *key, seed=1)] if key else []
    found = figures("evaluate", *words, "--bootstrap", 0)
    assert found["cllr"] == pytest.approx(CLLR)
    assert list(found["counts"].values()) == [60, 140]
    assert found["input"]["source_count"] == sources


def test_other_containers(figures):
    table = TRIALS[["score", "label"]]
    table.to_excel("t.xlsx", index=False, startrow=2, startcol=1)
    table.to_parquet("t.parquet")
    table.astype({"label": "category"}).to_parquet("c.parquet")
    table.to_csv("t.csv.gz")
    Path("misnamed.csv").write_bytes(gzip.compress(Path("t.parquet").read_bytes()))
    for name in ("t.xlsx", "t.parquet", "c.parquet", "t.csv.gz", "misnamed.csv"):
        assert figures("evaluate", name, "--bootstrap", 0)["cllr"] == pytest.approx(CLLR)
        piped = figures("evaluate", "-", "--bootstrap", 0, stdin=Path(name).read_bytes())
        assert piped["cllr"] == pytest.approx(CLLR)


@pytest.mark.parametrize(("header", "decimal"), [("", "."), ("", ","), ("LLR\n", ",")])
def test_two_bare_files(figures, header, decimal):
    for name, scores in zip("tn", by_class(TRIALS), strict=True):
        Path(name).write_text(
            header + "\n".join(map(str, scores)).replace(".", decimal), encoding="utf-8"
        )
    assert figures("evaluate", "--targets", "t", "--nontargets", "n")["cllr"] == pytest.approx(CLLR)


def test_conditions_come_from_the_key(figures):
    scores = write("s", "model segment score", "modelid segmentid LLR", "\t")
    key = write(
        "k", "model segment label gender", "modelid segmentid targettype gender", "\t", seed=1
    )
    women = figures("evaluate", scores, "--key", key, "--by", "gender", "--bootstrap", 0)["by"][0]
    assert women["cllr"] == pytest.approx(metrics.cllr(*by_class(TRIALS[TRIALS.gender == "f"])))


@pytest.mark.parametrize("form", ["logits", "probabilities", "prefixed", "lre", "numbered"])
def test_class_scores(figures, form):
    _, y, logs = blobs(rows=40, gap=0.8)
    names = ["0", "1", "2"] if form == "numbered" else ["eng", "ara", "zho"]
    table = pd.DataFrame(logs + np.arange(120)[:, None], columns=names).assign(
        label=np.array(names)[y]
    )
    if form in ("probabilities", "prefixed"):
        table[names] = np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True)
    if form == "prefixed":
        table = table.rename(columns={name: f"p_{name}" for name in names})
    words = []
    if form == "lre":
        table.insert(0, "segmentid", TRIALS.segment[:120])
        key = table[["segmentid"]].assign(language_code=table.pop("label"))
        key[::-1].to_csv("key.tsv", sep="\t", index=False)
        words = ["--key", "key.tsv"]
    table.to_csv("scores.tsv", sep="\t", index=False)
    assert figures("evaluate", "scores.tsv", *words)["cllr"] == pytest.approx(
        metrics.multiclass_cllr(logs, y)
    )
    fitted = figures("calibrate", "scores.tsv", *words, "--methods", "qda", "--bootstrap", 0)
    assert fitted["methods"]["qda"]["cllr"] < 1.25 * metrics.multiclass_cllr(logs, y)


def test_ids_are_text(figures, cli):
    Path("s").write_text("007 a 1.5\n7 a -1.5\n007 b 2.5\n7 b -0.5\n", encoding="utf-8")
    Path("k").write_text(
        "7 a nontarget\n7 b nontarget\n007 a target\n007 b target\n", encoding="utf-8"
    )
    assert figures("evaluate", "s", "--key", "k")["cllr"] == pytest.approx(
        metrics.cllr([1.5, 2.5], [-1.5, -0.5])
    )


def test_several_sheets_need_a_choice(cli, figures):
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"Read me": ["words", "only"]}).to_excel(book, sheet_name="about", index=False)
        llr_frame(seed=5).to_excel(book, sheet_name="old", index=False)
        TRIALS[["score", "label"]].to_excel(book, sheet_name="new", index=False)
    assert "'old', 'new'. Choose one with --sheet" in cli("evaluate", "book.xlsx", status=2).stderr
    assert figures("evaluate", "book.xlsx", "--sheet", "new")["cllr"] == pytest.approx(CLLR)


def test_each_file_can_name_its_sheet(cli, figures):
    with pd.ExcelWriter("lab#1.xlsx") as book:
        llr_frame(seed=5).to_excel(book, sheet_name="old", index=False)
        TRIALS[["score", "label"]].to_excel(book, sheet_name="run #2", index=False)
    new = "lab#1.xlsx#run #2"
    assert figures("evaluate", new, "--sheet=old")["cllr"] == pytest.approx(CLLR)
    cli("calibrate", "lab#1.xlsx#old", "--methods=lda", "--bootstrap=0", "--save=m.json")
    assert Path("reports/old/report.html").exists()
    for file, is_reused in ((new, False), ("lab#1.xlsx#old", True)):
        notices = figures("evaluate", file, "--model=m.json")["notices"]
        assert any(notice["code"] == "trials-not-new" for notice in notices) == is_reused
    replacing = cli("apply", "m.json", new, "--out=lab#1.xlsx", "--force", status=2)
    assert "would replace the input" in replacing.stderr
    assert "no sheet 'x'" in cli("evaluate", "lab#1.xlsx#x", status=2).stderr
    TRIALS[["score", "label"]].to_csv("lab#1.xlsx#old", index=False)
    assert figures("evaluate", "lab#1.xlsx#old")["cllr"] == pytest.approx(CLLR)
    assert "no workbook" in cli("evaluate", "lab#1.xlsx#old#a", status=2).stderr
