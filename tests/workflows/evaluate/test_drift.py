"""A frozen model, judged on new labelled trials."""

from contextlib import chdir
from pathlib import Path
from shutil import copytree

import numpy as np
import pandas as pd
import pytest

import evidstat as es
from support import ROOT, blob_frame, blobs, by_class, codes_of, llr_frame, quiet

pytestmark = quiet
NEW = llr_frame(300, 700, seed=1)


@pytest.fixture(scope="module")
def validated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("validated")
    with chdir(folder):
        llr_frame(300, 700).to_csv("train.csv", index=False)
        es.calibrate("train.csv", methods="logistic", bootstrap=200, save="m.json")
    return folder


@pytest.fixture
def model(here, validated):
    copytree(validated, here, dirs_exist_ok=True)
    return "m.json"


def test_its_figures_are_those_of_what_apply_issues(model):
    found = es.evaluate(NEW, model=model, bootstrap=100).to_dict()
    for figures, unbounded in ((found, True), (found["issued"], False)):
        llrs = by_class(es.apply(model, NEW, unbounded=unbounded), "log10_lr")
        assert figures["cllr"] == pytest.approx(
            es.metrics.cllr(*(own * np.log(10) for own in llrs))
        )
    change = found["issued"]["cllr"] - found["validation"]["issued"]["cllr"]
    assert found["drift"]["cllr_change"] == pytest.approx(change)
    assert found["drift"]["drifted"] is False


@pytest.mark.parametrize(
    ("scores", "sign"),
    [
        (NEW.score + np.random.default_rng(2).normal(0, 3, 1000), "costs_more"),
        (NEW.score + 1.5, "miscalibrated"),
        (NEW.score * 3, "out_of_range"),
    ],
)
def test_each_sign_of_drift(model, scores, sign):
    result = es.evaluate(NEW.assign(score=scores), model=model, bootstrap=200)
    assert result.drifted is result.to_dict()["drift"][sign] is True
    assert "model-drifted" in codes_of(result, "warning")


def test_the_command_and_its_criteria(cli, model):
    NEW.replace({"target": "SS", "nontarget": "DS"}).to_csv("new.csv", index=False)
    options = ("--model", model, "--bootstrap=100")
    run = cli("evaluate", "new.csv", *options, "--require", "cllr<0.1", status=1)
    assert "No drift is detected" in run.stdout
    assert "Took the labels 'SS', 'DS' as the model's 'target', 'nontarget'" in run.stderr
    page = Path("reports/new/report.html").read_text("utf-8")
    assert es.inspect(model).to_dict()["sha256"] in page
    assert "Has the model drifted?" in page
    assert "say nothing of drift" in cli("evaluate", "train.csv", *options, "--no-report").stderr


def test_what_cannot_be_judged_is_said(model):
    assert "cannot be judged" in str(es.evaluate(NEW, model=model, bootstrap=0))
    fit = es.lda("label ~ score", llr_frame())
    assert "never validated" in str(es.evaluate(NEW, model=fit, bootstrap=20))
    old = ROOT / "tests" / "io" / "models" / "v1" / "lda.json"
    assert "before any bounds" in str(es.evaluate(NEW, model=old, bootstrap=20))


def test_only_new_rows_can_show_that_there_is_no_drift(here):
    llr_frame(300, 700).assign(fold=[1, 2] * 500).to_csv("all.csv", index=False)
    es.calibrate("all.csv", where="fold=1", methods="lda", bootstrap=50, save="m.json")
    found = [
        es.evaluate("all.csv", where=f"fold={fold}", model="m.json", bootstrap=100).drifted
        for fold in (1, 2)
    ]
    assert found == [None, False]


def test_scores_with_no_header_and_a_key(model):
    ids = NEW.assign(a=[f"m{k % 40}" for k in range(1000)], b=[f"t{k}" for k in range(1000)])
    for name, column in (("s.txt", "score"), ("key.txt", "label")):
        ids[["a", "b", column]].to_csv(name, sep=" ", header=False, index=False)
    keyed = es.evaluate("s.txt", key="key.txt", model=model, bootstrap=0)
    assert keyed.cllr == es.evaluate(NEW, model=model, bootstrap=0).cllr


def test_class_scores_go_by_name_in_any_order(here):
    def frame(seed):
        _, y, logs = blobs(seed=seed)
        return pd.DataFrame(logs, columns=list("abc")).assign(label=np.array(list("abc"))[y])

    es.calibrate(frame(0), methods="lda", bootstrap=0, save="m.json")
    own, mixed = (
        es.evaluate(frame(1)[[*order, "label"]], model="m.json", bootstrap=0)
        for order in ("abc", "cab")
    )
    assert (
        own.cllr == mixed.cllr == pytest.approx(es.evaluate(frame(1), bootstrap=0).cllr, abs=0.05)
    )


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (NEW.rename(columns={"score": "llr"}), {}, "that the model needs"),
        (NEW, {"scale": "log10"}, "model's own scale"),
        (NEW.replace({"target": "x", "nontarget": "y"}), {}, "Name the target"),
        (blob_frame().rename(columns={"f1": "score"}), {}, "must be the same"),
        (NEW, {"stream": True}, "cannot stream"),
    ],
)
def test_refusals(model, frame, options, message):
    with pytest.raises(es.InputError, match=message):
        es.evaluate(frame, model=model, **options)


