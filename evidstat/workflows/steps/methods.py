"""The commands' steps that concern models: which to fit, and saving one."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np

from evidstat.casework.formula import formulas
from evidstat.casework.frozen import FrozenModel
from evidstat.core.arrays import LN10
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.notices import Notice, note, warning
from evidstat.core.scales import Scale
from evidstat.io.reading import FilePath, Names, as_names
from evidstat.io.trials import Trials
from evidstat.models.inputs import Inputs, LabelledScores
from evidstat.models.methods import Method
from evidstat.results.base import Outcome, with_notices
from evidstat.results.calibration import Fusion
from evidstat.results.run import HashedFile
from evidstat.validation.held_out.cross_fitting import Fitter

Known = TypeVar("Known")


def chosen_methods(names: Names, use: str | None, known: Mapping[str, Known]) -> dict[str, Known]:
    """Those of ``--methods``, whose items may be lists with commas. They must include ``--use``."""
    parts = (part.strip().lower() for name in as_names(names) for part in name.split(","))
    wanted = list(dict.fromkeys(parts))
    if not wanted or not set(wanted) <= set(known):
        raise InputError(
            f"--methods takes some of {listed(known, 20)}; found {listed(wanted) or 'none'}."
        )
    if use is not None and use not in wanted:
        raise InputError(
            f"--use {quoted(use)} is not among the methods compared, {listed(wanted)}."
        )
    return {name: known[name] for name in wanted}


def labelled_scores(trials: Trials, scale: Scale) -> LabelledScores:
    """The trials as an estimator takes them."""
    inputs = Inputs(len(trials.roles.scores), trials.roles.scores, scale)
    codes, classes = trials.codes.astype(np.intp), np.array(trials.classes, dtype=object)
    return LabelledScores(trials.scores, codes, classes, inputs, trials.sources, trials.covariates)


def save_model(result: Outcome, frozen: FrozenModel, path: FilePath, force: bool) -> Outcome:
    """Save a model that was refitted on all the training rows. The result then names its file."""
    model = frozen.estimator
    model.call_ = frozen.provenance["call"]
    file = HashedFile(str(path), frozen.save(path, force))
    basis, said = f"{model.counts_.sum()} rows", model.notices_
    if frozen.comparer:
        basis, said = "the sources", [*frozen.comparer.two_level.notices_, *said]
    saved = f"Saved {result.lead}, refitted on all {basis}, to {path}."
    own = [replace(notice, text=f"The saved model: {notice.text}") for notice in said]
    result = replace(result, run=replace(result.run, model=file))
    return with_notices(result, [*own, *_turns(frozen), note("model-saved", saved)])


def _turns(frozen: FrozenModel) -> Iterator[Notice]:
    for low, high in frozen.turns():
        yield warning(
            "map-turns",
            f"The saved model's map turns round: for {quoted(frozen.estimator.inputs_.terms[0])} "
            f"from {low:.4g} to {high:.4g}, the LR moves the wrong way. Such cases will be flagged.",
            "Unless that is real, save a monotone method with --use logistic.",
        )


def fusion_weights(fitter: Fitter, methods: Mapping[str, Method], lead: str) -> Fusion | None:
    """For several scores and two classes: those of `lead` or else of another linear method."""
    rows, linear = fitter.rows, [name for name in (lead, "logistic", *methods) if name in methods]
    linear = [name for name in linear if methods[name].linear]
    if len(rows.classes) > 2 or len(rows.inputs.terms) < 2 or not linear:
        return None
    (line,) = formulas(FrozenModel(fitter.fit(methods[linear[0]]), target=rows.classes[0]))
    return Fusion(linear[0], line.intercept * LN10, {k: v * LN10 for k, v in line.slopes.items()})
