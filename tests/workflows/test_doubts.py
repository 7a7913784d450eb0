"""A run that keeps or judges anything stops at a doubt, and each cure gives the right figure."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

import evidstat as es
from evidstat.core.doubts import DOUBTS, OpenDoubtsError
from evidstat.core.wild import beyond_the_tail
from support import (
    ROOT,
    amounts_frame,
    by_class,
    codes_of,
    followed,
    grades,
    llr_frame,
    quiet,
    read,
    refused,
    saved,
    source_texts,
    words,
)

pytestmark = quiet
QUICK = {"methods": "lda", "bootstrap": 0}
CLEAN = llr_frame(200, 400)
RNG = np.random.default_rng(0)


def cost(frame, **options):
    return es.calibrate(frame, **QUICK, **options).methods["lda"].performance["cllr"]


def stopped(frame, command=es.calibrate, **options):
    """The open doubts, by their codes."""
    with pytest.raises(OpenDoubtsError) as stop:
        command(frame, **({"bootstrap": 0, "require": "cllr<9"} | options))
    return {doubt.code: doubt.message for doubt in stop.value.doubts}


def changed(rows, column, value, frame=CLEAN):
    frame = frame.copy()
    frame.loc[frame.index[rows], column] = value
    return frame


def test_every_doubt_is_named_at_once_and_nothing_is_written(cli, here):
    frame = changed(slice(40), "score", -99).replace({"target": "oak", "nontarget": "elm"})
    frame.to_csv("s.csv", index=False)
    command = ["calibrate", "s.csv", "--methods=lda", "--bootstrap=0", "--save=m.json"]
    lines = cli(*command, status=2).stderr.splitlines()
    assert lines[0] == "Error: No model is saved while 2 doubts are open."
    assert "--failure -99" in lines[1]
    assert "--target oak" in lines[2]
    assert [path.name for path in here.iterdir()] == ["s.csv"]
    cli(*command, *shlex.split("--failure -99 --target oak"))
    assert es.load("m.json").counts_.sum() == 560


def test_a_run_that_explores_only_warns():
    result = es.calibrate(changed(0, "score", 822.6), **QUICK)
    assert "wild-score" in codes_of(result, "warning")


def test_a_reason_reaches_the_report_the_model_and_its_cases(here):
    reason = "It's <b>real</b>: see `--key` {0}"
    frame = changed(0, "score", 822.6)
    result = es.calibrate(frame, **QUICK, out="out", save="m.json", despite={"wild-score": reason})
    assert [(row["code"], row["reason"]) for row in result.to_dict()["despite"]] == [
        ("wild-score", reason)
    ]
    assert reason in words("out/report.html")
    assert (
        json.loads((here / "m.json").read_text("utf-8"))["validation"]["despite"][0]["reason"]
        == reason
    )
    assert reason in " ".join(str(es.inspect("m.json")).split())
    es.apply("m.json", CLEAN[:1], report="case")
    page = words(next(here.glob("case/*.html")))
    assert re.search(r"may have swayed the model. The validation recorded: “[^”]*\d", page)
    assert f"The model was kept despite that, for this reason: {reason}" in page


def test_a_reason_settles_only_its_own_doubt():
    frame = changed(0, "score", 822.6)
    assert list(stopped(frame, despite={"maybe-failures": "None."})) == ["wild-score"]
    for despite, match in ({"wild": "x"}, "is not a code"), ({"wild-score": " "}, "has no reason"):
        with refused(match):
            es.calibrate(frame, despite=despite)


def test_a_wild_score_is_named_by_its_row():
    cure = stopped(changed(7, "score", 822.6))["wild-score"]
    assert "row 8, column 'score': 822.6" in cure
    assert cost(changed(7, "score", 822.6), **followed(cure)) == cost(CLEAN.drop(7))


def test_heavy_tails_are_not_wild_and_slips_in_light_ones_are():
    rng = np.random.default_rng(1)
    draws = rng.normal, rng.standard_cauchy, lambda size: rng.lognormal(0, 2, size), rng.exponential
    samples = [draw(size=size) for draw in draws for size in (40, 300, 3000) for _ in range(40)]
    assert sum(beyond_the_tail(values).any() for values in samples) <= 2
    for _ in range(50):
        values = np.r_[rng.normal(0.5, 0.15, 400), 8.2, -75]
        assert np.flatnonzero(beyond_the_tail(values)).tolist() == [400, 401]


def test_a_wild_measurement_stops_compare():
    frame = amounts_frame(30)
    doubts = stopped(changed(5, "L", frame.L[5] * 100, frame), es.compare, methods="normal")
    assert "row 6, column 'L'" in doubts["wild-measurement"]


def test_lrs_at_their_cap_are_no_failures():
    llr = CLEAN.score.to_numpy()
    capped = np.where(llr > np.sort(llr)[-40], 150, np.exp(llr.clip(-3, 2)))
    assert not codes_of(read(CLEAN.drop(columns="score").assign(lr=capped)), "warning")


def test_a_column_named_as_lrs_is_fitted_by_its_logs():
    frame = CLEAN.drop(columns="score").assign(**{"Likelihood ratio": np.exp(CLEAN.score)})
    assert cost(frame, require="cllr<1") == pytest.approx(cost(CLEAN))


@pytest.mark.parametrize(
    "name", ["Log(LR)", "logLR", "log_likelihood_ratio", "log Bayes factor", "LLR"]
)
def test_the_base_of_a_logarithm_is_asked_for(name):
    frame = CLEAN.drop(columns="score").assign(**{name: CLEAN.score / np.log(10)})
    cure = stopped(frame, es.evaluate)["log-base"]
    result = es.evaluate(frame, require="cllr<1", bootstrap=0, **followed(cure))
    assert result.cllr == pytest.approx(es.metrics.cllr(*by_class(CLEAN)))
    assert es.evaluate(frame, require="eer<30%", bootstrap=0).passed  # which no base changes


def test_a_natural_llr_raises_no_doubt():
    assert es.evaluate(CLEAN.rename(columns={"score": "llr"}), require="cllr<1", bootstrap=0).passed


def test_a_class_with_one_value():
    frame = changed((CLEAN.label == "nontarget").to_numpy(), "score", 0.0)
    assert "all 400 trials of 'nontarget' have exactly 0" in stopped(frame)["constant-class"]


def conclusions():
    said = pd.cut(
        CLEAN.score, [-99, -1, 1, 99], labels=["Elimination", "Inconclusive", "Identification"]
    )
    return pd.DataFrame({"truth": CLEAN.label, "finding": said.astype(str)})


@pytest.mark.parametrize("slip", ["Identifcation", "Elimniation", "Inconclusive.", "Elim."])
def test_a_slip_among_the_categories_is_named(slip):
    frame = changed(3, "finding", slip, conclusions())
    cure = stopped(frame)["category-slip"]
    assert f"row 4, column 'finding': '{slip}'" in cure
    assert es.calibrate(frame, require="cllr<1", bootstrap=0, **followed(cure)).passed


@pytest.mark.parametrize("word", ["Inconclusive B", "Conclusive", "Unsuitable", "Elimination 2"])
def test_a_rare_category_is_no_slip(word):
    assert es.calibrate(
        changed(3, "finding", word, conclusions()), require="cllr<1", bootstrap=0
    ).passed


def test_a_slip_among_the_classes_is_named():
    frame = CLEAN.replace({"target": "Same tool", "nontarget": "Different tool"})
    assert (
        "'Diferent tool' looks like"
        in stopped(changed(slice(5), "label", "Diferent tool", frame))["category-slip"]
    )


def test_a_conclusion_is_the_score_beside_numbers_that_say_nothing():
    frame = conclusions().assign(minutes=RNG.integers(5, 90, 600), age=RNG.uniform(20, 60, 600))
    assert read_to_calibrate(frame) == ("finding",)
    counts = np.where(CLEAN.label == "target", 4, 2) + RNG.integers(0, 5, 600)
    assert read_to_calibrate(frame.rename(columns={"finding": "Opinion"}).assign(marks=counts)) == (
        "Opinion",
    )
    assert read_to_calibrate(frame.assign(ncc=CLEAN.score)) == ("minutes", "age", "ncc")


def read_to_calibrate(frame):
    return tuple(es.inspect(frame).to_dict()["input"]["scores"])


def test_a_column_with_many_blanks_is_offered_up_before_its_rows():
    frame = CLEAN.rename(columns={"score": "reply"})
    frame["effort"] = np.where(frame.reply.abs() > 2, RNG.normal(size=600), np.nan)
    lost = frame.effort.isna().sum()
    with refused(f"--drop-missing would lose {lost} of the 600 rows") as error:
        cost(frame)
    assert cost(frame, **followed(error.value.message)) == cost(CLEAN)
    assert followed(stopped(frame, drop_missing=True)["rows-lost"]) == {"ignore": ["effort"]}
    assert es.calibrate(
        changed(slice(50), "score", np.nan), **QUICK, drop_missing=True, require="cllr<1"
    ).passed


def test_a_class_is_not_lost_in_silence():
    frame = changed(slice(9), "label", "spoof").assign(second_score=RNG.normal(size=600))
    frame = changed(slice(9), "second_score", np.nan, frame)
    with refused("with every row of 'spoof'"):
        cost(frame)
    assert "every row of 'spoof'" in stopped(frame, drop_missing=True)["rows-lost"]


def test_lost_rows_stop_compare_and_ordinal(here):
    frame = changed(slice(0, 120, 4), "M", np.nan, amounts_frame(30))
    doubts = stopped(frame, es.compare, methods="normal", drop_missing=True)
    assert followed(doubts["rows-lost"]) == {"ignore": ["M"]}
    x, y, _ = grades(200)
    graded = changed(slice(60), "c", np.nan, pd.DataFrame(x, columns=list("abc")).assign(grade=y))
    with refused("rows-lost: .* --ignore c"):
        es.ordinal(graded, methods="polr", drop_missing=True, save="m.json")


def test_a_criterion_that_holds_only_before_the_bounds_saves_nothing(here):
    frame = llr_frame(15, 15, divergence=30)
    assert es.calibrate(frame, **QUICK, require="cllr<0.05", label="label").passed
    doubts = stopped(frame, methods="lda", require="cllr<0.05", label="label", save="m.json")
    assert list(doubts) == ["criterion-fails-as-issued"]
    assert not list(here.iterdir())


def test_ones_under_a_heading_of_non_targets():
    frame = pd.DataFrame({"score": CLEAN.score, "is_impostor": (CLEAN.label != "target") * 1})
    assert followed(stopped(frame)["target-assumed"]) == {"target": "0"}


def test_a_numbered_source_is_not_fitted_as_a_score():
    rng, talker = np.random.default_rng(3), np.arange(400) % 4
    x = 4 * rng.normal(size=(4, 6))[talker] + rng.normal(size=(400, 6))
    frame = pd.DataFrame(x).add_prefix("f").assign(label=talker % 2, Locuteur=talker + 1)
    assert followed(stopped(frame, methods="lda")["maybe-source"]) == {"source": ["Locuteur"]}


def test_a_code_on_all_the_rows_of_some_sources():
    frame = changed(slice(8), "L", -999, amounts_frame(60))
    assert "-999 is far beyond" in stopped(frame, es.compare, methods="normal")["wild-measurement"]


def test_a_table_of_counts_with_totals_and_thousands(here):
    rows = ["yes;mated;2.000", "no;mated;40", "unsure;mated;500", "Alle;mated;2.540"]
    rows += [
        "yes;non-mated;12",
        "no;non-mated;3.000",
        "unsure;non-mated;900",
        "Alle;non-mated;3.912",
    ]
    file = saved("\n".join(["said;truth;n", *rows]))
    with refused("'2.000' could be 2.000 or 2000"):
        es.calibrate(file, count="n")
    cure = followed(stopped(file, count="n", decimal=",")["mean-rows"])
    assert (
        es.calibrate(file, count="n", decimal=",", bootstrap=0, **cure).run.counts["mated"] == 2540
    )


def test_every_doubt_is_raised_somewhere_and_is_in_the_manual():
    manual, texts = (ROOT / "docs" / "files.md").read_text("utf-8"), list(source_texts())
    assert [code for code in DOUBTS if f"`{code}`" not in manual or texts.count(code) < 2] == []
