"""The files of `compare`, as the items to compare and the trials that they make."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from evidstat.core.errors import InputError, Place, counted, listed
from evidstat.core.items import Items
from evidstat.core.notices import Notice, note
from evidstat.io.column import Coded
from evidstat.io.measurements import Columns, Measurements, read_measurements, refuse_unused_clauses
from evidstat.io.pieces import Lines
from evidstat.io.reading import Reading, as_names
from evidstat.io.roles import Roles
from evidstat.io.trials import Trials
from evidstat.validation.checks import measurements as checks
from evidstat.validation.held_out.pairs import CLASSES, INNER_FOLDS, Study
from evidstat.validation.preparation import TRANSFORMS, Preparation
from evidstat.workflows.options import CompareOptions

LEAST_SOURCES = 8


@dataclass(frozen=True)
class ReadStudy:
    """A study, how its rows were prepared, its comparisons as yet without scores, and its design."""

    study: Study
    preparation: Preparation
    trials: Trials
    design: list[str]


def read_study(options: CompareOptions) -> ReadStudy:
    reading = options.reading()
    main, second, other = _read(options, reading)
    files = [file for file in (main, second, other) if file]
    checks.refuse_copied_files(main, second, other)
    preparation = Preparation.of(files, options.transform)
    if second:
        checks.refuse_shifted_file(main, second, options.transform)
    control, recovered, whole, ids = _items(preparation, main, second)
    background = preparation.items(other, other.sources.codes) if other else None
    most, seed = reading.limits.comparisons, options.seed
    study = Study(control, recovered, whole, background, preparation.terms, most, seed)

    notices = [n for file in files for n in (*file.table.notices, *preparation.notices(file))]
    notices += _left_out(study, ids, second is not None)
    notices += checks.about_features(main, preparation)
    for file in files:
        notices += checks.about_odd_rows(file, preparation.takes_logs)
    notices += checks.about_copies(files)
    if other:
        notices += checks.about_background(study, ids, other)
    trials = _trials(study, files, ids, notices)
    return ReadStudy(study, preparation, trials, _design(study, preparation, second, other))


def _read(
    options: CompareOptions, reading: Reading
) -> tuple[Measurements, Measurements | None, Measurements | None]:
    """The measurements, and any second set and background, in the columns of the first."""
    sources, samples = as_names(options.source), as_names(options.sample)
    if max(len(sources), len(samples)) > 1:
        raise InputError("A measurement has one source and one sample. Name one column for each.")
    source, sample = (names[0] if names else None for names in (sources, samples))
    stated = Columns(source, sample, as_names(options.feature))
    main = read_measurements(options.data, reading, stated, "first")
    second, other = (
        None
        if data is None
        else read_measurements(data, reading, main.columns, name, main.known_limits)
        for name, data in (("recovered", options.recovered), ("background", options.background))
    )
    refuse_unused_clauses(reading, [file for file in (main, second, other) if file])
    return main, second, other


def _items(
    preparation: Preparation, main: Measurements, second: Measurements | None
) -> tuple[Items, Items, Items, list[str]]:
    """The controls, the recovered items, and the whole sources with their ids, as `Study` has them."""
    files = [file for file in (main, second) if file]
    ids = Coded.join([file.sources for file in files]).in_order()
    codes = np.split(ids.codes, [len(main.values)])
    parts = [preparation.items(file, item) for file, item in zip(files, codes, strict=False)]
    whole = Items(
        np.concatenate([part.rows for part in parts]), np.concatenate([part.item for part in parts])
    )
    compared = np.intersect1d(codes[0], codes[1]) if second else np.flatnonzero(whole.sizes > 1)
    if len(compared) < LEAST_SOURCES:
        unit = "sample" if main.columns.sample else "row"
        which = f"in both {main.file} and {second.file}" if second else f"with more than one {unit}"
        raise InputError(
            f"There are {counted(len(compared), 'source')} {which}, going by the ids in "
            f"{listed([main.columns.source])}, and a validation needs at least {LEAST_SOURCES}.",
            "Check --source, or measure more.",
            option="source",
        )
    order = np.r_[compared, np.setdiff1d(np.arange(len(whole)), compared)]
    control, recovered = (part[compared] for part in parts) if second else whole[compared].halves()
    return control, recovered, whole[order], ids.values.take(order).to_pylist()


def _left_out(study: Study, ids: list[str], has_second: bool) -> Iterator[Notice]:
    count = len(study.control)
    if spare := ids[count:]:
        why = "in one file only" if has_second else "with one replicate"
        use = "" if study.background else " They only help to fit the two-level model."
        text = f"Not compared: {counted(len(spare), 'source')} {why}, {listed(spare, 4)}.{use}"
        yield note("sources-not-compared", text)
    if (made := len(study.codes) - count) < count * (count - 1):
        yield note(
            "comparisons-sampled",
            f"Sampled {made} of the {count * (count - 1)} different-source comparisons, the same "
            "number for each source.",
            "For more, pass --limit comparisons=N.",
        )


def _trials(
    study: Study, files: list[Measurements], ids: list[str], notices: list[Notice]
) -> Trials:
    main, count = files[0], len(study.codes)
    columns = main.columns
    roles = Roles(None, (), (columns.source or "",), ignored=main.ignored)
    roles = replace(roles, features=columns.features, sample=columns.sample)
    return Trials(
        scores=np.empty((count, 0)),
        codes=study.codes,
        classes=CLASSES,
        target=CLASSES[0],
        roles=roles,
        files={file.file: file.sha256 for file in files},
        lines=Lines.of(np.arange(1, count + 1)),
        places=(Place("", unit="comparison"),) * 2,
        sources=study.pairs,
        source_ids=pa.array(ids[: len(study.control)], pa.large_string()),
        notices=tuple(notices),
    )


def _design(
    study: Study, preparation: Preparation, second: Measurements | None, other: Measurements | None
) -> list[str]:
    first, rest = (
        " to ".join(map(str, np.unique([items.sizes.min(), items.sizes.max()])))
        for items in (study.control, study.recovered)
    )
    halves = f"{first} (a first half) against {rest} (a second half)"
    sizes = f"{first} against {rest} from {second.file}" if second else halves
    lines = [f"Replicates in a comparison: {sizes}"]
    if preparation.transform:
        lines.append(f"The features are taken {TRANSFORMS[preparation.transform]}")
    fits = f"in each fold; calibrated on {INNER_FOLDS} inner folds of its sources"
    if other and study.background:
        fits = f"to {len(study.background)} sources in {other.file}; calibrated in each fold"
    return [*lines, f"Models fitted {fits}"]
