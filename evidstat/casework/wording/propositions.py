"""The two sides of an LR in words, each to follow the word "if"."""

from collections.abc import Sequence
from typing import Any

from evidstat.casework.sides import Sides, find_class
from evidstat.casework.wording.about import About
from evidstat.core.errors import InputError, listed, quoted
from evidstat.io.vocabulary import NONTARGETS

_SAME_SOURCE = ("SS", "same", "KM", "mated", "same-source", "match")


def propositions(
    about: About, sides: Sides, classes: Sequence[Any], target: Any
) -> tuple[str, str]:
    """The laboratory's propositions, or else plain ones. `target` is the model's own, if any."""
    if not about.propositions:
        return _plain(about, sides)
    if _by_side(about, classes):
        return _hp_and_hd(about, sides, classes, target)
    texts, joint = _by_class(about, classes), f" {about.say('statement', 'or')} "
    if missing := [name for name in sides.classes if name not in texts]:
        cause = f"[propositions] has none for {listed(missing)}."
        raise InputError(cause, "Add it to --about.", option="about")
    first, second = (
        joint.join(texts[c] for c in side) for side in (sides.numerator, sides.denominator)
    )
    return first, second


def check_propositions(about: About, classes: Sequence[Any], target: Any) -> None:
    """Refuse propositions that a saved model could not tie to its classes."""
    if not _by_side(about, classes):
        _by_class(about, classes)
    elif target is None:
        raise _whose(classes)


def _by_side(about: About, classes: Sequence[Any]) -> bool:
    return set(about.propositions) == {"hp", "hd"} and not {"hp", "hd"} <= set(classes)


def _by_class(about: About, classes: Sequence[Any]) -> dict[Any, str]:
    texts = {}
    for label, text in about.propositions.items():
        if (name := find_class(label, classes)) is None or name in texts:
            raise InputError(
                f"[propositions] names {quoted(label)}. Give one for each of the classes "
                f"{listed(classes)}, or else just hp and hd."
            )
        texts[name] = text
    return texts


def _hp_and_hd(about: About, sides: Sides, classes: Sequence[Any], target: Any) -> tuple[str, str]:
    """The file's hp and hd. A file serves many cases, so its hp always means the model's target."""
    if target is None:
        raise _whose(classes)
    is_usual = list(sides.numerator) == [target] and len(sides.classes) == len(classes)
    if not is_usual:
        raise InputError(
            f"In [propositions], hp and hd stand for {quoted(target)} and all the other classes, "
            f"but this LR weighs {sides}.",
            "Give a proposition for each class, or pass --hp and --hd.",
            option="hp",
        )
    return about.propositions["hp"], about.propositions["hd"]


def _whose(classes: Sequence[Any]) -> InputError:
    return InputError(
        f"In [propositions], hp could stand for any of {listed(classes)}.",
        "Name each proposition by its class instead, or calibrate with --target.",
        option="target",
    )


def _plain(about: About, sides: Sides) -> tuple[str, str]:
    names = sides.classes
    if not sides.grouped and names[0] in _SAME_SOURCE and names[1] in NONTARGETS:
        return about.say("statement", "same_source"), about.say("statement", "different_sources")
    joint = f" {about.say('statement', 'or')} "
    first, second = (
        about.say("statement", "class", name=joint.join(map(about.name, side)))
        for side in (sides.numerator, sides.denominator)
    )
    return first, second
