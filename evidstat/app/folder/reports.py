"""The reports of cases. A case may have several, and each has its own versions."""

from evidstat.app.folder.names import REPORT, same_name
from evidstat.app.folder.records import CASES, Record, Records


def report_of(record: Record) -> str:
    """What its versions share. In an earlier release, that was the case's id."""
    return record.report or " ".join(["id", *record.title.casefold().split()])


def versions_of(records: Records, record: Record) -> list[Record]:
    """The newest first."""
    return [other for other in records.of_kind(CASES) if report_of(other) == report_of(record)]


def latest_versions(records: Records) -> list[list[Record]]:
    """The versions of each report, with the one that was last changed first."""
    reports: dict[str, list[Record]] = {}
    for record in records.of_kind(CASES):
        reports.setdefault(report_of(record), []).append(record)
    return list(reports.values())


def other_reports(records: Records, record: Record) -> list[Record]:
    """The latest version of each other report of its case."""
    latest = (versions[0] for versions in latest_versions(records))
    return [
        r for r in latest if same_name(r.title, record.title) and report_of(r) != report_of(record)
    ]


def has_id(records: Records, record: Record, sought: str) -> bool:
    """By its id or, since a record of an earlier release may hold several cases, by the name of a report."""
    names = [record.title]
    if not record.report and record.summary.get("results", 1) > 1:
        names += [
            path.stem.removeprefix("case-")
            for path in (records.path(record) / REPORT).glob("*.html")
        ]
    return any(_plain(sought) in _plain(name) for name in names)


def _plain(id: str) -> str:
    return "".join(filter(str.isalnum, id.casefold()))
