"""The process of one run. It loads the library, waits for a job on stdin, and answers on stdout.

Both are lines of JSON. It ends as soon as stdin closes, so it never outlives the app.
"""

import gc
import json
import os
import queue
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from evidstat.app.runs.processes import end_with_children


def main() -> None:
    # No library, and no child of this process, may use the two pipes.
    jobs, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", encoding="ascii")
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    arrived: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        for line in jobs:
            arrived.put(line)
        end_with_children(os.getpid())

    def tell(**message: Any) -> None:
        print(json.dumps(message), file=answers, flush=True)

    threading.Thread(target=listen, daemon=True).start()
    gc.set_threshold(100_000)
    _work(lambda: json.loads(arrived.get()), tell)
    threading.Event().wait()  # for the app, which ends this process and its children together


def _work(next_job: Callable[[], dict[str, Any]], tell: Callable[..., None]) -> None:
    from evidstat.app.folder.drafts import Problem
    from evidstat.app.runs.jobs import run_job
    from evidstat.core.errors import InputError
    from evidstat.core.notices import EvidstatWarning

    warnings.simplefilter("ignore", EvidstatWarning)  # the results hold them
    job = next_job()
    try:
        os.chdir(job["folder"])
        tell(
            result=run_job(job["task"], job["keywords"], lambda *progress: tell(progress=progress))
        )
    except InputError as error:
        tell(problem=asdict(Problem.of(error)))
    except MemoryError:
        tell(problem=asdict(Problem("The computer ran out of memory. Use fewer rows or methods.")))
    except Exception as error:
        if os.environ.get("EVIDSTAT_TRACEBACK"):
            traceback.print_exc(file=sys.stderr)
        text = (
            f"A fault in evidstat or a library ({type(error).__name__}: {error}). Please report it."
        )
        tell(problem=asdict(Problem(text)))


if __name__ == "__main__":
    main()
