"""What a saved model keeps of its validation: the findings, and a few of the held-out trials."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evidstat.core.doubts import Overruled
from evidstat.core.weighting import in_proportion
from evidstat.validation.bootstrap import NO_INTERVAL, Interval
from evidstat.validation.criteria import Verdict
from evidstat.validation.misleading import Misled
from evidstat.validation.performance import Performance
from evidstat.validation.questions.bands import Band, facing
from evidstat.validation.totals import Sample

MOST_TRIALS_A_CLASS = 500
_LEAST_TRIALS_A_CLASS = 20
_MOST_VALUES = 100_000


@dataclass(frozen=True)
class Cost:
    """A Cllr and its 95% interval."""

    value: float
    interval: Interval

    @classmethod
    def of(cls, performance: Performance) -> "Cost":
        return cls(performance["cllr"], performance.interval("cllr"))

    @classmethod
    def read(cls, figures: Mapping[str, Any]) -> "Cost":
        """From the JSON of some figures."""
        low, high = map(as_number, figures.get("cllr_ci") or NO_INTERVAL)
        return cls(as_number(figures["cllr"]), (low, high))


@dataclass(frozen=True)
class MixedCases:
    """What `compare` found of some other cases: the cost as issued, and the errors of each class."""

    most_sources: int
    most_fragments: int
    cost: Cost
    misled: dict[str, Misled]


@dataclass(frozen=True)
class MetLevel:
    """A value that some of the validation's trials had and, if many did, their cost and errors."""

    name: str
    cost: Cost | None
    misled: dict[str, Misled]


@dataclass(frozen=True)
class MetCondition:
    """A column with few levels that the model does not use, and whether its LRs `differ` between them."""

    column: str
    levels: list[MetLevel]
    differ: bool


@dataclass(frozen=True)
class ValidationRecord:
    """The held-out figures. What an older file lacks is None, NaN or empty."""

    counts: dict[str, int]
    sources: int | None
    effective_sources: int | None
    sources_by_column: dict[str, int]  # if they are of two kinds
    one_source_class: str | None  # that of just the trials whose two sources were the same
    worst_log10: float  # the strongest misleading LR that was issued
    bounds_count: str  # "sources" or "trials"
    design: list[str]
    unbounded: Cost
    issued: Cost | None
    share_bounded: float
    cllr_min: float
    eer: float
    bits_lost: float  # to miscalibration
    misled: dict[str, Misled]  # by class, the trials on which another was favoured
    verdicts: list[Verdict]
    warnings: list[tuple[str, str]]  # each one's code, or "", and what it says
    overruled: list[Overruled]
    by_replicates: dict[tuple[int, int], Cost]  # before any limits
    mixed_cases: MixedCases | None
    one_row: MixedCases | None  # the comparisons with one recovered row
    conditions: list[MetCondition]
    pair: list[str]  # the classes that the bands are of
    bands: list[Band]
    issued_bands: list[Band]

    def bands_for(self, classes: Sequence[object], unbounded: bool) -> list[Band]:
        """Those of the LR of the first class to the second, if the validation has them."""
        return facing(self.bands if unbounded else self.issued_bands, self.pair, classes)

    @property
    def cost(self) -> Cost:
        """That of the LRs as issued, where it was measured."""
        return self.issued or self.unbounded


def as_number(value: Any) -> float:
    """A figure of strict JSON, in which an undefined one is null."""
    return math.nan if value is None else float(value)


def thinned(sample: Sample) -> Sample | None:
    """Trials at even steps from each class's worst to its best. Very many classes keep none."""
    evidence, count = sample.evidence, len(sample.counts)
    most = min(MOST_TRIALS_A_CLASS, _MOST_VALUES // (count * (count - 1)))
    if most < _LEAST_TRIALS_A_CLASS:
        return None
    kept = []
    for code in range(count):
        rows = np.flatnonzero(sample.codes == code)
        logs = evidence[rows].log_likelihoods
        rows = rows[np.argsort(logs[:, code] - np.delete(logs, code, axis=1).max(axis=1))]
        steps = np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)
        if sample.frequencies is not None:
            steps = in_proportion(sample.frequencies[rows], len(steps))
        kept.append(rows[steps])
    return replace(sample[np.concatenate(kept)], weighting=None)
