"""Reading a file of TOML that a person typed."""

import tomllib
from pathlib import Path
from typing import Any

from evidstat.core.errors import InputError
from evidstat.io.formats.stored import unreadable
from evidstat.io.formats.text import encoding_of
from evidstat.io.reading import FilePath

_MOST_BYTES = 1 << 20


def read_toml(path: FilePath, what: str, example: str, option: str) -> dict[str, Any]:
    """It should be `what` an `option` takes, and like the file that ``evidstat example`` so names."""
    try:
        with Path(path).open("rb") as stream:
            content = stream.read(_MOST_BYTES + 1)
    except OSError as error:
        raise unreadable(str(path), error) from None
    if len(content) > _MOST_BYTES:
        raise InputError(f"{path} is far too large for {what}.", "Check its name.", option=option)
    try:
        return tomllib.loads(content.decode(encoding_of(content)).removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f'{path} is not TOML: {error}. Write each entry as name = "text", with straight '
            f"quotes. `evidstat example {example}` writes a file to start from."
        ) from None
