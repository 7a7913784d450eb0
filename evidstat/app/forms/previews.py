"""The first rows of a table, and how it is read, as plain data that a draft keeps for its pages."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from evidstat.app.folder.drafts import Draft, GivenTable, Problem
from evidstat.app.folder.laboratory import Laboratory
from evidstat.app.folder.names import MODEL
from evidstat.app.folder.records import MODELS, VALIDATIONS
from evidstat.app.forms.calls import keywords_of
from evidstat.app.forms.roles import roles_by_column
from evidstat.app.forms.tasks import TASKS
from evidstat.core.doubts import doubts_among
from evidstat.core.errors import InputError
from evidstat.io.formats.source import TableSource
from evidstat.io.table import Table
from evidstat.report.document.text import shorten
from evidstat.workflows.options import ApplyOptions
from evidstat.workflows.preview import preview

_ROWS, _MOST_COLUMNS = 6, 60


def read_again(laboratory: Laboratory, draft: Draft) -> None:
    """Give a draft of labelled data its preview, and any problem."""
    prefix = laboratory.drafts.prefix_of(draft)
    try:
        keywords = keywords_of(draft, prefix, only_reading=True)
        if model := laboratory.records.get(MODELS, draft.model):
            keywords["model"] = laboratory.records.path(model) / MODEL
        if TASKS[draft.task].kind == VALIDATIONS:  # it will save a model, so it stops at a doubt
            keywords["save"] = MODEL
        options: Any = TASKS[draft.task].options(**keywords)
        found = preview(options)
    except InputError as error:
        draft.problem = Problem.of(error, prefix)
        return
    draft.problem = Problem.of(found.error, prefix) if found.error else None
    task = TASKS[draft.task]
    trials = found.trials
    names = list(found.table.columns) if found.table else []
    stated = {role: draft.values.get(role, []) for role in task.roles}
    roles = roles_by_column(found.roles, stated)
    if draft.problem and names and set(stated.get(draft.problem.field or "", [""])) <= set(names):
        draft.problem.field = "roles"  # so it can be cured above the columns
    overruled = doubts_among(found.notices, options.reasons)
    open_doubts = doubts_among(found.notices, (draft.problem and draft.problem.doubts) or ())
    others = [notice for notice in found.notices if notice not in (*overruled, *open_doubts)]
    draft.preview = {
        **first_rows(found.table, draft.problem, prefix),
        "roles": roles,
        "counts": trials.counts if trials else {},
        "classes": list(trials.classes) if trials else (draft.preview or {}).get("classes", []),
        "target": trials and trials.target,
        "sources": trials.sources.count if trials and trials.sources else None,
        "notices": [(notice.level, notice.message.replace(prefix, "")) for notice in others],
        "overruled": {n.code: n.message.replace(prefix, "") for n in overruled},
    }


def show_case_table(
    laboratory: Laboratory, draft: Draft, given: GivenTable, columns: Iterable[str]
) -> None:
    """Give one table of a case its first rows. The model's `columns` help to tell its headings."""
    prefix, given.shown = laboratory.drafts.prefix_of(draft), None
    if given.file:
        reading = ApplyOptions(MODEL, **keywords_of(draft, only_reading=True)).reading()
        table = TableSource(
            prefix + given.address, replace(reading, headings=tuple(columns))
        ).with_any_names()
        given.shown = first_rows(table, draft.problem, prefix) | {"has_headings": table.headed}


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
