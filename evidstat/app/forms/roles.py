"""The role of each column, as a page shows it and as a person changes it."""

from collections.abc import Mapping
from dataclasses import dataclass

from evidstat.app.folder.drafts import Draft
from evidstat.app.forms.tasks import TASKS
from evidstat.io.roles import Roles

UNUSED, NO_SOURCE = "", "no_source"


@dataclass(frozen=True)
class Role:
    label: str
    explanation: str


ROLES = {
    "score": Role("Score", "The result of a comparison, which is turned into an LR."),
    "feature": Role("Measurement", "A measured quantity, such as an element's concentration."),
    "label": Role(
        "True class", "What is known to be true, such as same source or different sources."
    ),
    "source": Role(
        "Source", "The id of the person or item. Rows that share one are not independent evidence."
    ),
    "sample": Role("Sample", "The fragment or recording. Its rows are averaged, and count once."),
    "condition": Role("Condition", "Something that the LR should allow for, such as the examiner."),
    "by": Role("Group", "Each of its values gets figures of its own in the report."),
    "count": Role("Count", "How many comparisons the row stands for."),
    UNUSED: Role("Not used", "It plays no part."),
    "ignore": Role(
        "Not used, for sure",
        "It plays no part, and you are sure of that, so no doubt is raised about it.",
    ),
}


def roles_by_column(roles: Roles, stated: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """Each used column's roles, with those `stated` that the reader did not get to.

    An id that also gives the class, by agreeing with another, is first a source.
    """
    columns = {
        "score": () if roles.features else roles.scores,
        "feature": roles.features,
        "condition": [condition.name for condition in roles.conditions],
        "source": roles.sources,
        "label": roles.labelling,
        "sample": [roles.sample] if roles.sample else [],
        "by": [name for crossing in roles.crossings for name in crossing],
        "count": [roles.count] if roles.count else [],
        "ignore": [],
    }
    found: dict[str, list[str]] = {}
    for role, names in columns.items():
        for name in dict.fromkeys([*names, *stated.get(role, ())]):
            found.setdefault(name, []).append(role)
    return found


def change_roles(draft: Draft, chosen: Mapping[str, str]) -> None:
    """State each option whose columns a person has changed. A score takes the place of a guessed one."""
    task = TASKS[draft.task]
    present = (draft.preview or {}).get("roles", {})
    stated: dict[str, list[str]] = {}

    def columns_of(role: str) -> list[str]:
        return stated.setdefault(
            role, [name for name, roles in present.items() if roles[0] == role]
        )

    for name, role in chosen.items():
        earlier = present.get(name, [UNUSED])[0]
        if role == earlier or not {role, earlier} <= {*task.roles, UNUSED}:
            continue
        if earlier and name in columns_of(earlier):
            columns_of(earlier).remove(name)
        if role == UNUSED and earlier in ("score", "label", "feature"):
            role = "ignore"  # or else the reader would find it again
        if role:
            is_guessed_score = role == "score" and role not in (*draft.values, *stated)
            keeps_others = task.declarations[role].option.kind.repeatable and not is_guessed_score
            others = columns_of(role) if keeps_others else []
            stated[role] = [*others, name]
    draft.values |= stated
    if "source" in stated:
        has_none = not stated["source"] and task.declarations["source"].option.negation
        draft.values[NO_SOURCE] = ["yes"] if has_none else []
    draft.values = {name: texts for name, texts in draft.values.items() if texts}
