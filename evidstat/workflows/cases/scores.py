"""A case of scores: which rows answer one question together, and which questions share a report."""

import os
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa

from evidstat.case.case import Case, Places, Question, Questions, ReportedCase
from evidstat.case.mean_lrs import Averaging
from evidstat.case.wording.about import About
from evidstat.case.wording.propositions import Wording
from evidstat.case.wording.questions import SearchWording
from evidstat.core.arrays import IntArray
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.notices import Notice, note, warning
from evidstat.frozen.model import FrozenModel
from evidstat.io import vocabulary as known
from evidstat.io.assembly import Input
from evidstat.io.column import Coded, Column
from evidstat.io.keys.ids import combined as combinations
from evidstat.io.reading import as_names, short_name
from evidstat.io.table import Table
from evidstat.workflows.cases.ids import case_columns, case_keys, source_columns
from evidstat.workflows.cases.left_out import (
    WholeTable,
    keys_of,
    weighed_if_possible,
    with_left_out,
)
from evidstat.workflows.cases.score_rows import ScoreRows, read_score_rows, score_rows_of
from evidstat.workflows.cases.used_rows import used_rows
from evidstat.workflows.cases.wording import NOT_INDEPENDENT, remarks_on_words
from evidstat.workflows.options import ALL_ROWS, ApplyOptions

_DECIMAL = re.compile(r"[+-]?\d*[.,]\d+")


def score_case(frozen: FrozenModel, options: ApplyOptions, wording: Wording | None) -> Case:
    rows = read_score_rows(frozen, options)
    case = _case_of(rows, frozen, options, wording)
    whole = _whole(rows, options) if wording and rows.table.selection else None
    if options.is_reported:
        name = short_name(options.data) if isinstance(options.data, str | os.PathLike) else "scores"
        used = used_rows(
            "data",
            name,
            rows.files[0].sha256 or "",
            rows.table,
            whole[0] if whole else None,
            options,
        )
        case = replace(case, used=[used])
    return _with_left_out(case, rows, *whole, options, wording) if wording and whole else case


def _whole(rows: ScoreRows, options: ApplyOptions) -> tuple[WholeTable, list[str]] | None:
    """With the columns that tell cases apart. Rows are of one case by its id, or else by what joins them."""
    joined_by = [options.search] if options.search else as_names(options.combine)
    keys = case_keys(rows.table, options.words.case.get("id", "")) or [
        rows.table.find(name) or ALL_ROWS for name in joined_by
    ]
    whole = WholeTable.of(rows.table, keys, rows.score_names, options.reading()) if keys else None
    return (whole, keys) if whole else None


def _with_left_out(
    case: Case,
    rows: ScoreRows,
    whole: WholeTable,
    keys: Sequence[str],
    options: ApplyOptions,
    wording: Wording,
) -> Case:
    frozen, whole_keys = case.comparisons.model, list[Hashable]()

    def keys_of_rows(own: Case, table: Table) -> list[Hashable]:
        return keys_of(table, keys)[own.within.firsts if own.within else slice(None)].tolist()

    def whole_case() -> Case:
        every = score_rows_of(Input(whole.table, {}, whole.table, slice(None)), frozen, options)
        own = _case_of(every, frozen, replace(options, report=None, bundle=None), wording)
        whole_keys.extend(keys_of_rows(own, every.table))
        return own

    result = weighed_if_possible(whole_case, options) if whole.has_more_to_weigh else None
    return with_left_out(
        case, keys_of_rows(case, rows.table), whole.names, whole.lacking, result, whole_keys
    )


