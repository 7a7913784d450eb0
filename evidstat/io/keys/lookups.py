"""``--lookup``: columns that are added by an id that many trials share."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.core.notices import Notice, note, warning
from evidstat.io import vocabulary as known
from evidstat.io.column import Coded, Column, Role, describe
from evidstat.io.keys.ids import IdPair
from evidstat.io.keys.join import refuse_repeats
from evidstat.io.matrix import MATRIX
from evidstat.io.reading import Origin
from evidstat.io.table import Table


def with_lookups(table: Table, lookups: Sequence[Table]) -> Table:
    """Files with the same columns count as one, so that training and test trials can each have theirs."""
    alike: dict[tuple[str, ...], list[Table]] = {}
    for lookup in lookups:
        key = (
            tuple(lookup.columns)
            if lookup.headed
            else (*lookup.columns, *(str(c.role) for c in lookup))
        )
        alike.setdefault(key, []).append(lookup)
    for number, parts in enumerate(alike.values(), start=1):
        lookup = parts[0] if len(parts) == 1 else Table.join([_as_text(part) for part in parts])
        table = _with_lookup(table, lookup, "lookup" if number == 1 else f"lookup{number}")
    return table


def gives_sources(table: Table, key: Table) -> bool:
    """Whether a key has two columns: the ids of both sides of the trials, and the source of each."""
    if len(key.columns) != 2 or any(column.has_known_labels for column in key):
        return False
    return sorted(len(matching_columns(table, key.with_columns([c]))) for c in key) == [0, 2]


def with_sources_of(table: Table, key: Table) -> Table:
    return _with_lookup(table, key, "lookup", has_sources=True)


def with_key_of_sources(table: Table, key: Table) -> Table:
    """Measurements with the columns of their key: by an id if they share one, and else row by row."""
    if any(pair.overlap for pair in matching_columns(table, key)):
        return _with_lookup(table, key, "key")
    ids = [c for c in table if not c.numeric and c.is_unique] if len(key.columns) > 1 else []
    if ids:
        cause = f"No id of {key.file} is in {quoted(ids[0].name)} of {table.file}."
        raise InputError(cause, "Spell the ids alike in both.", option="key")
    if len(table) != len(key):
        cause = f"{table.file} and {key.file} have no ids in common, and {len(table)} and {len(key)} rows."
        cure = "Give both a column of ids, under one heading."
        raise InputError(cause, " ".join([cure, *table.layout_hints()]), option="key")
    added = (
        replace(
            c, name=f"key.{c.name}" if c.unnamed or table.find(c.name) else c.name, role="other"
        )
        for c in key
    )
    text = f"With no ids in common, {table.file} and {key.file} were joined by the order of their rows."
    return table.with_columns([*table, *added]).noting(*key.notices, note("joined-by-order", text))


def adds_column(lookups: Sequence[Table], name: str) -> bool:
    """Whether a name may be that of a column which the lookups add."""
    is_made_up = bool(lookups) and any(part.startswith("lookup") for part in name.split("."))
    return is_made_up or any(t.find(name) or t.find(name.rpartition(".")[2]) for t in lookups)


def matching_columns(table: Table, lookup: Table) -> list[IdPair]:
    """The columns of the trials that hold the ids of the lookup: the one of the same name, or any."""
    ids = [column for column in lookup if column.counts and not column.fractional]
    most = max((len(column.coded.values) for column in ids), default=0)
    ids = [column for column in ids if len(column.coded.values) == most]
    for id in ids:
        if (name := not id.unnamed and table.find(id.name)) and table.columns[name].counts:
            return [IdPair.of(table.columns[name], id)]
    possible = [column for column in table if column.counts and _could_be_id(column)]
    matches = ([IdPair.of(column, id) for column in possible] for id in ids)
    return max(
        ([pair for pair in pairs if _coverage(pair) > 0.5] for pairs in matches),
        key=len,
        default=[],
    )


def _with_lookup(table: Table, lookup: Table, stem: str, has_sources: bool = False) -> Table:
    pairs = matching_columns(table, lookup)
    if not 0 < len(pairs) < 3:
        found = listed(pair.in_scores.name for pair in pairs) or "no column"
        cause = f"The ids of {lookup.file} are in {found} of {table.file}."
        raise InputError(
            cause, "Give its column of ids the name that the trials have for it.", option="lookup"
        )
    has_named_score = any(
        column.role == "score" or known.is_score_name(column.name) for column in table
    )
    others = [
        column for column in lookup if column is not pairs[0].in_key and column.role != "index"
    ]
    has_sources |= table.layout == MATRIX and len(pairs) == 2 and not table.find("label")
    sources = [
        c for c in others if has_sources and (len(others) == 1 or known.named(known.SOURCE, c.name))
    ]
    if len(sources) == 1:  # they, and no longer the ids along the edges, mark the targets
        table = table.with_columns(c.as_role("side") if c.role == "identity" else c for c in table)
    for pair in pairs:
        added = []
        for column in _by_trial(pair, others):
            own = (
                (f"{stem}.{column.name}" if others[1:] else stem) if column.unnamed else column.name
            )
            name = f"{pair.in_scores.name}.{own}" if pairs[1:] else own
            name = f"{stem}.{name}" if table.find(name) else name
            is_score = has_named_score and (column.role == "score" or known.is_score_name(own))
            role: Role = (
                "identity"
                if [c.name for c in sources] == [column.name]
                else "score"
                if is_score
                else "other"
            )
            added.append(replace(column, name=name, unnamed=False, role=role, origin=Origin(name)))
        table = table.with_columns([*table, *added]).noting(*_notices(pair, added))
    return table.noting(*lookup.notices)


def _by_trial(pair: IdPair, columns: Sequence[Column]) -> Iterator[Column]:
    """Each column with a row for each trial, which is blank where the lookup lacks its id."""
    count, ids = len(pair.in_scores.lines), Coded.join(pair.sides()).codes.astype(np.intp)
    refuse_repeats(ids[count:], [pair.in_key], option="lookup")
    row_of = np.full(ids.max() + 1, -1)
    row_of[ids[count:]] = np.arange(len(ids) - count)
    rows = row_of[ids[:count]]
    ours = pair.in_scores
    for column in (column.take(rows.clip(0)).emptied(rows < 0) for column in columns):
        yield replace(column, file=ours.file, files=ours.files, lines=ours.lines, unit=ours.unit)


def _notices(pair: IdPair, added: Sequence[Column]) -> Iterator[Notice]:
    names, by = listed(column.name for column in added), quoted(pair.in_scores.name)
    yield note("looked-up", f"Added {names} from {pair.in_key.file}, by {by}.")
    ours, theirs = pair.sides()
    if (lacking := ~np.array(pc.is_in(ours.values, theirs.values))[ours.codes]).any():
        yield warning(
            "lookup-incomplete",
            f"{pair.in_key.file} lacks the id of {counted(int(lacking.sum()), 'trial')}, whose added columns "
            f"are blank. The first is {describe([pair.in_scores], int(lacking.argmax()))}.",
        )


def _could_be_id(column: Column) -> bool:
    """Whole numbers match by chance, so they need a name or a role that says that they are ids."""
    is_marked = column.role in ("id", "side", "identity", "source") or known.is_id_name(column.name)
    return is_marked or not (column.numeric or column.has_known_labels)


def _coverage(pair: IdPair) -> float:
    ours, theirs = pair.sides()
    return pc.is_in(ours.values, theirs.values).true_count / len(ours.values)


def _as_text(table: Table) -> Table:
    return table.with_columns(
        replace(column, chunks=(column.text(),), typed=None) for column in table
    )
