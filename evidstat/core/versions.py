"""The versions that every report and saved model records."""

import platform
from contextlib import suppress
from importlib import metadata

from evidstat import __version__

_LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow", "scikit-learn", "torch", "zuko")


def versions() -> dict[str, str]:
    """The versions of the code that can change a number."""
    found = {"evidstat": __version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found
