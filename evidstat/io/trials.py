"""Labelled trials and their sources, as the reader hands them to the commands."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from evidstat.core.arrays import FloatArray, IntArray, class_counts
from evidstat.core.conditions import Covariates
from evidstat.core.errors import InputError, Place, counted, quoted
from evidstat.core.items import Items
from evidstat.core.notices import Notice, note, warning
from evidstat.core.scales import RANGES, Scale, off_scale
from evidstat.core.sources import Sources
from evidstat.io.column import Coded, LocatedValues, combined
from evidstat.io.labels import in_natural_order
from evidstat.io.limits import Limits
from evidstat.io.pieces import Lines
from evidstat.io.roles import Roles
from evidstat.io.roles.checks import SEPARATORS, owners
from evidstat.io.vocabulary import names_a_side, names_an_examiner
from evidstat.metrics.campaigns import Campaign

_LARGEST = 1e100
_MOSTLY = 0.5


@dataclass(frozen=True)
class Trials(LocatedValues):
    """Labelled scores, with all that is known of where they came from."""

    scores: FloatArray
    codes: IntArray
    classes: tuple[str, ...]  # of two classes, the target first
    target: str | None
    roles: Roles
    files: dict[str, str]  # SHA-256 by name
    lines: Lines
    places: tuple[Place, ...]  # the file and unit that `lines` refer to, for each class
    sources: Sources | None = None
    source_ids: pa.Array | None = None
    conditions: dict[str, Coded] = field(default_factory=dict)
    covariates: Covariates | None = None
    traces: IntArray | None = (
        None  # with ``--search``, the one or two whose search each trial is in
    )
    class_scores: bool = False  # the score columns are the classes', in their order
    row_total: int | None = None  # 1 or 100, if each row of scores sums to that
    order: tuple[str, ...] | None = None  # of labels that are an ordered categorical
    layout_scale: str | None = None  # what the tool that writes this layout gives
    failures: dict[str, int] = field(default_factory=dict)  # by class, the trials with no score
    notices: tuple[Notice, ...] = ()
    frequencies: IntArray | None = (
        None  # the trials that each row stands for, if some stand for several
    )
    columns: tuple[str, ...] = ()  # all those of the table
    unused: dict[str, Coded] = field(default_factory=dict)  # those of them that may be conditions
    measured: Items | None = None  # if `compare` made the trials, the rows as they came, by source
    campaign: Campaign | None = None  # that of ``--preset``, as it scores these trials

    @property
    def probabilities(self) -> bool:
        return self.row_total is not None

    @property
    def seen_scale(self) -> str | None:
        """The scale that the values themselves show. Percentages are likelihoods, up to a factor."""
        return {1: "prob", 100: "lr"}.get(self.row_total or 0)

    @property
    def counts(self) -> dict[str, int]:
        counts = class_counts(self.codes, len(self.classes)).tolist()
        if self.frequencies is not None:
            counts = np.bincount(self.codes, self.frequencies, len(counts)).astype(int).tolist()
        return dict(zip(self.classes, counts, strict=True))

    @cached_property
    def sorted_rows(self) -> IntArray:
        """The rows in an order that follows from their contents. Whatever is random goes by it.

        Each score ascends towards the first class, so that distances sort as their similarities do.
        """
        first, rest = (
            np.quantile(self.scores[rows], 0.5, axis=0, method="lower")
            for rows in (self.codes == 0, self.codes != 0)
        )
        scores = np.where(first < rest, -self.scores, self.scores)
        keys = [*(coded.in_order().codes for coded in self.conditions.values()), *scores.T]
        keys += [self.codes, *([self.sources.b, self.sources.a] if self.sources else [])]
        return np.lexsort(keys)

    def with_score(self, index: int) -> "Trials":
        """The trials with one of their score columns."""
        roles = replace(self.roles, scores=self.roles.scores[index : index + 1])
        return replace(self, scores=self.scores[:, index : index + 1], roles=roles)

    def where(self, row: int) -> Place:
        return replace(self.places[self.codes[row]], line=int(self.lines[row]))

    def cell(self, row: int, column: int) -> tuple[Place, float]:
        return replace(self.where(row), column=self.roles.scores[column]), self.scores[row, column]

    def checked_scale(self, scale: str | None) -> tuple[Scale, list[Notice]]:
        """How to read the scores on a scale, having checked that they fit it."""
        if scale not in (None, "ln") and self.roles.categories:
            cause = "`--scale` is for numbers, and a score is a category."
            raise InputError(cause, "Convert any numbers first, and leave it out.", option="scale")
        scale = scale or self.seen_scale or "ln"
        if scale in RANGES and (bad := off_scale(self.scores, scale)).any():
            raise self.error_at(
                bad, f" is not {RANGES[scale]}.", "Check `--scale`.", option="scale"
            )
        if scale not in RANGES and max(self.scores.max(), -self.scores.min()) > _LARGEST:
            size = np.abs(self.scores)
            if (bad := (size > _LARGEST) & (size < np.inf)).any():
                cure = (
                    "If the values are likelihood ratios, pass `--scale lr`; if it stands for "
                    "infinity, write inf."
                )
                raise self.error_at(bad, " is too large to compute with.", cure, option="scale")
        found = Scale(scale, self.class_scores or self.probabilities)
        if found.per_class:
            zero = self.scores == (0 if scale in RANGES else -np.inf)
            if (bad := (self.scores == np.inf) | zero.all(axis=1, keepdims=True)).any():
                raise self.error_at(bad, " leaves that row no likelihood function.", "Fix it.")
            if zero.any():
                text = (
                    f"Raised {counted(int(zero.sum()), 'zero')} to at most 1e-12 of the row's "
                    f"largest likelihood; the first is {self.first_of(zero)}."
                )
                return found, [note("zero-likelihood", text)]
        return found, []

    def noting(self, *notices: Notice) -> "Trials":
        return replace(self, notices=self.notices + notices)

    def of_classes(self, names: Sequence[str]) -> "Trials":
        """The trials of these classes, in this order, and of class scores only theirs."""
        old = [self.classes.index(name) for name in names]
        new = np.full(len(self.classes), -1)
        new[old] = np.arange(len(old))
        kept = self.take(np.flatnonzero(new[self.codes] >= 0))
        columns = old if self.class_scores else list(range(self.scores.shape[1]))
        return replace(
            kept,
            scores=kept.scores[:, columns],
            codes=new[kept.codes],
            classes=tuple(names),
            roles=replace(self.roles, scores=tuple(self.roles.scores[k] for k in columns)),
            places=tuple(self.places[code] for code in old),
        )

    def take(self, rows: IntArray) -> "Trials":
        ids = self.source_ids
        if self.sources and ids is not None:
            ids = ids.take(np.union1d(self.sources.a[rows], self.sources.b[rows]))
        return replace(
            self,
            scores=self.scores[rows],
            codes=self.codes[rows],
            lines=Lines.of(self.lines[rows]),
            sources=self.sources[rows] if self.sources else None,
            source_ids=ids,
            conditions={name: coded[rows] for name, coded in self.conditions.items()},
            unused={name: coded[rows] for name, coded in self.unused.items()},
            covariates=self.covariates and self.covariates[rows],
            frequencies=None if self.frequencies is None else self.frequencies[rows],
            traces=None if self.traces is None else self.traces[rows],
        )

    def condition_rows(self, limits: Limits) -> dict[tuple[str, str], IntArray]:
        """The rows of each value of each ``--by``."""
        found: dict[tuple[str, str], IntArray] = {}
        for name, columns in zip(self.roles.by, self.roles.crossings, strict=True):
            cell, values = self.cells(columns, "`--by`", limits)
            found |= {(name, value): np.flatnonzero(cell == k) for k, value in enumerate(values)}
        return found

    def cells(
        self, columns: Sequence[str], flag: str, limits: Limits
    ) -> tuple[IntArray, list[str]]:
        """Each trial's combination of values in some columns, and those that occur, in order."""
        parts = [self.conditions[name] for name in columns]
        _, first, cell = np.unique(combined(parts), return_index=True, return_inverse=True)
        finding = f"{flag} {quoted(':'.join(columns))} has {len(first)} distinct values"
        limits.check("classes", len(first), finding)
        texts = [part.values.take(part.codes[first]).to_pylist() for part in parts]
        ranks = [list(map(in_natural_order(list(set(column))).index, column)) for column in texts]
        order = np.lexsort(ranks[::-1])
        values = [":".join(column[k] or "(blank)" for column in texts) for k in order]
        return np.argsort(order)[cell], values


