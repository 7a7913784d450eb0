"""What a model carries once it has been validated and frozen."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Casework:
    """The bounds on a two-class model's LRs, its held-out figures, and where it came from.

    With bounds, the first of the model's classes is the numerator; `target` names it if the labels or
    the user chose it, and is None if the alphabet did. `alpha` is the error rate of an
    ordinal model's sets.
    """

    target: str | None = None
    elub_log10: tuple[float, float] | None = None
    alpha: float | None = None
    validation: dict[str, Any] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)
