"""Tasks on a Dask cluster. Its scheduler runs a task again if a worker is lost."""

import logging
import pkgutil
import time
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

from evidstat import __version__
from evidstat.core.errors import InputError, quoted

try:
    import distributed
except ImportError:
    cause = "`--scheduler` needs Dask."
    raise InputError(cause, "Install evidstat with its 'dask' extra.", option="scheduler") from None

_SECONDS_TO_CONNECT = 10
_SECONDS_OF_PATIENCE = 60  # for a silent scheduler, or for a first or a new worker


class _Client(distributed.Client):
    def __del__(self) -> None:
        """Dask would close here once more, which hangs if the connection had failed."""


@contextmanager
def connected(address: str) -> Iterator[distributed.Client]:
    """A client of a cluster that can run our tasks. Any failure of the cluster is an InputError."""
    with _quiet_dask():
        try:
            client = _Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except Exception as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {quoted(address)} ({_gist(error)}). Check the "
                "address, and that its Dask is the version installed here."
            ) from None
        try:
            _threads(client)
            _check_installations(client)
            yield client
        except distributed.KilledWorker:
            raise InputError(
                "A part keeps killing its worker. Give the workers more memory."
            ) from None
        except InputError:
            raise
        except (Exception, CancelledError) as error:
            raise InputError(
                f"The Dask cluster at {quoted(address)} failed or was lost ({_gist(error)}).",
                "Restart it, or run without `--scheduler`.",
                option="scheduler",
            ) from None
        finally:
            with suppress(Exception):
                client.close(timeout=_SECONDS_TO_CONNECT)


def on_cluster(
    client: distributed.Client, function: Callable[..., Any], parts: Sequence[Any], argument: Any
) -> Iterator[tuple[int, Any]]:
    """``function(part, argument)`` for each part, with its index, as the results arrive.

    The argument is a task of its own, which the scheduler can rebuild; scattered data would be lost
    with its worker. Only a few tasks are in flight, so results do not pile up on the workers.
    """
    shared = client.submit(_unboxed, _Box(argument), pure=False)
    waiting, in_flight = enumerate(parts), 2 * max(_threads(client), 2)
    running: dict[distributed.Future, int] = {}
    while True:
        for index, part in islice(waiting, in_flight - len(running)):
            running[client.submit(_run, function, _Box(part), shared, pure=False)] = index
        if not running:
            return
        for future in _finished(client, running):
            yield running.pop(future), future.result(timeout=_SECONDS_OF_PATIENCE)


def _finished(
    client: distributed.Client, running: Collection[distributed.Future]
) -> list[distributed.Future]:
    """Wait for some task to end, for as long as the scheduler answers and has a worker."""
    while not (done := [future for future in running if future.done()]):
        _threads(client)
        time.sleep(0.05)
    return done


def _threads(client: distributed.Client) -> int:
    """The number of the workers' threads, once there is one."""
    deadline = time.monotonic() + _SECONDS_OF_PATIENCE
    while not (threads := client.nthreads(callback_timeout=_SECONDS_OF_PATIENCE)):
        if time.monotonic() > deadline:
            raise InputError("The Dask scheduler has no workers. Start some.")
        time.sleep(0.2)
    return sum(threads.values())


def _check_installations(client: distributed.Client) -> None:
    """Tasks travel as code, so every machine needs the same Dask and the same evidstat."""
    theirs = client.get_versions()["scheduler"]["packages"]["distributed"]
    if theirs != distributed.__version__:
        raise InputError(
            f"The Dask scheduler is version {theirs}, and Dask here is {distributed.__version__}. "
            "Install the same on both."
        )
    try:
        found = [
            client.run_on_scheduler(pkgutil.resolve_name, "evidstat:__version__"),
            *client.run(pkgutil.resolve_name, "evidstat:__version__").values(),
        ]
    except ImportError:
        found = []
    if set(found) != {__version__}:
        raise InputError(
            f"The Dask scheduler or a worker lacks evidstat {__version__}. Install it on each."
        )


@contextmanager
def _quiet_dask() -> Iterator[None]:
    """Hold back Dask's own tracebacks and warnings, since we say what went wrong."""
    logs = map(logging.getLogger, ("distributed", "distributed.client", "tornado", "asyncio"))
    levels = {log: log.level for log in logs}
    for log in levels:
        log.setLevel(logging.CRITICAL + 1)
    try:
        mismatch = distributed.versions.VersionMismatchWarning
        with warnings.catch_warnings(action="ignore", category=mismatch):
            yield
    finally:
        for log, level in levels.items():
            log.setLevel(level)


def _gist(error: BaseException) -> str:
    return str(error).partition("\n")[0][:200] or type(error).__name__


class _Box:
    """A value that Dask passes on as it is, without looking inside for other tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _unboxed(box: _Box) -> Any:
    return box.value


def _run(function: Callable[..., Any], part: _Box, argument: Any) -> Any:
    return function(part.value, argument)
