"""A model's page, and what the laboratory can decide of a model or of a check that cannot be read."""

from flask import Blueprint, render_template, request
from werkzeug.wrappers import Response

from evidstat.app.folder.drafts import Problem
from evidstat.app.folder.names import MODEL
from evidstat.app.folder.records import (
    CASES,
    CHECKS,
    IMPORTED,
    MODELS,
    REINSTATED,
    RETIRED,
    VALIDATIONS,
    WITHDRAWN,
    Record,
    checked_reason,
)
from evidstat.app.folder.standing import Standings
from evidstat.app.forms.previews import ReadingError
from evidstat.app.pages.context import context, found, to_record
from evidstat.core.errors import InputError

pages = Blueprint("models", __name__)


def page(model: Record, problem: Problem | None) -> str:
    records = context().laboratory.records
    standings = Standings(records)
    file = standings.file_of(model)
    return render_template(
        "model.html",
        model=model,
        folder=records.path(model),
        transform=file and file.transform,
        standings=standings,
        standing=standings.of(model),
        validation=next(iter(records.of_model(VALIDATIONS, model)), None),
        notes=records.notes_on(records.sha256_of(model)),
        checks=records.of_model(CHECKS, model),
        cases=records.of_model(CASES, model),
        problem=problem,
    )


@pages.post("/models/<id>/decide")
def decide(id: str) -> Response | tuple[str, int]:
    """Retire it, put it back in use, or withdraw a check of it that cannot be read."""
    records = context().laboratory.records
    model, act = found(records.get(MODELS, id)), request.form.get("act", "")
    standing = Standings(records).of(model)
    try:
        if act in standing.unreadable:
            records.note(
                WITHDRAWN,
                act,
                act,
                request.form.get(f"reason-{standing.unreadable.index(act)}", ""),
            )
        elif act == (REINSTATED if standing.retirement else RETIRED):
            records.note(act, records.sha256_of(model), model.title, request.form.get("reason", ""))
    except InputError as error:
        return page(model, Problem.of(error)), 400
    return to_record(model)


@pages.get("/import")
def import_form(problem: Problem | None = None) -> str:
    return render_template("import.html", problem=problem)


@pages.post("/import")
def import_model() -> Response | tuple[str, int]:
    records, name = context().laboratory.records, " ".join(request.form.get("name", "").split())
    try:
        if not ((upload := request.files.get("file")) and upload.filename):
            raise InputError("No file was chosen.", "Choose the model's file.", option="file")
        reason = checked_reason(request.form.get("reason", ""))
        with records.staging() as folder:
            upload.save(folder / MODEL)
            summary = context().reader.model(folder / MODEL)
            summary.update(example=None, limits={})
            is_new = all(
                records.sha256_of(model) != summary["sha256"] for model in records.of_kind(MODELS)
            )
            model = records.keep_model(folder / MODEL, name, "", summary)
    except InputError as error:
        return import_form(Problem.of(error)), 400
    except ReadingError as error:
        return import_form(
            Problem(error.problem.text.replace(str(folder / MODEL), "The file"), "file")
        ), 400
    if is_new:
        records.note(IMPORTED, summary["sha256"], name, reason)
    return to_record(model)
