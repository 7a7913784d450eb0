"""The files of a report folder, for each kind of thing that can write one."""

from pathlib import Path
from typing import Any

from evidstat.report.files import folder
from evidstat.report.files.spreadsheet import csv_file
from evidstat.results.base import Result
from evidstat.results.evaluation import EvaluateResult


def file_names(kind: type) -> tuple[str, ...]:
    """All that a report of this kind may write."""
    return *_main_names(kind), *folder.FIGURES


def write_report(thing: Any, out: Path, force: bool) -> Path:
    # Imported late, so that a run with no report loads no drawing code.
    from evidstat.report.content.pages import page
    from evidstat.report.files.curves import curve_tables
    from evidstat.report.plots.canvas import own_style

    with own_style():
        shown = page(thing)
        makers = {
            folder.PAGE: shown.html,
            folder.SUMMARY: lambda: f"{thing.summary()}\n",
            folder.RESULTS: lambda: f"{thing.to_json()}\n",
            folder.EVIDENCE: lambda: csv_file(thing.augment()),
        }
        files = {name: makers[name]() for name in _main_names(type(thing))}
        files |= {f"figures/{name}.svg": plot.svg for name, plot in shown.plots.items()}
    files |= {f"figures/{name}.csv": csv_file(table) for name, table in curve_tables(thing).items()}
    folder.write_folder(out, files, thing.run.files if isinstance(thing, Result) else (), force)
    return out / folder.PAGE


def _main_names(kind: type) -> tuple[str, ...]:
    """The page and the summary; for a command also its JSON and, if it fits models, their evidence."""
    if not issubclass(kind, Result):
        return folder.PAGE, folder.SUMMARY
    rows = () if issubclass(kind, EvaluateResult) else (folder.EVIDENCE,)
    return folder.PAGE, folder.SUMMARY, folder.RESULTS, *rows
