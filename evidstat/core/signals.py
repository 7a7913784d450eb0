"""Ctrl-C, SIGTERM and SIGHUP, which all ask a run to stop."""

import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

# Windows has no SIGHUP, and under nohup it must stay ignored.
_HANG_UPS = [each for each in signal.Signals if each.name == "SIGHUP"]
ENDINGS = (
    signal.SIGTERM,
    *(each for each in _HANG_UPS if signal.getsignal(each) != signal.SIG_IGN),
)
STOPS = (signal.SIGINT, *ENDINGS)


@contextmanager
def handled(signals: Sequence[signal.Signals], handler: Any) -> Iterator[None]:
    """Give the signals another handler for a block. Only the main thread can do so, or needs to."""
    if threading.current_thread() is not threading.main_thread():
        signals = ()
    previous = {number: signal.signal(number, handler) for number in signals}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)


@contextmanager
def stops_held() -> Iterator[None]:
    """Put off any request to stop until the block is done."""
    received: list[int] = []
    with handled(STOPS, lambda number, _: received.append(number)):
        yield
    if received:
        signal.raise_signal(received[0])
