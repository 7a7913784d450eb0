"""An object in a container, and how an array becomes a data frame."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from evidstat.io.limits import NUMBER_BYTES, TEXT_BYTES, SizeCounter

if TYPE_CHECKING:
    import pandas as pd


class NotConvertibleError(Exception):
    """A sound object that cannot be a table: `what` it is, and how to save it otherwise."""

    def __init__(self, what: str, cure: str = "Save a table of numbers and text, or a CSV file."):
        self.what, self.cure = what, cure


@dataclass(frozen=True)
class Entry:
    """An object that is not loaded yet. Its path has / between names.

    `load` gives a data frame, in which columns that have no names of their own are called "".
    """

    path: str
    shape: tuple[int, ...] | None  # None if it cannot be converted
    load: Callable[[], "pd.DataFrame"]
    is_data: bool = True  # a function, say, is passed over unless it is asked for
    in_list: bool = False  # of a list that has no name, as in an rds file

    @classmethod
    def of_array(cls, path: str, shape: Sequence[int], load: Callable[[], Any]) -> "Entry":
        """A row is read as a column is."""
        return cls(path, tuple(size for size in shape if size != 1), lambda: array_frame(load()))

    @classmethod
    def refused(cls, path: str, reason: NotConvertibleError, is_data: bool = True) -> "Entry":
        return cls(path, None, partial(_raise, reason), is_data)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def group(self) -> str:
        return self.path.rpartition("/")[0]


Reader = Callable[[bytes, SizeCounter], Iterator[Entry]]


def child(path: str, name: object) -> str:
    return f"{path}/{name}".lstrip("/")


def loaded_bytes(shape: Sequence[int], kind: np.dtype) -> int:
    """What an array counts for against the limits."""
    if kind.names:
        return sum(loaded_bytes((*shape, *kind[n].shape), kind[n].base) for n in kind.names)
    is_number = kind.kind in "biufcmM"
    cell = max(kind.itemsize, NUMBER_BYTES) if is_number else kind.itemsize + TEXT_BYTES
    return math.prod(shape) * cell


def array_frame(array: np.ndarray) -> "pd.DataFrame":
    """An array of records has a column for each field, or `X.1`, `X.2`, … for a wide one."""
    import pandas as pd

    if array.dtype.names:
        if sum(size > 1 for size in array.shape) > 1:
            raise NotConvertibleError("a matrix of records", "Save one record for each trial.")
        fields = {name: array.reshape(-1)[name] for name in array.dtype.names}
        return pd.concat([named(name, _field_frame(f)) for name, f in fields.items()], axis=1)
    array = np.atleast_1d(array.squeeze())
    if array.ndim > 2:
        what = f"an array of {array.ndim} dimensions"
        raise NotConvertibleError(what, "Save it with a row for each trial.")
    return _plain_frame(array)


def named(name: str, frame: "pd.DataFrame") -> "pd.DataFrame":
    """A frame whose columns are to stand beside others under one name, as R's ``write.csv`` calls them."""
    if frame.shape[1] == 1:
        return frame.set_axis([name], axis=1)
    return frame.set_axis([f"{name}.{own or k}" for k, own in enumerate(frame, start=1)], axis=1)


def _field_frame(field: np.ndarray) -> "pd.DataFrame":
    return array_frame(field) if field.dtype.names else _plain_frame(field.reshape(len(field), -1))


def _plain_frame(array: np.ndarray) -> "pd.DataFrame":
    import pandas as pd

    if array.dtype.kind in "cV":
        what = "complex numbers" if array.dtype.kind == "c" else "raw bytes"
        raise NotConvertibleError(f"an array of {what}")
    metadata: Any = array.dtype.metadata or {}
    if "enum" in metadata:  # as h5py marks one
        by_code = {code: name for name, code in metadata["enum"].items()}
        array = np.frompyfunc(lambda code: by_code.get(code, code), 1, 1)(array)
    elif array.dtype.kind in "SO":
        array = np.frompyfunc(lambda c: c.decode() if isinstance(c, bytes) else c, 1, 1)(array)
    frame = pd.DataFrame(array.astype(array.dtype.newbyteorder("="), copy=False))
    return frame.set_axis([""] * frame.shape[1], axis=1)


def _raise(error: Exception) -> NoReturn:
    raise error
