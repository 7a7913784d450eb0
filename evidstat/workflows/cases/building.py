"""From a model and the options of `apply` to a `Case`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evidstat.aitchison.composition import Composition
from evidstat.case.case import Case
from evidstat.case.withholding import withholding_codes
from evidstat.core.doubts import checked_reasons
from evidstat.core.errors import InputError, listed
from evidstat.frozen.comparer import MeasurementModel
from evidstat.frozen.later_check import LaterCheck
from evidstat.frozen.model import FrozenModel
from evidstat.models.base import EvidenceModel
from evidstat.workflows.cases.measurements import measured_case
from evidstat.workflows.cases.scores import score_case
from evidstat.workflows.cases.wording import wording_of
from evidstat.workflows.options import ApplyOptions
from evidstat.workflows.steps.model_scores import model_file


def case_of(frozen: FrozenModel, options: ApplyOptions) -> Case:
    wording = wording_of(frozen, options)
    if options.alpha is not None and not frozen.ordered:
        cause = "`--alpha` is for ordinal models, and this is not one."
        raise InputError(cause, "Leave it out.", option="alpha")
    prior = None if options.prior is None else _as_prior(options.prior, frozen.estimator)
    reasons = checked_reasons(options.despite, withholding_codes())
    check = None if options.checked is None else LaterCheck.read(options.checked, frozen.sha256)
    if isinstance(frozen, MeasurementModel) and wording:
        case = measured_case(frozen, options, wording)
    else:
        case = score_case(frozen, options, wording)
    case = replace(
        case,
        comparisons=replace(case.comparisons, later_check=check),
        reasons=reasons,
        has_interval=options.interval,
        prior=prior,
        alpha=options.alpha,
        model_file=model_file(options.model, frozen),
    )
    _refuse_unfit_means(case)
    return case


def _refuse_unfit_means(case: Case) -> None:
    """A mean of LRs is the LR for "one of them" only if each LR is for being the source."""
    model, sides = case.comparisons.model, case.comparisons.sides
    if sides and (case.across or case.has_fragments or case.comparisons.pairs[1:]):
        target = model.target_class()
        if sides.assumed:
            cause = f"Either of {listed(model.classes)} could mean that a candidate is the source."
            raise InputError(cause, "Say which with `--target`.", option="target")
        if target is not None and target not in sides.numerator:
            cause = f"Among several candidates or items, the LR must be for {listed([target])}."
            raise InputError(cause, "Leave out `--target` and `--nontarget`.", option="target")
    if case.prior is not None and case.across:
        cause = (
            "`--prior` is for one comparison, and would ignore the other candidates or controls."
        )
        raise InputError(cause, "Leave it out.", option="prior")
    if case.prior is not None and case.within and not model.two_classes:
        cause = "`--combine` gives an LR of two sides, and no posterior of more classes."
        raise InputError(cause, "Leave out `--prior`.", option="prior")


def _as_prior(
    prior: str | Sequence[float] | Mapping[Any, float] | Composition, model: EvidenceModel
) -> dict[Any, float]:
    """Shares by class, from a mapping, from values in the model's order, or from either as text."""
    classes = model.classes_.tolist()
    try:
        if isinstance(prior, str):
            parts = [part.rpartition("=") for part in prior.split(",")]
            values = [float(value) for *_, value in parts]
            names = [name.strip() for name, *_ in parts]
            # A class that is named twice leaves fewer names than values, which is refused.
            prior = dict(zip(dict.fromkeys(names), values, strict=True)) if "=" in prior else values
        if isinstance(prior, Composition):
            prior = dict(zip(prior.part_labels.names or classes, prior.parts, strict=True))
        named = dict(prior) if hasattr(prior, "keys") else dict(zip(classes, prior, strict=True))
        by_text = {str(name): float(share) for name, share in named.items()}
        shares = {name: by_text.pop(str(name)) for name in classes}
    except (ValueError, KeyError, TypeError):
        shares = by_text = {}
    if by_text or not shares or not all(0 < share < np.inf for share in shares.values()):
        raise InputError(
            f"`--prior` needs one positive share for each of {listed(classes, 30)}, in that order or "
            f'by name, as in "{classes[0]}=0.2,{classes[1]}=0.8".',
            option="prior",
        )
    return shares
