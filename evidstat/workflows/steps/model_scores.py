"""The columns of new trials that stand for a saved model's scores, and their values on its scale."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from evidstat.core.arrays import LN10, FloatArray
from evidstat.core.errors import InputError, Place, counted, listed, quoted
from evidstat.core.notices import Notice, note
from evidstat.core.provenance import HashedFile
from evidstat.core.scales import RANGES, Scale, off_scale
from evidstat.frozen.model import AS_GIVEN, FrozenModel
from evidstat.io import vocabulary as known
from evidstat.io.formats.typed import from_cells
from evidstat.io.matrix import MATRIX
from evidstat.io.reading import Reading
from evidstat.io.table import Table
from evidstat.io.values.non_detects import has_non_detects
from evidstat.io.values.numbers import decimal_mark
from evidstat.io.values.scores import read_scores


def as_the_model_reads(frozen: FrozenModel, reading: Reading) -> Reading:
    """The options, with all that the model knows of its columns and its failures."""
    saved, inputs = frozen.reading, frozen.estimator.inputs_
    return replace(
        reading,
        conditions=frozen.estimator.conditions_,
        failure=(*reading.failure, *saved.failure),
        failures=reading.failures or saved.failures or ("drop" if saved.failure else None),
        headings=reading.score or tuple(inputs.columns or ()),
        categories=inputs.levels,
        saved=saved,
        expects_a_matrix=saved.layout == MATRIX and not reading.score,
    )


def with_terms(table: Table, frozen: FrozenModel, reading: Reading) -> Table:
    """The table with a column for each term of the model's formula, if that does more than name columns."""
    if (design := frozen.estimator.design_) is None:
        return table
    if reading.score:
        cause = f"The model's formula finds its columns, {listed(design.columns)}, by name."
        raise InputError(cause, "Leave out `--score`.", option="score")
    headings = {name: table.require(name, "that the model needs") for name in design.columns}
    marked = [name for name in design.parts if has_non_detects(table.columns[headings[name]])]
    plain = [name for name in (*design.numbers, *design.parts) if name not in marked]
    numbers = tuple(headings[name] for name in plain)
    decimal = reading.decimal or decimal_mark(table, numbers)
    strict = Reading(decimal=reading.decimal)
    data = {name: table.columns[column].text().to_pylist() for name, column in headings.items()}
    data |= {name: read_scores(table.columns[headings[name]], strict, decimal) for name in plain}
    data |= {name: [text.replace(decimal, ".") for text in data[name]] for name in marked}
    frame = design.frame(pd.DataFrame(data, table.first.lines))
    new = (name for name in frame if name not in headings)
    columns = (
        replace(
            from_cells(list(frame[name]), table.file, table.first.lines, table.first.unit),
            name=name,
        )
        for name in new
    )
    return table.with_columns([*table, *columns])


def remembered_scores(table: Table, frozen: FrozenModel, reading: Reading) -> tuple[str, ...]:
    """The columns that are where the model's were, in a file of the same form."""
    columns = [
        table.with_origin(reading.saved.origins.get(name))
        for name in frozen.estimator.inputs_.names
    ]
    names = tuple(dict.fromkeys(filter(None, columns)))
    return names if len(names) == len(columns) and not reading.systems else ()


def named_scores(table: Table, frozen: FrozenModel, reading: Reading) -> tuple[str, ...]:
    """The columns that the user or the model names. There are none if either has no names to go by."""
    inputs = frozen.estimator.inputs_
    unnamed = inputs.columns is None or all(map(known.is_made_up, inputs.names))
    if reading.score:
        return tuple(table.require(name, "for `--score`") for name in reading.score)
    if not (table.headed and all(map(table.find, inputs.names))) and (
        remembered := remembered_scores(table, frozen, reading)
    ):
        return remembered
    if table.headed and (not unnamed or all(map(table.find, inputs.names))):
        return tuple(
            table.require(name, "that the model needs; name any other with `--score`")
            for name in inputs.names
        )
    return ()


def stand_in_note(names: Sequence[str], frozen: FrozenModel) -> Notice:
    wanted = frozen.estimator.inputs_.names
    return note("case-columns", f"Took {listed(names)} as the model's {listed(wanted)}.")


def check_stand_ins(names: Sequence[str], frozen: FrozenModel, file: str) -> None:
    """Refuse columns that cannot stand for the model's."""
    wanted = frozen.estimator.inputs_.names
    if len(names) != len(wanted):
        raise InputError(
            f"The model needs {counted(len(wanted), 'score')}, {listed(wanted)}, and {file} "
            f"offers {listed(names)}.",
            "Name them in order with `--score`.",
            option="score",
        )
    for name, column in zip(names, wanted, strict=True):
        _refuse_other_scale(name, column, None if frozen.scale == AS_GIVEN else frozen.scale)


def on_the_models_scale(
    values: FloatArray, frozen: FrozenModel, place: Callable[[int, int], Place]
) -> tuple[FloatArray, list[Notice]]:
    """Class probabilities become logs for a model of logits. Any other misfit is refused."""
    scale = frozen.estimator.inputs_.scale
    for row, column in np.argwhere(off_scale(values, scale.name))[:1]:
        cause = f"{values[row, column]:g} is not {RANGES[scale.name]}, as the model expects."
        raise InputError(cause, place=place(row, column))
    if not scale.per_class:
        return values, []
    sums_to_one = np.abs(values.sum(axis=1) - 1) < min(0.0051 * values.shape[1], 0.06)
    shares = sums_to_one & (values >= 0).all(axis=1)
    if scale.name in ("ln", "log10") and shares.all():
        text = (
            "Every row sums to one, so the scores were taken as probabilities, and turned into the "
            "logs that the model needs."
        )
        logs = Scale("prob", per_class=True).to_logs(values)
        return logs / (LN10 if scale.name == "log10" else 1), [note("case-probabilities", text)]
    if scale.name == "prob" and not frozen.option("scale") and (values.sum(axis=1) > 1.06).any():
        row = int(np.argmax(values.sum(axis=1) > 1.06))
        cause = (
            f"the model needs class probabilities, and this row sums to {values[row].sum():.4g}."
        )
        raise InputError(cause, "Convert the scores.", place(row, 0))
    return values, []


def _refuse_other_scale(name: str, column: str, stated: str | None) -> None:
    """Stop if a column stands in for the model's own, but its name gives another scale."""
    scale, expected = known.scale_in_name(name), stated or known.scale_in_name(column)
    if scale and expected and scale not in (expected, known.scale_in_name(column)):
        raise InputError(
            f"Going by its name, {quoted(name)} is on the scale {scale}, but the model's "
            f"{quoted(column)} was on the scale {expected}. Convert the values, or rename the column."
        )


def model_file(model: object, frozen: FrozenModel) -> HashedFile:
    """How a report names the model that a command was given."""
    name = Path(model).name if isinstance(model, str | os.PathLike) else frozen.estimator.title
    return HashedFile(name, frozen.sha256)
