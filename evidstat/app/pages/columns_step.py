"""The first step with labelled data: its files, and the roles of its columns, for a person to confirm."""

from dataclasses import asdict

from flask import render_template, request

from evidstat.app.folder.drafts import Draft
from evidstat.app.forms.calls import reasons_of
from evidstat.app.forms.entering import enter_reasons, enter_uploads, enter_values
from evidstat.app.forms.fields import Field, fields_of, is_of_reading
from evidstat.app.forms.roles import ROLES, UNUSED, change_roles
from evidstat.app.forms.tasks import TASKS, VALIDATING
from evidstat.app.pages.context import context
from evidstat.core.errors import InputError


def page(draft: Draft) -> str:
    task, given = TASKS[draft.task], {table.option for table in draft.tables}
    files = [declared for declared in task.declarations.values() if declared.option.kind.file]
    further = [
        d for d in files if d.name != "data" and (d.option.kind.repeatable or d.name not in given)
    ]
    further.sort(key=lambda declared: (declared.name != "key", not declared.option.everyday))
    return render_template(
        "columns.html" if draft.tables else "upload.html",
        draft=draft,
        task=task,
        model=draft.model and context().laboratory.model_of(draft),
        kinds=VALIDATING if draft.task in VALIDATING else {},
        fields=_fields(draft),
        reasons=reasons_of(draft),
        roles=ROLES,
        offered=[role for role in ROLES if role in (*task.roles, UNUSED)],
        further_files=further,
    )


def has_problem(draft: Draft) -> bool:
    """Whether a run found something wrong that only this step can cure."""
    if draft.problem is None:
        return False
    if draft.problem.doubts:
        return True
    declared = TASKS[draft.task].declarations.get(draft.problem.field or "")
    return is_of_reading(draft, declared) if declared else draft.problem.line is not None


def enter(draft: Draft, action: str) -> bool:
    """A reading is confirmed only as it was shown. Any change is read again, and shown first."""
    laboratory, before, shown = context().laboratory, asdict(draft), draft.preview or {}
    columns = enumerate(shown.get("columns", ()))
    chosen = {
        name: request.form[key] for k, name in columns if (key := f"role-{k}") in request.form
    }
    if draft.tables:
        enter_values(draft, request, _fields(draft))
        enter_reasons(draft, request)
        change_roles(draft, chosen)
    if (kind := request.form.get("kind", draft.task)) != draft.task and {kind, draft.task} <= {
        *VALIDATING
    }:
        draft.task, draft.values, draft.preview = kind, dict(TASKS[kind].values), None
        draft.tables = [table for table in draft.tables if table.option == "data"]
    enter_uploads(laboratory.drafts, context().reader, draft, request)
    draft.tables = [
        table
        for k, table in enumerate(draft.tables)
        if action != f"remove-{k}" or table.option == "data"
    ]
    draft.tables.sort(key=lambda table: table.option != "data")
    if not (draft.tables and draft.tables[0].option == "data"):
        draft.tables = []
        raise InputError("No file was chosen.", "Choose one, or drop it here.", option="data")
    is_as_shown = asdict(draft) == before and bool(shown.get("counts")) and not draft.problem
    draft.is_confirmed = action == "confirm" and is_as_shown
    if not draft.is_confirmed:
        context().reader.read_again(laboratory, draft)
        if draft.preview and shown.get("names") == draft.preview["names"]:
            now = {name: draft.preview["roles"].get(name, [UNUSED])[0] for name in chosen}
            draft.preview["also_changed"] = {
                name: role
                for name, role in now.items()
                if role != chosen[name] and {role, chosen[name]} != {UNUSED, "ignore"}
            }
    return False


def _fields(draft: Draft) -> list[Field]:
    declarations, shown = TASKS[draft.task].declarations, draft.preview or {}
    fields = fields_of(draft, shown.get("names", ()), shown.get("classes", ()))
    return [field for field in fields if is_of_reading(draft, declarations[field.name])]
