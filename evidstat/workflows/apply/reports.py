"""``apply --report``: from the rows of the input and their LRs to a report for each."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from evidstat.casework.case_ids import case_ids
from evidstat.casework.cases import WeighedCases
from evidstat.casework.contributions import contributions
from evidstat.casework.derivation import Derivation
from evidstat.casework.wording.about import About
from evidstat.casework.wording.statements import Weighed, Wording
from evidstat.core.errors import listed, quoted
from evidstat.core.notices import Notice, warning
from evidstat.io import vocabulary as known
from evidstat.results.application import Case, Casework
from evidstat.workflows.apply.cases import Cases
from evidstat.workflows.options import ApplyOptions
from evidstat.workflows.steps.model_scores import model_file

_DECIMAL = re.compile(r"[+-]?\d*[.,]\d+")


def report_cases(
    options: ApplyOptions,
    wording: Wording,
    given: Cases,
    cases: WeighedCases,
    weighed: Sequence[Weighed],
) -> None:
    from evidstat.report.files.case_files import write_case_reports  # late: it loads matplotlib

    frozen, unbounded, frame = cases.model, cases.unbounded, given.frame.rename(columns=str)
    model = model_file(options.model, frozen)
    work = Casework(frozen, wording, unbounded, model, given.files, cases.later_check)
    id_column = _id_column(frame, given.score_names)
    order = sorted(frame.columns, key=lambda name: name not in given.score_names)
    reported = []
    for index, row in enumerate(frame[order].astype(object).to_dict("records")):
        cells = {name: str(cell) for name, cell in row.items() if not _is_blank(cell)}
        for score in cells.keys() & given.score_names:
            if _DECIMAL.fullmatch(cells[score]):  # in the report's mark, whatever the file's was
                cells[score] = wording.about.number(cells[score].replace(",", "."))
        name = " / ".join(Path(item.measured.file).stem for item in given.items)
        name = name or cells.get(id_column, "")
        covariates = given.covariates and given.covariates[[index]]
        case = Case(
            name or None,
            index + 1,
            int(given.lines[index]),
            cells,
            weighed[index],
            cases.issued.evidence[index],
            Derivation.of(cases, index, given.raw_llr),
            given.items,
            contributions(frozen, given.scores[[index]], wording.sides, unbounded, covariates),
        )
        reported.append(case)
    folder = Path(options.report or "")
    write_case_reports(work, reported, folder, options.input_paths(), options.force)


def case_id_notices(given: Cases, about: About) -> Iterator[Notice]:
    """The [case] table goes on every report, so the input should be of that case."""
    if not (stated := about.case.get("id")):
        return
    tables = [given.table, *(item.measured.table for item in given.items)]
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
