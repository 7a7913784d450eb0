"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from evidstat.io.reading import Topic, options_of

Decorator = Callable[[Any], Any]


def group(*options: Decorator) -> Decorator:
    """Several options as one decorator, in their order."""

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def pairs(_context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> Any:
    """NAME=VALUE pairs as a dict. Those of --limit are whole numbers."""
    try:
        named = dict(text.split("=", 1) for text in texts)
        if option.name != "limits" and (len(named) < len(texts) or not all(named)):
            raise click.BadParameter("give each a name of its own.")
        if option.name == "limits":
            return {name.replace("-", "_"): int(float(value)) for name, value in named.items()}
    except (ValueError, OverflowError):
        raise click.BadParameter(f"write it as {option.metavar}.") from None
    return named


def reading(*topics: Topic) -> Decorator:
    """The flags of these topics, as the library declares them."""
    flags = []
    for name, option in options_of(topics).items():
        own: dict[str, Any] = {"help": option.help + " Repeatable." * option.repeatable}
        if option.choices:
            own |= {"type": click.Choice(option.choices)}
        elif option.metavar:
            own |= {"metavar": option.metavar, "multiple": option.repeatable}
        else:
            own |= {"is_flag": True}
        if option.flag:
            flags.append(click.option(f"--{option.flag}", name, callback=pairs, **own))
        else:
            flags.append(click.option("--" + name.replace("_", "-"), **own))
        if name == "source":
            flags.append(_no_source)
    return group(*flags)


_no_source = click.option("--no-source", is_flag=True, help="Take the trials as independent.")
by = click.option(
    "--by",
    metavar="COL",
    multiple=True,
    help="Also give results for each condition; a:b crosses two. Repeatable.",
)
as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print JSON in place of the summary."
)
judging = group(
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
measuring = group(
    by,
    click.option(
        "--equalise", metavar="COL", multiple=True, help="Weigh its partitions equally. Repeatable."
    ),
    judging,
    click.option(
        "--p-target",
        metavar="P",
        type=float,
        multiple=True,
        help="A prior for the DCF. Repeatable; by default 0.01, or 0.5 for Cavg.",
    ),
    click.option("--c-miss", metavar="C", type=float, help="The cost of a miss; by default 1."),
    click.option(
        "--c-fa", metavar="C", type=float, help="The cost of a false alarm; by default 1."
    ),
    click.option(
        "--preset",
        metavar="NAME",
        help="Operating points: sre08, sre10, sre18, sre19, sre21 or asvspoof5.",
    ),
)
seed = click.option("--seed", metavar="N", default=0, help="The seed of everything random.")
fitting = group(
    click.option("--folds", metavar="N", default=5, help="Groups for cross-validation."),
    seed,
    click.option(
        "--save", metavar="FILE", help="Refit one method on all rows, and save it as JSON."
    ),
    click.option(
        "--use", metavar="METHOD", help="The method to check and save, in place of the default."
    ),
)
jobs = click.option(
    "--jobs",
    metavar="N",
    type=int,
    help="Processes that train networks; by default one a core, and none for a lone score.",
)
verbal_scale = click.option(
    "--verbal-scale", metavar="SCALE", help="As '1=no support;10=some support;…'."
)
about = click.option(
    "--about", metavar="FILE", help="Your own words, as TOML; see 'evidstat example lab.toml'."
)
force = click.option("--force", is_flag=True, help="Replace files that exist already.")
report = group(
    about,
    click.option("--out", metavar="DIR", help="The report folder; by default reports/<file stem>."),
    click.option("--no-report", is_flag=True, help="Write no report folder."),
    as_json,
    force,
)
