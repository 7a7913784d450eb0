"""Class-balanced logistic regression by Newton's method, in cache-sized chunks.

Weights have shape (N-1, d+1): the log-odds of each class against the last, intercept last.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray, chunks, class_counts, log_softmax

Derivatives = tuple[float, FloatArray, FloatArray]

MOST_NEWTON_WEIGHTS = 700
NOT_CONVERGED = "The fit did not converge"
_RUNAWAY_WEIGHT = 5
_ROWS_PER_SLOPE = 10
_WARM_START_ROWS = 20_000
MOST_PATH_WEIGHTS = 60  # past this, a rough fit is quicker by gradients than by Newton's method


def _dense_step(hessian: FloatArray, gradient: FloatArray) -> FloatArray:
    unit = np.sqrt(np.maximum(np.diag(hessian), 1e-300))
    scaled = hessian / unit / unit[:, None] + 1e-13 * np.eye(len(unit))
    return np.linalg.solve(scaled, gradient / unit) / unit


def newton(
    objective: Callable[[FloatArray], tuple[float, FloatArray, Any]],
    start: FloatArray,
    steps: int = 100,
    solve: Callable[[Any, FloatArray], FloatArray] = _dense_step,
) -> tuple[FloatArray, float, bool]:
    """Minimise a convex function given its value, its gradient and a Hessian that `solve` takes.

    Returns the point, the value and whether a minimum was found. Where the infimum lies at
    infinity, the gain per step vanishes while the steps do not.
    """
    point = start
    value, gradient, hessian = objective(point)
    for _ in range(steps):
        step = solve(hessian, gradient)
        gain = float(gradient @ step)
        size = np.abs(step).max() / max(np.abs(point).max(), 1.0)
        if size < 1e-5 and gain < 1e-9:  # convergence is quadratic: this step leaves about 1e-10
            return point - step, value - gain / 2, True
        if gain < 1e-13:
            break
        for _ in range(60):
            trial = objective(point - step)
            if trial[0] <= value + 1e-14:
                break
            step = step / 2
        else:
            break
        point, (value, gradient, hessian) = point - step, trial
    return point, value, False


def descend(
    objective: Callable[[FloatArray], tuple[float, FloatArray]], start: FloatArray, tolerance: float
) -> tuple[FloatArray, float]:
    """The minimum of a function given its value and gradient, by L-BFGS: the point and the value."""
    from scipy.optimize import minimize
    from threadpoolctl import threadpool_limits

    options = {"maxiter": 2000, "ftol": tolerance, "gtol": 1e-7}
    # numpy and scipy each have their own threads, which would spend most of the time on each other.
    with threadpool_limits(1, "blas"):
        found = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    return found.x, float(found.fun)


def fit_logit(
    x: FloatArray, codes: IntArray, classes: int, ridge: float = 0.0, near: FloatArray | None = None
) -> tuple[FloatArray, float, bool]:
    """Minimise the mean over classes of the cross-entropy, plus ``ridge/2 · Σ‖wᵢ - w̄‖²``.

    Returns the weights, the minimum in nats, and False where the classes are separated. Weights that are
    `near` the answer spare Newton's method some steps.
    """
    shape = (classes - 1, x.shape[1] + 1)
    start = np.zeros(shape[0] * shape[1])
    if len(start) > MOST_NEWTON_WEIGHTS:
        return _fit_by_gradient(x, codes, start.reshape(shape), ridge)
    start = start if near is None else near.ravel()
    if classes == 2:
        if len(x) > 4 * _WARM_START_ROWS:
            counts = class_counts(codes, 2)
            stride = max(counts.min() // _WARM_START_ROWS, 1)
            rare = np.flatnonzero(codes == counts.argmin())[::stride]
            few = np.union1d(rare, np.arange(0, len(x), len(x) // _WARM_START_ROWS | 1))
            rough, _, found = newton(partial(binary, x[few], codes[few], ridge), start)
            start = rough if found else start
        point, value, found = newton(partial(binary, x, codes, ridge), start)
    else:
        point, value, found = newton(partial(multinomial, x, codes, shape, ridge), start)
    if near is not None and not found:
        return fit_logit(x, codes, classes, ridge)
    return point.reshape(shape), value, found


def fit_guarded_logit(
    x: FloatArray, codes: IntArray, classes: int, near: FloatArray | None = None
) -> tuple[FloatArray, str | None]:
    """The maximum-likelihood weights of standardised `x`, unless those would be wild or infinite.

    Then it gives the weights under a unit ridge, with the reason.
    """
    slopes = (classes - 1) * x.shape[1]
    reason = "There are few rows for so many slopes"
    if class_counts(codes, classes).min() >= _ROWS_PER_SLOPE * slopes:
        weights, _, found = fit_logit(x, codes, classes, near=near)
        if found:
            return weights, None
        if weights.size <= MOST_NEWTON_WEIGHTS:
            runs_off = np.abs(weights).max() > _RUNAWAY_WEIGHT
            reason = "The classes are separated" if runs_off else NOT_CONVERGED
    weights, _, found = fit_logit(x, codes, classes, 1 / len(x), near)
    return weights, reason if found else NOT_CONVERGED


def ridge_path(
    x: FloatArray,
    codes: IntArray,
    classes: int,
    ridges: Iterable[float],
    near: FloatArray | None = None,
) -> Iterator[FloatArray]:
    """Nearly the weights of `fit_logit` for each positive ridge in turn, each found from the last."""
    weights = np.zeros((classes - 1, x.shape[1] + 1)) if near is None else near
    shape = weights.shape[0], weights.shape[1]
    for ridge in ridges:
        if weights.size > MOST_PATH_WEIGHTS:
            weights = _fit_by_gradient(x, codes, weights, ridge, tolerance=1e-7)[0]
        elif classes == 2:
            weights = newton(partial(binary, x, codes, ridge), weights[0])[0][None]
        else:
            objective = partial(multinomial, x, codes, shape, ridge)
            weights = newton(objective, weights.ravel())[0].reshape(shape)
        yield weights


def balancing_weights(codes: IntArray, classes: int) -> FloatArray:
    """Row weights that sum to one and give every class the same total."""
    return (1 / (classes * np.maximum(class_counts(codes, classes), 1)))[codes]


def binary(x: FloatArray, codes: IntArray, ridge: float, point: FloatArray) -> Derivatives:
    """The objective of `fit_logit` for two classes, with its gradient and Hessian."""
    value, gradient, hessian = _penalty((1, len(point)), ridge, point)
    shares = 0.5 / np.maximum(class_counts(codes, 2), 1)
    for rows in chunks(len(x), len(point) - 1 or 1):
        for code, sign in enumerate((1.0, -1.0)):
            members = np.compress(codes[rows] == code, x[rows], axis=0)
            design = np.ones((len(point), len(members)))
            design[:-1] = members.T
            wrong = (-sign * point) @ design
            capped = np.minimum(wrong, 600.0)
            odds = np.exp(capped)
            right = 1 / (1 + odds)
            odds *= right
            value += shares[code] * ((wrong - capped).sum() - np.log(right).sum())
            gradient -= sign * shares[code] * (design @ odds)
            odds *= right
            hessian += shares[code] * ((design * odds) @ design.T)
    return value, gradient, hessian


def multinomial(
    x: FloatArray, codes: IntArray, shape: tuple[int, int], ridge: float, point: FloatArray
) -> Derivatives:
    """The objective of `fit_logit` at flattened weights, with its gradient and Hessian."""
    value, gradient, hessian = _penalty(shape, ridge, point)
    weights = balancing_weights(codes, shape[0] + 1)
    blocks = hessian.reshape(*shape, *shape)
    diagonal = np.arange(shape[0])
    for rows in chunks(len(x), min(shape[1] + 1, 16)):
        # Terms and classes come before rows, since numpy is slow over a short last axis.
        own, design = codes[rows], np.ones((shape[1], len(codes[rows])))
        design[:-1], logits = x[rows].T, np.zeros((shape[0] + 1, len(own)))
        logits[:-1] = point.reshape(shape) @ design
        logits -= logits.max(axis=0)
        p = np.exp(logits)
        total = p.sum(axis=0)
        p = p[:-1] / total
        value += float(weights[rows] @ (np.log(total) - logits[own, np.arange(len(own))]))
        gradient += ((p - (own == diagonal[:, None])) * weights[rows] @ design.T).ravel()
        design *= np.sqrt(weights[rows])
        spread = (p[:, None] * design).reshape(-1, len(own))
        hessian -= spread @ spread.T
        blocks[diagonal, :, diagonal, :] += (spread @ design.T).reshape(*shape, shape[1])
    return value, gradient, hessian


def residuals(
    design: FloatArray, codes: IntArray, weights: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Each row's loss, and its probabilities and residuals for all classes but the last."""
    log_p = log_softmax(np.column_stack([design @ weights.T, np.zeros(len(design))]))
    p = np.exp(log_p[:, :-1])
    return -log_p[np.arange(len(p)), codes], p, p - (codes[:, None] == np.arange(len(weights)))


