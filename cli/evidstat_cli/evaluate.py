"""evidstat evaluate"""

from typing import Any

import click

import evidstat
from evidstat_cli import options
from evidstat_cli.output import run_and_report


@click.command(short_help="Judge values that already claim to be LRs or likelihoods.")
@click.argument("scores", nargs=-1)
@options.reading("columns", "classes")
@click.option(
    "--model", metavar="FILE", help="Judge this saved model on the scores, and check for drift."
)
@options.measuring
@click.option(
    "--p-target",
    metavar="P",
    type=float,
    multiple=True,
    help="A prior for the DCF. Repeatable; by default 0.01, or 0.5 for Cavg.",
)
@click.option("--c-miss", metavar="C", type=float, help="The cost of a miss; by default 1.")
@click.option("--c-fa", metavar="C", type=float, help="The cost of a false alarm; by default 1.")
@click.option(
    "--preset", metavar="NAME", help="Operating points: sre08, sre10, sre21 or asvspoof5."
)
@options.seed
@click.option("--stream", is_flag=True, help="Stream even one file, for trials past memory.")
@click.option("--scheduler", metavar="ADDRESS", help="Stream on this Dask cluster.")
@options.verbal_scale
@options.reading("parsing")
@options.report
def evaluate(scores: tuple[str, ...], **settings: Any) -> None:
    """Measure the likelihood ratios, or the class likelihoods, in SCORES. Nothing is fitted.

    With two classes, each score column is a system. Several files, or a folder, are streamed as one
    set of trials: the costs are exact, but there are no intervals, bounds, checks or conditions.
    """
    run_and_report(evidstat.evaluate, scores, settings)
