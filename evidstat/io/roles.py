"""Which columns are the label, the scores and the sources."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from evidstat.core.errors import InputError, listed, quoted
from evidstat.io import vocabulary as known
from evidstat.io.options import Reading
from evidstat.io.table import Column, Table, to_numpy

_LEAST_UNSURE_SOURCES = 5


@dataclass(frozen=True)
class Roles:
    """Column names by role. With no `label`, a trial is a target when the ids in `equal` agree."""

    label: str | None
    scores: tuple[str, ...]
    sources: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    equal: tuple[str, ...] = ()


def find_roles(table: Table, reading: Reading, notes: list[str]) -> Roles:
    """The roles that the options give, and the rest from names and contents."""
    scores = tuple(table.require(name, "for the scores") for name in reading.score)
    sources = tuple(table.require(name, "for --source") for name in reading.source or ())
    by = tuple(table.require(name, "for --by") for name in reading.by)
    equal = () if reading.label else _id_pair(table, sources)
    label = find_label(table, reading, {*scores, *sources, *by, *equal}, optional=bool(equal))
    if label in (*scores, *sources) or set(scores) & set(sources):
        raise InputError("A column can have one role only. Check --label, --score and --source.")
    if label is not None:
        equal = ()
    free = [c for c in table.columns.values() if c.name not in (label, *scores, *sources)]
    if equal and set(equal) != set(sources):
        _refuse_rivals(table, equal, [column for column in free if column.name not in by])
    if reading.source is None:
        sources = equal or _find_sources(free, by, table.file)
    if not scores:
        free = [column for column in free if column.name not in (*sources, *by, *equal)]
        classes = set(table.columns[label].sample) if label else set()
        scores = _find_scores(free, classes, table.file, reading.grades, notes)
    used = (label, *scores, *sources, *by, *equal)
    ignored = (
        c.name for c in table.columns.values() if c.name not in used and (c.sample or not c.unnamed)
    )
    return Roles(label, scores, sources, by, tuple(ignored), equal)


def find_label(
    table: Table, reading: Reading, taken: set[str], optional: bool = False
) -> str | None:
    """The label column: by option, else by name, by known labels, or as the only text with few values."""
    if reading.label is not None:
        return table.require(reading.label, "for the label")
    free = [
        column
        for column in table.columns.values()
        if column.name not in taken
        and not column.fractional
        and not known.named(known.DECISION, column.name)
    ]
    by_name = [c for c in free if known.named(known.LABEL, c.name) and not _is_unique(c)]
    if reading.grades:
        by_name += [column for column in free if known.named(known.GRADE, column.name)]
    by_value = [column for column in free if _has_known_labels(column)]
    in_words = [column for column in by_value if not column.numeric]
    few = [c for c in free if not c.numeric and 1 < len(set(c.sample)) <= len(c.sample) / 2]
    few = [column for column in few if not known.is_id_name(column.name)]
    if by_name:  # a column of 'target' and 'nontarget' rivals it, if the two disagree
        rivals = [c for c in in_words if c not in by_name and len(set(c.sample)) > 1]
        found = by_name + [
            c for c in rivals if not _same_partition(c, by_name[0]) and not _is_yes_no(c)
        ]
    elif optional:
        found = [c for c in in_words if not _is_yes_no(c)] or [c for c in by_value if c.unnamed]
    else:
        found = in_words or by_value or few or [c for c in free if known.named(known.LABEL, c.name)]
    if len(found) > 1:
        raise InputError(
            f"{table.file}: the label could be in {listed(c.name for c in found)}. Choose with "
            "--label."
        )
    if not found and not optional:
        raise InputError(
            f"{table.file}: no column looks like a label; the columns are "
            f"{listed(table.columns, 20)}. Name it with --label, or give the labels in a file "
            "with --key."
        )
    return found[0].name if found else None


def class_columns(names: Sequence[str], classes: Sequence[str]) -> list[str] | None:
    """The column named after each class, if each has one, as ``cat``, ``p_cat`` or ``logit.cat``."""
    for flags in (0, re.I):
        stems = [
            re.sub(rf"^(?i:{known.CLASS_PREFIX})[_. ]|^(?i:p|prob|logit)(?=\d)", "", name)
            for name in names
        ]
        for candidates in (list(names), stems):
            keys = [name.casefold() if flags else name for name in candidates]
            wanted = [name.casefold() if flags else name for name in classes]
            if len(set(wanted)) == len(wanted) and all(keys.count(name) == 1 for name in wanted):
                return [names[keys.index(name)] for name in wanted]
    return None


def _id_pair(table: Table, stated: tuple[str, ...]) -> tuple[str, ...]:
    """Two id columns that agree on some rows and not on others, as in bob's score files."""
    columns = list(table.columns.values())
    if len(stated) == 2:
        pair = [table.columns[name] for name in stated]
    elif table.headed:
        pair = [column for column in columns if known.named(known.SOURCE, column.name)]
    elif len(columns) in (4, 5) and columns[-1].numeric:  # claimed [model] real probe score
        pair = [columns[0], columns[-3]]
    else:
        return ()
    if len(pair) != 2 or any(column.fractional for column in pair):
        return ()
    shared = set(pair[0].coded.values.to_pylist()) & set(pair[1].coded.values.to_pylist())
    return (pair[0].name, pair[1].name) if shared else ()


def _refuse_rivals(table: Table, equal: tuple[str, ...], free: list[Column]) -> None:
    """Stop if a column of yes and no could be the label, and says other than the two ids do."""
    same = to_numpy(pc.equal(*(table.columns[name].text() for name in equal)))
    for column in free:
        if _has_known_labels(column) and not known.named(known.DECISION, column.name):
            codes = column.coded.codes
            if codes.any() and np.intersect1d(codes[same], codes[~same]).size:
                raise InputError(
                    f"{table.file}: the label could be {quoted(column.name)}, or whether the ids "
                    f"in {listed(equal)} agree. Pass --label for the first, or name both id "
                    "columns with --source for the second."
                )


