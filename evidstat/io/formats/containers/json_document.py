"""One JSON document of arrays or of records."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from evidstat.core.errors import InputError
from evidstat.io.formats.containers.entry import Entry, Reader, child
from evidstat.io.formats.json_lines import object_without_repeats
from evidstat.io.limits import NUMBER_BYTES, SizeCounter


def json_reader(content: bytes, file: str) -> Reader | None:
    """None unless the content is such a document. A lone record is a line of JSON Lines."""
    try:
        document = json.loads(content, object_pairs_hook=object_without_repeats(file))
    except InputError:
        raise
    except (ValueError, RecursionError):
        return None
    parts = list(document.values()) if isinstance(document, dict) else []
    nested = [part for part in parts if isinstance(part, list | dict)]
    items = (
        item for part in nested for item in (part.values() if isinstance(part, dict) else part)
    )
    if len(nested) < min(len(parts), 2) and not any(
        isinstance(item, list | dict) for item in items
    ):
        return None
    return lambda content, size: _entries("", document, size)


def _entries(path: str, value: Any, size: SizeCounter) -> Iterator[Entry]:
    """Records, in a list or by their ids, are a data frame. So are pandas' columns by row."""
    if isinstance(value, list):
        if value and all(isinstance(item, dict) for item in value):
            yield _records(path, value, size)
        else:
            array = np.array(value, dtype=object)
            yield Entry.of_array(path, array.shape, lambda: array)
    elif isinstance(value, dict):
        if len(value) < 2 or not all(map(_is_record, value.values())):
            for name, part in value.items():
                yield from _entries(child(path, name), part, size)
        elif all(map(str.isdigit, next(iter(value.values())))):
            rows = dict.fromkeys(row for column in value.values() for row in column)
            size.add(len(rows) * len(value) * NUMBER_BYTES)
            yield _records(path, [{n: c.get(row) for n, c in value.items()} for row in rows], size)
        else:
            yield _records(path, [{"id": name} | record for name, record in value.items()], size)


def _is_record(value: Any) -> bool:
    return isinstance(value, dict) and not any(isinstance(c, list | dict) for c in value.values())


def _records(path: str, records: list[dict[str, Any]], size: SizeCounter) -> Entry:
    import pandas as pd

    shape = len(records), len({name for record in records for name in record})
    size.add(shape[0] * shape[1] * NUMBER_BYTES)
    return Entry(path, shape, lambda: pd.DataFrame(records, dtype=object))
