"""What a case report says of its model's validation, in words that a court can read."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from evidstat.case.wording.about import About, english
from evidstat.case.wording.propositions import Wording
from evidstat.core.errors import InputError
from evidstat.frozen.comparer import MeasurementModel
from evidstat.frozen.drift import DRIFTED, HOLDS
from evidstat.frozen.later_check import LaterCheck
from evidstat.frozen.model import FrozenModel
from evidstat.frozen.validation_record import (
    Cost,
    MetCondition,
    MetLevel,
    MixedCases,
    ValidationRecord,
)
from evidstat.report.document.page import Facts
from evidstat.report.document.text import shorten
from evidstat.validation.criteria import Criterion, Verdict
from evidstat.validation.measures import MEASURES
from evidstat.validation.misleading import Misled
from evidstat.validation.questions.bands import Band

_MOST_CLASSES = 6  # this keeps a report short
_MOST_VALUES = 12
_RELATIONS = {"<": "under", "<=": "at_most", ">": "over", ">=": "at_least"}
_NAMING_A_VALUE = "wild-measurement", "wild-score", "lr-refuted"

Levels = Sequence[tuple[MetCondition, MetLevel]]  # those of the case that the validation met


@dataclass(frozen=True)
class ValidationFacts:
    model: FrozenModel
    wording: Wording
    unbounded: bool = False
    later_check: LaterCheck | None = None

    def tests(self, levels: Levels, has_fragments: bool) -> Iterator[str]:
        """For the statement: how often the method misled, and the worst that is known of it."""
        model, about, say = self.model, self.about, self.say
        if (record := model.record) is None:
            return
        yield say("tested", count=about.count(sum(record.counts.values())))
        yield say("dated", date=model.date) if model.date else say("undated")
        if errors := self._errors(record.misled):
            yield say("tested_misled", errors=errors)
        for condition, level in levels:
            if errors := self._errors(level.misled):
                names = {"column": about.name(condition.column), "level": shorten(level.name, 40)}
                yield say("tested_level", errors=errors, **names)
        if record.worst_log10 > 0:
            yield say("worst", lr=self.wording.lr(record.worst_log10))
        if has_fragments and (mixed := record.mixed_cases):
            count = about.count(sum(each.trials for each in mixed.misled.values()))
            yield about.say("whole_case", "tested_mixed", count=count)
            yield self._mixed_misled(mixed)
        if isinstance(model, MeasurementModel) and model.option("recovered") is None:
            yield about.say("measurements", "halves")
        if (check := self.later_check) and check.cost:
            yield say("checked", count=about.count(check.trials))
            yield say("checked_on", date=check.date) if check.date else say("undated")
            yield from self._check_verdict(check)

    def setting(self) -> Facts:
        """For the statement: what the validation covers, and where it is weak."""
        model, about, say = self.model, self.about, self.say
        for key in ("population", "conditions"):
            yield say(f"{key}_label"), about.text(key) or say("not_stated")
        if isinstance(model, MeasurementModel) and (within := model.comparer.within):
            measured = partial(about.say, "measurements")
            yield (
                measured("within"),
                measured("within_value", columns=about.few(list(map(about.name, within)))),
            )
        if scope := "; ".join(self._scope()):
            yield say("scope"), scope
        yield say("grounds_label"), about.text("grounds") or say("not_stated")
        if model.record and (weaknesses := dict.fromkeys(self._weaknesses(model.record))):
            yield say("validation_warnings"), " ".join(weaknesses)

    def of(
        self,
        has_fragments: bool,
        has_one_row: bool,
        levels: Levels,
        log10_lrs: Sequence[float],
    ) -> Facts:
        """For the annex. The bands are of single comparisons, so an LR of fragments cites none."""
        model, about, say = self.model, self.about, self.say
        yield say("method"), about.method(model.method_name)
        if isinstance(model, MeasurementModel):
            comparer = model.comparer
            first, second = comparer.usual_replicates()
            key = (
                "replicates_by_size" if comparer.replicates_by_role is None else "replicates_value"
            )
            usual = about.say("measurements", key, first=first, second=second)
            yield about.say("measurements", "replicates"), usual
        if met := [
            self._values("scope_is", c.column, [x.name for x in c.levels])
            for c in model.conditions_met
        ]:
            yield say("levels"), "; ".join(met)
        yield say("source_label"), about.text("source") or say("source_meaning")
        if model.record:
            yield from self._figures(model.record)
            for condition, level in levels:
                if level.cost:
                    label = say(
                        "level", column=about.name(condition.column), level=shorten(level.name, 40)
                    )
                    yield label, self._part(level.cost, level.misled)
            if has_fragments and (mixed := model.record.mixed_cases):
                yield about.say("whole_case", "mixed"), " ".join(self._mixed(mixed))
            if has_one_row and (one_row := model.record.one_row):
                yield about.say("measurements", "one_row"), self._part(one_row.cost, one_row.misled)
            bands = model.record.bands_for(self.wording.sides.classes, self.unbounded)
            cited = [
                band for band in bands if any(map(band.holds, log10_lrs)) and not has_fragments
            ]
            for band in cited[:_MOST_CLASSES]:
                yield say("band"), " ".join(filter(None, self._band(band)))
        if ranges := self.few(list(self._ranges())):
            basis = f". {say(f'range_{model.bounds_count}')}" if model.record else ""
            yield say("range"), ranges + basis
        if (check := self.later_check) and check.cost:
            yield say("check"), " ".join(self._check(check, check.cost))

    @property
    def about(self) -> About:
        return self.wording.about

    def say(self, key: str, **values: object) -> str:
        return self.about.say("report", key, **values)

    def few(self, parts: list[str]) -> str:
        return self.about.few(parts, "; ", _MOST_CLASSES)

    def scope(self) -> str:
        return "; ".join(self._scope()) or self.say("no_scope")

    def criteria_met(self) -> list[str]:
        verdicts = record.verdicts if (record := self.model.record) else []
        return [self._criterion(verdict) for verdict in verdicts if verdict.passed]

    def _weaknesses(self, record: ValidationRecord) -> Iterator[str]:
        reasons = {doubt.code: doubt.reason.removesuffix(".") for doubt in record.overruled}
        for code, text in record.warnings:
            despite = [self.say("despite", reason=reasons[code])] if code in reasons else []
            recorded = [self.say("recorded", text=text)] if code in _NAMING_A_VALUE else []
            yield " ".join([self.about.warning(code, text), *recorded, *despite])

    def _scope(self) -> Iterator[str]:
        about, scope = self.about, self.model.scope
        for clause in scope.clauses:
            if len(clause.values) > _MOST_VALUES and not clause.negated:
                yield self.say(
                    "scope_is_among", column=about.name(clause.column), count=len(clause.values)
                )
            else:
                yield self._values(
                    "scope_is_not" if clause.negated else "scope_is", clause.column, clause.values
                )
        for name, ends in scope.ranges.items():
            low, high = map(about.figure, ends)
            yield self.say("scope_range", column=about.name(name), low=low, high=high)

    def _values(self, key: str, column: str, values: Sequence[str]) -> str:
        either = shorten(f" {self.about.say('statement', 'or')} ".join(values), 300)
        return self.say(key, column=self.about.name(column), values=either)

    def _figures(self, record: ValidationRecord) -> Facts:
        say, wording = self.say, self.wording
        weighed = wording.sides.classes
        labels = {str(label): label for label in (*weighed, *wording.classes)}
        parts = [
            f"{wording.name(label)}: {self.about.count(record.counts[text])}"
            for text, label in labels.items()
            if text in record.counts
        ]
        yield say("trials"), f"{self.about.count(sum(record.counts.values()))} ({self.few(parts)})"
        sources = self.about.count(record.sources) if record.sources else say("unknown")
        if record.effective_sources not in (None, record.sources):
            sources = say(
                "effective",
                count=sources,
                effective=self.about.count(record.effective_sources or 0),
            )
        by_column = (
            f"{self.about.name(k)}: {self.about.count(n)}"
            for k, n in record.sources_by_column.items()
        )
        yield say("sources"), "; ".join(by_column) or sources
        yield say("date_label"), self.model.date or say("unknown")
        yield say("cost"), " ".join(self._cost(record))
        measured = partial(self.about.say, "measurements")
        costs = [
            measured("design_cost", first=first, second=second, cllr=self._bits(cost.value))
            for (first, second), cost in record.by_replicates.items()
        ]
        if len(costs) > 1:
            yield measured("by_replicates"), f"{'; '.join(costs)}. {say('cost_unbounded')}"
        misled = [
            self._misled(record.misled[str(label)], wording.kind(label))
            for label in weighed
            if str(label) in record.misled
        ]
        yield say("misled" if len(labels) == 2 else "confused"), self.few(misled) or say("unknown")
        if record.worst_log10 > 0:
            yield say("worst_label"), self.wording.lr(record.worst_log10)
        yield say("criteria"), "; ".join(self.criteria_met()) or say("no_criteria")

    def _cost(self, record: ValidationRecord) -> Iterator[str]:
        cost = record.unbounded if self.unbounded else record.cost
        classes = len(record.counts)
        neutral = self.about.figure(math.log2(classes), 4)
        yield self.say("cost_value", cllr=self._bits(cost.value), neutral=neutral)
        yield from self._interval(cost)
        if cost is record.unbounded:
            yield self.say("cost_unbounded")
        else:
            yield self.say("cost_before_limits", cllr=self._bits(record.unbounded.value))
        if classes > 2:
            yield self.say("cost_classes", count=classes)

    def _band(self, band: Band) -> Iterator[str]:
        say = self.say
        first, second = map(self.wording.kind, self.wording.sides.classes)
        with np.errstate(divide="ignore"):
            ends = np.log10([band.low, band.high])
        name = self._range(ends, ("band_between", "band_above", "band_below"), 3)
        if not band.targets + band.nontargets:
            yield say("band_empty", band=name)
            return
        counts = {
            "first": self.about.count(band.targets),
            "second": self.about.count(band.nontargets),
        }
        yield say("band_counts", band=name, first_name=first, second_name=second, **counts)
        if math.isfinite(band.observed_log10):
            yield say("band_observed", lr=self._lr(band.observed_log10, 2))
        yield self._range(band.interval, ("band_interval", "band_at_least", "band_at_most"), 2)
        yield say("band_why")

    def _range(
        self, log10_ends: Iterable[float], entries: tuple[str, str, str], digits: int
    ) -> str:
        """By the wording's entry for both ends, for only the low one, or for only the high one."""
        ends = zip(("low", "high"), log10_ends, strict=True)
        known = {key: self._lr(end, digits) for key, end in ends if math.isfinite(end)}
        entry = dict(zip([("low", "high"), ("low",), ("high",)], entries, strict=True))
        return self.say(entry[tuple(known)], **known) if known else ""

    def _mixed(self, mixed: MixedCases) -> Iterator[str]:
        say = partial(self.about.say, "whole_case")
        present, absent = mixed.misled.values()
        sizes = {"fragments": mixed.most_fragments, "sources": mixed.most_sources}
        count = self.about.count(present.trials + absent.trials)
        yield say("mixed_value", count=count, cllr=self._bits(mixed.cost.value), **sizes)
        yield from self._interval(mixed.cost)
        yield self._mixed_misled(mixed)

    def _mixed_misled(self, mixed: MixedCases) -> str:
        present, absent = mixed.misled.values()
        counts = present.count, present.trials, absent.count, absent.trials
        names = "missed", "present", "false", "absent"
        figures = dict(zip(names, map(self.about.count, counts), strict=True))
        return self.about.say("whole_case", "mixed_misled", **figures)

    def _errors(self, misled: Mapping[str, Misled]) -> str:
        wording, count = self.wording, self.about.count
        return self.few(
            [
                self.say(
                    "misled_value",
                    count=count(own.count),
                    trials=count(own.trials),
                    name=wording.kind(label),
                )
                for label in wording.sides.classes
                if (own := misled.get(str(label)))
            ]
        )

    def _part(self, cost: Cost, misled: Mapping[str, Misled]) -> str:
        """The figures of some of the validation's comparisons."""
        weighed = (label for label in self.wording.sides.classes if str(label) in misled)
        errors = [self._misled(misled[str(label)], self.wording.kind(label)) for label in weighed]
        sentences = self.say("part_cost", cllr=self._bits(cost.value)), *self._interval(cost)
        return " ".join([*sentences, self.say("part_misled", errors=self.few(errors))])

    def _interval(self, cost: Cost) -> Iterator[str]:
        if not math.isnan(cost.interval[0]):
            low, high = map(self._bits, cost.interval)
            yield self.say("cost_interval", low=low, high=high)

    def _misled(self, misled: Misled, name: str) -> str:
        count, trials = self.about.count(misled.count), self.about.count(misled.trials)
        low, high = (self._percent(end) for end in misled.interval)
        text = self.say("misled_value", count=count, trials=trials, name=name)
        if misled.weighted_share is not None:
            text += ", " + self.say("misled_weighted", share=self._percent(misled.weighted_share))
        return f"{text} {self.say('misled_interval', low=low, high=high)}"

    def _criterion(self, verdict: Verdict) -> str:
        """The criterion in words, beside the figure that it judged."""
        try:
            criterion = Criterion.parse(verdict.criterion, MEASURES)
        except InputError:  # the model was saved with a measure that is not known here
            return verdict.criterion
        measure = criterion.judged
        known = measure.key in english()["criteria"]
        shown = self._percent if measure.rate else self._lr if measure.is_log10_lr else self._bits
        limit = (
            shown(criterion.limit) if shown != self._bits else self.about.figure(criterion.limit)
        )
        return self.about.say(
            "criteria",
            _RELATIONS[criterion.relation],
            measure=self.about.say("criteria", measure.key) if known else measure.label,
            limit=limit,
            value=shown(verdict.value),
        )

    def _ranges(self) -> Iterator[str]:
        wording = self.wording
        for pair in product(wording.sides.numerator, wording.sides.denominator):
            if ends := self.model.range_log10(*pair):
                (first, second), (low, high) = map(wording.name, pair), map(wording.lr, ends)
                yield self.say("range_value", first=first, second=second, low=low, high=high)

    def _check(self, check: LaterCheck, cost: Cost) -> Iterator[str]:
        """A drift that it found is one of the case's flags."""
        yield self.say(
            "check_cost", count=self.about.count(check.trials), cllr=self._bits(cost.value)
        )
        yield from self._interval(cost)
        yield from self._check_verdict(check)

    def _check_verdict(self, check: LaterCheck) -> Iterator[str]:
        if not check.within_scope:
            yield self.say("check_out_of_scope")
        elif check.verdict != DRIFTED:
            yield self.say("check_steady" if check.verdict == HOLDS else "check_unjudged")

    def _bits(self, value: float) -> str:
        return self.about.number(f"{value:.3f}") if value >= 0.01 else self.about.figure(value, 2)

    def _percent(self, share: float) -> str:
        return f"{self.about.figure(100 * share, 3 if share >= 0.1 else 2)}%"

    def _lr(self, log10: float, digits: int = 3) -> str:
        size = float(f"{10 ** min(abs(log10), 15):.{digits}g}")
        text = self.about.count(round(size)) if size >= 100 else self.about.figure(size, digits)
        return text if log10 >= 0 or size == 1 else f"1/{text}"
