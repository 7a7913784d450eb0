"""Class scores with a row for each trial and class, turned into a column for each class."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.notices import note
from evidstat.core.option_markup import either
from evidstat.io.column import Column, combined, describe
from evidstat.io.reading import Reading
from evidstat.io.roles.label import possible_labels
from evidstat.io.roles.scores import unlabelled_scores
from evidstat.io.table import Table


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
    rows = np.argsort(cells).reshape(-1, len(names))
    rows = rows[np.argsort(rows.min(axis=1))]
    kept = [
        column.take(rows[:, 0])
        for column in table
        if column.name != scores[0] and not np.ptp(column.coded.codes[rows], axis=1).any()
    ]
    score = replace(table.columns[scores[0]], unnamed=False, role="score")
    wide = [replace(score.take(rows[:, code]), name=name) for code, name in enumerate(names)]
    if clash := {column.name for column in kept} & set(names):
        cause = f"{table.file} has a class and a column called {listed(clash)}."
        raise InputError(cause, "Rename one.")
    text = f"{table.file} has a row for each trial and each class in {quoted(by_class.name)}."
    return table.with_columns([*kept, *wide]).noting(note("long-form", text))


def _is_complete(ids: Sequence[Column], label: Column, by_class: Column) -> bool:
    """Whether the ids make trials of one label each, and nearly all with a row for every class."""
    trial = combined([column.coded for column in ids])
    trials, classes = int(trial.max()) + 1, len(by_class.coded.values)
    if combined([*(c.coded for c in ids), label.coded]).max() + 1 != trials:
        return False
    cells = len(np.unique(trial * classes + by_class.coded.codes))
    return min(cells / len(trial), cells / (trials * classes)) > 0.95
