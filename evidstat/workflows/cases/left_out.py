"""The rows of a case that ``--where`` or ``--drop-missing`` left out, and what all its rows give."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from evidstat.case.case import Case, LeftOut, Question, Questions
from evidstat.case.finding import Finding
from evidstat.case.result import CaseResult
from evidstat.case.wording import statements
from evidstat.core.arrays import BoolArray, IntArray
from evidstat.core.errors import InputError
from evidstat.io.column import Column
from evidstat.io.reading import Reading
from evidstat.io.selection import meets
from evidstat.io.table import Table
from evidstat.io.values.summary_rows import summaries_in_a_case
from evidstat.workflows.options import ApplyOptions


@dataclass(frozen=True)
class WholeTable:
    """All the rows of the cases that lost some. A row's key is its case, and a summary row is in none.

    Attributes
    ----------
    names : By key, what to call each row that was left out.
    lacking : The keys of which a row was left out for a missing value.
    has_more_to_weigh : Whether any was left out on other grounds.
    """

    table: Table
    names: Mapping[Hashable, Sequence[str]]
    lacking: frozenset[Hashable]
    has_more_to_weigh: bool

    @classmethod
    def of(
        cls, table: Table, keys: Sequence[str], values: Sequence[str], reading: Reading
    ) -> "WholeTable | None":
        """`keys` are the columns that tell cases apart, and `values` those that are weighed."""
        if table.selection is None:
            return None
        whole, kept = table.selection
        key = keys_of(whole, keys)
        is_kept = np.isin(np.arange(len(whole)), kept)
        affected = set(key[is_kept]) & set(key[~is_kept])
        rows = np.flatnonzero([own in affected for own in key])
        values = [name for name in values if name in whole.columns]
        if len(rows) and values:
            rows = rows[is_kept[rows] | ~summaries_in_a_case(whole.take(rows), values, [])]
        whole, key, is_kept = whole.take(rows), key[rows], is_kept[rows]
        if is_kept.all():
            return None
        clauses = [clause for clause in reading.where if whole.find(clause.column)]
        chosen_by = [whole.columns[whole.require(clause.column, "")] for clause in clauses]
        ids = [
            c for c in (*chosen_by, *whole) if c.name not in (*values, *keys) and len(c.counts) > 1
        ]
        names: dict[Hashable, list[str]] = {}
        for own, name in zip(key[~is_kept], _names(whole, ids, ~is_kept), strict=True):
            names.setdefault(own, []).append(name)
        is_chosen = meets(whole, clauses)
        return cls(whole, names, frozenset(key[~is_kept & is_chosen]), not is_chosen.all())


def keys_of(table: Table, columns: Sequence[str]) -> np.ndarray:
    texts = [table.columns[name].text().to_pylist() for name in columns if name in table.columns]
    return np.fromiter(zip(*texts, strict=True) if texts else [()] * len(table), object)


def _names(table: Table, ids: Sequence[Column], chosen: BoolArray) -> list[str]:
    """By an id, if some column has one, and by the line."""
    column = next((column for column in ids if column.is_unique), ids[0] if ids else None)
    rows = np.flatnonzero(chosen)
    texts = column.take(rows).text().to_pylist() if column else [""] * len(rows)
    places = (f"{table.first.unit} {line}" for line in table.first.lines[rows])
    return [
        f"{text} ({place})" if text else place for text, place in zip(texts, places, strict=True)
    ]


def weighed_if_possible(whole_case: Callable[[], Case], options: ApplyOptions) -> CaseResult | None:
    """Rows that were left out may be such as cannot be weighed."""
    with suppress(InputError):
        return CaseResult.of(replace(whole_case(), reasons=options.despite or {}))
    return None


def with_left_out(
    case: Case,
    keys: Sequence[Hashable],
    names: Mapping[Hashable, Sequence[str]],
    lacking: frozenset[Hashable],
    whole: CaseResult | None,
    whole_keys: Sequence[Hashable],
    concerns: Callable[[Question], bool] = lambda question: True,
) -> Case:
    """Each question that it `concerns`, with what its case lacks. `keys` are those of its rows."""
    results: dict[Hashable, list[Finding]] = {}
    if whole:
        firsts = whole.case.across.firsts.tolist() if whole.case.across else []
        findings = zip(
            (*whole.overall, *whole.rows), (*firsts, *range(len(whole.rows))), strict=True
        )
        for finding, row in findings:
            results.setdefault(whole_keys[row], []).append(finding)
    counts = Counter([*keys, *(keys[row] for row in (case.across.firsts if case.across else ()))])

    def completed(questions: Questions, rows: IntArray | range) -> Questions:
        left_out: list[LeftOut | None] = []
        for question, row in zip(questions.each, rows, strict=True):
            key, asked = keys[row], (question.label, question.subject)
            findings = results.get(key, [])
            same = [f for f in findings if (f.question.label, f.question.subject) == asked]
            if case.is_search or len(findings) == counts[key]:
                findings = same[:1]
            lrs = [(f.question.label, None if f.withholding else f.log10_lr) for f in findings]
            sentence = statements.result(findings[0])[0] if findings else ""
            is_concerned = key in names and concerns(question)
            left_out.append(
                LeftOut(names[key], key in lacking, lrs, sentence) if is_concerned else None
            )
        return replace(questions, left_out=left_out)

    assert case.rows is not None
    overall = case.overall and case.across and completed(case.overall, case.across.firsts)
    is_of_single_candidates = case.is_search and not case.is_combined
    rows = case.rows if is_of_single_candidates else completed(case.rows, range(len(keys)))
    return replace(case, rows=rows, overall=overall or None)
