"""The finished records. Each is a folder that appears whole, and is never changed."""

import json
import re
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex
from typing import Any

from evidstat.app.folder.names import MODEL, RECORD, same_name, slug
from evidstat.core.errors import InputError, quoted
from evidstat.core.strict_json import json_text
from evidstat.io.writing import write_atomically, writing

VALIDATIONS, MODELS, CHECKS, CASES, EVALUATIONS = KINDS = (
    "validations", "models", "checks", "cases", "evaluations",
)  # fmt: skip
_FORMAT, _VERSION = "evidstat-record", 1
_NUMBERED = re.compile(r"(\d+)(-.*)?")


@dataclass(frozen=True)
class Record:
    """What record.json holds, and the `kind` and `id` that the record's place gives it.

    Attributes
    ----------
    title, version : A case's id and which of its versions this is, a model's name, or else the data's.
    made : When, in UTC.
    origin : The id of the draft that it came from or, for a model, of its validation.
    model : The id of the model that weighed a case or was checked.
    command : What repeats it, from its own folder.
    entries : What was entered in the forms.
    summary : What the pages show of the result.
    """

    kind: str
    id: str
    title: str
    made: str
    origin: str
    version: int = 1
    model: str = ""
    command: str = ""
    entries: dict[str, Any] = field(default_factory=dict)
    summary: dict[str, Any] = field(default_factory=dict)


class Records:
    """Those in a laboratory's folder. `scratch` is where a record is put together."""

    def __init__(self, root: Path, scratch: Path) -> None:
        self.root, self._scratch = root, scratch
        self._known: dict[tuple[str, str], Record] = {}
        self._adding = threading.RLock()

    def of_kind(self, kind: str) -> list[Record]:
        """The newest first."""
        return [record for id in self._ids(kind) if (record := self._read(kind, id))]

    def unreadable(self) -> list[str]:
        """The folders whose record is damaged, or is of a later release."""
        return [
            f"{kind}/{id}" for kind in KINDS for id in self._ids(kind) if not self._read(kind, id)
        ]

    def get(self, kind: str, id: str) -> Record | None:
        """Only a name that the folder itself lists ever becomes a path."""
        return self._read(kind, id) if kind in KINDS and id in self._ids(kind) else None

    def path(self, record: Record) -> Path:
        return self.root / record.kind / record.id

    def files(self, record: Record) -> list[str]:
        """Those of a record, less any link that leads out of it."""
        folder = self.path(record)
        found = (path for path in folder.rglob("[!.]*") if path.is_file())
        return sorted(
            path.relative_to(folder).as_posix()
            for path in found
            if path.resolve().is_relative_to(folder)
        )

    def made_from(self, origin: str) -> Record | None:
        every = (record for kind in KINDS for record in self.of_kind(kind))
        return next((record for record in every if record.origin == origin), None)

    def of_model(self, kind: str, model: Record) -> list[Record]:
        return [record for record in self.of_kind(kind) if record.model == model.id]

    def cited_check(self, model: Record) -> Record | None:
        """The latest. But a drift stands until a check on new trials within the scope finds none."""
        checks = self.of_model(CHECKS, model)
        drift, seen = None, list[object]()
        for check in reversed(checks):
            found = check.summary
            if found["drifted"]:
                drift = check
            elif (
                found["drifted"] is False and found["within_scope"] and found["inputs"] not in seen
            ):
                drift = None
            seen.append(found["inputs"])
        return drift or next(iter(checks), None)

    def drift_of(self, model: Record) -> Record | None:
        """The check whose finding of a drift stands, if there is one."""
        check = self.cited_check(model)
        return check if check and check.summary["drifted"] else None

    def versions(self, case_id: str) -> list[Record]:
        return [record for record in self.of_kind(CASES) if same_name(record.title, case_id)]

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """An empty folder for `add`. If it does not become a record, it is removed."""
        folder = self._scratch / token_hex(6)
        try:
            with writing(folder):
                folder.mkdir(parents=True)
                yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def add(self, kind: str, staged: Path, title: str, **contents: Any) -> Record:
        """Make a staged folder a record, by one renaming."""
        with self._adding:
            number = 1 + max(map(_number, self._ids(kind)), default=0)
            version = 1 + max((r.version for r in self.versions(title) if kind == CASES), default=0)
            parts = f"{number:04}", slug(title), f"v{version}" if kind == CASES else ""
            made = datetime.now(UTC).isoformat(timespec="seconds")
            id = "-".join(filter(None, parts))
            record = Record(kind, id, title, made, version=version, **contents)
            saved = {
                key: value for key, value in asdict(record).items() if key not in ("kind", "id")
            }
            document = {"format": _FORMAT, "format_version": _VERSION, **saved}
            write_atomically(staged / RECORD, json_text(document).encode(), force=False)
            (self.root / kind).mkdir(exist_ok=True)
            staged.rename(self.path(record))
            return record

    def keep_model(self, validation: Record, name: str) -> Record:
        """Keep a validation's model under a name. One that is kept already stays as it is."""
        with self._adding:
            if kept := self.made_from(validation.id):
                return kept
            if not name:
                raise InputError("The model has no name.", "Give it one that you will know it by.")
            if any(same_name(model.title, name) for model in self.of_kind(MODELS)):
                raise InputError(
                    f"There is a model called {quoted(name)} already.", "Choose another name."
                )
            for model in self.of_kind(MODELS):
                if model.summary["fit"] == validation.summary["model"]["fit"] and self.drift_of(
                    model
                ):
                    cause = f"This is the same fit as {quoted(model.title)}, which was found to have drifted."
                    raise InputError(cause, "Validate the method on new data.")
            with self.staging() as folder:
                shutil.copyfile(self.path(validation) / MODEL, folder / MODEL)
                entries = validation.entries
                example = entries["task"] if entries["example"] else None
                summary = validation.summary["model"] | {
                    "example": example,
                    "limits": entries["criteria"],
                }
                return self.add(MODELS, folder, name, origin=validation.id, summary=summary)

    def _ids(self, kind: str) -> list[str]:
        folder = self.root / kind
        names = (path.name for path in folder.iterdir()) if folder.is_dir() else ()
        return sorted(filter(_NUMBERED.fullmatch, names), key=_number, reverse=True)

    def _read(self, kind: str, id: str) -> Record | None:
        if (kind, id) not in self._known:
            with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
                saved = json.loads((self.root / kind / id / RECORD).read_bytes())
                if (saved.pop("format"), saved.pop("format_version")) == (_FORMAT, _VERSION):
                    self._known[kind, id] = Record(kind, id, **saved)
        return self._known.get((kind, id))


def _number(id: str) -> int:
    return int(id.partition("-")[0])
