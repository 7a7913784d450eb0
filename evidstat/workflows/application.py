"""`apply`: evidence for new trials, from a saved model."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evidstat.casework.frozen import FrozenModel, load
from evidstat.casework.statements import VerbalScale, propositions
from evidstat.core.arrays import LN10, BoolArray, FloatArray
from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.core.notices import EvidstatWarning, warn
from evidstat.core.scales import RANGES, off_scale
from evidstat.evidence import Evidence
from evidstat.io import vocabulary as known
from evidstat.io.formats import TableSource
from evidstat.io.numbers import decimal_mark
from evidstat.io.options import Data, FilePath, Names, Reading
from evidstat.io.pieces import score_matrix
from evidstat.io.roles import detect_scores
from evidstat.io.table import Table
from evidstat.models.base import EvidenceModel
from evidstat.models.ordinal.base import OrderedModel
from evidstat.models.ordinal.conformal import set_ends
from evidstat.workflows.common import reading_from

Columns = dict[str, Any]

_SAME_SOURCE = ("SS", "same", "KM", "mated", "same-source", "match")


def apply(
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
    drop_missing: bool = False,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    limits: Mapping[str, int] | None = None,
) -> pd.DataFrame:
    """The columns of `data`, followed by each row's evidence. No labels are needed.

    Two classes give `log10_lr`, `bounded`, `out_of_range` and `statement`. More give the ilr
    coordinates and the log-likelihoods, and an ordinal model its probabilities and set. Unless
    `unbounded`, a score beyond the training range counts as the nearest one within it, and an LR
    is held within the model's bounds. The keywords are the options of ``evidstat apply``.
    """
    given = dict(locals())
    reading = reading_from(given)
    fitted = model if isinstance(model, EvidenceModel) else load(model, limits)
    frozen = FrozenModel.of(fitted)
    _refuse_unused(fitted, given)
    source = TableSource(data, reading)
    table = source.whole()
    notes = list(source.notes)
    rows, scores = _inputs(frozen, table, reading, notes)
    named = frozen.target_class(reading.target) if frozen.gives_lr else None
    issued = frozen.issue(scores, named, unbounded)
    evidence, outside = issued.evidence, issued.out_of_range
    if outside.any():
        first = table.first.lines[rows[outside.argmax()]]
        notes.append(
            f"Outside the training range: {counted(int(outside.sum()), 'row')}, first at "
            f"{table.first.unit} {first}. The validation says nothing of such scores."
        )
    if isinstance(fitted, OrderedModel):
        added = _ordinal_columns(
            fitted, evidence, frozen.alpha or 0.1 if alpha is None else alpha
        ) | {"out_of_range": outside}
    elif frozen.gives_lr:
        _orient(frozen, named, hp is not None, notes)
        scale = VerbalScale.parse(verbal_scale or frozen.option("verbal_scale"))
        added = _binary_columns(
            evidence, issued.bounded, outside, propositions(evidence.classes, hp, hd), scale
        )
    else:
        added = _class_columns(evidence) | {"out_of_range": outside}
    if prior is not None:
        posterior = evidence.posterior(_as_prior(prior, fitted))
        added |= {f"posterior_{c}": p for c, p in zip(evidence.classes, posterior.T, strict=True)}
    frame = pd.DataFrame(data) if hasattr(data, "iloc") else _as_frame(table)
    frame = _without_clashes(frame.iloc[rows], added, notes)
    for note in notes:
        warnings.warn(note, EvidstatWarning, stacklevel=2)
    return pd.concat([frame, pd.DataFrame(added, index=frame.index)], axis=1)


def _inputs(
    frozen: FrozenModel, table: Table, reading: Reading, notes: list[str]
) -> tuple[Any, FloatArray]:
    """The rows that have scores, and the model's inputs from them."""
    model = frozen.estimator
    wanted = model.inputs_.names
    unnamed = model.inputs_.columns is None or all(map(known.is_made_up, wanted))
    if reading.score:
        names = tuple(table.require(name, "for --score") for name in reading.score)
    elif table.headed and (not unnamed or all(map(table.find, wanted))):
        names = tuple(table.require(name, "that the model needs") for name in wanted)
    else:  # one side has no names to go by
        names = (
            tuple(table.columns)
            if len(table.columns) == len(wanted)
            else detect_scores(table, notes)
        )
        notes.append(f"Took {listed(names)} as the model's {listed(wanted)}.")
    if len(names) != len(wanted):
        raise InputError(
            f"The model needs {counted(len(wanted), 'score')}, {listed(wanted)}, and {table.file} "
            f"offers {listed(names)}. Name them in order with --score."
        )
    scale = model.inputs_.scale.name
    for name, own in zip(names, wanted, strict=True):
        _refuse_other_scale(name, own, scale if scale != "ln" or frozen.option("scale") else None)
    values = score_matrix(table, names, reading, reading.decimal or decimal_mark(table, names))
    rows = np.flatnonzero(~np.isnan(values).any(axis=1))
    if len(rows) < len(values):
        notes.append(f"Dropped {counted(len(values) - len(rows), 'row')} with a missing score.")
    if not len(rows):
        raise InputError(f"{table.file}: every row has a missing score.")
    for row, column in np.argwhere(off_scale(values, scale))[:1]:
        place = table.columns[names[column]].where(row)
        raise InputError(
            f"{place}: {values[row, column]:g} is not {RANGES[scale]}, as the model expects."
        )
    return rows, values[rows]


