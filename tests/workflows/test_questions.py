"""The accreditor's questions: how strong, for whom, under what conditions, and how many sources more."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import evidstat as es
from evidstat.validation.questions.bands import Band
from support import blob_frame, codes_of, llr_frame, measurement_frame, quiet, words

pytestmark = quiet


def study(sources=40, seed=0, divergence=2.0, targets=8):
    """Calibrated LLRs: so many targets for each source, and a non-target for each pair."""
    rng, same = np.random.default_rng(seed), np.repeat(np.arange(sources), targets)
    a, b = (np.r_[same, side] for side in np.triu_indices(sources, 1))
    llr = rng.normal(np.where(a == b, divergence, -divergence), np.sqrt(2 * divergence))
    sides = {"source_a": [f"person{k}x" for k in a], "source_b": [f"person{k}x" for k in b]}
    return pd.DataFrame({"llr": llr, "label": np.where(a == b, "target", "nontarget"), **sides})


def test_bands_follow_their_definition():
    frame = study()
    frame.loc[:3, "llr"] = np.log([10, 0.1, 2, 1])
    bands = es.evaluate(frame, bootstrap=50).to_dict()["bands"]
    assert [band["low"] for band in bands][6:10] == [0.5, 1, 2, 10]
    lr, is_target = np.exp(frame.llr).round(12), frame.label == "target"
    for band in bands:
        low, high = band["low"], float(band["high"])
        inside = (lr >= low) & (lr < high) if low >= 1 else (lr > low) & (lr <= high) & (lr != 1)
        assert (band["targets"], band["nontargets"]) == (
            sum(inside[is_target]),
            sum(inside[~is_target]),
        )
        if band["targets"] and band["nontargets"]:
            observed = np.log10(inside[is_target].mean() / inside[~is_target].mean())
            assert band["observed_log10"] == pytest.approx(observed)
            assert band["ci"][0] < observed < band["ci"][1]
        elif band["targets"]:
            assert (band["observed_log10"], band["ci"][1]) == ("inf", "inf")
            assert math.isfinite(band["ci"][0])


def test_the_interval_of_independent_trials_is_near_that_of_a_risk_ratio():
    bands = es.evaluate(llr_frame(3000, 6000), bootstrap=20).to_dict()["bands"]
    for band in bands[5:9]:
        ratio = stats.contingency.relative_risk(band["targets"], 3000, band["nontargets"], 6000)
        assert band["ci"] == pytest.approx(np.log10(ratio.confidence_interval()), abs=0.01)


def test_copies_of_a_sources_trials_do_not_narrow_a_band():
    widths = [
        np.ptp(
            es.evaluate(pd.concat([study()] * copies), bootstrap=200).to_dict()["bands"][8]["ci"]
        )
        for copies in (1, 9)
    ]
    assert widths[1] > 0.8 * widths[0]


def test_only_overstated_lrs_are_called_so():
    frame = study()
    assert "band-overstated" not in codes_of(es.evaluate(frame, bootstrap=50))
    assert "band-overstated" not in codes_of(
        es.evaluate(frame.assign(llr=frame.llr / 3), bootstrap=50)
    )
    assert "band-overstated" in codes_of(
        es.evaluate(frame.assign(llr=3 * frame.llr), bootstrap=50), "warning"
    )


def test_a_band_seen_from_the_other_class():
    band = Band(10, 100, 30, 5, 0.5, (0.2, 0.9))
    assert band.reversed() == Band(0.01, 0.1, 5, 30, -0.5, (-0.9, -0.2))
    assert band.overstated and band.reversed().overstated
    values = np.array([0.99, 1, 1.5, 2, -1.5])
    assert band.holds(values).tolist() == band.reversed().holds(-values).tolist() == [0, 1, 1, 0, 0]
    assert Band(100, math.inf, 1, 0, math.inf, (1, math.inf)).reversed().holds(-math.inf)


def test_bands_follow_the_laboratorys_scale_and_more_classes_take_a_pair():
    found = es.calibrate(
        blob_frame(), methods="lda", verbal_scale="1=no;5=some", bootstrap=20
    ).to_dict()
    figures = found["methods"]["lda"]
    assert [band["low"] for band in figures["bands"]] == [0, 0.2, 1, 5]
    assert figures["pair"] == max(figures["pairs"], key=lambda pair: pair["cllr"])["classes"]
    assert sum(band["targets"] + band["nontargets"] for band in figures["issued"]["bands"]) == 200


def test_a_case_report_cites_its_band_for_either_proposition(here):
    result = es.calibrate(study(), methods="lda", bootstrap=50, save="m.json")
    case = pd.DataFrame({"case": ["A"], "llr": [1.5]})
    lr = 10 ** es.apply("m.json", case, report="out").log10_lr[0]
    bands = result.to_dict()["methods"]["lda"]["issued"]["bands"]
    (band,) = (band for band in bands if band["low"] <= lr < float(band["high"]))
    assert f"an LR from 2 to 10 was given to {band['targets']} of the" in words("out/case-A.html")
    es.apply("m.json", case, target="nontarget", report="other")
    assert f"from 1/10 to 1/2 was given to {band['nontargets']} of the" in words(
        "other/case-A.html"
    )


def test_a_case_in_an_overstated_band_is_warned_of(here):
    frame = llr_frame(3000, 3000)
    misled = frame.index[frame.label == "nontarget"][::4]
    frame.loc[misled, "score"] = np.random.default_rng(0).normal(1.2, 0.05, len(misled))
    result = es.calibrate(
        frame, methods="lda", verbal_scale="1=no;1.5=some;3=more", bootstrap=20, save="m.json"
    )
    assert "band-overstated" in codes_of(result)
    statements = es.apply("m.json", pd.DataFrame({"score": [1.2, -3.0]})).statement
    assert ["overstate" in text for text in statements] == [True, False]


def test_failing_sources_are_found_and_named_only_on_request(here):
    frame = study(divergence=5)
    assert es.evaluate(frame, bootstrap=0).to_dict()["by_source"]["cost"] is None
    frame.loc[(frame.label == "target") & frame.source_a.isin(["person3x", "person7x"]), "llr"] = -6
    result = es.evaluate(frame, bootstrap=0, out="out")
    found = result.to_dict()["by_source"]
    assert (found["cost"]["sources"], found["names"]) == (2, None)
    assert "few-sources-fail" in codes_of(result)
    assert "person3x" not in words("out/report.html") + Path("out/results.json").read_text("utf-8")
    named = es.evaluate(frame, bootstrap=0, name_sources=True, out="out")
    assert set(named.to_dict()["by_source"]["names"]) == {"person3x", "person7x"}
    assert "person3x" in words("out/report.html")


def test_each_source_is_drawn_at_its_mean_llrs():
    frame = study(12)
    drawn = es.evaluate(frame, bootstrap=0).plot("sources").axes[0].collections[0].get_offsets()
    means = [
        frame[(frame.source_a == name) | (frame.source_b == name)].groupby("label").llr.mean()
        for name in frame.source_a.unique()
    ]
    assert np.allclose(np.sort(drawn, axis=0), np.sort(means, axis=0) / np.log(10))


def two_rooms(shift):
    hall, attic = study(60, 1), study(60, 2)
    return pd.concat([hall.assign(room="hall"), attic.assign(room="attic", llr=attic.llr + shift)])


def costs_across(result):
    rows = result.to_dict()["methods"][result.method]["across"]
    return {(row["fitted"], row["judged"]): row for row in rows}


def test_across_gives_the_known_cost_of_a_shift():
    frame = two_rooms(5)
    result = es.calibrate(frame, methods="logistic", across="room", bootstrap=50)
    costs = {pair: row["cllr"] for pair, row in costs_across(result).items()}
    for judged, rows in frame.groupby("room"):
        for fitted, shift in {
            "hall": 0,
            "attic": 5,
            "(conditional)": 5 * (judged == "attic"),
        }.items():
            llrs = [rows.llr[rows.label == name] - shift for name in ("target", "nontarget")]
            assert costs[fitted, judged] == pytest.approx(es.metrics.cllr(*llrs), rel=0.15)
        assert costs["(pooled)", judged] > 1.3 * costs[judged, judged]
    assert "does-not-carry-over" in codes_of(result, "warning")
    assert "worse than saying nothing" in str(result.summary())


def test_conditions_that_are_alike_bring_no_word():
    result = es.calibrate(two_rooms(0), methods="lda", across="room", bootstrap=50)
    assert "does-not-carry-over" not in codes_of(result)


def test_across_judges_a_test_file_in_a_new_condition():
    test = study(30, 5).replace("person", "other", regex=True).assign(room="yard")
    result = es.calibrate(two_rooms(5), test=test, methods="lda", across="room", bootstrap=20)
    costs = costs_across(result)
    assert costs["hall", "yard"]["cllr"] < 0.7 < 1 < costs["attic", "yard"]["cllr"]


def test_the_shoeprints_table(data):
    frame = pd.read_csv(data / "shoeprints.csv.gz").query(
        "condition in ['baseline', 'blurry_06', 'toe']"
    )
    result = es.calibrate(
        frame,
        score="overlap",
        source=["shoe_a", "shoe_b"],
        methods="logistic",
        across="condition",
        bootstrap=100,
    )
    names, costs = ["baseline", "blurry_06", "toe"], costs_across(result)
    for fitted, row in zip(
        names, [[0.44, 2.07, 1.45], [1.53, 0.70, 1.78], [0.66, 0.93, 0.82]], strict=True
    ):
        for judged, expected in zip(names, row, strict=True):
            low, high = costs[fitted, judged]["cllr_ci"]
            assert low < expected < high


def test_a_forecast_is_near_what_the_larger_study_shows():
    whole = study(120)
    few = whole[whole.source_b.isin([f"person{k}x" for k in range(30)])]
    rules = ["cllr_upper<0.7", "cllr<0.2"]
    same, grown = es.evaluate(few, forecast="120,30", require=rules, bootstrap=200).to_dict()[
        "forecast"
    ]
    now, truth = (es.evaluate(frame, bootstrap=200).to_dict() for frame in (few, whole))
    assert same["cllr_ci"] == pytest.approx(now["cllr_ci"])
    assert grown["cllr_ci_width"][0] < np.ptp(truth["cllr_ci"]) < grown["cllr_ci_width"][1]
    assert grown["bounds_log10"][1] > same["bounds_log10"][1]
    assert grown["pass_chances"] == pytest.approx(dict(zip(rules, [1, 0], strict=True)), abs=0.05)
    assert grown["pass_chance"] == 0


def test_too_few_errors_give_no_forecast():
    result = es.evaluate(study(20, divergence=20), forecast=100, bootstrap=20)
    assert result.to_dict()["forecast"] == []
    assert "no-forecast" in codes_of(result, "warning")


def test_a_criterion_that_wants_only_data_says_how_much():
    frame = study(20)
    found = es.evaluate(frame, bootstrap=200).to_dict()
    near = (found["cllr"] + found["cllr_ci"][1]) / 2
    result = es.evaluate(frame, require=[f"cllr_upper<{near:.3f}", "cllr_upper<0.1"], bootstrap=200)
    (notice,) = (notice for notice in result.notices if notice.code == "more-sources-needed")
    # Half the width takes twice the sources if only pairs vary, and four times if only sources do.
    assert any(f"About {count} sources" in notice.text for count in (40, 50, 60, 80))


def test_compare_answers_too_and_the_report_follows_the_questions(here):
    frame = measurement_frame(60, features=1)
    es.compare(frame, source="item", forecast=200, bootstrap=30, folds=3, out="out")
    page = words("out/report.html")
    parts = [
        "Held-out Cllr",
        "side by side",
        "for some sources?",
        "How many sources",
        "Is an LR worth",
    ]
    places = [page.index(part) for part in parts]
    assert places == sorted(places)
    assert "Forecast, as likely ranges" in page


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"forecast": 100}, "needs the sources"),
        ({"name_sources": True}, "needs the sources"),
        ({"forecast": "many"}, "numbers of sources"),
        ({"across": "room"}, "two conditions or more"),
        ({"across": "nowhere"}, "nowhere"),
    ],
)
def test_what_cannot_be_answered_is_refused(options, cause):
    with pytest.raises(es.InputError, match=cause):
        es.calibrate(llr_frame().assign(room="hall"), methods="lda", **options)
