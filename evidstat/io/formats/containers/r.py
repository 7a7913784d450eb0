"""R's rds and rda files. rdata parses them, and each object is converted as ``write.csv`` would write it."""

import math
import re
import warnings
import zoneinfo
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from evidstat.io.formats.containers.entry import (
    Entry,
    NotConvertibleError,
    array_frame,
    child,
    named,
)
from evidstat.io.limits import NUMBER_BYTES, TEXT_BYTES, SizeCounter

if TYPE_CHECKING:
    import pandas as pd

START = re.compile(
    rb"(?P<workspace>RD[XA][23]\r?\n)?(?P<format>X\n(?=\0\0\0[\2\3])|A\r?\n(?=[23]\r?\n\d+\r?\n\d+\r?\n))"
)
_VECTORS = {"LGL", "INT", "REAL", "STR"}
_KINDS = {"CLO": "a function", "ENV": "an environment", "S4": "an S4 object", "LANG": "a formula"}
_PLAIN_CLASSES = {  # whose values mean what they show
    "AsIs", "array", "matrix", "numeric", "integer", "character", "table", "ts", "difftime", "units",
    "labelled", "haven_labelled", "acomp", "rcomp", "aplus", "rplus", "rmult",
}  # fmt: skip
_LATIN_1, _UTF_8 = 1 << 2, 1 << 3
_RARE_TYPE = re.compile("(24[5-8]|25[02]) is not a valid")  # R has these, and rdata lacks them
_SAVE_AS_CSV = "In R, save the table alone with saveRDS, or with write.csv."


def entries(content: bytes, size: SizeCounter) -> Iterator[Entry]:
    start = START.match(content)
    assert start is not None
    parsed = _parsed(memoryview(content)[start.end() :], start["format"] == b"X\n", size)
    root = _Object(parsed.object, parsed.extra.encoding or "utf-8", size)
    for entry in _entries("", root):
        yield entry if start["workspace"] else replace(entry, in_list=True)


def _parsed(data: memoryview, is_binary: bool, size: SizeCounter) -> Any:
    """Each item of a list, or of a vector of text, becomes a Python object, so it counts first."""
    from rdata.parser._ascii import ParserASCII
    from rdata.parser._xdr import ParserXDR

    def items(parser: Any, *references: Any) -> list[Any]:
        length = parser.parse_int()
        if not 0 <= length <= len(data):
            raise EOFError("it ends too soon")
        size.add(length * TEXT_BYTES)
        return [parser.parse_R_object(*references) for _ in range(length)]

    base = ParserXDR if is_binary else ParserASCII
    counting = type("CountingParser", (base,), {"_parse_vector_value": items})
    try:
        with warnings.catch_warnings(action="ignore"):  # of the parts of functions
            return counting(data, expand_altrep=False, altrep_constructor_dict={}).parse_all()
    except (NotImplementedError, ValueError) as error:
        if isinstance(error, ValueError) and not _RARE_TYPE.match(str(error)):
            raise
        raise NotConvertibleError(f"an R file with a rare type ({error})", _SAVE_AS_CSV) from None
    except RecursionError:
        what = "an R file of too many objects, or of ones that are nested too deeply"
        raise NotConvertibleError(what, _SAVE_AS_CSV) from None


