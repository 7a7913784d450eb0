"""A value of a case file that knows its place, so that an error can name it."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from numbers import Real
from typing import Any

from evidstat.core.errors import InputError, Place, listed, quoted

_MOST_ITEMS = 1000


@dataclass(frozen=True)
class Entry:
    """`where` is the file and any finding, and `keys` lead from there to the `value`. None is no entry."""

    value: Any
    where: str
    keys: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        """As it could be typed."""
        return ".".join(key if re.fullmatch(r"[\w-]+", key) else f'"{key}"' for key in self.keys)

    @property
    def is_given(self) -> bool:
        return self.value is not None

    def error(self, cause: str, cure: str = "") -> InputError:
        return InputError(cause, cure, Place(", ".join(filter(None, [self.where, self.key]))))

    def __getitem__(self, key: str) -> "Entry":
        return Entry(self._mapping().get(key), self.where, (*self.keys, key))

    def items(self) -> Iterator[tuple[str, "Entry"]]:
        return ((key, self[key]) for key in self._mapping())

    def with_only(self, known: Collection[str], noun: str = "key") -> "Entry":
        for key in self._mapping():
            if key not in known:
                near = get_close_matches(key, list(known), 1)
                cure = f"Did you mean {quoted(near[0])}?" if near else f"Use {listed(known, 14)}."
                raise self.error(f"there is no {noun} {quoted(key)}.", cure)
        return self

    def required(self, cure: str) -> "Entry":
        if self.value is None or (isinstance(self.value, str) and not self.value.strip()):
            raise self.error("this is missing.", cure)
        return self

    def text(self) -> str:
        if not isinstance(self.value, str | None):
            raise self.error("this must be text.", "Put it in quotes.")
        return " ".join((self.value or "").split())

    def switch(self) -> bool:
        if not isinstance(self.value, bool | None):
            raise self.error("this must be true or false, with no quotes.")
        return bool(self.value)

    def number(self) -> float:
        value = self.value
        if (
            not isinstance(value, Real)
            or isinstance(value, bool)
            or not -1e300 < self.value < 1e300
        ):
            cure = "Write it with no quotes and a decimal point, as in 0.25."
            raise self.error(f"this must be a number; found {quoted(value)}.", cure)
        return float(value)

    def whole_number(self) -> int:
        if (number := self.number()) < 0 or number % 1:
            raise self.error(f"this must be a whole number; found {self.value}.")
        return int(number)

    def each(self) -> list["Entry"]:
        """The entries of a list, which are numbered from 1. One value serves as a list of one."""
        values = (
            self.value if isinstance(self.value, list | tuple) else [self.value] * self.is_given
        )
        if len(values) > _MOST_ITEMS:
            raise self.error(f"a list may have at most {_MOST_ITEMS} entries.")
        return [Entry(x, self.where, (*self.keys, str(k))) for k, x in enumerate(values, start=1)]

    def _mapping(self) -> dict[str, Any]:
        if not isinstance(self.value, Mapping | None):
            cause = f"this must be a table; found {quoted(self.value)}."
            raise self.error(cause, "Write it as {name = value, …}.")
        return {str(key): value for key, value in (self.value or {}).items()}
