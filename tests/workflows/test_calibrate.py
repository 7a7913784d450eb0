import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import evidstat as es
from support import EXAMPLE, blob_frame, by_class, llr_frame, quiet, refused

pytestmark = quiet


def test_the_report_holds_the_evidence_behind_its_figures(cli):
    options = ("--methods=lda,qda,logistic,pav,kde", "--by=channel", "--folds=3", "--bootstrap=20")
    text = cli("calibrate", EXAMPLE, *options).stdout
    folder = Path("reports/scores")
    results, rows = (
        json.loads((folder / "results.json").read_text("utf-8")),
        pd.read_csv(folder / "evidence.csv"),
    )
    assert results["input"]["sources"] == ["speaker_a", "speaker_b"]
    assert f"Recommended: {results['recommended']}, because" in text
    assert rows.label.equals(pd.read_csv(EXAMPLE).label)
    for name, method in results["methods"].items():
        llrs = [np.log(10) * values for values in by_class(rows, f"{name}_log10_lr")]
        assert method["cllr"] == pytest.approx(es.metrics.cllr(*llrs))
        assert method["pairs"][0]["cllr_min"] == pytest.approx(es.metrics.cllr_min(*llrs), abs=1e-4)
        assert method["cllr_ci"][0] < method["cllr"] < method["cllr_ci"][1]
        assert [part["value"] for part in method["by"]] == ["phone", "studio"]


def test_each_trial_is_scored_by_a_model_fitted_without_its_source():
    frame = blob_frame().assign(speaker=np.arange(300) // 15)
    result = es.calibrate(frame, methods="qda", bootstrap=0)
    held = result.fold == 2
    assert not set(frame.speaker[held]) & set(frame.speaker[~held])
    expected = es.qda("kind ~ f1 + f2", frame[~held]).transform(frame[held])
    assert_allclose(result.evidence().coordinates[held], expected)
    assert any("only 20 effective sources" in warning for warning in result.warnings)


def test_the_simplest_good_method_is_recommended():
    result = es.calibrate(llr_frame(600, 1400), methods="kde,qda,lda", folds=2, bootstrap=0)
    assert result.recommended == "lda"
    frame = llr_frame(500, 500)
    frame["score"] *= np.where(frame.label == "target", 5, 1)
    result = es.calibrate(frame, methods="lda,logistic,qda", bootstrap=0)
    assert result.recommended == "qda"
    assert result.differences["lda"].pvalue < 1e-3


def test_unknown_sources_warn():
    with pytest.warns(es.EvidstatWarning, match="sources are unknown"):
        es.calibrate(llr_frame(), methods="lda", bootstrap=0)


def test_a_seed_repeats_in_one_process_or_two():
    frame = blob_frame(2, 9, 30)  # so many columns that each fold's flow gets a process
    first, second = (
        es.calibrate(frame, methods="cda", folds=2, bootstrap=20, jobs=jobs).to_dict()
        for jobs in (1, 2)
    )
    assert first == second


def test_a_separate_test_file():
    train, test = blob_frame(), blob_frame(seed=1)
    result = es.calibrate(train, test=test[["kind", "f2", "f1"]], methods="lda", bootstrap=0)
    assert_allclose(result.evidence().coordinates, es.lda("kind ~ .", train).transform(test))
    with pytest.raises(es.InputError, match="must agree"):
        es.calibrate(train, test=test[test.kind != "ash"], methods="lda")
    with pytest.raises(es.InputError, match="are the training trials"):
        es.calibrate(train, test=train, methods="lda")
    shared = es.calibrate(
        train.assign(item=np.arange(300)),
        test=test.assign(item=np.arange(300) + 290),
        methods="lda",
        bootstrap=0,
    )
    assert "share 10 source ids" in shared.warnings[0]


def test_a_failed_criterion_sets_the_status_and_saves_nothing(cli):
    words = (
        "calibrate",
        EXAMPLE,
        "--methods",
        "lda",
        "--bootstrap=0",
        "--no-report",
        "--save",
        "m.json",
        "--require",
        "cllr<0.5",
    )
    assert "FAIL" in cli(*words, "--require", "eer<1%", status=1).stdout
    assert not Path("m.json").exists()
    assert "Every required criterion is met" in cli(*words).stdout
    assert "--force" in cli(*words, status=2).stderr
    assert es.load("m.json").frozen_.validation["requirements"][0]["passed"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": "lda,svm"}, "--methods takes"),
        ({"methods": "lda", "use": "qda"}, "--use 'qda'"),
        ({"methods": "pav"}, "two classes and one score"),
        ({"folds": 1}, "--folds"),
        ({"score": "f9"}, "no column 'f9'"),
        ({"require": "eer<1"}, "no measure 'eer'"),
        ({"source": "kind", "label": "kind"}, "one role"),
    ],
)
def test_bad_options(options, message):
    with refused(message):
        es.calibrate(blob_frame(), **options)


