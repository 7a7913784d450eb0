"""What a step has to say besides its result. Steps return notices; none prints them."""

import warnings
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from evidstat.core.option_markup import as_keyword, with_only, worded

Level = Literal["note", "warning"]


@dataclass(frozen=True)
class Notice:
    """A remark on a result.

    A note says what was assumed or adjusted, and a warning what limits the trust in the figures.
    Programs go by `code`, which stays the same when the wording of `text` changes.
    The `text` ends with any advice on what to do, which a filed report leaves out. It names options as
    flags; the `message` has them marked, as `core.option_markup` says.
    """

    level: Level
    code: str
    marked_finding: str
    marked_advice: str = ""
    methods: tuple[str, ...] = ()  # those whose fits gave it, where several were compared

    @property
    def message(self) -> str:
        return f"{self.marked_finding} {self.marked_advice}".rstrip()

    @property
    def text(self) -> str:
        return worded(self.message)

    @property
    def finding(self) -> str:
        return worded(self.marked_finding)

    def about(self, subject: str) -> "Notice":
        return replace(self, marked_finding=f"{subject}: {self.marked_finding}")

    def offering_only(self, flags: Collection[str]) -> "Notice":
        """Without any advice that names another option than these."""
        advice = with_only(self.marked_advice, flags, has_cause=False)
        return replace(
            self, marked_finding=with_only(self.marked_finding, flags), marked_advice=advice
        )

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
    return Notice("note", code, finding, advice)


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
        message = EvidstatWarning(worded(notice.message, as_keyword))
        message.notice = notice
        warnings.warn(message, stacklevel=stacklevel + 1)
