"""What a user may say about a file, and the limits on its size."""

import codecs
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Literal, NoReturn, TypeAlias

from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.scales import SCALES

if TYPE_CHECKING:
    import pandas as pd

FilePath: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = "FilePath | pd.DataFrame"
Names: TypeAlias = str | Sequence[str] | None

_MIB = 1 << 20


@dataclass(frozen=True)
class Limits:
    """Bounds far above real use, which turn a wrong or hostile file into a quick refusal."""

    classes: int = 1000
    columns: int = 10_000
    line_bytes: int = 16 * _MIB
    file_bytes: int = 4096 * _MIB
    expansion: int = 100  # of a compressed file, once it has given 32 MiB
    model_bytes: int = 256 * _MIB

    @classmethod
    def from_mapping(cls, changes: Mapping[str, int] | None) -> "Limits":
        names = [item.name for item in fields(cls)]
        for name, value in (changes or {}).items():
            if name not in names:
                raise InputError(
                    f"There is no limit {quoted(name)}. The limits are {listed(names)}."
                )
            if not isinstance(value, int) or value < 1:
                raise InputError(f"Limit {name} must be a whole number above 0; found {value!r}.")
        return cls(**(changes or {}))

    def refuse(self, name: str, finding: str) -> NoReturn:
        raise InputError(
            f"{finding}, past the limit {name}={getattr(self, name)}. If the file is right, raise "
            f"it with --limit {name}=N."
        )

    def check(self, name: str, value: int, finding: str) -> None:
        if value > getattr(self, name):
            self.refuse(name, finding)

    def check_size(self, file: str, stored: int, expanded: int) -> None:
        """Refuse a file that has given so many bytes from so many stored ones."""
        self.check("file_bytes", expanded, f"{file} holds at least {expanded} bytes")
        if expanded > max(32 * _MIB, self.expansion * stored):
            self.refuse("expansion", f"{file} expands {expanded // max(stored, 1)}-fold")


@dataclass(frozen=True)
class Reading:
    """The options that every command shares. Whatever is left out is detected."""

    label: str | None = None
    score: tuple[str, ...] = ()
    source: tuple[str, ...] | None = None  # None to detect; empty for none
    by: tuple[str, ...] = ()
    target: str | None = None
    scale: str | None = None
    drop_missing: bool = False
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    limits: Limits = field(default_factory=Limits)
    grades: bool = False  # the labels are levels, and every numeric column is a feature

    def __post_init__(self) -> None:
        if self.scale is not None and self.scale not in SCALES:
            raise InputError(f"--scale is one of {listed(SCALES)}; found {quoted(self.scale)}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal is '.' or ','; found {quoted(self.decimal)}.")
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


def as_names(names: Names) -> tuple[str, ...]:
    """One name or several, as a tuple without repeats."""
    given = (names,) if isinstance(names, str | int) else () if names is None else names
    return tuple(dict.fromkeys(map(str, given)))


def as_sources(names: Names | Literal[False]) -> tuple[str, ...] | None:
    """The source columns: None to detect them, and none at all for False."""
    return () if names is False else as_names(names) or None
