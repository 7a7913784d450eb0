"""A finished report as Word or PDF, and a reviewer's verification of a case."""

from io import BytesIO

from flask import Blueprint, abort, request, send_file
from werkzeug.wrappers import Response

from evidstat.app.folder.drafts import Problem
from evidstat.app.folder.names import BUNDLE, OUTLINE, slug
from evidstat.app.folder.records import CASES, NOT_VERIFIED, VERIFIED
from evidstat.app.forms.previews import ReadingError
from evidstat.app.pages import records as record_pages
from evidstat.app.pages.context import context, found, to_record
from evidstat.core.errors import InputError

pages = Blueprint("documents", __name__, url_prefix="/<kind>/<id>")


@pages.get("/report.<any(docx,pdf):suffix>")
def document(kind: str, id: str, suffix: str) -> Response:
    """It is made when it is asked for, so that it bears any stamp."""
    laboratory = context().laboratory
    records = laboratory.records
    record = found(records.get(kind, id))
    if OUTLINE not in records.files(record):
        abort(404)
    stamp = record_pages.why_it_no_longer_stands(record)
    with records.staging() as folder:
        try:
            path = folder / f"report.{suffix}"
            context().reader.document(
                records.path(record) / OUTLINE, stamp, laboratory.own_words.template, path
            )
        except ReadingError as error:
            raise InputError(error.problem.text) from None
        content = BytesIO(path.read_bytes())
    name = (slug(record.title) or "report") + (f"-v{record.version}" if kind == CASES else "")
    return send_file(
        content, "application/octet-stream", as_attachment=True, download_name=f"{name}.{suffix}"
    )


@pages.post("/verify")
def verify(kind: str, id: str) -> Response | tuple[str, int]:
    """Whatever is found is added to the record."""
    records, name = context().laboratory.records, " ".join(request.form.get("verifier", "").split())
    record = found(records.get(kind, id))
    if kind != CASES or not record.summary.get("bundle_sha256"):
        abort(404)
    if not name:
        return record_pages.show(
            kind, id, Problem("Give your name, for the record.", "verifier")
        ), 400
    try:
        faults = context().reader.faults_of(records.path(record), record.summary["bundle_sha256"])
    except ReadingError as error:
        faults = [error.problem.text]
    said = " ".join(faults) or f"Its files agree with {BUNDLE}, and every result was recomputed."
    records.note(
        NOT_VERIFIED if faults else VERIFIED, record.origin, record.title, f"By {name}. {said}"
    )
    return to_record(record)
