"""Step 1 of reading: the layouts of well-known tools, as data.

To add one, give it an entry in `LAYOUTS`. The first entry that fits a table is its layout.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from evidstat.core.errors import InputError, listed, quoted
from evidstat.io import vocabulary as known
from evidstat.io.column import Column, Role, same_ids
from evidstat.io.table import Table

Kind = Literal["trials", "scores", "key"]  # trials hold both their scores and their labels


@dataclass(frozen=True)
class Field:
    """What a layout has in one column: its role, and a test of its contents."""

    role: Role | None
    fits: Callable[[Column], bool] = lambda column: True
    optional: bool = False


@dataclass(frozen=True)
class Layout:
    """One kind of file of a tool or a campaign. Its score files and its keys share their `name`.

    `fields` go by place in a file with no header, and by heading in a file with one. `scale` is
    what the tool's scores are on, if not on natural logs. A `closed` layout has such common headings
    that it is recognised only in a table with no further columns, lists and records aside.
    """

    name: str
    fields: Sequence[Field] | dict[str, Field]
    scale: str | None = None
    closed: bool = False

    def serves_as(self, kind: Kind) -> bool:
        if isinstance(self.fields, dict):  # headings leave no doubt, whatever else the file holds
            return True
        roles = {field.role for field in self.fields}
        if kind == "key":
            return "label" in roles and "score" not in roles
        labelled = "label" in roles or "identity" in roles
        return "score" in roles and (kind == "scores" or labelled)

    def place(self, table: Table) -> dict[Column, Field] | None:
        """The field of each column that has one, if the table has this layout's shape."""
        if not isinstance(self.fields, dict):
            fits = not table.headed and len(table.columns) == len(self.fields)
            return dict(zip(table, self.fields, strict=True)) if fits else None
        found = {heading: table.find(heading) for heading in self.fields}
        if not table.headed or not all(found[h] or f.optional for h, f in self.fields.items()):
            return None
        if self.closed and any(c.role != "other" and c.name not in found.values() for c in table):
            return None
        return {table.columns[name]: self.fields[h] for h, name in found.items() if name}


def _label(*words: str) -> Field:
    return Field("label", lambda c: c.exceeds(lambda value: known.spelling(value) in words, 0.75))


def _is_name(column: Column) -> bool:
    return bool(column.counts) and not column.fractional and not column.has_known_labels


def _is_probability(column: Column) -> bool:
    return column.numbers is not None and not ((column.numbers < 0) | (column.numbers > 1)).any()


SCORE = Field("score", lambda column: column.fractional)
ID, SIDE, SPEAKER = Field("id", _is_name), Field("side", _is_name), Field("source", _is_name)
IDENTITY = Field("identity", lambda column: not column.fractional)
OTHER = Field("other", lambda column: not column.fractional)
TRIAL = _label("target", "nontarget", "tgt", "imp")
BIT, SIGN = _label("1", "0"), _label("1", "-1")
CM, ASV = _label("bonafide", "spoof"), _label("target", "nontarget", "spoof")
EITHER = _label("bonafide", "target", "nontarget", "spoof")
DECISION = Field("other", lambda column: {value.lower() for value in column.counts} <= {"t", "f"})
CLASS = Field("label", lambda c: not c.numeric and 2 * len(c.counts) <= c.counts.total())
ATTACK = Field("other", lambda column: column.share(known.is_attack) == 1)


def _bob_csv(enrolled: str, probe: str) -> Layout:
    attack = Field("attack", optional=True)
    fields = {enrolled: IDENTITY, probe: IDENTITY, "score": Field("score")}
    return Layout("bob", fields | {"probe_attack_type": attack})


