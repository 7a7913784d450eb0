"""Which columns are scores."""

import re
from collections.abc import Iterator, Sequence

from evidstat.core.errors import InputError, Place, listed, quoted
from evidstat.core.notices import Notice, note, warning
from evidstat.core.option_markup import either
from evidstat.io import vocabulary as known
from evidstat.io.column import Column
from evidstat.io.roles.checks import numbers_the_rows
from evidstat.io.table import Table

_MOST_CLASSES_WITH_NO_COLUMN = 20


def find_scores(
    free: Sequence[Column], classes: Sequence[str], file: str, features: bool = False
) -> tuple[tuple[str, ...], list[Notice]]:
    """The scores among the columns that have no other role. With `features`, names do not count."""
    open_to_it = [column for column in free if column.role in (None, "score")]
    numeric = [c for c in open_to_it if c.numeric or (is_named_as_score(c) and _has_some_number(c))]
    by_class = class_columns([column.name for column in numeric], classes) or []
    measured = [column for column in numeric if column.name in by_class or not is_id(column)]
    if features:
        scores = measured
    elif by_class:
        scores = [c for c in measured if c.name in by_class or not _is_decision(c)]
    else:
        scores = [column for column in measured if not _is_decision(column)] or measured
        scores = [column for column in scores if is_named_as_score(column)] or scores
    if scores and all(column.unnamed for column in scores):
        scores = [column for column in scores if column.fractional] or scores
        if len(scores) > 1 and not scores[0].fractional:
            raise InputError(
                f"{file} has no header, and any of {listed(c.name for c in scores)} could be the "
                "score.",
                f"Choose with {either('--score', (column.name for column in scores[::-1]))}.",
                option="score",
            )
    unfit = [c for c in free if c.file == file and is_named_as_score(c) and not _has_some_number(c)]
    _refuse_unfit(unfit, scores, features)
    if not scores:
        among = f" among {listed(c.name for c in free)}" if free else ""
        cure = "Scores are numbers; name their column with `--score`."
        raise InputError(f"no column looks like a score{among}.", cure, Place(file), option="score")
    doubts = [] if features or by_class else _whole_among_measured(scores)
    passed = [column for column in free if column in unfit or _might_be_score(column, measured)]
    unused = [_unused(column) for column in passed if column not in scores]
    return tuple(column.name for column in scores), [*unused, *doubts]


def unlabelled_scores(
    table: Table, are_whole: bool = False
) -> tuple[tuple[str, ...], list[Notice]]:
    """The score columns of a table with no label.

    Whole numbers might be ids, so they need a name, unless the scores are known to be whole.
    """
    return find_scores(
        [c for c in table if c.fractional or is_named_as_score(c) or are_whole], [], table.file
    )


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


def columns_of_some(names: Sequence[str], classes: Sequence[str]) -> dict[str, str]:
    """`class_columns` for whichever classes have one."""
    if len(classes) > len(names) + _MOST_CLASSES_WITH_NO_COLUMN:
        return {}
    return {name: found[0] for name in classes if (found := class_columns(names, [name]))}


def is_named_as_score(column: Column) -> bool:
    return column.role == "score" or known.is_score_name(column.name)


def _has_some_number(column: Column) -> bool:
    return column.share(known.is_number_like) > 0


def is_id(column: Column) -> bool:
    if column.fractional or (is_named_as_score(column) and not known.is_id_name(column.name)):
        return False
    padded = any(re.fullmatch(r"0\d+", value) for value in column.counts)
    return known.is_id_name(column.name) or padded or numbers_the_rows(column)


def _is_decision(column: Column) -> bool:
    if known.named(known.DECISION, column.name):
        return not column.fractional
    return not column.fractional and column.has_known_labels and not is_named_as_score(column)


def _might_be_score(column: Column, measured: Sequence[Column]) -> bool:
    if column in measured:
        return not _is_decision(column)
    return column.numeric and (
        is_named_as_score(column) or (column.role is None and column.fractional)
    )


def _refuse_unfit(unfit: Sequence[Column], scores: Sequence[Column], features: bool) -> None:
    """Stop at a column that is named as the score but holds none, before others take its place."""
    if any(map(is_named_as_score, scores)) or features:
        return
    for column in unfit:
        sure = column.role == "score" or known.is_only_a_score_name(column.name)
        if sure or not any(score.fractional for score in scores):
            holds = f"text such as {quoted(min(column.counts))}" if column.counts else "no values"
            cause = f"the column {quoted(column.name)} is named as a score, but holds {holds}."
            cure = "Give it numbers, or name the scores with `--score`."
            raise InputError(cause, cure, Place(column.file), option="score")


def _whole_among_measured(scores: Sequence[Column]) -> Iterator[Notice]:
    whole = [
        column.name for column in scores if not column.fractional and not is_named_as_score(column)
    ]
    if whole and any(column.fractional for column in scores):
        yield warning(
            "whole-number-scores",
            f"The whole numbers in {listed(whole)} are taken as scores.",
            "If they are ids or conditions, name the scores with `--score`.",
        )


def _unused(column: Column) -> Notice:
    name = quoted(column.name)
    if not column.numeric:
        return note("score-unused", f"Column {name} is not used, as it holds no numbers.")
    return note("score-unused", f"Column {name} is not used.", "If it is a score, pass `--score`.")
