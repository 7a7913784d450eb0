"""From the answers of `apply` to what the report of a case of several comparisons shows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evidstat.core.arrays import LN10, IntArray
from evidstat.results.application import Answer, WholeCase
from evidstat.workflows.apply.answers import Answers, Results
from evidstat.workflows.apply.wording import log10s

_MOST_LEADING = 8
_MOST_CELLS_IN_A_LABEL = 3


@dataclass(frozen=True)
class WholeCases:
    """`cells` are those of each row of the input."""

    answers: Answers
    cells: Sequence[Mapping[str, str]]

    def case(self, rows: IntArray, number: int, line: int) -> WholeCase:
        answers, questions, words = self.answers, self.answers.questions, self.answers.words
        pairs, within, across = questions.given.pairs, questions.within, questions.across
        if answers.ranks is not None and across:
            rows = rows[np.lexsort((answers.ranks[rows], across.mean[rows]))]
        behind = [within.parts[row] if within and not pairs else np.array([row]) for row in rows]
        shared = {} if pairs else _common(self.cells[index] for index in np.concatenate(behind))
        each = [
            self._row(row, parts, shared) for row, parts in zip(rows.tolist(), behind, strict=True)
        ]
        searches = list(dict.fromkeys(across.mean[rows].tolist())) if across else []
        overall = [self._overall(search, is_alone=len(searches) == 1) for search in searches]
        combined = [
            self._comparison(index, answer, shared)
            for answer, parts in zip(each, behind, strict=True)
            for index in (parts if within and not pairs else ())
        ]
        first = int(rows[0])
        names = [questions.case_ids[first], each[0].subject, *questions.combined[first : first + 1]]
        return WholeCase(
            next(filter(None, names), None),
            number,
            line,
            shared,
            self._leading(each, overall),
            each,
            overall,
            combined,
            pairs,
            self._groups_log10(),
            words.of_any_pair(pairs[0]) if pairs else each[0].wording,
            words.wording.propositions
            if pairs and words.stated and not words.serves_each_pair
            else None,
            has_several_results=questions.has_several_results(rows),
        )

    def _row(self, row: int, parts: IntArray, shared: Mapping[str, str]) -> Answer:
        answers, questions, words = self.answers, self.answers.questions, self.answers.words
        given, across = questions.given, questions.across
        if given.pairs:
            pair = given.pairs[row]
            answer = self._answer(answers.rows, row, words.label([pair]), pair.recovered.name)
            return replace(answer, raw=float(self._raw[row]))
        cells = _common(self.cells[index] for index in parts)
        cells = {name: text for name, text in cells.items() if name not in shared}
        subject = questions.searched[across.mean[row]] if across else ""
        ids = [text for name, text in cells.items() if name not in given.score_names]
        label = ", ".join(ids[:_MOST_CELLS_IN_A_LABEL]) or words.say(
            "line", line=given.lines[parts[0]]
        )
        answer = self._answer(
            answers.rows, row, questions.combined[row] if questions.combined else label, subject
        )
        return replace(
            answer, cells=cells, rank=None if answers.ranks is None else int(answers.ranks[row])
        )

    def _overall(self, index: int, is_alone: bool) -> Answer:
        answers, questions, words = self.answers, self.answers.questions, self.answers.words
        assert answers.overall is not None
        assert questions.across is not None
        subject, pairs = questions.searched[index], questions.given.pairs
        if not pairs:
            label = words.say("search") if is_alone else words.say("search_of", trace=subject)
            return self._answer(answers.overall, index, label, subject)
        label = words.label([pairs[row] for row in questions.across.parts[index]])
        answer = self._answer(answers.overall, index, label, subject)
        return replace(answer, raw=float(questions.across(self._raw * LN10)[index] / LN10))

    def _comparison(self, index: int, row: Answer, shared: Mapping[str, str]) -> Answer:
        """One of those behind a row. It is withheld if the row is."""
        cases = self.answers.comparisons.cases
        free, bounded = log10s(np.array([cases.free_llr[index], cases.llr[index]]))
        cells = {name: text for name, text in self.cells[index].items() if name not in shared}
        weighed = replace(row.weighed, log10_lr=bounded, interval_log10=None)
        return replace(
            row, weighed=weighed, cells=cells, free=free, bounded=bounded, averaged=0, rank=None
        )

    def _answer(self, results: Results, index: int, label: str, subject: str) -> Answer:
        source, means = results.flags.source, results.flags.means
        bounded = means.bounded_llr if means else source.llr
        free, held = log10s(np.array([source.free_llr[index], bounded[index]]))
        averaged = len(means.averaging.parts[index]) if means else 0
        words, weighed = results.wordings[index], results.weighed[index]
        return Answer(label, subject, words, weighed, {}, None, free, held, averaged)

    def _leading(self, rows: Sequence[Answer], overall: Sequence[Answer]) -> list[Answer]:
        """Each mean comes before its parts. Of a search only the best follows, and of many the highest."""
        if self.answers.ranks is not None:
            best = [row for row in rows if row.rank == 1]
            shown = list({row.subject: row for row in best[::-1]}.values())[::-1]
        elif len(rows) + len(overall) > _MOST_LEADING:
            supporting = (
                row for row in rows if row.weighed.log10_lr > 0 and not row.weighed.withholding
            )
            highest = sorted(supporting, key=lambda row: -row.weighed.log10_lr)[:_MOST_LEADING]
            shown = (
                [row for row in rows if row in highest]
                if self.answers.questions.given.pairs
                else []
            )
        else:
            shown = list(rows)
        subjects = list(dict.fromkeys(row.subject for row in rows))
        return sorted([*overall, *shown], key=lambda answer: subjects.index(answer.subject))

    def _groups_log10(self) -> list[list[float]]:
        questions, llr = self.answers.questions, self.answers.comparisons.cases.llr
        if not (questions.within and questions.given.pairs):
            return []
        return [
            log10s(llr[parts[[group.row for group in pair.fragments.groups]]])
            for pair, parts in zip(questions.given.pairs, questions.within.parts, strict=True)
            if pair.fragments
        ]

    @cached_property
    def _raw(self) -> np.ndarray:
        return self.answers.questions.raw_llrs() / LN10


def _common(rows: Iterable[Mapping[str, str]]) -> dict[str, str]:
    first, *others = rows
    return {
        name: text for name, text in first.items() if all(row.get(name) == text for row in others)
    }
