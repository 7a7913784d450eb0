"""A finished case's documents and bundle, and its next step to the court's question."""

import io
import json
import shutil
import tomllib
import zipfile

import docx
import pandas as pd
import pypdf
import pytest

import evidstat as es
from evidstat.app.forms.court import slot_of
from support import ROOT, amounts_frame

COURT = {
    "word-id": "C-1",
    "first": "he made the call",
    "second": "he had no part",
    "word-independent": "Apart.",
}
MARK = {
    "name": "Mark",
    "lr": "2.000",
    "stated_by": "Report 12",
    "hp": "it is his",
    "hd": "it is another's",
}
GIVEN = {"given-first": "90", "given-second": "1,5", "given-grounds": "Judged."}


def of(slot, *answers):
    return {f"{slot}-{key}": text for some in answers for key, text in some.items()}


def court_of(visitor, record):
    return visitor.post(f"/cases/{record.id}/court").location.rpartition("/")[2]


def with_a_mark(visitor, case):
    id, slot = court_of(visitor, case), slot_of(case).name
    visitor.send(id, "add-lr", COURT | {"chosen": slot})
    return id, COURT | {"chosen": [slot, "lr1"]} | of(slot, GIVEN, {"name": "Call"}) | of(
        "lr1", MARK, GIVEN
    )


def weighed(visitor, record):
    folder = visitor.laboratory.records.path(record)
    with zipfile.ZipFile(folder / "bundle.zip") as bundle:
        return json.loads(bundle.read("results.json"))


def test_the_record_has_its_case_file_and_says_what_was_typed(visitor):
    words = {
        "word-request": "Is it he?\r\nSay so.",
        "word-posterior_odds": "yes",
        "word-grounds": "Calls.",
    }
    record = visitor.weigh(fields=words)
    folder, report = visitor.laboratory.records.path(record), visitor.report_of(record)
    assert (
        tomllib.loads((folder / "case.toml").read_text("utf-8"))["case"]["request"]
        == "Is it he?\n\nSay so."
    )
    assert weighed(visitor, record)["log10_lr"] == pd.read_csv(folder / "weighed.csv").log10_lr[0]
    assert all(
        text in report for text in ("Values that the examiner entered", "adopts none", "Calls.")
    )


@pytest.mark.renders
def test_word_and_pdf_have_the_template_and_any_stamp(visitor):
    template = docx.Document()
    template.add_paragraph("Our letterhead")
    template.save(content := io.BytesIO())
    refused = visitor.post("/laboratory/template", template=(io.BytesIO(b"no"), "t.docx"))
    assert "The file is not a Word document" in refused.text
    visitor.post("/laboratory/template", template=(io.BytesIO(content.getvalue()), "t.docx"))
    record = visitor.weigh()
    visitor.post(f"/cases/{record.id}/withdraw", reason="Wrong exhibit")
    word, pdf = (
        io.BytesIO(visitor.get(f"/cases/{record.id}/report.{x}").data) for x in ("docx", "pdf")
    )
    document = docx.Document(word)
    assert "Our letterhead" in [paragraph.text for paragraph in document.paragraphs]
    assert "WITHDRAWN" in document.sections[0].header._element.xml
    assert all("Wrong exhibit" in page.extract_text() for page in pypdf.PdfReader(pdf).pages)
    assert visitor.get("/cases/0001-A-17-v1/report.pdf").status_code == 404


@pytest.mark.parametrize("changed", ["", "Comparisons.tsv", "report/case-C-1.html", "bundle.zip"])
def test_a_reviewers_verification_is_recorded(visitor, changed):
    record = visitor.weigh()
    if changed:
        with (visitor.laboratory.records.path(record) / changed).open("ab") as stream:
            stream.write(b"\n")
    assert visitor.post(f"/cases/{record.id}/verify", verifier=" ").status_code == 400
    visitor.post(f"/cases/{record.id}/verify", verifier="Reviewer B")
    (note,) = visitor.laboratory.records.notes_on(record.origin)
    assert note.summary["act"] == ("not verified" if changed else "verified")
    assert changed in note.summary["reason"]
    assert "By Reviewer B." in visitor.page_of(record)


