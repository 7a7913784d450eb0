"""The model file as a checked JSON document. See docs/model-format.md."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError
from evidstat.core.strict_json import json_text, strict
from evidstat.io.formats.stored import unreadable
from evidstat.io.limits import Limits
from evidstat.io.reading import FilePath
from evidstat.io.writing import write_atomically

FORMAT = "evidstat-model"
VERSION = 4
_NEW_IN_VERSION = {2: ("elub_matrix_log10", "about", "held_out", "refits"), 3: ("scope",)}
_START_BYTES = 1 << 20
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RuntimeError)

Document = dict[str, Any]


def write_document(entries: Document, path: FilePath, force: bool) -> str:
    """Write the entries, with the format's name and version and a checksum. Returns the file's hash."""
    try:
        document = strict({"format": FORMAT, "format_version": VERSION} | entries)
        text = json_text(document | {"sha256": checksum(document)})
    except TypeError as error:
        cause = f"Classes and column names must be text or numbers to be saved: {error}"
        raise InputError(cause) from None
    content = f"{text}\n".encode()
    write_atomically(Path(path), content, force)
    return hashlib.sha256(content).hexdigest()


def is_model_file(path: FilePath) -> bool:
    """Whether a plain file claims to be a model. `read_document` checks the claim."""
    if not Path(path).is_file():
        return False
    try:
        with Path(path).open("rb") as stream:
            start = stream.read(_START_BYTES)
    except OSError as error:
        raise unreadable(str(path), error) from None
    return re.search(rf'"format"\s*:\s*"{FORMAT}"'.encode(), start) is not None


def read_document(path: FilePath, limits: Limits) -> tuple[Document, str]:
    """The entries of a file whose format, version and checksum are right, and the file's hash.

    Each version only adds entries, so those that an older file lacks are None.
    """
    try:
        with Path(path).open("rb") as stream:
            content = stream.read(limits.model_bytes + 1)
    except OSError as error:
        raise unreadable(str(path), error) from None
    limits.check("model_bytes", len(content), f"{path} is larger than any model should be")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        cause = f"{path} is not a saved model, or is damaged: it is not JSON ({error})."
        raise InputError(cause) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        cause = f"{path} is not a saved model. Make one with `evidstat calibrate --save`."
        raise InputError(cause, option="model")
    version = document.get("format_version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{path} has format version {version}, which is newer than this evidstat's {VERSION}. "
            "Upgrade evidstat."
        )
    with damage_reported(path):
        if version not in range(1, VERSION + 1) or document.pop("sha256") != checksum(document):
            raise ValueError("its contents do not match its checksum")
    later = [keys for new, keys in _NEW_IN_VERSION.items() if document["format_version"] < new]
    lacking = {key: None for keys in later for key in keys}
    return document | lacking, hashlib.sha256(content).hexdigest()


@contextmanager
def damage_reported(path: FilePath) -> Iterator[None]:
    """Turn any failure to make sense of a document into an error that names its file."""
    try:
        with np.errstate(all="ignore"):
            yield
    except _DAMAGE as error:
        text = error.message if isinstance(error, InputError) else str(error)
        cause = f"it lacks {text}" if isinstance(error, KeyError) else text.rstrip(".")
        cure = "Restore it, or save the model again."
        raise InputError(f"{path} is damaged: {cause}.", cure) from None


def checksum(document: Document) -> str:
    text = json.dumps(document, sort_keys=True, allow_nan=False)
    return hashlib.sha256(text.encode()).hexdigest()


def finite(values: Any, shape: tuple[int, ...], what: str) -> FloatArray:
    """An entry as an array, which must have this shape and hold only finite numbers."""
    array = np.array(values, dtype=float)
    expect(array.shape == shape and bool(np.isfinite(array).all()), what)
    return array


def expect(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} cannot be right")
