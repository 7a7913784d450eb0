"""A laboratory's own pass marks, such as ``cllr<0.3``."""

import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass

from evidstat.core.errors import InputError, listed, quoted
from evidstat.validation.measures import Measure
from evidstat.validation.performance import Performance

_OPERATORS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_FORM = re.compile(
    r"\s*([\w-]+)\s*(<=|>=|<|>)\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*(%?)\s*", re.A | re.I
)


@dataclass(frozen=True)
class Verdict:
    """One criterion, held against one system."""

    criterion: str
    system: str
    value: float
    passed: bool


@dataclass(frozen=True)
class Criterion:
    text: str
    measure: str
    relation: str
    limit: float

    @classmethod
    def parse(cls, text: str, known: Iterable[Measure]) -> "Criterion":
        measures = {measure.key: measure for measure in known}
        found = _FORM.fullmatch(text)
        if not found:
            cause = f"--require {quoted(text)} is not a measure, one of < <= > >=, and a number."
            raise InputError(cause, "Write it as 'cllr<0.3', with the quotes.", option="require")
        measure = found[1].lower().replace("-", "_")
        if measure not in measures:
            cause = f"--require {quoted(text)}: there is no measure {quoted(found[1])} here."
            raise InputError(cause, f"Choose from {listed(measures, 20)}.", option="require")
        if measures[measure].rate and not found[4] and float(found[3]) > measures[measure].highest:
            raise InputError(
                f"--require {quoted(text)} would say nothing, since {measure} is a share.",
                f"For a percentage, write {quoted(text.strip() + '%')}.",
                option="require",
            )
        return cls(text.strip(), measure, found[2], float(found[3]) / (100 if found[4] else 1))

    def holds(self, value: float) -> bool:
        """A measure that could not be had fails."""
        return bool(_OPERATORS[self.relation](value, self.limit))

    def judge(self, system: str, performance: Performance) -> Verdict:
        value = performance[self.measure]
        return Verdict(self.text, system, value, self.holds(value))