def _case_of(
    rows: ScoreRows, frozen: FrozenModel, options: ApplyOptions, wording: Wording | None
) -> Case:
    comparisons = rows.comparisons(frozen, wording.sides if wording else None, options.unbounded)
    case = Case(
        comparisons,
        rows.places,
        rows.frame,
        notices=rows.notices,
        score_names=rows.score_names,
        files=rows.files,
    )
    if wording is None:
        return case
    search = [_key_column(rows, options.search, "search")] if options.search else []
    combine = [_key_column(rows, name, "combine") for name in as_names(options.combine)]
    case = _with_questions(case, wording, search, combine)
    if (search or combine) and (columns := source_columns(rows.table)):
        ids = Coded.join([column.coded for column in columns]).codes.reshape(len(columns), -1).T
        case = replace(case, comparisons=replace(comparisons, source_ids=ids))

    case_ids = [options.words.case.get("id", "")] * len(case.frame)
    for column in case_columns(rows.table)[:1]:
        _refuse_two_cases(column, search or combine, "search" if search else "combine")
        texts = (column.take(case.within.firsts) if case.within else column).text().to_pylist()
        case_ids = ["" if text in known.MISSING else text for text in texts]
    groups = _rows_by_case(case, case_ids) if any(case_ids) or options.is_reported else []
    remarks = list(_about_questions(case, case_ids, groups))
    remarks += remarks_on_words(frozen, wording, options, bool(search or combine), [rows.table])
    case = replace(case, remarks=remarks)
    if not options.is_reported:
        return case
    count = len(groups)
    options.reading().limits.check("case_reports", count, f"`--report` would write {count} reports")
    case = replace(case, cells=_cells(rows, wording.about))
    return replace(case, reported=list(_reported(case, case_ids, groups)))


def _with_questions(
    case: Case,
    wording: Wording,
    search: Sequence[Column],
    combine: Sequence[Column],
) -> Case:
    """A row for each set of combined comparisons, and an overall question for each search."""
    about = wording.about
    frame, places = case.frame, case.places
    first: IntArray = np.arange(len(frame))
    within = overall = None
    labels = subjects = [""] * len(frame)
    counts = [1] * len(frame)
    if combine:
        within = Averaging.equal(_numbered([*search, *combine]), geometric=True)
        first = within.firsts
        varies = frame.astype(str).groupby(within.mean).nunique(dropna=False).max() > 1
        frame = frame.iloc[first].loc[:, ~varies.to_numpy()]
        places = Places(places.lines[first], places.unit, "result")
        texts = (column.take(first).text().to_pylist() for column in combine)
        labels = list(map(", ".join, zip(*texts, strict=True)))
        counts = within.sizes.tolist()
    if search:
        subjects = search[0].take(first).text().to_pylist()
        across = Averaging.equal(_numbered([search[0].take(first)]))
        if len(across) == len(first) > 1:
            cause = f"Every row has its own {quoted(search[0].name)}, so a search would have one candidate."
            cure = f'Name the column of the trace, or pass `--search "{ALL_ROWS}"` if there is only one.'
            raise InputError(cause, cure, option="search")
        basis = [about.say("whole_case", "basis_candidates")]
        words = SearchWording(wording, _candidate_ids(frame) if wording.computed else ())
        searches = [
            Question(words.of_the_search(len(part)), subject=subjects[part[0]], basis=basis)
            for part in across.parts
        ]
        traces = Places(np.arange(len(across)), names=[question.subject for question in searches])
        overall = Questions(searches, traces, across)
        if words.serves == "neither" and not wording.remembered:
            case = replace(case, unused_propositions=wording.propositions)
        wording = words.of_a_candidate

    @cache  # a million rows may ask the same
    def question(label: str, subject: str, count: int) -> Question:
        basis = [about.say("whole_case", "basis_combined", count=count)] if count > 1 else []
        return Question(wording, label, subject, basis)

    questions = Questions(list(map(question, labels, subjects, counts)), places, within)
    return replace(case, frame=frame, rows=questions, overall=overall, wording=wording)


def _candidate_ids(frame: pd.DataFrame) -> set[str]:
    """The texts of the columns that tell candidates apart."""
    return {
        str(id) for _, column in frame.items() if column.nunique() > 1 for id in column.unique()
    }


def _rows_by_case(case: Case, case_ids: Sequence[str]) -> list[IntArray]:
    """Without an id, a search is a case, and so is any other row."""
    alone = case.across.mean if case.across else np.arange(len(case_ids))
    keys = (id or row for id, row in zip(case_ids, alone.tolist(), strict=True))
    return Averaging.equal(pd.factorize(np.fromiter(keys, object))[0]).parts


