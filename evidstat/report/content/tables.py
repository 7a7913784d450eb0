"""The tables and lines that the terminal summaries and the pages share."""

import math
from collections.abc import Mapping, Sequence

from evidstat.core.scales import likelihood_ratio
from evidstat.io.layouts import TITLES
from evidstat.io.roles import Roles
from evidstat.report.document.text import (
    TextTable,
    fixed,
    number,
    p_clause,
    p_value,
    percent,
    shorten,
    significance_codes,
    stars,
)
from evidstat.results.calibration import CalibrateResult
from evidstat.results.run import Run
from evidstat.validation.assessment import Assessment
from evidstat.validation.bootstrap import Interval
from evidstat.validation.paired_tests import Difference
from evidstat.validation.performance import Performance

CAVG = (
    "Cavg(β) is Pmiss + β Pfa, as NIST's LRE has had it since 2017. The older form,\n"
    "with weights of 0.5 on each, is half of Cavg(1)."
)

_MOST_NAMES = 12
_FEW_CLASSES = 4
_MOST_FEATURES = 60

_MOST_CATEGORIES = 40


def trials_line(counts: Mapping[str, int], width: float = math.inf) -> str:
    """The count of each class, or only their range if those are too many or would pass `width`."""
    sizes = counts.values()
    by_class = ", ".join(f"{as_word(name)} {count:,}" for name, count in counts.items())
    line = f"{sum(sizes):,} trials: {by_class}"
    if len(counts) > _MOST_NAMES or (len(counts) > _FEW_CLASSES and len(line) > width):
        ends = " to ".join(f"{size:,}" for size in sorted({min(sizes), max(sizes)}))
        return f"{sum(sizes):,} trials in {len(counts)} classes of {ends}"
    return line


def as_word(name: str) -> str:
    """A class name that will not be read as a count."""
    return name if name[:1].isalpha() else f"'{name}'"


def in_prose(name: str) -> str:
    """A class name for a sentence, in which "different trials" would be misread."""
    return f"{name}-source" if name in ("same", "different") else as_word(name)


def names(values: Sequence[str], most: int = _MOST_NAMES) -> str:
    """Names with commas, and a count in place of too many."""
    if len(values) <= most:
        return ", ".join(values)
    return f"{values[0]}, {values[1]}, …, {values[-1]} ({len(values)})"


def with_and(values: Sequence[str]) -> str:
    """Names for a sentence."""
    *others, last = values
    return f"{', '.join(others)} and {last}" if others else last


def source_count(sources: int | None, effective: int | None) -> str:
    """The sources, and what they are worth where that is less."""
    return (
        f"{sources}; {effective} effective" if effective and effective != sources else str(sources)
    )


def label_name(roles: Roles) -> str:
    """Where the classes came from."""
    label = roles.label or (" = ".join(roles.equal) if roles.equal else "by file")
    return label + (f", unless {roles.attack}" if roles.attack else "")


def layout_and_conditions(roles: Roles) -> tuple[list[str], list[str]]:
    """What is said of each, if there is one."""
    layout = [f"Layout: {TITLES.get(roles.layout, roles.layout)}"] if roles.layout else []
    shown = [
        f"{c.name} (a number)" if c.levels is None else f"{c.name} ({len(c.levels)} levels)"
        for c in roles.conditions
    ]
    return layout, [f"Conditions: {names(shown)}"] if shown else []


def roles_lines(run: Run) -> str:
    """What each column was taken for."""
    roles = run.roles
    first = [f"Label: {label_name(roles)}", f"Scores: {names(roles.scores)}"]
    first += [f"Target: {run.target}"] if run.target else []
    if roles.features:
        first = [f"Features: {names(roles.features, _MOST_FEATURES)}"]
    count = source_count(run.sources, run.effective_sources)
    second = [f"Source: {names(roles.sources)} ({count})" if run.sources else "Source: none"]
    second += [f"Averaged by: {roles.sample}"] if roles.sample else []
    layout, conditions = layout_and_conditions(roles)
    second += conditions
    second += [f"Ignored: {names(roles.ignored)}"] if roles.ignored else []
    return "\n".join([*layout, "   ".join(first), "   ".join(second)])


def span(interval: Interval) -> str:
    return "NA" if math.isnan(interval[0]) else f"{number(interval[0])} to {number(interval[1])}"


def within(interval: Interval) -> str:
    """What follows a figure in a sentence: its interval, if it has one."""
    return "" if math.isnan(interval[0]) else f" (95% interval {span(interval)})"


def lr_range(log10: tuple[float, float] | None) -> str:
    """The least and the greatest LR that can be reported."""
    ends = log10 or (-math.inf, math.inf)
    return " to ".join(likelihood_ratio(end, towards_one=True) for end in ends)


