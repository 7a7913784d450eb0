"""What a report says of the findings of one model. A withheld LR is nowhere in it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial

from evidstat.case.derivation import Derivation, contributions
from evidstat.case.finding import Finding
from evidstat.case.items import Fragments, MeasuredItem
from evidstat.case.lifts import Activity
from evidstat.case.opinion import MOST_LEADING, Examination
from evidstat.case.result import CaseResult
from evidstat.case.wording import statements
from evidstat.core.provenance import HashedFile
from evidstat.report.content.case.account import Account, stated_result
from evidstat.report.content.case.common import CommonParts
from evidstat.report.content.case.measured import measured_tables
from evidstat.report.content.case.steps import (
    counts_sentences,
    steps_in_general,
    steps_with_figures,
)
from evidstat.report.content.case.tables import CaseTables
from evidstat.report.content.case.validation import Levels
from evidstat.report.document.page import Block, Facts, Plot, Section
from evidstat.report.document.text import shorten
from evidstat.report.plots.case_plots import contributions_figure, simplex_figure, tippett_figure
from evidstat.report.plots.fragments_plot import fragments_figure

_MOST_POINTS = 400
_MOST_CELLS_IN_A_LABEL = 3


class ExaminationParts:
    """One comparison has its figures in sentences, and several in tables. `suffix` ends the plots' names."""

    def __init__(self, common: CommonParts, examination: Examination, suffix: str) -> None:
        reported = examination.reported
        assert reported is not None
        self.common, self.examination, self.reported, self.suffix = (
            common,
            examination,
            reported,
            suffix,
        )
        self.about, self.case = common.about, common.case
        result = common.result
        places = {result.rows[row]: row for row in reported.rows.tolist()}
        self.comparisons = [part for row, place in places.items() for part in row.parts or [place]]
        self.rows, self.overall, self.leading = (
            examination.rows,
            examination.overall,
            examination.leading,
        )
        self.only = None if self.rows[1:] or self.case.within or self.overall else self.rows[0]
        self.parts = {row: result.parts_of(row, _shown_parts(result, row)) for row in self.rows}

        cells = {row: self._cells(row.parts or [places[row]]) for row in self.rows}
        self.shared_cells = _in_common(cells.values())
        for row in self.rows if self.case.is_combined else ():
            cells |= zip(self.parts[row], (self._cells([part]) for part in row.parts), strict=True)
        own = {
            finding: {name: text for name, text in texts.items() if name not in self.shared_cells}
            for finding, texts in cells.items()
        }
        self.labels = {row: self._label(row, own[row], places[row]) for row in self.rows}
        self.labels |= {part: self.labels[row] for row in self.rows for part in self.parts[row]}
        self.labels |= {mean: self._overall_label(mean) for mean in self.overall}
        self.tables = CaseTables(common, self.labels, own)

    def say(self, key: str, **values: object) -> str:
        return self.about.say("whole_case", key, **values)

    def account(self) -> Account:
        common, only = self.common, self.only
        every = [*self.overall, *self.rows]
        is_stated = not all(finding.withholding for finding in every)
        stated = [finding for finding in self.leading or every if not finding.withholding]
        basis = [
            *self._once(stated, statements.assumptions),
            *(statements.interval(only) if only else ()),
        ]
        results = [stated_result(self._result_label(finding), finding) for finding in self.leading]
        levels = list(self.case.comparisons.levels_met(self.comparisons))
        tried = "weighed" if any(finding.left_out for finding in every) else "comparisons"
        of_sources = [*(result.text for result in results), " ".join(basis)]
        heading = self.about.say("opinion", "of_sources_heading")
        annex = [
            Section(heading, facts=list(self._propositions())) if self.examination.lift else None,
            Section(common.say("basis"), of_sources)
            if isinstance(self.examination.lift, Activity)
            else None,
            None if only else Section(self.say(tried), list(self._comparisons())),
            self._measurements(),
            self._steps() if is_stated else None,
            self._position() if is_stated else None,
            Section(common.say("validation"), facts=list(self._validation(every, levels))),
        ]
        return Account(
            results,
            list(self._conclusion(every)),
            only,
            list(self._all_cautions(every)),
            list(self._items()),
            list(self._propositions()),
            list(self._observations()),
            basis,
            list(common.validation.tests(levels, self.case.has_fragments)),
            list(common.validation.setting()),
            list(self._limitations(is_stated)),
            list(filter(None, annex)),
            list(self._files()),
            {f"tippett{self.suffix}": common.curves} if is_stated and common.curves else {},
        )

    def _conclusion(self, every: Sequence[Finding]) -> Iterator[str]:
        if more := len(every) - len(self.leading):
            yield self.say("more_results", count=self.about.count(more))
        if not any(finding.left_out for finding in self.leading):
            yield from dict.fromkeys(" ".join(statements.left_out(f)) for f in every if f.left_out)

    def _all_cautions(self, every: Sequence[Finding]) -> Iterator[str]:
        yield from self._once(every, self._cautions)
        if self.case.has_several_results(self.reported.rows) and not self.examination.lift:
            yield self.say("do_not_multiply")
        if isinstance(self.examination.lift, Activity):
            yield from dict.fromkeys(
                text for finding in every for text in statements.left_out(finding)
            )
        if not self.common.model.record:
            yield self.common.say("not_validated")

    def _cells(self, comparisons: Iterable[int]) -> dict[str, str]:
        return _in_common(self.case.cells[row] for row in comparisons) if self.case.cells else {}

    def _label(self, row: Finding, cells: Mapping[str, str], place: int) -> str:
        assert self.case.rows is not None
        ids = [text for name, text in cells.items() if name not in self.case.score_names]
        by_line = self.say("line", line=self.case.rows.places.lines[place])
        return row.question.label or ", ".join(ids[:_MOST_CELLS_IN_A_LABEL]) or by_line

    def _overall_label(self, mean: Finding) -> str:
        key = "search_of" if self.overall[1:] else "search"
        return mean.question.label or self.say(key, trace=mean.question.subject)

    def _result_label(self, finding: Finding) -> str:
        label = "" if self.only else self.labels[finding]
        return self.say("best", name=label) if finding.standing else label

    def _cautions(self, finding: Finding) -> list[str]:
        """A finding that is withheld, and is not among the leading ones, gives its reasons here."""
        if finding.withholding and finding not in self.leading:
            return [" ".join(statements.result(finding)), *statements.cautions(finding)]
        return statements.cautions(finding)

    def _once(
        self, findings: Sequence[Finding], sentences: Callable[[Finding], list[str]]
    ) -> Iterator[str]:
        """Each sentence once, after the findings that it is about, unless those are all."""
        by_sentence: dict[str, list[Finding]] = {}
        by_subject: dict[str, set[Finding]] = {}
        for finding in findings:
            by_subject.setdefault(finding.question.subject, set()).add(finding)
            for sentence in sentences(finding):
                by_sentence.setdefault(sentence, []).append(finding)
        for sentence, some in by_sentence.items():
            if set(some) in (set(findings), set(self.overall) & set(findings)):
                yield sentence
                continue
            whole = {subject for subject, its in by_subject.items() if subject and its <= set(some)}
            names = dict.fromkeys(
                f.question.subject if f.question.subject in whole else self.labels[f] for f in some
            )
            subjects = self.about.few([shorten(name, 60) for name in names], "; ", 6)
            yield self.say("concerns", subjects=subjects, sentence=sentence)

    def _propositions(self) -> Facts:
        wording, say = self.common.wording, self.common.say
        if unused := self.case.unused_propositions:
            yield self.say("given"), self.say("given_value", first=unused[0], second=unused[1])
        yield say("numerator"), wording.propositions[0]
        yield say("denominator"), wording.propositions[1]
        if wording.remembered:
            yield say("origin"), say("remembered")
        if others := [name for name in wording.classes if name not in wording.sides.classes]:
            yield say("left_out"), self.common.validation.few(list(map(wording.name, others)))

    def _items(self) -> Facts:
        for key, items in zip(("controls", "recovered"), self._sides(), strict=True):
            texts = [
                self.say("fragments_counted", name=item.name, count=item.count)
                if isinstance(item, Fragments)
                else self.about.say(
                    "measurements", "counted", name=item.name, count=len(item.measured.values)
                )
                for item in items
            ]
            if texts:
                yield self.say(key), self.about.few(texts, "; ")
        if self.shared_cells:
            cells = {name: self.common.cell(text) for name, text in self.shared_cells.items()}
            yield self.common.say("data"), self.common.listed(cells)

    def _observations(self) -> Iterator[str]:
        if not (pairs := self.case.comparisons.pairs):
            yield self.common.say("scored" if self.only else "scored_several")
            if self.only and not self.only.withholding:
                counts = Derivation.of(self.case.comparisons, self.reported.rows[0]).counts
                yield from counts_sentences(self.common, counts, ("given_in", "given_in_own"))
            return
        features = list(map(self.about.name, pairs[0].model.comparer.preparation.columns.features))
        yield self.about.say("measurements", "measured", features=self.about.few(features))
        for row in self.rows[:MOST_LEADING]:
            pair = row.question.pairs[0]
            if pair.fragments and not row.withholding:
                groups = zip(pair.fragments.parts, self.parts[row], strict=True)
                alike = [group.name for group, finding in groups if finding.log10_lr > 0]
                names = {"control": pair.control.name, "recovered": pair.recovered.name}
                yield self.say("agree" if alike else "none_agree", names=" ".join(alike), **names)

    def _limitations(self, is_stated: bool) -> Iterator[str]:
        model, has_items = self.common.model, bool(self.case.comparisons.pairs)
        has_interval = is_stated and self.case.has_interval
        applies = {
            "population": True,
            "score": is_stated and not has_items,
            "alike": model.two_classes,
            "source": model.two_classes and not self.case.has_fragments,
            "transfer": self.case.has_fragments,
            "weights": is_stated
            and self.common.wording.sides.grouped
            and not self.examination.lift,
            "interval": has_interval,
        }
        return (key for key, holds in applies.items() if holds)

    def _validation(self, findings: Sequence[Finding], levels: Levels) -> Facts:
        stated = [finding.log10_lr for finding in findings if not finding.withholding]
        pairs = self.case.comparisons.pairs
        has_one_row = any(pair.recovered.size == 1 for pair in pairs)
        yield from self.common.validation.of(self.case.has_fragments, has_one_row, levels, stated)
        if stated and pairs and self.case.has_interval:
            yield self.say("interval"), self.about.say("measurements", "limitation_interval")

    def _files(self) -> Facts:
        say, model = self.common.say, self.case.model_file
        yield say("model"), str(model) if model and model.sha256 else say("not_saved")
        for file in self.case.files:
            is_entered = file.name in self.examination.entered
            yield say("input"), say("entered", file=file) if is_entered else str(file)
        if check := self.case.comparisons.later_check:
            yield say("check"), str(HashedFile(check.file, check.sha256))

    def _sides(self) -> list[list[MeasuredItem]]:
        """The controls, and the recovered items."""
        pairs = self.case.comparisons.pairs
        return [list(dict.fromkeys(pair.items[side] for pair in pairs)) for side in (0, 1)]

    def _comparisons(self) -> Iterator[Block]:
        if self.rows[1:] or not self.case.within:
            yield from self.tables.results(
                self.rows, self.say("results") if self.case.has_fragments else ""
            )
        if self.case.is_combined:
            parts = [part for row in self.rows for part in self.parts[row]]
            yield from self.tables.results(parts, self.say("combined"))
        for item in self._sides()[1]:
            if isinstance(item, Fragments):
                rows = (row for row in self.rows if row.question.pairs[0].recovered is item)
                yield from self.tables.groups(item, {row: self.parts[row] for row in rows})

    def _measurements(self) -> Section | None:
        controls, recovered = self._sides()
        heading = self.about.say("measurements", "heading")
        if not controls:
            return None
        tables = list(measured_tables(self.about, [*controls, *recovered]))
        if self.only:
            return Section(heading, tables)
        groups = [(item.name, item.parts) for item in recovered]
        draw = partial(fragments_figure, controls, groups, self.say("controls"))
        plot = Plot(f"items{self.suffix}", self.say("picture"), draw, self.say("picture_reading"))
        is_drawn = sum(item.size for item in (*controls, *recovered)) <= _MOST_POINTS
        return Section(heading, tables, [plot] if is_drawn else [])

    def _steps(self) -> Section:
        title = self.common.say("steps")
        if self.only:
            return Section(
                title, facts=list(steps_with_figures(self.common, self.only, self.reported.rows[0]))
            )
        tables = list(self.tables.steps([*self.rows, *self.overall]))
        return Section(title, tables, facts=list(steps_in_general(self.common)))

    def _position(self) -> Section:
        """The validation's curves are of single comparisons, so those are marked, and no mean is."""
        common, only, draws = self.common, self.only, {}
        comparisons, row = self.case.comparisons, int(self.reported.rows[0])
        singles = (part for row in self.rows for part in self.parts[row] or [row])
        marks = [finding.log10_lr for finding in singles if not finding.withholding]
        if common.curves and (trials := common.model.held_out):
            name = common.say("this_case") if only else self.say("these_comparisons")
            interval = only.interval_log10 if only else None
            draws["tippett"] = partial(
                tippett_figure, self.about, common.curves, marks, name, interval
            )
            if only and len(trials.counts) == 3:
                draws["simplex"] = partial(
                    simplex_figure, common.wording, comparisons.issued.evidence[row], trials
                )
        if only and (shares := contributions(comparisons, row)):
            draws["contributions"] = partial(contributions_figure, common.wording, shares)
        plots = [
            Plot(name + self.suffix, common.say(name), draw, common.say(f"{name}_reading"))
            for name, draw in draws.items()
        ]
        return Section(
            common.say("position"), [] if common.curves else [common.say("no_plot")], plots
        )


def _shown_parts(result: CaseResult, row: Finding) -> Sequence[int]:
    """The comparisons that were combined or, of all the groups of some fragments, the likeliest."""
    if result.case.has_fragments and (fragments := row.question.pairs[0].fragments):
        return [row.parts[group.row] for group in fragments.groups]
    return row.parts


def _in_common(rows: Iterable[Mapping[str, str]]) -> dict[str, str]:
    first, *others = rows
    return {
        name: text for name, text in first.items() if all(row.get(name) == text for row in others)
    }
