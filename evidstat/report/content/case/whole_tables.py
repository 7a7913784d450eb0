"""The tables in the report of a case of several comparisons. None shows a value that is withheld."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from evidstat.case.fragments import Fragments
from evidstat.case.items import MeasuredItem
from evidstat.case.wording.about import About
from evidstat.case.wording.questions import chance_in_words
from evidstat.report.content.case.data import MOST_FEATURES, cell_text, means_and_ranges
from evidstat.report.content.case.shared_parts import SharedParts
from evidstat.report.document.page import Block, Folded
from evidstat.report.document.text import TextTable, shorten
from evidstat.results.application import Answer, WholeCase

_MOST_PRINTED_ROWS = 60
_MOST_CELLS = 6
_CONTROLS_IN_A_TABLE = 4
_FEATURES_IN_A_TABLE = 10


@dataclass(frozen=True)
class WholeTables:
    parts: SharedParts
    case: WholeCase

    @property
    def about(self) -> About:
        return self.parts.about

    def say(self, key: str, **values: object) -> str:
        return self.about.say("whole_case", key, **values)

    def comparisons(self) -> Iterator[Block]:
        case = self.case
        if case.rows[1:] or not (case.combined or case.groups_log10):
            yield from self._results(case.rows, self.say("results") if case.groups_log10 else "")
        if case.combined:
            yield from self._results(case.combined, self.say("combined"))
        rows = zip(case.pairs, case.rows, case.groups_log10, strict=False)
        for fragments, of_item in groupby(rows, lambda row: row[0].fragments):
            columns = [(pair.control.name, answer, lrs) for pair, answer, lrs in of_item]
            for start in range(0, len(columns) if fragments else 0, _CONTROLS_IN_A_TABLE):
                assert fragments is not None
                yield self._groups(fragments, columns[start : start + _CONTROLS_IN_A_TABLE])

    def measurements(self, items: Sequence[tuple[str, MeasuredItem]]) -> Iterator[Block]:
        """The means of each named item. Where some of its values are non-detects, their range."""
        about, preparation = self.about, items[0][1].comparer.preparation
        features, rows = preparation.columns.features, []
        for name, item in items:
            means, ranges = means_and_ranges(about, item)
            is_missed = item.measured.non_detects.any(axis=0)
            rows.append([shorten(name, 50), *np.where(is_missed, ranges, means).tolist()])
        notes = [self.say(f"means_{'shares' if preparation.takes_shares else 'amounts'}")]
        if any(item.measured.non_detects.any() for _, item in items):
            notes.append(about.say("measurements", "non_detects"))
        if len(features) > MOST_FEATURES:
            notes.append(
                f"({about.say('report', 'more_columns', count=len(features) - MOST_FEATURES)})"
            )
        starts = range(0, min(len(features), MOST_FEATURES), _FEATURES_IN_A_TABLE)
        for start in starts:
            some = slice(start, start + _FEATURES_IN_A_TABLE)
            header = ["", *(shorten(about.name(name), 14) for name in features[some])]
            footer = " ".join(notes) if start == starts[-1] else ""
            yield from self._long(
                TextTable(header, [[r[0], *r[1:][some]] for r in rows], footer=footer)
            )

    def steps(self) -> Iterator[Block]:
        """For each LR that is a mean or comes from a two-level model, what an expert needs to follow it."""
        case, about = self.case, self.about
        answers = [a for a in (*case.rows, *case.overall) if a.averaged or a.raw is not None]
        if not (answers := [answer for answer in answers if not answer.weighed.withholding]):
            return
        keys = ["step_raw"] if case.pairs else []
        header = [
            "",
            *map(self.say, ["step_count", *keys, "step_free", "step_bounded", "step_stated"]),
        ]
        rows = []
        for answer in answers:
            logs = answer.raw, answer.free, answer.bounded, answer.weighed.log10_lr
            figures = (about.number(f"{log + 0.0:.3f}") for log in logs if log is not None)
            rows.append(
                [shorten(answer.label, 60), about.number(f"{answer.averaged or 1:,}"), *figures]
            )
        footer = self.say("step_means") if any(answer.averaged for answer in answers) else ""
        yield from self._long(TextTable(header, rows, self.say("steps"), footer))

    def _results(self, answers: Sequence[Answer], title: str) -> Iterator[Block]:
        about, wording = self.about, self.parts.work.wording
        names = list(dict.fromkeys(name for answer in answers for name in answer.cells))
        scores = [name for name in names if name in self.parts.work.score_names]
        names = [
            *[name for name in names if name not in scores][:_MOST_CELLS],
            *scores[:_MOST_CELLS],
        ]
        is_ranked, has_interval = answers[0].rank is not None, answers[0].weighed.interval_log10
        header = [shorten(about.name(name), 20) for name in names] or [""]
        header += [self.say("rank")] if is_ranked else []
        header += [
            self.say("lr"),
            *([self.say("interval")] if has_interval else []),
            self.say("support"),
        ]
        rows = []
        for answer in answers:
            weighed = answer.weighed
            row = [cell_text(about, answer.cells.get(name, ""), 30) for name in names]
            row = row or [shorten(answer.label, 60)]
            if weighed.withholding:
                row += [*([""] if is_ranked else []), self.say("withheld")]
                rows.append(row + [""] * (len(header) - len(row)))
                continue
            row += [str(answer.rank)] if is_ranked else []
            row.append(
                self.parts.lr(weighed) if weighed.is_a_limit else wording.lr(weighed.log10_lr)
            )
            if weighed.interval_log10:
                low, high = map(wording.lr, weighed.interval_log10)
                row.append(about.say("measurements", "span", low=low, high=high))
            side = "supports_first" if weighed.log10_lr > 0 else "supports_second"
            is_neutral = wording.lr(weighed.log10_lr) == "1"
            rows.append(
                [*row, "" if is_neutral else self.say(side, support=wording.support(weighed))]
            )
        yield from self._long(TextTable(header, rows, title))

    def _groups(
        self, fragments: Fragments, columns: Sequence[tuple[str, Answer, Sequence[float]]]
    ) -> TextTable:
        wording, groupings = self.parts.work.wording, fragments.groupings
        header = [self.say("group"), self.say("group_chance")]
        header += [self.say("group_lr", control=shorten(name, 24)) for name, *_ in columns]
        rows = []
        for index, group in enumerate(fragments.groups):
            lrs = (
                self.say("withheld") if answer.weighed.withholding else wording.lr(log10[index])
                for _, answer, log10 in columns
            )
            chance = chance_in_words(self.about, float(np.exp(groupings.log_chances[group.row])))
            rows.append([group.item.name, chance, *lrs])
        rows += [
            [item.name, "", *[self.say("set_aside")] * len(columns)] for item in fragments.set_aside
        ]
        footer = self.say("groups_reading", chance=chance_in_words(self.about, groupings.chance))
        return TextTable(header, rows, self.say("groups", recovered=fragments.name), footer)

    def _long(self, table: TextTable) -> Iterator[Block]:
        """A table that would fill pages is printed in part, and opens whole on a screen."""
        if len(table.rows) <= _MOST_PRINTED_ROWS:
            yield table
            return
        shown, count = _MOST_PRINTED_ROWS // 2, self.about.number(f"{len(table.rows):,}")
        footer = f"{self.say('first_rows', shown=shown, count=count)} {table.footer}"
        yield TextTable(table.header, table.rows[:shown], table.title, footer)
        yield Folded(self.say("all_rows", count=count), table)
