"""The life of a draft: it is started, filled in step by step, and run."""

from collections.abc import Callable
from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from evidstat.app.folder.drafts import Draft, GivenTable, Problem, new_id
from evidstat.app.folder.records import CASES, CHECKS, MODELS
from evidstat.app.forms import examples
from evidstat.app.forms.previews import ReadingError
from evidstat.app.forms.tasks import COURT, TASKS, VALIDATING
from evidstat.app.pages import case_step, columns_step, court_step, run_step
from evidstat.app.pages.context import context, found, to_draft, to_record
from evidstat.core.errors import InputError

pages = Blueprint("drafts", __name__, url_prefix="/drafts")


@pages.post("")
def start() -> Response:
    laboratory, name = context().laboratory, request.form.get("task", "")
    task = found(TASKS.get(name))
    draft = Draft(new_id(), name, values=dict(task.values))
    if task.kind in (CASES, CHECKS):
        model = found(laboratory.records.get(MODELS, request.form.get("model", "")))
        if not name.endswith(model.summary["takes"]):
            abort(404)
        draft.model, draft.model_sha256 = model.id, laboratory.records.sha256_of(model)
        if task.kind == CASES:
            sides = ["data"] if "data" in task.declarations else ["control", "recovered"]
            draft.tables = [GivenTable(side) for side in sides]
        else:  # a check keeps to the criteria of the validation, unless a person changes them
            draft.criteria = dict(model.summary["limits"])
    if request.form.get("example"):
        if task.kind == CASES:
            examples.fill_case(draft, list(model.summary["columns"]), model.summary["example"])
        elif name in VALIDATING:
            examples.fill_validation(laboratory.drafts, draft)
            context().reader.read_again(laboratory, draft)
    laboratory.drafts.save(draft)
    return to_draft(draft.id, **({} if task.kind == CASES else {"step": "columns"}))


@pages.get("/<id>")
def show(id: str) -> str | Response:
    if run := context().runner.run_of(id):
        return render_template(
            "progress.html", draft=run.draft, task=TASKS[run.draft.task], run=run
        )
    if (draft := context().laboratory.drafts.get(id)) is None:
        return to_record(found(context().laboratory.records.made_from(id)))
    if draft.tables or draft.task == COURT:
        context().runner.prepare()
    if TASKS[draft.task].kind == CASES:
        return (court_step if draft.task == COURT else case_step).page(draft)
    is_back = request.args.get("step") == "columns" or columns_step.has_problem(draft)
    return run_step.page(draft) if draft.is_confirmed and not is_back else columns_step.page(draft)


@pages.post("/<id>")
def change(id: str) -> Response:
    """A form counts only for the revision that it showed, so a second click or an old tab does nothing."""
    drafts, runner = context().laboratory.drafts, context().runner
    with drafts.changing:
        if runner.run_of(id) or (draft := drafts.get(id)) is None:
            return to_draft(id)
        if request.form.get("revision") != str(draft.revision):
            return to_draft(id, changed="elsewhere")
        step: Callable[[Draft, str], bool] = columns_step.enter
        if TASKS[draft.task].kind == CASES:
            step = court_step.enter if draft.task == COURT else case_step.enter
        elif request.form.get("step") == "run" and draft.is_confirmed:
            step = run_step.enter
        action, ready = request.form.get("action", ""), []
        try:
            if step(draft, action):
                ready = case_step.each_case(draft) if step is case_step.enter else [draft]
        except InputError as error:
            draft.problem = Problem.of(error, drafts.prefix_of(draft))
        except ReadingError as error:
            draft.problem = error.problem
        for each in ready:
            runner.start(each)
        if ready[1:]:
            drafts.remove(draft)
            return redirect(url_for("home.show", started=len(ready)), 303)
        if not ready:
            drafts.save(draft)
    # Each step has an address of its own, so that the browser's Back goes back a step.
    query = (
        {}
        if TASKS[draft.task].kind == CASES or ready
        else {"step": "run" if draft.is_confirmed else "columns"}
    )
    return to_draft(id, **query, **({"saved": "yes"} if action == "save" else {}))


@pages.get("/<id>/progress")
def progress(id: str) -> dict[str, Any]:
    if (run := context().runner.run_of(id)) is None:
        return {"finished": True}
    return {"finished": False} | {
        key: getattr(run, key) for key in ("step", "done", "total", "seconds")
    }


@pages.post("/<id>/cancel")
def cancel(id: str) -> Response:
    context().runner.cancel(id)
    return to_draft(id)


@pages.post("/<id>/discard")
def discard(id: str) -> Response:
    drafts = context().laboratory.drafts
    with drafts.changing:
        if not context().runner.run_of(id) and (draft := drafts.get(id)):
            drafts.remove(draft)
    return redirect(url_for("home.show"), 303)
