"""Summaries that render as R-style text in a terminal and as HTML in a notebook."""

import math
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape

WIDTH = 80
_SIGNIFICANCE_CODES = "---\nSignif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"
_NUMBER = re.compile(r"<?[-+]?\d[\d,]*((?:\.\d+)?(?:e[-+]\d+)?%?)")  # it keeps all after the units


@dataclass(frozen=True)
class TextTable:
    """Cells of text. The first column names the rows, of which one may be `marked`."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""
    footer: str = ""
    marked: str | None = None

    def __str__(self) -> str:
        grid = [[plain(cell) for cell in row] for row in (self.header, *self.rows)]
        for column in range(1, len(self.header)):
            cells = _aligned([row[column] for row in grid[1:]])
            for row, cell in zip(grid[1:], cells, strict=True):
                row[column] = cell
        for row in grid:
            mark = "" if self.marked is None else "> " if row[0] == self.marked else "  "
            row[0] = mark + shorten(row[0], WIDTH // 2)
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
                padded = (" " * (widths[c] + 2 - _width(row[c])) + row[c] for c in panel)
                lines.append((name + "".join(padded)).rstrip())
        return "\n".join([*lines, self.footer] if self.footer else lines)

    def html(self) -> str:
        head = "".join(f'<th scope="col">{escape(cell)}</th>' for cell in self.header)
        body = "".join(
            ('<tr class="marked">' if name == self.marked else "<tr>")
            + f'<th scope="row">{escape(name)}</th>'
            + "".join(f"<td>{escape(cell)}</td>" for cell in cells)
            + "</tr>"
            for name, *cells in self.rows
        )
        caption = f"<caption>{escape(self.title.rstrip(':'))}</caption>" if self.title else ""
        footer = self.footer.removeprefix("---\n")
        note = f'<p class="footnote">{escape(footer)}</p>' if footer else ""
        return f"<table>{caption}<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{note}"


class CommandLine(str):
    """R's "Call:" and a command, which is never wrapped, so that it can be pasted."""

    def __new__(cls, command: str) -> "CommandLine":
        return super().__new__(cls, f"Call:\n{plain(command)}")


Blocks = list[str | TextTable | None]


class Summary:
    """Paragraphs and tables. ``print`` gives text; a notebook shows HTML."""

    def __init__(self, blocks: Iterable[str | TextTable | None]) -> None:
        self.blocks = [block for block in blocks if block]

    def __repr__(self) -> str:
        return "\n\n".join(
            str(block) if isinstance(block, TextTable | CommandLine) else _wrap(block)
            for block in self.blocks
        )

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


def _aligned(cells: list[str]) -> list[str]:
    """A column of numbers, padded on the right so that their units stand in line."""
    numbers = {cell: _NUMBER.fullmatch(cell) for cell in cells if re.search(r"\d", cell)}
    tails = {cell: len(found[1]) for cell, found in numbers.items() if found}
    if len(tails) < len(numbers):
        return cells
    longest = max(tails.values(), default=0)
    return [cell + " " * (longest - tails.get(cell, longest)) for cell in cells]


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
