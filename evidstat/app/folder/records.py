"""The finished records. Each is a folder that appears whole, and is never changed."""

import hashlib
import json
import os
import re
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from secrets import token_hex
from typing import Any, TypeVar

from evidstat.app.folder.names import MODEL, RECORD, same_name, slug
from evidstat.core.errors import InputError, quoted
from evidstat.core.strict_json import json_text
from evidstat.io.writing import move, write_atomically

VALIDATIONS, MODELS, CHECKS, CASES, EVALUATIONS, NOTES = KINDS = (
    "validations", "models", "checks", "cases", "evaluations", "notes",
)  # fmt: skip
RETIRED, REINSTATED, WITHDRAWN, IMPORTED = "retired", "put back in use", "withdrawn", "imported"
VERIFIED, NOT_VERIFIED = "verified", "not verified"
_FORMAT, _VERSION = "evidstat-record", 2
# What the pages cannot do without. A record that lacks it is damaged.
_NEEDED = {
    MODELS: {"sha256", "takes", "columns", "classes"},
    CHECKS: {"drifted", "passed"},
    CASES: {"withheld"},
    NOTES: {"act", "subject", "reason"},
}
_NUMBERED = re.compile(r"(\d+)(-.*)?")

Content = TypeVar("Content")


@dataclass(frozen=True)
class Record:
    """What record.json holds, and the `kind` and `id` that the record's place gives it.

    Attributes
    ----------
    title, version : A case's id and which version of its report this is, a model's name, or else the data's.
    made : When, in UTC.
    origin : The id of the draft that it came from or, for a model, of its validation.
    model, model_sha256 : The id that the model had which weighed a case or was checked, and its hash.
    report : What the versions of one report of a case have in common.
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
    model_sha256: str = ""
    report: str = ""
    command: str = ""
    entries: dict[str, Any] = field(default_factory=dict)
    summary: dict[str, Any] = field(default_factory=dict)


class Records:
    """Those in a laboratory's folder. `scratch` is where a record is put together."""

    def __init__(self, root: Path, scratch: Path) -> None:
        self.root, self._scratch = root, scratch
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

    def sha256_of(self, record: Record) -> str:
        """That of the model which a record is, made or used. A folder's name can change, and this cannot."""
        model = record.summary if record.kind == MODELS else record.summary.get("model", {})
        return model.get("sha256") or record.model_sha256 or self.sha256_in(self.path(record))

    def sha256_in(self, folder: Path) -> str:
        """That of the copy of a model in a record's folder, if it has one."""
        return read_once(folder / MODEL, _sha256) or ""

    def model_of(self, record: Record) -> Record | None:
        """The first that was kept with its model's hash."""
        sha256 = self.sha256_of(record)
        return next(
            (m for m in reversed(self.of_kind(MODELS)) if self.sha256_of(m) == sha256), None
        )

    def of_model(self, kind: str, model: Record) -> list[Record]:
        return [
            record
            for record in self.of_kind(kind)
            if self.sha256_of(record) == self.sha256_of(model)
        ]

    def notes_on(self, subject: str) -> list[Record]:
        """The newest first. A model is known by its hash, and anything else by its origin."""
        return [note for note in self.of_kind(NOTES) if note.summary["subject"] == subject]

    def note(self, act: str, subject: str, name: str, reason: str) -> Record:
        """Add to the record what was done to something, and why. The thing itself stays as it is."""
        with self.staging() as folder:
            summary = {"act": act, "subject": subject, "reason": checked_reason(reason)}
            return self.add(NOTES, folder, f"{name} {act}", origin="", summary=summary)

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """An empty folder for `add`. Unless it is finished, it is removed afterwards."""
        folder = self._scratch / token_hex(6)
        try:
            folder.mkdir(parents=True)
            yield folder
        finally:
            self._remove_if_unfinished(folder)

    def clear_staging(self) -> None:
        for folder in self._scratch.glob("*"):
            self._remove_if_unfinished(folder)

    def _remove_if_unfinished(self, folder: Path) -> None:
        if not (folder / RECORD).exists():
            shutil.rmtree(folder, ignore_errors=True)

    def add(self, kind: str, staged: Path, title: str, **contents: Any) -> Record:
        """Make a staged folder a record."""
        with self._adding:
            number = 1 + max(map(number_of, self._ids(kind)), default=0)
            parts = f"{number:04}", slug(title), f"v{contents['version']}" if kind == CASES else ""
            made = datetime.now(UTC).isoformat(timespec="seconds")
            id = "-".join(filter(None, parts))
            record = Record(kind, id, title, made, **contents)
            saved = {
                key: value for key, value in asdict(record).items() if key not in ("kind", "id")
            }
            document = {"format": _FORMAT, "format_version": _VERSION, **saved}
            write_atomically(staged / RECORD, json_text(document).encode(), force=False)
            _place(staged, self.path(record))
            return record

    def keep_model(self, file: Path, name: str, origin: str, summary: dict[str, Any]) -> Record:
        """Keep a model under a name. One that is kept already stays as it is."""
        with self._adding:
            models = self.of_kind(MODELS)
            if kept := [model for model in models if self.sha256_of(model) == summary["sha256"]]:
                return kept[-1]
            if not name:
                raise InputError(
                    "The model has no name.", "Give it one that you will know it by.", option="name"
                )
            if any(same_name(model.title, name) for model in models):
                cause = f"There is a model called {quoted(name)} already."
                raise InputError(cause, "Choose another name.", option="name")
            with self.staging() as folder:
                shutil.copyfile(file, folder / MODEL)
                return self.add(MODELS, folder, name, origin=origin, summary=summary)

    def _ids(self, kind: str) -> list[str]:
        folder = self.root / kind
        names = os.listdir(folder) if folder.is_dir() else ()  # noqa: PTH208
        return sorted(
            filter(_NUMBERED.fullmatch, names), key=lambda id: (number_of(id), id), reverse=True
        )

    def _read(self, kind: str, id: str) -> Record | None:
        return read_once(os.path.join(self.root, kind, id, RECORD), _record)  # noqa: PTH118


