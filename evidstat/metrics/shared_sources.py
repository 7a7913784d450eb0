"""How many independent trials a class is worth, when its trials share sources.

ELUB adds one misleading trial to each class, but the next misleading thing to turn up is a whole source.
So the bounds count a class by its design effect. The rule is evidstat's own.
"""

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.sources import Sources

LEAST_CORRELATION = 0.1  # a judgement, since few sources cannot show that it is smaller


def effective_trials(llrs: FloatArray, group: IntArray, weights: FloatArray) -> FloatArray:
    """``N/(1 + (Σmᵢ²/N - 1) ρ)`` for each column of LLRs, where ρ is their correlation within groups.

    Examples
    --------
    >>> llrs, group = np.c_[[1.0, 2, 3, 4, 6, 2, 3, 3, 4]], np.repeat([0, 1, 2], [3, 2, 4])
    >>> effective_trials(llrs, group, np.ones(9)).round(6).tolist()
    [3.835007]
    """
    group = np.unique(group, return_inverse=True)[1]
    sizes, total = np.bincount(group, weights), float(weights.sum())
    count, usual_size = len(sizes), float(sizes @ sizes) / total
    if count == 1:
        return np.ones(llrs.shape[1])
    x = llrs.clip(-1e100, 1e100)  # so that no square overflows
    means = np.column_stack([np.bincount(group, weights * column) / sizes for column in x.T])
    between = sizes @ (means - weights @ x / total) ** 2 / (count - 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        within = weights @ (x - means[group]) ** 2 / max(total - count, 0)
        size = (total - usual_size) / (count - 1)
        correlation = (between - within) / (between + (size - 1) * within)
    correlation = np.nan_to_num(correlation, nan=0.0).clip(LEAST_CORRELATION, 1)
    return total / (1 + (usual_size - 1) * correlation)


def effective_sizes(
    logs: FloatArray, codes: IntArray, weights: FloatArray, sources: Sources
) -> FloatArray:
    """``n[i, j]``: what the trials of class i are worth for the LLR of i to j, by pairs of sources.

    With two kinds of source, it is the lesser of what each kind allows.
    """
    sizes, groupings = [], [kind.pairs[2] for kind in sources.kinds]
    for code in range(logs.shape[1]):
        rows = codes == code
        llrs = logs[rows, code, None] - logs[rows]
        sizes.append(
            np.min([effective_trials(llrs, by[rows], weights[rows]) for by in groupings], axis=0)
        )
    return np.array(sizes)
