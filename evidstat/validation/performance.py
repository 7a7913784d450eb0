"""The measures of one set of trials, with their intervals."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from evidstat.core.arrays import FloatArray
from evidstat.core.sources import Sources
from evidstat.metrics.many_pairs import pair_measures
from evidstat.metrics.operating import OperatingPoint
from evidstat.validation.bootstrap import NO_INTERVAL, Bootstrap, Interval
from evidstat.validation.measures import Measure, Needs, measures_for
from evidstat.validation.setting import Setting
from evidstat.validation.totals import Sample, Totals


@dataclass(frozen=True)
class Estimate:
    """A measure's value and its 95% interval; at one place, if it is taken `at` several."""

    value: float
    interval: Interval = NO_INTERVAL
    replicates: FloatArray | None = field(default=None, compare=False, repr=False)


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
    setting: Setting
    estimates: Estimates
    searches: int = 0  # those that have a mate, once they are measured

    def __getitem__(self, key: str) -> float:
        """A measure, as the mean over the operating points. One that is missing is NaN."""
        values = [estimate.value for estimate in self.estimates.get(key, ())]
        return sum(values) / len(values) if values else math.nan

    def interval(self, key: str) -> Interval:
        return self.estimates[key][0].interval

    @property
    def points(self) -> Sequence[OperatingPoint]:
        return self.setting.points

    @property
    def two_classes(self) -> bool:
        return len(self.counts) == 2

    @property
    def measures(self) -> list[Measure]:
        return [m for m in measures_for(len(self.counts)) if m.key in self.estimates]

    def to_dict(self) -> dict[str, Any]:
        """The figures for JSON. Those of each operating point or false-alarm rate go in a list."""
        figures: dict[str, Any] = {"a_dcf": None} if self.two_classes else {}
        lists: dict[str | None, tuple[str, list[dict[str, Any]]]] = {
            "points": ("dcf", [asdict(point) for point in self.points]),
            "false_alarms": (
                "at_false_alarm",
                [{"rate": rate} for rate in self.setting.false_alarms],
            ),
        }
        if not self.two_classes:
            lists["points"] = "cavg", [{"beta": point.beta} for point in self.points]
        for measure in self.measures:
            key = measure.key if measure.json_key is None else measure.json_key
            places = figures.setdefault(*lists[measure.at]) if measure.at in lists else [figures]
            if measure.at == "decisions":
                places = [
                    figures.setdefault(
                        "at_threshold", {"threshold": self.setting.decisions[0].value}
                    )
                ]
            for place, estimate in zip(places, self.estimates[measure.key], strict=True):
                place |= {key: estimate.value} if key else {}
                place |= {f"{key}_ci": estimate.interval} if measure.interval else {}
            if measure.at == "points" and measure.tables:
                figures[f"mean_{measure.key}"] = self[measure.key]
        if "t_dcf" in self.estimates:
            asv = self.setting.asv_rates[0]
            figures["t_dcf_year"] = asv.year
            figures["asv_rates"] = asv.miss, asv.false_alarm, asv.spoof_acceptance
        if "elub_lower" in self.estimates:
            figures["elub_log10"] = self["elub_lower"], self["elub_upper"]
        return figures | {"pairs": [vars(pair).copy() for pair in self.pairs]}


def measure_sample(sample: Sample, sources: Sources | None, setting: Setting) -> Performance:
    """Every measure that needs only these trials. If a class has none, few are defined."""
    figures = pair_measures(sample.pairs.values()).tolist()
    pairs = [Pair(names, *values) for names, values in zip(sample.pairs, figures, strict=True)]
    return replace(measure_some(sample, sources, setting), pairs=pairs)


def measure_some(
    sample: Sample, sources: Sources | None, setting: Setting, keys: Collection[str] = ()
) -> Performance:
    """`measure_sample` without the pairs and, if there are `keys`, for those measures alone."""
    complete = bool(sample.counts.all())
    measures = [m for m in measures_for(len(sample.counts)) if complete or m.classes == "any"]
    measures = [m for m in measures if m.key in keys or not keys]
    estimates: Estimates = {}
    bootstrap = None
    if complete and setting.replicates:
        bootstrap = Bootstrap(sample, sources, setting.replicates, setting.seed)
    for needs, given in ((Needs.TOTALS, sample.totals(setting)), (Needs.TRIALS, sample)):
        group = [measure for measure in measures if measure.needs is needs]
        estimates |= estimate(group, given, setting)
        if bootstrap and (group := [m for m in group if m.interval and m.key in estimates]):
            cllr_alone = [m.key for m in group] == ["cllr"]
            draws = (
                bootstrap.totals(setting, cllr_alone)
                if needs is Needs.TOTALS
                else bootstrap.samples()
            )
            estimates |= _with_intervals(group, estimates, bootstrap, draws, setting)
    return Performance(sample.counts.tolist(), [], setting, estimates)


def measure_totals(totals: Totals, classes: tuple[str, str], setting: Setting) -> Performance:
    """The measures of two streamed classes. Those that need the trials are NaN."""
    measures = measures_for(2)
    estimates = estimate([m for m in measures if m.needs is Needs.TOTALS], totals, setting)
    for measure in (m for m in measures if m.needs is Needs.TRIALS):
        if places := _places(measure, setting):
            estimates[measure.key] = [Estimate(math.nan)] * len(places)
    pair = Pair(classes, *(estimates[key][0].value for key in ("cllr", "cllr_min", "eer")))
    return Performance(totals.counts.tolist(), [pair], setting, estimates)


def estimate(measures: Iterable[Measure], given: Any, setting: Setting) -> Estimates:
    """Measures from what they need, with no intervals."""
    found = {m.key: [Estimate(value) for value in _values(m, given, setting)] for m in measures}
    return {key: values for key, values in found.items() if values}


def _places(measure: Measure, setting: Setting) -> list[tuple[Any, ...]]:
    """The further arguments of `compute`, for each of the measure's values."""
    return [(place,) for place in getattr(setting, measure.at)] if measure.at else [()]


def _values(measure: Measure, given: Any, setting: Setting) -> list[float]:
    return [float(measure.compute(given, *place)) for place in _places(measure, setting)]


def _with_intervals(
    measures: Sequence[Measure],
    estimates: Estimates,
    bootstrap: Bootstrap,
    draws: Iterable[Totals | Sample],
    setting: Setting,
) -> Estimates:
    replicates = [{m.key: _values(m, draw, setting) for m in measures} for draw in draws]
    found: Estimates = {}
    for measure in measures:
        found[measure.key] = []
        for index, point in enumerate(estimates[measure.key]):
            values = np.array([replicate[measure.key][index] for replicate in replicates])
            interval = bootstrap.interval(point.value, values, measure.interval, measure.highest)
            found[measure.key].append(Estimate(point.value, interval, values))
    return found
