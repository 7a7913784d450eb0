"""From labels as they are typed to classes, with the target class known."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import permutations

from evidstat.core.errors import InputError, Place, counted, listed, quoted
from evidstat.core.notices import Notice, warning
from evidstat.core.option_markup import either
from evidstat.io import vocabulary as known

_NEGATIONS = ("not", "non", "no")
_NEGATING_PREFIXES = (*_NEGATIONS, "un", "in", "im", "dis", "mis")
_SAME = re.compile("same|positive")
_DIFFERENT = re.compile("diff|differ.*|negative|exclu[ds].*|eliminat.*|distinguish.*")


@dataclass(frozen=True)
class Classes:
    """Class names, and the class of each spelling. Of two classes, the target comes first."""

    names: tuple[str, ...]
    code_of: list[int]
    target: str | None  # None where neither the labels nor the user say


def find_classes(
    spellings: Sequence[str],
    counts: Sequence[int],
    target: str | None,
    where: Callable[[int], Place],
) -> Classes:
    """The classes among distinct labels. `where` gives the place of a spelling's first use."""
    names = _in_commonest_case(merged_spellings(spellings), counts)
    totals = dict.fromkeys(names, 0)
    for name, count in zip(names, counts, strict=True):
        totals[name] += count
    if slip := _slip(totals):
        index = names.index(slip[0])
        raise InputError(
            f"the label {quoted(spellings[index])} ({counted(totals[slip[0]], 'row')}) looks like "
            f"a slip for {listed(slip[1])}.",
            "Fix it; if it is a class, give it a name that is clearly its own.",
            where(index),
        )
    ordered = in_natural_order(list(totals))
    if target is not None:
        chosen = class_named(target, ordered)
        if chosen is None:
            cause = f"`--target` {quoted(target)} is not one of the labels {listed(ordered)}."
            raise InputError(cause, option="target")
    else:
        chosen = target_among(ordered)
    if chosen is not None and len(ordered) == 2:
        ordered.sort(key=lambda name: name != chosen)
    position = {name: code for code, name in enumerate(ordered)}
    return Classes(tuple(ordered), [position[name] for name in names], chosen)


def target_among(names: Sequence[str]) -> str | None:
    """The class that an LR above 1 supports, if the words of the labels settle that.

    >>> target_among(["Different gun", "Same gun"]), target_among(["Unrelated", "Related"])
    ('Same gun', 'Related')
    >>> target_among(["ash", "birch"])
    """
    for name, other in permutations(names if len(names) == 2 else (), 2):
        if _is_negation(other, name):
            return other if _side(name) < 0 else name
    targets = [name for name in names if _side(name) > 0]
    return targets[0] if len(targets) == 1 and _has_both_sides(names, _side) else None


def doubts_about_target(heading: str, classes: Classes) -> Iterator[Notice]:
    """Under a heading such as "is_impostor", a 1 or a yes marks the non-targets."""
    names = [word for word in (heading, *known.words(heading)) if len(word) > 2 and word != "non"]
    if classes.target in ("1", "true", "yes") and any(_side(word) < 0 for word in names):
        yield warning(
            "target-assumed",
            f"A high LR is taken to support {quoted(classes.target)}, but the heading {quoted(heading)} "
            "suggests that it marks the non-targets.",
            f"Name the target with {either('--target', classes.names[::-1])}.",
        )


def class_named(text: str, names: Sequence[str]) -> str | None:
    """The class that a user means, in its own spelling or a usual one."""
    spellings = text, *merged_spellings([text]), known.spelling(text)
    alike = [name for name in names if name.casefold() == text.casefold()]
    return next(
        (name for name in spellings if name in names), alike[0] if len(alike) == 1 else None
    )


def by_class(counts: Mapping[str, int], names: Sequence[str]) -> dict[str, int]:
    """Counts by label as typed, summed for each class. Those with no class are left out."""
    found = dict.fromkeys(names, 0)
    for label, count in counts.items():
        if (name := class_named(label, names)) is not None:
            found[name] += count
    return found


