"""Cllr as a scorer of scikit-learn's."""

from typing import Any

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline

from evidstat.core.arrays import IntArray
from evidstat.core.errors import InputError
from evidstat.evidence import Evidence
from evidstat.metrics.labels import label_codes
from evidstat.metrics.multiclass import trial_losses
from evidstat.models.estimator import Estimator


def cllr_scorer(estimator: Any, X: ArrayLike, y: ArrayLike) -> float:
    """Minus the Cllr of an estimator's evidence, for ``scoring=``. No prior enters it, and greater is better.

    It is the mean over the classes that `y` has.

    Parameters
    ----------
    estimator : estimator
        One of evidstat's, or a fitted `Pipeline` or search that ends in one.
    X : array-like or data frame, (rows, columns)
        The scores.
    y : array-like, (rows,)
        The class of each row.
    """
    while not isinstance(estimator, Estimator):
        if isinstance(estimator, Pipeline):
            X, estimator = estimator[:-1].transform(X) if len(estimator) > 1 else X, estimator[-1]
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        else:
            cause = f"{type(estimator).__name__} gives no evidence that is free of its prior."
            raise InputError(cause, "End the pipeline in one of evidstat's estimators.")
    evidence = estimator.evidence(X)
    return -cllr_of_present(
        evidence, label_codes(y, evidence.classes, len(evidence), complete=False)
    )


def cllr_of_present(evidence: Evidence, codes: IntArray) -> float:
    """Cllr, where a class may have no rows."""
    return float(pd.Series(trial_losses(evidence, codes)).groupby(codes).mean().mean())
