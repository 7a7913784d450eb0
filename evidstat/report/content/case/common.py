"""What all the reports of one run of a model have in common. It is made once."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from evidstat.case.case import Case
from evidstat.case.result import CaseResult
from evidstat.case.wording.about import About
from evidstat.case.wording.propositions import Wording
from evidstat.frozen.model import FrozenModel
from evidstat.report.content.case.validation import ValidationFacts
from evidstat.report.document.text import shorten
from evidstat.report.plots.case_plots import TippettCurves

MOST_CELLS = 16  # this keeps a report short
_WITH_EXPONENT = re.compile(r"[+-]?\d\.?\d*[eE][+-]\d\d?")


@dataclass(frozen=True)
class CommonParts:
    result: CaseResult

    @property
    def case(self) -> Case:
        return self.result.case

    @property
    def model(self) -> FrozenModel:
        return self.case.comparisons.model

    @property
    def wording(self) -> Wording:
        assert self.case.wording is not None
        return self.case.wording

    @property
    def about(self) -> About:
        return self.wording.about

    def say(self, key: str, **values: object) -> str:
        return self.about.say("report", key, **values)

    @cached_property
    def curves(self) -> TippettCurves | None:
        trials = self.model.held_out
        return TippettCurves.of(self.case.comparisons, trials) if trials else None

    @cached_property
    def validation(self) -> ValidationFacts:
        comparisons = self.case.comparisons
        return ValidationFacts(
            self.model, self.wording, comparisons.unbounded, comparisons.later_check
        )

    def cell(self, text: str, width: int = 60) -> str:
        is_a_power = _WITH_EXPONENT.fullmatch(text)
        return self.about.figure(float(text), 15) if is_a_power else shorten(text, width)

    def listed(self, cells: Mapping[str, str]) -> str:
        texts = [f"{self.about.name(name)}: {text}" for name, text in cells.items()]
        if len(texts) > MOST_CELLS:
            texts[MOST_CELLS:] = [self.say("more_columns", count=len(texts) - MOST_CELLS)]
        return "; ".join(texts)
