"""All that one report says: its findings and, if it has the court's propositions, their sum."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, groupby

import numpy as np

from evidstat.case.assumptions import Assumed
from evidstat.case.case import Question, ReportedCase
from evidstat.case.finding import Finding, log10s
from evidstat.case.lifts import Lift
from evidstat.case.result import CaseResult
from evidstat.case.sensitivity import Sensitivity
from evidstat.case.wording.about import About
from evidstat.case.wording.propositions import Wording
from evidstat.core.arrays import LN10
from evidstat.core.notices import Notice
from evidstat.evidence import Evidence
from evidstat.frozen.sides import Sides

Pair = tuple[int, int]  # of propositions, by their places
FIRST_PAIR = 0, 1
MOST_LEADING = 8
_NOTICEABLE = 1e-6
_OF_THE_SOURCES = "lr-sides", "propositions-assumed", "do-not-multiply", "weighed-as-fragments"


@dataclass(frozen=True, eq=False)
class Examination:
    """One finding of a case file, or the rows of `apply` that share a report.

    Attributes
    ----------
    result, reported : What a model gave, and which rows of that are of this case.
    stated, stated_by : Or an LR that someone else reported, and who. With neither, nothing was found.
    lift : How it bears on the court's propositions, if there are any and it is not withheld.
    entered : The names of the files whose values were typed or pasted.
    """

    name: str = ""
    result: CaseResult | None = None
    reported: ReportedCase | None = None
    stated: Finding | None = None
    stated_by: str = ""
    lift: Lift | None = None
    entered: Collection[str] = ()

    @cached_property
    def rows(self) -> list[Finding]:
        """Its findings about sources, but for the `overall` ones. Those of a search go by their ranks."""
        if not (self.result and self.reported):
            return [self.stated] if self.stated else []
        rows, across = self.result.rows, self.result.case.across

        def order(row: int) -> tuple[int, int]:
            standing = rows[row].standing
            return (across.mean[row] if across else 0, standing.rank if standing else 0)

        return [rows[row] for row in sorted(self.reported.rows.tolist(), key=order)]

    @cached_property
    def overall(self) -> list[Finding]:
        """The means over several controls or candidates."""
        if not (self.result and self.reported and (across := self.result.case.across)):
            return []
        return [
            self.result.overall[k] for k in sorted(set(across.mean[self.reported.rows].tolist()))
        ]

    @property
    def findings(self) -> list[Finding]:
        return [*self.overall, *self.rows]

    @cached_property
    def leading(self) -> list[Finding]:
        """Those that a conclusion states, each mean before its parts. Of a search, only the best follows.

        Many rows are left to a table, but for the items that most support one source.
        """
        shown = self.rows
        if self.result and self.result.case.is_search:
            ranked = (row for row in self.rows if row.standing)
            shown = [next(rows) for _, rows in groupby(ranked, lambda row: row.question.subject)]
        elif len(self.findings) > MOST_LEADING:
            supporting = [row for row in self.rows if row.log10_lr > 0 and not row.withholding]
            highest = sorted(supporting, key=lambda row: -row.log10_lr)[:MOST_LEADING]
            shown = [row for row in supporting if row in highest and row.question.pairs]
        subjects = list(dict.fromkeys(row.question.subject for row in self.rows))
        return sorted(
            [*self.overall, *shown], key=lambda each: subjects.index(each.question.subject)
        )

    @property
    def main(self) -> Finding | None:
        """The one finding that takes in all the others, if there is one."""
        widest = self.overall or self.rows
        return widest[0] if len(widest) == 1 else None

    @property
    def is_withheld(self) -> bool:
        return any(finding.withholding for finding in self.findings)


@dataclass(frozen=True)
class Range:
    """The least and the greatest log10 LR as one assumption of one examination varies."""

    examination: Examination
    assumed: Assumed
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Opinion:
    """`propositions` are the court's, by their keys. Without them, nothing is added up."""

    about: About
    examinations: Sequence[Examination]
    propositions: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def each_of(cls, result: CaseResult) -> list["Opinion"]:
        """One for each report of a run of `apply`."""
        assert result.case.wording is not None
        about = result.case.wording.about
        return [cls(about, [Examination("", result, own)]) for own in result.case.reported]

    @property
    def own_id(self) -> str | None:
        """What the input calls the case."""
        reported = self.examinations[0].reported
        return reported.id if reported and not self.is_composed else None

    @property
    def is_composed(self) -> bool:
        """Whether it is more than one examination's findings about sources."""
        return bool(self.examinations[1:] or self.propositions)

    @property
    def has_sum(self) -> bool:
        return bool(self.propositions) and all(each.lift for each in self.examinations)

    @property
    def pairs(self) -> list[Pair]:
        """Every two of up to three propositions. Of more, the first against each other."""
        every = combinations(range(len(self.propositions)), 2)
        return [pair for pair in every if len(self.propositions) <= 3 or pair[0] == 0]

    @property
    def notices(self) -> list[Notice]:
        """Those on the wording of sources go, where the court's propositions are what is answered."""
        notices = (
            notice.about(each.name) if self.examinations[1:] else notice
            for each in self.examinations
            for notice in (each.result.notices if each.result else ())
            if not (self.propositions and notice.code in _OF_THE_SOURCES)
        )
        return list(dict.fromkeys(notices))

    def evidence(self, examinations: Sequence[Examination], is_free: bool = False) -> Evidence:
        """That of some findings together. They are independent, so their points on the simplex add."""
        first, *others = (
            Evidence.from_log_likelihoods(
                each.lift.log_likelihoods({}, is_free), list(self.propositions)
            )
            for each in examinations
            if each.lift
        )
        return sum(others, first)

    def finding(self, examinations: Sequence[Examination], pair: Pair = FIRST_PAIR) -> Finding:
        """The LR of two of the court's propositions."""
        (first, its_text), (second, other_text) = (list(self.propositions.items())[k] for k in pair)
        llr, free = (
            self.evidence(examinations, is_free).llr(first, second) for is_free in (False, True)
        )
        is_at_a_bound = any(each.lift and each.lift.is_at_a_bound for each in examinations)
        wording = Wording(self.about, Sides({first: 1.0}, {second: 1.0}), (its_text, other_text))
        log10_lr, free_log10 = log10s(np.array([llr, free]))
        at_least = is_at_a_bound and bool(np.sign(llr) * (free - llr) > _NOTICEABLE)
        return Finding(Question(wording), log10_lr, at_least, free_log10=free_log10)

    def range_log10(self, pair: Pair = FIRST_PAIR) -> tuple[float, float]:
        """That of the sum, as all the assumptions vary together."""
        shifts = [each.shifts(pair, each.ranged) for each in self._sensitivities.values()]
        low, high = self.finding(self.examinations, pair).log10_lr + np.sum(shifts, axis=0) / LN10
        return float(low), float(high)

    def ranges(self, pair: Pair = FIRST_PAIR) -> list[Range]:
        log10_lr = self.finding(self.examinations, pair).log10_lr
        return [
            Range(examination, assumed, *(log10_lr + x / LN10 for x in own.shifts(pair, [assumed])))
            for examination, own in self._sensitivities.items()
            for assumed in own.ranged
        ]

    @cached_property
    def _sensitivities(self) -> dict[Examination, Sensitivity]:
        return {each: Sensitivity(each.lift) for each in self.examinations if each.lift}
