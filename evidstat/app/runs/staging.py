"""The folder of a run, with all that it reads: its inputs, its words, its model and that one's check."""

import json
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evidstat.app.folder.drafts import UPLOAD, Draft
from evidstat.app.folder.laboratory import Laboratory
from evidstat.app.folder.names import CASE_FILE, CHECK, MODEL, REPORT, WORDING, when
from evidstat.app.folder.own_words import as_toml
from evidstat.app.folder.records import CASES, CHECKS, VALIDATIONS, Record, Records
from evidstat.app.folder.reports import report_of, versions_of
from evidstat.app.folder.standing import Standing, Standings
from evidstat.app.forms.calls import keywords_of, words_of
from evidstat.app.forms.court import Answers
from evidstat.app.forms.tasks import COURT, TASKS
from evidstat.case.wording.about import About
from evidstat.core.errors import InputError, quoted
from evidstat.frozen.later_check import CONCERN, SAME_DATA, UNREADABLE
from evidstat.report.files.folder import RESULTS
from evidstat.workflows.weigh.format import FORMAT, VERSION


@dataclass(frozen=True)
class Staged:
    """The `keywords` of a run, the `facts` of its record and, for a check, the `origin` of an older model."""

    keywords: dict[str, Any]
    facts: dict[str, Any]
    origin: dict[str, Any] | None
    parts: Sequence[str] = ()  # the origins of the reports that a case takes in

    @classmethod
    def of(cls, laboratory: Laboratory, draft: Draft, folder: Path) -> "Staged":
        records, kind = laboratory.records, TASKS[draft.task].kind
        facts: dict[str, Any] = {
            "origin": draft.id,
            "model": draft.model,
            "entries": draft.entries(),
        }
        for name in draft.files:
            shutil.copyfile(laboratory.drafts.files_of(draft) / name, folder / name)
        own_words = laboratory.own_words.current()
        words = words_of(draft, own_words)
        if kind == CASES:
            identity, printed = _identity(records, draft, own_words)
            case = {"case": words.pop("case", {}) | printed}
            words = {key: entry for key, entry in words.items() if key != "grounds"}
            (folder / WORDING).write_bytes(as_toml(words | {"complete": True}))
            if draft.task == COURT:
                entries, parts = _court_entries(laboratory, draft, folder)
            else:
                entries, parts = {"finding": [_finding(laboratory, draft, folder, "")]}, []
                facts["model_sha256"] = records.sha256_in(folder)
            top = {"format": FORMAT, "version": VERSION, "about": WORDING}
            (folder / CASE_FILE).write_bytes(as_toml(top | case | entries))
            return cls({"case": CASE_FILE}, facts | identity, None, parts)
        keywords, origin = keywords_of(draft), None
        if kind == CHECKS:
            model = _copy_model(laboratory, draft, folder)
            keywords["model"], facts["model_sha256"] = MODEL, records.sha256_in(folder)
            if (file := Standings(records).file_of(model)) and not file.fingerprints:
                origin = _validation_of(records, model)
        if words:
            (folder / WORDING).write_bytes(as_toml(words))
            keywords["about"] = WORDING
        return cls(keywords, facts, origin)


def _copy_model(laboratory: Laboratory, draft: Draft, folder: Path) -> Record:
    records, model = laboratory.records, laboratory.model_of(draft)
    shutil.copyfile(records.path(model) / MODEL, folder / MODEL)
    if records.sha256_in(folder) != records.sha256_of(model):
        cause = f"The file of the model {quoted(model.title)} has changed since it was kept."
        raise InputError(cause, "Restore it from a backup.")
    return model


def _finding(laboratory: Laboratory, draft: Draft, folder: Path, prefix: str) -> dict[str, Any]:
    """The entries for a draft whose files are in this folder, which the case file reaches by a `prefix`."""
    records, model = laboratory.records, _copy_model(laboratory, draft, folder)
    entries = {"model": prefix + MODEL, **keywords_of(draft, prefix)}
    if _is_checked(records, Standings(records).of(model), model, folder):
        entries["checked"] = prefix + CHECK
    if entered := [table.file for table in draft.tables if table.way != UPLOAD]:
        entries["entered"] = entered
    return entries | ({"relevance": draft.words["grounds"]} if "grounds" in draft.words else {})


def _court_entries(
    laboratory: Laboratory, draft: Draft, folder: Path
) -> tuple[dict[str, Any], list[str]]:
    """With the origins of the reports that it takes in. Each is weighed again, as its model now stands."""
    records, answers, findings = laboratory.records, Answers(draft), []
    slots = answers.chosen(records)
    for number, slot in enumerate(slots, start=1):
        findings.append(answers.finding(slot))
        if record := slot.record:
            part = Draft.from_dict(
                record.entries | {"id": "", "model_sha256": records.sha256_of(record)}
            )
            (own := folder / f"finding-{number}").mkdir()
            for name in part.files:
                shutil.copyfile(records.path(record) / name, own / name)
            findings[-1] |= _finding(laboratory, part, own, f"{own.name}/")
    origins = [slot.record.origin for slot in slots if slot.record]
    return {"propositions": answers.propositions(), "finding": findings}, origins


def _is_checked(records: Records, standing: Standing, model: Record, folder: Path) -> bool:
    """Stage any check that a case's report cites, or else the concern that withholds its LR."""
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
    return (folder / CHECK).exists()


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
