"""What each fit, test and result prints."""

from collections.abc import Sequence
from functools import singledispatch
from typing import Any

from evidstat.aitchison import Composition
from evidstat.core.arrays import class_counts, class_means
from evidstat.core.notices import Notice, remarks
from evidstat.core.option_markup import worded
from evidstat.evidence import Evidence
from evidstat.idempotence.calibration import CalibrationTest
from evidstat.idempotence.htest import HTest
from evidstat.idempotence.normality import GaussianTest
from evidstat.metrics.multiclass import trial_losses
from evidstat.models.explanation import Explanation
from evidstat.report.content import conclusion, detection, drift, overview, questions, tables
from evidstat.report.content.compositions import (
    composition_blocks,
    evidence_blocks,
    explanation_blocks,
)
from evidstat.report.content.searches import search_table
from evidstat.report.content.short_summaries import main_notices, short_summary
from evidstat.report.document.text import (
    Blocks,
    CommandLine,
    TextTable,
    number,
    p_clause,
    p_value,
    shorten,
    significant,
)
from evidstat.report.formats.terminal import Summary
from evidstat.results.base import Result
from evidstat.results.calibration import CalibrateResult
from evidstat.results.evaluation import (
    EvaluateResult,
    InMemoryResult,
    ModelCheckResult,
    StreamedResult,
)
from evidstat.results.inspection import Inspection, ModelInspection, TableInspection
from evidstat.results.ordinal import OrdinalResult
from evidstat.validation.assessment import A_DCFS, Assessment

STREAMING_LACKS = (
    "Streaming gives no intervals, ELUB bounds, devPAV, empirical EER, thresholds, AUC, a-DCF, "
    "idempotence checks, equalising or results by condition, and no plot but the DET."
)
_MOST_PAIRS = 6
_POINT_OPTIONS = ("p_target", "c_miss", "c_fa", "preset")
_MOST_COLUMNS = 40


@singledispatch
def summary(model: Any, notes: bool) -> Summary:
    """A fitted model is the default case, since to name its type would load scikit-learn."""
    if not hasattr(model, "get_params"):
        return _of_an_analysis(model, True, notes)
    from evidstat.report.content import fits

    return fits.summary(model, notes)


@singledispatch
def printout(model: Any) -> Summary:
    """What ``print`` shows. As in R, it is shorter than the summary."""
    if not hasattr(model, "get_params"):
        return _of_an_analysis(model, False, True)
    from evidstat.report.content import fits

    return fits.printout(model)


def _of_an_analysis(analysis: Any, in_full: bool, notes: bool) -> Summary:
    from evidstat.report.content import analyses

    return Summary(analyses.blocks(analysis, in_full, notes))


@summary.register
def _(sample: Composition, groups: Any) -> Summary:
    return Summary(composition_blocks(sample, groups))


@summary.register
def _(evidence: Evidence, groups: Any) -> Summary:
    return Summary(evidence_blocks(evidence, groups))


@summary.register
def _(explanation: Explanation, notes: bool) -> Summary:
    return Summary(explanation_blocks(explanation))


@printout.register
def _(test: HTest) -> Summary:
    return Summary(_test_lines(test))


@summary.register
def _(test: CalibrationTest, notes: bool) -> Summary:
    return Summary([*_test_lines(test), _class_table(test)])


@summary.register
def _(test: GaussianTest, notes: bool) -> Summary:
    return Summary([*_test_lines(test), _box_table(test)])


@printout.register
def _(result: OrdinalResult | Inspection) -> Summary:
    return summary(result, True)


@printout.register
def _(result: CalibrateResult | EvaluateResult) -> Summary:
    return Summary([*short_summary(result).blocks, _remarks(main_notices(result))])


@summary.register
def _(result: Result, notes: bool) -> Summary:
    run = result.run
    model = [f"Model: {run.model}"] if run.model else []
    header = "\n".join(
        [tables.trials_line(run.counts), tables.roles_lines(run), *run.design, *model]
    )
    criteria = "\n".join(conclusion.criteria_sentences(result.verdicts))
    opening = [CommandLine(run.call), header]
    opening = [*opening, criteria] if result.passed else [criteria, *opening]
    return Summary([*opening, *blocks(result), _remarks(result.notices if notes else ())])


