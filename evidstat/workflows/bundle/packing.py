"""Making a bundle. It holds the rows of its case, and no others."""

import io
import os
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tomli_w

from evidstat.case.case import UsedRows
from evidstat.case.opinion import Examination, Opinion
from evidstat.core.errors import InputError
from evidstat.core.strict_json import strict
from evidstat.frozen.file.saving import write_model
from evidstat.io.formats.stored import unreadable
from evidstat.io.limits import Limits
from evidstat.io.writing import storable
from evidstat.report.formats.csv import csv_file
from evidstat.results.opinion import WeighResult
from evidstat.workflows.bundle.manifest import (
    CASE_FILE,
    MANIFEST,
    REPORTS,
    RESULTS,
    manifest_of,
    sha256,
)
from evidstat.workflows.bundle.recomputing import differences, recomputed
from evidstat.workflows.weigh.case_file import CaseFile, FindingEntry
from evidstat.workflows.weigh.format import FORMAT, VERSION
from evidstat.workflows.weigh.independence import control_names

# What has been done to the rows that are written anew.
_SPENT = (
    "layout", "delimiter", "encoding", "sheet", "header", "transpose", "pivot", "split", "blank",
    "lookup", "systems", "where",
)  # fmt: skip
_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*#]|[. ]$')


def bundle_of(case_file: CaseFile, opinion: Opinion, reports: Mapping[str, bytes]) -> bytes:
    contents = _Contents()
    entries: dict[str, Any] = {"format": FORMAT, "version": VERSION}
    words = dict(case_file.words.entries)
    facts = {"case": words.pop("case")} if "case" in words else {}
    if words:
        entries["about"] = contents.add("wording", "wording.toml", tomli_w.dumps(words).encode())
    entries |= facts | ({"propositions": case_file.propositions} if case_file.propositions else {})
    entries["finding"] = [
        contents.finding(finding, examination)
        for finding, examination in zip(case_file.findings, opinion.examinations, strict=True)
    ]
    result = WeighResult(opinion)
    files = {CASE_FILE: tomli_w.dumps(strict(entries)).encode(), **contents.files}
    if not contents.is_as_given:
        _refuse_if_other_results(files, result, case_file)
    files[RESULTS] = result.to_json().encode()
    files |= {f"{REPORTS}/{name}": content for name, content in reports.items()}
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {MANIFEST: manifest_of(files, contents.extracts), **files}.items():
            archive.writestr(name, content)
    return stream.getvalue()


def _refuse_if_other_results(
    files: Mapping[str, bytes], result: WeighResult, case_file: CaseFile
) -> None:
    raised = {
        k: n for each in case_file.findings for k, n in each.options.get("limits", {}).items()
    }
    try:
        faults = list(
            differences(result.to_dict(), recomputed(files, Limits.from_mapping(raised)).to_dict())
        )
    except InputError as error:
        faults = [error.cause]
    if faults:
        raise InputError(
            f"The bundle would not give the case's own results: {faults[0]}",
            "Save the rows of this case in plain CSV files of their own, and weigh those.",
            option="bundle",
        )


@dataclass
class _Contents:
    files: dict[str, bytes] = field(default_factory=dict)
    extracts: dict[str, Any] = field(default_factory=dict)
    is_as_given: bool = True  # whether each input and model has its own bytes and its own name

    def add(self, folder: str, name: str, content: bytes) -> str:
        """Its path in the bundle. A file keeps its name, since an item is called by that."""
        given, name = name, _UNSAFE.sub("_", storable(name))
        taken = {path.casefold(): own for path, own in self.files.items()}
        paths = (f"{folder}/{f'{k}/' if k > 1 else ''}{name}" for k in range(1, len(taken) + 2))
        path = next(
            path
            for path in paths
            if path.casefold() not in taken or self.files.get(path) == content
        )
        self.files[path] = content
        self.is_as_given &= path == f"{folder}/{given}"
        return path

    def finding(self, finding: FindingEntry, examination: Examination) -> dict[str, Any]:
        entries = {key: entry.value for key, entry in finding.entry.items() if entry.is_given}
        entries |= finding.options
        if (result := examination.result) is None:
            entries.pop("model", None)
            if "control" in entries:  # only the names count
                entries["control"] = dict.fromkeys(control_names(finding), CASE_FILE)
            return entries
        entries["model"] = self._model(finding, examination)
        for key, folder in (("about", "wording"), ("checked", "checks")):
            if isinstance(path := entries.get(key), str | os.PathLike):
                entries[key] = self.add(folder, Path(path).name, _bytes_of(path))
        used = result.case.used
        paths = [
            path
            for option in ("data", "control", "recovered")
            for path in _paths(entries.get(option))
        ]
        is_copied = not entries.keys() & {"lookup", "systems"} and all(
            _holds_just(path, rows) for path, rows in zip(paths, used, strict=True)
        )
        if not is_copied:
            entries = {key: value for key, value in entries.items() if key not in _SPENT}
            if where := list(dict.fromkeys(clause for rows in used for clause in rows.where)):
                entries["where"] = where
        for option in dict.fromkeys(rows.option for rows in used):
            own = [rows for rows in used if rows.option == option]
            entries[option] = self._copies(entries[option]) if is_copied else self._extracts(own)
        return entries

    def _model(self, finding: FindingEntry, examination: Examination) -> str:
        if isinstance(path := finding.options["model"], str | os.PathLike):
            return self.add("models", Path(path).name, _bytes_of(path))
        assert examination.result is not None
        self.is_as_given = False
        with TemporaryDirectory() as folder:
            write_model(
                examination.result.case.comparisons.model, Path(folder, "model.json"), False
            )
            return self.add("models", "model.json", Path(folder, "model.json").read_bytes())

    def _copies(self, paths: Any) -> Any:
        if isinstance(paths, Mapping):
            return {name: self._copies(path) for name, path in paths.items()}
        if isinstance(paths, list | tuple):
            return list(map(self._copies, paths))
        return self.add("inputs", Path(paths).name, _bytes_of(paths))

    def _extracts(self, used: Sequence[UsedRows]) -> str | dict[str, str]:
        paths, self.is_as_given = {}, False
        for rows in used:
            paths[rows.name] = self.add("inputs", f"{rows.name}.csv", csv_file(rows.frame).encode())
            self.extracts[paths[rows.name]] = {"rows": len(rows.frame), "of_sha256": rows.sha256}
        return paths[used[0].name] if used[0].option == "data" else paths


def _paths(value: Any) -> Iterator[Any]:
    if value is not None:
        is_several = isinstance(value, list | tuple)
        yield from (
            value.values() if isinstance(value, Mapping) else value if is_several else [value]
        )


def _holds_just(path: Any, rows: UsedRows) -> bool:
    """Whether it is the file that was read, of plain text, with no line but these rows and their headings."""
    if not (isinstance(path, str | os.PathLike) and Path(path).is_file()):
        return False
    content = _bytes_of(path)
    lines = sum(bool(line.strip()) for line in content.splitlines())
    is_plain = b"\0" not in content and lines == len(rows.frame) + rows.has_headings
    return is_plain and sha256(content) == rows.sha256


def _bytes_of(path: str | os.PathLike[str]) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise unreadable(str(path), error) from None
