"""Calls in other processes, which end quietly when this one is interrupted or fails."""

import signal
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import TypeVar

from joblib import Parallel, delayed, parallel_config

from evidstat.core.errors import InputError
from evidstat.core.signals import handled

Output = TypeVar("Output")


@contextmanager
def in_processes(calls: Sequence[Callable[[], Output]], workers: int) -> Iterator[Iterator[Output]]:
    """Start the calls at once, on one thread each, and give their results in order."""
    if not calls:
        yield iter(())
        return
    # The workers inherit a deafness to Ctrl-C, so that only their parent answers it.
    deaf = handled([signal.SIGINT], signal.SIG_IGN)
    with parallel_config("loky", inner_max_num_threads=1), deaf:
        pool = Parallel(
            workers, return_as="generator", max_nbytes=None, pre_dispatch=workers, batch_size=1
        )
        results = pool(delayed(call)() for call in calls)
    try:
        yield results
    except BrokenProcessPool:
        cause = "A worker process was killed, most likely for lack of memory."
        raise InputError(cause, "Run again with `--jobs 1`.", option="jobs") from None
    finally:
        with warnings.catch_warnings(action="ignore"):  # that unfinished calls were cancelled
            results.close()
