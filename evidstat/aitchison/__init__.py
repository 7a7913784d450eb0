"""The Aitchison geometry of the simplex, over the last axis of any array.

Function names and the shape of a basis, (N-1, N), follow scikit-bio. The functions return
arrays. They match two labelled operands by name, and `Composition` keeps the labels.
"""

from evidstat.aitchison.algebra import (
    center,
    centralize,
    closure,
    distance,
    inner,
    norm,
    perturb,
    perturb_inv,
    power,
)
from evidstat.aitchison.bases import coordinate_labels, gram_schmidt_basis, pivot_basis, sbp_basis
from evidstat.aitchison.composition import Composition
from evidstat.aitchison.parts import amalgamate, subcomposition
from evidstat.aitchison.spread import principal_balances, total_variance, variation
from evidstat.aitchison.transforms import alr, alr_inv, clr, clr_inv, ilr, ilr_from_log, ilr_inv
from evidstat.aitchison.zeros import replace_zeros

__all__ = [
    "Composition", "alr", "alr_inv", "amalgamate", "center", "centralize", "closure", "clr", "clr_inv",
    "coordinate_labels", "distance", "gram_schmidt_basis", "ilr", "ilr_from_log", "ilr_inv", "inner",
    "norm", "perturb", "perturb_inv", "pivot_basis", "power", "principal_balances", "replace_zeros",
    "sbp_basis", "subcomposition", "total_variance", "variation",
]  # fmt: skip
