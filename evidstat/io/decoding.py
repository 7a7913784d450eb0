"""From a path to blocks of UTF-8 text, whatever the compression, encoding and line ends."""

import codecs
import gzip
import hashlib
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np

from evidstat.core.errors import InputError
from evidstat.io.options import FilePath, Reading

BLOCK_BYTES = 2 << 20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class InputFile:
    """A file, or standard input for "-", that is read once and hashed on the way."""

    def __init__(self, path: FilePath, reading: Reading) -> None:
        self.path, self.reading = path, reading
        self.name = "standard input" if path == "-" else str(path)
        self.notes: list[str] = []
        self._hash = hashlib.sha256()
        self._stored = 0

    @property
    def sha256(self) -> str:
        """The hash of the file as stored, once it has been read."""
        return self._hash.hexdigest()

    def chunks(self) -> Iterator[bytes]:
        """The file's bytes, decompressed if it is gzipped."""
        try:
            with self._open() as stream:
                stored = self._stored_chunks(stream)
                first = next(stored, b"")
                stored, size = chain([first], stored), 0
                if first.startswith(b"\x1f\x8b"):
                    unpacked = gzip.GzipFile(fileobj=io.BufferedReader(_Reader(stored)))
                    stored = iter(lambda: unpacked.read(BLOCK_BYTES), b"")
                for chunk in stored:
                    size += len(chunk)
                    self.reading.limits.check_size(self.name, self._stored, size)
                    yield chunk
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(
                f"{self.name} is a damaged gzip file ({error}). Copy it again."
            ) from None
        except OSError as error:
            raise unreadable(self.name, error) from None

    def text_blocks(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """UTF-8 blocks of whole lines, each ended by a bare line feed."""
        pending, line, limits = b"", 1, self.reading.limits
        for text in self._as_utf8(chunks):
            pending += text
            if b"\r" in pending:  # a last CR waits, since its LF may be in the next chunk
                end = len(pending.rstrip(b"\r"))
                pending = _line_feeds(pending[:end]) + pending[end : end + 2]
            if (nul := pending.find(b"\0")) >= 0:
                line += pending.count(b"\n", 0, nul)
                raise InputError(
                    f"{self.name}, line {line}: this is not text. Save it as CSV, xlsx or Parquet."
                )
            if (long := _long_line(pending, limits.line_bytes)) >= 0:
                line += pending.count(b"\n", 0, long)
                limits.refuse("line_bytes", f"{self.name}, line {line}: the line is too long")
            cut = _last_record_end(pending, limits.line_bytes)
            if cut and len(pending) >= BLOCK_BYTES // 2:
                block, pending = pending[:cut], pending[cut:]
                line += count_lines(block)
                yield block
        if pending := _line_feeds(pending).rstrip(b"\x1a"):
            yield pending if pending.endswith(b"\n") else pending + b"\n"

    def _open(self) -> AbstractContextManager[BinaryIO]:
        return nullcontext(sys.stdin.buffer) if self.path == "-" else Path(self.path).open("rb")

    def _stored_chunks(self, stream: BinaryIO) -> Iterator[bytes]:
        size = BLOCK_BYTES
        if hasattr(stream, "peek") and stream.peek(2).startswith(b"\x1f\x8b"):
            size = 1 << 16  # small reads keep the measured expansion true
        while chunk := stream.read(size):
            self._hash.update(chunk)
            self._stored += len(chunk)
            yield chunk

    def _as_utf8(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        first = next(chunks, b"")
        certain = self.reading.encoding or _marked_encoding(first)
        encoding, only_ascii = certain or "utf-8", True
        decoder = codecs.getincrementaldecoder(encoding)()
        for index, chunk in enumerate(chain([first], chunks, [b""])):
            if chunk and not certain and chunk.isascii() and not decoder.getstate()[0]:
                yield chunk
                continue
            try:
                try:
                    text = decoder.decode(chunk, final=not chunk)
                except UnicodeDecodeError as error:
                    if certain or not (only_ascii and error.object[: error.start].isascii()):
                        raise
                    encoding = certain = "cp1252"
                    self.notes.append(f"{self.name} is not UTF-8; it was read as Windows-1252.")
                    decoder = codecs.getincrementaldecoder(encoding)()
                    text = decoder.decode(error.object)
                only_ascii = only_ascii and text.isascii()
                yield (text if index else text.removeprefix("\ufeff")).encode()
            except UnicodeError:
                raise InputError(
                    f"{self.name} is not {encoding} text throughout. Save it as UTF-8, or name its "
                    "encoding with --encoding."
                ) from None


def unreadable(name: str, error: OSError) -> InputError:
    """The error for a file that the system would not read."""
    cure = "Check the path."
    if isinstance(error, IsADirectoryError):
        cure = "Name a file; only the scores of 'evidstat evaluate' can be a folder."
    return InputError(f"Cannot read {name}: {error.strerror or error}. {cure}")


def count_lines(block: bytes) -> int:
    """The number of line feeds, several times faster than ``bytes.count``."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == 10))


class _Reader(io.RawIOBase):
    """An iterator of bytes as a stream."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


def _marked_encoding(start: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    even, odd = start[0:200:2].count(0), start[1:200:2].count(0)
    if max(even, odd) > len(start[:200]) / 4 and min(even, odd) == 0:
        return "utf-16-le" if odd else "utf-16-be"
    return None


def _line_feeds(text: bytes) -> bytes:
    return text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _long_line(text: bytes, limit: int) -> int:
    """Where the first line longer than `limit` starts, or -1."""
    start = 0
    while len(text) - start > limit:
        end = text.rfind(b"\n", start, start + limit + 1)
        if end < 0:
            return start
        start = end + 1
    return -1


def _last_record_end(text: bytes, reach: int) -> int:
    """The end of the last whole line that is outside quotes. A stray quote is given up on."""
    cut = end = text.rfind(b"\n") + 1
    if b'"' not in text:
        return cut
    inside = text.count(b'"', 0, cut) % 2
    for _ in range(1000):
        if not inside or not cut or end - cut > reach:
            break
        previous = text.rfind(b"\n", 0, cut - 1) + 1
        inside ^= text.count(b'"', previous, cut) % 2
        cut = previous
    return end if inside else cut