def comparison_table(
    title: str,
    assessments: Mapping[str, Assessment],
    best: str,
    differences: Mapping[str, Difference],
) -> TextTable:
    rows = []
    for name, assessment in assessments.items():
        performance, difference = assessment.performance, differences[name]
        test = [fixed(difference.estimate), p_value(difference.pvalue), stars(difference.pvalue)]
        figures = performance["cllr"], *performance.interval("cllr"), performance["accuracy"]
        rows.append([name, *map(number, figures), *(["best", "", ""] if name == best else test)])
    header = ["", "Cllr", "2.5 %", "97.5 %", "Accuracy", "vs best", "Pr(>|t|)", ""]
    count = len(next(iter(assessments.values())).evidence.classes)
    title = f"{title} (bits; {math.log2(count):.4g} means no information):"
    if len(rows) == 1:
        return TextTable(header[:5], [rows[0][:5]], title)
    legend = significance_codes(difference.pvalue for difference in differences.values())
    return TextTable(header, rows, title, legend)


def issued_table(assessments: Mapping[str, Assessment]) -> TextTable:
    """Each method as its saved model would run."""
    rows = []
    for name, assessment in assessments.items():
        if issued := assessment.issued:
            cllr = issued.performance["cllr"], *issued.performance.interval("cllr")
            worst = likelihood_ratio(issued.worst_log10, towards_one=True)
            rows.append([name, *map(number, cllr), percent(issued.share_bounded), worst])
    header = ["", "Cllr", "2.5 %", "97.5 %", "At a limit", "Worst misleading LR"]
    return TextTable(header, rows, "As issued, within the training range and the bounds:")


def hardest_pairs(assessment: Assessment, most: int) -> list[int]:
    """The positions of all the pairs or, if they are too many, of those that cost most."""
    pairs = assessment.performance.pairs
    if len(pairs) <= most:
        return list(range(len(pairs)))
    return sorted(range(len(pairs)), key=lambda i: -pairs[i].cllr)[:most]


def drawn_pairs(assessment: Assessment) -> list[tuple[str, str]]:
    """The pairs of classes that get plots of their own."""
    return [assessment.performance.pairs[i].classes for i in hardest_pairs(assessment, 3)]


def pair_table(assessments: Mapping[str, Assessment], lead: str, most: int) -> TextTable:
    pairs, chosen = assessments[lead].performance.pairs, hardest_pairs(assessments[lead], most)
    rows = []
    for i in chosen:
        by_system = (assessment.performance.pairs[i] for assessment in assessments.values())
        costs = (f"{number(pair.cllr)} / {number(pair.cllr_min)}" for pair in by_system)
        rows.append([" vs ".join(pairs[i].classes), *costs])
    hardest = f"The {most} hardest of {len(pairs)} pairs for {lead}"
    title = "Pairs" if len(chosen) == len(pairs) else hardest
    return TextTable(["", *assessments], rows, f"{title} (Cllr / Cllr-min):")


def checks_table(assessments: Mapping[str, Assessment]) -> TextTable:
    rows = []
    for name, assessment in assessments.items():
        row = [name]
        for test in (assessment.calibration, assessment.normality):
            row += [fixed(test.bits_lost), p_value(test.pvalue)]
        rows.append(row)
    header = ["", "Calibration: bits lost", "p-value", "Means match variance: bits", "p-value"]
    return TextTable(header, rows, "Idempotence checks:")


def check_remarks(assessments: Mapping[str, Assessment]) -> list[str]:
    """Why a check has no p-value, or only a rough one."""
    causes: dict[tuple[str, str], list[str]] = {}
    for name, assessment in assessments.items():
        tests = {
            "calibration": assessment.calibration,
            "means-match-variance": assessment.normality,
        }
        for title, test in tests.items():
            if test.reason:
                causes.setdefault((title, test.reason), []).append(name)
    remarks = [
        f"No {title} p-value{'' if len(who) == len(assessments) else ' for ' + names(who)}: "
        f"{reason}."
        for (title, reason), who in causes.items()
    ]
    cautions = (t.caution for a in assessments.values() for t in (a.calibration, a.normality))
    return remarks + [caution for caution in dict.fromkeys(cautions) if caution]


def checks_blocks(name: str, assessment: Assessment) -> str:
    """The two checks on one system, for a terminal."""
    lines = [f"Checks on {name}:"]
    tests = {"Calibrated?": assessment.calibration, "Means match variance?": assessment.normality}
    for title, test in tests.items():
        p = p_clause(test.pvalue) + (" (rough)" if test.caution else "")
        outcome = f"no p-value: {test.reason}" if test.reason else p
        lines.append(f"  {title:<22}{fixed(test.bits_lost)} bits lost, {outcome}")
    return "\n".join(
        [*lines, "  The second is no test of normality, and failing it is not miscalibration."]
    )


