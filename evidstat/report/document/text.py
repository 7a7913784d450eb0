"""Tables of text, and how numbers and users' words are written in them."""

import math
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

WIDTH = 80
_SIGNIFICANCE_CODES = "---\nSignif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"


@dataclass(frozen=True)
class TextTable:
    """Cells of text. The first column names the rows, of which one may be `marked`."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""
    footer: str = ""
    marked: str | None = None


class CommandLine(str):
    """R's "Call:" and a command, which is never wrapped, so that it can be pasted."""

    def __new__(cls, command: str) -> "CommandLine":
        return super().__new__(cls, f"Call:\n{plain(command)}")


Blocks = list[str | TextTable | None]


def number(value: float, decimals: int = 3) -> str:
    """Fixed decimals, or powers of ten where those would hide the value. Undefined is NA.

    >>> number(0.25), number(2e-5), number(float("nan"))
    ('0.250', '2.0e-05', 'NA')
    """
    if math.isnan(value):
        return "NA"
    if value != 0 and not 0.5 * 10**-decimals <= abs(value) < 1e5:
        return f"{value:.1e}"
    return f"{value + 0.0:.{decimals}f}"


def fixed(value: float, decimals: int = 3) -> str:
    """As `number`, but a value too small to show is zero, so that a column of them aligns."""
    return number(round(value, decimals), decimals)


def significant(value: float, digits: int = 5) -> str:
    """A value of unknown scale, to so many significant digits."""
    return "NA" if math.isnan(value) else f"{value:.{digits}g}"


def linear_formula(offset: float, weights: Mapping[str, float], digits: int) -> str:
    terms = (
        f" {'-' if weight < 0 else '+'} {significant(abs(weight), digits)} × [{term}]"
        for term, weight in weights.items()
    )
    return significant(offset, digits) + "".join(terms)


def percent(share: float, decimals: int = 1) -> str:
    """A share as a percentage."""
    return "NA" if math.isnan(share) else f"{100 * share:.{decimals}f}%"


def p_value(p: float) -> str:
    """A p-value as R prints it."""
    return "<2e-16" if p < 2e-16 else significant(p, 3)


def p_clause(p: float, name: str = "p") -> str:
    """A p-value in a sentence.

    >>> p_clause(0.25), p_clause(0.0)
    ('p = 0.25', 'p < 2e-16')
    """
    return f"{name} = {p_value(p)}".replace("= <", "< ")


def stars(p: float) -> str:
    """R's significance code, padded so that the codes align on the left."""
    codes = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
    return next((code for level, code in codes if p < level), "").ljust(3)


def significance_codes(pvalues: Iterable[float]) -> str:
    """R's legend of the stars, if there are any."""
    return _SIGNIFICANCE_CODES if any(stars(p).strip() for p in pvalues) else ""


def plain(text: object) -> str:
    """Text with control characters made visible, so that it cannot steer a terminal."""
    return "".join(
        repr(char)[1:-1] if unicodedata.category(char) in ("Cc", "Cf", "Cs") else char
        for char in str(text)
    )


def shorten(text: str, width: int) -> str:
    """Text cut in the middle to fit `width`, since names often differ only at their ends."""
    if len(text) <= width:
        return text
    return text[: width // 2] + "…" + text[-(width - 1 - width // 2) :]
