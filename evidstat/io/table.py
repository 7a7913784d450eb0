"""Columns that remember where each value came from."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evidstat.core.arrays import BoolArray, FloatArray, IntArray
from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.core.notices import Notice, note
from evidstat.io import vocabulary as known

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

MANY = 2000
_SAMPLE = 5000
_FRACTION = re.compile(r"[.,]\d*[1-9]|\de[+-]?\d|^\W?(inf|∞)", re.I)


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

    def __getitem__(self, rows: object) -> "Coded":
        codes = self.codes[rows]  # type: ignore[call-overload]
        used = np.bincount(codes, minlength=len(self.values)) > 0
        return Coded((np.cumsum(used) - 1)[codes], self.values.filter(pa.array(used)))


@dataclass(frozen=True, eq=False)
class Column:
    """Text, or numbers where the format has types, with the line or row of each value."""

    name: str
    values: pa.Array
    file: str
    lines: IntArray
    unit: str = "line"
    typed: FloatArray | None = None  # the cells that are numbers in a column of text; others NaN
    order: tuple[str, ...] | None = None  # of an ordered categorical
    unnamed: bool = False
    role: Role | None = None  # as far as the format, a known layout or a join tells

    def text(self) -> pa.Array:
        """The values as text without padding. A null is empty."""
        return _trimmed(self.values)

    @cached_property
    def coded(self) -> Coded:
        encoded = self.values.dictionary_encode(null_encoding="encode")
        values = _trimmed(encoded.dictionary)
        if pc.string_is_ascii(values).false_count:  # é is one name, however it was typed
            values = pa.array(
                [unicodedata.normalize("NFC", v) for v in values.to_pylist()], values.type
            )
        return Coded.join([Coded(to_numpy(encoded.indices), values)])

    @cached_property
    def numbers(self) -> FloatArray | None:
        """The values, with NaN for nulls, if every one is a plain number."""
        try:
            self.values[:100].cast(pa.float64(), safe=False)  # failing is slow on a long column
            numbers = self.values.cast(pa.float64(), safe=False)
        except pa.ArrowInvalid:
            return None
        return to_numpy(numbers.fill_null(np.nan) if numbers.null_count else numbers)

    @cached_property
    def counts(self) -> Counter[str]:
        """The rows of each value that is not missing.

        Past `MANY` distinct values, only a random sample of the rows is counted.
        """
        rows = sample_of(len(self.values))
        counts = Counter(_trimmed(self.values.take(rows)).to_pylist())
        if len(counts) <= MANY and len(rows) < len(self.values) and len(self.coded.values) <= MANY:
            rows_of = np.bincount(self.coded.codes).tolist()
            counts = Counter(dict(zip(self.coded.values.to_pylist(), rows_of, strict=True)))
        return Counter({value: n for value, n in counts.items() if value not in known.MISSING})

    def share(self, test: Callable[[str], object]) -> float:
        """The share of the rows with a value whose value passes a test."""
        return sum(n for value, n in self.counts.items() if test(value)) / (
            self.counts.total() or 1
        )

    @cached_property
    def numeric(self) -> bool:
        """Whether most values are meant as numbers."""
        return self.share(known.is_number_like) > 0.5

    @cached_property
    def fractional(self) -> bool:
        """Whether it holds measurements: numbers that are not all whole, and so not ids."""
        if not self.numeric or any(map(_FRACTION.search, self.counts)):
            return self.numeric
        return self.numbers is not None and bool((self.numbers % 1 > 0).any())

    @cached_property
    def has_known_labels(self) -> bool:
        """Whether it holds words such as 'target', or 0 and 1. One slip does not hide them."""
        return not (self.numeric and len(self.counts) > 4) and self.share(known.spelling) > 0.75

    @property
    def is_unique(self) -> bool:
        """Whether no value occurs twice."""
        return len(self.counts) == self.counts.total() and len(self.coded.values) == len(
            self.values
        )

    def as_role(self, role: Role | None) -> Self:
        """The column in another role. What has been worked out of its values is kept."""
        column = copy(self)
        object.__setattr__(column, "role", role)
        return column

    def where(self, row: int) -> str:
        return f"{self.file}, {self.unit} {self.lines[row]}, column {quoted(self.name)}"

    def take(self, rows: IntArray) -> Self:
        typed = None if self.typed is None else self.typed[rows]
        return replace(self, values=self.values.take(rows), lines=self.lines[rows], typed=typed)


@dataclass(frozen=True)
class Table:
    """Columns of one length by name, and what must be said of how they were read."""

    file: str
    columns: dict[str, Column]
    remarks: tuple[Notice, ...] = ()
    comments: int = 0
    layout: str | None = None  # the name of the known layout that it has
    scale: str | None = None  # what the scores of that layout are on

    @classmethod
    def named(
        cls, file: str, headings: Sequence[str], columns: Sequence[Column], comments: int = 0
    ) -> "Table":
        """With tidy names. A column without one is called V1, V2, … by its place, as in R."""
        headings = [" ".join(heading.split()) for heading in headings]
        names = [heading or f"V{place}" for place, heading in enumerate(headings, start=1)]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(
                f"{file} has more than one column called {listed(repeated)}. Rename one."
            )
        named, headed = {}, any(headings)
        for name, heading, column in zip(names, headings, columns, strict=True):
            is_index = (headed and not heading) or name.startswith("__index_level_")
            role = column.role or ("index" if is_index else None)
            named[name] = replace(column, name=name, unnamed=not heading, role=role)
        return cls(file, named, comments=comments)

    def __len__(self) -> int:
        return len(self.first.values) if self.columns else 0

    def __iter__(self) -> Iterator[Column]:
        return iter(self.columns.values())

    @property
    def first(self) -> Column:
        return next(iter(self))

    @property
    def headed(self) -> bool:
        return not all(column.unnamed for column in self)

    @property
    def notices(self) -> tuple[Notice, ...]:
        skipped = f"Skipped {counted(self.comments, 'comment line')} in {self.file}."
        return (*self.remarks, *([note("comments-skipped", skipped)] if self.comments else ()))

    def noting(self, *notices: Notice) -> "Table":
        return replace(self, remarks=self.remarks + notices)

    def find(self, name: str) -> str | None:
        """The column of this name or, failing that, the only one that differs in case or spacing."""
        if name in self.columns:
            return name
        close = [c for c in self.columns if known.normal(c) == known.normal(name) != ""]
        return close[0] if len(close) == 1 else None

    def require(self, name: str, purpose: str) -> str:
        found = self.find(name)
        if found is None:
            raise InputError(
                f"{self.file} has no column {quoted(name)} {purpose}. Its columns are "
                f"{listed(self.columns, 20)}."
            )
        return found

    def with_columns(self, columns: Iterable[Column]) -> "Table":
        return replace(self, columns={column.name: column for column in columns})

    def take(self, rows: IntArray) -> "Table":
        return self.with_columns(column.take(rows) for column in self)

    @classmethod
    def join(cls, tables: Sequence["Table"]) -> "Table":
        """The batches of one file, end to end. Earlier ones may lack a column of the last."""
        lines, columns = np.concatenate([t.first.lines for t in tables if t.columns]), {}
        for name, last in tables[-1].columns.items():
            parts = [table.columns.get(name) or _blank(last, len(table)) for table in tables]
            typed = [part.typed for part in parts if part.typed is not None]
            columns[name] = replace(
                last,
                values=pa.concat_arrays([part.values for part in parts]),
                lines=lines,
                typed=np.concatenate(typed) if typed else None,
            )
        remarks = tuple(dict.fromkeys(notice for table in tables for notice in table.remarks))
        return cls(tables[0].file, columns, remarks, sum(table.comments for table in tables))


def same_ids(first: Column, second: Column) -> BoolArray:
    """On which rows two columns hold the same id."""
    codes = Coded.join([first.coded, second.coded]).codes
    return codes[: len(first.values)] == codes[len(first.values) :]


def describe(ids: Sequence[Column], row: int) -> str:
    """A trial by its ids and its place."""
    text = " ".join(column.text()[row].as_py() for column in ids)
    return f"{quoted(text, 160)} ({ids[0].file}, {ids[0].unit} {ids[0].lines[row]})"


def sample_of(rows: int) -> IntArray:
    """All of so many rows, or a fixed random few thousand, which no sorting of a file can bias."""
    if rows <= _SAMPLE:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, _SAMPLE, replace=False))


def _blank(like: Column, rows: int) -> Column:
    return replace(like, values=pa.nulls(rows, like.values.type), typed=np.full(rows, np.nan))


def to_numpy(values: pa.Array) -> np.ndarray:
    """Numbers or booleans with no nulls. ``Array.to_numpy`` would import pandas to do this."""
    if pa.types.is_boolean(values.type):
        return np.from_dlpack(values.cast(pa.uint8())).view(bool)
    return np.from_dlpack(values)


def _trimmed(values: pa.Array) -> pa.Array:
    text = values.cast(pa.large_string())
    if pa.types.is_floating(values.type):
        text = pc.if_else(pc.is_nan(values), "", text)
    return pc.utf8_trim_whitespace(text.fill_null("") if text.null_count else text)
