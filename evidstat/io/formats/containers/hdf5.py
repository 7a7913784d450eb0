"""HDF5 files."""

import io
import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from evidstat.io.formats.containers.entry import Entry, NotConvertibleError, loaded_bytes
from evidstat.io.limits import SizeCounter

_CHUNK_BYTES = 2048  # about what the HDF5 library takes for each chunk that it reads
_CHUNKS_AT_ONCE = 10_000
_TEXT_AT_ONCE = 32 << 20
_CODINGS = {"scale_factor", "add_offset", "flag_meanings", "calendar"}  # netCDF's


def entries(content: bytes, size: SizeCounter) -> Iterator[Entry]:
    import h5py

    nodes: list[tuple[str, Any]] = []
    h5py.File(io.BytesIO(content)).visititems(lambda *node: nodes.append(node))
    stores = tuple(f"{path}/" for path, node in nodes if "pandas_type" in node.attrs)
    for path, node in nodes:
        if f"{path}/" in stores:
            what = "a table of pandas' to_hdf, whose names are pickled"
            yield Entry.refused(path, NotConvertibleError(what, "Save it with to_parquet."))
        elif isinstance(node, h5py.Dataset) and not path.startswith(stores):
            shape = (0,) if node.shape is None else node.shape
            yield Entry.of_array(path, shape, partial(dataset_values, node, size))


def dataset_values(node: Any, size: SizeCounter) -> np.ndarray:
    """Read in parts, since text of variable length shows its size only when it is read."""
    chunks = node.chunks or node.shape
    counts = [-(-length // step) for length, step in zip(node.shape, chunks, strict=True)]
    size.add(loaded_bytes(node.shape, node.dtype))
    if node.chunks:
        size.add(math.prod(counts) * _CHUNK_BYTES + math.prod(chunks) * node.dtype.itemsize)
    if isinstance(node.fillvalue, bytes) and not _is_written(node):
        size.add(node.size * len(node.fillvalue))
    _refuse_unconvertible(node)
    if not node.shape:
        return np.array(node[()], node.dtype)
    rows = chunks[0] * max(_CHUNKS_AT_ONCE // math.prod(counts[1:]), 1)
    if node.dtype.hasobject:  # no text is longer than the file
        cells = max(_TEXT_AT_ONCE // size.stored, size.limits.expansion)
        rows = min(rows, max(cells // math.prod(node.shape[1:]), 1))
    values = np.empty(node.shape, node.dtype)
    for start in range(0, len(values), rows):
        values[start : start + rows] = part = node[start : start + rows]
        size.add(_text_bytes(part))
    if (blank := node.attrs.get("_FillValue")) is not None and values.dtype.kind in "iuf":
        return np.where(values == blank, np.nan, values)
    return values


def _refuse_unconvertible(node: Any) -> None:
    import h5py

    if node.external or node.is_virtual:
        raise NotConvertibleError("a link to other files", "Save its values in this file.")
    if not _is_written(node):
        what = "a dataset that was created, but of which some values were never written"
        raise NotConvertibleError(what, "Write them all, or cut it to those that there are.")
    if codings := _CODINGS.intersection(node.attrs):
        raise NotConvertibleError(f"coded by its attribute {min(codings)}", "Save it decoded.")
    kinds = [node.dtype[name].base for name in node.dtype.names or ()] or [node.dtype]
    is_matlab_cell = node.attrs.get("MATLAB_class", b"cell") == b"cell" and node.file.userblock_size
    if not is_matlab_cell and any(k.kind == "O" and not h5py.check_string_dtype(k) for k in kinds):
        raise NotConvertibleError("a dataset of references, or of rows of unequal length")
    settings = node.id.get_create_plist()
    for code, _, _, name in map(settings.get_filter, range(settings.get_nfilters())):
        if not h5py.h5z.filter_avail(code):
            what = f"compressed by the plug-in {name.decode() or code}"
            raise NotConvertibleError(what, "Save it with gzip, or with no compression.")


def _is_written(node: Any) -> bool:
    if not node.chunks:
        return bool(node.id.get_storage_size())
    counts = (-(-length // step) for length, step in zip(node.shape, node.chunks, strict=True))
    return bool(node.id.get_num_chunks() >= math.prod(counts))


def _text_bytes(values: np.ndarray) -> int:
    if not values.dtype.hasobject:
        return 0
    if values.dtype.names:
        return sum(_text_bytes(values[name]) for name in values.dtype.names)
    return sum(len(cell) for cell in values.flat if isinstance(cell, bytes))
