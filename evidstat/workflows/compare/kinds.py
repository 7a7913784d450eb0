"""The columns of measurements that say what kind of source each is, such as the type of a glass."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from evidstat.core.arrays import IntArray
from evidstat.core.errors import InputError, listed, quoted
from evidstat.io.column import Coded
from evidstat.io.covariates import possible_conditions
from evidstat.io.measurements import Measurements
from evidstat.io.reading import Reading
from evidstat.io.vocabulary import MISSING
from evidstat.validation.held_out.study import Comparisons


def kinds_of(
    files: Sequence[Measurements], ids: Sequence[str], within: Sequence[str]
) -> IntArray | None:
    """A number for each source's values in the columns of ``--within``."""
    if not within:
        return None
    columns = []
    for given in within:
        name = files[0].table.require(given, "for `--within`")
        if name in files[0].columns.features:
            cause = f"`--within` {quoted(name)} is a feature."
            raise InputError(cause, "Name the features with `--feature`.", option="within")
        columns.append(values := _value_of_each(files, ids, name))
        if (values == "").any():
            lacking = listed(np.array(ids)[values == ""], 3)
            cause = f"The rows of {lacking} have no one value in {quoted(name)}."
            raise InputError(cause, "For `--within`, each source needs one.", option="within")
    kinds = np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1].ravel()
    if 2 * (kinds.max() + 1) > len(kinds):
        cause = f"Too few sources agree in {listed(within)} to be compared with each other."
        raise InputError(cause, "Name a column with a few kinds of source.", option="within")
    return kinds


def levels_of_comparisons(
    files: Sequence[Measurements], ids: Sequence[str], made: Comparisons, reading: Reading
) -> dict[str, Coded]:
    """For each column that may be a condition, the level that both sources of a comparison have, if any."""
    levels = {}
    for column in possible_conditions(files[0].table, files[0].ignored, reading):
        names, own = np.unique(
            np.r_[[""], _value_of_each(files, ids, column.name)], return_inverse=True
        )
        if np.mean(own[1:] > 0) > 0.5:
            first, second = own[1:][made.a], own[1:][made.b]
            codes = np.where(first == second, first, 0)
            levels[column.name] = Coded(codes, pa.array(names.tolist(), pa.large_string()))
    return levels


def _value_of_each(files: Sequence[Measurements], ids: Sequence[str], name: str) -> np.ndarray:
    """The one value that each source's rows have in a column, or else a blank."""
    parts = []
    for file in files:
        if heading := file.table.find(name):
            columns = file.table.columns[heading], file.table.columns[file.columns.source or ""]
            parts.append(pd.Series(*(column.text().to_pylist() for column in columns)))
    values = pd.concat(parts)
    by_source = values[~values.isin(MISSING)].groupby(level=0)
    return by_source.first()[by_source.nunique() == 1].reindex(ids, fill_value="").to_numpy(str)
