"""A table written again in its own form, with LLRs in place of its scores."""

import csv
import gzip
import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from evidstat.core.arrays import FloatArray
from evidstat.io import vocabulary as known
from evidstat.io.column import Column
from evidstat.io.table import Table


@dataclass(frozen=True)
class InputLayout:
    """The rows of an input as they came, and the names of its `scores`."""

    table: Table
    scores: tuple[str, ...]

    def with_llr(self, llr: FloatArray) -> Table:
        """The LLR takes the place of all the scores, or of a score column that was left empty for it."""
        table, (first, *others) = self.table, self.scores
        empty = [c.name for c in table if known.is_score_name(c.name) and not c.counts]
        if others and len(empty) == 1:
            return self.with_columns({empty[0]: llr})
        filled = self.with_columns({first: llr})
        column = filled.columns[first]
        is_misnamed = others or known.scale_in_name(first) not in (None, "ln")
        if is_misnamed and not column.unnamed and "llr" not in table.columns:
            column = replace(column, name="llr")
        kept = (other for other in filled if other.name not in others)
        return filled.with_columns(column if other.name == first else other for other in kept)

    def with_columns(self, values: Mapping[str, FloatArray]) -> Table:
        columns = dict(self.table.columns)
        for name in columns.keys() & values.keys():
            columns[name] = replace(columns[name], chunks=(pa.array(values[name]),), typed=None)
        return replace(self.table, columns=columns)


def file_content(table: Table, path: Path) -> bytes:
    """In the table's own form; a workbook or a data frame becomes CSV. A name in .gz is compressed."""
    if table.form == "parquet":
        import pyarrow.parquet

        buffer = io.BytesIO()
        columns = {column.name: column.values for column in table}
        pyarrow.parquet.write_table(pa.table(columns), buffer)
        content = buffer.getvalue()
    else:
        content = (_json_lines(table) if table.form == "json" else _delimited(table)).encode()
    return gzip.compress(content, mtime=0) if path.suffix.lower() == ".gz" else content


def _delimited(table: Table) -> str:
    """Ids are written as they are, since a scorer must match them."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=table.form, lineterminator="\n")
    if table.headed:
        names = ["" if column.unnamed else column.name for column in table]
        writer.writerow(filter(None, names) if table.form == " " else names)
    writer.writerows(zip(*(column.values.to_pylist() for column in table), strict=True))
    return text.getvalue()


def _json_lines(table: Table) -> str:
    rows = zip(*map(_json_cells, table), strict=True)
    records = (dict(zip(table.columns, row, strict=True)) for row in rows)
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _json_cells(column: Column) -> list[Any]:
    """What was a number, a truth value or null is one again."""
    cells, words = column.values.to_pylist(), {"True": True, "False": False, "": None}
    if column.typed is None:
        return cells
    typed = zip(cells, np.isfinite(column.typed), strict=True)
    return [json.loads(cell) if is_number else words.get(cell, cell) for cell, is_number in typed]
