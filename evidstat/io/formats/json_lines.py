"""JSON Lines: an object for each trial, on a line of its own."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from evidstat.core.errors import InputError, Place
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


def _record(text: bytes, file: str, line: int) -> dict[str, Any]:
    try:
        record = json.loads(text)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        cure = "JSON Lines has one for each trial, on a line of its own."
        raise InputError("this is not one whole JSON object.", cure, Place(file, line))
    return record
