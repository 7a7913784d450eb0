"""The queue of runs. A run works in a scratch folder, which becomes its record only if all went well."""

import json
import shutil
import subprocess
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evidstat.app.folder.drafts import Draft, Problem
from evidstat.app.folder.laboratory import CLOSED, Laboratory
from evidstat.app.folder.names import CHECK, MODEL, REPORT, WORDING
from evidstat.app.folder.own_words import as_toml
from evidstat.app.folder.records import CASES, MODELS
from evidstat.app.forms.calls import keywords_of, words_of
from evidstat.app.forms.tasks import TASKS
from evidstat.app.runs.processes import end_with_children, start_worker
from evidstat.core.errors import InputError
from evidstat.report.files.folder import RESULTS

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

    @property
    def seconds(self) -> int:
        return round(time.monotonic() - self.began) if self.began else 0


class Runner:
    """The worker for the next run is started ahead, since loading the library takes seconds."""

    def __init__(self, laboratory: Laboratory) -> None:
        self._laboratory, self._runs = laboratory, deque[Run]()
        self._changed, self._is_closed = threading.Condition(), False
        self._worker: subprocess.Popen[bytes] | None = None
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def prepare(self) -> None:
        """Have a worker ready, because a run is likely to come."""
        with self._changed:
            if self._worker and not self._runs and self._worker.poll() is not None:
                self._end_worker()
            if not (self._worker or self._is_closed):
                self._worker = start_worker()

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
            elif self._worker:
                end_with_children(self._worker.pid)
            self._changed.wait_for(lambda: self.run_of(draft_id) is None, timeout=30)

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
            for run in reversed(list(self._runs)):
                self.cancel(run.draft.id, CLOSED)
            self._end_worker()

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
            except Exception as error:  # the queue must outlive any one run
                problem = Problem(
                    f"A fault in evidstat ({type(error).__name__}: {error}). Please report it."
                )
            self._finish(run, problem)

    def _perform(self, run: Run) -> Problem | None:
        draft, records = run.draft, self._laboratory.records
        with records.staging() as folder:
            try:
                job = {
                    "task": draft.task,
                    "keywords": self._staged(draft, folder),
                    "folder": str(folder),
                }
                answer = self._answer(run, job)
            finally:
                self._end_worker()  # Windows cannot rename a process's working folder
            if run.stopped or "result" not in answer:
                is_refused = "problem" in answer and not run.stopped
                return (
                    Problem(**answer["problem"]) if is_refused else Problem(run.stopped or _CRASHED)
                )
            made = {"origin": draft.id, "model": draft.model, "entries": draft.entries()}
            records.add(TASKS[draft.task].kind, folder, draft.title, **made, **answer["result"])
            return None

    def _staged(self, draft: Draft, folder: Path) -> dict[str, Any]:
        """Put all that a run reads into its folder, and return its keywords."""
        laboratory = self._laboratory
        records = self._laboratory.records
        keywords = keywords_of(draft)
        for name in draft.files:
            shutil.copyfile(laboratory.drafts.files_of(draft) / name, folder / name)
        if words := words_of(draft, laboratory.own_words.current()):
            (folder / WORDING).write_bytes(as_toml(words))
            keywords["about"] = WORDING
        if model := records.get(MODELS, draft.model):
            shutil.copyfile(records.path(model) / MODEL, folder / MODEL)
            keywords["model"] = MODEL
            if TASKS[draft.task].kind == CASES and (check := records.cited_check(model)):
                shutil.copyfile(records.path(check) / REPORT / RESULTS, folder / CHECK)
                keywords["checked"] = CHECK
        return keywords

    def _answer(self, run: Run, job: dict[str, Any]) -> dict[str, Any]:
        """The worker's last word, which is empty if it died first."""
        worker = self._worker
        assert worker and worker.stdin and worker.stdout
        with suppress(OSError, ValueError):
            worker.stdin.write(json.dumps(job).encode() + b"\n")
            worker.stdin.flush()
            for message in map(json.loads, worker.stdout):
                if "progress" not in message:
                    return dict(message)
                step, done, total = message["progress"]
                is_over = total and done == total
                run.step, run.done, run.total = (
                    ("Working out the figures", 0, 0) if is_over else (step, done, total)
                )
        return {}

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

    def _end_worker(self) -> None:
        with self._changed:
            worker, self._worker = self._worker, None
            if worker:
                end_with_children(worker.pid)
                with suppress(OSError), worker:
                    worker.kill()
