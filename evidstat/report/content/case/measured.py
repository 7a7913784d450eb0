"""The tables of every measured value, with the spread of the replicates."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from evidstat.case.items import MeasuredItem
from evidstat.case.wording.about import About
from evidstat.report.document.page import Block
from evidstat.report.document.text import TextTable, shorten

_MOST_VALUES = 20_000
_LETTERS_ACROSS = 88  # of a printed table, beside the names of its rows
_DIGITS = 7


def measured_tables(about: About, items: Sequence[MeasuredItem]) -> Iterator[Block]:
    """Each item's, or several if it has many features. Fragments stand in their likeliest groups."""
    say = partial(about.say, "measurements")
    preparation = items[0].comparer.preparation
    sizes = np.cumsum([item.measured.values.size for item in items])
    shown = items[: int(sizes.searchsorted(_MOST_VALUES, side="right"))]
    header = ["", *(shorten(about.name(name), 20) for name in preparation.columns.features)]
    for item in shown:
        rows = [row for part in item.parts for row in _rows(about, item, part)]
        yield from _narrow(TextTable(header, rows, shorten(item.name, 90)))
    notes = [say(f"means_{preparation.transform or 'plain'}")]
    if any(item.measured.non_detects.any() for item in items):
        notes.append(say("non_detects"))
    if further := sum(item.measured.values.size for item in items[len(shown) :]):
        notes.append(say("too_many", count=about.count(further)))
    yield " ".join(notes)


def _rows(about: About, item: MeasuredItem, part: MeasuredItem) -> Iterator[list[str]]:
    """A non-detect is shown by its limit, and leaves its feature with no mean as measured."""
    measured, preparation = part.measured, part.comparer.preparation
    names = dict(zip(item.measured.table.first.lines.tolist(), item.row_names, strict=False))
    for row, line in enumerate(measured.table.first.lines.tolist()):
        cells = zip(measured.values[row], measured.limits[row], strict=True)
        yield [
            shorten(names.get(line, str(row + 1)), 24),
            *(
                about.figure(value, _DIGITS)
                if np.isnan(limit)
                else f"<{about.figure(limit, _DIGITS)}"
                for value, limit in cells
            ),
        ]
    values = np.where(measured.non_detects, np.nan, measured.values)
    summaries = {}
    if len(values) > 1:
        summaries = {"mean": (values.mean(axis=0), 5), "spread": (values.std(axis=0, ddof=1), 2)}
    centre = preparation.centre(part.replicates)
    if not np.allclose(centre, values.mean(axis=0), rtol=1e-9, atol=0):
        summaries["taken"] = centre, 5
    for key, (figures, digits) in summaries.items():
        label = about.say("measurements", key)
        label += "" if part is item else f" ({shorten(part.name, 24)})"
        yield [label, *("" if np.isnan(x) else about.figure(x, digits) for x in figures)]


def _narrow(table: TextTable) -> Iterator[TextTable]:
    """The table in as few parts of its columns as fit a page."""
    columns = list(zip(table.header, *table.rows, strict=True))[1:]
    widths = np.array([max(map(len, column)) + 2 for column in columns])
    count = min(int(np.ceil(widths.sum() / _LETTERS_ACROSS)), len(columns))
    for some in np.array_split(np.arange(1, len(columns) + 1), count):
        header, *rows = ([row[k] for k in (0, *some)] for row in (table.header, *table.rows))
        yield TextTable(header, rows, table.title)
