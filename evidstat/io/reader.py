"""The one reader behind every command: from a file, in any layout, to labelled trials."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evidstat.core.arrays import IntArray, class_counts
from evidstat.core.errors import InputError, Place, listed, quoted
from evidstat.core.notices import Notice, note
from evidstat.io.assembly import Input, not_one_input, read_input
from evidstat.io.column import Coded
from evidstat.io.covariates import possible_conditions
from evidstat.io.formats.source import TableSource
from evidstat.io.keys.partitions import with_partitions, without_excluded
from evidstat.io.labels import by_class, doubts_about_target, find_classes
from evidstat.io.layouts import recognised
from evidstat.io.matrix import EDGES, MATRIX, ONCE_EACH
from evidstat.io.pieces import Piece, labels_of
from evidstat.io.reading import Data, Reading
from evidstat.io.roles import Roles, find_roles
from evidstat.io.roles.pairs import (
    GIVE_A_KEY,
    compares_with_itself,
    doubts_about_self_comparisons,
    doubts_about_source,
    of_different_items,
)
from evidstat.io.roles.scores import unlabelled_scores
from evidstat.io.slips import maybe_slip, slips
from evidstat.io.table import Table
from evidstat.io.trials import Trials, with_sources
from evidstat.io.unused_columns import doubts_about_unused
from evidstat.io.values.class_scores import doubts_about_label, with_class_scores
from evidstat.io.values.counts import doubts_about_totals
from evidstat.io.values.failures import about_dropped, with_rejections
from evidstat.io.values.numbers import decimal_mark
from evidstat.io.values.odd_scores import doubts_about_values
from evidstat.io.vocabulary import is_made_up, scale_in_name


def read_trials(data: "Data | None", reading: Reading) -> Trials:
    """Trials from one table, from scores and a key, or from a bare file for each class."""
    if reading.targets is not None or reading.nontargets is not None:
        return _from_two_files(data, reading)
    return trials_of(read_input(data, reading), reading)


def trials_of(given: Input, reading: Reading) -> Trials:
    table, reading = given.table, replace(reading, score=tuple(reading.systems) or reading.score)
    reading = with_partitions(table, reading)
    roles, notices = find_roles(table, reading)
    table = of_different_items(table, roles.equal, roles.scores[0])
    notices += _about_ids(table, roles)
    piece = Piece.of(table, roles, reading, reading.decimal or decimal_mark(table, roles.scores))
    score = table.columns[roles.scores[0]]
    places = [Place(score.file, unit=score.unit)] * len(piece.labels.values)
    trials = _labelled(piece, roles, reading, given.files, places, [*table.notices, *notices])
    unused = (*roles.ignored, *roles.grouping) if reading.keeps_levels else ()
    unused = tuple(name for name in unused if name not in [c.name for c in roles.conditions])
    trials = replace(
        trials,
        order=table.columns[roles.label].order if roles.label else None,
        layout_scale=table.scale,
        columns=tuple(table.columns),
        unused={c.name: c.coded[piece.rows] for c in possible_conditions(table, unused, reading)},
    )
    trials = with_sources(trials, [piece.ids[name] for name in roles.sources])
    if not (reading.grades or roles.categories):
        trials = with_class_scores(trials, reading.scale, reading.classes)
    trials = trials.noting(*doubts_about_unused(table, piece.rows, trials, reading))
    if roles.search:
        trials = replace(trials, traces=_traces(table, roles.search)[piece.rows])
    trials = without_excluded(trials, table, piece.rows, reading)
    is_guess = reading.label is None and reading.key is None
    return trials.noting(*doubts_about_label(trials)) if is_guess else trials


def with_same_roles(reading: Reading, trials: Trials, has_other_label: bool) -> Reading:
    """How to read a second table, whose columns have the roles that they have in these trials."""
    roles = trials.roles
    reading = replace(reading, targets=None, nontargets=None, is_second=True, target=trials.target)
    reading = replace(
        reading, conditions=roles.conditions, headings=roles.scores, columns=trials.columns
    )
    reading = replace(
        reading, categories=roles.categories, takes="either" if roles.categories else "numbers"
    )
    if not (roles.label or roles.equal) or any(map(is_made_up, roles.scores)):
        return reading
    return replace(
        reading, score=roles.scores, label=None if has_other_label else roles.label or reading.label
    )


def _about_ids(table: Table, roles: Roles) -> Iterator[Notice]:
    score = table.columns[roles.scores[0]]
    if len(roles.sources) == 1:
        yield from doubts_about_source(table.columns[roles.sources[0]])
    if roles.layout == MATRIX or score.name not in roles.numbers:
        return
    if roles.equal and compares_with_itself(
        table.columns[roles.equal[0]], table.columns[roles.equal[1]], score
    ):
        cause = f"every target, where {listed(roles.equal)} agree, compares an item with itself."
        raise InputError(
            cause, f"To find the real ones, {GIVE_A_KEY}", Place(table.file), option="key"
        )
    ids = [
        table.columns[name] for name in (*roles.sources, *roles.ignored) if name in table.columns
    ]
    yield from doubts_about_self_comparisons(ids, score, labels_of(table, roles).codes)


def _about_totals(trials: Trials) -> Iterator[Notice]:
    each = 1 if trials.frequencies is None else trials.frequencies
    for name, levels, values in zip(
        trials.roles.scores, trials.roles.categories, trials.scores.T, strict=False
    ):
        if levels:
            counts = np.zeros((len(levels), len(trials.classes)))
            np.add.at(counts, (values.astype(np.intp), trials.codes), each)
            yield from doubts_about_totals(name, levels, counts)


def _traces(table: Table, name: str) -> IntArray:
    """Each row's trace, as a column. A symmetric matrix has each pair once, so a row there has two."""
    column = table.columns[name]
    if (blank := np.isin(column.coded.values.to_pylist(), "")[column.coded.codes]).any():
        cause = "the trace is blank, so the row is in no search."
        raise InputError(cause, "Fill it in.", column.where(int(blank.argmax())), option="search")
    names = EDGES if name in EDGES and ONCE_EACH in table.notices else (name,)
    codes = Coded.join([table.columns[edge].coded for edge in names]).codes
    return codes.reshape(len(names), -1).T


