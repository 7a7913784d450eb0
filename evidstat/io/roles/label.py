"""Which column holds the true class, or which two ids give it by being equal."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from evidstat.core.arrays import BoolArray, IntArray
from evidstat.core.errors import InputError, Place, listed, quoted
from evidstat.core.notices import Level, Notice, note, warning
from evidstat.core.option_markup import either
from evidstat.io import vocabulary as known
from evidstat.io.column import Column, same_ids
from evidstat.io.labels import target_among
from evidstat.io.reading import Reading
from evidstat.io.roles import checks
from evidstat.io.roles.pairs import ids_advice
from evidstat.io.roles.scores import columns_of_some
from evidstat.io.table import Table

_MOST_USUAL_CLASSES = 10


@dataclass(frozen=True)
class Label:
    """A `column` of classes, or two ids that are `equal` on targets, except where `attack` has a value."""

    column: str | None = None
    equal: tuple[str, ...] = ()
    attack: str | None = None
    notices: Sequence[Notice] = ()
    passed_over: dict[str, Notice] = field(default_factory=dict)  # on other label-like columns

    def classes(self, table: Table) -> IntArray:
        """A number for each row's label, as it is spelled."""
        if self.column:
            return table.columns[self.column].coded.codes
        return same_ids(*(table.columns[name] for name in self.equal)).view(np.int8)


def find_label(
    table: Table,
    reading: Reading,
    scores: Collection[str],
    sources: Sequence[str],
    conditions: Collection[str],
) -> Label:
    """The label as stated, or else as inferred. The other arguments are the roles that are stated."""
    if from_key := next((column for column in table if column.role == "key"), None):
        return _of_key(table, from_key)
    if reading.label is not None:
        return _stated(table, reading.label)
    free = [c for c in _possible(table) if c.name not in (*scores, *sources)]
    unclaimed = (None, "score")
    measured = [c for c in table if c.name in scores or (c.fractional and c.role in unclaimed)]
    strong = _named_or_worded(free, reading.grades)
    free = [column for column in free if column.name not in conditions]
    if not strong and (pair := _id_pair(table)):
        return _by_equality(table, pair, free, measured)
    weak = [] if strong else _naming_columns(_by_contents(free), measured)
    if not strong and not any(column.has_known_labels for column in weak):
        if len(sources) == 2 and same_ids(*map(table.columns.__getitem__, sources)).any():
            return _by_equality(table, tuple(sources), free, measured)
        if not weak:
            raise _no_label(table)
    return _chosen(table, strong or weak, free, measured)


def possible_labels(table: Table, stated: str | None, grades: bool) -> list[Column]:
    """The likeliest columns for the label, before they are checked against the scores."""
    if stated is not None:
        return [column for column in table if column.name == table.find(stated)]
    return _named_or_worded(_possible(table), grades) or _by_contents(_possible(table))


def key_label(key: Table, stated: str | None, grades: bool) -> str:
    """The column of a key that holds the class. With no header and no clue, it is the last that recurs."""
    if stated is not None:
        return key.require(stated, "for the label", "label")
    found = possible_labels(key, None, grades)
    if not key.headed and not any(c.has_known_labels or c.role == "label" for c in found):
        return ([column for column in key if not column.is_unique] or list(key))[-1].name
    if not found:
        raise _no_label(key)
    return _only_one(key, found).name


def _of_key(table: Table, label: Column) -> Label:
    """A key has the last word, but labels among the scores that contradict it are pointed out."""
    answers = _answers(_possible(table)) if label.has_known_labels else []
    scores = [column for column in table if column.fractional]
    return Label(label.name, passed_over=_passed_over(answers, label, scores))


def _stated(table: Table, label: str) -> Label:
    first, sign, second = label.partition("=")
    if sign and not table.find(label):
        equal = tuple(
            table.require(name.strip(), "for the label", "label") for name in (first, second)
        )
        return Label(equal=equal, attack=_attack(table), notices=[_same_means(equal)])
    return Label(table.require(label, "for the label", "label"))


def _possible(table: Table) -> list[Column]:
    """The columns that a layout calls the label, or that have no role and could be one."""
    free = [c for c in table if c.role is None and not c.fractional]
    free = [c for c in free if not known.named(known.DECISION, c.name)]
    return [column for column in table if column.role == "label" or column in free]


def _named_or_worded(free: Sequence[Column], grades: bool) -> list[Column]:
    """The columns that a layout, a name or words such as 'target' mark as a label."""
    if by_layout := [column for column in free if column.role == "label"]:
        return by_layout
    named = [
        c
        for c in free
        if (known.named(known.LABEL, c.name) and not 20 < len(c.counts) == c.counts.total())
        or (grades and known.named(known.GRADE, c.name))
    ]
    worded = [c for c in free if c not in named and c.has_known_labels and not _is_yes_or_no(c)]
    if named:  # one that only merges the classes of the named column is no rival
        codes = named[0].coded.codes
        worded = [c for c in worded if not checks.follows_from(c.coded, codes)]
    return named + worded


