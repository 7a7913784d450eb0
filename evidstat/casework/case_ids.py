"""The cases that a table says it is of."""

import re

from evidstat.io.column import Column
from evidstat.io.table import Table
from evidstat.io.vocabulary import named, normal

_CASE_ID = re.compile(r"case(id|no|nr|num|number|ref|reference|code)?")


def case_ids(table: Table) -> dict[str, str]:
    """The ids in any column such as Case or case_no, each by its plain spelling."""
    return {normal(id): id for column in case_columns(table) for id in column.counts}


def case_columns(table: Table) -> list[Column]:
    return [column for column in table if named(_CASE_ID, column.name)]
