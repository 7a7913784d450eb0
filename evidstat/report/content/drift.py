"""A frozen model on new trials, beside its validation: the table and the verdict."""

import math

from evidstat.frozen.drift import CANNOT_TELL, DRIFTED
from evidstat.frozen.validation_record import Cost
from evidstat.report.content import tables
from evidstat.report.document.text import TextTable, number, percent
from evidstat.results.evaluation import ModelCheckResult

METHOD = (
    "The model has drifted if its Cllr is measurably higher than in its validation, if measurably "
    "many trials are out of its range, if it has lost much of its calibration, or if the "
    "trials refute one of its bounds. With few trials "
    "or sources, a real drift can go unseen."
)


def drift_sentence(result: ModelCheckResult) -> str:
    if result.record is None:
        return "The model was never validated, so there is nothing for it to drift from."
    verdicts = {
        DRIFTED: f"The model has DRIFTED: {result.reason}.",
        CANNOT_TELL: f"Drift cannot be judged, because {result.reason}.",
    }
    sentences = [verdicts.get(result.verdict, "No drift is detected: the model holds.")]
    if drift := result.drift:
        kind = "as issued" if result.record.issued else "before any bounds"
        sentences.append(
            f"Its Cllr {kind} has changed by {drift.change:+.3f} bits{tables.within(drift.change_interval)}."
        )
    if drift and (judged := result.coverage.trials) < len(result.trials.codes):
        sentences.append(f"That is on the {judged:,} trials that are new and within its scope.")
    return " ".join(sentences)


def drift_table(result: ModelCheckResult) -> TextTable | None:
    before, now = result.record, result.systems[result.best]
    if before is None or now.issued is None:
        return None
    rows = [
        ["Trials", f"{sum(before.counts.values()):,}", f"{sum(result.run.counts.values()):,}"],
        [
            "Sources",
            *(
                f"{count:,}" if count else "unknown"
                for count in (before.sources, result.run.sources)
            ),
        ],
        ["Cllr, unbounded", _cost(before.unbounded), _cost(Cost.of(now.performance))],
        ["Cllr, as issued", _cost(before.issued), _cost(Cost.of(now.issued.performance))],
        ["At a limit", percent(before.share_bounded), percent(now.issued.share_bounded)],
        ["Lost to calibration", number(before.bits_lost), number(now.calibration.bits_lost)],
        ["Out of range", "", percent(result.share_out_of_range)],
    ]
    if now.performance.two_classes:
        rows.append(["Cllr-min", number(before.cllr_min), number(now.performance["cllr_min"])])
        rows.append(["EER", percent(before.eer, 2), percent(now.performance["eer"], 2)])
    title = "Beside its validation (bits, with 95% intervals):"
    return TextTable(["", "Validation", "New trials"], rows, title)


def _cost(cost: Cost | None) -> str:
    if cost is None:
        return "NA"
    return number(cost.value) + (
        "" if math.isnan(cost.interval[0]) else f" ({tables.span(cost.interval)})"
    )
