"""What a user may say about how a table is read.

Each option is declared here and nowhere else: the commands' flags, the library's keywords and their
documentation are made from `Reading`. This module loads quickly, since ``--help`` needs it.
"""

import codecs
import os
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from evidstat.core.conditions import Condition
from evidstat.core.errors import InputError, listed, quoted
from evidstat.io.limits import Limits

if TYPE_CHECKING:
    import pandas as pd

FilePath: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = "FilePath | pd.DataFrame"
Names: TypeAlias = str | Sequence[str] | None
Topic = Literal["columns", "classes", "systems", "parsing"]


def as_names(names: Names) -> tuple[str, ...]:
    """One name or several, as a tuple without repeats."""
    given = (names,) if isinstance(names, str | int) else () if names is None else names
    return tuple(dict.fromkeys(map(str, given)))


def _as_sources(names: Names | Literal[False]) -> tuple[str, ...] | None:
    return () if names is False else as_names(names) or None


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

    def __str__(self) -> str:
        return f"{self.column}{'!' * self.negated}={','.join(self.values)}"


def _as_clauses(texts: Names) -> tuple[Clause, ...]:
    clauses = []
    for text in as_names(texts):
        if not (parts := re.fullmatch(r"(.+?)(!?)==?(.*)", text)):
            raise InputError(f"Write --where as COL=A,B or COL!=A; found {quoted(text)}.")
        values = [value.strip() for value in unicodedata.normalize("NFC", parts[3]).split(",")]
        clauses.append(Clause(parts[1].strip(), tuple(values), bool(parts[2])))
    return tuple(clauses)


@dataclass(frozen=True)
class Option:
    """How a field of `Reading` is offered. A command takes the options of whole topics.

    `metavar` stands for the value in ``--help``; a switch has none. `accepts` is the keyword's type
    in words, and `convert` turns a value of that type into the field's. A dict is given on the
    command line as NAME=VALUE pairs, each after `flag`.
    """

    topic: Topic
    help: str
    metavar: str = ""
    accepts: str = "str"
    convert: Callable[[Any], Any] = str
    repeatable: bool = False
    choices: tuple[str, ...] = ()
    flag: str = ""


def _table(topic: Topic, help: str) -> Option:
    return Option(topic, help, "FILE", "path or data frame", lambda data: data)


@dataclass(frozen=True)
class Reading:
    """How to read trials. Whatever is left out is detected."""

    label: Annotated[
        str | None,
        Option(
            "columns",
            "The column of true classes, or A=B for two ids that agree on targets.",
            "COL",
        ),
    ] = None
    score: Annotated[
        tuple[str, ...],
        Option("columns", "A score column.", "COL", "str or list", as_names, repeatable=True),
    ] = ()
    source: Annotated[
        tuple[str, ...] | None,  # None to detect the sources; empty for none
        Option(
            "columns",
            "A column of speakers or items; one or two.",
            "COL",
            "str, list or False",
            _as_sources,
            repeatable=True,
        ),
    ] = None
    target: Annotated[str | None, Option("classes", "The class in the numerator.", "LABEL")] = None
    key: Annotated[Any, _table("columns", "Labels in a separate table, joined by id.")] = None
    on: Annotated[
        tuple[str, ...],
        Option(
            "columns", "An id to join the key on.", "COL[=KEYCOL]", "str or list", as_names, True
        ),
    ] = ()
    targets: Annotated[Any, _table("classes", "Bare target scores, in place of a table.")] = None
    nontargets: Annotated[Any, _table("classes", "Bare non-target scores, likewise.")] = None
    systems: Annotated[
        Mapping[str, Any],
        Option(
            "systems",
            "One system's scores, in place of a table with a column for each.",
            "NAME=FILE",
            "dict",
            as_systems,
            repeatable=True,
            flag="system",
        ),
    ] = field(default_factory=dict)
    scale: Annotated[
        str | None, Option("classes", "What the values are.", choices=("ln", "log10", "lr", "prob"))
    ] = None
    layout: Annotated[
        str | None,
        Option("parsing", "A known layout, such as kaldi or bob, or none to try none.", "NAME"),
    ] = None
    where: Annotated[
        tuple[Clause, ...],
        Option(
            "parsing",
            "Keep only these rows; COL!=A leaves those out.",
            "COL=A,B",
            "str or list",
            _as_clauses,
            repeatable=True,
        ),
    ] = ()
    drop_missing: Annotated[
        bool,
        Option(
            "parsing", "Drop rows with an empty or NaN value, and count them.", "", "bool", bool
        ),
    ] = False
    delimiter: Annotated[str | None, Option("parsing", "One of , ; | : tab space.", "CHAR")] = None
    decimal: Annotated[str | None, Option("parsing", "The decimal mark.", choices=(".", ","))] = (
        None
    )
    encoding: Annotated[str | None, Option("parsing", "The text encoding.", "NAME")] = None
    sheet: Annotated[str | None, Option("parsing", "The sheet of a workbook.", "NAME")] = None
    limits: Annotated[
        Limits,
        Option(
            "parsing",
            "Raise a limit on the input.",
            "NAME=N",
            "dict",
            Limits.from_mapping,
            repeatable=True,
            flag="limit",
        ),
    ] = field(default_factory=Limits)

    # These follow from the command, and are not options of their own.
    by: tuple[str, ...] = ()  # columns of conditions, or several crossed as a:b
    equalise: tuple[str, ...] = ()  # columns whose partitions weigh equally
    conditions: tuple[str | Condition, ...] = ()  # side information, by name or as a model has it
    grades: bool = False  # the labels are levels, and every numeric column is a feature
    with_test: bool = False  # a speaker who has one row here may have another in the other file
    classes: tuple[str, ...] = ()  # labels that the user has named, and so are not missing ones

    @classmethod
    def from_keywords(cls, given: Mapping[str, Any], **settled: Any) -> "Reading":
        """From options as a user gives them, where None means that one is left out."""
        stated = {name: value for name, value in given.items() if value is not None}
        return cls(**{name: OPTIONS[name].convert(v) for name, v in stated.items()}, **settled)

    @property
    def condition_names(self) -> list[str]:
        return [own if isinstance(own, str) else own.name for own in self.conditions]

    def __post_init__(self) -> None:
        for name, option in OPTIONS.items():
            value = getattr(self, name)
            if option.choices and value not in (None, *option.choices):
                raise InputError(
                    f"--{name} is one of {listed(option.choices)}; found {quoted(value)}."
                )
        if self.source and len(self.source) > 2:
            raise InputError(
                f"A trial has one or two sources; --source names {listed(self.source)}."
            )
        if self.delimiter not in (None, *",;|:\t ", "tab", "space"):
            raise InputError(f"--delimiter is one of , ; | : tab space; found {self.delimiter!r}.")
        try:
            codecs.getincrementaldecoder(self.encoding or "utf-8")
            b"\0\0\0\0".decode(self.encoding or "utf-8", "ignore")
        except (LookupError, ValueError):
            raise InputError(f"There is no encoding {quoted(self.encoding)}. Try utf-8.") from None


OPTIONS: dict[str, Option] = {
    item.name: option
    for item in fields(Reading)
    for option in getattr(item.type, "__metadata__", ())
}


def options_of(topics: Sequence[Topic]) -> dict[str, Option]:
    return {name: option for name, option in OPTIONS.items() if option.topic in topics}
