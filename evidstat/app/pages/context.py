"""What every page can reach."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from flask import abort, current_app, redirect, url_for
from werkzeug.wrappers import Response

from evidstat.app.folder.laboratory import Laboratory
from evidstat.app.folder.records import Record
from evidstat.app.forms.previews import Reader
from evidstat.app.runs.runner import Runner

Thing = TypeVar("Thing")


@dataclass(frozen=True)
class Context:
    laboratory: Laboratory
    runner: Runner
    reader: Reader
    stop: Callable[[], None]


def context() -> Context:
    return current_app.config["CONTEXT"]


def found(thing: Thing | None) -> Thing:
    return abort(404) if thing is None else thing


def to_record(record: Record) -> Response:
    return redirect(url_for("records.show", kind=record.kind, id=record.id), 303)


def to_draft(id: str, **query: Any) -> Response:
    return redirect(url_for("drafts.show", id=id, **query), 303)
