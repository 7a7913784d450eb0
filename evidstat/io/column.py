"""A column that remembers where each value came from, and knows what its values are like."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evidstat.core.arrays import BoolArray, FloatArray, IntArray, chunks
from evidstat.core.errors import InputError, Place, quoted
from evidstat.io import vocabulary as known
from evidstat.io.reading import Origin

Role = Literal[
    "label",
    "key",  # the label that a key gave
    "score",
    "source",
    "side",  # one of the two things that a trial compares
    "identity",  # one of two ids that agree on targets
    "attack",  # it has a value on spoofed trials only
    "id",
    "index",
    "other",
]

NO_ORIGIN = Origin("")
Found = TypeVar("Found")

MANY = 2000
_SAMPLE = 5000
_FRACTION = re.compile(r"[.,]\d*[1-9]|\de[+-]?0*[1-9]|^\W?(inf|∞)", re.I)


@dataclass(frozen=True)
class Coded:
    """Text as codes into its distinct values, in order of first appearance."""

    codes: IntArray
    values: pa.Array

    @classmethod
    def join(cls, parts: Sequence["Coded"]) -> "Coded":
        """The parts end to end, with equal values merged."""
        merged = pa.concat_arrays([part.values for part in parts]).dictionary_encode()
        new = to_numpy(merged.indices).astype(np.min_scalar_type(-len(merged.dictionary) - 1))
        starts = np.cumsum([0, *(len(part.values) for part in parts)])
        codes = [new[start:].take(part.codes) for start, part in zip(starts, parts, strict=False)]
        return cls(np.concatenate(codes), merged.dictionary)

    def in_order(self) -> "Coded":
        """The same text, numbered by length and then by the alphabet, so whatever the rows' order."""
        keys = pa.table({"length": pc.utf8_length(self.values), "text": self.values})
        order = pc.sort_indices(keys, [("length", "ascending"), ("text", "ascending")])
        return Coded(np.argsort(to_numpy(order))[self.codes], self.values.take(order))

    def spelt_twice(self) -> list[str]:
        """Two values that differ only in case or spacing, if there are such."""
        plain = pc.replace_substring(pc.utf8_lower(self.values), " ", "").dictionary_encode()
        codes = to_numpy(plain.indices)
        twins = np.flatnonzero(codes == np.bincount(codes).argmax())[:2]
        return self.values.take(_indices(twins)).to_pylist() if len(twins) > 1 else []

    def sizes(self) -> IntArray:
        """The number of rows with each value."""
        count = len(self.values)
        parts = (np.bincount(self.codes[rows], minlength=count) for rows in chunks(len(self.codes)))
        return sum(parts, np.zeros(count, dtype=np.intp))

    def __getitem__(self, rows: object) -> "Coded":
        codes = self.codes[rows]  # type: ignore[call-overload]
        used = np.bincount(codes, minlength=len(self.values)) > 0
        return Coded((np.cumsum(used) - 1)[codes], self.values.take(_indices(np.flatnonzero(used))))


