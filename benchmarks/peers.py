"""The blend's peers that are not evidstat's own methods. Each picks its settings by cross-validation."""

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import QuantileTransformer, SplineTransformer, StandardScaler

import evidstat as es
from evidstat.models.blend.scaling import MatrixScaling, are_class_scores
from evidstat.models.inner import fewer_rows

MOST_TUNING_ROWS = 4000


def _evidence(model, x):
    logits = model.decision_function(x)
    logits = np.column_stack([0 * logits, logits]) if logits.ndim == 1 else logits
    return es.Evidence.from_log_likelihoods(logits, model.classes_)


def _tuned(steps, grid, x, y, test):
    """Class-balanced ridge logistic regression after `steps`, at the grid's best five-fold Cllr."""
    fit = LogisticRegression(
        class_weight="balanced", max_iter=500, tol=1e-3 if len(x) > 5000 else 1e-4
    )
    model = Pipeline([*steps, ("fit", fit)])
    rows = fewer_rows(np.arange(len(y)), np.unique(y, return_inverse=True)[1], MOST_TUNING_ROWS)
    search = GridSearchCV(
        model,
        grid,
        scoring=lambda own, x, y: -es.metrics.multiclass_cllr(_evidence(own, x), y),
        cv=StratifiedKFold(5, shuffle=True, random_state=0),
        refit=False,
    )
    best = search.fit(x[rows], y[rows]).best_params_
    return _evidence(model.set_params(**best, fit__tol=1e-5).fit(x, y), test)


def ridge(x, y, test):
    return _tuned([("scale", StandardScaler())], {"fit__C": np.logspace(-3, 2, 6)}, x, y, test)


def spline(x, y, test):
    steps = [
        ("rank", QuantileTransformer(n_quantiles=100, random_state=0)),
        ("bend", SplineTransformer(4)),
    ]
    return _tuned(steps, {"fit__C": np.logspace(-2, 2, 5)}, x, y, test)


def kernel(x, y, test):
    """A Gaussian kernel, through 300 of the rows."""
    steps = [("scale", StandardScaler()), ("kernel", Nystroem(n_components=300, random_state=0))]
    grid = {"fit__C": [1, 10, 100, 1000], "kernel__gamma": np.array([0.1, 0.4, 1.6]) / x.shape[1]}
    return _tuned(steps, grid, x, y, test)


def matrix_scaling(x, y, test):
    """None unless the columns are class scores."""
    if are_class_scores(es.LDA().fit(x, y).means_):
        return MatrixScaling().fit(x, y).evidence(test)
    return None


PEERS = {"Ridge": ridge, "Spline": spline, "Kernel": kernel, "Matrix": matrix_scaling}
