"""``apply --report``: from the rows of the input and their LRs to a report for each."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from evidstat.casework.contributions import contributions
from evidstat.casework.frozen import FrozenModel, Issued
from evidstat.casework.wording.statements import Weighed, Wording
from evidstat.io import vocabulary as known
from evidstat.results.application import Case, Casework
from evidstat.results.run import HashedFile
from evidstat.workflows.apply.cases import Cases
from evidstat.workflows.options import ApplyOptions


def report_cases(
    options: ApplyOptions,
    frozen: FrozenModel,
    wording: Wording,
    cases: Cases,
    issued: Issued,
    weighed: Sequence[Weighed],
) -> None:
    from evidstat.report.files.case_files import (
        write_case_reports,  # late, since it loads matplotlib
    )

    unbounded, frame = options.unbounded, cases.frame.rename(columns=str)
    work = Casework(frozen, wording, unbounded, model_file(options.model, frozen), cases.files)
    evidence = issued.evidence if unbounded else frozen.bounded(issued.evidence)
    id_column = _id_column(frame, cases.score_names)
    order = sorted(frame.columns, key=lambda name: name not in cases.score_names)
    own = []
    for index, row in enumerate(frame[order].astype(object).to_dict("records")):
        cells = {name: str(cell) for name, cell in row.items() if not _is_blank(cell)}
        name = cells.get(id_column) if id_column else None
        name = " / ".join(Path(item.file.name).stem for item in cases.items) or name
        line = int(cases.lines[index])
        alone = slice(index, index + 1)
        covariates = cases.covariates and cases.covariates[alone]
        split = contributions(frozen, cases.scores[alone], wording.sides, unbounded, covariates)
        own.append(Case(name, line, cells, weighed[index], evidence[index], cases.items, split))
    write_case_reports(work, own, Path(options.report or ""), options.input_paths(), options.force)


def model_file(given: Any, frozen: FrozenModel) -> HashedFile:
    is_path = isinstance(given, str | os.PathLike)
    return HashedFile(Path(given).name if is_path else frozen.estimator.title, frozen.sha256)


def _id_column(frame: pd.DataFrame, scores: Sequence[str]) -> str | None:
    """That of the case's id, or else the first that looks like an id and tells the rows apart."""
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
