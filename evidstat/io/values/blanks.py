"""Empty cells among scores or measurements: what they may mean, and what dropping their rows costs."""

from collections.abc import Sequence
from dataclasses import dataclass

from evidstat.core.arrays import BoolArray
from evidstat.core.errors import InputError, listed
from evidstat.core.notices import Notice, warning
from evidstat.core.option_markup import typed

_SERIOUS_SHARE = 0.1
_MOST_IGNORED = 4


@dataclass(frozen=True)
class Loss:
    """So many `rows` of a `total`, which are all that some `classes` have."""

    rows: int
    total: int
    classes: Sequence[str] = ()

    def __str__(self) -> str:
        text = f"{self.rows:,} of the {self.total:,} rows ({self.rows / self.total:.0%})"
        return f"{text}, with every row of {listed(self.classes, 4)}" if self.classes else text

    @property
    def is_serious(self) -> bool:
        return bool(self.classes) or self.rows > _SERIOUS_SHARE * self.total

    def doubt(self, cure: str) -> Notice:
        text = f"Missing values cost {self}. The figures describe only the rows that are left."
        return warning("rows-lost", text, cure or "Fill in what is missing.")

    def foretold(self, error: InputError, cure: str) -> InputError:
        """The error at a missing value, with a better `cure` where dropping its rows would be serious."""
        if not self.is_serious:
            return error
        cure = (
            f"{cure} `--drop-missing` would lose {self}."
            if cure
            else f"{error.marked_cure} Dropping them would lose {self}."
        )
        return InputError(error.marked_cause, cure, error.place, error.option)


def cure_for_blanks(is_missing: BoolArray, names: Sequence[str], are_named: bool) -> str:
    """How to keep the rows of several columns, (rows, columns). The user chose them if they `are_named`."""
    incomplete = [name for name, column in zip(names, is_missing.T, strict=True) if column.any()]
    if len(names) < 2 or not incomplete:
        return ""
    if 2 * len(incomplete) > len(names) or len(incomplete) > _MOST_IGNORED:
        return "If an empty cell means zero, pass `--blank 0`."
    if are_named:
        return f"To keep those rows, do without {listed(incomplete)}."
    return f"To keep those rows, pass {' '.join(typed('--ignore', name) for name in incomplete)}."
