"""The pages of finished records, their files, and what can be done next with each."""

import shutil
from functools import partial
from hashlib import sha256
from html import escape
from io import BytesIO
from pathlib import Path, PurePosixPath

from flask import Blueprint, abort, render_template, request, send_file
from werkzeug.wrappers import Response

from evidstat.app.folder.drafts import Draft, Problem, new_id
from evidstat.app.folder.names import MODEL, OUTLINE, REPORT, TABLES, when
from evidstat.app.folder.records import CASES, CHECKS, KINDS, MODELS, NOTES, WITHDRAWN, Record
from evidstat.app.folder.reports import other_reports, versions_of
from evidstat.app.folder.standing import Standings
from evidstat.app.forms.tasks import COURT, TASKS
from evidstat.app.pages import court_step, models
from evidstat.app.pages.context import context, found, to_draft, to_record
from evidstat.core.errors import InputError

_SHOWN = ",".join(kind for kind in KINDS if kind != NOTES)
pages = Blueprint("records", __name__, url_prefix=f"/<any({_SHOWN}):kind>/<id>")
# It is added to a report that no longer stands, and a browser repeats it on each printed page.
_STAMP = """<p role="alert" style="position: fixed; inset: 0 0 auto; margin: 0; padding: .3em; z-index: 9;
border: 2px solid; color: #991b1b; background: #fff; font: bold 11pt sans-serif; text-align: center">{}</p>
<style>body {{ padding-top: 3em !important; box-decoration-break: clone }}</style>"""
# A report needs no script, and is allowed none.
_REPORT_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'"
)


@pages.get("")
def show(kind: str, id: str, problem: Problem | None = None) -> str:
    records, record = context().laboratory.records, _record(kind, id)
    if kind == MODELS:
        return models.page(record, problem)
    standings, model = Standings(records), records.model_of(record)
    files = records.files(record)
    reports = [name for name in files if _is_report(name)]
    figures = [name for name in files if name.startswith(f"{REPORT}/figures/")]
    tables = [name for name in files if name.startswith(f"{TABLES}/")]
    others = [name for name in files if name not in {*figures, *tables}]
    return render_template(
        "result.html",
        record=record,
        task=TASKS[record.entries["task"]],
        folder=records.path(record),
        model=model,
        standings=standings,
        standing=standings.of(record),
        withdrawal=standings.withdrawal_of(record.origin),
        versions=versions_of(records, record) if kind == CASES else [],
        other_reports=other_reports(records, record) if kind == CASES else [],
        has_documents=OUTLINE in files,
        verifications=[n for n in records.notes_on(record.origin) if n.summary["act"] != WITHDRAWN],
        findings=[(part, why_it_no_longer_stands(part)) for part in standings.parts_of(record)],
        reports=reports,
        report=next((name for name in reports if name == request.args.get("report")), None),
        downloads={
            "Tables": tables,
            "Figures, and their points": figures,
            "The whole record": others,
        },
        problem=problem,
    )


@pages.get("/files/<path:name>")
def file(kind: str, id: str, name: str) -> Response:
    """Only evidstat's own reports are shown. Any other file, a user's above all, is a download."""
    records, record = context().laboratory.records, _record(kind, id)
    if name not in records.files(record):
        abort(404)
    content: Path | BytesIO = records.path(record) / name
    if _is_report(name) and (stamp := why_it_no_longer_stands(record)):
        content = BytesIO(
            (records.path(record) / name).read_bytes() + _STAMP.format(escape(stamp)).encode()
        )
    if not _is_report(name) or "download" in request.args:
        own_name = PurePosixPath(name).name
        return send_file(
            content, "application/octet-stream", as_attachment=True, download_name=own_name
        )
    response = send_file(content, "text/html")
    response.headers["Content-Security-Policy"] = _REPORT_POLICY
    return response


@pages.post("/keep")
def keep(kind: str, id: str) -> Response | tuple[str, int]:
    validation, name = _record(kind, id), " ".join(request.form.get("name", "").split())
    if "model" not in validation.summary:
        abort(404)
    records, entries = context().laboratory.records, validation.entries
    example = entries["task"] if entries["example"] else None
    summary = validation.summary["model"] | {"example": example, "limits": entries["criteria"]}
    try:
        return to_record(
            records.keep_model(records.path(validation) / MODEL, name, validation.id, summary)
        )
    except InputError as error:
        return show(kind, id, Problem(error.message, "name")), 400


