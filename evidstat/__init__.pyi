from . import aitchison as aitchison
from . import idempotence as idempotence
from . import metrics as metrics
from . import nn as nn
from .aitchison import Composition as Composition
from .casework.frozen import load as load
from .casework.frozen import save as save
from .core.errors import InputError as InputError
from .core.notices import EvidstatWarning as EvidstatWarning
from .evidence import Evidence as Evidence
from .models.cda.estimator import CDA as CDA
from .models.discriminant import LDA as LDA
from .models.discriminant import QDA as QDA
from .models.formula_fits import cda as cda
from .models.formula_fits import copoc as copoc
from .models.formula_fits import lda as lda
from .models.formula_fits import logistic as logistic
from .models.formula_fits import qda as qda
from .models.linear import Logistic as Logistic
from .models.ordinal.conformal import Conformal as Conformal
from .models.ordinal.copoc import COPOC as COPOC
from .workflows.application import apply as apply
from .workflows.calibration import calibrate as calibrate
from .workflows.evaluation import evaluate as evaluate
from .workflows.inspection import inspect as inspect
from .workflows.ordinal import ordinal as ordinal

__version__: str
