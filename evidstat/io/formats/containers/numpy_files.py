"""NumPy's npy and npz files."""

import io
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from evidstat.io.formats.containers.entry import Entry, NotConvertibleError, loaded_bytes
from evidstat.io.limits import SizeCounter

_HEADER_BYTES = 1 << 20  # room for the names of many fields


def npy_entries(content: bytes, size: SizeCounter) -> Iterator[Entry]:
    yield _entry("", partial(io.BytesIO, content), size)


def npz_entries(content: bytes, size: SizeCounter) -> Iterator[Entry]:
    archive = zipfile.ZipFile(io.BytesIO(content))
    for member in archive.infolist():
        if member.filename.endswith(".npy"):
            yield _entry(member.filename.removesuffix(".npy"), partial(archive.open, member), size)


def _entry(path: str, opened: Callable[[], Any], size: SizeCounter) -> Entry:
    stream, npy = opened(), np.lib.format
    is_first_version = npy.read_magic(stream) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, kind = read_header(stream, max_header_size=_HEADER_BYTES)
    if kind.hasobject:
        what = "an array of pickled Python objects, which could run code"
        reason = NotConvertibleError(what, "Save it as numbers or text, as with astype(str).")
        return Entry.refused(path, reason, is_data=bool(shape))

    def load() -> np.ndarray:
        size.add(loaded_bytes(shape, kind))
        return npy.read_array(opened(), allow_pickle=False, max_header_size=_HEADER_BYTES)

    return Entry.of_array(path, shape, load)
