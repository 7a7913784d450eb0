"""`verify`: whether a bundle is as it was made, and gives the results that it states."""

import html
import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from evidstat.core.errors import InputError, quoted
from evidstat.io.formats.stored import DAMAGE, unreadable
from evidstat.io.limits import Limits
from evidstat.results.opinion import VerifyResult
from evidstat.workflows.bundle.manifest import (
    FORMAT,
    MANIFEST,
    REPORTS,
    RESULTS,
    VERSION,
    is_unchanged,
    sha256,
)
from evidstat.workflows.bundle.recomputing import differences, recomputed
from evidstat.workflows.options import VerifyOptions
from evidstat.workflows.steps.command import command

_MOST_FILES = 10_000
_MALFORMED = ValueError, KeyError, TypeError, AttributeError, RecursionError


@command(VerifyOptions)
def verify(options: VerifyOptions) -> VerifyResult:
    """Check the hashes of a bundle's files, and recompute every result that it states.

    Nothing in the bundle is run, and only a scratch folder is written to.

    {parameters}

    Returns
    -------
    VerifyResult
        It has `passed`, the `faults` that were found, and the version that it was `made_with`.
    """
    name, limits = str(options.bundle), Limits.from_mapping(options.limits)
    content = _read(Path(options.bundle), limits)
    files, faults = _members(name, content, limits)
    manifest = _manifest(name, files)
    faults += _changed_files(files, manifest.get("files", {}))
    conclusion = ""
    inputs = {k: v for k, v in files.items() if k != MANIFEST and not k.startswith(f"{REPORTS}/")}
    try:
        computed = recomputed(inputs, limits)
        conclusion = str(computed.summary(notes=False))
        faults += _other_results(files, computed.to_dict())
    except InputError as error:
        faults.append(f"The case cannot be recomputed: {error.cause}")
    made_with = manifest.get("versions", {}).get("evidstat")
    return VerifyResult(
        Path(name).name,
        sha256(content),
        made_with,
        manifest.get("made"),
        len(files),
        conclusion,
        faults,
    )


def _read(path: Path, limits: Limits) -> bytes:
    if path.is_dir():
        raise _not_a_bundle(str(path), "it is a folder")
    try:
        size = path.stat().st_size
        limits.check_size(str(path), size, size)
        return path.read_bytes()
    except OSError as error:
        raise unreadable(str(path), error) from None


def _members(name: str, content: bytes, limits: Limits) -> tuple[dict[str, bytes], list[str]]:
    """The files, and what is wrong with any that cannot be read. No member gives more than it declares."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except DAMAGE:
        raise _not_a_bundle(name, "it is not a whole zip file") from None
    members = [member for member in archive.infolist() if not member.is_dir()]
    if len(members) > _MOST_FILES:
        raise _not_a_bundle(name, f"it holds {len(members)} files")
    limits.check_size(name, len(content), sum(member.file_size for member in members))
    # A bundle that was unpacked and zipped again often lies in one folder.
    tops = [m.filename.removesuffix(MANIFEST) for m in members if Path(m.filename).name == MANIFEST]
    top = min(tops, key=len, default="")
    uses = Counter(member.filename for member in members)
    files, faults = (
        {},
        [f"{quoted(path)} is in it twice." for path, count in uses.items() if count > 1],
    )
    for member in members:
        try:
            files[member.filename.removeprefix(top)] = archive.read(member)
        except DAMAGE:
            faults.append(f"{quoted(member.filename)} is damaged.")
    if not tops:
        raise _not_a_bundle(name, f"it has no {MANIFEST}")
    return files, faults


def _manifest(name: str, files: Mapping[str, bytes]) -> dict[str, Any]:
    """It is empty if it has been damaged past reading."""
    try:
        manifest = json.loads(files[MANIFEST])
        kind, version = manifest["format"], manifest["version"]
        if is_unchanged(files[MANIFEST]) and (kind, version) != (FORMAT, VERSION):
            cause = f"{name} is of the format {quoted(kind)}, version {quoted(version)}."
            raise InputError(cause, "Upgrade evidstat.", option="bundle")
        hashes = {str(path): str(digest) for path, digest in manifest["files"].items()}
        made_with = {"evidstat": str(manifest["versions"]["evidstat"])}
        return {"files": hashes, "versions": made_with, "made": str(manifest["made"])}
    except InputError:
        raise
    except _MALFORMED:
        return {}


def _changed_files(files: Mapping[str, bytes], hashes: Mapping[str, str]) -> Iterator[str]:
    if not (hashes and is_unchanged(files[MANIFEST])):
        yield f"{quoted(MANIFEST)} has been changed."
    for name in sorted({*files, *hashes} - {MANIFEST}) if hashes else ():
        if name not in files:
            yield f"{quoted(name, 200)} is missing."
        elif name not in hashes:
            yield f"{quoted(name, 200)} has been added."
        elif sha256(files[name]) != hashes[name]:
            yield f"{quoted(name, 200)} has been changed."


def _other_results(files: Mapping[str, bytes], computed: dict[str, Any]) -> list[str]:
    """Each figure must be the recomputed one. Its sentence must hold it, and the report that sentence."""
    pages = [name for name in files if re.fullmatch(rf"{REPORTS}/[^/]+\.html", name)]
    markup = b"".join(files[name] for name in pages).decode(errors="replace")
    text = " ".join(html.unescape(re.sub(r"<[^<>]*>", " ", markup)).split())
    try:
        stated = json.loads(files[RESULTS])
        faults = [f"In {RESULTS}, {fault}" for fault in differences(stated, computed)]
        for result in stated["conclusion"]:
            sentence = " ".join(result["statement"].split())
            if sentence not in text or (
                result["times"] not in (None, "1") and result["times"] not in sentence
            ):
                faults.append(f"The report does not state this result: {sentence}")
        if len(stated["conclusion"]) != len(computed["conclusion"]):
            raise KeyError
    except _MALFORMED:
        return [f"{quoted(RESULTS)} does not hold the case's results."]
    return faults


def _not_a_bundle(name: str, why: str) -> InputError:
    cure = "Name the zip file that `evidstat weigh` or `evidstat apply` wrote."
    return InputError(f"{name} is not a bundle: {why}.", cure, option="bundle")
