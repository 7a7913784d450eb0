"""evidstat inspect"""

from typing import Any

import click

import evidstat
from evidstat_cli import options
from evidstat_cli.output import show, tell_notices, with_sources
from evidstat_cli.topics import ByTopic


@click.command(cls=ByTopic, short_help="Show how a table would be read, or what a model holds.")
@click.argument("file", required=False)
@options.reading("columns", "classes", "systems")
@options.by
@options.reading("parsing")
@options.as_json
def inspect(file: str | None, as_json: bool, **settings: Any) -> None:
    """Show the layout of FILE, the role of each column and the classes. Nothing is computed.

    The options are those of 'evaluate' and 'calibrate', so that you can try them here first. FILE
    may also be a saved model.
    """
    found = evidstat.inspect(file, **with_sources(settings))
    tell_notices(found)
    show(f"{found.to_json() if as_json else found.summary(notes=False)}\n")
