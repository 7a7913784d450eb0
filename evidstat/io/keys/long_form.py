"""Scores with a row for each trial and class, or with the trials of each class in a column."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.notices import note
from evidstat.core.option_markup import either
from evidstat.io import vocabulary as known
from evidstat.io.column import Column, combined, describe
from evidstat.io.labels import class_named, target_among
from evidstat.io.matrix import end_to_end
from evidstat.io.reading import Reading
from evidstat.io.reshaping import spread
from evidstat.io.roles.label import possible_labels
from evidstat.io.roles.scores import is_id, unlabelled_scores
from evidstat.io.table import Table

_SCORE_NAMES: dict[str | None, str] = {
    "lr": "LR",
    "ln": "ln LR",
    "log10": "log10 LR",
    "log2": "log2 LR",
}


def class_column(columns: Sequence[Column], label: Column) -> Column | None:
    """The column that names every class of the label, each on about as many rows."""
    for column in columns if len(label.counts) > 1 else ():
        sizes = column.counts.values()
        names_all = column is not label and column.counts.keys() >= label.counts.keys()
        if names_all and 2 * min(sizes) > max(sizes) > 1:
            return column
    return None


def widened_if_long(table: Table, reading: Reading) -> Table:
    """A table with its own labels is long if each trial has one row for each of the classes."""
    names = [column for column in table if not column.fractional and column.role != "index"]
    for label in possible_labels(table.without(reading.ignore), reading.label, reading.grades):
        if by_class := class_column(names, label):
            ids = [c for c in names if c not in (by_class, label) and not c.has_known_labels]
            ids = [column for column in ids if not column.is_unique]
            if ids and _is_complete(ids, label, by_class):
                return widened(table, ids, by_class, reading)
    return table


def widened(table: Table, ids: Sequence[Column], by_class: Column, reading: Reading) -> Table:
    """A row for each trial, with the columns that are the same on all its rows."""
    scores = [table.require(name, "for the scores", "score") for name in reading.score]
    scores = scores or list(unlabelled_scores(table.without(reading.ignore))[0])
    if len(scores) > 1:
        cause = f"{table.file} has a row for each class, so it can have one score."
        raise InputError(cause, f"Choose with {either('--score', scores)}.", option="score")
    trial, names = combined([column.coded for column in ids]), by_class.coded.values.to_pylist()
    cells = trial * len(names) + by_class.coded.codes
    counts = np.bincount(cells, minlength=(trial.max() + 1) * len(names))
    if (counts != 1).any():
        odd, code = divmod(int(np.argmax(counts != 1)), len(names))
        raise InputError(
            f"The trial {describe(ids, int(np.argmax(trial == odd)))} has "
            f"{counts[odd * len(names) + code]} scores for {quoted(names[code])}.",
            "Give every trial one score for each class.",
        )
    score = table.columns[scores[0]].as_role("score")
    columns = spread(table.with_columns([*table, score]), trial, by_class.coded, score)
    text = f"{table.file} has a row for each trial and each class in {quoted(by_class.name)}."
    return table.with_columns(columns).noting(note("long-form", text))


def _is_complete(ids: Sequence[Column], label: Column, by_class: Column) -> bool:
    """Whether the ids make trials of one label each, and nearly all with a row for every class."""
    trial = combined([column.coded for column in ids])
    trials, classes = int(trial.max()) + 1, len(by_class.coded.values)
    if combined([*(c.coded for c in ids), label.coded]).max() + 1 != trials:
        return False
    cells = len(np.unique(trial * classes + by_class.coded.codes))
    return min(cells / len(trial), cells / (trials * classes)) > 0.95


def stacked_if_by_class(table: Table, reading: Reading) -> Table:
    """A table of numbers alone has a column for each class if its headings settle the target, or name it."""
    columns = [
        c for c in table.without(reading.ignore) if c.counts and c.role != "index" and not is_id(c)
    ]
    if reading.label or reading.score or reading.classes or len(columns) < 2 or not table.headed:
        return table
    if not all(column.numeric and not column.has_known_labels for column in columns):
        return table
    names = [_class_in(column.name) for column in columns]
    headings = [column.name for column in columns]
    is_named = reading.target and (class_named(reading.target, names) or reading.target in headings)
    if len(set(names)) < len(names) or not (is_named or (len(names) == 2 and target_among(names))):
        return table
    if possible_labels(table.with_columns(columns), None, False) and not target_among(names):
        return table
    parts = [column.take(np.arange(_length(column))) for column in columns]
    sizes = [len(part.lines) for part in parts]
    names = headings if reading.target in headings else names
    scales = {known.scale_in_name(heading) for heading in headings}
    score = replace(
        end_to_end(parts),
        name=_SCORE_NAMES.get(scales.pop() if len(scales) == 1 else None, "score"),
        headings=np.repeat(np.array(headings, dtype=object), sizes),
    )
    labels = pa.array(np.repeat(names, sizes), pa.large_string())
    label = Column("label", (labels,), table.file, score.lines, score.unit, role="label")
    text = (
        f"Took each of the columns {listed(headings)} of {table.file} as the scores of one class."
    )
    return table.with_columns([score, label]).noting(note("column-a-class", text))


def _class_in(heading: str) -> str:
    """Without such words as "score" or "log10 LR"."""
    words = re.split(r"[\s_()]+", heading)
    kept = [w for w in words if w and not (known.is_score_name(w) or known.scale_in_name(w))]
    return " ".join(kept) if 0 < len(kept) < len(list(filter(None, words))) else heading


def _length(column: Column) -> int:
    """Up to its last value."""
    is_filled = ~np.isin(column.coded.values.to_pylist(), list(known.MISSING))[column.coded.codes]
    return int(np.flatnonzero(is_filled)[-1]) + 1
