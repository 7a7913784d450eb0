"""Columns that remember where each value came from."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evidstat.core.arrays import IntArray
from evidstat.core.errors import InputError, listed, quoted
from evidstat.io import vocabulary as known

_SAMPLE = 1000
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
    unnamed: bool = False
    order: tuple[str, ...] | None = None  # of an ordered categorical
    is_index: bool = False
    is_id: bool = False  # known to be no score, as a join's ids and the key's other columns are

    def text(self) -> pa.Array:
        """The values as text without padding. A missing one is empty."""
        return _trimmed(self.values)

    def coded(self) -> Coded:
        encoded = self.values.dictionary_encode(null_encoding="encode")
        values = _trimmed(encoded.dictionary)
        if pc.string_is_ascii(values).false_count:  # é is one name, however it was typed
            values = pa.array(
                [unicodedata.normalize("NFC", v) for v in values.to_pylist()], values.type
            )
        return Coded.join([Coded(to_numpy(encoded.indices), values)])

    @cached_property
    def sample(self) -> list[str]:
        """Values from all through the column, less the missing ones."""
        step = max(len(self.values) // _SAMPLE, 1) | 1
        cells = _trimmed(self.values[::step]).to_pylist()
        return [cell for cell in cells if cell.lower() not in known.MISSING]

    @cached_property
    def numeric(self) -> bool:
        """Whether most values are meant as numbers."""
        return 2 * sum(map(known.is_number_like, self.sample)) > len(self.sample)

    @cached_property
    def fractional(self) -> bool:
        """Whether it holds measurements: numbers that are not all whole, and so not ids."""
        return self.numeric and any(map(_FRACTION.search, self.sample))

    def where(self, row: int) -> str:
        return f"{self.file}, {self.unit} {self.lines[row]}, column {quoted(self.name)}"

    def take(self, rows: IntArray) -> Self:
        return replace(self, values=self.values.take(rows), lines=self.lines[rows])


@dataclass(frozen=True)
class Table:
    """Columns of one length, by name."""

    file: str
    columns: dict[str, Column]

    def __len__(self) -> int:
        return len(self.first.values)

    @property
    def first(self) -> Column:
        return next(iter(self.columns.values()))

    @property
    def headed(self) -> bool:
        return not all(column.unnamed for column in self.columns.values())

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

    def take(self, rows: IntArray) -> "Table":
        return Table(self.file, {name: column.take(rows) for name, column in self.columns.items()})

    @classmethod
    def join(cls, tables: Sequence["Table"]) -> "Table":
        """The batches of one file, end to end."""
        columns = {}
        for name, column in tables[0].columns.items():
            parts = [table.columns[name] for table in tables]
            values = pa.concat_arrays([part.values for part in parts])
            columns[name] = replace(
                column, values=values, lines=np.concatenate([p.lines for p in parts])
            )
        return cls(tables[0].file, columns)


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