@dataclass(frozen=True, eq=False)
class Column:
    """Text, or numbers where the format has types, with the line or row of each value."""

    name: str
    chunks: tuple[pa.Array, ...]  # the values, in the batches in which they were read
    file: str
    lines: IntArray
    unit: str = "line"
    typed: FloatArray | None = None  # the cells that are numbers in a column of text; others NaN
    order: tuple[str, ...] | None = None  # of an ordered categorical
    unnamed: bool = False
    headings: np.ndarray | None = None  # the heading above each value, if they are of a matrix
    origin: Origin = NO_ORIGIN
    files: np.ndarray | None = None  # the sheet of each value, if they are of several
    role: Role | None = None  # as far as the format, a known layout or a join tells

    @cached_property
    def values(self) -> pa.Array:
        chunks = [_widened(chunk) for chunk in self.chunks]
        return chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks)

    @property
    def is_text(self) -> bool:
        return _is_text(self.chunks[0])

    def text(self) -> pa.Array:
        """The values as text without padding. A null is empty."""
        return _trimmed(self.values)

    @cached_property
    def coded(self) -> Coded:
        return Coded.join(_of_each(_coded, self.chunks))

    @cached_property
    def numbers(self) -> FloatArray | None:
        """The values, with NaN for nulls, if every one is a plain number."""
        numbers = np.empty(len(self.lines))
        places = np.split(numbers, np.cumsum([len(chunk) for chunk in self.chunks[:-1]], dtype=int))
        try:
            _cast_into(numbers[:100], self.chunks[0][:100])  # failing is slow on a long column
            _of_each(_cast_into, places, self.chunks)
        except pa.ArrowInvalid:
            return None
        return numbers

    @cached_property
    def counts(self) -> Counter[str]:
        """The rows of each value that is not missing.

        Past `MANY` distinct values, only a random sample of the rows is counted.
        """
        rows = sample_of(len(self.lines))
        counts = Counter(self.take(rows).text().to_pylist())
        if len(counts) <= MANY and len(rows) < len(self.lines) and len(self.coded.values) <= MANY:
            rows_of = self.coded.sizes().tolist()
            counts = Counter(dict(zip(self.coded.values.to_pylist(), rows_of, strict=True)))
        return Counter({value: n for value, n in counts.items() if value not in known.MISSING})

    def share(self, test: Callable[[str], object]) -> float:
        """The share of the rows with a value whose value passes a test."""
        passed = sum(n for value, n in self.counts.items() if test(value))
        return passed / (self.counts.total() or 1)

    def exceeds(self, test: Callable[[str], object], share: float) -> bool:
        """Whether the `share` of a test is over this one. It stops as soon as that is settled."""
        total, passed, failed = self.counts.total(), 0, 0
        for value, rows in self.counts.items():
            if test(value):
                passed += rows
            else:
                failed += rows
            if passed > share * total or failed >= (1 - share) * total:
                break
        return passed > share * total

    @cached_property
    def numeric(self) -> bool:
        """Whether most values are meant as numbers."""
        return self.exceeds(known.is_number_like, 0.5)

    @cached_property
    def fractional(self) -> bool:
        """Whether it holds measurements: numbers that are not all whole, and so not ids."""
        if not self.numeric or any(map(_FRACTION.search, self.counts)):
            return self.numeric
        return self.numbers is not None and bool((self.numbers % 1 > 0).any())

    @cached_property
    def has_known_labels(self) -> bool:
        """Whether it holds words such as 'target', or 0 and 1. One slip does not hide them."""
        return not (self.numeric and len(self.counts) > 4) and self.exceeds(known.spelling, 0.75)

    @property
    def is_unique(self) -> bool:
        """Whether no value occurs twice."""
        in_sample = len(self.counts) == self.counts.total()
        return in_sample and len(self.coded.values) == len(self.values)

    def as_role(self, role: Role | None) -> Self:
        """The column in another role. What has been worked out of its values is kept."""
        column = copy(self)
        object.__setattr__(column, "role", role)
        return column

    def in_form(self, form: str) -> Self:
        """The column with that form in its `origin`, and likewise with nothing lost."""
        column = copy(self)
        object.__setattr__(column, "origin", Origin(self.origin.name, form))
        return column

    def where(self, row: int) -> Place:
        name = self.name if self.headings is None else self.headings[row]
        file = self.file if self.files is None else self.files[row]
        return Place(file, int(self.lines[row]), name, self.unit)

    def take(self, rows: IntArray) -> Self:
        typed = None if self.typed is None else self.typed[rows]
        if len(self.chunks) > 1 and (rows[1:] >= rows[:-1]).all():  # with no copy of the whole
            starts = np.cumsum([0, *map(len, self.chunks[:-1])])
            by_chunk = np.split(rows, rows.searchsorted(starts[1:]))
            parts = zip(self.chunks, starts, by_chunk, strict=True)
            chunks = tuple(chunk.take(_indices(taken - start)) for chunk, start, taken in parts)
        else:
            chunks = (self.values.take(_indices(rows)),)
        headings, files = (
            None if each is None else each[rows] for each in (self.headings, self.files)
        )
        taken = replace(self, chunks=chunks, lines=self.lines[rows], typed=typed)
        return (
            taken if headings is files is None else replace(taken, headings=headings, files=files)
        )

    def emptied(self, rows: BoolArray) -> Self:
        """With no value in these rows."""
        typed = None if self.typed is None else np.where(rows, np.nan, self.typed)
        values = pc.if_else(pa.array(rows), pa.scalar(None, self.values.type), self.values)
        return replace(self, chunks=(values,), typed=typed)

    def with_values(self, values: pa.Array) -> Self:
        return replace(self, chunks=(values,))


