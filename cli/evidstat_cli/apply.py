"""evidstat apply"""

import warnings
from pathlib import Path
from typing import Any

import click

import evidstat
from evidstat.core.errors import InputError, counted
from evidstat.core.notices import EvidstatWarning
from evidstat_cli import options
from evidstat_cli.output import show, tell
from evidstat_cli.topics import ByTopic


@click.command(cls=ByTopic, short_help="Evidence for new trials, from a saved model.")
@click.argument("model")
@click.argument("scores", required=False)
@click.option(
    "--control", metavar="FILE", help="For a model from 'compare': the known item's replicates."
)
@click.option("--recovered", metavar="FILE", help="Those of the questioned item, likewise.")
@options.reading("systems")
@click.option(
    "--score",
    metavar="COL",
    multiple=True,
    help="The scores, in the model's order, if their names differ.",
)
@click.option(
    "--target",
    metavar="LABEL[=WEIGHT]",
    multiple=True,
    help="A class in the numerator; by default the saved one. Repeatable.",
)
@click.option(
    "--nontarget",
    metavar="LABEL[=WEIGHT]",
    multiple=True,
    help="A class in the denominator; by default all the others, equally. Repeatable.",
)
@click.option("--unbounded", is_flag=True, help="Extrapolate, and lift the bounds on the LR.")
@click.option(
    "--interval", is_flag=True, help="Add how far the LR depends on the calibration sample."
)
@click.option("--prior", metavar="LIST", help="Add posteriors under this prior, as a=0.2,b=0.8.")
@click.option(
    "--alpha", metavar="A", type=float, help="For an ordinal model; by default the saved one."
)
@click.option("--hp", metavar="TEXT", help="The numerator's proposition, to follow the word 'if'.")
@click.option("--hd", metavar="TEXT", help="The denominator's proposition, likewise.")
@options.verbal_scale
@options.about
@options.reading("parsing")
@click.option(
    "--report", metavar="DIR", help="Write a report to sign for each row, in this folder."
)
@click.option(
    "--submit",
    metavar="FILE",
    help="Write the input's own layout here, with unbounded ln LRs in place of the scores.",
)
@click.option("--out", metavar="FILE", help="Write the CSV here in place of stdout.")
@options.force
def apply(model: str, scores: str | None, out: str | None, force: bool, **settings: Any) -> None:
    """Print the rows of SCORES as CSV, with the evidence that MODEL gives each. No labels are needed.

    A model from 'evidstat compare' takes --control and --recovered in place of SCORES.
    """
    from evidstat.io.writing import check_writable, write_atomically
    from evidstat.report.files.folder import is_among
    from evidstat.report.files.spreadsheet import csv_file, csv_text

    if out is not None:
        inputs = [model, scores, *(settings[name] for name in ("about", "control", "recovered"))]
        inputs += [*settings["systems"].values(), settings["submit"]]
        if is_among(Path(out), [name for name in inputs if name]):
            raise InputError(f"--out would replace the input {out}. Choose another name.")
        check_writable(Path(out), force)
    settings |= {side: settings[side] or None for side in ("target", "nontarget")}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", EvidstatWarning)
        rows = evidstat.apply(model, scores, force=force, **settings)
    for warning in caught:
        notice = getattr(warning.message, "notice", None)
        tell(f"{notice.level.capitalize() if notice else 'Note'}: {warning.message}")
    if settings["report"]:
        tell(f"Wrote {counted(len(rows), 'case report')} to {settings['report']}")
    if out is not None:
        write_atomically(Path(out), csv_file(rows).encode(), force)
    elif settings["submit"] is None:
        show(csv_text(rows), "utf-8")
