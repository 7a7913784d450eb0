"""How a sample of compositions varies."""

import numpy as np
from numpy.typing import ArrayLike

from evidstat.aitchison.bases import sbp_basis
from evidstat.aitchison.transforms import clr
from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError


def variation(x: ArrayLike) -> FloatArray:
    """Aitchison's variation matrix, (N, N): the variance of ``ln(xᵢ/xⱼ)``, with divisor n - 1.

    Parameters
    ----------
    x : array-like, (..., N)
        Two or more compositions.

    Examples
    --------
    >>> variation([[1, 2, 7], [2, 3, 5], [4, 4, 2], [1, 6, 3]])[0].round(4).tolist()
    [0.0, 0.5889, 1.2147]
    """
    cov = np.cov(_sample(x), rowvar=False)
    return np.maximum(np.diag(cov) + np.diag(cov)[:, None] - 2 * cov, 0.0)


def total_variance(x: ArrayLike) -> float:
    """The sum of the variances of the ilr coordinates, in any basis. It is ``Σ variation / 2N``.

    Parameters
    ----------
    x : array-like, (..., N)
        Two or more compositions.
    """
    return float(_sample(x).var(axis=0, ddof=1).sum())


def principal_balances(x: ArrayLike) -> FloatArray:
    """A basis of balances, (N-1, N), in order of falling variance.

    Its partition is the tree of Ward's clustering of the parts on the variation matrix
    (Pawlowsky-Glahn, Egozcue and Tolosana-Delgado 2011). That is quick, and need not find the balance
    of the greatest variance. The numerator is the side that is larger on average.

    Parameters
    ----------
    x : array-like, (..., N)
        Two or more compositions.
    """
    gaps = variation(x)
    groups, n = np.eye(len(gaps)), np.ones(len(gaps))  # a group's parts, and how many it has
    np.fill_diagonal(gaps, np.inf)
    least, signs = gaps.min(axis=1), []
    for _ in range(len(gaps) - 1):
        i = least.argmin()
        j = gaps[i].argmin()
        signs.append(groups[i] - groups[j])
        # A merger brings no group nearer, so only those that were nearest to one of the two need a new look.
        stale = np.isfinite(least) & (np.minimum(gaps[i], gaps[j]) <= least)
        # Lance and Williams's update. A gap is twice the variance of the balance of two groups.
        merged = ((n[i] + n) * gaps[i] + (n[j] + n) * gaps[j] - n * gaps[i, j]) / (n[i] + n[j] + n)
        gaps[i] = gaps[:, i] = merged
        gaps[j] = gaps[:, j] = np.inf
        groups[i] += groups[j]
        n[i] += n[j]
        least[stale] = gaps[stale].min(axis=1)
    basis = sbp_basis(np.array(signs[::-1]))
    return np.where(basis @ _sample(x).mean(axis=0) < 0, -1, 1)[:, None] * basis + 0.0


def _sample(x: ArrayLike) -> FloatArray:
    logs = clr(x)
    logs = logs.reshape(-1, logs.shape[-1])
    if len(logs) < 2:
        raise InputError(f"A variance needs two or more compositions; found {len(logs)}.")
    return logs
