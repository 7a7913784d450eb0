"""Scores that are categories, such as an examiner's conclusions. Each is read as its place among them."""

from collections.abc import Iterator, Sequence

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.conditions import Levels, plain_level
from evidstat.core.errors import InputError, Place, counted, listed, quoted
from evidstat.core.notices import Notice, note, warning
from evidstat.core.option_markup import either
from evidstat.io import vocabulary as known
from evidstat.io.column import Column
from evidstat.io.labels import in_natural_order
from evidstat.io.quick_models import QuickModels, even_sample
from evidstat.io.reading import Reading
from evidstat.io.roles.checks import gives_a_class_away, is_few_valued
from evidstat.io.slips import maybe_slip, slips
from evidstat.io.values.numbers import readable_numbers

UNSEEN = -1.0
# Words such as None and N/A are missing elsewhere, but here they may say that a mark has no value.
_MISSING = frozenset(("", "NA", "#N/A", "<NA>", "NaN", "nan", "null", "NULL"))
_SOME_INFORMATION, _NO_INFORMATION = 0.9, 0.97
_MOST_RIVALS = 5  # more numbers may tell together what none tells alone
_MOST_GUESSED_LEVELS = 20


def levels_of(columns: Sequence[Column], reading: Reading) -> Levels:
    """The categories of each score that has them."""
    if reading.takes == "numbers" or reading.categories:
        return reading.categories
    found = tuple(
        _levels(c, reading) if reading.takes == "categories" or _holds_words(c) else None
        for c in columns
    )
    return found if any(found) else ()


def read_categories(column: Column, levels: Sequence[str], reading: Reading) -> FloatArray:
    """Each row's place among the levels, or `UNSEEN`. It is NaN for a failure, or a blank that is allowed."""
    place = {plain_level(level): float(code) for code, level in enumerate(levels)}
    place |= dict.fromkeys(map(plain_level, reading.failure), np.nan)
    values, codes = column.coded.values.to_pylist(), column.coded.codes
    is_blank = np.array([value in _MISSING for value in values])[codes]
    if is_blank.any() and not (reading.drop_missing or reading.failures):
        cause = f"the category is empty or NA, in {counted(int(is_blank.sum()), 'row')}."
        cure = 'If that is a result, name it as with `--blank "No value"`. If not, pass `--drop-missing`.'
        raise InputError(cause, cure, column.where(int(is_blank.argmax())), option="drop_missing")
    return np.where(
        is_blank, np.nan, np.array([place.get(plain_level(v), UNSEEN) for v in values])[codes]
    )


def refuse_unseen(column: Column, codes: FloatArray) -> None:
    for row in np.flatnonzero(codes == UNSEEN)[:1]:
        cause = f"the training trials have no category {quoted(column.text()[row].as_py())}."
        cure = "Give it their spelling, or leave its trials out with `--where`."
        raise InputError(cause, cure, column.where(row), option="where")


def category_as_score(
    free: Sequence[Column], numbers: Sequence[Column], classes: IntArray, file: str
) -> tuple[str, Notice] | None:
    """The column of words that tells the classes apart, unless the `numbers` may be the scores.

    They may be if they tell the classes apart too. Whole ones, such as counts, give way to a conclusion.
    """
    factors = [column for column in free if could_be_a_factor(column)]
    rows = even_sample(classes) if factors else np.empty(0, dtype=int)
    models = QuickModels(np.empty((len(rows), 0)), np.unique(classes[rows], return_inverse=True)[1])
    if not factors or models.count < 2:
        return None
    found = [
        column.name
        for column in factors
        if not is_made_from_truth(column, column.coded.codes[rows], models.classes)
        and models.cost_of_categories(column.coded.codes[rows]) < _SOME_INFORMATION
    ]
    conclusions = list(filter(known.names_a_conclusion, found))
    rivals = [column for column in numbers if column.fractional or not conclusions]
    costs = (models.cost_of_numbers(readable_numbers(column.take(rows))) for column in rivals)
    if not found or len(rivals) > _MOST_RIVALS or any(cost < _NO_INFORMATION for cost in costs):
        return None
    first, *others = found = conclusions or found
    if others and not numbers:
        cause = f"the score could be the category in {listed(found)}."
        raise InputError(
            cause, f"Choose with {either('--score', found)}.", Place(file), option="score"
        )
    reason = (
        f"and not the numbers in {listed((c.name for c in numbers), 4)}"
        if numbers
        else "since no column holds numbers"
    )
    text = f"Took the categories of {quoted(first)} as the score, {reason}."
    return None if others else (first, note("category-chosen", text))


def is_made_from_truth(column: Column, values: IntArray, classes: IntArray) -> bool:
    """Whether some of its `values` give a class away. Those of examiners who never err may do so."""
    has_ties = 4 * len(column.counts) < 3 * column.counts.total()
    may_be = has_ties and not known.names_a_conclusion(column.name)
    return may_be and gives_a_class_away(values, classes, column.numeric)


def could_be_a_factor(column: Column) -> bool:
    return (
        _holds_words(column)
        and is_few_valued(column)
        and 1 < len(column.counts) <= _MOST_GUESSED_LEVELS
    )


def doubts_about_category(
    column: Column, levels: Sequence[str], classes: IntArray
) -> Iterator[Notice]:
    values = column.coded.values.to_pylist()
    for slip, word in slips(
        {level: column.counts[level] for level in levels if level in column.counts}
    ):
        yield maybe_slip(
            slip, word, column.where(int(np.argmax(column.coded.codes == values.index(slip))))
        )
    if gives_a_class_away(column.coded.codes, classes, are_numbers=False):
        yield warning(
            "score-gives-class-away",
            f"Most values of {quoted(column.name)} occur in one class only. If they were made from the "
            "truth, as 'false positive' is, these figures mean nothing.",
            "The score must be what was said before the truth was known.",
        )


def _holds_words(column: Column) -> bool:
    """A column of measurements with many words for failures does not."""
    is_measured = (
        column.numeric or sum(map(known.is_number_like, column.counts)) > _MOST_GUESSED_LEVELS
    )
    return bool(column.counts) and not is_measured


def _levels(column: Column, reading: Reading) -> tuple[str, ...]:
    """Each in its commonest spelling."""
    rows = dict(zip(column.coded.values.to_pylist(), column.coded.sizes().tolist(), strict=True))
    spellings = sorted(rows.keys() - _MISSING, key=lambda value: (rows[value], value))
    levels = {plain_level(value): value for value in spellings}
    for failure in reading.failure:
        levels.pop(plain_level(failure), None)
    finding = f"as a score of categories, {quoted(column.name)} has {len(levels)}"
    reading.limits.check("categories", len(levels), finding, Place(column.file))
    if len(levels) < 2:
        cause = f"{quoted(column.name)} has {listed(levels.values()) or 'no values'}, so it says nothing."
        raise InputError(cause, "Name another `--score`.", Place(column.file), option="score")
    return tuple(in_natural_order(list(levels.values())))
