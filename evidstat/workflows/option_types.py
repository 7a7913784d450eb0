"""What an option is, and what follows from a command's options: their checks and their provenance.

The options themselves are declared in `options`. Both modules load quickly, as ``--help`` needs.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields
from enum import StrEnum
from numbers import Integral
from typing import Any, ClassVar, Literal

from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.frames import is_frame
from evidstat.core.option_markup import shell_word
from evidstat.core.strict_json import strict
from evidstat.io.reading import Reading

_SURROGATE = re.compile(r"[\ud800-\udfff]")


class Topic(StrEnum):
    """The headings of ``--help-all``, in their order."""

    INPUT = "Input"
    COLUMNS = "Columns and classes"
    FILES = "Further files"
    METHODS = "Methods and their validation"
    MEASURES = "Measures and criteria"
    SETS = "Prediction sets"
    WORDING = "Likelihood ratios and their wording"
    OUTPUT = "Output"
    PARSING = "Reading the files"


@dataclass(frozen=True)
class Kind:
    """What the value of an option is.

    Attributes
    ----------
    metavar, accepts : Its name in ``--help``, which a switch lacks, and its type in a docstring.
    form : A command line has "one" value, a flag for each of "several" or of NAME=VALUE "pairs", or a
        list with "commas".
    from_text : What turns a word of the command line into a value.
    for_reader : What turns a value into the field of `Reading` that has the option's name, if any has.
    choices, least : The only values that it may have, or the least whole number.
    file : Whether it names a file that is read, or one that is written.
    """

    metavar: str
    accepts: str = "str"
    form: Literal["one", "several", "pairs", "commas"] = "one"
    from_text: Callable[[str], Any] = str
    for_reader: Callable[[Any], Any] | None = None
    choices: tuple[str, ...] = ()
    least: int | None = None
    file: Literal["input", "output"] | None = None

    @property
    def repeatable(self) -> bool:
        return self.form in ("several", "pairs")


@dataclass(frozen=True)
class Option:
    """All that is said of an option, beside the name, the type and the default of its field.

    Attributes
    ----------
    everyday : Whether the short ``--help`` shows it, and a form shows it first.
    label : What a form calls it, if its name will not do.
    flag : Its name on the command line where that is not the keyword's, or None if it has none.
    negation : The help of a flag ``--no-NAME``, which gives it the value False.
    recorded : Whether it can change a figure, and so belongs in the provenance.
    check : Given a value, what is wrong with it, if anything. The text follows the flag.
    """

    topic: Topic
    kind: Kind
    help: str
    everyday: bool = False
    label: str = ""
    flag: str | None = ""
    negation: str = ""
    recorded: bool = True
    check: Callable[[Any], str | None] | None = None


@dataclass(frozen=True)
class Declaration:
    """An option of one command, with its field."""

    name: str
    option: Option
    annotation: Any
    default: Any

    @property
    def flag(self) -> str:
        return "--" + (self.option.flag or self.name).replace("_", "-")

    @property
    def label(self) -> str:
        return self.option.label or self.name.replace("_", " ").capitalize()

    @property
    def is_positional(self) -> bool:
        return self.option.topic is Topic.INPUT


@dataclass(frozen=True)
class Options:
    """The arguments of one call of a command. They are checked when it is made."""

    command: ClassVar[str]

    @classmethod
    def declarations(cls) -> list[Declaration]:
        """The command's options, by topic."""
        declarations = []
        for field in fields(cls):
            annotated: Any = field.type
            (option,) = annotated.__metadata__
            declarations.append(
                Declaration(field.name, option, annotated.__origin__, field.default)
            )
        return sorted(declarations, key=lambda declared: list(Topic).index(declared.option.topic))

    @classmethod
    def flags(cls) -> set[str]:
        """Those that a cure may name."""
        declarations = cls.declarations()
        negations = (
            f"--no-{declared.flag[2:]}" for declared in declarations if declared.option.negation
        )
        return {*(declared.flag for declared in declarations), *negations}

    def __post_init__(self) -> None:
        for declared, value in self._values():
            if value is not None and (fault := _fault(declared.option, value)):
                name = declared.flag[2:].upper() if declared.is_positional else f"`{declared.flag}`"
                raise InputError(f"{name} {fault}", option=declared.name)

    def keywords(self) -> dict[str, Any]:
        """The options as the command's function takes them."""
        return {declared.name: value for declared, value in self._values()}

    def reading(self) -> Reading:
        """Those that say how to read the input."""
        known, stated = {field.name for field in fields(Reading)}, {}
        for declared, value in self._values():
            convert = declared.option.kind.for_reader
            if convert and declared.name in known and value is not None:
                stated[declared.name] = convert(value)
        return Reading(**stated)

    def input_paths(self) -> list[str]:
        """The files that the call reads, which no output may replace."""
        kinds = ((declared.option.kind, value) for declared, value in self._values())
        found = (
            item for kind, value in kinds if kind.file == "input" for item in files_of(kind, value)
        )
        return [str(item) for item in found if isinstance(item, str | os.PathLike)]

    def recorded(self) -> dict[str, Any]:
        """The keywords that can change a figure, as plain values."""
        return {
            declared.name: _plain(value)
            for declared, value in self._values()
            if declared.option.recorded and not declared.is_positional
        }

    def command_line(self) -> str:
        """The command that repeats the call, in any shell if its words allow."""
        words = ["evidstat", self.command]
        for declared, given in self._values():
            value = _plain(given)
            is_default = value in (declared.default, [], {})
            if declared.option.recorded and not is_default:
                words += _words(declared, value)
        return " ".join(map(shell_word, words))

    def refuse_given(self, values: Mapping[str, object], cause: str, cure: str) -> None:
        """Stop at the first of these options whose value is true. `cause` shows its ``{flag}``."""
        flags = {declared.name: declared.flag for declared in self.declarations()}
        for name in filter(values.get, values):
            raise InputError(cause.format(flag=f"`{flags[name]}`"), cure, option=name)

    def _values(self) -> Iterator[tuple[Declaration, Any]]:
        return ((declared, getattr(self, declared.name)) for declared in self.declarations())


