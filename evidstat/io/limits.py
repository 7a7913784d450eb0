"""The limits on the size of an input."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import NoReturn

from evidstat.core.errors import InputError, Place, listed, quoted

_MIB = 1 << 20
NUMBER_BYTES, TEXT_BYTES = 8, 64  # what a cell counts for, beside the length of any text


@dataclass(frozen=True)
class Limits:
    """Bounds far above real use, which turn a wrong or hostile file into a quick refusal."""

    classes: int = 1000
    categories: int = 100  # of one score
    columns: int = 10_000
    line_bytes: int = 16 * _MIB
    file_bytes: int = 4096 * _MIB
    expansion: int = 100  # of a compressed file, once it has given 32 MiB
    model_bytes: int = 256 * _MIB
    counted_trials: int = 50_000_000
    case_reports: int = 200
    fragments: int = 200  # of one recovered item
    item_pairs: int = 10_000
    comparisons: int = 200_000  # past this, `compare` samples those of different sources

    @classmethod
    def from_mapping(cls, changes: Mapping[str, int] | None) -> "Limits":
        names = [item.name for item in fields(cls)]
        for name, value in (changes or {}).items():
            if name not in names:
                cause = f"There is no limit {quoted(name)}. The limits are {listed(names)}."
                raise InputError(cause, option="limits")
            if not isinstance(value, int) or value < 1:
                cause = f"Limit {name} must be a whole number above 0; found {value!r}."
                raise InputError(cause, option="limits")
        return cls(**(changes or {}))

    def refuse(self, name: str, finding: str, place: Place | None = None) -> NoReturn:
        cause = f"{finding}, past the limit {name}={getattr(self, name)}."
        cure = f"If the file is right, raise it with `--limit {name}=N`."
        raise InputError(cause, cure, place, option="limits")

    def check(self, name: str, value: int, finding: str, place: Place | None = None) -> None:
        if value > getattr(self, name):
            self.refuse(name, finding, place)

    def check_size(self, file: str, stored: int, expanded: int) -> None:
        """Refuse a file that is too large once unpacked, or that expands too far beyond its stored size."""
        self.check("file_bytes", expanded, f"{file} holds at least {expanded} bytes")
        if expanded > max(32 * _MIB, self.expansion * stored):
            self.refuse("expansion", f"{file} expands {expanded // max(stored, 1)}-fold")


@dataclass
class SizeCounter:
    """The size that a file's contents will have once they are loaded. Each part is added before it is."""

    limits: Limits
    file: str
    stored: int
    total: int = 0

    def add(self, size: int) -> None:
        self.total += size
        self.limits.check_size(self.file, self.stored, self.total)