def with_sources(trials: Trials, columns: Sequence[Coded]) -> Trials:
    if not columns:
        return trials
    ids, rows = Coded.join(columns), len(trials.codes)
    if len(columns) == 2 and _are_two_kinds(ids, trials):
        return _crossed(trials, columns)
    if len(columns) == 2 and len(trials.classes) == 2:
        ids, notices = _owners(ids, trials)
        trials = trials.noting(*notices)
    ids = ids.in_order()
    trials = trials.noting(*doubts_about_spelling(ids))
    codes = ids.codes.astype(np.intp)
    sources = Sources(codes[:rows], codes[-rows:], len(ids.values))
    return replace(trials, sources=sources, source_ids=ids.values)


def _are_two_kinds(ids: Coded, trials: Trials) -> bool:
    """Whether two sources are such as examiners and items, so that equal ids mean nothing."""
    roles, is_equal = trials.roles, np.equal(*np.split(ids.codes, 2))
    if roles.known_source:
        return True
    if roles.equal or all(map(names_a_side, roles.sources)):
        return False
    shares = np.bincount(trials.codes, is_equal) / np.bincount(trials.codes)
    if shares.max() > _MOSTLY:  # they mark the targets
        return False
    return bool(roles.categories or shares.min() > 0 or any(map(names_an_examiner, roles.sources)))


