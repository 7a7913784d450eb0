"""What `weigh` and `verify` return."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from evidstat.case.finding import Finding
from evidstat.case.opinion import FIRST_PAIR, Examination, Opinion
from evidstat.case.wording import statements
from evidstat.core import generics
from evidstat.core.arrays import LN10
from evidstat.core.notices import Notice
from evidstat.core.strict_json import json_text, strict

if TYPE_CHECKING:
    from evidstat.core.generics import Summary


class _Printed:
    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    def to_json(self) -> str:
        """`to_dict` as JSON text."""
        return json_text(self.to_dict())

    def summary(self, notes: bool = True) -> "Summary":
        """What the command prints.

        Parameters
        ----------
        notes : bool, default True
            Whether to end with any notes and warnings.
        """
        return generics.case_summary(self, notes)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().html()


@dataclass(frozen=True, repr=False)
class WeighResult(_Printed):
    """The findings of a case, and any sum of them. A figure that is withheld, or is not asked for, is None.

    Attributes
    ----------
    log10_lr : float or None
        That of the first proposition against the second. With no propositions, that of the only finding.
    log10_likelihoods : dict or None
        That of each proposition, against the last.
    range_log10 : (float, float) or None
        The least and the greatest `log10_lr`, as all the assumptions vary within their ranges.
    findings : list of dict
        Each has its `name`, its own `log10_lr`, the codes for which it is `withheld`, and its `results`
        about sources.
    sensitivity : list of dict
        For each `assumption` that has a range, the `low` and the `high` `log10_lr` as it alone varies.
    """

    opinion: Opinion

    @property
    def log10_lr(self) -> float | None:
        examinations = self.opinion.examinations
        is_one = self.opinion.has_sum or not self.opinion.is_composed
        return self._log10_lr(examinations) if is_one else None

    @property
    def log10_likelihoods(self) -> dict[str, float] | None:
        opinion = self.opinion
        if not opinion.has_sum:
            return None
        logs = opinion.evidence(opinion.examinations).log_likelihoods / LN10
        return dict(zip(opinion.propositions, (logs - logs[-1]).tolist(), strict=True))

    @property
    def range_log10(self) -> tuple[float, float] | None:
        return self.opinion.range_log10() if self.opinion.has_sum else None

    @cached_property
    def findings(self) -> list[dict[str, Any]]:
        return [
            {
                "name": each.name,
                "log10_lr": self._log10_lr([each]),
                "withheld": list(
                    dict.fromkeys(f.code for own in each.findings for f in own.withholding)
                ),
                "results": list(map(_result, each.findings)),
            }
            for each in self.opinion.examinations
        ]

    @cached_property
    def sensitivity(self) -> list[dict[str, Any]]:
        return [
            {
                "assumption": r.assumed.key,
                "finding": r.examination.name,
                "low": r.low,
                "high": r.high,
            }
            for r in (self.opinion.ranges(FIRST_PAIR) if self.opinion.has_sum else ())
        ]

    @property
    def notices(self) -> list[Notice]:
        """The notes and warnings of the findings."""
        return self.opinion.notices

    def to_dict(self) -> dict[str, Any]:
        """The attributes as plain values, and the results that a report's `conclusion` opens with."""
        names = "log10_lr", "log10_likelihoods", "range_log10", "findings", "sensitivity"
        conclusion = list(map(_result, self._conclusion()))
        return strict({name: getattr(self, name) for name in names} | {"conclusion": conclusion})

    def _conclusion(self) -> Iterator[Finding]:
        opinion = self.opinion
        if opinion.has_sum:
            return (opinion.finding(opinion.examinations, pair) for pair in opinion.pairs)
        return (finding for each in opinion.examinations for finding in each.leading)

    def _log10_lr(self, examinations: Sequence[Examination]) -> float | None:
        if self.opinion.propositions:
            is_lifted = all(each.lift for each in examinations)
            return self.opinion.finding(examinations).log10_lr if is_lifted else None
        main = examinations[0].main
        return main.log10_lr if main and not main.withholding else None


@dataclass(frozen=True, repr=False)
class VerifyResult(_Printed):
    """What was found of a bundle.

    Attributes
    ----------
    passed : bool
        Whether the hashes and every stated result agree.
    faults : list of str
        Each file that was changed, and each result that differs.
    bundle, sha256 : str
        The bundle's name and its own hash.
    made_with, made : str or None
        The version of evidstat that made it, and when.
    files : int
        How many it holds.
    conclusion : str
        As it was recomputed.
    """

    bundle: str
    sha256: str
    made_with: str | None
    made: str | None
    files: int
    conclusion: str
    faults: list[str]

    @property
    def passed(self) -> bool:
        return not self.faults

    def to_dict(self) -> dict[str, Any]:
        """The attributes as plain values."""
        return {"passed": self.passed, **asdict(self)}


def _result(finding: Finding) -> dict[str, Any]:
    """`times` is the rounded number in its `statement`."""
    is_stated = not finding.withholding
    return {
        "question": finding.question.label,
        "log10_lr": finding.log10_lr if is_stated else None,
        "at_least": is_stated and finding.is_a_limit,
        "interval_log10": finding.interval_log10 if is_stated else None,
        "times": finding.question.wording.lr(abs(finding.log10_lr)) if is_stated else None,
        "statement": " ".join(statements.result(finding)),
    }
