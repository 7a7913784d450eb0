"""A laboratory's own words, from the TOML of ``--about``. about.toml holds the English."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cache
from importlib import resources
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from evidstat.case.flag_rules import every_flag
from evidstat.case.wording.verbal_scale import Marks, VerbalScale
from evidstat.core.errors import InputError, Place, listed, quoted
from evidstat.core.notices import Notice, warning
from evidstat.io.formats.toml import read_toml
from evidstat.io.reading import FilePath

if TYPE_CHECKING:
    from evidstat.frozen.model import FrozenModel

AboutSource: TypeAlias = FilePath | Mapping[str, Any] | None

FACTS = ("title", "laboratory", "author", "population", "conditions", "source", "grounds")
CASE_FACTS = (
    "id", "exhibits", "examiner", "reviewer", "version", "replaces",
    "request", "information", "discussion", "independent", "posterior_odds",
)  # fmt: skip
LANGUAGES = {"en": "English", "de": "Deutsch"}
_OF_THE_VALIDATION = ("title", "population", "conditions", "source")
_OF_ONE_CASE = ("grounds", "case")
_TEMPLATES = (
    "statement",
    "report",
    "measurements",
    "whole_case",
    "opinion",
    "criteria",
    "warnings",
)
_SET_WHOLE = ("propositions", "verbal_scale", "case")
# Entries that nothing prints, but that saved models and users' files may hold; and the names in each.
_RETIRED = {
    "report": {"flags": "", "no_flags": "", "line": "{line}", "question": ""},
    "measurements": {
        "item": "{file}{count}{means}",
        "file": "{file}{count}",
        "range": "",
        "control": "",
        "recovered": "",
    },
    "whole_case": {
        "set_aside": "",
        "basis_some": "",
        "fragments_unlike": "{names}",
        "item": "{name}{file}{count}",
        "fragments_item": "{name}{file}{count}",
        "means_amounts": "",
        "means_shares": "",
    },
}
_NAME = re.compile(r"\{([^{}]*)\}")
# Without these, a sentence would not say how far and which way the evidence points, or on what assumption.
_ESSENTIAL = {"favoured", "other", "times", "weights", "reason", "names"}


@dataclass(frozen=True)
class About:
    """The entries that the laboratory has given, checked. The rest are evidstat's own, in its language.

    `one_source_class` is the label that is known to mean one source, whatever it says.
    """

    entries: dict[str, Any] = field(default_factory=dict)
    one_source_class: str | None = None

    @classmethod
    def read(cls, source: AboutSource, saved: bool = False) -> "About":
        """From a TOML file, or from a dict of the same shape. A `saved` one is that of a model file."""
        if source is None:
            return cls()
        place = "about" if isinstance(source, Mapping) else str(source)
        entries = (
            source
            if isinstance(source, Mapping)
            else read_toml(source, "a file of wording", "lab.toml", "about")
        )
        if not (entries or isinstance(source, Mapping)):
            cause = f"{place} holds no entries."
            raise InputError(cause, "Fill it in, or leave out `--about`.", option="about")
        try:
            others = {key: value for key, value in entries.items() if key != "verbal_scale"}
            marks = None if saved else cls({k: _checked(k, v) for k, v in others.items()}).marks
            about = cls({key: _checked(key, value, marks) for key, value in entries.items()})
        except InputError as error:
            raise InputError(error.marked_cause, error.marked_cure, Place(place), "about") from None
        if about.text("decimal_mark") in ("", about.text("thousands_mark")):
            cause = "set decimal_mark and thousands_mark, so that they differ."
            raise InputError(cause, place=Place(place), option="about")
        return about

    def updated(self, newer: "About") -> "About":
        """With the entries of `newer`. A change of language drops the earlier sentences.

        If those are `complete`, only the facts of the validation are kept.
        """
        kept = self.entries
        if newer.entries.get("complete"):
            kept = {key: text for key, text in kept.items() if key in _OF_THE_VALIDATION}
        if "language" in newer.entries and newer.language != self.language:
            kept = {key: value for key, value in kept.items() if key in (*FACTS, *_SET_WHOLE)}
        merged = {
            key: kept.get(key, {}) | value
            for key, value in newer.entries.items()
            if isinstance(value, dict) and not (key in _SET_WHOLE and value)
        }
        return replace(self, entries=kept | newer.entries | merged)

    @classmethod
    def remembered(cls, model: "FrozenModel") -> "About":
        """The words that a model was saved with, but for those that concern one case."""
        words = {
            key: entry
            for key, entry in model.words.items()
            if key not in (*_OF_ONE_CASE, "complete")
        }
        if "verbal_scale" not in words and (scale := model.option("verbal_scale")):  # version 1
            words["verbal_scale"] = VerbalScale.parse(scale).table()
        return cls(
            cls.read(words, saved=True).entries,
            model.record.one_source_class if model.record else None,
        )

    def with_scale(self, text: str | None) -> "About":
        """With the scale of ``--verbal-scale``, if there is one."""
        if not text:
            return self
        return About(self.entries | {"verbal_scale": VerbalScale.parse(text, self.marks).table()})

    @property
    def marks(self) -> tuple[str, str]:
        return self.text("decimal_mark") or ".", self.text("thousands_mark")

    @property
    def case(self) -> dict[str, str]:
        return self.entries.get("case", {})

    def text(self, key: str) -> str:
        """A top-level entry, which is empty if it is not known."""
        return self.entries.get(key, self.usual.get(key, ""))

    @property
    def usual(self) -> dict[str, Any]:
        """evidstat's own entries in this language, or else in English."""
        return packaged(self.language)

    @property
    def language(self) -> str:
        """Without its region, so that "en-GB" is "en"."""
        return re.split(r"[\W_]", self.entries.get("language", "en").strip().lower())[0]

    @property
    def propositions(self) -> dict[str, str]:
        return self.entries.get("propositions", {})

    @property
    def verbal_scale(self) -> VerbalScale:
        return VerbalScale.of(self.entries.get("verbal_scale") or self.usual["verbal_scale"])

    def name(self, name: object) -> str:
        """How to show a class or a column."""
        return self.entries.get("names", {}).get(str(name), str(name))

    def method(self, name: str) -> str:
        return (self.usual["names"] | self.entries.get("names", {})).get(name, name)

    def say(self, table: str, key: str, /, **values: object) -> str:
        """A text with its names filled in. What is filled in is never read as a template itself."""
        template = self.entries.get(table, {}).get(key) or self.usual[table][key]
        return _NAME.sub(lambda match: str(values[match[1]]), template)

    def warning(self, code: str, text: str) -> str:
        """A warning of the validation, in the laboratory's words."""
        known = code in self.entries.get("warnings", {}) or code in english()["warnings"]
        return self.say("warnings", code if known else "other", text=text, code=code)

    def few(self, names: Sequence[str], joint: str = ", ", most: int = 12) -> str:
        """The first few of a list, and a count of the rest."""
        rest = [self.say("report", "more_classes", count=len(names) - most)] if names[most:] else []
        return joint.join([*names[:most], *rest])

    def number(self, text: str) -> str:
        """A number that is written as in English, with the laboratory's marks."""
        marks = {".": self.text("decimal_mark"), ",": self.text("thousands_mark")}
        return "".join(marks.get(character, character) for character in text)

    def count(self, count: int) -> str:
        return self.number(f"{count:,}")

    def figure(self, value: float, digits: int = 5) -> str:
        """A number to so many significant digits, and with no exponent."""
        return self.number(
            np.format_float_positional(value + 0.0, digits, fractional=False, trim="-")
        )

    def untranslated(self, *tables: str) -> Iterator[Notice]:
        """A warning if another language leaves some text of these tables in English."""
        missing = [] if self.entries.get("verbal_scale") else ["verbal_scale"]
        for table in tables:
            own = self.entries.get(table, {})
            missing += [f"{table}.{key}" for key in english()[table] if key not in own]
        if missing and self.language not in LANGUAGES:
            text = f"The language is {quoted(self.text('language'))}, but {listed(missing, 4)}"
            yield warning("untranslated", f"{text} stay in English.", "Add them to `--about`.")


