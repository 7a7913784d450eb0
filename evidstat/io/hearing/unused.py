"""The unused columns speak by their values, whatever their names.

Each test sees a few thousand rows, so its cost does not grow with the file.
"""

from collections.abc import Iterator

import numpy as np

from evidstat.core.arrays import IntArray
from evidstat.core.notices import Notice
from evidstat.io.hearing.quick_models import Heard
from evidstat.io.hearing.sample import even_sample
from evidstat.io.hearing.scores import doubts_about_scores
from evidstat.io.hearing.sources import doubts_about_sources
from evidstat.io.reading import Reading
from evidstat.io.table import Table
from evidstat.io.trials import Trials
from evidstat.io.values.counts import doubts_about_counts

_LEAST_TRIALS_A_CLASS = 10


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
    heard, columns = Heard(trials.scores[sample], classes), [(c, c.take(in_table)) for c in unused]
    if roles.categories:  # the quick models are of numbers
        return
    if not (reading.score or reading.grades):
        yield from doubts_about_scores(heard, columns, roles.scores)
    if reading.source is None and len(roles.sources) < 2:
        known = trials.sources.a[sample] if trials.sources else None
        yield from doubts_about_sources(heard, [part for _, part in columns], known)