def _from_two_files(data: "Data | None", reading: Reading) -> Trials:
    if data is not None or reading.targets is None or reading.nontargets is None:
        raise not_one_input()
    names = reading.label, reading.source, reading.by, reading.score, reading.where, reading.on
    others = (
        reading.equalise,
        reading.conditions,
        reading.systems,
        reading.ignore,
        reading.count,
        reading.classes,
        reading.lookup,
        reading.search,
        reading.across,
        reading.transpose,
        reading.pivot,
        reading.split,
    )
    if any(names) or any(others) or reading.key is not None:
        cause = "`--targets` and `--nontargets` are bare scores, with no columns to name."
        raise InputError(cause, option="targets")
    pieces, files, places, notices, headings = [], {}, [], list[Notice](), []
    for label, file in (("target", reading.targets), ("nontarget", reading.nontargets)):
        source = TableSource(file, reading, bare=True)
        table = _one_score(source.whole())
        decimal = reading.decimal or decimal_mark(table, tuple(table.columns))
        pieces.append(Piece.of_one_class(table, label, reading, decimal))
        files[source.name] = source.sha256
        places.append(Place(source.name, unit=table.first.unit))
        notices += table.notices
        if not table.first.unnamed:
            headings.append(table.first.name)
            text = f"Took {quoted(table.first.name)} as the header of {source.name}."
            notices.append(note("bare-header", text))
    stated = {scale: name for name in headings if (scale := scale_in_name(name))}
    if len(stated) > 1:
        cause = f"The headers {listed(headings)} name different scales."
        raise InputError(cause, "Put both files on one.")
    roles = Roles(None, (*stated.values(), *headings, "score")[:1], layout=table.layout)
    return _labelled(pieces[0].followed_by(pieces[1]), roles, reading, files, places, notices)


