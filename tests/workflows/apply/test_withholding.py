"""An LR that the validation does not cover is withheld, unless the examiner overrules that."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evidstat as es
from support import ROOT, blob_frame, codes_of, llr_frame, measurement_frame, quiet, saved, words

pytestmark = quiet
FEATURES = list("KLMNO")


def amounts(sources, seed):
    """Concentrations near 1,000, among which a few odd sources make each tail heavy."""
    frame = measurement_frame(sources, 6, len(FEATURES), seed)
    odd = np.where(np.arange(len(frame))[:, None] // 6 % 50 == np.arange(5), 40, 0)
    return frame.assign(**10 ** (3 + (frame[FEATURES] + odd) / 20))


NEW = [rows[FEATURES] for _, rows in amounts(30, seed=1).groupby("item", sort=False)][5:]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("models")


@pytest.fixture(scope="module")
def scores(folder):
    es.calibrate(llr_frame(300, 700), methods="logistic", bootstrap=50, save=folder / "s.json")
    return folder / "s.json"


@pytest.fixture(scope="module", params=["log10", None])
def glass(folder, request):
    options = {"methods": "normal", "folds": 3, "bootstrap": 0, "transform": request.param}
    es.compare(amounts(100, seed=0), save=folder / "g.json", force=True, **options)
    return es.load(folder / "g.json")


def one(model, score=1.0, **options):
    return es.apply(model, pd.DataFrame({"case": ["1"], "score": [score]}), **options).iloc[0]


def compared(model, rows):
    return es.apply(model, control=rows[:3], recovered=rows[3:]).iloc[0]


def gives_no_lr(text):
    return not re.search(r"times more|support for|at least \d|about \d", text)


def test_a_score_just_past_the_range_is_stated_and_one_far_past_it_is_not(cli, scores):
    greatest = llr_frame(300, 700).score.max()
    saved(f"case,score\nnear,{1.2 * greatest}\nfar,{100 * greatest}\n", "c.csv")
    run = cli("apply", scores, "c.csv", "--report", "out", "--interval")
    near, far = pd.read_csv(io.StringIO(run.stdout)).fillna({"withheld": ""}).itertuples()
    assert (near.withheld, far.withheld) == ("", "out-of-range")
    assert near.log10_lr == es.load(scores).frozen_.elub_log10[1]
    assert [gives_no_lr(case.statement) for case in (near, far)] == [False, True]
    assert [gives_no_lr(words(f"out/case-{id}.html")) for id in ("near", "far")] == [False, True]
    assert "in the same units" in far.statement
    assert '--despite "out-of-range=REASON"' in run.stderr


def figures_of(row):
    return [name for name, value in row.items() if isinstance(value, float) and not np.isnan(value)]


def test_a_withheld_row_has_no_figure_until_a_reason_is_given(scores):
    options = {"interval": True, "prior": [1, 99]}
    withheld = one(scores, 900.0, **options)
    assert (figures_of(withheld), withheld.bounded) == (["score"], False)
    assert len(figures_of(one(scores, 900.0, despite={"out-of-range": "why"}, **options))) == 6


def test_a_withheld_row_of_more_classes_or_of_measurements_has_no_figure(glass):
    fit = es.lda("kind ~ .", blob_frame())
    for options in ({"prior": [1, 1, 1]}, {"target": "ash"}):
        row = es.apply(fit, pd.DataFrame({"f1": [900.0], "f2": [0.0]}), **options).iloc[0]
        assert (figures_of(row), row.beyond_bounds) == (["f1", "f2"], False)
    assert figures_of(compared(glass, 1000 * NEW[0])) == []


def test_a_reason_stays_while_another_flag_withholds(here, glass):
    rows, despite = 1000 * NEW[0], {"control-unlike": "a rare glass"}
    found = es.apply(glass, control=rows[:3], recovered=rows[3:], despite=despite, report="out")
    assert "recovered-unlike" in found.withheld[0]
    for text in (found.statement[0], words(next(Path("out").glob("*.html")))):
        assert "for this reason: a rare glass." in text
        assert "has chosen to report" not in text


def test_no_figure_outlives_the_lr_that_it_showed(here, scores):
    one(scores, report="out")
    assert list(Path("out").glob("figures/case-1-*"))
    one(scores, 900, report="out", force=True)
    assert not list(Path("out").glob("figures/*"))


def test_ordinary_scores_are_stated_and_those_in_other_units_are_not(scores):
    new = llr_frame(600, 1400, seed=1)[["score"]]
    shares = [(es.apply(scores, times * new).withheld != "").mean() for times in (1, 100, 1000)]
    assert shares[0] <= 0.01
    assert min(shares[1:]) >= 0.95


def test_a_submission_withholds_nothing(cli, scores):
    run = cli("apply", scores, saved("id,score\na,1\nb,900\n"), "--submit", "out.csv")
    assert np.isfinite(pd.read_csv("out.csv").iloc[:, -1]).all()
    assert "Withheld" not in run.stderr


def test_an_overruled_flag_is_printed_with_its_reason(cli, scores):
    saved("case,score\n1,900\n", "c.csv")
    run = cli("apply", scores, "c.csv", "--despite", "out-of-range=a <b>copy, x=1", "--report", "o")
    (case,) = pd.read_csv(io.StringIO(run.stdout), keep_default_na=False).itertuples()
    assert case.withheld == ""
    for text in (case.statement, words("o/case-1.html")):
        assert not gives_no_lr(text)
        assert text.count("far outside the range") == text.count("a <b>copy, x=1.") == 1


def test_only_the_flag_that_is_named_is_overruled(scores):
    with pytest.warns(es.EvidstatWarning, match="none was overruled"):
        assert one(scores, 900, despite={"out-of-scope": "why"}).withheld == "out-of-range"
    for despite, message in (({"far": "why"}, "not a code"), ({"out-of-range": " "}, "no reason")):
        with pytest.raises(es.InputError, match=message):
            one(scores, despite=despite)


def test_ordinary_items_are_stated(glass):
    assert sum(compared(glass, rows).withheld != "" for rows in NEW) <= 1


@pytest.mark.parametrize(
    "change",
    [np.log10, np.log, lambda x: 100 * x, lambda x: x / 1000, lambda x: x.assign(K=1e4 * x.K)],
    ids=["log10", "ln", "hundred", "thousandth", "one-feature"],
)
def test_measurements_in_other_units(glass, change):
    for rows in NEW[:4]:
        found = compared(glass, change(rows))
        assert {"control-unlike", "recovered-unlike"} <= set(found.withheld.split())
        assert gives_no_lr(found.statement)


def test_a_composition_may_be_in_any_unit_but_not_in_logs(here):
    frame = measurement_frame(40, 6, len(FEATURES))
    frame[FEATURES] = 10 ** (frame[FEATURES] / 25 + [3, 2.4, 1.8, 1.4, 1])
    es.compare(frame[6:], transform="ilr", methods="normal", folds=3, bootstrap=0, save="m.json")
    case = frame[FEATURES][:6]
    plain, scaled = compared("m.json", case), compared("m.json", 1000 * case)
    assert (scaled.withheld, scaled.log10_lr) == ("", pytest.approx(plain.log10_lr))
    for log in (np.log10, np.log):
        assert compared("m.json", log(case)).withheld == "control-unlike recovered-unlike"
    es.apply("m.json", control=case[:3], recovered=case[3:], report="out")
    shares = re.search(r"As the model takes it ([\d. ]+)", words(next(Path("out").glob("*.html"))))[
        1
    ]
    assert sum(map(float, shares.split())) == pytest.approx(1, abs=1e-4)


def test_a_class_in_neither_proposition(here):
    frame = blob_frame(rows=200)
    frame.loc[frame.kind == "cedar", "f1"] += 12
    es.calibrate(frame, methods="lda", bootstrap=0, save="m.json")
    found = es.apply("m.json", frame, target="ash", nontarget="birch")
    shares = (found.withheld == "other-class").groupby(found.kind).mean()
    assert shares.tolist() == pytest.approx([0, 0, 1], abs=0.01)
    assert (es.apply("m.json", frame, target="ash").withheld == "").all()


def test_a_scope_from_where(here):
    frame = llr_frame(200, 400).assign(channel=np.resize(["studio", "phone"], 600), age=30)
    es.calibrate(frame, where="channel=studio", methods="lda", bootstrap=0, save="m.json")
    cases = pd.DataFrame({"case": list("abc"), "score": 1.0, "channel": ["Studio", "phone", ""]})
    found = es.apply("m.json", cases, report="out")
    assert found.withheld.tolist() == ["", "out-of-scope", ""]
    assert ["could not be checked" in text for text in found.statement] == [False, False, True]
    assert "channel is studio" in words("out/case-a.html")
    assert "studio" in str(es.inspect("m.json"))
    assert "could not be checked" in one("m.json").statement


def test_a_numeric_scope_and_a_check_outside_it(here):
    frame = llr_frame(200, 400).assign(calibre=np.resize([9, 10], 600))
    es.calibrate(
        frame, where="calibre=10", score="score", methods="lda", bootstrap=20, save="m.json"
    )
    found = es.apply("m.json", saved("score;calibre\n1,5;10\n1,5;10,0\n1,5;10,5\n1,5;1\n"))
    assert (found.withheld != "").tolist() == [False, False, True, True]
    check = es.evaluate(frame[frame.calibre == 9], model="m.json", bootstrap=20, out="check")
    assert "Outside the model's scope: 300 of 300" in " ".join(check.warnings)
    one("m.json", checked="check/results.json", report="out")
    assert "No drift" not in words("out/case-1.html")
    assert "were outside the scope" in words("out/case-1.html")


@pytest.mark.parametrize("where", ["calibre=10", None])
def test_a_check_says_when_its_trials_do_not_show_their_scope(here, where):
    frame = llr_frame(200, 400).assign(calibre=np.resize([9, 10], 600))
    es.calibrate(frame, where=where, score="score", methods="lda", bootstrap=0, save="m.json")
    new = llr_frame(seed=1)
    for label, rows in new.groupby("label"):
        np.savetxt(f"{label}.txt", rows.score)

    def is_unchecked(*data, **files):
        return "scope-unchecked" in codes_of(
            es.evaluate(*data, model="m.json", bootstrap=0, **files)
        )

    assert is_unchecked(new) == bool(where)
    assert is_unchecked(targets="target.txt", nontargets="nontarget.txt") == bool(where)
    assert not is_unchecked(new.assign(calibre=10))


def test_a_scope_that_leaves_a_value_out(here):
    frame = llr_frame(200, 400).assign(room=np.resize(["hall", "car", "attic"], 600))
    es.calibrate(frame, where="room!=car", methods="lda", bootstrap=0, save="m.json")
    found = es.apply("m.json", pd.DataFrame({"score": 1.0, "room": ["hall", "car"]}))
    assert found.withheld.tolist() == ["", "out-of-scope"]


@pytest.mark.parametrize("method", ["conditional", "lda"])
def test_a_scope_from_the_conditions(here, method):
    frame = llr_frame(200, 400).assign(room=np.resize(["hall", "attic"], 600))
    frame["seconds"] = np.linspace(20, 60, 600).round(1)
    options = {"condition": ["room", "seconds"], "methods": method, "folds": 3, "bootstrap": 0}
    es.calibrate(frame, save="m.json", **options)
    cases = pd.DataFrame({"room": ["hall", "hall", "car", "hall"], "seconds": [30, 62, 30, 2]})
    found = es.apply("m.json", cases.assign(score=1.0))
    assert (found.withheld != "").tolist() == [False, False, True, True]


def test_a_later_check_is_cited_and_a_drifted_model_is_withheld(here, scores):
    new = llr_frame(300, 700, seed=1)
    for name, shift in (("steady", 0), ("drifted", 4)):
        es.evaluate(new.assign(score=new.score + shift), model=scores, bootstrap=50, out=name)
    assert one(scores, checked="steady/results.json", report="out").withheld == ""
    assert "On 1,000 comparisons" in words("out/case-1.html")
    assert one(scores, checked="drifted/results.json").withheld == "model-drifted"
    es.calibrate(new, methods="lda", bootstrap=0, save="other.json", out="other")
    for model, check, message in (
        ("other.json", "steady/results.json", "another model"),
        ("other.json", "other/results.json", "does not hold the results"),
        (scores, saved("[]"), "does not hold the results"),
    ):
        with pytest.raises(es.InputError, match=message):
            one(model, checked=check)


def test_a_score_split_at_its_decimal_comma(cli, scores):
    run = cli("apply", scores, saved("case,score,note\na,0.31,\nb,0,62\nc,1,fine\n"))
    found = pd.read_csv(io.StringIO(run.stdout))
    assert found.statement.str.contains("decimal comma").tolist() == [False, True, False]
    assert "first at line 3" in run.stderr
    assert "comma" not in cli("apply", scores, saved("score,age\n0.3,20\n1,62\n")).stderr
    es.save(es.lda("kind ~ .", blob_frame()), "two.json")
    assert "comma" not in cli("apply", "two.json", saved("f1,f2\n1,0\n")).stderr


def test_items_of_different_cases(glass):
    with pytest.warns(es.EvidstatWarning, match="under different cases"):
        es.apply(
            glass, control=NEW[0][:3].assign(Case="A"), recovered=NEW[0][3:].assign(case_no="B")
        )
    assert "different cases" not in compared(glass, NEW[0].assign(Case="A")).statement


def test_no_option_drops_a_value(cli, scores):
    words = "--about", "a.toml", "--about", "b.toml"
    assert "--about takes one value" in cli("apply", scores, "c.csv", *words, status=2).stderr


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_an_older_model_withholds_too(version):
    folder = Path(ROOT, "tests/io/models", version)
    cases = pd.read_csv(folder / "cases.csv")[:1].select_dtypes("number")
    found = es.apply(folder / "logistic.json", pd.concat([cases, 1000 + cases]))
    assert found.withheld.tolist() == ["", "out-of-range"]


def test_a_fraction_that_is_given_for_a_percentage_is_withheld(here):
    frame = llr_frame(300, 700)
    frame["score"] = 15 + 78 * (frame.score - frame.score.min()) / np.ptp(frame.score)
    es.calibrate(frame, methods="lda", bootstrap=0, save="m.json")
    cases = es.apply("m.json", pd.DataFrame({"score": [66, 12, 0.66, 0.3, -10]}))
    assert cases.withheld.tolist() == ["", "", *["out-of-range"] * 3]


@pytest.mark.parametrize("facts", [{"id": "A-1"}, {"discussion": "The call was clear."}])
def test_one_cases_facts_never_reach_the_report_of_another(here, scores, facts):
    cases, about = pd.DataFrame({"case": ["A-1", "B-2"], "score": [1.5, -0.5]}), {"case": facts}
    with pytest.raises(es.InputError, match=r"of one case, but .* has 'A-1', 'B-2'"):
        es.apply(scores, cases, about=about, report="r")
    assert not Path("r").exists()
    es.apply(scores, cases, about=about, report="r", where="case=A-1")
    es.apply(scores, cases, about={"case": {"examiner": "The examiner"}}, report="all")
    assert [len(list(Path(name).glob("*.html"))) for name in ("r", "all")] == [1, 2]
