"""The case file: its words, the court's propositions and its findings. docs/case-file.md describes it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path, PureWindowsPath
from typing import Any

from evidstat.case.wording.about import FACTS, About, english
from evidstat.core.errors import InputError, Place, quoted
from evidstat.io.formats.toml import read_toml
from evidstat.io.reading import FilePath
from evidstat.workflows.option_types import Declaration, Kind, Topic, files_of
from evidstat.workflows.options import ApplyOptions
from evidstat.workflows.weigh.entry import Entry
from evidstat.workflows.weigh.format import FORMAT, VERSION

OPTIONS = {d.name: d for d in ApplyOptions.declarations() if d.option.topic is not Topic.OUTPUT}
_AS_FLAGS = {d.flag[2:]: d.name for d in OPTIONS.values()}
OWN_KEYS = (
    "name", "items", "entered", "relevance", "lr", "stated_by", "given", "grounds",
    "transfer", "background", "nothing_found", "fragments_found",
)  # fmt: skip
_MOST_FINDINGS, _MOST_PROPOSITIONS = 50, 12


@dataclass(frozen=True)
class FindingEntry:
    """One ``[[finding]]``. Its `options` are those of `apply`, with paths as they can be opened."""

    name: str
    entry: Entry
    options: Mapping[str, Any]


@dataclass(frozen=True)
class CaseFile:
    """`words` are the laboratory's and the case's. `paths` are the file itself and any file of wording."""

    words: About
    propositions: Mapping[str, str]
    findings: Sequence[FindingEntry]
    paths: Sequence[str] = ()

    def input_paths(self) -> list[str]:
        """The files that it reads, which no output may replace."""
        named = (path for each in self.findings for path in paths_in(each.options))
        return [*self.paths, *named]

    @classmethod
    def read(cls, source: FilePath | Mapping[str, Any], words: About) -> "CaseFile":
        """Its own entries go before these `words`. The paths of a dict start at the working folder."""
        if isinstance(source, Mapping):
            return cls.of(Entry(source, "the case"), Path(), words, [])
        entries = read_toml(source, "a case file", "case.toml", "case")
        return cls.of(Entry(entries, str(source)), Path(source).parent, words, [str(source)])

    @classmethod
    def of(
        cls, top: Entry, folder: Path, words: About, paths: Sequence[str], is_confined: bool = False
    ) -> "CaseFile":
        """If it `is_confined`, it may name no file outside its `folder`."""
        _check_version(top)
        base = _Base(folder, is_confined)
        of_the_words = [key for key in (*FACTS, "complete", *english()) if key != "propositions"]
        top.with_only(["finding", "propositions", "about", "format", "version", *of_the_words])
        if top["about"].is_given:
            about = _option_value(top["about"], OPTIONS["about"], base)
            words = words.updated(About.read(about))
            paths = [*paths, *([about] if isinstance(about, str) else [])]
        try:
            words = words.updated(
                About.read({k: e.value for k, e in top.items() if k in of_the_words})
            )
        except InputError as error:
            raise InputError(error.marked_cause, error.marked_cure, Place(top.where)) from None
        findings = _findings(top, base)
        propositions = _propositions(top["propositions"])
        if propositions and findings[1:]:
            cure = "Say why the findings are independent, since their LRs are to be multiplied."
            Entry(words.case, top.where, ("case",))["independent"].required(cure)
        return cls(words, propositions, findings, paths)

    @classmethod
    def of_options(cls, options: ApplyOptions) -> "CaseFile":
        """That which does what a call of `apply` does."""
        defaults: dict[str, tuple[Any, ...]] = {
            name: (d.default, (), [], {}) for name, d in OPTIONS.items()
        }
        given = {
            name: value
            for name, value in options.keywords().items()
            if name in OPTIONS
            and not any(type(value) is type(x) and value == x for x in defaults[name])
        }
        return cls(About(), {}, [FindingEntry("", Entry({}, "the case"), given)])


@dataclass(frozen=True)
class _Base:
    """Where the paths of a case file start."""

    folder: Path
    is_confined: bool

    def path(self, entry: Entry) -> str:
        name = os.fspath(entry.required("Name a file.").value)
        parts = PureWindowsPath(name)  # which parts at either slash
        if "\0" in name or (self.is_confined and (parts.anchor or ".." in parts.parts)):
            raise entry.error(f"{quoted(name)} is no file of this case.")
        return str(self.folder / name)


def paths_in(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        kind = OPTIONS[name].option.kind
        yield from (
            str(path) for path in files_of(kind, value) if isinstance(path, str | os.PathLike)
        )


def _check_version(top: Entry) -> None:
    if top["format"].value not in (None, FORMAT):
        cause = f"this is {quoted(top['format'].value)}, and not a case file."
        raise Entry(None, top.where).error(cause, "`evidstat example case.toml` writes one.")
    if top["version"].is_given and str(top["version"].value) != str(VERSION):
        raise top["version"].error(
            f"this evidstat reads case files of version {VERSION}; found {quoted(top['version'].value)}.",
            "Upgrade evidstat. If that is the report's version, move it below [case].",
        )


def _propositions(table: Entry) -> dict[str, str]:
    texts = {key: entry.required("Word it to follow 'if'.").text() for key, entry in table.items()}
    if texts and not 2 <= len(texts) <= _MOST_PROPOSITIONS:
        raise table.error(
            f"there must be 2 to {_MOST_PROPOSITIONS} propositions; found {len(texts)}."
        )
    if len(set(texts.values())) < len(texts):
        raise table.error("two propositions have the same words.", "Make them differ.")
    return texts


def _findings(top: Entry, base: _Base) -> list[FindingEntry]:
    entries = top["finding"].each()
    if not 1 <= len(entries) <= _MOST_FINDINGS:
        cause = f"a case has 1 to {_MOST_FINDINGS} findings; found {len(entries)}."
        raise Entry(None, top.where).error(cause, "Start each with a line [[finding]].")
    findings: list[FindingEntry] = []
    for number, each in enumerate(entries, start=1):
        typed = Entry(each.value, f"{top.where}, finding {number}")
        values = {_AS_FLAGS.get(key, key): entry.value for key, entry in typed.items()}
        for key in values.keys() & {d.name for d in ApplyOptions.declarations()} - OPTIONS.keys():
            raise typed[key].error(
                "a case file names no output.", f"Pass `--{key}` to the command."
            )
        if len(values) < len(typed.value or ()):
            raise typed.error("one option is given twice, in two spellings.", "Keep one.")
        entry = Entry(values, typed.where).with_only([*OWN_KEYS, *OPTIONS])
        if entries[1:]:
            entry["name"].required("Give each finding a name, for the report.")
        name = entry["name"].text()
        if name in [finding.name for finding in findings]:
            raise entry["name"].error(f"another finding is called {quoted(name)}.", "Rename one.")
        options = {
            key: _option_value(value, OPTIONS[key], base)
            for key, value in entry.items()
            if key in OPTIONS and value.is_given
        }
        findings.append(FindingEntry(name, entry, options))
    return findings


def _option_value(entry: Entry, declared: Declaration, base: _Base) -> Any:
    """As the keyword of `apply` takes it. A command line could give no other shape."""
    kind, value = declared.option.kind, entry.value
    if not kind.metavar:
        return entry.switch()
    if isinstance(value, Mapping) and declared.name == "about":
        return value
    if kind.form == "pairs" or (isinstance(value, Mapping) and "dict" in kind.accepts):
        return {key: _one_value(each, kind, base) for key, each in entry.items()}
    if isinstance(value, list | tuple) and kind.form != "one":
        return [_one_value(each, kind, base) for each in entry.each()]
    return _one_value(entry, kind, base)


def _one_value(entry: Entry, kind: Kind, base: _Base) -> Any:
    value = entry.value
    if kind.file:
        if isinstance(value, str | os.PathLike):
            return base.path(entry)
        if hasattr(value, "columns") or hasattr(value, "get_params"):  # from a dict
            return value
        raise entry.error(f"this must be the name of a file, in quotes; found {quoted(value)}.")
    if kind.from_text is not str:
        return entry.number() if kind.from_text is float else entry.whole_number()
    if isinstance(value, bool) or not isinstance(value, str | Real):
        raise entry.error(f"this takes {kind.accepts}; found {quoted(value)}.")
    return str(value)
