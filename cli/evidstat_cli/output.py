"""Results to stdout; everything else to stderr."""

import io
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


def use_utf_8() -> None:
    """For all but a terminal. On Windows, a file or a pipe would get a code page that lacks most letters."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def show(text: str) -> None:
    """Write a result whole, or raise."""
    rest = memoryview(text.encode(sys.stdout.encoding, "backslashreplace"))
    while rest:
        rest = rest[sys.stdout.buffer.write(rest) :]
    sys.stdout.buffer.flush()


def tell_notices(notices: Sequence[Notice]) -> None:
    for remark in remarks(notices):
        tell(remark)
