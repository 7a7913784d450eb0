"""The library words its advice for a terminal. A page names its own fields in place of the flags."""

import re
from collections.abc import Collection

from evidstat.app.forms.roles import ROLES
from evidstat.app.forms.tasks import Task

_PHRASES = {
    r"Choose one with --sheet, or as .*": "Choose one under “Sheet”.",
    r"Choose (one, )?as in \S*#": "Under “Sheet”, name one, such as ",
    r"Choose one, as in .*?#": "Under “Sheet”, name one, such as ",
    r"--hp and --hd, or --about, give": "“Change and weigh again” lets you give",
    r"(?:pass )?--no-source": "give no column the role “Source”",
    r"--unbounded lifts the bounds, and so does --submit\.": "",
    r"'evidstat compare --fragments'": "“Validate mixed fragments”",
    r"'evidstat compare --replicates[^']*'": "“Replicates”, in a new validation,",
    r"Choose with (--(?:label|score|source)) .*": r"Give the right column \1.",
    r"pass --scale log10, lr or prob": "say what they are under --scale",
    r"'evidstat inspect'": "The model's page",
    r"'evidstat (?:calibrate|compare)[^']*'": "a validation",
    r"'evidstat example lab.toml'": "The page “Laboratory”",
    r"Check --about, or choose the rows": "Correct it, or choose the rows",
    r"(?:Add them to|Add it to|Check) --about": "See the page “Laboratory”",
    r"a model from 'compare', saved without --bootstrap 0": "measurements, validated with resamples",
    r'--despite "[^"]*" states the LR regardless\.': "",
    r"--decimal , or --decimal \.": "--decimal.",
    r"The id in \[case\]": "The case id",
    r"Their ll_, ilr_ and posterior_ columns": "In weighed.csv, the columns by class",
    r"--verbal-scale": "The verbal scale",
    r"^about: ": "",
}
# A word of the users' in single quotes stays as it is. A value is what `typed` writes.
_FLAG = re.compile(
    r"""(?<!\w)'[^']*'|(?P<verb>\b[Pp]ass )?(?<![\w-])(?P<flag>--[a-z][a-z-]*)"""
    r"""(?: (?P<value>"[^"]*"|-?[\w=/:+.!-]*\w))?"""
)


def in_page_terms(text: str, task: Task | None = None, columns: Collection[str] = ()) -> str:
    """An error or a notice, for the forms of a task whose table has these columns.

    >>> from evidstat.app.forms.tasks import TASKS
    >>> in_page_terms("If so, pass --source lab; if not, --ignore lab.", TASKS["scores"], ["lab"])
    'If so, choose “Source” for “lab”; if not, “Not used, for sure” for “lab”.'
    >>> in_page_terms("Fix it, or pass --drop-missing.", TASKS["scores"])
    'Fix it, or tick “Drop incomplete rows”.'
    """
    for phrase, replacement in _PHRASES.items():
        text = re.sub(phrase, replacement, text)
    flags = {declared.flag: declared for declared in task.options.declarations()} if task else {}

    def reworded(found: re.Match[str]) -> str:
        if task is None or (declared := flags.get(found["flag"])) is None:
            return found[0]
        kind, word = declared.option.kind, found["value"] or ""
        is_role = declared.name in task.roles
        name = f"“{ROLES[declared.name].label if is_role else declared.label}”"
        value = word.strip('"')
        is_value = value in (*columns, *kind.choices) or re.search(r'["=\d]', word)
        if not (is_value and kind.metavar):
            verb, words = "use" if kind.metavar else "tick", f"{name} {word}".rstrip()
            words = f"the role {words}" if is_role else words
        elif is_role and value in columns:
            verb, words = "choose", f"{name} for “{value}”"
        else:
            verb, words = "give", f"{name} as “{value}”"
        if not found["verb"]:
            return words
        return f"{verb.capitalize() if found['verb'][0] == 'P' else verb} {words}"

    return _FLAG.sub(reworded, text).strip()
