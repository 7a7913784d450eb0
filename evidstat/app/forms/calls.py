"""From a draft to the keywords of its command."""

from typing import Any

from evidstat.app.folder.drafts import UPLOAD, Draft, GivenTable
from evidstat.app.forms.criteria import rules_of
from evidstat.app.forms.fields import is_of_reading, value_of
from evidstat.app.forms.roles import NO_SOURCE
from evidstat.app.forms.tasks import TASKS
from evidstat.case.wording.about import CASE_FACTS, About
from evidstat.core.errors import InputError, quoted
from evidstat.io.reading import short_name
from evidstat.workflows.options import ALL_ROWS

EXHIBIT_NAMES = {"data": "Comparisons", "control": "Control", "recovered": "Recovered"}
ROWS = "rows"  # among a case's values: what its rows are
_JOINING = {"pair": "combine", "search": "search"}


def keywords_of(draft: Draft, prefix: str = "", only_reading: bool = False) -> dict[str, Any]:
    """With no `prefix`, its files are taken to be in the working folder."""
    keywords = _files(draft, prefix)
    for name, declared in TASKS[draft.task].declarations.items():
        if draft.values.get(name) and (is_of_reading(draft, declared) or not only_reading):
            keywords[name] = value_of(declared, draft.values[name])
    if draft.values.get(NO_SOURCE):
        keywords.setdefault("source", False)
    if option := _JOINING.get(draft.values.get(ROWS, [""])[0]):
        keywords.setdefault(option, ALL_ROWS)
    classes = max(len((draft.preview or {}).get("counts", ())), 2)
    if not only_reading and (rules := rules_of(draft.criteria, classes)):
        keywords["require"] = [*rules, *keywords.get("require", [])]
    if reasons := reasons_of(draft):
        keywords["despite"] = reasons
    return keywords


def reasons_of(draft: Draft) -> dict[str, str]:
    """Those for going on regardless, by the code of the doubt or the flag."""
    return dict(text.split("=", 1) for text in draft.values.get("despite", ()))


def words_of(draft: Draft, laboratory: About) -> dict[str, Any]:
    """The entries of its ``--about``: the laboratory's, and its own facts."""
    case = {key: text for key, text in draft.words.items() if key in CASE_FACTS}
    others = {key: text for key, text in draft.words.items() if key not in case}
    return About.read(laboratory.entries | others | ({"case": case} if case else {})).entries


def item_name(draft: Draft, table: GivenTable) -> str:
    """As it was typed; or else that of its sheet or its file; or else by its place."""
    if table.name or (table.way == UPLOAD and table.upload):
        return (
            table.name
            or table.sheet.strip("*")
            or short_name((table.given_as or table.upload).replace("#", " "))
        )
    return usual_name(draft, table)


def usual_name(draft: Draft, table: GivenTable) -> str:
    alike = [place for place, other in enumerate(draft.tables) if other.option == table.option]
    number = f" {alike.index(place_of(draft, table)) + 1}" if alike[1:] else ""
    return EXHIBIT_NAMES[table.option] + number


def place_of(draft: Draft, table: GivenTable) -> int:
    return [other is table for other in draft.tables].index(True)


def _files(draft: Draft, prefix: str) -> dict[str, Any]:
    declarations, keywords = TASKS[draft.task].declarations, dict[str, Any]()
    for table in (table for table in draft.tables if table.file):
        path = prefix + table.address
        if "control" in declarations and table.option != "data":
            if (name := item_name(draft, table)) in keywords.setdefault(table.option, {}):
                cause = f"Two items are called {quoted(name)}."
                raise InputError(
                    cause, "Give each a name of its own.", option=f"table-{place_of(draft, table)}"
                )
            keywords[table.option][name] = path
        elif declarations[table.option].option.kind.repeatable and table.option != "data":
            keywords.setdefault(table.option, []).append(path)
        else:
            keywords[table.option] = path
    if "systems" in keywords:  # the first file is then a system too
        tables = [table for table in draft.tables if table.option in ("data", "systems")]
        names = [table.sheet or short_name(table.file) for table in tables]
        if twice := [name for name in names if names.count(name) > 1]:
            cause = f"Two systems are called {quoted(twice[0])}."
            raise InputError(cause, "Give their files different names.", option="systems")
        paths = [keywords.pop("data"), *keywords["systems"]]
        keywords["systems"] = dict(zip(names, paths, strict=True))
    return keywords