def _refuse_other_scale(name: str, own: str, stated: str | None) -> None:
    """Stop if a column stands in for the model's own, but its name gives another scale."""
    found, expected = known.scale_in_name(name), stated or known.scale_in_name(own)
    if found and expected and found not in (expected, known.scale_in_name(own)):
        raise InputError(
            f"Going by its name, {quoted(name)} is on the scale {found}, but the model's "
            f"{quoted(own)} was on the scale {expected}. Convert the values, or rename the column."
        )


def _refuse_unused(model: EvidenceModel, given: Mapping[str, Any]) -> None:
    """Stop at an option that this kind of model would ignore."""
    ordinal = isinstance(model, OrderedModel)
    if not ordinal and given["alpha"] is not None:
        raise InputError("--alpha is for ordinal models, and this is not one. Leave it out.")
    for name in ("target", "hp", "hd", "verbal_scale"):
        if (ordinal or len(model.classes_) > 2) and given[name] is not None:
            raise InputError(
                f"--{name.replace('_', '-')} is for the LR of two classes, which this model does "
                "not give. Leave it out."
            )


def _orient(frozen: FrozenModel, target: Any, worded: bool, notes: list[str]) -> None:
    classes = frozen.sides(target)
    if worded and target is None:
        raise InputError(
            f"--hp could stand for either of {listed(frozen.estimator.classes_)}. Say which with --target."
        )
    if worded or target is None or frozen.elub_log10 is None:
        notes.append(f"The LRs weigh {quoted(classes[0])} against {quoted(classes[1])}.")
    if frozen.elub_log10 is None:
        notes.append(
            "This model was not validated by 'evidstat calibrate', so only its numbers of training "
            "rows bound its LRs."
        )


def _binary_columns(
    evidence: Evidence,
    held: BoolArray,
    outside: BoolArray,
    wording: tuple[str, str],
    scale: VerbalScale,
) -> Columns:
    values = np.array(
        [round(v, 12) + 0.0 for v in (evidence.llr(*evidence.classes) / LN10).tolist()]
    )
    statements = [
        scale.statement(v, wording, *flags)
        for v, *flags in zip(values.tolist(), held, outside, strict=True)
    ]
    return {"log10_lr": values, "bounded": held, "out_of_range": outside, "statement": statements}


def _class_columns(evidence: Evidence) -> Columns:
    columns = {f"ilr_{k}": column for k, column in enumerate(evidence.coordinates.T, start=1)}
    return columns | {
        f"ll_{c}": logs
        for c, logs in zip(evidence.classes, evidence.log_likelihoods.T, strict=True)
    }


def _ordinal_columns(model: OrderedModel, evidence: Evidence, alpha: float) -> Columns:
    p = evidence.posterior(model.priors_)
    sets, notices = model.prediction_sets(p, alpha)
    warn(notices)
    low, high = model.classes_[set_ends(sets)].T
    columns = {"predicted": model.classes_[p.argmax(axis=1)], "set_low": low, "set_high": high}
    columns |= {f"p_{level}": column for level, column in zip(evidence.classes, p.T, strict=True)}
    return columns | _class_columns(evidence)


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


def _as_frame(table: Table) -> pd.DataFrame:
    kept = (c for c in table.columns.values() if c.sample or not c.unnamed)
    return pd.DataFrame({column.name: column.values.to_pandas() for column in kept})


def _without_clashes(frame: pd.DataFrame, added: Columns, notes: list[str]) -> pd.DataFrame:
    """The input's columns, renamed where the output has one of the same name."""
    renamed = {}
    for name in (name for name in frame.columns if name in added):
        renamed[name] = f"input_{name}"
        while renamed[name] in frame.columns:
            renamed[name] = f"input_{renamed[name]}"
        notes.append(f"The input's column {quoted(name)} is kept as {quoted(renamed[name])}.")
    return frame.rename(columns=renamed)
