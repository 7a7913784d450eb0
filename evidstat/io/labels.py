"""From labels as they are typed to classes, with the target class known."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from evidstat.core.errors import InputError, Place, counted, listed, quoted
from evidstat.io import vocabulary as known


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
    names = merged_spellings(spellings)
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
        targets = [name for name in ordered if known.spelling(name) in known.TARGETS]
        chosen = targets[0] if len(targets) == 1 and _has_both_sides(ordered) else None
    if chosen is not None and len(ordered) == 2:
        ordered.sort(key=lambda name: name != chosen)
    position = {name: code for code, name in enumerate(ordered)}
    return Classes(tuple(ordered), [position[name] for name in names], chosen)


def class_named(text: str, names: Sequence[str]) -> str | None:
    """The class that a user means, in its own spelling or a usual one."""
    spellings = text, *merged_spellings([text]), known.spelling(text)
    return next((name for name in spellings if name in names), None)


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


def _has_both_sides(names: Sequence[str]) -> bool:
    """Whether the labels speak of targets and non-targets, and do not just count classes from 0."""
    usual = {known.spelling(name) for name in names}
    if len(names) > 2 and (are_numbers(names) or all(re.search(r"\d$", name) for name in names)):
        return len(usual) == 2 and None not in usual
    return not (usual.isdisjoint(known.TARGETS) or usual.isdisjoint(known.NONTARGETS))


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
