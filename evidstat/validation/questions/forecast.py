"""How many sources do I need? What a larger validation would probably show, from halves of this one.

A figure varies between random halves of the n sources about as much as it does between studies of n.
A study that grows to N keeps those n, so it moves by that much times √(1 - n/N).
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray, class_means
from evidstat.core.logit import balancing_weights
from evidstat.core.sources import Sources, covariance_of_sum
from evidstat.core.weighting import as_effective_trials
from evidstat.metrics.bounds import elub_of
from evidstat.metrics.shared_sources import effective_sizes
from evidstat.validation.assessment import Assessment
from evidstat.validation.bootstrap import Interval
from evidstat.validation.criteria import Criterion
from evidstat.validation.performance import Performance, measure_some
from evidstat.validation.totals import Sample

LEAST_SOURCES, LEAST_ERRORS = 10, 5
_HALVES, _LEAST_HALVES, _MOST_WORK = 200, 30, 1e7  # the work is the trials times the halves
_RANGE = 2.5, 97.5  # percentiles
_GROWTHS = 1.25, 1.5, 2, 2.5, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100
_BOUNDS = "issued_lower", "issued_upper", "elub_lower", "elub_upper"

Figures = dict[str, Any]  # each a number, or an array with one for each half


@dataclass(frozen=True)
class Forecast:
    """What so many sources would show. Each range holds 95% of the outcomes that were simulated.

    Attributes
    ----------
    cllr_interval, bounds_log10 : If the new sources behaved just as those at hand did.
    width : The range of the width of Cllr's interval.
    lower_log10, upper_log10 : The ranges of the two bounds.
    chances, chance : That of meeting each criterion, and that of meeting all.
    """

    sources: int
    cllr_interval: Interval
    bounds_log10: Interval
    width: Interval
    lower_log10: Interval
    upper_log10: Interval
    chances: dict[str, float]
    chance: float

    def to_dict(self) -> dict[str, Any]:
        return {
            "sources": self.sources,
            "cllr_ci": self.cllr_interval,
            "cllr_ci_width": self.width,
            "bounds_log10": self.bounds_log10,
            "bounds_log10_ranges": [self.lower_log10, self.upper_log10],
            "pass_chance": self.chance,
            "pass_chances": self.chances,
        }


@dataclass(frozen=True)
class _Study:
    """Some trials, and the sources that they are of."""

    sample: Sample
    sources: Sources
    pair: Sequence[str]
    counts_sources: bool  # in its issued bounds

    def half(self, rng: np.random.Generator) -> tuple["_Study", IntArray]:
        is_in = rng.permutation(self.sources.count) < self.sources.count // 2
        rows = np.flatnonzero(is_in[self.sources.a] & is_in[self.sources.b])
        return replace(self, sample=self.sample[rows], sources=self.sources[rows]), rows

    @cached_property
    def powers(self) -> FloatArray:
        """How each class's trials grow with the sources. A new one can be compared with all the others."""
        across = (self.sources.a != self.sources.b)[:, None].astype(float)
        return 1.0 + (class_means(across, self.sample.codes, len(self.sample.counts))[:, 0] > 0.5)

    @cached_property
    def _variances(self) -> tuple[float, float]:
        """The parts of Cllr's variance that come from single sources, and from pairs of two."""
        sample, codes = self.sample, self.sample.codes.astype(np.intp)
        losses = sample.losses() * (1 if sample.weights is None else sample.weights)
        terms = losses - class_means(losses[:, None], codes, len(sample.counts))[codes, 0]
        terms *= balancing_weights(codes, len(sample.counts)) * self.sources.leverage(codes)
        low, high, pair = self.sources.pairs
        of_pairs = float(np.sum(np.bincount(pair, terms)[low != high] ** 2))
        whole = covariance_of_sum(terms[:, None], self.sources)[0, 0]
        return max(whole - of_pairs, 0.0), of_pairs

    def relative_error(self, ratio: float) -> float:
        """Cllr's resampled standard error, as a share of it, with so many times the sources.

        The pairs grow as the square of the sources, and resampling counts their part three times.
        """
        of_sources, of_pairs = self._variances
        error = math.sqrt(of_sources / ratio + 3 * of_pairs / ratio**2)
        return max(error / max(self.sample.cllr, 1e-300), 1e-12)

    @cached_property
    def _of_pair(self) -> tuple[Sample, FloatArray]:
        """The pair's trials, and what each class is worth to the bounds."""
        sample, rows = self.sample.of_pair(self.pair)
        worth: FloatArray = np.ones(len(sample.codes))
        worth = (
            worth if sample.weights is None else as_effective_trials(sample.weights, sample.codes)
        )
        logs = np.column_stack([sample.evidence.log_ratios, np.zeros(len(worth))])
        return sample, effective_sizes(logs, sample.codes, worth, self.sources[rows])[
            [0, 1], [1, 0]
        ]

    def bounds(self, growth: FloatArray) -> dict[str, float]:
        """The bounds, if each class had so many times its trials at the same rates of error."""
        (sample, worth), classes = self._of_pair, self.sample.evidence.classes
        growth = growth[[classes.index(name) for name in self.pair]]
        published = elub_of(sample.pair, tuple(growth * sample.pair.totals))
        issued = elub_of(sample.pair, tuple(growth * worth)) if self.counts_sources else published
        return dict(zip(_BOUNDS, (*issued, *published), strict=True))


