"""Blocks of delimited text, parsed by pyarrow into columns that know their line numbers."""

import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from evidstat.core.arrays import BoolArray
from evidstat.core.errors import InputError, Place, counted, quoted
from evidstat.core.notices import Notice, note
from evidstat.io.column import Column, to_numpy
from evidstat.io.formats.dialect import Dialect, detect_dialect, split
from evidstat.io.formats.footnotes import LAST_LINES, footnotes
from evidstat.io.formats.header import COMMENT, is_comment
from evidstat.io.formats.text import Block
from evidstat.io.reading import Parsing
from evidstat.io.table import Table

_BLOCKS_AHEAD = 3
_MOST_RESERVED = 256 << 20


def delimited_tables(
    blocks: Iterator[Block], file: str, reading: Parsing, bare: bool
) -> Iterator[Table]:
    """A table for each block. Blank rows and comments are passed over; other odd rows are errors."""
    first = next(blocks)
    dialect = detect_dialect(first.text, file, reading, bare)
    skip = dialect.header.first
    first = Block(first.text.split(b"\n", skip)[-1], skip + 1, first.count - skip)
    blocks = chain([first] if first.count else [], blocks)
    with ThreadPoolExecutor(2) as pool:  # Arrow parses while the next blocks are decoded
        coming: deque[Future[Table]] = deque()
        for block, following in pairwise(chain(blocks, [None])):
            assert block is not None
            coming.append(pool.submit(_parse if following else _parse_last, block, dialect, file))
            if len(coming) > _BLOCKS_AHEAD:
                yield coming.popleft().result()
        yield from (table.result() for table in coming)


def _parse_last(block: Block, dialect: Dialect, file: str) -> Table:
    lines = block.text.rsplit(b"\n", LAST_LINES + 1)[-LAST_LINES - 1 : -1]
    texts = (line.decode() for line in lines)
    rows = [
        split(text, dialect.delimiter) if text.strip() and not is_comment(text) else []
        for text in texts
    ]
    count, notices = footnotes(rows, len(dialect.header.names), file)
    if count and not b"".join(lines[-count:]).count(b'"') % 2:
        text = block.text.rsplit(b"\n", count + 1)[0] + b"\n"
        return _parse(Block(text, block.line, block.count - count), dialect, file).noting(*notices)
    return _parse(block, dialect, file)


def _parse(block: Block, dialect: Dialect, file: str) -> Table:
    text, line, comments = block.text, block.line, 0
    if b"#" in text and not dialect.header.hashed_ids:
        text, comments = re.subn(f"(?m)^{COMMENT}".encode(), b"", text)
    has_quotes = b'"' in text
    text = _unpadded(text, dialect.delimiter, has_quotes)
    places = [str(place) for place in range(len(dialect.header.names))]
    # For each column of plain text, Arrow reserves the size of the whole block.
    is_wide = len(places) * len(text) > _MOST_RESERVED
    kind = pa.dictionary(pa.int32(), pa.string()) if is_wide else pa.string()
    skipped: list[pyarrow.csv.InvalidRow] = []

    def on_odd_row(row: pyarrow.csv.InvalidRow) -> str:
        skipped.append(row)
        return "skip" if _is_filler(row.text) else "error"

    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(
                column_names=places, use_threads=False, block_size=len(text) + 1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
                invalid_row_handler=on_odd_row,
            ),
            pyarrow.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(places, kind)),
            pa.system_memory_pool(),  # Arrow's own is slow to grow by hundreds of megabytes
        )
    except pa.ArrowInvalid as error:
        if not skipped or _is_filler(skipped[-1].text):
            raise InputError(f"{file} cannot be parsed after line {line}: {error}") from None
        raise _ragged(skipped[-1], text, line, file) from None
    values = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]
    values = [cells.cast(pa.string()) for cells in values]
    records = np.arange(len(table) + len(skipped), dtype=np.min_scalar_type(line + block.count))
    lines = np.delete(records, [row.number - 1 for row in skipped]) + line
    comments += sum(row.text.lstrip().startswith("#") for row in skipped)
    notices: list[Notice] = []
    if has_quotes and (len(records) != block.count or text.count(b'"') % 2):
        lines, notices = _past_line_breaks(values, lines, text, file)
    columns = [Column("", (_compact(cells),), file, lines) for cells in values]
    parsed = Table.named(file, dialect.header.names, columns, comments, dialect.delimiter)
    parsed, blank = parsed.noting(*dialect.header.notices, *notices), _blank_rows(values)
    return parsed.take(np.flatnonzero(~blank)) if blank.any() else parsed


def _compact(text: pa.Array) -> pa.Array:
    """Values that recur, as labels do, are kept once each."""
    return text.dictionary_encode() if len(text[:1000].unique()) < 500 < len(text) else text


def _past_line_breaks(
    values: list[pa.Array], lines: np.ndarray, block: bytes, file: str
) -> tuple[np.ndarray, list[Notice]]:
    """Line numbers where quoted cells span lines. An unclosed quote would swallow trials."""
    breaks = np.sum([to_numpy(pc.count_substring(column, "\n")) for column in values], axis=0)
    if not breaks.any():
        return lines, []
    place = Place(file, int(lines[np.flatnonzero(breaks)[0]]))
    if block.count(b'"') % 2:
        raise InputError("a quote is never closed.", "Close it or remove it.", place)
    text = f"{place}: a quoted cell runs over several lines."
    return lines + np.cumsum(breaks) - breaks, [note("multiline-cell", text)]


def _ragged(row: pyarrow.csv.InvalidRow, block: bytes, line: int, file: str) -> InputError:
    text = row.text.split("\n")[0]
    lines = block.split(b"\n")
    found = (n for n in range(row.number - 1, len(lines)) if lines[n] == text.encode())
    place = Place(file, line + next(found, row.number - 1))
    cells = counted(row.actual_columns, "cell")
    cause = f"{quoted(text)} has {cells}, but the table has {row.expected_columns}."
    if text.count('"') % 2:
        return InputError(cause, "Close its quote.", place)
    return InputError(
        cause,
        "Fix it, or check `--delimiter`. If the table starts lower down, give that line with `--header`.",
        place,
        option="delimiter",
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
