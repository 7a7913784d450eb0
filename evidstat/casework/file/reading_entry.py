"""The entry of a model file that says how its validation's scores were read."""

from evidstat.casework.file.document import Document, expect
from evidstat.io.reading import Origin, SavedReading
from evidstat.metrics.campaigns import CAMPAIGNS


def from_entry(entry: Document | None) -> SavedReading:
    if entry is None:
        return SavedReading()
    expect(entry["failures"] in (None, "drop", "reject"), "the failures")
    origins = {
        name: Origin(str(column), str(form)) for name, (column, form) in entry["origins"].items()
    }
    layout = None if entry["layout"] is None else str(entry["layout"])
    failure, preset = tuple(map(str, entry["failure"])), entry.get("preset")
    expect(preset is None or str(preset) in CAMPAIGNS, "the preset")
    return SavedReading(failure, entry["failures"], layout, origins, preset)
