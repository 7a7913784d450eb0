"""What makes a function a command: a signature and a docstring from its options, and a record."""

import inspect
import textwrap
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import MISSING
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from evidstat.case.wording.about import About
from evidstat.core.errors import InputError
from evidstat.core.notices import Notice
from evidstat.core.provenance import versions
from evidstat.io.trials import Trials
from evidstat.results.run import Run
from evidstat.workflows.option_types import Declaration, Options
from evidstat.workflows.options import WritingOptions
from evidstat.workflows.steps.outputs import saving_noted

Arguments = ParamSpec("Arguments")
Given = TypeVar("Given", bound=Options)
Output = TypeVar("Output")


def command(
    options_type: Callable[Arguments, Given],
) -> Callable[[Callable[[Given], Output]], Callable[Arguments, Output]]:
    """Decorate ``function(options)``, so that its users pass the fields of `options_type`.

    Type checkers and editors see those fields as its signature. They also fill its docstring, where
    that says ``{parameters}``.
    """
    declarations = getattr(options_type, "declarations")()  # noqa: B009

    def decorate(function: Callable[[Given], Output]) -> Callable[Arguments, Output]:
        parameters = list(map(_parameter, declarations))
        signature = inspect.signature(function).replace(parameters=parameters)

        @wraps(function)
        def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Output:
            signature.bind(*args, **kwargs)  # for Python's own message on a misspelt keyword
            options = options_type(*args, **kwargs)
            with saving_noted(options), own_cures(options):
                return function(options)

        entries = "\n".join(["Parameters", "----------", *map(_documentation, declarations)])
        run.__doc__ = inspect.cleandoc(function.__doc__ or "").replace("{parameters}", entries)
        run.__signature__ = signature  # type: ignore[attr-defined]
        return run

    return decorate


@contextmanager
def own_cures(options: Options) -> Iterator[None]:
    """The steps are shared, so an error may offer an option that this command lacks. That offer goes."""
    try:
        yield
    except InputError as error:
        error.offer_only(options.flags())
        raise


def record(
    options: Options, trials: Trials, design: Iterable[str], notices: Iterable[Notice]
) -> Run:
    """The record of a call on these trials. The reader's notices come first."""
    return Run(
        options.command_line(),
        options.recorded(),
        trials.files,
        trials.roles,
        trials.counts,
        trials.target,
        trials.sources.count if trials.sources else None,
        tuple(design),
        tuple(notice.offering_only(options.flags()) for notice in (*trials.notices, *notices)),
        versions(),
        trials.sources.effective(trials.codes) if trials.sources else None,
        failures=trials.failures,
        about=options.words if isinstance(options, WritingOptions) else About(),
    )


def _parameter(declared: Declaration) -> inspect.Parameter:
    parameter = inspect.Parameter
    kind = parameter.POSITIONAL_OR_KEYWORD if declared.is_positional else parameter.KEYWORD_ONLY
    default: Any = parameter.empty if declared.default is MISSING else declared.default
    return parameter(declared.name, kind, default=default, annotation=declared.annotation)


def _documentation(declared: Declaration) -> str:
    option, default = declared.option, declared.default
    ending = {MISSING: "", None: ", optional"}.get(default, f", default {default!r}")
    text = f"{option.help} False: {option.negation}" if option.negation else option.help
    body = textwrap.fill(text, 96, initial_indent="    ", subsequent_indent="    ")
    return f"{declared.name} : {option.kind.accepts}{ending}\n{body}"
