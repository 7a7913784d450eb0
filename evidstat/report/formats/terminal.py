"""Paragraphs and tables as R prints them, in 80 columns."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable
from html import escape

from evidstat.report.document.text import WIDTH, CommandLine, TextTable, plain, shorten
from evidstat.report.formats.html import table_html
from evidstat.report.formats.markup import latex, markdown

_NUMBER = re.compile(r"<?[-+]?\d[\d,]*((?:\.\d+)?(?:e[-+]\d+)?%?)")  # it keeps all after the units


class Summary:
    """Paragraphs and tables. ``print`` gives text; a notebook shows HTML."""

    def __init__(self, blocks: Iterable[str | TextTable | None]) -> None:
        self.blocks = [block for block in blocks if block]

    def __repr__(self) -> str:
        return "\n\n".join(map(_block_text, self.blocks))

    def _repr_html_(self) -> str:
        return self.html()

    def to_markdown(self) -> str:
        """As Markdown, with the tables of GitHub and pandoc."""
        return markdown(self.blocks)

    def to_latex(self) -> str:
        """As LaTeX for the body of a document. It needs no package."""
        return latex(self.blocks)

    def html(self) -> str:
        return "".join(
            f'<p style="white-space: pre-wrap">{escape(block)}</p>'
            if isinstance(block, str)
            else table_html(block)
            for block in self.blocks
        )


def _block_text(block: str | TextTable) -> str:
    if isinstance(block, TextTable):
        return table_text(block)
    return block if isinstance(block, CommandLine) else _wrap(block)


def table_text(table: TextTable) -> str:
    grid = [[plain(cell) for cell in row] for row in (table.header, *table.rows)]
    for column in range(1, len(table.header)):
        cells = _aligned([row[column] for row in grid[1:]])
        for row, cell in zip(grid[1:], cells, strict=True):
            row[column] = cell
    for row in grid:
        mark = "" if table.marked is None else "> " if row[0] == table.marked else "  "
        row[0] = mark + shorten(row[0], WIDTH // 2)
    widths = [max(map(_width, column)) for column in zip(*grid, strict=True)]
    panels: list[list[int]] = [[]]
    for column in range(1, len(widths)):  # as in R, columns that do not fit continue below
        used = widths[0] + sum(widths[c] + 2 for c in (*panels[-1], column))
        if used > WIDTH and panels[-1]:
            panels.append([])
        panels[-1].append(column)
    lines = [_wrap(table.title)] if table.title else []
    for panel in panels:
        for row in grid:
            name = row[0] + " " * (widths[0] - _width(row[0]))
            padded = (" " * (widths[c] + 2 - _width(row[c])) + row[c] for c in panel)
            lines.append((name + "".join(padded)).rstrip())
    return "\n".join([*lines, table.footer] if table.footer else lines)


def _aligned(cells: list[str]) -> list[str]:
    """A column of numbers, padded on the right so that their units stand in line."""
    numbers = {cell: _NUMBER.fullmatch(cell) for cell in cells if re.search(r"\d", cell)}
    tails = {cell: len(match[1]) for cell, match in numbers.items() if match}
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
