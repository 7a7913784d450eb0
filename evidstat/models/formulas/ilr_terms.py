"""Reading ``ilr(a, b, c, basis="pivot", detection_limit={a: 0.1})`` in a formula. Nothing is evaluated."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from evidstat.core.errors import InputError, listed, quoted

SETTINGS = "basis", "detection_limit", "delta", "zeros"
_START = re.compile(r"`[^`]*`|(?<![\w.])(?P<ilr>ilr\s*\()")
_TOKEN = re.compile(
    r"""\s*(?:(?P<open>(?:(?:c|list|dict)\s*)?\(|[\[{])|(?P<close>[)\]}])|(?P<mark>[,=:])"""
    r"""|`(?P<a>[^`]+)`|"(?P<b>[^"]*)"|'(?P<c>[^']*)'|(?P<word>[-+]?[\w.]+(?:(?<=\de)[-+]\d+)?))"""
)
_MOST_DEPTH = 100
_Items = list[tuple[str | None, Any]]  # each with its key, if it has one


@dataclass(frozen=True)
class IlrTerm:
    """`parts` are names of columns, or a dot for all the others."""

    parts: tuple[str, ...]
    settings: dict[str, Any]

    @property
    def name(self) -> str:
        return f"ilr({', '.join(self.parts)})"


def ilr_terms(text: str) -> Iterator[tuple[slice, IlrTerm]]:
    """Each one, with its place in the text."""
    end = 0
    while start := _START.search(text, end):
        end = start.end()
        if start["ilr"]:
            items, end = _items(text, end, 0)
            parts = tuple(value for key, value in items if key is None)
            settings = {key: value for key, value in items if key is not None}
            if not all(isinstance(part, str) for part in parts):
                raise _unreadable(text)
            if unknown := [key for key in settings if key not in SETTINGS]:
                raise InputError(
                    f"ilr has no setting {listed(unknown)}.", f"It has {listed(SETTINGS)}."
                )
            yield slice(start.start(), end), IlrTerm(parts, settings)


def _items(text: str, place: int, depth: int) -> tuple[_Items, int]:
    """Those up to the closing bracket, and the place after that."""
    items: _Items = []
    values: list[Any] = []  # of the present item: its value, after any key
    expects_a_value = True
    while (token := _TOKEN.match(text, place)) and depth < _MOST_DEPTH:
        place, kind = token.end(), token.lastgroup
        if kind == "close" or token["mark"] == ",":
            if values and expects_a_value:
                break
            items += [(values[0] if values[1:] else None, values[-1])] if values else []
            values, expects_a_value = [], True
            if kind == "close":
                return items, place
        elif kind == "mark":
            if expects_a_value or len(values) != 1 or not isinstance(values[0], str):
                break
            expects_a_value = True
        elif not expects_a_value:
            break
        elif kind == "open":
            inner, place = _items(text, place, depth + 1)
            is_named = inner and all(key is not None for key, _ in inner)
            values.append(dict(inner) if is_named else tuple(value for _, value in inner))
            expects_a_value = False
        else:
            values.append(token[kind or 0])
            expects_a_value = False
    raise _unreadable(text)


def as_numbers(value: Any, setting: str) -> Any:
    """A setting whose words are numbers."""
    if isinstance(value, dict):
        return {key: as_numbers(item, setting) for key, item in value.items()}
    if isinstance(value, tuple):
        return [as_numbers(item, setting) for item in value]
    try:
        return float(value)
    except ValueError:
        cure = f"A formula sees no Python variable, so pass {setting}= beside the formula."
        raise InputError(f"In ilr, {setting} needs numbers; found {quoted(value)}.", cure) from None


def _unreadable(text: str) -> InputError:
    cure = 'Write it as ilr(a, b, c), with any setting after the parts, such as basis="pivot".'
    return InputError(f"The ilr of the formula {quoted(text)} cannot be read.", cure)
