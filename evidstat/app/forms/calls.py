"""From a draft to the keywords of its command."""

from typing import Any

from evidstat.app.folder.drafts import Draft
from evidstat.app.forms.criteria import rules_of
from evidstat.app.forms.fields import is_of_reading, value_of
from evidstat.app.forms.roles import NO_SOURCE
from evidstat.app.forms.tasks import TASKS
from evidstat.case.wording.about import CASE_FACTS, About
from evidstat.core.errors import InputError, quoted
from evidstat.io.reading import short_name


def keywords_of(draft: Draft, prefix: str = "", only_reading: bool = False) -> dict[str, Any]:
    """With no `prefix`, its files are taken to be in the working folder."""
    keywords = _files(draft, prefix)
    for name, declared in TASKS[draft.task].declarations.items():
        if draft.values.get(name) and (is_of_reading(draft, declared) or not only_reading):
            keywords[name] = value_of(declared, draft.values[name])
    if draft.values.get(NO_SOURCE):
        keywords.setdefault("source", False)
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


def _files(draft: Draft, prefix: str) -> dict[str, Any]:
    declarations, keywords = TASKS[draft.task].declarations, dict[str, Any]()
    for table in (table for table in draft.tables if table.file):
        path = prefix + table.address
        if declarations[table.option].option.kind.repeatable and table.option != "data":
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
