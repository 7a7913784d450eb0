"""The columns that `apply` adds to its input."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evidstat.aitchison.composition import Composition
from evidstat.case.flags import WITHOUT_LR
from evidstat.case.withholding import RaisedFlags
from evidstat.core.arrays import LN10, set_ends
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.notices import Notice, note
from evidstat.evidence import Evidence
from evidstat.models.base import EvidenceModel
from evidstat.models.ordinal.base import OrderedModel
from evidstat.workflows.apply.answers import Answers, Results
from evidstat.workflows.apply.exhibits import ANY

Columns = dict[str, Any]


def of_answers(answers: Answers) -> tuple[pd.DataFrame, Columns]:
    """The input's part of each row of the output, and the columns of its LR."""
    questions, overall, across = answers.questions, answers.overall, answers.questions.across
    frame, columns = questions.frame, _likelihood_ratios(answers.rows)
    if questions.given.pairs:
        return _of_items(answers, columns)
    if questions.within:
        columns["comparisons"] = np.bincount(questions.within.mean)
    if overall and across:
        columns |= {"rank": answers.ranks, "candidates": np.bincount(across.mean)[across.mean]}
        columns["chance_hits"] = answers.chance_hits
        for name, values in _likelihood_ratios(overall).items():
            if name not in ("bounded", "out_of_range"):
                columns[f"{name}_any"] = np.array(values, dtype=getattr(values, "dtype", object))[
                    across.mean
                ]
    return frame, columns


def _likelihood_ratios(results: Results) -> Columns:
    weighed, flags = results.weighed, results.flags
    columns: Columns = {"log10_lr": np.array([case.log10_lr for case in weighed])}
    if weighed[0].interval_log10:
        low, high = np.array([case.interval_log10 for case in weighed]).T
        columns |= {"log10_lr_low": low, "log10_lr_high": high}
    columns |= {name: flags.column(name) for name in ("bounded", "out_of_range")}
    return columns | {"statement": results.statements(), "withheld": flags.withheld()}


def _of_items(answers: Answers, columns: Columns) -> tuple[pd.DataFrame, Columns]:
    """With several controls, each recovered item's rows are followed by one for any of them."""
    questions, frame, across = answers.questions, answers.questions.frame, answers.questions.across
    raw = questions.raw_llrs()
    columns["raw_log10_lr"] = raw / LN10
    if fragments := [pair.fragments for pair in questions.given.pairs if pair.fragments]:
        columns["groups"] = [item.grouping for item in fragments]
        columns["groups_probability"] = [item.groupings.chance for item in fragments]
    if not (answers.overall and across):
        return frame, columns
    first, rows = [part[0] for part in across.parts], pd.DataFrame(columns)
    totals = np.bincount(across.mean, frame["control_replicates"]).astype(int)
    more = frame.iloc[first].assign(control=ANY, control_replicates=totals)
    more_rows = rows.iloc[first].assign(
        **_likelihood_ratios(answers.overall), raw_log10_lr=across(raw) / LN10
    )
    order = np.argsort(np.r_[across.mean, np.arange(len(across))], kind="stable")
    frame, rows = (pd.concat(parts).iloc[order] for parts in ((frame, more), (rows, more_rows)))
    return frame.reset_index(drop=True), {name: rows[name].to_numpy() for name in rows}


def blank_without_lr(columns: Columns) -> Columns:
    """A comparison that failed or is of a new category has no figure, and nor has a mean of it."""
    blanked = dict(columns)
    for name, values in columns.items():
        codes = columns.get("withheld_any" if name.endswith("_any") else "withheld", ())
        if isinstance(values, np.ndarray) and values.dtype.kind == "f" and len(codes):
            blanked[name] = np.where(
                [any(f.code in text for f in WITHOUT_LR) for text in codes], np.nan, values
            )
    return blanked


def by_class(flags: RaisedFlags) -> Columns:
    cases, evidence = flags.cases, flags.cases.evidence
    columns = {f"ilr_{k}": column for k, column in enumerate(evidence.coordinates.T, start=1)}
    columns |= _named("ll", evidence, evidence.log_likelihoods)
    columns["out_of_range"] = flags.column("out_of_range")
    if cases.model.bounds_log10 is not None:
        columns["beyond_bounds"] = cases.within_bounds.beyond_bounds
    return columns


def posteriors(flags: RaisedFlags, prior: dict[Any, float]) -> Columns:
    """With two classes they follow from the LR as it is issued."""
    cases, evidence = flags.cases, flags.cases.evidence
    if cases.sides and cases.model.two_classes:
        evidence = Evidence.from_llr(flags.source.llr, cases.sides.classes)
    return _named("posterior", evidence, evidence.posterior(prior))


def ordinal(model: OrderedModel, evidence: Evidence, alpha: float) -> tuple[Columns, list[Notice]]:
    p = evidence.posterior(model.priors_)
    sets, notices = model.prediction_sets(p, alpha)
    low, high = model.classes_[set_ends(sets)].T
    columns = {"predicted": model.classes_[p.argmax(axis=1)], "set_low": low, "set_high": high}
    return columns | _named("p", evidence, p), notices


def _named(prefix: str, evidence: Evidence, values: np.ndarray) -> Columns:
    return {
        f"{prefix}_{name}": column for name, column in zip(evidence.classes, values.T, strict=True)
    }


def as_prior(
    prior: str | Sequence[float] | Mapping[Any, float] | Composition, model: EvidenceModel
) -> dict[Any, float]:
    """Shares by class, from a mapping, from values in the model's order, or from either as text."""
    classes = model.classes_.tolist()
    try:
        if isinstance(prior, str):
            parts = [part.rpartition("=") for part in prior.split(",")]
            values = [float(value) for *_, value in parts]
            names = [name.strip() for name, *_ in parts]
            prior = dict(zip(names, values, strict=True)) if "=" in prior else values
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
            f'by name, as in "{classes[0]}=0.2,{classes[1]}=0.8".',
            option="prior",
        )
    return shares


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
    return pd.concat(
        [frame.rename(columns=renamed), pd.DataFrame(added, frame.index)], axis=1
    ), notices
