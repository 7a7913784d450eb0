"""How a command measures evidence about its trials: the setting, the weights and the conditions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evidstat.core.arrays import BoolArray, IntArray
from evidstat.core.errors import InputError, quoted
from evidstat.core.notices import Notice, note, warning
from evidstat.core.weighting import Weighting
from evidstat.evidence import Evidence
from evidstat.frozen.sides import Sides, campaign_weights
from evidstat.io.limits import Limits
from evidstat.io.reading import Names, as_names
from evidstat.io.trials import Trials
from evidstat.metrics.campaigns import campaign_named
from evidstat.metrics.operating import operating_points
from evidstat.validation.assessment import A_DCFS, Assessment, assess
from evidstat.validation.criteria import Criterion
from evidstat.validation.identification import Identification
from evidstat.validation.measures import measures_for
from evidstat.validation.misleading import trials_to_show
from evidstat.validation.performance import measure_some
from evidstat.validation.progress import Progress, tracked
from evidstat.validation.setting import Setting, Threshold
from evidstat.validation.totals import Sample
from evidstat.workflows.options import CostOptions, CriteriaOptions
from evidstat.workflows.steps.campaign import campaign_lines, campaign_notices, with_campaign_of
from evidstat.workflows.steps.pooling import Pooling
from evidstat.workflows.steps.questions import check_questions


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
    tandem: "Measurer | None" = None  # of the target against a campaign's weighted classes
    sides: Sides | None = None

    @classmethod
    def of(
        cls,
        options: CriteriaOptions,
        pooling: Pooling,
        setting: Setting,
        has_model: bool,
    ) -> "Measurer":
        trials, given, spoof = pooling.trials, pooling.given, pooling.spoof_class
        limits = options.reading().limits
        check_questions(options, trials)
        setting = with_campaign_of(given, setting)
        if spoof:
            setting = replace(setting, spoof_class=[spoof])
        elif setting.asv_rates and pooling.rows:
            cause = "The t-DCF needs one class of spoofs."
            raise InputError(cause, "Name it with `--nontarget`.", option="nontarget")
        tandem = _tandem(options, trials, setting)
        return cls(
            trials,
            setting,
            parse_criteria(
                options.require, setting, len(trials.classes), has_model, tandem=bool(tandem)
            ),
            pooling.rows | trials.condition_rows(limits),
            _weighting(pooling, limits),
            given.codes == given.classes.index(spoof) if spoof else None,
            [
                *campaign_notices(setting, trials.roles),
                *_tandem_notices(setting, trials),
                *_too_few(setting, trials),
                *_about_searches(trials),
            ],
            tandem,
            pooling.sides,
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

    def assess(self, evidence: Evidence, threshold: Threshold | None = None) -> Assessment:
        trials = self.trials
        setting = replace(self.setting, decisions=[threshold] if threshold else [])
        found = assess(self.sample(evidence), trials.sources, self.conditions, setting)
        if (tandem := self.tandem) and tandem.sides:
            weighed = tandem.sample(
                Evidence.from_llr(tandem.sides.llr(evidence), tandem.trials.classes)
            )
            found = replace(
                found, tandem=measure_some(weighed, trials.sources, tandem.setting, A_DCFS)
            )
        if trials.traces is not None:
            llr = evidence.llr(*trials.classes)
            searches = Identification.of(llr, trials.codes, trials.traces, trials.sources)
            found = replace(found, identification=searches)
        return found

    def assess_each(
        self,
        evidence: Mapping[str, Evidence],
        progress: Progress,
        thresholds: Mapping[str, Threshold] | None = None,
    ) -> dict[str, Assessment]:
        systems = tracked(evidence.items(), len(evidence), "Measuring", progress)
        return {name: self.assess(system, (thresholds or {}).get(name)) for name, system in systems}

    @property
    def resampling(self) -> str:
        """How the intervals are made, in a few words."""
        if not self.setting.replicates:
            return "no intervals"
        return f"intervals resample {'sources' if self.trials.sources else 'trials'}"

    @property
    def design(self) -> list[str]:
        lines = campaign_lines(self.setting, self.tandem.sides if self.tandem else self.sides)
        if self.trials.roles.equalise and self.weighting:
            columns = ":".join(self.trials.roles.equalise)
            lines.append(
                f"Equalised: the {self.weighting.partitions} partitions by {columns} weigh equally"
            )
        return lines


def has_own_points(options: CostOptions) -> bool:
    given = options.p_target, options.c_miss, options.c_fa
    return any(value is not None and np.size(value) for value in given)


def setting_of(options: CostOptions, classes: int) -> Setting:
    given = (options.p_target, options.c_miss, options.c_fa)
    campaign = campaign_named(options.preset)
    if campaign and has_own_points(options):
        raise InputError(
            "Give `--preset`, or `--p-target` with its costs, but not both.", option="preset"
        )
    points = campaign.points if campaign else operating_points(classes, *given)
    return Setting(points, options.bootstrap, options.seed, campaign=campaign)


def parse_criteria(
    require: Names,
    setting: Setting,
    classes: int,
    has_model: bool,
    streamed: bool = False,
    tandem: bool = False,
) -> list[Criterion]:
    known = [
        measure
        for measure in measures_for(classes)
        if (measure.streamable or not streamed) and (not measure.at or getattr(setting, measure.at))
        if has_model or not measure.of_model
    ]
    known += [measure for measure in measures_for(2) if tandem and measure.key in A_DCFS]
    return [Criterion.parse(text, known) for text in as_names(require)]


def _tandem(options: CriteriaOptions, trials: Trials, setting: Setting) -> Measurer | None:
    """Evidence of three classes is also measured as the one LR that a campaign would be sent."""
    if not (weights := campaign_weights(setting.campaign, trials.classes, trials.target)):
        return None
    unpooled = replace(trials, roles=replace(trials.roles, by=(), crossings=()))
    return Measurer.of(
        replace(options, require=None), Pooling.of(unpooled, weights), setting, False
    )


def _about_searches(trials: Trials) -> Iterator[Notice]:
    if trials.traces is not None and any(
        notice.code == "rows-dropped" for notice in trials.notices
    ):
        yield warning(
            "search-lacks-rows",
            "A search whose mate was dropped counts as having none, which flatters the rates by rank.",
            "To count a failed comparison as a miss, pass `--failures reject`.",
        )


def _too_few(setting: Setting, trials: Trials) -> Iterator[Notice]:
    nontargets = trials.counts[trials.classes[-1]]
    for rate in setting.false_alarms:
        if rate > 0 and nontargets < trials_to_show(rate):
            yield warning(
                "rate-not-shown",
                f"{nontargets:,} non-targets are too few to show a false-alarm rate of {100 * rate:g}%, "
                f"which needs {trials_to_show(rate):,}. The miss rate there may be far too low.",
            )


def _tandem_notices(setting: Setting, trials: Trials) -> Iterator[Notice]:
    if setting.asv_rates:
        bona_fide, spoof = trials.classes
        if not setting.spoof_class and (bona_fide, spoof) != ("bonafide", "spoof"):
            text = (
                f"The t-DCF takes {quoted(bona_fide)} as bona fide, and {quoted(spoof)} as spoofed."
            )
            if any(notice.code == "classes-left-out" for notice in trials.notices):
                cure = (
                    "Officially, non-targets are bona fide too. For that, leave out `--nontarget`."
                )
                yield warning("t-dcf-sides", text, cure)
            else:
                yield note("t-dcf-sides", text)


def _weighting(pooling: Pooling, limits: Limits) -> Weighting | None:
    trials, shares = pooling.trials, pooling.shares
    if shares is None and not trials.roles.equalise and trials.frequencies is None:
        return None
    partition: IntArray = np.zeros(len(trials.codes), dtype=np.intp)
    if trials.roles.equalise:
        partition = trials.cells(trials.roles.equalise, "`--equalise`", limits)[0]
    if shares is None:
        count = len(trials.classes)
        weighting = Weighting.of(trials.codes, partition, np.ones(count), np.arange(count))
    else:
        sides = np.array([name != trials.target for name in pooling.given.classes], dtype=np.intp)
        weighting = Weighting.of(pooling.given.codes, partition, shares, sides)
    return replace(weighting, frequencies=trials.frequencies)
