"""The sections that open a report: the systems compared, and their evidence side by side."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from evidstat.report.content import overview, tables
from evidstat.report.document.page import Beside, Block, Plot, Section
from evidstat.report.document.text import TextTable
from evidstat.report.plots.comparison_plots import interval_figure, side_by_side_figure
from evidstat.report.plots.density_plots import residual_figure
from evidstat.results.calibration import CalibrateResult
from evidstat.validation.assessment import Assessment

_OF_TWO = (
    "The LRs of each class. A curve is the normal density that calibrated LRs of this spread would have. "
    "Less overlap is better discrimination. LRs far to one side of their curve are too strong or too weak, "
    "though calibrated ones need not be normal."
)
_ELLIPSES = (
    "The ellipses show where calibrated normal evidence of this spread would lie: a solid one holds 50%, and "
    "any dashed one 95%. Each panel has its own scale."
)
_OF_THREE = (
    "Each mark is a trial on the ilr plane, turned as the triangle of the classes is. The cross is the "
    "origin, where the evidence is neutral, and the likeliest class changes on the dotted rays. "
    f"{_ELLIPSES}"
)
_OF_MORE = (
    "Each mark is a trial's evidence, projected on one plane for all the panels, so classes that overlap "
    f"here may be apart in other directions. The cross is neutral evidence. {_ELLIPSES}"
)


def with_intervals(table: TextTable, systems: Mapping[str, Assessment]) -> Beside:
    table = replace(table, footer=_column_meanings(next(iter(systems.values()))))
    draw = partial(interval_figure, systems, overview.by_cost(systems))
    reading = "Lower is better. Each bar is a 95% interval, and the dotted line is at the best."
    return Beside(table, Plot("intervals", "Cllr", draw, reading))


def _column_meanings(system: Assessment) -> str:
    means = (
        "the best monotone map" if system.performance.two_classes else "the best scale and offsets"
    )
    return (
        f"Cllr is the cost of the LRs. Miscalibration is the part of it that {means} would take away. "
        "Pr(>|t|) tests each against the best on the same trials, with Holm's correction; a large value "
        "means that the trials cannot tell them apart."
    )


def methods_compared(result: CalibrateResult) -> Section:
    methods = result.methods
    blocks: list[Block] = [
        with_intervals(overview.methods_table(result), methods),
        *overview.differences_sentences(methods, result.differences, result.decimals),
    ]
    return Section("The methods compared", blocks)


def side_by_side(systems: Mapping[str, Assessment], lead: str) -> Plot:
    shown = {name: systems[name] for name in overview.contrasted(systems)}
    reading = {2: _OF_TWO, 3: _OF_THREE}.get(len(systems[lead].evidence.classes), _OF_MORE)
    draw = partial(side_by_side_figure, shown, systems[lead])
    return Plot("side-by-side", f"The evidence of {tables.with_and(list(shown))}", draw, reading)


def evidence_section(result: CalibrateResult) -> Section:
    """The held-out evidence, and what CDA leaves of the scores beside it."""
    plots = [side_by_side(result.methods, result.method)]
    if result.residual:
        classes = result.methods[result.method].evidence.classes
        reading = (
            "What CDA leaves of the scores beside their evidence, for the held-out trials of one fold. It "
            "should say nothing of the class, so the classes should coincide. The lines are the standard "
            "normal density, which only a kept flow is trained to reach."
        )
        draw = partial(residual_figure, *result.residual, classes)
        plots.append(Plot("residual", "The residual of cda", draw, reading))
    elif result.kept:
        lack = (
            "cda has no residual here, since the scores have no more dimensions than the evidence."
        )
        plots = [replace(plots[0], reading=f"{plots[0].reading} {lack}")]
    return Section("The evidence, side by side", plots=plots)
