"""The estimators' numeric parameters, each of which may be "auto"."""

from typing import Literal, TypeVar

import numpy as np

from evidstat.core.errors import InputError

Number = TypeVar("Number", int, float)


def chosen(setting: Number | Literal["auto"], automatic: Number) -> Number:
    """The user's setting, or the automatic one."""
    return automatic if isinstance(setting, str) else setting


def check_share(value: object, name: str) -> None:
    """Refuse a setting that is neither "auto" nor a number from 0 to 1."""
    if value != "auto" and not (isinstance(value, int | float) and 0 <= value <= 1):
        raise InputError(f"{name} is 'auto' or a number from 0 to 1; found {value!r}.")


def check_size(value: object, name: str, whole: bool = True) -> None:
    """Refuse a setting that is neither "auto" nor a number of at least 0."""
    kinds = (int, np.integer) if whole else (int, float, np.integer, np.floating)
    if value != "auto" and not (isinstance(value, kinds) and 0 <= value < np.inf):
        kind = "a whole number" if whole else "a number"
        raise InputError(f"{name} is 'auto' or {kind} of at least 0; found {value!r}.")
