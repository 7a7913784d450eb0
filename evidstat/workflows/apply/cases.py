"""Reading the cases of `apply`: a table of scores, or the measurements of some items."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import singledispatch
from pathlib import Path

import numpy as np
import pandas as pd

from evidstat.casework.cases import WeighedCases
from evidstat.casework.frozen import FrozenModel
from evidstat.casework.measurements.comparer import MeasurementModel
from evidstat.casework.measurements.pairs import ItemPair
from evidstat.casework.sides import Sides
from evidstat.core.arrays import BoolArray, FloatArray, IntArray
from evidstat.core.conditions import Covariates
from evidstat.core.errors import InputError, Place, counted, listed
from evidstat.core.notices import Notice, note
from evidstat.io.covariates import find_conditions, read_covariates
from evidstat.io.formats.source import TableSource
from evidstat.io.keys.systems import side_by_side, system_roles
from evidstat.io.layouts import recognised, refuse_unfit
from evidstat.io.pieces import score_matrix
from evidstat.io.reader import input_files
from evidstat.io.reading import Reading
from evidstat.io.roles.scores import unlabelled_scores
from evidstat.io.selection import selected
from evidstat.io.submission import InputLayout
from evidstat.io.table import Table
from evidstat.io.values.numbers import decimal_mark
from evidstat.results.run import HashedFile
from evidstat.workflows.apply.exhibits import is_given, read_exhibits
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

    Measurements have a row of the `frame` for each of their `pairs` of items, and a score for each of a
    pair's comparisons.
    """

    frame: pd.DataFrame
    scores: FloatArray
    lines: IntArray
    unit: str
    notices: list[Notice]
    score_names: tuple[str, ...]
    files: Sequence[HashedFile]
    pairs: Sequence[ItemPair] = ()
    covariates: Covariates | None = None
    layout: InputLayout | None = None
    table: Table | None = None

    def weighed(self, model: FrozenModel, sides: Sides | None, unbounded: bool) -> WeighedCases:
        given = self.pairs, self.table, self.score_names
        return WeighedCases(model, self.scores, self.covariates, sides, unbounded, *given)

    def described(self, flagged: BoolArray) -> str:
        """Some of the rows, in words."""
        if self.pairs:
            pairs = (pair for pair, holds in zip(self.pairs, flagged, strict=True) if holds)
            names = [f"{pair.recovered.name} with {pair.control.name}" for pair in pairs]
            return listed(names, 4) if len(flagged) > 1 else "this case"
        first = f"first at {self.unit} {self.lines[flagged.argmax()]}"
        return f"{int(flagged.sum())} of {counted(len(flagged), 'row')}, {first}"


@singledispatch
def read_cases(frozen: FrozenModel, options: ApplyOptions) -> Cases:
    """The cases, in the form that this kind of model takes."""
    data, reading = (
        options.data,
        replace(options.reading(), conditions=frozen.estimator.conditions_),
    )
    has_items = is_given(options.control) or is_given(options.recovered)
    if (data is None) != bool(reading.systems) or has_items:
        raise InputError(
            "This model takes one table of scores, or in its place each --system.",
            "--control and --recovered are for a model from 'evidstat compare'.",
            option="control" if has_items else "data",
        )
    cause = "{flag} is for a model of measurements, and this is one of scores."
    for_items = {name: getattr(options, name) for name in ("detection_limit", "item", "fragments")}
    options.refuse_given(for_items, cause, "Leave it out.")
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
    covariates = read_covariates(table, find_conditions(table, reading), reading)
    values = score_matrix(table, names, reading, reading.decimal or decimal_mark(table, names))
    rows = np.flatnonzero(~np.isnan(values).any(axis=1))
    if not len(rows):
        raise InputError("every row has a missing score.", place=Place(table.file))
    if len(rows) < len(values):
        text = f"Dropped {counted(len(values) - len(rows), 'row')} with a missing score."
        table = table.noting(note("rows-dropped", text))
    values, converted = on_the_models_scale(
        values[rows], frozen, lambda row, column: table.columns[names[column]].where(rows[row])
    )
    notices = [*table.notices, *found, *converted]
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
    read = read_exhibits(frozen, options)
    pairs, lines = read.pairs, frozen.comparer.lines
    rows = [
        {"control": pair.control.id, "recovered": pair.recovered.id}
        | {"control_replicates": pair.control.size, "recovered_replicates": pair.recovered.size}
        for pair in pairs
    ]
    return Cases(
        frame=pd.DataFrame(rows),
        scores=np.concatenate([lines.scores(pair.raw_llrs, pair.sizes) for pair in pairs]),
        lines=np.arange(1, len(pairs) + 1),
        unit="row",
        notices=read.notices,
        score_names=(),
        files=list(dict.fromkeys(HashedFile(Path(f.file).name, f.sha256) for f in read.files)),
        pairs=pairs,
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
