"""Which columns of a table of measurements are the source and the features."""

import re
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.errors import InputError, Place, listed, quoted
from evidstat.core.notices import Notice, note, warning
from evidstat.core.option_markup import typed
from evidstat.io import vocabulary as known
from evidstat.io.column import Column
from evidstat.io.roles.pairs import prefix_advice
from evidstat.io.roles.scores import is_id
from evidstat.io.roles.sources import is_dates
from evidstat.io.table import Table
from evidstat.io.units import name_and_unit
from evidstat.io.values.numbers import readable_numbers

# The last word of a name. Over whole numbers, it says which measurement a row is, or when it was made.
_BOOKKEEPING = re.compile(
    r"fragment|frag|sample|specimen|recording|take|run|shot|spot|scan|measurement|batch|vial|position"
    r"|day|year"
)
_DATE = re.compile(r"date(time)?|timestamp")
_DERIVED = re.compile(r"r?sd|stdev|stddev|err(or)?|uncertainty|lod|loq|total|sum")
_LEAST_STEPS = 12
_LEAST_SOURCES = 10
_LEAST_RECURRING = 8  # as many sources as a validation needs


def find_source(table: Table, stated: str | None) -> tuple[str, list[Notice]]:
    """The column that is named as the source, or else the only one whose ids recur as those of sources do."""
    if stated is not None:
        return table.require(stated, "for `--source`"), []
    named = [column.name for column in table if known.named(known.SOURCE, column.name)]
    if len(named) == 1:
        return named[0], []
    recurring = [column for column in table if _has_replicates(column)]
    recurring = [c for c in recurring if known.names_a_source(c.name)] or recurring
    if not named and len(recurring) == 1:
        text = f"Took {quoted(recurring[0].name)} as the source, since each of its ids has several rows."
        return recurring[0].name, [note("source-chosen", text, "To name another, pass `--source`.")]
    names = named or [c.name for c in recurring or table if not c.fractional and not c.is_unique]
    cause = "which column says what item or person a row was measured on?"
    cures = (
        [f"Choose from {listed(names, 20)}, as with {typed('--source', names[0])}."]
        if names
        else []
    )
    if not (named or recurring):
        cures += ["If none does, give each row's source in a `--key`.", *table.layout_hints()]
        cures += filter(None, map(prefix_advice, table))
    raise InputError(cause, " ".join(cures), Place(table.file), option="source")


def _has_replicates(column: Column) -> bool:
    """Whether it has many ids, and most have several rows. Numbers must come in runs, unlike counts."""
    if column.fractional or is_dates(column) or len(column.counts) < _LEAST_RECURRING:
        return False
    sizes = column.coded.sizes()
    changes = np.count_nonzero(np.diff(column.coded.codes))
    is_ids = not column.numeric or changes < len(sizes) or known.names_a_source(column.name)
    counts_rows = column.numeric and changes >= len(sizes) and is_bookkeeping(column.name)
    return is_ids and not counts_rows and bool(np.median(sizes) > 1)


def find_features(
    table: Table, source: str, taken: Collection[str | None]
) -> tuple[tuple[str, ...], list[Notice]]:
    """The numeric columns that have no other role, and that are not ids of any kind."""
    sources = table.columns[source].coded.codes
    free = [
        c
        for c in table
        if c.name not in (source, *taken) and c.role not in ("index", "id", "other")
    ]
    reasons = {column: _why_no_feature(column, sources) for column in free if column.numeric}
    features = [column for column, reason in reasons.items() if not reason]
    if not features:
        cause = f"no column looks like a measurement among {listed(table.columns, 20)}."
        cure = "Features are numbers that vary within a source; name them with `--feature`."
        raise InputError(cause, cure, Place(table.file), option="feature")
    notices = [
        note(
            "feature-unused",
            f"Not taken as a feature, being {reason}: "
            f"{listed(c.name for c, why in reasons.items() if why == reason)}.",
            "To choose the features, pass `--feature`.",
        )
        for reason in dict.fromkeys(filter(None, reasons.values()))
    ]
    return tuple(column.name for column in features), [*notices, *_doubts(free, features)]


def is_bookkeeping(name: str) -> bool:
    """Whether a heading says which measurement a row is, as "Fragment" and "Run no." do."""
    return any(map(_BOOKKEEPING.fullmatch, known.words(name)))


