"""Results to stdout; everything else to stderr."""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click


def tell(message: str) -> None:
    """A note, a warning or an error, with no character that could steer the terminal."""
    from evidstat.report.document.text import plain

    with suppress(OSError):
        click.echo(plain(message), err=True)


def show(text: str, encoding: str | None = None) -> None:
    """Write a result whole, or raise. By default it is in the terminal's own encoding."""
    rest = memoryview(text.encode(encoding or sys.stdout.encoding or "utf-8", "backslashreplace"))
    while rest:
        rest = rest[sys.stdout.buffer.write(rest) :]
    sys.stdout.buffer.flush()


def tell_notices(result: Any) -> None:
    for kind, messages in (("Note", result.notes), ("Warning", result.warnings)):
        for message in messages:
            tell(f"{kind}: {message}")


def with_sources(options: dict[str, Any]) -> dict[str, Any]:
    """The options as keywords of the library, where --no-source is ``source=False``."""
    keywords = dict(options)
    if keywords.pop("no_source", False):
        if keywords["source"]:
            raise click.UsageError("--source and --no-source contradict each other.")
        keywords["source"] = False
    return keywords


def run_and_report(function: Callable[..., Any], data: Any, options: dict[str, Any]) -> None:
    """Call the library with a command's options, and print what it returns."""
    as_json, no_report = options.pop("as_json"), options.pop("no_report")
    if no_report and options["out"]:
        raise click.UsageError("--out and --no-report contradict each other.")
    if not no_report and options["out"] is None:
        first = data[0] if isinstance(data, tuple) and data else data
        first = first or options.get("targets") or "-".join(options.get("systems") or "-")
        options["out"] = str(Path("reports") / _stem(first))
    result = function(data, **with_sources(options), progress=True)
    tell_notices(result)
    report = "" if no_report else f"Report: {Path(options['out']) / 'report.html'}"
    if as_json and report:
        tell(report)
    show(
        f"{result.to_json()}\n"
        if as_json
        else f"{result.summary(notes=False)}\n{report}".rstrip() + "\n"
    )
    if not result.passed:
        raise click.exceptions.Exit(1)


def _stem(name: str) -> str:
    stem = Path(re.sub(r"(?i)\.(gz|bz2|zip)$", "", Path(name).absolute().name)).stem
    return "stdin" if name == "-" else stem.strip(".") or "scores"
