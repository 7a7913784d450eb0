"""A file's bytes, unpacked, held to the limits and hashed on the way."""

import hashlib
import io
import lzma
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from evidstat.core.errors import InputError, Place, listed, quoted
from evidstat.io.limits import Limits, SizeCounter
from evidstat.io.reading import FilePath

ZIP = b"PK\x03\x04"
_CODECS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"} | {
    b"BZh%d1AY" % level: "bz2" for level in range(1, 10)
}
_XZ = b"\xfd7zXZ\0"
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}
DAMAGE = (
    OSError,
    EOFError,
    zlib.error,
    zipfile.BadZipFile,
    RuntimeError,
    ValueError,
    lzma.LZMAError,
    tarfile.TarError,
)


class StoredFile:
    """A file, or standard input for "-", that is read once.

    Of an archive, the member of that `name` is read. In any other file it stays the `unused_name`.
    """

    def __init__(self, path: FilePath, limits: Limits, name: str | None = None) -> None:
        self.path, self.limits, self.unused_name = path, limits, name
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
        """The contents, out of any gzip, bzip2, xz, zstd, zip or tar."""
        try:
            with ExitStack() as files:
                piped = self.path == "-"
                raw = sys.stdin.buffer if piped else files.enter_context(Path(self.path).open("rb"))
                stored = io.BufferedReader(_Watched(raw, self._on_stored))
                contents = self._unpacked(stored)
                yield self._untarred(contents) if contents.peek()[257:262] == b"ustar" else contents
        except InputError:
            raise
        except DAMAGE as error:
            if self.packing:
                cause = f"{self.name} is a damaged {self.packing} file ({error})."
                raise InputError(cause, "Copy it again.") from None
            if isinstance(error, OSError):
                raise unreadable(self.name, error) from None
            raise

    def size_counter(self) -> SizeCounter:
        """For the contents, once the file has been read."""
        return SizeCounter(self.limits, self.name, self.stored_bytes)

    def _unpacked(self, stored: Any) -> io.BufferedReader:
        start, contents = stored.peek(), stored
        if codec := next((c for mark, c in _CODECS.items() if start.startswith(mark)), None):
            self.packing, contents = codec, pa.input_stream(stored, codec)
        elif start.startswith(_XZ):
            self.packing, contents = "xz", lzma.LZMAFile(stored)  # noqa: SIM115, as `opened` closes it
        elif start.startswith(ZIP):
            contents = self._unzipped(stored.read())
        self._unpacked_bytes = 0
        return io.BufferedReader(_Watched(contents, self._on_unpacked))

    def _unzipped(self, content: bytes) -> Any:
        """One file in a zip archive. A workbook or an npz file is such an archive too, and stays whole."""
        self.packing = "zip or xlsx"
        archive = zipfile.ZipFile(io.BytesIO(content))
        names = [name for name in archive.namelist() if not name.endswith("/")]
        if not _WORKBOOK_MEMBERS.isdisjoint(names) or is_npz(content):
            return io.BytesIO(content)
        return archive.open(self._member(names))

    def _untarred(self, contents: io.BufferedReader) -> io.BufferedReader:
        self.packing = "tar"
        archive = tarfile.TarFile(fileobj=io.BytesIO(contents.read()))
        member = archive.extractfile(self._member([m.name for m in archive if m.isfile()]))
        return self._unpacked(member)

    def _member(self, names: Sequence[str]) -> str:
        """The one that was named, with or without its folders, or else the only one."""
        names = [name for name in names if not Path(name).name.startswith(".")]
        wanted = self.unused_name
        found = [name for name in names if wanted is None or f"/{name}".endswith(f"/{wanted}")]
        found = [wanted] if wanted in names else found
        if len(found) != 1:
            what = (
                "must hold one table"
                if wanted is None
                else f"has no one file called {quoted(wanted)}"
            )
            cure = f"Choose one, as in {self.name}#{names[0]}." if names else "Check the file."
            raise InputError(f"{self.name} {what}, and holds {listed(names) or 'none'}.", cure)
        self.unused_name = None
        return found[0]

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


def is_npz(start: bytes) -> bool:
    """Whether a zip archive's first member is a NumPy array."""
    return start.startswith(ZIP) and start[
        30 : 30 + int.from_bytes(start[26:28], "little")
    ].endswith(b".npy")


def unreadable(name: str, error: OSError) -> InputError:
    """The error for a file that the system would not read."""
    cure = "Check the path."
    if isinstance(error, IsADirectoryError):
        cure = "Name a file; only the scores of `evidstat evaluate` can be a folder."
    return InputError(f"Cannot read {name}: {error.strerror or error}.", cure)


def not_a_table(place: Place) -> InputError:
    return InputError(
        "this is not text, nor a table format that is read. Those are CSV and other delimited "
        "text, JSON Lines, xlsx, xls, Parquet, and the files of R, NumPy, HDF5 and MATLAB.",
        "Export the table as one of them; if it is text, name its encoding with `--encoding`.",
        place,
        option="encoding",
    )
