"""The report of one case. Every word comes from `About`, so that it can be in any language."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from pathlib import Path

from evidstat import __version__
from evidstat.casework.findings import Findings
from evidstat.casework.wording.about import About
from evidstat.report.document.page import Page, Plot, Section
from evidstat.report.document.text import number, shorten, significant
from evidstat.report.plots.case_plots import (
    TippettCurves,
    contributions_figure,
    simplex_figure,
    tippett_figure,
)
from evidstat.results.application import Case, Casework

# These keep a report to two pages.
_MOST_CELLS = 16
_MOST_CLASSES = 6

Facts = Iterator[tuple[str, str]]


@dataclass(frozen=True)
class CasePages:
    """Makes the page of each case of one run."""

    work: Casework

    def page(self, case: Case) -> Page:
        about, say, wording = self.about, self.say, self.work.wording
        subject = say("case", id=shorten(case.id or say("line", line=case.line), 60))
        title = about.text("title")
        plots = self._plots(case)
        sections = [
            Section(say("question"), facts=list(self._question(case))),
            Section(say("position"), [] if self.curves else [say("no_plot")], plots),
            Section(say("validation"), facts=list(self._validation(case))),
            Section(say("limitations"), list(self._limitations(case))),
            Section(say("provenance"), facts=list(self._provenance())),
            Section(say("signature"), blanks=self._blanks()),
        ]
        doubts = wording.sentences(
            f for f in case.weighed.flags if f not in case.weighed.bound_flags
        )
        if self.work.model.findings is None:
            doubts.append(say("not_validated"))
        return Page(
            title or say("heading"),
            " · ".join(filter(None, [title and say("heading"), subject])),
            [wording.statement(case.weighed)],
            sections,
            [(say("lr"), self._lr(case))],
            doubts,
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

    def _lr(self, case: Case) -> str:
        log10, times = case.weighed.log10_lr, self.work.wording.lr(case.weighed.log10_lr)
        is_limit = case.weighed.at_least and times != "1"
        return self.say(
            ("at_least" if log10 > 0 else "at_most") if is_limit else "about", times=times
        )

    def _question(self, case: Case) -> Facts:
        wording = self.work.wording
        yield from self._stated(["laboratory", "author"], always=False)
        yield self.say("numerator"), wording.propositions[0]
        yield self.say("denominator"), wording.propositions[1]
        for role, item in zip(("control", "recovered"), case.items, strict=False):
            measured, count = item.measured, len(item.replicates.rows)
            means = zip(measured.columns.features, measured.values.mean(axis=0), strict=True)
            cells = self._cells({name: self.about.number(significant(v, 4)) for name, v in means})
            text = self._measured("item", file=Path(measured.file).name, count=count, means=cells)
            yield self._measured(role), text
        if not case.items:
            yield self.say("data"), self._cells(case.data)
        yield (
            self.say("flags"),
            " ".join(wording.sentences(case.weighed.flags)) or self.say("no_flags"),
        )

    def _cells(self, data: dict[str, str]) -> str:
        cells = [f"{self.about.name(name)}: {shorten(text, 60)}" for name, text in data.items()]
        if len(cells) > _MOST_CELLS:
            cells[_MOST_CELLS:] = [self.say("more_columns", count=len(cells) - _MOST_CELLS)]
        return "; ".join(cells)

    def _measured(self, key: str, **values: object) -> str:
        return self.about.say("measurements", key, **values)

    def _plots(self, case: Case) -> list[Plot]:
        trials, draws = self.work.model.held_out, {}
        if trials and self.curves:
            draws["tippett"] = partial(tippett_figure, self.work, case, self.curves)
            if len(trials.counts) == 3:
                draws["simplex"] = partial(simplex_figure, self.work, case, trials)
        if case.contributions:
            draws["contributions"] = partial(contributions_figure, self.work, case.contributions)
        return [
            Plot(name, self.say(name), draw, self.say(f"{name}_reading"))
            for name, draw in draws.items()
        ]

    def _validation(self, case: Case) -> Facts:
        model = self.work.model
        yield self.say("method"), self.about.method(model.method_name)
        if case.items:
            first, second = case.items[0].comparer.usual_replicates()
            usual = self._measured("replicates_value", first=first, second=second)
            yield self._measured("replicates"), usual
        yield from self._stated(["population", "conditions", "grounds"], always=True)
        if model.findings:
            yield from self._findings(model.findings)
        if ranges := self._few(list(self._ranges())):
            yield self.say("range"), ranges
        for code, text in model.findings.warnings if model.findings else ():
            yield self.say("warning"), self.about.warning(code, text)

    def _findings(self, found: Findings) -> Facts:
        about, say = self.about, self.say
        involved = [str(name) for name in self.work.wording.sides.classes]
        names = sorted(found.counts, key=lambda name: name not in involved)
        counts = {name: self._count(found.counts[name]) for name in names}
        parts = self._few([f"{about.name(name)}: {count}" for name, count in counts.items()])
        yield say("trials"), f"{self._count(sum(found.counts.values()))} ({parts})"
        yield say("sources"), self._count(found.sources) if found.sources else say("unknown")
        yield say("cost"), " ".join(self._cost(found))
        misled = [
            say(
                "misled_value",
                count=self._count(found.misled[c].count),
                trials=n,
                name=about.name(c),
            )
            for c, n in counts.items()
            if c in found.misled and c in involved
        ]
        yield say("misled" if len(counts) == 2 else "confused"), self._few(misled) or say("unknown")
        met = "; ".join(verdict.criterion for verdict in found.verdicts if verdict.passed)
        yield say("criteria"), met or say("no_criteria")

    def _cost(self, found: Findings) -> Iterator[str]:
        cost, classes = found.unbounded if self.work.unbounded else found.cost, len(found.counts)
        cllr, low, high = (self.about.number(number(bits)) for bits in (cost.value, *cost.interval))
        yield self.say(
            "cost_value", cllr=cllr, neutral=self.about.number(f"{math.log2(classes):.4g}")
        )
        if not math.isnan(cost.interval[0]):
            yield self.say("cost_interval", low=low, high=high)
        if cost is found.unbounded:
            yield self.say("cost_unbounded")
        if classes > 2:
            yield self.say("cost_classes", count=classes)

    def _ranges(self) -> Iterator[str]:
        wording = self.work.wording
        for pair in product(wording.sides.numerator, wording.sides.denominator):
            if ends := self.work.model.range_log10(*pair):
                (first, second), (low, high) = map(self.about.name, pair), map(wording.lr, ends)
                yield self.say("range_value", first=first, second=second, low=low, high=high)

    def _few(self, parts: list[str]) -> str:
        """The first few of a list by class, and a count of the rest."""
        more = len(parts) - _MOST_CLASSES
        rest = [self.say("more_classes", count=more)] if more > 0 else []
        return "; ".join([*parts[:_MOST_CLASSES], *rest])

    def _limitations(self, case: Case) -> Iterator[str]:
        applies = {
            "meaning": True,
            "population": True,
            "weights": self.work.wording.sides.grouped,
            "interval": case.weighed.interval_log10 is not None,
        }
        yield from (self.say(f"limitation_{key}") for key, holds in applies.items() if holds)
        if applies["interval"] and case.items:
            yield self._measured("limitation_interval")

    def _provenance(self) -> Facts:
        model = self.work.model_file
        yield self.say("model"), str(model) if model.sha256 else self.say("not_saved")
        yield from ((self.say("input"), str(file)) for file in self.work.input_files)
        yield self.say("software"), f"evidstat {__version__}"

    def _blanks(self) -> list[str]:
        return [self.say(key) for key in ("signed_by", "signed_on", "signature")]

    def _stated(self, keys: Iterable[str], always: bool) -> Facts:
        for key in keys:
            if always or self.about.text(key):
                yield self.say(f"{key}_label"), self.about.text(key) or self.say("not_stated")

    def _count(self, count: int) -> str:
        return self.about.number(f"{count:,}")
