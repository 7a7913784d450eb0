"""The models by the names that commands and saved files use."""

from evidstat.models.base import EvidenceModel
from evidstat.models.cda.estimator import CDA
from evidstat.models.curves import KDE, PAV
from evidstat.models.discriminant import LDA, QDA
from evidstat.models.linear import Logistic
from evidstat.models.ordinal.copoc import COPOC, Softmax
from evidstat.models.ordinal.polr import ProportionalOdds

# From the simplest to the most flexible.
CALIBRATIONS: dict[str, type[EvidenceModel]] = {
    "lda": LDA,
    "logistic": Logistic,
    "qda": QDA,
    "pav": PAV,
    "kde": KDE,
    "cda": CDA,
}
ORDINAL: dict[str, type[EvidenceModel]] = {
    "copoc": COPOC,
    "softmax": Softmax,
    "polr": ProportionalOdds,
}
MODELS = CALIBRATIONS | ORDINAL
