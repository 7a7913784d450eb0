"""Weighing the files of a bundle in a scratch folder, and comparing that with its stated results."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from evidstat.case.wording.about import About
from evidstat.core.errors import InputError, quoted
from evidstat.io.formats.toml import read_toml
from evidstat.io.limits import Limits
from evidstat.results.opinion import WeighResult
from evidstat.workflows.bundle.manifest import CASE_FILE
from evidstat.workflows.weigh.case_file import CaseFile
from evidstat.workflows.weigh.entry import Entry
from evidstat.workflows.weigh.examinations import opinion_of

_TOLERANCE = 1e-6  # of a log10 LR, for another machine's arithmetic
_WORDS = "name", "question", "statement", "assumption", "finding"


def recomputed(files: Mapping[str, bytes], limits: Limits) -> WeighResult:
    """The case file can neither name a file outside the bundle, nor raise a limit."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        try:
            _unpack(files, folder)
            entries = read_toml(folder / CASE_FILE, "a case file", "case.toml", "bundle")
            case_file = CaseFile.of(
                Entry(entries, CASE_FILE), folder, About(), [], is_confined=True
            )
            findings = [
                replace(each, options={**each.options, "limits": asdict(limits)})
                if "model" in each.options
                else each
                for each in case_file.findings
            ]
            return WeighResult(opinion_of(replace(case_file, findings=findings)))
        except InputError as error:
            raise InputError(error.message.replace(str(folder / "_")[:-1], "")) from None


def _unpack(files: Mapping[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        try:
            path = (folder / name).resolve()
            if not path.is_relative_to(folder):
                raise ValueError("it leads out of the bundle")
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as stream:
                stream.write(content)
        except (OSError, ValueError) as error:
            raise InputError(f"{quoted(name)} cannot be unpacked: {error}.") from None


def differences(stated: Any, computed: Any, place: str = "") -> Iterator[str]:
    """Between two results' figures. Their words may differ with the version and with the files' paths."""
    if isinstance(stated, dict) and isinstance(computed, dict):
        for key in stated:
            if key not in _WORDS or place == "log10_likelihoods":
                yield from differences(stated[key], computed.get(key), f"{place}.{key}".lstrip("."))
    elif isinstance(stated, list) and isinstance(computed, list) and len(stated) == len(computed):
        for number, pair in enumerate(zip(stated, computed, strict=True), start=1):
            yield from differences(pair[0], pair[1], f"{place}[{number}]")
    elif not (stated == computed or _are_close(stated, computed)):
        yield f"{place} is stated as {quoted(stated)}, and recomputed as {quoted(computed)}."


def _are_close(first: object, second: object) -> bool:
    are_numbers = isinstance(first, float) and isinstance(second, float)
    return are_numbers and math.isclose(first, second, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)  # type: ignore[arg-type]