def _fault(option: Option, value: Any) -> str | None:
    kind = option.kind
    words = [*value, *value.values()] if isinstance(value, Mapping) else _items(value)
    # Python passes on the bytes of a command line that are not text as surrogates.
    if not kind.file and any(isinstance(v, str) and _SURROGATE.search(v) for v in words):
        return "holds a byte that is not UTF-8 text. Set the terminal to UTF-8, and type it again."
    if any(isinstance(path, str) and not path.strip() for path in files_of(kind, value)):
        return "is empty. Give the name of a file or a folder."
    if kind.file and kind.form == "one" and isinstance(value, list | tuple):
        return f"takes one file, and was given a list of {len(value)}. Give one."
    if kind.choices and value not in kind.choices:
        return f"is one of {listed(kind.choices)}; found {quoted(value)}."
    if kind.least is not None and not (isinstance(value, Integral) and int(value) >= kind.least):
        return f"must be a whole number of at least {kind.least}; found {value!r}."
    return option.check(value) if option.check else None


def files_of(kind: Kind, value: Any) -> list[Any]:
    """The files that a value names, or whatever stands in their place."""
    is_named = kind.repeatable and isinstance(value, Mapping)
    return list(value.values() if is_named else _items(value)) if kind.file else []


def _items(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _plain(value: Any) -> Any:
    if is_frame(value) or hasattr(value, "to_frame"):
        return "<data frame>"
    if hasattr(value, "get_params"):
        return "<estimator>"
    if isinstance(value, Mapping):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, os.PathLike):
        return str(value)
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else strict(value)


def _words(declared: Declaration, value: Any) -> list[str]:
    """A plain value that is not the default, as the words of a command line."""
    flag, kind = declared.flag, declared.option.kind
    if value is False and declared.option.negation:
        return [f"--no-{flag[2:]}"]
    if value is None or isinstance(value, bool):
        return [flag] if value else []
    texts = [str(item) for item in _items(value)]
    if isinstance(value, Mapping):
        texts = [f"{key}={item}" for key, item in value.items()] if kind.repeatable else ["<dict>"]
    elif kind.form == "commas":
        texts = [",".join(texts)]
    return texts if declared.is_positional else [word for text in texts for word in (flag, text)]
