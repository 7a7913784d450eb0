"""Where a table's headings are, if it has any, going by how its first rows differ from the rest.

A faulty first trial must never pass for them. Usual headings such as "score" only confirm or break a tie.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import pairwise

from evidstat.core.errors import InputError, Place, counted
from evidstat.core.notices import Notice, note
from evidstat.io import vocabulary as known
from evidstat.io.reading import NO_HEADER, Parsing
from evidstat.io.units import looks_like_a_unit, with_unit

Row = list[str]

SAMPLE_LINES = 300
COMMENT = r"[ \t]*#(?:[ \t#].*)?$"

# What programs leave where a number should be: spreadsheet errors, failures, numbers gone wrong.
_DAMAGED = re.compile(r"#[A-Z/0]+[!?]|err(or)?|fail(ed|ure)?|ft[ae]|[+-]?\d*[.,]\d.*", re.I)
_LEAST_ROWS = 6  # by which to know what a column of text is like
_FAR = 3  # times the range of a column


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


def pattern_of(cell: str) -> str:
    """What an id has in common with the others of its column.

    >>> pattern_of("QK325-b7")
    'QK#-b#'
    """
    return re.sub(r"\d+", "#", cell)


def empty_error(file: str, unit: str, reading: Parsing) -> InputError:
    if isinstance(reading.header, int) and reading.header > 1:
        return InputError(
            f"{file} ends before {unit} {reading.header}.", "Check `--header`.", option="header"
        )
    return InputError(f"{file} is empty.", f"It needs a {unit} for each trial.")


def find_header(
    rows: dict[int, Row], width: int, delimiter: str, file: str, unit: str, reading: Parsing
) -> Header:
    """The header among the first rows, which are given by their numbers from 0."""
    full = [row for row in rows.values() if len(row) == width]
    trials = [row for row in full if not is_comment(row[0])]
    # If all lines but one look like comments, that one is the header and the rest have ids like '# 12'.
    hashed_ids = len(trials) < 2 and len(full) - len(trials) > 3
    body = _Body(full if hashed_ids else trials or full, delimiter, hashed_ids)
    if reading.header == NO_HEADER:
        return Header([""] * width, min(rows), hashed_ids, ())
    line: int | None
    if isinstance(reading.header, int):
        line, first = reading.header - 1, reading.header
        if not (names := line in rows and body.as_names(rows[line])):
            cause = f"there is no heading here for each of the {width} columns."
            raise InputError(cause, "Check `--header`.", Place(file, first, unit=unit), "header")
    else:
        line, names, first = _search(rows, body, file, reading)
    notices = []
    if titles := sum(n < (first if line is None else line) for n in rows):
        text = f"Skipped {counted(titles, unit)} above the table in {file}."
        notices.append(note("titles-skipped", text))
    units = line is not None and first in rows and body.as_names(rows[first])
    if units and not reading.transpose and body.is_of_units(units):
        names, first = list(map(with_unit, names, units)), first + 1
        notices.append(note("units-row", f"Took {unit} {first} of {file} as the units."))
    return Header(names, first, hashed_ids, tuple(notices))


def _search(
    rows: dict[int, Row], body: "_Body", file: str, reading: Parsing
) -> tuple[int | None, Row, int]:
    """The number of the header's line or None, its names, and where the data start.

    It is a row with the names that are known to be there, or else the fullest one above the first trial.
    """
    candidates: dict[int, Row] = {}
    trials: list[int] = []  # the last is beyond doubt, and the others may be lines of a title
    previous: tuple[int, Row] = (0, [])
    for n, row in rows.items():
        cells = body.as_names(row)
        if cells and reading.headings and _has_names(cells, reading.headings):
            return n, cells, n + 1
        if body.is_trial(row) and not (cells and body.is_heading(cells)):
            if not (candidates or trials) and body.is_short_heading(previous[1]):
                raise InputError(
                    f"the header has {len(previous[1])} names, but the rows have {body.width} "
                    "cells.",
                    "Name every column, and quote any number that has a decimal comma.",
                    Place(file, previous[0] + 1),
                )
            trials.append(n)
            if not body.may_be_title(row):
                break
        elif cells and (body.covers(cells) if trials else body.could_head(cells)):
            candidates[n] = cells
        previous = n, row
    if not candidates:
        return None, [""] * body.width, trials[0] if trials else max(rows) + 1

    def fitness(n: int) -> tuple[bool, int, int]:
        cells = candidates[n]
        is_sure = body.covers(cells) and (reading.transpose or body.is_heading(cells))
        distinct = {
            cell for cell in cells if not (known.is_no_number(cell) or looks_like_a_unit(cell))
        }
        return is_sure, 0 if is_sure else len(distinct), -n if is_sure else n

    line = max(candidates, key=fitness)
    return line, candidates[line], line + 1


class _Body:
    """Rows from well inside the table, by which to judge the lines at its top."""

    def __init__(self, rows: list[Row], delimiter: str, hashed_ids: bool) -> None:
        self.rows, self.hashed_ids = rows, hashed_ids
        self.columns = list(zip(*rows[min((len(rows) + 1) // 2, len(rows) - 1) :], strict=True))
        self.width, self.delimiter = len(self.columns), delimiter
        self.numeric = [i for i, c in enumerate(self.columns) if _mostly(c, known.is_number_like)]
        self.texts = sorted(set(range(self.width)) - set(self.numeric))
        self.labels = [i for i in self.texts if _mostly(self.columns[i], known.spelling)]
        self.used = [i for i, column in enumerate(self.columns) if any(column)]
        firsts = [row[0] for row in rows]
        distinct = len(set(firsts[1:])) == len(firsts) - 1 > 0
        self.numbered = distinct and all(map(known.is_whole, firsts[1:]))
        self.matrix = distinct and self.numeric == list(range(1, self.width))
        self.ids, self.named_rows = set(firsts[1:]), distinct
        self.has_points = any("." in cell for i in self.numeric for cell in self.columns[i])
        self.ends_in_delimiter = not any(row[-1] for row in rows)

    @cached_property
    def _patterns(self) -> dict[int, Counter[str]]:
        return {i: Counter(pattern_of(row[i]) for row in self.rows if row[i]) for i in self.texts}

    def as_names(self, row: Row) -> Row | None:
        """The line as one name for each column, or None if it cannot be that."""
        if _starts_hashed(row) and not (row[0] == "#" and len(row) == self.width):
            row = [cell for cell in [row[0].lstrip("# ")] if cell] + row[1:]
        if len(row) >= self.width:
            return None if any(row[self.width :]) else row[: self.width]
        if len(row) == self.width - 1 and self.ends_in_delimiter:
            return [*row, ""]
        return ["", *row] if len(row) == self.width - 1 and self._has_row_names(row) else None

    def could_head(self, cells: Row) -> bool:
        return sum(map(bool, cells)) >= min(self.width, 2) or self.is_heading(cells)

    def covers(self, cells: Row) -> bool:
        """Whether every column that has values has a cell here. The first may be of row names."""
        return all(cells[i] for i in self.used if i) and self.could_head(cells)

    def is_heading(self, cells: Row) -> bool:
        """Whether something shows it to be one, beside its being no trial."""
        filled = [cell for cell in cells if cell]
        over_second_only = len(cells) == 2 and cells[1:] == filled
        is_indexed = self.numbered or (self.matrix and not _is_value(cells[-1]))
        if is_indexed and over_second_only and not _has_decimals(cells[1]):
            return True  # one vector with its index, as R and pandas write it
        if self._heads_a_matrix(cells) or self._is_a_series(cells):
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
        if not self.numeric and self.labels:  # a key
            return all(
                known.spelling(row[i]) or get_close_matches(row[i], self.columns[i], 1, 0.75)
                for i in self.labels
            )
        if not self.numeric:
            return not self._is_unlike_the_text(row)
        values = [row[i] for i in self.numeric]
        if sum(map(bool, row)) < 2 and not labelled:
            return any(cell and _is_value(cell) for cell in values)
        recurs = any(row[i] and row[i] in self.columns[i] for i in self.texts)
        return recurs or all(map(_is_value, values)) or any(map(_has_decimals, values))

    def may_be_title(self, trial: Row) -> bool:
        """Whether what could be a faulty trial could also be a line such as "Date, 01.03.2026"."""
        if len(trial) != self.width or any(self._likeness(i, trial[i]) > 0 for i in self.texts):
            return False
        is_sparse = 2 * sum(map(bool, trial)) <= len(self.used)
        return is_sparse or self._is_unlike_the_text(trial)

    def is_of_units(self, cells: Row) -> bool:
        """Whether the row below the headings has words over the numbers, and nothing else."""
        given = {i: cell for i, cell in enumerate(cells) if not known.is_no_number(cell)}
        words = [given[i] for i in self.numeric if i in given and not _is_value(given[i])]
        if self.texts and not given and {cells[i] for i in self.numeric} == {"-"}:
            return True  # numbers that have no unit
        if not words or any(known.is_number_like(cell) for cell in cells):
            return False
        is_bare = len(words) == len(given) < len(self.used)
        return is_bare or (all(map(looks_like_a_unit, words)) and not self.is_trial(cells))

    def _likeness(self, index: int, cell: str) -> int:
        """1 if a cell is like the others of its column of text, -1 if it is unlike them, and 0 if unclear."""
        patterns = self._patterns[index]
        if cell and (patterns[pattern_of(cell)] > 1 or cell in self.columns[index][1:]):
            return 1
        below = [value for value in self.columns[index] if value]
        if not cell or len(below) < _LEAST_ROWS / 2:
            return 0
        if all(patterns[pattern_of(value)] > 1 for value in below):
            return 0 if get_close_matches(cell, set(below), 1, 0.85) else -1
        has_digit = re.compile(r"\d").search
        return -1 if all(map(has_digit, below)) and not has_digit(cell) else 0

    def _is_unlike_the_text(self, row: Row) -> bool:
        likenesses = {self._likeness(i, row[i]) for i in self.texts}
        return -1 in likenesses and 1 not in likenesses

    def _is_a_series(self, cells: Row) -> bool:
        """Whether its numbers rise or fall as wavelengths do, and are unlike those below them."""
        places = [i for i in self.numeric if known.is_number_like(cells[i])]
        values = [_number(cells[i]) for i in places]
        if len(values) < 2 or len(self.rows) < _LEAST_ROWS or not _is_monotone(values):
            return False
        if any(self._likeness(i, cells[i]) > 0 for i in self.texts):
            return False
        below = [[_number(cell) for cell in self.columns[i]] for i in places]
        is_far = 2 * sum(map(_is_far_from, values, below)) > len(values)
        is_rare = 10 * sum(map(_is_monotone, zip(*below, strict=True))) <= len(below[0])
        has_words = self._is_unlike_the_text(cells) or not all(
            _is_value(cells[i]) for i in self.numeric
        )
        counts_up = values[0] in (0, 1) and {b - a for a, b in pairwise(values)} == {1}
        counts_up &= all(_mostly(self.columns[i], _has_decimals) for i in places)
        if has_words:
            return is_far or counts_up or (is_rare and len(values) > 3)
        return len(values) > 2 and (is_far or counts_up or (is_rare and len(values) > 7))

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


def _number(cell: str) -> float:
    plain = cell.replace(",", ".")
    return float(plain) if re.fullmatch(known.NUMBER, plain, re.I | re.A) else float("nan")


def _is_monotone(values: Sequence[float]) -> bool:
    return all(a < b for a, b in pairwise(values)) or all(a > b for a, b in pairwise(values))


def _is_far_from(value: float, others: Sequence[float]) -> bool:
    known_values = [other for other in others if other == other]
    low, high = min(known_values, default=value), max(known_values, default=value)
    return low < high and max(low - value, value - high) > _FAR * (high - low)


def _starts_hashed(row: Row) -> bool:
    return row[0].startswith("#") and not _is_value(row[0])


def _has_decimals(cell: str) -> bool:
    return known.is_number_like(cell) and not known.is_whole(cell)


def _is_value(cell: str) -> bool:
    return known.is_number_like(cell) or known.is_no_number(cell) or bool(_DAMAGED.fullmatch(cell))


def _mostly(cells: tuple[str, ...], test: Callable[[str], object]) -> bool:
    present = [cell for cell in cells if not known.is_no_number(cell)]
    return 2 * sum(bool(test(cell)) for cell in present) > len(present)
