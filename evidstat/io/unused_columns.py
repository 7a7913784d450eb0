"""Check whether an unused column is the real score or a source, by its values and whatever its name.

One that tells the classes apart much better than the chosen scores may be the score. One whose groups,
when held out, clearly raise a linear model's cost may be a source.
Each test sees a few thousand rows, so its cost does not grow with the file.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from evidstat.core.arrays import IntArray
from evidstat.core.errors import listed, quoted
from evidstat.core.notices import Notice, warning
from evidstat.core.option_markup import typed
from evidstat.io.column import Column
from evidstat.io.quick_models import QuickModels, even_sample
from evidstat.io.reading import Reading
from evidstat.io.roles.checks import gives_a_class_away, is_two_sided
from evidstat.io.roles.scores import is_id
from evidstat.io.table import Table
from evidstat.io.trials import Trials
from evidstat.io.values.counts import doubts_about_counts
from evidstat.io.values.numbers import readable_numbers

_LEAST_TRIALS_A_CLASS = 10
_MUCH_BETTER, _LEAST_GAIN = 0.75, 0.1  # a ratio of costs, and their difference
_NO_INFORMATION = 0.95
_MOST_CATEGORIES = 30
_MOST_SCORES = 10
_LEAST_GROUPS = 6  # fewer are conditions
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
    if not unused:
        return
    sample = even_sample(trials.codes, _LEAST_TRIALS_A_CLASS)
    classes = np.unique(trials.codes[sample], return_inverse=True)[1]
    if not classes.any():
        return
    in_table = sample if isinstance(rows, range) else rows[sample]
    models, columns = (
        QuickModels(trials.scores[sample], classes),
        [(c, c.take(in_table)) for c in unused],
    )
    if roles.categories:  # the quick models are of numbers
        return
    if not (reading.score or reading.grades):
        yield from doubts_about_scores(models, columns, roles.scores)
    if reading.source is None and len(roles.sources) < 2:
        known = trials.sources.a[sample] if trials.sources else None
        yield from doubts_about_sources(models, [part for _, part in columns], known)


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
        has_ties = 4 * len(column.counts) < 3 * column.counts.total()
        if has_ties and gives_a_class_away(part.coded.codes, models.classes, column.numeric):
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
    models: QuickModels, unused: Sequence[Column], known: IntArray | None
) -> Iterator[Notice]:
    """Where the sources are `known`, only a column that joins them into larger groups is tried."""
    possible = [column for column in unused if _could_group(column, models.classes, known)]
    possible = sorted(possible, key=lambda column: column.name)[:_MOST_COLUMNS]
    if not possible:
        return
    usual = models.linear_cost(known)
    if not usual < _SOME_INFORMATION:
        return
    enough = max(_CLEARLY_MORE * usual, usual + _LEAST_RISE + 1 / np.sqrt(len(models.classes)))
    costs = {column.name: models.linear_cost(column.coded.codes) for column in possible}
    if higher := [name for name, cost in costs.items() if cost > enough]:
        name, bits = max(higher, key=costs.__getitem__), np.log2(models.count)
        yield warning(
            "maybe-source",
            f"Trials that agree in {quoted(name)} are alike: a quick linear model's cost rises from "
            f"{usual * bits:.2f} to {costs[name] * bits:.2f} bits when its groups are held out. If it names "
            "sources, these figures are too optimistic.",
            f"If so, pass {typed('--source', name)}; if not, {typed('--ignore', name)}.",
        )


def _could_group(column: Column, classes: IntArray, known: IntArray | None) -> bool:
    """It has enough groups, whose rows recur, and no class is all one group, as bona fide is to attacks."""
    if column.fractional:
        return False
    groups, count = column.coded.codes.astype(np.intp), len(column.coded.values)
    if not _LEAST_GROUPS <= count <= 0.8 * len(groups):
        return False
    if known is not None and len(np.unique(known * count + groups)) > len(np.unique(known)):
        return False
    return bool(np.bincount(np.unique(classes * count + groups) // count).min() > 1)
