import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import evidstat as es
from evidstat.frozen.file.document import checksum
from support import ROOT, llr_frame, measurement_frame, quiet, refused

pytestmark = quiet
FEATURES = ["K", "L", "M"]
FRAME, NEW = measurement_frame(), measurement_frame(40, seed=1)
CONTROL, RECOVERED = NEW[:2], NEW[2:4]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("compared") / "model.json"
    es.compare(FRAME, methods="mixture", folds=3, bootstrap=20, save=path)
    return path


def case(model, control=CONTROL, recovered=RECOVERED, **options):
    return es.apply(
        model, control=control, recovered=recovered, **{"one_source": True} | options
    ).iloc[0]


def test_the_lr_is_the_two_level_one_calibrated_and_bounded(tmp_path, all_averages):
    es.compare(FRAME, methods="mixture", folds=3, bootstrap=20, save=(model := tmp_path / "m.json"))
    (line,) = es.inspect(model).formulas
    raw = es.TwoLevel().fit(FRAME[FEATURES], FRAME.item).llr(CONTROL, RECOVERED)
    expected = line.intercept + sum(line.slopes.values()) * 10 * np.arcsinh(raw / 10)
    found = case(model, interval=True)
    assert_allclose(
        [found.log10_lr, case(model, RECOVERED, CONTROL.iloc[:, ::-1]).log10_lr], expected
    )
    assert found.log10_lr_low < found.log10_lr < found.log10_lr_high
    assert not found.out_of_range
    far = case(model, recovered=RECOVERED.assign(K=RECOVERED.K + 12))
    assert (far.log10_lr, far.bounded) == (
        json.loads(model.read_text("utf-8"))["elub_log10"][0],
        True,
    )
    assert "if the items have different sources, rather than" in far.statement


@pytest.mark.parametrize(
    ("items", "said"),
    [
        ((CONTROL.assign(K=CONTROL.K + 40), RECOVERED), "The control item is unlike any source"),
        (
            (CONTROL, RECOVERED.assign(L=RECOVERED.L + np.array([-6, 6]))),
            "recovered item are more scattered",
        ),
        ((CONTROL[:1], RECOVERED), "numbers of replicates are unlike"),
        ((CONTROL, RECOVERED.iloc[[0, 0]]), "recovered item is a copy or the mean"),
        ((CONTROL, NEW[1:3]), "a measurement in common"),
        ((CONTROL, CONTROL), "no measurement of its own"),
    ],
)
def test_flags(model, items, said):
    with pytest.warns(es.EvidstatWarning, match=said):
        found = case(model, *items)
    assert said in found.statement
    assert found.out_of_range


def test_ordinary_cases_are_seldom_flagged(model):
    loaded = es.load(model)
    found = pd.DataFrame(
        case(loaded, own[:2], own[2:], one_source=False) for _, own in NEW.groupby("item")
    )
    assert found.out_of_range.mean() < 0.11
    assert found.log10_lr.median() > 1


def test_the_interval_has_what_is_left_of_the_seed(model):
    loaded = es.load(model)
    found, frozen = case(loaded, interval=True), loaded.frozen_
    score = 10 * np.arcsinh(np.log(10) * found.raw_log10_lr / 10)
    llrs = [
        refit.evidence([[score]]).llr("same", "different")[0] for refit in frozen.refits.estimators
    ]
    by_fit = frozen.comparer.two_level.group_llrs(
        *(x[FEATURES].to_numpy() for x in (CONTROL, RECOVERED)), np.ones((1, 2), bool)
    )
    (slope,) = es.inspect(model).formulas[0].slopes.values()
    deviation = np.hypot(
        np.std(llrs) / np.log(10), slope * by_fit.std(ddof=1) * np.sqrt(2 / len(by_fit))
    )
    assert found.log10_lr_high - found.log10_lr_low == pytest.approx(4.1 * deviation, rel=0.15)


