from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import evidstat as es
from support import blobs, by_class, codes_of, llr_frame, quiet

pytestmark = quiet
RANK = (
    "cllr",
    "cllr_min",
    "eer",
    "eer_empirical",
    "mean_min_dcf",
    "mean_act_dcf",
    "cllr_recalibrated",
)


def evaluate(data, **options):
    return es.evaluate(data, **{"bootstrap": 0} | options).to_dict()


def picked(figures, keys=RANK):
    return [figures[key] for key in keys]


def spoofed():
    scores = [4, 3, 1, -1, 2, -2, -3, -4, 2.5, 0, -0.5, -5]
    return pd.DataFrame({"score": scores, "label": np.repeat(["target", "nontarget", "spoof"], 4)})


def partitions():
    """Of each class, the women have a half and a third as many trials as the men."""
    women, men = (
        llr_frame(30, 40, 1, divergence=0.7).assign(sex="f"),
        llr_frame(60, 120, 2).assign(sex="m"),
    )
    copies = women.loc[women.index.repeat(np.where(women.label == "target", 2, 3))]
    return pd.concat([women, men]), pd.concat([copies, men])


def test_equalising_is_copying_the_smaller_partition(figures):
    frame, copied = partitions()
    frame.to_csv("s.csv", index=False)
    found = figures("evaluate", "s.csv", "--equalise=sex", "--preset=sre18", "--at-false-alarm=0.1")
    expected = evaluate(copied, p_target=[0.01, 0.005], at_false_alarm=0.1)
    keys = (*RANK, "misleading_targets", "misleading_nontargets", "dev_pav", "eer_threshold")
    assert_allclose(picked(found, keys), picked(expected, keys), rtol=1e-6)
    assert_allclose(
        found["at_false_alarm"][0]["miss_rate"], expected["at_false_alarm"][0]["miss_rate"]
    )
    assert "not-equalised" not in str(found["notices"])
    assert "not-equalised" in codes_of(es.evaluate(frame, preset="sre19", bootstrap=0))


def test_a_partition_without_targets_counts_for_false_alarms_only():
    frame = pd.DataFrame({"score": [1.0, -1, -1, -1, -1, 1, 1], "label": [1, 1, 0, 0, 0, 0, 0]})
    found = evaluate(frame.assign(a=list("xxxxyyy"), b=list("ppppppq")), equalise="a:b")
    assert_allclose([found["misleading_targets"], found["misleading_nontargets"]], [1 / 2, 1.5 / 3])


def test_equalised_intervals_and_tests_have_their_level():
    """A small partition with poor LLRs, and a large one with good LLRs. Both are calibrated."""
    runs = []
    for seed in range(60):
        parts = (
            llr_frame(40, 60, seed, 0.5).assign(part="a"),
            llr_frame(300, 500, 99 + seed, 3).assign(part="b"),
        )
        own = evaluate(pd.concat(parts), equalise="part", bootstrap=40, scale="ln")
        runs.append([own["cllr"], np.ptp(own["cllr_ci"]) / 4, own["calibration_test"]["pvalue"]])
    costs, errors, pvalues = np.transpose(runs)
    assert_allclose(errors.mean(), costs.std(), rtol=0.25)
    assert (pvalues < 0.05).mean() < 0.14


def test_more_classes_are_equalised_and_have_cavg_by_condition(cli):
    _, y, logs = blobs(3, 2, 60)
    frame = pd.DataFrame(logs, columns=list("abc")).assign(label=np.array(list("abc"))[y])
    frame["set"] = np.where(frame.index < 60, "short", "long")
    copied = pd.concat([frame, frame[:60]])
    found = evaluate(frame, equalise="set", by="set", p_target=[0.5, 0.1])
    keys = ("cllr", "accuracy", "mean_cavg", "cllr_recalibrated")
    assert_allclose(
        picked(found, keys), picked(evaluate(copied, p_target=[0.5, 0.1]), keys), rtol=1e-6
    )
    short = np.mean([es.metrics.cavg(logs[:60], y[:60], beta) for beta in (1, 9)])
    assert_allclose(found["by"][1]["mean_cavg"], short)
    frame.to_csv("s.csv", index=False)
    options = ("--by=set", "--p-target=0.5", "--p-target=0.1", "--bootstrap=0", "--no-report")
    text = cli("evaluate", "s.csv", *options).stdout
    assert all(part in text for part in ("Mean Cavg", "half of Cavg(1)", f"{short:.3f}"))


def test_calibrate_takes_operating_points_and_partitions(cli):
    frame, _ = partitions()
    result = es.calibrate(frame, methods="lda", preset="sre21", equalise="sex", bootstrap=0)
    again = frame.assign(score=result.evidence().llr("target", "nontarget"))
    expected = evaluate(again, preset="sre21", equalise="sex")
    assert_allclose(picked(result.to_dict()["methods"]["lda"]), picked(expected))
    assert all(
        part in str(result) for part in ("EER on the hull", "actDCF (p = 0.05)", "Mean minDCF")
    )


def test_spoofs_give_three_eers_and_both_costs(figures, cli):
    spoofed().to_csv("s.csv", index=False)
    words = ("evaluate", "s.csv", "--bootstrap=50")
    found = figures(*words, "--asv-rates", "0.02,0.02,0.5", "--require", "a_dcf<0.7")
    assert_allclose([found["a_dcf"], found["t_dcf"]], [0.645168, 0.769126], atol=1e-6)
    assert found["a_dcf_ci"][0] < found["a_dcf"] < found["a_dcf_ci"][1]
    assert [own["eer_empirical"] for own in (*found["pairs"], found)] == [0.25, 0.25, 0.25]
    assert "min a-DCF" in cli(*words).stdout
    two = figures(*words, "--nontarget=spoof", "--asv-rates=0.02,0.02,0.5")
    assert (two["counts"], two["a_dcf"], two["t_dcf"]) == (
        {"target": 4, "spoof": 4},
        None,
        found["t_dcf"],
    )