class _Object:
    """An R object. One that R keeps in a compact form, as it does 1:n, is expanded only by `values`."""

    def __init__(self, node: Any, encoding: str, size: SizeCounter) -> None:
        node = node.referenced_object or node
        self._encoding, self._size = encoding, size
        self._tag, self._value, self._attributes = node.tag, node.value, node.attributes
        self.kind: str = node.info.type.name
        self._form = ""
        if self.kind == "ALTREP":
            about, state, self._attributes = node.value
            self._form, self._value = self._part(about.value[0]).symbol, state.value
            if self._form.startswith("wrap_"):
                inner = self._part(state.value[0])
                self.kind, self._form, self._value = inner.kind, inner._form, inner._value  # noqa: SLF001
            else:
                kinds = {
                    "compact_intseq": "INT",
                    "compact_realseq": "REAL",
                    "deferred_string": "STR",
                }
                self.kind = kinds.get(self._form, self._form)

    def _part(self, node: Any) -> "_Object":
        return _Object(node, self._encoding, self._size)

    def __len__(self) -> int:
        if self._form == "deferred_string":
            return len(self._part(self._value[0]))
        if self._form.startswith("compact"):
            return int(self._value[0])
        return len(self._value) if self.kind in {*_VECTORS, "VEC"} else 0

    @property
    def symbol(self) -> str:
        return self._text(self._value) or ""

    @cached_property
    def attributes(self) -> dict[str, "_Object"]:
        return dict(self._part(self._attributes).parts()) if self._attributes else {}

    def texts(self, attribute: str) -> list[Any]:
        """An attribute's values, if it has any."""
        found = self.attributes.get(attribute)
        return found.values().tolist() if found else []

    @cached_property
    def classes(self) -> list[str]:
        return self.texts("class")

    def parts(self) -> Iterator[tuple[str, "_Object"]]:
        """The items of a list, with their names or else their places."""
        if self.kind == "VEC":
            names = self.texts("names") or [""] * len(self)
            for place, (name, item) in enumerate(zip(names, self._value, strict=True), start=1):
                yield name or str(place), self._part(item)
        pair = self
        while pair.kind == "LIST":
            tag, (first, rest) = pair._tag, pair._value
            yield self._part(tag).symbol if tag else "", self._part(first)
            pair = self._part(rest)

    def values(self) -> np.ndarray:
        """A vector's values as they are stored. One of whole numbers that has NA is masked."""
        self._size.add(
            len(self) * (TEXT_BYTES if self._form == "deferred_string" else NUMBER_BYTES)
        )
        if self._form == "deferred_string":
            numbers = self._part(self._value[0]).values().tolist()
            texts = [None if n is None or math.isnan(n) else f"{n:.15g}" for n in numbers]
            return np.array(texts, dtype=object)
        if self._form:
            count, first, step = self._value
            return (first + step * np.arange(count)).astype(int if self.kind == "INT" else float)
        if self.kind == "STR":
            return np.array([self._text(item) for item in self._value], dtype=object)
        return self._value

    def _text(self, node: Any) -> str | None:
        marked = "utf-8" if node.info.gp & _UTF_8 else "cp1252" if node.info.gp & _LATIN_1 else None
        return None if node.value is None else node.value.decode(marked or self._encoding)

    def count(self, size: int) -> None:
        self._size.add(size)


def _entries(path: str, item: _Object) -> Iterator[Entry]:
    if "data.frame" in item.classes:
        yield Entry(path, (_rows(item), len(item)), partial(_data_frame, item))
    elif item.kind in _VECTORS:
        shape = item.texts("dim") or [len(item)]
        has_headings = len(shape) == 2 and _edges(item)[1]
        shape = shape if has_headings else [size for size in shape if size != 1]
        yield Entry(path, tuple(shape), partial(_vector_frame, item))
    elif item.kind in ("VEC", "LIST") and "POSIXlt" not in item.classes:
        for name, part in item.parts():
            yield from _entries(child(path, name), part)
    elif item.kind != "NILVALUE":
        is_data = item.kind in ("VEC", "CPLX", "S4") or item.kind.islower()
        yield Entry.refused(path, _not_convertible(item), is_data)


def _rows(frame: _Object) -> int:
    """R writes the row names 1 to n as NA and −n."""
    names = frame.attributes["row.names"]
    if names.kind == "INT" and len(names) == 2 and np.ma.is_masked(pair := names.values()):
        return abs(int(pair[1]))
    return len(names)


def _edges(item: _Object) -> list[list[str]]:
    """The names of an array's rows, and of its columns."""
    if "dimnames" not in item.attributes:
        return [item.texts("names") if "dim" not in item.attributes else [], []]
    edges: list[list[str]] = [
        names.values().tolist() if names else [] for _, names in item.attributes["dimnames"].parts()
    ]
    return [*edges, []]


