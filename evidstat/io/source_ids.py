"""From the ids in one or two columns to the sources that trials share."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evidstat.core.errors import quoted
from evidstat.core.notices import Notice, note
from evidstat.core.sources import Sources
from evidstat.io.column import Coded
from evidstat.io.roles.checks import SEPARATORS, owners
from evidstat.io.trials import Trials


def with_sources(trials: Trials, columns: Sequence[Coded]) -> Trials:
    if not columns:
        return trials
    ids, rows = Coded.join(columns), len(trials.codes)
    if len(columns) == 2 and len(trials.classes) == 2:
        ids, notices = _owners(ids, trials)
        trials = trials.noting(*notices)
    codes = ids.codes.astype(np.intp)
    sources = Sources(codes[:rows], codes[-rows:], len(ids.values))
    return replace(trials, sources=sources, source_ids=ids.values)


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
    doubt = note("sources-may-be-recordings", text, "Name its column with --source.")
    return ids, [] if trials.target is None else [doubt]
