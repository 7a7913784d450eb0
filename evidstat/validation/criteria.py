"""A laboratory's own pass marks, such as ``cllr<0.3``."""

import math
import operator
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from evidstat.core.errors import InputError, listed, quoted

_OPERATORS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
# The highest limit that means something as a share. Above it, a percent sign was forgotten.
_RATES = {
    "eer": 0.5,
    "misleading_targets": 0.99,
    "misleading_nontargets": 0.99,
    "accuracy": 1.0,
    "calibration_p": 1.0,
}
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
    def parse(cls, text: str, measures: Collection[str]) -> "Criterion":
        found = _FORM.fullmatch(text)
        if not found:
            raise InputError(
                f"--require {quoted(text)} is not a measure, one of < <= > >=, and a number. Write "
                "it as 'cllr<0.3', with the quotes."
            )
        measure = found[1].lower().replace("-", "_")
        if measure not in measures:
            raise InputError(
                f"--require {quoted(text)}: there is no measure {quoted(found[1])} here. Choose "
                f"from {listed(measures, 20)}."
            )
        if not found[4] and float(found[3]) > _RATES.get(measure, math.inf):
            raise InputError(
                f"--require {quoted(text)} would say nothing, since {measure} is a share. For a "
                f"percentage, write {quoted(text.strip() + '%')}."
            )
        return cls(text.strip(), measure, found[2], float(found[3]) / (100 if found[4] else 1))

    def judge(self, system: str, measures: Mapping[str, float]) -> Verdict:
        """A measure that could not be had fails."""
        value = measures.get(self.measure, math.nan)
        return Verdict(self.text, system, value, bool(_OPERATORS[self.relation](value, self.limit)))
