"""Two-class `evaluate` past memory. Each part is a task, on this machine or on a Dask cluster."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from evidstat.core.errors import InputError, Place, counted, listed
from evidstat.core.notices import Notice, warning
from evidstat.core.provenance import versions
from evidstat.io import selection
from evidstat.io.labels import Classes, by_class, find_classes
from evidstat.io.reading import Reading, as_names
from evidstat.io.streaming.fingerprint import repeating, trial_id_columns
from evidstat.io.streaming.parts import Part, Tally, find_parts, opening_of, streamed_roles, tally
from evidstat.io.values.failures import about_dropped
from evidstat.results.evaluation import StreamedResult
from evidstat.results.run import Run
from evidstat.validation.checks.figures import certain_and_wrong, looks_reversed
from evidstat.validation.performance import Performance, measure_totals
from evidstat.validation.progress import Progress, tracked
from evidstat.validation.setting import Setting
from evidstat.validation.streamed import Mapper, streamed_totals
from evidstat.workflows.evaluate.systems import directions
from evidstat.workflows.options import EvaluateOptions
from evidstat.workflows.steps.campaign import campaign_lines, campaign_notices
from evidstat.workflows.steps.measures import parse_criteria
from evidstat.workflows.steps.score_scale import require_target, scale_of_evidence


def evaluate_parts(
    options: EvaluateOptions,
    paths: Sequence[Any],
    reading: Reading,
    setting: Setting,
    progress: Progress,
) -> StreamedResult:
    """Evaluate the trials of all these files and folders as one set."""
    _check_streamable(options, paths, reading)
    scheduler = options.scheduler
    criteria = parse_criteria(options.require, setting, 2, has_model=False, streamed=True)
    if "file_bytes" not in (options.limits or {}):
        reading = replace(reading, limits=replace(reading.limits, file_bytes=sys.maxsize))
    files, passed_over = find_parts([Path(path) for path in paths], reading)
    opening = opening_of(files[0], reading)
    roles, guesses = streamed_roles(opening, reading)
    (name,), ids = roles.scores, trial_id_columns(opening, roles) if len(files) > 1 else ()
    settled = scale_of_evidence(name, reading.scale, opening.scale)
    places = [file.absolute() if scheduler else file for file in files]
    (sign,), turned = directions(as_names(options.negate), roles.scores)
    parts = [Part(place, roles, reading, settled.scale.name, ids, sign < 0) for place in places]

    with _mapper(scheduler, progress) as over:
        by_index = dict(over(tally, parts, np.array(setting.thresholds)))
        tallies: list[Tally] = [by_index[index] for index in range(len(parts))]
        selected = list(_selection(tallies, reading))
        classes, sides = _classes(tallies, reading)
        totals = streamed_totals(over, parts, tallies, sides, setting)
    first, second = classes.names
    performance = measure_totals(totals, (first, second), setting)
    assert totals.hull is not None

    where = f"Streamed from {counted(len(parts), 'part')}"
    where += " on a Dask cluster" if scheduler else ""
    counts = dict(zip(classes.names, performance.counts, strict=True))
    run = Run(
        options.command_line(),
        options.recorded(),
        files={str(file): found.sha256 for file, found in zip(files, tallies, strict=True)},
        roles=roles,
        counts=counts,
        failures=by_class(sum((found.failed for found in tallies), Counter()), classes.names),
        target=classes.target,
        sources=None,
        design=(*settled.design, *turned, *campaign_lines(setting, None), where),
        notices=(
            *passed_over,
            # The opening rows may be apart by chance, where the whole is not.
            *(n for n in guesses if n.code != "label-is-threshold" or performance["eer"] == 0),
            *selected,
            *about_dropped(
                sum((found.dropped for found in tallies), Counter()), counts, "the parts"
            ),
            *_repeats(files, tallies),
            *settled.notices,
            *campaign_notices(setting, roles),
            *_remarks(name, tallies, sides, performance, sign < 0),
        ),
        versions=versions(),
        about=options.words,
    )
    verdicts = [criterion.judge(name, performance) for criterion in criteria]
    return StreamedResult(run, name, performance, totals.hull, verdicts=verdicts)


def _check_streamable(options: EvaluateOptions, paths: Sequence[Any], reading: Reading) -> None:
    tables = {"key": reading.key, "targets": reading.targets, "nontargets": reading.nontargets}
    columns = {"by": reading.by, "equalise": reading.equalise, "source": reading.source}
    others: dict[str, object] = {
        "on": reading.on,
        "systems": reading.systems,
        "nontarget": options.nontarget,
    }
    others |= {
        name: options.recorded()[name] for name in ("count", "classes", "lookup", "prevalence")
    }
    others |= {
        name: getattr(options, name) is not None
        for name in ("threshold", "threshold_from", "search", "forecast")
    }
    others |= {name: getattr(reading, name) for name in ("transpose", "pivot", "split", "blank")}
    others["name_sources"] = options.name_sources
    others["failures"] = options.failures == "reject"
    options.refuse_given(
        {name: data is not None for name, data in tables.items()} | columns | others,
        "Several files, a folder or `--stream` are read as one set of labelled trials, which cannot "
        "take {flag}.",
        "Give one file; to compare systems, pass each as `--system NAME=FILE`.",
    )
    if not all(isinstance(path, str | os.PathLike) and path != "-" for path in paths) or not paths:
        raise InputError(
            "Streaming reads each part twice, so it needs files, not a pipe or a data frame."
        )


def _classes(tallies: list[Tally], reading: Reading) -> tuple[Classes, list[set[str]]]:
    """The two classes, and the spellings of each."""
    counts: Counter[str] = Counter()
    places: dict[str, Place] = {}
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
    require_target(classes.target, classes.names)
    return classes, sides


def _selection(tallies: list[Tally], reading: Reading) -> Iterator[Notice]:
    for clause in reading.where:
        selection.refuse_absent(
            clause, {value for found in tallies for value in found.seen[clause]}
        )
    if reading.where:
        kept = sum(sums.count for found in tallies for sums in found.by_label.values())
        yield selection.left_out(sum(found.left_out for found in tallies), kept, reading.where)


def _repeats(files: list[Path], tallies: list[Tally]) -> Iterator[Notice]:
    if len({found.sha256 for found in tallies}) < len(tallies):
        text = "Some parts are identical files, so their trials count more than once."
        yield warning("parts-identical", text)
    elif pair := repeating([found.fingerprint for found in tallies]):
        yield warning(
            "parts-repeat-trials",
            f"{files[pair[0]]} and {files[pair[1]]} seem to hold the same trials, and all parts are "
            "pooled. If they are different systems, these figures describe none of them.",
            "Pass each as `--system NAME=FILE`.",
        )


def _remarks(
    name: str, tallies: list[Tally], sides: list[set[str]], performance: Performance, negated: bool
) -> Iterator[Notice]:
    yield from dict.fromkeys(notice for found in tallies for notice in found.notices)
    wrong = [
        t.certain[s, code]
        for t in tallies
        for code, side in enumerate(sides)
        for s in side
        if (s, code) in t.certain
    ]
    if wrong:
        yield certain_and_wrong(name, f"at {wrong[0]}")
    if performance["eer"] > 0.49 and performance["cllr"] > 1:
        yield looks_reversed(name, performance.pairs[0].classes[0], [name] if negated else [])


@contextmanager
def _mapper(scheduler: str | None, progress: Progress) -> Iterator[Mapper]:
    def local(
        function: Callable[..., Any], parts: list[Part], argument: Any
    ) -> Iterator[tuple[int, Any]]:
        return ((index, function(part, argument)) for index, part in enumerate(parts))

    def with_progress(
        run: Mapper, function: Callable[..., Any], parts: list[Part], argument: Any
    ) -> Any:
        return tracked(run(function, parts, argument), len(parts), "Reading parts", progress)

    if scheduler is None:
        yield partial(with_progress, local)
    else:
        from evidstat.workflows.evaluate.cluster import connected, on_cluster

        with connected(scheduler) as client:
            yield partial(with_progress, partial(on_cluster, client))