def english_file() -> str:
    """The file that users copy: about.toml, with each flag's sentences at the end of its table."""
    text = resources.files(__package__).joinpath("about.toml").read_text(encoding="utf-8")
    for flag in every_flag():
        end = text.index("\n\n", text.index(f"\n[{flag.table}]"))
        remedy = f"\n{flag.wording_key}_remedy = {json.dumps(flag.remedy)}" if flag.remedy else ""
        text = f"{text[:end]}\n{flag.wording_key} = {json.dumps(flag.sentence)}{remedy}{text[end:]}"
    return text


@cache
def english() -> dict[str, Any]:
    return tomllib.loads(english_file())


def packaged(language: str) -> dict[str, Any]:
    return english() if language == "en" or language not in LANGUAGES else _translated(language)


@cache
def _translated(language: str) -> dict[str, Any]:
    file = resources.files(__package__).joinpath(f"about-{language}.toml")
    return english() | tomllib.loads(file.read_text(encoding="utf-8"))


def _checked(key: str, value: object, marks: Marks = None) -> bool | str | dict[str, str]:
    _require_known(key, [*FACTS, "complete", *english()], "")
    if key == "complete":
        if not isinstance(value, bool):
            raise InputError("complete must be true or false, with no quotes.")
        return value
    if key == "verbal_scale" and isinstance(value, str):
        return VerbalScale.parse(value, marks).table()
    if not isinstance(english().get(key), dict):
        return _as_text(key, value)
    if not isinstance(value, Mapping):
        raise InputError(f"{key} must be a table: put its entries below a line [{key}].")
    if key == "case":
        value = {name: _case_fact(name, fact) for name, fact in value.items()}
    table = {str(name): _as_text(f"{key}.{name}", text) for name, text in value.items()}
    for name, text in table.items():
        if not text.strip():
            raise InputError(f"{key}.{name} is empty. Give it a text, or leave it out.")
        if name in FACTS and key != "names":
            raise InputError(f"{name} stands in the table [{key}]. Move it above the first table.")
        if key in _TEMPLATES:
            _check_template(key, name, text)
    return VerbalScale.of(table, marks).table() if key == "verbal_scale" and table else table


