"""The presets, against each campaign's definitions, written out again here."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import evidstat as es
from evidstat.metrics.campaigns import CAMPAIGNS
from evidstat.workflows.options import _PRESETS
from support import codes_of, quiet

pytestmark = quiet
PARTITIONS = ["num_enroll_segs", "phone_num_match", "gender", "source_type"]
RATES = 0.02, 0.03, 0.6


def evaluate(data, **options):
    return es.evaluate(data, **{"bootstrap": 0} | options)


def sre_trials(rows=2000):
    rng = np.random.default_rng(0)
    is_target = rng.random(rows) < 0.3
    frame = pd.DataFrame({"targettype": np.where(is_target, "target", "nontarget")})
    for name, values in zip(
        PARTITIONS, ([1, 3], "NY", ["male", "female"], ["pstn", "voip"]), strict=True
    ):
        frame[name] = rng.choice(list(values), rows, p=[0.8, 0.2])
    shift = 3 * (frame.phone_num_match == "Y") + (frame.gender == "male")
    return frame.assign(LLR=rng.normal(np.where(is_target, 4, -4) + shift, 2.5))


def tandem_trials(rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    label = rng.choice(["target", "nontarget", "spoof"], rows, p=[0.2, 0.5, 0.3])
    attack = np.where(label == "spoof", rng.choice(["A01", "A02"], rows), "bonafide")
    asv = rng.normal(
        np.select([label == "target", attack == "A01", attack == "A02"], [3, 2.5, 0], -1)
    )
    cm = rng.normal(np.select([label == "target", label == "nontarget"], [2, 1], -1))
    return pd.DataFrame({"attack": attack, "label": label, "asv": asv, "cm": cm})


def t_dcf(frame, rates, year):
    miss, false_alarm, spoof = rates
    cuts, is_spoof = np.r_[frame.cm, np.inf][:, None], frame.label == "spoof"
    floor = 0.9405 * miss + 0.095 * false_alarm
    first, second = 0.9405 - floor, 0.5 * spoof
    misses, accepted = (
        (frame.cm[~is_spoof].to_numpy() < cuts),
        (frame.cm[is_spoof].to_numpy() >= cuts),
    )
    cost = (first * misses.mean(axis=1) + second * accepted.mean(axis=1)).min()
    return (
        cost / min(first, second) if year == 2019 else (floor + cost) / (floor + min(first, second))
    )


def a_dcf(frame, scores, threshold):
    accepted = pd.Series(np.asarray(scores) >= threshold).groupby(frame.label.to_numpy()).mean()
    return (
        0.9405 * (1 - accepted.target) + 0.095 * accepted.nontarget + 0.5 * accepted.spoof
    ) / 0.595


def test_the_help_names_every_preset():
    assert all(name in _PRESETS for name in CAMPAIGNS)


@pytest.mark.parametrize("more", [{}, {"equalise": PARTITIONS}])
def test_sre18_leaves_out_and_equalises_as_nist_does(more):
    frame = sre_trials()
    result = evaluate(frame, preset="sre18", **more)
    kept, costs = frame.query("targettype == 'target' or phone_num_match == 'N'"), []
    for beta in (99, 199):
        by_partition = kept.assign(accepted=np.log(beta) <= kept.LLR).groupby(
            ["targettype", *PARTITIONS]
        )
        accepted = by_partition.accepted.mean().groupby("targettype").mean()
        costs.append(1 - accepted.target + beta * accepted.nontarget)
    assert result.to_dict()["mean_act_dcf"] == pytest.approx(np.mean(costs))
    assert "trials-excluded" in codes_of(result)
    assert f"mean actDCF {np.mean(costs):.4f}" in " ".join(str(result).split())


def test_a_key_that_lacks_a_partition_is_pooled_and_says_so():
    result = evaluate(sre_trials().drop(columns="gender"), score="LLR", preset="sre18")
    assert "not-equalised" in codes_of(result)
    assert "other-partitions" in codes_of(evaluate(sre_trials(), preset="sre18", equalise="gender"))


def test_calibrate_and_a_later_check_follow_the_preset(here):
    frame = sre_trials()
    fitted = es.calibrate(frame, methods="lda", preset="sre18", bootstrap=0, save="m.json")
    checked, plain = evaluate(frame, model="m.json"), evaluate(frame, preset="sre18")
    assert fitted.run.counts == checked.run.counts == plain.run.counts
    assert checked.to_dict()["mean_min_dcf"] == pytest.approx(plain.to_dict()["mean_min_dcf"])
    assert len(evaluate(frame, model="m.json", p_target=0.5).points) == 1


@pytest.mark.parametrize(
    ("preset", "year"),
    [(None, 2021), ("asvspoof2019", 2019), ("asvspoof2021", 2021), ("asvspoof5", 2021)],
)
def test_each_t_dcf_takes_non_targets_as_bona_fide_and_names_its_year(preset, year):
    frame = tandem_trials()
    result = evaluate(frame, score="cm", asv_rates=RATES, preset=preset, by="attack", bootstrap=50)
    found = result.to_dict()
    assert (found["t_dcf"], found["t_dcf_year"]) == (pytest.approx(t_dcf(frame, RATES, year)), year)
    assert found["t_dcf_ci"][0] < found["t_dcf"] < found["t_dcf_ci"][1]
    assert f"t-DCF ({year})" in str(result)
    by = {row["value"]: row["t_dcf"] for row in found["by"]}
    assert by["A01"] == pytest.approx(t_dcf(frame[frame.attack != "A02"], RATES, year))
    assert by["spoof"] == pytest.approx(found["t_dcf"])


def test_leaving_the_non_targets_out_of_a_t_dcf_brings_a_warning():
    result = evaluate(tandem_trials(), score="cm", asv_rates=RATES, nontarget="spoof")
    assert "t-dcf-sides" in codes_of(result, "warning")


def test_the_speaker_systems_scores_give_its_rates_and_each_attacks():
    frame = tandem_trials()
    bona_fide = frame[frame.label != "spoof"].sort_values("asv")
    misses = (bona_fide.label == "target").cumsum() / (frame.label == "target").sum()
    false_alarms = (
        1 - (bona_fide.label == "nontarget").cumsum() / (frame.label == "nontarget").sum()
    )
    accepted = frame.asv >= bona_fide.asv[(misses - false_alarms).abs().idxmin()]
    shares, of_attack = accepted.groupby(frame.label).mean(), accepted[frame.attack == "A02"].mean()
    rates = 1 - shares.target, shares.nontarget, shares.spoof
    found = evaluate(frame, score="cm", asv=frame, by="attack").to_dict()
    assert_allclose(found["asv_rates"], rates)
    (second,) = (row["t_dcf"] for row in found["by"] if row["value"] == "A02")
    assert second == pytest.approx(
        t_dcf(frame[frame.attack != "A01"], (*rates[:2], of_attack), 2021)
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda frame: frame[frame.label != "spoof"], "needs one score and the classes"),
        (lambda frame: frame.assign(asv=-frame.asv), "do not rise"),
        (lambda frame: frame[["asv"]], "one score and a label"),
    ],
)
def test_a_wrong_speaker_file_is_refused(spoil, message):
    with pytest.raises(es.InputError, match=message):
        evaluate(tandem_trials(), score="cm", asv=spoil(tandem_trials()))


def test_the_actual_a_dcf_and_the_paired_tests():
    frame = tandem_trials()
    frame["both"] = np.minimum(frame.asv - 1, frame.cm)
    found = evaluate(frame, score=["asv", "both"], bootstrap=100).to_dict()["systems"]
    for name, system in found.items():
        assert system["act_a_dcf"] == pytest.approx(
            a_dcf(frame, frame[name], np.log(0.595 / 0.9405))
        )
        assert system["act_a_dcf_ci"][0] < system["act_a_dcf"] < system["act_a_dcf_ci"][1]
    assert found["both"]["a_dcf_vs_best"] == 0
    assert max(found["asv"][f"{key}_vs_best_pvalue"] for key in ("a_dcf", "act_a_dcf")) < 0.001


def test_calibrate_gives_the_a_dcf_of_what_it_would_submit(here):
    train, test = (tandem_trials(seed=seed).drop(columns="attack") for seed in (0, 1))
    options = {"methods": "lda", "preset": "asvspoof5", "bootstrap": 0, "require": "a_dcf<0.9"}
    found = es.calibrate(train, test=test, save="m.json", **options).to_dict()["methods"]["lda"]
    llr = es.apply("m.json", test, submit="out.csv").llr
    assert found["a_dcf"] == pytest.approx(
        min(a_dcf(test, llr, cut) for cut in llr[test.label == "target"])
    )
    assert found["act_a_dcf"] == pytest.approx(a_dcf(test, llr, np.log(0.595 / 0.9405)))


def test_weighted_misleading_rates_have_weighted_intervals():
    rng, rare = np.random.default_rng(0), np.arange(4000) % 20 == 0
    label = rng.integers(2, size=4000)
    frame = pd.DataFrame(
        {"llr": rng.normal(np.where(rare, -1, 3) * (2 * label - 1)), "label": label, "rare": rare}
    )
    result = evaluate(frame, equalise="rare", source=False)
    found = result.to_dict()
    (low, high), share = found["misleading"][0]["ci"], found["misleading_targets"]
    assert found["misleading"][0]["weighted_share"] == pytest.approx(share)
    assert 0.3 < low < share < high < 0.55


def test_ties_at_the_eer_are_named_where_asvspoofs_code_would_differ():
    frame = tandem_trials().query("label != 'nontarget'").replace({"target": "bonafide"})
    assert "ties-at-eer" not in codes_of(evaluate(frame, score="cm", preset="asvspoof2021"))
    coarse = frame.assign(cm=frame.cm.round()).sort_values("label").sort_values("cm", kind="stable")
    misses = (coarse.label == "bonafide").cumsum() / (coarse.label == "bonafide").sum()
    false_alarms = 1 - (coarse.label == "spoof").cumsum() / (coarse.label == "spoof").sum()
    theirs = ((misses + false_alarms) / 2)[(misses - false_alarms).abs().idxmin()]
    (said,) = (
        n
        for n in evaluate(coarse, score="cm", preset="asvspoof2021").notices
        if n.code == "ties-at-eer"
    )
    assert float(said.text.split("about ")[1][:6]) == pytest.approx(theirs, abs=0.002)


def test_lookups_fuse_an_utterances_score_and_split_by_a_speakers_metadata(here):
    frame = tandem_trials(600).assign(
        utterance=[f"u{k}" for k in range(600)], speaker=[f"s{k % 30}" for k in range(600)]
    )
    speakers = pd.DataFrame({"speaker": [f"s{k}" for k in range(30)], "sex": list("fm" * 15)})
    whole, options = (
        frame.merge(speakers),
        {"methods": "lda", "bootstrap": 0, "by": "sex", "score": ["asv", "cm"]},
    )
    joined = es.calibrate(
        frame.drop(columns="cm"), lookup=[frame[["utterance", "cm"]], speakers], **options
    )
    assert joined.to_dict()["methods"] == es.calibrate(whole, **options).to_dict()["methods"]


@pytest.mark.parametrize(
    ("system", "more", "cost"), [("rawgat", {}, 0.033539), ("air", {"negate": "V4"}, 0.055816)]
)
def test_the_published_t_dcf_of_2019(data, system, more, cost):
    scores, asv = data / f"asvspoof19-{system}.txt.gz", data / "asvspoof19-asv.txt.gz"
    found = evaluate(scores, asv=asv, preset="asvspoof2019", **more).to_dict()
    assert_allclose(
        [*found["asv_rates"], found["t_dcf"]], [0.024581, 0.024605, 0.760652, cost], atol=1e-6
    )


def test_the_tandem_costs_of_sasv(data):
    found = evaluate(data / "sasv-eval.csv.gz", score="cm_score", asv_rates="0.0188,0.0188,0.4607")
    assert found.to_dict()["t_dcf"] == pytest.approx(0.1237, abs=1e-4)
    options = {"methods": "logistic", "preset": "asvspoof5", "bootstrap": 0}
    fused = es.calibrate(data / "sasv-dev.csv", test=data / "sasv-eval.csv.gz", **options)
    assert fused.to_dict()["methods"]["logistic"]["a_dcf"] == pytest.approx(0.0340, abs=1e-4)


def said(result):
    return " ".join(str(result).split())


def test_sre18_reports_the_empirical_eer():
    frame = sre_trials().assign(**dict.fromkeys(PARTITIONS, "N"))
    targets, others = (frame.LLR[frame.targettype == c].to_numpy() for c in ("target", "nontarget"))
    cuts = frame.LLR.to_numpy()[:, None]
    misses, false_alarms = (targets < cuts).mean(axis=1), (others >= cuts).mean(axis=1)
    nearest = np.abs(misses - false_alarms).argmin()
    eer = (misses[nearest] + false_alarms[nearest]) / 2
    text = said(evaluate(frame, preset="sre18"))
    assert re.search(rf"As sre18 reports LLR: .* Empirical EER {eer:.4f}\.", text)


def test_vast_trials_alone_are_pooled_at_their_own_prior():
    frame = sre_trials().assign(data_source="vast")
    accepted = (np.log(19) <= frame.LLR).groupby(frame.targettype).mean()
    cost = 1 - accepted.target + 19 * accepted.nontarget
    assert f"As sre18 reports LLR: actDCF {cost:.4f};" in said(evaluate(frame, preset="sre18"))


@pytest.mark.parametrize("preset", CAMPAIGNS)
def test_only_a_preset_that_was_checked_claims_the_campaigns_figure(preset):
    frame = sre_trials().assign(source_type_match="Y", language_match="Y")
    text = said(evaluate(frame, preset=preset, score="LLR"))
    is_checked = preset in ("sre18", "asvspoof2019", "asvspoof2021", "asvspoof5")
    assert (f"As {preset} reports" in text) == is_checked
    assert ("not checked against a scorer" in text) != is_checked


def test_figures_that_depart_from_the_rules_are_not_the_campaigns():
    frame = sre_trials()
    for changed in (
        frame.drop(columns="gender"),
        frame.assign(subset=np.resize(["eval", "progress"], len(frame))),
    ):
        text = said(evaluate(changed, score="LLR", preset="sre18"))
        assert "As sre18" not in text
        assert "They are not its own figures" in text


def test_asvspoof5_leaves_out_dummies_and_scores_one_column():
    frame = tandem_trials(600).rename(columns={"cm": "cm-score"})
    frame["sasv-score"] = frame.asv + frame["cm-score"]
    frame["track_2_tag"] = np.where(frame.asv > 3, "dummy", "eval")
    real = frame[frame.track_2_tag == "eval"]
    least = min(a_dcf(real, real["sasv-score"], cut) for cut in real["sasv-score"])
    text = said(evaluate(frame, score=["cm-score", "sasv-score"], preset="asvspoof5"))
    assert re.findall(r"As asvspoof5 reports (\S+): min a-DCF (\d\.\d+)", text) == [
        ("sasv-score", f"{least:.4f}")
    ]


def test_a_subset_holds_for_the_speaker_scores_too(here):
    frame = tandem_trials()
    frame["subset"] = np.resize(["eval", "progress"], len(frame))
    frame["asv"] += 2 * (frame.subset == "progress") * (frame.label == "nontarget")
    frame = frame.assign(speaker="S1", utterance=[f"U{n}" for n in range(len(frame))])
    for name, columns in ("s.txt", ["asv"]), ("k.txt", ["attack", "label", "subset"]):
        frame[["speaker", "utterance", *columns]].to_csv(name, sep=" ", header=False, index=False)
    given = {"score": "cm", "where": "subset=eval", "preset": "asvspoof2021"}
    chosen = frame[frame.subset == "eval"]
    expected = evaluate(chosen, score="cm", asv=chosen).to_dict()["t_dcf"]
    for asv in {"asv": frame}, {"asv": "s.txt", "asv_key": "k.txt"}:
        assert evaluate(frame, **given, **asv).to_dict()["t_dcf"] == pytest.approx(expected)
    blind = evaluate(frame, **given, asv=frame[["label", "asv"]])
    assert "asv-not-selected" in codes_of(blind, "warning")
    assert blind.to_dict()["t_dcf"] != pytest.approx(expected)


def test_one_attack_keeps_the_speaker_systems_bona_fide_trials():
    frame = tandem_trials()
    asv = frame.assign(attack=frame.attack.replace("bonafide", "-"))
    found = evaluate(frame, score="cm", asv=asv, where="attack=A01,bonafide").to_dict()
    chosen = frame[frame.attack != "A02"]
    assert_allclose(
        found["asv_rates"], evaluate(chosen, score="cm", asv=chosen).to_dict()["asv_rates"]
    )


def test_the_shared_cases_give_the_scorers_figures(data):
    if not (folder := data.parent / "cases" / "campaigns").is_dir():
        pytest.skip("the campaigns' files are not here")
    found = evaluate(
        folder / "la21_cm_scores.txt",
        key=folder / "la21_cm_key.txt",
        asv=folder / "la21_asv_scores.txt",
        asv_key=folder / "la21_asv_key.txt",
        where="key.V8=eval",
        preset="asvspoof2021",
    )
    assert "As asvspoof2021 reports V2: min t-DCF (2021) 0.2304" in said(found)
    found = evaluate(folder / "sre18_scores.tsv", key=folder / "sre18_key.tsv", preset="sre18")
    assert "minDCF 0.4710; Empirical EER 0.0710." in said(found)
    found = evaluate(
        folder / "track2_eval.tsv",
        key=folder / "track2_full_key.txt",
        label="asv-label",
        score="sasv-score",
        preset="asvspoof5",
    )
    assert "min a-DCF 0.5858." in said(found)
