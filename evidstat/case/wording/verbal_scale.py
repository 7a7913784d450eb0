"""The phrases that go with the size of an LR."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

from evidstat.core.errors import InputError, quoted

# The decimal and the thousands mark of numbers that a person typed. Those that evidstat wrote have None.
Marks = tuple[str, str] | None
GREATEST_LOG10 = 15  # a stronger LR is stated as at least this one


@dataclass(frozen=True)
class VerbalScale:
    """Phrases, each with the least LR that earns it."""

    steps: tuple[tuple[float, str], ...]

    @classmethod
    def parse(cls, text: str, marks: Marks = None) -> "VerbalScale":
        """From ``LR=phrase`` pairs, separated by semicolons and rising from 1."""
        if steps := _steps((part.split("=", 1) for part in text.split(";") if part.strip()), marks):
            return cls(steps)
        raise InputError(
            f"`--verbal-scale` {quoted(text)} must be LR=phrase pairs that rise from 1, as in "
            '"1=no support;10=some support;1000=strong support".',
            option="verbal_scale",
        )

    @classmethod
    def of(cls, table: Mapping[str, str], marks: Marks = None) -> "VerbalScale":
        """From phrases by their least LR."""
        if steps := _steps(table.items(), marks):
            return cls(steps)
        raise InputError('[verbal_scale] must have LRs that rise from 1, as in 1 = "no support".')

    def table(self) -> dict[str, str]:
        return {f"{least:.15g}": phrase for least, phrase in self.steps}

    def phrase(self, log10_lr: float) -> str:
        return [
            phrase for least, phrase in self.steps if abs(log10_lr) >= math.log10(least) - 1e-12
        ][-1]

    def ranges(self) -> list[tuple[str, str]]:
        """Each phrase after the LRs that earn it, in words."""
        ends = [f" to under {_plain(least)}" for least, _ in self.steps[1:]] + [" or more"]
        pairs = zip(self.steps, ends, strict=True)
        return [(_plain(least) + end, phrase) for (least, phrase), end in pairs]


def rounded_lr(log10_lr: float) -> str:
    """Two significant digits, rounded towards 1 so that the words never overstate the LR.

    >>> [rounded_lr(log10) for log10 in (0.01, 3.1, -0.5, 12.4)]
    ['1', '1,200', '1/3.1', '2,500,000,000,000']
    """
    text = _plain(_rounded_size(log10_lr))
    return text if log10_lr > 0 or text == "1" else f"1/{text}"


def rounded_log10(log10_lr: float) -> float:
    """That of the LR as `rounded_lr` states it."""
    return math.copysign(math.log10(_rounded_size(log10_lr)), log10_lr)


def _rounded_size(log10_lr: float) -> float:
    size = min(abs(log10_lr), GREATEST_LOG10)
    exponent = math.floor(size + 1e-12)
    return math.floor(10 ** (size - float(exponent) + 1) + 1e-9) * 10**exponent / 10


def _least_lr(text: str, marks: Marks) -> float:
    if marks is None:
        return float(text)
    (decimal, thousands), text = marks, text.strip()
    if grouped := re.fullmatch(r"[1-9]\d{0,2}(\D)\d{3}(\1\d{3})*", text):
        if grouped[1] in (".", ",") and grouped[1] != thousands and not grouped[2]:
            raise InputError(
                f"In the verbal scale, {quoted(text)} may or may not have a thousands mark.",
                "Write a whole number with no mark, and give a fraction another number of decimals.",
                option="verbal_scale",
            )
        if not grouped[1].isalpha():
            return float(text.replace(grouped[1], ""))
    return float(text.replace(decimal, "."))


def _steps(pairs: Iterable[Iterable[str]], marks: Marks) -> tuple[tuple[float, str], ...]:
    """The steps of a scale, or none if the pairs do not make one."""
    try:
        steps = tuple((_least_lr(least, marks), phrase.strip()) for least, phrase in pairs)
    except InputError:
        raise
    except ValueError:
        return ()
    rising = all(a[0] < b[0] < math.inf for a, b in pairwise(steps))
    is_scale = steps and steps[0][0] == 1 and rising and all(phrase for _, phrase in steps)
    return steps if is_scale else ()


def _plain(lr: float) -> str:
    return f"{lr:,.0f}" if lr >= 10 and lr == round(lr) else f"{lr:g}"
