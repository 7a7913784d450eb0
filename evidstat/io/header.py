"""Where a text table's header is, if it has one. A faulty first trial must never pass for it."""

import re
from collections.abc import Callable
from difflib import get_close_matches

from evidstat.core.errors import InputError
from evidstat.io import vocabulary as known

Row = list[str]

# What programs leave where a number should be: spreadsheet errors, failures, numbers gone wrong.
_DAMAGED = re.compile(r"#[A-Z/0]+[!?]|err(or)?|fail(ed|ure)?|ft[ae]|[+-]?\d*[.,]\d.*", re.I)


def find_header(
    rows: dict[int, Row], width: int, delimiter: str, file: str
) -> tuple[int | None, Row, int]:
    """The number of the header's line or None, a name for each column, and where the data start.

    The header is the first line with a usual heading, or else the last full line above the data.
    """
    body = _Body([row for row in rows.values() if len(row) == width], delimiter)
    header, names = None, [""] * width
    previous: tuple[int, Row] = (0, [])
    for n, row in rows.items():
        cells = body.as_names(row)
        if cells and body.is_heading(cells):
            return n, cells, n + 1
        if body.is_trial(row):
            if header is None and body.is_short_heading(previous[1]):
                raise InputError(
                    f"{file}, line {previous[0] + 1}: the header has {len(previous[1])} names, but "
                    f"the rows have {width} cells. Name every column, and quote any number that "
                    "has a decimal comma."
                )
            return header, names, n if header is None else header + 1
        if cells and sum(map(bool, cells)) >= min(width, 2):
            header, names = n, cells
        previous = n, row
    return header, names, (max(rows) if header is None else header) + 1


class _Body:
    """Rows from well inside the table, by which to judge the lines at its top."""

    def __init__(self, rows: list[Row], delimiter: str) -> None:
        self.columns = list(zip(*rows[len(rows) // 2 :], strict=True))
        self.width, self.delimiter = len(self.columns), delimiter
        self.numeric = [i for i, c in enumerate(self.columns) if _mostly(c, known.is_number_like)]
        self.labels = [
            i
            for i, c in enumerate(self.columns)
            if i not in self.numeric and _mostly(c, known.spelling)
        ]
        firsts = [row[0] for row in rows]
        numbered = all(map(known.is_whole, firsts)) and len(set(firsts)) == len(firsts) > 1
        self.has_row_names = numbered and delimiter != ","  # as R's write.table leaves them
        self.ends_in_delimiter = not any(row[-1] for row in rows)

    def as_names(self, row: Row) -> Row | None:
        """The line as one name for each column, or None if it cannot be that."""
        if _is_comment(row) and not (row[0] == "#" and len(row) == self.width):
            row = [cell for cell in [row[0].lstrip("# ")] if cell] + row[1:]
        if len(row) >= self.width:
            return None if any(row[self.width :]) else row[: self.width]
        if len(row) == self.width - 1 and self.ends_in_delimiter:
            return [*row, ""]
        fits = len(row) == self.width - 1 and len(row) > 1 and self.has_row_names
        return ["", *row] if fits else None

    def is_heading(self, cells: Row) -> bool:
        filled = [cell for cell in cells if cell]
        if len(filled) < 2 and (
            self.width - self.ends_in_delimiter > 1 or len("".join(filled).split()) > 2
        ):
            return False  # a title
        if any(self._is_in_place(i, cells[i]) for i in self.numeric):
            return False
        if labels := [cells[i].lower() for i in self.labels if known.spelling(cells[i])]:
            named = self.numeric or any(known.named(known.ENROLMENT, cell) for cell in cells)
            return (
                labels == ["target"]
                and bool(named)
                and not any(_is_value(cells[i]) for i in self.numeric)
            )
        return any(
            known.is_column_name(cell) and (len(column) == 1 or cell not in column)
            for cell, column in zip(cells, self.columns, strict=True)
        )

    def is_short_heading(self, row: Row) -> bool:
        """Whether a line that is no header was still meant as one."""
        if not 1 < len(row) < self.width or _is_comment(row):
            return False
        usual = [known.is_column_name(cell) and len(cell.split()) < 3 for cell in row]
        return all(usual) if self.delimiter == " " else any(usual)

    def is_trial(self, row: Row) -> bool:
        """Whether a line is a trial, if perhaps a faulty one that must be reported, not skipped."""
        if _is_comment(row) and not self.columns[0][0].startswith("#"):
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
        texts = (i for i in range(self.width) if i not in self.numeric)
        recurs = any(row[i] and row[i] in self.columns[i] for i in texts)
        return recurs or all(map(_is_value, values)) or any(map(_has_decimals, values))

    def _is_in_place(self, index: int, cell: str) -> bool:
        """Whether a cell could be a value of a numeric column. A whole number may name a class."""
        if known.is_whole(cell):
            return all(map(known.is_whole, self.columns[index]))
        return bool(cell) and _is_value(cell)


def _is_comment(row: Row) -> bool:
    return row[0].startswith("#") and not _is_value(row[0])


def _has_decimals(cell: str) -> bool:
    return known.is_number_like(cell) and not known.is_whole(cell)


def _is_value(cell: str) -> bool:
    return (
        known.is_number_like(cell)
        or cell.lower() in known.MISSING
        or bool(_DAMAGED.fullmatch(cell))
    )


def _mostly(cells: tuple[str, ...], test: Callable[[str], object]) -> bool:
    present = [cell for cell in cells if cell.lower() not in known.MISSING]
    return 2 * sum(bool(test(cell)) for cell in present) > len(present)
