"""The report of one case."""

import hashlib
import re
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evidstat as es
from evidstat.case.comparison_lrs import Comparisons
from evidstat.case.derivation import contributions
from evidstat.case.wording.verbal_scale import rounded_lr
from evidstat.frozen.model import FrozenModel
from support import ROOT, blob_frame, blobs, llr_frame, quiet, saved, words

pytestmark = quiet
GERMAN = ROOT / "examples" / "about-de.toml"


@pytest.fixture(scope="module")
def model_bytes(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("validated")):
        es.calibrate(
            llr_frame(), methods="logistic", bootstrap=20, require="cllr<0.9", save="m.json"
        )
        return Path("m.json").read_bytes()


@pytest.fixture
def model(here, model_bytes):
    return saved(model_bytes, "m.json")


@pytest.mark.renders
def test_what_a_page_holds(cli, model):
    saved("case,score\nA-17,1.5\nA-18,-10\n", "c.csv")
    cli(
        "apply", model, "c.csv", "--report", "out", "--interval", "--prior", "1,9", "--out", "o.csv"
    )
    first, second = words("out/case-A-17.html"), words("out/case-A-18.html")
    hashes = [hashlib.sha256(Path(name).read_bytes()).hexdigest() for name in (model, "c.csv")]
    expected = ["Case A-17", "score: 1.5", "This case", "is under 0.9", "are unknown", "Signature"]
    assert [own for own in (*expected, *hashes) if own not in first] == []
    assert all(own in first for own in pd.read_csv("o.csv").statement[0].split(". "))
    assert "A-18" not in first
    assert "contributed" not in first
    assert "at least" not in first.partition("Second proposition")[0]
    assert all(own in second for own in ("is at least", "at most 1/", "outside the range"))
    assert not re.search("posterior|probability", first)
    assert {file.suffix for file in Path("out/figures").iterdir()} == {".svg", ".csv"}


@pytest.mark.renders
def test_three_classes_show_the_weights_and_the_simplex(here):
    es.calibrate(blob_frame(), methods="lda", bootstrap=0, save="m.json")
    es.apply(
        "m.json", blob_frame()[:1], target="ash", nontarget=["birch=3", "cedar=1"], report="out"
    )
    (file,) = Path("out").glob("*.html")
    assert "“birch” 0.75; “cedar” 0.25" in words(file)
    assert Path("out/figures", f"{file.stem}-simplex.svg").exists()
    curves = pd.read_csv(f"out/figures/{file.stem}-tippett.csv")
    assert (curves.numerator >= curves.denominator - 1e-9).all()


@pytest.mark.renders
def test_no_english_is_left_in_another_language(model):
    case = pd.DataFrame({"Fall": ["7"], "score": [99.0]})
    case.to_csv("f.csv", index=False)
    for folder, about in (("en", None), ("de", GERMAN)):
        es.apply(model, "f.csv", about=about, interval=True, report=folder)
    english, german = (
        set(re.findall(r"\b[A-Za-z]{3,}\b", words(f"{own}/case-7.html"))) for own in ("en", "de")
    )
    shared = "Fall score target nontarget json csv cllr Cllr SHA UTC evidstat Name Tippett Likelihood was"
    svg_style = "stroke linecap butt round linejoin"
    assert english & german <= set(f"{shared} {svg_style}".split())
    assert 'lang="de"' in Path("de/case-7.html").read_text("utf-8")


@pytest.mark.renders
def test_any_id_stays_text_and_gets_its_own_file(model):
    ids = ["../../x", "<script>", "a", "A", "a", ""]
    about = {"title": "</style><b>", "report": {"this_case": "$x_$ <i>"}}
    es.apply(model, pd.DataFrame({"case": ids, "score": 1.0}), about=about, report="out")
    files = list(Path("out").glob("*.html"))
    assert len({file.name.lower() for file in files}) == len(set(ids))
    assert not any(re.search("<script|</style><b>", file.read_text("utf-8")) for file in files)
    assert "$x_$ <i>" in words(files[0])


