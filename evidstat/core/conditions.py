"""Side information about trials, such as their channel or duration, that a calibration may follow."""

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # --help loads this module
    from evidstat.core.arrays import FloatArray

# For each score, its categories, or None if it is a number. It is empty if all are numbers.
Levels = tuple[tuple[str, ...] | None, ...]


@dataclass(frozen=True)
class Condition:
    """A column of categories, with the `levels` that are known, or else of numbers."""

    name: str
    levels: tuple[str, ...] | None


@dataclass(frozen=True)
class Covariates:
    """For each trial and condition, a number or the position of a level. NaN is unknown."""

    conditions: tuple[Condition, ...]
    values: "FloatArray"

    def __getitem__(self, rows: Any) -> "Covariates":
        return replace(self, values=self.values[rows])

    @property
    def categories(self) -> "FloatArray":
        return self.values[:, [condition.levels is not None for condition in self.conditions]]

    @property
    def numbers(self) -> "FloatArray":
        return self.values[:, [condition.levels is None for condition in self.conditions]]


def plain_level(text: str) -> str:
    """One spelling of a category, whatever its case and spacing, and for 3 and 3.0."""
    plain = " ".join(text.casefold().split())
    return (
        str(int(whole[1])) if (whole := re.fullmatch(r"([+-]?[0-9]{1,15})(\.0)?", plain)) else plain
    )
