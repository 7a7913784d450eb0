"""The jobs that read a user's files for a page. Only a worker runs them, since a file can be anything."""

from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from evidstat.app.folder.drafts import Draft, Problem
from evidstat.app.folder.names import MODEL
from evidstat.app.folder.records import VALIDATIONS
from evidstat.app.forms.calls import keywords_of
from evidstat.app.forms.roles import roles_by_column
from evidstat.app.forms.tasks import TASKS
from evidstat.case.wording.about import About
from evidstat.core.doubts import doubts_among
from evidstat.core.errors import InputError
from evidstat.io.column import Column
from evidstat.io.formats.source import TableSource
from evidstat.io.reading import Reading
from evidstat.io.selection import meets
from evidstat.io.table import Table
from evidstat.io.vocabulary import MISSING
from evidstat.report.document.text import shorten
from evidstat.workflows.cases.ids import case_columns
from evidstat.workflows.options import ApplyOptions
from evidstat.workflows.preview import preview

_ROWS, _MOST_COLUMNS, _MOST_WORDS, _MOST_CASES = 6, 60, 12, 1000


def warm_up() -> None:
    """Importing this module has done it."""


def sheets(path: str) -> list[str]:
    with suppress(InputError):  # reading its table will say what is wrong
        return TableSource(path, Reading()).sheets()
    return []


def wording(path: str, prefix: str) -> dict[str, Any]:
    return About.read(path).entries


def labelled_data(entered: dict[str, Any], prefix: str, model: str | None) -> dict[str, Any]:
    """A draft's `preview`, and any `problem`."""
    draft = Draft.from_dict(entered)
    task = TASKS[draft.task]
    keywords = keywords_of(draft, prefix, only_reading=True) | ({"model": model} if model else {})
    if task.kind == VALIDATIONS:  # it will save a model, so it stops at a doubt
        keywords["save"] = MODEL
    options: Any = task.options(**keywords)
    found = preview(options)
    problem, trials = Problem.of(found.error, prefix) if found.error else None, found.trials
    names = list(found.table.columns) if found.table else []
    stated = {role: draft.values.get(role, []) for role in task.roles}
    if problem and names and set(stated.get(problem.field or "", [""])) <= set(names):
        problem.field = "roles"  # so it can be cured in the list of columns
    overruled = doubts_among(found.notices, options.reasons)
    open_doubts = doubts_among(found.notices, (problem and problem.doubts) or ())
    others = [notice for notice in found.notices if notice not in (*overruled, *open_doubts)]
    shown = first_rows(found.table, problem, prefix)
    shown |= {
        "values": [
            _values_of(found.table.columns[name]) for name in shown["columns"] if found.table
        ],
        "roles": roles_by_column(found.roles, stated),
        "counts": trials.counts if trials else {},
        "classes": list(trials.classes) if trials else (draft.preview or {}).get("classes", []),
        "target": trials and trials.target,
        "sources": trials.sources.count if trials and trials.sources else None,
        "notices": [(notice.level, notice.message.replace(prefix, "")) for notice in others],
        "overruled": {n.code: n.message.replace(prefix, "") for n in overruled},
    }
    return {"preview": shown, "problem": problem and asdict(problem)}


def case_table(
    entered: dict[str, Any], index: int, prefix: str, columns: list[str]
) -> dict[str, Any]:
    """The first rows of one table of a case, and the cases that it names. `columns` are the model's."""
    draft = Draft.from_dict(entered)
    keywords = keywords_of(replace(draft, tables=[]), only_reading=True)
    reading = replace(ApplyOptions(MODEL, **keywords).reading(), headings=tuple(columns))
    table = TableSource(prefix + draft.tables[index].address, reading).with_any_names()
    shown = first_rows(table, draft.problem, prefix)
    shown["has_headings"] = table.headed
    table = table.take(
        np.flatnonzero(meets(table, [c for c in reading.where if table.find(c.column)]))
    )
    for column in case_columns(table)[:1]:
        ids = column.coded.values.to_pylist()
        shown["cases"] = {
            "column": column.name,
            "ids": [id for id in ids[:_MOST_CASES] if id not in MISSING],
        }
        shown["cases"]["has_blanks"] = not MISSING.isdisjoint(ids)
    return shown | {"chosen_rows": len(table)}


def _values_of(column: Column) -> str:
    """All of a few words, or else the first values."""
    values = [shorten(value or "(empty)", 32) for value in column.counts]
    if len(values) <= _MOST_WORDS and not column.fractional:
        return ", ".join(values)
    return ", ".join(values[:3]) + ", …"


def first_rows(table: Table | None, problem: Problem | None, prefix: str) -> dict[str, Any]:
    """They take in the row and the column of a problem, wherever in the table that is."""
    if table is None:
        return {
            "columns": [],
            "names": [],
            "rows": [],
            "row_count": 0,
            "unit": "row",
            "fault": None,
        }
    rows, names, fault = np.arange(min(len(table), _ROWS)), list(table.columns), None
    columns = names[:_MOST_COLUMNS]
    if problem and problem.line:
        faulty = table.columns.get(problem.column or "", table.first)
        at = np.flatnonzero(faulty.lines == problem.line)[:1]
        if len(at) and faulty.file.removeprefix(prefix) == problem.file:
            rows, columns = np.union1d(rows, at), list(dict.fromkeys([*columns, faulty.name]))
            fault = [int(np.searchsorted(rows, at[0])), problem.column]
    cells = [table.columns[name].take(rows).text().to_pylist() for name in columns]
    lines = table.first.lines[rows].tolist()
    return {
        "columns": columns,
        "names": names,
        "rows": [
            [line, *(shorten(cell, 32) for cell in row)]
            for line, *row in zip(lines, *cells, strict=True)
        ],
        "row_count": len(table),
        "unit": table.first.unit,
        "fault": fault,
    }
