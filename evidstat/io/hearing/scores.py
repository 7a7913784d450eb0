"""An unused column that tells the classes apart much better than the chosen scores may be the real one."""

from collections.abc import Iterator, Sequence

import numpy as np

from evidstat.core.cures import typed
from evidstat.core.errors import listed, quoted
from evidstat.core.notices import Notice, warning
from evidstat.io.column import Column
from evidstat.io.hearing.quick_models import Heard
from evidstat.io.roles.checks import gives_a_class_away, is_two_sided
from evidstat.io.roles.scores import is_id
from evidstat.io.values.numbers import readable_numbers

_MUCH_BETTER, _LEAST_GAIN = 0.75, 0.1  # a ratio of costs, and their difference
_NO_INFORMATION = 0.95
_MOST_CATEGORIES = 30
_MOST_SCORES = 10


def doubts_about_scores(
    heard: Heard, unused: Sequence[tuple[Column, Column]], chosen: Sequence[str]
) -> Iterator[Notice]:
    """Each of `unused` is a whole column, and its part for the trials that are heard.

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
        if has_ties and gives_a_class_away(part.coded.codes, heard.classes, column.numeric):
            too_good += [column.name] if len(column.counts) <= _MOST_CATEGORIES else []
        elif column.numeric and not is_id(column):
            costs[column.name] = heard.cost_of_numbers(readable_numbers(part))
        elif not column.numeric:
            costs[column.name] = heard.cost_of_categories(part.coded.codes)
    if not (costs or too_good):
        return
    singly = map(heard.cost_of_numbers, heard.scores.T[:_MOST_SCORES])
    ours = min(1.0, *singly, heard.linear_cost())
    enough = min(_MUCH_BETTER * ours, ours - _LEAST_GAIN - 1 / np.sqrt(len(heard.classes)))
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
