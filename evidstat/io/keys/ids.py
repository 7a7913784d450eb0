"""Which columns of two tables identify the same trials, and a number for each trial."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pyarrow.compute as pc

from evidstat.core.arrays import IntArray
from evidstat.core.errors import InputError, listed
from evidstat.io import vocabulary as known
from evidstat.io.column import Coded, Column, combined, has_repeats
from evidstat.io.roles.checks import values_by_class
from evidstat.io.table import Table

_FILE_SUFFIX = r"(?i)\.[a-z][a-z0-9]{1,3}$"


@dataclass(frozen=True)
class IdPair:
    """A column of the scores and its match in the key, which may differ by a file's suffix."""

    in_scores: Column
    in_key: Column
    stripped: bool
    overlap: float  # the share of the smaller set of ids that is in the other

    @classmethod
    def of(cls, in_scores: Column, in_key: Column) -> "IdPair":
        plain = cls(in_scores, in_key, False, _overlap(in_scores.coded, in_key.coded))
        values = chain(in_scores.counts, in_key.counts)
        if plain.overlap == 1 or not any("." in value for value in values):
            return plain
        stripped = replace(plain, stripped=True)
        overlap = _overlap(*stripped.sides())
        return replace(stripped, overlap=overlap) if overlap > plain.overlap else plain

    def sides(self) -> list[Coded]:
        both = [self.in_scores.coded, self.in_key.coded]
        return [_without_suffix(ids) for ids in both] if self.stripped else both


def stated_ids(scores: Table, key: Table, on: Sequence[str]) -> list[IdPair]:
    """The pairs of ``--on COL[=KEYCOL]``."""
    pairs = []
    for text in on:
        name, _, key_name = (text, "", "") if scores.find(text) else text.partition("=")
        key_name = key_name or name
        key_name = key_name if key.find(key_name) else key_name.removeprefix("key.")
        name, key_name = scores.require(name, "for `--on`"), key.require(key_name, "for `--on`")
        pairs.append(IdPair.of(scores.columns[name], key.columns[key_name]))
    return pairs


def matching_ids(
    scores: Table, key: Table, label: str | None, stated: Sequence[str], every: bool = False
) -> list[IdPair]:
    """The columns that hold the same ids in both. `stated` are score columns, and so no ids.

    The surest pairs are taken until they tell the key's trials apart. Further pairs must agree
    too, unless they only repeat the label, as the name of an attack does. With `every`, all count.
    """
    taken = {scores.find(name) for name in stated}
    ours = [c for c in scores if c.name not in taken and not known.is_score_name(c.name)]
    theirs = [column for column in key if column.name != label]
    for dotted in (False, True):  # ids such as 1.2 look like scores, so they are tried last
        if pairs := _paired(_possible(ours, dotted), _possible(theirs, dotted)):
            break
    else:
        raise InputError(
            f"{scores.file} and {key.file} share no id column: they have {listed(scores.columns)} "
            f"and {listed(key.columns)}.",
            "Name the ids with `--on COL=KEYCOL`.",
            option="on",
        )
    if every:
        return pairs
    chosen: list[IdPair] = []
    classes = key.columns[label].coded.codes if label else None
    for pair in sorted(pairs, key=lambda p: (p.overlap <= 0.5, -len(p.in_key.coded.values))):
        spare = bool(chosen) and not has_repeats(trial_ids(chosen)[1])
        if not (spare and _says_nothing_more(pair, classes)):
            chosen.append(pair)
    return [pair for pair in pairs if pair in chosen]


def trial_ids(pairs: Sequence[IdPair]) -> tuple[IntArray, IntArray]:
    """One number for each distinct combination of ids, in the scores and in the key."""
    ids = combined([Coded.join(pair.sides()) for pair in pairs])
    count = len(pairs[0].in_scores.lines)
    return ids[:count], ids[count:]


def _possible(columns: Sequence[Column], dotted: bool) -> list[Column]:
    return [
        column
        for column in columns
        if column.counts
        and column.role not in ("score", "label")
        and (dotted or not column.fractional)
        and not (column.role == "index" and column.numeric)
    ]


def _paired(ours: Sequence[Column], theirs: Sequence[Column]) -> list[IdPair]:
    """The best match of the columns: by name, then by content, then by order."""
    from scipy.optimize import linear_sum_assignment

    pairs = [[IdPair.of(in_scores, in_key) for in_key in theirs] for in_scores in ours]
    fit = np.zeros((len(ours), len(theirs)))
    for i, j in np.ndindex(fit.shape):
        in_scores, in_key, overlap = ours[i], theirs[j], pairs[i][j].overlap
        # Two ids that name the same speakers are told apart by how many each has.
        sizes = sorted(len(column.coded.values) for column in (in_scores, in_key))
        likeness = overlap * (1 + sizes[0] / sizes[1]) / 2
        if not (in_scores.unnamed or in_key.unnamed):
            same_name = known.normal(in_scores.name) == known.normal(in_key.name)
            fit[i, j] = 2 if same_name else likeness * (overlap > 0.5 and sizes[0] > 2)
        else:
            in_place = i == j and len(ours) >= len(theirs)
            alike = in_scores.numeric == in_key.numeric and (overlap > 0 or in_place)
            fit[i, j] = (likeness + 0.01) * (overlap > 0.5 or alike)
    in_order = -1e-9 * (np.arange(len(ours))[:, None] - np.arange(len(theirs))) ** 2
    chosen = zip(*linear_sum_assignment(fit + in_order, maximize=True), strict=True)
    return [pairs[i][j] for i, j in chosen if fit[i, j]]


def _says_nothing_more(pair: IdPair, classes: IntArray | None) -> bool:
    if "other" in (pair.in_scores.role, pair.in_key.role):
        return True
    if classes is None or 2 * len(pair.in_key.coded.values) > len(classes):
        return False
    return values_by_class(pair.in_key, classes) is not None


def _overlap(first: Coded, second: Coded) -> float:
    fewer, more = sorted((first.values, second.values), key=len)
    return pc.is_in(fewer, more).true_count / len(fewer)


def _without_suffix(ids: Coded) -> Coded:
    return Coded.join([Coded(ids.codes, pc.replace_substring_regex(ids.values, _FILE_SUFFIX, ""))])
