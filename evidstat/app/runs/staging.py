"""The folder of a run, with all that it reads: its inputs, its words, its model and that one's check."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evidstat.app.folder.drafts import Draft
from evidstat.app.folder.laboratory import Laboratory
from evidstat.app.folder.names import CHECK, MODEL, REPORT, WORDING, when
from evidstat.app.folder.own_words import as_toml
from evidstat.app.folder.records import CASES, CHECKS, VALIDATIONS, Record, Records
from evidstat.app.folder.reports import report_of, versions_of
from evidstat.app.folder.standing import Standing, Standings
from evidstat.app.forms.calls import keywords_of, words_of
from evidstat.app.forms.tasks import TASKS
from evidstat.case.wording.about import About
from evidstat.core.errors import InputError, quoted
from evidstat.frozen.later_check import CONCERN, SAME_DATA, UNREADABLE
from evidstat.report.files.folder import RESULTS


@dataclass(frozen=True)
class Staged:
    """The `keywords` of a run, the `facts` of its record and, for a check, the `origin` of an older model."""

    keywords: dict[str, Any]
    facts: dict[str, Any]
    origin: dict[str, Any] | None

    @classmethod
    def of(cls, laboratory: Laboratory, draft: Draft, folder: Path) -> "Staged":
        records, kind = laboratory.records, TASKS[draft.task].kind
        keywords, origin = keywords_of(draft), None
        facts: dict[str, Any] = {
            "origin": draft.id,
            "model": draft.model,
            "entries": draft.entries(),
        }
        for name in draft.files:
            shutil.copyfile(laboratory.drafts.files_of(draft) / name, folder / name)
        own_words = laboratory.own_words.current()
        words = words_of(draft, own_words)
        if kind in (CASES, CHECKS):
            model, standings = laboratory.model_of(draft), Standings(records)
            shutil.copyfile(records.path(model) / MODEL, folder / MODEL)
            keywords["model"], facts["model_sha256"] = MODEL, records.sha256_in(folder)
            if facts["model_sha256"] != records.sha256_of(model):
                cause = (
                    f"The file of the model {quoted(model.title)} has changed since it was kept."
                )
                raise InputError(cause, "Restore it from a backup.")
            if kind == CASES:
                keywords |= _checked(records, standings.of(model), model, folder)
                identity, printed = _identity(records, draft, own_words)
                facts |= identity
                words |= {"complete": True, "case": words.get("case", {}) | printed}
            elif (file := standings.file_of(model)) and not file.fingerprints:
                origin = _validation_of(records, model)
        if words:
            (folder / WORDING).write_bytes(as_toml(words))
            keywords["about"] = WORDING
        return cls(keywords, facts, origin)


def _checked(records: Records, standing: Standing, model: Record, folder: Path) -> dict[str, str]:
    """The check that a case's report cites, or else the concern that withholds its LR."""
    if standing.retirement:
        raise InputError(
            f"The model {quoted(model.title)} is retired.", "Weigh the case with another."
        )
    if not standing.is_own_drift and (standing.drift or standing.unreadable):
        concern = {"format": CONCERN, "concern": SAME_DATA if standing.drift else UNREADABLE}
        checks = [f"{CHECKS}/{standing.drift.id}"] if standing.drift else standing.unreadable
        content = concern | {"model": records.sha256_of(model), "checks": checks}
        (folder / CHECK).write_text(json.dumps(content), encoding="ascii")
    elif standing.cited:
        shutil.copyfile(records.path(standing.cited) / REPORT / RESULTS, folder / CHECK)
    else:
        return {}
    return {"checked": CHECK}


def _identity(
    records: Records, draft: Draft, words: About
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Which version of which report a case is: for its record, and as it is printed."""
    if not draft.replaces:
        return {"version": 1, "report": draft.id}, {"version": 1}
    earlier = records.made_from(draft.replaces)
    if earlier is None or versions_of(records, earlier)[0] != earlier:
        cause = "The version that this was to replace is no longer the latest."
        raise InputError(cause, "Open the latest version, and change that.")
    reason = draft.words.get("replaces") or words.say("report", "replaces_overruled")
    of_the_earlier = {"version": earlier.version, "date": when(earlier.made), "id": earlier.title}
    version = {"version": earlier.version + 1}
    replaces = words.say("report", "replaces_value", reason=reason, **of_the_earlier)
    return version | {"report": report_of(earlier)}, version | {"replaces": replaces}


def _validation_of(records: Records, model: Record) -> dict[str, Any] | None:
    """How the model's own trials were read, if their record is still there."""
    for validation in records.of_model(VALIDATIONS, model)[:1]:
        draft = Draft.from_dict(validation.entries | {"id": ""})
        keywords = keywords_of(draft, f"{records.path(validation)}{os.sep}", only_reading=True)
        return {"task": draft.task, "keywords": keywords | {"save": MODEL}}
    return None
