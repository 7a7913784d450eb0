"""Likelihood ratios in words. A statement weighs the evidence, and never the propositions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from evidstat.core.errors import InputError, quoted
from evidstat.io.vocabulary import NONTARGETS

_SAME_SOURCE = ("SS", "same", "KM", "mated", "same-source", "match")
DEFAULT_SCALE = (
    "1=no meaningful support;2=weak support;10=moderate support;100=moderately strong support;"
    "1000=strong support;10000=very strong support;1000000=extremely strong support"
)


@dataclass(frozen=True)
class VerbalScale:
    """Phrases, each with the least LR that earns it."""

    steps: tuple[tuple[float, str], ...]

    @classmethod
    def parse(cls, text: str | None = None) -> "VerbalScale":
        """From ``LR=phrase`` pairs, separated by semicolons and rising from 1."""
        try:
            pairs = [
                part.split("=", 1) for part in (text or DEFAULT_SCALE).split(";") if part.strip()
            ]
            steps = tuple((float(least), phrase.strip()) for least, phrase in pairs)
        except ValueError:
            steps = ()
        rising = all(a[0] < b[0] < math.inf for a, b in pairwise(steps))
        if not (steps and steps[0][0] == 1 and rising and all(phrase for _, phrase in steps)):
            raise InputError(
                f"--verbal-scale {quoted(text)} must be LR=phrase pairs that rise from 1, as in "
                "'1=no support;10=some support;1000=strong support'."
            )
        return cls(steps)

    def phrase(self, log10_lr: float) -> str:
        return [
            phrase for least, phrase in self.steps if abs(log10_lr) >= math.log10(least) - 1e-12
        ][-1]

    def ranges(self) -> list[tuple[str, str]]:
        """Each phrase after the LRs that earn it, in words."""
        ends = [f" to under {_plain(least)}" for least, _ in self.steps[1:]] + [" or more"]
        pairs = zip(self.steps, ends, strict=True)
        return [(_plain(least) + end, phrase) for (least, phrase), end in pairs]

    def statement(
        self,
        log10_lr: float,
        propositions: tuple[str, str],
        bounded: bool,
        out_of_range: bool,
        turn: bool = False,
    ) -> str:
        """A sentence on how probable the evidence is under each proposition."""
        first, second = propositions if log10_lr >= 0 else propositions[::-1]
        times = _rounded_down(abs(log10_lr))
        if times == "1":
            text = f"The evidence is about as probable if {first} as if {second}."
        else:
            text = (
                f"The evidence is about {times} times more probable if {first} than if {second}: "
                f"{self.phrase(log10_lr)} for the first of these propositions over the second."
            )
        if bounded:
            text += " The value is held at the limit that the validation data can support."
        if out_of_range:
            text += " The score lies outside the range on which the model was validated."
        if turn:
            text += (
                " The model's LR turns round at this score, so the value should not be relied on."
            )
        return text


def propositions(classes: Sequence[object], hp: str | None, hd: str | None) -> tuple[str, str]:
    """The numerator and the denominator in words, each to follow the word "if"."""
    if (hp is None) != (hd is None):
        raise InputError("Give both propositions, --hp and --hd, or neither.")
    if hp is not None and hd is not None:
        return hp, hd
    if classes[0] in _SAME_SOURCE and classes[1] in NONTARGETS:
        return "the items have the same source", "the items have different sources"
    return f"the class is {classes[0]}", f"the class is {classes[1]}"


def _plain(lr: float) -> str:
    return f"{lr:,.0f}" if lr >= 10 and lr == round(lr) else f"{lr:g}"


def _rounded_down(log10_lr: float) -> str:
    """Two significant digits, rounded towards 1 so that the words never overstate the LR."""
    exponent = math.floor(log10_lr + 1e-12)
    digits = math.floor(10 ** (log10_lr - float(exponent) + 1) + 1e-9)
    return (
        f"{digits / 10:g} × 10^{exponent}" if exponent >= 9 else _plain(digits * 10**exponent / 10)
    )
