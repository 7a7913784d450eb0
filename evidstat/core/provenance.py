"""What every report and saved model records of its origin: files' hashes, and libraries' versions."""

import platform
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata

from evidstat import __version__

_LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow", "scikit-learn", "torch", "zuko")


@dataclass(frozen=True)
class HashedFile:
    """A file's name and hash. A model that was given as an estimator may have no hash."""

    name: str
    sha256: str | None

    def __str__(self) -> str:
        return f"{self.name}, SHA-256 {self.sha256}" if self.sha256 else self.name


def versions() -> dict[str, str]:
    """The versions of the code that can change a number."""
    by_name = {"evidstat": __version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            by_name[name] = metadata.version(name)
    return by_name