class LocatedValues:
    """A matrix of numbers, (rows, columns), that knows where in its file each one was."""

    def cell(self, row: int, column: int) -> tuple[Place, float]:
        raise NotImplementedError

    def first_of(self, flagged: BoolArray) -> str:
        """The place and value of the first flagged number, for a notice."""
        place, value = self.cell(*np.argwhere(flagged)[0])
        return f"{place}: {value:g}"

    def error_at(
        self, flagged: BoolArray, fault: str, cure: str = "", option: str | None = None
    ) -> InputError:
        """An error at the first flagged number. Its cause is that number and then `fault`, unspaced."""
        place, value = self.cell(*np.argwhere(flagged)[0])
        return InputError(f"{value:g}{fault}", cure, place, option=option)


def combined(columns: Sequence[Coded]) -> IntArray:
    """One number for each distinct combination of values."""
    ids = columns[0].codes.astype(np.int64)
    for column in columns[1:]:
        ids = ids * len(column.values) + column.codes
        if ids.max(initial=0) > 2 * len(ids):
            ids = np.unique(ids, return_inverse=True)[1]
        else:  # the same with no sort, since most combinations occur, as in a full trial list
            ids = (np.cumsum(np.bincount(ids) > 0) - 1)[ids]
    return ids


def has_repeats(ids: IntArray) -> bool:
    return bool(np.bincount(ids).max() > 1)


def same_ids(first: Column, second: Column) -> BoolArray:
    """On which rows two columns hold the same id."""
    codes = Coded.join([first.coded, second.coded]).codes
    return codes[: len(first.lines)] == codes[len(first.lines) :]


def describe(ids: Sequence[Column], row: int) -> str:
    """A trial by its ids and its place."""
    text = " ".join(column.text()[row].as_py() for column in ids)
    return f"{quoted(text, 160)} ({ids[0].file}, {ids[0].unit} {ids[0].lines[row]})"


def sample_of(rows: int) -> IntArray:
    """Every row of a small table, or else a fixed random sample, which a sorted file cannot bias."""
    if rows <= _SAMPLE:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, _SAMPLE, replace=False))


def to_numpy(values: pa.Array) -> np.ndarray:
    """Numbers or booleans with no nulls. ``Array.to_numpy`` would import pandas to do this."""
    if pa.types.is_boolean(values.type):
        return np.from_dlpack(values.cast(pa.uint8())).view(bool)
    return np.from_dlpack(values)


def _indices(rows: IntArray) -> pa.Array:
    """Row numbers as an Arrow array, made without ``pa.array``, which would import pandas."""
    return pa.Array.from_buffers(pa.int64(), len(rows), [None, pa.py_buffer(rows.astype(np.int64))])


def _of_each(work: Callable[..., Found], *chunks: Sequence[Any]) -> list[Found]:
    """``map``, on two threads if there are several long chunks."""
    if len(chunks[0]) == 1 or len(chunks[0][0]) < _SAMPLE:
        return list(map(work, *chunks))
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(work, *chunks))


def _is_text(chunk: pa.Array) -> bool:
    return not (pa.types.is_floating(chunk.type) or pa.types.is_integer(chunk.type))


def _widened(chunk: pa.Array) -> pa.Array:
    """Text in one plain type, which can hold more than two gigabytes."""
    return chunk.cast(pa.large_string()) if _is_text(chunk) else chunk


def _coded(chunk: pa.Array) -> Coded:
    is_coded = pa.types.is_dictionary(chunk.type)  # its dictionary may hold values of other rows
    encoded = (chunk.indices if is_coded else chunk).dictionary_encode(null_encoding="encode")
    values = _trimmed(chunk.dictionary.take(encoded.dictionary) if is_coded else encoded.dictionary)
    if pc.string_is_ascii(values).false_count:  # é is one name, however it was typed
        composed = [unicodedata.normalize("NFC", value) for value in values.to_pylist()]
        values = pa.array(composed, values.type)
    return Coded(to_numpy(encoded.indices), values)


def _cast_into(place: FloatArray, chunk: pa.Array) -> None:
    numbers = _widened(chunk).cast(pa.float64(), safe=False)
    place[: len(chunk)] = to_numpy(numbers.fill_null(np.nan) if numbers.null_count else numbers)


def _trimmed(values: pa.Array) -> pa.Array:
    text = values.cast(pa.large_string())
    if pa.types.is_floating(values.type):
        text = pc.if_else(pc.is_nan(values), "", text)
    return pc.utf8_trim_whitespace(text.fill_null("") if text.null_count else text)
