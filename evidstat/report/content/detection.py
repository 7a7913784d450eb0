"""The tables that evaluators read: detection costs, thresholds, systems side by side, and conditions."""

import math
from collections.abc import Iterator, Mapping, Sequence

from evidstat.metrics.operating import OperatingPoint
from evidstat.metrics.steps import AsvRates
from evidstat.report.content.tables import CAVG, as_word, names, span
from evidstat.report.document.text import (
    TextTable,
    linear_formula,
    number,
    p_value,
    percent,
    significant,
    stars,
)
from evidstat.results.calibration import Fusion
from evidstat.validation.assessment import A_DCFS, Assessment
from evidstat.validation.measures import measures_for
from evidstat.validation.paired_tests import Difference
from evidstat.validation.performance import Estimate, Performance
from evidstat.validation.setting import Threshold

RANKING = (
    "These do not depend on calibration. Pr(>|t|) tests each system against the best in that "
    "measure, on the same resampled trials, with Holm's correction."
)

_BORROWS = "†"
_TEST = "vs best", "Pr(>|t|)    "
_MOST_WEIGHTS = 12


def measures_table(title: str, performance: Performance) -> TextTable:
    """The measures of two classes, with their intervals if any has one."""
    rows = []
    for name, estimate in _measure_rows(performance):
        ends = ("" if math.isnan(end) else number(end, 4) for end in estimate.interval)
        rows.append([name, number(estimate.value, 4), *ends])
    columns = 4 if any(low for _, _, low, _ in rows) else 2
    header = ["", "Estimate", "2.5 %", "97.5 %"]
    return TextTable(header[:columns], [row[:columns] for row in rows], title)


def side_by_side(
    assessments: Mapping[str, Assessment], but: Sequence[str], title: str
) -> TextTable:
    """The measures of two classes, `but` for some, with a column for each system or method."""
    columns = [_measure_rows(system.performance, but) for system in assessments.values()]
    rows = []
    for row in zip(*columns, strict=True):
        rows.append([row[0][0], *(number(estimate.value, 4) for _, estimate in row)])
    return TextTable(["", *assessments], rows, title)


def _measure_rows(
    performance: Performance, but: Sequence[str] = ()
) -> Iterator[tuple[str, Estimate]]:
    """Each measure's label and estimate, grouped by operating point, without any that streaming lacks."""
    shown = [m for m in performance.measures if "two" in m.tables and m.key not in but]
    shown = [m for m in shown if m.streamable or not math.isnan(performance[m.key])]
    for at in dict.fromkeys(measure.at for measure in shown):
        measures = [measure for measure in shown if measure.at == at]
        places = getattr(performance.setting, at) if at else [None]
        for index, place in enumerate(places):
            for measure in measures:
                yield measure.label + _where(place), performance.estimates[measure.key][index]
        if at == "points" and len(places) > 1:
            yield from ((f"Mean {m.label}", Estimate(performance[m.key])) for m in measures)


def _where(place: object) -> str:
    if isinstance(place, OperatingPoint):
        are_one = place.c_miss == place.c_fa == 1
        costs = "" if are_one else f", costs {place.c_miss:g}:{place.c_fa:g}"
        return f" (p = {place.p_target:g}{costs})"
    if isinstance(place, AsvRates):
        return f" ({place.year})"
    if isinstance(place, Threshold):
        return " at the threshold"
    return f" at {100 * place:g}% false alarms" if isinstance(place, float) else ""


def thresholds_line(performance: Performance, system: str = "") -> str:
    """The thresholds as natural LLRs, which equal the scores unless those were rescaled or negated."""
    if math.isnan(performance["eer_threshold"]):
        return ""
    several = len(performance.points) > 1
    places = ["at the empirical EER"]
    places += ["at minDCF" + (_where(point) if several else "") for point in performance.points]
    places += [_where(rate).lstrip() for rate in performance.setting.false_alarms]
    keys = ("eer_threshold", "dcf_threshold", "miss_threshold")
    values = [estimate.value for key in keys for estimate in performance.estimates.get(key, ())]
    parts = (f"{significant(value, 7)} {at}" for value, at in zip(values, places, strict=True))
    title = f"Thresholds of {system}" if system else "Thresholds"
    return f"{title}, as ln LR after any negation: {'; '.join(parts)}."


def fusion_line(fusion: Fusion | None) -> str | None:
    if fusion is None:
        return None
    if len(fusion.weights) > _MOST_WEIGHTS:
        return f"--json has the {len(fusion.weights)} weights of the fusion by {fusion.method}."
    formula = linear_formula(fusion.offset, fusion.weights, 4)
    return f"Fusion weights of {fusion.method}, on all the training trials:\n  ln LR = {formula}"


