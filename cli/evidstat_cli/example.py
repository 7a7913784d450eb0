"""evidstat example"""

from pathlib import Path

import click

from evidstat_cli import options
from evidstat_cli.output import show, tell


@click.command(short_help="Write simulated scores or measurements, or a file of wording to edit.")
@click.argument("file", required=False)
@click.option("--measurements", is_flag=True, help="Write measurements of glass, for 'compare'.")
@options.force
def example(file: str | None, measurements: bool, force: bool) -> None:
    """Write simulated speaker trials to FILE: by default scores.csv, or stdout for -.

    If the name ends in .toml, write the English wording instead, to edit and pass to --about.
    """
    from evidstat.casework.wording.about import english_file
    from evidstat.io.writing import write_atomically
    from evidstat.workflows.example import example_csv, measurements_csv

    file = file or ("measurements.csv" if measurements else "scores.csv")
    if measurements:
        text = measurements_csv()
        said = f"simulated measurements to {file}. Next: evidstat compare {file} --transform log10"
    elif Path(file).suffix.lower() == ".toml":
        text = english_file()
        said = f"the English wording to {file}. Edit it, and pass it with --about {file}"
    else:
        text = example_csv()
        said = f"simulated speaker trials to {file}. Next: evidstat calibrate {file}"
    if file == "-":
        show(text, "utf-8")
    else:
        write_atomically(Path(file), text.encode(), force)
        tell(f"Wrote {said}")
