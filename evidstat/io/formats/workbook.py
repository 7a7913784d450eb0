"""The table in a sheet of a workbook. A cell that is a number keeps its value."""

import io
import re
import zipfile
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from evidstat.core.errors import InputError, Place, listed, quoted
from evidstat.core.notices import note
from evidstat.io.column import to_numpy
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
_FORMULA = re.compile(
    rb"<(?P<prefix>(?:\w+:)?)c (?P<rest>[^>]{0,200})>\s*<(?P=prefix)f\b[^>]{0,200}>(?:[^<]*+</(?P=prefix)f>)?"
    rb"\s*(?:<(?P=prefix)v\s*/?>(?P<value>[^<]*+)(?:</(?P=prefix)v>)?)?\s*</(?P=prefix)c>"
)
_UNCALCULATED = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")
_UNSTORED = "formula with no stored value"
_SHARED_TEXT = re.compile(rb"""\bt=["']s["'][^>]{0,200}>\s*<(?:\w+:)?v>(\d{1,10})""")
_BYTES_PER_CELL, _LONG_TEXT = 32, 200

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
        is_excel = "[Content_Types].xml" in archive.namelist()
        if not is_excel and "mimetype" not in archive.namelist():
            raise not_a_table(Place(file))
        limits.check_size(file, len(content), sum(m.file_size for m in archive.infolist()))
        parts = {name: archive.read(name) for name in archive.namelist()}
        texts = list(map(len, parts.get("xl/sharedStrings.xml", b"").split(b"si>")[1::2]))
        is_uncalculated = bool(_UNCALCULATED.search(parts.get("xl/workbook.xml", b"")))
        for name, part in parts.items():
            if "worksheets/" in name and name.endswith(".xml"):
                _check_area(part, len(content), file, limits)
                _check_shared_text(part, texts, len(content), file, limits)
                part = _with_unstored_marked(_ERROR_TYPE.sub(rb'\1"str"', part), is_uncalculated)
            copy.writestr(name, part)
    book = CalamineWorkbook.from_filelike(io.BytesIO(marked.getvalue()))
    sheets = (book.get_sheet_by_name(name, load_merged_cells=is_excel) for name in book.sheet_names)
    return {sheet.name: _with_merged_cells(sheet, is_excel) for sheet in sheets}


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


def _check_shared_text(
    sheet: bytes, lengths: list[int], stored: int, file: str, limits: Limits
) -> None:
    """A long text is stored once, however many cells hold it."""
    if max(lengths, default=0) > _LONG_TEXT:
        places = (int(place) for place in _SHARED_TEXT.findall(sheet))
        limits.check_size(file, stored, sum(lengths[n] for n in places if n < len(lengths)))


def _with_unstored_marked(sheet: bytes, is_uncalculated: bool) -> bytes:
    """A program that writes formulas stores no value for them, or else 0 and a request to calculate."""

    def marked(cell: re.Match[bytes]) -> bytes:
        is_empty_text = cell["value"] == b"" and b't="str"' in cell["rest"]
        if is_empty_text or (cell["value"] and not (is_uncalculated and cell["value"] == b"0")):
            return cell[0]
        place = re.search(rb"""\br=["']\w+["']""", cell["rest"])
        tags = cell["prefix"], place[0] if place else b"", cell["prefix"], _UNSTORED.encode()
        return b'<%sc %s t="str"><%sv>%s' % tags + b"</%sv></%sc>" % (
            cell["prefix"],
            cell["prefix"],
        )

    return _FORMULA.sub(marked, sheet) if re.search(rb"[<:]f[ >]", sheet) else sheet


def _refuse_unstored(table: Table, reading: Parsing) -> None:
    for column in table.without(reading.ignore):
        if len(rows := np.flatnonzero(to_numpy(pc.equal(column.values, _UNSTORED)))):
            raise InputError(
                "the formula has no stored value, since no spreadsheet program has calculated it.",
                "Open the workbook in Excel and save it, or leave the column out with `--ignore`.",
                column.where(rows[0]),
                option="ignore",
            )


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
    _refuse_unstored(table, reading)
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


def _with_merged_cells(sheet: Any, has_merges: bool) -> Sheet:
    """A cell that is merged down over several rows has its value on each."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merges else ():
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and any(cell != "" for cell in row):
                row[left] = rows[top][left]
    return rows
