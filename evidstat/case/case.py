"""What was asked and what was examined, as plain data. `workflows.cases` builds it from the user's files."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from evidstat.case.comparison_lrs import Comparisons
from evidstat.case.mean_lrs import Averaging
from evidstat.case.pairs import ItemPair
from evidstat.case.wording.propositions import Wording
from evidstat.core.arrays import BoolArray, IntArray
from evidstat.core.errors import counted, listed
from evidstat.core.notices import Notice
from evidstat.core.provenance import HashedFile


@dataclass(frozen=True)
class Places:
    """How a notice points to some rows: by their `names`, or else by the line of the first."""

    lines: IntArray
    unit: str = "row"  # what the lines count
    noun: str = "row"
    names: Sequence[str] = ()

    def described(self, is_flagged: BoolArray) -> str:
        if self.names:
            return listed(np.array(self.names)[is_flagged], 4) if self.names[1:] else "this case"
        first = f"first at {self.unit} {self.lines[is_flagged.argmax()]}"
        return f"{is_flagged.sum()} of {counted(len(is_flagged), self.noun)}, {first}"


@dataclass(frozen=True)
class Question:
    """What one LR answers.

    Attributes
    ----------
    wording : Its propositions.
    label, subject : What to call it, and the recovered item or the trace that it is about, if any.
    basis : The sentences that say how it comes from several comparisons.
    pairs : The measured items that it is about.
    """

    wording: Wording
    label: str = ""
    subject: str = ""
    basis: Sequence[str] = ()
    pairs: Sequence[ItemPair] = ()


@dataclass(frozen=True)
class LeftOut:
    """The `names` of a case's rows that were not weighed.

    Attributes
    ----------
    lacking : Whether some were left out for lacking a value, so that no LR can have them.
    lrs : With all the others, the label and the log10 LR of each result, which is None if it is withheld.
    first_result : The first of those in a sentence.
    """

    names: Sequence[str]
    lacking: bool
    lrs: Sequence[tuple[str, float | None]]
    first_result: str


@dataclass(frozen=True)
class Questions:
    """Questions of one kind. With an `averaging`, each LR is a mean of several others."""

    each: Sequence[Question]
    places: Places
    averaging: Averaging | None = None
    left_out: Sequence[LeftOut | None] = ()


@dataclass(frozen=True)
class ReportedCase:
    """The rows that share one report. `line` is that of the first."""

    id: str | None
    line: int
    rows: IntArray


@dataclass(frozen=True, eq=False)
class UsedRows:
    """The rows of one input that a report rests on.

    Attributes
    ----------
    option, name : What gave the input, and what it is called.
    sha256, part, lines : The file's hash, any sheet of it, and the lines that were weighed.
    frame : Those, and any that were left out and are surely of the case. With any such, it `lacks_some`.
    where : The clauses that leave those out.
    items, sources : The ids of exhibits and of people that they name.
    """

    option: str
    name: str
    sha256: str
    part: str
    lines: Sequence[int]
    frame: pd.DataFrame
    has_headings: bool
    where: Sequence[str]
    lacks_some: bool
    items: Sequence[str]
    sources: Sequence[str]


@dataclass(frozen=True, eq=False)
class Case:
    """One run's comparisons and questions. A file of scores may hold the rows of many reports.

    Attributes
    ----------
    comparisons, places : What was examined, and where each comparison is in the input.
    frame : The input's columns, for each row of the result.
    rows : The question of each row, unless the model is to give no LR. A row is one comparison, or a mean
        of combined comparisons, or of the groups of some fragments.
    overall, overall_frame : The questions of "one of them", over the candidates of a search or over several
        controls. Those of controls have rows of their own in the result.
    wording, unused_propositions : The propositions that the rows have in common, and any that were given but
        cannot serve each row.
    reasons : The examiner's, for overruling some flags, by their codes.
    prior, alpha : The shares behind any posteriors, and the error rate of an ordinal model's sets.
    notices, remarks : What must be said of the input, and of the questions.
    reported, cells : If there are to be reports, the rows of each; and of each comparison of scores, the
        texts that are not blank, by their headings.
    used : Likewise, the rows of each input.
    """

    comparisons: Comparisons
    places: Places
    frame: pd.DataFrame
    rows: Questions | None = None
    overall: Questions | None = None
    overall_frame: pd.DataFrame | None = None
    wording: Wording | None = None
    unused_propositions: tuple[str, str] | None = None
    reasons: Mapping[str, str] = field(default_factory=dict)
    has_interval: bool = False
    prior: Mapping[Hashable, float] | None = None
    alpha: float | None = None
    notices: Sequence[Notice] = ()
    remarks: Sequence[Notice] = ()
    reported: Sequence[ReportedCase] = ()
    cells: Sequence[Mapping[str, str]] = ()
    used: Sequence[UsedRows] = ()
    score_names: Sequence[str] = ()
    files: Sequence[HashedFile] = ()
    model_file: HashedFile | None = None

    @property
    def within(self) -> Averaging | None:
        """How the rows come from the comparisons, unless each is one."""
        return self.rows.averaging if self.rows else None

    @property
    def across(self) -> Averaging | None:
        """How the overall LRs come from the rows."""
        return self.overall.averaging if self.overall else None

    @property
    def is_combined(self) -> bool:
        return bool(self.within and self.within.geometric)

    @property
    def has_fragments(self) -> bool:
        return bool(self.within and not self.within.geometric)

    @property
    def is_search(self) -> bool:
        return self.overall is not None and self.overall_frame is None

    def has_several_results(self, rows: IntArray) -> bool:
        """Whether these rows hold LRs that someone might multiply."""
        return len(np.unique(self.across.mean[rows]) if self.across else rows) > 1
