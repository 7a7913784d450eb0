"""Likelihood ratios in words. A statement weighs the evidence, and never the propositions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from evidstat.case.flags import WARN, Flag
from evidstat.case.wording.about import About
from evidstat.case.wording.propositions import class_name
from evidstat.case.wording.verbal_scale import GREATEST_LOG10, VerbalScale, rounded_lr
from evidstat.core.errors import InputError, quoted
from evidstat.frozen.sides import Sides


@dataclass(frozen=True)
class Weighed:
    """One case's LR and its flags. `reasons` are the examiner's for overruling some, by their codes.

    `standing` says how it stands in a search, and `basis` how it came from several comparisons. `names` are
    those that each flag is about.
    """

    log10_lr: float
    at_least: bool = False
    flags: Sequence[Flag] = ()
    interval_log10: tuple[float, float] | None = None
    reasons: Mapping[str, str] = field(default_factory=dict)
    standing: Sequence[str] = ()
    basis: Sequence[str] = ()
    names: Mapping[Flag, Sequence[str]] = field(default_factory=dict)

    @property
    def withholding(self) -> list[Flag]:
        """The flags because of which the LR must not be stated."""
        return [flag for flag in self.flags if flag.withholds and flag.code not in self.reasons]

    @property
    def bound_flags(self) -> list[Flag]:
        """The flags which only say that the LR is at a bound."""
        return [flag for flag in self.flags if flag.key.startswith("bounded")]

    @property
    def is_a_limit(self) -> bool:
        """Whether the LR is to be stated as "at least" its value."""
        return self.at_least or abs(self.log10_lr) > GREATEST_LOG10


@dataclass(frozen=True)
class Wording:
    """The sentences for the LRs of two `sides` of some `classes`, called by their `propositions`.

    Those are `remembered` if they were saved with the model, and not given for the case.
    """

    about: About
    sides: Sides
    propositions: tuple[str, str]
    classes: Sequence[Any] = ()
    remembered: bool = False

    def __post_init__(self) -> None:
        if self.propositions[0] == self.propositions[1]:
            cause = f"Both propositions are {quoted(self.propositions[0])}."
            raise InputError(cause, "Make them differ.", option="hd")

    def statement(self, case: Weighed) -> str:
        return " ".join([*self.result(case), *self.qualifications(case), *self.cautions(case)])

    def result(self, case: Weighed) -> list[str]:
        """The LR, and its standing in any search; or else that there is none, why, and what to do."""
        if flags := case.withholding:
            remedies = (
                self.about.say(f.table, f"{f.wording_key}_remedy") for f in flags if f.remedy
            )
            return [self._say("withheld"), *self._sentences(case, flags), *dict.fromkeys(remedies)]
        favoured, other = self.propositions[:: 1 if case.log10_lr >= 0 else -1]
        times, support = self.lr(abs(case.log10_lr)), self._scale.phrase(case.log10_lr)
        key = "neutral" if times == "1" else "lr_at_least" if case.is_a_limit else "lr"
        return [
            self._say(key, times=times, favoured=favoured, other=other, support=support),
            *case.standing,
        ]

    def qualifications(self, case: Weighed) -> list[str]:
        return [*self.assumptions(case), *self.interval(case)]

    def assumptions(self, case: Weighed) -> list[str]:
        """What a stated LR rests on: any weights, any mean, and any bound."""
        if case.withholding:
            return []
        return [*self._weights, *case.basis, *self._sentences(case, case.bound_flags)]

    def interval(self, case: Weighed) -> list[str]:
        if case.withholding or not case.interval_log10:
            return []
        sign = 1 if case.log10_lr >= 0 else -1
        low, high = (self.lr(sign * end) for end in case.interval_log10[::sign])
        key = "interval_at_limit" if low == high and case.bound_flags else "interval"
        return [self._say(key, low=low, high=high)]

    def support(self, case: Weighed) -> str:
        return self._scale.phrase(case.log10_lr)

    def cautions(self, case: Weighed) -> list[str]:
        """Every other flag, once. One that was overruled is followed by the reason."""
        flags = [flag for flag in case.flags if flag not in case.bound_flags]
        if case.withholding:  # nothing is said of a value that is not given
            return self._sentences(case, (flag for flag in flags if flag.consequence is WARN))
        sentences = []
        for code in dict.fromkeys(flag.code for flag in flags if flag.withholds):
            sentences += self._sentences(case, (flag for flag in flags if flag.code == code))
            reason = case.reasons[code]
            reason += "" if reason[-1] in ".!?" else "."
            sentences.append(self._say("overruled", reason=reason))
        return sentences + self._sentences(case, (flag for flag in flags if not flag.withholds))

    def lr(self, log10_lr: float) -> str:
        return self.about.number(rounded_lr(log10_lr))

    def name(self, label: Any) -> str:
        return class_name(self.about, label, self.classes or self.sides.classes)

    @cached_property
    def _scale(self) -> VerbalScale:
        return self.about.verbal_scale

    @cached_property
    def _weights(self) -> list[str]:
        sentences, sides = [], (self.sides.numerator, self.sides.denominator)
        for proposition, side in zip(self.propositions, sides, strict=True):
            if len(side) > 1:
                weights = "; ".join(
                    f"{self.name(c)} {self.about.figure(w, 3)}" for c, w in side.items()
                )
                sentences.append(self._say("weights", proposition=proposition, weights=weights))
        return sentences

    def _sentences(self, case: Weighed, flags: Iterable[Flag]) -> list[str]:
        return [
            self.about.say(
                flag.table, flag.wording_key, names=self.about.few(case.names.get(flag, ()))
            )
            for flag in flags
        ]

    def _say(self, key: str, **values: str) -> str:
        return self.about.say("statement", key, **values)
