"""Whether a model may be used: what its checks found, and what the laboratory has decided of it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from evidstat.app.folder.names import MODEL, REPORT
from evidstat.app.folder.records import (
    CASES,
    CHECKS,
    NOTES,
    REINSTATED,
    RETIRED,
    WITHDRAWN,
    Record,
    Records,
    number_of,
    read_once,
)
from evidstat.frozen.drift import CANNOT_TELL, DRIFTED, HOLDS
from evidstat.frozen.file.validation_entries import read_fingerprint
from evidstat.frozen.fingerprints import Fingerprint
from evidstat.report.files.folder import RESULTS

ENOUGH_SOURCES = 50  # to lift any drift


@dataclass(frozen=True)
class Standing:
    """Attributes
    ----------
    retirement, drift : The note that retired the model, and the check whose finding of a drift stands.
    is_own_drift : Whether that is a check of this model, and not of another from the same data.
    unreadable : The folders of checks that may be of this model, and cannot be read.
    cited : The check that its case reports cite.
    sources_to_lift : The effective sources that a check needs to lift the drift.
    """

    retirement: Record | None
    drift: Record | None
    is_own_drift: bool
    unreadable: Sequence[str]
    cited: Record | None
    sources_to_lift: int


@dataclass(frozen=True)
class ModelFile:
    """What the app needs of a model's file. `data` are figures that only the same data would give again."""

    transform: str | None
    fingerprints: Sequence[Fingerprint]
    data: frozenset[str]

    @classmethod
    def read(cls, path: Path) -> "ModelFile":
        document = json.loads(path.read_bytes())
        measured, provenance = document.get("measurements") or {}, document["provenance"]
        options, training = provenance.get("options") or {}, document["training"]
        figures = (measured.get("magnitudes") or {}).get("quantiles") or training["means"]
        data = {f"{x:.7g}" for x in np.ravel(figures)} | {str(sorted(training["counts"]))}
        files = sorted(
            file["sha256"] + file["name"].partition("#")[2] for file in provenance.get("files", ())
        )
        columns = measured.get("features") or document["columns"]
        by_file = (
            [str([files, columns, options.get("where"), options.get("sheet")])] if files else []
        )
        fingerprints = list(map(read_fingerprint, document.get("fingerprints") or ()))
        return cls(
            measured.get("transform"), fingerprints, frozenset([str(sorted(data)), *by_file])
        )

    def has_the_data_of(self, other: "ModelFile") -> bool:
        pairs = list(zip(self.fingerprints, other.fingerprints, strict=False))
        shares = (max(a.share_of(b.hashes), b.share_of(a.hashes)) for a, b in pairs)
        return bool(self.data & other.data) or any(share >= 0.5 for share in shares)


