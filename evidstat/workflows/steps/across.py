"""``calibrate --across``: one method, fitted in each condition and judged in every other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray, class_counts
from evidstat.core.conditions import Condition, Covariates
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.notices import Notice, note
from evidstat.evidence import Evidence
from evidstat.io.limits import Limits
from evidstat.io.trials import Trials
from evidstat.models.methods import Method, methods_for
from evidstat.report.progress import as_progress
from evidstat.results.base import with_notices
from evidstat.results.calibration import CalibrateResult
from evidstat.validation.held_out.cross_fitting import (
    FoldFit,
    ScoreFitter,
    Split,
    cross_fit,
    in_trial_order,
)
from evidstat.validation.performance import Estimate, measure_some
from evidstat.validation.progress import tracked
from evidstat.validation.questions.across import CONDITIONAL, NO_COST, POOLED, Across
from evidstat.workflows.options import CalibrateOptions

_MOST_CONDITIONS = 20
_LEAST_ROWS = 2  # of each class, in each fit


def conditions_of(trials: Trials, limits: Limits) -> tuple[IntArray, list[str]]:
    """Each trial's condition, and their names."""
    assert trials.roles.across is not None
    cell, names = trials.cells([trials.roles.across], "`--across`", limits)
    if len(names) > _MOST_CONDITIONS:
        raise InputError(
            f"`--across` takes at most {_MOST_CONDITIONS} conditions, and {quoted(trials.roles.across)} has "
            f"{len(names)}.",
            "Give it a coarser column.",
            option="across",
        )
    return cell, names


def check_across(trials: Trials, judged: Trials, limits: Limits) -> None:
    """Refuse, before any long fit, a column that has nothing to carry over to."""
    (cell, names), (_, others) = conditions_of(trials, limits), conditions_of(judged, limits)
    is_whole = [
        class_counts(trials.codes[cell == k], len(trials.classes)).all() for k in range(len(names))
    ]
    if len({*names, *others}) < 2 or not any(is_whole):
        raise InputError(
            "`--across` needs two conditions or more, with trials of every class. "
            f"{quoted(trials.roles.across)} has {listed(names)}.",
            "For a condition of one class, such as an attack, use `--by`.",
            option="across",
        )


def with_across(
    result: CalibrateResult,
    trials: Trials,
    fitter: ScoreFitter,
    method: Method,
    splits: Sequence[Split],
    options: CalibrateOptions,
) -> CalibrateResult:
    """Every fit keeps the folds of the validation, so none has seen a source that it is judged on."""
    judged, whole, limits = result.trials, result.methods[result.method], options.reading().limits
    cell, names = conditions_of(trials, limits)
    judged_cell, judged_names = conditions_of(judged, limits)
    cell, codes, column = cell[trials.sorted_rows], fitter.rows.codes, str(trials.roles.across)

    def held_out(fitter: ScoreFitter, method: Method, splits: Sequence[Split]) -> Evidence:
        parts = cross_fit(
            fitter, [method], splits, _log_likelihoods, options.jobs, as_progress(False)
        )[0]
        return Evidence.from_log_likelihoods(
            in_trial_order(parts[method.name], splits), judged.classes
        )

    evidence: dict[str, Evidence | None] = {}
    for k, name in tracked(
        enumerate(names), len(names), "Fitting each condition", as_progress(options.progress)
    ):
        rows = [np.arange(len(codes))[split.train] for split in splits]
        own = [
            replace(split, train=train[cell[train] == k])
            for split, train in zip(splits, rows, strict=True)
        ]
        least = min(class_counts(codes[split.train], len(trials.classes)).min() for split in own)
        evidence[name] = held_out(fitter, method, own) if least >= _LEAST_ROWS else None
    evidence[POOLED] = whole.evidence
    if any(found is not None for found in list(evidence.values())[:-1]):
        condition = (Condition(column, tuple(names)),)
        known = np.array([names.index(name) if name in names else np.nan for name in judged_names])[
            judged_cell
        ]
        given = replace(fitter.rows, covariates=Covariates(condition, cell[:, None].astype(float)))
        told = [
            replace(split, covariates=Covariates(condition, known[split.test, None]))
            for split in splits
        ]
        evidence[CONDITIONAL] = held_out(
            replace(fitter, rows=given), methods_for(False)["conditional"], told
        )

    def cost(found: Evidence | None, condition: int) -> Estimate:
        rows = np.flatnonzero(
            (judged_cell == condition)
            & np.isin(judged.codes, [judged.classes.index(c) for c in whole.pair])
        )
        if found is None or len(np.unique(judged.codes[rows])) < 2:
            return NO_COST
        sample = replace(whole.sample, evidence=found)[rows].of_pair(whole.pair)[0]
        sources = judged.sources and judged.sources[rows]
        return measure_some(sample, sources, whole.performance.setting, ["cllr"]).estimates["cllr"][
            0
        ]

    costs = {
        fit: {name: cost(found, k) for k, name in enumerate(judged_names)}
        for fit, found in evidence.items()
    }
    across, notices = Across(column, costs), list[Notice]()
    if lacking := [name for name, found in evidence.items() if found is None]:
        text = (
            f"Nothing was fitted in {listed(lacking)} alone, since a fold there has too few trials of some "
            "class."
        )
        notices.append(note("across-unfitted", text))
    methods = result.methods | {result.method: replace(whole, across=across)}
    return with_notices(replace(result, methods=methods), [*notices, *across.notices()])


def _log_likelihoods(fit: FoldFit) -> tuple[FloatArray, list[Notice]]:
    model = fit.estimator
    return model.evidence_of_inputs(model.inputs_(fit.scores), fit.covariates).log_likelihoods, []
