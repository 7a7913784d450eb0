"""Findings that share an item or a row are not independent, whatever reason is given."""

import os
from collections.abc import Hashable, Iterator, Mapping, Sequence

from evidstat.case.items import LEAST_VALUES_NOT_TO_TIE
from evidstat.case.lifts import Activity
from evidstat.case.opinion import Examination
from evidstat.core.errors import quoted
from evidstat.io.reading import short_name
from evidstat.workflows.weigh.case_file import FindingEntry


def refuse_shared_items(
    findings: Sequence[FindingEntry], examinations: Sequence[Examination]
) -> None:
    earlier: dict[Hashable, FindingEntry] = {}
    for finding, examination in zip(findings, examinations, strict=True):
        for mark, what in _marks(finding, examination):
            if (other := earlier.setdefault(mark, finding)) is not finding:
                raise finding.entry.error(
                    f"it shares {what} with the finding {quoted(other.name)}, so they are not independent.",
                    "Make them one finding: one person's garments are one set of fragments, and combine "
                    "joins scores. If they are really different items, name them differently.",
                )


def control_names(finding: FindingEntry) -> list[str]:
    """Those of a finding whose controls are not read."""
    controls = finding.options.get("control", [])
    if isinstance(controls, Mapping):
        return list(controls)
    each = controls if isinstance(controls, list) else [controls]
    return [short_name(path) for path in each if isinstance(path, str | os.PathLike)]


def _marks(finding: FindingEntry, examination: Examination) -> Iterator[tuple[Hashable, str]]:
    """Whatever only one finding may have, each with its name for an error."""
    names = [each.text() for each in finding.entry["items"].each()]
    if isinstance(examination.lift, Activity):
        names += [name for alike in examination.lift.controls for name in alike]
    if examination.stated:
        yield (examination.stated_by, examination.stated.log10_lr), "its LR and the report of that"
    if examination.result:
        case = examination.result.case
        model = case.comparisons.model
        for used in case.used:
            names += used.items
            for line in used.lines:
                yield (used.sha256, used.part, line), f"a row of {used.name}"
            for source in used.sources:
                yield (model.sha256, source), f"the model and the source {quoted(source)}"
        for item in (item for pair in case.comparisons.pairs for item in pair.items):
            names.append(item.id)
            values = item.measured.values
            for row in (
                values.tolist() if values.shape[1] >= LEAST_VALUES_NOT_TO_TIE else [values.ravel()]
            ):
                yield tuple(row), f"the measurements of {quoted(item.name)}"
    yield from ((name.casefold(), f"the item {quoted(name)}") for name in names)
