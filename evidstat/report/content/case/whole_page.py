"""The report of a case of several comparisons: each question's result first, and then all that was tried."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from evidstat.case.fragments import Fragments
from evidstat.case.items import MeasuredItem
from evidstat.frozen.formula import formulas
from evidstat.report.content.case.data import MOST_CELLS, cell_text, line_text, listed_cells
from evidstat.report.content.case.shared_parts import SharedParts
from evidstat.report.content.case.whole_tables import WholeTables
from evidstat.report.document.page import Facts, Finding, Page, Plot, Section
from evidstat.report.document.text import shorten
from evidstat.report.plots.case_plots import tippett_figure
from evidstat.report.plots.fragments_plot import fragments_figure
from evidstat.results.application import Answer, WholeCase

_MOST_POINTS = 400


@dataclass(frozen=True)
class WholePage:
    parts: SharedParts
    case: WholeCase

    def page(self) -> Page:
        parts, case, report = self.parts, self.case, self.parts.say
        every, tables = [*case.overall, *case.rows], WholeTables(parts, case)
        stated = [answer for answer in case.leading if not answer.weighed.withholding]
        basis = list(self._once(stated, lambda answer: answer.wording.assumptions(answer.weighed)))
        cautions = list(self._once(every, self._cautions))
        cautions += [self.say("do_not_multiply")] if case.has_several_results else []
        is_stated = not all(answer.weighed.withholding for answer in every)
        sections = [
            Section(report("basis"), basis) if basis else None,
            Section(report("question"), facts=list(self._question())),
            Section(self.say("comparisons"), list(tables.comparisons())),
            self._measurements(tables),
            Section(report("steps"), list(tables.steps()), facts=list(self._steps()))
            if is_stated
            else None,
            self._position() if is_stated else None,
            *parts.closing([answer.weighed for answer in every], bool(case.groups_log10)),
        ]
        more = len(every) - len(case.leading)
        return replace(
            parts.page(case, sections, cautions),
            findings=list(map(self._finding, case.leading)),
            conclusion=[self.say("more_results", count=parts.about.number(f"{more:,}"))]
            if more
            else [],
            withheld=not is_stated,
        )

    def say(self, key: str, **values: object) -> str:
        return self.parts.about.say("whole_case", key, **values)

    def _finding(self, answer: Answer) -> Finding:
        weighed, wording = answer.weighed, answer.wording
        label = self.say("best", name=answer.label) if answer.rank else answer.label
        value = (
            self.say("withheld")
            if weighed.withholding
            else f"{self.say('lr')} {self.parts.lr(weighed)}"
        )
        text = " ".join([*wording.result(weighed), *wording.interval(weighed)])
        return Finding(shorten(label, 90), value, text, bool(weighed.withholding))

    def _cautions(self, answer: Answer) -> list[str]:
        """A result that is withheld, and is not among the leading ones, gives its reasons here."""
        cautions = answer.wording.cautions(answer.weighed)
        if answer.weighed.withholding and answer not in self.case.leading:
            return [" ".join(answer.wording.result(answer.weighed)), *cautions]
        return cautions

    def _once(
        self, answers: Sequence[Answer], sentences: Callable[[Answer], list[str]]
    ) -> Iterator[str]:
        """Each sentence once, after the results that it is about, unless those are all."""
        about: dict[str, list[Answer]] = {}
        by_subject: dict[str, set[Answer]] = {}
        for answer in answers:
            by_subject.setdefault(answer.subject, set()).add(answer)
            for sentence in sentences(answer):
                about.setdefault(sentence, []).append(answer)
        for sentence, some in about.items():
            whole = {subject for subject, its in by_subject.items() if subject and its <= set(some)}
            names = dict.fromkeys(a.subject if a.subject in whole else a.label for a in some)
            subjects = self.parts.about.few([shorten(name, 60) for name in names], "; ", 6)
            is_general = len(set(some)) == len(answers) or set(some) == set(
                self.case.overall
            ) & set(answers)
            yield (
                sentence
                if is_general
                else self.say("concerns", subjects=subjects, sentence=sentence)
            )

    def _question(self) -> Facts:
        about, case = self.parts.about, self.case
        yield from self.parts.people()
        if case.unused:
            yield (
                self.say("given"),
                self.say("given_value", first=case.unused[0], second=case.unused[1]),
            )
        yield from self.parts.propositions(case.wording)
        for key, items in zip(("controls", "recovered"), self._sides(), strict=True):
            texts = [
                self.say(
                    "fragments_item" if isinstance(item, Fragments) else "item",
                    name=item.name,
                    file=Path(item.measured.file).name,
                    count=item.size,
                )
                for item in items
            ]
            if texts:
                yield self.say(key), about.few(texts, "; ")
        if case.data:
            cells = {name: cell_text(about, text) for name, text in case.data.items()}
            yield self.parts.say("data"), listed_cells(about, cells)

    def _sides(self) -> tuple[list[MeasuredItem], list[MeasuredItem]]:
        first, second = (
            list(dict.fromkeys(p.items[side] for p in self.case.pairs)) for side in (0, 1)
        )
        return first, second

    def _measurements(self, tables: WholeTables) -> Section | None:
        controls, recovered = self._sides()
        if not controls:
            return None
        groups = [
            (item.name, [*item.parts, *(item.set_aside if isinstance(item, Fragments) else ())])
            for item in recovered
        ]
        items = [(control.name, control) for control in controls]
        for item, (name, parts) in zip(recovered, groups, strict=True):
            items += [(name if part is item else f"{name}: {part.name}", part) for part in parts]
        draw = partial(fragments_figure, controls, groups, self.say("controls"))
        plot = Plot("items", self.say("picture"), draw, self.say("picture_reading"))
        plots = [plot] if sum(item.size for _, item in items) <= _MOST_POINTS else []
        heading = self.parts.about.say("measurements", "heading")
        return Section(heading, list(tables.measurements(items)), plots)

    def _steps(self) -> Facts:
        work, about, report = self.parts.work, self.parts.about, self.parts.say
        sides, measured = work.wording.sides, partial(about.say, "measurements")
        terms = {term: about.name(term) for term in work.model.estimator.inputs_.terms}
        if pairs := self.case.pairs:
            comparer, terms = pairs[0].model.comparer, dict.fromkeys(terms, self.say("score"))
            sentences = [measured(f"prepared_{comparer.preparation.transform or 'plain'}")]
            sentences += [measured("averaged")] if comparer.preparation.columns.sample else []
            sentences.append(self.say("step_score"))
            sentences += [self.say("step_by_design")] if comparer.lines else []
            yield measured("step_model"), " ".join(sentences)
        lines = (
            [] if sides.grouped else formulas(work.model, [(sides.classes[0], sides.classes[1])])
        )
        if lines and len(terms) <= MOST_CELLS:
            yield (
                report("step_calibration"),
                self.say("step_line", line=line_text(about, lines[0], terms)),
            )
        else:
            yield report("step_calibration"), self.say("step_map")

    def _position(self) -> Section | None:
        """The validation's curves are of single comparisons, so those are marked, and no mean is."""
        parts, case = self.parts, self.case
        marks = [
            a.weighed.log10_lr for a in case.combined or case.rows if not a.weighed.withholding
        ]
        if case.groups_log10:
            rows = zip(case.rows, case.groups_log10, strict=True)
            marks = [lr for answer, lrs in rows if not answer.weighed.withholding for lr in lrs]
        if not parts.curves:
            return Section(parts.say("position"), [parts.say("no_plot")])
        draw = partial(
            tippett_figure, parts.work, parts.curves, marks, self.say("these_comparisons")
        )
        plot = Plot("tippett", parts.say("tippett"), draw, parts.say("tippett_reading"))
        return Section(parts.say("position"), plots=[plot])
