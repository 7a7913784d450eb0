"""The data refute a wrong guess at a role, whatever the columns are called."""

import numpy as np
import pandas as pd
import pytest

import evidstat as es
from evidstat.io.vocabulary import scale_in_name
from support import blobs, codes_of, llr_frame, quiet, read, refused, saved, speaker_trials

pytestmark = quiet
TRIALS = speaker_trials()
SAME = TRIALS.label == "target"
ROW = np.arange(len(TRIALS))
PLAIN = pd.DataFrame({"value": TRIALS.score, "flag": SAME})


@pytest.mark.parametrize(
    "form", [int, "p{}".format, lambda k: f"p{k}/{np.random.default_rng().integers(1e9)}"]
)
@pytest.mark.parametrize("options", [{}, {"source": False}, {"source": "room"}, {"label": "wet"}])
def test_columns_whose_equality_gives_the_label_are_ids(form, options):
    frame = PLAIN.assign(left=TRIALS.a.map(form), right=TRIALS.b.map(form), room=TRIALS.room)
    trials = read(frame.assign(wet=np.resize(["dry", "damp"], len(frame))), **options)
    assert trials.roles.scores == ("value",)
    if not options:
        assert (trials.roles.sources, trials.sources.count) == (("left", "right"), 30)


def test_counts_that_are_both_zero_are_not_ids():
    rng = np.random.default_rng(0)
    a, b = (np.where(SAME, 0, rng.integers(1, 50, len(SAME))) for _ in range(2))
    assert read(PLAIN[["flag"]].assign(a=a, b=b)).roles.scores == ("a", "b")


def test_whole_numbers_fitted_beside_measurements_are_a_doubt():
    assert "whole-number-scores" in codes_of(read(PLAIN.assign(who=TRIALS.a)), "warning")


@pytest.mark.parametrize("options", [{}, {"source": ["speaker_a", "speaker_b"]}, {"source": False}])
def test_naming_sources_leaves_the_label_alone(options):
    frame = TRIALS[["a", "b"]].add_prefix("speaker_").assign(score=TRIALS.score)
    with refused("--label genuine or --label speaker_a=speaker_b"):
        read(frame.assign(genuine=SAME & (ROW % 3 > 0)), **options)
    beside = read(frame.assign(glasses=np.where(ROW % 2, "yes", "no")), **options)
    assert ((beside.codes == 0) == SAME).all()
    assert "label-unused" in codes_of(beside, "warning")


def test_equal_ids_as_the_label():
    frame = TRIALS[["a", "b", "score"]]
    with refused("pass --label a=b"):
        read(frame)
    for options in ({"label": "a=b"}, {"source": ["a", "b"]}):
        assert ((read(frame, **options).codes == 0) == SAME).all()
    marked = frame.assign(trick=np.where(SAME & (ROW % 3 == 0), "replay", ""))
    assert "targets-marked" in codes_of(read(marked, source=["a", "b"]), "warning")


