"""What each fit, test and result prints."""

from functools import singledispatch
from typing import Any

from evidstat.idempotence.calibration import CalibrationTest
from evidstat.idempotence.htest import HTest
from evidstat.idempotence.normality import GaussianTest
from evidstat.report import checks, conclusion, drift, inspections, model_audit, tables
from evidstat.report.text import Blocks, Summary, TextTable, number
from evidstat.results.base import Result
from evidstat.results.calibration import CalibrateResult
from evidstat.results.evaluation import InMemoryResult, StreamedResult
from evidstat.results.inspection import Inspection
from evidstat.results.model_check import ModelCheckResult
from evidstat.results.ordinal import OrdinalResult
from evidstat.validation.assessment import Assessment

STREAMING_LACKS = (
    "Streaming gives no intervals, ELUB bounds, devPAV, idempotence checks or results by "
    "condition, and no plot but the DET."
)
_MOST_PAIRS = 6


@singledispatch
def summary(model: Any, notes: bool) -> Summary:
    """A fitted model is the default case, since to name its type would load scikit-learn."""
    from evidstat.report import fits

    return fits.summary(model, notes)


@singledispatch
def printout(model: Any) -> Summary:
    """What ``print`` shows. For a fit or a test, it is shorter than the summary."""
    from evidstat.report import fits

    return fits.printout(model)


@printout.register
def _(test: HTest) -> Summary:
    return Summary(checks.headline(test))


@summary.register
def _(test: CalibrationTest, notes: bool) -> Summary:
    return Summary([*checks.headline(test), checks.class_table(test)])


@summary.register
def _(test: GaussianTest, notes: bool) -> Summary:
    return Summary([*checks.headline(test), checks.box_table(test)])


@printout.register
def _(result: Result | Inspection) -> Summary:
    return summary(result, True)


@summary.register
def _(result: Result, notes: bool) -> Summary:
    run = result.run
    model = [f"Model: {run.model}"] if run.model else []
    header = "\n".join(
        [tables.trials_line(run.counts), tables.roles_lines(run), *run.design, *model]
    )
    failure = None if result.passed else conclusion.criteria_sentence(result.verdicts)
    return Summary(
        [failure, f"Call:\n{run.call}", header, *blocks(result), _remarks(result) * notes]
    )


@summary.register
def _(found: Inspection, notes: bool) -> Summary:
    return Summary([*blocks(found), _remarks(found) * notes])


def _remarks(own: Result | Inspection) -> str:
    return "\n".join([*(f"Note: {n}" for n in own.notes), *(f"Warning: {w}" for w in own.warnings)])


@singledispatch
def blocks(result: Any) -> Blocks:
    """What a command prints between the description of its input and its notes."""
    raise NotImplementedError


blocks.register(inspections.table_blocks)
blocks.register(model_audit.model_blocks)


@blocks.register
def _(result: StreamedResult) -> Blocks:
    return [*streamed_measures(result), tables.verdict_table(result.verdicts), STREAMING_LACKS]


def streamed_measures(result: StreamedResult) -> Blocks:
    table = tables.measures_table(f"{result.best}:", result.performance)
    return [table, *tables.reliability_lines(result.performance, result.run)]


@blocks.register
def _(result: CalibrateResult) -> Blocks:
    name = result.method
    assessment = result.methods[name]
    own = assessment.performance
    bounds = conclusion.range_sentence(assessment)
    if own.two_classes:
        bounds = "\n".join(tables.reliability_lines(own, result.run))
    ending = f"Recommended: {result.recommended}, because {result.reason}."
    if not (result.passed or result.passing):
        ending = "No method meets the criteria, so none is recommended for use."
    ending += "" if name == result.recommended else f"\nUsed, as asked: {name}."
    return [
        tables.comparison_table("Held-out Cllr", result.methods, result.best, result.differences),
        tables.issued_table(result.methods),
        tables.pair_table(result.methods, name, _MOST_PAIRS),
        *tables.condition_tables(name, assessment),
        f"{tables.checks_blocks(name, assessment)}\n{bounds}",
        _worst(assessment, held_out=True),
        tables.verdict_table(result.verdicts),
        ending,
    ]


def _worst(assessment: Assessment, held_out: bool) -> str:
    worst = conclusion.worst_sentence(assessment, held_out)
    return f"{worst} {conclusion.refutation(assessment)}".rstrip()


@blocks.register
def _(result: ModelCheckResult) -> Blocks:
    return [*_evaluation(result), drift.drift_table(result), drift.drift_sentence(result)]


@blocks.register
def _evaluation(result: InMemoryResult) -> Blocks:
    systems, best = result.systems, result.systems[result.best]
    found: Blocks = []
    if len(systems) > 1 or not best.performance.two_classes:
        found.append(tables.comparison_table("Cllr", systems, result.best, result.differences))
    for name, assessment in systems.items():
        performance = assessment.performance
        if performance.two_classes:
            found.append(tables.measures_table(f"{name}:", performance))
            found.append("\n".join(tables.reliability_lines(performance, result.run)))
        else:
            found += [
                tables.multiclass_table(systems),
                tables.pair_table(systems, name, _MOST_PAIRS),
            ]
            found.append(tables.confusion_table(assessment))
        found += [
            *tables.condition_tables(name, assessment),
            tables.checks_blocks(name, assessment),
            _worst(assessment, held_out=False),
        ]
    return [*found, tables.verdict_table(result.verdicts)]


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