def reliability_lines(performance: Performance, run: Run, is_issued: bool = False) -> list[str]:
    """Misleading evidence and devPAV; and the ELUB bounds, unless a model issues bounds of its own."""
    first, second = map(in_prose, performance.pairs[0].classes)
    low = percent(performance["misleading_targets"], 2)
    high = percent(performance["misleading_nontargets"], 2)
    lines = [
        f"Misleading evidence: {low} of {first} trials have LR < 1, and {high} of {second} trials "
        "have LR > 1."
    ]
    if is_issued:
        lines.append(f"devPAV: {number(performance['dev_pav'])}.")
    elif not math.isnan(performance["elub_lower"]):
        span = lr_range((performance["elub_lower"], performance["elub_upper"]))
        basis = "taken as independent"
        if run.sources:
            basis = f"from {run.sources} sources as if no two shared one"
        lines.append(
            f"ELUB bounds: LR {span}, counting trials {basis}. "
            f"devPAV: {number(performance['dev_pav'])}."
        )
    return lines


def multiclass_table(assessments: Mapping[str, Assessment]) -> TextTable:
    """The measures of more than two classes, with a row for each system."""
    first = next(iter(assessments.values())).overall
    measures = [measure for measure in first.measures if "more" in measure.tables]
    header = [""]
    for measure in measures:
        at_points = [f"{measure.label}({point.beta:.3g})" for point in first.points]
        header += at_points if measure.at else [measure.label]
    rows = []
    for name, assessment in assessments.items():
        estimates = (e for measure in measures for e in assessment.overall.estimates[measure.key])
        rows.append([name, *(number(estimate.value) for estimate in estimates)])
    if len(first.points) > 1:
        header.append("Mean Cavg")
        for row, assessment in zip(rows, assessments.values(), strict=True):
            row.append(number(assessment.performance["cavg"]))
    return TextTable(header, rows, "Multiclass costs:", CAVG)


def confusion_table(assessment: Assessment) -> TextTable | None:
    classes = assessment.evidence.classes
    if len(classes) > _MOST_NAMES:
        return None
    counts = zip(classes, assessment.sample.confusion, strict=True)
    rows = [[name, *map(str, row)] for name, row in counts]
    title = "Confusion (rows: true class; columns: likeliest class):"
    return TextTable(["", *classes], rows, title)


def mixed_table(methods: Mapping[str, Assessment]) -> TextTable | None:
    """What `compare` found of mixed cases, and of one recovered row."""
    found = {
        f"{name}, one row": method.one_row for name, method in methods.items() if method.one_row
    }
    found |= {
        f"{name}, mixed": method.fragments for name, method in methods.items() if method.fragments
    }
    if not found:
        return None
    rows = []
    for name, mixed in found.items():
        costs = mixed.unbounded["cllr"], mixed.issued["cllr"], *mixed.issued.interval("cllr")
        errors = (f"{kind.count}/{kind.trials}" for kind in mixed.misled)
        rows.append([name, *map(number, costs), *errors])
    title = f"Mixed cases have up to {mixed.most_fragments} fragments of up to {mixed.most_sources} sources:"
    footer = (
        "The errors are issued LRs under 1 where some fragments were of the control's\n"
        "source, and over 1 where none was."
    )
    header = ["", "Cllr", "As issued", "2.5 %", "97.5 %", "Missed", "False support"]
    return TextTable(header, rows, title, footer)


def category_table(result: CalibrateResult) -> TextTable | None:
    """What the method counts makes of each category."""
    if not (categories := result.categories()):
        return None
    has_several = len(result.classes) > 2
    rows = [
        [shorten(row["category"], 40), *([row["nontarget"]] if has_several else [])]
        + [str(row["counts"][row[side]]) for side in ("target", "nontarget")]
        + [likelihood_ratio(math.log10(lr)) for lr in (row["lr"], *row["ci"])]
        for row in categories[:_MOST_CATEGORIES]
    ]
    target, other = categories[0]["target"], categories[0]["nontarget"]
    header = [
        "",
        *(["Against"] if has_several else []),
        target,
        "Its trials" if has_several else other,
    ]
    footer = "From all the training trials, before any bounds."
    if categories[_MOST_CATEGORIES:]:
        footer += f" The JSON has {len(categories) - _MOST_CATEGORIES} more."
    if result.pool_weight:
        examiner = names([condition.name for condition in result.run.roles.conditions])
        footer += (
            f" These are the pool's.\nEach {examiner} has its own counts,\nto which the pool adds "
            f"{result.pool_weight:,.0f} trials a class."
        )
    title = f"Counts, and LRs for {target}:"
    return TextTable([*header, "LR", "2.5 %", "97.5 %"], rows, title, footer)
