"""How a draft's files are read, for its pages to show. A worker reads them, and never the server."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from evidstat.app.folder.drafts import Draft, Problem
from evidstat.app.folder.laboratory import Laboratory
from evidstat.app.folder.names import MODEL
from evidstat.app.runs.processes import Worker

_DIED = "The file could not be read, perhaps for lack of memory. Save a smaller one, or as CSV."


class ReadingError(Exception):
    """A file could not be read."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.text)
        self.problem = problem


class Reader:
    def __init__(self) -> None:
        self.worker = Worker("readings.warm_up")

    def sheets(self, path: Path) -> list[str]:
        return self._ask("readings.sheets", path=str(path))

    def wording(self, path: Path) -> dict[str, Any]:
        return self._ask(
            "readings.wording", path=str(path), prefix=str(path).removesuffix(path.name)
        )

    def template(self, path: Path) -> None:
        """Refuse a file that is no Word template."""
        self._ask("documents.template", path=str(path), prefix=str(path).removesuffix(path.name))

    def document(self, outline: Path, stamp: str, template: Path | None, out: Path) -> None:
        paths = {"outline": str(outline), "template": template and str(template), "out": str(out)}
        self._ask("documents.document", stamp=stamp, **paths)

    def faults_of(self, folder: Path, bundle_sha256: str) -> list[str]:
        """Those that verifying the record of a case finds."""
        return self._ask("documents.faults_of", prefix=f"{folder}{os.sep}", sha256=bundle_sha256)

    def model(self, path: Path) -> dict[str, Any]:
        """The summary of a model's record."""
        return self._ask("jobs.described", path=str(path))

    def read_again(self, laboratory: Laboratory, draft: Draft) -> None:
        """Give a draft of labelled data its preview, and any problem."""
        model = (
            str(laboratory.records.path(laboratory.model_of(draft)) / MODEL)
            if draft.model
            else None
        )
        prefix = laboratory.drafts.prefix_of(draft)
        try:
            read = self._ask(
                "readings.labelled_data", entered=asdict(draft), prefix=prefix, model=model
            )
        except ReadingError as error:
            draft.problem = error.problem
        else:
            draft.preview, draft.problem = (
                read["preview"],
                read["problem"] and Problem(**read["problem"]),
            )

    def show_case_table(
        self, laboratory: Laboratory, draft: Draft, index: int, columns: list[str]
    ) -> None:
        table, prefix = draft.tables[index], laboratory.drafts.prefix_of(draft)
        table.shown = None
        if table.file:
            table.shown = self._ask(
                "readings.case_table",
                entered=asdict(draft),
                index=index,
                prefix=prefix,
                columns=columns,
            )

    def _ask(self, function: str, **keywords: Any) -> Any:
        answer = self.worker.ask({"function": function, "keywords": keywords})
        if "result" not in answer:
            raise ReadingError(Problem(**answer.get("problem", {"text": _DIED})))
        return answer["result"]
