"""A model remembers the conditions of its validation, and the kinds of source that it compared."""

import numpy as np
import pandas as pd
import pytest

import evidstat as es
from support import codes_of, llr_frame, measurement_frame, quiet, refused, words

pytestmark = quiet
QUICK = {"methods": "lda", "bootstrap": 20, "save": "m.json", "score": "score"}


def trials(shift):
    frame = llr_frame(300, 600).assign(line=np.resize(["landline", "mobile"], 900))
    return frame.assign(score=frame.score + shift * (frame.line == "mobile"))


def cases(**columns):
    return pd.DataFrame({"case": list("abc"), "score": 1.0} | columns)


@pytest.mark.parametrize(("shift", "withheld"), [(0, ""), (1.5, "level-unseen")])
def test_a_new_level_is_withheld_if_the_known_ones_differ(here, shift, withheld):
    es.calibrate(trials(shift), **QUICK)
    found = es.apply("m.json", cases(Line=["Mobile", "radio", ""]))
    assert found.withheld.tolist() == ["", withheld, ""]
    assert ["did not have" in text for text in found.statement] == [False, True, False]


def test_a_known_level_is_given_its_own_figures(here):
    result = es.calibrate(trials(1.5), **QUICK)
    es.apply("m.json", cases(line=["mobile", "landline", ""]), report="out")
    rows = result.augment(trials(1.5)).query("line == 'mobile' and label == 'nontarget'")
    page = words("out/case-a.html").partition("Where line is mobile")[2]
    assert (
        f"{(rows.filter(like='lda').iloc[:, 0] > 0).sum()} of {len(rows)} comparisons" in page[:400]
    )
    assert "Where line is" not in words("out/case-c.html")


def test_what_is_no_condition(here):
    frame = trials(1.5).assign(
        split=np.resize(["train", "train", "dev"], 900), take=np.arange(900) // 3
    )
    frame["attack"] = np.where(frame.label == "target", "none", "replay")
    es.calibrate(
        frame,
        where="split=train",
        ignore="line",
        source=False,
        **QUICK | {"despite": {"maybe-source": "No.", "label-unused": "No."}},
    )
    found = es.apply(
        "m.json", cases(line="radio", split="casework", attack="other", take=1000), report="out"
    )
    assert found.statement.tolist() == es.apply("m.json", cases()).statement.tolist()
    assert "could not be checked" not in found.statement[0]
    assert "split is" not in words("out/case-a.html")


def test_a_number_between_the_known_levels_is_only_a_caution(here):
    es.calibrate(trials(1.5).replace({"landline": "10", "mobile": "60"}), **QUICK)
    found = es.apply("m.json", cases(line=[10.0, 30, 5]))
    assert found.withheld.tolist() == ["", "", "level-unseen"]
    assert "did not have" in found.statement[1]


@pytest.mark.parametrize("second", [False, True])
def test_the_range_that_withholds_does_not_hang_on_one_value(here, second):
    frame = llr_frame(300, 600).assign(other=llr_frame(300, 600, seed=1).score)
    frame.loc[0, "score"] = 800
    scores = ["score", "other"][: 1 + second]
    es.calibrate(
        frame,
        **QUICK | {"score": scores, "methods": "logistic"},
        despite={"wild-score": "It is real."},
    )
    found = es.apply("m.json", cases(score=[3.0, 40, 200], other=2.0))
    assert found.withheld.tolist() == ["", "out-of-range", "out-of-range"]


def of_kinds(gap, seed=0):
    frame = measurement_frame(90, 4, seed=seed)
    kind = np.repeat(np.arange(90) % 3, 4)
    return frame.assign(make=np.array(["float", "bottle", "lamp"])[kind], K=frame.K + gap * kind)


def test_kinds_that_are_easy_to_tell_apart_are_a_doubt_that_within_settles(here):
    options = {"methods": "normal", "folds": 3, "bootstrap": 20}
    assert "kinds-of-source" not in codes_of(es.compare(of_kinds(0), **options))
    with refused("kinds-of-source.*--within make"):
        es.compare(of_kinds(40), save="m.json", **options)
    assert "kinds-of-source" not in codes_of(es.compare(of_kinds(40), ignore="make", **options))
    within = es.compare(of_kinds(40), within="make", save="m.json", **options)
    assert within.trials.counts == {"same": 90, "different": 90 * 29}
    assert within.tidy().cllr[0] > 1.3 * es.compare(of_kinds(40), **options).tidy().cllr[0]

    new = of_kinds(40, seed=1)
    es.apply("m.json", control=new[:2], recovered=new[2:4], report="out")
    page = words(next(here.glob("out/*.html")))
    assert "compared only if they agree in make" in page
    assert "Where make is float" in page
    assert (
        "did not have"
        in es.apply("m.json", control=new[:2].assign(make="lead"), recovered=new[2:4]).statement[0]
    )
    assert es.evaluate(new, model="m.json", bootstrap=0).trials.counts == within.trials.counts


@pytest.mark.parametrize(
    ("column", "message"),
    [("batch", "no column 'batch'"), ("run", "have no one value"), ("item", "Too few sources")],
)
def test_within_needs_a_few_kinds(column, message):
    with refused(message):
        es.compare(of_kinds(0).assign(run=np.resize(list("ab"), 360)), source="item", within=column)
