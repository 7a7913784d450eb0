"""Scores that are categories, and the method counts."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtr

import evidstat as es
from evidstat.core.sources import Sources
from evidstat.metrics.shared_sources import effective_sizes, effective_trials
from evidstat.validation.resampling import Resampler
from evidstat.workflows.example import conclusions_csv
from support import blob_frame, codes_of, quiet, refused, words

pytestmark = quiet
STUDY = pd.read_csv(io.StringIO(conclusions_csv()))
QUICK = {"score": "conclusion", "bootstrap": 20, "folds": 3}


def costs(result):
    return dict(zip(result.methods, result.tidy().cllr, strict=True))


def shares(frame, *by):
    return pd.crosstab([frame[name] for name in by], frame.label)


def test_a_likelihood_is_a_count_and_a_half_over_the_total_of_those():
    table = shares(STUDY, "conclusion") + 0.5
    expected = (table / table.sum()).pipe(lambda p: p["non-mated"] / p["mated"])
    model = es.Counts().fit(STUDY.conclusion, STUDY.label)
    assert_allclose(
        np.exp(model.evidence(expected.index.str.upper()).llr("non-mated", "mated")), expected
    )
    tidy = model.tidy().set_index("term")
    assert_allclose(tidy.estimate[expected.index], expected)
    assert "Identification" in str(model)
    with pytest.raises(es.InputError, match="no category 'Maybe'"):
        model.evidence(["Maybe"])


def test_intervals_cover_the_truth_where_examiners_and_items_differ():
    spread, covered = np.sqrt(1 + 0.7**2 + 0.5**2), []
    truth = ndtr((1.5 - 1) / spread) / ndtr((-1.5 - 1) / spread)
    item, examiner = np.indices((100, 30)).reshape(2, -1)
    for seed in range(60):
        rng, sign = np.random.default_rng(seed), np.where(item % 2, 1, -1)
        felt = 1.5 * sign + rng.normal(0, 0.7, 100)[item] + rng.normal(0, 0.5, 30)[examiner]
        said = np.where(felt + rng.normal(size=len(item)) > 1, "same", "unsure")
        low, high = es.Counts().fit(said, sign, np.c_[item, examiner]).tidy().iloc[0, -2:]
        covered.append(low < truth < high)
    assert np.mean(covered) > 0.9


def test_sources_of_two_kinds_never_match_and_are_each_resampled():
    numbered = STUDY.assign(
        examiner=STUDY.examiner.str[1:].astype(int), item=STUDY.item.str[1:].astype(int)
    )
    both = {"source": ["item", "examiner"], **QUICK}
    named, same_ids = (es.calibrate(frame, **both) for frame in (STUDY, numbered))
    assert same_ids.run.sources == 190
    pd.testing.assert_frame_equal(named.tidy(), same_ids.tidy())
    drawn = Resampler(named.trials.codes, named.trials.sources, 0).multiplicities()()
    assert (drawn[:150].sum(), drawn[150:].sum()) == (150, 40)

    item, examiner = np.indices((40, 5)).reshape(2, -1)
    logs, codes, ones = np.c_[examiner * 1.0, np.zeros(200)], item % 2, np.ones(200)
    sizes = effective_sizes(logs, codes, ones, Sources(item, examiner + 40, 45, crossed=True))
    assert (
        sizes[0, 1]
        == effective_trials(logs[codes == 0, :1], examiner[codes == 0], ones[:100])[0]
        == 5
    )


@pytest.mark.parametrize("source", ["item", ["examiner", "item"]])
def test_an_examiners_own_table_is_judged_on_new_items(source):
    result = es.calibrate(STUDY, condition="examiner", source=source, **QUICK)
    folds = STUDY.assign(fold=result.fold)
    assert (folds.groupby("item").fold.nunique() == 1).all()
    assert (folds.groupby("examiner").fold.nunique() == 3).all()
    assert costs(result)["counts"] < costs(result)["logistic"]
    assert "a known one on a new item" in " ".join(result.run.design)


def test_shuffled_labels_give_no_gain():
    labels = STUDY.groupby("item").label.first()
    shuffled = STUDY.assign(
        label=STUDY.item.map(labels.sample(frac=1, random_state=0).set_axis(labels.index))
    )
    assert (
        min(costs(es.calibrate(shuffled, condition="examiner", source="item", **QUICK)).values())
        > 0.98
    )


def test_from_a_study_to_a_case_report(here):
    result = es.calibrate(
        STUDY, condition="examiner", source="item", save="m.json", out="out", **QUICK
    )
    assert "Counts, and LRs for mated" in words("out/report.html")
    cases = pd.DataFrame(
        {
            "case": list("ABC"),
            "examiner": ["E03", "E03", "E99"],
            "conclusion": [" probably", "Likely", "Probably"],
        }
    )
    found = es.apply("m.json", cases, interval=True, unbounded=True, report="cases")
    assert found.withheld.tolist() == ["", "category-unseen", "condition-unseen"]
    assert np.isnan(found.log10_lr[1])

    pool, own = (
        shares(STUDY, "conclusion") + 0.5,
        shares(STUDY[STUDY.examiner == "E03"], "conclusion"),
    )
    table = own.reindex(pool.index, fill_value=0) + result.pool_weight * pool / pool.sum()
    first, second = (table / table.sum()).loc["Probably"]
    assert found.log10_lr[0] == pytest.approx(np.log10(first / second))
    assert found.log10_lr_low[0] < found.log10_lr[0] < found.log10_lr_high[0]
    assert f"{own.mated['Probably']} of {own.mated.sum()} comparisons" in words("cases/case-A.html")
    assert "conclusion=Probably" in str(es.inspect("m.json"))
    assert not es.evaluate(STUDY, model="m.json", source="item", bootstrap=20).drifted


def test_a_category_beside_numbers_and_for_three_classes(here):
    frame = blob_frame(3, 3, 200)
    frame = frame.assign(f3=pd.qcut(frame.f3, 4, labels=["low", "None", "mid", "high"]).astype(str))
    options = {"label": "kind", "bootstrap": 0, "folds": 3, "methods": "lda,logistic"}
    numbers, mixed = (
        es.calibrate(frame, score=s, **options) for s in (["f1", "f2"], ["f1", "f3", "f2"])
    )
    assert costs(mixed)["logistic"] < costs(numbers)["logistic"]
    es.calibrate(frame, score=["f1", "f3", "f2"], save="m.json", **options)
    found = es.apply(
        "m.json", frame[:3].assign(f3=["low", "odd", "low"], f1=[0, 0, 99]), target="ash"
    )
    assert found.withheld[1:].tolist() == ["category-unseen", "out-of-range"]
    assert_allclose(
        es.load("m.json").transform(frame[:5]), es.apply("m.json", frame[:5])[["ilr_1", "ilr_2"]]
    )
    alone = es.calibrate(frame, label="kind", score="f3", bootstrap=0)
    assert len(alone.to_dict()["categories"]) == 8


def test_a_combination_that_was_never_seen_is_withheld(here):
    frame = STUDY.assign(
        clear=np.where(
            STUDY.conclusion == "Inconclusive", "no", np.resize(["no", "so so"], len(STUDY))
        )
    )
    es.calibrate(frame, score=["conclusion", "clear"], use="counts", bootstrap=0, save="m.json")
    cases = pd.DataFrame({"conclusion": "Inconclusive", "clear": ["no", "so so"]})
    assert es.apply("m.json", cases).withheld.tolist() == ["", "category-unseen"]


def test_numbered_conclusions_are_categories_for_counts():
    numbered = STUDY.assign(conclusion=pd.factorize(STUDY.conclusion)[0])
    found = [
        es.calibrate(frame, methods="counts", source="item", **QUICK) for frame in (STUDY, numbered)
    ]
    assert costs(found[0]) == pytest.approx(costs(found[1]))


def test_a_category_that_gives_the_class_away_is_never_chosen_unasked():
    frame = STUDY.assign(
        zq=(STUDY.label + STUDY.conclusion).mask(STUDY.conclusion == "Inconclusive", "NC")
    )
    assert es.calibrate(frame, bootstrap=0).run.roles.scores == ("conclusion",)
    assert "score-gives-class-away" in codes_of(
        es.calibrate(frame, score="zq", bootstrap=0), "warning"
    )
    with pytest.raises(es.InputError, match="no column looks like a score"):
        es.calibrate(frame.drop(columns="conclusion"))


def test_a_separate_test_has_the_training_categories():
    train, test = STUDY[STUDY.item < "P080"], STUDY[STUDY.item >= "P080"]
    result = es.calibrate(
        train, test=test[test.conclusion != "Exclusion"], condition="examiner", **QUICK
    )
    assert not {"test-shares-sources", "test-shares-trials"} & codes_of(result)
    assert costs(result)["counts"] < 0.7
    with pytest.raises(es.InputError, match="no category 'Exclusion'"):
        es.calibrate(train[train.conclusion != "Exclusion"], test=test, **QUICK)


def test_refusals():
    for frame, options, said in [
        (STUDY.assign(conclusion=STUDY.conclusion.mask(STUDY.index == 3)), {}, "No value"),
        (STUDY, {"scale": "lr"}, "--scale"),
        (STUDY, {"score": "item", "source": False}, "categories=100"),
        (STUDY.assign(conclusion="Probably"), {}, "says nothing"),
        (STUDY.assign(hours=STUDY.index / 7), {"condition": "hours"}, "holds measurements"),
    ]:
        with refused(said):
            es.calibrate(frame, **QUICK | options)
    with refused("evidstat calibrate"):
        es.evaluate(STUDY, score="conclusion")


def test_the_handwriting_study(data):
    options = {
        "label": "Mating",
        "target": "M",
        "score": "Conclusion",
        "source": "QKRset",
        "bootstrap": 0,
    }
    result = es.calibrate(
        data / "verdicts-handwriting.csv.gz", condition="Participant (AnonID)", folds=10, **options
    )
    assert costs(result) == pytest.approx({"counts": 0.372, "logistic": 0.406}, abs=0.004)
    assert_allclose(
        [row["lr"] for row in result.categories()],
        [16.6637, 6.9142, 0.5552, 0.0454, 0.0367],
        atol=1e-4,
    )
