"""Columns of one length, by name."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from evidstat.core.arrays import IntArray
from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.core.notices import Notice, note
from evidstat.io import vocabulary as known
from evidstat.io.column import Column
from evidstat.io.reading import Origin

_LEAST_SAMPLES = 8
TRANSPOSE = "If each column is a sample, pass `--transpose`."


class Selection(NamedTuple):
    """A table as it was before rows were left out, and the rows that were kept."""

    whole: "Table"
    kept: IntArray


@dataclass(frozen=True)
class Table:
    """Columns of one length by name, with the notices from reading them."""

    file: str
    columns: dict[str, Column]
    remarks: tuple[Notice, ...] = ()
    comments: int = 0
    layout: str | None = None  # the name of the known layout that it has
    scale: str | None = None  # what the scores of that layout are on
    form: str = ","  # the delimiter of text, or "json" or "parquet"
    # So that a submission can leave them as they were: Parquet's batches, or JSON's objects by their lines.
    stored: tuple[Any, ...] = field(default=(), repr=False, compare=False)
    selection: "Selection | None" = field(default=None, repr=False, compare=False)

    @classmethod
    def named(
        cls,
        file: str,
        headings: Sequence[str],
        columns: Sequence[Column],
        comments: int = 0,
        form: str = ",",
    ) -> "Table":
        """With tidy names. A column without one is called V1, V2, … by its place, as in R.

        A name that recurs is numbered, until `refuse_repeated_names` or a matrix deals with it.
        """
        headings = [" ".join(heading.split()) for heading in headings]
        names = [heading or f"V{place}" for place, heading in enumerate(headings, start=1)]
        named, headed = dict[str, Column](), any(headings)
        for place, (name, heading, column) in enumerate(zip(names, headings, columns, strict=True)):
            is_index = (headed and not heading) or name.startswith("__index_level_")
            role = column.role or ("index" if is_index else None)
            own = f"{name}\t{place}" if name in named else name
            named[own] = replace(
                column, name=own, unnamed=not heading, role=role, origin=Origin(name)
            )
        return cls(file, named, comments=comments, form=form)

    def refuse_repeated_names(self) -> "Table":
        if repeated := dict.fromkeys(c.origin.name for c in self if "\t" in c.name):
            cause = f"{self.file} has more than one column called {listed(repeated)}."
            raise InputError(cause, " ".join(["Rename one.", *self.layout_hints()]))
        return self

    def layout_hints(self) -> list[str]:
        """The options that would make sense of a table in which a role was not found."""
        first, *others = self
        hints = (
            []
            if self.headed or not others
            else ["If it has headings, give their line with `--header 1`."]
        )
        is_numbers = len(others) >= _LEAST_SAMPLES and all(column.numeric for column in others)
        return (
            [*hints, TRANSPOSE]
            if is_numbers and first.is_unique and self.first.unit != "column"
            else hints
        )

    def __len__(self) -> int:
        return len(self.first.lines) if self.columns else 0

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

    def with_form(self) -> "Table":
        """With no header, a column is known again only by its place among labels, fractions and the like."""
        if self.headed:
            return self
        form = "".join(map(_letter, self))
        return self.with_columns(column.in_form(form) for column in self)

    def with_origin(self, origin: Origin | None) -> str | None:
        return next((column.name for column in self if column.origin == origin), None)

    def require(self, name: str, purpose: str, option: str | None = None) -> str:
        """`find`, or else an error. Its `option` is by default the flag that ends `purpose`, if any."""
        found = self.find(name)
        if found is None:
            raise InputError(
                f"{self.file} has no column {quoted(name)} {purpose}. Its columns are "
                f"{listed(self.columns, 20)}.",
                option=option or purpose.partition("--")[2] or None,
            )
        return found

    def with_columns(self, columns: Iterable[Column]) -> "Table":
        return replace(self, columns={column.name: column for column in columns})

    def without(self, names: Iterable[str]) -> "Table":
        """Less whichever of these columns it has."""
        found = set(map(self.find, names))
        return self.with_columns(column for column in self if column.name not in found)

    def take(self, rows: IntArray) -> "Table":
        return self.with_columns(column.take(rows) for column in self)

    def keeping(self, rows: IntArray) -> "Table":
        """`take`, where the other rows are left out of what was asked. Its `selection` still has them."""
        whole, kept = self.selection or (self, np.arange(len(self)))
        return replace(self.take(rows), selection=Selection(whole, kept[rows]))

    @classmethod
    def join(cls, tables: Sequence["Table"]) -> "Table":
        """The batches of one file, end to end. Earlier ones may lack a column of the last."""
        lines, columns = np.concatenate([t.first.lines for t in tables if t.columns]), {}
        for name, last in tables[-1].columns.items():
            parts = [table.columns.get(name) or _blank(last, len(table)) for table in tables]
            typed = [part.typed for part in parts if part.typed is not None]
            columns[name] = replace(
                last,
                chunks=tuple(chunk for part in parts for chunk in part.chunks),
                lines=lines,
                typed=np.concatenate(typed) if typed else None,
            )
        remarks = tuple(dict.fromkeys(notice for table in tables for notice in table.remarks))
        comments = sum(table.comments for table in tables)
        stored = tuple(batch for table in tables for batch in table.stored)
        return cls(tables[0].file, columns, remarks, comments, form=tables[0].form, stored=stored)


def _blank(like: Column, rows: int) -> Column:
    return replace(like, chunks=(pa.nulls(rows, like.chunks[0].type),), typed=np.full(rows, np.nan))


def _letter(column: Column) -> str:
    if column.has_known_labels:
        return "l"
    return "f" if column.fractional else "w" if column.numeric else "t"
