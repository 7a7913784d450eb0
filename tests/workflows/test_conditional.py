import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import evidstat as es
from support import REGARDLESS, blobs, codes_of, quiet, refused

pytestmark = quiet


def trials(seed, informative=True, rows=4000):
    """Scores that shift with the room and sharpen with the duration. Both also set the targets' share."""
    rng = np.random.default_rng(seed)
    room, seconds = rng.integers(3, size=rows), rng.lognormal(2.5, 0.7, rows).round(1)
    is_target = rng.random(rows) < expit(
        np.array([-2.5, 0, 1.5])[room] + np.where(seconds > 12, 1, -1)
    )
    gap, shift = informative * np.log1p(seconds) / 3, 3.0 * room + np.log(seconds)
    noise = rng.normal(np.where(is_target, gap, -gap))
    frame = pd.DataFrame({"score": noise + shift, "room": np.array(["hall", "car", "attic"])[room]})
    frame = frame.assign(seconds=seconds, label=np.where(is_target, "target", "nontarget"))
    return frame, 2 * gap * noise


def calibrated(train, test, **options):
    options = {"condition": ["room", "seconds"], "methods": "logistic", "bootstrap": 0} | options
    return es.calibrate(train, test=test, **options)


def test_it_finds_the_true_llr():
    (train, _), (test, true) = trials(0), trials(1)
    result = calibrated(train, test)
    assert (result.recommended, list(result.methods)) == (
        "conditional",
        ["logistic", "conditional"],
    )
    is_target = test.label == "target"
    assert_allclose(
        result.tidy().cllr[1], es.metrics.cllr(true[is_target], true[~is_target]), rtol=0.03
    )
    assert "shares-flatter" in codes_of(result)
    assert "room (3 levels), seconds (a number)" in " ".join(str(result).split())


def test_a_share_of_targets_is_never_evidence():
    """The pooled fit does take it for evidence, since the scores betray the conditions."""
    result = calibrated(trials(0, False)[0], trials(1, False)[0])
    assert result.tidy().cllr[0] < 0.8
    llr = result.evidence("conditional").llr("target", "nontarget")
    assert np.quantile(np.abs(llr), 0.95) < 0.3
    assert_allclose(result.tidy().cllr[1], 1, atol=0.02)


def test_useless_conditions_cost_little():
    frames = [trials(seed, rows=1500)[0].query("room == 'car'") for seed in (0, 1)]
    rng = np.random.default_rng(0)
    train, test = (
        own.assign(day=rng.choice(list("abcdefghijklmnopqrst"), len(own))) for own in frames
    )
    pooled, conditional = calibrated(train, test, condition="day", score="score").tidy().cllr
    assert conditional < 1.02 * pooled


def test_more_classes_and_several_scores():
    x, y, logs = blobs(3, 2, 400)
    room = np.random.default_rng(0).integers(2, size=len(y))
    frame = pd.DataFrame(x * (1 + room[:, None]) + 4 * room[:, None], columns=["u", "v"])
    frame = frame.assign(room=room, label=np.array(list("abc"))[y])
    result = es.calibrate(frame, condition="room", methods="logistic", bootstrap=0, folds=3)
    assert_allclose(result.tidy().cllr[1], es.metrics.multiclass_cllr(logs, y), rtol=0.06)


def test_a_saved_model_needs_its_conditions(cli):
    (train, _), (test, _) = trials(0), trials(1, rows=300)
    result = calibrated(train, test, save="c.json", out="report")
    calibrated(train, test, save="p.json", use="logistic")
    found = es.apply("c.json", test.iloc[:, ::-1], unbounded=True)
    assert_allclose(found.log10_lr * np.log(10), result.evidence().llr("target", "nontarget"))
    assert es.evaluate(test, model="c.json", bootstrap=0).cllr == pytest.approx(
        result.tidy().cllr[1]
    )

    cases = pd.DataFrame(
        {"score": 5.0, "room": ["car", "bus", None, "car", "car"], "seconds": [9, 9, 9, None, 900]}
    )
    with pytest.warns(es.EvidstatWarning, match="has not seen, so given its pooled fit: 3 of 5"):
        found = es.apply("c.json", cases, **REGARDLESS)
    assert found.condition_unseen.tolist() == [False, True, True, True, False]
    assert found.out_of_range.tolist() == [False, True, True, True, True]
    assert_allclose(found.log10_lr[1:4], es.apply("p.json", cases, **REGARDLESS).log10_lr[1:4])
    assert "did not cover the conditions" in found.statement[1]
    with pytest.raises(es.InputError, match="no column 'seconds'"):
        es.apply("c.json", cases[["score", "room"]])
    with pytest.raises(es.InputError, match="also needs 'room', 'seconds'"):
        es.load("c.json").evidence(cases)
    assert "follows the conditions room, seconds" in cli("inspect", "c.json").stdout
    es.save(es.load("c.json"), "again.json")
    assert json.loads(Path("again.json").read_text("utf-8")) == json.loads(
        Path("c.json").read_text("utf-8")
    )


def test_a_condition_that_lacks_a_class_gets_the_pooled_fit():
    train, test = (trials(seed, rows=900)[0] for seed in (0, 1))
    result = calibrated(
        train.query("room != 'hall' or label == 'nontarget'"), test, condition="room", score="score"
    )
    first, second = (
        result.evidence(name).coordinates[test.room == "hall"] for name in result.methods
    )
    assert_allclose(first, second)
    assert "condition-unused" in codes_of(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"condition": "twin"}, "gives the label away"),
        ({"condition": "label", "label": "label"}, "cannot be a --condition"),
        ({"condition": "x"}, "no column 'x' for --condition"),
        ({"methods": "conditional"}, "Name it with --condition"),
        ({"condition": "length"}, "row 8, column 'length': 'long' is not a number"),
    ],
)
def test_refusals(options, message):
    frame = trials(0, rows=200)[0]
    frame = frame.assign(twin=frame.label.str[:2] + "!", length=frame.seconds.astype(str))
    frame.loc[7, "length"] = "long"
    with refused(message):
        es.calibrate(frame, **{"methods": "lda", "score": "score"} | options)


def test_sre08(data):
    table = pd.read_csv(data / "sre08-tno.csv.gz")
    odd, conditions = table.model % 2 == 1, ["mtype", "mmic", "ttype", "tmic"]
    assert 0.195 < calibrated(table[odd], table[~odd], condition=conditions).tidy().cllr[1] < 0.202


def rooms(count, each):
    rng, room = np.random.default_rng(0), np.arange(count * each) // each
    is_target, shift = np.arange(len(room)) % 2, rng.normal(0, 2, count)[room]
    noise = rng.normal(np.where(is_target, 1, -1))
    return pd.DataFrame(
        {"score": noise + shift, "label": is_target, "room": [f"r{k}" for k in room]}
    ), 2 * noise


def test_a_thousand_conditions_are_fitted():
    frame, true = rooms(1000, 24)
    fresh = np.arange(len(frame)) % 24 >= 20
    found = (
        calibrated(frame[~fresh], frame[fresh], condition="room").tidy().set_index("method").cllr
    )
    best = es.metrics.cllr(*(true[fresh & (frame.label == label)] for label in (1, 0)))
    assert best < found["conditional"] < best + 0.1 < found["logistic"] - 0.2


def test_too_many_conditions_are_refused_by_name(monkeypatch):
    monkeypatch.setattr("evidstat.models.conditional.estimator._MOST_WEIGHTS", 100)
    with refused(r"With 60 conditions.*100 is the most.*--condition"):
        es.calibrate(rooms(60, 40)[0], condition="room", methods="logistic")
