"""The laboratory's own words."""

from pathlib import Path

import pandas as pd
import pytest

import evidstat as es
from evidstat.case.wording.about import FACTS, About, english
from support import ROOT, blob_frame, llr_frame, quiet, refused, saved

pytestmark = quiet
GERMAN = {
    "language": "de",
    "title": "Vergleich von Patronenhülsen",
    "laboratory": "Name des Labors",
    "population": "Hülsen der Vergleichssammlung.",
    "propositions": {
        "hp": "beide Hülsen in derselben Waffe gezündet wurden",
        "hd": "es zwei Waffen waren",
    },
}
PACKAGED = ROOT / "evidstat" / "case" / "wording" / "about-de.toml"
CASE = pd.DataFrame({"score": [1.0]})
BY_CLASS = {"propositions": {"target": "it is he", "nontarget": "it is another"}}


def statement(model="m.json", **options):
    return es.apply(model, CASE, **options).statement[0]


def calibrated(frame=None, **options):
    frame = llr_frame() if frame is None else frame
    return es.calibrate(frame, methods="lda", bootstrap=0, save="m.json", **options)


def test_the_english_file_changes_nothing(cli):
    cli("example", "lab.toml")
    calibrated()
    assert statement(about="lab.toml") == statement()
    assert statement().endswith("support for the former.")


def test_the_german_is_complete_and_says_nothing_of_any_case():
    german = About.read(PACKAGED).entries
    for table in (
        "statement",
        "report",
        "measurements",
        "whole_case",
        "criteria",
        "warnings",
        "names",
    ):
        assert set(english()[table]) <= set(german[table])
    for file in (PACKAGED, ROOT / "examples" / "about-de.toml"):
        assert not any(map(About.read(file).entries.get, (*FACTS, "propositions")))


def test_a_complete_file_keeps_only_the_facts_of_the_validation(here):
    calibrated(about=GERMAN | {"author": "Someone", "report": {"result": "Befund"}})
    es.apply("m.json", CASE, about={"complete": True, "language": "de"}, report="out")
    page = next(here.glob("out/*.html")).read_text("utf-8")
    assert all(
        text in page for text in ("Vergleichssammlung", "Patronenhülsen", "derselben Quelle")
    )
    assert not any(text in page for text in ("Someone", "Name des Labors", "Waffe", ">Befund<"))


def test_a_report_gives_its_version_and_its_whole_id_on_every_page(here):
    calibrated()
    id = "2026/" + "7" * 90
    case = {"id": id, "version": 2, "replaces": "Version 1 had a slip."}
    es.apply("m.json", CASE, about={"title": "T" * 80, "case": case}, report="out")
    page = next(here.glob("out/*.html")).read_text("utf-8")
    assert f"Case {id} · Version 2" in page
    assert "Version 1 had a slip." in page
    assert "7" * 90 in page.partition("@top-left")[2].partition("\n")[0]


def test_a_model_remembers_and_later_words_go_on_top(here):
    calibrated(about=GERMAN, out="out")
    assert statement().startswith("Der Befund ist etwa 3,")
    assert "wenn beide Hülsen in derselben Waffe gezündet wurden, als" in statement()
    assert ": genug für" in statement(about={"verbal_scale": {"1": "genug"}})
    assert ": viel für" in statement(about={"verbal_scale": {"1": "genug"}}, verbal_scale="1=viel")
    assert statement(about={"language": "en"}).startswith("The evidence is about 3.")
    assert "beide Hülsen" in statement(about={"language": "en"})
    with pytest.warns(es.EvidstatWarning, match="not the one that the model remembers"):
        statement(verbal_scale="1=viel")
    page = Path("out/report.html").read_text("utf-8")
    assert "<h1>Vergleich von Patronenhülsen</h1>" in page
    assert all(text in page for text in ("Name des Labors", "Vergleichssammlung", "mäßige"))


def test_propositions_stay_with_their_classes(here):
    calibrated(about=BY_CLASS)
    assert statement(target="nontarget") == statement()
    with refused("hp and hd stand for 'target'"):
        statement(target="nontarget", about=GERMAN)
    with refused("calibrate with --target"):
        calibrated(llr_frame().replace({"target": "x", "nontarget": "y"}), about=GERMAN, force=True)
    with refused("names 'target'"):
        calibrated(blob_frame(), about=BY_CLASS, force=True)


def test_hp_in_a_file_never_follows_the_target_option(here):
    calibrated(
        llr_frame().replace({"target": "x", "nontarget": "y"}),
        despite={"target-assumed": "Neither is."},
    )
    with pytest.raises(es.InputError, match="Name each proposition by its class"):
        statement(target="y", about=GERMAN)
    with pytest.raises(es.InputError, match="Both propositions"):
        statement(target="y", hp="a", hd="a")


def test_the_propositions_of_a_group_are_joined():
    about = {"propositions": {name: f"it is {name}" for name in ("ash", "birch", "cedar")}}
    out = es.apply(es.lda("kind ~ .", blob_frame()), blob_frame(), target="ash", about=about)
    assert out.statement.str.contains("if it is birch or it is cedar").all()


def test_what_is_filled_in_stays_text(here):
    calibrated()
    assert "if {other} {0.__class__}, rather than" in statement(hp="{other} {0.__class__}", hd="b")


def test_an_incomplete_language_is_said(here):
    calibrated()
    with pytest.warns(es.EvidstatWarning, match="stay in English"):
        statement(about={"language": "fr"})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows(here, encoding):
    content = PACKAGED.read_text("utf-8").replace("\n", "\r\n").encode(encoding)
    assert About.read(saved(content, "lab.toml")) == About.read(PACKAGED)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("title = “Glass”", "not TOML.*line 1"),
        ("# nothing", "no entries"),
        ('labratory = "x"', "Did you mean 'laboratory'"),
        ("title = 3", "text in quotes"),
        ('propositions = "x"', "must be a table"),
        ('[propositions]\nauthor = "x"', "above the first table"),
        ('[statement]\nlr = "{favoured} {other} {times.real}"', "asks for 'times.real'"),
        ('[statement]\nlr = "{times} times"', "must show 'favoured', 'other'"),
        ('[statement]\nlr = "{favoured} {other} {times"', "without its partner"),
        ('[report]\npopulation = "Adult men"', "above the first table"),
        ('[statement]\nout_of_range = ""', "is empty"),
        ('[verbal_scale]\n10 = "some"', "rise from 1"),
        ('[verbal_scale]\n1 = "no"\n2.5 = "some"', "a dot in it"),
        ('decimal_mark = ","', "so that they differ"),
    ],
)
def test_a_bad_file_is_named(cli, text, message):
    with pytest.raises(es.InputError, match=f"lab.toml.*{message}"):
        calibrated(about=saved(text, "lab.toml"))
    assert not Path("m.json").exists()


def test_a_file_written_for_an_earlier_release_keeps_its_words(here):
    calibrated()
    earlier = Path(__file__).with_name("about-v2.toml")
    assert statement(about=earlier).endswith("the proposition that the items have the same source.")
    es.apply("m.json", CASE, about=earlier, report="out")
    assert "Trials" in next(Path("out").glob("*.html")).read_text("utf-8")
