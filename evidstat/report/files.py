"""The files of a report folder, for each kind of thing that can write one."""

from pathlib import Path
from typing import Any

from evidstat.report import folder
from evidstat.report.spreadsheet import csv_file
from evidstat.results.base import Result
from evidstat.results.evaluation import EvaluateResult


def file_names(kind: type) -> tuple[str, ...]:
    """A command has its JSON too, and one that fits models has their held-out evidence."""
    if not issubclass(kind, Result):
        return folder.PAGE, folder.SUMMARY
    rows = () if issubclass(kind, EvaluateResult) else (folder.EVIDENCE,)
    return folder.PAGE, folder.SUMMARY, folder.RESULTS, *rows


def write_report(thing: Any, out: Path, force: bool) -> Path:
    makers = {
        folder.PAGE: lambda: _html(thing),
        folder.SUMMARY: lambda: f"{thing.summary()}\n",
        folder.RESULTS: lambda: f"{thing.to_json()}\n",
        folder.EVIDENCE: lambda: csv_file(thing.augment()),
    }
    inputs = thing.run.files if isinstance(thing, Result) else ()
    folder.write_folder(
        out, {name: makers[name]() for name in file_names(type(thing))}, inputs, force
    )
    return out / folder.PAGE


def _html(thing: Any) -> str:
    from evidstat.report.canvas import own_style  # late, so that a run with no report draws nothing
    from evidstat.report.pages import page

    with own_style():
        return page(thing).html()
