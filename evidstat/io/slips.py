"""A misspelt word, which would become a class or a category of its own."""

import re
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher

from evidstat.core.errors import Place, quoted
from evidstat.core.notices import Notice, warning
from evidstat.core.option_markup import typed
from evidstat.io import vocabulary as known
from evidstat.io.labels import target_among

_TIMES_COMMONER = 5
_MOST_WORDS = 100
_LEAST_LIKENESS = 0.8


def slips(counts: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    """Each rare word that nearly spells a common one, and that one.

    >>> list(slips({"Exclusion": 90, "Exclusoin": 2, "Level A": 50, "Level B": 1}))
    [('Exclusoin', 'Exclusion')]
    """
    commonest_first = sorted(counts, key=lambda word: (-counts[word], word))
    for rare in commonest_first if len(counts) <= _MOST_WORDS else ():
        common = (
            word for word in commonest_first if counts[word] >= _TIMES_COMMONER * counts[rare]
        )
        if meant := next((word for word in common if _nearly_spells(rare, word)), None):
            yield rare, meant


def maybe_slip(slip: str, word: str, place: Place) -> Notice:
    return warning(
        "category-slip",
        f"{place}: {quoted(slip)} looks like a slip for {quoted(word)}, and is kept apart from it.",
        f"Fix it, or leave its rows out with {typed('--where', f'{place.column}!={slip}')}.",
    )


def _nearly_spells(rare: str, word: str) -> bool:
    """Words that differ in a number, a sign, a letter of their own or a negation are meant to differ."""
    marks = [re.findall(r"\d+|[+<>]|-(?!\w\w)|\b(?:\w|[IVX]+)\b", text) for text in (rare, word)]
    first, second = known.normal(rare), known.normal(word)
    if marks[0] != marks[1] or len(second) < 4 or target_among([rare, word]):
        return False
    if rare.endswith(".") and re.match(
        rf"{re.escape(rare.rstrip('.'))}\w", word, re.I
    ):  # an abbreviation
        return True
    matcher = SequenceMatcher(None, first[:200], second[:200])
    unmatched = max(len(first), len(second)) - sum(m.size for m in matcher.get_matching_blocks())
    return unmatched <= 1 + (len(second) > 8) and matcher.ratio() >= _LEAST_LIKENESS
