"""Check whether an unused column is the real score or a source, by its values and whatever its name.

One that tells the classes apart much better than the chosen scores may be the score. One may be a source if
holding out its groups clearly raises a linear model's cost, or if it holds ids that recur.
Each test sees a few thousand rows, so its cost does not grow with the file.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from evidstat.core.arrays import IntArray
from evidstat.core.errors import listed, quoted
from evidstat.core.notices import Notice, warning
from evidstat.core.option_markup import typed
from evidstat.io.column import Column
from evidstat.io.quick_models import QuickModels, even_sample
from evidstat.io.reading import Reading
from evidstat.io.roles.checks import is_two_sided
from evidstat.io.roles.pairs import sharing_ids, split_advice
from evidstat.io.roles.scores import is_id
from evidstat.io.roles.sources import could_group, holds_recurring_ids
from evidstat.io.table import Table
from evidstat.io.trials import Trials
from evidstat.io.values.categories import is_made_from_truth
from evidstat.io.values.counts import doubts_about_counts
from evidstat.io.values.numbers import readable_numbers

_LEAST_TRIALS_A_CLASS = 10
_MUCH_BETTER, _LEAST_GAIN = 0.75, 0.1  # a ratio of costs, and their difference
_NO_INFORMATION = 0.95
_MOST_CATEGORIES = 30
_MOST_SCORES = 10
_FEW_GROUPS, _FAR_MORE = 6, 2  # fewer are conditions or kinds, unless the cost rises by this ratio
_MOST_COLUMNS = 20
_SOME_INFORMATION = 0.9
_CLEARLY_MORE, _LEAST_RISE = 1.25, 0.05  # a ratio of costs, and their difference


def doubts_about_unused(
    table: Table, rows: IntArray | range, trials: Trials, reading: Reading
) -> Iterator[Notice]:
    """`rows` are the table's for each trial. A role that an option states is not in doubt."""
    roles = trials.roles
    unused = [
        c for c in table.without(reading.ignore) if c.name in roles.ignored and len(c.counts) > 1
    ]
    if not roles.count and len(rows) == len(table):
        guessed = [table.columns[name] for name in roles.scores]
        if counts := list(doubts_about_counts(table, trials.codes, guessed, unused)):
            yield from counts
            return
    is_guess = not (reading.score or reading.grades)
    scores = [table.columns[name] for name in roles.numbers if is_guess and not roles.categories]
    whole = [column for column in scores if not column.fractional]
    whole = (
        whole
        if reading.source is None and not roles.sources and len(whole) == 1 < len(scores)
        else []
    )
    if not (unused or whole):
        return
    sample = even_sample(trials.codes, _LEAST_TRIALS_A_CLASS)
    classes = np.unique(trials.codes[sample], return_inverse=True)[1]
    if not classes.any():
        return
    in_table = sample if isinstance(rows, range) else rows[sample]
    inputs = [
        values[:, None] == np.arange(len(levels)) if levels else values[:, None]
        for values, levels in zip_longest(trials.scores[sample].T, roles.categories)
    ]
    models = QuickModels(np.hstack(inputs, dtype=float), classes)
    columns = [(column, column.take(in_table)) for column in unused]
    for column in whole:
        others = np.delete(models.scores, roles.scores.index(column.name), axis=1)
        yield from _doubts_about_numbering(QuickModels(others, classes), column.take(in_table))
    if is_guess:
        yield from doubts_about_scores(models, columns, roles.scores)
    if reading.source is None and len(roles.sources) < 2:
        known = trials.sources.a[sample] if trials.sources else None
        yield from doubts_about_sources(models, columns, known)


