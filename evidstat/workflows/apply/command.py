"""`apply`: evidence for new trials, from a saved model."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from evidstat.case.comparisons import Comparisons
from evidstat.case.flags import WITHOUT_LR
from evidstat.case.withholding import RaisedFlags, checked_reasons, withholding_codes
from evidstat.core.errors import InputError
from evidstat.core.notices import Notice, note, warn
from evidstat.frozen.file.saving import given_model
from evidstat.frozen.later_check import LaterCheck
from evidstat.frozen.model import FrozenModel
from evidstat.io.writing import write_atomically
from evidstat.models.ordinal.base import OrderedModel
from evidstat.report.files.spreadsheet import csv_file
from evidstat.results.application import ApplyResult
from evidstat.workflows.apply import columns
from evidstat.workflows.apply.answers import Answers
from evidstat.workflows.apply.cases import Cases, read_cases
from evidstat.workflows.apply.questions import Questions
from evidstat.workflows.apply.reports import case_id_notices, report_cases
from evidstat.workflows.apply.submission import submit
from evidstat.workflows.apply.wording import wording_notices, wording_of
from evidstat.workflows.options import ApplyOptions
from evidstat.workflows.steps.command import command
from evidstat.workflows.steps.outputs import check_new_file


@command(ApplyOptions)
def apply(options: ApplyOptions) -> pd.DataFrame:
    """Give new trials their evidence from a frozen model. No labels are needed.

    The keywords are the options of ``evidstat apply``.

    {parameters}

    Returns
    -------
    data frame
        The columns of `data`, and then each row's evidence. Two classes give `log10_lr`, `bounded`,
        `out_of_range`, `statement` and `withheld`, whose codes say why a row's LR must not be reported.
        More give the ilr coordinates, the log-likelihoods and `beyond_bounds`, and with a `target` those
        of two classes too. An ordinal model also gives its probabilities and its set. A case of several
        comparisons has the rows and the further columns that docs/whole-case.md describes.
    """
    result = apply_model(options)
    warn(result.notices, stacklevel=3)
    return result.frame


def apply_model(options: ApplyOptions) -> ApplyResult:
    """`apply`, with its notices as data."""
    if options.out is not None:
        taken = [*options.input_paths(), *([str(options.submit)] if options.submit else [])]
        check_new_file(Path(options.out), "out", taken, options.force)
    frozen = given_model(options.model, options.reading().limits)
    if options.submit is None:
        result = _weigh(frozen, options)
    else:
        result = submit(frozen, options, Path(options.submit))
    if options.out is not None:
        write_atomically(Path(options.out), csv_file(result.frame).encode(), options.force)
    return result


def _weigh(frozen: FrozenModel, options: ApplyOptions) -> ApplyResult:
    estimator, wording = frozen.estimator, wording_of(frozen, options)
    if options.alpha is not None and not frozen.ordered:
        cause = "--alpha is for ordinal models, and this is not one."
        raise InputError(cause, "Leave it out.", option="alpha")
    prior = None if options.prior is None else columns.as_prior(options.prior, estimator)
    reasons = checked_reasons(options.despite)
    check = None if options.checked is None else LaterCheck.read(options.checked, frozen.sha256)
    given = read_cases(frozen, options)
    questions = Questions.of(given, options)
    if options.report is not None:
        count, limits = len(questions.cases), options.reading().limits
        limits.check("case_reports", count, f"--report would write {count} reports")
    cases = given.weighed(frozen, wording.sides if wording else None, options.unbounded)
    cases = replace(cases, later_check=check)
    flags = RaisedFlags.on(cases, overruled=withholding_codes() if frozen.ordered else reasons)
    answers = Answers.of(questions, flags, wording, options, reasons) if wording else None

    notices = [*given.notices, *(answers.notices() if answers else flags.notices(given.described))]
    frame, added, reports = given.frame, columns.Columns(), 0
    if not (frozen.two_classes or questions.within):
        added = columns.by_class(flags)
    notices += _bounds_notices(cases, given, has_class_columns=bool(added))
    if isinstance(estimator, OrderedModel):
        alpha = (frozen.alpha or 0.1) if options.alpha is None else options.alpha
        sets, shortage = columns.ordinal(estimator, cases.evidence, alpha)
        added, notices = sets | added, shortage + notices
    if answers:
        frame, ratios = columns.of_answers(answers)
        added |= ratios
        notices += wording_notices(frozen, answers.words.wording, options, answers.is_whole)
        if options.report is not None:
            notices += case_id_notices(given, answers.words.about)
            reports = report_cases(options, answers)
    if estimator.conditions_:
        pooled = cases.pooled()
        added["condition_unseen"] = questions.within.any(pooled) if questions.within else pooled
    if prior is not None:
        added |= columns.posteriors(answers.rows.flags if answers else flags, prior)
    if not frozen.ordered:
        added["withheld"] = added.pop("withheld") if answers else flags.withheld()
    for code in reasons.keys() - {flag.code for flag in flags.rows if flag.withholds}:
        notices.append(
            note("nothing-overruled", f"No case is withheld as {code}, so none was overruled.")
        )
    added = (
        columns.blank_without_lr(added) if any(flag in flags.rows for flag in WITHOUT_LR) else added
    )
    frame, renamed = columns.joined(frame, added)
    return ApplyResult(
        frame, (*notices, *renamed), answers.rows.weighed if answers else (), reports
    )


def _bounds_notices(cases: Comparisons, given: Cases, has_class_columns: bool) -> Iterator[Notice]:
    """The columns by class are not bounded, so say where the data do not support them."""
    frozen, beyond = cases.model, cases.within_bounds.beyond_bounds
    if frozen.bounds_log10 is None and not frozen.ordered:
        text = (
            "This model has no bounds, since format version 1 held none for more than two classes."
        )
        yield note("no-bounds", text, "For beyond_bounds, run 'evidstat calibrate --save' again.")
    if beyond.any() and has_class_columns:
        text = (
            f"Beyond the bounds: {given.described(beyond)}. Their ll_, ilr_ and posterior_ columns"
        )
        advice = "" if cases.sides else "--target gives a bounded LR."
        yield note("beyond-bounds", f"{text} say more than the data support.", advice)
