"""The new trials of `apply`: their table, and in it the scores that a model needs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from evidstat.casework.file.estimator_entries import AS_GIVEN
from evidstat.casework.frozen import FrozenModel, Issued
from evidstat.core.arrays import LN10, BoolArray, FloatArray, IntArray
from evidstat.core.conditions import Covariates
from evidstat.core.errors import InputError, Place, counted, listed, quoted
from evidstat.core.notices import Notice, note, warning
from evidstat.core.scales import RANGES, Scale, off_scale
from evidstat.io import vocabulary as known
from evidstat.io.covariates import find_conditions, read_covariates
from evidstat.io.formats.source import TableSource
from evidstat.io.keys.systems import side_by_side, system_roles
from evidstat.io.layouts import recognised, refuse_unfit
from evidstat.io.numbers import decimal_mark
from evidstat.io.pieces import score_matrix
from evidstat.io.reader import input_files
from evidstat.io.reading import Data, Reading
from evidstat.io.roles.scores import unlabelled_scores
from evidstat.io.selection import selected
from evidstat.io.submission import InputLayout
from evidstat.io.table import Table
from evidstat.results.application import MeasuredItem
from evidstat.results.run import HashedFile


@dataclass(frozen=True)
class Cases:
    """The rows that have scores: as they came, as the model's scores, and by their place.

    A case of measurements is one row. It also has its two `items`, and `flags` on them.
    """

    frame: pd.DataFrame
    scores: FloatArray
    lines: IntArray
    unit: str
    notices: list[Notice]
    score_names: tuple[str, ...]
    files: Sequence[HashedFile]
    items: Sequence[MeasuredItem] = ()
    flags: Sequence[str] = ()
    covariates: Covariates | None = None
    layout: InputLayout | None = None


def read_cases(data: "Data | None", frozen: FrozenModel, reading: Reading) -> Cases:
    reading = replace(reading, conditions=frozen.estimator.conditions_)
    sources = input_files(data, reading)
    tables = {name: _unlabelled(own, reading) for name, own in sources.items()}
    source, table = next(iter(sources.values())), next(iter(tables.values()))
    if reading.systems:
        roles = {name: system_roles(own, reading, labelled=False) for name, own in tables.items()}
        given, replaced = table, next(iter(roles.values())).scores
        table, names, found = (
            side_by_side(tables, roles),
            _system_columns(frozen, reading),
            list[Notice](),
        )
    else:
        names, found = _score_columns(table, frozen, reading)
        given, replaced = table, names
    notices = [*table.notices, *found]
    covariates = read_covariates(table, find_conditions(table, reading), reading)
    values = score_matrix(table, names, reading, reading.decimal or decimal_mark(table, names))
    rows = np.flatnonzero(~np.isnan(values).any(axis=1))
    if not len(rows):
        raise InputError(f"{table.file}: every row has a missing score.")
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
        [HashedFile(Path(own.name).name, own.sha256) for own in sources.values()],
        covariates=covariates and covariates[rows],
        layout=InputLayout(given.take(rows), replaced),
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
        raise InputError(
            f"The model needs the systems {listed(wanted)}, and --system names {listed(given)}. Give "
            "one for each, under the same name."
        )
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


def named_scores(table: Table, frozen: FrozenModel, reading: Reading) -> tuple[str, ...]:
    """The columns that the user or the model names. There are none if one side has no names."""
    inputs = frozen.estimator.inputs_
    unnamed = inputs.columns is None or all(map(known.is_made_up, inputs.names))
    if reading.score:
        return tuple(table.require(name, "for --score") for name in reading.score)
    if table.headed and (not unnamed or all(map(table.find, inputs.names))):
        return tuple(table.require(name, "that the model needs") for name in inputs.names)
    return ()


def stand_in_note(names: Sequence[str], frozen: FrozenModel) -> Notice:
    wanted = frozen.estimator.inputs_.names
    return note("case-columns", f"Took {listed(names)} as the model's {listed(wanted)}.")


def check_stand_ins(names: Sequence[str], frozen: FrozenModel, file: str) -> None:
    """Refuse columns that cannot stand for the model's."""
    wanted = frozen.estimator.inputs_.names
    if len(names) != len(wanted):
        raise InputError(
            f"The model needs {counted(len(wanted), 'score')}, {listed(wanted)}, and {file} "
            f"offers {listed(names)}. Name them in order with --score."
        )
    for name, own in zip(names, wanted, strict=True):
        _refuse_other_scale(name, own, None if frozen.scale == AS_GIVEN else frozen.scale)