def in_natural_order(names: list[str]) -> list[str]:
    """By value if all are numbers, and otherwise by the alphabet."""
    return sorted(names, key=float if are_numbers(names) else None)


def are_numbers(names: Sequence[str]) -> bool:
    return all(re.fullmatch(known.NUMBER, name, re.I | re.A) for name in names)


def merged_spellings(spellings: Sequence[str]) -> list[str]:
    """One name for 1 and 1.0, and for the known words in any case. Other names keep their case."""
    plain = list(map(known.plain_number, spellings))
    if all(re.fullmatch(r"-?\d+([.,]\d+)?", number) for number in plain):
        return [number.replace(",", ".") for number in plain]
    if _has_both_sides(spellings) or all(map(known.spelling, spellings)):
        return [known.spelling(s) or s for s in spellings]
    return list(spellings)


def _in_commonest_case(names: Sequence[str], counts: Sequence[int]) -> list[str]:
    """One name for "Same gun" and "same gun". Only labels that have a target can be merged so."""
    keys = [" ".join(known.words(name.casefold())) for name in names]
    commonest = {key: name for _, name, key in sorted(zip(counts, names, keys, strict=True))}
    is_worded = all(re.search(r"[^\W\d]{2}", name) for name in names)
    can_merge = is_worded and target_among(list(commonest.values()))
    return [commonest[key] for key in keys] if can_merge else list(names)


def _known_side(label: str) -> int:
    """1 for a known word for targets, -1 for one for non-targets, and else 0."""
    usual = known.spelling(label)
    return (usual in known.TARGETS) - (usual in known.NONTARGETS)


def _side(label: str) -> int:
    """`_known_side`, which a phrase has from its first "same" or "different"."""
    sign = 1
    for word in [] if _known_side(label) else known.words(label):
        if _SAME.fullmatch(word) or _DIFFERENT.fullmatch(word):
            return sign if _SAME.fullmatch(word) else -sign
        sign = -sign if word in _NEGATIONS else sign
    return _known_side(label)


def _is_negation(label: str, of: str) -> bool:
    if not re.search(r"[^\W\d]{3}", of):
        return False
    affirmed = [word for word in known.words(label) if word not in _NEGATIONS]
    prefixed = (prefix + known.normal(of) for prefix in _NEGATING_PREFIXES)
    return known.normal(label) in prefixed or affirmed == known.words(of) != known.words(label)


def _has_both_sides(names: Sequence[str], side: Callable[[str], int] = _known_side) -> bool:
    """Whether the labels speak of targets and non-targets, and do not just count classes from 0."""
    if len(names) > 2 and (are_numbers(names) or all(re.search(r"\d$", name) for name in names)):
        usual = {known.spelling(name) for name in names}
        return len(usual) == 2 and None not in usual
    return {1, -1} <= set(map(side, names))


def _slip(totals: dict[str, int]) -> tuple[str, list[str]] | None:
    """A label that would become a class of its own by mistake, and what it may stand for."""
    if len(totals) < 3 or not _has_both_sides(list(totals)):
        return None
    usual = [name for name in totals if known.spelling(name)]
    for name in sorted(totals, key=lambda name: totals[name]):
        others = [other for other in usual if other != name]
        if name in usual:  # two words for one side, as 'target' and 'tgt'; a spoof is its own class
            side = known.TARGETS if name in known.TARGETS else known.NONTARGETS
            twins = [o for o in others if o in side and "spoof" not in (name, o)]
        else:
            lowered = {other.lower(): other for other in others}
            twins = [lowered[m] for m in get_close_matches(name.lower(), lowered, 1, 0.75)]
            twins = twins or (usual if totals[name] == 1 or known.is_no_number(name) else [])
        if twins:
            return name, twins
    return None
