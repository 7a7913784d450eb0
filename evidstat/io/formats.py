"""Any supported input as batches of columns: text, xlsx, Parquet or a data frame."""

import hashlib
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from evidstat.core.errors import InputError, quoted
from evidstat.io.decoding import InputFile
from evidstat.io.delimited import delimited_tables
from evidstat.io.dialect import name_columns
from evidstat.io.options import Data, Reading
from evidstat.io.table import Column, Table

if TYPE_CHECKING:
    import pandas as pd

_PARQUET_CELLS = 2_000_000


class TableSource:
    """An input that yields its rows once, in batches. The format is told by content, not by name."""

    def __init__(self, data: Data, reading: Reading, one_column: bool = False) -> None:
        self.reading, self.one_column = reading, one_column
        self._data = data.to_frame() if hasattr(data, "to_frame") else data
        self._file = InputFile(data, reading) if isinstance(data, str | os.PathLike) else None
        if self._file is None and not hasattr(data, "iloc"):
            raise InputError(f"Give a path or a data frame; found {type(data).__name__}.")
        self.name = self._file.name if self._file else "the data frame"
        self.notes = self._file.notes if self._file else []

    @property
    def sha256(self) -> str:
        """The hash of the file, once it has been read, or of the data frame's names and rows."""
        if self._file:
            return self._file.sha256
        import pandas as pd

        frame: pd.DataFrame = self._data
        rows = pd.util.hash_pandas_object(frame, index=False).to_numpy()
        return hashlib.sha256(repr(list(frame.columns)).encode() + rows.tobytes()).hexdigest()

    def batches(self) -> Iterator[Table]:
        """Batches that all have rows, at least one."""
        tables = self._tables()
        first = next(tables, None)
        if first is None:
            raise InputError(
                f"{self.name} has no trials. It needs a row for each, below any header."
            )
        piped = self._file is None or self._file.path == "-"
        return chain([first], tables if piped else _read_ahead(tables))

    def whole(self) -> Table:
        return Table.join(list(self.batches()))

    def has_rows(self) -> bool:
        """Whether there is more than a header. This uses the input up."""
        return next(self._tables(), None) is not None

    def _tables(self) -> Iterator[Table]:
        tables = self._from_file(self._file) if self._file else iter([self._from_frame(self._data)])
        return (table for table in tables if table.columns and len(table))

    def _from_file(self, file: InputFile) -> Iterator[Table]:
        chunks = file.chunks()
        first = next(chunks, b"")
        chunks = chain([first], chunks)
        if first.startswith(b"PAR1"):
            yield from self._from_parquet(file, chunks)
        elif first.startswith(b"PK\x03\x04"):
            from evidstat.io.workbook import workbook_text

            text = workbook_text(b"".join(chunks), self.name, self.reading, self.notes)
            reading = replace(self.reading, delimiter=",")
            yield from delimited_tables(iter([text]), self.name, reading, self.notes, unit="row")
        elif first.startswith(b"\xd0\xcf\x11\xe0"):
            raise InputError(f"{self.name} is an old or locked workbook. Save it as xlsx or CSV.")
        else:
            blocks = file.text_blocks(chunks)
            yield from delimited_tables(
                blocks, self.name, self.reading, self.notes, self.one_column
            )

    def _from_parquet(self, file: InputFile, chunks: Iterator[bytes]) -> Iterator[Table]:
        import pyarrow.parquet

        limits, path = self.reading.limits, Path(file.path)
        in_place = file.path != "-" and path.is_file() and _starts_as_parquet(path)
        data = b"" if in_place else b"".join(chunks)
        stored = len(data) + sum(map(len, chunks))  # the rest is read for its hash
        try:
            with pyarrow.parquet.ParquetFile(
                path if in_place else pa.BufferReader(data)
            ) as parquet:
                meta, row = parquet.metadata, 1
                limits.check(
                    "columns", meta.num_columns, f"{self.name} has {meta.num_columns} columns"
                )
                packed = sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups))
                limits.check_size(self.name, stored, max(packed, meta.num_rows * meta.num_columns))
                for batch in parquet.iter_batches(
                    max(_PARQUET_CELLS // max(meta.num_columns, 4), 1)
                ):
                    batch.validate(full=True)
                    yield self._typed(batch.schema.names, batch.columns, row)
                    row += len(batch)
        except InputError:
            raise
        except (pa.ArrowException, OSError, ValueError) as error:
            raise InputError(
                f"{self.name} is a damaged Parquet file ({error}). Copy it again."
            ) from None

    def _from_frame(self, frame: "pd.DataFrame") -> Table:
        arrays = []
        for _, series in frame.items():
            if str(getattr(series.dtype, "categories", series).dtype).startswith("interval"):
                series = series.astype("category").cat.rename_categories(str)  # as pd.cut gives
            try:
                array = pa.array(series, from_pandas=True)
            except (pa.ArrowException, OverflowError):  # numbers and text in one column
                array = pa.array(series.astype(str).where(series.notna(), ""), pa.large_string())
            arrays.append(array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array)
        return self._typed([str(name) for name in frame.columns], arrays, 1)

    def _typed(self, names: list[str], arrays: list[pa.Array], row: int) -> Table:
        dialect = name_columns(names, self.name)
        rows = np.arange(
            row, row + len(arrays[0]) if arrays else row, dtype=np.uint32 if row < 1 << 31 else int
        )
        columns, indexes = {}, dialect.indexes
        for name, array in zip(dialect.names, arrays, strict=True):
            order = None
            if pa.types.is_dictionary(array.type):
                if array.type.ordered:
                    order = tuple(Column(name, array.dictionary, "", rows).text().to_pylist())
                array = array.dictionary_decode()
            if not (pa.types.is_floating(array.type) or pa.types.is_integer(array.type)):
                array = self._as_text(name, array)
            columns[name] = Column(
                name, array, self.name, rows, "row", name in dialect.unnamed, order, name in indexes
            )
        return Table(self.name, columns)

    def _as_text(self, name: str, array: pa.Array) -> pa.Array:
        try:
            return array.cast(pa.large_string())
        except pa.ArrowException:
            raise InputError(
                f"{self.name}, column {quoted(name)}: values of type {array.type} are neither "
                "numbers nor text. Remove the column."
            ) from None


def _read_ahead(tables: Iterator[Table]) -> Iterator[Table]:
    """The tables, each parsed on a second thread while the one before it is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, tables, None)
        while (table := coming.result()) is not None:
            coming = pool.submit(next, tables, None)
            yield table


def _starts_as_parquet(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4) == b"PAR1"
