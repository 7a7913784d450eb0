"""The report of a case of one comparison."""

from dataclasses import dataclass, replace
from functools import partial

from evidstat.report.content.case.data import data_facts, derivation_facts, measurements_table
from evidstat.report.content.case.shared_parts import SharedParts
from evidstat.report.document.page import Page, Plot, Section
from evidstat.report.plots.case_plots import (
    contributions_figure,
    simplex_figure,
    tippett_figure,
)
from evidstat.results.application import Case


@dataclass(frozen=True)
class CasePages:
    """Makes the page of each case of one comparison. A withheld LR appears nowhere on it, nor in a plot."""

    parts: SharedParts

    def page(self, case: Case) -> Page:
        parts, work, say, weighed = self.parts, self.parts.work, self.parts.say, case.weighed
        wording, is_stated = work.wording, not weighed.withholding
        notes = wording.qualifications(weighed)
        question = [*parts.people(), *parts.propositions(wording), *data_facts(work, case)]
        sections = [
            Section(say("basis"), notes) if notes else None,
            Section(say("question"), facts=question),
            self._measurements(case),
            Section(say("steps"), facts=list(derivation_facts(work, case))) if is_stated else None,
            self._position(case) if is_stated else None,
            *parts.closing([weighed]),
        ]
        return replace(
            parts.page(case, sections, wording.cautions(weighed)),
            conclusion=wording.result(weighed),
            headline=[(say("lr"), parts.lr(weighed))] if is_stated else [],
            withheld=not is_stated,
        )

    def _measurements(self, case: Case) -> Section | None:
        if not case.items:
            return None
        heading = self.parts.about.say("measurements", "heading")
        return Section(heading, [measurements_table(self.parts.work, case)])

    def _position(self, case: Case) -> Section:
        work, say, curves, draws = self.parts.work, self.parts.say, self.parts.curves, {}
        if (trials := work.model.held_out) and curves:
            marks = [case.weighed.log10_lr], say("this_case"), case.weighed.interval_log10
            draws["tippett"] = partial(tippett_figure, work, curves, *marks)
            if len(trials.counts) == 3:
                draws["simplex"] = partial(simplex_figure, work, case, trials)
        if case.contributions:
            draws["contributions"] = partial(contributions_figure, work, case.contributions)
        plots = [
            Plot(name, say(name), draw, say(f"{name}_reading")) for name, draw in draws.items()
        ]
        return Section(say("position"), [] if curves else [say("no_plot")], plots)
