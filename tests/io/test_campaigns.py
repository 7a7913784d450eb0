"""The files of well-known tools and campaigns, simulated, with their keys."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evidstat as es
from support import blobs, by_class, codes_of, quiet, read, refused, saved, speaker_trials

pytestmark = quiet
T = speaker_trials()
SAME, ROW = T.label == "target", np.arange(len(T))
T = T.assign(
    spk=T.a.map("S{}".format),
    utt=[f"U{k}" for k in ROW],
    flac=[f"U{k}.flac" for k in ROW],
    dash="-",
    attack=np.where(SAME, "-", [f"A0{k % 7}" for k in ROW]),
    cm=np.where(SAME, "bonafide", "spoof"),
    subset=np.where(ROW % 4, "eval", "progress"),
    decision=np.where(T.score > 0, "t", "f"),
    test=[f"seg{k // 3}" for k in ROW],
    model=[f"m{k % 20}" for k in ROW],
)
T = T.assign(tag=T.attack.replace("-", "bonafide"))
KEY_2019 = "spk utt dash attack cm"
KEY_2021 = "spk utt room room tag cm dash subset"


def write(columns, name="s", rows=T):
    rows = rows.sample(frac=1, random_state=0) if name == "k" else rows
    return saved(rows[columns.split()].to_csv(sep=" ", header=False, index=False), name)


@pytest.mark.parametrize(
    ("scores", "key", "layout", "sources"),
    [
        ("utt attack cm score", None, "asvspoof2019", ()),
        ("utt cm attack score", None, None, ()),
        ("spk utt tag cm score", None, "asvspoof2019", ("V1",)),
        ("utt attack cm score", KEY_2019, "asvspoof2019", ("key.V1",)),
        ("utt attack cm score", KEY_2021, "asvspoof2021", ("key.V1",)),
        ("flac score", KEY_2019, "asvspoof2019", ("key.V1",)),
        ("utt score", "flac cm", "kaldi", ()),
        ("utt score", KEY_2021 + " dash" * 5, "asvspoof2021", ("key.V1",)),
        ("utt score", "spk utt room dash dash dash dash tag cm dash", "asvspoof5", ("key.V1",)),
        ("a b score label", None, "kaldi", ("V1", "V2")),
        ("a b utt score", None, "bob", ("V1", "V2")),
        ("a model b utt score", None, "bob", ("V1", "V3")),
        (
            "room room room model test room decision score",
            "model test label",
            "kaldi",
            ("V4", "V5"),
        ),
    ],
)
def test_layouts_with_no_header(here, scores, key, layout, sources):
    trials = read(write(scores), key=key and write(key, "k"))
    assert (trials.roles.layout, trials.roles.sources) == (layout, sources)
    assert trials.scores.ravel().tolist() == T.score.tolist()
    assert ((trials.codes == 0) == SAME).all()
    assert ("audio-suffix" in codes_of(trials)) == ("flac" in f"{scores}{key}")


def test_the_summary_names_the_layout(cli, figures):
    assert (
        "Layout: ASVspoof 2019"
        in cli("evaluate", write("utt attack cm score"), "--no-report", "--bootstrap=0").stdout
    )
    assert figures("evaluate", "s", "--layout", "none")["layout"] is None
    assert (
        "has no form of the layout 'pan'"
        in cli("evaluate", "s", "--layout", "pan", status=2).stderr
    )
    assert "'kaldi'" in cli("evaluate", "s", "--layout", "kaldy", status=2).stderr


def test_a_layout_by_name(here):
    points = T.assign(
        score=(10 * T.score).astype(int), label=T.label.map({"target": "y", "nontarget": "n"})
    )
    trials = read(write("a b score label", rows=points), layout="kaldi", target="y")
    assert (trials.roles.scores, trials.roles.sources) == (("V3",), ("V1", "V2"))


def test_pan_and_lir(here):
    answers = pd.DataFrame({"id": T.utt, "value": 1 / (1 + np.exp(-T.score))})
    truth = pd.DataFrame({"id": T.utt, "same": SAME, "authors": [["a", "b"]] * len(T)})
    files = [
        saved(f.to_json(orient="records", lines=True), n) for f, n in ((answers, "s"), (truth, "k"))
    ]
    result = es.evaluate(files[0], key=files[1], scale="prob", bootstrap=0)
    assert result.cllr == pytest.approx(es.metrics.cllr(*by_class(T)), abs=1e-6)
    assert result.to_dict()["layout"] == "pan"
    lir = pd.DataFrame({"hypothesis": 1 * SAME, "llr": T.score})
    assert "pass --scale log10" in es.evaluate(lir, bootstrap=0).warnings[0]
    assert "layout-scale" not in codes_of(es.evaluate(lir, scale="ln", bootstrap=0))


def test_where_chooses_rows_after_the_join(here):
    chosen, key = T[T.subset == "eval"], write(KEY_2021, "k")
    for scored in (T, chosen):
        for where in ("key.V8=eval", "key.V8!=progress", ["key.V8=eval", "key.V3=hall,attic"]):
            trials = read(write("utt score", rows=scored), key=key, where=where)
            assert trials.scores.ravel().tolist() == chosen.score.tolist()
            assert any("left out 100 rows" in notice.text for notice in trials.notices)
    for where, message in {
        "key.V8=progress": "100 trials in the key with no score",
        "key.V8=evl": "never holds 'evl'. It has 'eval', 'progress'",
        "set=eval": "no column 'set' for --where",
        "eval": "COL=A,B",
    }.items():
        with refused(message):
            read("s", key=key, where=where)


def test_on_names_the_ids():
    scores = pd.DataFrame({"name": T.utt, "clip": T.utt[::-1].to_numpy(), "score": T.score})
    key = pd.DataFrame({"clip": T.utt, "label": T.label})
    assert ((read(scores, key=key, on="name=clip").codes == 0) == SAME).all()
    assert ((read(scores, key=key, on="clip").codes == 0) == SAME[::-1].to_numpy()).all()


def test_a_second_id_must_agree_even_if_the_first_is_enough(here):
    with pytest.raises(es.InputError, match="in the key with no score"):
        read(
            write("spk utt score"), key=write("spk utt label", "k", T.assign(spk=np.roll(T.spk, 1)))
        )


def test_labels_that_contradict_the_key(here):
    wrong = T.assign(cm=np.where(ROW < 5, "spoof", T.cm))
    trials = read(write("utt attack cm score", rows=wrong), key=write(KEY_2019, "k"))
    assert "label-unused" in codes_of(trials, "warning")


@pytest.mark.parametrize("form", ["long", "long with labels", "long with a class", "matrix"])
def test_class_scores_in_other_shapes(here, form):
    _, y, logs = blobs(rows=20)
    wide = pd.DataFrame(logs, [f"u{k}" for k in range(60)], ["ara", "eng", "zho"])
    labels = pd.Series(wide.columns[y], wide.index)
    key = saved(labels.to_csv(sep=" ", header=False), "k")
    long = wide.stack().rename_axis(["utt", "lang"]).rename("score").reset_index()
    long = long.sample(frac=1, random_state=0)
    if form == "matrix":
        saved(wide.to_csv(sep=" ", index_label=False))
    elif form == "long":
        saved(long[["lang", "utt", "score"]].to_csv(sep=" ", header=False, index=False))
    else:
        long = long.rename(columns={"lang": "class"}) if "class" in form else long
        saved(long.assign(label=long.utt.map(labels)).to_csv(index=False))
        key = None
    result = es.evaluate("s.csv", key=key, bootstrap=0)
    assert result.cllr == pytest.approx(es.metrics.multiclass_cllr(logs, y))
    if form != "matrix":
        saved("\n".join(Path("s.csv").read_text("utf-8").splitlines()[:-1]))
        with pytest.raises(es.InputError, match="has 0 scores for"):
            es.evaluate("s.csv", key=key)


def test_attacks_are_a_third_class(cli, figures):
    attack = SAME & (ROW % 3 == 0)
    frame = pd.DataFrame({"bio_ref_subject_id": T.a, "probe_subject_id": T.b, "score": T.score})
    frame.assign(probe_attack_type=np.where(attack, "print", "")).to_csv("s.csv", index=False)
    found, genuine = figures("evaluate", "s.csv"), T.score[SAME & ~attack]
    assert found["counts"] == {"same": len(genuine), "different": 280, "attack": attack.sum()}
    assert found["eer"] == es.metrics.eer(genuine, T.score[attack | ~SAME])
    assert {pair["classes"][1]: pair["eer"] for pair in found["pairs"]} == {
        "attack": es.metrics.eer(genuine, T.score[attack]),
        "different": es.metrics.eer(genuine, T.score[~SAME]),
    }
    assert "score by other class" in cli("evaluate", "s.csv", "--bootstrap=20", "--details").stdout


@pytest.mark.parametrize("keyed", [True, False])
def test_systems_in_separate_files(cli, figures, keyed):
    other = T.assign(score=T.score / 2 + 1, attack="A0").sample(frac=1, random_state=1)
    columns = "utt score" if keyed else "utt attack cm score"
    words = ["--system", "A=" + write(columns, "a"), "--system", "B=" + write(columns, "b", other)]
    words += ["--key", write(KEY_2019, "k")] if keyed else []
    found = figures("evaluate", *words)["systems"]
    for name, rows in (("A", T), ("B", other)):
        assert found[name]["cllr"] == pytest.approx(es.metrics.cllr(*by_class(rows)))
    text = cli("calibrate", *words, "--methods=lda", "--bootstrap=0", "--no-report").stdout
    assert "--system A=a --system B=b" in text
    write(columns, "b", other[1:])
    assert other.utt.iloc[0] in cli("evaluate", *words, status=2).stderr
    if not keyed:
        write(
            columns,
            "b",
            other.assign(cm=other.cm.where(other.utt != "U7", "spoof" if SAME[7] else "bonafide")),
        )
        assert (
            "another label for 1 trial: the first is 'U7'"
            in cli("evaluate", *words, status=2).stderr
        )


def test_a_real_anti_spoofing_file_needs_no_options(data, figures):
    file, quick = data / "asvspoof19-rawgat.txt.gz", ("--bootstrap", 0)
    found = figures("evaluate", file, *quick)
    assert (found["layout"], found["input"]["sources"]) == ("asvspoof2019", [])
    assert found["eer"] == pytest.approx(0.0106, abs=2e-4)
    assert (
        figures("calibrate", file, "--methods", "logistic", *quick)["methods"]["logistic"]["cllr"]
        < 0.06
    )
