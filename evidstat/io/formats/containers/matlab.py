"""MATLAB's files, of version 5 to 7 and of version 7.3.

Both are first read into plain values: an array of numbers or of text, an array of objects for a cell array,
a dict for a structure, and the reason for what cannot be converted. An array of structures is a dict of cell
arrays.
"""

import io
import math
import struct
import warnings
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from evidstat.io.formats.containers.entry import Entry, NotConvertibleError, array_frame, child
from evidstat.io.formats.containers.hdf5 import dataset_values
from evidstat.io.limits import NUMBER_BYTES, TEXT_BYTES, SizeCounter

if TYPE_CHECKING:
    import pandas as pd

_HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15  # types of element
_CELL, _STRUCT, _OBJECT, _CHAR, _SPARSE, _OPAQUE = 1, 2, 3, 4, 5, 17  # classes of array
_INFLATED_AT_ONCE = 1 << 14
_NODE_BYTES = 4096  # so that references to one node, which are slow to follow, meet the limits soon
_NUMBERS = ("double", "single", "int", "uint", "logical")

_AN_OBJECT = NotConvertibleError(
    "a MATLAB object, such as a table, a string or a categorical",
    "In MATLAB, write a table as CSV with writetable, or convert text with cellstr.",
)
_SPARSE_MATRIX = NotConvertibleError("a sparse matrix", "In MATLAB, convert it with full.")
_A_FUNCTION = NotConvertibleError("a function")


def version_5_entries(content: bytes, size: SizeCounter) -> Iterator[Entry]:
    from scipy.io import loadmat

    header, order = content[:_HEADER_BYTES], "<" if content[126:128] == b"IM" else ">"
    for kind, data in _elements(memoryview(content)[_HEADER_BYTES:], order):
        if kind == _COMPRESSED:
            _, data = next(_elements(_inflated(data, size), order))
        try:
            name = _count_matrix(data, order, size)
        except StopIteration:
            raise EOFError("a variable ends too soon") from None
        if name:  # the contents of objects have none
            variable = header + struct.pack(f"{order}II", _MATRIX, len(data)) + data
            with warnings.catch_warnings(action="error"):  # it warns of what it cannot read
                *_, value = loadmat(io.BytesIO(variable)).values()
            yield from _entries(name, _from_scipy(value))


def version_73_entries(content: bytes, size: SizeCounter) -> Iterator[Entry]:
    import h5py

    for name, node in h5py.File(io.BytesIO(content)).items():
        if not name.startswith("#"):
            yield from _entries(name, _from_hdf5(node, size))


def _entries(path: str, value: Any) -> Iterator[Entry]:
    if isinstance(value, NotConvertibleError):
        yield Entry.refused(path, value, is_data=value is not _A_FUNCTION)
    elif isinstance(value, dict):
        for name, part in value.items():
            yield from _entries(child(path, name), part)
    elif value.dtype.kind != "O":
        yield Entry.of_array(path, value.shape, lambda: value)
    elif all(map(_is_single, value.flat)):
        yield Entry(path, value.squeeze().shape, lambda: _cells_frame(value))
    else:
        for place, part in enumerate(value.T.flat, start=1):
            yield from _entries(child(path, place), part)


def _is_single(cell: Any) -> bool:
    return isinstance(cell, np.ndarray) and cell.size <= 1 and cell.dtype.kind != "O"


def _cells_frame(cells: np.ndarray) -> "pd.DataFrame":
    """A first row of text, above numbers, gives the headings."""
    frame = array_frame(np.frompyfunc(lambda c: c.item() if c.size else None, 1, 1)(cells))
    is_text = frame.map(lambda cell: isinstance(cell, str))
    if frame.shape[1] > 1 and is_text.iloc[0].all() and not is_text.all(axis=None):
        return frame[1:].set_axis(list(frame.iloc[0]), axis=1)
    return frame


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """The type and the contents of each element of version 5."""
    place = 0
    while place < len(data):
        kind, length = struct.unpack_from(f"{order}II", data, place)
        if kind >> 16:  # a small one, which lies in its tag
            yield kind & 0xFFFF, data[place + 4 : place + 4 + (kind >> 16)]
            length = 0
        else:
            yield kind, data[place + 8 : place + 8 + length]
        place += 8 + length + (0 if kind == _COMPRESSED else -length % 8)


