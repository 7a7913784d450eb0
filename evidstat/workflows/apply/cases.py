"""Reading the cases of `apply`: a table of scores, or the measurements of two items."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import singledispatch
from pathlib import Path

import numpy as np
import pandas as pd

from evidstat.casework.cases import WeighedCases
from evidstat.casework.frozen import FrozenModel
from evidstat.casework.measurements.comparer import MeasuredItem, MeasurementModel
from evidstat.casework.sides import Sides
from evidstat.core.arrays import BoolArray, FloatArray, IntArray
from evidstat.core.conditions import Covariates
from evidstat.core.errors import InputError, Place, counted, listed
from evidstat.core.notices import Notice, note
from evidstat.io.covariates import find_conditions, read_covariates
from evidstat.io.formats.source import TableSource
from evidstat.io.keys.systems import side_by_side, system_roles
from evidstat.io.layouts import recognised, refuse_unfit
from evidstat.io.measurements import read_item, refuse_unused_clauses
from evidstat.io.numbers import decimal_mark
from evidstat.io.pieces import score_matrix
from evidstat.io.reader import input_files
from evidstat.io.reading import Reading
from evidstat.io.roles.scores import unlabelled_scores
from evidstat.io.selection import selected
from evidstat.io.submission import InputLayout
from evidstat.io.table import Table
from evidstat.results.run import HashedFile
from evidstat.workflows.options import ApplyOptions
from evidstat.workflows.steps.model_scores import (
    check_stand_ins,
    named_scores,
    on_the_models_scale,
    stand_in_note,
)


@dataclass(frozen=True)
class Cases:
    """The rows that have scores: as they came, as the model's scores, and by their place.

    A case of measurements is one row, and also has its two `items`.
    """

    frame: pd.DataFrame
    scores: FloatArray
    lines: IntArray
    unit: str
    notices: list[Notice]
    score_names: tuple[str, ...]
    files: Sequence[HashedFile]
    items: Sequence[MeasuredItem] = ()
    covariates: Covariates | None = None
    layout: InputLayout | None = None
    table: Table | None = None
    raw_llr: FloatArray | None = None  # a two-level model's, before calibration

    def weighed(self, model: FrozenModel, sides: Sides | None, unbounded: bool) -> WeighedCases:
        given = self.items, self.table, self.score_names
        return WeighedCases(model, self.scores, self.covariates, sides, unbounded, *given)

    def described(self, flagged: BoolArray) -> str:
        """Some of the rows, in words."""
        if self.items:
            return "this case"
        first = f"first at {self.unit} {self.lines[flagged.argmax()]}"
        return f"{int(flagged.sum())} of {counted(len(flagged), 'row')}, {first}"


@singledispatch
def read_cases(frozen: FrozenModel, options: ApplyOptions) -> Cases:
    """The cases, in the form that this kind of model takes."""
    data, reading = (
        options.data,
        replace(options.reading(), conditions=frozen.estimator.conditions_),
    )
    has_items = options.control is not None or options.recovered is not None
    if (data is None) != bool(reading.systems) or has_items:
        raise InputError(
            "This model takes one table of scores, or in its place each --system.",
            "--control and --recovered are for a model from 'evidstat compare'.",
            option="control" if has_items else "data",
        )
    cause = "{flag} is for a model of measurements, and this is one of scores."
    options.refuse_given({"detection_limit": options.detection_limit}, cause, "Leave it out.")
    sources = input_files(data, reading)
    tables = {name: _unlabelled(source, reading) for name, source in sources.items()}
    source, table = next(iter(sources.values())), next(iter(tables.values()))
    if reading.systems:
        roles = {name: system_roles(tables[name], reading, labelled=False) for name in tables}
        given, replaced, found = table, next(iter(roles.values())).scores, list[Notice]()
        table, names = side_by_side(tables, roles), _system_columns(frozen, reading)
    else:
        names, found = _score_columns(table, frozen, reading)
        given, replaced = table, names
    notices = [*table.notices, *found]
    covariates = read_covariates(table, find_conditions(table, reading), reading)
    values = score_matrix(table, names, reading, reading.decimal or decimal_mark(table, names))
    rows = np.flatnonzero(~np.isnan(values).any(axis=1))
    if not len(rows):
        raise InputError("every row has a missing score.", place=Place(table.file))
    if len(rows) < len(values):
        text = f"Dropped {counted(len(values) - len(rows), 'row')} with a missing score."
        notices.append(note("rows-dropped", text))
    values, converted = on_the_models_scale(
        values[rows], frozen, lambda row, column: table.columns[names[column]].where(rows[row])
    )
    notices += converted
    is_frame = source.frame is not None and not reading.systems
    frame = source.frame.iloc[table.first.lines - 1] if is_frame else as_frame(table)
    return Cases(
        frame.iloc[rows],
        values,
        table.first.lines[rows],
        table.first.unit,
        notices,
        names,
        [HashedFile(Path(file.name).name, file.sha256) for file in sources.values()],
        covariates=covariates and covariates[rows],
        layout=InputLayout(given.take(rows), replaced),
        table=table.take(rows),
    )


@read_cases.register
def _read_items(frozen: MeasurementModel, options: ApplyOptions) -> Cases:
    """Two items' measurements, as one row with a score."""
    reading, preparation = options.reading(), frozen.comparer.preparation
    has_scores = options.data is not None or reading.systems
    if has_scores or options.control is None or options.recovered is None:
        raise InputError(
            "This model compares the measurements of two items.",
            "Give one file as --control and one as --recovered, and no table of scores.",
            option="control" if options.control is None else "recovered",
        )
    if reading.score:
        cause = "--score is for a model of scores. This one finds its features by name."
        raise InputError(cause, option="score")
    given = {"control": options.control, "recovered": options.recovered}
    saved, kept = preparation.columns, preparation.known_limits
    files = [read_item(data, reading, saved, name, kept) for name, data in given.items()]
    for file in files:
        preparation.refuse_new_zeros(file)
    refuse_unused_clauses(reading, files)
    control, recovered = items = [MeasuredItem(frozen.comparer, file) for file in files]
    raw_llr = frozen.comparer.llr(control.replicates, recovered.replicates)
    row: dict[str, object] = {"control": files[0].file, "recovered": files[1].file}
    for name, item in zip(given, items, strict=True):
        row[f"{name}_replicates"] = len(item.replicates.rows)
    return Cases(
        frame=pd.DataFrame([row]),
        scores=frozen.comparer.lines.scores(
            raw_llr, np.array([[len(i.replicates.rows) for i in items]])
        ),
        lines=np.ones(1, dtype=int),
        unit="row",
        notices=[n for file in files for n in (*file.table.notices, *preparation.notices(file))],
        score_names=(),
        files=[HashedFile(Path(file.file).name, file.sha256) for file in files],
        items=items,
        raw_llr=raw_llr,
    )


