"""The form of the court's question: its propositions, the findings to take in, and what is assumed."""

from flask import render_template, request

from evidstat.app.folder.drafts import Draft, new_id
from evidstat.app.folder.records import Record
from evidstat.app.forms import entering
from evidstat.app.forms.court import (
    ADDED,
    CHOSEN,
    NOTHING,
    PROPOSITIONS,
    STATED,
    Answers,
    slot_of,
    slots_of,
)
from evidstat.app.forms.tasks import COURT, TASKS
from evidstat.app.pages.case_step import WORDS, refuse_unnamed
from evidstat.app.pages.context import context

_WORDS = {key: texts for key, texts in WORDS.items() if key != "grounds"} | {
    "id": ("Case id", "The finished reports that bear it are offered below."),
    "independent": (
        "Why the findings are independent",
        "Needed with several findings, since their LRs are multiplied. The report prints it.",
    ),
}


def draft_from(record: Record) -> Draft:
    """It starts with one finished case, and the people and the request of that."""
    facts = record.entries["words"]
    words = {
        key: facts[key]
        for key in ("examiner", "reviewer", "request", "information")
        if key in facts
    }
    return Draft(
        new_id(), COURT, values={CHOSEN: [slot_of(record).name]}, words=words | {"id": record.title}
    )


def page(draft: Draft) -> str:
    records = context().laboratory.records
    return render_template(
        "court.html",
        draft=draft,
        task=TASKS[COURT],
        slots=slots_of(records, draft),
        model_of=records.model_of,
        replaced=records.made_from(draft.replaces) if draft.replaces else None,
        words=_WORDS,
        propositions=PROPOSITIONS,
    )


def enter(draft: Draft, action: str) -> bool:
    """Whether it is to be weighed."""
    records, draft.problem = context().laboratory.records, None
    slots, added = [slot.name for slot in slots_of(records, draft)], draft.values.get(ADDED, [])
    entering.enter_words(draft, request, _WORDS)
    fields = (
        name for name in request.form if name in PROPOSITIONS or name.partition("-")[0] in slots
    )
    draft.values = {
        name: [text] for name in fields if (text := " ".join(request.form[name].split()))
    }
    chosen = [name for name in request.form.getlist(CHOSEN) if name in slots]
    if (kind := action.removeprefix("add-")) in (STATED, NOTHING):
        added = [*added, f"{kind}{len(added) + 1}"]
        chosen.append(added[-1])
    draft.values |= {CHOSEN: chosen, ADDED: added}
    if action == "run":
        refuse_unnamed(draft)
        answers = Answers(draft)
        answers.propositions()
        for slot in answers.chosen(records):
            answers.finding(slot)
    return action == "run"
