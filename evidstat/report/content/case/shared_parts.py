"""The parts that every case report has. Every word comes from `About`, so that it can be in any language."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from evidstat import __version__
from evidstat.case.wording.about import About
from evidstat.case.wording.statements import Weighed, Wording
from evidstat.core.provenance import HashedFile
from evidstat.report.content.case.validation import ValidationFacts
from evidstat.report.document.page import Facts, Page, Section
from evidstat.report.document.text import shorten
from evidstat.report.plots.case_plots import TippettCurves
from evidstat.results.application import Case, Casework, WholeCase


@dataclass(frozen=True)
class SharedParts:
    work: Casework

    @property
    def about(self) -> About:
        return self.work.wording.about

    def say(self, key: str, **values: object) -> str:
        return self.about.say("report", key, **values)

    @cached_property
    def curves(self) -> TippettCurves | None:
        trials = self.work.model.held_out
        return TippettCurves.of(self.work, trials) if trials else None

    def page(
        self, case: Case | WholeCase, sections: Sequence[Section | None], cautions: list[str]
    ) -> Page:
        """A page with no result as yet."""
        say, title = self.say, self.about.text("title")
        return Page(
            title or say("heading"),
            " · ".join(filter(None, [title and say("heading"), *self._subject(case)])),
            [],
            sections,
            warnings=cautions if self.work.model.record else [*cautions, say("not_validated")],
            language=self.about.text("language"),
            conclusion_title=say("result"),
            warnings_title=say("warning"),
        )

    def lr(self, weighed: Weighed) -> str:
        log10, times = weighed.log10_lr, self.work.wording.lr(weighed.log10_lr)
        if weighed.is_a_limit and times != "1":
            return self.say("at_least" if log10 > 0 else "at_most", times=times)
        return self.say("about", times=times)

    def people(self) -> Facts:
        facts = self.about.case
        stated = {key: self.about.text(key) for key in ("laboratory", "author")}
        stated |= {key: facts.get(key, "") for key in ("examiner", "reviewer", "exhibits")}
        yield from ((self.say(f"{key}_label"), text) for key, text in stated.items() if text)

    def propositions(self, wording: Wording) -> Facts:
        yield self.say("numerator"), wording.propositions[0]
        yield self.say("denominator"), wording.propositions[1]
        if wording.remembered:
            yield self.say("origin"), self.say("remembered")
        if others := [name for name in wording.classes if name not in wording.sides.classes]:
            yield (
                self.say("left_out"),
                ValidationFacts(self.work).few(list(map(wording.name, others))),
            )

    def closing(self, results: Sequence[Weighed], has_fragments: bool = False) -> list[Section]:
        """The sections that follow the case's own."""
        say, stated = self.say, [weighed for weighed in results if not weighed.withholding]
        validation = ValidationFacts(self.work).of(
            has_fragments, [weighed.log10_lr for weighed in stated]
        )
        return [
            Section(say("validation"), facts=list(validation)),
            Section(say("limitations"), list(self._limitations(stated))),
            Section(say("provenance"), facts=list(self._provenance())),
            Section(say("signature"), blanks=list(self._blanks())),
        ]

    def _subject(self, case: Case | WholeCase) -> Iterator[str]:
        stated = self.about.case.get("id")
        if stated or case.id:
            yield self.say("case", id=shorten(stated or case.id or "", 60))
        if not case.id:
            yield self.say("number", number=case.number)
        elif stated not in (None, case.id):
            yield shorten(case.id, 60)

    def _limitations(self, stated: Sequence[Weighed]) -> Iterator[str]:
        is_stated, has_items = bool(stated), self.work.model.takes == "measurements"
        has_interval = is_stated and stated[0].interval_log10 is not None
        applies = {
            "meaning": is_stated,
            "population": True,
            "score": is_stated and not has_items,
            "alike": True,
            "transfer": True,
            "weights": is_stated and self.work.wording.sides.grouped,
            "interval": has_interval,
        }
        yield from (self.say(f"limitation_{key}") for key, holds in applies.items() if holds)
        if has_interval and has_items:
            yield self.about.say("measurements", "limitation_interval")

    def _provenance(self) -> Facts:
        model, check = self.work.model_file, self.work.later_check
        yield self.say("model"), str(model) if model.sha256 else self.say("not_saved")
        yield from ((self.say("input"), str(file)) for file in self.work.input_files)
        if check:
            yield self.say("check"), str(HashedFile(check.file, check.sha256))
        yield self.say("software"), f"evidstat {__version__}"

    def _blanks(self) -> Iterator[list[str]]:
        """A row for the examiner, and one for any reviewer."""
        facts, rest = self.about.case, [self.say("signed_on"), self.say("signature")]
        names = {
            role: f"{self.say(f'{role}_label')}: {facts[role]}"
            for role in ("examiner", "reviewer")
            if role in facts
        }
        yield [names.get("examiner", self.say("signed_by")), *rest]
        if "reviewer" in names:
            yield [names["reviewer"], *rest]
