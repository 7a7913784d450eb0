"""A case report is of its own case, in words that a court can read, with steps that an expert can redo."""

import io
import json
import re
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

import evidstat as es
from evidstat.case.flag_rules import FLAGS
from evidstat.case.wording.verbal_scale import rounded_lr
from evidstat.workflows.example import conclusions_csv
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
    assert "What a source is" in text
    assert "fragments" not in text
    assert ("does not say what anyone did" in text) == (name != "three")


@pytest.mark.parametrize("name", ["stated", "held", "withheld", "three", "glass"])
def test_the_statement_has_the_worst_facts_and_no_term_of_statistics(pages, name):
    statement, _, annex = pages[name].partition("Technical annex")
    assert not re.findall(r"Cllr|asinh|logarithm|bits|[Rr]aw |calibrat|worth|SHA", statement)
    assert f"It was made on {datetime.now(UTC):%Y-%m}" in statement
    assert "The LR pointed the wrong way" in statement
    assert "Signature" in statement
    assert "Cllr" in annex
    assert ("split each source's measurements" in statement) == (name == "glass")


def test_the_strongest_misleading_lr_is_the_validations(here):
    result = es.calibrate(llr_frame(), methods="lda", bootstrap=0, save="m.json")
    es.apply("m.json", CASE, report="out")
    worst = json.loads(result.to_json())["methods"]["lda"]["issued"]["worst_misleading_log10"]
    assert f"At worst, it gave an LR of {rounded_lr(worst)} in" in words("out/case-1.html")


def test_a_value_at_a_bound_has_no_interval_of_one_value(pages):
    assert not re.findall(r" (\S+) to \1[ .]", pages["held"])
    assert "about" not in pages["held"].partition("The items")[0]


def test_bare_labels_and_two_kinds_of_source_are_put_in_words(here):
    trials = speaker_trials().assign(
        label=lambda rows: rows.label.map({"target": "M", "nontarget": "N"})
    )
    doubts = {"target": "M", "methods": "lda", "bootstrap": 0}
    es.calibrate(trials, source=["a", "b"], save="m.json", **doubts)
    es.apply("m.json", CASE, report="out")
    assert "comparisons of the same source" in words("out/case-1.html")
    assert "“M”" not in words("out/case-1.html")
    prints = pd.read_csv(io.StringIO(conclusions_csv()))
    es.calibrate(prints, source=["examiner", "item"], methods="counts", bootstrap=0, save="p.json")
    es.apply("p.json", prints[["conclusion"]][:1].assign(case="2"), report="out")
    assert "Sources examiner: 40; item: 150" in words("out/case-2.html")


def test_the_odds_are_the_priors_times_the_stated_lr(here):
    about = {
        "case": {
            "posterior_odds": True,
            "request": "Is it he?\n\nSay so.",
            "discussion": "I agree.",
        }
    }
    es.calibrate(llr_frame(), methods="lda", bootstrap=0, save="m.json")
    (found,) = es.apply("m.json", CASE.assign(score=2.0), about=about, report="out").statement
    lr, page = float(re.search(r"about (\S+) times", found)[1]), words("out/case-1.html")
    assert f"1 to 1 about {lr:g} to 1 " in page
    assert f"1 to 100 about 1 to {100 / lr:.2g} " in page
    assert page.index("Is it he?") < page.index("adopts none") < page.index("I agree.")
    es.apply("m.json", CASE, report="plain")
    assert "odds" not in words("plain/case-1.html")


def test_a_criterion_stands_beside_the_figure_that_it_judged(pages):
    judged = re.search(rf"limit of the cost is under 0.95 \(it is ({NUMBER})\)", pages["stated"])
    cost = re.search(rf"before any limits it is ({NUMBER})", pages["stated"])
    assert float(cost[1]) < float(judged[1]) < 0.95


def test_the_sources_and_the_error_counts_say_how_sure_they_are(pages):
    assert re.search(r"Sources 30\. They took unequal parts.* \d+ effective", pages["stated"])
    assert re.search(r"of 120 comparisons of the same source \(95% interval", pages["stated"])


def test_the_annex_has_every_measured_value_and_their_spread(pages):
    tables = re.findall(r"K L M (.*?As the model takes it \S+ \S+ \S+)", pages["glass"])
    for table, rows in zip(tables, (slice(3), slice(3, 5)), strict=True):
        values = AMOUNTS[rows][list("KLM")].to_numpy()
        cells = list(map(float, re.findall(NUMBER, table)))
        numbered = np.column_stack([np.arange(len(values)) + 1, values])
        assert cells[:-9] == pytest.approx(numbered.ravel(), rel=1e-6)
        assert cells[-9:-6] == pytest.approx(values.mean(axis=0), rel=1e-4)
        assert cells[-6:-3] == pytest.approx(values.std(axis=0, ddof=1), rel=0.05)
        assert cells[-3:] == pytest.approx(np.exp(np.log(values).mean(axis=0)), rel=1e-4)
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


def test_a_value_at_a_bound_is_never_about(here):
    es.calibrate(llr_frame(), methods="logistic", bootstrap=50, save="m.json")
    found = es.apply("m.json", pd.DataFrame({"score": np.linspace(0, 7, 300)}), interval=True)
    at_the_bound = found.log10_lr == found.log10_lr.max()
    assert 0 < at_the_bound.sum() < 300
    assert found.statement.str.contains("is at least").equals(at_the_bound)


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
