"""The cases, exhibits, people and fragments that a table says it is of."""

import re

from evidstat.io.column import Column
from evidstat.io.measurements import Measurements
from evidstat.io.table import Table
from evidstat.io.vocabulary import SOURCE, is_id_name, named, normal

_CASE_ID = re.compile(
    r"(case|fall|vorgang|aktenzeichen|zaak|dossier|affaire|caso)"
    r"(id|no|nr|num|number|nummer|ref|reference|code)?"
)
_EXHIBIT = re.compile(r"(exhibit|garment|item)(id|no|nr|num|number|name)?")
_FRAGMENT = re.compile(r"frag|particle|piece|shard|recording")
_SAMPLE = re.compile(r"sample|specimen")
ITEM = re.compile(
    r"(exhibit|garment|item|control|recovered|questioned|known|reference|trace|mark|recording)"
    r"(id|no|nr|num|number|name|file)?[ab12]?"
)
_LONGEST_NAME = 24
_CANDIDATE = re.compile(r"(suspect|candidate)(id|no|nr|num|number|name)?")


def case_ids(table: Table) -> dict[str, str]:
    """The ids in any column such as Case or case_no, each by its plain spelling."""
    return {normal(id): id for column in case_columns(table) for id in column.counts}


def case_columns(table: Table) -> list[Column]:
    return [column for column in table if named(_CASE_ID, column.name)]


def case_keys(table: Table, stated_id: str) -> list[str]:
    """The column that tells cases apart: by its heading, or else since it holds the case's stated id."""
    by_value = (
        c for c in table if stated_id and [normal(id) for id in c.counts] == [normal(stated_id)]
    )
    return [column.name for column in (*case_columns(table), *by_value)][:1]


def exhibit_columns(table: Table) -> list[Column]:
    return [column for column in table if named(_EXHIBIT, column.name)]


def is_within_a_case(heading: str) -> bool:
    """Whether a column names the pieces, the items or the people of one case."""
    kinds = _CANDIDATE, SOURCE, ITEM
    return bool(_FRAGMENT.search(normal(heading))) or any(named(kind, heading) for kind in kinds)


def source_columns(table: Table) -> list[Column]:
    """Those that name a person or an item, and not one of its recordings."""
    return [c for c in table if named(_CANDIDATE, c.name) or named(SOURCE, c.name)]


def fragment_names(measured: Measurements) -> list[str]:
    """Each row's fragment: by its sample, by a column of ids, or else by its number.

    An id that recurs under another source or exhibit is another fragment's.
    """
    table, columns = measured.table, measured.columns
    own = table.columns[columns.sample] if columns.sample else _fragment_column(measured)
    if own is None:
        return numbered_rows(measured)
    wider = [table.columns[columns.source]] if columns.source else []
    if not columns.sample:
        wider = (
            []
            if own.is_unique
            else wider or [c for c in exhibit_columns(table) if len(c.counts) > 1]
        )
    texts = (column.text().to_pylist() for column in (*wider, own))
    return ["/".join(parts) for parts in zip(*texts, strict=True)]


def names_fragments(measured: Measurements) -> bool:
    """Whether those names are surely of fragments. A column such as `Sample` may name the whole exhibit."""
    column = _fragment_column(measured)
    return bool(measured.columns.sample or column is None or _FRAGMENT.search(normal(column.name)))


def numbered_rows(measured: Measurements) -> list[str]:
    return [str(row) for row in range(1, len(measured.values) + 1)]


def _fragment_column(measured: Measurements) -> Column | None:
    """The likeliest of the columns of short ids. One with no telling name must differ in every row."""
    table, columns = measured.table, measured.columns
    wider = [c.name for c in (*case_columns(table), *exhibit_columns(table)) if not c.is_unique]
    ranked = []
    for column in table.without([*columns.features, *wider]):
        name = normal(column.name)
        signs = _FRAGMENT.search(name), _SAMPLE.search(name), is_id_name(column.name)
        is_short = all(0 < len(id) <= _LONGEST_NAME for id in column.text().to_pylist())
        if is_short and (
            any(signs) or (column.is_unique and not column.numeric and len(table) > 1)
        ):
            ranked.append(
                ((not signs[0], len(column.counts) < 2, not signs[1], not signs[2]), column)
            )
    return min(ranked, key=lambda entry: entry[0])[1] if ranked else None