def _why_no_feature(column: Column, sources: IntArray) -> str | None:
    words = known.words(column.name) or [""]
    if is_id(column) or (_BOOKKEEPING.fullmatch(words[-1]) and not column.fractional):
        return "an id"
    if any(map(_DATE.fullmatch, words)):
        return "a date"
    values = readable_numbers(column)
    rows = np.isfinite(values)
    sources, values = np.unique(sources[rows], return_inverse=True)[1], values[rows]
    if len(values) < 2:
        return None
    if np.ptp(values) == 0:
        return "constant"
    cells, counts = np.unique(np.column_stack([sources, values]), axis=0, return_counts=True)
    if len(cells) == sources.max() + 1:
        return "the same on all the rows of a source" if len(cells) < len(values) else None
    if _counts_within_sources(cells, counts) or _is_serial(cells):
        return "an id"
    return "a time or an id, for it rises from row to row" if _only_rises(values, sources) else None


def _only_rises(values: FloatArray, sources: IntArray) -> bool:
    """Whether nearly every row of a source is above the one before, as no measurement would be."""
    order = np.argsort(sources, kind="stable")
    steps = np.diff(values[order])[np.diff(sources[order]) == 0]
    steps = steps[steps != 0]
    return len(steps) >= _LEAST_STEPS and bool((steps > 0).mean() >= 0.95)


def _counts_within_sources(cells: FloatArray, counts: IntArray) -> bool:
    """Whether a source's values go up by one fixed step, as the numbers of its pieces do.

    `cells` are the distinct (source, value), in order, and `counts` their rows. A coarse measurement
    steps by its last digit too, but it starts anywhere and its values recur unevenly.
    """
    sources = cells[:, 0].astype(np.intp)
    follows = sources[1:] == sources[:-1]
    steps = np.diff(cells[:, 1])[follows]
    if np.isclose(steps, np.quantile(steps, 0.5, method="lower"), rtol=1e-6, atol=0).mean() < 0.75:
        return False
    has_several = np.bincount(sources)[np.bincount(sources, counts) > 1] > 1
    is_even = min((counts[1:] == counts[:-1])[follows].mean(), has_several.mean()) >= 0.9
    return bool(is_even or (cells[np.r_[True, ~follows], 1] == 1).mean() >= 0.9)


def _is_serial(cells: FloatArray) -> bool:
    """Whether each source has a run of numbers to itself, as when they are handed out in turn.

    A precise measurement also keeps its sources apart, but by far wider gaps than those within one.
    """
    sources, values = cells[np.argsort(cells[:, 1], kind="stable")].T
    count, changes, gaps = int(sources.max()) + 1, np.diff(sources) != 0, np.diff(values)
    in_runs = count >= _LEAST_SOURCES and changes.sum() < count
    return bool(in_runs and np.median(gaps[changes]) < 3 * np.median(gaps[~changes]))


def _doubts(free: Sequence[Column], features: Sequence[Column]) -> Iterator[Notice]:
    whole = [column.name for column in features if not column.fractional]
    if 0 < len(whole) < len(features):
        yield warning(
            "whole-number-features",
            f"The whole numbers in {listed(whole)} are taken as features.",
            "If they are ids or conditions, name the features with `--feature`.",
        )
    last_words = {
        column.name: (known.words(name_and_unit(column.name)[0]) or [""])[-1] for column in features
    }
    if derived := [name for name, word in last_words.items() if _DERIVED.fullmatch(word)]:
        yield warning(
            "derived-features",
            f"Going by the names, {listed(derived)} may be totals or uncertainties, and are "
            "taken as features.",
            "To say which are meant, pass `--feature`.",
        )
    for column in free:
        if not column.numeric and column.share(_has_decimals) > 0:
            text = min(value for value in column.counts if not known.is_number_like(value))
            yield warning(
                "feature-mostly-text",
                f"Column {quoted(column.name)} is not used, as it mostly holds text such as "
                f"{quoted(text)}.",
                f'If those are non-detects, pass `--detection-limit "{column.name}=LIMIT"`.',
            )


def _has_decimals(value: str) -> bool:
    return known.is_number_like(value) and re.search(r"\d[.,]\d", value) is not None
