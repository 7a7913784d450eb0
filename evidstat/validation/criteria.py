"""A laboratory's own pass marks, such as ``cllr<0.3``."""

import math
import operator
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.scales import likelihood_ratio
from evidstat.validation.measures import MEASURES, Measure
from evidstat.validation.misleading import trials_to_show
from evidstat.validation.performance import Performance

_OPERATORS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_RELATIONS = {"<=": "at most", ">=": "at least", "<": "under", ">": "over"}
_MOST_DIGITS = 15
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

    @property
    def sentence(self) -> str:
        """The criterion and its outcome in words.

        >>> Verdict("issued_upper>=3", "lda", 1.84, False).sentence
        'The strongest LR that can be reported is at least 1,000: not met, it is 69.'
        """
        outcome = "met" if self.passed else "not met"
        try:
            criterion = Criterion.parse(self.criterion, MEASURES)
        except InputError:  # a model was saved with a measure that is not known here
            return f"{self.criterion}: {outcome}, it is {self.value:.4g}."
        if math.isnan(self.value):
            return f"{criterion}: {outcome}, since it could not be measured."
        if self.shortfall:
            figure = criterion.figure(self.value)
            return f"{criterion}: {outcome}. It is {figure}, but {self.shortfall}."
        return f"{criterion}: {outcome}, it is {criterion.figure(self.value)}."


@dataclass(frozen=True)
class Criterion:
    text: str
    judged: Measure
    relation: str
    limit: float

    @classmethod
    def parse(cls, text: str, known: Iterable[Measure]) -> "Criterion":
        measures = {measure.key: measure for measure in known}
        if "threshold_miss_rate" in measures:
            measures.setdefault("miss_rate", measures["threshold_miss_rate"])
        found = _FORM.fullmatch(text)
        if not found:
            cause = f"`--require` {quoted(text)} is not a measure, one of < <= > >=, and a number."
            raise InputError(cause, 'Write it as "cllr<0.3", with the quotes.', option="require")
        measure = found[1].lower().replace("-", "_")
        if measure not in measures:
            cause = f"`--require` {quoted(text)}: there is no measure {quoted(found[1])} here."
            raise InputError(cause, f"Choose from {listed(measures, 20)}.", option="require")
        if measures[measure].rate and not found[4] and float(found[3]) > measures[measure].highest:
            raise InputError(
                f"`--require` {quoted(text)} would say nothing, since {measure} is a share.",
                f'For a percentage, write "{text.strip()}%".',
                option="require",
            )
        limit = float(found[3]) / (100 if found[4] else 1)
        return cls(text.strip(), measures[measure], found[2], limit)

    @property
    def measure(self) -> str:
        return self.judged.key

    def __str__(self) -> str:
        """The criterion in words, with no full stop."""
        subject = self.judged.subject or f"The {self.judged.label}"
        limit = self._rounded(self.limit, 5, round)[1]
        return f"{subject} is {_RELATIONS[self.relation]} {limit}"

    def figure(self, value: float) -> str:
        """A value of the measure, with enough digits to show which side of the limit it is on.

        As everywhere, a bound on the LR is rounded towards 1.
        """
        least, rounding = (2, math.floor) if self.judged.is_log10_lr else (3, round)
        for digits in range(least, _MOST_DIGITS):
            shown, text = self._rounded(value, digits, rounding)
            if self.holds(shown) == self.holds(value):
                break
        return text

    def _rounded(
        self, value: float, digits: int, rounding: Callable[[float], int]
    ) -> tuple[float, str]:
        """A value to so many significant digits of the form that it is read in, and that form."""
        if not self.judged.is_log10_lr:
            shown = float(f"{value:.{digits}g}")
            is_percentage = self.judged.rate and self.measure not in ("auc", "calibration_p")
            return shown, f"{100 * shown:.12g}%" if is_percentage else f"{shown:.12g}"
        if abs(value) >= _MOST_DIGITS:
            return value, likelihood_ratio(value)
        unit = 10.0 ** (math.floor(abs(value)) + 1 - digits)
        strength = rounding(10 ** abs(value) / unit + 1e-9) * unit
        text = f"{strength:,.15g}" if value >= 0 or strength == 1 else f"1/{strength:,.15g}"
        return math.copysign(math.log10(strength), value), text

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
        counts = performance.counts
        among = self.judged.among
        rates = []
        if self.measure == "miss_rate":
            rates = [
                ("a false-alarm rate", rate, counts[1], "non-targets")
                for rate in performance.setting.false_alarms
            ]
        if among in ("trials", "searches"):  # these are rates of success
            count = performance.searches if among == "searches" else sum(counts)
            rates += (
                [("an error rate", 1 - self.limit, count, among)] if ">" in self.relation else []
            )
        elif among and "<" in self.relation:
            for count, name in zip(counts, ("targets", "non-targets"), strict=True):
                if among in (name.replace("-", ""), "each class"):
                    rates.append(("a rate", self.limit, count, name))
        for kind, rate, count, name in rates:
            if rate > 0 and count < trials_to_show(rate):
                needed = f"which needs {trials_to_show(rate):,}"
                return f"{count:,} {name} are too few to show {kind} of {100 * rate:.6g}%, {needed}"
        return ""