def _place(staged: Path, target: Path) -> None:
    """By one renaming or, while some program holds a file of it open, by a copy. It is never deleted."""
    try:
        target.parent.mkdir(exist_ok=True)
        with suppress(PermissionError):
            return move(staged, target)
        target.mkdir()
        try:
            all_but_the_record = shutil.ignore_patterns(RECORD)
            shutil.copytree(
                staged, target, False, all_but_the_record, shutil.copyfile, dirs_exist_ok=True
            )
            shutil.copyfile(staged / RECORD, target / RECORD)
        except OSError:
            shutil.rmtree(target, ignore_errors=True)
            raise
    except OSError as error:
        cause = (
            f"The work is finished, but could not be put in its place: {error.strerror or error}."
        )
        raise InputError(cause, f"It is in {staged}. Move that folder to {target}.") from None
    shutil.rmtree(staged, ignore_errors=True)


def checked_reason(reason: str) -> str:
    if not reason.strip():
        raise InputError("No reason was given.", "Give one, for the record.", option="reason")
    return " ".join(reason.split())


def read_once(path: Path | str, read: Callable[[Path], Content]) -> Content | None:
    """What `read` makes of a file, or None if it is damaged. It is read anew once it has changed."""
    with suppress(OSError):
        state = os.stat(path)  # noqa: PTH116
        return _content(path, read, (state.st_mtime_ns, state.st_size, state.st_ino))
    return None


@lru_cache(100_000)
def _content(path: Path | str, read: Callable[[Path], Any], state: object) -> Any:
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return read(Path(path))
    return None


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _record(path: Path) -> Record | None:
    saved = json.loads(path.read_bytes())
    if saved.pop("format") != _FORMAT or saved.pop("format_version") not in range(1, _VERSION + 1):
        return None
    record = Record(path.parts[-3], path.parts[-2], **saved)
    is_whole = isinstance(record.title, str) and record.version > 0
    return record if is_whole and _NEEDED.get(record.kind, set()) <= record.summary.keys() else None


def number_of(id: str) -> int:
    return int(id.partition("-")[0])