def doubts_about_scores(
    models: QuickModels, unused: Sequence[tuple[Column, Column]], chosen: Sequence[str]
) -> Iterator[Notice]:
    """Each of `unused` is a whole column, and its part for the trials that the models see.

    One that gives a class away was made from the truth, and is named only if the scores say nothing.
    """
    costs, too_good = dict[str, float](), list[str]()
    for column, part in unused:
        is_a_label = column.has_known_labels and is_two_sided(column)
        if is_a_label or column.role in ("index", "id", "side", "source", "identity"):
            continue
        if not column.numeric and len(column.counts) > _MOST_CATEGORIES:
            continue
        if is_made_from_truth(column, part.coded.codes, models.classes):
            too_good += [column.name] if len(column.counts) <= _MOST_CATEGORIES else []
        elif column.numeric and not is_id(column):
            costs[column.name] = models.cost_of_numbers(readable_numbers(part))
        elif not column.numeric:
            costs[column.name] = models.cost_of_categories(part.coded.codes)
    if not (costs or too_good):
        return
    singly = map(models.cost_of_numbers, models.scores.T[:_MOST_SCORES])
    ours = min(1.0, *singly, models.linear_cost())
    enough = min(_MUCH_BETTER * ours, ours - _LEAST_GAIN - 1 / np.sqrt(len(models.classes)))
    if better := sorted((name for name in costs if costs[name] < enough), key=costs.__getitem__):
        yield warning(
            "better-score-unused",
            f"The classes are told apart much better by {listed(better, 4)} than by the chosen "
            f"{listed(chosen, 4)}, so the real score may not have been used.",
            _advice(better),
        )
    elif too_good and ours > _NO_INFORMATION:
        yield warning(
            "better-score-unused",
            f"The chosen {listed(chosen, 4)} hardly tells the classes apart. {quoted(too_good[0])} does so "
            "outright, and was taken to be made from the truth.",
            _advice(too_good[:1]),
        )


def _advice(names: Sequence[str]) -> str:
    others = " ".join(typed("--ignore", name) for name in names[:4])
    return f"If it is the score, pass {typed('--score', names[0])}; if not, {others}."


def doubts_about_sources(
    models: QuickModels, unused: Sequence[tuple[Column, Column]], known: IntArray | None
) -> Iterator[Notice]:
    """Where the sources are `known`, only a column that joins them into larger groups is tried."""
    possible = [
        (column, part)
        for column, part in sorted(unused, key=lambda pair: pair[0].name)
        if could_group(part, models.classes) and (known is None or _joins(part, known))
    ][:_MOST_COLUMNS]
    if not possible:
        return
    usual, bits = models.linear_cost(known), np.log2(models.count)
    enough = max(_CLEARLY_MORE * usual, usual + _LEAST_RISE + 1 / np.sqrt(len(models.classes)))
    costs = {column: models.linear_cost(part.coded.codes) for column, part in possible}
    higher = [
        column
        for column, cost in costs.items()
        if cost > enough and (len(column.counts) >= _FEW_GROUPS or cost > _FAR_MORE * usual)
    ]
    if usual < _SOME_INFORMATION and higher:
        column = max(higher, key=costs.__getitem__)
        yield _maybe_source(
            next((pair for pair in sharing_ids(list(costs)) if column in pair), [column]),
            f"Trials that agree in {quoted(column.name)} are alike: a quick linear model's cost rises from "
            f"{usual * bits:.2f} to {costs[column] * bits:.2f} bits when its groups are held out.",
        )
    elif known is None:
        parts = {column: part for column, part in possible if holds_recurring_ids(column)}
        for columns in [*map(list, sharing_ids(list(parts))[:1])] or [[c] for c in parts]:
            are_alike = any(models.differ_by_group(parts[c].coded.codes) for c in columns)
            finding = f"The ids in {listed(c.name for c in columns)} each have several trials"
            doubt = _maybe_source(columns, f"{finding}{', with like scores' if are_alike else ''}.")
            yield doubt if are_alike else replace(doubt, level="note", code="ids-unused")


def _doubts_about_numbering(models: QuickModels, column: Column) -> Iterator[Notice]:
    """The one column of whole numbers among the scores may number the sources. `models` are of the others."""
    if could_group(column, models.classes):
        usual, held_out = models.linear_cost(), models.linear_cost(column.coded.codes)
        if held_out > max(_FAR_MORE * usual, usual + 2 * _LEAST_GAIN):
            yield warning(
                "maybe-source",
                f"The whole numbers in {quoted(column.name)} are taken as a score, but trials that agree in "
                "them are alike. If they number sources, these figures are too optimistic.",
                f"If so, pass {typed('--source', column.name)}; if not, `--no-source`.",
            )


def _maybe_source(columns: Sequence[Column], finding: str) -> Notice:
    stated, ignored = (
        " ".join(typed(flag, column.name) for column in columns)
        for flag in ("--source", "--ignore")
    )
    return warning(
        "maybe-source",
        f"{finding} If it names sources, these figures are too optimistic.",
        f"If so, pass {split_advice(columns[0]) or stated}; if not, {ignored}.",
    )


def _joins(column: Column, sources: IntArray) -> bool:
    count = len(column.coded.values)
    cells = np.unique(sources * count + column.coded.codes)
    return count >= _FEW_GROUPS and len(cells) == len(np.unique(sources))