def test_cartridge_from_validation_to_a_german_report_and_a_drift_check(data, cli):
    trials = pd.read_csv(data / "cartridge.csv")
    trials[::2].to_csv("first.csv", index=False)
    trials[1::2].to_csv("later.csv", index=False)
    about = ROOT / "examples" / "about-de.toml"
    cli(
        "calibrate",
        "first.csv",
        "--methods",
        "logistic",
        "--bootstrap=100",
        "--about",
        about,
        "--save",
        "m.json",
        "--no-report",
    )
    cli("apply", "m.json", "-", "--report", "out", stdin="Fall;log10_lr\n417;2,1\n")
    assert "Unterstützung für die erstgenannte" in Path("out/case-417.html").read_text("utf-8")
    check = cli("evaluate", "later.csv", "--model", "m.json", "--bootstrap=100", "--no-report")
    assert "No drift" in check.stdout


@pytest.mark.parametrize("spare", ["", "V1"])
def test_a_column_with_no_name_does_not_stop_scores_going_by_name(here, spare):
    train, new = (blob_frame(2, seed=seed) for seed in (0, 1))
    es.calibrate(train, target="ash", methods="lda", bootstrap=0, save="m.json")
    new[["f2", "f1", "kind"]].assign(**{spare: "x"}).to_csv("new.csv", index=False)
    found, expected = (es.evaluate(own, model="m.json", bootstrap=0) for own in ("new.csv", new))
    assert found.cllr == pytest.approx(expected.cllr)


def test_new_trials_that_refute_a_bound_are_drift(here):
    es.calibrate(llr_frame(1000, 1000, divergence=8), methods="lda", bootstrap=50, save="m.json")
    new = llr_frame(1000, 1000, seed=1, divergence=8)
    assert es.evaluate(new, model="m.json", bootstrap=50).drifted is False
    new.loc[new.index[new.label == "target"][:12], "score"] = -9.0
    found = es.evaluate(new, model="m.json", bootstrap=50)
    assert found.drifted
    assert found.to_dict()["drift"]["bound_overstated"]
    assert "can be reported" not in str(found)


def verdict(data, model="m.json", **options):
    drift = es.evaluate(data, model=model, bootstrap=50, **options).to_dict()["drift"]
    return drift["verdict"], drift["reason"]


@pytest.mark.parametrize("decimals", [2, 4, 12])
def test_the_validations_own_trials_are_known_in_any_form(here, decimals):
    own, new = (llr_frame(300, 700, seed=seed).round(decimals) for seed in (0, 1))
    es.calibrate(own, methods="lda", bootstrap=50, save="m.json")
    own.sample(frac=1, random_state=0).to_excel("own.xlsx", index=False)
    for data in ("own.xlsx", own[::2], pd.concat([own, new[::3]])):
        assert verdict(data) == ("cannot tell", "most of the trials are the validation's own")
    assert verdict(new)[0] == "holds"


def test_drift_is_judged_on_the_new_trials_within_the_scope(here):
    own = llr_frame(300, 700).assign(line="phone")
    es.calibrate(own, where="line=phone", methods="lda", bootstrap=50, save="m.json")
    sound, shifted = NEW.assign(line="phone"), llr_frame(300, 700, seed=2).eval("score = score + 3")
    assert verdict(pd.concat([sound, shifted[::2].assign(line="studio")]))[0] == "holds"
    assert verdict(pd.concat([own[::2], shifted.assign(line="phone")]))[0] == "drifted"
    assert (
        verdict(shifted.assign(line="studio"))[1]
        == "most of the trials are outside the model's scope"
    )
    assert verdict(shifted)[1] == "the trials lack the columns of the model's scope"


def test_few_sources_can_show_a_drift_but_not_that_a_model_holds(model):
    few = NEW.assign(speaker=np.arange(1000) % 12)
    assert verdict(few) == ("cannot tell", "12 effective sources are too few to show that it holds")
    assert verdict(few.assign(score=few.score + 3))[0] == "drifted"


def test_a_check_says_which_levels_it_covers(here):
    lines = np.resize(["phone", "studio"], 1000)
    es.calibrate(llr_frame(300, 700).assign(line=lines), methods="lda", bootstrap=0, save="m.json")
    found = es.evaluate(NEW.assign(line="studio"), model="m.json", bootstrap=0).coverage
    assert (found.levels, found.missing_levels) == ({"line": ["studio"]}, {"line": ["phone"]})
