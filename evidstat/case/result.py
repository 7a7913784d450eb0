"""A case with its findings. The frame, the CSV, the report and the app's page are views of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from evidstat.case import columns
from evidstat.case.case import Case
from evidstat.case.finding import Finding, findings_of, log10s
from evidstat.case.mean_lrs import Means
from evidstat.case.withholding import RaisedFlags, withholding_codes
from evidstat.core.arrays import BoolArray
from evidstat.core.errors import listed
from evidstat.core.notices import Notice, note, warning


@dataclass(frozen=True, eq=False)
class CaseResult:
    """A finding for each of the case's `rows` and `overall` questions; and its frame, with the evidence."""

    case: Case
    frame: pd.DataFrame
    notices: Sequence[Notice]
    rows: Sequence[Finding] = ()
    overall: Sequence[Finding] = ()

    @classmethod
    def of(cls, case: Case) -> "CaseResult":
        """Weigh the comparisons, take any means of them, and raise the flags on each."""
        is_ordinal = case.comparisons.model.ordered  # it states no LR, so none is withheld
        flags = RaisedFlags.on(
            case.comparisons, withholding_codes() if is_ordinal else case.reasons
        )
        row_flags = flags.averaged(case.within) if case.within else flags
        overall_flags = row_flags.averaged(case.across) if case.across else None
        search = Means(row_flags.lrs, case.across) if case.across and case.is_search else None
        rows = findings_of(case, case.rows, row_flags, search) if case.rows else []
        overall = []
        if case.overall and overall_flags:
            overall = findings_of(case, case.overall, overall_flags)

        of_classes, shortage = columns.of_classes(case, flags)
        frame = case.frame
        added = of_classes | columns.of_findings(case, rows, row_flags)
        if overall_flags:
            frame, added = columns.with_overall(case, added, overall, overall_flags)
        frame, renamed = columns.joined(frame, columns.completed(case, added, flags, row_flags))
        notices = [
            *shortage,
            *case.notices,
            *_flag_notices(case, flags, row_flags, overall_flags),
            *_bounds_notices(case, of_classes.get("beyond_bounds")),
            *case.remarks,
            *_left_out_notices([*overall, *rows] if _lacks_rows(case) else ()),
            *_unused_reasons(case, flags),
            *renamed,
        ]
        return cls(case, frame, notices, rows, overall)

    def parts_of(self, row: Finding, comparisons: Sequence[int]) -> list[Finding]:
        """Some of the comparisons behind a row. They have its flags, and so are withheld with it."""
        return [
            replace(
                row, log10_lr=log10_lr, interval_log10=None, parts=(), standing=None, left_out=None
            )
            for log10_lr in log10s(self.case.comparisons.llr[list(comparisons)])
        ]


def _flag_notices(
    case: Case, comparisons: RaisedFlags, rows: RaisedFlags, overall: RaisedFlags | None
) -> Iterator[Notice]:
    """A flag is told of the user's own rows. The groups of some fragments are not among those."""
    if case.rows and case.has_fragments:
        yield from rows.notices(case.rows.places.described)
    else:
        yield from comparisons.notices(case.places.described)
    if case.rows and case.is_combined:
        yield from rows.of_the_means().notices(case.rows.places.described)
    if case.overall and overall:
        yield from overall.of_the_means().notices(case.overall.places.described)


def _bounds_notices(case: Case, is_beyond: BoolArray | None) -> Iterator[Notice]:
    """The columns by class are not bounded, so say where the data do not support them."""
    comparisons = case.comparisons
    if comparisons.model.bounds_log10 is None and not comparisons.model.ordered:
        text = (
            "This model has no bounds, since format version 1 held none for more than two classes."
        )
        yield note("no-bounds", text, "For beyond_bounds, run `evidstat calibrate --save` again.")
    if is_beyond is not None and is_beyond.any():
        yield note(
            "beyond-bounds",
            f"Beyond the bounds: {case.places.described(is_beyond)}. Their ll_, ilr_ and posterior_ "
            "columns say more than the data support.",
            "" if comparisons.sides else "`--target` gives a bounded LR.",
        )


def _lacks_rows(case: Case) -> bool:
    return any(questions and questions.left_out for questions in (case.rows, case.overall))


def _left_out_notices(findings: Sequence[Finding]) -> Iterator[Notice]:
    names = [name for finding in findings if finding.left_out for name in finding.left_out.names]
    if names:
        text = f"Rows of the same case were left out: {listed(dict.fromkeys(names), 4)}."
        yield warning(
            "case-rows-left-out",
            text,
            "The statement says so, and what all the rows give. If they are of other cases, head the column "
            "of their ids 'case'.",
        )


def _unused_reasons(case: Case, flags: RaisedFlags) -> Iterator[Notice]:
    for code in sorted(case.reasons.keys() - {flag.code for flag in flags.rows if flag.withholds}):
        yield note("nothing-overruled", f"No case is withheld as {code}, so none was overruled.")
