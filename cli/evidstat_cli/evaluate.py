"""evidstat evaluate"""

from typing import Any

import click

import evidstat
from evidstat_cli import options
from evidstat_cli.output import run_and_report
from evidstat_cli.topics import ByTopic


@click.command(cls=ByTopic, short_help="Judge values that already claim to be LRs or likelihoods.")
@click.argument("scores", nargs=-1)
@options.reading("columns", "classes", "systems")
@click.option(
    "--negate",
    metavar="NAME",
    multiple=True,
    help="Lower values of this score or system favour the target. Repeatable.",
)
@click.option(
    "--nontarget",
    metavar="LABEL[=WEIGHT]",
    multiple=True,
    help="A class to weigh the target against; others are left out. Repeatable.",
)
@click.option(
    "--model", metavar="FILE", help="Judge this saved model on the scores, and check for drift."
)
@options.measuring
@click.option(
    "--at-false-alarm",
    metavar="RATE",
    type=float,
    multiple=True,
    help="Give the miss rate and the threshold there. Repeatable.",
)
@click.option(
    "--asv-rates",
    metavar="MISS,FA,SPOOF",
    help="For the t-DCF: a speaker system's rates of misses, false alarms and spoofs accepted.",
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
    set of trials: the costs are exact, but there are no intervals, bounds, checks, conditions, weights,
    thresholds or empirical EER.
    """
    run_and_report(evidstat.evaluate, scores, settings)
