"""The groups that a user gives the rows of a summary or a plot."""

from typing import Any

import numpy as np
import pandas as pd

from evidstat.aitchison.labels import row_order
from evidstat.core.arrays import IntArray, refuse_missing
from evidstat.core.errors import InputError


def group_codes(groups: Any, index: Any, rows: int, names: list[Any]) -> tuple[IntArray, list[Any]]:
    """Groups that are all named after parts, as true classes are, take the order of the parts."""
    if groups is None:
        return np.zeros(rows, dtype=np.intp), []
    refuse_missing(groups, "group")
    if isinstance(groups, pd.Series):
        groups = groups.iloc[row_order(groups.index, index)]
    if np.ndim(groups) > 1 or np.size(groups) != rows:
        raise InputError(f"{rows} rows need {rows} groups; found shape {np.shape(groups)}.")
    codes, found = pd.factorize(pd.Series(groups), sort=True)
    places = {str(name): place for place, name in enumerate(names)}
    if all(str(group) in places for group in found):
        return np.array([places[str(group)] for group in found])[codes], names
    return codes, list(found)