def _inflated(data: memoryview, size: SizeCounter) -> memoryview:
    inflater, whole = zlib.decompressobj(), bytearray()
    for start in range(0, len(data), _INFLATED_AT_ONCE):
        whole += (part := inflater.decompress(data[start : start + _INFLATED_AT_ONCE]))
        size.add(len(part))
    return memoryview(whole)


def _count_matrix(data: memoryview, order: str, size: SizeCounter) -> str:
    """Count the cells that a matrix claims, for which scipy makes room at once. Gives its name."""
    size.add(TEXT_BYTES)
    if not data:
        return ""
    parts = _elements(data, order)
    kind = struct.unpack_from(f"{order}I", next(parts)[1])[0] & 0xFF
    shape = [] if kind == _OPAQUE else np.frombuffer(next(parts)[1], f"{order}u4").tolist()
    name = bytes(next(parts)[1]).decode()
    cell = {_CELL: TEXT_BYTES, _SPARSE: 0}.get(kind, NUMBER_BYTES)
    if kind in (_STRUCT, _OBJECT):
        *_, width, fields = (next(parts)[1] for _ in range(2 + (kind == _OBJECT)))
        cell = TEXT_BYTES * max(len(fields) // max(struct.unpack(f"{order}I", width)[0], 1), 1)
    size.add(math.prod(shape) * cell)
    for part_kind, part in parts:
        if part_kind == _MATRIX:
            _count_matrix(part, order, size)
    return name


def _from_scipy(value: Any) -> Any:
    from scipy.io.matlab import MatlabFunction, MatlabObject, MatlabOpaque

    if isinstance(value, MatlabFunction):
        return _A_FUNCTION
    if isinstance(value, MatlabObject | MatlabOpaque):
        return _AN_OBJECT
    if value is None:  # in a structure with no fields
        return {}
    if not isinstance(value, np.ndarray):
        return _SPARSE_MATRIX
    if value.dtype.names:
        fields = {name: _from_scipy(value[name]) for name in value.dtype.names}
        return {name: cells.item() if cells.size == 1 else cells for name, cells in fields.items()}
    return _of_each_cell(_from_scipy, value) if value.dtype.kind == "O" else value


def _from_hdf5(node: Any, size: SizeCounter) -> Any:
    """Version 7.3 holds each array transposed."""
    import h5py

    size.add(_NODE_BYTES)
    kind = np.bytes_(node.attrs.get("MATLAB_class", "")).decode()
    if kind == "function_handle":
        return _A_FUNCTION
    if "MATLAB_sparse" in node.attrs:
        return _SPARSE_MATRIX
    if node.attrs.get("MATLAB_empty"):  # its values are its shape
        return np.empty(0)
    if kind not in ("", "char", "cell", "struct") and not kind.startswith(_NUMBERS):
        return _AN_OBJECT
    if isinstance(node, h5py.Group):
        return {name: _from_hdf5(part, size) for name, part in node.items()}
    if node.dtype.names:
        return NotConvertibleError("an array of complex numbers")
    values = dataset_values(node, size).T
    if kind == "char":
        rows = values.astype("<u2").reshape(len(values), -1)
        return np.array([row.tobytes().decode("utf-16-le") for row in rows])
    if values.dtype.kind == "O":
        size.add(values.size * _NODE_BYTES)
        file = node.file
        return _of_each_cell(lambda reference: _from_hdf5(file[reference], size), values)
    return values


def _of_each_cell(convert: Any, cells: np.ndarray) -> np.ndarray:
    converted = np.empty(cells.shape, object)
    for place, cell in np.ndenumerate(cells):
        converted[place] = convert(cell)
    return converted
