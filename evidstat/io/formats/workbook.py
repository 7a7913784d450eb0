"""The table in a sheet of a workbook. A cell that is a number keeps its value."""

import io
import re
import zipfile
from dataclasses import replace
from typing import Any

import numpy as np

from evidstat.core.errors import InputError, Place, listed, quoted
from evidstat.core.notices import note
from evidstat.io.formats.footnotes import LAST_LINES, footnotes
from evidstat.io.formats.header import SAMPLE_LINES, empty_error, find_header, is_comment
from evidstat.io.formats.hidden_cells import (
    hidden_in_xls,
    hidden_in_xlsx,
    hidden_notices,
    hidden_sheets,
)
from evidstat.io.formats.stored import not_a_table
from evidstat.io.formats.typed import cell_text, from_cells
from evidstat.io.limits import Limits
from evidstat.io.reading import Parsing
from evidstat.io.table import Table

XLS = b"\xd0\xcf\x11\xe0"
ALL_SHEETS, PART = "*", "part"
_CELL = re.compile(rb'<(?:\w+:)?c [^>]{0,200}?\br="([A-Z]{1,9})(\d{1,12})"[^>]{0,200}(?<!/)>')
_ERROR_TYPE = re.compile(rb"""(<(?:\w+:)?c [^>]{0,200}?\bt=)["']e["']""")
_BYTES_PER_CELL = 32

Sheet = list[list[Any]]


def filled_sheets(content: bytes, file: str, limits: Limits) -> list[str]:
    """The names of the sheets that are not empty."""
    return [name for name, rows in _opened(content, file, limits)[0].items() if rows]


def workbook_table(content: bytes, file: str, reading: Parsing) -> Table:
    """The one sheet that has data, the one named, or all."""
    sheets, hidden = _opened(content, file, reading.limits)
    if reading.sheet == ALL_SHEETS and any(sheets.values()):
        filled_ones = {name: rows for name, rows in sheets.items() if rows}
        table = _end_to_end(filled_ones, file.removesuffix(f"#{ALL_SHEETS}"), reading)
        return table.noting(*hidden_sheets(hidden, table.file))
    if reading.sheet is not None:
        if reading.sheet not in sheets:
            cause = f"{file} has no sheet {quoted(reading.sheet)}; it has {listed(sheets)}."
            raise InputError(cause, option="sheet")
        sheets = {reading.sheet: sheets[reading.sheet]}
    filled = [name for name, rows in sheets.items() if rows]
    tables = [name for name in filled if _has_numbers(sheets[name])] or filled
    if len(tables) > 1:
        cause = f"{file} has data in the sheets {listed(tables)}."
        cure = f"Choose one with `--sheet`. You can also name it as {file}#{tables[0]}."
        if len({len(sheets[name][0]) for name in tables}) == 1:
            cure += f' To read them all end to end, name it as "{file}#{ALL_SHEETS}".'
        raise InputError(cause, cure, option="sheet")
    table = _sheet_table(sheets[tables[0]] if tables else [], file, reading)
    table = table.noting(*hidden_notices(hidden, tables[0], table, reading.sheet is None))
    if len(filled) > 1:
        text = f"Read the sheet {quoted(tables[0])} of {file}, the only one with numbers."
        table = table.noting(note("sheet", text))
    return table