def _data_frame(item: _Object) -> "pd.DataFrame":
    import pandas as pd

    columns = []
    for name, column in item.parts():
        try:
            columns.append(named(name, _column_frame(column)).reset_index(drop=True))
        except NotConvertibleError as error:
            what = f"a data frame whose column {name!r} is {error.what}"
            raise NotConvertibleError(what, error.cure) from None
    frame = pd.concat(columns, axis=1)
    has_names = item.attributes["row.names"].kind == "STR"
    return frame.set_axis(item.texts("row.names")) if has_names else frame


def _column_frame(column: _Object) -> "pd.DataFrame":
    import pandas as pd

    if "data.frame" in column.classes:
        return _data_frame(column)
    if column.kind == "VEC" and "POSIXlt" not in column.classes:
        cells = (cell for _, cell in column.parts())
        values: list[object] = [
            _values(c).tolist()[0] if c.kind in _VECTORS and len(c) == 1 else [] for c in cells
        ]
        return pd.DataFrame({"": pd.Series(values, dtype=object)})
    return _vector_frame(column)


def _vector_frame(item: _Object) -> "pd.DataFrame":
    import pandas as pd

    values, shape = _values(item), item.texts("dim")
    rows, columns, *_ = _edges(item)
    if len(shape) > 2 or (len(shape) == 2 and not (columns or shape[0] > 1)):
        return array_frame(values.to_numpy().reshape(shape, order="F"))
    height = shape[0] if shape else len(values)
    parts = [values[k : k + height].reset_index(drop=True) for k in range(0, len(values), height)]
    frame = pd.concat(parts, axis=1).set_axis(
        [name or "" for name in columns or [""] * len(parts)], axis=1
    )
    return frame.set_axis(rows) if rows else frame


def _values(item: _Object) -> "pd.Series":
    """A vector as its class means it."""
    import pandas as pd

    if item.kind not in _VECTORS:
        raise _not_convertible(item)
    stored, classes = item.values(), set(item.classes)
    if "integer64" in classes:  # whole numbers in the bits of doubles
        stored = np.ma.masked_equal(stored.view(np.int64), np.iinfo(np.int64).min)
    values = (
        pd.Series(stored.tolist(), dtype=object)
        if np.ma.is_masked(stored)
        else pd.Series(np.asarray(stored))
    )
    if "factor" in classes:
        levels = item.texts("levels")
        kept = list(dict.fromkeys(level for level in levels if level is not None))
        codes = np.append(-1, pd.Index(kept).get_indexer(levels))[np.ma.filled(stored, 0)]
        return pd.Series(pd.Categorical.from_codes(codes, kept, "ordered" in classes))
    if classes & {"Date", "POSIXct", "hms"}:
        return _times(values.astype(float), classes, item.texts("tzone"))
    if classes and not classes & {*_PLAIN_CLASSES, "integer64"} and item.kind != "STR":
        raise _not_convertible(item)
    if labels := item.attributes.get("labels"):  # as haven reads the files of SPSS and Stata
        by_code = dict(zip(labels.values().tolist(), labels.texts("names"), strict=True))
        item.count(len(values) * max(map(len, by_code.values())))
        return values.astype(object).map(lambda code: by_code.get(code, code))
    return values


def _times(numbers: "pd.Series", classes: set[str], zones: list[str]) -> "pd.Series":
    """As text, and in UTC unless they name their zone."""
    import pandas as pd

    seconds = numbers.where(np.isfinite(numbers)) * (86_400 if "Date" in classes else 1)
    times = pd.Series(seconds.to_numpy().astype("datetime64[s]")).dt.tz_localize("UTC")
    if zones and zones[0] in zoneinfo.available_timezones():
        times = times.dt.tz_convert(zones[0])
    return times.dt.strftime("%H:%M:%S") if "hms" in classes else times.dt.tz_localize(None)


def _not_convertible(item: _Object) -> NotConvertibleError:
    if item.kind in _KINDS and not (item.kind == "S4" and item.classes):
        return NotConvertibleError(_KINDS[item.kind], "Choose a data frame, a matrix or a vector.")
    kind = (
        item.classes[0] if item.classes else {"CPLX": "complex"}.get(item.kind, item.kind.lower())
    )
    cure = "In R, convert it with as.data.frame, as.matrix, as.numeric or as.character."
    return NotConvertibleError(f"an R object of class {kind!r}", cure)
