"""What every worker process needs: an error stream, and an end when its parent ends."""

import os
import sys
import threading
from contextlib import suppress

import psutil


def prepare_worker(parent: int) -> None:
    """The workers of ``pythonw.exe`` start with no streams, and joblib's need an error stream."""
    sys.stderr = sys.stderr or open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115

    def watch() -> None:
        with suppress(psutil.Error):
            psutil.Process(parent).wait()
        end_with_children(os.getpid())

    threading.Thread(target=watch, daemon=True).start()


def end_with_children(worker: int) -> None:
    """A process that cannot be listed or ended spares no other."""
    processes: list[psutil.Process] = []
    with suppress(psutil.Error, OSError):
        processes.append(psutil.Process(worker))
        processes[:0] = processes[0].children(recursive=True)
    for process in processes:
        with suppress(psutil.Error, OSError):
            process.terminate()
