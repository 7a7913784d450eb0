"""JSON Lines: an object for each trial, on a line of its own."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from evidstat.core.errors import InputError, Place, quoted
from evidstat.io.formats.text import Block
from evidstat.io.formats.typed import from_cells
from evidstat.io.limits import Limits
from evidstat.io.table import Table


def is_json(block: Block) -> bool:
    return re.match(rb'(\s*(#|//).*\n)*+\s*(\[\s*)?\{\s*"', block.text) is not None


def json_tables(blocks: Iterator[Block], file: str, limits: Limits) -> Iterator[Table]:
    """A table for each block, with a column for every key that has occurred so far."""
    names: dict[str, Any] = {}
    for block in blocks:
        numbered = enumerate(block.text.split(b"\n"), block.line)
        lines = {n: text for n, text in numbered if text.strip()}
        trials = (n for n, text in lines.items() if not text.lstrip().startswith((b"#", b"//")))
        records = {line: _record(lines[line], file, line) for line in trials}
        for record in records.values():
            names |= record
        limits.check("columns", len(names), f"{file} has at least {len(names)} keys")
        numbers = np.array(list(records), dtype=np.int64)
        columns = [
            from_cells([record.get(name) for record in records.values()], file, numbers, "line")
            for name in names
        ]
        comments = len(lines) - len(records)
        yield replace(
            Table.named(file, list(names), columns, comments, form="json"), stored=(records,)
        )


def object_without_repeats(file: str, line: int | None = None) -> Callable[[Any], dict[str, Any]]:
    """A hook for ``json.loads``, which would keep only the last of two values with one name."""

    def as_dict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(values := dict(pairs)) < len(pairs):
            name = Counter(name for name, _ in pairs).most_common(1)[0][0]
            cause = f"an object has the name {quoted(name)} twice."
            raise InputError(cause, "Give each value a name of its own.", Place(file, line))
        return values

    return as_dict


def _record(text: bytes, file: str, line: int) -> dict[str, Any]:
    try:
        record = json.loads(text, object_pairs_hook=object_without_repeats(file, line))
    except InputError:
        raise
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        cure = "JSON Lines has one for each trial, on a line of its own."
        raise InputError("this is not one whole JSON object.", cure, Place(file, line))
    return record
