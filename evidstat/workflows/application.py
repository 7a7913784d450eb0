"""`apply`: evidence for new trials, from a saved model."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evidstat.casework.frozen import FrozenModel, Issued
from evidstat.casework.statements import VerbalScale, propositions
from evidstat.core.arrays import LN10, BoolArray, set_ends
from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.core.notices import Notice, note, warn, warning
from evidstat.evidence import Evidence
from evidstat.io.options import Data, FilePath, Names, Reading
from evidstat.models.base import EvidenceModel
from evidstat.models.ordinal.base import OrderedModel
from evidstat.workflows.cases import Cases, read_cases
from evidstat.workflows.command import Call, command

Columns = dict[str, Any]


@command("parsing")
def apply(
    call: Call,
    model: EvidenceModel | FilePath,
    data: Data,
    *,
    score: Names = None,
    target: object = None,
    unbounded: bool = False,
    prior: str | Sequence[float] | Mapping[Any, float] | None = None,
    alpha: float | None = None,
    hp: str | None = None,
    hd: str | None = None,
    verbal_scale: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Give new trials their evidence from a frozen model. No labels are needed.

    The keywords are the options of ``evidstat apply``.

    Parameters
    ----------
    model : path or estimator
        A model file, or a fitted or loaded estimator.
    data : path or data frame
        The new trials, a row each.
    score : str or list, optional
        The score columns in the model's order, if their names differ from the model's.
    target : str, optional
        The class in the numerator; by default the saved one.
    unbounded : bool, default False
        Extrapolate beyond the training range, and lift the bounds on the LR.
    prior : dict, list or str, optional
        Add posteriors under this prior, given by class or in the model's order.
    alpha : float, optional
        For an ordinal model, the share of sets that may miss; by default the saved one.
    hp, hd : str, optional
        The propositions of the numerator and the denominator, each to follow the word "if".
    verbal_scale : str, optional
        The wording of LRs, as ``"1=no support;10=some support"``; by default the saved one.
    {reading}

    Returns
    -------
    data frame
        The columns of `data`, and then each row's evidence. Two classes give `log10_lr`, `bounded`,
        `out_of_range` and `statement`. More give the ilr coordinates and the log-likelihoods, and
        an ordinal model also its probabilities and its set.
    """
    reading = Reading.from_keywords(options | {"score": score, "target": target})
    if isinstance(model, EvidenceModel):
        frozen = FrozenModel.of(model)
    else:
        frozen = FrozenModel.load(model, reading.limits)
    _refuse_unused(frozen, call)
    cases = read_cases(data, frozen, reading)
    numerator = frozen.target_class(reading.target) if frozen.gives_lr else None
    issued = frozen.issue(cases.scores, numerator, unbounded)

    estimator, notices = frozen.estimator, [*cases.notices, *_range_notices(cases, issued)]
    if frozen.gives_lr:
        notices += _side_notices(frozen, numerator, worded=hp is not None)
        scale = VerbalScale.parse(verbal_scale or frozen.option("verbal_scale"))
        added = _lr_columns(issued, propositions(issued.evidence.classes, hp, hd), scale)
    elif isinstance(estimator, OrderedModel):
        alpha = (frozen.alpha or 0.1) if alpha is None else alpha
        added, shortage = _ordinal_columns(estimator, issued.evidence, alpha)
        added, notices = added | _class_columns(issued), shortage + notices
    else:
        added = _class_columns(issued)
    if prior is not None:
        posterior = issued.evidence.posterior(_as_prior(prior, estimator))
        added |= _by_class("posterior", issued.evidence, posterior)

    frame, renamed = _without_clashes(cases.frame, added)
    warn(notices + renamed, stacklevel=3)
    return pd.concat([frame, pd.DataFrame(added, index=frame.index)], axis=1)


def _refuse_unused(frozen: FrozenModel, call: Call) -> None:
    """Stop at an option that this kind of model would ignore."""
    if not isinstance(frozen.estimator, OrderedModel) and call.get("alpha") is not None:
        raise InputError("--alpha is for ordinal models, and this is not one. Leave it out.")
    for name in ("target", "hp", "hd", "verbal_scale"):
        if not frozen.gives_lr and call.get(name) is not None:
            raise InputError(
                f"--{name.replace('_', '-')} is for the LR of two classes, which this model does "
                "not give. Leave it out."
            )


