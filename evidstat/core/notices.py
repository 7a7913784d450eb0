"""What a step has to say besides its result. Steps return notices; none prints them."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

Level = Literal["note", "warning"]


@dataclass(frozen=True)
class Notice:
    """A remark on a result.

    A note says what was assumed or adjusted, and a warning what limits the trust in the figures.
    Programs go by `code`, which stays the same when the wording of `text` changes.
    The `text` ends with any `advice` on what to do, which a filed report leaves out.
    """

    level: Level
    code: str
    text: str
    advice: str = ""
    methods: tuple[str, ...] = ()  # those whose fits gave it, where several were compared

    @property
    def finding(self) -> str:
        return self.text.removesuffix(self.advice).rstrip()

    def to_dict(self) -> dict[str, str]:
        return {"level": self.level, "code": self.code, "text": self.text}


class EvidstatWarning(UserWarning):
    """A result stands, but something about it must be known.

    Attributes
    ----------
    notice : Notice
        The remark, with its `level` and its stable `code`.
    """

    notice: Notice | None = None


def note(code: str, finding: str, advice: str = "") -> Notice:
    return Notice("note", code, f"{finding} {advice}".rstrip(), advice)


def warning(code: str, finding: str, advice: str = "") -> Notice:
    return replace(note(code, finding, advice), level="warning")


def findings(notices: Iterable[Notice], level: Level) -> list[str]:
    """What the notices of one level say, without their advice."""
    return [notice.finding for notice in notices if notice.level == level]


def texts(notices: Iterable[Notice], level: Level) -> list[str]:
    """The texts of the notices of one level."""
    return [notice.text for notice in notices if notice.level == level]


def remarks(notices: Sequence[Notice]) -> list[str]:
    """The notes and then the warnings, each after its level."""
    return [
        f"{level.title()}: {text}" for level in get_args(Level) for text in texts(notices, level)
    ]


def warn(notices: Iterable[Notice], stacklevel: int = 2) -> None:
    """Pass notices to the caller of a public function, as Python warnings."""
    for notice in notices:
        message = EvidstatWarning(notice.text)
        message.notice = notice
        warnings.warn(message, stacklevel=stacklevel + 1)
