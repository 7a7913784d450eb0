"""CSV that is safe to open in a spreadsheet."""

import re

import pandas as pd

from evidstat.report.document.text import TextTable

_FORMULA = re.compile(r"\s*[=@]|[\t\r]|\s*[+-](?!([\d.,]+([eE][+-]?\d+)?|inf)?\s*$)")


def csv_text(frame: pd.DataFrame) -> str:
    """CSV in which text that a spreadsheet would run as a formula starts with an apostrophe."""
    safe = frame.astype(object)  # Python writes a float's digits sooner than numpy does
    for place, (_, column) in enumerate(frame.items()):  # a heading may recur
        if column.dtype.kind not in "biuf":
            safe.isetitem(place, column.map({text: _inert(text) for text in column.unique()}))
    safe.columns = [_inert(name) for name in frame.columns]
    return safe.to_csv(index=False, lineterminator="\n")


def csv_file(frame: pd.DataFrame) -> str:
    """`csv_text` for a file. Excel reads accents as UTF-8 only after a byte-order mark."""
    text = csv_text(frame)
    return text if text.isascii() else f"\ufeff{text}"


def table_file(table: TextTable) -> str:
    """A report's table, with the figures as it shows them."""
    header, *rows = ([cell.strip() for cell in row] for row in (table.header, *table.rows))
    return csv_file(pd.DataFrame(rows, columns=header))


def _inert(text: object) -> object:
    return f"'{text}" if isinstance(text, str) and _FORMULA.match(text) else text
