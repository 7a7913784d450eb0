"""Which method to use."""

import math
from collections.abc import Mapping, Sequence

from evidstat.validation.comparison import Difference


def recommend(
    best: str, differences: Mapping[str, Difference], by_simplicity: Sequence[str]
) -> tuple[str, str]:
    """The simplest method that is not measurably worse than the best, and why."""
    if len(by_simplicity) == 1:
        return best, "it is the only method that was fitted"
    simpler = by_simplicity[: by_simplicity.index(best)]
    close = [name for name in simpler if not differences[name].measurable]
    lowest = "it has the lowest held-out Cllr"
    if any(math.isnan(differences[name].pvalue) for name in close):
        return best, f"{lowest}; there is too little data to test the others against it"
    if close:
        return close[
            0
        ], f"it is the simplest method that is not measurably worse than the best, {best}"
    rivals = "every simpler method is measurably worse" if simpler else "no method is simpler"
    return best, f"{lowest}, and {rivals}"
