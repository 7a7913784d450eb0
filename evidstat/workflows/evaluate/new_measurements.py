"""The trials on which ``evaluate --model`` checks a model from `compare`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evidstat.core.arrays import BoolArray, FloatArray, IntArray
from evidstat.core.errors import InputError
from evidstat.core.notices import Notice, warning
from evidstat.frozen.comparer import MeasurementModel
from evidstat.io.measurements import read_measurements, refuse_unused_clauses
from evidstat.io.reading import Data, Reading
from evidstat.io.table import Table
from evidstat.io.trials import Trials
from evidstat.validation.checks.measurements import refuse_copied_files
from evidstat.workflows.compare.study import study_of
from evidstat.workflows.options import EvaluateOptions

_FOR_SCORES = (
    "label", "score", "key", "on", "target", "targets", "nontargets", "systems", "scale", "by", "equalise",
    "count", "classes", "lookup", "failure", "failures",
)  # fmt: skip


@dataclass(frozen=True)
class NewTrials:
    """With the model's `scores`. Some may have a measured control that is `unlike` the validation's."""

    trials: Trials
    scores: FloatArray
    unlike: BoolArray | bool = False
    tables: Sequence[Table] = ()
    design: Sequence[str] = ()


def read_new_measurements(
    frozen: MeasurementModel, options: EvaluateOptions, data: "Data | None", reading: Reading
) -> NewTrials:
    """They are compared as the validation's were: with its columns, its transform and its replicates."""
    stated = options.recorded()
    cause = "{flag} is for a model of scores, and this one is of measurements."
    options.refuse_given({name: stated[name] for name in _FOR_SCORES}, cause, "Leave it out.")
    if data is None or options.source is False or (reading.source or ())[1:]:
        cause = (
            "This model is checked on a table of measurements, with one column for their source."
        )
        raise InputError(
            cause, "Give one, and name that column with `--source` if need be.", option="source"
        )
    reading = replace(reading, saved=frozen.reading)
    comparer, preparation = frozen.comparer, frozen.comparer.preparation
    columns, kept = preparation.columns, preparation.known_limits
    columns = replace(columns, source=reading.source[0]) if reading.source else columns
    main = read_measurements(data, reading, columns, "first", kept)
    second = None
    if options.recovered is not None:
        second = read_measurements(options.recovered, reading, columns, "recovered", kept)
    files = [file for file in (main, second) if file]
    refuse_unused_clauses(reading, files)
    refuse_copied_files(main, second, None)
    for file in files:
        preparation.refuse_new_zeros(file)

    of_designs = partial(
        study_of,
        main,
        second,
        None,
        preparation,
        reading=reading,
        seed=options.seed,
        within=comparer.within,
    )
    try:
        read = of_designs(comparer.designs)
    except InputError as error:
        if error.option != "replicates":
            raise
        read = of_designs(())  # too few rows for the validation's designs, which brings a warning
    study, made = read.study, read.study.comparisons
    llrs, sizes = study.llrs(comparer.two_level, made), study.sizes(made)
    is_unlike = ~comparer.support.holds(study.whole.means)
    if comparer.magnitudes:
        is_unlike |= ~comparer.magnitudes.hold(study.whole.means, preparation.transform)
    trials = replace(
        read.trials, scores=llrs[:, None], roles=replace(read.trials.roles, scores=("raw",))
    )
    trials = trials.noting(*_other_design(frozen, sizes, second is not None))
    tables = [file.table for file in files]
    return NewTrials(
        trials, comparer.lines.scores(llrs, sizes), is_unlike[made.a], tables, read.design
    )


def _other_design(frozen: MeasurementModel, sizes: IntArray, has_second: bool) -> Iterator[Notice]:
    """Easier comparisons would hide a drift, and harder ones feign it."""
    (least, most), usual = frozen.comparer.replicates.T, np.median(np.sort(sizes), axis=0)
    if ((usual < least) | (usual > most)).any():
        yield warning(
            "unusual-replicates",
            f"The validation had {frozen.comparer.usual_replicates_in_words()} replicates, and these "
            "comparisons mostly have other numbers, which changes their cost.",
        )
    if frozen.option("recovered") and not has_second:
        yield warning(
            "halves-not-sets",
            "The validation compared two sets of measurements, and this check compares the parts of one, "
            "which may agree better.",
            "Give a second set with `--recovered`.",
        )
