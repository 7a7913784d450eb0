"""The package's one error, and help in wording it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from evidstat.core.option_markup import as_keyword, with_only, worded


@dataclass(frozen=True)
class Place:
    """A file, and as much as is known of a cell in it. `unit` is what `line` counts.

    Rows that come from no file, as the trials of `compare` do, have an empty `file`.

    >>> str(Place("scores.csv", 412, "score"))
    "scores.csv, line 412, column 'score'"
    """

    file: str
    line: int | None = None
    column: str | None = None
    unit: str = "line"

    def __str__(self) -> str:
        line = None if self.line is None else f"{self.unit} {self.line}"
        across = "row" if self.unit == "column" else "column"  # in a table that was transposed
        column = None if self.column is None else f"{across} {quoted(self.column)}"
        return ", ".join(filter(None, (self.file, line, column)))


class InputError(ValueError):
    """Input that cannot be used. The message names the place, the cause and the cure.

    Its text names options as keywords.

    Attributes
    ----------
    cause, cure : str
        What is wrong, and what to do about it, as a terminal words them.
    place : Place or None
        The `file`, `line` and `column` of the fault, as far as it has them.
    option : str or None
        The keyword of the option to give, change or leave out, if that is the cure.
    """

    def __init__(
        self, cause: str = "", cure: str = "", place: Place | None = None, option: str | None = None
    ) -> None:
        super().__init__(cause, cure, place, option)
        self.marked_cause, self.marked_cure, self.place, self.option = cause, cure, place, option

    @property
    def cause(self) -> str:
        return worded(self.marked_cause)

    @property
    def cure(self) -> str:
        return worded(self.marked_cure)

    @property
    def message(self) -> str:
        """The whole text, with its options marked as `core.option_markup` says."""
        text = f"{self.marked_cause} {self.marked_cure}".strip()
        return f"{self.place}: {text}" if self.place else text

    def __str__(self) -> str:
        return worded(self.message, as_keyword)

    def offer_only(self, flags: Collection[str]) -> None:
        """Take out any advice that names another option than these."""
        self.marked_cause = with_only(self.marked_cause, flags)
        self.marked_cure = with_only(self.marked_cure, flags, has_cause=False)


def refuse_empty_path(path: object, what: str) -> None:
    """To Python, an empty path is the working folder. In a script, it is a variable that was never set."""
    if isinstance(path, str) and not path.strip():
        raise InputError(f"{what} is empty.", "Give the name of a file or a folder.")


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
