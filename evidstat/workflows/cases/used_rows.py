"""The rows of an input that a report rests on: for a bundle, and to tell whether findings share any."""

import re

from evidstat.case.case import UsedRows
from evidstat.io.table import Table
from evidstat.io.vocabulary import MISSING, named
from evidstat.workflows.cases.ids import source_columns
from evidstat.workflows.cases.score_rows import as_frame

_ITEM = re.compile(
    r"(exhibit|garment|item|control|recovered|questioned|known|reference|trace|mark|recording)"
    r"(id|no|nr|num|number|name|file)?[ab12]?"
)


def used_rows(
    option: str, name: str, sha256: str, weighed: Table, of_the_case: Table | None
) -> UsedRows:
    """`of_the_case` also has the rows that were left out, if the report says what they would give."""
    table = of_the_case or weighed
    is_all = weighed.selection is None or len(table) == len(weighed.selection.whole)
    items = [column for column in weighed if named(_ITEM, column.name)]
    return UsedRows(
        option,
        name,
        sha256,
        weighed.file.rpartition("#")[2] if "#" in weighed.file else "",
        weighed.first.lines.tolist(),
        as_frame(table),
        is_the_file=is_all and weighed.first.unit == "line",
        lacks_some=of_the_case is not None,
        items=[
            id for column in items for id in column.counts if id not in MISSING and not id.isdigit()
        ],
        sources=[
            id for column in source_columns(weighed) for id in column.counts if id not in MISSING
        ],
    )
