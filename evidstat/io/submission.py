"""A table written again in its own form, with LLRs in place of its scores."""

import csv
import gzip
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from evidstat.core.arrays import FloatArray
from evidstat.core.errors import listed, quoted
from evidstat.core.notices import Notice, warning
from evidstat.io import vocabulary as known
from evidstat.io.column import NO_ORIGIN, Column
from evidstat.io.table import Table
from evidstat.metrics.campaigns import CAMPAIGNS, Campaign, Submission


@dataclass(frozen=True)
class InputLayout:
    """The rows of an input as they came, and the names of its `scores`."""

    table: Table
    scores: tuple[str, ...]

    def submission(
        self, llr: FloatArray, campaign: Campaign | None, is_countermeasure: bool
    ) -> tuple[Table, str, list[Notice]]:
        """The table to submit, the name of its LLRs, and any doubt that a scorer will take it.

        With a `campaign` it has exactly that one's columns. With none, a table that has the ids of some
        campaign still gets its LLRs under the name that is scored there.
        """
        forms = [form for one in CAMPAIGNS.values() for form in one.submissions]
        forms = list(campaign.submissions) if campaign and campaign.submissions else forms
        is_exact = bool(campaign and campaign.submissions)
        # A countermeasure's LR is no speaker's, so it is never sent under the name of one.
        forms = [form for form in forms if not (is_countermeasure and form.optional)]
        form = next((form for form in forms if self._has_ids_of(form, is_exact)), None)
        table, name = self._with_llr(llr, form if form and form.headed else None)
        if form and is_exact:
            return _in_form(table, form, name), name, []
        return table, name, list(_doubts(table, name, forms if is_exact else []))

    def _has_ids_of(self, form: Submission, is_asked: bool) -> bool:
        table = self.table
        if not form.headed:
            return is_asked and table.headed and _trial_id(table.without(self.scores)) is not None
        is_telling = is_asked or len(form.ids) > 1 or bool(table.find(form.score))
        return is_telling and all(map(table.find, form.ids))

    def _with_llr(self, llr: FloatArray, form: Submission | None) -> tuple[Table, str]:
        """The LLR takes the place of the scores, and of any old one under the name that it gets."""
        table, (first, *others) = self.table, self.scores
        empty = [c.name for c in table if known.is_score_name(c.name) and not c.counts]
        if not form and others and len(empty) == 1:
            return self.with_columns({empty[0]: llr}), empty[0]
        is_misnamed = (others or known.scale_in_name(first) not in (None, "ln")) and table.headed
        name = form.score if form else (table.find("llr") or "llr") if is_misnamed else first
        # A form such as ASVspoof's second track has places of their own for the scores that were fused.
        kept = set(map(table.find, form.optional if form else ()))
        place = table.find(name) or (None if first in kept else first)
        new = replace(_holding(table.columns[first], llr), name=name)
        columns = [
            new if column.name == place else column
            for column in table
            if column.name in (place, *kept) or column.name not in self.scores
        ]
        return table.with_columns(columns if place else [*columns, new]), name

    def with_columns(self, values: Mapping[str, FloatArray]) -> Table:
        columns = dict(self.table.columns)
        for name in columns.keys() & values.keys():
            columns[name] = _holding(columns[name], values[name])
        return replace(self.table, columns=columns)


def _holding(column: Column, values: Any) -> Column:
    """A new column in the place of this one."""
    return replace(column, chunks=(pa.array(values),), typed=None, origin=NO_ORIGIN)


def _trial_id(table: Table) -> Column | None:
    """The first column that has another name in every row."""
    return next((c for c in table if not c.fractional and len(c.coded.values) == len(table)), None)


def _in_form(table: Table, form: Submission, score: str) -> Table:
    if not form.headed:
        ids = _trial_id(table.without([score]))
        assert ids is not None
        columns = [replace(column, unnamed=True) for column in (ids, table.columns[score])]
        return replace(table.with_columns(columns), form=" ")
    dashes = _holding(table.first, ["-"] * len(table))
    found = (table.columns.get(table.find(name) or "", dashes) for name in form.columns)
    columns = [replace(column, name=name) for column, name in zip(found, form.columns, strict=True)]
    return replace(table.with_columns(columns), form="\t")


def _doubts(table: Table, score: str, forms: Sequence[Submission]) -> Iterator[Notice]:
    if forms and (table.headed or forms[0].headed):
        wanted = " or ".join(listed(form.columns) for form in forms)
        yield warning(
            "submission-form",
            f"The preset's scorer takes the columns {wanted}. The input lacks those, so it keeps its form.",
            "Give its columns those headings.",
        )
    scored = (form.score for one in CAMPAIGNS.values() for form in one.submissions if form.optional)
    for name in filter(None, map(table.find, scored)):
        if name != score and table.columns[name].numeric:
            yield warning(
                "old-score-kept",
                f"{quoted(name)} still holds its old scores, which a scorer would use.",
            )
    if table.layout == "nist-sre" and not table.headed:
        yield warning(
            "old-decisions-kept",
            "The column of decisions is as it was, and may not suit the new scores.",
        )


def file_content(table: Table, path: Path) -> bytes:
    """In the table's own form; a workbook or a data frame becomes CSV. A name in .gz is compressed."""
    if table.form == "parquet":
        import pyarrow.parquet

        buffer = io.BytesIO()
        stored = pa.Table.from_batches(table.stored).take(table.first.lines - 1)
        columns = {
            key: stored[key] if kept else c.values
            for c, key, kept in _keys(table, stored.column_names)
        }
        pyarrow.parquet.write_table(pa.table(columns), buffer)
        content = buffer.getvalue()
    else:
        content = (_json_lines(table) if table.form == "json" else _delimited(table)).encode()
    return gzip.compress(content, mtime=0) if path.suffix.lower() == ".gz" else content


def _delimited(table: Table) -> str:
    """Ids are written as they are, since a scorer must match them."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=table.form, lineterminator="\n")
    if table.headed:
        names = ["" if column.unnamed else column.name for column in table]
        writer.writerow(filter(None, names) if table.form == " " else names)
    writer.writerows(zip(*(column.values.to_pylist() for column in table), strict=True))
    return text.getvalue()


def _json_lines(table: Table) -> str:
    """Every other cell is what it was, and a key that a line lacked stays out."""
    stored = {line: record for batch in table.stored for line, record in batch.items()}
    keys = list(_keys(table, {key for record in stored.values() for key in record}))
    new = {key: column.values.to_pylist() for column, key, kept in keys if not kept}
    lines = []
    for row, line in enumerate(table.first.lines.tolist()):
        cells = stored[line] | {key: values[row] for key, values in new.items()}
        lines.append(
            json.dumps({key: cells[key] for _, key, _ in keys if key in cells}, ensure_ascii=False)
        )
    return "".join(f"{line}\n" for line in lines)


def _keys(table: Table, stored: Iterable[str]) -> Iterator[tuple[Column, str, bool]]:
    """Each column, its name as the file spelt it, and whether it still has the file's values."""
    spelt = {" ".join(key.split()): key for key in stored}
    for column in table:
        yield column, spelt.get(column.name, column.name), column.origin.name in spelt
