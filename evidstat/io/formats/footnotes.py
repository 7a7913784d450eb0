"""Lines of text, or of summary figures, below a table."""

from collections.abc import Sequence

from evidstat.core.errors import quoted
from evidstat.core.notices import Notice, note
from evidstat.io import vocabulary as known
from evidstat.io.formats.header import Row, pattern_of

LAST_LINES = 60
_MOST_FOOTNOTES = 20


def footnotes(rows: Sequence[Row], width: int, file: str) -> tuple[int, list[Notice]]:
    """How many of a table's last rows, with its blank ones, are no part of it; and a note on those.

    They hold no number and nothing that is like a cell above. They follow a blank row, or are sentences that
    do not fill the columns. So a last trial that is cut short or faulty is still reported.
    """
    if count := _summary_rows(rows):
        return count, [
            note(
                "footnote-skipped",
                f"Skipped the rows of summary figures below the table in {file}.",
            )
        ]
    start = len(rows)
    while start > max(len(rows) - _MOST_FOOTNOTES, 1) and _is_text(
        rows[start - 1], rows[: start - 1], width
    ):
        start -= 1
    filled = [n for n in range(start, len(rows)) if any(rows[n])]
    if not filled:
        return 0, []
    first = rows[filled[0]]
    words = len(" ".join(first).split())
    longest = max((len(cell.split()) for row in rows[1:start] for cell in row), default=1)
    is_sparse = len(first) != width or sum(map(bool, first)) <= max(width / 2, 1)
    if not (words > 1 if filled[0] > start else is_sparse and words > longest + 2):
        return 0, []
    text = f"Skipped the text below the table in {file}: {quoted(' '.join(filter(None, first)))}."
    return len(rows) - start, [note("footnote-skipped", text)]


def _summary_rows(rows: Sequence[Row]) -> int:
    """Those from the last blank row on, if they are few, start with words, and one is such as "Mean"."""
    last = max((n for n, row in enumerate(rows) if any(row)), default=0)
    blank = max((n for n in range(last) if not any(rows[n])), default=0)
    words = [next(filter(None, row)) for row in rows[blank + 1 : last + 1]]
    is_summary = any(known.named(known.SUMMARY, word) for word in words) and not any(
        map(known.is_number_like, words)
    )
    return (
        len(rows) - blank
        if blank and is_summary and len(set(words)) == len(words) <= _MOST_FOOTNOTES / 2
        else 0
    )


def _is_text(row: Row, above: Sequence[Row], width: int) -> bool:
    if any(map(known.is_number_like, row)):
        return False
    full = [
        other
        for other in above
        if len(other) == width and sum(map(bool, other)) > min(width - 1, 1)
    ]
    cells = [(place, pattern_of(cell)) for place, cell in enumerate(row[:width]) if cell]
    return not any(
        pattern_of(other[place]) == pattern for other in full for place, pattern in cells
    )
