"""The one reader behind every command: labelled trials from any supported layout."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evidstat.core.arrays import BoolArray, FloatArray, IntArray, class_counts
from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.core.notices import Notice, note
from evidstat.core.scales import RANGES, Scale, off_scale
from evidstat.core.sources import Sources
from evidstat.io.formats.source import TableSource
from evidstat.io.join import join_key
from evidstat.io.labels import find_classes, in_natural_order
from evidstat.io.limits import Limits
from evidstat.io.numbers import decimal_mark
from evidstat.io.options import Data, Reading
from evidstat.io.pieces import Lines, Piece, pieces_of, score_matrix
from evidstat.io.roles import Roles, class_columns, find_roles
from evidstat.io.table import Coded
from evidstat.io.vocabulary import scale_in_name

_LARGEST = 1e100


@dataclass(frozen=True)
class Trials:
    """Labelled scores, with all that is known of where they came from."""

    scores: FloatArray
    codes: IntArray
    classes: tuple[str, ...]  # of two classes, the target first
    target: str | None
    roles: Roles
    files: dict[str, str]  # SHA-256 by name
    lines: Lines
    places: tuple[str, ...]  # the file and unit that `lines` refer to, for each class
    sources: Sources | None = None
    source_ids: pa.Array | None = None
    conditions: dict[str, Coded] = field(default_factory=dict)
    class_scores: bool = False  # the score columns are the classes', in their order
    probabilities: bool = False  # each row of scores sums to one
    order: tuple[str, ...] | None = None  # of labels that are an ordered categorical
    notices: tuple[Notice, ...] = ()

    @property
    def counts(self) -> dict[str, int]:
        return dict(
            zip(self.classes, class_counts(self.codes, len(self.classes)).tolist(), strict=True)
        )

    def with_score(self, index: int) -> "Trials":
        """The trials with one of their score columns."""
        roles = replace(self.roles, scores=self.roles.scores[index : index + 1])
        return replace(self, scores=self.scores[:, index : index + 1], roles=roles)

    def where(self, row: int) -> str:
        return f"{self.places[self.codes[row]]} {self.lines[row]}"

    def first_of(self, flagged: BoolArray) -> str:
        """The place and value of the first flagged score, (rows, columns)."""
        row, column = np.argwhere(flagged)[0]
        name = quoted(self.roles.scores[column])
        return f"{self.where(row)}, column {name}: {self.scores[row, column]:g}"

    def checked_scale(self, scale: str | None) -> tuple[Scale, list[Notice]]:
        """How to read the scores on a scale, having checked that they fit it."""
        scale = scale or ("prob" if self.probabilities else "ln")
        if scale in RANGES and (bad := off_scale(self.scores, scale)).any():
            raise InputError(f"{self.first_of(bad)} is not {RANGES[scale]}. Check --scale.")
        if scale not in RANGES and max(self.scores.max(), -self.scores.min()) > _LARGEST:
            size = np.abs(self.scores)
            if (bad := (size > _LARGEST) & (size < np.inf)).any():
                raise InputError(
                    f"{self.first_of(bad)} is too large to compute with. If the values are "
                    "likelihood ratios, pass --scale lr; if it stands for infinity, write inf."
                )
        found = Scale(scale, self.class_scores or self.probabilities)
        if found.per_class:
            zero = self.scores == (0 if scale in RANGES else -np.inf)
            if (bad := (self.scores == np.inf) | zero.all(axis=1, keepdims=True)).any():
                raise InputError(
                    f"{self.first_of(bad)} leaves that row no likelihood function. Fix it."
                )
            if zero.any():
                text = (
                    f"Raised {counted(int(zero.sum()), 'zero')} to at most 1e-12 of the row's "
                    f"largest likelihood; the first is {self.first_of(zero)}."
                )
                return found, [note("zero-likelihood", text)]
        return found, []

    def noting(self, *notices: Notice) -> "Trials":
        return replace(self, notices=self.notices + notices)

    def condition_rows(self, limits: Limits) -> dict[tuple[str, str], IntArray]:
        """The rows of each value of each ``--by`` column."""
        found: dict[tuple[str, str], IntArray] = {}
        for column, coded in self.conditions.items():
            values = coded.values.to_pylist()
            finding = f"--by {quoted(column)} has {len(values)} distinct values"
            limits.check("classes", len(values), finding)
            for value in in_natural_order(values):
                rows = np.flatnonzero(coded.codes == values.index(value))
                found[column, value or "(blank)"] = rows
        return found


def read_trials(data: "Data | None", reading: Reading) -> Trials:
    """Trials from one table, from scores and a key, or from a bare file for each class."""
    key, targets, nontargets = reading.key, reading.targets, reading.nontargets
    if data is None and key is None and targets is not None and nontargets is not None:
        return _from_two_files(targets, nontargets, reading)
    if data is None or targets is not None or nontargets is not None:
        raise InputError("Give one score file, or both --targets and --nontargets in its place.")
    inputs = [TableSource(data, reading)]
    notes: list[str] = []
    first = inputs[0].whole()
    read = first.notices
    if key is not None:
        inputs.append(TableSource(key, reading))
        first, label = join_key(first, inputs[1].whole(), reading, notes)
        reading = replace(reading, label=label)
    roles = find_roles(first, reading, notes)
    piece = Piece.join(pieces_of(iter([first]), roles, reading))
    if roles.equal:
        notes.append(f"A trial is 'same' where {' and '.join(map(quoted, roles.equal))} agree.")
    notes = [notice.text for notice in read] + notes
    column = first.columns[roles.scores[0]]
    files = {source.name: source.sha256 for source in inputs}
    trials = _labelled(piece, roles, reading, files, f"{column.file}, {column.unit}", notes)
    trials = replace(trials, order=first.columns[roles.label].order if roles.label else None)
    trials = _with_sources(trials, [piece.ids[name] for name in roles.sources])
    return trials if reading.grades else _with_class_scores(trials, reading.scale)


def _from_two_files(targets: Data, nontargets: Data, reading: Reading) -> Trials:
    if reading.label or reading.source or reading.by or reading.score:
        raise InputError("--targets and --nontargets are bare scores, with no columns to name.")
    pieces, files, places, notes, headings = [], {}, [], [], []
    for data, label in ((targets, "target"), (nontargets, "nontarget")):
        source = TableSource(data, reading, bare=True)
        table = source.whole()
        names = tuple(c.name for c in table if c.role != "index")
        if len(names) > 1:
            raise InputError(f"{source.name} must be one column of scores; it has {listed(names)}.")
        scores = score_matrix(table, names, reading, reading.decimal or decimal_mark(table, names))
        rows = np.flatnonzero(~np.isnan(scores[:, 0]))
        labels = Coded(np.zeros(len(rows), np.int8), pa.array([label], pa.large_string()))[:]
        lines, dropped = Lines.of(table.first.lines[rows]), len(scores) - len(rows)
        pieces.append(Piece(scores[rows], labels, {}, lines, {label: source.name}, dropped))
        files[source.name] = source.sha256
        places.append(f"{source.name}, {table.first.unit}")
        notes += [notice.text for notice in table.notices]
        if not table.columns[names[0]].unnamed:
            headings.append(names[0])
            notes.append(f"Took {quoted(names[0])} as the header of {source.name}.")
    stated = {scale: name for name in headings if (scale := scale_in_name(name))}
    if len(stated) > 1:
        raise InputError(
            f"The headers {listed(headings)} name different scales. Put both files on one."
        )
    roles = Roles(None, (*stated.values(), *headings, "score")[:1])
    trials = _labelled(Piece.join(pieces), roles, reading, files, "", notes)
    return replace(trials, places=tuple(places[:: 1 if trials.classes[0] == "target" else -1]))


def _labelled(
    piece: Piece,
    roles: Roles,
    reading: Reading,
    files: dict[str, str],
    place: str,
    notes: list[str],
) -> Trials:
    file = next(iter(files))
    if piece.dropped:
        notes.append(f"Dropped {counted(piece.dropped, 'row')} with a missing value from {file}.")
    spellings = piece.labels.values.to_pylist()
    if not spellings:
        raise InputError(f"{file}: every row has a missing value, so no trial is left.")
    counts = class_counts(piece.labels.codes, len(spellings)).tolist()
    classes = find_classes(
        spellings, counts, reading.target, lambda i: piece.first_use[spellings[i]]
    )
    if len(classes.names) < 2:
        raise InputError(
            f"{file} has only one class, {quoted(classes.names[0])}. Weighing evidence needs "
            "trials of at least two; check --label."
        )
    codes = np.array(classes.code_of, piece.labels.codes.dtype)[piece.labels.codes]
    conditions = {name: piece.ids[name] for name in roles.by}
    places = (place,) * len(classes.names)
    trials = Trials(
        piece.scores, codes, classes.names, classes.target, roles, files, piece.lines, places,
        conditions=conditions, notices=tuple(note("reading", text) for text in notes),
    )  # fmt: skip
    for code, (name, count) in enumerate(trials.counts.items()):
        if count < 2 and not reading.grades:
            raise InputError(
                f"{piece.first_use[spellings[classes.code_of.index(code)]]}: the class "
                f"{quoted(name)} has only one trial. Fix the label, or add trials of that class."
            )
    return trials


def _with_sources(trials: Trials, columns: list[Coded]) -> Trials:
    if not columns:
        return trials
    ids = Coded.join(columns)
    rows = len(trials.codes)
    if len(columns) == 2 and trials.target is not None and len(trials.classes) == 2:
        for separator in ("", "/", "\\", "-", "_"):
            owners = ids
            if separator:
                prefixes = pc.list_element(pc.split_pattern(ids.values, separator, max_splits=1), 0)
                owners = Coded.join([Coded(ids.codes, prefixes)])
            same = owners.codes[:rows] == owners.codes[rows:]
            if (same == (trials.codes == 0)).all() or (same == (trials.codes == 1)).all():
                ids = owners
                if separator:
                    trials = trials.noting(
                        note(
                            "source-prefix",
                            f"The source is the part of each id before {separator!r}.",
                        )
                    )
                break
        else:
            trials = trials.noting(
                note(
                    "sources-may-be-recordings",
                    f"Equal ids in {' and '.join(map(quoted, trials.roles.sources))} do not mark the "
                    "targets, so they may name recordings and not their sources. If several belong to "
                    "one source, the results are too optimistic: name its column with --source.",
                )
            )
    codes = ids.codes.astype(np.intp)
    sources = Sources(codes[:rows], codes[-rows:], len(ids.values))
    return replace(trials, sources=sources, source_ids=ids.values)


def _with_class_scores(trials: Trials, scale: str | None) -> Trials:
    """Recognise columns that together are one likelihood function."""
    names = trials.roles.scores
    if len(names) < 2:
        return trials
    if columns := class_columns(names, trials.classes):
        others = tuple(name for name in names if name not in columns)
        roles = replace(trials.roles, scores=tuple(columns), ignored=trials.roles.ignored + others)
        scores = trials.scores[:, [names.index(name) for name in columns]]
        # A class with no trials has its share too.
        shares = trials.scores if _are_shares(trials.scores) else scores
        trials = replace(trials, scores=scores, roles=roles, class_scores=True)
    else:
        shares = trials.scores
    closed = False
    if _are_shares(shares):
        excess = np.abs(shares.sum(axis=1) - 1)
        closed = bool(excess.max() < min(0.0051 * shares.shape[1], 0.06))
        if columns and not closed and scale is None:
            row = int(excess.argmax())
            raise InputError(
                f"{trials.where(row)}: the scores look like probabilities, but this row sums to "
                f"{shares[row].sum():.4g}. Fix it, or say what they are with --scale."
            )
    if columns or closed:
        why = "sum to one" if closed else "are named after the classes"
        trials = trials.noting(
            note(
                "class-scores", f"The score columns {why}, so each row is one likelihood function."
            )
        )
    return replace(trials, probabilities=closed)


def _are_shares(scores: FloatArray) -> bool:
    """Whether most rows are probabilities that sum to about one."""
    in_range = scores.min() >= 0 and scores.max() <= 1
    return bool(in_range and np.median(np.abs(scores.sum(axis=1) - 1)) < 0.11)
