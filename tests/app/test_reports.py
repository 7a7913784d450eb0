"""A case's reports: their versions, their names, and what a table's rows are taken for."""

import re

import pandas as pd
import pytest

from support import quiet

pytestmark = quiet
TYPED = {"table-0-way": "type", "table-0-cell": "2"}


def weighed(visitor, record):
    return pd.read_csv(visitor.laboratory.records.path(record) / "weighed.csv")


def found(visitor, sought):
    return re.findall(r'href="/cases/([^"]*)"', visitor.get(f"/?find={sought}").text)


def test_a_reused_id_supersedes_nothing(visitor):
    second = visitor.weigh(fields={"word-id": "a-17"})
    assert second.version == 1 and "other reports" in visitor.page_of(second)
    assert "uperseded" not in visitor.get("/cases/0001-A-17-v1").text
    assert len(found(visitor, "A17")) == 2


def test_a_new_version_says_what_it_replaces_and_may_correct_the_id(visitor):
    first = visitor.weigh("score\n90", {"word-id": "2026/0471"})
    stale, id = visitor.again(first), visitor.again(first)
    fields = TYPED | {"word-id": "2026/0417"}
    assert visitor.send(id, "run", fields).problem.field == "word-replaces"
    fields["word-replaces"] = "The id & the score were mistyped."
    second = visitor.run(id, fields)
    assert (second.title, second.version) == ("2026/0417", 2)
    assert re.search(
        r"Version 1.*2026/0471.*The id & the score were mistyped", visitor.report_of(second)
    )
    assert "SUPERSEDED by version 2" in visitor.report_of(first)
    assert found(visitor, "0471") == found(visitor, "0417") == [second.id]

    assert "Overrule" not in visitor.page_of(first)
    overruled = visitor.post(f"/cases/{first.id}/overrule", {"reason-out-of-range": "Why not."})
    assert overruled.status_code == 400
    visitor.send(stale, "run", fields)
    assert (
        visitor.wait(stale) is None and "no longer the latest" in visitor.draft(stale).problem.text
    )


def test_a_report_of_the_released_format_gets_a_new_version(visitor):
    first = visitor.laboratory.records.get("cases", "0001-A-17-v1")
    second = visitor.run(
        visitor.again(first), TYPED | {"word-id": "A-17", "word-replaces": "A slip."}
    )
    assert second.id == "0002-A-17-v2" and "SUPERSEDED" in visitor.report_of(first)


def test_a_withdrawn_report_prints_as_such_and_its_file_stays(visitor, folder):
    record = visitor.weigh()
    before = (folder / "cases" / record.id / "report/case-C-1.html").read_bytes()
    assert "the grounds" in visitor.page_of(record), "it says what is not stated"
    visitor.post(f"/cases/{record.id}/withdraw", reason="The <wrong> exhibit.")
    assert re.search("WITHDRAWN.*The <wrong> exhibit", visitor.report_of(record))
    assert (folder / "cases" / record.id / "report/case-C-1.html").read_bytes() == before


def test_a_sheet_of_several_cases_makes_a_record_of_each(visitor):
    id = visitor.start("case-scores", model="0001-Voices")
    text = "Case no.\tscore\nK/1\t1.5\nK/10\t-2\nK 2\t0.5"
    visitor.send(id, "run", {"table-0-way": "paste", "table-0-text": text})
    for draft in visitor.laboratory.drafts.all():
        visitor.wait(draft.id)
    records = {record.title: record for record in visitor.laboratory.records.of_kind("cases")}
    scores = {id: weighed(visitor, records[id]).score.tolist() for id in ("K/1", "K/10", "K 2")}
    assert scores == {"K/1": [1.5], "K/10": [-2], "K 2": [0.5]}
    assert found(visitor, "k/10") == [records["K/10"].id]


@pytest.mark.parametrize(("rows", "results"), [("separate", 3), ("pair", 1), ("search", 3)])
def test_several_rows_are_asked_about(visitor, rows, results):
    id = visitor.start("case-scores", model="0001-Voices")
    fields = {"word-id": "R-1", "table-0-way": "paste"}
    fields["table-0-text"] = "suspect\tscore\nAmes\t2.5\nBrun\t-1\nCole\t-3"
    assert visitor.send(id, "run", fields).problem.field == "rows"
    record = visitor.run(id, fields | {"rows": rows})
    assert record.summary["results"] == results
    assert ("best candidate" in visitor.report_of(record).lower()) == (rows == "search")