@pytest.mark.parametrize("name", ["", "out", "label"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_threshold_on_the_score_is_a_decision(here, name, sign):
    frame = pd.DataFrame({"score": sign * TRIALS.score, name: 1 * (TRIALS.score > 0.3)})
    assert "label-is-threshold" in codes_of(
        read(saved(frame.to_csv(header=bool(name), index=False))), "warning"
    )
    with_truth = frame.assign(gt=1 * SAME)
    if name == "out":
        assert read(with_truth).roles.label == "gt"
    elif name == "label":
        with pytest.raises(es.InputError, match="may be a decision, and 'gt' the label"):
            read(with_truth)


def test_two_columns_of_yes_and_no():
    frame = TRIALS[["score"]].assign(smoker=np.where(ROW % 3, "yes", "no"))
    assert read(frame.assign(is_match=1 * SAME)).roles.label == "is_match"
    assert "label-unused" in codes_of(read(frame.assign(z=1 * SAME)), "warning")


def test_decisions_in_other_words():
    said = TRIALS[["score"]].assign(out=np.where(TRIALS.score > 0, "accept", "reject"))
    assert "label-is-threshold" in codes_of(read(said), "warning")
    assert read(said.assign(was=np.where(SAME, "friend", "foe"))).roles.label == "was"
    logs = pd.DataFrame(blobs()[2], columns=list("abc"))
    assert "label-is-threshold" in codes_of(read(logs.assign(top=logs.idxmax(axis=1))), "warning")


def test_named_classes_that_lie_far_apart_are_no_decision():
    assert not read(TRIALS[["label"]].assign(score=TRIALS.score + 99 * SAME)).notices


@pytest.mark.parametrize(
    ("name", "values", "is_source"),
    [
        ("speaker", ROW, False),
        ("speaker", "ann", False),
        ("speaker", np.where(SAME, "-", ROW % 9), False),
        ("source", np.where(SAME, ROW % 2, 2 + ROW % 7), False),
        ("speaker", np.where(SAME, ROW % 3, 3 + ROW % 7), True),  # as each speaks one language
        ("source", ROW % 9, True),
    ],
)
def test_what_is_no_source(name, values, is_source):
    trials = read(PLAIN.assign(**{name: values}))
    assert trials.roles.scores == ("value",)
    assert (trials.roles.sources == (name,)) == is_source == ("no-source" not in codes_of(trials))


def test_roles_come_from_the_whole_file(here):
    frame = llr_frame(3000, 117_000).assign(
        model=np.arange(120_000) // 20_000, test=np.arange(120_000) % 20_000
    )
    frame = frame.assign(
        model=frame.model.map("a_long_name_{}".format), test=frame.test.map("t{}".format)
    )
    for rows in (frame, frame.sort_values("label")):
        assert read(saved(rows.to_csv(index=False))).roles.sources == ("model", "test")


@pytest.mark.parametrize("word", ["null", "None", "-", "?", "NA"])
@pytest.mark.parametrize("column", ["speaker", "label"])
def test_one_list_of_missing_values(word, column):
    frame = TRIALS[["score"]].assign(speaker=TRIALS.a.astype(str), label=TRIALS.room)
    frame.loc[:9, column] = word
    with pytest.raises(es.InputError, match=f"row 1, column '{column}'.* in 10 rows"):
        read(frame)
    assert len(read(frame, drop_missing=True).codes) == len(frame) - 10


def test_classes_that_only_look_missing():
    for names, options in (
        (["+", "-"], {}),
        (["none", "mild"], {}),
        (["None", "a"], {"target": "None"}),
    ):
        frame = TRIALS[["score"]].assign(label=np.where(SAME, *names))
        assert set(read(frame, **options).classes) == set(names)


def test_a_score_column_without_numbers():
    frame = TRIALS[["label"]].assign(who=TRIALS.a, score=np.where(ROW % 2, "high", "low"))
    with pytest.raises(es.InputError, match="'score' is named as a score, but holds text"):
        read(frame)
    trials = read(TRIALS[["label"]].assign(cm_score="-", sasv_score=TRIALS.score))
    assert trials.roles.scores == ("sasv_score",)
    assert "'cm_score' is not used" in trials.notices[0].text
    assert read(PLAIN.assign(distance="near", score_type="cosine")).roles.scores == ("value",)


def test_a_class_with_no_trials():
    frame = pd.DataFrame({"a": [0, -1] * 5, "b": [-1, 0] * 5, "zed": -2, "label": ["a", "b"] * 5})
    result = es.evaluate(frame, bootstrap=0)
    assert result.cllr == pytest.approx(np.log2(1 + np.exp(-1)))
    assert any("columns 'zed'" in note for note in result.notes)


@pytest.mark.parametrize(
    ("scale", "names"),
    [
        ("log10", "log10_lr, Log10LR, LRlog10, log_10 LR, llr10, lg LR, LLR (base 10), log10(LR)"),
        ("log2", "log2_lr, LLR bits"),
        (
            None,
            "llr_512, llr_1024, llr_10s, llr10s, dialog_10, analog2_score, log_1024, llr_base_100",
        ),
    ],
)
def test_a_scale_is_named_in_whole_words(scale, names):
    assert {scale_in_name(name) for name in names.split(", ")} == {scale}


def test_probabilities_are_not_fitted_as_scores_in_silence():
    def warnings(values):
        frame = TRIALS[["label"]].assign(x=values)
        return codes_of(es.calibrate(frame, methods="lda", bootstrap=0), "warning")

    assert "maybe-probabilities" in warnings(1 / (1 + np.exp(-TRIALS.score)))
    assert "maybe-probabilities" not in warnings(0.5 + TRIALS.score / 30)


def test_a_feature_matrix_is_left_as_it_is():
    x, y, _ = blobs(3, 4)
    frame = pd.DataFrame((3 * x).round().astype(int), columns=list("pqrs")).assign(label=y)
    trials = read(frame)
    assert (trials.roles.scores, trials.notices) == (tuple("pqrs"), ())
