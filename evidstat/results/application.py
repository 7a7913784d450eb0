"""The result of `apply`, and what its case reports are made from."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from evidstat.casework.contributions import Contributions
from evidstat.casework.derivation import Derivation
from evidstat.casework.frozen import FrozenModel
from evidstat.casework.later_check import LaterCheck
from evidstat.casework.measurements.comparer import MeasuredItem
from evidstat.casework.wording.statements import Weighed, Wording
from evidstat.core.notices import Notice
from evidstat.evidence import Evidence
from evidstat.results.run import HashedFile


@dataclass(frozen=True, eq=False)
class ApplyResult:
    """The input's rows with their evidence, and the notices. If there are LRs, each row's is `weighed`."""

    frame: pd.DataFrame
    notices: tuple[Notice, ...]
    weighed: Sequence[Weighed] = ()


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


@dataclass(frozen=True)
class Casework:
    """What the cases of one run share."""

    model: FrozenModel
    wording: Wording
    unbounded: bool
    model_file: HashedFile
    input_files: Sequence[HashedFile]
    later_check: LaterCheck | None = None
