"""What a saved model's validation found, read back from its record."""

import math
from dataclasses import dataclass
from typing import Any

from evidstat.validation.bootstrap import NO_INTERVAL, Interval
from evidstat.validation.criteria import Verdict
from evidstat.validation.performance import Performance


@dataclass(frozen=True)
class Cost:
    """A Cllr and its 95% interval."""

    value: float
    interval: Interval

    @classmethod
    def of(cls, performance: Performance) -> "Cost":
        return cls(performance["cllr"], performance.interval("cllr"))

    @classmethod
    def from_entry(cls, entry: dict[str, Any]) -> "Cost":
        low, high = map(_number, entry.get("cllr_ci") or NO_INTERVAL)
        return cls(_number(entry["cllr"]), (low, high))


@dataclass(frozen=True)
class Findings:
    """The held-out figures. What a version 1 file lacks is None, NaN or empty."""

    counts: dict[str, int]
    sources: int | None
    design: list[str]
    unbounded: Cost
    issued: Cost | None
    share_bounded: float
    cllr_min: float
    eer: float
    bits_lost: float  # to miscalibration
    misled: dict[str, int]  # by class, the trials on which another was favoured
    verdicts: list[Verdict]
    warnings: list[tuple[str, str]]  # each one's code, or "", and what it says

    @classmethod
    def from_entry(cls, entry: dict[str, Any]) -> "Findings":
        issued, notices = entry.get("issued"), entry.get("notices")
        if notices is None:
            notices = [{"code": "", "finding": text} for text in entry["warnings"]]
        return cls(
            counts={str(name): int(count) for name, count in entry["counts"].items()},
            sources=entry["sources"] and int(entry["sources"]),
            design=[str(line) for line in entry["design"]],
            unbounded=Cost.from_entry(entry),
            issued=Cost.from_entry(issued) if issued else None,
            share_bounded=_number(issued["share_bounded"] if issued else None),
            cllr_min=_number(entry.get("cllr_min")),
            eer=_number(entry.get("eer")),
            bits_lost=_number(entry.get("bits_lost", entry.get("cllr_cal"))),
            misled={str(own["class"]): int(own["count"]) for own in entry.get("misleading", ())},
            verdicts=[
                Verdict(str(own["criterion"]), "", _number(own["value"]), bool(own["passed"]))
                for own in entry["requirements"]
            ],
            warnings=[(str(own["code"]), str(own["finding"])) for own in notices],
        )

    @property
    def cost(self) -> Cost:
        """That of the LRs as issued, where it was measured."""
        return self.issued or self.unbounded


def _number(value: Any) -> float:
    return math.nan if value is None else float(value)
