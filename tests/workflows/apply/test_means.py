"""Several scores of one case: combined, searched, or left apart."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import evidstat as es
from support import blob_frame, llr_frame, quiet, refused, words

pytestmark = quiet
RECORDINGS = pd.DataFrame(
    {
        "case": "V-1",
        "questioned": np.repeat(["Q1", "Q2"], 2),
        "known": ["K1", "K2"] * 2,
        "score": [2, 1, 3, 0.5],
    }
)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("means") / "model.json"
    es.calibrate(llr_frame(400, 400), methods="lda", bootstrap=20, save=path)
    return es.load(path)


def search(model, scores, **options):
    frame = pd.DataFrame(
        {"trace": "T", "suspect": [f"S{k}" for k in range(len(scores))], "score": scores}
    )
    return es.apply(model, frame, search="trace", **options)


def test_combined_comparisons_give_their_geometric_mean(model):
    singly = es.apply(model, RECORDINGS).log10_lr
    (found,) = es.apply(model, RECORDINGS, combine="case", interval=True, prior=[1, 1]).itertuples()
    assert_allclose([found.log10_lr, found.comparisons], [singly.mean(), 4])
    assert_allclose(found.posterior_target, 1 / (1 + 10**-found.log10_lr))
    assert found.log10_lr_low < found.log10_lr < found.log10_lr_high
    by_known = es.apply(model, RECORDINGS[::-1], combine=["case", "known"])
    assert by_known.columns[:3].tolist() == ["case", "known", "log10_lr"]
    assert_allclose(by_known.log10_lr, singly.groupby(RECORDINGS.known).mean()[::-1])


def test_a_mean_has_the_doubts_of_its_parts_and_its_own(model):
    found = es.apply(model, RECORDINGS.assign(score=[2, 1, 500, 1]), combine="questioned")
    assert found.withheld.tolist() == ["", "out-of-range"]
    found = es.apply(model, RECORDINGS.assign(score=[4, -3, 2, 1]), combine="questioned")
    assert ["point clearly both ways" in text for text in found.statement] == [True, False]


def test_more_classes_combine_the_lr_of_two_sides():
    frame = blob_frame()
    fit, rows = es.lda("kind ~ .", frame), frame[:9:3].assign(pair="P")
    found = es.apply(fit, rows, combine="pair", target="ash", unbounded=True)
    assert_allclose(
        found.log10_lr, es.apply(fit, rows, target="ash", unbounded=True).log10_lr.mean()
    )


def test_a_search_is_one_piece_of_evidence(model):
    found = search(model, [0.5, 3, -1, 0.5, -2])
    assert (found["rank"].tolist(), set(found.candidates)) == ([2, 1, 4, 2, 5], {5})
    logs = np.r_[found.log10_lr * np.log(10), 0]
    evidence = es.Evidence.from_log_likelihoods(logs[None], [*found.suspect, "another"])
    merged = evidence.merge({"one": list(found.suspect), "another": "another"})
    assert_allclose(found.log10_lr_any, merged.llr("one", "another")[0] / np.log(10))
    assert "ranks 1 of the 5 that were searched" in found.statement[1]
    assert "if one of the 5 candidates" in found.statement_any[0]


def test_chance_gives_as_many_hits_as_is_said(model):
    others = llr_frame(2, 4000, seed=3).query("label == 'nontarget'").score
    found = search(model, np.r_[0.5, 1.5, others])
    assert_allclose(found.chance_hits[:2], [(others > 0.5).sum(), (others > 1.5).sum()], rtol=0.3)


def test_a_mean_of_bounded_lrs_never_points_the_wrong_way(model):
    (low, high), hit = 10 ** np.array(model.frozen_.elub_log10), model.range_[1, 0]
    count = int(2 * high)
    found = search(model, [hit, *[-6] * count])
    assert (
        (high + count * low) / (count + 1)
        < 1
        < 10 ** search(model, found.score, unbounded=True).log10_lr_any[0]
    )
    assert found.log10_lr_any[0] == 0
    assert "validation is too small" in found.statement_any[0]
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"trace": rng.integers(60, size=300), "score": rng.normal(-2, 3.5, 300).clip(-9, 9)}
    )
    held = es.apply(model, frame, search="trace")
    lrs = (
        10
        ** es.apply(
            model, frame.assign(score=frame.score.clip(*model.range_[:, 0])), unbounded=True
        ).log10_lr
    )
    free, capped = (
        each.groupby(frame.trace).transform("mean") for each in (lrs, lrs.clip(upper=high))
    )
    assert_allclose(10**held.log10_lr_any, np.maximum(capped, np.where(free > 1, 1, low)))


def test_a_sum_has_no_floor_inside_it_and_says_when_it_is_at_a_bound(model):
    low, high = model.frozen_.elub_log10
    least, greatest = model.range_[:, 0]
    weak = search(model, [0, *[least] * 29])
    assert_allclose(weak.log10_lr_any, search(model, weak.score, unbounded=True).log10_lr_any)
    assert weak.log10_lr[1] == low < weak.log10_lr_any[0]
    assert "The evidence is about" in weak.statement_any[0]
    for score, bound in ((least, low), (greatest, high)):
        found = search(model, [score] * 3)
        assert_allclose(found.log10_lr_any, bound)
        assert "The evidence is at least" in found.statement_any[0]


def test_a_sum_over_more_classes_is_held_where_one_comparison_is():
    frame = blob_frame(gap=9)
    fit, rows = es.lda("kind ~ .", frame), frame[frame.kind != "ash"]
    found = es.apply(fit, rows.assign(trace="T"), search="trace", target="ash")
    assert_allclose(found.log10_lr_any, -np.log10(101))


def test_candidates_can_have_several_comparisons(model):
    found = es.apply(model, RECORDINGS, search="case", combine="known")
    assert (found["rank"].tolist(), found.comparisons.tolist()) == ([1, 2], [2, 2])
    assert_allclose(found.log10_lr_any, np.log10((10**found.log10_lr).mean()))


def test_one_withheld_candidate_withholds_the_search(here, model):
    found = search(model, [1, 500, 0], report="out")
    assert (found.withheld.tolist(), set(found.withheld_any)) == (
        ["", "out-of-range", ""],
        {"out-of-range"},
    )
    page = words("out/case-T.html")
    assert "The search as a whole withheld" in page
    assert "S1 500 withheld" in page


def test_rows_of_one_case_share_a_report_and_a_warning(cli, model):
    es.save(model, "m.json")
    pd.concat([RECORDINGS, RECORDINGS[:1].assign(case="V-2")]).to_csv("r.csv", index=False)
    said = cli("apply", "m.json", "r.csv", "--report=apart").stderr
    assert "the case 'V-1'. They are not independent, so do not multiply" in said
    assert "Wrote 2 case reports" in said
    assert "must not be multiplied" in words("apart/case-V-1.html")
    assert (
        "multiply" not in cli("apply", "m.json", "r.csv", "--combine=case", "--report=one").stderr
    )
    assert all(text in words("one/case-V-1.html") for text in ("average over 4", "Q2 K2 0.5"))


def test_a_long_search_is_printed_in_part(here, model):
    search(model, np.linspace(-6, 3, 200), report="out")
    page = words("out/case-T.html")
    assert all(text in page for text in ("The best candidate: S199", "first 30 of 200", "S0 -6.0"))


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (RECORDINGS, {"combine": "pair"}, "no column 'pair' for --combine"),
        (RECORDINGS, {"search": "score"}, "is a score"),
        (RECORDINGS.assign(known=["K1", "", "K1", "K2"]), {"combine": "known"}, "row 2.*empty"),
        (RECORDINGS.assign(case=list("AABB")), {"combine": "known"}, "row 3.*another case"),
        (RECORDINGS.assign(case=["A", "A", "NA", "A"]), {"combine": "known"}, "row 3.*Fill it in"),
        (RECORDINGS, {"prior": "target=1,nontarget=4,target=9"}, "one positive share for each"),
        (RECORDINGS, {"search": "questioned", "target": "nontarget"}, "must be for 'target'"),
        (RECORDINGS, {"search": "questioned", "prior": [1, 1]}, "--prior"),
        (RECORDINGS, {"fragments": True}, "for a model of measurements"),
        (RECORDINGS, {"combine": "case", "submit": "s.csv"}, "cannot take --combine"),
    ],
)
def test_refusals(here, model, frame, options, message):
    with refused(message):
        es.apply(model, frame, **options)


def test_a_failed_comparison_points_neither_way(here):
    frame = llr_frame(400, 400)
    es.calibrate(frame.assign(score=frame.score + 5), methods="lda", bootstrap=20, save="m.json")
    rows = pd.DataFrame({"pair": "A", "score": ["9", "FTA"]})
    (found,) = es.apply("m.json", rows, combine="pair", failure="FTA").itertuples()
    assert found.withheld == "comparison-failed"
    assert "both ways" not in found.statement


def test_many_rows_of_one_case_keep_the_basis_of_their_lrs(here, model):
    def page(rows):
        frame = pd.DataFrame({"case": "A", "score": np.linspace(0, 4.5, rows)})
        es.apply(model, frame, report=f"out{rows}")
        return words(f"out{rows}/case-A.html")

    assert "cannot support more" in page(2)
    assert "cannot support more" in page(12)


@pytest.mark.parametrize("scores", [[1, 500, 0], [100, 500, -300]])
def test_nobody_is_named_or_ranked_in_a_withheld_search(here, model, scores):
    found = search(model, scores, report="out")
    assert found[["rank", "chance_hits", "log10_lr_any"]].isna().all(axis=None)
    for text in (*found.statement, words("out/case-T.html")):
        assert not re.search("best candidate|ranks|Rank", text)


@pytest.mark.parametrize("hp", ["Adams spoke", "it was Mr X", "s1 spoke"])
def test_one_persons_name_never_words_another_candidate(here, model, hp):
    frame = pd.DataFrame({"trace": "T", "suspect": ["s0", "s1"], "score": [1, 3]})
    found = es.apply(model, frame, search="trace", hp=hp, hd="another man spoke", report="out")
    assert "this candidate is the source" in found.statement[1]
    assert hp not in " ".join([*found.statement, *found.statement_any])
    assert words("out/case-T.html").count(hp) == 1


def test_a_search_keeps_propositions_that_name_nobody(model):
    found = search(model, [1, 3], hp="the suspect spoke", hd="another Dutch man spoke")
    assert "if the suspect spoke, rather than if another Dutch man spoke" in found.statement[1]
    assert "one of the 2 candidates" in found.statement_any[1]
    found = search(model, [1, 3], hp="one of the prisoners spoke", hd="none of them spoke")
    assert "this candidate is the source" in found.statement[1]
    assert "if one of the prisoners spoke, rather than" in found.statement_any[1]
    assert (
        "computed is how much more probable the evidence is if one of the 2"
        in found.statement_any[1]
    )


@pytest.mark.parametrize(("score", "first"), [(3, "the same source"), (-3, "different sources")])
def test_the_result_says_what_was_computed_beside_the_examiners_words(here, model, score, first):
    frame = pd.DataFrame({"case": ["A"], "score": [score]})
    found = es.apply(model, frame, hp="he broke in", hd="he did not", report="out")
    computed = f"What was computed is how much more probable the evidence is if the items have {first} than"
    assert computed in found.statement[0]
    assert computed in words("out/case-A.html").partition("The case and its propositions")[0]
    assert "computed" not in es.apply(model, frame).statement[0]


def test_ids_that_contradict_a_mean_bring_a_caution(model):
    frame = RECORDINGS.assign(suspect=["Ash", "Birch"] * 2)
    assert "different persons" in es.apply(model, frame, combine="case").statement[0]
    assert "another candidate" in es.apply(model, frame, search="case").statement_any[0]
    both = es.apply(model, frame, search="case", combine="suspect")
    assert not {"persons", "another"} & set(
        " ".join([*both.statement, *both.statement_any]).split()
    )
    swapped = RECORDINGS.assign(speaker_a=["x", "y"] * 2, speaker_b=["y", "x"] * 2)
    assert "different persons" not in es.apply(model, swapped, combine="case").statement[0]


def test_a_search_says_that_candidates_were_dropped(model):
    assert "left out" in search(model, [1, np.nan, 0], drop_missing=True).statement_any[0]
    assert "left out" not in search(model, [1, 0], drop_missing=True).statement_any[0]


def test_a_star_joins_all_the_rows_of_a_case(model):
    rows = RECORDINGS.drop(columns="case")
    for option in ("combine", "search"):
        found, expected = (
            es.apply(model, rows, **{option: "*"}),
            es.apply(model, RECORDINGS, **{option: "case"}),
        )
        assert found.statement.tolist() == expected.statement.tolist()
    assert len(es.apply(model, RECORDINGS.assign(case=list("AABB")), combine="*")) == 2
    assert "left out: K2" in es.apply(model, rows, combine="*", where="known=K1").statement.iloc[0]
    with refused("a search would have one candidate"):
        es.apply(model, rows.assign(suspect=list("ABCD")), search="suspect")
