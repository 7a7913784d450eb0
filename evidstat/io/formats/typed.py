"""Tables whose values have types: Parquet, data frames, and the cells of workbooks and JSON."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evidstat.core.arrays import IntArray
from evidstat.core.errors import InputError
from evidstat.io.column import Column
from evidstat.io.limits import TEXT_BYTES, SizeCounter
from evidstat.io.table import Table

if TYPE_CHECKING:
    import pandas as pd

_PARQUET_CELLS = 2_000_000


def parquet_tables(content: Any, size: SizeCounter) -> Iterator[Table]:
    """The batches of a path or a buffer."""
    import pyarrow.parquet

    file = size.file
    try:
        meta, row = pyarrow.parquet.read_metadata(content), 1
        schema = pyarrow.parquet.read_schema(content)
        size.limits.check("columns", meta.num_columns, f"{file} has {meta.num_columns} columns")
        packed = sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups))
        size.add(max(packed, meta.num_rows * meta.num_columns))
        # Text stays coded until its length has been counted.
        with pyarrow.parquet.ParquetFile(
            content, read_dictionary=range(meta.num_columns)
        ) as parquet:
            for batch in parquet.iter_batches(max(_PARQUET_CELLS // max(meta.num_columns, 4), 1)):
                batch.validate(full=True)
                rows = _numbered(row, len(batch))
                columns = [_from_arrow(array, file, rows, size) for array in batch.columns]
                stored = batch.cast(schema)
                yield replace(
                    Table.named(file, batch.schema.names, columns, form="parquet"), stored=(stored,)
                )
                row += len(batch)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{file} is a damaged Parquet file ({error}).", "Copy it again.") from None


def frame_table(frame: "pd.DataFrame", file: str, size: SizeCounter | None = None) -> Table:
    """Its index becomes a column, as in a CSV file, unless it only numbers the rows or repeats a column."""
    names = [name or "" for name in frame.index.names]
    if (any(names) or frame.index.dtype.kind not in "iuf") and not (
        any(names) and frame.columns.isin(names).any()
    ):
        frame = frame.reset_index(names=names, allow_duplicates=True)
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
            columns.append(_from_arrow(whole, file, rows, size))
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


def _from_arrow(
    array: pa.Array, file: str, rows: IntArray, size: SizeCounter | None = None
) -> Column:
    order = None
    if pa.types.is_dictionary(array.type):
        if array.type.ordered:
            order = tuple(_from_arrow(array.dictionary, file, rows).text().to_pylist())
        if size and array.dictionary.type in (pa.string(), pa.large_string(), pa.binary()):
            lengths = pc.binary_length(array.dictionary).take(array.indices)
            # Text of a usual length is counted with the cells.
            size.add(max(pc.sum(lengths, min_count=0).as_py() - TEXT_BYTES * len(array), 0))
        array = array.dictionary_decode()
    if pa.types.is_timestamp(array.type):
        array = _as_short_as_is_exact(array)
    if pa.types.is_duration(array.type):  # else it would be a count of some unit
        array = pa.array(
            [None if time is None else str(time) for time in array.to_pylist()], pa.string()
        )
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


def _as_short_as_is_exact(times: pa.Array) -> pa.Array:
    """Dates where all are at midnight, and else no fractions of a second where there are none."""
    for unit, kind in ("day", pa.date32()), ("second", pa.timestamp("s", times.type.tz)):
        if pc.floor_temporal(times, unit=unit).equals(times):
            return times.cast(kind)
    return times


def _numbered(first: int, count: int) -> IntArray:
    return np.arange(first, first + count, dtype=np.uint32 if first < 1 << 31 else int)
