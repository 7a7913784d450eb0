import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import evidstat as es
from support import blobs, by_class, llr_frame, quiet

pytestmark = quiet
FRAME = llr_frame(300, 700)


def test_operating_points():
    t, n = by_class(FRAME)
    costs = es.evaluate(FRAME, p_target=[0.05, 0.5], c_miss=10, bootstrap=50).to_dict()["dcf"]
    assert [(c["p_target"], c["c_miss"], c["c_fa"]) for c in costs] == [(0.05, 10, 1), (0.5, 10, 1)]
    assert costs[0]["actual"] == es.metrics.act_dcf(t, n, 0.05, 10)
    assert costs[0]["min_ci"][0] < costs[0]["min"] < costs[0]["min_ci"][1]
    mean = (es.metrics.min_dcf(t, n, 0.01) + es.metrics.min_dcf(t, n, 0.05)) / 2
    result = es.evaluate(FRAME, preset="sre21", require="min_dcf<1", bootstrap=0)
    assert result.verdicts[0].value == pytest.approx(mean)
    for bad in ({"p_target": 1}, {"c_fa": 0}, {"preset": "x"}, {"preset": "sre08", "c_fa": 2}):
        with pytest.raises(es.InputError):
            es.evaluate(FRAME, **bad)


def test_misleading_evidence_leaves_out_lr_one():
    found = es.evaluate(FRAME.assign(score=FRAME.score.round()), bootstrap=0).to_dict()
    t, n = (scores.round() for scores in by_class(FRAME))
    assert (found["misleading_targets"], found["misleading_nontargets"]) == (
        (t < 0).mean(),
        (n > 0).mean(),
    )


def test_columns_are_systems_compared_on_paired_losses():
    result = es.evaluate(FRAME.assign(score_loud=3 * FRAME.score), require="cllr<0.6", bootstrap=20)
    assert result.best == "score"
    assert result.differences["score_loud"].measurable
    assert [verdict.passed for verdict in result.verdicts] == [True, False]


def test_a_condition_that_lacks_a_class_is_marked():
    room = np.where((FRAME.label == "nontarget") & (FRAME.index < 100), "attic", "hall")
    result = es.evaluate(FRAME.assign(room=room), by="room", bootstrap=20)
    attic, hall = result.to_dict()["by"]
    assert (attic["counts"]["target"], attic["against_all"]) == (len(by_class(FRAME)[0]), "target")
    assert hall["cllr"] == pytest.approx(es.metrics.cllr(*by_class(FRAME[room == "hall"])))
    assert "attic †" in str(result)


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("sre08-tno.csv.gz", [0.250141, 0.223793, 0.056178, 0.759623, 0.792561]),
        ("cartridge.csv", [0.648787, 0.474572, 0.138332, 0.904255, 1.878362]),
    ],
)
def test_reference_values(data, figures, file, expected):
    found = figures("evaluate", data / file, "--bootstrap", 50)
    values = [
        found["cllr"],
        found["cllr_min"],
        found["eer"],
        found["dcf"][0]["min"],
        found["dcf"][0]["actual"],
    ]
    assert_allclose(values, expected, atol=1e-6)


def test_more_reference_values(data, figures):
    files = (
        "--targets",
        data / "cartridge/LLR_KM.csv",
        "--nontargets",
        data / "cartridge/LLR_KNM.csv",
    )
    found = figures("evaluate", *files, "--scale", "log10", "--bootstrap=0")
    assert found["elub_log10"] == [-0.84, 1.55]
    found = figures("evaluate", data / "cifar10-resnet20.csv.gz", "--bootstrap=0")
    assert found["cllr"] == pytest.approx(0.406151, abs=1e-6)


def test_augment_keeps_each_row_with_its_evidence():
    frame = FRAME.assign(id=[f"t{k}" for k in FRAME.index])
    scores, key = frame[["id", "score"]], frame[["id", "label"]].sample(frac=1, random_state=0)
    result = es.evaluate(scores, key=key, bootstrap=0)
    rows = result.augment(scores)
    assert rows[".label"].tolist() == frame.label.tolist()
    assert_allclose(rows[".score_log10_lr"], frame.score / np.log(10))
    with pytest.raises(es.InputError, match="in the order"):
        result.augment(scores.sort_values("score"))


@pytest.mark.parametrize("text", ["eer<5", "eer<0.8", "misleading_targets<1", "accuracy>90"])
def test_a_forgotten_percent_sign_is_refused(text):
    with pytest.raises(es.InputError, match=f"{text}%"):
        es.evaluate(FRAME, require=text)


def test_other_bases_in_a_name():
    tens = FRAME.assign(score=FRAME.score / np.log(10)).rename(columns={"score": "LLR (base 10)"})
    assert es.evaluate(tens, bootstrap=0).cllr == pytest.approx(es.metrics.cllr(*by_class(FRAME)))
    with pytest.raises(es.InputError, match="base-2"):
        es.evaluate(FRAME.rename(columns={"score": "log2_lr"}))


def test_costs_alone_leave_the_prior_of_cavg_at_a_half():
    _, y, logs = blobs()
    frame = pd.DataFrame(logs, columns=list("abc")).assign(label=np.array(list("abc"))[y])
    (found,) = es.evaluate(frame, c_fa=9, bootstrap=0).to_dict()["cavg"]
    assert found == {"beta": 9, "cost": pytest.approx(es.metrics.cavg(logs, y, 9))}
