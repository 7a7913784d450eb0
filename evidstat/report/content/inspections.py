"""What `inspect` prints of a table."""

from evidstat.report.content import tables
from evidstat.report.document.text import Blocks, TextTable, shorten
from evidstat.results.inspection import TableInspection

_MOST_COLUMNS = 40


def table_blocks(found: TableInspection) -> Blocks:
    run = found.run
    rows = [
        [
            column.name,
            column.role,
            column.holds,
            "" if column.distinct is None else str(column.distinct),
            ", ".join(shorten(value, 14) for value in column.examples),
        ]
        for column in found.columns[:_MOST_COLUMNS]
    ]
    more = len(found.columns) - len(rows)
    header = ["", "Role", "Holds", "Values", "Such as"]
    return [
        f"Undecided: {found.undecided}"
        if found.undecided
        else f"{tables.trials_line(run.counts)}\n{tables.roles_lines(run)}",
        TextTable(header, rows, "Columns:", f"and {more} more" if more else "") if rows else None,
        "To change a role, pass --label, --score, --source, --no-source or --layout.",
    ]
