"""JSON that any parser accepts, though the figures may be infinite or undefined."""

import json
import math
from typing import Any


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