def detect_scores(table: Table, notes: list[str]) -> tuple[str, ...]:
    """The score columns of a table with no label. Whole numbers might be ids, so they need a name."""
    sure = [c for c in table.columns.values() if c.fractional or known.is_score_name(c.name)]
    return _find_scores(sure, set(), table.file, False, notes)


def _find_sources(free: list[Column], by: tuple[str, ...], file: str) -> tuple[str, ...]:
    free = [column for column in free if not column.fractional and column.sample]
    found = [column for column in free if known.named(known.SOURCE, column.name)]
    if len(found) > 2:
        raise InputError(
            f"{file}: the sources could be in {listed(c.name for c in found)}. Choose one or two "
            "with --source."
        )
    varied = [column for column in free if len(set(column.sample)) >= _LEAST_UNSURE_SOURCES]
    enrolments = [column for column in varied if known.named(known.ENROLMENT, column.name)]
    probes = [column for column in varied if known.named(known.PROBE, column.name)]
    sides = enrolments + probes[: len(probes) == 1] if len(enrolments) == 1 else []
    # Beside the two sides of a trial, a lone 'source' can as well be a corpus or a kind of item.
    if len(sides) == 2 and [known.normal(c.name) for c in found] in (["source"], ["src"]):
        if found[0].name not in by:
            raise InputError(
                f"{file}: the sources could be in {quoted(found[0].name)}, or in "
                f"{listed(c.name for c in sides)}. Choose with --source."
            )
        found = []
    if found or sides:
        return tuple(column.name for column in found or sides)
    ids = [
        column for column in free if column.unnamed and (column.role == "id" or not column.numeric)
    ]
    return tuple(column.name for column in ids) if len(ids) == 2 and set(ids) & set(varied) else ()


def _find_scores(
    free: list[Column], classes: set[str], file: str, features: bool, notes: list[str]
) -> tuple[str, ...]:
    numeric = [
        c
        for c in free
        if c.numeric or (known.is_score_name(c.name) and c.role != "id" and not _is_text_feature(c))
    ]
    measured = [column for column in numeric if not _is_id(column)]
    scores = [column for column in measured if features or not _is_decision(column)] or measured
    if not features and not (classes and class_columns([c.name for c in numeric], list(classes))):
        scores = [column for column in scores if known.is_score_name(column.name)] or scores
    if scores and all(column.unnamed for column in scores):
        scores = [column for column in scores if column.fractional] or scores
        if len(scores) > 1 and not scores[0].fractional:
            raise InputError(
                f"{file} has no header, and any of {listed(c.name for c in scores)} could be the "
                "score. Choose with --score."
            )
    if not scores:
        raise InputError(
            f"{file}: no column looks like a score"
            + (f" among {listed(c.name for c in free)}" if free else "")
            + ". Scores are numbers; name their column with --score."
        )
    for column in measured:
        if column not in scores and not _is_decision(column):
            notes.append(
                f"Column {quoted(column.name)} is not used. If it is a score, pass --score."
            )
    return tuple(column.name for column in scores)


def _is_text_feature(column: Column) -> bool:
    """Whether a column such as ``score_type`` holds words, and not damaged numbers."""
    return bool(column.sample) and not any(map(known.is_number_like, column.sample))


def _is_id(column: Column) -> bool:
    if column.role == "id" and column.unnamed:
        return True
    if column.fractional or (
        known.is_score_name(column.name) and not known.is_id_name(column.name)
    ):
        return False
    if column.role == "id" or column.role == "index" or known.is_id_name(column.name):
        return True
    start = column.text()[:100].to_pylist()
    if len(start) < 4 or not all(
        cell.isascii() and cell.isdigit() and len(cell) < 19 for cell in start
    ):
        return False
    padded = any(cell.startswith("0") and cell != "0" for cell in start)
    counting = bool((np.diff([int(cell) for cell in start]) == 1).all())
    return padded or counting or _numbers_the_rows(column)


def _numbers_the_rows(column: Column) -> bool:
    """Whether whole numbers lie close together and never repeat, as a shuffled index's do.

    Of 100 measurements on so few values, none would repeat about once in 100,000 times.
    """
    text = column.text()
    if len(text) < 100 or pc.match_substring_regex(text, r"^\d{1,18}$").false_count:
        return False
    numbers = to_numpy(text.cast("int64"))
    return np.ptp(numbers) < 4 * len(numbers) and len(np.unique(numbers)) == len(numbers)


def _is_decision(column: Column) -> bool:
    if known.named(known.DECISION, column.name):
        return not column.fractional
    return _has_known_labels(column) and not known.is_score_name(column.name)


def _has_known_labels(column: Column) -> bool:
    """Nearly all, so that one slip does not hide the column."""
    if column.numeric and len(set(column.sample)) > 4:
        return False
    return sum(known.spelling(cell) is not None for cell in column.sample) > 0.75 * len(
        column.sample
    )


def _is_yes_no(column: Column) -> bool:
    return {known.spelling(cell) for cell in column.sample} <= {"yes", "no", "true", "false"}


def _is_unique(column: Column) -> bool:
    return len(column.sample) > 20 and len(set(column.sample)) == len(column.sample)


def _same_partition(a: Column, b: Column) -> bool:
    """Whether `a` says nothing that `b` does not, as bonafide or spoof beside three classes."""
    first, second = a.coded, b.coded
    pairs = np.unique(first.codes.astype(np.int64) * len(second.values) + second.codes)
    return len(pairs) == len(second.values)
