"""A case report is of its own case, in words that a court can read, with steps that an expert can redo."""

import re

import numpy as np
import pandas as pd
import pytest

import evidstat as es
from evidstat.case.flag_rules import FLAGS
from support import blob_frame, llr_frame, measurement_frame, quiet, saved, speaker_trials, words

pytestmark = quiet
NUMBER = r"-?\d+(?:\.\d+)?"
CASE = pd.DataFrame({"case": ["1"], "score": [1.0]})
FRAME = measurement_frame(40, rows=5)
AMOUNTS = FRAME[["item"]].join(10 ** (FRAME.drop(columns="item") / 10))


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """The text of the reports of scores, of three classes and of measurements."""
    folder = tmp_path_factory.mktemp("pages")
    options = {"save": (model := folder / "m.json"), "force": True, "bootstrap": 30}
    criteria = ["cllr_upper<0.95", "issued_upper>0.5", "misleading_targets<0.5"]
    es.calibrate(speaker_trials(), source=["a", "b"], methods="lda", require=criteria, **options)
    cases = pd.DataFrame({"case": ["stated", "held", "withheld"], "score": [3.2e-7, 9.5, 900]})
    es.apply(model, cases, interval=True, report=folder)
    three = blob_frame().replace({"ash": "target", "birch": "nontarget", "cedar": "spoof"})
    es.calibrate(three, methods="lda", **options)
    es.apply(
        model, three[:1].drop(columns="kind").assign(case="three"), target="target", report=folder
    )
    es.compare(AMOUNTS, transform="log10", methods="normal", folds=3, **options)
    es.apply(model, control=AMOUNTS[:3], recovered=AMOUNTS[3:5], interval=True, report=folder / "g")
    texts = {file.stem.removeprefix("case-"): words(file) for file in folder.glob("*.html")}
    return texts | {"glass": words(next(folder.glob("g/*.html")))}


@pytest.mark.parametrize("name", ["stated", "held", "withheld", "three", "glass"])
def test_the_prose_has_no_code_and_each_caution_once(pages, name):
    text = pages[name].partition("Provenance")[0]
    assert not re.findall(r"--\w+|\w[<>]=?\d|\de[+-]\d|10\^|\bline \d|cllr_|target|\bnan\b", text)
    assert max(text.count(flag.sentence) for flag in FLAGS) <= 1
    for said in ("What a source is", "made together", "Transfer and persistence are not addressed"):
        assert said in text


def test_a_criterion_stands_beside_the_figure_that_it_judged(pages):
    judged = re.search(rf"limit of the cost is under 0.95 \(it is ({NUMBER})\)", pages["stated"])
    cost = re.search(rf"before any limits it is ({NUMBER})", pages["stated"])
    assert float(cost[1]) < float(judged[1]) < 0.95


def test_the_sources_and_the_error_counts_say_how_sure_they_are(pages):
    assert re.search(r"Sources 30; [a-z ]+, \d+ effective", pages["stated"])
    assert re.search(r"of 120 comparisons of the same source \(95% interval", pages["stated"])


def test_the_measurements_are_a_table_of_the_means_that_the_model_takes(pages):
    control, recovered = (AMOUNTS.K[rows] for rows in (slice(3), slice(3, 5)))
    cells = re.findall(NUMBER, re.search(r" K (.*?) L ", pages["glass"])[1])
    expected = [[np.exp(np.log(x).mean()), x.min(), x.max()] for x in (control, recovered)]
    assert list(map(float, cells)) == pytest.approx(np.ravel(expected), rel=1e-3)
    assert "score" not in pages["glass"]


def test_the_steps_can_be_recomputed(pages):
    def found(pattern):
        return map(
            float, re.search(pattern.replace("#", rf"\(?({NUMBER})\)?"), pages["glass"]).groups()
        )

    (raw,), (compressed,) = found("whose base-10 logarithm is #"), found("which is #")
    two_level = es.TwoLevel("normal").fit(FRAME[list("KLM")], FRAME.item)
    assert raw == pytest.approx(two_level.llr(FRAME[:3], FRAME[3:5]) / np.log(10), abs=1e-3)
    assert compressed == pytest.approx(10 * np.arcsinh(raw * np.log(10) / 10), abs=2e-3)
    intercept, slope, used, calibrated = found(r"LR is # \+ # × # = #")
    assert (used, calibrated) == pytest.approx((compressed, intercept + slope * used), abs=1e-3)
    low, high, bounded = found("Kept within # to #, that logarithm is #")
    assert bounded == np.clip(calibrated, low, high)
    (stated,) = found("two digits, that is #")
    assert 0.9 < stated / 10**bounded <= 1.001


