"""The parts of a large set of two-class trials, each reduced to sums in bounded memory."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.errors import InputError, Place, counted, listed
from evidstat.core.notices import Notice, note, warning
from evidstat.core.option_markup import either
from evidstat.core.scales import RANGES, off_scale, to_llr
from evidstat.io import selection
from evidstat.io.formats.source import TableSource
from evidstat.io.layouts import recognised, refuse_unfit
from evidstat.io.pieces import Piece
from evidstat.io.reading import Clause, Reading
from evidstat.io.reshaping import refuse_unknown_columns
from evidstat.io.roles import Roles, find_roles
from evidstat.io.streaming.fingerprint import Fingerprint
from evidstat.io.table import Table
from evidstat.io.values.numbers import decimal_mark
from evidstat.metrics.binary import total_loss

_SORTED_ROWS = 4_000_000
_ALWAYS_KEPT = 100_000
_SUFFIXES = (".parquet", ".pq", ".csv", ".tsv", ".txt", ".jsonl", ".gz", ".bz2", ".xz", ".zip")
_HEADER_BYTES = 16_384
_OPENING_BATCHES = 4


@dataclass(frozen=True)
class Part:
    path: Path
    roles: Roles
    reading: Reading
    scale: str
    ids: tuple[str, ...]  # the columns that tell its trials apart
    negated: bool


@dataclass
class Sums:
    """One label's count of trials, their loss as targets and as non-targets, and the count below each cut."""

    below: IntArray
    count: int = 0
    losses: FloatArray = field(default_factory=lambda: np.zeros(2))


@dataclass
class Tally:
    """What the first pass finds in a part, by label as typed."""

    by_label: dict[str, Sums] = field(default_factory=dict)
    kept: dict[str, FloatArray] = field(default_factory=dict)  # the LLRs of rare labels
    first_use: dict[str, Place] = field(default_factory=dict)
    certain: dict[tuple[str, int], Place] = field(default_factory=dict)  # first -inf (0), +inf (1)
    fingerprint: Fingerprint = field(default_factory=Fingerprint)
    notices: tuple[Notice, ...] = ()
    seen: dict[Clause, set[str]] = field(default_factory=dict)  # some values of --where's columns
    left_out: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)
    sha256: str = ""


def tally(part: Part, cuts: FloatArray) -> Tally:
    """The first pass. A label's LLRs are kept until it proves the commoner one in this part."""
    found, source, rows = Tally(), TableSource(part.path, part.reading), 0
    kept: dict[str, list[FloatArray]] = {}
    for piece, llr in _llrs(part, _observed(source.batches(), part, found)):
        found.fingerprint.add_labels(piece.labels.codes)
        found.first_use, rows = piece.first_use | found.first_use, rows + len(llr)
        found.dropped, found.failed = found.dropped + piece.dropped, found.failed + piece.failed
        finding = f"{part.path} has at least {len(found.first_use)} distinct labels"
        part.reading.limits.check("classes", len(found.first_use), finding)
        for code, label in enumerate(piece.labels.values.to_pylist()):
            chosen = piece.labels.codes == code
            scores = llr[chosen]
            if label not in found.by_label:
                found.by_label[label], kept[label] = Sums(np.zeros(len(cuts), dtype=np.int64)), []
            sums = found.by_label[label]
            sums.count += len(scores)
            sums.losses += total_loss(scores, -1), total_loss(scores, 1)
            sums.below += [np.count_nonzero(scores < cut) for cut in cuts]
            if sums.count > max(rows / 2, _ALWAYS_KEPT):
                kept.pop(label, None)
            kept.get(label, []).append(scores)
            for side in np.flatnonzero(np.isinf(sums.losses)).tolist():
                for row in np.flatnonzero(chosen & (llr == (np.inf if side else -np.inf)))[:1]:
                    found.certain.setdefault((label, side), piece.where(str(part.path), row))
    rare = (label for label in kept if found.by_label[label].count <= rows / 2)
    found.kept = {label: np.concatenate(kept[label]) for label in rare}
    found.sha256 = source.sha256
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
        spellings = piece.labels.values.to_pylist()
        wanted = np.array([label in labels for label in spellings], dtype=bool)
        held.append(llr[wanted.take(piece.labels.codes)])
        if sum(map(len, held)) > _SORTED_ROWS:
            yield np.concatenate(held)
            held = [np.empty(0)]
    yield np.concatenate(held)


def _observed(batches: Iterator[Table], part: Part, found: Tally) -> Iterator[Table]:
    """Pass the batches on, recording their notices, --where values and ids in the tally."""
    said, clauses = Table(str(part.path), {}), part.reading.where
    for batch in batches:
        remarks = tuple(dict.fromkeys(said.remarks + batch.remarks))
        said = replace(said, remarks=remarks, comments=said.comments + batch.comments)
        for clause in clauses:
            values = selection.values_of(batch, clause)
            seen = found.seen.setdefault(clause, set())
            seen.update(
                values[:1], {*clause.values, *(f"{v}.0" for v in clause.values)} & set(values)
            )
        kept = _selected(batch, clauses)
        found.left_out += len(batch) - len(kept)
        found.fingerprint.add(kept, part.ids)
        yield batch
    found.notices = said.notices


def _selected(batch: Table, clauses: Sequence[Clause]) -> Table:
    return batch.take(np.flatnonzero(selection.meets(batch, clauses))) if clauses else batch


def _llrs(part: Part, batches: Iterator[Table]) -> Iterator[tuple[Piece, FloatArray]]:
    """Each batch's selected rows and their LLRs. The first batch settles the decimal mark."""
    decimal = part.reading.decimal
    for batch in filter(len, (_selected(batch, part.reading.where) for batch in batches)):
        table = _like_the_first(batch, part.roles)
        decimal = decimal or decimal_mark(table, part.roles.scores)
        piece = Piece.of(table, part.roles, part.reading, decimal)
        values = piece.scores[:, 0]
        if part.scale in RANGES and (bad := off_scale(values, part.scale)).any():
            cause = f"{values[bad.argmax()]:g} is not {RANGES[part.scale]}."
            place = piece.where(str(part.path), int(bad.argmax()))
            raise InputError(cause, "Check `--scale`.", place, option="scale")
        llr = to_llr(values, part.scale)
        yield piece, -llr if part.negated else llr


def _like_the_first(table: Table, roles: Roles) -> Table:
    needed = [*roles.scores, *roles.labelling]
    columns = {name: table.columns[table.require(name, "like the first part")] for name in needed}
    return Table(table.file, columns)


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
    refuse_unknown_columns([opening], reading)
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
