"""From a form that was sent to the draft that it belongs to. Nothing that was entered is lost here."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import IO

from flask import Request
from werkzeug.datastructures import FileStorage

from evidstat.app.folder.drafts import PASTE, UPLOAD, WAYS, Draft, Drafts, GivenTable
from evidstat.app.forms.calls import usual_name
from evidstat.app.forms.criteria import SENTENCES
from evidstat.app.forms.fields import Field
from evidstat.app.forms.previews import Reader
from evidstat.app.forms.roles import NO_SOURCE
from evidstat.app.forms.tasks import TASKS
from evidstat.core.doubts import DOUBTS
from evidstat.io.writing import storable


def enter_values(draft: Draft, request: Request, fields: Iterable[Field]) -> None:
    for field in fields:
        lines = (
            line.strip() for text in request.form.getlist(field.name) for line in text.splitlines()
        )
        draft.values[field.name] = list(filter(None, lines))
    draft.values = {name: texts for name, texts in draft.values.items() if texts}


def enter_words(draft: Draft, request: Request, keys: Iterable[str]) -> None:
    """A line of a longer text is a paragraph."""
    lines = {key: request.form.get(f"word-{key}", "").splitlines() for key in keys}
    texts = {
        key: "\n\n".join(filter(None, (" ".join(x.split()) for x in own)))
        for key, own in lines.items()
    }
    draft.words = {key: text for key, text in texts.items() if text}


def enter_reasons(draft: Draft, request: Request) -> None:
    """Those for going on in spite of a doubt."""
    given = {code: " ".join(request.form.get(f"reason-{code}", "").split()) for code in DOUBTS}
    draft.values.pop("despite", None)
    if reasons := [f"{code}={reason}" for code, reason in given.items() if reason]:
        draft.values["despite"] = reasons


def enter_criteria(draft: Draft, request: Request) -> None:
    texts = {key: request.form.get(f"criterion-{key}", "").strip() for key in SENTENCES}
    draft.criteria = {key: text for key, text in texts.items() if text}


def enter_uploads(drafts: Drafts, reader: Reader, draft: Draft, request: Request) -> None:
    """New files, and the sheet of each."""

    def give(table: GivenTable, upload: FileStorage) -> None:
        if table.option == "data" and table.upload:
            _forget_the_columns(draft)
        give_file(drafts, draft, table, upload.filename or "", upload.stream)
        table.sheets = reader.sheets(drafts.files_of(draft) / table.upload)
        table.sheet = table.sheet if table.sheet in table.sheets else ""
        forget_the_example(draft)

    for index, table in enumerate(draft.tables):
        table.sheet = request.form.get(f"table-{index}-sheet", table.sheet)
        if (upload := request.files.get(f"table-{index}-file")) and upload.filename:
            give(table, upload)
    for name, declared in TASKS[draft.task].declarations.items():
        if (
            declared.option.kind.file
            and (upload := request.files.get(f"add-{name}"))
            and upload.filename
        ):
            if name == "data" or not declared.option.kind.repeatable:
                draft.tables = [table for table in draft.tables if table.option != name]
            draft.tables.append(table := GivenTable(name))
            give(table, upload)


def give_file(
    drafts: Drafts, draft: Draft, table: GivenTable, name: str, content: IO[bytes]
) -> None:
    table.upload, table.sheets = "", []
    draft.values.pop("despite", None)  # a reason was given for the data as they were
    table.upload = drafts.store(draft, name, content)
    table.given_as = storable(re.split(r"[/\\]", name)[-1])


def forget_the_example(draft: Draft) -> None:
    """What an example filled in was of its own data. Whatever a person has changed stays."""
    for field, texts in draft.example_entries.items():
        own = getattr(draft, field)
        setattr(draft, field, {key: text for key, text in own.items() if texts.get(key) != text})
    draft.example, draft.example_entries = False, {}


def _forget_the_columns(draft: Draft) -> None:
    """Roles were given to the columns of the file as it was."""
    of_columns = (*TASKS[draft.task].roles, NO_SOURCE, "target") if draft.preview else ()
    draft.values = {name: texts for name, texts in draft.values.items() if name not in of_columns}
    draft.preview = None


def enter_tables(draft: Draft, request: Request, width: int) -> None:
    """What was pasted or typed for each table of a case. A typed row has `width` cells."""
    for index, table in enumerate(draft.tables):
        form, prefix = request.form, f"table-{index}-"
        before = table.way, table.text.split(), table.cells
        table.name = form.get(prefix + "name", "").strip()
        table.text = form.get(prefix + "text", "")
        cells = [cell.strip() for cell in form.getlist(prefix + "cell")]
        rows = (cells[start : start + width] for start in range(0, len(cells), width))
        table.cells = [row for row in rows if any(row)]
        table.way = way if (way := form.get(prefix + "way", "")) in WAYS else table.way
        if before != (table.way, table.text.split(), table.cells):
            forget_the_example(draft)


def write_tables(drafts: Drafts, draft: Draft, columns: list[str]) -> None:
    """Make a file of each table that was pasted or typed."""
    for table in draft.tables:
        table.written = ""
    for table in (table for table in draft.tables if table.way != UPLOAD):
        if (text := table.text if table.way == PASTE else _typed(draft, table, columns)).strip():
            table.written = drafts.store(
                draft, f"{usual_name(draft, table)}.tsv", io.BytesIO(text.encode())
            )


def add_exhibit(draft: Draft, option: str) -> None:
    """It is given as the last of its side was. A workbook of several sheets is offered again."""
    last = [table for table in draft.tables if table.option == option][-1]
    fresh = GivenTable(option, last.way)
    draft.tables.append(
        replace(fresh, upload=last.upload, sheets=last.sheets, given_as=last.given_as)
        if last.sheets[1:]
        else fresh
    )
    draft.tables.sort(key=lambda table: table.option)


def _typed(draft: Draft, table: GivenTable, columns: list[str]) -> str:
    """The case's id or a fragment's number comes first, so a decimal comma is never a delimiter."""
    if not table.cells:
        return ""
    rows, heading = [columns, *table.cells], "case" if table.option == "data" else "fragment"
    if heading not in map(str.casefold, columns):
        ids = [
            draft.words.get("id", "") if heading == "case" else f"F{k}" for k in range(1, len(rows))
        ]
        rows = [[first, *row] for first, row in zip([heading, *ids], rows, strict=True)]
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue()
