"""A worker's process, the jobs that it is asked, and the end of it with all that it has started."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil

from evidstat.core.workers import end_with_children

_MOST_IDLE_BYTES = 1 << 30


class Worker:
    """It is started ahead and serves many jobs, since loading the library takes seconds.

    `warm_up` is the job that loads what its others need.
    """

    def __init__(self, warm_up: str) -> None:
        self._warm_up = warm_up
        self._process: subprocess.Popen[bytes] | None = None
        self._changing, self._asking = threading.RLock(), threading.Lock()

    @property
    def pid(self) -> int | None:
        return process.pid if (process := self._process) else None

    def prepare(self) -> "subprocess.Popen[bytes]":
        """It works among users' files, so Python must never import from its working folder."""
        with self._changing:
            if self._process and self._process.poll() is not None:
                self.end()
            self._process = self._process or subprocess.Popen(
                [sys.executable, "-m", "evidstat.app.runs.worker", self._warm_up, str(os.getpid())],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=_error_stream(),
                env=os.environ | {"PYTHONSAFEPATH": "1"},
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
            return self._process

    def ask(
        self, job: dict[str, Any], hear: Callable[..., None] = lambda *progress: None
    ) -> dict[str, Any]:
        """Its last word on a job: a `result` or a `problem`, or nothing if it died first."""
        with self._asking, suppress(OSError, ValueError, psutil.Error):
            process = self.prepare()
            assert process.stdin and process.stdout
            process.stdin.write(json.dumps(job).encode() + b"\n")
            process.stdin.flush()
            for message in map(json.loads, process.stdout):
                if "progress" not in message:
                    if psutil.Process(process.pid).memory_info().rss > _MOST_IDLE_BYTES:
                        self.end()
                    return dict(message)
                hear(*message["progress"])
        self.end()
        return {}

    def stop(self) -> None:
        """Cut short any job. Whoever asked for it gets no answer."""
        if pid := self.pid:
            end_with_children(pid)

    def end(self) -> None:
        with self._changing:
            self.stop()
            process, self._process = self._process, None
            if process:
                with suppress(OSError), process:
                    process.kill()


def _error_stream() -> int:
    """The app's own, which is a log if it has no terminal."""
    try:
        return sys.stderr.fileno()
    except (AttributeError, OSError):
        return subprocess.DEVNULL
