"""The page of the laboratory's name, verbal scale and wording."""

from collections.abc import Mapping
from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from evidstat.app.folder.drafts import Problem
from evidstat.app.folder.own_words import as_toml
from evidstat.app.forms.numbers import with_a_point
from evidstat.app.pages.context import context
from evidstat.case.wording.about import About, english
from evidstat.case.wording.verbal_scale import VerbalScale
from evidstat.core.errors import InputError

pages = Blueprint("own_words", __name__, url_prefix="/laboratory")
_TEXTS = "laboratory", "language", "decimal_mark", "thousands_mark"
_TABLES = {
    "statement": "The sentences that state a result",
    "report": "The headings and sentences of a case report",
    "measurements": "For measurements",
    "whole_case": "For cases of several comparisons",
    "criteria": "Criteria",
    "warnings": "Warnings of a validation",
    "names": "The names of the methods",
}
_OF_ONE_WORK = "title", "population", "conditions", "source", "grounds", "case"


@pages.get("")
def show() -> str:
    try:
        return _page(context().laboratory.own_words.current().entries)
    except InputError as error:  # its file was edited by hand
        return _page({}, Problem.of(error))


@pages.get("/wording.toml")
def download() -> Response:
    content = as_toml(_with_english(context().laboratory.own_words.current().entries))
    headers = {"Content-Disposition": "attachment; filename=wording.toml"}
    return Response(content, headers=headers, mimetype="application/octet-stream")


@pages.post("")
def change() -> Response | tuple[str, int]:
    laboratory, entries, field = context().laboratory, _entered(), "wording"
    try:
        if (upload := request.files.get("wording")) and upload.filename:
            with laboratory.records.staging() as folder:
                upload.save(path := folder / "wording.toml")
                try:
                    given = About.read(path).entries
                except InputError as error:
                    raise InputError(error.message.replace(str(path), "The file")) from None
            name = {"laboratory": entries["laboratory"]} if "laboratory" in entries else {}
            entries = {key: value for key, value in given.items() if key not in _OF_ONE_WORK} | name
        else:
            field = "scale"
            entries["verbal_scale"] = {
                with_a_point(least, field): phrase for least, phrase in _steps()
            }
            if len(entries["verbal_scale"]) < len(_steps()):
                raise InputError("Two steps of the scale start at the same LR.", "Remove one.")
            _check_scale(entries["verbal_scale"])
            field = ""
        laboratory.own_words.change(entries)
    except InputError as error:
        named = (key for key in request.form if "." in key and f"{key} " in error.cause)
        return _page(
            entries, Problem(Problem.of(error).text, field or next(named, "decimal_mark"))
        ), 400
    return redirect(url_for("own_words.show", saved="yes"), 303)


def _page(entries: Mapping[str, Any], problem: Problem | None = None) -> str:
    whole = _with_english(entries)
    steps = _steps() if problem and request.form else list(whole["verbal_scale"].items())
    return render_template(
        "laboratory.html",
        entries=whole,
        english=english(),
        tables=_TABLES,
        steps=steps,
        problem=problem,
    )


def _with_english(entries: Mapping[str, Any]) -> dict[str, Any]:
    tables = {table: english()[table] | entries.get(table, {}) for table in _TABLES}
    usual = {key: english()[key] for key in (*_TEXTS[1:], "verbal_scale")}
    return usual | dict(entries) | tables


def _steps() -> list[tuple[str, str]]:
    steps = zip(request.form.getlist("least"), request.form.getlist("phrase"), strict=False)
    return [(least.strip(), phrase.strip()) for least, phrase in steps if (least + phrase).strip()]


def _check_scale(table: Mapping[str, str]) -> None:
    try:
        VerbalScale.of(table)
    except InputError:
        cure = "Start at 1, let the LRs rise from row to row, and give each its words."
        raise InputError("This is not yet a scale.", cure) from None


def _entered() -> dict[str, Any]:
    """A sentence is kept if it ever differed from the English, since a model may remember it."""
    form = request.form
    try:
        entries = dict(context().laboratory.own_words.current().entries)
    except InputError:
        entries = {}
    entries |= {
        key: form.get(key, "") if "mark" in key else form.get(key, "").strip() for key in _TEXTS
    }
    entries["language"], entries["verbal_scale"] = entries["language"] or "en", dict(_steps())
    for table in _TABLES:
        usual, earlier = english()[table], entries.get(table, {})
        texts = {key: form.get(f"{table}.{key}", "").strip() for key in usual}
        changed = {
            key: text
            for key, text in texts.items()
            if text and (text != usual[key] or key in earlier)
        }
        entries[table] = {key: text for key, text in earlier.items() if key not in usual} | changed
    return {
        key: value
        for key, value in entries.items()
        if value or key in ("thousands_mark", "verbal_scale")
    }
