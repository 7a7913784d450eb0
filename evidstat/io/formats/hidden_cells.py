"""What a workbook hides from the eye. It is read all the same, so a note counts it."""

import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from xml.etree import ElementTree

from evidstat.core.errors import counted, listed
from evidstat.core.notices import Notice, note
from evidstat.io.table import Table

_HIDDEN = re.compile(rb"""<(?:\w+:)?(row|col) ([^>]*\bhidden=["'](?:1|true)["'][^>]*)>""")
_PLACE = re.compile(rb"""\b(r|min|max)=["'](\d+)""")


@dataclass(frozen=True)
class Hidden:
    """Of one sheet: whether all of it is, and which rows and which spans of columns are, from 1."""

    whole: bool
    rows: set[int]
    columns: list[range]


def hidden_in_xlsx(content: bytes) -> dict[str, Hidden]:
    archive, found = zipfile.ZipFile(io.BytesIO(content)), {}
    if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= set(archive.namelist()):
        return {}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    parts = {link.get("Id"): "xl/" + link.attrib["Target"].removeprefix("/xl/") for link in links}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        part = next((parts.get(id) for key, id in sheet.items() if key.endswith("}id")), None)
        text = archive.read(part) if part and part in archive.namelist() else b""
        tags = _HIDDEN.findall(text) if b"hidden=" in text else []
        places = [{key: int(n) for key, n in _PLACE.findall(attributes)} for _, attributes in tags]
        found[sheet.attrib["name"]] = Hidden(
            sheet.get("state", "visible") != "visible",
            {place[b"r"] for place in places if b"r" in place},
            [range(place[b"min"], place[b"max"] + 1) for place in places if b"min" in place],
        )
    return found


def hidden_in_xls(content: bytes) -> dict[str, Hidden]:
    import xlrd

    book = xlrd.open_workbook(file_contents=content, logfile=io.StringIO(), formatting_info=True)
    return {
        sheet.name: Hidden(
            bool(sheet.visibility),
            {row + 1 for row, info in sheet.rowinfo_map.items() if info.hidden},
            [range(at + 1, at + 2) for at, info in sheet.colinfo_map.items() if info.hidden],
        )
        for sheet in book.sheets()
    }


def hidden_notices(
    sheets: Mapping[str, Hidden], name: str, table: Table, is_guess: bool
) -> Iterator[Notice]:
    """`name` is the table's sheet. The other sheets matter only if the choice of it `is_guess`."""
    if (hidden := sheets.get(name)) is None:
        return
    rows = len(hidden.rows.intersection(table.first.lines.tolist()))
    columns = [
        column.name
        for place, column in enumerate(table, start=1)
        if any(place in span for span in hidden.columns) and column.counts
    ]
    parts = [counted(rows, "hidden row")] if rows else []
    parts += [f"{counted(len(columns), 'hidden column')} ({listed(columns)})"] if columns else []
    if parts:
        text = f"{table.file} has {' and '.join(parts)}. Hidden cells are read as all others are."
        yield note(
            "hidden-cells", text, "To leave them out, delete them, or use `--where` or `--ignore`."
        )
    if is_guess:
        yield from hidden_sheets(sheets, table.file)


def hidden_sheets(sheets: Mapping[str, Hidden], file: str) -> Iterator[Notice]:
    if names := [name for name, sheet in sheets.items() if sheet.whole]:
        text = f"{file} has {counted(len(names), 'hidden sheet')}: {listed(names)}."
        yield note("hidden-sheets", text)
