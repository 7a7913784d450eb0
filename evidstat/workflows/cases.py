"""The new trials of `apply`: their table, and in it the scores that a model needs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evidstat.casework.frozen import FrozenModel
from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.core.notices import Notice, note
from evidstat.core.scales import RANGES, off_scale
from evidstat.io import vocabulary as known
from evidstat.io.formats.source import TableSource
from evidstat.io.layouts import recognised, refuse_unfit
from evidstat.io.numbers import decimal_mark
from evidstat.io.options import Data, Reading
from evidstat.io.pieces import score_matrix
from evidstat.io.roles.scores import unlabelled_scores
from evidstat.io.selection import selected
from evidstat.io.table import Table


@dataclass(frozen=True)
class Cases:
    """The rows that have scores: as they came, as the model's scores, and by their place."""

    frame: pd.DataFrame
    scores: FloatArray
    lines: IntArray
    unit: str
    notices: list[Notice]


def read_cases(data: Data, frozen: FrozenModel, reading: Reading) -> Cases:
    source = TableSource(data, reading)
    whole = recognised(source.whole(), "scores", reading.layout)
    refuse_unfit(whole, reading.layout)
    table = selected(whole, reading.where)
    names, found = _score_columns(table, frozen, reading)
    notices = [*table.notices, *found]
    values = score_matrix(table, names, reading, reading.decimal or decimal_mark(table, names))
    rows = np.flatnonzero(~np.isnan(values).any(axis=1))
    if not len(rows):
        raise InputError(f"{table.file}: every row has a missing score.")
    if len(rows) < len(values):
        text = f"Dropped {counted(len(values) - len(rows), 'row')} with a missing score."
        notices.append(note("rows-dropped", text))
    scale = frozen.estimator.inputs_.scale.name
    for row, column in np.argwhere(off_scale(values, scale))[:1]:
        place = table.columns[names[column]].where(row)
        raise InputError(
            f"{place}: {values[row, column]:g} is not {RANGES[scale]}, as the model expects."
        )
    frame = _as_frame(table) if source.frame is None else source.frame.iloc[table.first.lines - 1]
    return Cases(frame.iloc[rows], values[rows], table.first.lines[rows], table.first.unit, notices)


def _score_columns(
    table: Table, frozen: FrozenModel, reading: Reading
) -> tuple[tuple[str, ...], list[Notice]]:
    """The table's columns that stand for the model's, in the model's order."""
    inputs, notices = frozen.estimator.inputs_, list[Notice]()
    wanted = inputs.names
    unnamed = inputs.columns is None or all(map(known.is_made_up, wanted))
    if reading.score:
        names = tuple(table.require(name, "for --score") for name in reading.score)
    elif table.headed and (not unnamed or all(map(table.find, wanted))):
        names = tuple(table.require(name, "that the model needs") for name in wanted)
    else:  # one side has no names to go by
        names = tuple(table.columns)
        if len(names) != len(wanted):
            names, notices = unlabelled_scores(table)
        notices.append(
            note("case-columns", f"Took {listed(names)} as the model's {listed(wanted)}.")
        )
    if len(names) != len(wanted):
        raise InputError(
            f"The model needs {counted(len(wanted), 'score')}, {listed(wanted)}, and {table.file} "
            f"offers {listed(names)}. Name them in order with --score."
        )
    stated = inputs.scale.name != "ln" or frozen.option("scale")
    for name, own in zip(names, wanted, strict=True):
        _refuse_other_scale(name, own, inputs.scale.name if stated else None)
    return names, notices


def _refuse_other_scale(name: str, own: str, stated: str | None) -> None:
    """Stop if a column stands in for the model's own, but its name gives another scale."""
    found, expected = known.scale_in_name(name), stated or known.scale_in_name(own)
    if found and expected and found not in (expected, known.scale_in_name(own)):
        raise InputError(
            f"Going by its name, {quoted(name)} is on the scale {found}, but the model's "
            f"{quoted(own)} was on the scale {expected}. Convert the values, or rename the column."
        )


def _as_frame(table: Table) -> pd.DataFrame:
    kept = (column for column in table if column.counts or not column.unnamed)
    return pd.DataFrame({column.name: column.values.to_pandas() for column in kept})