def test_the_other_classes_can_be_weighted():
    frame = spoofed()
    found = evaluate(frame, nontarget={"nontarget": 0.75, "spoof": 0.25})
    assert_allclose(
        picked(found), picked(evaluate(pd.concat([frame, frame[4:8], frame[4:8]]))), rtol=1e-6
    )
    _, y, logs = blobs(4, 2, 30)
    frame = pd.DataFrame(logs, columns=list("abcd")).assign(label=np.array(list("abcd"))[y])
    llr = logs[:, 1] - np.logaddexp(logs[:, 0], logs[:, 3]) + np.log(2)
    found = evaluate(frame, target="b", nontarget=["a", "d"])
    assert_allclose(found["cllr"], es.metrics.cllr(llr[y == 1], llr[y % 3 == 0]))


def test_an_attack_is_measured_against_all_bona_fide_trials(cli, figures):
    frame = llr_frame().replace({"target": "bonafide", "nontarget": "spoof"})
    frame["attack"] = np.where(frame.label == "spoof", np.resize(["A10", "A9"], 200), "-")
    frame.assign(codec=np.resize(list("xyz"), 200)).to_csv("s.csv", index=False)
    found = figures("evaluate", "s.csv", "--by=attack", "--by=codec:attack", "--bootstrap=0")["by"]
    by = {(own["column"], own["value"]): own for own in found}
    bona_fide, attack = frame.score[frame.attack == "-"], frame.score[frame.attack == "A9"]
    assert by["attack", "A9"]["eer"] == es.metrics.eer(bona_fide, attack)
    assert by["codec:attack", "y:A9"]["against_all"] == "bonafide"
    assert len(by) == 3 + 9
    text = cli("evaluate", "s.csv", "--by=attack", "--bootstrap=20", "--no-report").stdout
    assert "measured against all trials of bonafide" in text


@pytest.mark.parametrize("stream", [[], ["--stream"]])
def test_negate(cli, figures, stream):
    frame = llr_frame(200, 300)
    frame.assign(score=-frame.score).to_csv("s.csv", index=False)
    words = ("evaluate", "s.csv", "--bootstrap=20", *stream)
    assert "pass --negate score" in cli(*words, "--no-report").stderr
    found = figures(*words, "--negate=score", "--at-false-alarm=0.05")
    expected = evaluate(frame, at_false_alarm=0.05)
    keys = ("cllr", "eer", "mean_min_dcf", "mean_act_dcf")
    assert_allclose(picked(found, keys), picked(expected, keys))
    targets, nontargets = by_class(frame)
    assert_allclose(
        found["at_false_alarm"][0]["miss_rate"], (targets <= np.sort(nontargets)[-16]).mean()
    )
    assert (found["eer_empirical"] is None) == bool(stream)


def test_systems_are_ranked_by_paired_replicates():
    frame, rng = llr_frame(1000, 1000), np.random.default_rng(0)
    systems = {"score": frame.score * 9 + 30, "score_near": frame.score + rng.normal(0, 1.1, 2000)}
    result = es.evaluate(frame.assign(**systems), bootstrap=200, p_target=0.5)
    sharp, near = result.to_dict()["systems"].values()
    assert (result.best, sharp["eer_vs_best"], sharp["eer_vs_best_pvalue"]) == (
        "score_near",
        0,
        None,
    )
    assert near["eer_ci"][0] < sharp["eer_ci"][1]  # so unpaired intervals could not tell
    assert max(near["eer_vs_best_pvalue"], near["min_dcf_vs_best_pvalue"]) < 0.05
    assert len(str(result.summary(notes=False)).splitlines()) < 45


def test_a_key_that_mixes_subsets_is_warned_of():
    frame = llr_frame().assign(id=[f"u{k}" for k in range(200)], part=["eval", "progress"] * 100)
    files = {"data": frame[["id", "score"]], "key": frame[["id", "label", "part"]], "bootstrap": 0}
    assert "--where part=eval" in " ".join(es.evaluate(**files).warnings)
    assert "subsets-mixed" not in codes_of(es.evaluate(**files, where="part=eval"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--negate x", "not one of the scores"),
        ("--at-false-alarm 5", "share below 1"),
        ("--nontarget x", "not one of the labels"),
        ("--equalise x", "no column 'x' for --equalise"),
        ("--require t_dcf<1", "no measure 't_dcf' here"),
        ("--stream --equalise label", "cannot take --equalise"),
        ("--stream --nontarget spoof", "cannot take --nontarget"),
    ],
)
def test_refusals(cli, words, message):
    spoofed().to_csv("s.csv", index=False)
    assert message in cli("evaluate", "s.csv", *words.split(), status=2).stderr
    assert not Path("reports").exists()


def test_real_scores(data):
    air = evaluate(data / "asvspoof19-air.txt.gz", negate="V4", by="V2", preset="asvspoof5")
    (worst,) = (own["eer"] for own in air["by"] if own["value"] == "A17")
    assert_allclose(
        [air["eer"], worst, air["mean_min_dcf"]], [0.021418, 0.091596, 0.051856], atol=1e-6
    )
    sasv = evaluate(data / "sasv-eval.csv.gz", score="asv_score")
    found = [own[key] for key in ("eer", "eer_empirical") for own in (*sasv["pairs"], sasv)]
    expected = [0.016310, 0.307324, 0.237469, 0.016385, 0.307484, 0.238362, 0.550121]
    assert_allclose([*found, sasv["a_dcf"]], expected, atol=1e-6)