@pages.post("/again")
def again(kind: str, id: str) -> Response:
    """Of a case, this is a new version of its report, unless a separate one is asked for."""
    laboratory, record = context().laboratory, _record(kind, id)
    draft = _as_draft(
        record, new_id(), is_a_version=kind == CASES and "separate" not in request.form
    )
    if kind != CASES:
        context().reader.read_again(laboratory, draft)
    laboratory.drafts.save(draft)
    return to_draft(draft.id)


@pages.post("/court")
def court(kind: str, id: str) -> Response:
    record = _record(kind, id)
    if kind != CASES or record.entries["task"] == COURT:
        abort(404)
    context().laboratory.drafts.save(draft := court_step.draft_from(record))
    return to_draft(draft.id)


@pages.post("/withdraw")
def withdraw(kind: str, id: str) -> Response | tuple[str, int]:
    records, record = context().laboratory.records, _record(kind, id)
    if kind not in (CASES, CHECKS):
        abort(404)
    try:
        if not Standings(records).withdrawal_of(record.origin):
            records.note(WITHDRAWN, record.origin, record.title, request.form.get("reason", ""))
    except InputError as error:
        return show(kind, id, Problem.of(error)), 400
    return to_record(record)


@pages.post("/overrule")
def overrule(kind: str, id: str) -> Response | tuple[str, int]:
    """A new version of a case, with a reason for each flag that is overruled."""
    laboratory, record = context().laboratory, _record(kind, id)
    codes = [
        code
        for code, flag in record.summary.get("withheld", {}).items()
        if flag["can_be_overruled"]
    ]
    given = {code: " ".join(request.form.get(f"reason-{code}", "").split()) for code in codes}
    if not (reasons := [f"{code}={reason}" for code, reason in given.items() if reason]):
        text = "Give your reason. The report will print it beside the LR."
        return show(kind, id, Problem(text, f"reason-{next(iter(codes), '')}")), 400
    draft_id = sha256(repr((id, reasons)).encode()).hexdigest()[:16]  # the same, at a second click
    with laboratory.drafts.changing:
        if not (context().runner.run_of(draft_id) or laboratory.records.made_from(draft_id)):
            draft = _as_draft(record, draft_id, is_a_version=True)
            draft.values["despite"] = [*draft.values.get("despite", []), *reasons]
            context().runner.start(draft)
    return to_draft(draft_id)


def _record(kind: str, id: str) -> Record:
    return found(context().laboratory.records.get(kind, id))


def _is_report(name: str) -> bool:
    return PurePosixPath(name).parent.name == REPORT and name.endswith(".html")


def why_it_no_longer_stands(record: Record) -> str:
    """In the laboratory's words. It is empty if the record does stand."""
    laboratory = context().laboratory
    say = partial(laboratory.own_words.readable().say, "report")
    if record.kind == CASES and (latest := versions_of(laboratory.records, record)[0]) != record:
        return say("superseded", version=latest.version, date=when(latest.made))
    note = Standings(laboratory.records).withdrawal_of(record.origin)
    return say("withdrawn", date=when(note.made), reason=note.summary["reason"]) if note else ""


def _as_draft(record: Record, id: str, is_a_version: bool) -> Draft:
    laboratory = context().laboratory
    draft = Draft.from_dict(found(record.entries or None) | {"id": id, "model": record.model})
    draft.model_sha256 = laboratory.records.sha256_of(record) if record.model else ""
    draft.words = {key: text for key, text in draft.words.items() if key != "replaces"}
    if is_a_version:
        if why_it_no_longer_stands(record):
            raise InputError(
                "This version has been replaced or withdrawn.", "Open the one that stands."
            )
        draft.replaces = record.origin
    draft.values, folder = dict(draft.values), laboratory.drafts.files_of(draft)
    if not set(draft.files) <= set(laboratory.records.files(record)):
        raise InputError("An input of this record is no longer in its folder.", "Start afresh.")
    folder.mkdir(parents=True, exist_ok=True)
    for name in draft.files:
        shutil.copyfile(laboratory.records.path(record) / name, folder / name)
    return draft
