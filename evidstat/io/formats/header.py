"""Where a text table's header is, if it has one. A faulty first trial must never pass for it."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from difflib import get_close_matches

from evidstat.core.errors import InputError, Place, counted
from evidstat.core.notices import Notice, note
from evidstat.io import vocabulary as known

Row = list[str]

SAMPLE_LINES = 300
COMMENT = r"[ \t]*#(?:[ \t#].*)?$"

# What programs leave where a number should be: spreadsheet errors, failures, numbers gone wrong.
_DAMAGED = re.compile(r"#[A-Z/0]+[!?]|err(or)?|fail(ed|ure)?|ft[ae]|[+-]?\d*[.,]\d.*", re.I)


@dataclass(frozen=True)
class Header:
    """A name for each column, blank where there is none, and the `first` line of data, from 0."""

    names: Row
    first: int
    hashed_ids: bool  # every trial starts with #, so that it marks no comment
    notices: tuple[Notice, ...]


def is_comment(line: str) -> bool:
    """Whether a line starts with a # that stands apart, unlike that of the id #12."""
    return re.match(COMMENT, line) is not None


def find_header(
    rows: dict[int, Row],
    width: int,
    delimiter: str,
    file: str,
    unit: str,
    expected: Collection[str],
) -> Header:
    """The header among the first rows, which are given by their numbers from 0.

    A row that has all the `expected` names, or only such, is the header, whatever they look like.
    """
    full = [row for row in rows.values() if len(row) == width]
    trials = [row for row in full if not is_comment(row[0])]
    # If all lines but one look like comments, that one is the header and the rest have ids like '# 12'.
    hashed_ids = len(trials) < 2 and len(full) - len(trials) > 3
    body = _Body(full if hashed_ids else trials or full, delimiter, hashed_ids)
    line, names, first = _search(rows, body, file, expected)
    titles = sum(n < (first if line is None else line) for n in rows)
    skipped = note("titles-skipped", f"Skipped {counted(titles, unit)} above the table in {file}.")
    return Header(names, first, hashed_ids, (skipped,) if titles else ())


def _search(
    rows: dict[int, Row], body: "_Body", file: str, expected: Collection[str]
) -> tuple[int | None, Row, int]:
    """The number of the header's line or None, its names, and where the data start.

    The header is the first line with a usual heading, or else the last full line above the data.
    """
    header, names = None, [""] * body.width
    previous: tuple[int, Row] = (0, [])
    for n, row in rows.items():
        cells = body.as_names(row)
        is_expected = bool(cells and expected) and _has_names(cells or [], expected)
        if cells and (is_expected or body.is_heading(cells)):
            return n, cells, n + 1
        if body.is_trial(row):
            if header is None and body.is_short_heading(previous[1]):
                raise InputError(
                    f"the header has {len(previous[1])} names, but the rows have {body.width} "
                    "cells.",
                    "Name every column, and quote any number that has a decimal comma.",
                    Place(file, previous[0] + 1),
                )
            return header, names, n if header is None else header + 1
        if cells and sum(map(bool, cells)) >= min(body.width, 2):
            header, names = n, cells
        previous = n, row
    return header, names, (max(rows) if header is None else header) + 1