def on_the_models_scale(
    values: FloatArray, frozen: FrozenModel, place: Callable[[int, int], Place]
) -> tuple[FloatArray, list[Notice]]:
    """Class probabilities become logs for a model of logits. Any other misfit is refused."""
    scale = frozen.estimator.inputs_.scale
    for row, column in np.argwhere(off_scale(values, scale.name))[:1]:
        raise InputError(
            f"{place(row, column)}: {values[row, column]:g} is not {RANGES[scale.name]}, as the "
            "model expects."
        )
    if not scale.per_class:
        return values, []
    sums_to_one = np.abs(values.sum(axis=1) - 1) < min(0.0051 * values.shape[1], 0.06)
    shares = sums_to_one & (values >= 0).all(axis=1)
    if scale.name in ("ln", "log10") and shares.all():
        text = (
            "Every row sums to one, so the scores were taken as probabilities, and turned into the "
            "logs that the model needs."
        )
        logs = Scale("prob", per_class=True).to_logs(values)
        return logs / (LN10 if scale.name == "log10" else 1), [note("case-probabilities", text)]
    if scale.name == "prob" and not frozen.option("scale") and (values.sum(axis=1) > 1.06).any():
        row = int(np.argmax(values.sum(axis=1) > 1.06))
        raise InputError(
            f"{place(row, 0)}: the model needs class "
            f"probabilities, and this row sums to {values[row].sum():.4g}. Convert the scores."
        )
    return values, []


def _refuse_other_scale(name: str, own: str, stated: str | None) -> None:
    """Stop if a column stands in for the model's own, but its name gives another scale."""
    found, expected = known.scale_in_name(name), stated or known.scale_in_name(own)
    if found and expected and found not in (expected, known.scale_in_name(own)):
        raise InputError(
            f"Going by its name, {quoted(name)} is on the scale {found}, but the model's "
            f"{quoted(own)} was on the scale {expected}. Convert the values, or rename the column."
        )


def as_frame(table: Table) -> pd.DataFrame:
    kept = (column for column in table if column.counts or not column.unnamed)
    return pd.DataFrame({column.name: column.values.to_pandas() for column in kept})


def range_notices(cases: Cases, issued: Issued, frozen: FrozenModel) -> Iterator[Notice]:
    def rows(flagged: BoolArray) -> str:
        if cases.items:
            return "this case"
        first = f"first at {cases.unit} {cases.lines[flagged.argmax()]}"
        return f"{int(flagged.sum())} of {counted(len(flagged), 'row')}, {first}"

    if issued.bounded.any():
        text = f"Bounded, at the limit that the validation supports: {rows(issued.bounded)}."
        yield note("bounded", text, "--unbounded lifts the bounds, and so does --submit.")
    if issued.beyond_bounds is None and not frozen.ordered:
        text = (
            "This model has no bounds, since format version 1 held none for more than two classes."
        )
        yield note("no-bounds", text, "For beyond_bounds, run 'evidstat calibrate --save' again.")
    if issued.beyond_bounds is not None and issued.beyond_bounds.any() and not frozen.two_classes:
        text = f"Beyond the bounds: {rows(issued.beyond_bounds)}. Their ll_, ilr_ and posterior_"
        advice = "" if len(issued.llr) else "--target gives a bounded LR."
        yield note("beyond-bounds", f"{text} columns say more than the data support.", advice)
    if issued.unlike.any():
        text = f"Outside the training range: {rows(issued.unlike)}."
        yield note("out-of-range", f"{text} The validation says nothing of such scores.")
    if issued.turn.any():
        text = f"Where the model's LR turns round: {rows(issued.turn)}. Do not rely on those LRs."
        yield warning("map-turns", text)
    if issued.pooled.any():
        text = f"In a condition that the model has not seen, so given its pooled fit: {rows(issued.pooled)}."
        yield warning("condition-unseen", text)
    if issued.odd_condition.any():
        text = f"With a condition beyond its training range: {rows(issued.odd_condition)}."
        yield note("condition-out-of-range", f"{text} The nearest value within it was used.")
