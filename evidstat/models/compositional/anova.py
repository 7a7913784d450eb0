"""The tests of a linear model's terms."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd

from evidstat.core.errors import InputError, listed
from evidstat.models.compositional.manova import FIGURES
from evidstat.models.compositional.regression import LinearModel


def anova(fit: LinearModel, *larger: LinearModel, type: Literal[1, 2] = 1) -> pd.DataFrame:
    """A test of each term, as R's ``anova`` gives; or of each model against the one before it.

    No figure depends on the basis. `f` is Rao's approximation to Wilks's Λ, and for a number the usual F.

    Parameters
    ----------
    fit : LinearModel
        From `lm`.
    *larger : LinearModel
        Fits to the same rows, each with the terms of the one before it and more.
    type : {1, 2}, default 1
        1 tests each term after those before it, so their order counts. 2 tests each after all others that
        do not contain it, as ``car::Anova`` does.

    Returns
    -------
    data frame
        A row for each term, with `wilks`, `pillai`, `f`, `df1`, `df2` and `p`.
    """
    if not all(isinstance(model, LinearModel) for model in (fit, *larger)) or type not in (1, 2):
        raise InputError("anova takes fits from es.lm, and a type of 1 or 2.")
    whole = (fit, *larger)[-1]
    every, rank = list(range(whole.x.shape[1])), len(whole.basis)
    if whole.residual_df < rank:
        cause = f"{len(whole.x)} rows are too few to test {rank + 1} parts with {len(every)} coefficients."
        raise InputError(cause, "Take fewer parts or terms.")
    if whole.sums.is_singular(every):
        cause = "The fit is exact in some direction, so it cannot be tested."
        raise InputError(cause, "Leave out any part that is a fixed multiple of another.")
    added = _added_by_models(fit, *larger) if larger else _added_by_terms(fit, type)
    tests = {name: whole.sums.test(before, after, every) for name, before, after in added}
    return pd.DataFrame(list(tests.values()), pd.Index(list(tests), name="term"), list(FIGURES))


def _added_by_terms(fit: LinearModel, type: int) -> Iterator[tuple[str, list[int], list[int]]]:
    """Each term, with the columns before it and after it."""
    variables = fit.variables_by_term
    for place, (term, columns) in enumerate(fit.columns_by_term.items()):
        beside = [other for other in variables if not variables[term] <= variables[other]]
        others = list(variables)[:place] if type == 1 else beside
        before = [0, *(column for other in others for column in fit.columns_by_term[other])]
        yield term, before, [*before, *columns]


def _added_by_models(*fits: LinearModel) -> Iterator[tuple[str, list[int], list[int]]]:
    nested = [_columns_in(fits[-1], fit) for fit in fits]
    for fit, (before, after) in zip(fits[1:], pairwise(nested), strict=True):
        if not set(before) < set(after):
            raise InputError("Each model must have the terms of the one before it, and more.")
        yield " + ".join(fit.columns_by_term), before, after


def _columns_in(whole: LinearModel, model: LinearModel) -> list[int]:
    is_alike = set(model.parts) == set(whole.parts) and len(model.y) == len(whole.y)
    order = [model.parts.index(part) for part in whole.parts] if is_alike and whole.parts else [0]
    if not (is_alike and np.allclose((model.y @ model.basis)[:, order], whole.y @ whole.basis)):
        raise InputError("The models must be of the same response in the same rows.")
    if lacking := [term for term in model.terms if term not in whole.terms]:
        raise InputError(
            f"The last model lacks {listed(lacking)}.", "Give the models from the smallest up."
        )
    return [whole.terms.index(term) for term in model.terms]
