"""The report of a case: its findings first, and then all that was tried. A withheld LR is nowhere in it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

from evidstat.case.case import ReportedCase
from evidstat.case.derivation import contributions
from evidstat.case.finding import Finding
from evidstat.case.items import Fragments, MeasuredItem
from evidstat.case.result import CaseResult
from evidstat.case.wording import statements
from evidstat.report.content.case.common import CommonParts
from evidstat.report.content.case.steps import steps_in_general, steps_with_figures
from evidstat.report.content.case.tables import ROLES, CaseTables
from evidstat.report.document.page import Block, Facts, Page, Plot, Section, StatedResult
from evidstat.report.document.text import shorten
from evidstat.report.plots.case_plots import contributions_figure, simplex_figure, tippett_figure
from evidstat.report.plots.fragments_plot import fragments_figure

_MOST_POINTS = 400
_MOST_LEADING = 8
_MOST_CELLS_IN_A_LABEL = 3


def case_pages(common: CommonParts) -> Iterator[Page]:
    for number, reported in enumerate(common.case.reported, start=1):
        yield _Report(common, reported, number).page()


class _Report:
    """A report of one comparison gives its figures in sentences, and one of several gives them in tables."""

    def __init__(self, common: CommonParts, reported: ReportedCase, number: int) -> None:
        self.common, self.reported, self.number = common, reported, number
        self.about, self.case = common.about, common.case
        result = common.result
        places = {result.rows[row]: row for row in reported.rows.tolist()}
        self.rows = list(places)
        self.comparisons = [part for row, place in places.items() for part in row.parts or [place]]
        self.overall: list[Finding] = []
        if across := self.case.across:
            means = sorted(set(across.mean[reported.rows].tolist()))
            self.overall = [result.overall[mean] for mean in means]
            self.rows.sort(
                key=lambda row: (across.mean[places[row]], row.standing.rank if row.standing else 0)
            )
        self.only = None if self.rows[1:] or self.case.within or across else self.rows[0]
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
        self.leading = self._leading()

    def say(self, key: str, **values: object) -> str:
        return self.about.say("whole_case", key, **values)

    def page(self) -> Page:
        common, only = self.common, self.only
        every = [*self.overall, *self.rows]
        is_stated = not all(finding.withholding for finding in every)
        stated = [finding for finding in self.leading or every if not finding.withholding]
        basis = [
            *self._once(stated, statements.assumptions),
            *(statements.interval(only) if only else ()),
        ]
        cautions = list(self._once(every, self._cautions))
        if self.case.has_several_results(self.reported.rows):
            cautions.append(self.say("do_not_multiply"))
        cautions += [] if common.model.record else [common.say("not_validated")]
        tried = "weighed" if any(finding.left_out for finding in every) else "comparisons"
        sections = [
            Section(common.say("basis"), basis) if basis else None,
            Section(common.say("question"), facts=list(self._question())),
            None if only else Section(self.say(tried), list(self._comparisons())),
            self._measurements(),
            self._steps() if is_stated else None,
            self._position() if is_stated else None,
            *common.closing(every, self.comparisons),
        ]
        more = len(every) - len(self.leading)
        conclusion = [self.say("more_results", count=self.about.count(more))] if more else []
        if not any(finding.left_out for finding in self.leading):
            conclusion += dict.fromkeys(
                " ".join(statements.left_out(f)) for f in every if f.left_out
            )
        title = self.about.text("title")
        return Page(
            title or common.say("heading"),
            " · ".join(filter(None, [title and common.say("heading"), *self._subject()])),
            [*statements.result(only), *statements.left_out(only)] if only else conclusion,
            sections,
            headline=[(common.say("lr"), common.lr(only))] if only and is_stated else [],
            warnings=cautions,
            withheld=not is_stated,
            language=self.about.text("language"),
            conclusion_title=common.say("result"),
            warnings_title=common.say("warning"),
            running_head=" · ".join(self._identity()),
            results=[] if only else list(map(self._stated_result, self.leading)),
        )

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

    def _leading(self) -> list[Finding]:
        """Each mean comes before its parts. Of a search only the best follows, unless it is withheld.

        Many rows are left to the table, but for the items that most support one source.
        """
        shown = self.rows
        if self.case.is_search:
            ranked = (row for row in self.rows if row.standing)
            shown = [next(rows) for _, rows in groupby(ranked, lambda row: row.question.subject)]
        elif len(self.rows) + len(self.overall) > _MOST_LEADING:
            supporting = [row for row in self.rows if row.log10_lr > 0 and not row.withholding]
            highest = sorted(supporting, key=lambda row: -row.log10_lr)[:_MOST_LEADING]
            shown = [row for row in supporting if row in highest and row.question.pairs]
        subjects = list(dict.fromkeys(row.question.subject for row in self.rows))
        return sorted(
            [*self.overall, *shown], key=lambda finding: subjects.index(finding.question.subject)
        )

    def _identity(self) -> Iterator[str]:
        """What every printed page bears, whole."""
        stated, own_id = self.about.case.get("id"), self.reported.id
        if stated or own_id:
            yield self.common.say("case", id=stated or own_id)
        if version := self.about.case.get("version"):
            yield self.common.say("version", version=version)

    def _subject(self) -> Iterator[str]:
        stated, own_id = self.about.case.get("id"), self.reported.id
        yield from self._identity()
        if not own_id:
            yield self.common.say("number", number=self.number)
        elif stated not in (None, own_id):
            yield shorten(own_id, 60)

    def _stated_result(self, finding: Finding) -> StatedResult:
        label = (
            self.say("best", name=self.labels[finding])
            if finding.standing
            else self.labels[finding]
        )
        is_withheld = bool(finding.withholding)
        value = (
            self.say("withheld") if is_withheld else f"{self.say('lr')} {self.common.lr(finding)}"
        )
        text = " ".join(
            [
                *statements.result(finding),
                *statements.interval(finding),
                *statements.left_out(finding),
            ]
        )
        return StatedResult(shorten(label, 90), value, text, is_withheld)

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

    def _question(self) -> Facts:
        yield from self.common.people()
        if unused := self.case.unused_propositions:
            yield self.say("given"), self.say("given_value", first=unused[0], second=unused[1])
        yield from self.common.propositions()
        for role, key, items in zip(ROLES, ("controls", "recovered"), self._sides(), strict=True):
            if self.only and items:
                text = self.about.say("measurements", "file", **_file_and_count(items[0]))
                yield self.about.say("measurements", role), text
            elif items:
                texts = [
                    self.say(
                        "fragments_item" if isinstance(item, Fragments) else "item",
                        name=item.name,
                        **_file_and_count(item),
                    )
                    for item in items
                ]
                yield self.say(key), self.about.few(texts, "; ")
        if self.shared_cells:
            cells = {name: self.common.cell(text) for name, text in self.shared_cells.items()}
            yield self.common.say("data"), self.common.listed(cells)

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
        if self.only:
            return Section(heading, [self.tables.pair_of_items(self.only.question.pairs[0])])
        groups = [(item.name, item.parts) for item in recovered]
        items = [(control.name, control) for control in controls]
        for item, (name, parts) in zip(recovered, groups, strict=True):
            items += [(name if part is item else f"{name}: {part.name}", part) for part in parts]
        draw = partial(fragments_figure, controls, groups, self.say("controls"))
        plot = Plot("items", self.say("picture"), draw, self.say("picture_reading"))
        plots = [plot] if sum(item.size for _, item in items) <= _MOST_POINTS else []
        return Section(heading, list(self.tables.items(items)), plots)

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
            Plot(name, common.say(name), draw, common.say(f"{name}_reading"))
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


def _file_and_count(item: MeasuredItem) -> dict[str, object]:
    count = item.count if isinstance(item, Fragments) else item.size
    return {"file": Path(item.measured.file).name, "count": count}
