"""The files of `compare`, as the items to compare and the trials that they make."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evidstat.core.arrays import IntArray
from evidstat.core.errors import InputError, Place, counted, listed
from evidstat.core.items import Items
from evidstat.core.notices import Notice, note
from evidstat.io.column import Coded
from evidstat.io.measurements import Columns, Measurements, read_measurements, refuse_unused_clauses
from evidstat.io.pieces import Lines
from evidstat.io.reading import Reading, as_names
from evidstat.io.roles import Roles
from evidstat.io.trials import Trials, doubts_about_spelling
from evidstat.validation.assessment import DESIGN
from evidstat.validation.checks import measurements as checks
from evidstat.validation.held_out.study import CLASSES, INNER_FOLDS, Design, Study
from evidstat.validation.preparation import TRANSFORMS, Preparation, likelier_transform
from evidstat.workflows.compare.kinds import kinds_of, levels_of_comparisons
from evidstat.workflows.options import CompareOptions, as_designs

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
    transform = options.transform or likelier_transform(files)
    preparation = Preparation.of(files, None if transform == "none" else transform)
    designs = as_designs(options.replicates)
    read = study_of(
        main, second, other, preparation, designs, reading, options.seed, as_names(options.within)
    )
    fits = f"in each fold; calibrated on {INNER_FOLDS} inner folds of its sources"
    if other:
        fits = f"to {len(other.sources.values)} sources in {other.file}; calibrated in each fold"
    trials = read.trials.noting(*checks.about_features(main, preparation, reading.ignore))
    design = list(read.design)
    if options.transform is None:
        taken = design.pop() if transform else "The features are taken as they are"
        design.append(f"{taken}, by a choice from the data")
    return replace(read, trials=trials, design=[*design, f"Models fitted {fits}"])


def study_of(
    main: Measurements,
    second: Measurements | None,
    other: Measurements | None,
    preparation: Preparation,
    replicates: Sequence[tuple[int, int]],
    reading: Reading,
    seed: int,
    within: Sequence[str],
) -> ReadStudy:
    """The comparisons within `main`, or of it with a `second` set. `other` is any background."""
    if second:
        checks.refuse_shifted_file(main, second, preparation.transform)
    designs, whole, ids = _designs(preparation, main, second, replicates)
    background = preparation.items(other, other.sources.codes) if other else None
    compared = [file for file in (main, second) if file]
    study = Study(designs, whole, background, preparation.terms, reading.limits.comparisons, seed)
    study = replace(study, kinds=kinds_of(compared, ids[: study.count], within))

    files = [file for file in (main, second, other) if file]
    notices = [n for file in files for n in (*file.table.notices, *preparation.notices(file))]
    notices += _left_out(study, ids, second is not None)
    for file in files:
        notices += checks.about_odd_rows(file)
    notices += checks.about_copies(files)
    notices += doubts_about_spelling(Coded.join([file.sources for file in compared]))
    if other:
        notices += checks.about_background(study, ids, other)
    trials = _trials(study, files, ids, notices)
    trials = replace(
        trials,
        unused=levels_of_comparisons(compared, ids[: study.count], study.comparisons, reading),
    )
    own = pc.index_in(
        pa.concat_arrays([_source_ids(file) for file in compared]), pa.array(ids, pa.large_string())
    )
    trials = replace(
        trials,
        measured=Items(
            np.vstack([file.values for file in compared]), own.to_numpy().astype(np.intp)
        ),
    )
    alike = [f"Only sources that agree in {' and '.join(within)} are compared"] if within else []
    return ReadStudy(study, preparation, trials, [*alike, *_design(study, preparation, second)])


def _source_ids(file: Measurements) -> pa.Array:
    return file.sources.values.take(file.sources.codes)


def _read(
    options: CompareOptions, reading: Reading
) -> tuple[Measurements, Measurements | None, Measurements | None]:
    """The measurements, and any second set and background, in the columns of the first."""
    sources, samples = as_names(options.source), as_names(options.sample)
    if max(len(sources), len(samples)) > 1:
        raise InputError("A measurement has one source and one sample. Name one column for each.")
    source, sample = (names[0] if names else None for names in (sources, samples))
    stated = Columns(source, sample, as_names(options.feature))
    not_features = replace(
        reading, ignore=(*reading.ignore, *({*as_names(options.within)} - {source}))
    )
    main = read_measurements(options.data, not_features, stated, "first")
    second, other = (
        None
        if data is None
        else read_measurements(data, reading, main.columns, name, main.known_limits)
        for name, data in (("recovered", options.recovered), ("background", options.background))
    )
    refuse_unused_clauses(reading, [file for file in (main, second, other) if file])
    return main, second, other


def _designs(
    preparation: Preparation,
    main: Measurements,
    second: Measurements | None,
    replicates: Sequence[tuple[int, int]],
) -> tuple[list[Design], Items, list[str]]:
    """The designs, and the whole sources with their ids, as `Study` has them."""
    files = [file for file in (main, second) if file]
    ids = Coded.join([file.sources for file in files]).in_order()
    codes = np.split(ids.codes, [len(main.values)])
    parts = [preparation.items(file, item) for file, item in zip(files, codes, strict=False)]
    whole = Items(
        np.concatenate([part.rows for part in parts]), np.concatenate([part.item for part in parts])
    )
    sizes = [np.bincount(part.item, minlength=len(whole)) for part in parts]
    each: Sequence[tuple[int, int] | None] = [*replicates] if replicates else [None]
    able = [_able_sources(sizes, wanted, main, second) for wanted in each]
    compared, designs = np.unique(np.concatenate(able)), []
    for wanted, sources in zip(each, able, strict=True):
        if second:
            control, rest = (part[sources] for part in parts)
        elif wanted:
            control, rest = whole[sources], whole[sources].between(wanted[0])
        else:
            control, rest = whole[sources].halves()
        control = control.between(0, wanted[0]) if wanted else control
        designs.append(Design(control, rest, compared.searchsorted(sources), wanted))
    order = np.r_[compared, np.setdiff1d(np.arange(len(whole)), compared)]
    return designs, whole[order], ids.values.take(order).to_pylist()


def _able_sources(
    sizes: Sequence[IntArray],
    wanted: tuple[int, int] | None,
    main: Measurements,
    second: Measurements | None,
) -> IntArray:
    """Those that have enough replicates for a design. `sizes` are their numbers in each file."""
    control, recovered = wanted or (1, 1)
    unit = "sample" if main.columns.sample else "row"
    if second:
        is_able = (sizes[0] >= control) & (sizes[1] >= recovered)
        which = f"in both {main.file} and {second.file}"
        which += f" with enough {unit}s for {control}:{recovered}" if wanted else ""
    else:
        is_able = sizes[0] >= control + recovered
        which = f"with {control + recovered} {unit}s" if wanted else f"with more than one {unit}"
    if (count := int(is_able.sum())) < LEAST_SOURCES:
        raise InputError(
            f"There are {counted(count, 'source')} {which}, going by the ids in "
            f"{listed([main.columns.source])}, and a validation needs at least {LEAST_SOURCES}.",
            f"Check {'`--replicates` and ' if wanted else ''}`--source`, or measure more.",
            option="replicates" if wanted else "source",
        )
    return np.flatnonzero(is_able)


def _left_out(study: Study, ids: list[str], has_second: bool) -> Iterator[Notice]:
    if spare := ids[study.count :]:
        why = "in one file only" if has_second else "with one replicate"
        why = "with too few replicates" if study.designs[0].replicates else why
        use = "" if study.background else " They only help to fit the two-level model."
        text = f"Not compared: {counted(len(spare), 'source')} {why}, {listed(spare, 4)}.{use}"
        yield note("sources-not-compared", text)
    counts = np.concatenate(
        [np.bincount(study.kinds_of(design.sources)) for design in study.designs]
    )
    if (made := int(study.comparisons.codes.sum())) < (possible := counts @ (counts - 1)):
        yield note(
            "comparisons-sampled",
            f"Sampled {made} of the {possible} different-source comparisons, the same number for each "
            "source.",
            "For more, pass `--limit comparisons=N`.",
        )


def _trials(
    study: Study, files: list[Measurements], ids: list[str], notices: list[Notice]
) -> Trials:
    main, made, conditions = files[0], study.comparisons, {}
    columns, count = main.columns, len(made.a)
    roles = Roles(None, (), (columns.source or "",), ignored=main.ignored)
    roles = replace(roles, features=columns.features, sample=columns.sample)
    if study.designs[0].replicates:
        names = pa.array([design.name for design in study.designs], pa.large_string())
        roles = replace(roles, by=(DESIGN,), crossings=((DESIGN,),))
        conditions[DESIGN] = Coded(made.design, names)
    return Trials(
        scores=np.empty((count, 0)),
        codes=made.codes,
        classes=CLASSES,
        target=CLASSES[0],
        roles=roles,
        files={name: sha256 for file in files for name, sha256 in file.files.items()},
        lines=Lines.of(np.arange(1, count + 1)),
        places=(Place("", unit="comparison"),) * 2,
        sources=made.sources,
        conditions=conditions,
        source_ids=pa.array(ids[: study.count], pa.large_string()),
        notices=tuple(notices),
    )


def _design(study: Study, preparation: Preparation, second: Measurements | None) -> list[str]:
    sizes = []
    for design in study.designs:
        first, rest = (
            " to ".join(map(str, np.unique([items.sizes.min(), items.sizes.max()])))
            for items in (design.control, design.recovered)
        )
        are_halves = not (second or design.replicates)
        halves = f"{first} (a first half) against {rest} (a second half)"
        sizes.append(halves if are_halves else f"{first} against {rest}")
    origin = f" from {second.file}" if second else ""
    lines = [f"Replicates in a comparison: {', '.join(sizes)}{origin}"]
    if preparation.transform:
        lines.append(f"The features are taken {TRANSFORMS[preparation.transform]}")
    return lines