def _opened(content: bytes, file: str, limits: Limits) -> tuple[dict[str, Sheet], Any]:
    """The sheets by name, and what is hidden in them."""
    try:
        if content.startswith(XLS):
            return _xls_sheets(content, file, limits), hidden_in_xls(content)
        return _zipped_sheets(content, file, limits), hidden_in_xlsx(content)
    except (InputError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # calamine's panics are not Exceptions
        cause = f"{file} is not a readable workbook ({error})."
        raise InputError(cause, "Remove any password, and save it again as xlsx or CSV.") from None


def _zipped_sheets(content: bytes, file: str, limits: Limits) -> dict[str, Sheet]:
    """calamine gives an error such as #NUM! as an empty cell, so those are first marked as text."""
    from python_calamine import CalamineWorkbook

    marked = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as archive, zipfile.ZipFile(marked, "w") as copy:
        if "[Content_Types].xml" not in archive.namelist() and "mimetype" not in archive.namelist():
            raise not_a_table(Place(file))
        limits.check_size(file, len(content), sum(m.file_size for m in archive.infolist()))
        for name in dict.fromkeys(archive.namelist()):
            part = archive.read(name)
            if "worksheets/" in name and name.endswith(".xml"):
                _check_area(part, len(content), file, limits)
                part = _ERROR_TYPE.sub(rb'\1"str"', part)
            copy.writestr(name, part)
    book = CalamineWorkbook.from_filelike(io.BytesIO(marked.getvalue()))
    return {n: _with_merged_cells(book.get_sheet_by_name(n)) for n in book.sheet_names}


def _xls_sheets(content: bytes, file: str, limits: Limits) -> dict[str, Sheet]:
    import xlrd

    def value(cell: xlrd.sheet.Cell) -> object:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    book = xlrd.open_workbook(file_contents=content, logfile=io.StringIO())
    area = sum(sheet.nrows * sheet.ncols for sheet in book.sheets())
    limits.check_size(file, len(content), area * _BYTES_PER_CELL)
    return {s.name: [list(map(value, row)) for row in s.get_rows()] for s in book.sheets()}


def _check_area(sheet: bytes, stored: int, file: str, limits: Limits) -> None:
    """Refuse a sheet that would spread over empty cells past the limits."""
    if cells := _CELL.findall(sheet):
        letters = max((cell[0] for cell in cells), key=lambda name: (len(name), name))
        columns = sum((c - 64) * 26**i for i, c in enumerate(reversed(letters)))
        limits.check("columns", columns, f"{file} has {columns} columns")
        limits.check_size(file, stored, columns * max(int(c[1]) for c in cells) * _BYTES_PER_CELL)


def _has_numbers(sheet: Sheet) -> bool:
    return any(isinstance(cell, float | int) for row in sheet for cell in row)


def _sheet_table(sheet: Sheet, file: str, reading: Parsing) -> Table:
    start = reading.header - 1 if isinstance(reading.header, int) else 0
    filled = [
        n for n, row in enumerate(sheet) if n >= start and any(str(cell).strip() for cell in row)
    ]
    if not filled:
        raise empty_error(file, "row", reading)
    top = {n: _texts(sheet[n]) for n in filled[:SAMPLE_LINES]}
    header = find_header(top, len(sheet[0]), ",", file, "row", reading)
    last = [_texts(row) for row in sheet[header.first : filled[-1] + 1][-LAST_LINES:]]
    skipped, about_footnotes = footnotes(last, len(sheet[0]), file)
    below = [n for n in filled if header.first <= n <= filled[-1] - skipped]
    rows = [n for n in below if header.hashed_ids or not is_comment(str(sheet[n][0]))]
    numbers = np.array(rows, dtype=np.int64) + 1
    columns = [
        from_cells([sheet[n][place] for n in rows], file, numbers, "row")
        for place in range(len(header.names))
    ]
    table = Table.named(file, header.names, columns, comments=len(below) - len(rows))
    return table.noting(*header.notices, *about_footnotes)


def _texts(row: list[Any]) -> list[str]:
    return [" ".join(cell_text(cell).split()) for cell in row]


def _end_to_end(sheets: dict[str, Sheet], book: str, reading: Parsing) -> Table:
    """The tables of all the sheets, which must have the same headings, with their names in `PART`."""
    name, rows = next(iter(sheets.items()))
    first = _sheet_table(rows, f"{book}#{name}", reading)
    reading = replace(reading, headings=tuple(first.columns) if first.headed else ())
    tables = {name: _sheet_table(rows, f"{book}#{name}", reading) for name, rows in sheets.items()}
    for table in tables.values():
        if table.columns.keys() != first.columns.keys():
            cause = (
                f"{table.file} has the columns {listed(table.columns)}, and {first.file} has "
                f"{listed(first.columns)}."
            )
            raise InputError(cause, "Give every sheet the same headings, or delete the others.")
    if PART in first.columns:
        raise InputError(
            f"{first.file} has a column {PART!r}, as the sheets' names will.", "Rename it."
        )
    joined, file = Table.join([*tables.values(), first.take(np.arange(0))]), f"{book}#{ALL_SHEETS}"
    names = np.repeat(np.array(list(tables), dtype=object), list(map(len, tables.values())))
    part = replace(from_cells(list(names), file, joined.first.lines, "row"), name=PART, role="id")
    files = f"{book}#" + names
    remarks = {notice.code: notice for notice in joined.remarks[::-1]}
    columns = (replace(column, file=file, files=files) for column in (*joined, part))
    return replace(joined.with_columns(columns), file=file, remarks=tuple(remarks.values()))


def _with_merged_cells(sheet: Any) -> Sheet:
    """A cell that is merged down over several rows has its value on each."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in getattr(sheet, "merged_cell_ranges", None) or ():
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and any(cell != "" for cell in row):
                row[left] = rows[top][left]
    return rows
