"""A page as one HTML file that needs nothing else."""

import base64
from collections.abc import Mapping
from functools import cache
from html import escape
from importlib import resources
from typing import TYPE_CHECKING

from evidstat.report.document.page import Beside, Folded, Page, Picture
from evidstat.report.document.text import TextTable

if TYPE_CHECKING:
    from jinja2 import Template

_MOST_COLUMNS = 9
_MOST_UNBROKEN_ROWS = 10


def page_html(page: Page, pictures: Mapping[str, Picture]) -> str:
    return template().render(page=page, pictures=pictures)


def table_html(table: TextTable) -> str:
    head = "".join(f'<th scope="col">{escape(cell)}</th>' for cell in table.header)
    body = "".join(
        ('<tr class="marked">' if name == table.marked else "<tr>")
        + f'<th scope="row">{escape(name)}</th>'
        + "".join(f"<td>{escape(cell)}</td>" for cell in cells)
        + "</tr>"
        for name, *cells in table.rows
    )
    caption = f"<caption>{escape(table.title.rstrip(':'))}</caption>" if table.title else ""
    footer = table.footer.removeprefix("---\n")
    note = f'<p class="footnote">{escape(footer)}</p>' if footer else ""
    return f"<table>{caption}<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{note}"


@cache
def template() -> "Template":
    import jinja2

    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["source"] = _data_address
    environment.filters["html"] = table_html
    environment.filters["css"] = _css_text
    environment.tests["long"] = lambda table: len(table.rows) > _MOST_UNBROKEN_ROWS
    environment.tests["folded"] = lambda block: isinstance(block, Folded)
    environment.tests["beside"] = lambda block: isinstance(block, Beside)
    environment.tests["crowded"] = lambda table: len(table.header) > _MOST_COLUMNS
    text = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    return environment.from_string(text)


def _css_text(text: str) -> str:
    """Text for a CSS string, in which nothing but letters and digits stands for itself."""
    safe = (c if c.isascii() and c.isalnum() else f"\\{ord(c):x} " for c in text)
    return "".join(safe)


def _data_address(picture: Picture) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(picture.svg.encode()).decode()
