"""Likelihood ratios in words. A statement weighs the evidence, and never the propositions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from evidstat.casework.flags import Flag
from evidstat.casework.sides import Sides
from evidstat.casework.wording.about import About
from evidstat.casework.wording.verbal_scale import VerbalScale, rounded_lr
from evidstat.core.errors import InputError, quoted


@dataclass(frozen=True)
class Weighed:
    """One case's LR, and what must be said beside it."""

    log10_lr: float
    at_least: bool = False
    flags: Sequence[Flag] = ()
    interval_log10: tuple[float, float] | None = None

    @property
    def bound_flags(self) -> list[Flag]:
        """Those which only say that the LR is at a bound."""
        return [flag for flag in self.flags if flag.key.startswith("bounded")]


@dataclass(frozen=True)
class Wording:
    """The sentences for the LRs of two `sides`, which are called by their `propositions`."""

    about: About
    sides: Sides
    propositions: tuple[str, str]

    def __post_init__(self) -> None:
        if self.propositions[0] == self.propositions[1]:
            raise InputError(
                f"Both propositions are {quoted(self.propositions[0])}. Make them differ."
            )

    def statement(self, case: Weighed) -> str:
        return " ".join([*self.finding(case), *self.sentences(case.flags)])

    def finding(self, case: Weighed) -> list[str]:
        """How much more probable the evidence is under one proposition, and on what weights."""
        sign = 1 if case.log10_lr >= 0 else -1
        favoured, other = self.propositions[::sign]
        times = self.lr(abs(case.log10_lr))
        key = "neutral" if times == "1" else "lr_at_least" if case.at_least else "lr"
        support = self._scale.phrase(case.log10_lr)
        sentences = [self._say(key, times=times, favoured=favoured, other=other, support=support)]
        if case.interval_log10:
            low, high = (self.lr(sign * end) for end in case.interval_log10[::sign])
            is_hidden = low == high and case.bound_flags
            key = "interval_at_limit" if is_hidden else "interval"
            sentences.append(self._say(key, low=low, high=high))
        return sentences + self._weights

    def sentences(self, flags: Iterable[Flag]) -> list[str]:
        return [self.about.say(flag.table, flag.wording_key) for flag in flags]

    def lr(self, log10_lr: float) -> str:
        return self.about.number(rounded_lr(log10_lr))

    @cached_property
    def _scale(self) -> VerbalScale:
        return self.about.verbal_scale

    @cached_property
    def _weights(self) -> list[str]:
        sentences, about = [], self.about
        sides = self.sides.numerator, self.sides.denominator
        for proposition, side in zip(self.propositions, sides, strict=True):
            if len(side) > 1:
                parts = (f"{about.name(c)} {about.number(f'{w:.3g}')}" for c, w in side.items())
                weights = "; ".join(parts)
                sentences.append(self._say("weights", proposition=proposition, weights=weights))
        return sentences

    def _say(self, key: str, **values: str) -> str:
        return self.about.say("statement", key, **values)
