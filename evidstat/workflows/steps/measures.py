"""How a command measures evidence about its trials: the setting, the weights and the conditions."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evidstat.core.arrays import BoolArray, IntArray, as_floats
from evidstat.core.errors import InputError, quoted
from evidstat.core.notices import Notice, note
from evidstat.core.weighting import Weighting
from evidstat.evidence import Evidence
from evidstat.io.limits import Limits
from evidstat.io.reading import Names, as_names
from evidstat.io.trials import Trials
from evidstat.metrics.operating import EQUALISED_PRESETS, operating_points
from evidstat.metrics.steps import AsvRates
from evidstat.validation.assessment import Assessment, assess
from evidstat.validation.criteria import Criterion
from evidstat.validation.measures import measures_for
from evidstat.validation.progress import Progress, tracked
from evidstat.validation.setting import Setting
from evidstat.validation.totals import Sample
from evidstat.workflows.options import CostOptions, CriteriaOptions, EvaluateOptions
from evidstat.workflows.steps.pooling import Pooling


@dataclass(frozen=True)
class Measurer:
    """Measures evidence about some trials. It is made before any fit, so that a fault costs no time."""

    trials: Trials
    setting: Setting
    criteria: list[Criterion]
    conditions: Mapping[tuple[str, str], IntArray]
    weighting: Weighting | None
    spoofed: BoolArray | None
    notices: list[Notice]

    @classmethod
    def of(
        cls,
        options: CriteriaOptions,
        pooling: Pooling,
        setting: Setting,
        notices: Iterable[Notice],
        has_model: bool,
    ) -> "Measurer":
        trials, given, spoof = pooling.trials, pooling.given, pooling.spoof_class
        limits = options.reading().limits
        if spoof:
            setting = replace(setting, spoof_class=[spoof])
        elif setting.asv_rates and pooling.rows:
            cause = "--asv-rates needs one class of spoofs."
            raise InputError(cause, "Name it with --nontarget.", option="nontarget")
        return cls(
            trials,
            setting,
            parse_criteria(options.require, setting, len(trials.classes), has_model),
            pooling.rows | trials.condition_rows(limits),
            _weighting(pooling, limits),
            given.codes == given.classes.index(spoof) if spoof else None,
            [*notices, *_tandem_notices(setting, trials)],
        )

    def sample(self, evidence: Evidence) -> Sample:
        trials = self.trials
        return Sample(
            evidence, trials.codes, trials.target, self.weighting, self.spoofed, self._rank
        )

    @cached_property
    def _rank(self) -> IntArray | None:
        if self.trials.sources or not self.setting.replicates:
            return None
        rank = np.empty(len(self.trials.codes), dtype=np.intp)
        rank[self.trials.sorted_rows] = np.arange(len(rank))
        return rank

    def assess(self, evidence: Evidence) -> Assessment:
        return assess(self.sample(evidence), self.trials.sources, self.conditions, self.setting)

    def assess_each(
        self, evidence: Mapping[str, Evidence], progress: Progress
    ) -> dict[str, Assessment]:
        systems = tracked(evidence.items(), len(evidence), "Measuring", progress)
        return {name: self.assess(system) for name, system in systems}

    @property
    def resampling(self) -> str:
        """How the intervals are made, in a few words."""
        if not self.setting.replicates:
            return "no intervals"
        return f"intervals resample {'sources' if self.trials.sources else 'trials'}"

    @property
    def design(self) -> list[str]:
        if not (self.trials.roles.equalise and self.weighting):
            return []
        columns = ":".join(self.trials.roles.equalise)
        return [f"Equalised: the {self.weighting.partitions} partitions by {columns} weigh equally"]


def setting_of(options: CostOptions, classes: int) -> Setting:
    costs = options.c_miss, options.c_fa
    points = operating_points(classes, options.p_target, *costs, options.preset)
    return Setting(points, options.bootstrap, options.seed)


def detection_setting(options: EvaluateOptions, classes: int) -> Setting:
    """`setting_of`, with the measures that only `evaluate` offers."""
    setting = setting_of(options, classes)
    given, asv = options.at_false_alarm, options.asv_rates
    rates = [] if given is None else as_floats(given, "--at-false-alarm").ravel().tolist()
    if classes > 2 and (rates or asv is not None):
        cause = "--at-false-alarm and --asv-rates are for two classes."
        raise InputError(cause, "Choose two sides with --target and --nontarget.", option="target")
    asv_rates = [] if asv is None else [AsvRates.of(asv)]
    return replace(setting, false_alarms=rates, asv_rates=asv_rates)


def parse_criteria(
    require: Names, setting: Setting, classes: int, has_model: bool, streamed: bool = False
) -> list[Criterion]:
    known = [
        measure
        for measure in measures_for(classes)
        if (measure.streamable or not streamed) and (not measure.at or getattr(setting, measure.at))
        if has_model or not measure.of_model
    ]
    return [Criterion.parse(text, known) for text in as_names(require)]


def preset_notices(options: CostOptions) -> Iterator[Notice]:
    if options.preset in EQUALISED_PRESETS and not options.equalise:
        yield note(
            "not-equalised",
            f"These trials are pooled, but the official figure of {options.preset} is equalised "
            "over partitions such as gender.",
            "For that, name their columns with --equalise.",
        )


def _tandem_notices(setting: Setting, trials: Trials) -> Iterator[Notice]:
    if setting.asv_rates:
        target, spoof = trials.classes[0], (*setting.spoof_class, trials.classes[1])[0]
        text = f"The t-DCF takes {quoted(target)} as bona fide, and {quoted(spoof)} as spoofed."
        if (target, spoof) != ("bonafide", "spoof"):
            yield note("t-dcf-sides", text)


def _weighting(pooling: Pooling, limits: Limits) -> Weighting | None:
    trials, shares = pooling.trials, pooling.shares
    if shares is None and not trials.roles.equalise:
        return None
    partition: IntArray = np.zeros(len(trials.codes), dtype=np.intp)
    if trials.roles.equalise:
        partition = trials.cells(trials.roles.equalise, "--equalise", limits)[0]
    if shares is None:
        count = len(trials.classes)
        return Weighting.of(trials.codes, partition, np.ones(count), np.arange(count))
    sides = np.array([name != trials.target for name in pooling.given.classes], dtype=np.intp)
    return Weighting.of(pooling.given.codes, partition, shares, sides)