class Standings:
    """Those of a folder's models, as its records are now."""

    def __init__(self, records: Records) -> None:
        self._records = records
        self._known: dict[str, Standing] = {}

    def of(self, record: Record) -> Standing:
        """That of the model which a record is, made or used."""
        sha256 = self._records.sha256_of(record)
        if sha256 not in self._known:
            self._known[sha256] = self._standing(sha256, self.file_of(record))
        return self._known[sha256]

    def parts_of(self, record: Record) -> list[Record]:
        """The reports that an answer to the court's question took in."""
        origins = record.summary.get("parts", ())
        return (
            [case for case in self._records.of_kind(CASES) if case.origin in origins]
            if origins
            else []
        )

    def later_drift(self, record: Record) -> Record | None:
        """A check that has since found a drift of a model that a case's report rests on."""
        drifts = (self.of(each).drift for each in self.parts_of(record) or [record])
        return next(
            (drift for drift in drifts if drift and str(drift.made) >= str(record.made)), None
        )

    def file_of(self, record: Record) -> ModelFile | None:
        return read_once(self._records.path(record) / MODEL, ModelFile.read)

    def withdrawal_of(self, subject: str) -> Record | None:
        return self._withdrawals.get(subject)

    def _standing(self, sha256: str, file: ModelFile | None) -> Standing:
        sha256_of = self._records.sha256_of
        own = [check for check in self._checks if sha256_of(check) == sha256]
        drifts = []
        for check in (check for check in self._checks if verdict_of(check) == DRIFTED):
            other = self.file_of(check)
            if check in own or (file and other and file.has_the_data_of(other)):
                later = (c for c in self._checks if sha256_of(c) in (sha256, sha256_of(check)))
                if not any(self._lifts(each, check) for each in later):
                    drifts.append(check)
        drift = next((check for check in drifts if check in own), next(iter(drifts), None))
        telling = [check for check in own if verdict_of(check) != CANNOT_TELL]
        decisions = [
            n for n in self._records.notes_on(sha256) if n.summary["act"] in (RETIRED, REINSTATED)
        ]
        return Standing(
            decisions[0] if decisions and decisions[0].summary["act"] == RETIRED else None,
            drift,
            drift in own,
            [id for id, model in self._unreadable.items() if model in (sha256, "")],
            drift if drift in own else next(iter(telling or own), None),
            max(map(self._sources_to_lift, drifts), default=0),
        )

    def _lifts(self, check: Record, drift: Record) -> bool:
        """A check of an earlier release does not say what it covered, so it lifts nothing."""
        coverage, drifted_in = check.summary.get("coverage"), drift.summary.get("coverage")
        if not (coverage and verdict_of(check) == HOLDS and check.summary["passed"]):
            return False
        for column, missing in coverage["missing_levels"].items():
            known = drifted_in and drifted_in["levels"].get(column)
            if set(missing) & set(known or missing):
                return False
        is_later = number_of(check.id) > number_of(drift.id)
        return is_later and coverage["sources"] >= self._sources_to_lift(drift)

    def _sources_to_lift(self, drift: Record) -> int:
        found = (
            drift.summary.get("coverage", {}).get("sources") or self._results(drift.id)["sources"]
        )
        return min(found or ENOUGH_SOURCES, ENOUGH_SOURCES)

    def _results(self, id: str) -> Any:
        return read_once(self._records.root / CHECKS / id / REPORT / RESULTS, _check_results)

    @cached_property
    def _withdrawals(self) -> dict[str, Record]:
        notes = (note for note in self._records.of_kind(NOTES) if note.summary["act"] == WITHDRAWN)
        return {note.summary["subject"]: note for note in notes}

    @cached_property
    def _every_check(self) -> list[Record]:
        return [
            check for check in self._records.of_kind(CHECKS) if not self.withdrawal_of(check.origin)
        ]

    @cached_property
    def _checks(self) -> list[Record]:
        """Those that count, with the newest first."""
        return [check for check in self._every_check if self._results(check.id)]

    @cached_property
    def _unreadable(self) -> dict[str, str]:
        """For each such folder, the hash of its model, or nothing if that is lost too."""
        folders = [name for name in self._records.unreadable() if name.startswith(f"{CHECKS}/")]
        folders += [
            f"{CHECKS}/{check.id}" for check in self._every_check if check not in self._checks
        ]
        root = self._records.root
        return {
            folder: self._records.sha256_in(root / folder)
            if read_once(root / folder / MODEL, ModelFile.read)
            else ""
            for folder in folders
            if not self.withdrawal_of(folder)
        }


def verdict_of(check: Record) -> str:
    """A check of an earlier release has only whether it `drifted`."""
    summary = check.summary
    holds = summary["drifted"] is False and summary.get("within_scope", True)
    return DRIFTED if summary["drifted"] else HOLDS if holds else CANNOT_TELL


def _check_results(path: Path) -> dict[str, Any]:
    results = json.loads(path.read_bytes())
    return {"drift": results["drift"], "sources": results["input"].get("effective_sources")}
