"""How a text table is laid out: its delimiter, its header, and any title above that."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches

from evidstat.errors import InputError, listed
from evidstat.io import vocabulary as known
from evidstat.io.options import Reading

_SAMPLE_LINES = 300
_DELIMITERS = ("\t", ";", "|", ",", " ")
_NO_DELIMITER = "\x1f"
_COMMA_NUMBER = re.compile(r"[+\-−]?\d+(,\d+)?(e[+-]?\d+)?", re.I)

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """A space as `delimiter` stands for any run of blanks. The data start after `skip` lines."""

    delimiter: str
    names: tuple[str, ...]
    unnamed: frozenset[str]
    skip: int
    titles: int


def detect_layout(text: bytes, file: str, reading: Reading, one_column: bool = False) -> Layout:
    """The layout of a table, from its first lines."""
    sample = text.split(b"\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    lines = {n: line.decode() for n, line in enumerate(sample) if line.strip(b' \t,;|"')}
    if not lines:
        raise InputError(f"{file} is empty. It needs a line for each trial.")
    most = max(len(re.findall(r"[,;|\t]", line)) for line in lines.values()) + 1
    if most > 2 * reading.limits.columns:
        reading.limits.refuse("columns", f"{file} has about {most} columns")
    delimiter = {"tab": "\t", "space": " "}.get(reading.delimiter or "", reading.delimiter)
    body = [line for line in lines.values() if not line.startswith("#")] or list(lines.values())
    delimiter = _NO_DELIMITER if one_column else delimiter or _delimiter(body)
    rows = {n: _split(line, delimiter) for n, line in lines.items()}
    width = _width([_split(line, delimiter) for line in body])
    reading.limits.check("columns", width, f"{file} has {width} columns")
    header, first = _find_header(rows, width)
    names = (
        _fit_header(rows[header], width, list(rows.values())[-1]) if header is not None else None
    )
    titles = sum(n < (first if header is None else header) for n in rows)
    return name_columns(names or [""] * width, file, delimiter, first, titles)


def name_columns(
    given: Row, file: str, delimiter: str = ",", skip: int = 0, titles: int = 0
) -> Layout:
    """A layout with tidy names. A column without one is called V1, V2, … by its place, as in R."""
    given = [" ".join(name.split()) for name in given]
    names = [name or f"V{place}" for place, name in enumerate(given, start=1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{file} has more than one column called {listed(repeated)}. Rename one.")
    unnamed = frozenset(name for name, cell in zip(names, given, strict=True) if not cell)
    return Layout(delimiter, tuple(names), unnamed, skip, titles)


def _split(line: str, delimiter: str) -> Row:
    if delimiter == " ":
        line = " ".join(re.split(r"[ \t]+", line.strip(" \t")))
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # a cell past the csv module's own size limit
        cells = line.split(delimiter)
    return [cell.strip() for cell in cells]


def _width(rows: list[Row]) -> int:
    """The usual number of cells. Titles come first, so later rows win a tie."""
    return Counter(len(row) for row in reversed(rows)).most_common(1)[0][0]


def _delimiter(lines: list[str]) -> str:
    """The delimiter that cuts the most lines into the same number of cells, and frees a value."""
    one_word_first = len(lines) > 1 and "," not in lines[0] and len(lines[0].split()) == 1
    if one_word_first and all(_COMMA_NUMBER.fullmatch(line.strip()) for line in lines[1:]):
        return _NO_DELIMITER
    agreement = {}
    for delimiter in _DELIMITERS:
        rows = [_split(line, delimiter) for line in lines]
        width = _width(rows)
        if width > 1:
            agreement[delimiter] = sum(len(row) == width for row in rows[1:]) + (len(rows) == 1)
    if " " in agreement:
        cells = [cell for line in lines[len(lines) // 2 :] for cell in line.split()]
        if all(_COMMA_NUMBER.fullmatch(cell) for cell in cells if "," in cell):
            agreement.pop(",", None)
    best = max(agreement.values(), default=0)
    likely = [delimiter for delimiter in agreement if agreement[delimiter] >= 0.7 * best]
    telling = [
        delimiter
        for delimiter in likely
        if any(
            known.is_number_like(cell) or known.spelling(cell)
            for line in lines[-3:]
            for cell in _split(line, delimiter)
        )
    ]
    return (*telling, *likely, _NO_DELIMITER)[0]


def _find_header(rows: dict[int, Row], width: int) -> tuple[int | None, int]:
    """The number of the header's line, if there is one, and of the line where the data start.

    The header is the first line with a usual heading, or else the last full line above the data.
    """
    full = [row for row in rows.values() if len(row) == width]
    body = _Body(full[len(full) // 2 :])
    header = None
    for n, row in rows.items():
        cells = _fit_header(row, width, full[-1])
        if cells and body.is_heading(cells):
            return n, n + 1
        if body.is_trial(row):
            return header, n if header is None else header + 1
        if cells and sum(map(bool, cells)) >= min(width, 2):
            header = n
    return header, (max(rows) if header is None else header) + 1


class _Body:
    """Rows from well inside the table, by which to judge the lines at its top."""

    def __init__(self, rows: list[Row]) -> None:
        self.columns = list(zip(*rows, strict=True))
        self.width = len(self.columns)
        self.numeric = [i for i, c in enumerate(self.columns) if _mostly(c, known.is_number_like)]

    def is_heading(self, cells: Row) -> bool:
        if sum(map(bool, cells)) < 2 and (self.width > 2 or len(" ".join(cells).split()) > 2):
            return False  # a title
        words = [cells[i][:1].isalpha() and not _is_value(cells[i]) for i in self.numeric]
        if words and all(words) and "target" in map(str.lower, cells):  # a label, but a heading too
            return True
        return any(
            known.is_column_name(cell) and (len(column) == 1 or cell not in column)
            for cell, column in zip(cells, self.columns, strict=True)
        ) and (self.width != 2 or all(cells) or not cells[0])

    def is_trial(self, row: Row) -> bool:
        """Whether a line is a trial, if perhaps a faulty one that must be reported, not skipped."""
        if row[0].startswith("#") and not self.columns[0][0].startswith("#"):
            return False
        labelled = any(known.spelling(cell) and not known.is_whole(cell) for cell in row)
        if len(row) != self.width:
            return labelled and any(map(_has_decimals, row))
        pairs = list(zip(row, self.columns, strict=True))
        if not self.numeric:  # a key: a trial unless its labels' column starts with another word
            return all(
                known.spelling(cell) or get_close_matches(cell, column, 1, 0.75)
                for cell, column in pairs
                if _mostly(column, known.spelling)
            )
        values = [row[i] for i in self.numeric]
        if sum(map(bool, row)) < 2 and not labelled:
            return any(map(known.is_number_like, values))
        recurs = any(
            cell and cell in column
            for i, (cell, column) in enumerate(pairs)
            if i not in self.numeric
        )
        return recurs or all(map(_is_value, values)) or any(map(_has_decimals, values))


def _fit_header(row: Row, width: int, example: Row) -> Row | None:
    """The row as one name for each column, or None if it cannot be that."""
    if row[0].startswith("#") and not (row[0] == "#" and len(row) == width):
        row = [cell for cell in [row[0].lstrip("# ")] if cell] + row[1:]
    if len(row) > width and not any(row[width:]):
        return row[:width]
    if len(row) == width - 1 and len(row) > 1:  # rows end in a delimiter, or start with R's names
        return ["", *row] if example[-1] else [*row, ""]
    return row if len(row) == width else None


def _has_decimals(cell: str) -> bool:
    return known.is_number_like(cell) and not known.is_whole(cell)


def _is_value(cell: str) -> bool:
    return known.is_number_like(cell) or cell.lower() in known.MISSING


def _mostly(cells: tuple[str, ...], test: Callable[[str], object]) -> bool:
    present = [cell for cell in cells if cell.lower() not in known.MISSING]
    return 2 * sum(bool(test(cell)) for cell in present) > len(present)
