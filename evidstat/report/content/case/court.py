"""What a report says of the court's own propositions: the assumptions, the sum, and its range."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby

import numpy as np

from evidstat.case.assumptions import Assumed, Survey
from evidstat.case.lifts import Activity, Given
from evidstat.case.opinion import Examination, Opinion, Pair
from evidstat.case.wording import statements
from evidstat.case.wording.about import About
from evidstat.core.arrays import LN10
from evidstat.report.content.case.account import Account, Fact, stated_result
from evidstat.report.content.case.steps import log10_text
from evidstat.report.document.page import Block, Facts, Plot, Section, StatedResult
from evidstat.report.document.text import TextTable, shorten
from evidstat.report.plots.opinion_plots import Bars, path_figure, ranges_figure, survey_figure

_MOST_BARS = 12


@dataclass(frozen=True)
class CourtParts:
    opinion: Opinion

    @property
    def about(self) -> About:
        return self.opinion.about

    def say(self, key: str, **values: object) -> str:
        return self.about.say("opinion", key, **values)

    def propositions(self) -> Facts:
        texts = list(self.opinion.propositions.values())
        if len(texts) == 2:
            labels = [self.about.say("report", key) for key in ("numerator", "denominator")]
        else:
            labels = [self.say("proposition", number=k + 1) for k in range(len(texts))]
        yield from zip(labels, texts, strict=True)

    def results(self) -> list[StatedResult]:
        opinion = self.opinion
        return [
            stated_result(
                self._label(pair, "pair"),
                opinion.finding(opinion.examinations, pair),
                self.range(pair),
            )
            for pair in opinion.pairs
        ]

    def without_a_sum(self) -> str:
        """Why the findings were not added up."""
        if not self.opinion.propositions:
            return self.say("not_added")
        names = [each.name for each in self.opinion.examinations if each.is_withheld and each.name]
        return (
            self.say("sum_withheld", names=self.about.few(names))
            if names
            else self.say("none_lifted")
        )

    def of_sources(self, examination: Examination, account: Account) -> Iterator[str]:
        """What was lifted by `given`: an LR about sources, or the likelihoods of more classes."""
        lift = examination.lift
        if isinstance(lift, Given) and len(lift.issued.classes) > 2 and examination.main:
            wording, logs = examination.main.question.wording, lift.issued.log_likelihoods / LN10
            named = zip(map(wording.name, lift.issued.classes), logs - logs.min(), strict=True)
            yield self.say(
                "of_classes", values="; ".join(f"{k}: {wording.lr(x)}" for k, x in named)
            )
        elif isinstance(lift, Given):
            yield self.say("of_sources", result=account.results[0].text)
            yield " ".join([*account.basis, self.say("basis_given")])

    def range(self, pair: Pair) -> list[str]:
        """How far the assumptions can move the number in the conclusion, and its words."""
        finding = self.opinion.finding(self.opinion.examinations, pair)
        wording, sign = finding.question.wording, 1 if finding.log10_lr >= 0 else -1
        ends = [sign * end for end in self.opinion.range_log10(pair)[::sign]]
        low, high = map(wording.lr, ends)
        if low == high:
            return []
        sentences = [self.say("range", low=low, high=high)]
        weakest, strongest = map(wording.scale.phrase, ends)
        if ends[0] < 0 < ends[1]:
            sentences.append(self.say("range_one"))
        elif weakest != strongest:
            sentences.append(self.say("range_band", weakest=weakest, strongest=strongest))
        return sentences

    def lifted(self, examination: Examination) -> Iterator[str]:
        """What one finding says of the court's propositions, if that is not the conclusion itself."""
        opinion, lift = self.opinion, examination.lift
        if isinstance(lift, Activity) and lift.background:
            yield " ".join(self._basis(examination, lift))
        if lift and opinion.examinations[1:] and (len(opinion.pairs) == 1 or not opinion.has_sum):
            for pair in opinion.pairs:
                result = statements.result(opinion.finding([examination], pair))
                yield self.say("lifted", result=" ".join(result))

    def assumptions(self) -> Section:
        opinion = self.opinion
        blocks: list[Block] = [self.say("assumptions_reading")]
        for examination in opinion.examinations:
            blocks += self._assumed_tables(examination)
        if opinion.examinations[1:] and opinion.has_sum:
            blocks.append(self.say("independent", reason=self.about.case["independent"]))
        return Section(self.say("assumptions"), blocks)

    def adding(self) -> Section | None:
        opinion = self.opinion
        if not (opinion.examinations[1:] and opinion.has_sum):
            return None
        named = [(each.name, [each]) for each in opinion.examinations]
        rows = [
            [name, *(statements.lr_text(opinion.finding(some, pair)) for pair in opinion.pairs)]
            for name, some in (*named, (self.say("together"), list(opinion.examinations)))
        ]
        header = ["", *map(self._label, opinion.pairs)]
        table = TextTable(header, rows, footer=self.say("adding_reading"), marked=rows[-1][0])
        return Section(self.say("adding"), [table])

    def annex(self) -> Iterator[Section]:
        if any(each.lift for each in self.opinion.examinations):
            plots = [*self._path(), *self._survey_plots()]
            yield Section(self.say("steps"), list(self._steps()), plots, list(self._shapes()))
        if self.opinion.has_sum and self.opinion.ranges():
            yield self._sensitivity()

    def _label(self, pair: Pair, key: str = "pair_short") -> str:
        if len(self.opinion.propositions) == 2:
            return self.about.say("whole_case", "lr")
        return self.say(key, first=pair[0] + 1, second=pair[1] + 1)

    def _basis(self, examination: Examination, activity: Activity) -> Iterator[str]:
        if main := examination.main:
            yield self.say("basis_match", lr=statements.lr_text(main))
        yield self.say("basis_activity")
        yield self.say("basis_held" if activity.is_at_a_bound else "basis_limited")
        assert examination.result is not None
        if len({pair.recovered for pair in examination.result.case.comparisons.pairs}) > 1:
            yield self.say("basis_pooled")
        for names in filter(lambda names: names[1:], activity.controls):
            yield self.say("basis_alike", names=self.about.few(names))
        if not activity.is_exact:
            yield self.about.say("whole_case", "basis_sampled")

    def _assumed_tables(self, examination: Examination) -> Iterator[Block]:
        if (lift := examination.lift) is None:
            return
        title = examination.name if self.opinion.examinations[1:] else ""
        header = [self.say("assumption"), self.say("assumed_value")]
        assumed = [each for each in lift.assumed if each.kind != "lr" or each.low < each.high]
        for grounds, some in groupby(assumed, lambda each: each.grounds):
            rows = [[self._name(each), self._value(each)] for each in some]
            yield TextTable(header, rows, title, self.say("assumed_grounds", grounds=grounds))
            title = ""
        yield " ".join(self.untransferred(examination))

    def untransferred(self, examination: Examination, every: bool = True) -> Iterator[str]:
        """What is assumed of a control that a proposition does not name. Or of `every` control."""
        if not isinstance(lift := examination.lift, Activity):
            return
        pairs = examination.result.case.comparisons.pairs if examination.result else ()
        controls = dict.fromkeys(
            [*(p.control.name for p in pairs), *(n for x in lift.controls for n in x)]
        )
        for key, transfers in lift.transfers.items():
            proposition = self.opinion.propositions[key]
            if transfers and (names := [name for name in controls if name not in transfers]):
                yield self.say(
                    "no_transfer_from", proposition=proposition, names=self.about.few(names)
                )
            elif every and not transfers:
                yield self.say("no_transfer", proposition=proposition)

    @cached_property
    def _surveys(self) -> dict[Assumed, Survey]:
        """By their shapes."""
        return {s.shape: s for each in self.opinion.examinations for s in _surveys_of(each)}

    def _name(self, assumed: Assumed) -> str:
        if survey := self._surveys.get(assumed):
            total = sum(survey.counts.values())
            count, some = map(self.about.count, (total, total - survey.counts.get(survey.least, 0)))
            return self.say(
                "survey_sizes" if survey.least else "survey_groups", some=some, count=count
            )
        return self.say(
            f"assumed_{assumed.kind}",
            proposition=self.opinion.propositions.get(assumed.proposition),
            subject=assumed.subject,
            count=assumed.count,
        )

    def _value(self, assumed: Assumed) -> str:
        """A survey's shape is shown as a chance that it gives, which a court can judge."""
        figures = [assumed.value, assumed.low, assumed.high]
        if survey := self._surveys.get(assumed):
            shapes = assumed.value, assumed.high, assumed.low
            figures = [1 - survey.chances(1, {assumed: x})[survey.least] for x in shapes]
        if survey or assumed.is_a_chance:
            return self._ranged(
                [f"{self.about.figure(100 * x, 2 if survey else 6)}%" for x in figures]
            )
        return self._ranged([self.about.figure(x, 6) for x in figures])

    def _ranged(self, texts: Sequence[str]) -> str:
        value, low, high = texts
        return value if low == high else self.say("ranged", value=value, low=low, high=high)

    def _steps(self) -> Iterator[Block]:
        opinion = self.opinion
        lifted = {each: each.lift for each in opinion.examinations if each.lift}
        keys = (
            "given"
            if not isinstance(lift, Activity)
            else "activity"
            if lift.background
            else "nothing"
            for lift in lifted.values()
        )
        yield from (self.say(f"step_{key}") for key in dict.fromkeys(keys))
        named = [(each.name, [each]) for each in lifted]
        named += [(self.say("together"), list(lifted))] if opinion.has_sum and named[1:] else []
        rows = []
        for name, some in named:
            logs = opinion.evidence(some).log_likelihoods / LN10
            rows.append([name, *(log10_text(self.about, log) for log in logs - logs[-1])])
        header = ["", *(label for label, _ in self.propositions())]
        yield TextTable(header, rows, self.say("step_likelihoods"))

    def _shapes(self) -> Iterator[Fact]:
        for shape, survey in self._surveys.items():
            figures = [self.about.figure(x, 4) for x in (shape.value, shape.low, shape.high)]
            counts = "; ".join(
                f"{k}: {self.about.count(n)}" for k, n in sorted(survey.counts.items())
            )
            text = self.say("survey_counts", shape=self._ranged(figures), counts=counts)
            yield self.say(f"assumed_{shape.kind}"), text

    def _survey_plots(self) -> Iterator[Plot]:
        for number, examination in enumerate(self.opinion.examinations, start=1):
            if surveys := _surveys_of(examination):
                name = f"survey-{number}" if self.opinion.examinations[1:] else "survey"
                draw = partial(survey_figure, self.about, surveys)
                yield Plot(name, self.say("survey"), draw, self.say("survey_reading"))

    def _path(self) -> Iterator[Plot]:
        opinion = self.opinion
        if opinion.has_sum and len(opinion.propositions) == 3:
            steps = np.array(
                [opinion.evidence([each]).log_likelihoods for each in opinion.examinations]
            )
            corners = [label for label, _ in self.propositions()]
            names = [each.name for each in opinion.examinations]
            draw = partial(path_figure, steps, names, corners)
            yield Plot("path", self.say("path"), draw, self.say("path_reading"))

    def _sensitivity(self) -> Section:
        """A row for each assumption that has a range, and a last one for all. The widest are drawn."""
        opinion = self.opinion
        wording = opinion.finding(opinion.examinations).question.wording
        names = [
            f"{shorten(each.examination.name, 40)}: {self._name(each.assumed)}"
            if opinion.examinations[1:]
            else self._name(each.assumed)
            for each in opinion.ranges()
        ] + [self.say("all_assumptions")]
        values = [*(self._value(each.assumed) for each in opinion.ranges()), ""]
        panels = [
            Bars(
                self._label(pair),
                opinion.finding(opinion.examinations, pair).log10_lr,
                np.array(
                    [*((r.low, r.high) for r in opinion.ranges(pair)), opinion.range_log10(pair)]
                ),
            )
            for pair in opinion.pairs
        ]

        def span(low: float, high: float) -> str:
            first, last = wording.lr(low), wording.lr(high)
            return (
                first
                if first == last
                else self.about.say("measurements", "span", low=first, high=last)
            )

        columns = [[span(*ends) for ends in panel.ends] for panel in panels]
        titles = [panel.title for panel in panels] if panels[1:] else [self.say("lr_range")]
        table = TextTable(
            [self.say("assumption"), self.say("assumed_value"), *titles],
            list(zip(names, values, *columns, strict=True)),
            marked=names[-1],
        )
        widths = np.max([np.ptp(panel.ends[:-1], axis=1) for panel in panels], axis=0)
        shown = [*np.argsort(-widths, kind="stable")[:_MOST_BARS].tolist(), len(widths)]
        draw = partial(ranges_figure, self.about, names, panels[:3], shown)
        plot = Plot("sensitivity", self.say("sensitivity"), draw, self.say("sensitivity_reading"))
        return Section(self.say("sensitivity"), [table], [plot])


def _surveys_of(examination: Examination) -> list[Survey]:
    background = examination.lift.background if isinstance(examination.lift, Activity) else None
    distributions = (background.groups, background.sizes) if background else ()
    return [each for each in distributions if isinstance(each, Survey)]
