"""The form of a case: who and what it is about, its exhibits, and its propositions."""

import shutil
from contextlib import suppress
from dataclasses import asdict, replace

from flask import render_template, request

from evidstat.app.folder.drafts import TYPE, Draft, new_id
from evidstat.app.folder.names import same_name
from evidstat.app.folder.records import Record
from evidstat.app.folder.reports import latest_versions
from evidstat.app.folder.standing import Standings
from evidstat.app.forms import entering
from evidstat.app.forms.calls import EXHIBIT_NAMES, ROWS, keywords_of
from evidstat.app.forms.fields import Field, fields_of
from evidstat.app.forms.previews import ReadingError
from evidstat.app.forms.tasks import TASKS
from evidstat.app.pages.context import context
from evidstat.core.errors import InputError, listed, quoted
from evidstat.io.vocabulary import is_made_up

WORDS = {
    "id": ("Case id", "A table with a column “case” gives the ids itself."),
    "exhibits": ("Exhibits", "The items that were examined."),
    "examiner": ("Examiner", "Who will sign the report."),
    "reviewer": ("Reviewer", "Who will check it, and sign too."),
    "grounds": ("Grounds", "Why the validation's material is like that of this case."),
    "request": ("The request", "What the laboratory was asked."),
    "information": ("The information relied on", "What your evaluation takes as given."),
    "discussion": ("Your discussion", "Your own words, which follow the limits of the conclusion."),
    "posterior_odds": (
        "Add a table of odds",
        "It shows what the LR does to some prior odds, and adopts none.",
    ),
    "replaces": (
        "Why it is replaced",
        "What was wrong, or has changed. The new version prints this.",
    ),
}
_KINDS_OF_ROWS = {
    "separate": ("Separate cases", "Each row is a question of its own, and gets its own LR."),
    "pair": (
        "One pair of sources",
        "The same two persons or items, compared several times, get one LR.",
    ),
    "search": (
        "One trace against candidates",
        "Each row is another candidate for the trace's source.",
    ),
}
_MOST_TYPED_COLUMNS = 40
_MOST_CASES = 200


def page(draft: Draft) -> str:
    laboratory = context().laboratory
    records, model, problem = laboratory.records, laboratory.model_of(draft), draft.problem
    for index, table in enumerate(draft.tables):
        if problem and problem.line and problem.file == table.address:
            problem.field = problem.field or f"table-{index}"
            if table.way == TYPE:  # its first line is that of the headings
                problem.text = problem.text.replace(
                    f".tsv, line {problem.line}", f", row {problem.line - 1}"
                )
            with suppress(ReadingError):  # only so that the row at fault is among those shown
                context().reader.show_case_table(
                    laboratory, draft, index, list(model.summary["columns"])
                )
    reports = (versions[0] for versions in latest_versions(records))
    return render_template(
        "case.html",
        draft=draft,
        task=TASKS[draft.task],
        model=model,
        standing=Standings(records).of(model),
        replaced=records.made_from(draft.replaces) if draft.replaces else None,
        reports=[
            report for report in reports if same_name(report.title, draft.words.get("id", ""))
        ],
        fields=_fields(draft, model),
        words=WORDS,
        kinds_of_rows=_KINDS_OF_ROWS,
        names=EXHIBIT_NAMES,
        can_be_typed=len(model.summary["columns"]) <= _MOST_TYPED_COLUMNS,
    )


def enter(draft: Draft, action: str) -> bool:
    """Whether the case is to be weighed."""
    laboratory, reader = context().laboratory, context().reader
    model = laboratory.model_of(draft)
    columns, draft.problem = list(model.summary["columns"]), None
    entering.enter_words(draft, request, WORDS)
    draft.values[ROWS] = [kind for kind in request.form.getlist(ROWS) if kind in _KINDS_OF_ROWS]
    entering.enter_values(draft, request, _fields(draft, model))
    draft.values.pop("despite", None)  # a reason is given for a result, and this one may differ
    entering.enter_tables(draft, request, len(columns))
    entering.enter_uploads(laboratory.drafts, reader, draft, request)
    sides = [table.option for table in draft.tables]
    if (side := action.removeprefix("add-")) in {"control", "recovered"} & {*sides}:
        entering.add_exhibit(draft, side)
    for index, side in enumerate(sides):
        if action == f"remove-{index}" and sides.count(side) > 1:
            del draft.tables[index]
    entering.write_tables(laboratory.drafts, draft, columns)
    for index in range(len(draft.tables)):
        try:
            reader.show_case_table(laboratory, draft, index, columns)
        except ReadingError as error:
            if error.problem.field != "sheet" or action == "run":  # a sheet may be chosen later
                is_of_the_table = error.problem.field in (None, "sheet")
                error.problem.field = f"table-{index}" if is_of_the_table else error.problem.field
                raise
    if action == "run":
        _refuse_incomplete(draft, columns)
    return action == "run"


