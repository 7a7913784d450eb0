"""The files of a report folder, for each kind of thing that can write one."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from evidstat.core.forks import shared_with_a_fork
from evidstat.report.files import folder
from evidstat.report.formats.csv import csv_file
from evidstat.report.formats.documents import Formats
from evidstat.report.formats.html import template
from evidstat.results.base import Result
from evidstat.results.evaluation import EvaluateResult

_DRAWING_CODE = (
    "evidstat.report.content.pages",
    "evidstat.report.files.curves",
    "matplotlib.backends.backend_agg",
    "matplotlib.backends.backend_svg",
)


def file_names(kind: type, formats: Formats) -> tuple[str, ...]:
    """All that a report of this kind may write."""
    pages = (f"{folder.PAGE}.{suffix}" for suffix in formats.suffixes)
    return *pages, *_main_names(kind), *folder.FIGURES


def load_drawing_code() -> None:
    """Import what a report needs, so that a command can do so while a fork works."""
    for module in _DRAWING_CODE:
        import_module(module)
    template()


def write_report(thing: Any, out: Path, force: bool, formats: Formats, forks: bool = False) -> Path:
    # Imported late, so that a run with no report loads no drawing code.
    from evidstat.report.content.pages import page
    from evidstat.report.files.curves import curve_tables
    from evidstat.report.plots.canvas import own_style

    texts = {
        folder.SUMMARY: lambda: f"{thing.summary()}\n",
        folder.RESULTS: lambda: f"{thing.to_json()}\n",
        folder.EVIDENCE: lambda: csv_file(thing.augment()),
    }
    with own_style():
        shown = page(thing)
        makers: dict[str, Callable[[], Any]] = {
            name: plot.picture for name, plot in shown.plots.items()
        }
        makers |= {name: texts[name] for name in _main_names(type(thing))}
        outputs = shared_with_a_fork(lambda make: [make()], list(makers.values()), forks)
        made = dict(zip(makers, outputs, strict=True))
    pictures = {name: made.pop(name) for name in shown.plots}
    files = formats.files(folder.PAGE, shown, pictures) | made
    files |= {f"figures/{name}.svg": picture.svg for name, picture in pictures.items()}
    files |= {f"figures/{name}.csv": csv_file(table) for name, table in curve_tables(thing).items()}
    folder.write_folder(out, files, thing.run.files if isinstance(thing, Result) else (), force)
    return out / f"{folder.PAGE}.{formats.suffixes[0]}"


def _main_names(kind: type) -> tuple[str, ...]:
    """The summary; for a command also its JSON and, if it fits models, their evidence."""
    if not issubclass(kind, Result):
        return (folder.SUMMARY,)
    rows = () if issubclass(kind, EvaluateResult) else (folder.EVIDENCE,)
    return folder.SUMMARY, folder.RESULTS, *rows
