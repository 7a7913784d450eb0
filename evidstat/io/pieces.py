"""A table, or a batch of one, reduced to what is kept of it: numbers, and text as codes."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evidstat.core.arrays import BoolArray, FloatArray, IntArray, chunks
from evidstat.core.conditions import Covariates, Levels
from evidstat.core.errors import InputError, Place, counted, quoted
from evidstat.io import vocabulary as known
from evidstat.io.column import Coded, Column, same_ids, to_numpy
from evidstat.io.covariates import read_covariates
from evidstat.io.reading import Reading
from evidstat.io.roles import Roles
from evidstat.io.table import Table
from evidstat.io.values.blanks import Loss, cure_for_blanks, with_blanks
from evidstat.io.values.categories import read_categories, refuse_unseen
from evidstat.io.values.counts import as_rows, read_counts
from evidstat.io.values.scores import read_scores


@dataclass(frozen=True)
class Lines:
    """The line of each row, kept only where the lines stop counting up by one."""

    rows: IntArray
    lines: IntArray
    count: int

    @classmethod
    def of(cls, lines: IntArray) -> "Lines":
        jumps = [np.arange(min(len(lines), 1))]
        for part in chunks(len(lines)):
            steps = np.diff(lines[part.start : part.stop + 1])
            jumps.append(np.flatnonzero(steps != 1) + part.start + 1)
        rows = np.concatenate(jumps)
        return cls(rows, lines[rows].astype(np.int64), len(lines))

    @classmethod
    def join(cls, parts: Sequence["Lines"]) -> "Lines":
        starts = np.cumsum([0, *(part.count for part in parts)])
        shifted = [part.rows + start for part, start in zip(parts, starts, strict=False)]
        rows = np.concatenate(shifted)
        return cls(rows, np.concatenate([part.lines for part in parts]), int(starts[-1]))

    def __getitem__(self, rows: Any) -> Any:
        run = np.searchsorted(self.rows, rows, "right") - 1
        return self.lines[run] + rows - self.rows[run]


@dataclass(frozen=True)
class Piece:
    """Scores (rows, columns), labels as typed, sources and conditions, and where each row was."""

    scores: FloatArray
    labels: Coded
    ids: dict[str, Coded]
    lines: Lines
    first_use: dict[str, Place]  # the place of each label's first row
    dropped: Counter[str] = field(default_factory=Counter)  # by label, as typed
    failed: Counter[str] = field(default_factory=Counter)  # those with no score, dropped or not
    rows: IntArray | range = range(0)  # each trial's, in the table
    unit: str = "line"
    covariates: Covariates | None = None
    cure_for_dropped: str = ""
    frequencies: IntArray | None = None  # as `Trials` has them

    @classmethod
    def of(cls, table: Table, roles: Roles, reading: Reading, decimal: str) -> "Piece":
        scores = _scores(table, roles, reading, decimal)
        for name, levels, codes in zip(roles.scores, roles.categories, scores.T, strict=False):
            if levels:
                refuse_unseen(table.columns[name], codes)
        labels, column = labels_of(table, roles), table.columns[roles.labelling[0]]
        finding = f"the label column {quoted(column.name)} has {len(labels.values)} distinct values"
        reading.limits.check("classes", len(labels.values), finding, Place(table.file))
        is_failed = np.asarray(np.isnan(scores).any(axis=1))
        cure = cure_for_blanks(np.isnan(scores), roles.scores, bool(reading.score))
        missing = is_failed & (reading.failures != "reject")
        if roles.label:
            missing |= blank_rows(column, "label", _missing_labels(column, reading), reading)
        for name in (*roles.sources, *roles.equal):
            missing |= blank_rows(table.columns[name], "source", known.MISSING, reading)
        ids = {name: table.columns[name].coded for name in (*roles.sources, *roles.grouping)}
        lines = table.columns[roles.scores[0]].lines
        covariates = read_covariates(table, roles.conditions, reading)
        rows: IntArray | range = range(len(scores))
        counts = read_counts(table, roles.count, reading) if roles.count else None
        frequencies = None
        dropped, failed = (_by_label(labels, flagged, counts) for flagged in (missing, is_failed))
        if missing.any() or counts is not None:
            rows = np.flatnonzero(~missing)
            if counts is not None:
                copies, frequencies = as_rows(counts[rows], reading.takes_frequencies)
                rows = rows[copies]
            ids = {name: coded[rows] for name, coded in ids.items()}
            scores, labels, lines = scores[rows], labels[rows], lines[rows]
            covariates = covariates and covariates[rows]
        first_use = {
            label: column.where(rows[int(np.argmax(labels.codes == code))])
            for code, label in enumerate(labels.values.to_pylist())
        }
        return cls(
            scores,
            labels,
            ids,
            Lines.of(lines),
            first_use,
            dropped,
            failed,
            rows,
            column.unit,
            covariates,
            cure,
            frequencies,
        )

    @classmethod
    def of_one_class(cls, table: Table, label: str, reading: Reading, decimal: str) -> "Piece":
        """From a table that is only scores."""
        scores = score_matrix(table, list(table.columns), reading, decimal)
        is_failed = np.isnan(scores[:, 0])
        rows = np.flatnonzero(~is_failed | (reading.failures == "reject"))
        labels = Coded(np.zeros(len(rows), np.int8), pa.array([label], pa.large_string()))[:]
        dropped, failed = (
            +Counter({label: n}) for n in (len(scores) - len(rows), int(is_failed.sum()))
        )
        lines = Lines.of(table.first.lines[rows])
        return cls(scores[rows], labels, {}, lines, {label: Place(table.file)}, dropped, failed)

    def where(self, file: str, row: int) -> Place:
        return Place(file, int(self.lines[row]), unit=self.unit)

    def followed_by(self, other: "Piece") -> "Piece":
        """Two pieces without ids, end to end."""
        return Piece(
            np.concatenate([self.scores, other.scores]),
            Coded.join([self.labels, other.labels]),
            {},
            Lines.join([self.lines, other.lines]),
            other.first_use | self.first_use,
            self.dropped + other.dropped,
            self.failed + other.failed,
        )


def _scores(table: Table, roles: Roles, reading: Reading, decimal: str) -> FloatArray:
    """An error at a missing score says what dropping such rows would lose."""
    read = partial(score_matrix, table, roles.scores, decimal=decimal, categories=roles.categories)
    try:
        return read(reading)
    except InputError as error:
        if error.option != "drop_missing":
            raise
        is_missing, labels = (
            np.isnan(read(replace(reading, drop_missing=True))),
            labels_of(table, roles),
        )
        is_lost = is_missing.any(axis=1)
        gone = set(labels.values.to_pylist()) - {
            *labels[~is_lost].values.to_pylist(),
            *known.MISSING,
        }
        cure = cure_for_blanks(is_missing, roles.scores, bool(reading.score))
        raise Loss(int(is_lost.sum()), len(table), sorted(gone)).foretold(error, cure) from None


def _by_label(labels: Coded, flagged: BoolArray, counts: IntArray | None) -> Counter[str]:
    if not flagged.any():
        return Counter()
    weights = None if counts is None else counts[flagged]
    totals = np.bincount(labels.codes[flagged], weights, len(labels.values)).astype(int)
    return +Counter(dict(zip(labels.values.to_pylist(), totals.tolist(), strict=True)))


def score_matrix(
    table: Table, names: Sequence[str], reading: Reading, decimal: str, categories: Levels = ()
) -> FloatArray:
    """The named columns as numbers, (rows, columns). A failure is NaN."""
    columns = [
        read_categories(with_blanks(table.columns[name], reading), levels, reading)
        if levels
        else read_scores(with_blanks(table.columns[name], reading), reading, decimal)
        for name, levels in zip_longest(names, categories)
    ]
    return columns[0][:, None] if len(columns) == 1 else np.column_stack(columns)


def labels_of(table: Table, roles: Roles) -> Coded:
    """Each row's label as it is spelled, or as two ids give it."""
    if roles.label:
        return table.columns[roles.label].coded
    codes = (~same_ids(*(table.columns[name] for name in roles.equal))).astype(np.int8)
    if roles.attack:
        codes[~_holds(table.columns[roles.attack], known.MISSING)] = 2
    return Coded(codes, pa.array(["same", "different", "attack"], pa.large_string()))[:]


def _missing_labels(labels: Column, reading: Reading) -> Collection[str]:
    """The words for a missing label, except any that the user names as a class, and "-" beside "+"."""
    signs = ["-"] if "+" in labels.counts else []
    return known.MISSING - {reading.target, *reading.levels, *(labels.order or ()), *signs} | {""}


def _holds(column: Column, words: Collection[str]) -> BoolArray:
    pattern = f"^({'|'.join(map(re.escape, words))})$"
    found = to_numpy(pc.match_substring_regex(column.coded.values, pattern))
    return found[column.coded.codes] if found.any() else np.zeros(len(column.lines), dtype=bool)


def blank_rows(column: Column, role: str, words: Collection[str], reading: Reading) -> BoolArray:
    blank = _holds(column, words)
    if blank.any() and not reading.drop_missing:
        value = column.text()[row := int(blank.argmax())].as_py()
        shown = f" ({quoted(value)})" if value else ""
        cause = f"the {role} is empty or NA{shown}, in {counted(int(blank.sum()), 'row')}."
        cure = "Fill it in, or pass `--drop-missing`."
        raise InputError(cause, cure, column.where(row), option="drop_missing")
    return blank
