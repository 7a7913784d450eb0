"""The pages of finished records, their files, and what can be done next with each."""

import shutil
from hashlib import sha256
from pathlib import PurePosixPath

from flask import Blueprint, abort, render_template, request, send_file
from werkzeug.wrappers import Response

from evidstat.app.folder.drafts import Draft, Problem, new_id
from evidstat.app.folder.names import REPORT, TABLES
from evidstat.app.folder.records import CASES, CHECKS, KINDS, MODELS, VALIDATIONS, Record
from evidstat.app.forms.previews import read_again
from evidstat.app.forms.tasks import TASKS
from evidstat.app.pages.context import context, found, to_draft, to_record
from evidstat.core.errors import InputError

pages = Blueprint("records", __name__, url_prefix=f"/<any({','.join(KINDS)}):kind>/<id>")
# A report needs no script, and is allowed none.
_REPORT_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'"
)


@pages.get("")
def show(kind: str, id: str, problem: Problem | None = None) -> str:
    records, record = context().laboratory.records, _record(kind, id)
    if kind == MODELS:
        return render_template(
            "model.html",
            model=record,
            folder=records.path(record),
            cited=records.cited_check(record),
            checks=records.of_model(CHECKS, record),
            cases=records.of_model(CASES, record),
        )
    model = records.made_from(id) if kind == VALIDATIONS else records.get(MODELS, record.model)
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
        drift=model and records.drift_of(model),
        versions=records.versions(record.title) if kind == CASES else [],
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
    if not _is_report(name) or "download" in request.args:
        return send_file(
            records.path(record) / name, "application/octet-stream", as_attachment=True
        )
    response = send_file(records.path(record) / name, "text/html")
    response.headers["Content-Security-Policy"] = _REPORT_POLICY
    return response


@pages.post("/keep")
def keep(kind: str, id: str) -> Response | tuple[str, int]:
    validation, name = _record(kind, id), " ".join(request.form.get("name", "").split())
    if "model" not in validation.summary:
        abort(404)
    try:
        return to_record(context().laboratory.records.keep_model(validation, name))
    except InputError as error:
        return show(kind, id, Problem(error.message, "name")), 400


@pages.post("/again")
def again(kind: str, id: str) -> Response:
    laboratory, draft = context().laboratory, _as_draft(_record(kind, id), new_id())
    if kind != CASES:
        read_again(laboratory, draft)
    laboratory.drafts.save(draft)
    return to_draft(draft.id)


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
            draft = _as_draft(record, draft_id)
            draft.values["despite"] = [*draft.values.get("despite", []), *reasons]
            context().runner.start(draft)
    return to_draft(draft_id)


def _record(kind: str, id: str) -> Record:
    return found(context().laboratory.records.get(kind, id))


def _is_report(name: str) -> bool:
    return PurePosixPath(name).parent.name == REPORT and name.endswith(".html")


def _as_draft(record: Record, id: str) -> Draft:
    laboratory = context().laboratory
    draft = Draft.from_dict(found(record.entries or None) | {"id": id, "model": record.model})
    draft.values, folder = dict(draft.values), laboratory.drafts.files_of(draft)
    if not set(draft.files) <= set(laboratory.records.files(record)):
        raise InputError("An input of this record is no longer in its folder.", "Start afresh.")
    folder.mkdir(parents=True, exist_ok=True)
    for name in draft.files:
        shutil.copyfile(laboratory.records.path(record) / name, folder / name)
    return draft