@summary.register
def _(inspection: Inspection, notes: bool) -> Summary:
    return Summary([*blocks(inspection), _remarks(inspection.notices if notes else ())])


def _remarks(notices: Sequence[Notice]) -> str:
    return "\n".join(remarks(notices))


@singledispatch
def blocks(result: Result | Inspection) -> Blocks:
    """What a command prints between the description of its input and its notes."""
    raise NotImplementedError


@blocks.register
def _(inspection: ModelInspection) -> Blocks:
    from evidstat.report.content.model_audit import model_blocks  # late: it loads scikit-learn

    return model_blocks(inspection)


@blocks.register
def _(result: StreamedResult) -> Blocks:
    return [*streamed_measures(result), STREAMING_LACKS]


def streamed_measures(result: StreamedResult) -> Blocks:
    table = detection.measures_table(f"{result.best}:", result.performance)
    return [table, *tables.reliability_lines(result.performance, result.run)]


@blocks.register
def _(result: CalibrateResult) -> Blocks:
    name = result.method
    assessment = result.methods[name]
    performance = assessment.performance
    bounds = conclusion.range_sentence(assessment, result.passed)
    detail: Blocks = [tables.pair_table(result.methods, name, _MOST_PAIRS)]
    if not (performance.two_classes or assessment.tandem) and any(
        result.run.options.get(key) for key in _POINT_OPTIONS
    ):
        detail.append(tables.multiclass_table(result.methods))
    if performance.two_classes:
        but = ("cllr", "cllr_cal", "eer_empirical", "auc")
        detail = [detection.side_by_side(result.methods, but, "Other held-out measures:")]
        bounds = "\n".join([*tables.reliability_lines(performance, result.run, True), bounds])
    return [
        tables.comparison_table("Held-out Cllr", result.methods, result.best, result.differences),
        "\n".join(overview.verdict(result)),
        tables.issued_table(result.methods),
        tables.category_table(result),
        *detail,
        detection.spoofing_table(result.methods, result.rankings),
        detection.official_line(name, assessment),
        detection.fusion_line(result.fusion),
        *detection.condition_tables(name, assessment),
        questions.across_table(name, assessment),
        questions.forecast_table(result.forecasts),
        tables.mixed_table(result.methods),
        f"{tables.checks_blocks(name, assessment)}\n{bounds}",
        _worst(assessment),
    ]


def _worst(assessment: Assessment) -> str:
    worst = conclusion.worst_sentence(assessment)
    return f"{worst} {conclusion.refutation(assessment)}".rstrip()


@blocks.register
def _(result: ModelCheckResult) -> Blocks:
    return [*_evaluation(result), drift.drift_table(result), drift.drift_sentence(result)]


@blocks.register
def _evaluation(result: InMemoryResult) -> Blocks:
    systems, best = result.systems, result.systems[result.best]
    name, performance = result.best, best.performance
    costs = tables.comparison_table("Cllr", systems, name, result.differences)
    checks = [tables.checks_blocks(name, best), _worst(best)]
    decisions: Blocks = [
        "\n".join(detection.decision_line(n, system) for n, system in systems.items()).strip(),
        *(table for n, system in systems.items() for table in detection.decision_tables(n, system)),
        search_table(systems),
    ]
    costs_and_checks: Blocks
    if len(systems) > 1:
        thresholds = (detection.thresholds_line(a.performance, n) for n, a in systems.items())
        costs_and_checks = [
            costs,
            detection.ranking_table(systems, result.rankings),
            detection.spoofing_table(systems, result.rankings),
            detection.side_by_side(
                systems, ("cllr", "cllr_cal", "eer", *A_DCFS), "Other measures:"
            ),
            "\n".join(thresholds),
            *decisions,
            *detection.systems_by_condition(systems),
            tables.checks_table(systems),
        ]
    elif performance.two_classes:
        lines = [
            detection.thresholds_line(performance),
            *tables.reliability_lines(performance, result.run, bool(best.issued)),
        ]
        table = detection.measures_table(f"{name}:", performance)
        costs_and_checks = [
            table,
            "\n".join(lines),
            *decisions,
            *detection.condition_tables(name, best),
            *checks,
        ]
    else:
        costs_and_checks = [
            costs,
            tables.multiclass_table(systems),
            tables.pair_table(systems, name, _MOST_PAIRS),
        ]
        costs_and_checks += [
            tables.confusion_table(best),
            *detection.condition_tables(name, best),
            *checks,
        ]
    official = "\n".join(
        detection.official_line(n, system) for n, system in systems.items()
    ).strip()
    return [
        *costs_and_checks,
        questions.forecast_table(result.forecasts),
        official,
    ]