def test_a_report_is_never_replaced_by_accident(model):
    one, two = (pd.DataFrame({"case": ids, "score": 1.0}) for ids in (["a"], ["b", "a"]))
    es.apply(model, one, report="out")
    with pytest.raises(es.InputError, match=r"case-a\.html exists"):
        es.apply(model, two, report="out")
    assert [file.name for file in Path("out").glob("*.html")] == ["case-a.html"]
    with pytest.raises(es.InputError, match="case_reports=1"):
        es.apply(model, two, report="out", force=True, limits={"case_reports": 1})
    es.apply(model, two, report="out", force=True)
    assert Path("out/case-b.html").exists()


def test_an_older_or_unvalidated_model_says_what_it_lacks(here):
    old = ROOT / "tests" / "io" / "models" / "v1"
    es.apply(old / "logistic.json", pd.read_csv(old / "cases.csv")[:1], report="old")
    assert "no comparisons of its validation to draw" in words(next(Path("old").glob("*.html")))
    es.apply(es.lda("label ~ score", llr_frame()), pd.DataFrame({"score": [1.0]}), report="fit")
    assert "has not been validated" in words(next(Path("fit").glob("*.html")))


@pytest.mark.parametrize(
    ("cells", "name"),
    [
        ({"case_type": "burglary", "case_id": "B7"}, "case-B7.html"),
        ({"examiner": "X", "exhibit": "E1"}, "case--line-1.html"),
        ({"speaker": "s1", "utterance": "u1"}, "case-u1.html"),
    ],
)
def test_only_an_id_names_the_case(here, cells, name):
    fit = es.lda("label ~ score", llr_frame())
    es.apply(fit, pd.DataFrame([cells | {"score": 1.0}]), report="out")
    assert Path("out", name).exists()


def test_the_figures_of_many_classes_say_what_they_cover(here):
    x, y, _ = blobs(8, 3, 30)
    frame = pd.DataFrame(x).add_prefix("s")
    es.calibrate(frame.assign(label=y), methods="lda", bootstrap=0, save="m.json")
    es.apply("m.json", frame[3:4], target=3, report="out")
    page = words(next(Path("out").glob("*.html")))
    assert all(own in page for own in ("all 8 possibilities", "and 2 more", "Another possibility"))
    assert "Misleading evidence" not in page


@pytest.mark.parametrize("nontarget", ["cedar", ["birch", "cedar"]])
@pytest.mark.renders
def test_a_fusion_shows_contributions_that_add_up_to_the_issued_lr(here, nontarget):
    es.calibrate(blob_frame(), methods="qda", bootstrap=0, save="m.json")
    frozen, case = es.load("m.json").frozen_, pd.DataFrame({"f1": [-40.0], "f2": [0.5]})
    despite = dict.fromkeys(["out-of-range", "other-class"], "It is a test")
    issued = es.apply(
        "m.json", case, target="ash", nontarget=nontarget, despite=despite, report="out"
    )
    page = words(next(Path("out").glob("*.html")))
    found = contributions(
        Comparisons(frozen, case.to_numpy(), None, frozen.sides("ash", nontarget)), 0
    )
    assert issued.bounded[0]
    assert found.baseline + sum(found.steps.values()) == pytest.approx(issued.log10_lr[0])
    assert "What each score contributed" in page
    assert all(f"× {rounded_lr(step)}" in page for step in found.steps.values())


def test_unbounded_contributions_are_those_of_explain():
    fit, case = es.qda("kind ~ .", blob_frame()), np.array([[1.0, 2.0]])
    frozen = FrozenModel.of(fit)
    found = contributions(Comparisons(frozen, case, None, frozen.sides("ash", "birch"), True), 0)
    expected = {
        name: own.llr("ash", "birch")[0] / np.log(10) for name, own in fit.explain(case).items()
    }
    assert found.steps == pytest.approx(expected)
