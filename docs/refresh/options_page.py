"""The page of options, from their declarations."""

from itertools import groupby
from pathlib import Path

from evidstat.workflows import options

PAGE = Path(__file__).parents[1] / "options.md"
COMMANDS = [
    getattr(options, f"{name}Options")
    for name in ["Calibrate", "Compare", "Evaluate", "Apply", "Ordinal", "Inspect"]
]
OPENING = """# Options

This page is generated from the options' declarations. In Python, each is the keyword with the flag's name, unless another is shown. **Bold** marks the everyday ones.
[Commands](commands.md) has the rules that they follow. In a terminal, `--json` prints the results as JSON, and `--no-report` writes no report folder.
"""  # noqa: E501


def row(declared):
    option, kind = declared.option, declared.option.kind
    value = "|".join(kind.choices) or kind.metavar
    flag = (
        f"`{declared.flag[2:].upper()}`" if declared.is_positional else f"`{declared.flag} {value}`"
    )
    flag = f"**{flag}**" if option.everyday else flag
    notes = [
        option.help.replace("<", "&lt;"),
        "Repeatable." if kind.repeatable else "",
        f"`--no-{declared.flag[2:]}`: {option.negation}" if option.negation else "",
        f"Default: `{declared.default}`."
        if kind.metavar and isinstance(declared.default, str | int | float)
        else "",
        f"In Python, `{declared.name}`." if option.flag else "",
    ]
    return [flag.replace(" `", "`"), " ".join(filter(None, notes))]


def options_text():
    parts = [OPENING]
    for command in COMMANDS:
        lines = [f"## {command.command}", "", "| Option | Meaning |", "|---|---|"]
        flags = (
            declared for declared in command.declarations() if declared.option.flag is not None
        )
        for topic, group in groupby(flags, lambda declared: declared.option.topic):
            rows = [[f"*{topic}*", ""], *map(row, group)]
            lines += [
                "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
                for cells in rows
            ]
        parts.append("\n".join(lines) + "\n")
    return "\n".join(parts)


def write_options():
    PAGE.write_text(options_text(), encoding="utf-8")
