"""The folder of case reports. One may have been signed, so none is replaced without ``--force``."""

import os
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from evidstat.case.result import CaseResult
from evidstat.core.errors import InputError
from evidstat.core.signals import stops_held
from evidstat.io.writing import check_writable, replace_together, storable, writing
from evidstat.report.content.case.common import CommonParts
from evidstat.report.content.case.page import case_pages
from evidstat.report.files.folder import as_bytes, is_among
from evidstat.report.formats.csv import csv_file
from evidstat.report.formats.documents import Formats
from evidstat.report.plots.canvas import own_style

_LONGEST_ID = 50
_FIGURES = ("tippett.svg", "tippett.csv", "simplex.svg", "contributions.svg", "items.svg")


def write_case_reports(
    result: CaseResult, out: Path, inputs: Collection[str], force: bool, formats: Formats
) -> None:
    """A page for each case, and its figures, all together or not at all."""
    if os.path.lexists(out) and not out.is_dir():
        raise InputError(f"{out} is a file.", "Give a folder with `--report`.", option="report")
    common = CommonParts(result)
    stems = _stems(common)
    files: dict[str, str | bytes] = {}
    _check(out, [f"{stem}.html" for stem in stems], inputs, force)
    with own_style():
        for stem, page in zip(stems, case_pages(common), strict=True):
            pictures = page.pictures()
            files |= formats.files(stem, page, pictures)
            files |= {f"figures/{stem}-{name}.svg": drawn.svg for name, drawn in pictures.items()}
            if "tippett" in page.plots and (curves := common.curves):
                files[f"figures/{stem}-tippett.csv"] = csv_file(pd.DataFrame(vars(curves)))
    # An earlier figure must not outlive its page, least of all one of an LR that is now withheld.
    earlier = (f"figures/{stem}-{ending}" for stem in stems for ending in _FIGURES)
    contents: dict[str, bytes | None] = {name: None for name in earlier if (out / name).is_file()}
    contents |= as_bytes(files)
    _check(out, contents, inputs, force)
    with writing(out), stops_held():
        replace_together(out, contents)


def _check(out: Path, names: Collection[str], inputs: Collection[str], force: bool) -> None:
    for path in (out / name for name in names):
        if is_among(path, inputs):
            cause = f"The report would replace its own input, {path}."
            raise InputError(cause, "Use another `--report`.", option="report")
        check_writable(path, force)


def _stems(common: CommonParts) -> list[str]:
    """File names that are safe on any system, and differ even where capitals do not count."""
    cases = common.case.reported
    stated_id = common.about.case.get("id")
    names = [stated_id] if stated_id and len(cases) == 1 else [case.id or "" for case in cases]
    ids = [re.sub(r"[^\w]+", "-", storable(name))[:_LONGEST_ID].strip("-") for name in names]
    uses = Counter(name.casefold() for name in ids)
    stems = []
    for name, case in zip(ids, cases, strict=True):
        # No id is left with two hyphens in a row, so a line's number is never taken for part of one.
        ending = "" if name and uses[name.casefold()] == 1 else f"--line-{case.line}"
        stems.append(f"case-{name}{ending}" if name else f"case{ending}")
    return stems
