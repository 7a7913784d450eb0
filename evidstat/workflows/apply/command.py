"""`apply`: evidence for new trials, from a saved model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evidstat.aitchison.composition import Composition
from evidstat.casework.frozen import FrozenModel, Issued
from evidstat.casework.wording.statements import Weighed, Wording
from evidstat.core.arrays import set_ends
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.notices import Notice, note, warn
from evidstat.evidence import Evidence
from evidstat.io.reading import Reading
from evidstat.io.writing import check_writable, write_atomically
from evidstat.models.base import EvidenceModel
from evidstat.models.ordinal.base import OrderedModel
from evidstat.report.files.folder import is_among
from evidstat.report.files.spreadsheet import csv_file
from evidstat.results.application import ApplyResult
from evidstat.workflows.apply.cases import Cases, range_notices, read_cases
from evidstat.workflows.apply.measured_case import read_measured_case
from evidstat.workflows.apply.reports import report_cases
from evidstat.workflows.apply.submission import check_submission, submitted
from evidstat.workflows.apply.wording import (
    interval_notices,
    side_notices,
    weighed_cases,
    wording_of,
)
from evidstat.workflows.options import ApplyOptions
from evidstat.workflows.steps.command import command

Columns = dict[str, Any]


@command(ApplyOptions)
def apply(options: ApplyOptions) -> pd.DataFrame:
    """Give new trials their evidence from a frozen model. No labels are needed.

    The keywords are the options of ``evidstat apply``.

    {parameters}

    Returns
    -------
    data frame
        The columns of `data`, and then each row's evidence. Two classes give `log10_lr`, `bounded`,
        `out_of_range` and `statement`. More give the ilr coordinates, the log-likelihoods and
        `beyond_bounds`, and with a `target` those of two classes too. An ordinal model also gives
        its probabilities and its set.
    """
    result = apply_model(options)
    warn(result.notices, stacklevel=3)
    return result.frame


def apply_model(options: ApplyOptions) -> ApplyResult:
    """`apply`, with its notices as data."""
    _check_output(options)
    result = _weighed(options)
    if options.out is not None:
        write_atomically(Path(options.out), csv_file(result.frame).encode(), options.force)
    return result


def _check_output(options: ApplyOptions) -> None:
    if options.out is not None:
        taken = [*options.input_paths(), *([str(options.submit)] if options.submit else [])]
        if is_among(Path(options.out), taken):
            cause = f"--out would replace the input {options.out}."
            raise InputError(cause, "Choose another name.", option="out")
        check_writable(Path(options.out), options.force)


def _weighed(options: ApplyOptions) -> ApplyResult:
    reading, alpha, prior, report = options.reading(), options.alpha, options.prior, options.report
    unbounded, interval, hp = options.unbounded, options.interval, options.hp
    frozen = FrozenModel.given(options.model, reading.limits)
    if options.submit is not None:
        check_submission(options, frozen)
        frame, said = submitted(options, frozen, _read(options, frozen, reading))
        return ApplyResult(frame, tuple(said))
    estimator, wording = frozen.estimator, wording_of(frozen, options)
    if alpha is not None and not frozen.ordered:
        raise InputError("--alpha is for ordinal models, and this is not one. Leave it out.")
    shares = None if prior is None else _as_prior(prior, estimator)
    cases = _read(options, frozen, reading)
    if report is not None:
        count = len(cases.frame)
        reading.limits.check("case_reports", count, f"--report would write {count} reports")
    issued = frozen.issue(
        cases.scores, wording.sides if wording else None, unbounded, cases.covariates
    )

    notices = [*cases.notices, *range_notices(cases, issued, frozen)]
    added = {} if frozen.two_classes else _class_columns(issued)
    if isinstance(estimator, OrderedModel):
        alpha = (frozen.alpha or 0.1) if alpha is None else alpha
        sets, shortage = _ordinal_columns(estimator, issued.evidence, alpha)
        added, notices = sets | added, shortage + notices
    if wording:
        notices += side_notices(frozen, wording, worded=hp is not None)
        ends = frozen.interval(cases.scores, wording.sides, unbounded) if interval else None
        notices += interval_notices(frozen) if interval else []
        weighed = weighed_cases(issued, wording.sides, ends, cases.flags)
        added |= _lr_columns(issued, weighed, wording)
        added["out_of_range"] = issued.out_of_range | bool(cases.flags)
        if report is not None:
            notices += wording.about.untranslated("report", "warnings")
            report_cases(options, frozen, wording, cases, issued, weighed)
    if estimator.conditions_:
        added["condition_unseen"] = issued.pooled
    if shares is not None:
        added |= _by_class("posterior", issued.evidence, issued.evidence.posterior(shares))

    frame, renamed = _without_clashes(cases.frame, added)
    frame = pd.concat([frame, pd.DataFrame(added, index=frame.index)], axis=1)
    return ApplyResult(frame, (*notices, *renamed))


def _read(options: ApplyOptions, frozen: FrozenModel, reading: Reading) -> Cases:
    data, control, recovered = options.data, options.control, options.recovered
    if frozen.comparer is None:
        if (data is None) != bool(reading.systems) or control is not None or recovered is not None:
            raise InputError(
                "This model takes one table of scores, or in its place each --system. --control and "
                "--recovered are for a model from 'evidstat compare'."
            )
        return read_cases(data, frozen, reading)
    if data is not None or reading.systems or control is None or recovered is None:
        raise InputError(
            "This model compares the measurements of two items. Give one file as --control and one "
            "as --recovered, and no table of scores."
        )
    return read_measured_case(control, recovered, frozen.comparer, reading)


def _lr_columns(issued: Issued, weighed: list[Weighed], wording: Wording) -> Columns:
    columns: Columns = {"log10_lr": np.array([case.log10_lr for case in weighed])}
    if weighed[0].interval_log10:
        low, high = np.array([case.interval_log10 for case in weighed]).T
        columns |= {"log10_lr_low": low, "log10_lr_high": high}
    flags = {"bounded": issued.bounded, "out_of_range": issued.out_of_range}
    return columns | flags | {"statement": [wording.statement(case) for case in weighed]}


def _class_columns(issued: Issued) -> Columns:
    evidence = issued.evidence
    columns = {f"ilr_{k}": column for k, column in enumerate(evidence.coordinates.T, start=1)}
    columns |= _by_class("ll", evidence, evidence.log_likelihoods)
    beyond = {} if issued.beyond_bounds is None else {"beyond_bounds": issued.beyond_bounds}
    return columns | {"out_of_range": issued.out_of_range} | beyond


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
    prior: str | Sequence[float] | Mapping[Any, float] | Composition, model: EvidenceModel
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
        if isinstance(prior, Composition):
            prior = dict(zip(prior.part_labels.names or classes, prior.parts, strict=True))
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
