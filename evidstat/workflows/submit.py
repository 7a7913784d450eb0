"""``apply --submit``: the input again, with calibrated values in place of its scores."""

from pathlib import Path

import numpy as np
from scipy.special import expit

from evidstat.case.case import Case
from evidstat.case.comparison_lrs import Comparisons
from evidstat.case.flag_rules import FLAGS
from evidstat.case.result import CaseResult
from evidstat.case.withholding import RaisedFlags
from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError, Place, counted, quoted
from evidstat.core.notices import Notice, note
from evidstat.frozen.model import FrozenModel
from evidstat.io.roles.scores import class_columns
from evidstat.io.submission import file_content
from evidstat.io.writing import write_atomically
from evidstat.metrics.campaigns import TAKE_PROBABILITIES, UNANSWERED
from evidstat.workflows.cases.score_rows import ScoreRows, as_frame, read_score_rows
from evidstat.workflows.cases.wording import campaign_of, sides_of
from evidstat.workflows.options import ApplyOptions
from evidstat.workflows.steps.outputs import check_new_file


def _check(frozen: FrozenModel, options: ApplyOptions, path: Path) -> None:
    if frozen.ordered or frozen.takes != "scores":
        cause = "`--submit` is for a model of scores from `evidstat calibrate`."
        raise InputError(cause, "Leave it out.", option="submit")
    for_cases = {
        "report": options.report, "bundle": options.bundle,
        "interval": options.interval, "prior": options.prior is not None,
        "alpha": options.alpha is not None, "hp": options.hp, "hd": options.hd,
        "verbal_scale": options.verbal_scale, "about": options.about is not None,
        "despite": options.despite, "checked": options.checked,
        "combine": options.combine, "search": options.search,
    }  # fmt: skip
    cause = "A submission holds only LLRs, so it cannot take {flag}."
    options.refuse_given(for_cases, cause, "Run them apart.")
    check_new_file(path, "submit", options.input_paths(), options.force)


def _llrs(rows: ScoreRows, comparisons: Comparisons) -> FloatArray:
    if (infinite := np.isinf(comparisons.inputs).any(axis=1)).any():  # as a probability of 1 is
        line = int(rows.places.lines[infinite.argmax()])
        place = Place(rows.files[0].name, line, unit=rows.places.unit)
        cause = "the score is infinite on the model's scale, so it has no unbounded LR."
        raise InputError(cause, "Give it a finite value.", place)
    return np.where(comparisons.unseen() | rows.failed, 0, comparisons.llr)


def _probabilities(rows: ScoreRows, comparisons: Comparisons) -> FloatArray:
    """The posterior at equal priors. A problem of PAN that was left unanswered stays so."""
    posterior = expit(np.where(comparisons.unseen() | rows.failed, 0, comparisons.llr))
    table = rows.layout.table
    if (
        table.layout == "pan"
        and (answers := table.columns[rows.layout.scores[0]].numbers) is not None
    ):
        posterior[answers == UNANSWERED] = UNANSWERED
    return posterior


def submit(frozen: FrozenModel, options: ApplyOptions, path: Path) -> CaseResult:
    """Write the file. A score for each class stays so, unless two sides are named."""
    _check(frozen, options, path)
    rows = read_score_rows(frozen, options)
    names = frozen.estimator.inputs_.names
    campaign = campaign_of(frozen, options)
    about_layout: list[Notice] = []
    if not rows.layout.scores:
        raise InputError(
            "All the model's scores are from `--lookup`, so the input has none to replace.",
            option="lookup",
        )
    by_class = (
        list(names)
        if frozen.option("classes")
        else class_columns(names, list(map(str, frozen.classes)))
    )
    is_named = any(group not in (None, ()) for group in (options.target, options.nontarget))
    is_named = is_named or bool(campaign and campaign.submissions)
    if by_class and len(rows.layout.scores) == len(names) > 1 and not is_named:
        comparisons = rows.comparisons(frozen, None, unbounded=True)
        what = "unbounded natural log-likelihoods"
        columns = [rows.layout.scores[names.index(name)] for name in by_class]
        logs = np.where(rows.failed, 0.0, comparisons.evidence.log_likelihoods.T)
        table = rows.layout.with_columns(dict(zip(columns, logs, strict=True)))
    else:
        comparisons = rows.comparisons(frozen, sides_of(frozen, options), unbounded=True)
        as_probabilities = rows.layout.table.layout in TAKE_PROBABILITIES
        values = _probabilities(rows, comparisons) if as_probabilities else _llrs(rows, comparisons)
        is_rejected = (options.failures or frozen.reading.failures) == "reject"
        if is_rejected:
            values = np.where(
                rows.failed, 0 if as_probabilities else min(values.min(), 0) - 1, values
            )
        is_countermeasure = frozen.target_class() == "bonafide"
        table, name, about_layout = rows.layout.submission(values, campaign, is_countermeasure)
        what = (
            "probabilities, at equal priors," if as_probabilities else "unbounded natural-log LRs"
        )
        what += f" of {comparisons.sides}{f' in {quoted(name)}' if table.headed else ''}"
    write_atomically(path, file_content(table, path), options.force)
    wrote = f"Wrote {counted(len(table), 'row')} to {path}, with {what}."
    wrote += f" The preset is {campaign.name}." if campaign else ""
    if np.any(rows.failed):
        wrote += " A comparison that failed has an LR of 1 or, if failures are rejected, the lowest of all."
    doubts = RaisedFlags.on(comparisons, overruled=[flag.code for flag in FLAGS]).notices(
        rows.places.described
    )
    notices = [*rows.notices, *doubts, *about_layout, note("submitted", wrote)]
    return CaseResult(Case(comparisons, rows.places, rows.frame), as_frame(table), notices)
