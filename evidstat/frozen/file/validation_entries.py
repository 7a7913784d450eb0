"""A model's validation as entries of its file, and back: its figures, its trials and its refits."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from evidstat.core.doubts import Overruled
from evidstat.core.notices import Notice
from evidstat.evidence import evidence_of_ratios
from evidstat.frozen.file.document import Document, expect, finite
from evidstat.frozen.file.estimator_entries import parameter_entries, with_parameters
from evidstat.frozen.fingerprints import Fingerprint
from evidstat.frozen.refits import LEAST_UNITS, REFITS, Refits
from evidstat.frozen.validation_record import (
    MOST_TRIALS_A_CLASS,
    Cost,
    MetCondition,
    MetLevel,
    MixedCases,
    ValidationRecord,
    as_number,
)
from evidstat.models.base import EvidenceModel
from evidstat.models.counts import Counts
from evidstat.validation.assessment import Assessment
from evidstat.validation.criteria import Verdict
from evidstat.validation.misleading import Misled
from evidstat.validation.questions.bands import Band
from evidstat.validation.totals import Sample


def validation_entry(
    assessment: Assessment,
    trials: Mapping[str, Any],
    verdicts: Iterable[Verdict],
    notices: Sequence[Notice],
    overruled: Iterable[Overruled],
) -> Document:
    """The record that `read_record` reads. `trials` has its design and its sizes."""
    figures = assessment.to_dict()
    warnings = [notice for notice in notices if notice.level == "warning"]
    return {
        **trials,
        **assessment.performance.to_dict(),
        "issued": figures["issued"],
        **{key: figures[key] for key in ("misleading", "pair", "bands")},
        **{
            key: figures[key]
            for key in ("by_replicates", "fragments", "one_recovered_row")
            if key in figures
        },
        "bits_lost": assessment.calibration.bits_lost,
        "requirements": [asdict(verdict) for verdict in verdicts],
        "warnings": [notice.text for notice in warnings],
        "notices": [{"code": notice.code, "finding": notice.finding} for notice in warnings],
        "despite": list(map(asdict, overruled)),
    }


def read_record(entry: Document) -> ValidationRecord | None:
    """There are none for a model that was not validated, or that is of ordered classes."""
    if "cllr" not in entry:
        return None
    issued, notices = entry.get("issued"), entry.get("notices")
    if notices is None:
        notices = [{"code": "", "finding": text} for text in entry["warnings"]]
    return ValidationRecord(
        counts={str(name): int(count) for name, count in entry["counts"].items()},
        sources=entry["sources"] and int(entry["sources"]),
        effective_sources=entry.get("effective_sources") and int(entry["effective_sources"]),
        sources_by_column={str(k): int(n) for k, n in entry.get("sources_by_column", {}).items()},
        one_source_class=entry.get("one_source_class") and str(entry["one_source_class"]),
        worst_log10=as_number((issued or {}).get("worst_misleading_log10")),
        bounds_count="sources" if issued and issued.get("bounds_count") == "sources" else "trials",
        design=[str(line) for line in entry["design"]],
        unbounded=Cost.read(entry),
        issued=Cost.read(issued) if issued else None,
        share_bounded=as_number(issued["share_bounded"] if issued else None),
        cllr_min=as_number(entry.get("cllr_min")),
        eer=as_number(entry.get("eer")),
        bits_lost=as_number(entry.get("bits_lost", entry.get("cllr_cal"))),
        misled={str(row["class"]): _misled(row) for row in entry.get("misleading", ())},
        verdicts=[
            Verdict(str(row["criterion"]), "", as_number(row["value"]), bool(row["passed"]))
            for row in entry["requirements"]
        ],
        warnings=[(str(notice["code"]), str(notice["finding"])) for notice in notices],
        overruled=[
            Overruled(str(row["code"]), str(row["finding"]), str(row["reason"]))
            for row in entry.get("despite", ())
        ],
        by_replicates={_design(row): Cost.read(row) for row in entry.get("by_replicates", ())},
        mixed_cases=_mixed_cases(entry.get("fragments")),
        one_row=_mixed_cases(entry.get("one_recovered_row")),
        conditions=[_condition(row) for row in entry.get("conditions_met", ())],
        pair=[str(name) for name in entry.get("pair", ())],
        bands=[_band(row) for row in entry.get("bands", ())],
        issued_bands=[_band(row) for row in (issued or {}).get("bands", ())],
    )


def trials_entry(sample: Sample) -> Document:
    return {"counts": sample.counts, "log_ratios": sample.evidence.log_ratios.ravel().round(4)}


def read_trials(entry: Document, classes: list[object]) -> Sample:
    counts = finite(entry["counts"], (len(classes),), "the held-out trials").astype(int)
    expect(counts.min() > 0 and counts.max() <= MOST_TRIALS_A_CLASS, "the held-out trials")
    size = counts.sum() * (len(classes) - 1)
    ratios = finite(entry["log_ratios"], (size,), "the held-out trials").reshape(counts.sum(), -1)
    return Sample(evidence_of_ratios(ratios, classes), np.repeat(range(len(classes)), counts))


def fingerprint_entry(fingerprint: Fingerprint) -> Document:
    return asdict(fingerprint) | {
        "hashes": "".join(f"{x:010x}" for x in fingerprint.hashes.tolist())
    }


def read_fingerprint(entry: Document) -> Fingerprint:
    text = entry["hashes"]
    hashes = np.array(
        [int(text[start : start + 10], 16) for start in range(0, len(text), 10)], np.int64
    )
    return Fingerprint(
        hashes, int(entry["limit"]), float(finite(entry["chance"], (), "the fingerprints"))
    )


def refits_entry(refits: Refits) -> Document:
    saved = (estimator for estimator in refits.estimators if not isinstance(estimator, Counts))
    parameters = [parameter_entries(estimator) for estimator in saved]
    return {"units": refits.units, "lack": refits.lack, "parameters": parameters}


def read_refits(entry: Document, model: EvidenceModel) -> Refits:
    estimators = [with_parameters(model, parameters) for parameters in entry["parameters"]]
    if isinstance(model, Counts) and not entry["lack"]:
        estimators = list(model.redrawn(REFITS))
    expect(not estimators or min(len(estimators), entry["units"]) >= LEAST_UNITS, "the refits")
    return Refits(estimators, int(entry["units"]), str(entry["lack"]))


def _mixed_cases(entry: Document | None) -> MixedCases | None:
    if entry is None:
        return None
    sizes = int(entry["most_sources"]), int(entry["most_fragments"])
    misled = {str(row["class"]): _misled(row) for row in entry["misleading"]}
    return MixedCases(*sizes, Cost.read(entry["issued"]), misled)


def _condition(entry: Document) -> MetCondition:
    levels = [
        MetLevel(
            str(level["name"]),
            Cost.read(level) if "cllr" in level else None,
            {str(row["class"]): _misled(row) for row in level.get("misleading", ())},
        )
        for level in entry["levels"]
    ]
    expect(bool(levels), "the conditions")
    return MetCondition(str(entry["column"]), levels, bool(entry["differ"]))


def _band(entry: Document) -> Band:
    low, high = map(as_number, entry["ci"])
    least = float(entry["low"])
    greatest = float(entry["high"])
    expect(0 <= least < greatest and not least < 1 < greatest, "the bands")
    counts = int(entry["targets"]), int(entry["nontargets"])
    return Band(least, greatest, *counts, as_number(entry["observed_log10"]), (low, high))


def _design(entry: Document) -> tuple[int, int]:
    control, recovered = entry["replicates"].split(":")
    return int(control), int(recovered)


def _misled(entry: Document) -> Misled:
    low, high = map(as_number, entry["ci"])
    share = float(entry["weighted_share"]) if "weighted_share" in entry else None
    return Misled(
        str(entry["class"]), int(entry["count"]), int(entry["trials"]), (low, high), share
    )