def _crossed(trials: Trials, columns: Sequence[Coded]) -> Trials:
    first, second = (column.in_order() for column in columns)
    a, b = first.codes.astype(np.intp), second.codes.astype(np.intp) + len(first.values)
    ids = pa.concat_arrays([first.values, second.values])
    sources = Sources(a, b, len(ids), crossed=True, known=trials.roles.known_source)
    text = (
        f"{' and '.join(map(quoted, trials.roles.sources))} are sources of two kinds. Intervals resample "
        "both, and an id of one never matches an id of the other."
    )
    doubts = (doubt for kind in (first, second) for doubt in doubts_about_spelling(kind))
    return replace(trials, sources=sources, source_ids=ids).noting(
        note("sources-crossed", text), *doubts
    )


def doubts_about_spelling(ids: Coded) -> Iterator[Notice]:
    if twins := ids.spelt_twice():
        yield warning(
            "ids-differ-by-case",
            "Some ids differ only in case or spacing, and are taken as different sources.",
            f"If {' and '.join(map(quoted, twins))} are one source, give it one spelling.",
        )


def _owners(ids: Coded, trials: Trials) -> tuple[Coded, list[Notice]]:
    """The ids, or the start of each, whichever is equal on exactly the trials of one class."""
    for separator in SEPARATORS:
        found = owners(ids, separator)
        first, second = np.split(found.codes, 2)
        if any(((first == second) == (trials.codes == code)).all() for code in (0, 1)):
            text = f"The source is the part of each id before {separator!r}."
            return found, [note("source-prefix", text)] if separator else []
    text = (
        f"Equal ids in {' and '.join(map(quoted, trials.roles.sources))} do not mark the targets, "
        "so they may name recordings and not their sources. If several belong to one source, the "
        "results are too optimistic."
    )
    doubt = note("sources-may-be-recordings", text, "Name its column with `--source`.")
    return ids, [] if trials.target is None else [doubt]
