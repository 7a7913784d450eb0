"""The record of one run of a command."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from evidstat.case.wording.about import About
from evidstat.core.doubts import DOUBTS, Overruled, checked_reasons, doubts_among
from evidstat.core.notices import Notice
from evidstat.core.provenance import HashedFile
from evidstat.io.roles import Roles


@dataclass(frozen=True)
class Run:
    """What was asked, what was read, and what must be said about it."""

    call: str  # the command line that repeats it
    options: dict[str, Any]
    files: dict[str, str]  # SHA-256 by name
    roles: Roles
    counts: dict[str, int]
    target: str | None
    sources: int | None
    design: tuple[str, ...] = ()  # how the figures were had, a line each; any folds come last
    notices: tuple[Notice, ...] = ()
    versions: dict[str, str] = field(default_factory=dict)
    effective_sources: int | None = None  # of equal size, in the class that has fewest
    model: HashedFile | None = None  # the one that was saved or judged
    failures: dict[str, int] = field(default_factory=dict)  # by class, the trials with no score
    about: About = field(default_factory=About)

    @property
    def seed(self) -> int | None:
        return self.options.get("seed")

    @property
    def is_validation(self) -> bool:
        """Whether the options show that LRs are to be relied on, and not only explored."""
        return any(self.options.get(name) for name in ("require", "about", "save", "model"))

    @property
    def overruled(self) -> list[Overruled]:
        """The doubts for which ``--despite`` gave a reason."""
        reasons = checked_reasons(self.options.get("despite"), DOUBTS)
        doubts = doubts_among(self.notices, reasons)
        return [Overruled(doubt.code, doubt.finding, reasons[doubt.code]) for doubt in doubts]

    def provenance(self) -> dict[str, Any]:
        files = [{"name": name, "sha256": digest} for name, digest in self.files.items()]
        made = {"call": self.call, "files": files, "options": self.options, "seed": self.seed}
        return made | {"date": datetime.now(UTC).date().isoformat()}

    def reading(self) -> dict[str, Any]:
        """How the input was read, for JSON."""
        found = self.roles.to_dict() | {"target": self.target, "source_count": self.sources}
        found["effective_sources"] = self.effective_sources
        return {"layout": self.roles.layout, "input": found}
