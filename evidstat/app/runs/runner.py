"""The queue of runs. A run works in a scratch folder, which becomes its record only if all went well."""

import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

from evidstat.app.folder.drafts import Draft, Problem
from evidstat.app.folder.laboratory import CLOSED, Laboratory, unwritable
from evidstat.app.folder.records import CASES
from evidstat.app.forms.tasks import TASKS
from evidstat.app.runs.processes import Worker
from evidstat.app.runs.staging import Staged
from evidstat.core.errors import InputError

CANCELLED = "The run was cancelled. All that you entered is still here."
_CRASHED = (
    "The run stopped unexpectedly, perhaps for lack of memory. No earlier result is affected. Start it "
    "again, with fewer rows or methods if need be."
)


@dataclass
class Run:
    """A draft that waits or runs. A step with no `total` has no measure of how far it is."""

    draft: Draft
    step: str = "Waiting for an earlier run"
    done: int = 0
    total: int = 0
    began: float = 0.0
    stopped: str = ""  # why, if it was

    def hear(self, step: str, done: int, total: int) -> None:
        is_over = total and done == total
        self.step, self.done, self.total = (
            ("Working out the figures", 0, 0) if is_over else (step, done, total)
        )

    @property
    def seconds(self) -> int:
        return round(time.monotonic() - self.began) if self.began else 0


class Runner:
    """Its worker weighs case after case. Any other run may hold much memory, so the worker ends with it."""

    def __init__(self, laboratory: Laboratory) -> None:
        self._laboratory, self._runs = laboratory, deque[Run]()
        self._changed, self._is_closed = threading.Condition(), False
        self._worker = Worker("jobs.warm_up")
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def prepare(self) -> None:
        """Have a worker ready, because a run is likely to come."""
        with self._changed:
            if not (self._is_closed or any(run.began for run in self._runs)):
                self._worker.prepare()

    def start(self, draft: Draft) -> None:
        draft.is_started, draft.problem = True, None
        with self._changed:
            self._laboratory.drafts.save(draft)
            self.prepare()
            self._runs.append(Run(draft))
            self._changed.notify_all()

    def run_of(self, draft_id: str) -> Run | None:
        with self._changed:
            return next((run for run in self._runs if run.draft.id == draft_id), None)

    def cancel(self, draft_id: str, why: str = CANCELLED) -> None:
        """Return once the draft can be changed again, or has become a record after all."""
        with self._changed:
            if (run := self.run_of(draft_id)) is None:
                return
            run.stopped = why
            if not run.began:
                self._finish(run, Problem(why))
            else:
                self._worker.stop()
            self._changed.wait_for(lambda: self.run_of(draft_id) is None, timeout=30)

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
            for run in reversed(list(self._runs)):
                self.cancel(run.draft.id, CLOSED)
            self._worker.end()

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._runs or self._is_closed)
                if self._is_closed:
                    return
                self.prepare()
                run = self._runs[0]
                run.step, run.began = "Starting", time.monotonic()
            try:
                problem = self._perform(run)
            except InputError as error:
                problem = Problem.of(error)
            except OSError as error:
                problem = Problem(unwritable(error))
            except Exception as error:  # the queue must outlive any one run
                problem = Problem(
                    f"A fault in evidstat ({type(error).__name__}: {error}). Please report it."
                )
            self._finish(run, problem)

    def _perform(self, run: Run) -> Problem | None:
        draft, records = run.draft, self._laboratory.records
        kind = TASKS[draft.task].kind
        with records.staging() as folder:
            staged = Staged.of(self._laboratory, draft, folder)
            keywords = {"task": draft.task, "keywords": staged.keywords, "origin": staged.origin}
            job = {"function": "jobs.run_job", "keywords": keywords, "folder": str(folder)}
            answer = {} if run.stopped else self._worker.ask(job, run.hear)
            if kind != CASES or run.stopped:
                self._worker.end()
            if run.stopped or "result" not in answer:
                is_refused = "problem" in answer and not run.stopped
                return (
                    Problem(**answer["problem"]) if is_refused else Problem(run.stopped or _CRASHED)
                )
            if staged.parts:
                answer["result"]["summary"]["parts"] = staged.parts
            records.add(kind, folder, draft.title, **staged.facts, **answer["result"])
            return None

    def _finish(self, run: Run, problem: Problem | None) -> None:
        drafts, draft = self._laboratory.drafts, run.draft
        with self._changed:
            draft.is_started, draft.problem = False, problem
            with suppress(InputError, OSError):  # the draft then stays as it was saved
                if problem:
                    drafts.save(draft)
                else:
                    drafts.remove(draft)
            self._runs = deque(other for other in self._runs if other is not run)
            self._changed.notify_all()
