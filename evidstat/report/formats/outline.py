"""A page as one run of plain blocks, which JSON can hold. Word and PDF are rendered from that.

An outline has a `title`, a `subject`, a `language`, the texts of its `margin`, any `stamp`, and its `blocks`.
Each block has a `kind`: part, heading, paragraph, box, table, facts, figures or blanks.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from evidstat.report.document.page import Beside, Page, Picture, Plot, Section
from evidstat.report.document.text import TextTable

Outline = dict[str, Any]
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def outline_of(page: Page, pictures: Mapping[str, Picture]) -> Outline:
    outline = {
        "title": page.title,
        "subject": f"{page.subject} · {page.date}",
        "language": page.language,
        "margin": page.margin_texts,
        "stamp": "",
        "blocks": list(_page_blocks(page, pictures)),
    }
    return _printable(outline)


def _page_blocks(page: Page, pictures: Mapping[str, Picture]) -> Iterator[dict[str, Any]]:
    lines = []
    for result in page.results:
        lines += [(f"{result.question}: {result.value}", True), (result.text, False)]
    lines += [(text, not (place or page.results)) for place, text in enumerate(page.conclusion)]
    if lines:
        tone = "failed" if page.failed or page.withheld else "plain"
        yield {"kind": "box", "tone": tone, "title": page.conclusion_title, "lines": lines}
    if page.opening:
        yield from _section_blocks(page.opening, pictures)
    if page.headline:
        yield {"kind": "facts", "rows": page.headline}
    if page.warnings:
        lines = [(warning, False) for warning in page.warnings]
        yield {"kind": "box", "tone": "warning", "title": page.warnings_title, "lines": lines}
    for section in filter(None, page.sections):
        yield {"kind": "part" if section.opens_a_part else "heading", "text": section.title}
        yield from _section_blocks(section, pictures)


def _section_blocks(section: Section, pictures: Mapping[str, Picture]) -> Iterator[dict[str, Any]]:
    """A folded table is left out, as it is from print."""
    for block in section.blocks:
        if isinstance(block, str) and block:
            yield {"kind": "paragraph", "text": block}
        elif isinstance(block, TextTable):
            yield _table(block)
        elif isinstance(block, Beside):
            yield _table(block.table)
            yield from _figures([block.plot], pictures)
    yield from _figures(section.plots, pictures)
    if section.facts:
        yield {"kind": "facts", "rows": section.facts}
    if section.blanks:
        yield {"kind": "blanks", "rows": section.blanks}


def _table(table: TextTable) -> dict[str, Any]:
    texts = {"title": table.title.rstrip(":"), "footer": table.footer.removeprefix("---\n")}
    return {"kind": "table"} | asdict(table) | texts


def _figures(plots: Sequence[Plot], pictures: Mapping[str, Picture]) -> Iterator[dict[str, Any]]:
    """A block for each row of them, which is one wide figure or up to two others."""
    rows: list[dict[str, Any]] = []
    for plot in plots:
        picture = pictures[plot.name]
        if picture.is_wide or not rows or rows[-1]["is_wide"] or rows[-1]["figures"][1:]:
            rows.append({"kind": "figures", "is_wide": picture.is_wide, "figures": []})
        rows[-1]["figures"].append({"svg": picture.svg, "title": plot.title, "text": plot.reading})
    yield from rows


def _printable(value: Any) -> Any:
    """With each character that XML forbids written out."""
    if isinstance(value, str):
        return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], value)
    if isinstance(value, Mapping):
        return {key: _printable(item) for key, item in value.items()}
    return list(map(_printable, value)) if isinstance(value, Sequence) else value