def _about_questions(
    case: Case, case_ids: Sequence[str], groups: Sequence[IntArray]
) -> Iterator[Notice]:
    if several := [case_ids[rows[0]] for rows in groups if case.has_several_results(rows)]:
        yield warning(
            "do-not-multiply",
            f"There are several results for the case {listed(several, 3)}. {NOT_INDEPENDENT}",
            "`--combine` gives one LR for comparisons of the same two sources, and `--search` weighs the "
            "candidates for one trace.",
        )
    if case.unused_propositions:
        text = "The propositions that were given may name one person, so no candidate is worded by them."
        yield note(
            "propositions-by-candidate", text, 'Words such as "the suspect" serve each candidate.'
        )


def _reported(
    case: Case, case_ids: Sequence[str], groups: Sequence[IntArray]
) -> Iterator[ReportedCase]:
    assert case.rows is not None
    id_column = _id_column(case.frame.rename(columns=str), case.score_names)
    for rows in groups:
        question = case.rows.each[rows[0]]
        name = case_ids[rows[0]] or question.subject or question.label or None
        if len(rows) == 1 and not (case.within or case.across):
            name = case.cells[rows[0]].get(id_column or "")
        yield ReportedCase(name, int(case.rows.places.lines[rows[0]]), rows)


def _cells(rows: ScoreRows, about: About) -> list[dict[str, str]]:
    """The cells of each row that are not blank, with the scores first."""
    frame = rows.frame.rename(columns=str)
    order = sorted(frame.columns, key=lambda name: name not in rows.score_names)
    each_row = []
    for row in frame[order].astype(object).to_dict("records"):
        cells = {str(name): str(cell) for name, cell in row.items() if not _is_blank(cell)}
        for score in cells.keys() & rows.score_names:
            if _DECIMAL.fullmatch(cells[score]):  # in the report's mark, whatever the file's was
                cells[score] = about.number(cells[score].replace(",", "."))
        each_row.append(cells)
    return each_row


def _id_column(frame: pd.DataFrame, scores: Sequence[str]) -> str | None:
    """The column of the case's id, or else the first that looks like an id and tells the rows apart."""
    names = [name for name in frame if name not in scores and not known.named(known.SOURCE, name)]
    for name in filter(known.is_id_name, names):
        if "case" in known.words(name):
            return name
    for name in names:
        texts = frame[name].astype(str)
        leads = name == frame.columns[0] and not known.names_a_class(name)
        is_id = known.is_id_name(name) or (leads and texts.str.contains(r"\d").all())
        if is_id and texts.is_unique:
            return name
    return None


def _is_blank(cell: object) -> bool:
    return pd.api.types.is_scalar(cell) and bool(pd.isna(cell) or cell == "")


def _key_column(rows: ScoreRows, name: str, option: str) -> Column:
    if name == ALL_ROWS:
        first, blanks = rows.table.first, pa.array([""] * len(rows.table), pa.large_string())
        return next(iter(case_columns(rows.table)), Column("", (blanks,), first.file, first.lines))
    column = rows.table.columns[rows.table.require(name, f"for `--{option}`")]
    if column.name in rows.score_names:
        raise InputError(
            f"`--{option}` {quoted(name)} is a score.", "Name a column of ids.", option=option
        )
    for row in np.flatnonzero(np.isin(column.text().to_pylist(), list(known.MISSING)))[:1]:
        cause = f"the id for `--{option}` is empty or NA."
        raise InputError(cause, "Fill it in.", column.where(row), option=option)
    return column


def _numbered(columns: Sequence[Column]) -> IntArray:
    """The combinations of values, numbered in the order met."""
    return pd.factorize(combinations([column.coded for column in columns]))[0]


def _refuse_two_cases(case: Column, keys: Sequence[Column], option: str) -> None:
    """Ids such as Q1 recur from case to case, and would join what has nothing in common."""
    if not keys:
        return
    ids = np.array(case.text().to_pylist())
    mean = _numbered(keys)
    for row in np.flatnonzero(ids != ids[np.unique(mean, return_index=True)[1]][mean])[:1]:
        if not set(ids[mean == mean[row]]).isdisjoint(known.MISSING):
            cause = f"only some of the rows that `--{option}` would join here have a case's id."
            raise InputError(cause, "Fill it in.", case.where(row), option=option)
        cause = f"`--{option}` would join this row to one of another case."
        cure = (
            f'Add `--combine "{case.name}"`.'
            if option == "combine"
            else "Give each trace an id of its own."
        )
        raise InputError(
            cause, f"{cure} Or choose one case with `--where`.", case.where(row), option=option
        )
