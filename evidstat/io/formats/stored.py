"""A file's bytes, unpacked, held to the limits and hashed on the way."""

import hashlib
import io
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from evidstat.core.errors import InputError, Place, listed
from evidstat.io.limits import Limits
from evidstat.io.reading import FilePath

ZIP = b"PK\x03\x04"
_CODECS = {b"\x1f\x8b": "gzip"} | {b"BZh%d1AY" % level: "bz2" for level in range(1, 10)}
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}
_DAMAGE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError, ValueError)


class StoredFile:
    """A file, or standard input for "-", that is read once."""

    def __init__(self, path: FilePath, limits: Limits) -> None:
        self.path, self.limits = path, limits
        self.name = "standard input" if path == "-" else str(path)
        self.packing: str | None = None
        self._hash = hashlib.sha256()
        self.stored_bytes = self._unpacked_bytes = 0

    @property
    def sha256(self) -> str:
        """The hash of the file as stored, once it has been read."""
        return self._hash.hexdigest()

    @contextmanager
    def opened(self) -> Iterator[io.BufferedReader]:
        """The contents, out of any gzip, bzip2 or zip."""
        try:
            with ExitStack() as files:
                piped = self.path == "-"
                raw = sys.stdin.buffer if piped else files.enter_context(Path(self.path).open("rb"))
                stored = io.BufferedReader(_Watched(raw, self._on_stored))
                yield io.BufferedReader(_Watched(self._unpacked(stored), self._on_unpacked))
        except InputError:
            raise
        except _DAMAGE as error:
            if self.packing:
                cause = f"{self.name} is a damaged {self.packing} file ({error})."
                raise InputError(cause, "Copy it again.") from None
            if isinstance(error, OSError):
                raise unreadable(self.name, error) from None
            raise

    def _unpacked(self, stored: Any) -> Any:
        start = stored.peek()
        self.packing = next((c for mark, c in _CODECS.items() if start.startswith(mark)), None)
        if self.packing:
            return pa.input_stream(stored, self.packing)
        return self._unzipped(stored.read()) if start.startswith(ZIP) else stored

    def _unzipped(self, content: bytes) -> Any:
        """The one file in a zip archive. A workbook is such an archive too, and stays whole."""
        self.packing = "zip or xlsx"
        archive = zipfile.ZipFile(io.BytesIO(content))
        if not _WORKBOOK_MEMBERS.isdisjoint(archive.namelist()):
            return io.BytesIO(content)
        names = [name for name in archive.namelist() if not name.endswith("/")]
        names = [name for name in names if not Path(name).name.startswith(".")]
        if any(name.endswith(".npy") for name in names):
            raise not_a_table(Place(self.name))
        if len(names) != 1:
            cause = f"{self.name} must hold one table, and holds {listed(names) or 'none'}."
            raise InputError(cause, "Unpack it.")
        return archive.open(names[0])

    def _on_stored(self, chunk: memoryview) -> None:
        self._hash.update(chunk)
        self.stored_bytes += len(chunk)
        self.limits.check_size(self.name, self.stored_bytes, self.stored_bytes)

    def _on_unpacked(self, chunk: memoryview) -> None:
        self._unpacked_bytes += len(chunk)
        self.limits.check_size(self.name, self.stored_bytes, self._unpacked_bytes)


class _Watched(io.RawIOBase):
    """Shows `watch` each chunk as it passes, so that even an endless pipe meets the limits."""

    def __init__(self, stream: Any, watch: Callable[[memoryview], None]) -> None:
        self._stream, self._watch = stream, watch

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._stream.readinto(buffer)
        self._watch(memoryview(buffer)[:size])
        return size


def unreadable(name: str, error: OSError) -> InputError:
    """The error for a file that the system would not read."""
    cure = "Check the path."
    if isinstance(error, IsADirectoryError):
        cure = "Name a file; only the scores of 'evidstat evaluate' can be a folder."
    return InputError(f"Cannot read {name}: {error.strerror or error}.", cure)


def not_a_table(place: Place) -> InputError:
    return InputError(
        "this is not text, nor a table format that is read. Those are CSV and other delimited "
        "text, JSON Lines, xlsx, xls and Parquet, each plain or in gzip, bzip2 or zip.",
        "Export the table as one of them; if it is text, name its encoding with --encoding.",
        place,
        option="encoding",
    )
