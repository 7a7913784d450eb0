"""Calls in other processes, which end quietly when this one is interrupted or fails."""

import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from joblib import Parallel, delayed, parallel_config

Output = TypeVar("Output")


@contextmanager
def in_processes(calls: Sequence[Callable[[], Output]], workers: int) -> Iterator[Iterator[Output]]:
    """Start the calls at once, on one thread each, and give their results in order."""
    if not calls:
        yield iter(())
        return
    with parallel_config("loky", inner_max_num_threads=1), _deaf_children():
        pool = Parallel(
            workers, return_as="generator", max_nbytes=None, pre_dispatch=workers, batch_size=1
        )
        results = pool(delayed(call)() for call in calls)
    try:
        yield results
    finally:
        with warnings.catch_warnings(action="ignore"):  # that unfinished calls were cancelled
            results.close()


@contextmanager
def _deaf_children() -> Iterator[None]:
    """Processes started here ignore Ctrl-C, so that only their parent answers it."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
