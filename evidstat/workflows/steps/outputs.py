"""What a command writes: checked before the long work, and written after it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from evidstat.core.errors import InputError
from evidstat.core.forks import may_fork
from evidstat.core.notices import Notice, note, warn
from evidstat.io.reading import FilePath
from evidstat.io.writing import check_writable
from evidstat.report.files import folder
from evidstat.report.files.contents import file_names, write_report
from evidstat.results.base import Outcome, Result, with_notices
from evidstat.workflows.option_types import Options
from evidstat.workflows.options import FittingOptions, ReportOptions


def check_outputs(options: ReportOptions, kind: type) -> None:
    """Refuse an `out` or a `save` that cannot be written, or that would replace an input."""
    out, force = options.out, options.force
    _ = options.words, options.reasons, options.formats  # a fault in these stops here too
    save = options.save if isinstance(options, FittingOptions) else None
    inputs = options.input_paths()
    if out is not None:
        folder.check_folder(Path(out), file_names(kind, options.formats), inputs, force)
    if save is not None:
        taken = (
            []
            if out is None
            else [Path(out), *(Path(out) / name for name in file_names(kind, options.formats))]
        )
        if folder.is_among(Path(save), taken):
            cause = f"The report would take the place of {save}."
            raise InputError(cause, "Choose another name for `--save`.", option="save")
        check_new_file(Path(save), "save", inputs, force)


def check_new_file(path: Path, option: str, inputs: Collection[str], force: bool) -> None:
    if folder.is_among(path, inputs):
        cause = f"`--{option}` would replace the input {path}."
        raise InputError(cause, "Choose another name.", option=option)
    check_writable(path, force)


def deliver(options: ReportOptions, result: Outcome) -> Outcome:
    """Write the report if one was asked for, and pass the warnings to the command's caller."""
    if (out := options.out) is not None:
        replaced = list(_replacement(Path(out), options, result))
        jobs = options.jobs if isinstance(options, FittingOptions) else None
        forks = may_fork(jobs, sum(result.run.counts.values()) * len(result.classes))
        write_report(result, Path(out), options.force, options.formats, forks)
        result = with_notices(result, replaced)  # after the writing: it is no part of the report
    warn((notice for notice in result.notices if notice.level == "warning"), stacklevel=4)
    return result


def _replacement(out: Path, options: ReportOptions, result: Result) -> Iterator[Notice]:
    """Keep the report of a saved model, and note one of another command or of other data."""
    for copy in folder.keep_report_of_a_model(out, result.run.call):
        yield note(
            "report-kept",
            f"The earlier report in {out} was of a saved model, and is kept as {copy.name}.",
        )
    if earlier := folder.earlier_run(out):
        line, hashes = earlier
        if line.split()[1:2] != [options.command] or hashes != set(result.run.files.values()):
            yield note(
                "report-replaced",
                f"Replaced the report in {out}, which came from other data or another command "
                f"({line}). To keep reports apart, use `--out`.",
            )


@contextmanager
def saving_noted(options: Options) -> Iterator[None]:
    """If the block fails after it has saved its model, the exception gets a note that says so."""
    path = options.save if isinstance(options, FittingOptions) else None
    before = _stamp(path)
    try:
        yield
    except BaseException as error:
        said = f"The model was saved to {path} before that."
        if _stamp(path) != before and said not in getattr(error, "__notes__", ()):
            error.add_note(said)
        raise


def _stamp(path: FilePath | None) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        return None if path is None else ((status := Path(path).stat()).st_ino, status.st_mtime_ns)
    return None
