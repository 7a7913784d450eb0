"""A page as the files of the formats that were asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evidstat.core.errors import InputError, listed
from evidstat.io.reading import FilePath, Names, as_names
from evidstat.io.writing import REPORT_FORMATS
from evidstat.report.document.page import Page, Picture
from evidstat.report.formats.html import page_html
from evidstat.report.formats.outline import Outline, outline_of


@dataclass(frozen=True)
class Formats:
    """`suffixes` are some of html, pdf and docx. A Word document starts from any `template`."""

    suffixes: Sequence[str] = ("html",)
    template: FilePath | None = None

    @classmethod
    def of(cls, names: Names, template: FilePath | None = None) -> "Formats":
        """From ``--format`` and ``--template``. A template asks for Word."""
        suffixes = [
            part.strip(" .").lower() for name in as_names(names) for part in name.split(",")
        ]
        if unknown := [suffix for suffix in suffixes if suffix not in REPORT_FORMATS]:
            cause = f"`--format` is one of {listed(REPORT_FORMATS)}; found {listed(unknown)}."
            raise InputError(cause, option="format")
        if template is not None:
            from evidstat.report.formats.word import read_template

            read_template(template)  # so that a fault in it stops a run before the long work
            suffixes.append("docx")
        return cls(tuple(dict.fromkeys(suffixes or ["html"])), template)

    def files(self, stem: str, page: Page, pictures: Mapping[str, Picture]) -> dict[str, bytes]:
        return {
            f"{stem}.{suffix}": page_html(page, pictures).encode(errors="backslashreplace")
            if suffix == "html"
            else rendered(outline_of(page, pictures), suffix, self.template)
            for suffix in self.suffixes
        }


def rendered(outline: Outline, suffix: str, template: FilePath | None = None) -> bytes:
    # Imported late, since most runs need neither library.
    from evidstat.report.formats.pdf import page_pdf
    from evidstat.report.formats.word import page_docx

    return page_pdf(outline) if suffix == "pdf" else page_docx(outline, template)
