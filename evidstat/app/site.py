"""The Flask application: its pages, its guards, and how a failure is shown."""

import mimetypes
import os
import traceback

from flask import Flask, render_template
from werkzeug.exceptions import HTTPException

from evidstat import __version__
from evidstat.app.folder.laboratory import unwritable
from evidstat.app.folder.names import when
from evidstat.app.folder.standing import verdict_of
from evidstat.app.forms.criteria import verdict_in_words
from evidstat.app.forms.cures import in_page_terms
from evidstat.app.forms.plain_words import plainly
from evidstat.app.forms.tasks import TASKS
from evidstat.app.guards import guard
from evidstat.app.pages import documents, drafts, home, models, own_words, records
from evidstat.app.pages.context import Context
from evidstat.core.errors import InputError, counted
from evidstat.io.limits import Limits

MOST_UPLOADED_BYTES = Limits.file_bytes
_REFUSALS = {
    403: ("This page is locked", None),
    404: ("There is no such page", "It may have been finished or discarded in another tab."),
    413: ("That is too much to send", "Go back, and give a large table as a file of under 4 GB."),
}


def create_site(context: Context, token: str, port: int) -> Flask:
    for kind, suffix in (
        ("text/javascript", ".js"),
        ("text/css", ".css"),
        ("image/svg+xml", ".svg"),
    ):
        mimetypes.add_type(kind, suffix)  # the registry of Windows often has others
    app = Flask(__package__)
    app.config |= {
        "CONTEXT": context,
        "MAX_CONTENT_LENGTH": MOST_UPLOADED_BYTES,
        "MAX_FORM_MEMORY_SIZE": Limits.line_bytes,
        "MAX_FORM_PARTS": 100_000,
    }
    guard(app, token, port)
    for module in (home, drafts, models, records, documents, own_words):
        app.register_blueprint(module.pages)
    app.register_error_handler(Exception, _failure)
    environment = app.jinja_env
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.globals |= {
        "version": __version__,
        "tasks": TASKS,
        "verdict_of": verdict_of,
        "most_bytes": MOST_UPLOADED_BYTES,
    }
    environment.filters |= {
        "worded": in_page_terms,
        "verdict": verdict_in_words,
        "counted": counted,
        "thousands": "{:,}".format,
        "when": when,
        "plainly": plainly,
    }
    for name in environment.list_templates():  # so that no page is slow the first time
        environment.get_template(name)
    return app


def _failure(error: Exception) -> tuple[str, int]:
    status, title, text = 400, "That could not be done", ""
    if isinstance(error, HTTPException):
        status = error.code or status
        title, sentence = _REFUSALS.get(status, (title, None))
        text = sentence or error.description or ""
    elif isinstance(error, InputError):
        text = in_page_terms(error.message)
    elif isinstance(error, OSError):
        text = unwritable(error)
    else:
        if os.environ.get("EVIDSTAT_TRACEBACK"):
            traceback.print_exception(error)
        status = 500
        text = f"A fault in evidstat ({type(error).__name__}: {error}). Please report it. No result is lost."
    return render_template("message.html", title=title, text=text, is_locked=status == 403), status