def _penalty(shape: tuple[int, int], ridge: float, point: FloatArray) -> Derivatives:
    hessian = ridge * _unit_penalty(shape)
    gradient = hessian @ point
    return float(point @ gradient / 2), gradient, hessian


@lru_cache(maxsize=4)
def _unit_penalty(shape: tuple[int, int]) -> FloatArray:
    slopes = np.eye(shape[1])
    slopes[-1, -1] = 0
    return np.kron(np.eye(shape[0]) - 1 / (shape[0] + 1), slopes)


def _fit_by_gradient(
    x: FloatArray, codes: IntArray, start: FloatArray, ridge: float, tolerance: float = 1e-11
) -> tuple[FloatArray, float, bool]:
    """`fit_logit` by L-BFGS, for a Hessian too large to hold. Blind to separation, it needs a ridge."""
    from scipy.linalg import helmert

    shape = start.shape
    if ridge == 0:
        return np.zeros(shape), np.inf, False
    basis = helmert(shape[0] + 1)
    to_odds = (basis[:, :-1] - basis[:, -1:]).T
    design = np.column_stack([x, np.ones(len(x))])
    row_weights = balancing_weights(codes, shape[0] + 1)
    curvature = (design.T * row_weights) @ design / (shape[0] + 1) + ridge * np.eye(shape[1])
    precondition = np.linalg.inv(np.linalg.cholesky(curvature))

    def objective(point: FloatArray) -> tuple[float, FloatArray]:
        weights = point.reshape(shape) @ precondition
        by_class = basis.T @ weights
        value, gradient = ridge * (weights[:, :-1] ** 2).sum() / 2, np.zeros(by_class.shape)
        for rows in chunks(len(x), len(by_class) // 4 + 1):
            # Classes before rows, and in place: with many classes, the time goes on this one array.
            p = by_class @ design[rows].T
            p -= p.max(axis=0)
            true_class = codes[rows], np.arange(p.shape[1])
            value -= row_weights[rows] @ p[true_class]
            total = np.exp(np.maximum(p, -100, out=p), out=p).sum(axis=0)
            p[true_class] -= total
            value += row_weights[rows] @ np.log(total)
            gradient += p @ (design[rows] * (row_weights[rows] / total)[:, None])
        gradient = basis @ gradient
        gradient[:, :-1] += ridge * weights[:, :-1]
        return value, (gradient @ precondition.T).ravel()

    first = np.linalg.solve(to_odds, start) @ np.linalg.inv(precondition)
    point, value = descend(objective, first.ravel(), tolerance)
    return to_odds @ point.reshape(shape) @ precondition, value, True
