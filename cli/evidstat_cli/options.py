"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Any], Any]


def group(*options: Decorator) -> Decorator:
    """Several options as one decorator, in their order."""

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _limits(
    _context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, int]:
    try:
        return {
            name.replace("-", "_"): int(float(value))
            for name, value in (p.split("=") for p in pairs)
        }
    except (ValueError, OverflowError):
        raise click.BadParameter("write it as NAME=NUMBER, as in classes=5000.") from None


columns = group(
    click.option("--label", metavar="COL", help="The column of true classes."),
    click.option("--score", metavar="COL", multiple=True, help="A score column. Repeatable."),
    click.option(
        "--source",
        metavar="COL",
        multiple=True,
        help="A column of speakers or items. Once or twice.",
    ),
    click.option("--no-source", is_flag=True, help="Take the trials as independent."),
    click.option("--key", metavar="FILE", help="Labels in a separate file, joined by id."),
)
evidence = group(
    click.option("--target", metavar="LABEL", help="The class in the numerator."),
    click.option("--targets", metavar="FILE", help="Bare target scores, in place of SCORES."),
    click.option("--nontargets", metavar="FILE", help="Bare non-target scores, likewise."),
    click.option(
        "--scale", type=click.Choice(["ln", "log10", "lr", "prob"]), help="What the values are."
    ),
    click.option(
        "--by",
        metavar="COL",
        multiple=True,
        help="Also give results for each condition. Repeatable.",
    ),
    click.option(
        "--require",
        metavar="RULE",
        multiple=True,
        help="A criterion such as 'cllr<0.3'. Repeatable.",
    ),
    click.option(
        "--bootstrap", metavar="N", default=1000, help="Replicates for the intervals; 0 for none."
    ),
)
seed = click.option("--seed", metavar="N", default=0, help="The seed of everything random.")
fitting = group(
    click.option("--folds", metavar="N", default=5, help="Groups for cross-validation."),
    seed,
    click.option(
        "--jobs",
        metavar="N",
        type=int,
        help="Processes that train networks, on one thread each; by default one a core.",
    ),
    click.option(
        "--save", metavar="FILE", help="Refit one method on all rows, and save it as JSON."
    ),
    click.option(
        "--use", metavar="METHOD", help="The method to check and save, in place of the default."
    ),
)
verbal_scale = click.option(
    "--verbal-scale", metavar="SCALE", help="As '1=no support;10=some support;…'."
)
parsing = group(
    click.option(
        "--drop-missing", is_flag=True, help="Drop rows with an empty or NaN value, and count them."
    ),
    click.option("--delimiter", metavar="CHAR", help="One of , ; | : tab space."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--encoding", metavar="NAME", help="The text encoding."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option(
        "--limit",
        "limits",
        metavar="NAME=N",
        multiple=True,
        callback=_limits,
        help="Raise a limit on the input.",
    ),
)
force = click.option("--force", is_flag=True, help="Replace files that exist already.")
report = group(
    click.option("--out", metavar="DIR", help="The report folder; by default reports/<file stem>."),
    click.option("--no-report", is_flag=True, help="Write no report folder."),
    click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the summary."),
    force,
)
