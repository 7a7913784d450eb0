"""The measures of one set of trials, with their intervals."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from evidstat.core.sources import Sources
from evidstat.metrics.operating import OperatingPoint
from evidstat.validation.bootstrap import NO_INTERVAL, Bootstrap, Interval
from evidstat.validation.measures import Measure, Needs, measures_for
from evidstat.validation.totals import Sample, Totals


@dataclass(frozen=True)
class Setting:
    """How to measure: where to take the detection cost, and how to resample."""

    points: Sequence[OperatingPoint]
    replicates: int = 0
    seed: int = 0


@dataclass(frozen=True)
class Estimate:
    """A measure's value and its 95% interval; at one operating point, if it has one for each."""

    value: float
    interval: Interval = NO_INTERVAL


Estimates = dict[str, list[Estimate]]


@dataclass(frozen=True)
class Pair:
    """The measures of two classes, on their trials alone."""

    classes: tuple[str, str]
    cllr: float
    cllr_min: float
    eer: float


@dataclass(frozen=True)
class Performance:
    """The estimates of some trials, by the key of their `Measure`."""

    counts: list[int]
    pairs: list[Pair]
    points: Sequence[OperatingPoint]
    estimates: Estimates

    def __getitem__(self, key: str) -> float:
        """A measure, as the mean over the operating points. One that is missing is NaN."""
        values = [estimate.value for estimate in self.estimates.get(key, ())]
        return sum(values) / len(values) if values else math.nan

    def interval(self, key: str) -> Interval:
        return self.estimates[key][0].interval

    @property
    def two_classes(self) -> bool:
        return len(self.counts) == 2

    @property
    def measures(self) -> list[Measure]:
        return [m for m in measures_for(len(self.counts)) if m.key in self.estimates]

    def to_dict(self) -> dict[str, Any]:
        """The figures for JSON. Those of each operating point go in a list, `dcf` or `cavg`."""
        figures: dict[str, Any] = {}
        if self.two_classes:
            at_points, name = [asdict(point) for point in self.points], "dcf"
        else:
            at_points, name = [{"beta": point.beta} for point in self.points], "cavg"
        for measure in self.measures:
            key = measure.key if measure.json_key is None else measure.json_key
            places = figures.setdefault(name, at_points) if measure.per_point else [figures]
            for place, estimate in zip(places, self.estimates[measure.key], strict=True):
                place |= {key: estimate.value} if key else {}
                place |= {f"{key}_ci": estimate.interval} if measure.interval else {}
        if "elub_lower" in self.estimates:
            figures["elub_log10"] = self["elub_lower"], self["elub_upper"]
        return figures | {"pairs": [asdict(pair) for pair in self.pairs]}


def measure_sample(sample: Sample, sources: Sources | None, setting: Setting) -> Performance:
    """Every measure that needs only these trials. If a class has none, few are defined."""
    complete = bool(sample.counts.all())
    measures = [m for m in measures_for(len(sample.counts)) if complete or m.classes == "any"]
    estimates: Estimates = {}
    bootstrap = None
    if complete and setting.replicates:
        bootstrap = Bootstrap(sample, sources, setting.replicates, setting.seed)
    for needs, given in ((Needs.TOTALS, sample.totals(setting.points)), (Needs.TRIALS, sample)):
        own = [measure for measure in measures if measure.needs is needs]
        estimates |= estimate(own, given, setting.points)
        if bootstrap and (own := [measure for measure in own if measure.interval]):
            draws = bootstrap.totals(setting.points) if own[0].streamable else bootstrap.samples()
            estimates |= _with_intervals(own, estimates, bootstrap, draws, setting.points)
    pairs = [Pair(names, e.cllr, e.cllr_min, e.eer) for names, e in sample.pairs.items()]
    return Performance(sample.counts.tolist(), pairs, setting.points, estimates)


def measure_totals(
    totals: Totals, classes: tuple[str, str], points: Sequence[OperatingPoint]
) -> Performance:
    """The measures of two streamed classes. Those that need the trials are NaN."""
    measures = measures_for(2)
    estimates = estimate([m for m in measures if m.streamable], totals, points)
    for measure in (m for m in measures if m.needs is Needs.TRIALS):
        estimates[measure.key] = [Estimate(math.nan)] * (len(points) if measure.per_point else 1)
    pair = Pair(classes, *(estimates[key][0].value for key in ("cllr", "cllr_min", "eer")))
    return Performance(totals.counts.tolist(), [pair], points, estimates)


def estimate(
    measures: Iterable[Measure], given: Any, points: Sequence[OperatingPoint]
) -> Estimates:
    """Measures from what they need, with no intervals."""
    return {m.key: [Estimate(value) for value in _values(m, given, points)] for m in measures}


def _values(measure: Measure, given: Any, points: Sequence[OperatingPoint]) -> list[float]:
    if measure.per_point:
        return [float(measure.compute(given, point)) for point in points]
    return [float(measure.compute(given))]


def _with_intervals(
    measures: Sequence[Measure],
    estimates: Estimates,
    bootstrap: Bootstrap,
    draws: Iterable[Totals | Sample],
    points: Sequence[OperatingPoint],
) -> Estimates:
    replicates = [{m.key: _values(m, draw, points) for m in measures} for draw in draws]
    found: Estimates = {}
    for measure in measures:
        found[measure.key] = []
        for index, own in enumerate(estimates[measure.key]):
            values = np.array([replicate[measure.key][index] for replicate in replicates])
            interval = bootstrap.interval(own.value, values, measure.interval, measure.highest)
            found[measure.key].append(replace(own, interval=interval))
    return found
