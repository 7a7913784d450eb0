"""A report as one HTML file that needs nothing else."""

import base64
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, cached_property
from importlib import resources
from typing import TYPE_CHECKING

from evidstat.report.document.text import TextTable, shorten

if TYPE_CHECKING:
    from jinja2 import Template
    from matplotlib.figure import Figure

_WIDE_INCHES = 5.5
_MOST_COLUMNS = 9
_MOST_UNBROKEN_ROWS = 10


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

        svg = render(self.figure, "svg").decode()
        return Picture(svg, self.figure.get_figwidth() > _WIDE_INCHES)


@dataclass(frozen=True)
class Picture:
    """A plot as it was drawn. A wide one takes the page's whole width."""

    svg: str
    is_wide: bool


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
class Finding:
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
    folded: bool = False  # it opens on request, and is left out of print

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
    findings: Sequence[Finding] = ()
    has_contents: bool = False
    opening: Section | None = None  # it follows the conclusion, before any warnings

    @property
    def plots(self) -> dict[str, Plot]:
        sections = filter(None, [self.opening, *self.sections])
        return {plot.name: plot for section in sections for plot in section.all_plots}

    def pictures(self) -> dict[str, Picture]:
        return {name: plot.picture() for name, plot in self.plots.items()}

    def html(self, pictures: Mapping[str, Picture]) -> str:
        date = datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")
        return template().render(page=self, pictures=pictures, date=date)


@cache
def template() -> "Template":
    import jinja2

    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["source"] = _data_address
    environment.filters["css"] = _css_text
    environment.tests["long"] = lambda table: len(table.rows) > _MOST_UNBROKEN_ROWS
    environment.tests["folded"] = lambda block: isinstance(block, Folded)
    environment.tests["beside"] = lambda block: isinstance(block, Beside)
    environment.tests["crowded"] = lambda table: len(table.header) > _MOST_COLUMNS
    text = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    return environment.from_string(text)


def _css_text(text: str) -> str:
    """Text for a CSS string, in which nothing but letters and digits stands for itself."""
    safe = (c if c.isascii() and c.isalnum() else f"\\{ord(c):x} " for c in shorten(text, 90))
    return "".join(safe)


def _data_address(picture: Picture) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(picture.svg.encode()).decode()
