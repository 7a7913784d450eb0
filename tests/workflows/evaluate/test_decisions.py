"""Error rates at a threshold, the AUC, searches, and rates that the trials are too few to show."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

import evidstat as es
from support import codes_of, llr_frame, quiet, speaker_trials, words

pytestmark = quiet


def evaluate(data, **options):
    return es.evaluate(data, **{"bootstrap": 0} | options)


def attacks(seed):
    rng = np.random.default_rng(seed)
    kind = rng.choice(["", "mask", "print"], 900)
    score = rng.normal(np.select([kind == "", kind == "mask"], [2, 0.5], -2)).round(2)
    return pd.DataFrame(
        {"label": np.where(kind == "", "bonafide", "spoof"), "kind": kind, "score": score}
    )


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda x: x, {}),
        (lambda x: -x, {"negate": "score"}),
        (np.exp, {"scale": "lr"}),
        (lambda x: 1 / (1 + np.exp(-x)), {"scale": "prob", "prevalence": 0.2}),
    ],
)
def test_a_threshold_is_on_the_files_own_scale_and_accepts_what_ties_with_it(change, options):
    frame = attacks(0)
    at = float(np.sort(frame.score)[500])
    accepted = (frame.score >= at).groupby(frame.kind).mean()
    changed = frame.assign(score=change(frame.score))
    value = changed.score[frame.score == at].iloc[0]
    found = evaluate(changed, threshold=value, by="kind", **options).to_dict()
    miss, false_alarm = 1 - accepted[""], (frame.score >= at)[frame.label == "spoof"].mean()
    keys = "threshold", "miss_rate", "false_alarm_rate", "hter", "worst_false_alarm_rate"
    expected = value, miss, false_alarm, (miss + false_alarm) / 2, accepted["mask"]
    assert_allclose([found["at_threshold"][key] for key in keys], expected)
    assert found["at_threshold"]["worst"] == {"column": "kind", "value": "mask"}


def test_each_system_gets_its_own_threshold_from_development_trials():
    development, test = (
        frame.assign(distance=5 - 2 * frame.score) for frame in map(attacks, (0, 1))
    )
    result = evaluate(test, threshold_from=development, negate="distance", require="miss_rate<0.3")
    first, second = (system["at_threshold"] for system in result.to_dict()["systems"].values())
    assert first["threshold"] == pytest.approx(
        evaluate(development, score="score").to_dict()["eer_threshold"]
    )
    assert (second["threshold"], second["hter"]) == pytest.approx(
        (5 - 2 * first["threshold"], first["hter"])
    )
    assert result.passed
    assert "distance ≤" in str(result)
    assert "threshold-not-held-out" in codes_of(
        evaluate(test, threshold_from=test, negate="distance")
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 1, "threshold_from": attacks(1)}, "but not both"),
        ({"threshold_from": attacks(1)[["score"]]}, "its own labels"),
        ({"threshold": float("nan")}, "not a number"),
        ({"search": "nothing"}, "no column"),
        ({"search": "kind"}, "blank"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(es.InputError, match=message):
        evaluate(attacks(0), **options)


@pytest.mark.parametrize("digits", [0, 4])
def test_the_auc_is_scikit_learns_with_ties_and_weights(digits):
    frame = speaker_trials().round({"score": digits})
    is_target = frame.label == "target"
    assert evaluate(frame, score="score").to_dict()["auc"] == pytest.approx(
        roc_auc_score(is_target, frame.score)
    )
    weights = 1 / frame.groupby(["label", "room"]).score.transform("size")
    found = evaluate(frame, score="score", equalise="room").to_dict()["auc"]
    assert found == pytest.approx(roc_auc_score(is_target, frame.score, sample_weight=weights))


def test_the_aucs_interval_is_as_wide_as_delongs_and_wider_for_shared_sources():
    frame = llr_frame(300, 500, divergence=1).assign(speaker=np.arange(800))
    wins = (
        frame.score[frame.label == "target"].to_numpy()[:, None]
        > frame.score[frame.label != "target"].to_numpy()
    )
    error = np.sqrt(wins.mean(axis=1).var() / 300 + wins.mean(axis=0).var() / 500)
    copied = pd.concat([frame] * 9)
    for trials, source, factor in (
        (frame, False, 1),
        (copied, "speaker", 1),
        (copied, False, 1 / 3),
    ):
        low, high = evaluate(trials, score="score", source=source, bootstrap=400).to_dict()[
            "auc_ci"
        ]
        assert high - low == pytest.approx(2 * 1.96 * error * factor, rel=0.12)


def searches(traces=80, candidates=40):
    rng, (probe, gallery) = (
        np.random.default_rng(0),
        np.divmod(np.arange(traces * candidates), candidates),
    )
    score = rng.normal(2.5 * (probe == gallery)).round(1)
    return pd.DataFrame(
        {"probe": [f"p{k}" for k in probe], "gallery": [f"p{k}" for k in gallery], "score": score}
    )


def test_ranks_and_the_open_set_by_their_definitions(here):
    frame = searches().sample(frac=1, random_state=0)
    result = evaluate(frame, label="probe=gallery", search="probe", out="out")
    found, mates = result.to_dict()["identification"], frame[frame.probe == frame.gallery]
    ranks = frame.groupby("probe").score.rank(method="max", ascending=False)[mates.index]
    assert_allclose(
        [found[f"rank_{k}"] for k in (1, 5, 10)], [(ranks <= k).mean() for k in (1, 5, 10)]
    )
    assert (found["searches"], found["without_mate"]) == (80, 40)
    false_hits = frame[~frame.probe.isin(mates.probe)].groupby("probe").score.max().sort_values()
    missed = 1 - ((ranks == 1) & (mates.score > false_hits.iloc[-5])).mean()
    assert found["open_set"] == [{"false_hit_rate": 0.1, "miss_rate": pytest.approx(missed)}]
    assert "Misses against false hits" in words("out/report.html")
    assert pd.read_csv("out/figures/ranks.csv").mates_found.iloc[-1] == 1
    assert Path("out/figures/open-set.csv").exists()


def test_a_symmetric_matrix_is_searched_along_both_edges():
    rng, ids = np.random.default_rng(0), [f"r{k}" for k in range(20)]
    points = rng.normal(size=(10, 3)).repeat(2, axis=0) + rng.normal(0, 0.5, (20, 3))
    scores = -np.linalg.norm(points - points[:, None], axis=2)
    key = pd.DataFrame({"recording": ids, "speaker": [f"s{k // 2}" for k in range(20)]})
    found = evaluate(pd.DataFrame(scores, ids, ids), key=key, search="row").to_dict()[
        "identification"
    ]
    nearest = np.argsort(-scores, axis=1)[:, 1]
    assert (found["searches"], found["candidates"]) == (20, [19, 19])
    assert found["rank_1"] == pytest.approx(np.mean(nearest // 2 == np.arange(20) // 2))


def test_a_dropped_mate_is_not_passed_over_in_silence():
    frame = searches(40)
    frame.loc[0, "score"] = np.nan
    result = evaluate(frame, label="probe=gallery", search="probe", drop_missing=True)
    assert "search-lacks-rows" in codes_of(result, "warning")


@pytest.mark.parametrize(
    ("rule", "options", "needed"),
    [
        ("miss_rate<0.9", {"at_false_alarm": 0.001}, "3,000"),
        ("eer<1%", {}, "300"),
        ("misleading_nontargets<=0.5%", {}, "600"),
        ("false_alarm_rate<0.001", {"threshold": 0}, "3,000"),
        ("accuracy>0.999", {}, "3,000"),
    ],
)
def test_a_rate_that_the_trials_cannot_show_fails_and_says_how_many_it_needs(rule, options, needed):
    few = evaluate(llr_frame(100, 200, divergence=60), require=rule, **options)
    assert not few.passed
    assert f"which needs {needed}" in few.to_dict()["requirements"][0]["shortfall"]
    assert evaluate(llr_frame(3000, 3000, divergence=60), require=rule, **options).passed


def test_the_faces_of_bssr1(data):
    found = evaluate(
        data / "bssr1-face.csv.gz", search="row", failure=-1, failures="reject"
    ).to_dict()
    assert_allclose(
        [found["eer"], found["auc"], found["identification"]["rank_1"]],
        [0.043207, 0.989089, 0.883946],
        atol=1e-6,
    )
