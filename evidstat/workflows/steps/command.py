"""What makes a function a command: the shared reading options, and a record of how it was called."""

import inspect
import os
import re
import shlex
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, wraps
from numbers import Integral
from typing import Any, Concatenate, ParamSpec, TypeVar

from evidstat.casework.wording.about import About
from evidstat.core.errors import InputError
from evidstat.core.frames import is_frame
from evidstat.core.notices import Notice
from evidstat.core.strict_json import strict
from evidstat.core.versions import versions
from evidstat.io.reading import OPTIONS, Option, Topic, options_of
from evidstat.io.trials import Trials
from evidstat.results.run import Run

Arguments = ParamSpec("Arguments")
Output = TypeVar("Output")

_INPUTS = (
    "data", "key", "systems", "targets", "nontargets", "test", "test_key", "model", "about",
    "background", "control", "recovered", "test_systems",
)  # fmt: skip
_PATHS = (*_INPUTS, "save", "out", "report", "submit")  # a file's name may hold any bytes
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_NOT_PROVENANCE = ("out", "force", "progress", "jobs")
_LEAST = {"seed": 0, "bootstrap": 0, "folds": 2, "jobs": 1}


@dataclass(frozen=True)
class Call:
    """The name of a command, and every argument of one call of it, with the defaults filled in."""

    name: str
    bound: inspect.BoundArguments

    def get(self, name: str) -> Any:
        """An argument, or None if the command has no such parameter."""
        return self.bound.arguments.get(name)

    @cached_property
    def about(self) -> About:
        """The laboratory's words, from ``--about`` and ``--verbal-scale``."""
        return About.read(self.get("about")).with_scale(self.get("verbal_scale"))

    def input_paths(self) -> list[str]:
        """The files that the call reads, which no output may replace."""
        found: list[Any] = []
        for name in _INPUTS:
            value = self.get(name)
            value = (
                list(value.values())
                if name.endswith("systems") and isinstance(value, Mapping)
                else value
            )
            found += value if isinstance(value, list | tuple) else [value]
        return [str(item) for item in found if isinstance(item, str | os.PathLike)]

    def options(self) -> dict[str, Any]:
        """The keywords that can change a figure, as plain values."""
        keywords = self.bound.kwargs.items()
        return {name: _plain(value) for name, value in keywords if name not in _NOT_PROVENANCE}

    def line(self) -> str:
        """The command line that repeats the call."""
        words = ["evidstat", self.name]
        words += [word for value in self.bound.args if value is not None for word in _words(value)]
        for name, value in self.options().items():
            default = self.bound.signature.parameters[name].default
            if value is False or value not in (_plain(default), [], {}):
                words += _as_flags(name, value)
        return shlex.join(words)

    def record(self, trials: Trials, design: Iterable[str], notices: Iterable[Notice]) -> Run:
        """The record of this call on these trials, with their own notices first."""
        return Run(
            self.line(),
            self.options(),
            trials.files,
            trials.roles,
            trials.counts,
            trials.target,
            trials.sources.count if trials.sources else None,
            tuple(design),
            (*trials.notices, *notices),
            versions(),
            trials.sources.effective(trials.codes) if trials.sources else None,
            about=self.about,
        )


def command(
    *topics: Topic,
) -> Callable[[Callable[Concatenate[Call, Arguments], Output]], Callable[Arguments, Output]]:
    """Decorate ``function(call, data, *, ..., **reading)``.

    Its users do not see `call`. They see the reading options of these topics in place of
    ``**reading``, in the signature and where the docstring says ``{reading}``.
    """
    options = options_of(topics)

    def decorate(
        function: Callable[Concatenate[Call, Arguments], Output],
    ) -> Callable[Arguments, Output]:
        signature = _public_signature(function, options)

        @wraps(function)
        def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Output:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            call = Call(function.__name__, bound)
            _check_text(call)
            _check_shared_options(call)
            return function(call, *args, **kwargs)

        run.__signature__ = signature  # type: ignore[attr-defined]
        run.__doc__ = inspect.cleandoc(function.__doc__ or "").replace("{reading}", _docs(options))
        return run

    return decorate


def _public_signature(
    function: Callable[..., Any], options: dict[str, Option]
) -> inspect.Signature:
    """The data, the options that say what is in it, the function's own, and then those of parsing."""
    signature, keyword = inspect.signature(function), inspect.Parameter.KEYWORD_ONLY
    own = list(signature.parameters.values())[1:-1]
    first, last = [p for p in own if p.kind is not keyword], [p for p in own if p.kind is keyword]
    for name, option in options.items():
        default = False if option.accepts == "bool" else None
        place = last if option.topic == "parsing" else first
        place.append(inspect.Parameter(name, keyword, default=default))
    return signature.replace(parameters=first + last)


def _docs(options: dict[str, Option]) -> str:
    entries = []
    for name, option in options.items():
        kind = (
            "{" + ", ".join(map(repr, option.choices)) + "}" if option.choices else option.accepts
        )
        entries.append(f"{name} : {kind}, optional\n{textwrap.indent(option.help, '    ')}")
    return "\n".join(entries)


def _check_text(call: Call) -> None:
    """Refuse bytes that are not text, which Python passes on from a command line as surrogates."""
    for name, value in call.bound.arguments.items():
        words = value if isinstance(value, list | tuple) else [value]
        if name not in _PATHS and any(isinstance(w, str) and _SURROGATE.search(w) for w in words):
            raise InputError(
                f"{_flag(name)} holds a byte that is not UTF-8 text. Set the terminal to UTF-8, "
                "and type it again."
            )


def _check_shared_options(call: Call) -> None:
    for name, least in _LEAST.items():
        value = call.get(name)
        if value is not None and not (isinstance(value, Integral) and int(value) >= least):
            raise InputError(
                f"--{name} must be a whole number of at least {least}; found {value!r}."
            )
    if 0 < (call.get("bootstrap") or 0) < 20:
        raise InputError(
            "An interval needs --bootstrap 20 at the very least. Use 0 for no intervals."
        )
    _ = call.about  # so that a bad file is refused before any long work


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _as_flags(name: str, value: Any) -> list[str]:
    flag = _flag(name)
    if isinstance(value, bool):
        return [flag] if value else ["--no-source"] if name == "source" else []
    if isinstance(value, Mapping) and name not in (*OPTIONS, "test_systems"):
        return [flag, "<dict>"]
    if isinstance(value, Mapping):
        flag = flag.removesuffix("s")
        return [word for key, item in value.items() for word in (flag, f"{key}={item}")]
    if name in ("methods", "order"):
        return [flag, ",".join(_words(value))]
    return [word for item in _words(value) for word in (flag, item)]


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


def _words(value: Any) -> list[str]:
    value = _plain(value)
    return [str(item) for item in value] if isinstance(value, list) else [str(value)]
