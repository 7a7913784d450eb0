"""Weigh evidence: likelihood functions as points on the Aitchison simplex.

Names are imported on first use, so ``import evidstat`` costs nothing and only the methods that
need torch load it.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from evidstat import aitchison, idempotence, metrics, nn
    from evidstat.aitchison import Composition
    from evidstat.errors import EvidstatWarning, InputError
    from evidstat.evidence import Evidence
    from evidstat.io.saved import load, save
    from evidstat.models.conformal import Conformal
    from evidstat.models.discriminant import LDA, QDA
    from evidstat.models.flow import CDA
    from evidstat.models.formula_fits import cda, copoc, lda, logistic, qda
    from evidstat.models.linear import Logistic
    from evidstat.models.ordered import COPOC
    from evidstat.workflows.application import apply
    from evidstat.workflows.calibration import calibrate
    from evidstat.workflows.evaluation import evaluate
    from evidstat.workflows.grading import ordinal

_SUBPACKAGES = ("aitchison", "idempotence", "metrics", "nn")
_HOMES = {
    "Composition": "aitchison",
    "EvidstatWarning": "errors",
    "InputError": "errors",
    "Evidence": "evidence",
    "load": "io.saved",
    "save": "io.saved",
    "Conformal": "models.conformal",
    "LDA": "models.discriminant",
    "QDA": "models.discriminant",
    "CDA": "models.flow",
    "Logistic": "models.linear",
    "COPOC": "models.ordered",
    **dict.fromkeys(("cda", "copoc", "lda", "logistic", "qda"), "models.formula_fits"),
    "apply": "workflows.application",
    "calibrate": "workflows.calibration",
    "evaluate": "workflows.evaluation",
    "ordinal": "workflows.grading",
}

__all__ = [
    "CDA", "COPOC", "LDA", "QDA", "Composition", "Conformal", "Evidence", "EvidstatWarning",
    "InputError", "Logistic", "aitchison", "apply", "calibrate", "cda", "copoc", "evaluate",
    "idempotence", "lda", "load", "logistic", "metrics", "nn", "ordinal", "qda", "save",
]  # fmt: skip


def __getattr__(name: str) -> object:
    if name in _SUBPACKAGES:
        return import_module(f"evidstat.{name}")
    if name in _HOMES:
        return getattr(import_module(f"evidstat.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'evidstat' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
