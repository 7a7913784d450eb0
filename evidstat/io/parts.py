"""The parts of a large set of two-class trials, each reduced to sums in bounded memory."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.errors import InputError, counted, listed
from evidstat.core.scales import RANGES, off_scale, to_llr
from evidstat.io.formats.source import TableSource
from evidstat.io.options import Reading
from evidstat.io.pieces import Piece, pieces_of
from evidstat.io.roles import Roles, find_roles
from evidstat.io.table import Table
from evidstat.io.vocabulary import names_a_side
from evidstat.metrics.binary import total_loss

_SUFFIXES = (".parquet", ".pq", ".csv", ".tsv", ".txt", ".gz")
_SORTED_ROWS = 4_000_000
_ALWAYS_KEPT = 100_000
_HEADER_BYTES = 16_384
_OPENING_ROWS = 20


@dataclass(frozen=True)
class Part:
    path: Path
    roles: Roles
    reading: Reading
    scale: str


@dataclass
class Sums:
    """Of one label: its trials, their loss as targets and as non-targets, and how many are below each cut."""

    below: IntArray
    count: int = 0
    losses: FloatArray = field(default_factory=lambda: np.zeros(2))


@dataclass
class Tally:
    """What the first pass finds in a part, by label as typed."""

    by_label: dict[str, Sums] = field(default_factory=dict)
    kept: dict[str, FloatArray] = field(default_factory=dict)  # the LLRs of rare labels
    first_use: dict[str, str] = field(default_factory=dict)
    certain: dict[tuple[str, int], str] = field(default_factory=dict)  # first -inf (0), +inf (1)
    opening: tuple[tuple[str, ...], ...] = ()  # the ids of the first trials, if they have any
    notes: list[str] = field(default_factory=list)
    dropped: int = 0
    sha256: str = ""


def find_parts(paths: Sequence[Path]) -> list[Path]:
    """The files, and the tables anywhere in the folders. Names that start with . or _ are not parts."""
    parts = []
    for path in paths:
        if not path.is_dir():
            if path.exists() and not path.is_file():
                raise InputError(
                    f"Streaming reads each part twice, so {path} must be a plain file."
                )
            parts.append(path)
            continue
        found = [p for p in sorted(path.rglob("*")) if p.is_file()]
        found = [p for p in found if not any(name[0] in "._" for name in p.relative_to(path).parts)]
        others = [p.name for p in found if p.suffix.lower() not in _SUFFIXES]
        if others or not found:
            holds = f"other files too: {listed(others)}" if others else "no tables"
            raise InputError(f"The folder {path} holds {holds}. Name the parts themselves.")
        parts += found
    if len({part.resolve() for part in parts}) < len(parts):
        raise InputError("A part is named twice, so its trials would count twice. Name each once.")
    return parts


def with_rows(parts: list[Path], reading: Reading, notes: list[str]) -> list[Path]:
    """The parts, less those that are only a header, as cluster jobs often write."""
    small = [part for part in parts if part.is_file() and part.stat().st_size < _HEADER_BYTES]
    empty = {part for part in small if not TableSource(part, reading).has_rows()}
    if len(empty) in (0, len(parts)):
        return parts
    names = listed(sorted(empty), 3)
    notes.append(f"Passed over {counted(len(empty), 'part')} with no rows: {names}.")
    return [part for part in parts if part not in empty]


def first_roles(path: Path, reading: Reading, notes: list[str]) -> Roles:
    """The roles of the columns in the first part, which all the others must share."""
    roles = find_roles(next(TableSource(path, reading).batches()), reading, notes)
    if len(roles.scores) > 1:
        raise InputError(
            f"Streaming takes one system at a time. Choose from {listed(roles.scores)} with "
            "--score."
        )
    sources = tuple(name for name in roles.sources if name not in roles.equal)
    return replace(roles, sources=(), ignored=sources + roles.ignored)


def tally(part: Part, cuts: FloatArray) -> Tally:
    """The first pass. A label's LLRs are kept until it proves the commoner one in this part."""
    found, source, rows = Tally(), TableSource(part.path, part.reading), 0
    kept: dict[str, list[FloatArray]] = {}
    tables = source.batches()
    first = next(tables)
    found.opening = _opening(first, part.roles)
    for piece, llr in _llrs(part, chain([first], tables)):
        found.first_use, rows = piece.first_use | found.first_use, rows + len(llr)
        found.dropped += piece.dropped
        for code, label in enumerate(piece.labels.values.to_pylist()):
            chosen = piece.labels.codes == code
            own = llr[chosen]
            if label not in found.by_label:
                found.by_label[label], kept[label] = Sums(np.zeros(len(cuts), dtype=np.int64)), []
            sums = found.by_label[label]
            sums.count += len(own)
            sums.losses += total_loss(own, -1), total_loss(own, 1)
            sums.below += [np.count_nonzero(own < cut) for cut in cuts]
            if sums.count > max(rows / 2, _ALWAYS_KEPT):
                kept.pop(label, None)
            kept.get(label, []).append(own)
            for side in np.flatnonzero(np.isinf(sums.losses)).tolist():
                for row in np.flatnonzero(chosen & (llr == (np.inf if side else -np.inf)))[:1]:
                    found.certain.setdefault(
                        (label, side), f"{part.path}, {piece.unit} {piece.lines[row]}"
                    )
    found.kept = {
        k: np.concatenate(v) for k, v in kept.items() if found.by_label[k].count <= rows / 2
    }
    found.notes, found.sha256 = [notice.text for notice in first.notices], source.sha256
    return found


