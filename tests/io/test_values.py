"""Values that are not what they seem: failures, counts, probabilities and class scores."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

import evidstat as es
from support import blobs, by_class, codes_of, llr_frame, quiet, read, refused, saved

pytestmark = quiet
FRAME = llr_frame(200, 400)
FAILED = FRAME.index % 20 == 0
_, CODES, LOGS = blobs()
NAMES = np.array(["ash", "birch", "cedar"])
TRUE_COST = -np.log2(softmax(LOGS, axis=1)[np.arange(300), CODES]).mean()


def judged(frame, **options):
    return es.evaluate(frame, bootstrap=0, **options)


def said(result, code):
    return next(notice.text for notice in result.notices if notice.code == code)


def by_name(values, form="{}"):
    return pd.DataFrame(values, columns=map(form.format, NAMES)).assign(label=NAMES[CODES])


@pytest.mark.parametrize("code", [-999, -15, 99, 3.4028235e38])
def test_a_shared_far_value_is_named_and_its_advice_drops_it(figures, code):
    file = saved(FRAME.assign(score=FRAME.score.mask(FAILED, code)).to_csv(index=False))
    advice = said(read(file), "maybe-failures").rpartition("pass ")[2].removesuffix(".")
    for more in [], ["--stream"]:
        found = figures("evaluate", file, *advice.split(), *more)
        assert found["cllr"] == pytest.approx(es.metrics.cllr(*by_class(FRAME[~FAILED])))
        assert found["failures"] == FRAME.label[FAILED].value_counts().to_dict()
        assert not {"maybe-failures", "dropped-unequally"} & {n["code"] for n in found["notices"]}


def test_two_codes_are_both_named():
    codes = FRAME.score.mask(FAILED, -998).mask(FRAME.index % 20 == 1, -999)
    assert "--failure -999 --failure -998" in said(
        read(FRAME.assign(score=codes)), "maybe-failures"
    )


@pytest.mark.parametrize(
    "scores",
    [
        FRAME.score.clip(-2, 2),
        FRAME.score.round(),
        (FRAME.score / 3).round() ** 3,
        expit(9 * FRAME.score),
    ],
)
def test_limits_and_coarse_scales_are_no_failures(scores):
    assert "maybe-failures" not in codes_of(read(FRAME.assign(score=scores)))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("cell", "options"), [("FTA", {"failure": "FTA"}), ("", {}), ("77", {"failure": 77})]
)
def test_a_rejection_is_below_every_threshold(here, sign, cell, options):
    file = saved(
        FRAME.assign(score=(sign * FRAME.score).astype(str).mask(FAILED, cell)).to_csv(index=False)
    )
    found = judged(
        file, failures="reject", negate=["score"] if sign < 0 else None, **options
    ).to_dict()
    rejected = by_class(FRAME.assign(score=FRAME.score.mask(FAILED, -1e9)))
    assert found["eer"] == pytest.approx(es.metrics.eer(*rejected))
    assert sum(found["failures"].values()) == FAILED.sum()


def test_bare_files_count_their_failures():
    targets, others = (pd.DataFrame({"score": np.r_[side, -99]}) for side in by_class(FRAME))
    found = es.evaluate(targets=targets, nontargets=others, failure=-99, bootstrap=0).to_dict()
    assert (found["failures"], found["counts"]["target"]) == ({"target": 1, "nontarget": 1}, 200)


def test_rows_dropped_from_one_class_bring_a_warning():
    result = judged(
        FRAME.assign(score=FRAME.score.mask((FRAME.label == "target") & (FRAME.score < 1))),
        drop_missing=True,
    )
    assert "0 of 'nontarget'" in said(result, "rows-dropped")
    assert "--failures reject" in said(result, "dropped-unequally")


@pytest.mark.parametrize("name", ["score", "rating"])
def test_a_row_can_stand_for_many(name):
    trials = FRAME.assign(**{name: (FRAME.score / 2).round().clip(-2, 2)})[[name, "label"]]
    table = trials.value_counts().rename("zq").reset_index()
    assert "--count zq" in said(read(table), "maybe-counts")
    counted, whole = judged(table, count="zq"), judged(trials).to_dict()
    assert not {"maybe-counts", "repeated-trials"} & codes_of(counted)
    assert [counted.to_dict()[key] for key in ("counts", "eer")] == [whole["counts"], whole["eer"]]
    assert "maybe-counts" not in codes_of(read(trials.assign(zq=trials.index % 9)))
    with pytest.raises(es.InputError, match="slip"):
        read(table.assign(label=table.label.mask(table.index == 0, "#REF!")), count="zq")
    for wrong, refusal in (0.5, "no count"), (-1, "no count"), (1e12, "counted_trials"):
        with pytest.raises(es.InputError, match=refusal):
            read(table.assign(zq=wrong), count="zq")


def test_class_columns_that_are_not_logs_are_never_read_so_in_silence():
    shares = softmax(LOGS, axis=1)
    assert judged(by_name(100 * shares)).to_dict()["cllr"] == pytest.approx(TRUE_COST)
    open_shares = shares * np.random.default_rng(0).uniform(0.3, 0.8, (300, 1))
    with refused("--scale prob"):
        judged(by_name(open_shares))
    assert judged(by_name(open_shares), scale="prob").to_dict()["cllr"] == pytest.approx(TRUE_COST)
    assert "--scale lr" in said(judged(by_name(100 * open_shares)), "maybe-probabilities")
    fitted = es.calibrate(by_name(open_shares), methods="lda", bootstrap=0)
    assert "--scale prob" in said(fitted, "maybe-probabilities")


def test_probabilities_are_matched_to_classes_by_any_affix():
    found = judged(by_name(softmax(LOGS, axis=1), ".pred_{}").iloc[:, ::-1])
    assert found.to_dict()["cllr"] == pytest.approx(TRUE_COST)


def test_the_advice_on_unnamed_class_columns_is_their_order():
    frame = pd.DataFrame(LOGS[:, [2, 0, 1]], columns=["p", "q", "r"]).assign(label=NAMES[CODES])
    for options in {}, {"target": "ash"}:
        with refused('--classes "cedar,ash,birch"'):
            judged(frame, **options)
    assert judged(frame, classes="cedar,ash,birch").to_dict()["cllr"] == pytest.approx(TRUE_COST)
    for wrong in "cedar,ash", "cedar,ash,ash", "cedar,ash,elm":
        with refused("--classes"):
            judged(frame, classes=wrong)
    logits = pd.DataFrame({"p": -FRAME.score / 2, "q": FRAME.score / 2, "label": FRAME.label})
    assert '--classes "nontarget,target"' in said(judged(logits), "looks-reversed")
    assert judged(logits, classes=["nontarget", "target"]).to_dict()["cllr"] == pytest.approx(
        es.metrics.cllr(*by_class(FRAME))
    )


def test_a_class_with_no_column_is_named():
    frame = by_name(LOGS).drop(columns="cedar")
    with refused(r"'cedar' has none.*--target ash --score ash"):
        judged(frame, target="ash")
    assert judged(frame, where="label!=cedar", target="ash").classes == ["ash", "birch"]


def test_a_prior_is_noticed_and_taken_out():
    frame = llr_frame(100, 1900)
    true_cost = es.metrics.cllr(*by_class(frame))
    posteriors = frame.assign(score=expit(frame.score + np.log(0.05 / 0.95)))
    assert "--prevalence target=0.05" in said(judged(posteriors, scale="prob"), "maybe-prevalence")
    assert "maybe-prevalence" not in codes_of(
        judged(frame.assign(score=expit(frame.score)), scale="prob")
    )
    for prior in 0.05, "0.05", "nontarget=0.95", {"target": 0.05, "nontarget": 0.95}:
        assert judged(posteriors, prevalence=prior).to_dict()["cllr"] == pytest.approx(true_cost)
    raw = es.calibrate(posteriors, scale="prob", prevalence=0.05, methods="lda", bootstrap=0)
    assert raw.to_dict()["methods"]["raw"]["cllr"] == pytest.approx(true_cost)
    for wrong in 0, 5, "often", "spoof=0.1", ["target=0.1", "nontarget=0.1"]:
        with refused("--prevalence"):
            judged(posteriors, prevalence=wrong)


def test_a_prior_of_several_classes_is_taken_out():
    posteriors = by_name(softmax(LOGS + np.log([0.7, 0.2, 0.1]), axis=1))
    assert_allclose(
        judged(posteriors, prevalence=["ash=0.7", "birch=0.2"]).to_dict()["cllr"], TRUE_COST
    )


def test_a_code_just_clear_of_the_scores_is_named_and_a_limit_never():
    for seed in range(20):
        frame = llr_frame(300, 900, seed)
        similarity = 0.5 + frame.score / 25
        assert "maybe-failures" not in codes_of(read(frame.assign(score=similarity.clip(0.4, 0.6))))
    failed = (similarity - similarity.min() + 0.11).mask(frame.index % 30 == 0, 0)
    assert "--failure 0" in said(read(frame.assign(score=failed)), "maybe-failures")


def test_a_word_among_scores_is_advised_as_a_failure():
    with refused("--failure FTA"):
        read(FRAME.assign(score=FRAME.score.astype(str).mask(FAILED, "FTA")))
