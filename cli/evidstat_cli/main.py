"""The entry point: the commands, and how failures end."""

import os
import signal
import sys
import warnings
from typing import Any

import click

from evidstat import __version__
from evidstat.core.errors import InputError
from evidstat.core.notices import EvidstatWarning
from evidstat_cli.apply import apply
from evidstat_cli.calibrate import calibrate
from evidstat_cli.evaluate import evaluate
from evidstat_cli.example import example
from evidstat_cli.ordinal import ordinal
from evidstat_cli.output import tell

BAD_INPUT = 2
INTERRUPTED = 128 + signal.SIGINT


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", EvidstatWarning)  # each command prints its own
                return super().invoke(ctx)
        except InputError as error:
            tell(f"Error: {error}")
        except MemoryError:
            tell("Error: out of memory. Use fewer rows or, with 'evaluate', --stream.")
        except OSError as error:
            tell(f"Error: cannot write the output: {error.strerror or error}.")
            if sys.stdout is sys.__stdout__:
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would fail again on exit
        except KeyboardInterrupt:
            tell("Interrupted. No file was left half-written.")
            ctx.exit(INTERRUPTED)
        ctx.exit(BAD_INPUT)


@click.group(
    cls=_Commands,
    commands=[calibrate, evaluate, apply, ordinal, example],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__, prog_name="evidstat")
def main() -> None:
    """Turn scores into likelihood ratios, and show that they can be trusted.

    \b
    To start:
      evidstat example scores.csv
      evidstat calibrate scores.csv

    Exit status: 0 done, 1 a --require criterion failed, 2 bad input or usage.
    """
