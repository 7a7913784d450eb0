"""The manifest: what made a bundle, and the hash of each of its files. It also holds its own hash."""

import hashlib
import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from evidstat.core.provenance import versions

FORMAT, VERSION = "evidstat-bundle", 1
MANIFEST, CASE_FILE, RESULTS, REPORTS = "manifest.json", "case.toml", "results.json", "report"
_OWN_HASH = re.compile(rb'(?<="manifest_sha256": ")[0-9a-f]{64}')
_BLANK = "0" * 64


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def manifest_of(files: Mapping[str, bytes], extracts: Mapping[str, Any]) -> bytes:
    """`extracts` says which files are only some rows of another, and of which."""
    entries = {
        "format": FORMAT,
        "version": VERSION,
        "manifest_sha256": _BLANK,
        "made": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": versions(),
        "files": {name: sha256(content) for name, content in files.items()},
        "extracts": extracts,
    }
    blank = json.dumps(entries, indent=2).encode() + b"\n"
    return _OWN_HASH.sub(sha256(blank).encode(), blank, 1)


def is_unchanged(manifest: bytes) -> bool:
    """Its own hash is that of its bytes with zeros in that place."""
    stated = _OWN_HASH.search(manifest)
    return bool(
        stated and stated[0].decode() == sha256(_OWN_HASH.sub(_BLANK.encode(), manifest, 1))
    )
