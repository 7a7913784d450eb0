import numpy as np
import pandas as pd
import pytest

from evidstat import InputError, metrics
from support import by_class, llr_frame, read, refused

FRAME = llr_frame()
TARGET = (FRAME.label == "target").to_numpy()
ROW = np.arange(len(FRAME))
PAIRS = (
    "target/nontarget tgt/imp genuine/impostor 1/0 1/-1 1.0/0.0 true/false SS/DS same/different "
    "KM/KNM H1/H2 Hp/Hd mated/non-mated bonafide/spoof"
)


@pytest.mark.parametrize("pair", PAIRS.split())
def test_target_spellings_in_any_case(pair):
    labels = np.where(TARGET, *pair.split("/"))
    labels = [(str.upper, str.lower, str.title)[k % 3](label) for k, label in enumerate(labels)]
    trials = read(pd.DataFrame({"x": FRAME.score, "y?": labels}))
    assert trials.target == trials.classes[0]
    assert ((trials.codes == 0) == TARGET).all()


def test_other_class_names_keep_their_case():
    assert read(FRAME.assign(label=np.resize(["i", "I", "u"], 200))).classes == ("I", "i", "u")


def test_accents_are_the_same_however_they_were_typed():
    assert read(FRAME.assign(label=np.resize(["\u00e9", "e\u0301", "u"], 200))).classes == (
        "u",
        "é",
    )


def test_ids_indices_and_decisions_are_not_scores():
    extra = {
        "n": np.arange(1, 201),
        "model": np.arange(200) % 9 + 100,
        "dec": (FRAME.score > 0) * 1,
        "case_id": np.arange(200) * 7,
    }
    roles = read(FRAME.rename(columns={"score": "x"}).assign(**extra)).roles
    assert (roles.scores, roles.sources, roles.ignored) == (
        ("x",),
        ("model",),
        ("n", "dec", "case_id"),
    )


def test_a_numeric_column_beside_a_named_score_is_reported():
    trials = read(FRAME.assign(duration=np.linspace(1, 9, 200)))
    assert trials.roles.scores == ("score",)
    assert "'duration' is not used" in trials.notices[0].text


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FRAME.assign(truth=FRAME.label[::-1].to_numpy()), "'label', 'truth'. Choose with --label"),
        (FRAME.assign(other=FRAME.label[::-1].to_numpy()), "'label', 'other'. Choose with --label"),
        (
            FRAME[["score"]].assign(
                a=np.resize(["x", "z"], 200), b=np.resize(["u", "v", "w"], 200)
            ),
            "--label",
        ),
        (FRAME[["score"]], "no column looks like a label"),
        (FRAME[["label"]], "no column looks like a score"),
        (FRAME.assign(speaker=ROW % 7, item=ROW % 9, subject=ROW % 11), "--source"),
    ],
)
def test_two_readings_or_none_stop(frame, message):
    with refused(message):
        read(frame)


@pytest.mark.parametrize(
    ("name", "options", "convert", "said"),
    [
        ("score", [], lambda s: s, "assumed to be natural logs"),
        ("Log10 LR", [], lambda s: s / np.log(10), "base-10 logs, going by the name"),
        ("LR", [], np.exp, "likelihood ratios, not logs, going by the name"),
        ("log10_lr", ["--scale", "prob"], lambda s: 1 / (1 + np.exp(-s)), "probabilities"),
    ],
)
def test_scale(cli, figures, name, options, convert, said):
    pd.DataFrame({name: convert(FRAME.score), "label": FRAME.label}).to_csv("s.csv", index=False)
    assert figures("evaluate", "s.csv", *options)["cllr"] == pytest.approx(
        metrics.cllr(*by_class(FRAME))
    )
    assert said in cli("evaluate", "s.csv", "--no-report", "--bootstrap=0", *options).output


def test_evaluate_never_guesses_the_target(cli, figures):
    FRAME.assign(label=np.where(TARGET, "dog", "cat")).to_csv("s.csv", index=False)
    assert "--target" in cli("evaluate", "s.csv", status=2).stderr
    assert figures("evaluate", "s.csv", "--target", "dog")["cllr"] == pytest.approx(
        metrics.cllr(*by_class(FRAME))
    )


def test_zero_probabilities_are_floored_and_reported(figures):
    table = pd.DataFrame([[1, 0, 0], [0.5, 0.5, 0], [0, 0.2, 0.8]] * 5, columns=list("abc"))
    table.assign(label=list("abc" * 4 + "bbc")).to_csv("s.csv", index=False)
    found = figures("evaluate", "s.csv")
    assert found["cllr"] == pytest.approx(((5 - np.log2(1e-12)) / 6 - np.log2(0.8)) / 3)
    assert any("Raised 20 zeros" in note for note in found["notes"])


@pytest.mark.parametrize(
    "write",
    [
        lambda frame: frame.sample(frac=0.2, random_state=0).to_csv("f"),
        lambda frame: frame.sample(frac=0.2, random_state=0).to_parquet("f"),
        lambda frame: frame.sample(frac=0.8, random_state=0).to_csv("f", index_label="X"),
    ],
)
def test_a_shuffled_row_index_is_not_a_score(here, write):
    write(FRAME.rename(columns={"score": "plda"}))
    roles = read("f").roles
    assert roles.scores == ("plda",)
    assert len(roles.ignored) == 1


@pytest.mark.parametrize("step", [0.5, 1e-4])
def test_whole_measurements_are_scores(step):
    frame = FRAME.assign(points=(FRAME.score / step + 1e6).astype(int)).drop(columns="score")
    assert read(frame).roles.scores == ("points",)


def test_a_lone_source_beside_two_sides_may_be_a_condition():
    row = np.arange(len(FRAME))
    frame = FRAME.assign(sample_a=row % 9, sample_b=row % 31 + 50, source=row % 3)
    with pytest.raises(InputError, match="'source', or in 'sample_a', 'sample_b'"):
        read(frame)
    assert read(frame, by=("source",)).roles.sources == ("sample_a", "sample_b")
