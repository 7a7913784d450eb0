"""The tables of a case report. None shows a value that is withheld."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from evidstat.case.finding import Finding
from evidstat.case.items import Fragments, MeasuredItem
from evidstat.case.pairs import ItemPair
from evidstat.case.wording.about import About
from evidstat.case.wording.questions import chance_in_words
from evidstat.report.content.case.common import CommonParts
from evidstat.report.content.case.steps import log10_text
from evidstat.report.document.page import Block, Folded
from evidstat.report.document.text import TextTable, shorten

ROLES = ("control", "recovered")
_MOST_PRINTED_ROWS = 60
_MOST_CELLS = 6
_MOST_FEATURES = 40
_CONTROLS_IN_A_TABLE = 4
_FEATURES_IN_A_TABLE = 10


@dataclass(frozen=True)
class CaseTables:
    """`labels` and `cells` say what to call each finding of one report, and what tells it from the others."""

    common: CommonParts
    labels: Mapping[Finding, str]
    cells: Mapping[Finding, Mapping[str, str]]

    @property
    def about(self) -> About:
        return self.common.about

    def say(self, key: str, **values: object) -> str:
        return self.about.say("whole_case", key, **values)

    def results(self, findings: Sequence[Finding], title: str) -> Iterator[Block]:
        names = list(dict.fromkeys(name for finding in findings for name in self.cells[finding]))
        scores = [name for name in names if name in self.common.case.score_names]
        names = [name for name in names if name not in scores][:_MOST_CELLS] + scores[:_MOST_CELLS]
        header = [shorten(self.about.name(name), 20) for name in names] or [""]
        is_ranked = any(finding.standing for finding in findings)
        header += [self.say("rank")] if is_ranked else []
        header += [self.say("lr"), *([self.say("interval")] if findings[0].interval_log10 else [])]
        header.append(self.say("support"))
        rows = []
        for finding in findings:
            row = [self.common.cell(self.cells[finding].get(name, ""), 30) for name in names]
            rank = [str(finding.standing.rank) if finding.standing else ""] if is_ranked else []
            row = [*(row or [shorten(self.labels[finding], 60)]), *rank, *self._figures(finding)]
            rows.append(row + [""] * (len(header) - len(row)))
        yield from self._long(TextTable(header, rows, title))

    def groups(
        self, fragments: Fragments, groups: Mapping[Finding, Sequence[Finding]]
    ) -> Iterator[Block]:
        """The likeliest groups of one recovered item. `groups` has their findings for each control's."""
        wording, groupings = self.common.wording, fragments.groupings
        footer = self.say("groups_reading", chance=chance_in_words(self.about, groupings.chance))
        for start in range(0, len(groups), _CONTROLS_IN_A_TABLE):
            findings = list(groups)[start : start + _CONTROLS_IN_A_TABLE]
            controls = (shorten(finding.question.pairs[0].control.name, 24) for finding in findings)
            header = [self.say("group"), self.say("group_chance")]
            header += [self.say("group_lr", control=name) for name in controls]
            rows = []
            for group, *parts in zip(fragments.groups, *(groups[f] for f in findings), strict=True):
                lrs = (
                    self.say("withheld") if p.withholding else wording.lr(p.log10_lr) for p in parts
                )
                chance = chance_in_words(
                    self.about, float(np.exp(groupings.log_chances[group.row]))
                )
                rows.append([group.item.name, chance, *lrs])
            yield TextTable(header, rows, self.say("groups", recovered=fragments.name), footer)

    def pair_of_items(self, pair: ItemPair) -> TextTable:
        """For each feature of two items, the mean that the model takes and the range as measured."""
        say = partial(self.about.say, "measurements")
        preparation = pair.model.comparer.preparation
        header = ["", *(text for role in ROLES for text in (say(role), say("range")))]
        columns = (column for item in pair.items for column in _means_and_ranges(self.about, item))
        rows = list(zip(map(self.about.name, preparation.columns.features), *columns, strict=True))
        footer = self._footer(say(f"means_{preparation.transform or 'plain'}"), pair.items)
        return TextTable(header, rows[:_MOST_FEATURES], footer=footer)

    def items(self, items: Sequence[tuple[str, MeasuredItem]]) -> Iterator[Block]:
        """The means of each named item. Where some of its values are non-detects, their range."""
        preparation = items[0][1].comparer.preparation
        features = preparation.columns.features
        rows = []
        for name, item in items:
            means, ranges = _means_and_ranges(self.about, item)
            is_missed = item.measured.non_detects.any(axis=0)
            rows.append((shorten(name, 50), np.where(is_missed, ranges, means).tolist()))
        kind = self.say(f"means_{'shares' if preparation.takes_shares else 'amounts'}")
        starts = range(0, min(len(features), _MOST_FEATURES), _FEATURES_IN_A_TABLE)
        for start in starts:
            some = slice(start, start + _FEATURES_IN_A_TABLE)
            header = ["", *(shorten(self.about.name(name), 14) for name in features[some])]
            footer = self._footer(kind, [item for _, item in items]) if start == starts[-1] else ""
            cells = [[name, *values[some]] for name, values in rows]
            yield from self._long(TextTable(header, cells, footer=footer))

    def steps(self, findings: Sequence[Finding]) -> Iterator[Block]:
        """For each LR that is a mean or comes from a two-level model, what an expert needs to follow it."""
        findings = [
            f for f in findings if (f.parts or f.raw_log10 is not None) and not f.withholding
        ]
        if not findings:
            return
        raw = [] if findings[0].raw_log10 is None else ["step_raw"]
        header = [
            "",
            *map(self.say, ["step_count", *raw, "step_free", "step_bounded", "step_stated"]),
        ]
        rows = []
        for finding in findings:
            logs = finding.raw_log10, finding.free_log10, finding.bounded_log10, finding.log10_lr
            figures = (log10_text(self.about, log) for log in logs if log is not None)
            count = self.about.count(len(finding.parts) or 1)
            rows.append([shorten(self.labels[finding], 60), count, *figures])
        case = self.common.case
        applies = {"step_means": case.is_combined, "step_sums": case.has_fragments or case.across}
        footer = " ".join(self.say(key) for key, holds in applies.items() if holds)
        yield from self._long(TextTable(header, rows, self.say("steps"), footer))

    def _figures(self, finding: Finding) -> Iterator[str]:
        wording = self.common.wording
        if finding.withholding:
            yield self.say("withheld")
            return
        times = wording.lr(finding.log10_lr)
        yield self.common.lr(finding) if finding.is_a_limit else times
        if finding.interval_log10:
            low, high = map(wording.lr, finding.interval_log10)
            yield self.about.say("measurements", "span", low=low, high=high)
        if times != "1":
            side = "supports_first" if finding.log10_lr > 0 else "supports_second"
            yield self.say(side, support=wording.scale.phrase(finding.log10_lr))

    def _footer(self, opening: str, items: Sequence[MeasuredItem]) -> str:
        notes = [opening]
        if any(item.measured.non_detects.any() for item in items):
            notes.append(self.about.say("measurements", "non_detects"))
        if (more := len(items[0].comparer.preparation.columns.features) - _MOST_FEATURES) > 0:
            notes.append(f"({self.common.say('more_columns', count=more)})")
        return " ".join(notes)

    def _long(self, table: TextTable) -> Iterator[Block]:
        """A table that would fill pages is printed in part, and opens whole on a screen."""
        if len(table.rows) <= _MOST_PRINTED_ROWS:
            yield table
            return
        shown = _MOST_PRINTED_ROWS // 2
        count = self.about.count(len(table.rows))
        footer = f"{self.say('first_rows', shown=shown, count=count)} {table.footer}"
        yield TextTable(table.header, table.rows[:shown], table.title, footer)
        yield Folded(self.say("all_rows", count=count), table)


def _means_and_ranges(about: About, item: MeasuredItem) -> tuple[list[str], list[str]]:
    """For each feature. A non-detect is shown by its limit, and so is a mean of nothing else."""
    preparation, measured = item.comparer.preparation, item.measured
    raised = measured.values + preparation.added
    totals = raised.sum(axis=1, keepdims=True) if preparation.takes_shares else 1
    shown = np.where(measured.non_detects, measured.limits, raised) / totals
    means, ranges = [], []
    features = zip(
        preparation.centre(item.replicates), shown.T, measured.non_detects.T, strict=True
    )
    for mean, values, is_missed in features:
        low, high = (
            ("<" if is_missed[row] else "") + about.figure(values[row])
            for row in (np.where(is_missed, -np.inf, values).argmin(), values.argmax())
        )
        means.append(high if is_missed.all() else about.figure(mean))
        span = about.say("measurements", "span", low=low, high=high)
        ranges.append(low if low == high else span)
    return means, ranges
