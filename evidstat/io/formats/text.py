"""Text in blocks of whole lines."""

import io
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from charset_normalizer import from_bytes

from evidstat.core.errors import InputError, Place
from evidstat.io.formats.stored import not_a_table
from evidstat.io.limits import Limits

BLOCK_CHARACTERS = 2 << 20
_ENCODINGS = [
    "utf_8",
    "cp1252",
    *(f"utf_{bits}{end}" for bits in (16, 32) for end in ("", "_le", "_be")),
]
_MOST_QUOTED_LINES = 1000


@dataclass(frozen=True)
class Block:
    """Whole lines of UTF-8 text, with the number of the first line and the count of lines."""

    text: bytes
    line: int
    count: int


def encoding_of(content: bytes) -> str:
    """The first plausible one of Unicode's encodings and that of Windows in the West."""
    matches = from_bytes(content, threshold=1, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    return "utf-8" if match is None or match.encoding == "utf_8" else match.encoding


def text_blocks(
    stream: io.BufferedReader | io.BytesIO, encoding: str, file: str, limits: Limits
) -> Iterator[Block]:
    """The blocks of a file, cut neither within a line nor within a quoted cell."""
    line = 1
    with io.TextIOWrapper(stream, encoding) as lines:
        try:
            while text := _next_block(lines, limits.line_bytes):
                # Excel may start a file with a byte-order mark, and DOS end it with Ctrl-Z.
                content = text.removeprefix("\ufeff").rstrip("\x1a").encode()
                content += b"" if content.endswith(b"\n") else b"\n"
                _check_lines(content, line, file, limits)
                count = int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")))
                yield Block(content, line, count)
                line += count
        except UnicodeError as error:
            if b"\0" in getattr(error, "object", b"") and "utf-8" in encoding:
                raise not_a_table(Place(file)) from None
            cause = f"{file} is not {encoding} text throughout."
            cure = "Save it as UTF-8, or name its encoding with `--encoding`."
            raise InputError(cause, cure, option="encoding") from None


def _next_block(lines: io.TextIOWrapper, longest: int) -> str:
    parts = [lines.read(BLOCK_CHARACTERS), lines.readline(longest + 1)]
    quotes = sum(part.count('"') for part in parts if '"' in part)
    # A stray quote never closes, so the search for its partner is given up.
    while quotes % 2 and parts[-1].endswith("\n") and len(parts) < _MOST_QUOTED_LINES:
        parts.append(lines.readline(longest + 1))
        quotes += parts[-1].count('"')
    return "".join(parts)


def _check_lines(content: bytes, line: int, file: str, limits: Limits) -> None:
    if b"\0" in content:
        line += content.count(b"\n", 0, content.index(b"\0"))
        raise not_a_table(Place(file, line))
    start = 0
    while len(content) - start > limits.line_bytes:
        end = content.rfind(b"\n", start, start + limits.line_bytes + 1)
        if end < 0:
            line += content.count(b"\n", 0, start)
            limits.refuse("line_bytes", "the line is too long", Place(file, line))
        start = end + 1
