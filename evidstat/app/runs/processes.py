"""A worker's process, and the end of it with all that it has started."""

import os
import signal
import subprocess
import sys
from contextlib import suppress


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
    if sys.platform == "win32":
        command = ["taskkill", "/F", "/T", "/PID", str(worker)]
        subprocess.run(command, capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(worker, signal.SIGTERM)
