"""A form's fields, made from the declared options; and an option's value, from what was entered."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from evidstat.app.folder.drafts import Draft
from evidstat.app.forms.numbers import with_a_point
from evidstat.app.forms.plain_words import plainly
from evidstat.app.forms.tasks import TASKS
from evidstat.case.wording.about import english
from evidstat.core.errors import InputError, quoted
from evidstat.metrics.campaigns import CAMPAIGNS
from evidstat.models.methods import methods_for
from evidstat.models.two_level.methods import pair_methods
from evidstat.workflows.option_types import Declaration, Topic
from evidstat.workflows.options import CompareOptions

Widget = Literal["switch", "choice", "choices", "text", "lines"]
_OF_READING = Topic.INPUT, Topic.COLUMNS, Topic.FILES, Topic.PARSING
# In place of the commands' help, where that has their notation.
_EXPLANATIONS = {
    "label": "The column of true classes, or two columns of ids that agree for one source, as a=b.",
    "on": "The column of ids that both files have. If it has two names, write both, as id=number.",
    "where": "Keep only these rows, as channel=phone. To leave some out, write channel!=phone.",
    "pivot": "For a long table: the column of names and that of their values, as element=amount.",
    "split": "Cut an id into parts at a mark, as file=_ or file=space.",
    "blank": "What an empty cell means, as 0; or in one column, as Pb=0.",
    "limits": "Raise a limit on the input, as rows=20000000.",
    "detection_limit": "The limit behind a measurement that is zero, blank, n.d. or <LOD, as Pb=3.",
    "combine": "Only if the rows are of several pairs of sources: the column that tells those apart.",
    "search": "Only if the rows are of several traces: the column that tells those apart.",
}
_CHOICES = {
    "transform": {
        "": "Chosen from the data",
        "none": "None: the values as they are",
        "log10": "Logarithms, for concentrations",
        "ilr": "Log-ratios, for shares of a whole",
        "root": "Square roots, for counts",
    },
    "scale": {
        "ln": "Natural logarithms of LRs",
        "log10": "Base-10 logarithms of LRs",
        "lr": "LRs",
        "prob": "Probabilities",
    },
    "decimal": {".": "A point", ",": "A comma"},
    "failures": {"drop": "Leave them out", "reject": "Count them as rejections"},
}


@dataclass(frozen=True)
class Field:
    """One control, with its label and its sentence. `suggestions` are offered, but not imposed."""

    name: str
    label: str
    explanation: str
    widget: Widget
    values: Sequence[str]
    choices: dict[str, str]
    placeholder: str
    suggestions: Sequence[str]
    topic: str
    is_first: bool
    is_set: bool


def is_of_reading(draft: Draft, declared: Declaration) -> bool:
    """Whether an option is settled with the columns, before the run is set up."""
    is_role = declared.name in TASKS[draft.task].roles
    return is_role or declared.option.topic in _OF_READING or bool(declared.option.kind.file)


def fields_of(
    draft: Draft, columns: Sequence[str] = (), classes: Sequence[str] = ()
) -> list[Field]:
    """One for each of the task's options that is not a file."""
    task, fields = TASKS[draft.task], []
    for name, declared in task.declarations.items():
        if (kind := declared.option.kind).file:
            continue
        choices, values = _choices(draft, declared, classes), draft.values.get(name, [])
        widget = _widget(declared, bool(choices))
        sentence = _EXPLANATIONS.get(name, declared.option.help)
        if widget == "choices":
            values = values or declared.default.split(",")
        elif widget == "choice":
            choices |= {value: value for value in values if value not in choices}
        elif widget == "lines":
            sentence += " Give one on each line."
        is_of_columns = name in task.roles or declared.option.topic is Topic.FILES
        is_everyday = declared.option.everyday and name not in (*task.roles, "require")
        fields.append(
            Field(
                name,
                plainly(declared.label),
                plainly(sentence),
                widget,
                values,
                choices,
                placeholder="" if declared.default is None else str(declared.default),
                suggestions=columns if kind.metavar == "COL" else (),
                topic=(Topic.COLUMNS if is_of_columns else declared.option.topic).value,
                is_first=is_everyday or name in task.first,
                is_set=name in draft.values
                and set(values) != set(str(declared.default).split(",")),
            )
        )
    return fields


def value_of(declared: Declaration, texts: Sequence[str]) -> Any:
    """The keyword's value, from the texts of its field, of which there is at least one."""
    kind = declared.option.kind
    if not kind.metavar:
        return True
    if kind.form == "commas":
        chosen = ",".join(texts)
        is_default = set(chosen.split(",")) == set(str(declared.default).split(","))
        return declared.default if is_default else chosen

    def converted(text: str) -> Any:
        return text if kind.from_text is str else kind.from_text(with_a_point(text, declared.name))

    try:
        if kind.form == "pairs":
            pairs = (text.split("=", 1) for text in texts)
            return {name.strip(): converted(value.strip()) for name, value in pairs}
        return list(map(converted, texts)) if kind.repeatable else converted(texts[-1])
    except InputError:
        raise
    except (ValueError, OverflowError):
        form = "a whole number" if kind.least is not None else "a number"
        form = "a name, an equals sign and a value" if kind.form == "pairs" else form
        cause = f"`{declared.flag}` cannot take {quoted('; '.join(texts))}."
        raise InputError(cause, f"Write it as {form}.", option=declared.name) from None


def _widget(declared: Declaration, has_choices: bool) -> Widget:
    kind = declared.option.kind
    if has_choices:
        return "choices" if kind.form == "commas" else "choice"
    if kind.repeatable and declared.name != "combine":
        return "lines"
    return "text" if kind.metavar else "switch"


def _choices(draft: Draft, declared: Declaration, classes: Sequence[str]) -> dict[str, str]:
    methods = pair_methods() if TASKS[draft.task].options is CompareOptions else methods_for(False)
    titles = {name: f"{english()['names'].get(name, name)} ({name})" for name in methods}
    if declared.name == "methods":
        return {name: title for name, title in titles.items() if name != "conditional"}
    known = {"use": titles, "target": classes, "preset": CAMPAIGNS}
    names = known.get(declared.name, declared.option.kind.choices)
    worded = titles if declared.name == "use" else _CHOICES.get(declared.name, {})
    return {"": "Automatic"} | {name: name for name in names} | worded if names else {}