def _unlabelled(source: TableSource, reading: Reading) -> Table:
    whole = recognised(source.whole(), "scores", reading.layout)
    refuse_unfit(whole, reading.layout)
    return selected(whole, reading.where)


def _system_columns(frozen: FrozenModel, reading: Reading) -> tuple[str, ...]:
    """The systems in the model's order. A model of one score takes a system of any name."""
    wanted, given = frozen.estimator.inputs_.names, tuple(reading.systems)
    if len(wanted) == len(given) == 1:
        return given
    if set(wanted) != set(given):
        cause = f"The model needs the systems {listed(wanted)}, and --system names {listed(given)}."
        raise InputError(cause, "Give one for each, under the same name.", option="systems")
    return tuple(wanted)


def _score_columns(
    table: Table, frozen: FrozenModel, reading: Reading
) -> tuple[tuple[str, ...], list[Notice]]:
    """The table's columns that stand for the model's, in the model's order."""
    names, notices = named_scores(table, frozen, reading), list[Notice]()
    if not names:
        conditions = [table.find(name) for name in reading.condition_names]
        names = tuple(name for name in table.columns if name not in conditions)
        if len(names) != frozen.estimator.inputs_.count:
            names, notices = unlabelled_scores(
                table.with_columns(map(table.columns.__getitem__, names))
            )
        notices.append(stand_in_note(names, frozen))
    check_stand_ins(names, frozen, table.file)
    return names, notices


def as_frame(table: Table) -> pd.DataFrame:
    kept = (column for column in table if column.counts or not column.unnamed)
    return pd.DataFrame({column.name: column.values.to_pandas() for column in kept})
