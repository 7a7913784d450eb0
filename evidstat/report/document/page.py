"""A report as data: its sections, their tables and their plots. `formats` renders it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from evidstat.report.document.text import TextTable, shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WIDE_POINTS = 5.5 * 72


@dataclass(frozen=True)
class Plot:
    """A figure that is drawn when first wanted, with a sentence on how to read it.

    Its `name` is that of its SVG file, and the one that ``result.plot`` takes.
    """

    name: str
    title: str
    draw: Callable[[], "Figure"]
    reading: str

    @cached_property
    def figure(self) -> "Figure":
        return self.draw()

    def picture(self) -> "Picture":
        from evidstat.report.plots.canvas import render

        return Picture(render(self.figure, "svg").decode())


@dataclass(frozen=True)
class Picture:
    """A plot as it was drawn. A wide one takes the page's whole width."""

    svg: str

    @property
    def is_wide(self) -> bool:
        width = re.search(r'<svg[^>]* width="([\d.]+)pt"', self.svg)
        return bool(width and float(width[1]) > _WIDE_POINTS)


@dataclass(frozen=True)
class Folded:
    """A long table that opens on request, and is left out of print."""

    title: str
    table: TextTable


@dataclass(frozen=True)
class Beside:
    """A table, and the plot of it on its right."""

    table: TextTable
    plot: Plot


@dataclass(frozen=True)
class StatedResult:
    """One of several results in a page's conclusion: its question, its value, and a sentence."""

    question: str
    value: str
    text: str
    withheld: bool


Facts = Iterator[tuple[str, str]]  # each a name and its text
Block = str | TextTable | Folded | Beside | None


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block] = ()
    plots: Sequence[Plot] = ()
    facts: Sequence[tuple[str, str]] = ()
    blanks: Sequence[Sequence[str]] = ()  # rows of lines to fill in by hand
    folded: bool = False  # in HTML it opens on request, and is left out of print
    opens_a_part: bool = False  # it starts a new page, and heads the sections that follow

    @property
    def tables(self) -> list[TextTable]:
        tables = (
            block.table if isinstance(block, Folded | Beside) else block for block in self.blocks
        )
        return [table for table in tables if isinstance(table, TextTable)]

    @property
    def all_plots(self) -> list[Plot]:
        return [*(block.plot for block in self.blocks if isinstance(block, Beside)), *self.plots]


@dataclass(frozen=True)
class Page:
    title: str
    subject: str
    conclusion: Sequence[str]
    sections: Sequence[Section | None]
    headline: Sequence[tuple[str, str]] = ()
    warnings: Sequence[str] = field(default_factory=list)
    failed: bool = False
    withheld: bool = False
    language: str = "en"
    conclusion_title: str = "Conclusion"
    warnings_title: str = "Warnings"
    results: Sequence[StatedResult] = ()
    has_contents: bool = False
    running_head: str = ""  # for each printed page, in place of the title and the subject
    opening: Section | None = None  # it follows the conclusion, before any warnings
    date: str = field(default_factory=lambda: datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"))

    @property
    def margin_texts(self) -> tuple[str, str]:
        """What each printed page bears at its top, on the left and on the right."""
        left = self.running_head or shorten(f"{self.title}: {self.subject}", 90)
        return left, ("Criteria NOT met · " if self.failed else "") + self.date

    @property
    def all_sections(self) -> list[Section]:
        return list(filter(None, [self.opening, *self.sections]))

    @property
    def plots(self) -> dict[str, Plot]:
        return {plot.name: plot for section in self.all_sections for plot in section.all_plots}

    def pictures(self) -> dict[str, Picture]:
        return {name: plot.picture() for name, plot in self.plots.items()}
