"""The form of a case: who and what it is about, its exhibits, and its propositions."""

from contextlib import suppress
from dataclasses import replace

from flask import render_template, request

from evidstat.app.folder.drafts import TYPE, Draft
from evidstat.app.folder.records import MODELS, Record
from evidstat.app.forms import entering
from evidstat.app.forms.fields import Field, fields_of
from evidstat.app.forms.previews import show_case_table
from evidstat.app.forms.tasks import TASKS
from evidstat.app.pages.context import context, found
from evidstat.core.errors import InputError, listed
from evidstat.io.vocabulary import is_made_up

_WORDS = {
    "id": ("Case id", "A second report with this id becomes a new version."),
    "exhibits": ("Exhibits", "The items that were examined."),
    "examiner": ("Examiner", "Who will sign the report."),
    "reviewer": ("Reviewer", "Who will check it, and sign too."),
    "grounds": ("Grounds", "Why the validation's material is like that of this case."),
}
_MOST_TYPED_COLUMNS = 40


def page(draft: Draft) -> str:
    model = _model(draft)
    problem = draft.problem
    for index, table in enumerate(draft.tables):
        if problem and problem.line and problem.file == table.address:
            problem.field = problem.field or f"table-{index}"
            if table.way == TYPE:  # its first line is that of the headings
                problem.text = problem.text.replace(
                    f".tsv, line {problem.line}", f", row {problem.line - 1}"
                )
            with suppress(InputError):  # only so that the row at fault is among those shown
                show_case_table(context().laboratory, draft, table, model.summary["columns"])
    return render_template(
        "case.html",
        draft=draft,
        task=TASKS[draft.task],
        model=model,
        check=context().laboratory.records.cited_check(model),
        fields=_fields(draft, model),
        words=_WORDS,
        names=entering.EXHIBIT_NAMES,
        can_be_typed=len(model.summary["columns"]) <= _MOST_TYPED_COLUMNS,
    )


def enter(draft: Draft, action: str) -> bool:
    """Whether the case is to be weighed."""
    laboratory, model = context().laboratory, _model(draft)
    columns, draft.problem = list(model.summary["columns"]), None
    entering.enter_words(draft, request, _WORDS)
    entering.enter_values(draft, request, _fields(draft, model))
    draft.values.pop("despite", None)  # a reason is given for a result, and this one may differ
    entering.enter_tables(draft, request, len(columns))
    entering.enter_uploads(laboratory.drafts, draft, request)
    sides = [table.option for table in draft.tables]
    if (side := action.removeprefix("add-")) in {"control", "recovered"} & {*sides}:
        entering.add_exhibit(draft, side)
    for index, side in enumerate(sides):
        if action == f"remove-{index}" and sides.count(side) > 1:
            del draft.tables[index]
    entering.write_tables(laboratory.drafts, draft, columns)
    for index, table in enumerate(draft.tables):
        try:
            show_case_table(laboratory, draft, table, columns)
        except InputError as error:
            is_unchosen_sheet = error.option == "sheet" and action != "run"
            if not is_unchosen_sheet:
                error.option = f"table-{index}" if error.option in (None, "sheet") else error.option
                raise
    if action != "run":
        return False
    if "id" not in draft.words:
        raise InputError(
            "The case has no id.", "Give the one that its report should bear.", option="word-id"
        )
    for index, table in enumerate(draft.tables):
        if not table.file:
            cure = "Upload, paste or type them" + (
                ", or remove it." if sides.count(table.option) > 1 else "."
            )
            raise InputError("There are no values here yet.", cure, option=f"table-{index}")
        if columns[1:] and not (
            (table.shown or {})["has_headings"] or all(map(is_made_up, columns))
        ):
            cause = "These values have no headings, so it is not certain which column is which."
            cure = f"Give them with a row of headings, such as {listed(columns, 12)}."
            raise InputError(cause, cure, option=f"table-{index}")
    return True


def _model(draft: Draft) -> Record:
    return found(context().laboratory.records.get(MODELS, draft.model))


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
