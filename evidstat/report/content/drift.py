"""A frozen model on new trials, beside its validation: the table and the verdict."""

import math

from evidstat.core.errors import counted
from evidstat.core.scales import likelihood_ratio
from evidstat.frozen.drift import Drift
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
    if (drift := result.drift) is None:
        return "The model was never validated, so there is nothing for it to drift from."
    kind = "as issued" if result.record and result.record.issued else "before any bounds"
    change = f"Its Cllr {kind} has changed by {drift.change:+.3f} bits"
    change += tables.within(drift.change_interval)
    if drift.drifted:
        return f"The model has DRIFTED: {' and '.join(_signs(drift, result))}. {change}."
    if result.drifted is None:
        reason = "the trials are not new" if result.trials_reused else "a Cllr has no interval"
        return f"Drift cannot be judged, because {reason}. {change}."
    return f"No drift is detected. {change}."


def _signs(drift: Drift, result: ModelCheckResult) -> list[str]:
    share = percent(result.share_out_of_range)
    signs = {
        "it costs measurably more than in its validation": drift.costs_more,
        f"{share} of the new trials are out of its range": drift.out_of_range,
        "its LRs have lost calibration": drift.miscalibrated,
    }
    if fault := drift.overstated:
        limit, observed = (
            likelihood_ratio(lr, True) for lr in (fault.bound_log10, fault.observed_log10)
        )
        true, favoured = map(tables.in_prose, (fault.true, fault.favoured))
        text = (
            f"{counted(fault.count, f'new {true} trial')} reached its limit of {limit} in favour of"
        )
        signs[f"{text} {favoured}, where the new trials support about {observed}"] = True
    return [sign for sign, holds in signs.items() if holds]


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