def ranking_table(
    systems: Mapping[str, Assessment], rankings: Mapping[str, Mapping[str, Difference]]
) -> TextTable:
    """Each system's EER and minDCF, against the best in each."""
    rows = _ranked_rows(systems, {key: rankings[key] for key in ("eer", "min_dcf")})
    title = f"Discrimination (EER on the hull{_mean(next(iter(systems.values())))}):"
    return TextTable(["", "EER", *_TEST, "minDCF", *_TEST], rows, title)


def _ranked_rows(
    systems: Mapping[str, Assessment], rankings: Mapping[str, Mapping[str, Difference]]
) -> list[list[str]]:
    rows = []
    for name, assessment in systems.items():
        row = [name]
        for key, by_system in rankings.items():
            gap = by_system[name]
            test = [number(gap.estimate, 4), f"{p_value(gap.pvalue)} {stars(gap.pvalue)}"]
            row.append(number(assessment.overall[key], 4))
            row += test if gap.estimate else ["best", ""]
        rows.append(row)
    return rows


def condition_tables(name: str, assessment: Assessment) -> list[TextTable]:
    """A table for each column of conditions, with the pooled figures last."""
    pooled = assessment.performance
    measures = [m for m in pooled.measures if "by" in m.tables and m.key != "cllr"]
    columns = {} if pooled.two_classes else {"accuracy": "Accuracy"}
    columns |= {measure.key: measure.short_label or measure.label for measure in measures}
    sizes = assessment.evidence.classes if pooled.two_classes else ["Trials"]
    header = ["", *sizes, "Cllr", "2.5 %", "97.5 %", *columns.values()]
    tables = []
    for column, parts in _conditions(assessment).items():
        rows = []
        for value, part in parts:
            counts = part.counts if part.two_classes else [sum(part.counts)]
            figures = part["cllr"], *part.interval("cllr"), *(part[key] for key in columns)
            rows.append([value, *map(str, counts), *map(number, figures)])
        title = f"{name} by {column}{_legend(assessment)}:"
        tables.append(TextTable(header, rows, title, _footer(assessment, column)))
    return tables


def decision_tables(name: str, assessment: Assessment) -> list[TextTable]:
    """For each column of conditions, the error rates at the threshold. A class that it lacks has none."""
    tables, pooled, (first, second) = [], assessment.performance, assessment.evidence.classes[:2]
    for column in (
        dict.fromkeys(column for column, _ in assessment.conditions)
        if pooled.setting.decisions
        else ()
    ):
        rows = []
        parts = {
            value: part for (own, value), part in assessment.conditions.items() if own == column
        }
        for value, part in (parts | {"(pooled)": pooled}).items():
            borrowed = assessment.against_all.get((column, value))
            row = [value]
            for key, side in (("threshold_miss_rate", first), ("false_alarm_rate", second)):
                is_own = side != borrowed and key in part.estimates
                row += [number(part[key], 4), span(part.interval(key))] if is_own else ["", ""]
            rows.append(row)
        header = ["", "Missed", "95% interval", "Accepted", "95% interval"]
        footer = f"Missed is of the {as_word(first)} trials, and accepted of the others."
        tables.append(TextTable(header, rows, f"{name} at the threshold, by {column}:", footer))
    return tables


def decision_line(name: str, assessment: Assessment) -> str:
    """Which scores the threshold accepts, and the condition that it serves worst."""
    lines = []
    for threshold in assessment.performance.setting.decisions:
        rule = f"{name} {'≤' if threshold.negated else '≥'} {significant(threshold.value, 7)}"
        lines.append(f"The threshold accepts {rule}.")
        condition, rate = assessment.worst_accepted
        if condition:
            lines.append(
                f"The worst {condition[0]} is {condition[1]}, with {percent(rate, 2)} accepted."
            )
    return " ".join(lines)


