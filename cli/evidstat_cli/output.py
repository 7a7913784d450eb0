"""Results to stdout; everything else to stderr."""

import sys
from collections.abc import Sequence
from contextlib import suppress

import click

from evidstat.core.notices import Notice, remarks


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


def tell_notices(notices: Sequence[Notice]) -> None:
    for remark in remarks(notices):
        tell(remark)
