"""A command's flags and its two levels of help, made from the library's declared options."""

from collections.abc import Callable, Sequence
from dataclasses import MISSING
from functools import partial
from typing import Any

import click

from evidstat.core.errors import InputError, listed, quoted
from evidstat.workflows.option_types import Declaration, Options, Topic
from evidstat_cli.output import tell


class Flag(click.Option):
    """An option that knows where the help shows it."""

    def __init__(
        self, names: list[str], topic: Topic = Topic.OUTPUT, everyday: bool = False, **settings: Any
    ) -> None:
        super().__init__(names, **settings)
        self.topic, self.everyday = topic, everyday


class Command(click.Command):
    """``--help`` shows the everyday options, and ``--help-all`` every one by topic."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        flags = [option for option in options if isinstance(option, Flag)]
        helps = [option for option in options if option not in flags]
        sections = {"Everyday options": [*(flag for flag in flags if flag.everyday), *helps]}
        if ctx.meta.get("help_all"):
            sections = {topic: [flag for flag in flags if flag.topic is topic] for topic in Topic}
            sections["Other options"] = helps
        for title, shown in sections.items():
            if records := [record for option in shown if (record := option.get_help_record(ctx))]:
                with formatter.section(title):
                    formatter.write_dl(records)


def subcommand(
    options_type: type[Options], short_help: str, switches: Sequence[Flag] = ()
) -> Callable[[Callable[..., None]], Command]:
    """Decorate ``run(options, **switches)``. The `switches` concern the terminal alone."""
    declarations = [entry for entry in options_type.declarations() if entry.option.flag is not None]

    def decorate(run: Callable[..., None]) -> Command:
        def invoke(**given: Any) -> None:
            keywords = {declared.name: _value(declared, given) for declared in declarations}
            run(options_type(**keywords), **given)

        params = [param for declared in declarations for param in _parameters(declared)]
        help_all = click.Option(
            ["--help-all"], is_flag=True, is_eager=True, expose_value=False,
            callback=_show_all, help="Show every option and exit.",
        )  # fmt: skip
        return Command(
            options_type.command, callback=invoke, params=[*params, *switches, help_all],
            help=run.__doc__, short_help=short_help,
        )  # fmt: skip

    return decorate


def _show_all(ctx: click.Context, _param: click.Parameter, wanted: bool) -> None:
    if wanted:
        ctx.meta["help_all"] = True
        click.echo(ctx.get_help())
        ctx.exit()


def _parameters(declared: Declaration) -> list[click.Parameter]:
    option, kind = declared.option, declared.option.kind
    if declared.is_positional:
        nargs, required = -1 if kind.repeatable else 1, declared.default is MISSING
        return [click.Argument([_parameter_name(declared)], nargs=nargs, required=required)]
    names, place = [declared.flag, declared.name], (option.topic, option.everyday)
    if not kind.metavar:
        return [Flag(names, *place, is_flag=True, help=option.help)]
    numeric: dict[Any, click.ParamType] = {int: click.INT, float: click.FLOAT}
    types = {} if kind.form == "pairs" else numeric
    flag = Flag(
        names,
        *place,
        type=click.Choice(kind.choices) if kind.choices else types.get(kind.from_text),
        metavar=None if kind.choices else kind.metavar,
        multiple=True,  # even where it takes one value, so that a second is not lost unseen
        callback=partial(_pairs, declared) if kind.form == "pairs" else None,
        help=f"{option.help} Repeatable." if kind.repeatable else option.help,
        default=() if declared.default is None else (declared.default,),
        show_default=declared.default is not None,
    )
    if not option.negation:
        return [flag]
    negation = f"--no-{declared.flag[2:]}"
    return [flag, Flag([negation], option.topic, is_flag=True, help=option.negation)]


def _parameter_name(declared: Declaration) -> str:
    return (
        declared.option.flag if declared.is_positional and declared.option.flag else declared.name
    )


def _pairs(declared: Declaration, _ctx: Any, _param: Any, texts: tuple[str, ...]) -> dict[str, Any]:
    kind = declared.option.kind
    try:
        pairs = [text.split("=", 1) for text in texts]
        named = {name: kind.from_text(value) for name, value in pairs}
    except (ValueError, OverflowError):
        raise click.BadParameter(f"write it as {kind.metavar}.") from None
    if kind.file and (len(named) < len(texts) or not all(named)):
        raise click.BadParameter("give each a name of its own.")
    if len(named) < len(set(texts)):
        tell(f"Warning: {declared.flag} gives a name two values. Used the last of each.")
    return named if kind.file else {name.replace("-", "_"): named[name] for name in named}


def _value(declared: Declaration, given: dict[str, Any]) -> Any:
    """Take an option's value out of what click has parsed, in the form that the library takes."""
    kind, value = declared.option.kind, given.pop(_parameter_name(declared))
    if declared.option.negation and given.pop(f"no_{declared.name}"):
        if value:
            flag = declared.flag
            raise click.UsageError(f"{flag} and --no-{flag[2:]} contradict each other.")
        return False
    if declared.is_positional or kind.repeatable or not kind.metavar:
        return value
    if len(distinct := dict.fromkeys(value)) > 1:
        cause = f"{declared.flag} takes one value, and was given {listed(distinct)}."
        if kind.file == "input":
            cure = "Give one file, since the others would be left out."
            raise InputError(cause, cure, option=declared.name)
        tell(f"Warning: {cause} Used the last, {quoted(value[-1])}.")
    return value[-1] if value else None
