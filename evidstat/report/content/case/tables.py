"""The tables of a case report. None shows a value that is withheld."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evidstat.case.finding import Finding
from evidstat.case.items import Fragments
from evidstat.case.wording import statements
from evidstat.case.wording.about import About
from evidstat.case.wording.questions import chance_in_words
from evidstat.report.content.case.common import CommonParts
from evidstat.report.content.case.steps import log10_text
from evidstat.report.document.page import Block, Folded
from evidstat.report.document.text import TextTable, shorten

_MOST_PRINTED_ROWS = 60
_MOST_CELLS = 6
_CONTROLS_IN_A_TABLE = 4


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
        applies = {
            "step_unlimited": True,
            "step_means": case.is_combined,
            "step_groups": case.has_fragments,
            "step_sums": case.has_fragments or case.across,
        }
        footer = " ".join(self.say(key) for key, holds in applies.items() if holds)
        yield from self._long(TextTable(header, rows, self.say("steps"), footer))

    def _figures(self, finding: Finding) -> Iterator[str]:
        wording = self.common.wording
        if finding.withholding:
            yield self.say("withheld")
            return
        times = wording.lr(finding.log10_lr)
        yield statements.lr_text(finding) if finding.is_a_limit else times
        if finding.interval_log10:
            low, high = map(wording.lr, finding.interval_log10)
            yield (
                self.say("same_value")
                if low == high
                else self.about.say("measurements", "span", low=low, high=high)
            )
        if times != "1":
            side = "supports_first" if finding.log10_lr > 0 else "supports_second"
            yield self.say(side, support=wording.scale.phrase(finding.log10_lr))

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
