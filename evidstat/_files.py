"""Writing: files that appear whole or not at all, strict JSON, and CSV that cannot run formulas."""

import json
import math
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evidstat import __version__
from evidstat.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow", "scikit-learn", "statsmodels", "torch", "zuko")
_FORMULA = re.compile(r"\s*[=@]|[\t\r]|\s*[+-](?!([\d.,]+([eE][+-]?\d+)?|inf)?\s*$)")


def check_writable(path: Path, force: bool) -> None:
    """Refuse, before any long work, a file that could not or must not be written."""
    with writing(path):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file.")
        if not force and os.path.lexists(path):
            raise _exists(path)
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        staged(folder / path.name, b"").unlink()


def write_atomically(path: Path, content: bytes, force: bool) -> None:
    """Write a whole file or none. Without `force`, a file that is there already stays."""
    check_writable(path, force)
    with writing(path):
        if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
            path.write_bytes(content)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary = staged(path, content)
        try:
            if not force:
                with suppress(PermissionError, NotImplementedError):  # no hard links here
                    os.link(temporary, path)
                    return
            temporary.replace(path)
        except FileExistsError:
            raise _exists(path) from None
        finally:
            temporary.unlink(missing_ok=True)


def staged(path: Path, content: bytes) -> Path:
    """A hidden file beside `path` that holds `content`, safely on the disk."""
    temporary = path.with_name(f".evidstat-{secrets.token_hex(6)}.tmp")
    try:
        with temporary.open("xb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise
    return temporary


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write into an error that names the place."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Choose another place, or fix this "
            "one."
        ) from None


def strict(value: Any) -> Any:
    """A value as strict JSON holds it: infinities as "inf" and "-inf", and NaN as null."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def json_text(value: Any) -> str:
    """Indented JSON of a `strict` value."""
    return json.dumps(value, indent=2, allow_nan=False)


def csv_text(frame: "pd.DataFrame") -> str:
    """CSV in which text that a spreadsheet would run as a formula starts with an apostrophe."""
    safe = frame.copy()
    for name, column in frame.items():
        if column.dtype.kind not in "biuf":
            safe[name] = column.map({text: _inert(text) for text in column.unique()})
    safe.columns = [_inert(name) for name in frame.columns]
    return safe.to_csv(index=False, lineterminator="\n")


def versions() -> dict[str, str]:
    """The versions of the code that can change a number."""
    import platform

    found = {"evidstat": __version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def _inert(text: object) -> object:
    return f"'{text}" if isinstance(text, str) and _FORMULA.match(text) else text


def _exists(path: Path) -> InputError:
    return InputError(f"{path} exists already. Choose another name, or pass --force to replace it.")