def each_case(draft: Draft) -> list[Draft]:
    """The draft itself or, if its tables name several cases, one for each."""
    cases = _cases(draft)
    if len(cases) < 2:
        return [draft]
    if draft.replaces or len(cases) > _MOST_CASES:
        most = (
            "A new version is of one case"
            if draft.replaces
            else f"At most {_MOST_CASES} are weighed at once"
        )
        raise InputError(
            f"The tables hold the cases {listed(cases, 4)}. {most}.",
            "Give fewer.",
            option="table-0",
        )
    if odd := [id for id in cases if "," in id]:
        raise InputError(
            f"The case id {quoted(odd[0])} has a comma.", "Take it out.", option="table-0"
        )
    drafts, parts = context().laboratory.drafts, []
    for id, column in cases.items():
        part = replace(Draft.from_dict(asdict(draft)), id=new_id())
        part.words["id"] = id
        part.values["where"] = [*part.values.get("where", []), f"{column}={id}"]
        shutil.copytree(
            drafts.files_of(draft), drafts.files_of(part), copy_function=shutil.copyfile
        )
        parts.append(part)
    return parts


def _cases(draft: Draft) -> dict[str, str]:
    """The ids that the tables hold, each with the heading of its column."""
    named = [
        table.shown["cases"]
        for table in draft.tables
        if "cases" in (table.shown or {}) and table.shown
    ]
    cases = {id: each["column"] for each in named for id in each["ids"]}
    if len(cases) > 1 and any(each["has_blanks"] for each in named):
        raise InputError(
            "Some rows have no case id, among several cases.", "Fill them in.", option="table-0"
        )
    return cases


def refuse_unnamed(draft: Draft, has_ids: bool = False) -> None:
    if not (has_ids or "id" in draft.words):
        raise InputError(
            "The case has no id.", "Give the one that its report should bear.", option="word-id"
        )
    if draft.replaces and "replaces" not in draft.words:
        raise InputError("A new version must say why it replaces the last.", option="word-replaces")


def _refuse_incomplete(draft: Draft, columns: list[str]) -> None:
    cases = _cases(draft)
    if len(cases) == 1:
        draft.words.setdefault("id", next(iter(cases)))
    refuse_unnamed(draft, bool(cases))
    sides = [table.option for table in draft.tables]
    for index, table in enumerate(draft.tables):
        if not (table.file and table.shown):
            cure = "Upload, paste or type them" + (
                ", or remove it." if sides.count(table.option) > 1 else "."
            )
            raise InputError("There are no values here yet.", cure, option=f"table-{index}")
        if columns[1:] and not (table.shown["has_headings"] or all(map(is_made_up, columns))):
            cause = "These values have no headings, so it is not certain which column is which."
            cure = f"Give them with a row of headings, such as {listed(columns, 12)}."
            raise InputError(cause, cure, option=f"table-{index}")
        is_answered = not draft.values.keys().isdisjoint((ROWS, "combine", "search"))
        if (
            table.option == "data"
            and table.shown["chosen_rows"] > max(len(cases), 1)
            and not is_answered
        ):
            raise InputError("A case has several rows.", "Say what they are.", option=ROWS)
    keywords_of(draft)  # which checks the items' names


def _fields(draft: Draft, model: Record) -> list[Field]:
    """The model decides which of the everyday options are of any use."""
    known = [name for table in draft.tables for name in (table.shown or {}).get("names", ())]
    columns = list(dict.fromkeys(known or ["case", *model.summary["columns"]]))
    has_choice = len(model.summary["classes"]) > 2
    is_first = {"target": has_choice or not model.summary["target"], "nontarget": has_choice}
    is_first["interval"] = model.summary["has_refits"]
    return [
        replace(field, is_first=is_first.get(field.name, field.is_first))
        for field in fields_of(draft, columns, model.summary["classes"])
    ]
