"""The commands. Each makes one call of the library, and prints what it returns."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

import evidstat
from evidstat.core.errors import counted, refuse_empty_path
from evidstat.core.option_markup import as_key, shell_word, worded
from evidstat.io.reading import short_name
from evidstat.workflows import options as declared
from evidstat_cli.flags import Flag, subcommand
from evidstat_cli.output import show, tell, tell_notices

JSON = Flag(["--json", "as_json"], is_flag=True, help="Print JSON in place of the summary.")
NO_REPORT = Flag(["--no-report"], is_flag=True, help="Write no report folder.")
DETAILS = Flag(["--details"], everyday=True, is_flag=True, help="Print the long summary.")
reporting = partial(subcommand, switches=[DETAILS, NO_REPORT, JSON])


@reporting(declared.CalibrateOptions, "Fit and compare calibrations on held-out trials.")
def calibrate(options: declared.CalibrateOptions, **switches: bool) -> None:
    """Example: evidstat calibrate scores.csv --save model.json

    Turn the labelled SCORES into likelihood ratios by several methods, and compare those on
    held-out trials. SCORES is text, a workbook or Parquet.

    \b
    Cllr   The cost of the LRs, in bits. 0 is perfect, and lower is better.
    cda    Compositional discriminant analysis: LDA after an invertible network.
    blend  The evidence of several methods, weighted and added.
    """
    _run_and_report(evidstat.calibrate, options, **switches)


@reporting(declared.EvaluateOptions, "Judge values that claim to be LRs or likelihoods.")
def evaluate(options: declared.EvaluateOptions, **switches: bool) -> None:
    """Example: evidstat evaluate scores.csv --scale log10

    Measure the likelihood ratios, or the class likelihoods, in SCORES. Nothing is fitted. With
    two classes, each score column is a system. Several files, or a folder, are streamed as one set
    of trials, which gives exact costs but no intervals.

    Cllr is the cost of the LRs, in bits. 0 is perfect, and lower is better. Cllr-min is what perfect
    calibration would leave.
    """
    _run_and_report(evidstat.evaluate, options, **switches)


@reporting(declared.CompareOptions, "Validated LRs from replicate measurements.")
def compare(options: declared.CompareOptions, **switches: bool) -> None:
    """Example: evidstat compare panes.csv --source item --save glass.json

    Turn MEASUREMENTS, a row for each replicate, into validated likelihood ratios for one source
    against two. Unless --recovered is given, the first half of each source's rows is compared with
    the second half of every source.

    Cllr is the cost of the LRs, in bits. 0 is perfect, and lower is better.
    """
    _run_and_report(evidstat.compare, options, **switches)


@subcommand(
    declared.OrdinalOptions,
    "Predictions and conformal sets for ordered classes.",
    [NO_REPORT, JSON],
)
def ordinal(options: declared.OrdinalOptions, **switches: bool) -> None:
    """Compare COPOC, a softmax network and proportional odds on the ordered classes of DATA."""
    _run_and_report(evidstat.ordinal, options, details=True, **switches)


@subcommand(declared.ApplyOptions, "Evidence for new trials, from a saved model.")
def apply(options: declared.ApplyOptions) -> None:
    """Print the rows of SCORES as CSV, with the evidence that MODEL gives each. A model from
    'evidstat compare' takes --control and --recovered in place of SCORES.
    """
    from evidstat.report.formats.csv import csv_text
    from evidstat.workflows.apply import apply_model

    result = apply_model(options)
    for notice in result.notices:
        tell(f"{notice.level.capitalize()}: {notice.text}")
    if options.report:
        tell(f"Wrote {counted(len(result.case.reported), 'case report')} to {options.report}")
    if options.bundle:
        tell(f"Wrote the bundle to {options.bundle}")
    if options.out is None and options.submit is None:
        show(csv_text(result.frame))


@subcommand(declared.WeighOptions, "Report the findings of a case file, and add them up.", [JSON])
def weigh(options: declared.WeighOptions, as_json: bool) -> None:
    """Example: evidstat weigh case.toml --report report.docx

    Weigh each finding of CASE. If it has the court's propositions, answer those under the
    examiner's assumptions. 'evidstat example case.toml' writes one to start from.
    """
    from evidstat.workflows.weigh.case_file import OPTIONS

    result = evidstat.weigh(**options.keywords())
    for notice in result.notices:
        offered = notice.offering_only({declared.flag for declared in OPTIONS.values()})
        tell(f"{notice.level.capitalize()}: {worded(offered.message, as_key)}")
    show(f"{result.to_json() if as_json else result.summary(notes=False)}\n")
    for what, path in (("report", options.report), ("bundle", options.bundle)):
        if path:
            tell(f"Wrote the {what} to {path}")


@subcommand(declared.VerifyOptions, "Check a bundle's files, and recompute its results.", [JSON])
def verify(options: declared.VerifyOptions, as_json: bool) -> None:
    """Example: evidstat verify case.zip

    The status is 0 if the hashes and every stated result of BUNDLE agree, and 1 if not.
    """
    result = evidstat.verify(**options.keywords())
    show(f"{result.to_json() if as_json else result.summary()}\n")
    if not result.passed:
        raise click.exceptions.Exit(1)


@subcommand(declared.InspectOptions, "Show how a table is read, or a saved model.", [JSON])
def inspect(options: declared.InspectOptions, as_json: bool) -> None:
    """Show the layout of FILE, the role of each column and the classes. Nothing is computed. The
    options are those of 'evaluate' and 'calibrate', so that you can try them here first. FILE may
    also be a saved model.
    """
    found = evidstat.inspect(**options.keywords())
    tell_notices(found.notices)
    show(f"{found.to_json() if as_json else found.summary(notes=False)}\n")
    if found.undecided:
        raise found.undecided


@click.command(short_help="Do all this in a browser, on this computer.")
@click.argument("folder", required=False, type=click.Path(file_okay=False))
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="By default, any free one.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def app(folder: str | None, port: int, no_browser: bool) -> None:
    """Serve the pages to this computer alone, and open them. FOLDER keeps the laboratory's inputs,
    validations, models and cases. By default it is evidstat-laboratory in your home folder.
    """
    from evidstat.app.server import USUAL_FOLDER, serve

    def announce(address: str) -> None:
        show(f"{address}\n")
        tell(
            f"The records are in {folder or USUAL_FOLDER}. To stop, use Quit on the page, or Ctrl-C."
        )

    refuse_empty_path(folder, "FOLDER")
    serve(Path(folder or USUAL_FOLDER), port, not no_browser, announce)


def _run_and_report(
    function: Callable[..., Any],
    options: declared.ReportOptions,
    details: bool,
    as_json: bool,
    no_report: bool,
) -> None:
    from evidstat.report.content.short_summaries import main_notices, short_summary
    from evidstat.workflows.steps.outputs import saving_noted

    if no_report and options.out:
        raise click.UsageError("--out and --no-report contradict each other.")
    out = None if no_report else options.out or str(Path("reports") / _stem(options))
    with saving_noted(options):
        result = function(**replace(options, out=out, progress=True).keywords())
        tell_notices(result.notices if details or as_json else main_notices(result))
        report = f"Report: {Path(out, f'report.{options.formats.suffixes[0]}')}" if out else ""
        if as_json and report:
            tell(report)
        if as_json:
            lines = [result.to_json()]
        elif details:
            lines = [str(result.summary(notes=False)), report]
        else:
            lines = [str(short_summary(result)), report, f"Next: {_next_step(options, result)}"]
        show("\n".join(filter(None, lines)) + "\n")
    if not result.passed:
        raise click.exceptions.Exit(1)


def _next_step(options: declared.ReportOptions, result: Any) -> str:
    more = "--details prints more."
    if not result.passed or not isinstance(options, declared.FittingOptions):
        return more
    if options.save is None:
        return f"--save model.json keeps it; {more}"
    measured = isinstance(options, declared.CompareOptions)
    cases = "--control FILE --recovered FILE" if measured else "CASES"
    return f"evidstat apply {shell_word(str(options.save))} {cases}"


def _stem(options: declared.ReportOptions) -> str:
    """The name of the default report folder: that of the systems, or else of the first input."""
    name = "-".join(options.reading().systems) or next(iter(options.input_paths()), "-")
    return "stdin" if name == "-" else short_name(name).strip(".") or "scores"
