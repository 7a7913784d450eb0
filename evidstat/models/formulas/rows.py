"""The rows that a formula can use."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evidstat.core.arrays import BoolArray
from evidstat.core.errors import InputError, counted, quoted
from evidstat.core.frames import as_pandas, is_frame
from evidstat.core.notices import Notice, note


def checked_frame(text: object, data: object, na_action: str) -> pd.DataFrame:
    if not (isinstance(text, str) and is_frame(data)):
        raise InputError("Give a formula such as 'label ~ a + b', and then a data frame.")
    if na_action not in ("fail", "omit"):
        raise InputError(f"na_action is 'fail' or 'omit'; found {na_action!r}.")
    return as_pandas(data)


def about_omitted(is_complete: BoolArray) -> list[Notice]:
    text = f"Left out {counted(int((~is_complete).sum()), 'row')} with a missing value."
    return [] if is_complete.all() else [note("rows-dropped", text)]


def complete_rows(columns: Sequence[pd.Series], may_omit: bool) -> BoolArray:
    is_complete = np.ones(len(columns[0]), dtype=bool)
    for column in columns:
        is_missing = column.isna().to_numpy()
        bad = is_missing & (not may_omit)
        if pd.api.types.is_float_dtype(column):
            bad |= np.isinf(column.to_numpy(float, na_value=np.nan))
        if bad.any():
            raise InputError(
                f"Column {quoted(column.name)} has {counted(bad.sum(), 'missing or infinite value')}, the "
                f"first at index {column.index[bad.argmax()]}.",
                'Drop those rows. For missing values, na_action="omit" does so.',
            )
        is_complete &= ~is_missing
    if not is_complete.any():
        raise InputError("No row is complete.")
    return is_complete
