import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import evidstat as es
from evidstat.case.case import Question
from evidstat.case.finding import Finding
from evidstat.case.wording.about import About
from evidstat.case.wording.propositions import Wording
from evidstat.case.wording.statements import statement
from evidstat.frozen.sides import Sides
from support import REGARDLESS, blob_frame, grades, llr_frame, quiet, refused

pytestmark = quiet
FRAME = llr_frame(200, 400).replace({"target": "SS", "nontarget": "DS"})


@pytest.fixture
def model(here):
    lrs = FRAME.assign(score=np.exp(FRAME.score))
    es.calibrate(lrs, scale="lr", methods="logistic", bootstrap=0, save="m.json")
    return "m.json"


def table(result):
    return pd.read_csv(io.StringIO(result.stdout), dtype={"case": str})


def test_two_classes(cli, model):
    Path("c.csv").write_text("case;score\n007;20,0\n8;0,2\n9;1E9\n10;0\n", encoding="utf-8")
    out, saved = (
        table(cli("apply", model, "c.csv", "--despite=out-of-range=A test")),
        es.load(model),
    )
    expected = es.logistic("label ~ score", FRAME).evidence(
        pd.DataFrame({"score": np.log([20, 0.2, 1e9])})
    )
    expected = expected.llr("SS", "DS") / np.log(10)
    assert list(out.columns) == [
        "case",
        "score",
        "log10_lr",
        "bounded",
        "out_of_range",
        "statement",
        "withheld",
    ]
    assert out.case[0] == "007"
    assert_allclose(out.log10_lr, [*expected[:2], *saved.frozen_.elub_log10[::-1]], atol=1e-8)
    assert out.bounded.tolist() == out.out_of_range.tolist() == [False, False, True, True]
    assert "more probable if the items have the same source, rather than" in out.statement[0]
    assert "more probable if the items have different sources, rather than" in out.statement[1]
    assert "far outside the range" in out.statement[2]
    assert_allclose(saved.evidence([[1e9]]).llr("SS", "DS") / np.log(10), expected[2])
    free = es.apply(
        model, pd.DataFrame({"score": [1e9]}), unbounded=True, prior="DS=9,SS=1", **REGARDLESS
    ).iloc[0]
    assert (free.log10_lr, free.bounded, free.out_of_range) == (
        pytest.approx(expected[2]),
        False,
        True,
    )
    assert free.posterior_SS == pytest.approx(1 / (1 + 9 * 10 ** -expected[2]))


def test_a_far_score_cannot_turn_qda_round(here):
    frame = FRAME.assign(score=np.where(FRAME.label == "SS", 3 + FRAME.score / 4, FRAME.score - 2))
    es.calibrate(frame, methods="qda", bootstrap=0, save="m.json")
    far = pd.DataFrame({"score": [1e4]})
    assert (
        es.apply("m.json", far, unbounded=True, **REGARDLESS).log10_lr[0]
        < 0
        < es.apply("m.json", far, **REGARDLESS).log10_lr[0]
    )


def test_the_wording_can_be_replaced(cli, model):
    words = ("--hp", "it was he", "--hd", "it was another", "--verbal-scale", "1=a little;5=a lot")
    statement = table(cli("apply", model, "-", *words, stdin="score\n20\n")).statement[0]
    assert "if it was he, rather than if it was another: a lot for" in statement
    es.calibrate(FRAME, methods="lda", bootstrap=0, verbal_scale="1=our words", save="own.json")
    assert ": our words for" in es.apply("own.json", pd.DataFrame({"score": [3.0]})).statement[0]


@pytest.mark.parametrize(
    ("lr", "words"),
    [
        (1.05, "about as probable"),
        (1.99, "1.9 times more probable if A, rather than if B: no meaningful"),
        (9.99, "9.9 times more probable if A, rather than if B: weak"),
        (10, "10 times more probable if A, rather than if B: moderate support"),
        (1 / 999, "990 times more probable if B, rather than if A: moderately strong"),
        (1e4, "10,000 times more probable if A, rather than if B: very strong"),
        (2.5e12, "2,500,000,000,000 times more probable if A, rather than if B: extremely strong"),
        (1e40, "at least 1,000,000,000,000,000 times more probable if A, rather than if B"),
    ],
)
def test_statements_never_overstate(lr, words):
    wording = Wording(About(), Sides({"a": 1}, {"b": 1}), ("A", "B"))
    assert words in statement(Finding(Question(wording), np.log10(lr)))


def test_more_classes(here):
    frame = blob_frame()
    es.calibrate(frame, methods="qda", bootstrap=0, save="m.json")
    out = es.apply("m.json", frame[["f2", "f1"]], prior=[0.5, 0.3, 0.2])
    evidence = es.qda("kind ~ .", frame).evidence(frame)
    assert_allclose(out[["ilr_1", "ilr_2"]], evidence.coordinates)
    assert_allclose(out.filter(like="ll_"), evidence.log_likelihoods)
    assert_allclose(out.filter(like="posterior_"), evidence.posterior([0.5, 0.3, 0.2]))
    with refused("--prior needs"):
        es.apply("m.json", frame, prior="ash=1,birch=1")


