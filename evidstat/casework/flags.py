"""What may have to be said beside a case's LR.

To add a flag, give it an entry in `FLAGS`. That puts it in the statement, the case report and the
notices of `apply`, and among the sentences that ``--about`` can reword.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np

from evidstat.core.arrays import BoolArray
from evidstat.core.notices import Notice, note, warning

if TYPE_CHECKING:  # it loads scikit-learn, and every command needs the sentences
    from evidstat.casework.cases import WeighedCases


class Consequence(Enum):
    """What a flag brings, beside its sentence in the statement."""

    NONE = auto()
    NOTE = auto()
    WARN = auto()


@dataclass(frozen=True)
class Flag:
    """One thing that can be true of a case.

    Attributes
    ----------
    code : The code of its notice. Flags that share one share the notice.
    sentence : What a statement says, in English. ``--about`` has it as `key` in `table`, and a model
        is tested only for the flags of the tables that it uses.
    column : The column of `apply` that it makes true.
    summary, advice : What the notice says of the flagged ``{rows}``, if not the sentence; and what to do.
    """

    code: str
    test: "Callable[[WeighedCases], BoolArray | bool]"
    sentence: str
    consequence: Consequence
    table: Literal["statement", "measurements"] = "statement"
    column: Literal["bounded", "out_of_range"] | None = "out_of_range"
    summary: str = ""
    advice: "str | Callable[[WeighedCases], str]" = ""
    key: str = ""

    @property
    def wording_key(self) -> str:
        return self.key or self.code.replace("-", "_")


# A score or an LR was held at a limit. One notice covers all such flags.
_limit_flag = partial(
    Flag,
    "bounded",
    consequence=Consequence.NOTE,
    column="bounded",
    summary="Bounded, at the limit that the validation supports: {rows}.",
    advice="--unbounded lifts the bounds, and so does --submit.",
)
# A warning that only a model from `compare` is tested for.
_measured_flag = partial(Flag, consequence=Consequence.WARN, table="measurements")


def _item_flags(index: int, name: str) -> Iterator[Flag]:
    yield _measured_flag(
        f"{name}-unlike",
        lambda cases: cases.items[index].is_unlike(),
        f"The {name} item is unlike the background sources, so the value should not be relied on.",
        advice="Check its units and its columns.",
    )
    yield _measured_flag(
        f"{name}-scattered",
        lambda cases: cases.items[index].is_scattered(),
        f"The replicates of the {name} item are more scattered than is usual for one source.",
        advice="If they come from several sources, compare each apart.",
    )
    yield _measured_flag(
        f"{name}-copies",
        lambda cases: cases.items[index].has_made_up_rows(),
        f"A row of the {name} item is a copy or the mean of others, so it is no replicate.",
    )


FLAGS = [
    _limit_flag(
        lambda cases: cases.issued.limited & bool(cases.sides and not cases.sides.grouped),
        "The value is held at the limit that the validation data can support.",
        key="bounded",
    ),
    _limit_flag(
        lambda cases: cases.issued.limited & bool(cases.sides and cases.sides.grouped),
        "The LR of every two classes is held within the limits that the validation data can support.",
        key="bounded_by_class",
    ),
    _limit_flag(
        lambda cases: cases.moved,
        "A score beyond the training range was replaced by the nearest value within it.",
        key="moved",
    ),
    Flag(
        "unbounded",
        lambda cases: cases.unsupported(),
        "The value is not held within the limits that the validation data can support.",
        Consequence.NONE,
        column=None,
    ),
    Flag(
        "out-of-range",
        lambda cases: cases.unlike_training(),
        "The score lies outside the range on which the model was validated.",
        Consequence.NOTE,
        summary="Outside the training range: {rows}. The validation says nothing of such scores.",
    ),
    Flag(
        "map-turns",
        lambda cases: cases.on_a_turn(),
        "The model's LR turns round at this score, so the value should not be relied on.",
        Consequence.WARN,
        summary="Where the model's LR turns round: {rows}. Do not rely on those LRs.",
        key="turn",
    ),
    Flag(
        "condition-unseen",
        lambda cases: cases.pooled(),
        "The validation did not cover the conditions of this case, so the calibration of all "
        "conditions together was used.",
        Consequence.WARN,
        summary="In a condition that the model has not seen, so given its pooled fit: {rows}.",
        key="pooled",
    ),
    Flag(
        "condition-out-of-range",
        lambda cases: cases.odd_covariate(),
        "A condition lies outside the range on which the model was validated.",
        Consequence.NOTE,
        summary="With a condition beyond its training range: {rows}. The nearest value within it was "
        "used.",
    ),
    *_item_flags(0, "control"),
    *_item_flags(1, "recovered"),
    _measured_flag(
        "unusual-replicates",
        lambda cases: cases.items[0].has_unusual_size_beside(cases.items[1]),
        "The numbers of replicates are unlike those of the validation.",
        advice=lambda cases: "It had {} against {}.".format(
            *cases.items[0].comparer.usual_replicates()
        ),
    ),
    _measured_flag(
        "shared-rows",
        lambda cases: cases.items[0].shares_rows_with(cases.items[1]),
        "The two items have a measurement in common, so they were not measured independently.",
    ),
]


@dataclass(frozen=True)
class RaisedFlags:
    """The flags that hold of some of the `cases`, each with the rows of which it holds."""

    cases: "WeighedCases"
    rows: dict[Flag, BoolArray]

    @classmethod
    def on(cls, cases: "WeighedCases") -> "RaisedFlags":
        flags = (flag for flag in FLAGS if flag.table in cases.model.wording_tables)
        tested = {flag: np.broadcast_to(flag.test(cases), len(cases.scores)) for flag in flags}
        return cls(cases, {flag: rows for flag, rows in tested.items() if rows.any()})

    def of_case(self, row: int) -> list[Flag]:
        return [flag for flag, rows in self.rows.items() if rows[row]]

    def column(self, name: str) -> BoolArray:
        return self._any(flag for flag in self.rows if flag.column == name)

    def notices(self, described: Callable[[BoolArray], str]) -> Iterator[Notice]:
        """One for each code. `described` puts the flagged rows into words."""
        for code, flag in {flag.code: flag for flag in self.rows}.items():
            if flag.consequence is not Consequence.NONE:
                rows = described(self._any(other for other in self.rows if other.code == code))
                advice = flag.advice(self.cases) if callable(flag.advice) else flag.advice
                make = note if flag.consequence is Consequence.NOTE else warning
                yield make(code, flag.summary.format(rows=rows) or flag.sentence, advice)

    def _any(self, flags: Iterable[Flag]) -> BoolArray:
        found = np.zeros(len(self.cases.scores), dtype=bool)
        for flag in flags:
            found |= self.rows[flag]
        return found
