"""A spreadsheet as delimited text, so that one parser serves both."""

import csv
import io
import re
import zipfile

from evidstat.core.errors import InputError, listed, quoted
from evidstat.io.options import Reading

_CELL = re.compile(rb'<(?:\w+:)?c [^>]{0,200}?\br="([A-Z]{1,9})(\d{1,12})"[^>]{0,200}(?<!/)>')
_BYTES_PER_CELL = 32


def workbook_text(data: bytes, file: str, reading: Reading, notes: list[str]) -> bytes:
    """The one sheet that has data, or the one named, as CSV with a line for each row."""
    from python_calamine import CalamineWorkbook

    try:
        _check_size(data, file, reading)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = book.sheet_names
        if reading.sheet is not None and reading.sheet not in names:
            raise InputError(
                f"{file} has no sheet {quoted(reading.sheet)}; it has {listed(names)}."
            )
        sheets = {
            name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            for name in names
            if reading.sheet in (None, name)
        }
    except (InputError, KeyboardInterrupt):
        raise
    except BaseException as error:  # the reader's own panics are not Exceptions
        raise InputError(
            f"{file} is not a readable workbook ({error}). Save it again as xlsx or CSV."
        ) from None
    filled = [name for name, rows in sheets.items() if rows]
    tables = [
        name
        for name in filled
        if any(isinstance(c, float | int) for row in sheets[name] for c in row)
    ] or filled
    if len(tables) > 1:
        raise InputError(
            f"{file} has data in the sheets {listed(tables)}. Choose one with --sheet."
        )
    if len(filled) > 1:
        notes.append(f"Read the sheet {quoted(tables[0])} of {file}, the only one with numbers.")
    rows = sheets[tables[0]] if tables else []
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([_as_text(cell) for cell in row] for row in rows)
    return text.getvalue().encode()


def _check_size(data: bytes, file: str, reading: Reading) -> None:
    """Refuse a workbook that would unpack, or spread over empty cells, past the limits."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        reading.limits.check_size(file, len(data), sum(member.file_size for member in members))
        for member in members:
            if "worksheets/" not in member.filename:
                continue
            with archive.open(member) as stream:
                cells = _CELL.findall(stream.read(member.file_size))
            if cells:
                letters = max((cell[0] for cell in cells), key=lambda name: (len(name), name))
                columns = sum((c - 64) * 26**i for i, c in enumerate(reversed(letters)))
                reading.limits.check("columns", columns, f"{file} has {columns} columns")
                area = columns * max(int(cell[1]) for cell in cells)
                reading.limits.check_size(file, len(data), area * _BYTES_PER_CELL)


def _as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    return re.sub(r"[\r\n]+", " ", str(cell))
