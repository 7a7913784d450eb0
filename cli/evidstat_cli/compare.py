"""evidstat compare"""

from typing import Any

import click

import evidstat
from evidstat_cli import options
from evidstat_cli.output import run_and_report
from evidstat_cli.topics import ByTopic


@click.command(cls=ByTopic, short_help="Validated LRs from replicate measurements.")
@click.argument("measurements")
@click.option("--source", metavar="COL", help="The item or person that a row was measured on.")
@click.option("--sample", metavar="COL", help="The fragment or recording, whose rows are averaged.")
@click.option(
    "--feature",
    metavar="COL",
    multiple=True,
    help="A measured column; by default all numbers but ids. Repeatable.",
)
@click.option(
    "--transform",
    type=click.Choice(["log10", "ilr"]),
    help="For concentrations, or for closed compositions.",
)
@click.option(
    "--recovered", metavar="FILE", help="A second set of measurements of the same sources."
)
@click.option("--background", metavar="FILE", help="Other sources, to fit the two-level models to.")
@options.judging
@click.option(
    "--methods", metavar="LIST", default="normal,kernel,mixture", help="The models to compare."
)
@options.fitting
@options.verbal_scale
@options.reading("parsing")
@options.report
def compare(measurements: str, **settings: Any) -> None:
    """Turn replicate MEASUREMENTS into likelihood ratios for one source against two, and validate those.

    MEASUREMENTS is a table with a row for each replicate. The first half of each source's rows is
    compared with the second half of every source, unless --recovered is given.
    """
    run_and_report(evidstat.compare, measurements, settings)