class Forecaster:
    """Forecasts from one system's held-out trials, for these criteria."""

    def __init__(self, whole: Assessment, criteria: Sequence[Criterion]) -> None:
        assert whole.sources is not None
        self.whole, self.criteria, self.count = whole, criteria, whole.sources.count
        self.study = _Study(
            whole.sample, whole.sources, whole.pair, whole.bounds_count == "sources"
        )

    @property
    def obstacle(self) -> str:
        """Why there can be no forecast, if there cannot."""
        if self.study.sources.crossed:
            return "the sources are of two kinds"
        if self.count < LEAST_SOURCES:
            return f"there are under {LEAST_SOURCES} sources"
        if not np.isfinite(self.whole.performance.interval("cllr")).all():
            return "Cllr has no interval"
        pair = self.whole.sample.of_pair(self.whole.pair)[0].pair
        wrong = (
            pair.targets.searchsorted(0.0),
            len(pair.nontargets) - pair.nontargets.searchsorted(0.0, "right"),
        )
        errors = np.maximum(wrong, pair.eer * np.array([len(pair.targets), len(pair.nontargets)]))
        if errors.min() < LEAST_ERRORS - 0.5:
            return f"under {LEAST_ERRORS} trials of one class misled, and that is too few errors"
        return ""

    def at(self, sources: int) -> Forecast:
        central = self._figures(sources, {})
        varied = self._figures(sources, self._departures(sources))
        performance = self._grown(sources)
        met = {
            criterion.text: criterion.holds_each(varied[criterion.measure])
            & (not criterion.shortfall(performance))
            for criterion in self.criteria
        }
        chances = {text: float(np.mean(passes)) for text, passes in met.items()}
        every = np.broadcast_arrays(*met.values()) if met else np.nan

        def likely(values: FloatArray) -> Interval:
            low, high = np.percentile(values, _RANGE).tolist()
            return low, high

        return Forecast(
            sources,
            (central["cllr_lower"], central["cllr_upper"]),
            (central["issued_lower"], central["issued_upper"]),
            likely(varied["cllr_upper"] - varied["cllr_lower"]),
            likely(varied["issued_lower"]),
            likely(varied["issued_upper"]),
            chances,
            float(np.mean(np.all(every, axis=0))) if met else math.nan,
        )

    def sources_to_meet(self, criterion: Criterion) -> int | None:
        """About how many would meet a criterion, if they behaved as these did, and if any number would."""
        if self.study.sources.crossed:
            return None
        for growth in _GROWTHS:
            sources = int(float(f"{growth * self.count:.2g}"))
            value = self._figures(sources, {})[criterion.measure]
            if (
                sources > self.count
                and criterion.holds(value)
                and not criterion.shortfall(self._grown(sources))
            ):
                return sources
        return None

    def _grown(self, sources: int) -> Performance:
        now, ratio = self.whole.overall, sources / self.count
        counts = np.round(now.counts * ratio**self.study.powers).astype(int).tolist()
        return replace(now, counts=counts, searches=round(now.searches * ratio))

    def _figures(self, sources: int, departures: Mapping[str, FloatArray]) -> Figures:
        """The figures at so many sources, each moved by any departures."""
        from scipy.special import stdtrit

        now, ratio, study = self.whole.overall, sources / self.count, self.study
        figures: Figures = {key: now[key] for key in now.estimates}
        bounds = study.bounds(ratio**study.powers)
        if len(now.counts) > 2 and (present := self.whole.range_log10(*study.pair)):
            # A pair's bounds also heed the other classes.
            alone = study.bounds(np.ones(len(now.counts)))
            bounds |= {
                key: bounds[key] + end - alone[key]
                for key, end in zip(_BOUNDS, present, strict=False)
            }
        figures |= bounds
        for key in departures.keys() & figures.keys() - {"cllr"}:
            figures[key] = figures[key] + departures[key]
        for low, high in (_BOUNDS[:2], _BOUNDS[2:]):
            figures[low], figures[high] = (
                np.minimum(figures[low], 0.0),
                np.maximum(figures[high], 0.0),
            )
        units = max(study.sources.effective(study.sample.codes, study.sample.weights), 3)
        narrowing = stdtrit(max(units * ratio, 2) - 1, 0.975) / stdtrit(units - 1, 0.975)
        narrowing *= study.relative_error(ratio) / study.relative_error(1)
        narrowing = narrowing * np.exp(departures.get("relative_error", 0.0))
        figures["cllr"] = now["cllr"] * np.exp(departures.get("cllr", 0.0))
        for key, end in zip(("cllr_lower", "cllr_upper"), now.interval("cllr"), strict=True):
            figures[key] = figures["cllr"] * (end / max(now["cllr"], 1e-300)) ** narrowing
        return figures

    def _departures(self, sources: int) -> dict[str, FloatArray]:
        """How far each figure may move from its central forecast. Those of Cllr and its error are logs."""
        growth, ratio = sources / (self.count // 2), sources / self.count
        rows = [
            figures
            | half.bounds(growth**self.study.powers)
            | {"relative_error": math.log(half.relative_error(growth))}
            for half, figures in self._halves
        ]
        found = {key: np.array([row[key] for row in rows]) for key in rows[0]}
        spread = math.sqrt(abs(1 - 1 / ratio))
        return {key: spread * (values - np.median(values)) for key, values in found.items()}

    @cached_property
    def _halves(self) -> list[tuple[_Study, Figures]]:
        return list(self._measured_halves())

    def _measured_halves(self) -> Iterator[tuple[_Study, Figures]]:
        setting, issued = replace(self.whole.performance.setting, replicates=0), self.whole.issued
        keys = {criterion.measure for criterion in self.criteria} - {"cllr", *_BOUNDS}
        rng = np.random.default_rng([setting.seed, 4])
        for _ in range(
            int(np.clip(_MOST_WORK // len(self.study.sample.codes), _LEAST_HALVES, _HALVES))
        ):
            study, rows = self.study.half(rng)
            if len(rows) and study.sample.counts.all():
                measured = measure_some(study.sample, None, setting, ["cllr", *keys])
                figures = {key: measured[key] for key in measured.estimates}
                figures["cllr"] = math.log(max(figures["cllr"], 1e-12))
                if issued and "cllr_issued" in keys:
                    figures["cllr_issued"] = issued.sample[rows].cllr
                yield study, figures
