"""Reading the cases of `apply`: a table of scores, or the measurements of some items."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import singledispatch
from pathlib import Path

import numpy as np
import pandas as pd

from evidstat.case.comparisons import Comparisons
from evidstat.case.pairs import ItemPair
from evidstat.core.arrays import BoolArray, FloatArray, IntArray
from evidstat.core.conditions import Covariates
from evidstat.core.errors import InputError, Place, counted, listed
from evidstat.core.notices import Notice, note
from evidstat.core.provenance import HashedFile
from evidstat.frozen.comparer import MeasurementModel
from evidstat.frozen.model import FrozenModel
from evidstat.frozen.sides import Sides
from evidstat.io.assembly import read_input
from evidstat.io.covariates import find_conditions, read_covariates
from evidstat.io.keys.systems import system_roles
from evidstat.io.matrix import MATRIX
from evidstat.io.pieces import score_matrix
from evidstat.io.reading import Reading
from evidstat.io.roles.scores import unlabelled_scores
from evidstat.io.submission import InputLayout
from evidstat.io.table import Table
from evidstat.io.values.categories import refuse_unseen
from evidstat.io.values.numbers import decimal_mark
from evidstat.workflows.apply.exhibits import is_given, read_exhibits
from evidstat.workflows.options import ApplyOptions
from evidstat.workflows.steps.model_scores import (
    as_the_model_reads,
    check_stand_ins,
    named_scores,
    on_the_models_scale,
    stand_in_note,
    with_terms,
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
    failed: BoolArray | bool = False  # their scores only hold the place

    def weighed(self, model: FrozenModel, sides: Sides | None, unbounded: bool) -> Comparisons:
        given = self.pairs, self.table, self.score_names, self.failed
        return Comparisons(model, self.scores, self.covariates, sides, unbounded, *given)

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
    data, reading = options.data, as_the_model_reads(frozen, options.reading())
    has_items = is_given(options.control) or is_given(options.recovered)
    if (data is None) != bool(reading.systems) or has_items:
        raise InputError(
            "This model takes one table of scores, or in its place each --system.",
            "--control and --recovered are for a model from 'evidstat compare'.",
            option="control" if has_items else "data",
        )
    cause = "{flag} is for a model of measurements, and this is one of scores."
    if frozen.ordered:
        failures = {"failure": options.failure, "failures": options.failures}
        options.refuse_given(failures, "{flag} is for a model of LRs.", "Leave it out.")
    for_items = {name: getattr(options, name) for name in ("detection_limit", "item", "fragments")}
    options.refuse_given(for_items, cause, "Leave it out.")
    given = read_input(data, reading, labelled=False)
    table, found = with_terms(given.table, frozen, reading), list[Notice]()
    if reading.systems:
        names = _system_columns(frozen, reading)
        replaced = system_roles(
            given.first, next(iter(reading.systems)), reading, labelled=False
        ).scores
    else:
        names, found = _score_columns(table, frozen, reading)
        replaced = tuple(name for name in names if name in given.first.columns)
    covariates = read_covariates(table, find_conditions(table, reading), reading)
    decimal = reading.decimal or decimal_mark(table, names)
    values = score_matrix(table, names, reading, decimal, reading.categories)
    for name, codes, levels in zip(names, values.T, reading.categories, strict=False):
        if levels and frozen.ordered:  # it has no LR to withhold
            refuse_unseen(table.columns[name], codes)
    is_failed = np.asarray(np.isnan(values).any(axis=1))
    rows = np.flatnonzero(~(is_failed & reading.drop_missing))
    if not len(rows):
        raise InputError("every row has a missing score.", place=Place(table.file))
    if len(rows) < len(values):
        text = (
            f"Dropped {counted(len(values) - len(rows), 'row')} with a missing or a failed score."
        )
        table = table.noting(note("rows-dropped", text))
    values, converted = _on_scale(values[rows], frozen, table.take(rows), names)
    is_frame = (
        given.frame is not None
        and table.layout != MATRIX
        and not (reading.systems or reading.lookup)
    )
    own = given.first.take(np.arange(len(given.first))[given.rows][rows])
    return Cases(
        given.frame.iloc[table.first.lines[rows] - 1] if is_frame else as_frame(table).iloc[rows],
        values,
        table.first.lines[rows],
        table.first.unit,
        [*table.notices, *found, *converted],
        names,
        [HashedFile(Path(name).name, sha256) for name, sha256 in given.files.items()],
        covariates=covariates and covariates[rows],
        layout=InputLayout(own, replaced),
        table=table.take(rows),
        failed=is_failed[rows],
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


def _on_scale(
    values: FloatArray, frozen: FrozenModel, table: Table, names: Sequence[str]
) -> tuple[FloatArray, list[Notice]]:
    """The scores on the model's scale. A row that failed gets a half, which every scale can hold."""
    rows, scores = np.flatnonzero(~np.isnan(values).any(axis=1)), np.full(values.shape, 0.5)
    scores[rows], notices = on_the_models_scale(
        values[rows], frozen, lambda row, column: table.columns[names[column]].where(rows[row])
    )
    return scores, notices if len(rows) else []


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
        free = table.without([*reading.condition_names, *reading.ignore])
        names = tuple(free.columns)
        if len(names) != frozen.estimator.inputs_.count:
            names, notices = unlabelled_scores(free, not (frozen.estimator.range_ % 1).any())
        notices.append(stand_in_note(names, frozen))
    check_stand_ins(names, frozen, table.file)
    return names, notices


def as_frame(table: Table) -> pd.DataFrame:
    kept = (column for column in table if column.counts or not column.unnamed)
    return pd.DataFrame({column.name: column.values.to_pandas() for column in kept})
