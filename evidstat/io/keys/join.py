"""Scores joined to their key by id, in any row order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from evidstat.core.arrays import BoolArray, IntArray
from evidstat.core.errors import InputError, counted, listed
from evidstat.core.notices import Notice, note, warning
from evidstat.io import selection
from evidstat.io.column import Column, Role, describe, has_repeats
from evidstat.io.keys.bare_keys import joins_by_order, labelled_by_pairs, true_pairs
from evidstat.io.keys.ids import IdPair, matching_ids, stated_ids, trial_ids
from evidstat.io.keys.long_form import class_column, widened
from evidstat.io.matrix import MATRIX
from evidstat.io.reading import Reading
from evidstat.io.roles.label import key_label
from evidstat.io.table import Table
from evidstat.metrics.campaigns import UNANSWERED


def join_key(scores: Table, key: Table, reading: Reading, either_way: bool = False) -> Table:
    """The key's trials that ``--where`` keeps, in the order of their scores.

    If `either_way`, as in a symmetric matrix, the order of two ids does not count.
    """
    possible = key.without(_in_key(key, name) or name for name in reading.ignore)
    if listed_pairs := true_pairs(scores, possible, reading):
        labelled = labelled_by_pairs(scores, listed_pairs, either_way)
        return selection.selected(labelled.noting(*key.notices), reading.where)
    label = key_label(possible, _in_key(key, reading.label), reading.grades)
    if joins_by_order(scores, key, label, reading):
        joined = scores.with_columns(
            [*_score_columns(scores, []), *_key_columns(key, label, [], scores)]
        )
        text = f"With no ids in common, {scores.file} and {key.file} were joined by the order of their rows."
        return selection.selected(
            joined.noting(*key.notices, note("joined-by-order", text)), reading.where
        )
    pairs = _ids(scores, key, label, reading)
    if has_repeats(trial_ids(pairs)[0]):  # perhaps a row for each class
        ids = [pair.in_scores for pair in pairs]
        others = [column for column in scores if column not in ids]
        if by_class := class_column(others, key.columns[label]):
            scores = widened(scores, ids, by_class, reading)
            pairs = [replace(pair, in_scores=scores.columns[pair.in_scores.name]) for pair in pairs]
    if scores.layout == "pan":
        scores = _with_unanswered(scores, pairs[0])
        pairs = [replace(pairs[0], in_scores=scores.columns[pairs[0].in_scores.name])]
    added = key.with_columns(_key_columns(key, label, pairs, scores))
    columns = list(_score_columns(scores, pairs))
    for clause in reading.where:
        scores.with_columns([*columns, *added]).require(clause.column, "for `--where`")
    on_key = [clause for clause in reading.where if added.find(clause.column)]
    rows = score_rows(pairs, needed=selection.meets(added, on_key))

    scored = np.flatnonzero(rows >= 0)
    order = scored[np.argsort(rows[scored])]
    columns = [column.take(rows[order]) for column in columns]
    joined = scores.with_columns([*columns, *added.take(order)])
    joined = replace(
        joined, layout=scores.layout if scores.layout == MATRIX else key.layout or scores.layout
    )
    joined = joined.noting(*key.notices, *join_notices(pairs, len(scores) - len(order)))
    return selection.selected(joined, reading.where, unscored=added.take(np.flatnonzero(rows < 0)))


def _with_unanswered(answers: Table, ids: IdPair) -> Table:
    """PAN counts a problem that has no answer as 0.5."""
    ours, theirs = trial_ids([ids])
    if not len(rows := np.flatnonzero(~np.isin(theirs, ours))):
        return answers
    problems = ids.in_key.take(rows).text()
    halves = pa.repeat(pa.scalar(str(UNANSWERED), pa.large_string()), len(rows))
    columns = (
        replace(
            column,
            chunks=(problems if column.name == ids.in_scores.name else halves,),
            typed=np.full(len(rows), np.nan),
        )
        for column in answers.take(np.zeros(len(rows), dtype=int))
    )
    text = (
        f"{answers.file} has no answer to {counted(len(rows), 'problem')} of the key. As in PAN, each counts "
        f"as {UNANSWERED}."
    )
    whole = Table.join([answers, answers.with_columns(columns)])
    return answers.with_columns(whole).noting(warning("unanswered", text))


def score_rows(pairs: Sequence[IdPair], needed: BoolArray | None = None) -> IntArray:
    """The row of the scores for each trial of the key, or -1 for one that is not `needed`."""
    ours, theirs = trial_ids(pairs)
    score_ids, key_ids = [pair.in_scores for pair in pairs], [pair.in_key for pair in pairs]
    refuse_repeats(ours, score_ids)
    refuse_repeats(theirs, key_ids)
    row_of = np.full(max(ours.max(), theirs.max()) + 1, -1)
    row_of[ours] = np.arange(len(ours))
    rows = row_of[theirs]
    lacking = rows < 0 if needed is None else (rows < 0) & needed
    if lacking.any():
        message = (
            f"{counted(int(lacking.sum()), 'trial')} in the key with no score in {score_ids[0].file}: "
            f"the first is {describe(key_ids, int(lacking.argmax()))}."
        )
        if (extra := ~np.isin(ours, theirs)).any():
            message += (
                f" {counted(int(extra.sum()), 'extra score')} with no key: the first is "
                f"{describe(score_ids, int(extra.argmax()))}."
            )
        cure = (
            "Score every trial in the key, choose some with `--where`, or name the ids with `--on`."
        )
        raise InputError(message, cure, option="on")
    return rows


def join_notices(pairs: Sequence[IdPair], extra: int) -> Iterator[Notice]:
    names = listed(pair.in_scores.name for pair in pairs)
    yield note("joined", f"Joined to {pairs[0].in_key.file} on {names}.")
    if stripped := [pair.in_scores.name for pair in pairs if pair.stripped]:
        text = f"The ids in {listed(stripped)} were matched without their file suffix."
        yield note("audio-suffix", text)
    if extra:
        text = f"Left out {counted(extra, 'score')} that the key does not list."
        yield note("extra-scores", text)


def refuse_repeats(ids: IntArray, columns: Sequence[Column], option: str = "on") -> None:
    repeated = np.bincount(ids)[ids] > 1
    if repeated.any():
        first, second = np.flatnonzero(ids == ids[repeated.argmax()])[:2]
        noun, further = (
            ("trial", ", or name more ids with `--on`") if option == "on" else ("id", "")
        )
        raise InputError(
            f"The {noun} {describe(columns, first)} occurs again at {columns[0].unit} "
            f"{columns[0].lines[second]}.",
            f"Keep one of them{further}.",
            option=option,
        )


def _in_key(key: Table, name: str | None) -> str | None:
    """A column by its name in the key, or by that in the joined table."""
    return name if name is None or key.find(name) else name.removeprefix("key.")


def _ids(scores: Table, key: Table, label: str, reading: Reading) -> list[IdPair]:
    if reading.on:
        return stated_ids(scores, key, reading.on)
    return matching_ids(scores, key, label, reading.score)


def _score_columns(scores: Table, pairs: Sequence[IdPair]) -> Iterator[Column]:
    """The score file's columns, with each id named as in the key if it had no name, and no label."""
    others = {pair.in_scores.name: pair.in_key for pair in pairs}
    for column in scores:
        if other := others.get(column.name):
            role = other.role or ("side" if scores.layout == MATRIX else column.role)
            if column.unnamed and not other.unnamed and other.name not in scores.columns:
                column = replace(column, name=other.name, unnamed=False)
            yield column.as_role(role if role not in (None, "index") else "side")
        else:
            yield column.as_role(None) if column.role == "label" else column


def _key_columns(
    key: Table, label: str, pairs: Sequence[IdPair], scores: Table
) -> Iterator[Column]:
    """The key's columns but its ids, under names that the scores do not have."""
    for column in key:
        if all(column is not pair.in_key for pair in pairs):
            name = column.name
            if column.unnamed or name in scores.columns:
                is_free = name == label and "label" not in scores.columns
                name = "label" if is_free else f"key.{name}"
            role: Role = "source" if column.role == "source" else "other"
            role = "key" if column.name == label else role
            unnamed = column.unnamed and not column.counts
            yield replace(column, name=name, unnamed=unnamed, role=role)