def test_the_case_report(cli, model):
    CONTROL.to_csv("window.csv", index=False)
    RECOVERED[FEATURES].to_excel("coat.xlsx", index=False)
    words = ["apply", model, "--control", "window.csv", "--recovered", "coat.xlsx", "--one-source"]
    assert len(cli(*words, "--interval", "--report", "en").stdout.splitlines()) == 2
    page = Path("en/case-window-coat.html").read_text("utf-8")
    for text in (
        "Two-level mixture model",
        "coat.xlsx, SHA-256",
        "2 against 2",
        f">{CONTROL.K.mean():.5g}<",  # with the digits of its range, so that it cannot lie outside
    ):
        assert text in page
    assert (
        "Warning"
        not in cli(*words, "--report=de", "--about", ROOT / "examples/about-de.toml").stderr
    )
    assert "Zweistufiges Mischungsmodell" in Path("de/case-window-coat.html").read_text("utf-8")
    assert "would replace the input" in cli(*words, "--out=window.csv", "--force", status=2).stderr
    assert "Features: K, L, M" in cli("inspect", model).stdout


def test_a_case_is_prepared_as_the_validation_was(here):
    frame = measurement_frame(20, rows=8).assign(part=np.tile(list("aabbccdd"), 20))
    es.compare(frame, sample="part", methods="kernel", bootstrap=0, save="plain.json")
    amounts = frame.assign(**10 ** frame[FEATURES])
    es.compare(
        amounts, sample="part", transform="log10", methods="kernel", bootstrap=0, save="log.json"
    )
    found = case("log.json", amounts[:4], amounts[4:8])
    assert_allclose(found.log10_lr, case("plain.json", frame[:4], frame[4:8]).log10_lr)
    assert (found.control_replicates, found.out_of_range) == (2, False)
    with pytest.raises(es.InputError, match="no column 'part' to say which rows to average"):
        case("plain.json")


def test_a_loaded_model_is_saved_whole(here, model):
    es.save(es.load(model), "again.json")
    assert Path("again.json").read_text("utf-8") == model.read_text("utf-8")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda own: own["features"].pop(), "damaged"),
        (lambda own: own["parameters"].pop("scales"), "damaged"),
        (lambda own: own.update(transform="exp"), "damaged"),
        (lambda own: own.update(check=[0.0, 1.0]), "computes differently"),
    ],
)
def test_damage_is_reported(here, model, change, message):
    document = json.loads(model.read_text("utf-8"))
    change(document["measurements"])
    del document["sha256"]
    Path("m.json").write_text(
        json.dumps(document | {"sha256": checksum(document)}), encoding="utf-8"
    )
    with pytest.raises(es.InputError, match=message):
        es.load("m.json")


def test_refusals(here, model):
    es.calibrate(llr_frame(), methods="lda", bootstrap=0, save="scores.json")
    two = es.TwoLevel().fit(FRAME[FEATURES], FRAME.item)
    for call, message in [
        (
            lambda: case(model, NEW[:6], one_source=False),
            "must be one item, and 'item' holds 'g0', 'g1'",
        ),
        (lambda: case(model, CONTROL.drop(columns="M")), "no column 'M' that the model needs"),
        (lambda: es.apply(model, CONTROL), "Give one file as --control"),
        (lambda: es.apply(model, control=CONTROL), "Give one file as --control"),
        (lambda: case("scores.json"), "takes one table of scores"),
        (lambda: es.apply("scores.json"), "takes one table of scores"),
        (lambda: es.evaluate(llr_frame(), model=model), "no column 'item'"),
        (lambda: es.evaluate(NEW, model=model, label="K"), "is of measurements"),
        (lambda: es.evaluate(llr_frame(), recovered=NEW), "is for a --model from"),
        (lambda: es.save(two, "two.json"), "saved with its calibration"),
    ]:
        with refused(message):
            call()
