"""Blocks of delimited text, parsed by pyarrow into columns that know their line numbers."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from evidstat.core.arrays import BoolArray
from evidstat.core.errors import InputError, counted, quoted
from evidstat.io.decoding import count_lines
from evidstat.io.dialect import Dialect, detect_dialect
from evidstat.io.options import Reading
from evidstat.io.table import Column, Table, to_numpy


def delimited_tables(
    blocks: Iterator[bytes],
    file: str,
    reading: Reading,
    notes: list[str],
    one_column: bool = False,
    unit: str = "line",
) -> Iterator[Table]:
    """A table for each block. Blank rows are passed over; any other odd row is an error."""
    first = next(blocks, b"")
    dialect = detect_dialect(first, file, reading, one_column)
    if dialect.titles:
        notes.append(f"Skipped {counted(dialect.titles, unit)} above the table in {file}.")
    line, indexes = dialect.skip + 1, dialect.indexes
    for block in chain([first.split(b"\n", line - 1)[-1]], blocks):
        size = count_lines(block)
        if size:
            values, lines = _parse(block, size, line, dialect, file, notes)
            columns = {
                name: Column(
                    name,
                    column,
                    file,
                    lines,
                    unit,
                    name in dialect.unnamed,
                    is_index=name in indexes,
                )
                for name, column in zip(dialect.names, values, strict=True)
            }
            table = Table(file, columns)
            blank = _blank_rows(values)
            yield table.take(np.flatnonzero(~blank)) if blank.any() else table
        line += size


def _parse(
    block: bytes, size: int, line: int, dialect: Dialect, file: str, notes: list[str]
) -> tuple[list[pa.Array], np.ndarray]:
    """The columns of a block of `size` lines that starts at `line`, and the line of each row."""
    has_quotes = b'"' in block
    block = _unpadded(block, dialect.delimiter, has_quotes)
    skipped: list[pyarrow.csv.InvalidRow] = []

    def on_odd_row(row: pyarrow.csv.InvalidRow) -> str:
        skipped.append(row)
        return "skip" if _is_filler(row.text) else "error"

    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(
                column_names=dialect.names, use_threads=False, block_size=len(block) + 1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
                invalid_row_handler=on_odd_row,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(dialect.names, pa.large_string())
            ),
        )
    except pa.ArrowInvalid as error:
        if not skipped or _is_filler(skipped[-1].text):
            raise InputError(f"{file} cannot be parsed after line {line}: {error}") from None
        raise _ragged(skipped[-1], block, line, file) from None
    values = [column.combine_chunks() for column in table.columns]
    records = np.arange(len(table) + len(skipped), dtype=np.min_scalar_type(line + size))
    lines = np.delete(records, [row.number - 1 for row in skipped]) + line
    if comments := [row for row in skipped if row.text.lstrip().startswith("#")]:
        notes.append(f"Skipped {counted(len(comments), 'comment line')} in {file}.")
    if has_quotes and (len(records) != size or block.count(b'"') % 2):
        lines = _past_line_breaks(values, lines, block, file, notes)
    return values, lines


def _past_line_breaks(
    values: list[pa.Array], lines: np.ndarray, block: bytes, file: str, notes: list[str]
) -> np.ndarray:
    """Line numbers where quoted cells span lines. An unclosed quote would swallow trials."""
    breaks = np.sum([to_numpy(pc.count_substring(column, "\n")) for column in values], axis=0)
    if not breaks.any():
        return lines
    first = lines[np.flatnonzero(breaks)[0]]
    if block.count(b'"') % 2:
        raise InputError(f"{file}, line {first}: a quote is never closed. Close it or remove it.")
    notes.append(f"{file}, line {first}: a quoted cell runs over several lines.")
    return lines + np.cumsum(breaks) - breaks


def _ragged(row: pyarrow.csv.InvalidRow, block: bytes, line: int, file: str) -> InputError:
    text = row.text.split("\n")[0]
    lines = block.split(b"\n")
    found = (n for n in range(row.number - 1, len(lines)) if lines[n] == text.encode())
    cure = "Close its quote." if text.count('"') % 2 else "Fix it, or check --delimiter."
    return InputError(
        f"{file}, line {line + next(found, row.number - 1)}: {quoted(text)} has "
        f"{counted(row.actual_columns, 'cell')}, but the table has {row.expected_columns}. {cure}"
    )


def _is_filler(text: str) -> bool:
    return not text.strip(' \t,;|"') or text.lstrip().startswith("#")


def _unpadded(block: bytes, delimiter: str, has_quotes: bool) -> bytes:
    """Without the blanks that align columns, or that would hide an opening quote."""
    if delimiter == " ":
        block = block.replace(b"\t", b" ")
        while b"  " in block:
            block = block.replace(b"  ", b" ")
        return block.replace(b" \n", b"\n").replace(b"\n ", b"\n").lstrip(b" ")
    if has_quotes and b' "' in block:
        mark = re.escape(delimiter.encode())
        cell = rb"(^|" + mark + rb') *("(?:[^"]|"")*+")'
        return re.sub(cell, rb"\1\2", block, flags=re.M)
    return block


def _blank_rows(values: list[pa.Array]) -> BoolArray:
    blank = np.ones(len(values[0]), dtype=bool)
    for column in values:
        blank &= (to_numpy(pc.binary_length(column)) == 0) | to_numpy(pc.utf8_is_space(column))
        if not blank.any():
            break
    return blank
