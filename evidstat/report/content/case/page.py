"""The report of one case. Every word comes from `About`, so that it can be in any language."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from evidstat import __version__
from evidstat.casework.wording.about import About
from evidstat.report.content.case.data import data_facts, derivation_facts, measurements_table
from evidstat.report.content.case.validation import ValidationFacts
from evidstat.report.document.page import Facts, Page, Plot, Section
from evidstat.report.document.text import shorten
from evidstat.report.plots.case_plots import (
    TippettCurves,
    contributions_figure,
    simplex_figure,
    tippett_figure,
)
from evidstat.results.application import Case, Casework
from evidstat.results.run import HashedFile


@dataclass(frozen=True)
class CasePages:
    """Makes the page of each case of one run. A withheld LR appears nowhere on it, nor in a plot."""

    work: Casework

    def page(self, case: Case) -> Page:
        about, say, wording, weighed = self.about, self.say, self.work.wording, case.weighed
        title, is_stated = about.text("title"), not weighed.withholding
        cautions, notes = wording.cautions(weighed), wording.qualifications(weighed)
        if self.work.model.findings is None:
            cautions.append(say("not_validated"))
        sections = [
            Section(say("basis"), notes) if notes else None,
            Section(say("question"), facts=list(self._question(case))),
            self._measurements(case),
            Section(say("steps"), facts=list(derivation_facts(self.work, case)))
            if is_stated
            else None,
            self._position(case) if is_stated else None,
            Section(say("validation"), facts=list(ValidationFacts(self.work).of(case))),
            Section(say("limitations"), list(self._limitations(case))),
            Section(say("provenance"), facts=list(self._provenance())),
            Section(say("signature"), blanks=list(self._blanks())),
        ]
        return Page(
            title or say("heading"),
            " · ".join(filter(None, [title and say("heading"), *self._subject(case)])),
            wording.result(weighed),
            sections,
            [(say("lr"), self._lr(case))] if is_stated else [],
            cautions,
            withheld=not is_stated,
            language=about.text("language"),
            conclusion_title=say("result"),
            warnings_title=say("warning"),
        )

    @property
    def about(self) -> About:
        return self.work.wording.about

    def say(self, key: str, **values: object) -> str:
        return self.about.say("report", key, **values)

    @cached_property
    def curves(self) -> TippettCurves | None:
        trials = self.work.model.held_out
        return TippettCurves.of(self.work, trials) if trials else None

    def _subject(self, case: Case) -> Iterator[str]:
        stated = self.about.case.get("id")
        if stated or case.id:
            yield self.say("case", id=shorten(stated or case.id or "", 60))
        if not case.id:
            yield self.say("number", number=case.number)
        elif stated not in (None, case.id):
            yield shorten(case.id, 60)

    def _lr(self, case: Case) -> str:
        log10, times = case.weighed.log10_lr, self.work.wording.lr(case.weighed.log10_lr)
        if case.weighed.is_a_limit and times != "1":
            return self.say("at_least" if log10 > 0 else "at_most", times=times)
        return self.say("about", times=times)

    def _question(self, case: Case) -> Facts:
        wording, facts = self.work.wording, self.about.case
        stated = {key: self.about.text(key) for key in ("laboratory", "author")}
        stated |= {key: facts.get(key, "") for key in ("examiner", "reviewer", "exhibits")}
        yield from ((self.say(f"{key}_label"), text) for key, text in stated.items() if text)
        yield self.say("numerator"), wording.propositions[0]
        yield self.say("denominator"), wording.propositions[1]
        if wording.remembered:
            yield self.say("origin"), self.say("remembered")
        if others := [name for name in wording.classes if name not in wording.sides.classes]:
            yield (
                self.say("left_out"),
                ValidationFacts(self.work).few(list(map(wording.name, others))),
            )
        yield from data_facts(self.work, case)

    def _measurements(self, case: Case) -> Section | None:
        if not case.items:
            return None
        return Section(
            self.about.say("measurements", "heading"), [measurements_table(self.work, case)]
        )

    def _position(self, case: Case) -> Section:
        trials, draws = self.work.model.held_out, {}
        if trials and self.curves:
            draws["tippett"] = partial(tippett_figure, self.work, case, self.curves)
            if len(trials.counts) == 3:
                draws["simplex"] = partial(simplex_figure, self.work, case, trials)
        if case.contributions:
            draws["contributions"] = partial(contributions_figure, self.work, case.contributions)
        plots = [
            Plot(name, self.say(name), draw, self.say(f"{name}_reading"))
            for name, draw in draws.items()
        ]
        return Section(self.say("position"), [] if self.curves else [self.say("no_plot")], plots)

    def _limitations(self, case: Case) -> Iterator[str]:
        is_stated = not case.weighed.withholding
        has_interval = is_stated and case.weighed.interval_log10 is not None
        applies = {
            "meaning": is_stated,
            "population": True,
            "score": is_stated and not case.items,
            "alike": True,
            "transfer": True,
            "weights": is_stated and self.work.wording.sides.grouped,
            "interval": has_interval,
        }
        yield from (self.say(f"limitation_{key}") for key, holds in applies.items() if holds)
        if has_interval and case.items:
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
