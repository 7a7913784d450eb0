"""evidstat calibrate"""

from typing import Any

import click

import evidstat
from evidstat_cli import options
from evidstat_cli.output import run_and_report
from evidstat_cli.topics import ByTopic


@click.command(cls=ByTopic, short_help="Fit and compare calibrations on held-out trials.")
@click.argument("scores", required=False)
@options.reading("columns", "classes", "systems")
@options.measuring
@click.option(
    "--methods",
    metavar="LIST",
    default="lda,qda,logistic,cda,blend",
    help="Also spline and, for two classes and one score, pav, kde and bigaussian.",
)
@click.option(
    "--condition",
    metavar="COL",
    multiple=True,
    help="Side information that the method 'conditional' may follow. Repeatable.",
)
@click.option("--test", metavar="FILE", help="Score these trials in place of cross-validating.")
@click.option(
    "--test-system",
    "test_systems",
    metavar="NAME=FILE",
    multiple=True,
    callback=options.pairs,
    help="One system's test scores, in place of --test. Repeatable.",
)
@click.option("--test-key", metavar="FILE", help="The key of the test trials.")
@options.fitting
@options.jobs
@options.verbal_scale
@options.reading("parsing")
@options.report
def calibrate(scores: str | None, **settings: Any) -> None:
    """Turn the labelled SCORES into likelihood ratios by several methods, and compare those.

    SCORES is a table: CSV or other text, JSON Lines, a workbook or Parquet; - is standard input.
    The label, score and source columns are detected, and the summary says what was assumed.
    """
    run_and_report(evidstat.calibrate, scores, settings)
