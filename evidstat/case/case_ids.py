"""The cases, exhibits and people that a table says it is of."""

import re

from evidstat.io.column import Column
from evidstat.io.table import Table
from evidstat.io.vocabulary import SOURCE, named, normal

_CASE_ID = re.compile(r"case(id|no|nr|num|number|ref|reference|code)?")
_EXHIBIT = re.compile(r"(exhibit|garment|item)(id|no|nr|num|number|name)?")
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
