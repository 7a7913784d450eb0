"""The package's one error, and help in wording it."""

from collections.abc import Iterable


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the cure."""


def quoted(value: object, width: int = 60) -> str:
    """A user's value in quotes, cut to `width` and with control characters escaped."""
    text = str(value)
    return repr(text if len(text) <= width else text[: width - 1] + "…")


def listed(values: Iterable[object], most: int = 8) -> str:
    """The first few values in quotes, and a count of the rest.

    >>> listed("abcd", most=2)
    "'a', 'b' and 2 more"
    """
    items = list(values)
    shown = ", ".join(quoted(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"


def counted(count: int, noun: str) -> str:
    """A count with its noun in the right number.

    >>> counted(1, "row"), counted(2, "row")
    ('1 row', '2 rows')
    """
    return f"{count} {noun}" + ("" if count == 1 else "s")
