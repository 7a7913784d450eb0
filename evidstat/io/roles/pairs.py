"""The two ids of what a trial compares: whether they mark the targets, or compare an item with itself."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from evidstat.core.arrays import BoolArray, FloatArray, IntArray
from evidstat.core.errors import counted, listed, quoted
from evidstat.core.notices import Notice, note, warning
from evidstat.core.option_markup import typed
from evidstat.io import vocabulary as known
from evidstat.io.column import Coded, Column, combined, has_repeats, same_ids
from evidstat.io.roles.checks import owners
from evidstat.io.table import Table
from evidstat.io.values.numbers import are_equal_as_written, are_perfect, readable_numbers

GIVE_A_KEY = "give each id's source in a `--key` of two columns."
_MOST_COLUMNS = 20
_LEAST_ROWS, _LEAST_SOURCES = 3, 8
_SEPARATORS = "|/\\:;~ _-."


def sharing_ids(columns: Sequence[Column]) -> list[tuple[Column, Column]]:
    """The pairs of columns whose values could be ids, and are partly the same."""
    ids = [column for column in columns if not column.fractional and len(column.counts) > 1]
    pairs = combinations(ids[:_MOST_COLUMNS], 2)
    return [(a, b) for a, b in pairs if not a.counts.keys().isdisjoint(b.counts)]


def ids_advice(table: Table, columns: Sequence[Column]) -> str:
    """How two of these columns of a table with no label could give it one, if any could."""
    scores = [column for column in table if column.fractional][:1]
    for a, b in (pair for pair in sharing_ids(columns) if len(pair[0].counts) > 2):
        is_equal = (
            same_ids(a, b)
            & ~np.isin(a.coded.values.to_pylist(), list(known.MISSING))[a.coded.codes]
        )
        if is_equal.any() and not any(compares_with_itself(a, b, score) for score in scores):
            return f"If equal ids mark the targets, pass {typed('--label', f'{a.name}={b.name}')}."
        if not a.numeric and 2 * len(a.counts.keys() & b.counts.keys()) > len(a.counts):
            text = f"If {quoted(a.name)} and {quoted(b.name)} name what was compared, {GIVE_A_KEY}"
            return " ".join(filter(None, [text, _advice_on_prefixes(a, b)]))
    return ""


def compares_with_itself(a: Column, b: Column, score: Column) -> bool:
    """Whether each pair has one row, and those with equal ids are perfect or lie on an axis of symmetry."""
    is_equal, values = same_ids(a, b), readable_numbers(score)
    if is_equal.sum() < _LEAST_ROWS or has_repeats(combined([a.coded, b.coded])):
        return False
    return are_perfect(values[is_equal], values[~is_equal]) or bool(_mirrored(a, b, values).any())


def of_different_items(table: Table, equal: Sequence[str], score: str) -> Table:
    """Each pair of items ``A`` and ``B`` once, where their sources ``A.x`` and ``B.x`` give the label."""
    names = {name.rpartition(".")[0] for name in equal} & table.columns.keys()
    if len(names) < 2:
        return table
    a, b = (table.columns[name] for name in sorted(names))
    if has_repeats(combined([a.coded, b.coded])):
        return table
    is_itself = same_ids(a, b)
    is_repeat = _mirrored(a, b, readable_numbers(table.columns[score]))
    parts = [
        f"{counted(int(rows.sum()), 'row')} {what}"
        for rows, what in (
            (is_itself, "with an item against itself"),
            (is_repeat, "with a pair again in the other order"),
        )
        if rows.any()
    ]
    if not parts:
        return table
    left_out = note("pairs-once", f"Left out {' and '.join(parts)}.")
    return table.take(np.flatnonzero(~is_itself & ~is_repeat)).noting(left_out)


def doubts_about_self_comparisons(
    columns: Sequence[Column], score: Column, classes: IntArray
) -> Iterator[Notice]:
    """Rows with equal ids that are all of one class, and that are constant or beyond the rest of it."""
    for a, b in sharing_ids(columns):
        is_equal = same_ids(a, b)
        if (
            is_equal.sum() < _LEAST_ROWS
            or np.ptp(classes[is_equal])
            or has_repeats(a.coded.codes[is_equal])
        ):
            continue
        values = readable_numbers(score)
        rest = values[(classes == classes[is_equal][0]) & ~is_equal & np.isfinite(values)]
        usual = np.median(values[is_equal])
        is_beyond = len(rest) and abs((rest < usual).mean() - (rest > usual).mean()) > 0.8
        if is_beyond or (not len(rest) and compares_with_itself(a, b, score)):
            rule = typed("--where", f"{a.name}!={b.name}")
            yield warning(
                "self-comparisons",
                f"{counted(int(is_equal.sum()), 'trial')} seem to compare an item with itself, going by "
                f"{listed([a.name, b.name])}; the first is at {a.unit} {a.lines[is_equal.argmax()]}. Those "
                "make the figures too optimistic.",
                f"Leave them out with {rule}."
                if len(rest)
                else "Compare different samples of each source.",
            )


def split_advice(column: Column) -> str:
    """The option that makes two ids of a column such as "b0|b1", if it is one."""
    for separator in _SEPARATORS:
        if column.counts and all(value.count(separator) == 1 for value in column.counts):
            halves = (value.split(separator) for value in column.counts)
            first, second = map(set, zip(*halves, strict=True))
            shared = first & second
            if 2 * len(shared) > len(first | second) > 2 and not column.numeric:
                return _split(column, separator)
    return ""


def prefix_advice(column: Column) -> str:
    """The options that take a source from the start of ids such as "pane7_b", if several rows share it."""
    for separator in _separators_in([column] if column.is_unique and not column.numeric else []):
        if (
            np.median(sizes := owners(column.coded, separator).sizes()) > 1
            and len(sizes) >= _LEAST_SOURCES
        ):
            source = typed("--source", f"{column.name}.1")
            return f"If it is the part before {separator!r}, pass {_split(column, separator)} {source}."
    return ""


def doubts_about_source(column: Column) -> Iterator[Notice]:
    if cure := split_advice(column):
        yield warning(
            "source-is-pair",
            f"Each value of {quoted(column.name)}, such as {quoted(max(column.counts))}, seems to name two "
            "sources, and is taken as one. That makes the figures too optimistic.",
            f"Pass {cure}.",
        )


def _advice_on_prefixes(a: Column, b: Column) -> str:
    for separator in _separators_in([a, b]):
        first, second = np.split(owners(Coded.join([a.coded, b.coded]), separator).codes, 2)
        if 0 < ((first == second) & ~same_ids(a, b)).mean() < 0.9:
            label = typed("--label", f"{a.name}.1={b.name}.1")
            return (
                f"Or if the source is the part before {separator!r}, pass {_split(a, separator)} "
                f"{_split(b, separator)} {label}."
            )
    return ""


def _separators_in(columns: Sequence[Column]) -> list[str]:
    """Those that every value has, between other characters."""
    values = [value for column in columns for value in column.counts]
    return [mark for mark in _SEPARATORS if values and all(mark in value[1:-1] for value in values)]


def _split(column: Column, separator: str) -> str:
    return typed("--split", f"{column.name}={'space' if separator == ' ' else separator}")


def _mirrored(a: Column, b: Column, values: FloatArray) -> BoolArray:
    """The later of each two rows with one pair in either order, if all such rows agree in their values."""
    low, high = np.sort(
        Coded.join([a.coded, b.coded]).codes.reshape(2, -1).astype(np.int64), axis=0
    )
    _, first, pair = np.unique(
        low * (high.max() + 1) + high, return_index=True, return_inverse=True
    )
    is_later = first[pair] != np.arange(len(pair))
    return is_later & are_equal_as_written(values[is_later], values[first[pair]][is_later])
