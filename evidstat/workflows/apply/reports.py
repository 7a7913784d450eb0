"""``apply --report``: from the rows of the input and their LRs to a report for each case."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from evidstat.case.case_ids import case_ids
from evidstat.case.derivation import Derivation, contributions
from evidstat.case.wording.about import About
from evidstat.core.errors import listed, quoted
from evidstat.core.notices import Notice, warning
from evidstat.io import vocabulary as known
from evidstat.results.application import Case, Casework, WholeCase
from evidstat.workflows.apply.answers import Answers
from evidstat.workflows.apply.cases import Cases
from evidstat.workflows.apply.whole_cases import WholeCases
from evidstat.workflows.options import ApplyOptions
from evidstat.workflows.steps.model_scores import model_file

_DECIMAL = re.compile(r"[+-]?\d*[.,]\d+")


def report_cases(options: ApplyOptions, answers: Answers) -> int:
    """Write a report for each case, and count them."""
    from evidstat.report.files.case_files import write_case_reports  # late: it loads matplotlib

    questions, cases, wording = answers.questions, answers.comparisons.cases, answers.words.wording
    given, model = questions.given, model_file(options.model, cases.model)
    work = Casework(
        cases.model,
        wording,
        cases.unbounded,
        model,
        given.files,
        cases.later_check,
        given.score_names,
    )
    cells, reported = _cells(given, wording.about), list[Case | WholeCase]()
    id_column = _id_column(given.frame.rename(columns=str), given.score_names)
    whole = WholeCases(answers, cells)
    for number, rows in enumerate(questions.cases, start=1):
        row, first = int(rows[0]), int(questions.first[rows[0]])
        line = int(given.lines[first])
        if answers.is_whole or len(rows) > 1:
            reported.append(whole.case(rows, number, line))
            continue
        name = questions.case_ids[row] if given.pairs else cells[row].get(id_column or "")
        covariates = given.covariates and given.covariates[[row]]
        scores, sides = given.scores[[row]], wording.sides
        case = Case(
            name,
            number,
            line,
            cells[row],
            answers.rows.weighed[row],
            cases.issued.evidence[row],
            Derivation.of(cases, row),
            given.pairs[0].items if given.pairs else (),
            contributions(cases.model, scores, sides, cases.unbounded, covariates),
        )
        work = replace(work, wording=answers.rows.wordings[row])
        reported.append(case)
    write_case_reports(
        work, reported, Path(options.report or ""), options.input_paths(), options.force
    )
    return len(reported)


def _cells(given: Cases, about: About) -> list[dict[str, str]]:
    """The cells of each row of the input that are not blank, with the scores first."""
    frame, found = given.frame.rename(columns=str), []
    order = sorted(frame.columns, key=lambda name: name not in given.score_names)
    for row in frame[order].astype(object).to_dict("records"):
        cells = {str(name): str(cell) for name, cell in row.items() if not _is_blank(cell)}
        for score in cells.keys() & given.score_names:
            if _DECIMAL.fullmatch(cells[score]):  # in the report's mark, whatever the file's was
                cells[score] = about.number(cells[score].replace(",", "."))
        found.append(cells)
    return found


def case_id_notices(given: Cases, about: About) -> Iterator[Notice]:
    """The [case] table goes on every report, so the input should be of that case."""
    if not (stated := about.case.get("id")):
        return
    items = dict.fromkeys(item for pair in given.pairs for item in pair.items)
    tables = [given.table, *(item.measured.table for item in items)]
    for table in filter(None, tables):
        if others := [id for plain, id in case_ids(table).items() if plain != known.normal(stated)]:
            text = (
                f"The id in [case] is {quoted(stated)}, but {table.file} has {listed(others, 3)}."
            )
            yield warning(
                "case-id-differs", text, "Check --about, or choose the rows with --where."
            )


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


def _is_blank(cell: Any) -> bool:
    return pd.api.types.is_scalar(cell) and bool(pd.isna(cell) or cell == "")