def test_a_case_and_someone_elses_lr_add_up(visitor):
    case = visitor.weigh()
    id, answers = with_a_mark(visitor, case)
    for field, text, said in (
        ("word-independent", "", "Say why"),
        ("lr1-given-first", "120", "not a percentage"),
        ("lr1-given-grounds", "", "no answer"),
        ("lr1-given-first-low", "95", "no answer"),
    ):
        problem = visitor.send(id, "run", answers | {field: text}).problem
        assert (problem.field, said in problem.text) == (field.replace("-low", "-high"), True)
        assert f'id="{problem.field}-error"' in visitor.get(f"/drafts/{id}").text
    record = visitor.run(id, answers)
    lrs = 10 ** weighed(visitor, case)["log10_lr"], 2000
    first, second = ((0.9 * lr + 0.1) / (0.015 * lr + 0.985) for lr in lrs)
    assert 10 ** weighed(visitor, record)["log10_lr"] == pytest.approx(first * second)
    assert es.verify(visitor.laboratory.records.path(record) / "bundle.zip").passed
    assert "if he made the call, rather than" in visitor.report_of(record)

    corrected = {"word-id": "C-1", "word-replaces": "A slip.", "table-0-text": "score\n0.5"}
    visitor.run(visitor.again(case), corrected)
    assert "no longer stands" in visitor.page_of(record)
    later = visitor.run(
        visitor.again(record), answers | {"word-replaces": "The call was corrected."}
    )
    assert (later.version, "no longer stands" in visitor.page_of(later)) == (2, False)
    assert weighed(visitor, later)["log10_lr"] < weighed(visitor, record)["log10_lr"]


def test_a_withheld_finding_withholds_the_sum_and_a_shared_row_is_refused(visitor):
    case = visitor.weigh("score\n900")
    record = visitor.run(*with_a_mark(visitor, case))
    assert "no LR for the case as a whole" in visitor.page_of(record)
    first, second = (slot_of(visitor.weigh()) for _ in range(2))
    id = court_of(visitor, first.record)
    answers = of(first.name, GIVEN, {"name": "A"}) | of(second.name, GIVEN, {"name": "B"})
    visitor.send(id, "run", COURT | {"chosen": [first.name, second.name]} | answers)
    assert visitor.wait(id) is None
    assert visitor.draft(id).problem.text.startswith("B: it shares a row")


def test_fragments_at_the_activity_level_are_as_from_a_case_file(visitor):
    frame = amounts_frame(40, 6, 5)
    validation = visitor.run_on(
        frame[6:], "measurements", {"methods": "normal", "folds": "3", "bootstrap": "0"}
    )
    visitor.post(f"/validations/{validation.id}/keep", name="Glass")
    window, coat = (frame[rows].drop(columns="item") for rows in (slice(3), slice(3, 6)))
    fields = {"word-id": "C-1", "table-0-name": "AB/1"}
    for place, rows in enumerate((window, coat)):
        fields |= {
            f"table-{place}-way": "paste",
            f"table-{place}-text": rows.to_csv(sep="\t", index=False),
        }
    case = visitor.run(visitor.start("case-measurements", model="0002-Glass"), fields)
    answers = {
        "name": "Glass",
        "way": "transfer",
        "first-0-none": "10 %",
        "first-0-mean": "8",
        "second-0-never": "yes",
    }
    answers |= {"groups": "754, 9, 8, 4, 1", "sizes": "25 10 3", "found": "3"}
    answers |= {"transfer-grounds": "Trials.", "survey-grounds": "Shoes."}
    slot = slot_of(case).name
    record = visitor.run(court_of(visitor, case), COURT | {"chosen": slot} | of(slot, answers))
    groups = dict(enumerate([754, 9, 8, 4, 1]))
    finding = {
        "model": visitor.laboratory.records.path(case) / "model.json", "control": window, "recovered": coat,
        "transfer": {"a": {"none": 0.1, "mean": 8}, "b": {}}, "grounds": "x",
        "background": {"groups": groups, "sizes": {1: 25, 2: 10, 3: 3}, "grounds": "x"},
    }  # fmt: skip
    expected = es.weigh({"propositions": {"a": "a", "b": "b"}, "finding": [finding]})
    assert weighed(visitor, record)["log10_lr"] == pytest.approx(expected.log10_lr)

    id = court_of(visitor, case)
    visitor.send(id, "add-nothing", COURT)
    nothing = {"name": "Shoes", "control": "AB/1", "first-0-none": "25", "second-0-never": "yes"}
    record = visitor.run(
        id, COURT | {"chosen": "nothing1"} | of("nothing1", nothing, {"transfer-grounds": "x"})
    )
    assert 10 ** weighed(visitor, record)["log10_lr"] == pytest.approx(0.25)
    assert "C-1" in visitor.get("/").text


def test_a_folder_of_version_2_opens_whole(visitor, tmp_path):
    visitor = type(visitor)(shutil.copytree(ROOT / "tests/app/folders/v2", tmp_path / "v2"))
    records = visitor.laboratory.records
    assert records.unreadable() == []
    court, case, replaced = records.of_kind("cases")
    assert "Superseded" in visitor.page_of(replaced)
    assert "Verified" in visitor.page_of(case)
    for record in (*records.of_kind("validations"), *records.of_kind("checks"), case, court):
        assert "iframe" in visitor.page_of(record)
        assert visitor.get(f"/{record.kind}/{record.id}/report.pdf").data.startswith(b"%PDF")
    visitor.post(f"/cases/{court.id}/verify", verifier="B")
    assert records.notes_on(court.origin)[0].summary["act"] == "verified"
    assert "Report 12" in visitor.get(f"/drafts/{visitor.again(court)}").text
    visitor.runner.close()
