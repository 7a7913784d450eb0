"""`apply`: evidence for new trials, from a saved model."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from evidstat.casework.cases import WeighedCases
from evidstat.casework.file.saving import given_model
from evidstat.casework.frozen import FrozenModel
from evidstat.casework.later_check import LaterCheck
from evidstat.casework.raised_flags import RaisedFlags, checked_reasons, withholding_codes
from evidstat.core.arrays import LN10
from evidstat.core.errors import InputError
from evidstat.core.notices import Notice, note, warn
from evidstat.io.writing import write_atomically
from evidstat.models.ordinal.base import OrderedModel
from evidstat.report.files.spreadsheet import csv_file
from evidstat.results.application import ApplyResult
from evidstat.workflows.apply import columns
from evidstat.workflows.apply.cases import Cases, read_cases
from evidstat.workflows.apply.reports import case_id_notices, report_cases
from evidstat.workflows.apply.submission import submit
from evidstat.workflows.apply.wording import weighed_cases, wording_notices, wording_of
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
        of two classes too. An ordinal model also gives its probabilities and its set.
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
    if options.report is not None:
        count, limits = len(given.frame), options.reading().limits
        limits.check("case_reports", count, f"--report would write {count} reports")
    cases = given.weighed(frozen, wording.sides if wording else None, options.unbounded)
    cases, weighed = replace(cases, later_check=check), []
    flags = RaisedFlags.on(cases, overruled=withholding_codes() if frozen.ordered else reasons)

    notices = [*given.notices, *flags.notices(given.described), *_bounds_notices(cases, given)]
    added = {} if frozen.two_classes else columns.by_class(flags)
    if isinstance(estimator, OrderedModel):
        alpha = (frozen.alpha or 0.1) if options.alpha is None else options.alpha
        sets, shortage = columns.ordinal(estimator, cases.evidence, alpha)
        added, notices = sets | added, shortage + notices
    if wording:
        weighed = weighed_cases(flags, reasons, options.interval)
        notices += wording_notices(frozen, wording, options)
        added |= columns.likelihood_ratios(flags, weighed, wording)
        if options.report is not None:
            notices += case_id_notices(given, wording.about)
            report_cases(options, wording, given, cases, weighed)
    if estimator.conditions_:
        added["condition_unseen"] = cases.pooled()
    if prior is not None:
        added |= columns.posteriors(cases, prior)
    if given.raw_llr is not None:
        added["raw_log10_lr"] = given.raw_llr / LN10
    if not frozen.ordered:
        added["withheld"] = flags.withheld()
    for code in reasons.keys() - {flag.code for flag in flags.rows if flag.withholds}:
        notices.append(
            note("nothing-overruled", f"No case is withheld as {code}, so none was overruled.")
        )
    frame, renamed = columns.joined(given.frame, added)
    return ApplyResult(frame, (*notices, *renamed), weighed)


def _bounds_notices(cases: WeighedCases, given: Cases) -> Iterator[Notice]:
    """The columns by class are not bounded, so say where the data do not support them."""
    frozen, beyond = cases.model, cases.within_bounds.beyond_bounds
    if frozen.bounds_log10 is None and not frozen.ordered:
        text = (
            "This model has no bounds, since format version 1 held none for more than two classes."
        )
        yield note("no-bounds", text, "For beyond_bounds, run 'evidstat calibrate --save' again.")
    if beyond.any() and not frozen.two_classes:
        text = (
            f"Beyond the bounds: {given.described(beyond)}. Their ll_, ilr_ and posterior_ columns"
        )
        advice = "" if cases.sides else "--target gives a bounded LR."
        yield note("beyond-bounds", f"{text} say more than the data support.", advice)
