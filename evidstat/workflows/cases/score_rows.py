"""Reading the table of scores that a saved model is to weigh."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from evidstat.case.case import Places
from evidstat.case.comparison_lrs import Comparisons
from evidstat.core.arrays import BoolArray, FloatArray
from evidstat.core.conditions import Covariates
from evidstat.core.errors import InputError, Place, counted, listed
from evidstat.core.notices import Notice, note
from evidstat.core.provenance import HashedFile
from evidstat.frozen.model import FrozenModel
from evidstat.frozen.scope import levels_in
from evidstat.frozen.sides import Sides
from evidstat.io.assembly import Input, read_input
from evidstat.io.covariates import find_conditions, read_covariates
from evidstat.io.keys.systems import system_roles
from evidstat.io.matrix import MATRIX
from evidstat.io.pieces import score_matrix
from evidstat.io.reading import Reading, as_names
from evidstat.io.roles.scores import unlabelled_scores
from evidstat.io.submission import InputLayout
from evidstat.io.table import Table
from evidstat.io.values.categories import refuse_unseen
from evidstat.io.values.numbers import decimal_mark, split_numbers
from evidstat.io.values.summary_rows import refuse_summaries_in_a_case
from evidstat.workflows.options import ApplyOptions, Exhibits
from evidstat.workflows.steps.model_scores import (
    as_the_model_reads,
    check_stand_ins,
    named_scores,
    on_the_models_scale,
    stand_in_note,
    with_terms,
)


@dataclass(frozen=True)
class ScoreRows:
    """The rows that have scores: as they came, and as the model's scores. One that `failed` has none."""

    frame: pd.DataFrame
    table: Table
    scores: FloatArray
    score_names: tuple[str, ...]
    covariates: Covariates | None
    failed: BoolArray
    layout: InputLayout
    files: Sequence[HashedFile]
    notices: list[Notice]

    @property
    def places(self) -> Places:
        return Places(self.table.first.lines[np.arange(len(self.table))], self.table.first.unit)

    def comparisons(self, model: FrozenModel, sides: Sides | None, unbounded: bool) -> Comparisons:
        table, estimator = self.table, model.estimator
        outside, unknown = model.scope.check(table, [c.name for c in estimator.conditions_])
        is_fractional = bool((estimator.range_ % 1).any())
        return Comparisons(
            model,
            self.scores,
            self.covariates,
            sides,
            unbounded,
            failed=self.failed,
            outside_scope=outside,
            scope_unknown=unknown,
            levels=[levels_in(table, condition) for condition in model.conditions_met],
            split_number=is_fractional and split_numbers(table, self.score_names),
            lacks_rows=lacks_rows([table]),
        )


def lacks_rows(tables: Iterable[Table]) -> bool:
    return any(remark.code == "rows-dropped" for table in tables for remark in table.remarks)


def is_given(exhibits: Exhibits) -> bool:
    return bool(exhibits) if isinstance(exhibits, list | tuple | Mapping) else exhibits is not None


def read_score_rows(frozen: FrozenModel, options: ApplyOptions) -> ScoreRows:
    data = options.data
    reading = as_the_model_reads(frozen, options.reading())
    has_items = is_given(options.control) or is_given(options.recovered)
    if (data is None) != bool(reading.systems) or has_items:
        raise InputError(
            "This model takes one table of scores, or in its place each `--system`.",
            "`--control` and `--recovered` are for a model from `evidstat compare`.",
            option="control" if has_items else "data",
        )
    cause = "{flag} is for a model of measurements, and this is one of scores."
    if frozen.ordered:
        failures = {"failure": options.failure, "failures": options.failures}
        options.refuse_given(failures, "{flag} is for a model of LRs.", "Leave it out.")
    for_items = {
        name: getattr(options, name)
        for name in ("detection_limit", "item", "fragments", "one_source")
    }
    options.refuse_given(for_items, cause, "Leave it out.")
    return score_rows_of(read_input(data, reading, labelled=False), frozen, options)


def score_rows_of(source: Input, frozen: FrozenModel, options: ApplyOptions) -> ScoreRows:
    reading = as_the_model_reads(frozen, options.reading())
    table = with_terms(source.table, frozen, reading)
    if reading.systems:
        names, about_names = _system_columns(frozen, reading), list[Notice]()
        first_system = next(iter(reading.systems))
        replaced = system_roles(source.first, first_system, reading, labelled=False).scores
    else:
        names, about_names = _score_columns(table, frozen, reading)
        replaced = tuple(name for name in names if name in source.first.columns)
    if options.submit is None and not frozen.ordered:
        groups = filter(None, map(table.find, [options.search or "", *as_names(options.combine)]))
        refuse_summaries_in_a_case(table.without(reading.ignore), names, list(groups))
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
    is_users_frame = table.layout != MATRIX and not (reading.systems or reading.lookup)
    if source.frame is not None and is_users_frame:
        frame = source.frame.iloc[table.first.lines[rows] - 1]
    else:
        frame = as_frame(table).iloc[rows]
    own_rows = source.first.take(np.arange(len(source.first))[source.rows][rows])
    return ScoreRows(
        frame,
        table.keeping(rows) if len(rows) < len(table) else table,
        values,
        names,
        covariates and covariates[rows],
        is_failed[rows],
        InputLayout(own_rows, replaced),
        [HashedFile(Path(name).name, sha256) for name, sha256 in source.files.items()],
        [*table.notices, *about_names, *converted],
    )


def _on_scale(
    values: FloatArray, frozen: FrozenModel, table: Table, names: Sequence[str]
) -> tuple[FloatArray, list[Notice]]:
    """The scores on the model's scale. A row that failed gets a half, which every scale can hold."""
    rows = np.flatnonzero(~np.isnan(values).any(axis=1))
    scores = np.full(values.shape, 0.5)
    scores[rows], notices = on_the_models_scale(
        values[rows], frozen, lambda row, column: table.columns[names[column]].where(rows[row])
    )
    return scores, notices if len(rows) else []


def _system_columns(frozen: FrozenModel, reading: Reading) -> tuple[str, ...]:
    """The systems in the model's order. A model of one score takes a system of any name."""
    wanted = frozen.estimator.inputs_.names
    systems = tuple(reading.systems)
    if len(wanted) == len(systems) == 1:
        return systems
    if set(wanted) != set(systems):
        cause = (
            f"The model needs the systems {listed(wanted)}, and `--system` names {listed(systems)}."
        )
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
