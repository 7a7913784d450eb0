"""The jobs on a finished record: its report in another format, and its verification."""

import json
import zipfile
from pathlib import Path

import evidstat
from evidstat.app.folder.names import BUNDLE, CASE_FILE
from evidstat.report.formats.documents import rendered
from evidstat.report.formats.word import read_template
from evidstat.workflows.bundle.manifest import REPORTS, RESULTS
from evidstat.workflows.bundle.recomputing import differences


def template(path: str, prefix: str) -> None:
    read_template(path)


def document(outline: str, stamp: str, template: str | None, out: str) -> None:
    stamped = json.loads(Path(outline).read_bytes()) | {"stamp": stamp}
    Path(out).write_bytes(rendered(stamped, Path(out).suffix[1:], template))


def faults_of(prefix: str, sha256: str) -> list[str]:
    """The bundle must be the one that was recorded, and verify; and the record's own files agree with it."""
    folder = Path(prefix)
    result = evidstat.verify(folder / BUNDLE)
    if result.sha256 != sha256 or result.faults:
        return result.faults or [f"{BUNDLE} is not the one that was made with this report."]
    with zipfile.ZipFile(folder / BUNDLE) as archive:
        stated = json.loads(archive.read(RESULTS))
        reports = {
            name: archive.read(name)
            for name in archive.namelist()
            if name.startswith(f"{REPORTS}/")
        }
    changed = [
        f"{name} has been changed."
        for name, content in reports.items()
        if not ((folder / name).is_file() and (folder / name).read_bytes() == content)
    ]
    weighed = evidstat.weigh(folder / CASE_FILE)
    page = b"".join(reports.values()).decode(errors="replace")
    for case in (each.result.case for each in weighed.opinion.examinations if each.result):
        files = filter(None, [case.model_file, *case.files])
        changed += [
            f"{file.name} has been changed." for file in files if str(file.sha256) not in page
        ]
    return [
        *changed,
        *(f"From the record's files, {x}" for x in differences(stated, weighed.to_dict())),
    ]
