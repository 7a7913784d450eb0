"""The rows of an input that a report rests on: for a bundle, and to tell whether findings share any."""

from evidstat.case.case import UsedRows
from evidstat.io.selection import meets
from evidstat.io.table import Table
from evidstat.io.vocabulary import MISSING, named
from evidstat.workflows.cases.ids import ITEM, case_keys, is_within_a_case, source_columns
from evidstat.workflows.cases.left_out import WholeTable
from evidstat.workflows.cases.score_rows import as_frame
from evidstat.workflows.options import ApplyOptions


def used_rows(
    option: str,
    name: str,
    sha256: str,
    weighed: Table,
    whole: WholeTable | None,
    options: ApplyOptions,
) -> UsedRows:
    """The rows that were left out of the `whole` are among them only if they are surely of this case."""
    clauses = [clause for clause in options.reading().where if weighed.find(clause.column)]
    has_cases = case_keys(weighed, options.words.case.get("id", ""))
    is_of_the_case = has_cases or all(is_within_a_case(clause.column) for clause in clauses)
    table = whole.table if whole and is_of_the_case else weighed
    items = (id for column in weighed if named(ITEM, column.name) for id in column.counts)
    return UsedRows(
        option,
        name,
        sha256,
        weighed.file.rpartition("#")[2] if "#" in weighed.file else "",
        weighed.first.lines.tolist(),
        as_frame(table),
        has_headings=weighed.headed and weighed.first.unit == "line",
        where=[str(clause) for clause in clauses if not meets(table, [clause]).all()],
        lacks_some=whole is not None,
        items=[id for id in items if id not in MISSING and not id.isdigit()],
        sources=[
            id for column in source_columns(weighed) for id in column.counts if id not in MISSING
        ],
    )
