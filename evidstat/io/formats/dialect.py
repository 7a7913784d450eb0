"""The delimiter of a text table."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from evidstat.io import vocabulary as known
from evidstat.io.formats.header import SAMPLE_LINES, Header, Row, empty_error, find_header
from evidstat.io.reading import Parsing

_DELIMITERS = ("\t", ";", "|", ",", " ")
_NO_DELIMITER = "\x1f"
_MARK, _ANY_DELIMITER = re.compile(r"[\t;|,]"), re.compile(r"[\t;|, ]+")
_COMMA_NUMBER = re.compile(r"[+\-−]?\d+(,\d+)?(e[+-]?\d+)?", re.I)
_RECORD = re.compile(r"""((?:(?<![^\n,;|\t ])"(?:[^"]|"")*+"(?=[\n,;|\t ])|[^\n"]++|")*+)\n""")


@dataclass(frozen=True)
class Dialect:
    """A space as `delimiter` stands for any run of blanks."""

    delimiter: str
    header: Header


def detect_dialect(text: bytes, file: str, reading: Parsing, bare: bool) -> Dialect:
    """The delimiter and the header of a table, from its first lines."""
    start = len(text) - len(text.lstrip(b"\n"))
    start = reading.header - 1 if isinstance(reading.header, int) else start
    records = dict(_records(text.split(b"\n", start + SAMPLE_LINES)[start:][:SAMPLE_LINES], start))
    lines = {n: line for n, line in records.items() if line.strip(' \t,;|"')}
    if not lines:
        raise empty_error(file, "line", reading)
    most = max(len(re.findall(r"[,;|\t]", line)) for line in lines.values()) + 1
    if most > 2 * reading.limits.columns:
        reading.limits.refuse("columns", f"{file} has about {most} columns")
    delimiter = {"tab": "\t", "space": " "}.get(reading.delimiter or "", reading.delimiter)
    body = [line for line in lines.values() if not line.startswith("#")]
    body = body if len(body) > 1 else list(lines.values())
    delimiter = _NO_DELIMITER if bare and _is_one_column(body) else delimiter or _delimiter(body)
    rows = {n: split(line, delimiter) for n, line in lines.items()}
    width = _width([split(line, delimiter) for line in body])
    reading.limits.check("columns", width, f"{file} has {width} columns")
    header = find_header(rows, width, delimiter, file, "line", reading)
    first = next((n for n in records if n >= header.first), header.first)
    return Dialect(delimiter, replace(header, first=first))


def _records(lines: list[bytes], number: int) -> Iterator[tuple[int, str]]:
    """Each line by its number. One with a quoted cell that runs on takes in the lines up to its end."""
    for record in _RECORD.findall(b"\n".join([*lines, b""]).decode()):
        yield number, record.replace("\n", " ")
        number += record.count("\n") + 1


def _is_one_column(lines: list[str]) -> bool:
    """Whether the lines are numbers as they stand, with no blank heading over a row index."""
    numbers = sum(known.is_number_like(line.strip(' \t"')) for line in lines)
    return 2 * numbers >= len(lines) and not re.match(r'("")?[,;\t](0$|\D)', lines[0])


def split(line: str, delimiter: str) -> Row:
    if delimiter == " ":
        line = " ".join(re.split(r"[ \t]+", line.strip(" \t")))
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # a cell past the csv module's own size limit
        cells = line.split(delimiter)
    return [cell.strip() for cell in cells]


def _width(rows: list[Row]) -> int:
    """The usual number of cells. Titles come first, so later rows win a tie."""
    return Counter(len(row) for row in reversed(rows)).most_common(1)[0][0]


def _delimiter(lines: list[str]) -> str:
    """The delimiter that cuts the most lines into the same number of cells."""
    one_word_first = len(lines) > 1 and "," not in lines[0] and len(lines[0].split()) == 1
    if one_word_first and all(_COMMA_NUMBER.fullmatch(line.strip()) for line in lines[1:]):
        return _NO_DELIMITER
    agreement = {}
    for delimiter in _DELIMITERS:
        rows = [split(line, delimiter) for line in lines]
        width = _width(rows)
        if width > 1:
            agreement[delimiter] = sum(len(row) == width for row in rows[1:]) + (len(rows) == 1)
    if " " in agreement:
        cells = [cell for line in lines[len(lines) // 2 :] for cell in line.split()]
        if all(_COMMA_NUMBER.fullmatch(cell) for cell in cells if "," in cell):
            agreement.pop(",", None)
    best = max(agreement.values(), default=0)
    likely = [delimiter for delimiter in agreement if agreement[delimiter] >= 0.7 * best]
    return max(likely, key=partial(_plausibility, lines), default=_NO_DELIMITER)


def _plausibility(lines: list[str], delimiter: str) -> tuple[bool, bool, bool, float]:
    """Whether it leaves no result joined to other text; then a mark beats a blank, and plain values win."""
    rows = [split(line, delimiter) for line in lines[len(lines) // 2 :][:20]]
    texts = [cell for row in rows for cell in row if not known.is_number_like(cell)]
    joined = [parts for cell in texts if len(parts := _ANY_DELIMITER.split(cell)) > 1]
    ends = [part for parts in joined for part in (parts[0], parts[-1])]
    hides_values = 2 * sum(map(_is_result, ends)) > len(rows)
    has_values = any(known.is_number_like(cell) or known.spelling(cell) for cell in rows[-1])
    marked = sum(_MARK.search(cell) is not None for cell in texts) / sum(map(len, rows))
    return not hides_values, delimiter != " ", has_values, -round(marked, 1)


def _is_result(text: str) -> bool:
    """Whether it is a measured number, or a word such as "target", and so hardly a part of an id."""
    if known.is_number_like(text):
        return not known.is_whole(text)
    return known.spelling(text) in ("target", "nontarget", "bonafide", "spoof")
