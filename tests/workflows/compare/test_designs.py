import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import evidstat as es
from support import codes_of, measurement_frame, quiet, words

pytestmark = quiet
FRAME = measurement_frame(40, rows=6)
QUICK = {"methods": "normal", "folds": 3, "bootstrap": 0}


def costs(result):
    return {
        row["replicates"]: row["cllr"]
        for row in result.to_dict()["methods"]["normal"]["by_replicates"]
    }


def test_a_design_takes_the_first_rows_and_the_next():
    other = measurement_frame(30, seed=1)
    trials = es.compare(FRAME, background=other, replicates=["3:1", "1:2"], **QUICK).augment()
    model, rows = es.TwoLevel("normal").fit(other[list("KLM")], other.item), FRAME.groupby("item")
    assert len(trials) == 2 * 40 * 40
    for _, trial in trials.sample(12, random_state=0).iterrows():
        c, r = map(int, trial["control:recovered replicates"].split(":"))
        expected = model.llr(
            rows.get_group(trial.source_a)[:c], rows.get_group(trial.source_b)[c : c + r]
        )
        assert_allclose(trial.normal_uncalibrated_log10_lr, expected / np.log(10))


def test_each_design_has_its_figures_and_its_cases_are_not_flagged(here):
    result = es.compare(FRAME, replicates=["3:3", "1:1", "3:1"], save="m.json", **QUICK)
    found = costs(result)
    assert found["1:1"] > found["3:1"] > found["3:3"]
    new = measurement_frame(1, rows=9, seed=2)
    assert not es.apply("m.json", control=new[:3], recovered=new[3:4], report="out").out_of_range[0]
    assert f"3 against 1: {found['3:1']:.3f} bits" in words(next(here.glob("out/*.html")))
    assert (
        "numbers of replicates"
        in es.apply("m.json", control=new[:5], recovered=new[5:]).statement[0]
    )
    limit = f"cllr<{(found['1:1'] + result.tidy().cllr[0]) / 2}"
    assert "design-fails-criterion" in codes_of(
        es.compare(FRAME, replicates=list(found), require=limit, **QUICK)
    )


def test_a_source_serves_the_designs_that_it_can():
    frame = measurement_frame(30, rows=[2, 4, 1] * 10)
    figures = es.compare(frame, replicates=["1:1", "3:1"], **QUICK).to_dict()["methods"]["normal"]
    assert [row["counts"]["same"] for row in figures["by_replicates"]] == [20, 10]
    for design, said in (
        ("4:1", "0 sources with 5 rows"),
        ("3", "such as 3:1"),
        ("0:1", "above zero"),
    ):
        with pytest.raises(es.InputError, match=said):
            es.compare(frame, replicates=design, **QUICK)


def test_designs_are_calibrated_apart_only_where_that_pays(here, monkeypatch):
    """Each day shifts all of an item's replicates, so many of them are worth far less than they seem."""
    rng = np.random.default_rng(0)
    sources = 3 * rng.normal(size=(120, 1, 3))
    first, second = (
        pd.DataFrame(
            (sources + rng.normal(size=(120, 1, 3)) + rng.normal(size=(120, 12, 3))).reshape(-1, 3)
        )
        .add_prefix("x")
        .assign(item=np.repeat(np.arange(120), 12))
        for _ in range(2)
    )
    options = {"recovered": second, "replicates": ["1:1", "12:12"], **QUICK}
    options["background"] = measurement_frame(100, rows=4).set_axis(
        ["item", "x0", "x1", "x2"], axis=1
    )
    apart = es.compare(first, save="apart.json", **options)
    comparer = es.load("apart.json").frozen_.comparer
    assert comparer.lines.replicates.tolist() == [[1, 1], [12, 12]]
    case = es.apply(
        "apart.json", control=first[:12], recovered=second[:12], unbounded=True, report="out"
    )
    (a, b), (line,) = comparer.lines.lines[1], es.inspect("apart.json").formulas
    score = a + b * 10 * np.arcsinh(case.raw_log10_lr[0] * np.log(10) / 10)
    assert_allclose(case.log10_lr[0], line.intercept + sum(line.slopes.values()) * score)
    assert f"which is {score:.6g}" in words(next(here.glob("out/*.html")))

    es.compare(FRAME, replicates=["1:1", "3:3"], save="pooled.json", **QUICK)
    assert not es.load("pooled.json").frozen_.comparer.lines
    monkeypatch.setattr("evidstat.models.two_level.design_lines._LEAST_GAIN", 1)
    assert apart.tidy().cllr[0] < 0.95 * es.compare(first, **options).tidy().cllr[0]
