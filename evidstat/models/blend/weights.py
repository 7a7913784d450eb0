"""The powers of a blend's members, from their held-out evidence."""

import numpy as np
from scipy.optimize import minimize

from evidstat.core.arrays import BoolArray, FloatArray, log_softmax
from evidstat.models.inner import HeldOutLoss, InnerSplit

_PULL = 16.0  # towards equal weights, in rows
# A turning LR must beat a monotone one by so many standard errors, and by so many nats over all the rows.
_TURN_ERRORS = 2.5
_TURN_NATS = 6.0


def fit_weights(
    logs: FloatArray, split: InnerSplit, allowed: BoolArray
) -> tuple[FloatArray, HeldOutLoss]:
    """Weights of at least 0 for the `allowed` members of `logs`, which is (members, rows, classes).

    They minimise the class-balanced cost, plus a pull towards equal weights that fades with the rows.
    """
    weights, used = np.zeros(len(logs)), logs[allowed]
    if len(used):
        equal, pull = np.full(len(used), 1 / len(used)), _PULL * split.weights @ split.weights
        true_class = np.arange(len(split.codes)), split.codes

        def objective(point: FloatArray) -> tuple[float, FloatArray]:
            log_p = log_softmax(np.tensordot(point, used, 1))
            residual = np.exp(log_p)
            residual[true_class] -= 1
            gradient = np.tensordot(used, residual * split.weights[:, None])
            gradient += 2 * pull * (point - equal)
            return pull * ((point - equal) ** 2).sum() - split.weights @ log_p[true_class], gradient

        bounds, options = [(0, None)] * len(used), {"ftol": 1e-13, "gtol": 1e-8}
        weights[allowed] = minimize(objective, equal, jac=True, bounds=bounds, options=options).x
    return weights, split.loss(np.tensordot(weights, logs, 1))


def fit_monotone_weights(
    logs: FloatArray, split: InnerSplit, maps: FloatArray
) -> tuple[FloatArray, bool]:
    """For one score and two classes: the weights, and whether the LR turns.

    `maps` has each member's LLRs along the score. Members that turn, or that run against the others,
    are left out unless held-out rows clearly need them.
    """
    steps = np.diff(maps, axis=1)
    directions = steps.min(axis=1) > -1e-9, steps.max(axis=1) < 1e-9
    fits = [fit_weights(logs, split, allowed) for allowed in directions]
    monotone, monotone_loss = min(fits, key=lambda fit: fit[1].loss)

    free, free_loss = fit_weights(logs, split, np.ones(len(logs), dtype=bool))
    if (free @ steps > -1e-9).all() or (free @ steps < 1e-9).all():
        return free, False
    gain = (monotone_loss.loss - free_loss.loss) / (split.weights @ split.weights)
    turns = bool(gain > _TURN_NATS) and split.beats(free_loss, monotone_loss, _TURN_ERRORS)
    return (free if turns else monotone), turns
