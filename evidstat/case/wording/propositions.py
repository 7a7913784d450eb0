"""The two sides of an LR in words, each to follow the word "if"."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from evidstat.case.wording.about import About
from evidstat.case.wording.verbal_scale import VerbalScale, rounded_lr
from evidstat.core.errors import InputError, listed, quoted
from evidstat.frozen.sides import Sides, find_class
from evidstat.io.vocabulary import normal

_SAME = "target tgt tar genuine ss same km m mated match samesource"
_DIFFERENT = (
    "nontarget imp non impostor imposter ds different knm nm nonmated nonmatch differentsource"
)
_MEANINGS = dict.fromkeys(_SAME.split(), "same_source") | {"spoof": "spoof", "bonafide": "genuine"}
_MEANINGS |= dict.fromkeys(_DIFFERENT.split(), "different_sources")


@dataclass(frozen=True)
class Wording:
    """The words for the LRs of two `sides` of some `classes`, which are called by their `propositions`.

    Those are `remembered` if they were saved with the model, and not given for the case. Words of
    someone's own may say more than the LR does, so then `computed` has the plain ones.
    """

    about: About
    sides: Sides
    propositions: tuple[str, str]
    classes: Sequence[Any] = ()
    remembered: bool = False
    computed: tuple[str, str] | None = None

    def __post_init__(self) -> None:
        if self.propositions[0] == self.propositions[1]:
            cause = f"Both propositions are {quoted(self.propositions[0])}."
            raise InputError(cause, "Make them differ.", option="hd")

    def lr(self, log10_lr: float) -> str:
        return self.about.number(rounded_lr(log10_lr))

    def name(self, label: object) -> str:
        return class_name(self.about, label, self.classes or self.sides.classes)

    def kind(self, label: object) -> str:
        """How to call a class after "comparisons of". A bare label would mean nothing to a court."""
        about, name = self.about, self.name(label)
        if name != about.say("statement", "quoted", name=label):
            return name
        if self.computed and not self.sides.grouped and label in self.sides.classes:
            return about.say(
                "report", "first_kind" if label in self.sides.numerator else "second_kind"
            )
        return about.say("report", "labelled_kind", name=name)

    @cached_property
    def scale(self) -> VerbalScale:
        return self.about.verbal_scale

    @cached_property
    def weights(self) -> list[str]:
        """A sentence on the weights of each side that has several classes."""
        sentences = []
        sides = self.sides.numerator, self.sides.denominator
        for proposition, side in zip(self.propositions, sides, strict=True):
            if len(side) > 1:
                weights = "; ".join(
                    f"{self.name(c)} {self.about.figure(w, 3)}" for c, w in side.items()
                )
                sentences.append(
                    self.about.say("statement", "weights", proposition=proposition, weights=weights)
                )
        return sentences


def propositions(
    about: About, sides: Sides, classes: Sequence[Any], target: object
) -> tuple[str, str]:
    """The laboratory's propositions, or else plain ones. `target` is the model's own, if any."""
    if not about.propositions:
        return plain_propositions(about, sides, classes)
    if _by_side(about, classes):
        return _hp_and_hd(about, sides, classes, target)
    texts, joint = _by_class(about, classes), f" {about.say('statement', 'or')} "
    if missing := [name for name in sides.classes if name not in texts]:
        cause = f"[propositions] has none for {listed(missing)}."
        raise InputError(cause, "Add it to `--about`.", option="about")
    first, second = (
        joint.join(texts[c] for c in side) for side in (sides.numerator, sides.denominator)
    )
    return first, second


def check_propositions(about: About, classes: Sequence[Any], target: object) -> None:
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


def _hp_and_hd(
    about: About, sides: Sides, classes: Sequence[Any], target: object
) -> tuple[str, str]:
    """The file's hp and hd. A file serves many cases, so its hp always means the model's target."""
    if target is None:
        raise _whose(classes)
    is_usual = list(sides.numerator) == [target] and len(sides.classes) == len(classes)
    if not is_usual:
        raise InputError(
            f"In [propositions], hp and hd stand for {quoted(target)} and all the other classes, "
            f"but this LR weighs {sides}.",
            "Give a proposition for each class, or pass `--hp` and `--hd`.",
            option="hp",
        )
    return about.propositions["hp"], about.propositions["hd"]


def _whose(classes: Sequence[Any]) -> InputError:
    return InputError(
        f"In [propositions], hp could stand for any of {listed(classes)}.",
        "Name each proposition by its class instead, or calibrate with `--target`.",
        option="target",
    )


def class_name(about: About, label: object, classes: Sequence[Any]) -> str:
    """How to call a class after the word "of": as the laboratory does, by its meaning, or in quotes."""
    if str(label) in about.entries.get("names", {}):
        return about.name(label)
    if meaning := _meaning(about, label, classes):
        return about.say("statement", f"{meaning}_name")
    return about.say("statement", "quoted", name=label)


def _meaning(about: About, label: object, classes: Sequence[Any]) -> str | None:
    """What a usual label stands for. A target is the same source only beside a non-target."""
    if about.one_source_class in [str(name) for name in classes] and len(classes) == 2:
        return "same_source" if str(label) == about.one_source_class else "different_sources"
    meanings = [_MEANINGS.get(normal(str(name))) for name in classes]
    meaning = meanings[list(classes).index(label)]
    if meaning in ("same_source", "different_sources"):
        is_paired = meanings.count("same_source") == meanings.count("different_sources") == 1
        return meaning if is_paired else None
    return meaning


def plain_propositions(about: About, sides: Sides, classes: Sequence[Any]) -> tuple[str, str]:
    def worded(side: Iterable[Any]) -> str:
        meanings = {label: _meaning(about, label, classes) for label in side}
        parts = [about.say("statement", meaning) for meaning in meanings.values() if meaning]
        if names := [class_name(about, label, classes) for label in side if not meanings[label]]:
            parts.append(about.say("statement", "class", name=joint.join(names)))
        return joint.join(parts)

    joint = f" {about.say('statement', 'or')} "
    return worded(sides.numerator), worded(sides.denominator)
