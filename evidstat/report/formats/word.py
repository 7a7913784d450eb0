"""An outline as a Word document, with real headings, tables and headers. It may start from a template."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from evidstat.core.errors import InputError
from evidstat.io.formats.stored import unreadable
from evidstat.io.limits import Limits
from evidstat.io.reading import FilePath
from evidstat.report.formats.outline import Outline
from evidstat.report.formats.pdf import as_png

# Each style's size, whether it is bold, and its colour. A template's own style of that name is kept.
_STYLES = {
    "Title": (18, True, "1F2933"),
    "Heading 1": (15, True, "1F2933"),
    "Heading 2": (11.5, True, "0B5688"),
    "Caption": (8.5, False, "52606D"),
    "Table Text": (9, False, "1F2933"),
}
_FILLS = {"plain": "F1F7FB", "failed": "FEF2F2", "warning": "FFF8EB"}
_TALLEST_PICTURE = Mm(150)
_LETTERS_ACROSS = 105  # of a table's text


def page_docx(outline: Outline, template: FilePath | None = None) -> bytes:
    writer = _Writer(_blank() if template is None else read_template(template))
    writer.open(outline)
    for block in outline["blocks"]:
        getattr(writer, block["kind"])(block)
    writer.document.save(content := io.BytesIO())
    return content.getvalue()


def read_template(path: FilePath) -> Document:
    """A .docx or a .dotx, which differ only in one content type."""
    try:
        with zipfile.ZipFile(path) as given, zipfile.ZipFile(copy := io.BytesIO(), "w") as plain:
            size = sum(member.file_size for member in given.infolist())
            Limits(file_bytes=Limits.model_bytes).check_size(
                str(path), Path(path).stat().st_size, size
            )
            for name in given.namelist():
                content = given.read(name)
                is_types = name == "[Content_Types].xml"
                plain.writestr(
                    name,
                    content.replace(b".template.main", b".document.main") if is_types else content,
                )
        return docx.Document(copy)
    except InputError:
        raise
    except OSError as error:
        raise unreadable(str(path), error) from None
    except Exception:  # of the zip, of its XML, or of python-docx
        cause = f"{path} is not a Word document or template."
        raise InputError(
            cause, "Save it as .docx or .dotx, with no macros.", option="template"
        ) from None


def _blank() -> Document:
    """A4, in the look of the other formats."""
    document = docx.Document()
    section, normal = document.sections[0], document.styles["Normal"]
    section.page_width, section.page_height = Mm(210), Mm(297)
    section.left_margin = section.right_margin = section.bottom_margin = Mm(18)
    section.top_margin = Mm(22)
    normal.font.name, normal.font.size = "Arial", Pt(9.5)
    normal.paragraph_format.space_after, normal.paragraph_format.line_spacing = Pt(5), 1.05
    for name in _STYLES.keys() & {style.name for style in document.styles}:
        _format(document.styles[name], name)
    return document


def _format(style: Any, name: str) -> None:
    size, is_bold, colour = _STYLES[name]
    style.element.get_or_add_rPr()._remove_rFonts()  # noqa: SLF001
    style.font.size, style.font.bold, style.font.color.rgb = (
        Pt(size),
        is_bold,
        RGBColor.from_string(colour),
    )
    style.paragraph_format.space_before = Pt(9 if "Heading" in name else 1.5)
    style.paragraph_format.space_after = Pt(1.5 if name == "Table Text" else 4)
    style.paragraph_format.keep_with_next = is_bold


def _element(tag: str, **attributes: object) -> Any:
    return OxmlElement(
        f"w:{tag}", {qn(f"w:{name}"): str(value) for name, value in attributes.items()}
    )


class _Writer:
    """It has a method for each kind of block."""

    def __init__(self, document: Any) -> None:
        self.document, section = document, document.sections[-1]
        margins = (section.left_margin or Mm(25)) + (section.right_margin or Mm(25))
        self.width = (section.page_width or Mm(210)) - margins
        for name in _STYLES.keys() - {style.name for style in document.styles}:
            style = document.styles.add_style(
                name, WD_STYLE_TYPE.PARAGRAPH, builtin=name != "Table Text"
            )
            style.base_style = document.styles.default(WD_STYLE_TYPE.PARAGRAPH)
            _format(style, name)
            if name.startswith("Heading"):
                style.element.get_or_add_pPr().append(_element("outlineLvl", val=int(name[-1]) - 1))
        self._styles = {name: document.styles[name].style_id for name in _STYLES}

    def open(self, outline: Outline) -> None:
        """The title, and the margins of every page. These follow whatever a template has there."""
        section, properties = self.document.sections[-1], self.document.core_properties
        properties.title, properties.language = outline["title"][:255], outline["language"][:255]
        properties.author = properties.comments = properties.last_modified_by = ""
        margins = [(section.header, section.footer)]
        if section.different_first_page_header_footer:
            margins.append((section.first_page_header, section.first_page_footer))
        if self.document.settings.odd_and_even_pages_header_footer:
            margins.append((section.even_page_header, section.even_page_footer))
        for header, footer in margins:
            if outline["stamp"]:
                stamp = self._write(header, outline["stamp"], is_bold=True)
                stamp.runs[0].font.color.rgb = RGBColor.from_string("991B1B")
            self._write(header, " · ".join(outline["margin"]), "Caption")
            if "PAGE" not in footer.part.element.xml:
                self._number_pages(self._write(footer, "", "Caption"))
        self._write(self.document, outline["title"], "Title")
        self._write(self.document, outline["subject"])

    def part(self, block: Mapping[str, Any]) -> None:
        self._write(
            self.document, block["text"], "Heading 1"
        ).paragraph_format.page_break_before = True

    def heading(self, block: Mapping[str, Any]) -> None:
        self._write(self.document, block["text"], "Heading 2")

    def paragraph(self, block: Mapping[str, Any]) -> None:
        self._write(self.document, block["text"])

    def box(self, block: Mapping[str, Any]) -> None:
        self._write(self.document, block["title"], "Heading 2")
        for text, is_bold in block["lines"]:
            paragraph = self.document.add_paragraph()
            shading = _element("shd", val="clear", fill=_FILLS[block["tone"]])
            paragraph.paragraph_format.element.get_or_add_pPr().append(shading)
            paragraph.add_run(text).bold = is_bold or None

    def table(self, block: Mapping[str, Any]) -> None:
        if block["title"]:
            self._write(
                self.document, block["title"], is_bold=True
            ).paragraph_format.keep_with_next = True
        rows = [block["header"], *block["rows"]]
        letters = [_letters(column) for column in zip(*rows, strict=True)]
        shrinking = min(1, _LETTERS_ACROSS / sum(letters))
        cells = self._grid(
            len(rows), [n * shrinking / _LETTERS_ACROSS for n in letters], is_ruled=True
        )
        for place, (texts, row) in enumerate(zip(rows, cells, strict=True)):
            for column, (text, cell) in enumerate(zip(texts, row, strict=True)):
                paragraph = self._write(
                    cell, text, "Table Text", not place or texts[0] == block["marked"]
                )
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if column else None
                paragraph.paragraph_format.keep_with_next = not place or len(rows) < 12
                if shrinking < 1:
                    paragraph.runs[0].font.size = Pt(max(round(8 * shrinking), 5))
        self._write(self.document, block["footer"], "Caption")

    def facts(self, block: Mapping[str, Any]) -> None:
        for texts, row in zip(
            block["rows"], self._grid(len(block["rows"]), [0.22, 0.78]), strict=True
        ):
            for column, (text, cell) in enumerate(zip(texts, row, strict=True)):
                self._write(cell, text, "Table Text", is_bold=not column)

    def figures(self, block: Mapping[str, Any]) -> None:
        shares = [1.0] if block["is_wide"] else [0.5, 0.5]
        (cells,) = self._grid(1, shares, can_split=False)
        for figure, cell in zip(block["figures"], cells, strict=False):
            png = io.BytesIO(as_png(figure["svg"]))
            picture = (
                cell.paragraphs[0].add_run().add_picture(png, int(0.94 * shares[0] * self.width))
            )
            scale = min(1, _TALLEST_PICTURE / picture.height)
            picture.width, picture.height = int(scale * picture.width), int(scale * picture.height)
            picture._inline.docPr.set("descr", figure["title"])  # noqa: SLF001
            beside = cell if block["figures"][1:] else cells[-1]
            self._write(beside, f"{figure['title']}. {figure['text']}", "Caption")

    def blanks(self, block: Mapping[str, Any]) -> None:
        count = len(block["rows"][0])
        cells = self._grid(len(block["rows"]), [1 / count] * count, can_split=False)
        for texts, row in zip(block["rows"], cells, strict=True):
            for text, cell in zip(texts, row, strict=True):
                self._write(cell, "_" * 24).paragraph_format.space_before = Mm(9)
                self._write(cell, text, "Caption")

    def _grid(
        self, rows: int, shares: Sequence[float], is_ruled: bool = False, can_split: bool = True
    ) -> list[Sequence[Any]]:
        """The cells of a new table, whose columns have these shares of the page's width."""
        if self.document.element.body[-2].tag == qn("w:tbl"):  # Word would join the two
            self._write(self.document, "", "Table Text")
        table = self.document.add_table(rows, len(shares))
        table.autofit = False
        for column, share in zip(table.columns, shares, strict=True):
            column.width = int(share * self.width)
        cells = [row.cells for row in table.rows]
        for row, own in zip(table.rows, cells, strict=True):
            if is_ruled or not can_split:
                row._tr.get_or_add_trPr().append(_element("cantSplit"))  # noqa: SLF001
            for cell, share in zip(own, shares, strict=True):
                cell.width = int(share * self.width)
        if is_ruled:
            table.rows[0]._tr.get_or_add_trPr().append(_element("tblHeader"))  # noqa: SLF001
            borders = _element("tblBorders")
            for side, colour in (("top", "1F2933"), ("bottom", "1F2933"), ("insideH", "CBD2D9")):
                borders.append(_element(side, val="single", sz=4, color=colour))
            table._tbl.tblPr.find(qn("w:tblLayout")).addprevious(borders)  # noqa: SLF001
        return cells

    def _write(self, place: Any, text: str, style: str = "", is_bold: bool = False) -> Any:
        """A paragraph at the end of the document, a cell or a margin. A new cell has an empty one to use."""
        is_new = place is not self.document and not place.paragraphs[1:]
        is_new = is_new and not place.paragraphs[0].paragraph_format.element.xpath(
            "*[not(self::w:pPr)]"
        )
        paragraph = place.paragraphs[0] if is_new else place.add_paragraph()
        if style:
            paragraph.paragraph_format.element.style = self._styles[
                style
            ]  # by name, each is a search
        paragraph.add_run(text).bold = is_bold or None
        return paragraph

    def _number_pages(self, paragraph: Any) -> None:
        paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
        for before, instruction in (("", "PAGE"), (" / ", "NUMPAGES")):
            paragraph.add_run(before)
            field = _element("fldSimple", instr=instruction)
            paragraph.paragraph_format.element.append(field)
            field.append(paragraph.add_run("1").element)


def _letters(column: Sequence[str]) -> float:
    """The width that a column needs. Its heading and any long text can be wrapped."""
    heading, *cells = column
    longest_word = max(map(len, " ".join(column).split()), default=0)
    return 3.5 + max(
        1.1 * min(longest_word, 30), min(max(map(len, cells), default=0), 40), min(len(heading), 12)
    )
