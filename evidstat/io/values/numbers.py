"""Text to numbers, with decimal commas, and with nothing guessed."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evidstat.core.arrays import BoolArray, FloatArray
from evidstat.core.errors import InputError, counted, quoted
from evidstat.core.option_markup import typed
from evidstat.io import vocabulary as known
from evidstat.io.column import Column, to_numpy
from evidstat.io.table import Table

# With the other mark as a thousands separator, 1,234 and 1.234 each have a second reading.
_EITHER_WAY = r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}"
_MOST_CATEGORIES = 20
_SLIVER = 1e-3  # about what half precision loses
_OF_CATEGORIES = "Fix it. Only `evidstat calibrate` takes a score whose values are words."
_DECIMAL = {
    ".": r"[+\-−]?(\d*|\d{1,3}(,\d{3})+)\.\d+([eE].*)?|[+\-−]?[1-9]\d{0,2}(,\d{3}){2,}",
    ",": r"[+\-−]?(\d*|\d{1,3}(\.\d{3})+),\d+([eE].*)?|[+\-−]?[1-9]\d{0,2}(\.\d{3}){2,}",
}


def decimal_mark(table: Table, scores: tuple[str, ...], are_counts: bool = False) -> str:
    """The decimal mark of the score columns. Where nothing settles it, an error.

    A point is in doubt only among counts, or beside whole numbers in a file with semicolons.
    """
    columns = [_written(table.columns[name]) for name in scores]
    if are_counts or table.form == ";":
        _refuse_unclear_points([column for column in columns if column.is_text], are_counts)
    columns = [column for column in columns if column.numbers is None]
    with_commas = [c for c in columns if pc.any(pc.match_substring(c.values, ",")).as_py()]
    if not with_commas:
        return "."
    votes = dict.fromkeys(_DECIMAL, 0)
    for column in columns:
        text = pc.replace_substring_regex(column.text(), r"[ '’\x{a0}\x{202f}]", "")
        clear = ~_matches(text, _EITHER_WAY)
        for mark, pattern in _DECIMAL.items():
            votes[mark] += int((_matches(text, pattern) & clear).sum())
    if any(votes.values()):
        return max(votes, key=lambda mark: votes[mark])
    for column in with_commas:
        text = column.text()
        unclear = _matches(text, _EITHER_WAY) & to_numpy(pc.match_substring(text, ","))
        if unclear.any():
            raise _either_way(column, int(unclear.argmax()))
    return "."


def _refuse_unclear_points(columns: Sequence[Column], are_counts: bool) -> None:
    marked = [value for column in columns for value in column.counts if re.search("[.,]", value)]
    has_whole = are_counts or len(marked) < sum(
        len(column.counts) for column in columns if column.typed is None
    )
    if marked and has_whole and all(re.fullmatch(_EITHER_WAY, value) for value in marked):
        for column in columns:
            for row in np.flatnonzero(_matches(column.text(), _EITHER_WAY))[:1]:
                raise _either_way(column, row)


def _either_way(column: Column, row: int) -> InputError:
    value = column.text()[row].as_py()
    return InputError(
        f"{quoted(value)} could be {value.replace(',', '.')} or {re.sub('[.,]', '', value)}.",
        "Say which with `--decimal ,` or `--decimal .`",
        column.where(row),
        option="decimal",
    )


def to_numbers(
    column: Column, decimal: str, drop_missing: bool, stated: bool, may_fail: bool = False
) -> FloatArray:
    """The column's numbers, with NaN for missing ones if they may be dropped.

    Unless the decimal mark was `stated`, a value such as 1,234 among decimal points is refused. If it
    `may_fail`, a word in it could be a code for a failed comparison.
    """
    numbers, unreadable = _parse(_written(column), decimal, stated)
    numbers = _with_typed(numbers, column)
    bad = unreadable if drop_missing else np.isnan(numbers)
    if bad.any():
        row = int(bad.argmax())
        value = column.text()[row].as_py()
        problem = f"{quoted(value)} is not a number" if value else "the value is empty or NaN"
        cause, place = f"{problem} ({counted(int(bad.sum()), 'such value')}).", column.where(row)
        if not unreadable[row]:
            raise InputError(
                cause, "Fix it, or pass `--drop-missing`.", place, option="drop_missing"
            )
        if re.fullmatch(r"[+-]?[\d.,]+", value):
            cause += f" The other values have {quoted(decimal)} as their decimal mark."
            raise InputError(cause, "Fix it, or pass `--decimal`.", place, option="decimal")
        is_words = not column.numeric and len(column.counts) <= _MOST_CATEGORIES
        if may_fail and not is_words and not re.search(r"\d", value):
            cure = f"Fix it or, if it marks a failed comparison, pass {typed('--failure', value)}."
            raise InputError(cause, cure, place, option="failure")
        raise InputError(cause, _OF_CATEGORIES if is_words else "Fix it.", place)
    return numbers


def _parse(column: Column, decimal: str, stated: bool) -> tuple[FloatArray, BoolArray]:
    """The numbers, and which of the NaNs among them are not merely missing."""
    if (decimal == "." or not column.is_text) and column.numbers is not None:
        return column.numbers, np.zeros(len(column.lines), dtype=bool)
    text = pc.utf8_lower(column.text())
    missing = to_numpy(pc.is_in(text, pa.array(known.NO_NUMBER, pa.large_string())))
    for old, new in (("−", "-"), ("–", "-"), ("∞", "inf")):
        text = pc.replace_substring(text, old, new)
    other = "," if decimal == "." else "."
    separator = rf"[{other} '’\x{{a0}}\x{{202f}}]"
    grouped = _matches(text, rf"[+-]?[1-9]\d{{0,2}}({separator}\d{{3}})+([{decimal}]\d*)?")
    if not stated:
        grouped = grouped & ~_matches(text, _EITHER_WAY)
    text = pc.if_else(pa.array(grouped), pc.replace_substring_regex(text, separator, ""), text)
    readable = ~to_numpy(pc.match_substring(text, other))
    text = pc.replace_substring(text, ",", ".")
    readable &= _matches(text, known.NUMBER)
    cleaned = pc.if_else(pa.array(readable), pc.utf8_ltrim(text, "+"), "nan")
    return to_numpy(cleaned.cast(pa.float64())), ~(readable | missing)


def _written(column: Column) -> Column:
    """The column with 0 for each typed number, which no decimal mark can change."""
    if column.typed is None:
        return column
    return column.with_values(pc.if_else(np.isnan(column.typed), column.text(), "0"))


def _with_typed(numbers: FloatArray, column: Column) -> FloatArray:
    typed = column.typed
    return numbers if typed is None else np.where(np.isnan(typed), numbers, typed)


def _matches(text: pa.Array, pattern: str) -> BoolArray:
    return to_numpy(pc.match_substring_regex(text, f"^({pattern})$"))


def readable_numbers(column: Column) -> FloatArray:
    """A first look at the numbers, with NaN for whatever is none. It refuses nothing."""
    has_commas = column.numbers is None and column.share(lambda value: "," in value) > 0.5
    numbers = _parse(column, "," if has_commas else ".", stated=True)[0]
    return _with_typed(numbers, column)


def are_equal_as_written(first: FloatArray, second: FloatArray) -> bool:
    """Whether two sets of numbers differ only by their precision. A NaN agrees with anything.

    That is by a sliver of their spread or, for a few, by one step of their last digit.
    """
    with np.errstate(invalid="ignore"):
        gaps = np.where(first == second, 0, np.abs(first - second))[
            ~np.isnan(first) & ~np.isnan(second)
        ]
    distinct = np.unique(first[np.isfinite(first)])
    if len(distinct) < 2:
        return not gaps.any()
    is_close = gaps <= _SLIVER * np.ptp(np.quantile(distinct, [0.05, 0.95]))
    is_one_step = gaps <= 1.01 * np.diff(distinct).min()
    return bool(is_close.all() or (is_close.mean() > 0.9 and (is_close | is_one_step).all()))


def are_perfect(scores: FloatArray, others: FloatArray) -> bool:
    """Whether these are the scores of items against themselves.

    They are all one value; or they are beyond all the `others`, and several are exactly 0, 1 or 100.
    """
    others = others[~np.isnan(others)]
    if np.allclose(scores, scores[0], rtol=1e-5, atol=1e-6):
        return True
    is_beyond = (scores.min() > others).all() or (scores.max() < others).all()
    ideal = max(np.count_nonzero(scores == value) for value in (0, 1, 100))
    return bool(
        is_beyond and ideal >= max(3, len(scores) / 10) and np.ptp(scores) < np.std(others) / 4
    )


def split_numbers(table: Table, names: Sequence[str]) -> BoolArray:
    """The rows in which a number of these columns seems to go on in the next, as 0,62 does in CSV.

    The cell is whole and the next is all digits, in another column that has none beside any decimal.
    """
    found, columns = np.zeros(len(table), dtype=bool), list(table)
    for column, following in pairwise(columns if table.form == "," else []):
        is_spare = following.is_text and following.name not in names
        if column.name in names and column.is_text and is_spare:
            is_whole, goes_on = _matching(column, r"^[+-]?\d+$"), _matching(following, r"^\d+$")
            if not (goes_on & ~is_whole).any():
                found |= is_whole & goes_on
    return found


def _matching(column: Column, pattern: str) -> BoolArray:
    return to_numpy(pc.match_substring_regex(column.text(), pattern).cast("int8")) > 0
