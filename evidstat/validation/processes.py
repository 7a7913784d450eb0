"""Calls in other processes, which end quietly when this one is interrupted or fails."""

import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import TypeVar

from joblib.externals.loky import get_reusable_executor

from evidstat.core.errors import InputError
from evidstat.core.signals import handled

Output = TypeVar("Output")
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


@contextmanager
def in_processes(calls: Sequence[Callable[[], Output]], workers: int) -> Iterator[Iterator[Output]]:
    """Start the calls at once, on one thread each, and give their results in order."""
    if not calls:
        yield iter(())
        return
    # The workers inherit a deafness to Ctrl-C, so that only their parent answers it.
    with handled([signal.SIGINT], signal.SIG_IGN):
        pool = get_reusable_executor(min(workers, len(calls)), env=_ONE_THREAD)
        futures = [pool.submit(call) for call in calls]
    try:
        yield (future.result() for future in futures)
    except BrokenProcessPool:
        raise InputError(
            "A worker process was killed, most likely for lack of memory. Run again with --jobs 1."
        ) from None
    finally:
        # Workers that are done exit while this process goes on.
        finished = all(future.done() for future in futures)
        pool.shutdown(wait=not finished, kill_workers=not finished)
