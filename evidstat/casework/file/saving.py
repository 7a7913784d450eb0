"""`save` and `load`: an estimator to a model file, and back."""

from collections.abc import Mapping

from evidstat.casework.frozen import FrozenModel
from evidstat.core.errors import InputError
from evidstat.io.limits import Limits
from evidstat.io.reading import FilePath
from evidstat.models.base import EvidenceModel
from evidstat.models.two_level.estimator import TwoLevel


def save(model: EvidenceModel, path: FilePath, force: bool = False) -> None:
    """Write a fitted model to one JSON file, which appears whole or not at all.

    Parameters
    ----------
    model : estimator
        One of evidstat's own. If it was loaded, it keeps its bounds and its validation.
    path : path
        The file to write.
    force : bool, default False
        Replace a file that exists already.
    """
    if isinstance(model, TwoLevel):
        raise InputError("A two-level model is saved with its calibration. Use compare(save=...).")
    FrozenModel.of(model).save(path, force)


def load(path: FilePath, limits: Mapping[str, int] | None = None) -> EvidenceModel:
    """Read a file that `save` or ``--save`` wrote. No code from the file is run.

    Parameters
    ----------
    path : path
        The model file.
    limits : dict, optional
        Higher limits on its size, as in ``{"model_bytes": 10**9}``.

    Returns
    -------
    estimator
        It gives the same evidence as before, unbounded. `apply` adds the bounds. For a model from
        `compare` it is the calibration, which keeps the two-level model for `apply` and `save`.
    """
    return FrozenModel.load(path, Limits.from_mapping(limits)).estimator
