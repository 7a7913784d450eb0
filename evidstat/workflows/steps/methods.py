"""Which methods to fit, and the trials as they take them."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.scales import Scale
from evidstat.io.reading import Names, as_names
from evidstat.io.trials import Trials
from evidstat.models.inputs import Inputs, LabelledScores

Known = TypeVar("Known")


def chosen_methods(names: Names, use: str | None, known: Mapping[str, Known]) -> dict[str, Known]:
    """Those of ``--methods``, whose items may be lists with commas. They must include ``--use``."""
    parts = (part.strip().lower() for name in as_names(names) for part in name.split(","))
    wanted = list(dict.fromkeys(parts))
    if not wanted or not set(wanted) <= set(known):
        raise InputError(
            f"--methods takes some of {listed(known, 20)}; found {listed(wanted) or 'none'}.",
            option="methods",
        )
    if use is not None and use not in wanted:
        raise InputError(
            f"--use {quoted(use)} is not among the methods compared, {listed(wanted)}.",
            option="use",
        )
    return {name: known[name] for name in wanted}


def labelled_scores(trials: Trials, scale: Scale) -> LabelledScores:
    """The trials as an estimator takes them."""
    inputs = Inputs(len(trials.roles.scores), trials.roles.scores, scale)
    codes, classes = trials.codes.astype(np.intp), np.array(trials.classes, dtype=object)
    return LabelledScores(trials.scores, codes, classes, inputs, trials.sources, trials.covariates)
