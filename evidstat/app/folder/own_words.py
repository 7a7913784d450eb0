"""The laboratory's name, verbal scale and wording. Each change is a new file that ``--about`` can take."""

import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from evidstat.case.wording.about import FACTS, About
from evidstat.core.errors import InputError
from evidstat.io.writing import write_atomically

_TEMPLATE = "template.docx"


class OwnWords:
    def __init__(self, folder: Path) -> None:
        self.folder, self._changing = folder, threading.Lock()

    @property
    def version(self) -> int:
        return max((int(path.stem) for path in self.folder.glob("[0-9]" * 4 + ".toml")), default=0)

    @property
    def template(self) -> Path | None:
        """The Word file that its reports start from, if it has one."""
        return path if (path := self.folder / _TEMPLATE).is_file() else None

    def change_template(self, content: bytes | None) -> None:
        if content is None:
            (self.folder / _TEMPLATE).unlink(missing_ok=True)
        else:
            write_atomically(self.folder / _TEMPLATE, content, force=True)

    def current(self) -> About:
        entries = About.read(self._path(version)).entries if (version := self.version) else {}
        return About(of_a_laboratory(entries))

    def readable(self) -> About:
        """`current`, or evidstat's own words if its file was spoilt by hand."""
        try:
            return self.current()
        except InputError:
            return About()

    def change(self, entries: Mapping[str, Any], shown: int) -> None:
        """Check the entries, and keep them if they are new. They come from the version that was `shown`."""
        content = as_toml({"language": "en"} | About.read(entries).entries)
        with self._changing:
            if shown != self.version:
                cause = "These words were changed elsewhere since this page was opened, so nothing was saved."
                cure = "Open Laboratory again to see them. Or choose Save again, to put yours in their place."
                raise InputError(cause, cure, option="version")
            if not self.version or self._path(self.version).read_bytes() != content:
                write_atomically(self._path(self.version + 1), content, force=False)

    def _path(self, version: int) -> Path:
        return self.folder / f"{version:04}.toml"


def of_a_laboratory(entries: Mapping[str, Any]) -> dict[str, Any]:
    """Those that its page shows. A file's facts and propositions are of one method or one case."""
    others = {*FACTS, "propositions", "case", "complete"} - {"laboratory"}
    return {key: entry for key, entry in entries.items() if key not in others}


def as_toml(entries: Mapping[str, Any]) -> bytes:
    return tomli_w.dumps(entries).encode()
