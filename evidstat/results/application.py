"""The result of `apply`, and what its case reports are made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from evidstat.case.derivation import Contributions, Derivation
from evidstat.case.items import MeasuredItem
from evidstat.case.pairs import ItemPair
from evidstat.case.wording.statements import Weighed, Wording
from evidstat.core.notices import Notice
from evidstat.core.provenance import HashedFile
from evidstat.evidence import Evidence
from evidstat.frozen.later_check import LaterCheck
from evidstat.frozen.model import FrozenModel


@dataclass(frozen=True, eq=False)
class ApplyResult:
    """The input's rows with their evidence, and the notices. If there are LRs, each row's is `weighed`."""

    frame: pd.DataFrame
    notices: tuple[Notice, ...]
    weighed: Sequence[Weighed] = ()
    reports: int = 0  # how many were written


@dataclass(frozen=True)
class Case:
    """One row of the input: its id if it has one, its cells with the scores first, and its LR."""

    id: str | None
    number: int  # among the cases of its run, from 1
    line: int
    data: dict[str, str]
    weighed: Weighed
    evidence: Evidence
    derivation: Derivation
    items: Sequence[MeasuredItem] = ()  # in place of the cells, for a model from `compare`
    contributions: Contributions | None = None  # for a fusion


@dataclass(frozen=True, eq=False)
class Answer:
    """One LR among those of a whole case.

    Attributes
    ----------
    label, subject : What to call it, and the recovered item or the trace that it is about, if any.
    cells : What tells it from the case's other rows.
    raw, free, bounded : Its log10 LR by a two-level model, with no limits, and within the limits.
    averaged : How many LRs it is the mean of, or 0.
    """

    label: str
    subject: str
    wording: Wording
    weighed: Weighed
    cells: Mapping[str, str]
    raw: float | None
    free: float
    bounded: float
    averaged: int = 0
    rank: int | None = None


@dataclass(frozen=True)
class WholeCase:
    """A case of several comparisons. Its `id`, `number` and `line` are as in a `Case`.

    Attributes
    ----------
    data : The cells that all of its comparisons share.
    leading : The results that open its report.
    rows, overall : A result for each row of the output, and for "one of" several such rows.
    combined : With ``--combine``, the comparisons behind the rows.
    pairs, groups_log10 : For measurements, the items of each row, and the LR of each of its likeliest groups.
    wording, unused : The propositions of any one row, and those that were given but cannot serve each row.
    has_several_results : Whether it holds LRs that someone might multiply.
    """

    id: str | None
    number: int
    line: int
    data: Mapping[str, str]
    leading: Sequence[Answer]
    rows: Sequence[Answer]
    overall: Sequence[Answer]
    combined: Sequence[Answer]
    pairs: Sequence[ItemPair]
    groups_log10: Sequence[Sequence[float]]
    wording: Wording
    unused: tuple[str, str] | None
    has_several_results: bool


@dataclass(frozen=True)
class Casework:
    """What the cases of one run share."""

    model: FrozenModel
    wording: Wording
    unbounded: bool
    model_file: HashedFile
    input_files: Sequence[HashedFile]
    later_check: LaterCheck | None = None
    score_names: Sequence[str] = ()