def official_line(name: str, assessment: Assessment) -> str:
    """The measures that the preset's campaign reports. Only its own figures are said to be so."""
    whole = assessment.overall
    if (campaign := whole.setting.campaign) is None:
        return ""
    has_weights = bool(campaign.weights) and "a_dcf" in whole.estimates
    keys = campaign.reports_with_weights if has_weights else campaign.reports
    measures = measures_for(2)
    if not (whole.two_classes or has_weights) or not campaign.scores(name, has_weights):
        return ""
    figures = []
    for key in keys:
        (measure,) = (measure for measure in measures if measure.key == key)
        if key in whole.estimates:
            places = getattr(whole.setting, measure.at) if measure.at else [None]
            label = f"mean {measure.label}" if len(places) > 1 else measure.label
            figures.append(
                f"{label}{_where(places[0]) if key == 't_dcf' else ''} {number(whole[key], 4)}"
            )
        else:
            figures.append(f"no {measure.short_label} without --asv")
    departures = list(dict.fromkeys(whole.setting.departures))
    if campaign.name.startswith("asvspoof") and assessment.eer_of_split_ties is not None:
        departures.append("its scorer splits tied scores")
    if campaign.is_checked and not departures:
        return f"As {campaign.name} reports {name}: {'; '.join(figures)}."
    line = f"The measures of {campaign.name} for {name}: {'; '.join(figures)}."
    return (
        f"{line} They are not its own figures, as {' and '.join(departures)}."
        if departures
        else line
    )


def spoofing_table(
    systems: Mapping[str, Assessment], rankings: Mapping[str, Mapping[str, Difference]]
) -> TextTable | None:
    """Each system's least and actual a-DCF, against the best in each."""
    if "a_dcf" not in rankings:
        return None
    rows = _ranked_rows(systems, {key: rankings[key] for key in A_DCFS})
    return TextTable(["", "min a-DCF", *_TEST, "act a-DCF", *_TEST], rows, "Costs of spoofing:")


def systems_by_condition(systems: Mapping[str, Assessment]) -> list[TextTable]:
    """For each column of conditions, every system's EER and minDCF."""
    first = next(iter(systems.values()))
    by_system = [_conditions(system) for system in systems.values()]
    header = ["", *(f"{label} {name}" for label in ("EER", "minDCF") for name in systems)]
    tables = []
    for column in by_system[0]:
        rows = []
        for parts in zip(*(system[column] for system in by_system), strict=True):
            figures = (part[key] for key in ("eer", "min_dcf") for _, part in parts)
            rows.append([parts[0][0], *(number(figure, 4) for figure in figures)])
        title = f"By {column}{_legend(first)}:"
        tables.append(TextTable(header, rows, title, _footer(first, column)))
    return tables


def _conditions(assessment: Assessment) -> dict[str, list[tuple[str, Performance]]]:
    """For each column of conditions, the performance at each value and then the pooled one."""
    pooled = assessment.performance
    found: dict[str, list[tuple[str, Performance]]] = {}
    for (column, value), performance in assessment.conditions.items():
        parts = found.setdefault(column, [])
        if (column, value) not in assessment.against_all:
            parts.append((value, performance))
        elif performance.counts != pooled.counts:  # or it would repeat the pooled row
            parts.append((f"{value} {_BORROWS}", performance))
    return {column: [*parts, ("(pooled)", pooled)] for column, parts in found.items()}


def _mean(assessment: Assessment) -> str:
    count = len(assessment.performance.points)
    return f"; costs are means over {count} operating points" if count > 1 else ""


def _legend(assessment: Assessment) -> str:
    hull = "EER on the hull" if assessment.performance.two_classes else ""
    years = "".join(f"; t-DCF of {asv.year}" for asv in assessment.performance.setting.asv_rates)
    parts = (hull + _mean(assessment) + years).lstrip("; ")
    return f" ({parts})" if parts else ""


def _footer(assessment: Assessment, column: str) -> str:
    classes, lines = assessment.evidence.classes, []
    borrowed = {
        name
        for condition, name in assessment.against_all.items()
        if condition[0] == column
        and assessment.conditions[condition].counts != assessment.performance.counts
    }
    if borrowed:
        other = as_word(borrowed.pop()) if len(borrowed) == 1 else "the other class"
        lines.append(f"{_BORROWS} One class alone, measured against all trials of {other}.")
    for asv in assessment.performance.setting.asv_rates:
        own = "Each attack's t-DCF has its own rate of fooling the speaker system."
        has_own = any(
            name == column and value in asv.by_attack for name, value in assessment.conditions
        )
        lines.append(own if has_own else "Every t-DCF here has the speaker system's pooled rates.")
    lacking = [
        f" {value} has no {names([c for c, n in zip(classes, part.counts, strict=True) if not n])}."
        for (name, value), part in assessment.conditions.items()
        if name == column and not all(part.counts)
    ]
    if lacking:
        example = lacking[0] if len(lacking) == 1 else ""
        lines.append(f"NA: a cost needs trials of every class.{example}")
    return "\n".join([*lines, CAVG] if len(classes) > 2 else lines)
