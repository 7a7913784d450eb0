"""Which comparisons of `apply` answer one question together, and which questions are of one case."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from evidstat.case.case_ids import case_columns
from evidstat.case.pairs import ItemPair
from evidstat.case.sums import Averaging
from evidstat.core.arrays import BoolArray, FloatArray, IntArray
from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.core.notices import Notice, note, warning
from evidstat.io import vocabulary as known
from evidstat.io.column import Column
from evidstat.io.keys.ids import combined as combinations
from evidstat.io.reading import as_names
from evidstat.workflows.apply.cases import Cases
from evidstat.workflows.options import ApplyOptions


@dataclass(frozen=True)
class Questions:
    """Each row of the output asks one question.

    Attributes
    ----------
    frame, first : The input's columns for each row, and the row of the input that it starts at.
    within : How a row's LR comes from several comparisons, if it does: those of ``--combine``, or of the
        groups of fragments.
    across : How rows give the LR for "one of them": the candidates of a search, or several controls.
    searched, combined : What each of those is of, and what the comparisons of each row agree in.
    case_ids : Each row's case, or "" if that is not known.
    """

    given: Cases
    frame: pd.DataFrame
    first: IntArray
    within: Averaging | None
    across: Averaging | None
    searched: Sequence[str]
    combined: Sequence[str]
    case_ids: Sequence[str]

    @classmethod
    def of(cls, given: Cases, options: ApplyOptions) -> "Questions":
        return _of_items(given) if given.pairs else _of_scores(given, options)

    @cached_property
    def cases(self) -> list[IntArray]:
        """The rows of each case. Without an id, a search is a case, and so is any other row."""
        alone = self.across.mean if self.across else np.arange(len(self.first))
        keys = (id or row for id, row in zip(self.case_ids, alone.tolist(), strict=True))
        return Averaging.equal(pd.factorize(np.fromiter(keys, object))[0]).parts

    def raw_llrs(self) -> FloatArray:
        """For each pair of items, the two-level model's LLR before calibration."""
        llrs = np.concatenate([pair.raw_llrs for pair in self.given.pairs])
        return self.within(llrs) if self.within else llrs

    def has_several_results(self, rows: IntArray) -> bool:
        """Whether these rows of a case hold LRs that someone might multiply."""
        return len(np.unique(self.across.mean[rows]) if self.across else rows) > 1

    def described(self, flagged: BoolArray) -> str:
        if self.given.pairs:
            return self.given.described(flagged)
        line = self.given.lines[self.first[flagged.argmax()]]
        return f"{flagged.sum()} of {counted(len(flagged), 'result')}, first at {self.given.unit} {line}"

    def searches_described(self, flagged: BoolArray) -> str:
        return listed(np.array(self.searched)[flagged], 4)

    def notices(self) -> Iterator[Notice]:
        if not any(self.case_ids):
            return
        several = [rows for rows in self.cases if self.has_several_results(rows)]
        risk = "They are not independent, so do not multiply their LRs."
        if several and self.given.pairs:
            yield note("do-not-multiply", f"Each recovered item has its own results. {risk}")
        elif several:
            yield warning(
                "do-not-multiply",
                f"There are several results for the case {listed((self.case_ids[r[0]] for r in several), 3)}"
                f". {risk}",
                "--combine gives one LR for comparisons of the same two sources, and --search weighs the "
                "candidates for one trace.",
            )


def _of_items(given: Cases) -> Questions:
    pairs, within, across = given.pairs, None, None
    recovered = list(dict.fromkeys(pair.recovered for pair in pairs))
    if fragments := [pair.fragments for pair in pairs if pair.fragments]:
        weights = [item.groupings.log_weights for item in fragments]
        within = Averaging.weighted(
            weights, [len(item.set_aside) / item.size for item in fragments]
        )
    if len(pairs) > len(recovered):
        across = Averaging.equal(np.arange(len(pairs)) * len(recovered) // len(pairs))
    searched, rows = [item.name for item in recovered], np.arange(len(pairs))
    return Questions(
        given, given.frame, rows, within, across, searched, (), [_name(pairs)] * len(pairs)
    )


def _name(pairs: Sequence[ItemPair]) -> str:
    sides = (dict.fromkeys(pair.items[side].name for pair in pairs) for side in (0, 1))
    return " / ".join(", ".join(names) for names in sides)


def _of_scores(given: Cases, options: ApplyOptions) -> Questions:
    table, frame, first, within, across = (
        given.table,
        given.frame,
        np.arange(len(given.frame)),
        None,
        None,
    )
    assert table is not None
    search = [_key_column(given, options.search, "search")] if options.search else []
    combine = [_key_column(given, name, "combine") for name in as_names(options.combine)]
    if combine:
        within = Averaging.equal(_numbered([*search, *combine]), geometric=True)
        first = np.array([rows[0] for rows in within.parts])
        varies = frame.astype(str).groupby(within.mean).nunique(dropna=False).max() > 1
        frame = frame.iloc[first].loc[:, ~varies.to_numpy()]
    texts = (column.take(first).text().to_pylist() for column in combine)
    searched, labels = [], list(map(", ".join, zip(*texts, strict=True)))
    if search:
        across = Averaging.equal(_numbered([search[0].take(first)]))
        searched = search[0].take(first[[rows[0] for rows in across.parts]]).text().to_pylist()

    case_ids = [options.words.case.get("id", "")] * len(first)
    for column in case_columns(table)[:1]:
        _refuse_two_cases(column, [*search] or combine, "search" if search else "combine")
        case_ids = [
            "" if id in known.MISSING else id for id in column.take(first).text().to_pylist()
        ]
    return Questions(given, frame, first, within, across, searched, labels, case_ids)


def _key_column(given: Cases, name: str, option: str) -> Column:
    assert given.table is not None
    column = given.table.columns[given.table.require(name, f"for --{option}")]
    if column.name in given.score_names:
        raise InputError(
            f"--{option} {quoted(name)} is a score.", "Name a column of ids.", option=option
        )
    for row in np.flatnonzero(np.isin(column.text().to_pylist(), list(known.MISSING)))[:1]:
        cause = f"the id for --{option} is empty or NA."
        raise InputError(cause, "Fill it in.", column.where(row), option=option)
    return column


def _numbered(columns: Sequence[Column]) -> IntArray:
    """The combinations of values, numbered in the order met."""
    return pd.factorize(combinations([column.coded for column in columns]))[0]


def _refuse_two_cases(case: Column, keys: Sequence[Column], option: str) -> None:
    """Ids such as Q1 recur from case to case, and would join what has nothing in common."""
    if not keys:
        return
    ids, mean = np.array(case.text().to_pylist()), _numbered(keys)
    for row in np.flatnonzero(ids != ids[np.unique(mean, return_index=True)[1]][mean])[:1]:
        cause = f"--{option} would join this row to one of another case."
        cure = (
            f'Add --combine "{case.name}".'
            if option == "combine"
            else "Give each trace an id of its own."
        )
        raise InputError(
            cause, f"{cure} Or choose one case with --where.", case.where(row), option=option
        )
