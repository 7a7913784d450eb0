"""Two-class `evaluate` past memory: exact costs from counts that add up across parts.

The first pass counts the classes, sums the losses and keeps the scores of the rarer class. The
second counts how many scores of the other class fall below each of those. Each part is an
independent task in both passes, on this machine or on a Dask cluster.
"""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from evidstat.core.arrays import LN2, IntArray
from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.io.labels import Classes, find_classes
from evidstat.io.options import Reading, as_names
from evidstat.io.parts import (
    Part,
    Tally,
    count_below,
    find_parts,
    first_roles,
    scores_of,
    tally,
    with_rows,
)
from evidstat.metrics.hull import Hull
from evidstat.metrics.operating import OperatingPoint
from evidstat.report import tables
from evidstat.report.progress import ProgressBar
from evidstat.report.text import TextTable
from evidstat.validation.comparison import Difference
from evidstat.validation.criteria import Criterion, Verdict
from evidstat.validation.measures import measures_for
from evidstat.validation.performance import Performance, measure_totals
from evidstat.validation.totals import Totals, thresholds
from evidstat.workflows import common
from evidstat.workflows.evaluation import Judgement
from evidstat.workflows.result import Run, record_call

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from evidstat.report.page import Page

Mapper = Callable[..., Iterator[tuple[int, Any]]]


@dataclass(repr=False, eq=False)
class Streamed(Judgement):
    """The result of `evaluate` in streaming mode. It holds no trials."""

    run: Run
    performance: Performance
    hull: Hull
    verdicts: list[Verdict]

    lacks = (
        "Streaming gives no intervals, ELUB bounds, devPAV, idempotence checks or results by "
        "condition, and no plot but the DET."
    )

    def tidy(self) -> "pd.DataFrame":
        """One row, with the columns of the in-memory result."""
        return common.tidy_scores({self._lead: self.performance}, {self._lead: Difference(0.0)})

    def plot(self) -> "Figure":
        from evidstat.report.binary_plots import det
        from evidstat.report.canvas import canvas

        figure, (ax,) = canvas()
        det(ax, {self._lead: self.hull})
        return figure

    def _measure_blocks(self) -> list[str | TextTable]:
        table = tables.measures_table(f"{self._lead}:", self.performance)
        return [table, *tables.reliability_lines(self.performance, self.run)]

    @property
    def _lead(self) -> str:
        return self.run.roles.scores[0]

    def _blocks(self) -> list[str | TextTable | None]:
        return [*self._measure_blocks(), tables.verdict_table(self.verdicts), self.lacks]

    def _figures(self) -> dict[str, Any]:
        return {"best": self._lead, **self.performance.to_dict(), "streamed": True}

    def _rows(self) -> "pd.DataFrame":
        raise InputError("A streamed result holds no trials, so it has no rows to give.")

    def _page(self) -> "Page":
        from evidstat.report.pages import streamed_page

        return streamed_page(self)


def evaluate_parts(
    paths: Sequence[Any],
    reading: Reading,
    points: Sequence[OperatingPoint],
    function: Callable[..., Any],
    given: Mapping[str, Any],
) -> Streamed:
    """Evaluate the trials of all these files and folders as one set."""
    if used := [n for n in ("key", "targets", "nontargets", "by", "source") if _is_given(given[n])]:
        raise InputError(
            f"Several files, a folder or --stream are read as one set of labelled trials, which "
            f"cannot take --{used[0]}. Give one file; to compare systems, give each a column."
        )
    if not all(isinstance(path, str | os.PathLike) and path != "-" for path in paths) or not paths:
        raise InputError(
            "Streaming reads each part twice, so it needs files, not a pipe or a data frame."
        )
    criteria = [
        Criterion.parse(text, [m for m in measures_for(2) if m.streamable])
        for text in as_names(given["require"])
    ]
    if "file_bytes" not in (given["limits"] or {}):
        reading = replace(reading, limits=replace(reading.limits, file_bytes=sys.maxsize))
    notes: list[str] = []
    files = with_rows(find_parts([Path(path) for path in paths]), reading, notes)
    roles = first_roles(files[0], reading, notes)
    run = Run(*record_call(function, given), {}, roles, {}, None, None, notes=notes)
    scale = common.settle_scale(run.roles.scores[0], reading.scale, run)
    parts = [
        Part(file.absolute() if given["scheduler"] else file, run.roles, reading, scale)
        for file in files
    ]
    cuts = np.array(thresholds(points))

    with _mapper(given["scheduler"], given["progress"]) as over:
        tallies: list[Tally] = [
            found for _, found in sorted(over(tally, parts, cuts), key=lambda item: item[0])
        ]
        classes, sides = _classes(tallies, reading)
        totals = [
            [t.by_label[s] for t in tallies for s in t.by_label if s in side] for side in sides
        ]
        counts = [sum(sums.count for sums in side) for side in totals]
        hull = _hull(over, parts, tallies, sides, counts)

    loss = sum(
        sum(sums.losses[code] for sums in side) / counts[code] for code, side in enumerate(totals)
    )
    below = [np.sum([sums.below for sums in side], axis=0) for side in totals]
    run.files = {str(file): t.sha256 for file, t in zip(files, tallies, strict=True)}
    run.counts, run.target = dict(zip(classes.names, counts, strict=True)), classes.target
    run.design.append(
        f"Streamed from {counted(len(parts), 'part')}"
        + (" on a Dask cluster" if given["scheduler"] else "")
    )
    by_cut = dict(zip(cuts.tolist(), np.transpose(below), strict=True))
    correct = counts[0] - by_cut[0.0][0] + by_cut[0.0][1]
    whole = Totals(np.array(counts), correct, loss / (2 * LN2), hull, by_cut)
    scores = measure_totals(whole, (classes.names[0], classes.names[1]), points)
    _remark(run, tallies, sides, scores)
    return Streamed(
        run,
        scores,
        hull,
        [criterion.judge(run.roles.scores[0], scores) for criterion in criteria],
    )


