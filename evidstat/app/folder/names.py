"""Names of files and folders that are safe on any system, made from what people give."""

import re
import unicodedata
from collections.abc import Collection
from datetime import datetime
from itertools import count
from pathlib import PurePosixPath

from evidstat.io.writing import storable

# What a record holds beside its inputs.
RECORD, MODEL, WORDING, CHECK = "record.json", "model.json", "wording.toml", "check.json"
REPORT, TABLES, WEIGHED, REPEATED = "report", "tables", "weighed.csv", "repeated"
CASE_FILE, BUNDLE, OUTLINE = "case.toml", "bundle.zip", "outline.json"
_OURS = {
    RECORD,
    MODEL,
    WORDING,
    CHECK,
    REPORT,
    TABLES,
    WEIGHED,
    REPEATED,
    CASE_FILE,
    BUNDLE,
    OUTLINE,
}

_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*#$%!=`]')  # in a path, or on a command line
_DEVICE = re.compile(r"(con|prn|aux|nul|com.|lpt.) *(\.|$)", re.I)  # of Windows
_MOST_BYTES = 80


def file_name(given: str, taken: Collection[str] = ()) -> str:
    """A name like the one given, which is no path, and differs from those taken even but for its case.

    >>> file_name("../up/scores.csv"), file_name("Model.json"), file_name("-a#b.csv", ["A_b.csv"])
    ('scores.csv', 'Model (2).json', 'a_b (2).csv')
    """
    name = storable(unicodedata.normalize("NFC", re.split(r"[/\\]", given)[-1]))
    path = PurePosixPath(_UNSAFE.sub("_", name).lstrip(".- ").rstrip(". ") or "data")
    stem, suffix = _cut(path.stem, _MOST_BYTES), _cut(path.suffix, 12)
    stem = f"_{stem}" if _DEVICE.match(stem) else stem
    used = {other.casefold() for other in (*taken, *_OURS)}
    names = (f"{stem} ({number}){suffix}" if number > 1 else stem + suffix for number in count(1))
    return next(name for name in names if name.casefold() not in used)


def slug(title: str) -> str:
    """The words of a title, for the name of a folder.

    >>> slug("Case 17/2026: ../coat")
    'Case-17-2026-coat'
    """
    return _cut(re.sub(r"\W+", "-", storable(title)), 40).strip("-")


def when(made: object) -> str:
    """A record's time in this computer's zone, or as it stands if it is none."""
    try:
        return f"{datetime.fromisoformat(str(made)).astimezone():%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError, OSError):
        return str(made)


def same_name(first: str, second: str) -> bool:
    """Whether two names differ at most in their case and their spacing."""
    return first.casefold().split() == second.casefold().split()


def _cut(text: str, most_bytes: int) -> str:
    return text.encode(errors="ignore")[:most_bytes].decode(errors="ignore").rstrip(". ")