class _Body:
    """Rows from well inside the table, by which to judge the lines at its top."""

    def __init__(self, rows: list[Row], delimiter: str, hashed_ids: bool) -> None:
        self.hashed_ids = hashed_ids
        self.columns = list(zip(*rows[len(rows) // 2 :], strict=True))
        self.width, self.delimiter = len(self.columns), delimiter
        self.numeric = [i for i, c in enumerate(self.columns) if _mostly(c, known.is_number_like)]
        self.texts = [i for i in range(self.width) if i not in self.numeric]
        self.labels = [i for i in self.texts if _mostly(self.columns[i], known.spelling)]
        firsts = [row[0] for row in rows]
        distinct = len(set(firsts[1:])) == len(firsts) - 1 > 0
        self.numbered = distinct and all(map(known.is_whole, firsts[1:]))
        self.matrix = distinct and self.numeric == list(range(1, self.width))
        self.ids, self.named_rows = set(firsts[1:]), distinct
        self.has_points = any("." in cell for i in self.numeric for cell in self.columns[i])
        self.ends_in_delimiter = not any(row[-1] for row in rows)

    def as_names(self, row: Row) -> Row | None:
        """The line as one name for each column, or None if it cannot be that."""
        if _starts_hashed(row) and not (row[0] == "#" and len(row) == self.width):
            row = [cell for cell in [row[0].lstrip("# ")] if cell] + row[1:]
        if len(row) >= self.width:
            return None if any(row[self.width :]) else row[: self.width]
        if len(row) == self.width - 1 and self.ends_in_delimiter:
            return [*row, ""]
        return ["", *row] if len(row) == self.width - 1 and self._has_row_names(row) else None

    def is_heading(self, cells: Row) -> bool:
        filled = [cell for cell in cells if cell]
        over_second_only = len(cells) == 2 and cells[1:] == filled
        if self.numbered and over_second_only and not _has_decimals(cells[1]):
            return True  # one vector with its index, as R and pandas write it
        if self._heads_a_matrix(cells):
            return True
        several_columns = self.width - self.ends_in_delimiter > 1
        if len(filled) < 2 and (several_columns or len("".join(filled).split()) > 2):
            return False  # a title
        if any(self._is_in_place(i, cells[i]) for i in self.numeric):
            return False
        if labels := [cells[i].lower() for i in self.labels if known.spelling(cells[i])]:
            named = self.numeric or any(known.named(known.ENROLMENT, cell) for cell in cells)
            has_value = any(_is_value(cells[i]) for i in self.numeric)
            return labels == ["target"] and bool(named) and not has_value
        return any(
            known.is_column_name(cell) and (len(column) == 1 or cell not in column)
            for cell, column in zip(cells, self.columns, strict=True)
        )

    def is_short_heading(self, row: Row) -> bool:
        """Whether a line looks like a header that has too few names."""
        if not 1 < len(row) < self.width or _starts_hashed(row):
            return False
        usual = [known.is_column_name(cell) and len(cell.split()) < 3 for cell in row]
        return all(usual) if self.delimiter == " " else any(usual)

    def is_trial(self, row: Row) -> bool:
        """Whether a line is a trial, if perhaps a faulty one that must be reported, not skipped."""
        if is_comment(row[0]) and not self.hashed_ids:
            return False
        if _starts_hashed(row) and len(row) != self.width:
            return False
        labelled = any(cell in self.columns[i] for cell in row for i in self.labels)
        if len(row) != self.width:
            return labelled and (len(row) == self.width - 1 or any(map(_has_decimals, row)))
        if not self.numeric:  # a key: a trial unless its labels' column starts with another word
            return all(
                known.spelling(row[i]) or get_close_matches(row[i], self.columns[i], 1, 0.75)
                for i in self.labels
            )
        values = [row[i] for i in self.numeric]
        if sum(map(bool, row)) < 2 and not labelled:
            return any(cell and _is_value(cell) for cell in values)
        recurs = any(row[i] and row[i] in self.columns[i] for i in self.texts)
        return recurs or all(map(_is_value, values)) or any(map(_has_decimals, values))

    def _heads_a_matrix(self, cells: Row) -> bool:
        """Whether a line of whole numbers has a corner that is blank, or has the ids of the rows."""
        corner, *rest = cells
        if len(rest) < 2 or known.is_number_like(corner) or not all(map(known.is_whole, rest)):
            return False
        if not set(range(1, self.width)) <= set(self.numeric):
            return False
        has_the_ids = len(self.ids) > 2 and 2 * len(self.ids & set(rest)) > len(self.ids)
        return has_the_ids or (not corner and self.named_rows and len(set(rest)) == len(rest))

    def _has_row_names(self, short: Row) -> bool:
        """Whether a line heads every column but the first, as in R's write.table or a matrix."""
        if self.numbered and self.delimiter != ",":
            return len(short) > 1 or short == ["x"]
        is_cut_cleanly = self.delimiter != " " and (self.delimiter != "," or self.has_points)
        are_names = len(short) > 1 and all(cell and not _is_value(cell) for cell in short)
        if self.numbered and is_cut_cleanly and are_names and not known.is_id_name(short[0]):
            return not any(cell in self.columns[i] for cell in short for i in self.texts)
        over_numbers = len(short) > 1 and not any(map(_has_decimals, short))
        return self.matrix and over_numbers and not known.is_id_name(short[0])

    def _is_in_place(self, index: int, cell: str) -> bool:
        """Whether a cell could be a value of a numeric column. A whole number may name a class."""
        if known.is_whole(cell):
            return all(map(known.is_whole, self.columns[index]))
        return bool(cell) and _is_value(cell)


def _has_names(cells: Row, expected: Collection[str]) -> bool:
    return set(expected) <= set(cells) or (len(cells) > 1 and set(cells) <= set(expected))


def _starts_hashed(row: Row) -> bool:
    return row[0].startswith("#") and not _is_value(row[0])


def _has_decimals(cell: str) -> bool:
    return known.is_number_like(cell) and not known.is_whole(cell)


def _is_value(cell: str) -> bool:
    return known.is_number_like(cell) or known.is_no_number(cell) or bool(_DAMAGED.fullmatch(cell))


def _mostly(cells: tuple[str, ...], test: Callable[[str], object]) -> bool:
    present = [cell for cell in cells if not known.is_no_number(cell)]
    return 2 * sum(bool(test(cell)) for cell in present) > len(present)
