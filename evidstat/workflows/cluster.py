"""Tasks on a Dask cluster. Its scheduler runs a task again if a worker is lost."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from evidstat.core.errors import InputError, quoted

try:
    import distributed
except ImportError:
    raise InputError("--scheduler needs Dask. Install evidstat with its 'dask' extra.") from None


def connect(address: str) -> distributed.Client:
    """A client of a scheduler that has at least one worker."""
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {quoted(address)} ({error}). Check it."
        ) from None
    try:
        client.wait_for_workers(1, timeout=60)
    except TimeoutError:
        client.close()
        raise InputError(
            f"The Dask scheduler at {quoted(address)} has no workers. Start some."
        ) from None
    return client


def on_cluster(
    client: distributed.Client, function: Callable[..., Any], parts: Sequence[Any], argument: Any
) -> Iterator[tuple[int, Any]]:
    """``function(part, argument)`` for each part, with its index, as the results arrive.

    The argument is a task of its own, which the scheduler can rebuild; scattered data would be lost
    with its worker. Only a few tasks are in flight, so results do not pile up on the workers.
    """
    shared = client.submit(_unboxed, _Box(argument), pure=False)
    waiting, running = enumerate(parts), {}
    finished = distributed.as_completed(loop=client.loop)

    def submit(count: int) -> None:
        for index, part in islice(waiting, count):
            future = client.submit(_run, function, _Box(part), shared, pure=False)
            running[future.key] = index
            finished.add(future)

    submit(2 * max(sum(client.nthreads().values()), 2))
    for future in finished:
        try:
            result = future.result()
        except distributed.KilledWorker:
            raise InputError(
                "A part keeps killing its worker. Give the workers more memory."
            ) from None
        yield running.pop(future.key), result
        submit(1)


class _Box:
    """A value that Dask passes on as it is, without looking inside for other tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _unboxed(box: _Box) -> Any:
    return box.value


def _run(function: Callable[..., Any], part: _Box, argument: Any) -> Any:
    return function(part.value, argument)
