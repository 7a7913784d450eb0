"""Summaries that render as R-style text in a terminal and as HTML in a notebook."""

import math
import textwrap
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape

WIDTH = 80
SIGNIFICANCE_CODES = "---\nSignif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"


@dataclass(frozen=True)
class TextTable:
    """Cells of text. The first column names the rows."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""
    footer: str = ""

    def __str__(self) -> str:
        grid = [[plain(cell) for cell in row] for row in (self.header, *self.rows)]
        for row in grid:
            row[0] = shorten(row[0], WIDTH // 2)
        widths = [max(map(_width, column)) for column in zip(*grid, strict=True)]
        panels: list[list[int]] = [[]]
        for column in range(1, len(widths)):  # as in R, columns that do not fit continue below
            used = widths[0] + sum(widths[c] + 2 for c in (*panels[-1], column))
            if used > WIDTH and panels[-1]:
                panels.append([])
            panels[-1].append(column)
        lines = [_wrap(self.title)] if self.title else []
        for panel in panels:
            for row in grid:
                name = row[0] + " " * (widths[0] - _width(row[0]))
                cells = (" " * (widths[c] + 2 - _width(row[c])) + row[c] for c in panel)
                lines.append((name + "".join(cells)).rstrip())
        return "\n".join([*lines, self.footer] if self.footer else lines)

    def html(self) -> str:
        head = "".join(f'<th scope="col">{escape(cell)}</th>' for cell in self.header)
        body = "".join(
            f'<tr><th scope="row">{escape(name)}</th>'
            + "".join(f"<td>{escape(cell)}</td>" for cell in cells)
            + "</tr>"
            for name, *cells in self.rows
        )
        caption = f"<caption>{escape(self.title.rstrip(':'))}</caption>" if self.title else ""
        footer = self.footer.removeprefix("---\n")
        note = f'<p class="footnote">{escape(footer)}</p>' if footer else ""
        return f"<table>{caption}<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{note}"


Blocks = list[str | TextTable | None]


class Summary:
    """Paragraphs and tables. ``print`` gives text; a notebook shows HTML."""

    def __init__(self, blocks: Iterable[str | TextTable | None]) -> None:
        self.blocks = [block for block in blocks if block]

    def __repr__(self) -> str:
        return "\n\n".join(_wrap(b) if isinstance(b, str) else str(b) for b in self.blocks)

    def _repr_html_(self) -> str:
        return self.html()

    def html(self) -> str:
        return "".join(
            f'<p style="white-space: pre-wrap">{escape(block)}</p>'
            if isinstance(block, str)
            else block.html()
            for block in self.blocks
        )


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


def _wrap(text: str) -> str:
    return "\n".join(
        textwrap.fill(
            plain(line),
            WIDTH,
            subsequent_indent="  ",
            break_long_words=False,
            break_on_hyphens=False,
        )
        for line in text.split("\n")
    )


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)
