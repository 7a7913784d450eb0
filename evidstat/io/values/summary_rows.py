"""Rows such as "mean", which an instrument may write after an item's replicates."""

import re
from collections.abc import Sequence

import numpy as np

from evidstat.core.arrays import BoolArray, FloatArray, IntArray
from evidstat.core.errors import InputError, quoted
from evidstat.core.option_markup import typed
from evidstat.io import vocabulary as known
from evidstat.io.table import Table
from evidstat.io.values.numbers import readable_numbers

_TECHNICAL_WORDS = re.compile(r"avg|stdev|stddev|rsd")
_NEAR = 0.25  # standard deviations, which allows for rounding


def refuse_summaries(
    table: Table, features: Sequence[str], source: str | None, sample: str | None
) -> None:
    """Among ids, such a word marks a summary. Among other words, as for a size, the values must show it."""
    for column in (c for c in table if c.name not in features):
        values = column.coded.values.to_pylist()
        technical = [value for value in values if known.named(_TECHNICAL_WORDS, value)]
        found = [value for value in values if known.named(known.SUMMARY, value)] + technical
        if not 0 < len(found) < len(values):
            continue
        # "SD" counts only beside another summary, since alone it may be someone's initials.
        found += [value for value in values if value.upper() == "SD"]
        are_words = all(re.fullmatch(r"\D{2,}", value) for value in values)
        if are_words and not technical and column.name not in (source, sample):
            is_marked = np.isin(values, found)[column.coded.codes]
            numbers = np.column_stack([readable_numbers(table.columns[name]) for name in features])
            items = table.columns[source].coded.codes if source else np.zeros(len(table), np.intp)
            if not _sum_up_others(numbers, is_marked, items):
                continue
        clause = f"{column.name}!={','.join(found)}"
        raise InputError(
            f"{quoted(found[0])} marks a summary of other rows, and not a replicate.",
            f"Leave those out with {typed('--where', clause)}.",
            column.where(int(np.argmax(column.coded.codes == values.index(found[0])))),
            option="where",
        )


def _sum_up_others(values: FloatArray, is_marked: BoolArray, items: IntArray) -> bool:
    """Whether most runs of marked rows hold a summary of a neighbouring run, or of all their item's rows."""
    ends = np.flatnonzero((np.diff(items) != 0) | (is_marked[1:] != is_marked[:-1])) + 1
    runs, found = np.split(np.arange(len(values)), ends), []
    for place, run in enumerate(runs):
        if is_marked[run[0]]:
            plain = np.flatnonzero(~is_marked & (items == items[run[0]]))
            near = [np.intersect1d(rows, plain) for rows in runs[max(place - 1, 0) : place + 2]]
            others = [values[rows] for rows in (plain, *near) if len(rows)]
            found.append(any(_is_summary(row, rows) for row in values[run] for rows in others))
    return 2 * sum(found) > len(found)


def _is_summary(row: FloatArray, others: FloatArray) -> bool:
    figures = np.array([others.mean(axis=0), np.median(others, axis=0), others.sum(axis=0)])
    is_far = np.abs(figures - row) > _NEAR * others.std(axis=0) + 1e-9
    return not is_far.any(axis=1).all()
