"""The home page, and the way out."""

from flask import Blueprint, render_template, request

from evidstat.app.folder.records import CASES, EVALUATIONS, MODELS, VALIDATIONS, Record
from evidstat.app.forms.tasks import VALIDATING
from evidstat.app.pages.context import context

pages = Blueprint("home", __name__)
_MOST_ROWS = 30


@pages.get("/")
def show() -> str:
    laboratory, sought = context().laboratory, request.args.get("find", "").strip()
    records = laboratory.records
    latest: dict[tuple[str, ...], Record] = {}
    for case in records.of_kind(CASES):
        latest.setdefault(tuple(case.title.casefold().split()), case)
    others = [*records.of_kind(VALIDATIONS), *records.of_kind(EVALUATIONS)]
    others.sort(key=lambda record: record.made, reverse=True)
    return render_template(
        "home.html",
        folder=laboratory.root,
        examples=VALIDATING,
        drafts=[draft for draft in laboratory.drafts.all() if draft.title],
        models={model.id: model for model in records.of_kind(MODELS)},
        checks={model.id: records.cited_check(model) for model in records.of_kind(MODELS)},
        has_cases=bool(latest),
        cases=[case for case in latest.values() if sought.casefold() in case.title.casefold()],
        others=others,
        sought=sought,
        most_rows=None if "all" in request.args else _MOST_ROWS,
        unreadable=records.unreadable(),
    )


@pages.post("/quit")
def close() -> str:
    context().stop()
    text = "All your work is in its folder. You can close this tab."
    return render_template(
        "message.html", title="evidstat has been closed", text=text, is_locked=True
    )
