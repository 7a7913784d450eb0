"""The cases, exhibits, people and fragments that a table says it is of."""

import re

from evidstat.io.column import Column
from evidstat.io.measurements import Measurements
from evidstat.io.table import Table
from evidstat.io.vocabulary import SOURCE, is_id_name, named, normal

_CASE_ID = re.compile(r"case(id|no|nr|num|number|ref|reference|code)?")
_EXHIBIT = re.compile(r"(exhibit|garment|item)(id|no|nr|num|number|name)?")
_FRAGMENT = re.compile(r"frag|sample|specimen|particle|piece|recording")
_LONGEST_NAME = 24
_CANDIDATE = re.compile(r"(suspect|candidate)(id|no|nr|num|number|name)?")


def case_ids(table: Table) -> dict[str, str]:
    """The ids in any column such as Case or case_no, each by its plain spelling."""
    return {normal(id): id for column in case_columns(table) for id in column.counts}


def case_columns(table: Table) -> list[Column]:
    return [column for column in table if named(_CASE_ID, column.name)]


def exhibit_columns(table: Table) -> list[Column]:
    return [column for column in table if named(_EXHIBIT, column.name)]


def source_columns(table: Table) -> list[Column]:
    """Those that name a person or an item, and not one of its recordings."""
    return [c for c in table if named(_CANDIDATE, c.name) or named(SOURCE, c.name)]


def fragment_columns(measured: Measurements) -> list[Column]:
    others = (column for column in measured.table if column.name not in measured.columns.features)
    return [column for column in others if _FRAGMENT.search(normal(column.name))]


def fragment_names(measured: Measurements) -> list[str]:
    """Each row's fragment: by its sample, by a column of short names that differ, or else by its number."""
    table, columns = measured.table, measured.columns
    if columns.sample:
        ids = [table.columns[name].coded for name in (columns.source, columns.sample) if name]
        texts = (coded.values.take(coded.codes).to_pylist() for coded in ids)
        return ["/".join(parts) for parts in zip(*texts, strict=True)]
    others = [column for column in measured.table if column.name not in measured.columns.features]
    others.sort(key=lambda c: (not _FRAGMENT.search(normal(c.name)), not is_id_name(c.name)))
    for column in others:
        names = column.text().to_pylist()
        is_short = all(0 < len(name) <= _LONGEST_NAME for name in names)
        is_an_id = _FRAGMENT.search(normal(column.name)) or is_id_name(column.name)
        is_text = not column.numeric and len(names) > 1
        if is_short and len(set(names)) == len(names) and (is_an_id or is_text):
            return names
    return [str(row) for row in range(1, len(measured.values) + 1)]