def test_replicates_are_in_the_order_of_the_validation(here):
    frame, options = (
        measurement_frame(30, rows=5),
        {"methods": "normal", "folds": 3, "bootstrap": 0},
    )
    first = frame.groupby("item").cumcount() < 3
    result = es.compare(frame[first], recovered=frame[~first], save="m.json", **options)
    es.apply("m.json", control=frame[:3], recovered=frame[3:5], report="out")
    assert "3 against 2" in str(result)
    assert "3 against 2" in words(next(here.glob("out/*.html")))


def test_at_least_is_true_of_the_interval_and_of_no_slight_bound(here):
    es.calibrate(llr_frame(), methods="logistic", bootstrap=50, save="m.json")
    cases = pd.DataFrame({"score": np.linspace(0, 7, 300)})
    found, free = (
        es.apply("m.json", cases, interval=True, unbounded=lifted) for lifted in (False, True)
    )
    at_least = found.statement.str.contains("is at least")
    assert 0 < at_least.sum() < found.bounded.sum()
    assert found.log10_lr_low[at_least].to_numpy() == pytest.approx(found.log10_lr[at_least])
    assert (free.log10_lr - found.log10_lr)[at_least].min() > np.log10(2)


def test_the_facts_of_one_case_never_pass_to_another(here):
    facts = {
        "id": "1",
        "exhibits": ["Q7", "K9"],
        "examiner": "Examiner A",
        "reviewer": "Reviewer B",
    }
    about = {"grounds": "Both are calls from a car.", "case": facts, "population": "Adults."}
    about["propositions"] = {"hp": "it is the suspect", "hd": "it is another"}
    es.calibrate(llr_frame(), methods="lda", bootstrap=0, about=about, save="m.json")
    es.apply("m.json", CASE, about=about, report="own")
    with pytest.warns(es.EvidstatWarning, match="model remembers"):
        es.apply("m.json", CASE, report="new")
    own, new = words("own/case-1.html"), words("new/case-1.html")
    for fact in ("from a car", "Q7; K9", "Examiner: Examiner A", "Reviewer: Reviewer B"):
        assert (fact in own, fact in new) == (True, False)
    assert "Adults." in new
    assert ("are remembered" in own, "are remembered" in new) == (False, True)
    with pytest.warns(es.EvidstatWarning, match="id is given as '1', but"):
        es.apply("m.json", CASE.assign(case="2"), about=about, report="other")


@pytest.mark.parametrize(
    ("marks", "least"), [(",.", "10.000"), (".,", "10,000"), (",.", "10 000"), (".,", "1e4")]
)
def test_a_thousands_mark_in_the_verbal_scale(marks, least):
    model, scale = es.lda("label ~ score", llr_frame()), {"1": "weak", least: "strong"}
    about = {"decimal_mark": marks[0], "thousands_mark": marks[1], "verbal_scale": scale}
    found = es.apply(model, CASE.assign(score=3.5), about=about)
    assert found.log10_lr[0] > 1
    assert ": weak for" in found.statement[0]
    with pytest.raises(es.InputError, match="may or may not have a thousands mark"):
        es.apply(model, CASE, verbal_scale="1=weak;10.000=strong")


@pytest.mark.parametrize("content", ["case,score\n1,3.125\n", "case;score\n1;3,125\n"])
@pytest.mark.parametrize("marks", [".,", ",."])
def test_a_score_has_the_reports_decimal_mark(here, content, marks):
    about = {"decimal_mark": marks[0], "thousands_mark": marks[1]}
    es.apply(
        es.lda("label ~ score", llr_frame()),
        saved(content),
        decimal=content[-5],
        about=about,
        report="out",
    )
    assert words("out/case-1.html").count(f"score: 3{marks[0]}125") == 2
