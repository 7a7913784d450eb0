"""Any input as a table. The format is told by content, not by name."""

import hashlib
import io
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from evidstat.core.errors import InputError, quoted
from evidstat.core.frames import as_pandas, is_frame
from evidstat.core.notices import note
from evidstat.io.formats.containers import reader_for
from evidstat.io.formats.containers.json_document import json_reader
from evidstat.io.formats.containers.table import object_table
from evidstat.io.formats.delimited import delimited_tables
from evidstat.io.formats.json_lines import is_json, json_tables
from evidstat.io.formats.stored import ZIP, StoredFile
from evidstat.io.formats.text import encoding_of, text_blocks
from evidstat.io.formats.typed import frame_table, parquet_tables
from evidstat.io.formats.workbook import XLS, filled_sheets, workbook_table
from evidstat.io.reading import Data, Parsing, file_and_sheet
from evidstat.io.table import Table

_PARQUET = b"PAR1"
_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*[\[{\d-]|\{\s*")')
_CHUNK_BYTES = 1 << 20
_STREAMED_BYTES = 64 << 20  # how much of a streamed file is read to detect its encoding


class TableSource:
    """An input that gives its rows once: `whole`, or in `batches` where memory is short.

    A `bare` input is a list of scores, in which a comma is more likely a decimal mark.
    """

    def __init__(
        self, data: Data, reading: Parsing, bare: bool = False, frame_name: str = "the data frame"
    ) -> None:
        self.reading, self.bare = reading, bare
        self._file, self._sheet = None, None
        self.frame: Any = None
        if isinstance(data, str | os.PathLike):
            path, self._sheet = file_and_sheet(data)
            self._file = StoredFile(path, reading.limits, self._sheet)
        elif is_frame(frame := data.to_frame() if hasattr(data, "to_frame") else data):
            self.frame = as_pandas(frame)
        else:
            raise InputError(f"Give a path or a data frame; found {type(data).__name__}.")
        self.name = self._file.name if self._file else frame_name
        if self._sheet is not None:
            self.name = str(data)

    @property
    def sha256(self) -> str:
        """The hash of the file, once it has been read, or of the data frame's names and rows."""
        if self._file:
            return self._file.sha256
        import pandas as pd

        nested = {name: str for name, series in self.frame.items() if series.dtype.kind in "OV"}
        rows = pd.util.hash_pandas_object(self.frame.astype(nested), index=False).to_numpy()
        return hashlib.sha256(repr(list(self.frame.columns)).encode() + rows.tobytes()).hexdigest()

    def whole(self) -> Table:
        return self.with_any_names().refuse_repeated_names()

    def with_any_names(self) -> Table:
        """The whole table, whose headings may recur, as the ids of a matrix can."""
        tables = list(self._tables(streamed=False))
        if not any(map(len, tables)):
            raise self._no_trials()
        return Table.join(tables)

    def batches(self) -> Iterator[Table]:
        """Batches that all have rows, each parsed on a second thread while the last is in use."""
        tables = filter(len, self._tables(streamed=True))
        if (table := next(tables, None)) is None:
            raise self._no_trials()
        table.refuse_repeated_names()
        with ThreadPoolExecutor(1) as pool:
            while table is not None:
                coming = pool.submit(next, tables, None)
                yield table
                table = coming.result()

    def sheets(self) -> list[str]:
        """Those that hold anything, if the input is a workbook. This uses the input up."""
        if self._file is None:
            return []
        with self._file.opened() as stream:
            if reader_for(start := stream.peek()) or not start.startswith((ZIP, XLS)):
                return []
            return filled_sheets(_read(stream), self.name, self.reading.limits)

    def has_rows(self) -> bool:
        """Whether there is more than a header. This uses the input up."""
        return any(map(len, self._tables(streamed=True)))

    def _tables(self, streamed: bool) -> Iterator[Table]:
        if self._file is None:
            yield frame_table(self.frame, self.name)
            return
        with self._file.opened() as stream:
            start, name = stream.peek(), self._file.unused_name
            reader = reader_for(start)
            if not streamed and _JSON.match(start):
                content = _read(stream)
                reader = json_reader(content, self.name)
                stream = io.BufferedReader(io.BytesIO(content))
            if name is not None and not (reader or start.startswith((ZIP, XLS))):
                cause = f"{self._file.name} is no workbook, so it has no sheet {quoted(name)}."
                raise InputError(cause, "Leave out the # and what follows it.")
            if start.startswith(_PARQUET):
                yield from self._parquet(self._file, stream, streamed)
            elif reader:
                content = _read(stream)
                yield object_table(reader, content, name, self._file.size_counter())
            elif start.startswith((ZIP, XLS)):
                reading = self.reading if name is None else replace(self.reading, sheet=name)
                yield workbook_table(_read(stream), self.name, reading)
            elif streamed:
                stream = io.BufferedReader(stream, _STREAMED_BYTES)
                whole = stream.peek().rstrip(bytes(range(128, 256)))  # with no cut character
                yield from self._text(stream, self.reading.encoding or encoding_of(whole))
            else:
                content = _read(stream, self.reading.limits.line_bytes)
                encoding = self.reading.encoding or encoding_of(content)
                yield from self._text(io.BytesIO(content), encoding)

    def _text(self, stream: io.BufferedReader | io.BytesIO, encoding: str) -> Iterator[Table]:
        blocks = text_blocks(stream, encoding, self.name, self.reading.limits)
        if (first := next(blocks, None)) is None:
            raise InputError(f"{self.name} is empty.", "It needs a line for each trial.")
        blocks = chain([first], blocks)
        if is_json(first):
            tables = json_tables(blocks, self.name, self.reading.limits)
        else:
            tables = delimited_tables(blocks, self.name, self.reading, self.bare)
        if encoding == "cp1252" and not self.reading.encoding:
            guess = note("encoding", f"{self.name} is not UTF-8; it was read as Windows-1252.")
            tables = (table.noting(guess) for table in tables)
        yield from tables

    def _parquet(
        self, file: StoredFile, stream: io.BufferedReader, streamed: bool
    ) -> Iterator[Table]:
        if streamed and not file.packing:
            while stream.read(_CHUNK_BYTES):  # only for the hash
                pass
            content = Path(file.path)
        else:
            content = pa.BufferReader(_read(stream))
        return parquet_tables(content, file.size_counter())

    def _no_trials(self) -> InputError:
        cause = f"{self.name} has no trials."
        return InputError(cause, "It needs a row for each, below any header.")


def _read(stream: io.BufferedReader, longest_line: float = float("inf")) -> bytes:
    """All of a stream, or as much as shows a line to be too long in any encoding."""
    content, unbroken = io.BytesIO(), 0
    while unbroken <= 4 * longest_line + 4 and (chunk := stream.read(_CHUNK_BYTES)):
        content.write(chunk)
        unbroken = 0 if b"\n" in chunk or b"\r" in chunk else unbroken + len(chunk)
    return content.getvalue()
