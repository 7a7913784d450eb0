"""The table in a sheet of a workbook. A cell that is a number keeps its value."""

import io
import re
import zipfile
from typing import Any

import numpy as np

from evidstat.core.errors import InputError, Place, listed, quoted
from evidstat.core.notices import note
from evidstat.io.formats.header import SAMPLE_LINES, find_header, is_comment
from evidstat.io.formats.hidden_cells import hidden_in_xls, hidden_in_xlsx, hidden_notices
from evidstat.io.formats.stored import not_a_table
from evidstat.io.formats.typed import cell_text, from_cells
from evidstat.io.limits import Limits
from evidstat.io.reading import Parsing
from evidstat.io.table import Table

XLS = b"\xd0\xcf\x11\xe0"
_CELL = re.compile(rb'<(?:\w+:)?c [^>]{0,200}?\br="([A-Z]{1,9})(\d{1,12})"[^>]{0,200}(?<!/)>')
_ERROR_TYPE = re.compile(rb"""(<(?:\w+:)?c [^>]{0,200}?\bt=)["']e["']""")
_BYTES_PER_CELL = 32

Sheet = list[list[Any]]


def filled_sheets(content: bytes, file: str, limits: Limits) -> list[str]:
    """The names of the sheets that are not empty."""
    return [name for name, rows in _opened(content, file, limits)[0].items() if rows]


def workbook_table(content: bytes, file: str, reading: Parsing) -> Table:
    """The one sheet that has data, or the one named."""
    sheets, hidden = _opened(content, file, reading.limits)
    if reading.sheet is not None:
        if reading.sheet not in sheets:
            cause = f"{file} has no sheet {quoted(reading.sheet)}; it has {listed(sheets)}."
            raise InputError(cause, option="sheet")
        sheets = {reading.sheet: sheets[reading.sheet]}
    filled = [name for name, rows in sheets.items() if rows]
    tables = [name for name in filled if _has_numbers(sheets[name])] or filled
    if len(tables) > 1:
        cause = f"{file} has data in the sheets {listed(tables)}."
        raise InputError(
            cause,
            f"Choose one with `--sheet`. You can also name it as {file}#{tables[0]}.",
            option="sheet",
        )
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
    return {n: book.get_sheet_by_name(n).to_python(skip_empty_area=False) for n in book.sheet_names}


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
    filled = [n for n, row in enumerate(sheet) if any(str(cell).strip() for cell in row)]
    if not filled:
        raise InputError(f"{file} is empty.", "It needs a row for each trial.")
    top = {n: [" ".join(cell_text(c).split()) for c in sheet[n]] for n in filled[:SAMPLE_LINES]}
    header = find_header(top, len(sheet[0]), ",", file, "row", reading.headings)
    below = [n for n in filled if n >= header.first]
    rows = [n for n in below if header.hashed_ids or not is_comment(str(sheet[n][0]))]
    numbers = np.array(rows, dtype=np.int64) + 1
    columns = [
        from_cells([sheet[n][place] for n in rows], file, numbers, "row")
        for place in range(len(header.names))
    ]
    table = Table.named(file, header.names, columns, comments=len(below) - len(rows))
    return table.noting(*header.notices)
