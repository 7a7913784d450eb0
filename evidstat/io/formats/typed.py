"""Tables whose values have types: Parquet, data frames, and the cells of workbooks and JSON."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from evidstat.core.arrays import IntArray
from evidstat.core.errors import InputError
from evidstat.io.column import Column
from evidstat.io.limits import Limits
from evidstat.io.table import Table

if TYPE_CHECKING:
    import pandas as pd

_PARQUET_CELLS = 2_000_000


def parquet_tables(content: Any, stored: int, file: str, limits: Limits) -> Iterator[Table]:
    """The batches of a path or a buffer that took `stored` bytes."""
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(content) as parquet:
            meta, row = parquet.metadata, 1
            limits.check("columns", meta.num_columns, f"{file} has {meta.num_columns} columns")
            packed = sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups))
            limits.check_size(file, stored, max(packed, meta.num_rows * meta.num_columns))
            for batch in parquet.iter_batches(max(_PARQUET_CELLS // max(meta.num_columns, 4), 1)):
                batch.validate(full=True)
                rows = _numbered(row, len(batch))
                columns = [_from_arrow(array, file, rows) for array in batch.columns]
                yield replace(
                    Table.named(file, batch.schema.names, columns, form="parquet"), stored=(batch,)
                )
                row += len(batch)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{file} is a damaged Parquet file ({error}).", "Copy it again.") from None


def frame_table(frame: "pd.DataFrame", file: str) -> Table:
    """Its index is kept only if it has the ids of the columns, as a matrix does."""
    if frame.index.dtype.kind not in "iuf" and frame.columns.isin(frame.index).sum() > 1:
        frame = frame.reset_index(
            names="" if frame.index.nlevels == 1 else None, allow_duplicates=True
        )
    rows, columns = _numbered(1, len(frame)), []
    for _, series in frame.items():
        if str(getattr(series.dtype, "categories", series).dtype).startswith("interval"):
            series = series.astype("category").cat.rename_categories(str)  # as pd.cut gives
        try:
            array = pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError):  # numbers and text in one column
            cells = series.astype(object).where(series.notna(), None).tolist()
            columns.append(from_cells(cells, file, rows, "row"))
        else:
            whole = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
            columns.append(_from_arrow(whole, file, rows))
    return Table.named(file, [str(name) for name in frame.columns], columns)


def from_cells(cells: Sequence[object], file: str, lines: IntArray, unit: str) -> Column:
    """A column of cells of any type. Those that are numbers keep their values."""
    typed = np.full(len(cells), np.nan)
    for row, cell in enumerate(cells):
        if isinstance(cell, Real) and not isinstance(cell, bool):
            with suppress(OverflowError):
                typed[row] = cell
    text = pa.array(map(cell_text, cells), pa.large_string(), size=len(cells))
    nested = any(isinstance(cell, list | dict) for cell in cells)
    return Column("", (text,), file, lines, unit, typed=typed, role="other" if nested else None)


def cell_text(cell: object) -> str:
    """A cell as a spreadsheet shows it, with a whole number as one."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    return "" if cell is None else str(cell).encode(errors="backslashreplace").decode()


def _from_arrow(array: pa.Array, file: str, rows: IntArray) -> Column:
    order = None
    if pa.types.is_dictionary(array.type):
        if array.type.ordered:
            order = tuple(_from_arrow(array.dictionary, file, rows).text().to_pylist())
        array = array.dictionary_decode()
    if pa.types.is_decimal(array.type) or pa.types.is_float16(array.type):
        array = array.cast(pa.large_string()).cast(pa.float64())
    column = Column("", (array,), file, rows, "row", order=order)
    if pa.types.is_floating(array.type) or pa.types.is_integer(array.type):
        return column
    try:
        return column.with_values(array.cast(pa.large_string()))
    except pa.ArrowException:  # lists, records, raw bytes: of no use, and no harm unless named
        kind = pa.scalar(f"<{array.type}>", pa.large_string())
        return column.with_values(pa.repeat(kind, len(array))).as_role("other")


def _numbered(first: int, count: int) -> IntArray:
    return np.arange(first, first + count, dtype=np.uint32 if first < 1 << 31 else int)
