"""A worker's process. It loads the library, takes each job from stdin, and answers on stdout.

Both are lines of JSON. Its arguments are the job that warms it up, and the app's process, with which it ends.
"""

import gc
import json
import os
import sys
import traceback
import warnings
from collections.abc import Callable
from contextlib import chdir, suppress
from dataclasses import asdict
from importlib import import_module
from typing import Any

from evidstat.core.workers import prepare_worker


def main() -> None:
    # No library, and no child of this process, may use the two pipes.
    jobs, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", encoding="ascii")
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    prepare_worker(int(sys.argv[2]))

    def tell(**message: Any) -> None:
        print(json.dumps(message), file=answers, flush=True)

    gc.set_threshold(100_000)
    with suppress(Exception):  # the first job will meet the same fault, and report it
        _function(sys.argv[1])()
    for line in jobs:
        tell(**answer(json.loads(line), lambda *progress: tell(progress=progress)))


def _function(name: str) -> Callable[..., Any]:
    """One of this package's, as "jobs.run_job"."""
    module, _, function = name.partition(".")
    return getattr(import_module(f"{__package__}.{module}"), function)


def answer(job: dict[str, Any], progress: Callable[..., None]) -> dict[str, Any]:
    """A job has its `function`, that one's `keywords`, and any `folder` to work in, as a run has."""
    from evidstat.app.folder.drafts import Problem
    from evidstat.core.errors import InputError
    from evidstat.core.notices import EvidstatWarning

    warnings.simplefilter("ignore", EvidstatWarning)  # the results hold them
    try:
        function = _function(job["function"])
        if "folder" not in job:
            return {"result": function(**job["keywords"])}
        with chdir(job["folder"]):  # and leave it, since Windows cannot rename a working folder
            return {"result": function(**job["keywords"], progress=progress)}
    except InputError as error:
        problem = Problem.of(error, job["keywords"].get("prefix", ""))
    except MemoryError:
        problem = Problem("The computer ran out of memory. Use fewer rows or methods.")
    except Exception as error:
        traceback.print_exc()
        problem = Problem(
            f"A fault in evidstat or a library ({type(error).__name__}: {error}). Please report it."
        )
    return {"problem": asdict(problem)}


if __name__ == "__main__":
    main()