def _by_contents(free: Sequence[Column]) -> list[Column]:
    """The columns of yes and no, or else of 0 and 1, or else of text with few values.

    Of the first two kinds, those that are named after a class, as 'same' is, come first.
    """
    answers = [column for column in free if column.has_known_labels]
    answers = [column for column in answers if known.names_a_class(column.name)] or answers
    few = [c for c in free if checks.is_few_valued(c) and not c.numeric]
    few = [column for column in few if not known.is_id_name(column.name)]
    named = [column for column in free if known.named(known.LABEL, column.name)]
    return [column for column in answers if not column.numeric] or answers or few or named


def _naming_columns(candidates: list[Column], scores: Sequence[Column]) -> list[Column]:
    """Those whose values have score columns named after them, or else all."""
    names = [column.name for column in scores]
    naming = [
        c for c in candidates if not c.numeric and len(columns_of_some(names, list(c.counts))) > 1
    ]
    return naming or candidates


def _chosen(
    table: Table, candidates: list[Column], free: Sequence[Column], scores: Sequence[Column]
) -> Label:
    """The one candidate that the data do not refute, with any doubt about it."""
    decisions = {c: score for c in candidates if (score := _decided_from(c, scores))}
    left = [column for column in candidates if column not in decisions]
    if len(left) == 1 and checks.is_two_sided(left[0]):
        pairs = ((checks.yes_rows(left[0]), checks.yes_rows(column)) for column in decisions)
        candidates = left if all(checks.goes_with(*pair) for pair in pairs) else candidates
    label = _only_one(table, candidates)
    others = [column for column in _answers(free) if column is not label]
    if not (label.has_known_labels or checks.is_two_sided(label)):
        return Label(label.name, passed_over={c.name: _unused(c) for c in others if not c.numeric})
    others += [column for column in decisions if column not in (label, *others)]
    notices = []
    if score := decisions.get(label):
        yes = checks.yes_rows(label)
        if rivals := _rivals(others, yes, scores):
            raise InputError(
                f"{quoted(label.name)} is a threshold on {quoted(score.name)}, so it may be a "
                f"decision, and {listed(c.name for c in rivals)} the label.",
                f"Choose with {either('--label', (c.name for c in (*rivals, label)))}.",
                Place(table.file),
                option="label",
            )
        if not _is_vouched_for(label) or checks.is_tight_cut(yes, score):
            notices.append(_maybe_decision(label, score))
    return Label(label.name, notices=notices, passed_over=_passed_over(others, label, scores))


def _by_equality(
    table: Table, pair: tuple[str, ...], free: Sequence[Column], scores: Sequence[Column]
) -> Label:
    same, attack = same_ids(*(table.columns[name] for name in pair)), _attack(table)
    others = [column for column in free if column.name not in pair]
    if rivals := _rivals(_answers(others), same, scores):
        raise InputError(
            f"the label could be {listed(c.name for c in rivals)}, or whether the ids in "
            f"{listed(pair)} agree.",
            f"Choose with {either('--label', [rivals[0].name, '='.join(pair)])}.",
            Place(table.file),
            option="label",
        )
    notices = [_same_means(pair), *([] if attack else _marked_targets(others, same))]
    doubts = {c.name: _unused(c, "warning") for c in _answers(others) if _differs(c, same)}
    return Label(equal=pair, attack=attack, notices=notices, passed_over=doubts)


def _id_pair(table: Table) -> tuple[str, ...]:
    """The two ids of a layout such as bob's, or two named as sources that agree on some row."""
    if pair := [column for column in table if column.role == "identity"]:
        return tuple(column.name for column in pair)
    pair = [c for c in table if known.named(known.SOURCE, c.name) and not c.fractional]
    return (pair[0].name, pair[1].name) if len(pair) == 2 and same_ids(*pair).any() else ()


def _attack(table: Table) -> str | None:
    return next((c.name for c in table if c.role == "attack" and c.counts), None)


def _answers(columns: Sequence[Column]) -> list[Column]:
    """The columns that look like a label of two classes."""
    return [column for column in columns if column.has_known_labels and len(column.counts) > 1]


def _is_yes_or_no(column: Column) -> bool:
    words = ("yes", "no", "true", "false", "1", "0", "-1")
    return column.share(lambda value: known.spelling(value) in words) > 0.75


