"""The parts that every case report has. Every word comes from `About`, so that it can be in any language."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from evidstat import __version__
from evidstat.case.case import Case
from evidstat.case.finding import Finding
from evidstat.case.result import CaseResult
from evidstat.case.wording.about import About
from evidstat.case.wording.propositions import Wording
from evidstat.core.provenance import HashedFile
from evidstat.frozen.model import FrozenModel
from evidstat.report.content.case.validation import ValidationFacts
from evidstat.report.document.page import Facts, Section
from evidstat.report.document.text import shorten
from evidstat.report.plots.case_plots import TippettCurves

MOST_CELLS = 16  # this keeps a report short
_WITH_EXPONENT = re.compile(r"[+-]?\d\.?\d*[eE][+-]\d\d?")


@dataclass(frozen=True)
class CommonParts:
    """They are made once for all the reports of a run."""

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

    def lr(self, finding: Finding) -> str:
        times = self.wording.lr(finding.log10_lr)
        if finding.is_a_limit and times != "1":
            return self.say("at_least" if finding.log10_lr > 0 else "at_most", times=times)
        return self.say("about", times=times)

    def people(self) -> Facts:
        facts = self.about.case
        stated = {key: self.about.text(key) for key in ("laboratory", "author")}
        stated |= {
            key: facts.get(key, "") for key in ("replaces", "examiner", "reviewer", "exhibits")
        }
        yield from ((self.say(f"{key}_label"), text) for key, text in stated.items() if text)

    def propositions(self) -> Facts:
        wording = self.wording
        yield self.say("numerator"), wording.propositions[0]
        yield self.say("denominator"), wording.propositions[1]
        if wording.remembered:
            yield self.say("origin"), self.say("remembered")
        if others := [name for name in wording.classes if name not in wording.sides.classes]:
            yield self.say("left_out"), self.validation.few(list(map(wording.name, others)))

    def closing(self, findings: Sequence[Finding], comparisons: Sequence[int]) -> list[Section]:
        """The sections that follow the case's own."""
        stated = [finding.log10_lr for finding in findings if not finding.withholding]
        has_one_row = any(pair.recovered.size == 1 for pair in self.case.comparisons.pairs)
        levels = self.case.comparisons.levels_met(comparisons)
        validation = self.validation.of(self.case.has_fragments, has_one_row, levels, stated)
        return [
            Section(self.say("validation"), facts=list(validation)),
            Section(self.say("limitations"), list(self._limitations(bool(stated)))),
            Section(self.say("provenance"), facts=list(self._provenance())),
            Section(self.say("signature"), blanks=list(self._blanks())),
        ]

    def _limitations(self, is_stated: bool) -> Iterator[str]:
        has_items = bool(self.case.comparisons.pairs)
        has_interval = is_stated and self.case.has_interval
        applies = {
            "meaning": is_stated,
            "population": True,
            "score": is_stated and not has_items,
            "alike": True,
            "transfer": True,
            "weights": is_stated and self.wording.sides.grouped,
            "interval": has_interval,
        }
        yield from (self.say(f"limitation_{key}") for key, holds in applies.items() if holds)
        if has_interval and has_items:
            yield self.about.say("measurements", "limitation_interval")

    def _provenance(self) -> Facts:
        model = self.case.model_file
        yield self.say("model"), str(model) if model and model.sha256 else self.say("not_saved")
        yield from ((self.say("input"), str(file)) for file in self.case.files)
        if check := self.case.comparisons.later_check:
            yield self.say("check"), str(HashedFile(check.file, check.sha256))
        yield self.say("software"), f"evidstat {__version__}"

    def _blanks(self) -> Iterator[list[str]]:
        """A row for the examiner, and one for any reviewer."""
        facts = self.about.case
        rest = [self.say("signed_on"), self.say("signature")]
        names = {
            role: f"{self.say(f'{role}_label')}: {facts[role]}"
            for role in ("examiner", "reviewer")
            if role in facts
        }
        yield [names.get("examiner", self.say("signed_by")), *rest]
        if "reviewer" in names:
            yield [names["reviewer"], *rest]
