"""Large counts are held as weighted rows, and measure as a row for each trial would."""

import numpy as np
import pandas as pd
import pytest

import evidstat as es
from support import codes_of, quiet

pytestmark = quiet
RNG = np.random.default_rng(0)


def histogram():
    """Binned normal LLRs of 40,000 trials, in two rooms and with a class of spoofs."""
    classes = RNG.choice(["target", "nontarget", "spoof"], 40_000, p=[0.2, 0.7, 0.1])
    llr = RNG.normal(np.where(classes == "target", 4, -4), np.sqrt(8)).round()
    trials = pd.DataFrame(
        {"score": llr, "label": classes, "room": RNG.choice(["a", "b"], 40_000, p=[0.8, 0.2])}
    )
    return trials.value_counts().rename("n").reset_index()


TABLE = histogram()


def both_ways(monkeypatch, command, table, **options):
    whole = command(table, count="n", **options)
    monkeypatch.setattr("evidstat.io.values.counts._MOST_TRIAL_ROWS", 6000)
    weighted = command(table, count="n", **options)
    assert codes_of(weighted) - codes_of(whole) >= {"counts-weighted"}
    assert len(weighted.augment()) <= 6000 < len(whole.augment()) == weighted.augment().trials.sum()
    return whole, weighted


@pytest.mark.parametrize(
    "options",
    [
        {"where": "label!=spoof"},
        {"nontarget": ["nontarget", "spoof"]},
        {"where": "label!=spoof", "equalise": "room"},
    ],
)
def test_the_measures_and_the_bounds_count_every_trial(monkeypatch, options):
    results = both_ways(
        monkeypatch, es.evaluate, TABLE, scale="ln", by="room", bootstrap=200, **options
    )
    whole, weighted = (result.to_dict() for result in results)
    assert weighted["counts"] == whole["counts"]
    whole, weighted = whole["systems"]["score"], weighted["systems"]["score"]
    for key in (
        "cllr",
        "cllr_min",
        "eer",
        "auc",
        "accuracy",
        "mean_min_dcf",
        "mean_act_dcf",
        "elub_log10",
    ):
        assert weighted[key] == pytest.approx(whole[key]), key
    assert weighted["confusion"] == whole["confusion"]
    for part, keys in (
        ("misleading", ["count", "trials"]),
        ("bands", ["targets", "nontargets"]),
        ("by", ["counts", "cllr"]),
    ):
        for found, expected in zip(weighted[part], whole[part], strict=True):
            assert [found[key] for key in keys] == [pytest.approx(expected[key]) for key in keys]
    assert 0.85 < np.ptp(weighted["cllr_ci"]) / np.ptp(whole["cllr_ci"]) < 4


def test_a_fit_to_weighted_rows_costs_what_one_to_all_does(monkeypatch):
    results = both_ways(
        monkeypatch, es.calibrate, TABLE, where="label!=spoof", methods="lda,logistic", bootstrap=0
    )
    whole, weighted = (result.tidy().cllr.tolist() for result in results)
    assert weighted == pytest.approx(whole, abs=5e-4)


def test_four_rows_of_twenty_million_trials(here):
    table = pd.DataFrame({"said": ["ID", "EX"] * 2, "label": ["mated"] * 2 + ["non-mated"] * 2})
    table["n"] = [9_999_950, 50, 50, 9_999_950]
    result = es.calibrate(
        table, score="said", count="n", methods="counts", bootstrap=0, save="m.json"
    )
    assert len(result.trials.codes) <= 100_000
    assert result.counts.table_.loc["ID"].tolist() == [9_999_950, 50]
    entropy = -(5e-6 * np.log2(5e-6) + (1 - 5e-6) * np.log2(1 - 5e-6))
    assert result.tidy().cllr[0] == pytest.approx(entropy, rel=0.02)
    assert es.apply("m.json", table[:1]).log10_lr[0] == pytest.approx(np.log10(200_000), abs=0.06)
