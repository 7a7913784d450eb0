"""A laboratory's folder as a whole."""

from pathlib import Path

from evidstat.app.folder.drafts import Draft, Drafts, Problem
from evidstat.app.folder.own_words import OwnWords
from evidstat.app.folder.records import MODELS, Record, Records
from evidstat.core.errors import InputError

# What lasts only while the app is open: its lock, its address, and the run in progress.
RUNNING = ".evidstat-running"
CLOSED = "evidstat was closed during this run. Start it again."


class Laboratory:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.records = Records(self.root, self.root / RUNNING / "scratch")
        self.drafts = Drafts(self.root / "drafts")
        self.own_words = OwnWords(self.root / "laboratory")

    def model_of(self, draft: Draft) -> Record:
        """That of a case or a check, under whatever name its folder has now."""
        models = self.records.of_kind(MODELS)
        if draft.model_sha256:
            models = [
                model for model in models if self.records.sha256_of(model) == draft.model_sha256
            ]
        else:
            models = [model for model in models if model.id == draft.model]
        if not models:
            cause = "The model of this work is no longer in the laboratory's folder."
            raise InputError(cause, "Keep it again from its validation, or import it.")
        return next((model for model in models if model.id == draft.model), models[-1])

    def recover(self) -> None:
        """Clear up after an app that was closed or killed. No other app may have the folder open."""
        self.records.clear_staging()
        for draft in self.drafts.all():
            if not draft.has_content or self.records.made_from(draft.id):
                self.drafts.remove(draft)
            elif draft.is_started:
                draft.is_started = False
                draft.problem = Problem(CLOSED)
                self.drafts.save(draft)


def unwritable(error: OSError) -> str:
    return (
        f"The laboratory's folder could not be read or changed: {error.strerror or error}. See that it is "
        "not read-only or full, and try again. Nothing that it holds is lost."
    )
