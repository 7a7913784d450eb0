"""Cases like those of casework, put together from sources that a model has not seen."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.validation.held_out.study import Study

MOST_SOURCES = 3
_MOST_FRAGMENTS_A_SOURCE = 3


@dataclass(frozen=True)
class MixedCase:
    """A control's rows, and fragments of one or more sources, which have none of the control's own rows.

    `sources` is the source of each fragment, with those of the control's source first if it has any.
    """

    control: FloatArray
    fragments: FloatArray
    control_source: int
    sources: IntArray


def mixed_cases(
    study: Study, unseen: IntArray, count: int, rng: np.random.Generator
) -> Iterator[MixedCase]:
    """Every second case has fragments of the control's source. The designs take turns to give the control."""
    for number in range(count):
        design = study.designs[number // 2 % len(study.designs)]
        able = rng.permutation(np.flatnonzero(np.isin(design.sources, unseen)))
        if len(able) < 2:
            continue
        sources = rng.integers(min(MOST_SOURCES, len(able) - 1)) + 1
        chosen = able[number % 2 :][:sources]
        pieces = []
        for item in chosen:
            rows = rng.permutation(design.rest.rows[design.rest.item == item])
            pieces.append(rows[: rng.integers(min(_MOST_FRAGMENTS_A_SOURCE, len(rows))) + 1])
        yield MixedCase(
            design.control.rows[design.control.item == able[0]],
            np.vstack(pieces),
            int(design.sources[able[0]]),
            np.repeat(design.sources[chosen], list(map(len, pieces))),
        )
