"""evidstat ordinal"""

from typing import Any

import click

import evidstat
from evidstat_cli import options
from evidstat_cli.output import run_and_report
from evidstat_cli.topics import ByTopic


@click.command(
    cls=ByTopic, short_help="Unimodal predictions and conformal sets for ordered classes."
)
@click.argument("data")
@options.reading("columns")
@click.option(
    "--order", metavar="LIST", help="The levels from lowest to highest, unless they are numbers."
)
@click.option(
    "--alpha", metavar="A", default=0.1, help="The share of sets that may miss the true level."
)
@click.option(
    "--conformal", type=click.Choice(["lac", "aps"]), default="lac", help="The conformal score."
)
@click.option("--per-class", is_flag=True, help="Aim at the coverage within every level.")
@click.option(
    "--methods", metavar="LIST", default="copoc,softmax,polr", help="The methods to compare."
)
@options.fitting
@options.jobs
@options.reading("parsing")
@options.report
def ordinal(data: str, **settings: Any) -> None:
    """Compare COPOC, a softmax network and proportional odds on the ordered classes of DATA."""
    run_and_report(evidstat.ordinal, data, settings)
