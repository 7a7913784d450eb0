"""What each command prints, between the description of its input and its notes."""

from functools import singledispatch
from typing import TYPE_CHECKING, Any

from evidstat.idempotence.calibration import CalibrationTest
from evidstat.idempotence.htest import HTest
from evidstat.idempotence.normality import GaussianTest
from evidstat.report import checks, tables
from evidstat.report.text import Blocks, Summary, TextTable, number

if TYPE_CHECKING:
    from evidstat.workflows.calibration import Calibration
    from evidstat.workflows.evaluation import Evaluated
    from evidstat.workflows.grading import Grading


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


def calibration_blocks(result: "Calibration") -> Blocks:
    name = result.method
    assessment = result.methods[name]
    own = assessment.performance
    bounds = "\n".join(tables.reliability_lines(own, result.run)) if own.two_classes else None
    used = "" if name == result.recommended else f"\nUsed instead, as asked: {name}."
    return [
        tables.comparison_table("Held-out Cllr", result.methods, result.best, result.differences),
        tables.pair_table(result.methods, name, _MOST_PAIRS),
        *tables.condition_tables(name, assessment),
        tables.checks_blocks(name, assessment) + (f"\n{bounds}" if bounds else ""),
        tables.verdict_table(result.verdicts),
        f"Recommended: {result.recommended}, because {result.reason}.{used}",
    ]


def evaluation_blocks(result: "Evaluated") -> Blocks:
    systems, best = result.systems, result.systems[result.best]
    blocks: Blocks = []
    if len(systems) > 1 or not best.performance.two_classes:
        blocks.append(tables.comparison_table("Cllr", systems, result.best, result.differences))
    for name, assessment in systems.items():
        performance = assessment.performance
        if performance.two_classes:
            blocks.append(tables.measures_table(f"{name}:", performance))
            blocks.append("\n".join(tables.reliability_lines(performance, result.run)))
        else:
            blocks += [
                tables.multiclass_table(systems),
                tables.pair_table(systems, name, _MOST_PAIRS),
            ]
            blocks.append(tables.confusion_table(assessment))
        blocks += [
            *tables.condition_tables(name, assessment),
            tables.checks_blocks(name, assessment),
        ]
    return [*blocks, tables.verdict_table(result.verdicts)]


def grading_blocks(result: "Grading") -> Blocks:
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
