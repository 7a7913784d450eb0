"""Keys that lack ids, and so join by order; or that lack labels, and so list the true pairs."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from evidstat.core.errors import InputError, counted, listed
from evidstat.core.notices import note, warning
from evidstat.io import vocabulary as known
from evidstat.io.column import Column, describe, has_repeats, same_ids
from evidstat.io.keys.ids import IdPair, matching_ids, stated_ids, trial_ids
from evidstat.io.keys.long_form import class_column
from evidstat.io.matrix import MATRIX
from evidstat.io.reading import Reading
from evidstat.io.table import Table


def joins_by_order(scores: Table, key: Table, label: str, reading: Reading) -> bool:
    """Whether one of the two has nothing that could be an id. They must then be of one length."""
    ours, theirs = _contents(scores), [column for column in _contents(key) if column.name != label]
    ids = (
        [c for c in ours if c.role != "score" and not known.is_score_name(c.name)]
        if ours[1:]
        else []
    )
    ids = [c for c in ids if not c.fractional or any(IdPair.of(c, k).overlap > 0.5 for k in theirs)]
    if reading.on or (ids and theirs):
        return False
    cause = (
        f"{scores.file} and {key.file} have no ids in common, so they must match row by row, but"
    )
    cure = "Give both files a column of ids."
    if len(scores) != len(key):
        raise InputError(
            f"{cause} they have {len(scores)} and {len(key)} rows.", cure, option="key"
        )
    numbers = [
        column
        for table in (scores, key)
        for column in table
        if column.role == "index" and column.counts
    ]
    if len(numbers) == 2 and not same_ids(*numbers).all():
        raise InputError(f"{cause} their rows are numbered differently.", cure, option="key")
    return True


def true_pairs(scores: Table, key: Table, reading: Reading) -> list[IdPair]:
    """The two ids of a key that has nothing else, if both are ids of the scores.

    A key of trials and their classes has that shape too, beside scores with a row for each class.
    """
    columns = [column.as_role(None) for column in _contents(key)]
    if len(columns) != 2 or reading.label or any(column.has_known_labels for column in columns):
        return []
    key = key.with_columns(columns)
    if reading.on:
        return stated_ids(scores, key, reading.on) if len(reading.on) == 2 else []
    if (
        scores.layout != MATRIX
        and class_column(list(scores), columns[1])
        and min(columns[1].counts.values()) > 1
    ):
        return []
    ids = [column for column in scores if not column.fractional and not column.is_unique]
    if (
        sum(any(IdPair.of(id, column).overlap > 0.5 for id in ids) for column in columns) < 2
        or len(ids) < 2
    ):
        return []
    pairs = matching_ids(scores.with_columns(ids), key, None, reading.score, every=True)
    return pairs if len(pairs) == 2 and not has_repeats(trial_ids(pairs)[0]) else []


def labelled_by_pairs(scores: Table, pairs: list[IdPair], either_way: bool) -> Table:
    """The scores, of which the listed pairs are targets. If `either_way`, a pair's order does not count."""
    ours, theirs = trial_ids(pairs)
    is_target, listed_ids = np.isin(ours, theirs), [pair.in_key for pair in pairs]
    if (lacking := ~np.isin(theirs, ours)).any():
        raise InputError(
            f"{counted(int(lacking.sum()), 'pair')} in the key with no score in {scores.file}: the first is "
            f"{describe(listed_ids, int(lacking.argmax()))}.",
            "Score every pair that the key lists, or name the ids with `--on`.",
            option="on",
        )
    swapped = [replace(pair, in_key=id) for pair, id in zip(pairs, listed_ids[::-1], strict=True)]
    is_reversed = np.isin(*trial_ids(swapped)) & ~is_target
    if either_way:
        is_target |= is_reversed
    elif 2 * is_reversed.sum() > is_target.sum():
        doubt = f"{counted(int(is_reversed.sum()), 'non-target')} are the key's pairs in the other order."
        scores = scores.noting(
            warning("pairs-reversed", doubt, "If they are targets too, list both orders.")
        )
    words = pa.array(["nontarget", "target"], pa.large_string()).take(is_target.astype(np.int8))
    name = "key.label" if scores.find("label") else "label"
    sides = [pair.in_scores.name for pair in pairs]
    label = Column(name, (words,), scores.file, scores.first.lines, scores.first.unit, role="label")
    others = (
        c.as_role("side" if c.name in sides else None if c.role == "label" else c.role)
        for c in scores
    )
    text = (
        f"{listed_ids[0].file} has no labels, so the pairs of {listed(sides)} that it lists are the targets, "
        "and all others are non-targets."
    )
    return scores.with_columns([*others, label]).noting(note("true-pairs", text))


def _contents(table: Table) -> list[Column]:
    """The columns that are neither blank nor the numbers of the rows."""
    return [c for c in table if c.counts and not (c.role == "index" and c.numeric)]
