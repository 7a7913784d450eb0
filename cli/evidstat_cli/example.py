"""evidstat example"""

from pathlib import Path

import click

from evidstat_cli import options
from evidstat_cli.output import show, tell


@click.command(short_help="Write a simulated score file, or a file of wording to edit.")
@click.argument("file", default="scores.csv")
@options.force
def example(file: str, force: bool) -> None:
    """Write simulated speaker trials to FILE: by default scores.csv, or stdout for -.

    If the name ends in .toml, write the English wording instead, to edit and pass to --about.
    """
    from evidstat.casework.about import english_file
    from evidstat.io.writing import write_atomically
    from evidstat.workflows.example import example_csv

    if file == "-":
        show(example_csv(), "utf-8")
    elif Path(file).suffix.lower() == ".toml":
        write_atomically(Path(file), english_file().encode(), force)
        tell(f"Wrote the English wording to {file}. Edit it, and pass it with --about {file}")
    else:
        write_atomically(Path(file), example_csv().encode(), force)
        tell(f"Wrote simulated speaker trials to {file}. Next: evidstat calibrate {file}")
