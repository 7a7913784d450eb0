"""How a table is to be read. This module loads quickly, since ``--help`` needs it."""

import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from evidstat.core.conditions import Condition, Levels
from evidstat.core.errors import InputError, quoted
from evidstat.io.limits import Limits

if TYPE_CHECKING:
    import pandas as pd

FilePath: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = "FilePath | pd.DataFrame"
Names: TypeAlias = str | Sequence[str] | None

NO_HEADER = "none"
EVERY_VALUE = ""  # the column of a ``--blank`` that names none


def as_names(names: Names) -> tuple[str, ...]:
    """One name or several, as a tuple without repeats."""
    given = (names,) if isinstance(names, str | int | float) else () if names is None else names
    return tuple(dict.fromkeys(map(str, given)))


def as_pairs(given: object) -> dict[str, str]:
    """NAME=VALUE texts, or a dict. A value alone has the name `EVERY_VALUE`.

    >>> as_pairs(["Pb=0", "id==", 0])
    {'Pb': '0', 'id': '=', '': '0'}
    """
    if isinstance(given, Mapping):
        return {str(name): str(value) for name, value in given.items()}
    parts = (
        str(text).split("=", 1) for text in (given if isinstance(given, list | tuple) else [given])
    )
    return {part[0].strip() if part[1:] else EVERY_VALUE: part[-1] for part in parts}


def file_and_sheet(path: FilePath) -> tuple[FilePath, str | None]:
    """The two parts of ``FILE#SHEET``. A file that has the whole name wins."""
    text = os.fspath(path)
    cuts = [place for place, character in enumerate(text) if character == "#"]
    if cuts and not os.path.lexists(text):
        for cut in reversed(cuts):
            if os.path.isfile(text[:cut]):  # noqa: PTH113, since Path.is_file can raise
                return text[:cut], text[cut + 1 :]
    return path, None


def short_name(path: FilePath) -> str:
    """What to call the contents of a file: its sheet if one is named, and else its stem."""
    file, sheet = file_and_sheet(path)
    return sheet or Path(re.sub(r"(?i)\.(gz|bz2|xz|zip)$", "", Path(file).absolute().name)).stem


def as_systems(systems: Any) -> dict[str, Any]:
    if not isinstance(systems, Mapping):
        raise InputError("Give systems as {name: path or data frame}.")
    return {str(name): data for name, data in systems.items()}


@dataclass(frozen=True)
class Clause:
    """One ``--where``: the rows whose `column` holds one of the `values` or, if `negated`, none."""

    column: str
    values: tuple[str, ...]
    negated: bool

    @classmethod
    def parse_each(cls, texts: Names) -> tuple["Clause", ...]:
        clauses = []
        for text in as_names(texts):
            if not (parts := re.fullmatch(r"(.+?)(!?)==?(.*)", text)):
                cause = f"Write `--where` as COL=A,B or COL!=A; found {quoted(text)}."
                raise InputError(cause, option="where")
            values = [value.strip() for value in unicodedata.normalize("NFC", parts[3]).split(",")]
            clauses.append(cls(parts[1].strip(), tuple(values), bool(parts[2])))
        return tuple(clauses)

    def __str__(self) -> str:
        return f"{self.column}{'!=' if self.negated else '='}{','.join(self.values)}"


class Origin(NamedTuple):
    """A column's name in its own file. With no header, `form` has a letter for what each column holds."""

    name: str
    form: str = ""


@dataclass(frozen=True)
class Parsing:
    """How a file becomes a table."""

    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header: int | str | None = None  # a line from 1, or `NO_HEADER`
    transpose: bool = False
    ignore: tuple[str, ...] = ()
    limits: Limits = field(default_factory=Limits)
    headings: tuple[str, ...] = ()  # no option: names that the header is known to have


@dataclass(frozen=True)
class Reshaping:
    """How a laboratory's layout becomes a row for each trial or measurement. Each is by a column's name."""

    pivot: Mapping[str, str] = field(default_factory=dict)
    split: Mapping[str, str] = field(default_factory=dict)
    blank: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class SavedReading(Reshaping):
    """What a model keeps of how its table was read, so that new ones are read alike."""

    failure: tuple[str, ...] = ()
    failures: str | None = None
    layout: str | None = None
    origins: Mapping[str, Origin] = field(default_factory=dict)
    preset: str | None = None
    transpose: bool = False


@dataclass(frozen=True)
class Joining:
    """The other tables, and which rows are kept."""

    key: "Data | None" = None
    on: tuple[str, ...] = ()
    targets: "Data | None" = None
    nontargets: "Data | None" = None
    systems: Mapping[str, Data] = field(default_factory=dict)
    lookup: tuple[Data, ...] = ()
    where: tuple[Clause, ...] = ()
    layout: str | None = None
    preset: str | None = None


@dataclass(frozen=True)
class Meanings:
    """What the columns and their values stand for."""

    label: str | None = None
    score: tuple[str, ...] = ()
    source: tuple[str, ...] | None = None  # None to detect the sources; empty for none
    target: str | None = None
    classes: tuple[str, ...] = ()
    count: str | None = None
    by: tuple[str, ...] = ()
    equalise: tuple[str, ...] = ()
    search: str | None = None
    across: str | None = None
    scale: str | None = None
    drop_missing: bool = False
    failure: tuple[str, ...] = ()
    failures: str | None = None
    detection_limit: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Expectations:
    """What follows from the command or from its model, and is no option."""

    conditions: tuple[str | Condition, ...] = ()  # the covariates, by name or as a model has them
    grades: bool = False  # the labels are levels, and every numeric column is a feature
    takes_frequencies: bool = False  # a row may stand for several trials of a large count
    keeps_levels: bool = False  # a model is to remember the levels of the unused columns
    with_test: bool = False  # a speaker who has one row here may have another in the other file
    is_second: bool = False  # another file has shown that the columns of `ignore` exist
    saved: SavedReading = field(
        default_factory=SavedReading
    )  # a model's, for a table that needs it
    columns: tuple[str, ...] = ()  # those of the training table
    expects_a_matrix: bool = False  # as a model does that was made from one
    categories: Levels = ()  # those of each score, where a model or a training file has settled them
    takes: Literal["numbers", "either", "categories"] = "numbers"  # what the scores may be
    knows_examiners: bool = False  # the method serves the very sources that its condition names
    levels: tuple[str, ...] = ()  # labels that the user has named, and so are not missing ones

    @property
    def condition_names(self) -> list[str]:
        return [each if isinstance(each, str) else each.name for each in self.conditions]


@dataclass(frozen=True, kw_only=True)
class Reading(Parsing, Reshaping, Joining, Meanings, Expectations):
    """All that the reader is told. The options of the same names fill it, and the rest is detected."""

    @property
    def of_other_files(self) -> "Reading":
        """For a key or a lookup, which has a layout of its own."""
        return replace(self, headings=(), header=None, transpose=False)
