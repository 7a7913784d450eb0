"""What a step has to say besides its result. Steps return notices; none prints them."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Level = Literal["note", "warning"]


@dataclass(frozen=True)
class Notice:
    """A remark on a result.

    A note says what was assumed or adjusted, and a warning what limits the trust in the figures.
    Programs go by `code`, which stays the same when the wording of `text` changes.
    """

    level: Level
    code: str
    text: str


class EvidstatWarning(UserWarning):
    """A result stands, but something about it must be known.

    Attributes
    ----------
    notice : Notice
        The remark, with its `level` and its stable `code`.
    """

    notice: Notice | None = None


def note(code: str, text: str) -> Notice:
    return Notice("note", code, text)


def warning(code: str, text: str) -> Notice:
    return Notice("warning", code, text)


def texts(notices: Iterable[Notice], level: Level) -> list[str]:
    """The texts of the notices of one level."""
    return [notice.text for notice in notices if notice.level == level]


def warn(notices: Iterable[Notice], stacklevel: int = 2) -> None:
    """Pass notices to the caller of a public function, as Python warnings."""
    for notice in notices:
        message = EvidstatWarning(notice.text)
        message.notice = notice
        warnings.warn(message, stacklevel=stacklevel + 1)
