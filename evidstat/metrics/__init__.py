"""Costs of likelihood ratios. Inputs are natural logs; costs are in bits."""

from evidstat.metrics.binary import Evaluation, act_dcf, cllr, cllr_min, eer, evaluate, min_dcf, pav
from evidstat.metrics.bounds import dev_pav, elub_log10, elub_matrix
from evidstat.metrics.multiclass import cavg, multiclass_cllr, pairwise_cllr, recalibrated_cllr
from evidstat.metrics.steps import a_dcf, t_dcf

__all__ = [
    "Evaluation", "a_dcf", "act_dcf", "cavg", "cllr", "cllr_min", "dev_pav", "eer", "elub_log10",
    "elub_matrix", "evaluate", "min_dcf", "multiclass_cllr", "pairwise_cllr", "pav", "recalibrated_cllr",
    "t_dcf",
]  # fmt: skip