def _case_fact(name: str, fact: object) -> object:
    """An id or a version may be a whole number, and the exhibits a list."""
    _require_known(name, list(CASE_FACTS), " in [case]")
    if name == "posterior_odds":
        if fact not in (True, False, "yes", "no"):
            raise InputError("posterior_odds must be true or false, with no quotes.")
        return "yes" if fact in (True, "yes") else "no"
    if isinstance(fact, list):
        return "; ".join(map(str, fact))
    return str(fact) if type(fact) is int else fact


def _as_text(key: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"{key} must be text in quotes. A name with a dot in it needs quotes too.")
    return value


def _check_template(table: str, key: str, text: str) -> None:
    if table == "warnings":  # any code may be given words
        offered = {"text", "code"}
    else:
        known = _RETIRED.get(table, {}) | english()[table]
        _require_known(key, list(known), f" in [{table}]")
        offered = set(_NAME.findall(known[key]))
    if re.search("[{}]", _NAME.sub("", text)):
        raise InputError(f"{table}.{key} has a brace without its partner. Add that, or remove it.")
    used = set(_NAME.findall(text))
    if unknown := sorted(used - offered):
        raise InputError(
            f"{table}.{key} asks for {listed(unknown)} in braces. It can fill in "
            f"{listed(sorted(offered)) or 'nothing'}."
        )
    if lacking := sorted((offered & _ESSENTIAL) - used):
        raise InputError(f"{table}.{key} must show {listed(lacking)}. Add that, in braces.")


def _require_known(key: str, known: list[str], place: str) -> None:
    if key not in known:
        near = get_close_matches(str(key), known, 1)
        cure = f"Did you mean {quoted(near[0])}?" if near else "Check its name and its table."
        raise InputError(
            f"there is no entry {quoted(key)}{place}. {cure} `evidstat example lab.toml` lists them."
        )