def _is_given(value: Any) -> bool:
    return hasattr(value, "iloc") or bool(value)


def _classes(tallies: list[Tally], reading: Reading) -> tuple[Classes, list[set[str]]]:
    """The two classes, and the spellings of each."""
    counts: Counter[str] = Counter()
    places: dict[str, str] = {}
    for found in tallies:
        counts.update({label: sums.count for label, sums in found.by_label.items()})
        places = found.first_use | places
    spellings = list(counts)
    classes = find_classes(
        spellings, list(counts.values()), reading.target, lambda i: places[spellings[i]]
    )
    sides = [
        {s for s, code in zip(spellings, classes.code_of, strict=True) if code == side}
        for side in (0, 1)
    ]
    if len(classes.names) != 2 or min(sum(counts[s] for s in side) for side in sides) < 2:
        raise InputError(
            "Streaming needs two classes of at least two trials; the parts have "
            f"{listed(classes.names)}."
        )
    common.require_target(classes.target, classes.names)
    return classes, sides


def _hull(
    over: Mapper, parts: list[Part], tallies: list[Tally], sides: list[set[str]], counts: list[int]
) -> Hull:
    rare = int(counts[1] < counts[0])
    kept, again = [], []
    for part, found in zip(parts, tallies, strict=True):
        labels = sides[rare] & set(found.by_label)
        if labels <= set(found.kept):
            kept += [found.kept[label] for label in labels]
        else:  # in this part, the rarer class is the commoner one
            again.append(part)
        found.kept.clear()
    kept += [scores for _, scores in over(scores_of, again, sides[rare])]
    values, repeats = np.unique(np.concatenate(kept), return_counts=True)
    del kept
    other: IntArray = np.zeros(len(values), dtype=np.int64)
    for index, (below, digest) in over(count_below, parts, (sides[1 - rare], values, bool(rare))):
        if digest != tallies[index].sha256:
            raise InputError(f"{parts[index].path} changed while it was being read. Run again.")
        other += below
    own = np.cumsum(repeats) - (0 if rare else repeats)
    cuts = np.r_[0, own, counts[rare]], np.r_[0, other, counts[1 - rare]]
    return Hull.from_cuts(*cuts[:: -1 if rare else 1])


def _remark(run: Run, tallies: list[Tally], sides: list[set[str]], scores: Performance) -> None:
    run.notes += dict.fromkeys(note for found in tallies for note in found.notes)
    if dropped := sum(found.dropped for found in tallies):
        run.notes.append(f"Dropped {counted(dropped, 'row')} with a missing value.")
    if len(set(run.files.values())) < len(run.files):
        run.warnings.append("Some parts are identical files, so their trials count more than once.")
    elif len(set(openings := [t.opening for t in tallies if t.opening])) < len(openings):
        run.warnings.append(
            "Some parts begin with the same trials, and all parts are pooled. If they are "
            "different systems, these figures describe none of them: give each a column of one file."
        )
    name = run.roles.scores[0]
    wrong = [
        t.certain[s, code]
        for t in tallies
        for code, side in enumerate(sides)
        for s in side
        if (s, code) in t.certain
    ]
    if wrong:
        run.warnings.append(
            f"Cllr is infinite: {quoted(name)} is certain and wrong at {wrong[0]}. The rank "
            "measures still hold."
        )
    if scores.pairs[0].eer > 0.49 and scores["cllr"] > 1:
        run.warnings.append(common.reversed_warning(name, next(iter(run.counts))))


@contextmanager
def _mapper(scheduler: str | None, progress: bool) -> Iterator[Mapper]:
    """A way to run ``function(part, argument)`` on every part, giving (index, result) as they end."""

    def local(
        function: Callable[..., Any], parts: list[Part], argument: Any
    ) -> Iterator[tuple[int, Any]]:
        return ((index, function(part, argument)) for index, part in enumerate(parts))

    def with_progress(
        run: Mapper, function: Callable[..., Any], parts: list[Part], argument: Any
    ) -> Any:
        return ProgressBar(progress)(run(function, parts, argument), len(parts), "Reading parts")

    if scheduler is None:
        yield partial(with_progress, local)
    else:
        from evidstat.workflows.cluster import connect, on_cluster

        with connect(scheduler) as client:
            yield partial(with_progress, partial(on_cluster, client))
