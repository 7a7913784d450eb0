"""The folder of case reports. One may have been signed, so none is replaced without ``--force``."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from evidstat.case.opinion import Opinion
from evidstat.core.errors import InputError
from evidstat.core.signals import stops_held
from evidstat.io.writing import check_writable, replace_together, storable, writing
from evidstat.report.content.case.page import case_reports
from evidstat.report.files.folder import as_bytes, document_suffix, is_among
from evidstat.report.formats.csv import csv_file
from evidstat.report.formats.documents import Formats
from evidstat.report.plots.canvas import own_style

_LONGEST_ID = 50
_FIGURE = re.compile(
    r"(.+)-(tippett|simplex|contributions|items|survey|sensitivity|path)(-\d+)?\.(svg|csv)"
)


def case_files(opinions: Sequence[Opinion], formats: Formats) -> dict[str, bytes]:
    """Each report in each format, and its figures, by their paths in a folder."""
    files: dict[str, str | bytes] = {}
    with own_style():
        for stem, report in zip(stems_of(opinions), case_reports(opinions), strict=True):
            pictures = report.page.pictures()
            files |= formats.files(stem, report.page, pictures)
            files |= {f"figures/{stem}-{name}.svg": drawn.svg for name, drawn in pictures.items()}
            for name, curves in report.curves.items():
                files[f"figures/{stem}-{name}.csv"] = csv_file(pd.DataFrame(vars(curves)))
    return as_bytes(files)


@dataclass(frozen=True)
class ReportPlace:
    """Where ``--report`` writes: a folder, or one document if its name ends as one does."""

    path: Path
    stems: Sequence[str]
    inputs: Collection[str]
    force: bool

    def formats(self, asked: Formats) -> Formats:
        """Those to render. It refuses a place that cannot take them, before that work is done."""
        if suffix := document_suffix(self.path):
            if self.stems[1:] or set(asked.suffixes) - {"html", suffix}:
                cause = f"{self.path} is one document, and there would be several."
                cure = f"Give a folder with `--report`, and pass `--format {suffix}`."
                raise InputError(cause, cure, option="report")
            self._check(self.path.parent, [self.path.name])
            return replace(asked, suffixes=[suffix])
        if os.path.lexists(self.path) and not self.path.is_dir():
            raise InputError(
                f"{self.path} is a file.", "Give a folder with `--report`.", option="report"
            )
        self._check(
            self.path, [f"{stem}.{suffix}" for stem in self.stems for suffix in asked.suffixes]
        )
        return asked

    def write(self, files: Mapping[str, bytes]) -> None:
        """All together or not at all."""
        folder = self.path
        contents: dict[str, bytes | None]
        if suffix := document_suffix(self.path):
            folder, contents = (
                self.path.parent,
                {self.path.name: files[f"{self.stems[0]}.{suffix}"]},
            )
        else:
            contents = dict.fromkeys(self._earlier()) | dict(files)
        self._check(folder, contents)
        with writing(folder), stops_held():
            replace_together(folder, contents)

    def _earlier(self) -> Iterator[str]:
        """No figure may outlive its report, least of all one of an LR that is now withheld."""
        stems = set(self.stems)
        for path in self.path.glob("figures/*"):
            if (match := _FIGURE.fullmatch(path.name)) and match[1] in stems and path.is_file():
                yield f"figures/{path.name}"

    def _check(self, folder: Path, names: Collection[str]) -> None:
        for path in (folder / name for name in names):
            if is_among(path, self.inputs):
                cause = f"The report would replace its own input, {path}."
                raise InputError(cause, "Use another `--report`.", option="report")
            check_writable(path, self.force)


def stems_of(opinions: Sequence[Opinion]) -> list[str]:
    """File names that are safe on any system, and differ even where capitals do not count."""
    stated_id = None if opinions[1:] else opinions[0].about.case.get("id")
    names = [stated_id or opinion.own_id or "" for opinion in opinions]
    ids = [re.sub(r"[^\w]+", "-", storable(name))[:_LONGEST_ID].strip("-") for name in names]
    uses = Counter(name.casefold() for name in ids)
    stems = []
    for name, opinion in zip(ids, opinions, strict=True):
        # No id is left with two hyphens in a row, so a line's number is never taken for part of one.
        reported = None if opinion.is_composed else opinion.examinations[0].reported
        is_unique = name and uses[name.casefold()] == 1
        ending = f"--line-{reported.line}" if reported and not is_unique else ""
        stems.append(f"case-{name}{ending}" if name else f"case{ending}")
    return stems
