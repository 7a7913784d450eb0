"""The app's words for the options that an error or a notice names: the labels of its own controls."""

from functools import partial

from evidstat.app.forms.plain_words import plainly
from evidstat.app.forms.roles import ROLES
from evidstat.app.forms.tasks import TASKS, Task
from evidstat.core.option_markup import OptionUse, with_only, worded

_LABORATORY = "the page “Laboratory”"
_WITHOUT_FIELD = {
    "--about": _LABORATORY,
    "--verbal-scale": "the verbal scale",
    "--sheet": "“Sheet”",
    "--no-source": "no role “Source”",
}
_COMMANDS = {"inspect": "the model's page", "example": _LABORATORY, "evaluate": "a check"}


def in_page_terms(message: str, task: Task | None = None) -> str:
    """A marked message, for the forms of a task. Advice that they have no control for is left out.

    >>> in_page_terms("Odd. Pass `--source lab` or `--drop-missing`. Or `--stream`.", TASKS["scores"])
    'Odd. Choose “Source” for “lab” or “Drop incomplete rows”.'
    """
    flags = {declared.flag for declared in task.declarations.values()} if task else set()
    return plainly(
        worded(with_only(message, flags | _WITHOUT_FIELD.keys()), partial(_control, task))
    )


def _control(task: Task | None, use: OptionUse) -> str:
    declared = task.declarations.get(use.keyword) if task and not use.command else None
    value = use.value.strip('"')
    verb = "use"
    if use.command:
        words = _COMMANDS.get(use.command, "a validation")
        if option := TASKS["measurements"].declarations.get(use.keyword):
            words += f" with “{option.label}”"
    elif task is None or declared is None:
        words = _WITHOUT_FIELD.get(use.flag, f"“{use.keyword.replace('_', ' ')}”")
    elif declared.name in task.roles:
        verb = "choose"
        label = f"“{ROLES[declared.name].label}”"
        words = f"{label} for “{value}”" if value else f"the role {label}"
    elif declared.name in ("search", "combine") and value == "*":
        verb, words = "answer", "“What are the rows?”"
    elif value:
        verb, words = "give", f"“{plainly(declared.label)}” as “{value}”"
    else:
        verb, words = (
            "use" if declared.option.kind.metavar else "tick",
            f"“{plainly(declared.label)}”",
        )
    if use.verb:
        return f"{verb.capitalize() if use.verb[0] == 'P' else verb} {words}"
    return words[0].upper() + words[1:] if use.opens_sentence else words
