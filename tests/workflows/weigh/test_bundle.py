"""A bundle holds one case and no other, and `verify` names whatever was changed in it."""

import json
import re
import tomllib
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import evidstat as es
from evidstat.workflows.bundle.manifest import manifest_of
from support import quiet, refused, saved

pytestmark = quiet
STORED = Path(__file__).with_name("v1")


def members(path="b.zip"):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files, rehashed=False):
    if rehashed:
        files = files | {
            "manifest.json": manifest_of(
                {k: v for k, v in files.items() if k != "manifest.json"}, {}
            )
        }
    with zipfile.ZipFile("changed.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return "changed.zip"


def with_another_digit(content, start=0):
    place = start + re.search(rb"\d", content[start:]).start()
    return (
        content[:place]
        + b"%d" % ((int(content[place : place + 1]) + 1) % 10)
        + content[place + 1 :]
    )


def test_it_verifies_with_nothing_beside_it_and_writes_nothing(cli, here, monkeypatch):
    cli("weigh", "case.toml", "--bundle=alone/b.zip", "--report=r")
    assert (
        members("alone/b.zip")["report/case-Simulated-1.html"]
        == Path("r/case-Simulated-1.html").read_bytes()
    )
    assert members("alone/b.zip")["inputs/coat.csv"] == Path("coat.csv").read_bytes()
    for path in here.glob("*.*"):
        path.unlink()
    monkeypatch.chdir("alone")
    said = " ".join(cli("verify", "b.zip").stdout.split())
    assert all(
        text in said
        for text in (
            "VERIFIED. The",
            f"with evidstat {es.__version__}",
            "Mr X broke",
            "not validated here",
        )
    )
    assert [path.name for path in Path().iterdir()] == ["b.zip"]


def test_a_changed_digit_in_any_file_is_named(cli):
    es.evaluate("later.csv", model="voice.json", bootstrap=0, out="check")
    saved('laboratory = "Room 12"\n[case]\nid = "A-17"\n', "lab.toml")
    options = "--about=lab.toml", "--checked=check/results.json", "--where=case=A-17"
    cli("apply", "voice.json", "cases.csv", *options, "--bundle=b.zip")
    files = members()
    assert {name.partition("/")[0] for name in files} == {
        "manifest.json", "case.toml", "results.json", "inputs", "models", "wording", "checks", "report",
    }  # fmt: skip
    assert es.verify("b.zip").passed
    for name, content in files.items():
        for start in {0, len(content) // 2} if name == "manifest.json" else {0}:
            faults = es.verify(zipped(files | {name: with_another_digit(content, start)})).faults
            assert f"'{name}' has been changed." in faults
    less = {name: content for name, content in files.items() if not name.startswith("models")}
    assert "'models/voice.json' is missing" in cli("verify", zipped(less), status=1).stdout
    assert es.verify(zipped(files | {"note.txt": b"1"})).faults == ["'note.txt' has been added."]
    assert es.verify(zipped({f"folder/{name}": content for name, content in files.items()})).passed


def test_new_hashes_do_not_hide_another_result():
    times = es.weigh("case.toml", bundle="b.zip").to_dict()["conclusion"][0]["times"].encode()
    files = members()
    for name, old, new, said in (
        ("inputs/coat.csv", b"F9,733", b"F9,633", "log10_lr is stated as"),
        ("case.toml", b"lr = 200", b"lr = 300", "findings[2].log10_lr is stated as"),
        ("report/case-Simulated-1.html", times, b"9" + times, "does not state this result"),
        ("results.json", b'"log10_lr"', b'"other"', "results.json"),
    ):
        assert old in files[name]
        result = es.verify(zipped(files | {name: files[name].replace(old, new)}, rehashed=True))
        assert said in " ".join(result.faults)


def test_it_holds_nothing_of_another_case():
    rows = pd.read_csv("recordings.csv")
    others = rows.assign(case="SECRET", score=0.123456)
    pd.concat([others, rows]).to_csv("all.csv", sep=";", decimal=",", index=False)
    pd.DataFrame({"case": ["V-1", "SECRET"], "room": ["a", "b"]}).to_csv("rooms.csv", index=False)
    window = pd.read_csv("window.csv")
    with pd.ExcelWriter("book.xlsx") as book:
        others.to_excel(book, sheet_name="SECRET")
        window.to_excel(book, sheet_name="window", index=False)
    pd.concat([pd.read_csv("coat.csv").assign(case=id) for id in ("SECRET", "V-1")]).to_csv(
        "two.csv", index=False
    )
    for model, options in (
        (
            "voice.json",
            {
                "data": "all.csv",
                "where": ["case=V-1", "known=K1"],
                "combine": "case",
                "delimiter": ";",
            },
        ),
        ("voice.json", {"data": "recordings.csv", "lookup": "rooms.csv", "combine": "case"}),
        (
            "glass.json",
            {"control": "book.xlsx#window", "recovered": "two.csv", "where": "case=V-1"},
        ),
        (
            es.load("glass.json"),
            {"control": window, "recovered": {"C/1": pd.read_csv("sleeve.csv")}},
        ),
    ):
        expected = es.apply(model, bundle="b.zip", force=True, **options)
        files = members()
        assert not [
            name for name, content in files.items() if b"SECRET" in content or name.endswith("xlsx")
        ]
        assert es.verify("b.zip").passed
        assert json.loads(files["results.json"])["log10_lr"] == expected.log10_lr[0]
        if "delimiter" in options:
            assert b"K2" in files["inputs/all.csv"], "the case's own rows that were left out"
    with refused("A bundle is of one case, and there are 3"):
        es.apply("voice.json", "cases.csv", bundle="c.zip", report="r")
    assert not Path("r").exists()


@pytest.mark.parametrize("heading", ["Fall", "lab_no"])
def test_a_column_of_cases_under_another_heading_leaks_nothing(heading):
    saved(f"Export of K1 and SECRET\n{heading},pair,score\nK1,1,0.62\nK1,1,0.6\nSECRET,1,0.123\n")
    options = {"where": f"{heading}!=SECRET", "combine": "pair", "header": 2, "force": True}
    es.apply("voice.json", "s.csv", bundle="b.zip", about={"case": {"id": "K1"}}, **options)
    assert not any(b"SECRET" in content for content in members().values())
    es.apply("voice.json", "s.csv", bundle="b.zip", **options)
    assert b"0.123" not in members()["inputs/s.csv"]
    assert es.verify("b.zip").passed


def test_a_withheld_lr_is_not_in_it():
    es.apply("voice.json", "cases.csv", where="case=A-19", bundle="b.zip")
    assert not re.search(rb"\d\.\d", members()["results.json"])
    assert es.verify("b.zip").passed


def test_it_reads_and_writes_only_its_own_files(here):
    es.apply("voice.json", "cases.csv", where="case=A-17", bundle="b.zip")
    files = members()
    for path in ((here / "voice.json").as_posix(), "../voice.json"):
        outside = files | {
            "case.toml": files["case.toml"].replace(b"models/voice.json", path.encode())
        }
        assert "is no file of this case" in es.verify(zipped(outside, rehashed=True)).faults[0]
    escaping = files | {(here / "out.txt").as_posix(): b"1"}
    assert "leads out of the bundle" in es.verify(zipped(escaping, rehashed=True)).faults[0]
    assert not Path("out.txt").exists()


def test_it_keeps_the_readers_limits():
    es.apply(
        "voice.json", "cases.csv", where="case=A-17", bundle="b.zip", limits={"model_bytes": 10**9}
    )
    assert "model_bytes=100" in es.verify("b.zip", limits={"model_bytes": 100}).faults[0]
    with refused("expands"):
        es.verify(zipped(members() | {"inputs/zeros": bytes(40 << 20)}))


def test_what_is_no_bundle_is_refused():
    es.weigh("case.toml", bundle="b.zip")
    for content in (b"", Path("b.zip").read_bytes()[:-100], Path(zipped({"a": b"1"})).read_bytes()):
        with refused("is not a bundle"):
            es.verify(saved(content, "x.zip"))


def test_version_1_of_the_bundle_and_of_the_case_file():
    assert es.verify(STORED / "break-in.zip").faults == []
    with zipfile.ZipFile(STORED / "break-in.zip") as archive:
        archive.extractall("unpacked")
    stated = json.loads(Path("unpacked/results.json").read_text("utf-8"))
    typed = saved((STORED / "case.toml").read_bytes(), "unpacked/typed.toml")
    assert tomllib.loads(Path(typed).read_text("utf-8"))["version"] == 1
    assert es.weigh(typed).log10_likelihoods == pytest.approx(stated["log10_likelihoods"])
