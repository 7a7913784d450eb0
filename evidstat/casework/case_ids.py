"""The cases that a table says it is of."""

import re

from evidstat.io.table import Table
from evidstat.io.vocabulary import named, normal

_CASE_ID = re.compile(r"case(id|no|nr|num|number|ref|reference|code)?")


def case_ids(table: Table) -> dict[str, str]:
    """The ids in any column such as Case or case_no, each by its plain spelling."""
    columns = (column for column in table if named(_CASE_ID, column.name))
    return {normal(id): id for column in columns for id in column.counts}
