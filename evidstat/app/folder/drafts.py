"""Work that is not finished: what has been entered, and the files that were given."""

import filecmp
import json
import os
import re
import shutil
import threading
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from secrets import token_hex
from typing import IO, Any, Self

from evidstat.app.folder.names import file_name
from evidstat.core.doubts import OpenDoubtsError
from evidstat.core.errors import InputError
from evidstat.core.option_markup import options_in
from evidstat.io.writing import write_atomically

UPLOAD, PASTE, TYPE = WAYS = "upload", "paste", "type"
_ID = re.compile(r"[0-9a-f]{16}")
_DRAFT, _FILES = "draft.json", "files"


def new_id() -> str:
    return token_hex(8)


@dataclass
class GivenTable:
    """A table for one of a command's options, given in one of the `WAYS`. The other ways keep their contents.

    `upload` and `written` name its files: the one that was uploaded, and that of what was pasted or typed.
    """

    option: str
    way: str = UPLOAD
    name: str = ""
    upload: str = ""
    sheet: str = ""
    sheets: list[str] = field(default_factory=list)
    text: str = ""
    cells: list[list[str]] = field(default_factory=list)
    written: str = ""
    shown: dict[str, Any] | None = None  # its first rows, in a case
    given_as: str = ""  # the name that the upload came with

    @property
    def file(self) -> str:
        return self.written or (self.upload if self.way == UPLOAD else "")

    @property
    def address(self) -> str:
        """As a command takes it."""
        return f"{self.file}#{self.sheet}" if self.sheet and self.way == UPLOAD else self.file


@dataclass
class Problem:
    """Why work cannot go on, with any `field` that cures it and any cell that it is in.

    If it is that `doubts` are open, they are the text of each by its code.
    """

    text: str
    field: str | None = None
    file: str | None = None
    line: int | None = None
    column: str | None = None
    doubts: dict[str, str] | None = None

    @property
    def curing_fields(self) -> list[str]:
        """Its own `field`, and those that its doubts name."""
        uses = (use for text in (self.doubts or {}).values() for use in options_in(text))
        return [*filter(None, [self.field]), *(use.keyword for use in uses if not use.command)]

    @classmethod
    def of(cls, error: InputError, folder: str = "") -> Self:
        """Files are called by their names alone, without the `folder` that they were read from."""
        if isinstance(error, OpenDoubtsError):
            doubts: dict[str, str] = {}
            for doubt in error.doubts:
                earlier = doubts.get(doubt.code, "")
                doubts[doubt.code] = f"{earlier} {doubt.message.replace(folder, '')}".lstrip()
            return cls("Settle each doubt below, or give your reason for going on.", doubts=doubts)
        place = error.place
        text = error.message.replace(folder, "").removeprefix("about: ")
        if place is None:
            return cls(text, error.option)
        return cls(text, error.option, place.file.removeprefix(folder), place.line, place.column)


@dataclass
class Draft:
    """What has been entered for one of the `TASKS`.

    Attributes
    ----------
    values, words, criteria : The texts of the options, of the facts that a report prints, and of the limits.
    revision : It rises with each change, so that a page that is out of date changes nothing.
    preview : How the input was last read.
    is_confirmed, is_started : Whether a person has accepted that reading, and whether it is being run.
    example_entries : The values, words and criteria that an example filled in.
    replaces : The origin of the report of which this is to be a new version.
    """

    id: str
    task: str
    model: str = ""
    example: bool = False
    tables: list[GivenTable] = field(default_factory=list)
    values: dict[str, list[str]] = field(default_factory=dict)
    words: dict[str, str] = field(default_factory=dict)
    criteria: dict[str, str] = field(default_factory=dict)
    revision: int = 0
    preview: dict[str, Any] | None = None
    problem: Problem | None = None
    is_confirmed: bool = False
    is_started: bool = False
    replaces: str = ""
    example_entries: dict[str, dict[str, Any]] = field(default_factory=dict)
    model_sha256: str = ""

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        tables = [GivenTable(**table) for table in saved["tables"]]
        problem = saved.get("problem") and Problem(**saved["problem"])
        return replace(cls(**saved), tables=tables, problem=problem)

    @property
    def files(self) -> list[str]:
        """Those that a run reads."""
        return list(dict.fromkeys(table.file for table in self.tables if table.file))

    @property
    def title(self) -> str:
        return self.words.get("id") or self.words.get("title") or next(iter(self.files), "")

    @property
    def has_content(self) -> bool:
        given = (
            table.upload or table.text.strip() or table.cells or table.name for table in self.tables
        )
        return bool(self.words or any(given) or (self.tables and self.values.keys() - {"interval"}))

    def entries(self) -> dict[str, Any]:
        """What a record keeps, so that it can be done again. The contents of a way that was not used go."""
        kept = {
            key: getattr(self, key)
            for key in ("task", "example", "example_entries", "values", "words", "criteria")
        }
        unused: dict[str, dict[str, Any]] = {
            UPLOAD: {"text": "", "cells": []},
            PASTE: {"upload": "", "sheet": "", "sheets": [], "cells": []},
            TYPE: {"upload": "", "sheet": "", "sheets": [], "text": ""},
        }
        tables = (
            asdict(table) | {"upload": table.file} | unused[table.way] for table in self.tables
        )
        return kept | {"tables": list(tables)}


class Drafts:
    """Those in a laboratory's folder. Whoever reads a draft in order to change it holds `changing`."""

    def __init__(self, root: Path) -> None:
        self.root, self.changing = root, threading.RLock()
        self._file_in_use = threading.Lock()  # Windows cannot replace a file that is being read

    def all(self) -> list[Draft]:
        folders = self.root.iterdir() if self.root.is_dir() else ()
        drafts = (draft for folder in folders if (draft := self.get(folder.name)))
        return sorted(drafts, key=lambda draft: draft.title)

    def get(self, id: str) -> Draft | None:
        if _ID.fullmatch(id):
            with self._file_in_use, suppress(OSError, ValueError, LookupError, TypeError):
                return Draft.from_dict(json.loads((self.root / id / _DRAFT).read_bytes()))
        return None

    def save(self, draft: Draft) -> None:
        """Its files that nothing names any longer are removed."""
        draft.revision += 1
        with self._file_in_use:
            write_atomically(
                self.root / draft.id / _DRAFT, json.dumps(asdict(draft)).encode(), True
            )
        for path in self.files_of(draft).glob("*"):
            if path.name not in _named(draft):
                path.unlink()

    def remove(self, draft: Draft) -> None:
        with self._file_in_use:
            shutil.rmtree(self.root / draft.id, ignore_errors=True)

    def files_of(self, draft: Draft) -> Path:
        return self.root / draft.id / _FILES

    def prefix_of(self, draft: Draft) -> str:
        """What makes a path of the name of one of its files, or of its ``FILE#SHEET``."""
        return f"{self.files_of(draft)}{os.sep}"

    def store(self, draft: Draft, name: str, content: IO[bytes]) -> str:
        """Give a draft a file, and return its name there. One that it has already serves twice."""
        folder = self.files_of(draft)
        folder.mkdir(parents=True, exist_ok=True)
        with (arriving := folder / ".arriving").open("wb") as stream:
            shutil.copyfileobj(content, stream)
        usual = file_name(name)
        if usual in _named(draft) and filecmp.cmp(arriving, folder / usual, shallow=False):
            return usual
        return arriving.replace(folder / file_name(name, _named(draft))).name


def _named(draft: Draft) -> set[str]:
    return {name for table in draft.tables for name in (table.upload, table.written) if name}