def test_a_plain_fit_is_bounded_by_its_counts_and_says_so():
    with pytest.warns(es.EvidstatWarning, match="weigh 'SS' against 'DS'"):
        out = es.apply(
            es.lda("label ~ score", FRAME), pd.DataFrame({"score": [99.0, -99]}), **REGARDLESS
        )
    assert_allclose(out.log10_lr, np.log10([401, 1 / 201]))


def test_inputs_are_safe(cli, model):
    Path("c.csv").write_text("distance,other\n1.5,2\n", encoding="utf-8")
    assert "no column 'score' that the model needs" in cli("apply", model, "c.csv", status=2).stderr
    Path("c.csv").write_text("score,log10_lr,who\n1.5,-7,=cmd()\n", encoding="utf-8")
    assert (
        "replace the input"
        in cli("apply", model, "c.csv", "--out", "c.csv", "--force", status=2).stderr
    )
    cli("apply", model, "c.csv", "--out", "o.csv")
    assert Path("o.csv").read_text("utf-8").splitlines()[1].startswith("1.5,-7,'=cmd(),")
    assert "input_log10_lr" in pd.read_csv("o.csv")
    assert "--force" in cli("apply", model, "c.csv", "--out", "o.csv", status=2).stderr


def test_glass_from_validation_to_statement(data, cli):
    notes = cli(
        "calibrate",
        data / "glass-pairs.csv.gz",
        "--methods",
        "logistic",
        "--bootstrap=0",
        "--save",
        "m.json",
        "--no-report",
    ).stderr
    assert "Lower values of 'distance' favour 'SS'" in notes
    out = table(
        cli("apply", "m.json", "-", "--despite=out-of-range=A test", stdin="distance\n1.5\n1e9\n")
    )
    assert out.log10_lr[0] > 1
    assert (out.log10_lr[1], out.bounded[1], out.out_of_range[1]) == (
        es.load("m.json").frozen_.elub_log10[0],
        True,
        True,
    )


def test_propositions_are_never_tied_to_classes_by_the_alphabet(here):
    es.calibrate(
        FRAME.replace({"SS": "one gun", "DS": "another gun"}),
        despite={"target-assumed": "It is named with each case."},
        methods="lda",
        bootstrap=0,
        save="m.json",
    )
    case, words = pd.DataFrame({"score": [10.0]}), {"hp": "it is one gun", "hd": "it is two"}
    with refused("Say which with --target"):
        es.apply("m.json", case, **words)
    out = es.apply("m.json", case, target="one gun", **words).iloc[0]
    assert "more probable if it is one gun" in out.statement
    assert (
        out.log10_lr
        == -es.apply("m.json", case).log10_lr[0]
        == -es.load("m.json").frozen_.elub_log10[0]
    )


def test_a_model_from_a_file_with_no_header(cli):
    FRAME.to_csv("bare.txt", sep=" ", header=False, index=False)
    cli(
        "calibrate", "bare.txt", "--methods=lda", "--bootstrap=0", "--save", "m.json", "--no-report"
    )
    values = [
        table(cli("apply", "m.json", "-", stdin=case)).log10_lr[0]
        for case in ("-1.2", "17 -1.2", "score\n-1.2")
    ]
    assert values[0] == values[1] == values[2] < 0
    assert "--score" in cli("apply", "m.json", "-", stdin="0,9", status=2).stderr
    assert (
        "the header has 2 names"
        in cli("apply", "m.json", "-", stdin="case,score\nA,0,9", status=2).stderr
    )


def test_a_series_and_a_huge_score():
    out = es.apply(
        es.lda("label ~ score", FRAME),
        pd.Series([1e300], name="score"),
        unbounded=True,
        **REGARDLESS,
    )
    assert 1e299 < out.log10_lr[0] < 1e301


@pytest.mark.parametrize(("column", "scale"), [("log10_lr", None), ("score", "log10")])
def test_a_column_on_another_scale_is_refused(here, column, scale):
    frame = FRAME.rename(columns={"score": column})
    es.calibrate(frame, scale=scale, methods="lda", bootstrap=0, save="m.json")
    with pytest.raises(es.InputError, match=r"scale lr.*scale log10"):
        es.apply("m.json", pd.DataFrame({"LR": [0.9]}), score="LR")
    assert len(es.apply("m.json", pd.DataFrame({"Log10(LR)": [0.9]}), score="Log10(LR)")) == 1


@pytest.mark.parametrize("option", [{"hp": "a", "hd": "b"}, {"target": 0}])
def test_an_option_that_would_be_ignored_is_refused(option):
    x, y, _ = grades(100)
    with refused(f"--{next(iter(option))} is for"):
        es.apply(es.COPOC(max_steps=1).fit(x, y), pd.DataFrame(x), **option)
    with refused("--alpha is for"):
        es.apply(es.lda("kind ~ .", blob_frame()), blob_frame(), alpha=0.1)