def scores_of(part: Part, labels: Collection[str]) -> FloatArray:
    """Every LLR with one of these labels."""
    return np.concatenate(list(_chosen(part, TableSource(part.path, part.reading), labels)))


def count_below(part: Part, task: tuple[Collection[str], FloatArray, bool]) -> tuple[IntArray, str]:
    """How many LLRs of some labels are below (or also at) each sorted value; and the part's hash."""
    labels, values, inclusive = task
    source, gaps = TableSource(part.path, part.reading), np.zeros(len(values) + 1, dtype=np.int64)
    for llr in _chosen(part, source, labels):
        llr.sort()  # sorted keys make the search several times faster
        np.add.at(gaps, np.searchsorted(values, llr, "left" if inclusive else "right"), 1)
    return np.cumsum(gaps, out=gaps)[:-1], source.sha256


def _chosen(part: Part, source: TableSource, labels: Collection[str]) -> Iterator[FloatArray]:
    """The LLRs with these labels, a few million at a time."""
    held = [np.empty(0)]
    for piece, llr in _llrs(part, source.batches()):
        wanted = np.array(
            [label in labels for label in piece.labels.values.to_pylist()], dtype=bool
        )
        held.append(llr[wanted.take(piece.labels.codes)])
        if sum(map(len, held)) > _SORTED_ROWS:
            yield np.concatenate(held)
            held = [np.empty(0)]
    yield np.concatenate(held)


def _opening(table: Table, roles: Roles) -> tuple[tuple[str, ...], ...]:
    start = table.take(np.arange(min(len(table), _OPENING_ROWS)))
    ids = [
        column.text().to_pylist()
        for column in start.columns.values()
        if column.name != roles.label and (not column.numeric or names_a_side(column.name))
    ]
    rows = tuple(zip(*ids, strict=True))
    return rows if len(set(rows)) == len(rows) > 3 else ()


def _llrs(part: Part, tables: Iterator[Table]) -> Iterator[tuple[Piece, FloatArray]]:
    alike = (_like_the_first(table, part.roles) for table in tables)
    for piece in pieces_of(alike, part.roles, part.reading):
        values = piece.scores[:, 0]
        if part.scale in RANGES and (bad := off_scale(values, part.scale)).any():
            place = f"{part.path}, {piece.unit} {piece.lines[bad.argmax()]}"
            raise InputError(
                f"{place}: {values[bad.argmax()]:g} is not {RANGES[part.scale]}. Check --scale."
            )
        yield piece, to_llr(values, part.scale)


def _like_the_first(table: Table, roles: Roles) -> Table:
    needed = [*roles.scores, *roles.equal, *([roles.label] if roles.label else [])]
    return Table(
        table.file,
        {name: table.columns[table.require(name, "like the first part")] for name in needed},
    )
