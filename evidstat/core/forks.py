"""A list of tasks, shared between this process and one forked copy of it.

A small job is over before a fresh process has loaded its libraries, whereas a fork has them already.
"""

import mmap
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing import Pipe
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

_MOST_VALUES = 1_000_000

Task = TypeVar("Task")
Output = TypeVar("Output")


def is_safe_to_fork() -> bool:
    """Only Linux forks safely, and only if no other thread can hold a lock."""
    return sys.platform == "linux" and threading.active_count() == 1


def may_fork(jobs: int | None, values: int) -> bool:
    """Whether a fork may help with work on so many values, which it may hold a second time."""
    return (
        is_safe_to_fork() and values <= _MOST_VALUES and (jobs or len(os.sched_getaffinity(0))) > 1
    )


def shared_with_a_fork(
    work: Callable[[Task], Iterable[Output]],
    tasks: Sequence[Task],
    forks: bool,
    first: Callable[[], object] = lambda: None,
) -> Generator[Output, None, None]:
    """The outputs of `work` on each task, in order. If `forks`, the fork works from the last task back.

    This process does `first` while the fork starts. Whatever the fork fails at is done here, so that any
    error is raised as usual.
    """
    done, theirs = 0, None
    if forks and len(tasks) > 1:
        with mmap.mmap(-1, len(tasks)) as taken:

            def from_the_end() -> dict[int, list[Output]]:
                places = _taking(taken, reversed(range(1, len(tasks))))
                return {place: list(work(tasks[place])) for place in places}

            with _forked(from_the_end) as result:
                first()
                for place in _taking(taken, range(len(tasks))):
                    yield from work(tasks[place])
                    done += 1
                theirs = result() if done < len(tasks) else None
    for place in range(done, len(tasks)):
        yield from theirs[place] if theirs and place in theirs else work(tasks[place])


def _taking(taken: mmap.mmap, places: Iterable[int]) -> Iterator[int]:
    """The places up to the first that the other process has. If both take one at once, both do it."""
    for place in places:
        if taken[place]:
            return
        taken[place] = 1
        yield place


@contextmanager
def _forked(call: Callable[[], Any]) -> Iterator[Callable[[], Any]]:
    """Start the call in a fork, and give a function that waits for its result, which is None if it fails."""
    receiver, sender = Pipe(duplex=False)

    def result() -> Any:
        with suppress(EOFError, OSError):
            return receiver.recv()
        return None

    child = None
    with threadpool_limits(1), receiver:
        try:
            # Python warns of the libraries' idle threads, which have handlers for a fork.
            with (
                suppress(OSError),
                warnings.catch_warnings(action="ignore", category=DeprecationWarning),
            ):
                child = os.fork()
            if child == 0:
                receiver.close()
                sender.send(call())
            else:
                sender.close()
                yield result
        finally:
            if child == 0:
                os._exit(0)
            if child:
                with suppress(OSError):
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)
