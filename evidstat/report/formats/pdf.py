"""An outline as PDF, set by Typst. Its texts reach Typst as data, so none is ever read as markup."""

import json
import re
from functools import cache
from importlib import resources
from pathlib import Path

import matplotlib
import typst

from evidstat.report.formats.outline import Outline

_ONE_PICTURE = b"""#set page(width: auto, height: auto, margin: 0pt)
#image(bytes(sys.inputs.svg), format: "svg")"""
_DOTS_PER_INCH = 200.0


def page_pdf(outline: Outline) -> bytes:
    source = resources.files(__package__).joinpath("page.typ").read_bytes()
    code = re.match(r"[a-z]{2,3}\b", outline["language"].lower())
    data = json.dumps(outline | {"language": code[0] if code else "en"})
    return typst.compile(source, font_paths=_fonts(), sys_inputs={"outline": data})


def as_png(svg: str) -> bytes:
    inputs = {"svg": svg}
    png = typst.compile(
        _ONE_PICTURE, font_paths=_fonts(), sys_inputs=inputs, format="png", ppi=_DOTS_PER_INCH
    )
    assert isinstance(png, bytes)
    return png


@cache
def _fonts() -> typst.Fonts:
    """Those that come with matplotlib, and the computer's own for any letter that they lack."""
    return typst.Fonts(font_paths=[str(Path(matplotlib.get_data_path(), "fonts", "ttf"))])
