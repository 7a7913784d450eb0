"""How a text table is laid out: its delimiter, its header, and any title above that."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from functools import partial

from evidstat.core.errors import InputError, listed
from evidstat.io import vocabulary as known
from evidstat.io.header import Row, find_header
from evidstat.io.options import Reading

_SAMPLE_LINES = 300
_DELIMITERS = ("\t", ";", "|", ",", " ")
_NO_DELIMITER = "\x1f"
_COMMA_NUMBER = re.compile(r"[+\-−]?\d+(,\d+)?(e[+-]?\d+)?", re.I)


@dataclass(frozen=True)
class Dialect:
    """A space as `delimiter` stands for any run of blanks. The data start after `skip` lines."""

    delimiter: str
    names: tuple[str, ...]
    unnamed: frozenset[str]
    skip: int
    titles: int

    @property
    def indexes(self) -> set[str]:
        """The columns that are headed as pandas and R head a row index."""
        blank = self.unnamed if len(self.unnamed) < len(self.names) else ()
        return {*blank, *(name for name in self.names if name.startswith("__index_level_"))}


def detect_dialect(text: bytes, file: str, reading: Reading, one_column: bool = False) -> Dialect:
    """The layout of a table, from its first lines."""
    start = len(text) - len(text.lstrip(b"\n"))
    sample = text[start:].split(b"\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    lines = {n: line.decode() for n, line in enumerate(sample, start) if line.strip(b' \t,;|"')}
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
    header, names, first = find_header(rows, width, delimiter, file)
    titles = sum(n < (first if header is None else header) for n in rows)
    return name_columns(names, file, delimiter, first, titles)


def name_columns(
    given: Row, file: str, delimiter: str = ",", skip: int = 0, titles: int = 0
) -> Dialect:
    """A layout with tidy names. A column without one is called V1, V2, … by its place, as in R."""
    given = [" ".join(name.split()) for name in given]
    names = [name or f"V{place}" for place, name in enumerate(given, start=1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{file} has more than one column called {listed(repeated)}. Rename one.")
    unnamed = frozenset(name for name, cell in zip(names, given, strict=True) if not cell)
    return Dialect(delimiter, tuple(names), unnamed, skip, titles)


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
    """The delimiter that cuts the most lines into the same number of cells."""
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
    return max(likely, key=partial(_plausibility, lines), default=_NO_DELIMITER)


def _plausibility(lines: list[str], delimiter: str) -> tuple[bool, bool]:
    """Whether the delimiter frees a usual heading at the top, and a value at the bottom."""
    top, bottom = ([_split(line, delimiter) for line in part] for part in (lines[:5], lines[-3:]))
    headings = (cell for row in top if len(row) == len(bottom[-1]) for cell in row)
    values = (known.is_number_like(cell) or known.spelling(cell) for row in bottom for cell in row)
    return any(known.is_column_name(cell) and cell.isalpha() for cell in headings), any(values)
