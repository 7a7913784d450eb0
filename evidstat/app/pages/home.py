"""The home page, and the way out."""

from flask import Blueprint, render_template, request

from evidstat.app.folder.records import EVALUATIONS, MODELS, VALIDATIONS
from evidstat.app.folder.reports import has_id, latest_versions
from evidstat.app.folder.standing import Standings
from evidstat.app.forms.tasks import VALIDATING
from evidstat.app.pages.context import context

pages = Blueprint("home", __name__)
_MOST_ROWS = 30


@pages.get("/")
def show() -> str:
    laboratory, sought = context().laboratory, request.args.get("find", "").strip()
    records = laboratory.records
    reports = latest_versions(records)
    found = [
        versions[0]
        for versions in reports
        if any(has_id(records, each, sought) for each in versions)
    ]
    others = [*records.of_kind(VALIDATIONS), *records.of_kind(EVALUATIONS)]
    others.sort(key=lambda record: str(record.made), reverse=True)
    return render_template(
        "home.html",
        folder=laboratory.root,
        examples=VALIDATING,
        drafts=[draft for draft in laboratory.drafts.all() if draft.has_content],
        run_of=context().runner.run_of,
        models=records.of_kind(MODELS),
        standings=Standings(records),
        model_of=records.model_of,
        has_cases=bool(reports),
        cases=found,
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