def _one_score(table: Table) -> Table:
    """The column of scores in a bare file, which may have row names or ids beside it."""
    table = recognised(table, "scores", None) if table.headed else table
    names = tuple(column.name for column in table if column.role != "index")
    if len(names) > 1:
        names, notices = unlabelled_scores(table)
        labelled = (column.has_known_labels for column in table if column.role is None)
        if len(names) > 1 or any(labelled):
            raise InputError(
                f"{table.file} must be one column of scores; it has {listed(table.columns)}."
            )
        table = table.noting(*notices)
    return table.with_columns([table.columns[names[0]]])


def _labelled(
    piece: Piece,
    roles: Roles,
    reading: Reading,
    files: dict[str, str],
    places: Sequence[Place],
    notices: Sequence[Notice],
) -> Trials:
    """`places` are the files of the piece's labels, as they are spelled."""
    file = next(iter(files))
    spellings = piece.labels.values.to_pylist()
    if not spellings:
        raise InputError("every row has a missing value, so no trial is left.", place=Place(file))
    own_rows = np.unique(piece.rows, return_index=True)[1] if roles.count else slice(None)
    counts = class_counts(piece.labels.codes[own_rows], len(spellings)).tolist()
    classes = find_classes(
        spellings, counts, reading.target, lambda i: piece.first_use[spellings[i]]
    )
    if len(classes.names) < 2:
        cause = f"{file} has only one class, {quoted(classes.names[0])}."
        cure = "Weighing evidence needs trials of at least two; check `--label`."
        if roles.layout == MATRIX:
            cure = "If equal ids do not mark the targets, give each id's source in a `--key`."
        raise InputError(cause, cure, option="key" if roles.layout == MATRIX else "label")
    codes = np.array(classes.code_of, piece.labels.codes.dtype)[piece.labels.codes]
    trials = Trials(
        piece.scores, codes, classes.names, classes.target, roles, files, piece.lines,
        places=tuple(places[classes.code_of.index(code)] for code in range(len(classes.names))),
        conditions={name: piece.ids[name] for name in roles.grouping}, covariates=piece.covariates,
        notices=tuple(notices), frequencies=piece.frequencies,
    )  # fmt: skip
    if piece.frequencies is not None:
        text = (
            f"The {piece.frequencies.sum():,} trials are held as {len(codes):,} weighted rows. The measures "
            "and the bounds count every trial. Intervals err on the wide side, and any method but counts is "
            "fitted to a sample of that size."
        )
        trials = trials.noting(note("counts-weighted", text))
    for code, (name, count) in enumerate(trials.counts.items()):
        if count < 2 and not reading.grades:
            place = piece.first_use[spellings[classes.code_of.index(code)]]
            cause = f"the class {quoted(name)} has only one trial."
            raise InputError(cause, "Fix the label, or add trials of that class.", place)
    for slip, word in slips(trials.counts):
        place = piece.first_use[spellings[classes.code_of.index(classes.names.index(slip))]]
        trials = trials.noting(maybe_slip(slip, word, place))
    trials = replace(trials, failures=by_class(piece.failed, trials.classes))
    trials = trials.noting(
        *about_dropped(piece.dropped, trials.counts, file, piece.cure_for_dropped)
    )
    if roles.count:
        trials = trials.noting(*_about_totals(trials))
    if reading.target is None and not reading.grades:
        trials = trials.noting(*doubts_about_target(roles.label or "", classes))
    if not reading.grades:
        trials = trials.noting(*doubts_about_values(trials, reading.scale))
    return (
        with_rejections(trials, reading)
        if reading.failures == "reject" and piece.failed
        else trials
    )