@blocks.register
def _(result: OrdinalResult) -> Blocks:
    methods = result.methods
    fits = [
        [n, *map(number, (m.cross_entropy, m.accuracy, m.mae, m.rps))] for n, m in methods.items()
    ]
    sets = [
        [n, *map(number, (m.coverage, m.mean_set_size, m.gapped_share))] for n, m in methods.items()
    ]
    levels = [
        [level, str(count), *(number(m.coverage_by_class[level]) for m in methods.values())]
        for level, count in result.run.counts.items()
    ]
    return [
        TextTable(
            ["", "Cross-entropy", "Accuracy", "MAE", "RPS"],
            fits,
            "Held-out predictions (nats; MAE in levels):",
        ),
        TextTable(
            ["", "Coverage", "Mean size", "With gaps"],
            sets,
            f"Prediction sets (aiming at {1 - result.alpha:.4g}):",
        ),
        TextTable(["", "Rows", *methods], levels, "Coverage by level:"),
    ]


def _test_lines(test: HTest) -> Blocks:
    data = f"data:  {len(test.codes)} trials of {len(test.evidence.classes)} classes"
    data += ", taken as independent" if test.sources is None else f", {test.sources} sources"
    p = p_clause(test.pvalue, "p-value")
    figures = f"X-squared = {significant(test.statistic)}, df = {test.df}, {p}"
    if test.reason:
        figures = f"No p-value: {test.reason}."
    lines = [data, figures, f"alternative hypothesis: {test.alternative}"]
    lines.append(f"bits lost: {number(test.bits_lost, 4)}")
    return [f"        {test.method}", "\n".join(lines), test.reading, test.caution]


def _class_table(test: CalibrationTest) -> TextTable:
    count, losses = len(test.evidence.classes), trial_losses(test.evidence, test.codes)
    columns = (
        class_counts(test.codes, count),
        class_means(test.posterior(), test.codes, count).mean(axis=0),
        class_means(losses[:, None], test.codes, count)[:, 0],
    )
    rows = [
        [str(name), str(trials), number(1 / count), number(expected), number(cost)]
        for name, trials, expected, cost in zip(test.evidence.classes, *columns, strict=True)
    ]
    title = "Each class's share and its mean posterior, with the classes weighted equally:"
    return TextTable(["", "trials", "observed", "expected", "cost (bits)"], rows, title)


def _box_table(test: GaussianTest) -> TextTable:
    statistic, df, p = test.box_m
    row = ["Box's M", significant(statistic), str(df), p_value(p)]
    return TextTable(["", "X-squared", "df", "p-value"], [row], "Equal covariances:")


@blocks.register
def _(inspection: TableInspection) -> Blocks:
    run = inspection.run
    rows = [
        [
            column.name,
            column.role,
            column.holds,
            "" if column.distinct is None else str(column.distinct),
            ", ".join(shorten(value, 14) for value in column.examples),
        ]
        for column in inspection.columns[:_MOST_COLUMNS]
    ]
    more = len(inspection.columns) - len(rows)
    header = ["", "Role", "Holds", "Values", "Such as"]
    return [
        f"Undecided: {worded(inspection.undecided.message)}"
        if inspection.undecided
        else f"{tables.trials_line(run.counts)}\n{tables.roles_lines(run)}",
        TextTable(header, rows, "Columns:", f"and {more} more" if more else "") if rows else None,
        "To change a role, pass --label, --score, --source, --no-source or --layout.",
    ]
