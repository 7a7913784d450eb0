"""A laboratory's folder as a whole."""

import shutil
from pathlib import Path

from evidstat.app.folder.drafts import Drafts, Problem
from evidstat.app.folder.own_words import OwnWords
from evidstat.app.folder.records import Records

# What lasts only while the app is open: its lock, its address, and the run in progress.
RUNNING = ".evidstat-running"
CLOSED = "evidstat was closed during this run. Start it again."


class Laboratory:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._scratch = self.root / RUNNING / "scratch"
        self.records = Records(self.root, self._scratch)
        self.drafts = Drafts(self.root / "drafts")
        self.own_words = OwnWords(self.root / "laboratory")

    def recover(self) -> None:
        """Clear up after an app that was closed or killed. No other app may have the folder open."""
        shutil.rmtree(self._scratch, ignore_errors=True)
        for draft in self.drafts.all():
            if not (draft.title or draft.words) or self.records.made_from(draft.id):
                self.drafts.remove(draft)
            elif draft.is_started:
                draft.is_started = False
                draft.problem = Problem(CLOSED)
                self.drafts.save(draft)
