"""A worker's process, and the end of it with all that it has started."""

import os
import subprocess
import sys
from contextlib import suppress

import psutil


def start_worker() -> "subprocess.Popen[bytes]":
    """It works among users' files, so Python must never import from its working folder."""
    return subprocess.Popen(
        [sys.executable, "-m", "evidstat.app.runs.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONSAFEPATH": "1"},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def end_with_children(worker: int) -> None:
    with suppress(psutil.Error):
        process = psutil.Process(worker)
        for each in [*process.children(recursive=True), process]:
            with suppress(psutil.Error):
                each.terminate()