def test_one_source_cannot_be_cross_validated():
    with refused("--no-source"):
        es.calibrate(llr_frame().assign(speaker="s"), methods="lda", source="speaker")


def test_sasv(data, figures):
    held_out = figures("calibrate", data / "sasv-dev.csv", "--folds=2", "--jobs=1", "--bootstrap=0")
    assert held_out["input"]["ignored"] == ["utterance", "attack"]
    costs = {name: method["cllr"] for name, method in held_out["methods"].items()}
    assert costs["cda"] < min(costs["lda"], costs["qda"])
    assert costs[held_out["recommended"]] <= costs["cda"] + 0.002
    tested = figures(
        "calibrate",
        data / "sasv-dev.csv",
        "--test",
        data / "sasv-eval.csv.gz",
        "--methods",
        "lda,qda",
        "--bootstrap=0",
    )
    assert [round(method["cllr"], 3) for method in tested["methods"].values()] == [0.273, 0.313]


@pytest.mark.parametrize(
    ("file", "options", "scores", "sources"),
    [
        ("voxceleb1-o.csv.gz", [], 3, 40),
        ("sre08-tno.csv.gz", [], 1, 9280),
        ("cartridge.csv", [], 1, None),
        ("cifar10-resnet20.csv.gz", [], 10, None),
        ("agnews-gpt2.csv.gz", [], 4, None),
        ("satimage.csv.gz", [], 36, None),
        ("letter.csv.gz", [], 16, None),
        ("vowels-pb52.csv", ["--label", "vowel"], 4, 76),
        ("glass-measurements.csv", ["--label", "Item"], 10, None),
    ],
)
def test_real_files_are_understood(data, file, options, scores, sources):
    result = es.calibrate(
        data / file, methods="lda", bootstrap=0, label=options[1] if options else None
    )
    assert (len(result.run.roles.scores), result.run.sources) == (scores, sources)
    assert result.glance().cllr[0] < 0.8 * np.log2(len(result.classes))


def test_the_report_never_replaces_the_saved_model(here):
    with refused("another name for --save"):
        es.calibrate(
            llr_frame(), methods="lda", bootstrap=0, save="o/results.json", out="o", force=True
        )


def test_a_test_file_on_another_scale():
    logits = blob_frame(3, 3).set_axis(["ash", "birch", "cedar", "label"], axis=1)
    shares = logits.copy()
    shares.iloc[:, :3] = es.aitchison.clr_inv(logits.iloc[:, :3])
    with pytest.raises(es.InputError, match="one scale"):
        es.calibrate(logits, test=shares, methods="lda")


def test_the_evidence_file_keeps_the_conditions(here):
    frame = llr_frame().assign(sex=["f", "m"] * 100)
    first = es.calibrate(frame, methods="lda", by="sex", bootstrap=0, out="r").to_dict()
    again = es.evaluate("r/evidence.csv", by="sex", bootstrap=0).to_dict()
    assert_allclose(
        [row["cllr"] for row in again["by"]], [row["cllr"] for row in first["methods"]["lda"]["by"]]
    )


def test_a_measurable_but_tiny_gap_does_not_decide():
    frame = llr_frame(100_000, 100_000)
    frame.loc[frame.label == "target", "score"] = 2 + 1.05 * (frame.score - 2)
    result = es.calibrate(frame, methods="lda,qda", bootstrap=0)
    assert (result.best, result.recommended) == ("qda", "lda")
    assert result.differences["lda"].measurable


@quiet
def test_the_report_of_a_saved_model_is_not_lost_to_a_later_run(here):
    quick = {"methods": "lda", "bootstrap": 0, "out": "r"}
    es.calibrate(llr_frame(), save="first.json", **quick)
    validation = (here / "r" / "report.html").read_bytes()
    es.calibrate(llr_frame(), **quick)
    es.calibrate(llr_frame(), **quick | {"methods": "qda"})
    assert [path.read_bytes() for path in here.glob("r/report-first-*.html")] == [validation]


@quiet
def test_the_report_of_a_saved_model_stays_if_it_cannot_be_copied(here, monkeypatch):
    def full_disk(path, *_, **__):
        raise es.InputError(f"Cannot write {path}.")

    quick = {"methods": "lda", "bootstrap": 0, "out": "r"}
    es.calibrate(llr_frame(), save="first.json", **quick)
    validation = (here / "r" / "report.html").read_bytes()
    monkeypatch.setattr("evidstat.report.files.folder.write_atomically", full_disk)
    with pytest.raises(es.InputError, match="report-first"):
        es.calibrate(llr_frame(), **quick | {"methods": "qda"})
    assert (here / "r" / "report.html").read_bytes() == validation
