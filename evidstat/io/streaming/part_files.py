"""Which files are the parts of one large set of trials, and what their columns are."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from evidstat.core.cures import either
from evidstat.core.errors import InputError, counted, listed
from evidstat.core.notices import Notice, note, warning
from evidstat.io.formats.source import TableSource
from evidstat.io.layouts import recognised, refuse_unfit
from evidstat.io.reading import Reading
from evidstat.io.roles import Roles, find_roles
from evidstat.io.selection import refuse_unknown_ignored
from evidstat.io.table import Table

_SUFFIXES = (".parquet", ".pq", ".csv", ".tsv", ".txt", ".jsonl", ".gz", ".bz2", ".xz", ".zip")
_HEADER_BYTES = 16_384
_OPENING_BATCHES = 4


def find_parts(paths: Sequence[Path], reading: Reading) -> tuple[list[Path], list[Notice]]:
    """The files, and the tables anywhere in the folders, that have rows."""
    parts, notices = list[Path](), list[Notice]()
    for path in paths:
        if path.is_dir():
            found, passed_over = _in_folder(path)
            parts, notices = parts + found, notices + passed_over
        elif path.exists() and not path.is_file():
            raise InputError(f"Streaming reads each part twice, so {path} must be a plain file.")
        else:
            parts.append(path)
    if len({part.resolve() for part in parts}) < len(parts):
        cause = "A part is named twice, so its trials would count twice."
        raise InputError(cause, "Name each once.")
    small = [part for part in parts if part.is_file() and part.stat().st_size < _HEADER_BYTES]
    empty = {part for part in small if not TableSource(part, reading).has_rows()}
    if len(empty) in (0, len(parts)):
        return parts, notices
    text = f"Passed over {counted(len(empty), 'part')} with no rows: {listed(sorted(empty), 3)}."
    return [part for part in parts if part not in empty], [*notices, note("parts-empty", text)]


def opening_of(path: Path, reading: Reading) -> Table:
    """The first few megabytes of a part, by which the roles of all the parts are settled."""
    batches = list(islice(TableSource(path, reading).batches(), _OPENING_BATCHES))
    table = recognised(Table.join(batches), "trials", reading.layout)
    refuse_unfit(table, reading.layout)
    return table


def streamed_roles(opening: Table, reading: Reading) -> tuple[Roles, list[Notice]]:
    refuse_unknown_ignored([opening], reading)
    roles, notices = find_roles(opening, replace(reading, source=()))
    if len(roles.scores) > 1:
        cause = "Streaming takes one system at a time."
        raise InputError(cause, f"Choose with {either('--score', roles.scores)}.", option="score")
    return roles, notices


def _in_folder(folder: Path) -> tuple[list[Path], list[Notice]]:
    """The tables in a folder, except names that start with . or _, as cluster jobs' own files do."""
    files = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    hidden = {p for p in files if any(name[0] in "._" for name in p.relative_to(folder).parts)}
    found = [path for path in files if path not in hidden]
    others = [path.name for path in found if path.suffix.lower() not in _SUFFIXES]
    if others or not found:
        holds = f"other files too: {listed(others)}" if others else "no tables"
        raise InputError(f"The folder {folder} holds {holds}.", "Name the parts themselves.")
    tables = sorted(path.relative_to(folder) for path in hidden if path.suffix.lower() in _SUFFIXES)
    text = f"Passed over {listed(tables, 3)} in {folder}, for a name that starts with . or _."
    advice = "To read such a part, name it beside the folder."
    return found, [warning("parts-passed-over", text, advice)] if tables else []
