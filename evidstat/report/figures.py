"""The main picture of each fit, test and result: what its `plot` returns."""

from functools import singledispatch
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from evidstat.evidence import label_codes
from evidstat.idempotence.calibration import CalibrationTest
from evidstat.idempotence.normality import GaussianTest
from evidstat.report.check_plots import idempotence_figure, quantile_figure
from evidstat.report.evidence_plots import evidence_figure


@singledispatch
def plot(model: Any, X: ArrayLike | None = None, y: ArrayLike | None = None) -> Figure:
    """A fitted model is the default case, since to name its type would load scikit-learn."""
    if X is None:
        x, codes, _ = model.training_rows()
    else:
        x = model.to_inputs(X)
        codes = label_codes(np.asarray(y), list(model.classes_), len(x))
    title = f"{model.title}: evidence" + (" of the training rows" if X is None else "")
    return evidence_figure(model.evidence_of_inputs(x), codes, title)


@plot.register
def _(test: CalibrationTest) -> Figure:
    return idempotence_figure(test.evidence, test.codes)


@plot.register
def _(test: GaussianTest) -> Figure:
    return quantile_figure(test.standardized(), test.codes, test.evidence.classes)
