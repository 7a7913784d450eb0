"""The second step with labelled data: the criteria, what the report should say, and how to run."""

from flask import render_template, request

from evidstat.app.folder.drafts import Draft
from evidstat.app.folder.records import EVALUATIONS, VALIDATIONS
from evidstat.app.forms.calls import keywords_of
from evidstat.app.forms.criteria import SENTENCES
from evidstat.app.forms.entering import enter_criteria, enter_values, enter_words
from evidstat.app.forms.fields import Field, fields_of, is_of_reading
from evidstat.app.forms.tasks import TASKS
from evidstat.app.pages.context import context

_WORDS = {
    "title": (
        "Title",
        "Such as “Comparison of glass”. It heads the report, and any case report from its model.",
    ),
    "population": (
        "Population",
        "Whom or what the data came from, such as float glass from casework.",
    ),
    "conditions": ("Conditions", "How the material was made and measured."),
    "source": ("What one source is", "Such as one pane of glass, or one speaker."),
}


def page(draft: Draft) -> str:
    task, has_two_classes = TASKS[draft.task], len((draft.preview or {})["counts"]) == 2
    sentences = {
        key: sentence
        for key, sentence in SENTENCES.items()
        if (has_two_classes or not sentence.needs_two_classes)
        and (task.kind != EVALUATIONS or not sentence.needs_model)
    }
    return render_template(
        "run.html",
        draft=draft,
        task=task,
        model=draft.model and context().laboratory.model_of(draft),
        fields=_fields(draft),
        sentences=sentences,
        words=_WORDS if task.kind == VALIDATIONS else {"title": _WORDS["title"]},
    )


def enter(draft: Draft, action: str) -> bool:
    """Whether the draft is to be run."""
    enter_values(draft, request, _fields(draft))
    enter_criteria(draft, request)
    enter_words(draft, request, _WORDS)
    draft.problem, draft.is_confirmed = None, action != "back"
    if action == "run":
        TASKS[draft.task].options(**keywords_of(draft))  # which checks them
    return action == "run"


def _fields(draft: Draft) -> list[Field]:
    declarations = TASKS[draft.task].declarations
    fields = fields_of(draft, (draft.preview or {})["names"])
    return [field for field in fields if not is_of_reading(draft, declarations[field.name])]
