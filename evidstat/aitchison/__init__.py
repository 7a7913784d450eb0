"""The Aitchison geometry of the simplex, over the last axis of any array.

Function names and the shape of a basis, (N-1, N), follow scikit-bio.
"""

from evidstat.aitchison.algebra import (
    center,
    closure,
    distance,
    inner,
    norm,
    perturb,
    perturb_inv,
    power,
)
from evidstat.aitchison.bases import coordinate_labels, gram_schmidt_basis, sbp_basis
from evidstat.aitchison.composition import Composition
from evidstat.aitchison.parts import replace_zeros
from evidstat.aitchison.transforms import alr, alr_inv, clr, clr_inv, ilr, ilr_from_log, ilr_inv

__all__ = [
    "Composition", "alr", "alr_inv", "center", "closure", "clr", "clr_inv", "coordinate_labels",
    "distance", "gram_schmidt_basis", "ilr", "ilr_from_log", "ilr_inv", "inner", "norm", "perturb",
    "perturb_inv", "power", "replace_zeros", "sbp_basis",
]  # fmt: skip
