"""The answer to one question: a comparison, some fragments, a combination or a search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from evidstat.case.case import Case, LeftOut, Question, Questions
from evidstat.case.flag_rules import Flag
from evidstat.case.mean_lrs import Means, chance_hits, ranks
from evidstat.case.withholding import RaisedFlags
from evidstat.case.wording.verbal_scale import GREATEST_LOG10
from evidstat.core.arrays import LN10, FloatArray


class Standing(NamedTuple):
    """A candidate's rank in its search, and how many of those would reach its LR by chance."""

    rank: int
    candidates: int
    chance_hits: float


@dataclass(frozen=True, eq=False, slots=True)
class Finding:
    """An LR with its flags. If a flag is `withholding`, none of its figures may be stated.

    Attributes
    ----------
    at_least : Whether it is held at a limit.
    reasons : The examiner's, for overruling some flags, by their codes.
    raw_log10, free_log10, bounded_log10 : The LR of any two-level model before calibration; that with no
        limits; and that within the limits.
    parts : If it is a mean, the positions of the comparisons or the rows that it is the mean of.
    """

    question: Question
    log10_lr: float
    at_least: bool = False
    flags: Sequence[Flag] = ()
    interval_log10: tuple[float, float] | None = None
    raw_log10: float | None = None
    free_log10: float = 0.0
    bounded_log10: float = 0.0
    parts: Sequence[int] = ()
    standing: Standing | None = None
    reasons: Mapping[str, str] = field(default_factory=dict)
    left_out: LeftOut | None = None

    @property
    def withholding(self) -> list[Flag]:
        """The flags because of which the LR must not be stated."""
        return [flag for flag in self.flags if flag.withholds and flag.code not in self.reasons]

    @property
    def bound_flags(self) -> list[Flag]:
        """The flags which only say that the LR is at a bound."""
        return [flag for flag in self.flags if flag.key.startswith("bounded")]

    @property
    def is_a_limit(self) -> bool:
        """Whether the LR is to be stated as "at least" its value."""
        return self.at_least or abs(self.log10_lr) > GREATEST_LOG10


def findings_of(
    case: Case, questions: Questions, flags: RaisedFlags, search: Means | None = None
) -> list[Finding]:
    """A finding for each question. They are the candidates of any `search`."""
    lrs, count = flags.lrs, len(questions.each)
    nothing = [None] * count
    intervals: Sequence[tuple[float, float] | None] = nothing
    if case.has_interval:  # skewed refits must not leave out the LR itself
        low, high = lrs.interval().T
        ends = log10s(np.minimum(low, lrs.llr)), log10s(np.maximum(high, lrs.llr))
        intervals = list(zip(*ends, strict=True))
    columns = (
        questions.each,
        log10s(lrs.llr),
        lrs.at_least().tolist(),
        flags.of_each_row(),
        intervals,
        nothing if lrs.raw_llr is None else (lrs.raw_llr / LN10).tolist(),
        log10s(lrs.free_llr),
        log10s(lrs.bounded_llr),
        [part.tolist() for part in questions.averaging.parts]
        if questions.averaging
        else [()] * count,
        _standings(search, flags) if search else nothing,
        [case.reasons] * count,
        questions.left_out or nothing,
    )
    return list(map(Finding, *columns))


def _standings(search: Means, candidates: RaisedFlags) -> list[Standing | None]:
    """Nobody is ranked in a search in which some candidate's LR is withheld."""
    averaging = search.averaging
    columns = ranks(search), averaging.sizes[averaging.mean], chance_hits(search)
    standings = map(Standing, *(column.tolist() for column in columns))
    is_withheld = averaging.any(candidates.is_withheld())[averaging.mean]
    return [None if withheld else own for own, withheld in zip(standings, is_withheld, strict=True)]


def log10s(llr: FloatArray) -> list[float]:
    """Rounded, so that an LR at a bound has exactly the bound's value."""
    log10 = llr / LN10
    return (np.where(np.abs(log10) < 1e3, log10.clip(-1e3, 1e3).round(12), log10) + 0.0).tolist()
