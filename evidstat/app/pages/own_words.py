"""The page of the laboratory's name, verbal scale and wording."""

from collections.abc import Mapping
from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from evidstat.app.folder.drafts import Problem
from evidstat.app.folder.own_words import as_toml, of_a_laboratory
from evidstat.app.forms.numbers import with_a_point
from evidstat.app.forms.previews import ReadingError
from evidstat.app.pages.context import context
from evidstat.case.wording.about import LANGUAGES, About, english
from evidstat.case.wording.verbal_scale import VerbalScale
from evidstat.core.errors import InputError

pages = Blueprint("own_words", __name__, url_prefix="/laboratory")
_TEXTS = "laboratory", "language", "decimal_mark", "thousands_mark"
_TABLES = {
    "statement": "The sentences that state a result",
    "report": "The headings and sentences of a case report",
    "measurements": "For measurements",
    "whole_case": "For cases of several comparisons",
    "opinion": "For the court's propositions, and several findings",
    "criteria": "Criteria",
    "warnings": "Warnings of a validation",
    "names": "The names of the methods",
}


@pages.get("")
def show() -> str:
    try:
        return _page(context().laboratory.own_words.current().entries)
    except InputError as error:  # its file was edited by hand
        return _page({}, Problem.of(error))


@pages.get("/wording.toml")
def download() -> Response:
    content = as_toml(_completed(context().laboratory.own_words.current().entries))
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
                    given = context().reader.wording(path)
                except ReadingError as error:
                    raise InputError(error.problem.text.replace(path.name, "The file", 1)) from None
            name = {"laboratory": entries["laboratory"]} if "laboratory" in entries else {}
            entries = of_a_laboratory(given) | name
        elif (language := request.form.get("ready-made", "")) in LANGUAGES:
            entries = {key: entries[key] for key in entries.keys() & {"laboratory"}} | {
                "language": language
            }
        else:
            field = "scale"
            entries["verbal_scale"] = {
                with_a_point(least, field, is_large=True): phrase for least, phrase in _steps()
            }
            if len(entries["verbal_scale"]) < len(_steps()):
                raise InputError("Two steps of the scale start at the same LR.", "Remove one.")
            _check_scale(entries["verbal_scale"])
            field = ""
        laboratory.own_words.change(entries, request.form.get("version", -1, int))
    except InputError as error:
        named = (key for key in request.form if "." in key and f"{key} " in error.cause)
        is_stale = error.option == "version"
        problem = Problem(
            Problem.of(error).text, None if is_stale else field or next(named, "decimal_mark")
        )
        return _page(entries, problem, None if is_stale else request.form.get("version")), 400
    return redirect(url_for("own_words.show", saved="yes"), 303)


@pages.post("/template")
def change_template() -> Response | tuple[str, int]:
    laboratory, content = context().laboratory, None
    if "remove" not in request.form:
        with laboratory.records.staging() as folder:
            request.files["template"].save(path := folder / "template.docx")
            try:
                context().reader.template(path)
            except ReadingError as error:
                problem = Problem(error.problem.text.replace(path.name, "The file", 1), "template")
                return _page(laboratory.own_words.readable().entries, problem), 400
            content = path.read_bytes()
    laboratory.own_words.change_template(content)
    return redirect(url_for("own_words.show", saved="yes"), 303)


def _page(
    entries: Mapping[str, Any], problem: Problem | None = None, version: str | None = None
) -> str:
    whole = _completed(entries)
    steps = _steps() if problem and "least" in request.form else list(whole["verbal_scale"].items())
    return render_template(
        "laboratory.html",
        entries=whole,
        english=english(),
        languages=LANGUAGES,
        shown_version=version or context().laboratory.own_words.version,
        has_template=bool(context().laboratory.own_words.template),
        tables=_TABLES,
        steps=steps,
        problem=problem,
    )


def _completed(entries: Mapping[str, Any]) -> dict[str, Any]:
    """With evidstat's own words in their language, for whatever they leave out."""
    own = About(dict(entries)).usual
    tables = {table: own[table] | entries.get(table, {}) for table in _TABLES}
    return {key: own[key] for key in (*_TEXTS[1:], "verbal_scale")} | dict(entries) | tables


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
    """The sentences that differ from evidstat's own. Those that were not changed follow the language."""
    form, before = request.form, context().laboratory.own_words.readable()
    entries: dict[str, Any] = {
        key: form.get(key, "") if "mark" in key else form.get(key, "").strip() for key in _TEXTS
    }
    entries["language"], entries["verbal_scale"] = entries["language"] or "en", dict(_steps())
    for table in _TABLES:
        keys = (name.removeprefix(f"{table}.") for name in form if name.startswith(f"{table}."))
        texts = {key: form[f"{table}.{key}"].strip() for key in keys}
        entries[table] = {
            key: text
            for key, text in texts.items()
            if text not in ("", before.usual[table].get(key))
        }
    return {
        key: value
        for key, value in entries.items()
        if value or key in ("thousands_mark", "verbal_scale")
    }
