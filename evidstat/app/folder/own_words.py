"""The laboratory's name, verbal scale and wording. Each change is a new file that ``--about`` can take."""

import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from evidstat.case.wording.about import About
from evidstat.io.writing import write_atomically


class OwnWords:
    def __init__(self, folder: Path) -> None:
        self.folder, self._changing = folder, threading.Lock()

    @property
    def version(self) -> int:
        return max((int(path.stem) for path in self.folder.glob("[0-9]" * 4 + ".toml")), default=0)

    def current(self) -> About:
        return About.read(self._path(version)) if (version := self.version) else About()

    def change(self, entries: Mapping[str, Any]) -> None:
        """Check the entries, and keep them if they are new."""
        content = as_toml({"language": "en"} | About.read(entries).entries)
        with self._changing:
            if not self.version or self._path(self.version).read_bytes() != content:
                write_atomically(self._path(self.version + 1), content, force=False)

    def _path(self, version: int) -> Path:
        return self.folder / f"{version:04}.toml"


def as_toml(entries: Mapping[str, Any]) -> bytes:
    return tomli_w.dumps(entries).encode()