def _is_vouched_for(label: Column) -> bool:
    """Whether a key, its name or words such as 'target' say that a column is a label."""
    in_words = label.has_known_labels and not _is_yes_or_no(label)
    return in_words or label.role == "key" or known.named(known.LABEL, label.name)


def _decided_from(column: Column, scores: Sequence[Column]) -> Column | None:
    is_two = checks.is_two_sided(column)
    return checks.threshold_on(column, scores) if is_two else None


def _differs(column: Column, yes: BoolArray) -> bool:
    """Whether a column divides the rows otherwise than the label does."""
    return 0 < int(np.count_nonzero(checks.yes_rows(column) == yes)) < len(yes)


def _nearly_equals(column: Column, yes: BoolArray) -> bool:
    return bool((checks.yes_rows(column) == yes).mean() > 0.9)


def _rivals(others: Sequence[Column], yes: BoolArray, scores: Sequence[Column]) -> list[Column]:
    """The columns that mostly agree with the label, and are not thresholds on a score."""
    near = [c for c in others if _differs(c, yes) and checks.goes_with(yes, checks.yes_rows(c))]
    return [column for column in near if not _decided_from(column, scores)]


def _passed_over(
    others: Sequence[Column], label: Column, scores: Sequence[Column]
) -> dict[str, Notice]:
    """A notice for each column that looks like a label but disagrees with the chosen one."""
    if not others:
        return {}
    yes = checks.yes_rows(label)
    rivals = _rivals(others, yes, scores)
    unlike = (column for column in others if _differs(column, yes))
    is_sure = _is_vouched_for(label) or known.names_a_class(label.name)
    level: Level = "note" if is_sure else "warning"
    if (
        is_sure and label.role != "key"
    ):  # any good feature of yes and no mostly agrees with the label
        rivals = [
            c
            for c in rivals
            if known.names_a_class(c.name) or not _is_yes_or_no(c) or _nearly_equals(c, yes)
        ]
    return {c.name: _unused(c, "warning" if c in rivals else level) for c in unlike}


def _marked_targets(others: Sequence[Column], same: BoolArray) -> Iterator[Notice]:
    """A column that sets apart some trials with equal ids, and no others, may mark attacks."""
    for column in others:
        if not column.numeric and not column.has_known_labels and 0 < len(column.counts) < 50:
            codes = column.coded.codes
            if (~same).sum() > 10 and np.ptp(codes[~same]) == 0 and np.ptp(codes[same]) > 0:
                yield warning(
                    "targets-marked",
                    f"Every trial with equal ids counts as a target, but {quoted(column.name)} sets "
                    "some apart.",
                    "If those are attacks, leave them out with `--where`, or pass `--label`.",
                )


def _only_one(table: Table, found: Sequence[Column]) -> Column:
    if len(found) > 1:
        cause = f"the label could be in {listed(c.name for c in found)}."
        found = sorted(found, key=lambda c: (not target_among(list(c.counts)), len(c.counts)))
        cure = f"Choose with {either('--label', (column.name for column in found))}."
        if len(found[0].counts) > _MOST_USUAL_CLASSES:
            cure = ids_advice(table, found) or cure
        raise InputError(cause, cure, Place(table.file), option="label")
    return found[0]


def _no_label(table: Table) -> InputError:
    hints = [ids_advice(table, list(table)), *table.layout_hints()]
    if (
        table.headed
        and 1 < len(table.columns) <= _MOST_USUAL_CLASSES
        and all(c.fractional for c in table)
    ):
        target = either("--target", table.columns, 2)
        hints.append(
            f"If each column has the scores of one class, name the target's with {target}."
        )
    if len(table.columns) > 2 and len(table.columns) - len(table) in (0, 1):
        hints.append("If it is a matrix of scores, pass `--layout matrix`.")
    cause = f"no column looks like a label; the columns are {listed(table.columns, 20)}."
    cure = "Name it with `--label`, or give the labels in a file with `--key`."
    return InputError(
        cause, " ".join([cure, *filter(None, hints)]), Place(table.file), option="label"
    )


def _same_means(pair: Sequence[str]) -> Notice:
    return note("equal-ids", f"A trial is 'same' where {' and '.join(map(quoted, pair))} agree.")


def _unused(column: Column, level: Level = "note") -> Notice:
    text = f"Column {quoted(column.name)} looks like a label, and is not used."
    return replace(note("label-unused", text, "If it is one, pass `--label`."), level=level)


def _maybe_decision(label: Column, score: Column) -> Notice:
    return warning(
        "label-is-threshold",
        f"The label {quoted(label.name)} is a threshold on the score {quoted(score.name)}. If it is "
        "the system's own decision, these figures mean nothing.",
        "Give the true labels with `--key` or `--label`.",
    )