def _range_notices(cases: Cases, issued: Issued) -> Iterator[Notice]:
    def rows(flagged: BoolArray) -> str:
        first = f"first at {cases.unit} {cases.lines[flagged.argmax()]}"
        return f"{int(flagged.sum())} of {counted(len(flagged), 'row')}, {first}"

    if issued.bounded.any():
        text = f"Bounded, at the limit that the validation supports: {rows(issued.bounded)}."
        yield note("bounded", text, "--unbounded lifts the bounds.")
    if issued.unlike.any():
        text = f"Outside the training range: {rows(issued.unlike)}."
        yield note("out-of-range", f"{text} The validation says nothing of such scores.")
    if issued.turn.any():
        text = f"Where the model's LR turns round: {rows(issued.turn)}. Do not rely on those LRs."
        yield warning("map-turns", text)


def _side_notices(frozen: FrozenModel, target: Any, worded: bool) -> Iterator[Notice]:
    """Which way round the LR is, wherever that could be in doubt, and what bounds it."""
    if worded and target is None:
        classes = listed(frozen.estimator.classes_)
        raise InputError(f"--hp could stand for either of {classes}. Say which with --target.")
    if worded or target is None or frozen.elub_log10 is None:
        first, second = map(quoted, frozen.sides(target))
        yield note("lr-sides", f"The LRs weigh {first} against {second}.")
    if frozen.elub_log10 is None:
        yield note(
            "not-validated",
            "This model was not validated by 'evidstat calibrate', so only its numbers of training "
            "rows bound its LRs.",
        )


def _lr_columns(issued: Issued, wording: tuple[str, str], scale: VerbalScale) -> Columns:
    log10 = issued.evidence.llr(*issued.evidence.classes) / LN10
    values = [round(value, 12) + 0.0 for value in log10.tolist()]
    flags = {"bounded": issued.bounded, "out_of_range": issued.out_of_range}
    rows = zip(values, issued.bounded, issued.unlike, issued.turn, strict=True)
    statements = [scale.statement(value, wording, *own) for value, *own in rows]
    return {"log10_lr": np.array(values), **flags, "statement": statements}


def _class_columns(issued: Issued) -> Columns:
    evidence = issued.evidence
    columns = {f"ilr_{k}": column for k, column in enumerate(evidence.coordinates.T, start=1)}
    columns |= _by_class("ll", evidence, evidence.log_likelihoods)
    return columns | {"out_of_range": issued.out_of_range}


def _ordinal_columns(
    model: OrderedModel, evidence: Evidence, alpha: float
) -> tuple[Columns, list[Notice]]:
    p = evidence.posterior(model.priors_)
    sets, notices = model.prediction_sets(p, alpha)
    low, high = model.classes_[set_ends(sets)].T
    columns = {"predicted": model.classes_[p.argmax(axis=1)], "set_low": low, "set_high": high}
    return columns | _by_class("p", evidence, p), notices


def _by_class(prefix: str, evidence: Evidence, values: np.ndarray) -> Columns:
    return {f"{prefix}_{name}": own for name, own in zip(evidence.classes, values.T, strict=True)}


def _as_prior(
    prior: str | Sequence[float] | Mapping[Any, float], model: EvidenceModel
) -> dict[Any, float]:
    """Shares by class, from a mapping, from values in the model's order, or from either as text."""
    classes = model.classes_.tolist()
    try:
        if isinstance(prior, str):
            parts = [part.rpartition("=") for part in prior.split(",")]
            values = [float(value) for *_, value in parts]
            prior = (
                {name.strip(): v for (name, *_), v in zip(parts, values, strict=True)}
                if "=" in prior
                else values
            )
        named = dict(prior) if hasattr(prior, "keys") else dict(zip(classes, prior, strict=True))
        by_text = {str(name): float(share) for name, share in named.items()}
        shares = {name: by_text.pop(str(name)) for name in classes}
    except (ValueError, KeyError, TypeError):
        shares = by_text = {}
    if by_text or not shares or not all(0 < share < np.inf for share in shares.values()):
        raise InputError(
            f"--prior needs a positive share for each of {listed(classes, 30)}, in that order or "
            f"by name, as in '{classes[0]}=0.2,{classes[1]}=0.8'."
        )
    return shares


def _without_clashes(frame: pd.DataFrame, added: Columns) -> tuple[pd.DataFrame, list[Notice]]:
    """The input's columns, renamed where the output has one of the same name."""
    renamed = {}
    for name in (name for name in frame.columns if name in added):
        renamed[name] = f"input_{name}"
        while renamed[name] in frame.columns:
            renamed[name] = f"input_{renamed[name]}"
    notices = [
        note("column-renamed", f"The input's column {quoted(old)} is kept as {quoted(new)}.")
        for old, new in renamed.items()
    ]
    return frame.rename(columns=renamed), notices