LAYOUTS = [
    Layout("asvspoof2019", (ID, OTHER, CM, SCORE)),
    Layout("asvspoof2019", (ATTACK, ASV, SCORE)),
    Layout("asvspoof2019", (SPEAKER, ID, OTHER, EITHER, SCORE)),
    Layout("asvspoof2019", (SPEAKER, ID, OTHER, OTHER, CM)),
    Layout("asvspoof2019", (SPEAKER, ID, ATTACK, ASV)),
    Layout("asvspoof2021", (SPEAKER, ID, *[OTHER] * 3, EITHER, *[OTHER] * 2)),  # LA
    Layout("asvspoof2021", (SPEAKER, ID, *[OTHER] * 7, EITHER, *[OTHER] * 2)),  # PA
    Layout("asvspoof2021", (SPEAKER, ID, *[OTHER] * 3, CM, *[OTHER] * 7)),  # DF
    Layout("asvspoof2021", (ID, SCORE)),
    Layout("asvspoof5", (SPEAKER, ID, *[OTHER] * 6, CM, OTHER)),
    Layout("asvspoof5", {"spk": SPEAKER, "filename": ID, "asv-label": ASV}),
    Layout("asvspoof5", {"spk": SPEAKER, "filename": ID, "sasv-score": Field(None)}),
    Layout("asvspoof5", {"filename": ID, "cm-label": CM}),
    Layout("asvspoof5", {"filename": ID, "cm-score": Field("score")}),
    Layout("kaldi", (SIDE, SIDE, SCORE, TRIAL)),
    Layout("kaldi", (SIDE, SIDE, TRIAL, SCORE)),
    Layout("kaldi", (SIDE, SIDE, SCORE)),
    Layout("kaldi", (SIDE, SIDE, TRIAL)),
    Layout("kaldi", (SCORE, TRIAL)),
    Layout("kaldi", (ID, CLASS)),  # utt2lang
    Layout("voxceleb", (BIT, SIDE, SIDE, SCORE)),
    Layout("voxceleb", (SCORE, SIDE, SIDE)),
    Layout("voxceleb", (BIT, SIDE, SIDE)),
    Layout("nist-sre", {"modelid": SIDE, "segmentid": SIDE, "targettype": Field("label")}),
    Layout("nist-sre", {"modelid": SIDE, "segmentid": SIDE, "LLR": Field("score")}),
    Layout("nist-sre", (*[OTHER] * 4, SIDE, SIDE, OTHER, DECISION, SCORE)),  # 2008
    Layout("nist-sre", (*[OTHER] * 3, SIDE, SIDE, OTHER, DECISION, SCORE)),  # 2010
    Layout("nist-lre", {"segmentid": ID, "language_code": Field("label")}),
    Layout("bob", (SIGN, SCORE)),
    Layout("bob", (IDENTITY, IDENTITY, ID, Field("score", lambda column: column.numeric))),
    Layout("bob", (IDENTITY, OTHER, IDENTITY, ID, Field("score", lambda column: column.numeric))),
    _bob_csv("bio_ref_subject_id", "probe_subject_id"),
    _bob_csv("bio_ref_reference_id", "probe_reference_id"),
    Layout("pan", {"id": ID, "same": _label("true", "false", "1", "0")}, closed=True),
    Layout("pan", {"id": ID, "value": Field("score", _is_probability)}, "prob", closed=True),
    Layout("lir", {"hypothesis": Field(None), "llr": Field("score")}, "log10"),
    Layout(
        "r", {"V1": Field("index", lambda column: column.role == "index" and bool(column.counts))}
    ),
]
NAMES = [*dict.fromkeys(layout.name for layout in LAYOUTS), "matrix", "none"]
TITLES = {
    "asvspoof2019": "ASVspoof 2019",
    "asvspoof2021": "ASVspoof 2021",
    "asvspoof5": "ASVspoof 5",
    "kaldi": "Kaldi",
    "voxceleb": "VoxCeleb",
    "nist-sre": "NIST SRE",
    "nist-lre": "NIST LRE",
    "pan": "PAN",
    "matrix": "a matrix of scores, with ids along both edges",
    "r": "row names first, as from R's write.csv",
}


def recognised(table: Table, kind: Kind, stated: str | None) -> Table:
    """The table with its layout and the roles in that, if it has one.

    A layout that is `stated` need only have the right shape. It may be that of the key alone.
    """
    if stated not in (None, *NAMES):
        cause = f"There is no layout {quoted(stated)}."
        raise InputError(cause, f"Choose from {listed(NAMES, 20)}.", option="layout")
    possible = [one for one in LAYOUTS if one.serves_as(kind) and stated in (None, one.name)]
    shaped = [(layout, fields) for layout in possible if (fields := layout.place(table))]
    fitting = [(layout, fields) for layout, fields in shaped if _fits(fields)]
    for layout, fields in fitting or (shaped if stated else []):
        roles = {column.name: field.role for column, field in fields.items() if field.role}
        columns = (column.as_role(roles.get(column.name, column.role)) for column in table)
        return replace(table.with_columns(columns), layout=layout.name, scale=layout.scale)
    return table


def refuse_unfit(table: Table, stated: str | None) -> None:
    """Stop if the layout that the user named was that of neither the scores nor their key."""
    if stated not in (None, "none", table.layout):
        raise InputError(
            f"{table.file}, with the columns {listed(table.columns)}, has no form of the layout "
            f"{quoted(stated)}.",
            "Check whether it needs a `--key`, or leave out `--layout`.",
            option="layout",
        )


def _fits(fields: dict[Column, Field]) -> bool:
    pair = [column for column, field in fields.items() if field.role == "identity"]
    fit = all(field.fits(column) for column, field in fields.items())
    return fit and (not pair or not pair[0].unnamed or bool(same_ids(*pair).any()))
