"""The options that an error or a notice names, and each front end's words for them.

A message marks an option as `--flag` or `--flag value`, and another command as `evidstat compare --flag`.
"""

import re
import shlex
import sys
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

# A user's text is in single quotes, and is passed over.
_MARKED = re.compile(
    r"(?<!\w)'[^']*'|(?P<verb>\b[Pp]ass )?`(?=--|evidstat )(?:evidstat (?P<command>[a-z]+) ?)?"
    r"""(?P<flag>--[a-z-]+)? ?(?P<value>"[^"]*"|[^`]*)`"""
)
_SENTENCE_END = re.compile(r"(?<=[.?]) (?=[A-Z`])")
_KEYWORDS = {"--system": "systems", "--test-system": "test_systems", "--limit": "limits"}
_IN_CMD = {'"': '""', "%": '"^%"', "": ""}


class OptionUse(NamedTuple):
    """An option with any value, as it is typed. `command` is empty for the one that is running."""

    flag: str
    value: str = ""
    command: str = ""
    verb: str = ""  # "pass " or "Pass ", if the message says so
    opens_sentence: bool = False

    @property
    def keyword(self) -> str:
        return _KEYWORDS.get(self.flag, self.flag[2:].replace("-", "_"))


Terms = Callable[[OptionUse], str]


def as_flag(use: OptionUse) -> str:
    words = " ".join(filter(None, [use.flag, use.value]))
    return use.verb + (f"'{f'evidstat {use.command} {words}'.rstrip()}'" if use.command else words)


def as_keyword(use: OptionUse) -> str:
    """The library's terms.

    >>> worded("Pass `--scale ln`, `--seed 2` or `--no-source`.", as_keyword)
    'Pass `scale="ln"`, `seed=2` or `source=False`.'
    >>> worded("`--system a=a.csv`", as_keyword)
    '`systems={"a": "a.csv"}`'
    """
    value = use.value.strip('"')
    if use.command == "example":
        return as_flag(use)
    if use.command:
        return f"{use.verb}`es.{use.command}`" + (f" with `{use.keyword}`" if use.flag else "")
    if use.flag.startswith("--no-"):
        return f"{use.verb}`{use.keyword.removeprefix('no_')}=False`"
    name, equals, item = value.partition("=")
    if equals and use.flag in ("--limit", "--detection-limit"):
        return f'{use.verb}`{use.keyword}={{"{name}": {item}}}`'
    if equals and use.flag in ("--despite", "--system", "--test-system"):
        return f'{use.verb}`{use.keyword}={{"{name}": "{item}"}}`'
    is_count = use.flag in ("--seed", "--jobs", "--folds", "--bootstrap")
    return f"{use.verb}`{use.keyword}" + (
        "`" if not value else f"={value}`" if is_count else f'="{value}"`'
    )


def as_key(use: OptionUse) -> str:
    """A case file's terms.

    >>> worded("Pass `--one-source`, or `--despite drift=REASON`.", as_key)
    'Give one_source, or despite = {drift = "REASON"}.'
    """
    if use.command:
        return as_flag(use)
    verb = {"pass ": "give ", "Pass ": "Give "}.get(use.verb, "")
    value = use.value.strip('"')
    name, equals, item = value.partition("=")
    if equals and use.flag in ("--limit", "--detection-limit", "--despite", "--system"):
        item = item if use.flag.endswith("limit") else f'"{item}"'
        return f"{verb}{use.keyword} = {{{name} = {item}}}"
    return verb + use.keyword + (f' = "{value}"' if value else "")


def options_in(message: str) -> list[OptionUse]:
    return [_use(match) for match in _MARKED.finditer(message) if match["value"] is not None]


def worded(message: str, terms: Terms = as_flag) -> str:
    """The message with each option in a front end's terms.

    >>> worded("'`--a`' is blank. Pass `--drop-missing`, or run `evidstat inspect`.")
    "'`--a`' is blank. Pass --drop-missing, or run 'evidstat inspect'."
    """
    return _MARKED.sub(
        lambda match: match[0] if match["value"] is None else terms(_use(match)), message
    )


def with_only(message: str, flags: Collection[str], has_cause: bool = True) -> str:
    """Without the sentences that name any other option of this command. A cause, which comes first, stays.

    >>> with_only("It has no `--key`. Give `--key`. Or check it.", ["--label"])
    'It has no `--key`. Or check it.'
    """
    return " ".join(
        sentence
        for place, sentence in enumerate(_SENTENCE_END.split(message))
        if (has_cause and not place)
        or all(use.command or use.flag in flags for use in options_in(sentence))
    )


def shell_word(word: str, platform: str = sys.platform) -> str:
    r"""A word of a command, quoted for ``cmd`` on Windows, and for a POSIX shell elsewhere.

    >>> print(shell_word("cllr<0.3", "linux"), shell_word("$5", "linux"), shell_word('2" pane', "win32"))
    "cllr<0.3" '$5' "2"" pane"
    """
    if re.fullmatch(r"[\w.,=/:+-]+", word):
        return word
    if platform == "win32":  # backslashes count double before a quote, and %NAME% is a variable
        text = re.sub(r'(\\*)("|%(?=\w+%)|\Z)', lambda m: 2 * m[1] + _IN_CMD[m[2]], word)
        return f'"{text}"'
    return shlex.quote(word) if re.search(r'["$`]|!(?!=)|\\(\\|$)', word) else f'"{word}"'


def typed(flag: str, value: object) -> str:
    """An option with a user's value, marked.

    >>> typed("--score", "llr"), typed("--where", "lab name!=A")
    ('`--score llr`', '`--where "lab name!=A"`')
    """
    text = str(value)
    return f"`{flag} {text}`" if re.fullmatch(r"[\w.=/:+-]+", text) else f'`{flag} "{text}"`'


def either(flag: str, values: Iterable[object], most: int = 3) -> str:
    """The first few ways to give an option."""
    return " or ".join(typed(flag, value) for value in list(values)[:most])


def _use(match: re.Match[str]) -> OptionUse:
    flag, value, command, verb = (
        match[name] or "" for name in ("flag", "value", "command", "verb")
    )
    before = match.string[: match.start()]
    return OptionUse(flag, value, command, verb, not before or before.endswith(". "))
