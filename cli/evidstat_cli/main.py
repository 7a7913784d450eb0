"""The entry point: the commands, and how failures end."""

import atexit
import gc
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from evidstat import __version__
from evidstat.core.doubts import OpenDoubtsError
from evidstat.core.errors import InputError
from evidstat.core.notices import EvidstatWarning
from evidstat.core.option_markup import worded
from evidstat.core.signals import ENDINGS, handled
from evidstat_cli.commands import (
    app,
    apply,
    calibrate,
    compare,
    evaluate,
    inspect,
    ordinal,
    verify,
    weigh,
)
from evidstat_cli.example import example
from evidstat_cli.output import tell, use_utf_8

FAILED = 2  # 1 is kept for a criterion that is not met
INTERRUPTED = 128 + signal.SIGINT


@contextmanager
def _failures_reported() -> Iterator[None]:
    """End every failure with one line, and never with status 1, as Python and click would."""
    try:
        with warnings.catch_warnings(), handled(ENDINGS, signal.default_int_handler):
            warnings.simplefilter("ignore", EvidstatWarning)  # each command prints its own
            yield
            return
    except (click.UsageError, click.exceptions.Exit):
        raise
    except KeyboardInterrupt as error:
        _say("Interrupted. No file was left half-written.", error)
        raise click.exceptions.Exit(INTERRUPTED) from None
    except InputError as error:
        _say(f"Error: {worded(error.message)}", error)
    except MemoryError as error:
        _say("Error: out of memory. Use fewer rows or, with 'evaluate', --stream.", error)
    except OSError as error:
        what = f"cannot use {error.filename}" if error.filename else "cannot write the output"
        _say(f"Error: {what}: {error.strerror or error}.", error)
        if sys.stdout is sys.__stdout__:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would fail again on exit
    except Exception as error:
        if os.environ.get("EVIDSTAT_TRACEBACK"):
            traceback.print_exc()
        _say(
            f"Error: a fault in evidstat or a library ({type(error).__name__}: {error}). Please "
            "report it; EVIDSTAT_TRACEBACK=1 shows where it arose.",
            error,
        )
    raise click.exceptions.Exit(FAILED)


def _say(line: str, error: BaseException) -> None:
    lines = [line]
    if isinstance(error, OpenDoubtsError):  # a user's own line break is escaped there
        lines = line.split("\n")
    for text in lines:
        tell(" ".join([text, *getattr(error, "__notes__", ())]))


class _Commands(click.Group):
    def main(self, *args: Any, **settings: Any) -> Any:
        """On Windows, click would expand * and $NAME even between quotes, as in ``--search "*"``."""
        use_utf_8()
        if sys.platform == "linux":
            # Arrow would reserve 1 GiB of addresses at once, which counts against `ulimit -v`.
            os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "128MiB")
        settings["windows_expand_args"] = False
        return super().main(*args, **settings)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _failures_reported():  # --help and --version print here
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _failures_reported():
            return super().invoke(ctx)

    # CPython allocates its call stack in small blocks, and frees one each time a call returns out of it,
    # which can take 4% of a run. One large frame gets a block with room for all the calls below it.
    invoke.__code__ = invoke.__code__.replace(co_stacksize=40_000)


@click.group(
    cls=_Commands,
    commands=[calibrate, evaluate, compare, apply, weigh, verify, ordinal, inspect, example, app],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="evidstat")
def main() -> None:
    """Turn scores into likelihood ratios, and show that they can be trusted.

    \b
    To start:
      evidstat example scores.csv
      evidstat calibrate scores.csv
    Or, in a browser:
      evidstat app

    Exit status: 0 done, 1 a --require criterion failed, 2 any other failure, 130 interrupted.
    """
    # Python would spend a second or two on searching the libraries' objects for garbage.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
