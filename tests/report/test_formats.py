"""Word and PDF say what the HTML says, and a user's text stays text in both."""

import io
import re
import zipfile
from pathlib import Path

import docx
import pandas as pd
import pypdf
import pytest

import evidstat as es
from support import llr_frame, quiet, refused, saved, words

pytestmark = [quiet, pytest.mark.renders]
MARKUP = '#read("/x") *b* $x$ <w:p> @r ]] // = {PAGE} \\u{41} -- ~'
CASE = pd.DataFrame({"case": ["A-1"], "score": [1.0]})


def text_of(file):
    """With no spaces, since each format breaks its lines elsewhere."""
    if str(file).endswith(".pdf"):
        text = "".join(page.extract_text() for page in pypdf.PdfReader(file).pages)
    else:
        text = "".join(t.text for t in docx.Document(file).element.xpath("//w:t"))
    return re.sub(r"\s", "", text)


@pytest.fixture
def fit(here):
    return es.lda("label ~ score", llr_frame())


def test_a_validation_has_the_same_figures_in_every_format(cli):
    llr_frame().to_csv("s.csv", index=False)
    options = "--methods=lda", "--bootstrap=20", "--out=r"
    cli("calibrate", "s.csv", *options, "--format=html", "--format=pdf", "--format=docx")
    cells = re.findall(r"<td>(\d\.\d+)</td>", Path("r/report.html").read_text("utf-8"))
    assert len(cells) > 20
    for text in map(text_of, ("r/report.pdf", "r/report.docx")):
        assert [cell for cell in cells if cell not in text] == []
    document = docx.Document("r/report.docx")
    assert "Provenance" in [p.text for p in document.paragraphs if p.style.name == "Heading 2"]
    assert len(document.inline_shapes) == len(list(Path("r/figures").glob("*.svg")))
    assert "report.pdf" in cli("calibrate", "s.csv", *options, "--format=pdf").stdout
    assert [file.name for file in Path("r").glob("report.*")] == ["report.pdf"]


def test_text_stays_text_and_every_page_bears_the_id(fit):
    about = {"case": {"id": "2026/0417", "examiner": MARKUP, "reviewer": "a\x07b"}}
    es.apply(fit, CASE[["score"]], about=about, report="r", format=["html", "pdf", "docx"])
    assert MARKUP in words("r/case-2026-0417.html")
    for text in (text_of(f"r/case-2026-0417.{suffix}") for suffix in ("pdf", "docx")):
        assert MARKUP.replace(" ", "") in text and "a\\x07b" in text
    assert all(
        "2026/0417" in p.extract_text() for p in pypdf.PdfReader("r/case-2026-0417.pdf").pages
    )
    assert (
        "2026/0417" in docx.Document("r/case-2026-0417.docx").sections[0].header.paragraphs[0].text
    )


def test_word_starts_from_a_template_that_lacks_its_styles(fit):
    own = docx.Document()
    own.sections[0].header.paragraphs[0].text = "North Laboratory"
    own.add_paragraph("Our letterhead")
    for name in ("Heading 2", "Caption"):
        own.styles[name].delete()
    own.save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile("lab.dotx", "w") as template:
        for name in source.namelist():
            template.writestr(name, source.read(name).replace(b".document.main", b".template.main"))
    es.apply(fit, CASE, report="r", template="lab.dotx")
    document = docx.Document("r/case-A-1.docx")
    assert document.paragraphs[0].text == "Our letterhead"
    header = [paragraph.text for paragraph in document.sections[0].header.paragraphs]
    assert header[0] == "North Laboratory" and "A-1" in header[1]
    assert "Heading 2" in {paragraph.style.name for paragraph in document.paragraphs}
    with refused("not a Word document"):
        es.apply(fit, CASE, report="other", template=saved("text", "no.docx"))


def test_the_name_of_a_document_never_becomes_a_folder(fit, here):
    with refused("--format pdf"):
        es.calibrate(llr_frame(), methods="lda", out="out.pdf")
    with refused("--format` is one of|--format is one of"):
        es.apply(fit, CASE, report="r", format="odt")
    assert list(here.iterdir()) == []
