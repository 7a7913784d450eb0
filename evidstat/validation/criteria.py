"""A laboratory's own pass marks, such as ``cllr<0.3``."""

import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from evidstat.core.errors import InputError, listed, quoted
from evidstat.validation.measures import Measure
from evidstat.validation.misleading import trials_to_show
from evidstat.validation.performance import Performance

_OPERATORS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_FORM = re.compile(
    r"\s*([\w-]+)\s*(<=|>=|<|>)\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*(%?)\s*", re.A | re.I
)


@dataclass(frozen=True)
class Verdict:
    """One criterion, held against one system. `shortfall` says so if the trials are too few to show it."""

    criterion: str
    system: str
    value: float
    passed: bool
    shortfall: str = ""


@dataclass(frozen=True)
class Criterion:
    text: str
    measure: str
    relation: str
    limit: float
    among: str | None = None  # as its `Measure` has it

    @classmethod
    def parse(cls, text: str, known: Iterable[Measure]) -> "Criterion":
        measures = {measure.key: measure for measure in known}
        if "threshold_miss_rate" in measures:
            measures.setdefault("miss_rate", measures["threshold_miss_rate"])
        found = _FORM.fullmatch(text)
        if not found:
            cause = f"--require {quoted(text)} is not a measure, one of < <= > >=, and a number."
            raise InputError(cause, 'Write it as "cllr<0.3", with the quotes.', option="require")
        measure = found[1].lower().replace("-", "_")
        if measure not in measures:
            cause = f"--require {quoted(text)}: there is no measure {quoted(found[1])} here."
            raise InputError(cause, f"Choose from {listed(measures, 20)}.", option="require")
        if measures[measure].rate and not found[4] and float(found[3]) > measures[measure].highest:
            raise InputError(
                f"--require {quoted(text)} would say nothing, since {measure} is a share.",
                f'For a percentage, write "{text.strip()}%".',
                option="require",
            )
        limit, named = float(found[3]) / (100 if found[4] else 1), measures[measure]
        return cls(text.strip(), named.key, found[2], limit, named.among)

    def holds(self, value: float) -> bool:
        """A measure that could not be had fails."""
        return bool(self.holds_each(value))

    def holds_each(self, values: Any) -> Any:
        return _OPERATORS[self.relation](values, self.limit)

    def judge(self, system: str, performance: Performance) -> Verdict:
        value = performance[self.measure]
        shortfall = self.shortfall(performance) if self.holds(value) else ""
        return Verdict(self.text, system, value, self.holds(value) and not shortfall, shortfall)

    def shortfall(self, performance: Performance) -> str:
        """Which error rate the trials are too few to show, and how many it would need."""
        counts, rates = performance.counts, []
        if self.measure == "miss_rate":
            rates = [
                ("a false-alarm rate", rate, counts[1], "non-targets")
                for rate in performance.setting.false_alarms
            ]
        if self.among in ("trials", "searches"):  # these are rates of success
            count = performance.searches if self.among == "searches" else sum(counts)
            rates += (
                [("an error rate", 1 - self.limit, count, self.among)]
                if ">" in self.relation
                else []
            )
        elif self.among and "<" in self.relation:
            for count, name in zip(counts, ("targets", "non-targets"), strict=True):
                if self.among in (name.replace("-", ""), "each class"):
                    rates.append(("a rate", self.limit, count, name))
        for kind, rate, count, name in rates:
            if rate > 0 and count < trials_to_show(rate):
                needed = f"which needs {trials_to_show(rate):,}"
                return f"{count:,} {name} are too few to show {kind} of {100 * rate:.6g}%, {needed}"
        return ""
