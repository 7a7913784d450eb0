"""The columns that a case's result adds to its input."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evidstat.case.case import Case
from evidstat.case.finding import Finding
from evidstat.case.withholding import RaisedFlags
from evidstat.case.wording.statements import statement
from evidstat.core.arrays import FloatArray, set_ends
from evidstat.core.errors import quoted
from evidstat.core.notices import Notice, note
from evidstat.evidence import Evidence
from evidstat.models.ordinal.base import OrderedModel

Columns = dict[str, Any]  # each is an array or a list


def of_classes(case: Case, flags: RaisedFlags) -> tuple[Columns, list[Notice]]:
    """The evidence of each comparison about more than two classes, and an ordinal model's sets."""
    comparisons = case.comparisons
    model = comparisons.model
    if model.two_classes or case.within:
        return {}, []
    evidence = comparisons.evidence
    coordinates = _unless_withheld(evidence.coordinates, flags)
    columns: Columns = {f"ilr_{k}": values for k, values in enumerate(coordinates.T, start=1)}
    columns |= _by_class("ll", evidence, _unless_withheld(evidence.log_likelihoods, flags))
    columns["out_of_range"] = flags.column("out_of_range")
    if model.bounds_log10 is not None:
        columns["beyond_bounds"] = comparisons.within_bounds.beyond_bounds & ~flags.is_withheld()
    if not isinstance(estimator := model.estimator, OrderedModel):
        return columns, []
    posterior = evidence.posterior(estimator.priors_)
    alpha = (model.alpha or 0.1) if case.alpha is None else case.alpha
    sets, notices = estimator.prediction_sets(posterior, alpha)
    low, high = estimator.classes_[set_ends(sets)].T
    predicted = estimator.classes_[posterior.argmax(axis=1)]
    ordinal: Columns = {"predicted": predicted, "set_low": low, "set_high": high}
    return ordinal | _by_class("p", evidence, posterior) | columns, notices


def of_findings(case: Case, findings: Sequence[Finding], flags: RaisedFlags) -> Columns:
    """Each row's LR, and how it came from several comparisons."""
    if not findings:
        return {}
    columns = _likelihood_ratios(findings, flags)
    if case.is_combined:
        columns["comparisons"] = np.array([len(finding.parts) for finding in findings])
    if case.has_fragments:
        items = [pair.fragments for pair in case.comparisons.pairs]
        columns["groups"] = [item.grouping if item else "" for item in items]
        columns["groups_probability"] = [
            item.groupings.chance if item else np.nan for item in items
        ]
    if case.across and case.is_search:
        standings = [finding.standing for finding in findings]
        ranks = [standing and standing.rank for standing in standings]
        columns["rank"] = pd.array(ranks, "Int64") if None in ranks else np.array(ranks)
        columns["candidates"] = case.across.sizes[case.across.mean]
        columns["chance_hits"] = np.array([own and own.chance_hits for own in standings], float)
    return columns


def with_overall(
    case: Case, columns: Columns, findings: Sequence[Finding], flags: RaisedFlags
) -> tuple[pd.DataFrame, Columns]:
    """The LR for "one of them": beside each candidate of a search, or in a row after the controls."""
    assert case.across is not None
    overall, mean = _likelihood_ratios(findings, flags), case.across.mean
    if case.overall_frame is None:
        return case.frame, columns | {
            f"{name}_any": np.array(values, dtype=getattr(values, "dtype", object))[mean]
            for name, values in overall.items()
            if name not in ("bounded", "out_of_range")
        }
    rows = pd.DataFrame(columns)
    more_rows = rows.iloc[[finding.parts[0] for finding in findings]].assign(**overall)
    order = np.argsort(np.r_[mean, np.arange(len(findings))], kind="stable")
    rows = pd.concat([rows, more_rows]).iloc[order]
    frame = pd.concat([case.frame, case.overall_frame]).iloc[order].reset_index(drop=True)
    return frame, {name: rows[name].to_numpy() for name in rows}


def completed(case: Case, columns: Columns, flags: RaisedFlags, row_flags: RaisedFlags) -> Columns:
    """With any unseen conditions and posteriors, and `withheld` last."""
    comparisons, columns = case.comparisons, dict(columns)
    if comparisons.model.estimator.conditions_:
        is_pooled = comparisons.pooled()
        columns["condition_unseen"] = case.within.any(is_pooled) if case.within else is_pooled
    if case.prior is not None:
        evidence = comparisons.evidence
        if comparisons.sides and comparisons.model.two_classes:  # from the LR as it is issued
            evidence = Evidence.from_llr(row_flags.lrs.llr, comparisons.sides.classes)
        posterior = _unless_withheld(evidence.posterior(dict(case.prior)), row_flags)
        columns |= _by_class("posterior", evidence, posterior)
    if not comparisons.model.ordered:
        columns["withheld"] = columns.pop("withheld") if case.rows else flags.withheld_codes()
    return columns


def joined(frame: pd.DataFrame, added: Columns) -> tuple[pd.DataFrame, list[Notice]]:
    """The input's columns and then the new ones. An input column whose name clashes is renamed."""
    renamed = {}
    for name in (name for name in frame.columns if name in added):
        renamed[name] = f"input_{name}"
        while renamed[name] in frame.columns:
            renamed[name] = f"input_{renamed[name]}"
    notices = [
        note("column-renamed", f"The input's column {quoted(old)} is kept as {quoted(new)}.")
        for old, new in renamed.items()
    ]
    parts = [frame.rename(columns=renamed), pd.DataFrame(added, frame.index)]
    return pd.concat(parts, axis=1), notices


def _likelihood_ratios(findings: Sequence[Finding], flags: RaisedFlags) -> Columns:
    columns: Columns = {"log10_lr": _unless_withheld([f.log10_lr for f in findings], flags)}
    if findings[0].interval_log10:
        low, high = _unless_withheld([f.interval_log10 for f in findings], flags).T
        columns |= {"log10_lr_low": low, "log10_lr_high": high}
    columns |= {name: flags.column(name) for name in ("bounded", "out_of_range")}
    columns |= {"statement": list(map(statement, findings)), "withheld": flags.withheld_codes()}
    if findings[0].raw_log10 is not None:
        columns["raw_log10_lr"] = _unless_withheld([f.raw_log10 for f in findings], flags)
    return columns


def _unless_withheld(figures: FloatArray | list, flags: RaisedFlags) -> FloatArray:
    """Every figure that comes from an LR passes here. A row that is withheld has none."""
    blanked = np.array(figures, dtype=float)
    blanked[flags.is_withheld()] = np.nan
    return blanked


def _by_class(prefix: str, evidence: Evidence, values: FloatArray) -> Columns:
    return {
        f"{prefix}_{name}": column for name, column in zip(evidence.classes, values.T, strict=True)
    }
