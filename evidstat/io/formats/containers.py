"""The named objects in a file of NumPy, HDF5, MATLAB, R or JSON. Nothing is unpickled, and no code is run."""

import io
import json
import math
import re
import struct
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from evidstat.core.errors import InputError
from evidstat.io.formats.stored import is_npz

SizeCheck = Callable[[int], None]

_MATLAB_HEADER, _MATLAB_COMPRESSED = 128, 15
_CHUNK_BYTES = 1 << 16


@dataclass(frozen=True)
class Entry:
    """An array or a data frame, which takes `size` bytes once it is loaded. Its path has / between names."""

    path: str
    shape: tuple[int, ...]
    size: int
    load: Callable[[], Any]


Reader = Callable[[bytes, SizeCheck], Iterator[Entry]]


def reader_for(start: bytes) -> Reader | None:
    if start.startswith(b"\x93NUMPY"):
        return _npy
    if start.startswith((b"\x89HDF", b"MATLAB 7.3")):
        return _hdf5
    if start.startswith(b"MATLAB 5.0"):
        return _matlab
    if re.match(rb"RD[XA][23]\r?\n|X\n\0\0\0[\2\3]", start):
        return _r
    return _npz if is_npz(start) else None


def json_reader(content: bytes) -> Reader | None:
    """For one JSON document of arrays or of records. A lone record is a line of JSON Lines."""
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        return None
    parts = list(document.values()) if isinstance(document, dict) else []
    nested = [part for part in parts if isinstance(part, list | dict)]
    items = (
        item for part in nested for item in (part.values() if isinstance(part, dict) else part)
    )
    if len(nested) < min(len(parts), 2) and not any(
        isinstance(item, list | dict) for item in items
    ):
        return None
    return lambda content, check: _loaded("", _as_arrays(document))


def _as_arrays(value: Any) -> Any:
    """Records, in a list or by their ids, become a data frame. So do pandas' columns by row."""
    import pandas as pd

    if isinstance(value, list):
        are_records = value and all(isinstance(item, dict) for item in value)
        return pd.DataFrame(value, dtype=object) if are_records else np.array(value, dtype=object)
    if not isinstance(value, dict):
        return value
    are_flat = (
        isinstance(part, dict) and not any(isinstance(cell, list | dict) for cell in part.values())
        for part in value.values()
    )
    if len(value) < 2 or not all(are_flat):
        return {name: _as_arrays(part) for name, part in value.items()}
    if all(map(str.isdigit, next(iter(value.values())))):
        return pd.DataFrame(value, dtype=object)
    return pd.DataFrame([{"id": name} | record for name, record in value.items()], dtype=object)


def _npy(content: bytes, check: SizeCheck) -> Iterator[Entry]:
    yield _array("", partial(io.BytesIO, content))


def _npz(content: bytes, check: SizeCheck) -> Iterator[Entry]:
    archive = zipfile.ZipFile(io.BytesIO(content))
    for name in (name for name in archive.namelist() if name.endswith(".npy")):
        yield _array(name.removesuffix(".npy"), partial(archive.open, name))


def _array(path: str, opened: Callable[[], Any]) -> Entry:
    stream, npy = opened(), np.lib.format
    is_first_version = npy.read_magic(stream) == (1, 0)
    shape, _, kind = (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(
        stream
    )

    def load() -> np.ndarray:
        if kind.hasobject:
            cause = (
                "The array holds pickled Python objects, which could run code, so it is not read."
            )
            raise InputError(
                cause, "Save it as numbers or text, as with astype(str), or choose another."
            )
        return npy.read_array(opened(), allow_pickle=False)

    return Entry(path, shape, math.prod(shape) * kind.itemsize, load)


def _hdf5(content: bytes, check: SizeCheck) -> Iterator[Entry]:
    """Data that a file only points to are left alone. MATLAB's own such files hold each array transposed."""
    import h5py

    nodes: list[tuple[str, Any]] = []
    file, is_matlab = h5py.File(io.BytesIO(content)), content.startswith(b"MATLAB")
    file.visititems(lambda *node: nodes.append(node))
    for path, node in nodes:
        is_own = isinstance(node, h5py.Dataset) and not (node.external or node.is_virtual)
        if (
            is_own
            and node.shape
            and not path.startswith("#")
            and node.attrs.get("MATLAB_class") != b"char"
        ):
            size = (node.size + math.prod(node.chunks or ())) * node.dtype.itemsize
            shape = node.shape[::-1] if is_matlab else node.shape
            yield Entry(path, shape, size, partial(_dataset, node, is_matlab))


def _dataset(node: Any, is_transposed: bool) -> np.ndarray:
    return node[()].T if is_transposed else node[()]


def _matlab(content: bytes, check: SizeCheck) -> Iterator[Entry]:
    from scipy.io import loadmat

    order, place, size = "<" if content[126:128] == b"IM" else ">", _MATLAB_HEADER, 0
    while place < len(content):  # a variable's size shows only when it is inflated
        kind, length = struct.unpack_from(f"{order}II", content, place)
        inflater, place = zlib.decompressobj(), place + 8 + length
        for start in (
            range(place - length, place, _CHUNK_BYTES) if kind == _MATLAB_COMPRESSED else ()
        ):
            size += len(inflater.decompress(content[start : min(start + _CHUNK_BYTES, place)]))
            check(size)
    variables = loadmat(io.BytesIO(content), simplify_cells=True)
    yield from _loaded(
        "", {name: value for name, value in variables.items() if not name.startswith("__")}
    )


def _r(content: bytes, check: SizeCheck) -> Iterator[Entry]:
    import rdata

    def checked(expand: Callable[[Any], Any], state: Any) -> Any:
        check(8 * int(state.value[0]))  # R saves 1:n as three numbers
        return expand(state)

    usual = rdata.parser.DEFAULT_ALTREP_MAP
    sequences = {
        name: partial(checked, usual[name]) for name in usual if name.startswith(b"compact")
    }
    with warnings.catch_warnings(action="ignore"):  # of each class that it takes for a plain list
        parsed = rdata.parser.parse_data(content, altrep_constructor_dict={**usual, **sequences})
        yield from _loaded("", rdata.conversion.convert(parsed, default_encoding="utf-8"))


def _loaded(path: str, value: Any) -> Iterator[Entry]:
    """The arrays and data frames in a list or a structure, at any depth."""
    if isinstance(value, Mapping):
        for name, part in value.items():
            yield from _loaded(f"{path}/{name}".lstrip("/"), part)
    elif hasattr(value, "shape") and not hasattr(
        value, "nnz"
    ):  # a sparse matrix could be of any size
        yield Entry(path, value.shape, 0, lambda: value)
