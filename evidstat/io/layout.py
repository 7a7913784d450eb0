"""How a text table is laid out: its delimiter, its header, and any title above that."""

import csv
import re
from collections import Counter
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
    """The delimiter that cuts the most lines into the same number of cells."""
    if len(lines) > 1 and "," not in lines[0] and len(lines[0].split()) == 1:
        if all(_COMMA_NUMBER.fullmatch(line.strip()) for line in lines[1:]):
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
    return next((d for d in agreement if agreement[d] >= 0.8 * best), _NO_DELIMITER)


def _find_header(rows: dict[int, Row], width: int) -> tuple[int | None, int]:
    """The number of the header's line, if there is one, and of the line where the data start."""
    full = [row for row in rows.values() if len(row) == width]
    columns = list(zip(*full[len(full) // 2 :], strict=True))
    numeric = [i for i, cells in enumerate(columns) if _mostly(cells, _is_value)]
    candidates: list[int] = []
    for n, row in rows.items():
        cells = _fit_header(row, width, full[-1])
        filled = sum(map(bool, cells or ()))
        heading = cells is not None and any(map(known.is_column_name, cells))
        if (
            heading
            and cells
            and (filled > 1 or width <= 2)
            and not _recurs(cells, columns, numeric)
        ):
            if width > 1 or len(cells[0].split()) < 3:
                return n, n + 1
        if _is_data(row, width, numeric, columns):
            break
        if cells and filled >= min(width, 2) and not _recurs(cells, columns, numeric):
            candidates.append(n)
        elif cells and filled >= min(width, 2):
            if candidates or not numeric:
                break
            candidates.append(n)
    else:
        n += 1
    return (candidates[-1], candidates[-1] + 1) if candidates else (None, n)


def _is_data(row: Row, width: int, numeric: list[int], columns: list[tuple[str, ...]]) -> bool:
    """Whether a row is a trial, if perhaps a faulty one that must be reported and not skipped."""
    if row[0].startswith("#") and not (len(row) == width and columns[0][0].startswith("#")):
        return False
    if len(row) != width:
        return (
            any(map(known.spelling, row))
            and any(map(known.is_number_like, row))
            and len(row) <= width + 1
        )
    if sum(map(bool, row)) < min(width, 2) and not any(map(known.spelling, row)):
        return any(known.is_number_like(row[i]) for i in numeric)
    if numeric:
        numbers = [_is_value(row[i]) for i in numeric]
        return all(numbers) or any(
            known.is_number_like(row[i]) and not known.is_whole(row[i]) for i in numeric
        )
    for cell, cells in zip(row, columns, strict=True):
        if _mostly(cells, known.spelling) and not get_close_matches(
            cell.lower(), {c.lower() for c in cells}, 1, 0.75
        ):
            return bool(known.spelling(cell))
    return True


def _recurs(row: Row, columns: list[tuple[str, ...]], numeric: list[int]) -> bool:
    """Whether a row's text is found again below it, as a label is and a heading is not."""
    texts = [(row[i], cells) for i, cells in enumerate(columns) if i not in numeric and row[i]]
    again = [cell for cell, cells in texts if cell in cells and len(cells) > 1]
    headed = any(known.is_column_name(cell) and cell not in again for cell in row)
    return bool(again) and not (
        headed and all(map(known.spelling, again)) and not any(_is_value(row[i]) for i in numeric)
    )


def _fit_header(row: Row, width: int, example: Row) -> Row | None:
    """The row as one name for each column, or None if it cannot be that."""
    if row[0].startswith("#") and not (row[0] == "#" and len(row) == width):
        row = [cell for cell in [row[0].lstrip("# ")] if cell] + row[1:]
    if len(row) > width and not any(row[width:]):
        return row[:width]
    if len(row) == width - 1 and len(row) > 1:  # rows end in a delimiter, or start with R's names
        return ["", *row] if example[-1] else [*row, ""]
    return row if len(row) == width else None


def _is_value(cell: str) -> bool:
    return known.is_number_like(cell) or cell.lower() in known.MISSING


def _mostly(cells: tuple[str, ...], test: object) -> bool:
    present = [cell for cell in cells if cell.lower() not in known.MISSING]
    return 2 * sum(bool(test(cell)) for cell in present) > len(present)  # type: ignore[operator]
