"""The page of each command."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, singledispatch
from pathlib import Path
from typing import Any

from evidstat.core.errors import InputError
from evidstat.core.notices import findings
from evidstat.idempotence.htest import HTest
from evidstat.report.content import (
    comparison,
    detection,
    drift,
    overview,
    questions,
    sections,
    summaries,
    tables,
)
from evidstat.report.content.conclusion import (
    calibration_sentence,
    cost_sentence,
    criteria_sentences,
    evidence_sentences,
    limits_sentences,
    systems_sentence,
)
from evidstat.report.content.searches import search_section
from evidstat.report.document.page import Block, Page, Plot, Section
from evidstat.report.document.text import WIDTH, number, percent
from evidstat.report.plots import binary_plots
from evidstat.report.plots.evidence_plots import confusion_figure
from evidstat.results.base import Result
from evidstat.results.calibration import CalibrateResult
from evidstat.results.evaluation import InMemoryResult, ModelCheckResult, StreamedResult
from evidstat.results.ordinal import OrdinalResult
from evidstat.results.run import Run

_FEW_SECTIONS = 4


@singledispatch
def page(thing: Any) -> Page:
    """A fit or a test: its summary, and its picture if it still has the rows for one."""
    title = thing.method if isinstance(thing, HTest) else thing.title
    plots = []
    with suppress(InputError):
        figure = thing.plot()
        plots.append(Plot("evidence", title, lambda: figure, ""))
    return Page(title, "evidstat", [], [Section("Summary", thing.summary().blocks, plots)])


def _page(
    title: str,
    result: Result,
    box: Sequence[str],
    parts: Sequence[Section | None],
    headline: Sequence[tuple[str, str]],
    opening: Section | None = None,
) -> Page:
    """The `opening` follows the first box at once. A validation numbers it among its other sections."""
    run = result.run
    subject = tables.names([Path(name).name for name in run.files])
    if given_title := run.about.text("title"):
        title, subject = given_title, f"{title}, {subject}"
    if run.is_validation:
        parts, opening = [opening, *parts], None
    sections_shown = list(filter(None, [sections.scope(run), *parts]))
    return Page(
        title,
        subject,
        [*filter(None, box), *(doubt.sentence for doubt in run.overruled)],
        sections_shown,
        () if opening else headline,
        findings(result.notices, "warning"),
        failed=not result.passed,
        has_contents=run.is_validation and len(sections_shown) > _FEW_SECTIONS,
        opening=opening,
    )


def _for_validations(section: Section, run: Run) -> Section:
    return replace(section, folded=not run.is_validation)


def _described(descriptions: Mapping[str, str]) -> str:
    return "; ".join(f"{name} is {description}" for name, description in descriptions.items())


@page.register
def _(result: CalibrateResult) -> Page:
    name, methods, run = result.method, result.methods, result.run
    method = methods[name]
    performance = method.performance
    plots = sections.pair_plots(methods, name)
    if result.curves and name in result.curves.llrs:
        bounds = method.range_log10(*result.classes)
        draw = partial(binary_plots.score_curves, result.curves, name, bounds, list(methods))
        reading = (
            "The LR that each method gives to a score. Shading "
            "spans the folds: where it is wide, or the methods disagree, the data settle little. "
            f"Grey bands lie beyond the bounds of {name}."
        )
        plots.append(Plot("score-to-lr", "From score to LR", draw, reading))
    costs: list[Block] = [
        f"Here {_described(result.descriptions)}.",
        *sections.pair_blocks(methods, name),
        sections.CLLR,
        tables.comparison_table("Cllr and accuracy", methods, result.best, result.differences),
        detection.spoofing_table(methods, result.rankings),
        detection.official_line(name, method),
        detection.fusion_line(result.fusion),
    ]
    if performance.two_classes:
        costs.append(detection.measures_table(f"Held-out measures of {name}:", performance))
        costs += tables.reliability_lines(performance, run, is_issued=True)
    else:
        costs.append(tables.multiclass_table(methods))
    lenient = (
        "These methods were fitted to trials like the ones tested, so a pass says nothing of "
        "other conditions."
    )
    limits = [] if run.is_validation else limits_sentences(method, result.passed)
    issued = Section(
        "The LRs as they are issued", [*limits, tables.issued_table(methods), sections.ISSUED]
    )
    parts = [
        comparison.evidence_section(result),
        sections.checks(methods, name, lenient),
        Section("The categories", [tables.category_table(result)]) if result.counts else None,
        questions.by_source(name, method),
        questions.carrying_over(name, method),
        sections.conditions({name: method}),
        sections.mixed_cases(methods),
        questions.how_many(result, method),
        Section("Plots", plots=plots + sections.class_plots(name, method)),
        Section("More costs", costs),
        _for_validations(issued, run),
        _for_validations(questions.strength(name, method), run),
        sections.verbal_scale(run),
        sections.provenance(run),
    ]
    box = _validation_box(result) if run.is_validation else _comparison_box(result)
    headline = [("Method", name), *sections.headline(run, performance)]
    title = "Validation report" if run.roles.features else "Calibration report"
    return _page(title, result, box, parts, headline, comparison.methods_compared(result))


def _comparison_box(result: CalibrateResult) -> list[str]:
    choice, *remarks = overview.verdict(result)
    trials = tables.trials_line(result.run.counts, WIDTH)
    return [choice, *remarks, f"{trials}. {result.run.design[-1]}."]


def _validation_box(result: CalibrateResult) -> list[str]:
    name = result.method
    method = f"The method is {name}: {result.descriptions[name]}."
    if name != result.recommended:
        method += " It was asked for by name."
        if result.passed or result.passing:
            method += f" The comparison favours {result.recommended}, because {result.reason}."
    else:
        method += f" It was chosen because {result.reason}."
    if not (result.passed or result.passing):
        method += " No method that was tried meets the criteria."
    return [
        *criteria_sentences(result.verdicts),
        method,
        overview.kept_sentence(result.kept) if name == "cda" else "",
        *evidence_sentences(result.methods[name], True, result.passed),
    ]


@page.register
def _(result: InMemoryResult) -> Page:
    return _evaluation("Evaluation report", result, systems_sentence(result))


@page.register
def _(result: ModelCheckResult) -> Page:
    opening = f"A frozen model is judged on new trials. {drift.drift_sentence(result)}"
    table = drift.drift_table(result)
    beside = Section("Has the model drifted?", [table, drift.METHOD]) if table else None
    return _evaluation("Check of a frozen model", result, opening, beside, bool(result.drifted))


def _evaluation(
    title: str,
    result: InMemoryResult,
    opening: str,
    first: Section | None = None,
    drifted: bool = False,
) -> Page:
    name, systems, run = result.best, result.systems, result.run
    performance = systems[name].performance
    box = [*criteria_sentences(result.verdicts), opening]
    limits = None
    if run.is_validation:
        box += evidence_sentences(systems[name], False, result.passed and not drifted)
    else:
        box += [cost_sentence(performance, held_out=False), calibration_sentence(systems[name])]
        limits = Section("The bounds on an LR", limits_sentences(systems[name], True), folded=True)
    if performance.two_classes:
        box.append(
            f"Perfect calibration would leave {number(performance['cllr_min'])} bits, and the "
            f"equal error rate is {percent(performance['eer'], 2)}."
        )
    box.append(detection.official_line(name, systems[name]))
    costs: list[Block] = [*sections.pair_blocks(systems, name), sections.CLLR]
    if len(systems) > 1 or not performance.two_classes:
        costs.append(
            tables.comparison_table("Cllr and accuracy", systems, name, result.differences)
        )
    if len(systems) > 1:
        ranking = detection.ranking_table(systems, result.rankings)
        costs += [ranking, detection.RANKING]
        costs.append(detection.spoofing_table(systems, result.rankings))
    for system, assessment in systems.items():
        measured = assessment.performance
        if measured.two_classes:
            costs.append(detection.measures_table(f"{system}:", measured))
            costs += [
                detection.thresholds_line(measured),
                *tables.reliability_lines(measured, run, bool(assessment.issued)),
            ]
            costs += [
                detection.decision_line(system, assessment),
                *detection.decision_tables(system, assessment),
            ]
        else:
            costs += [tables.multiclass_table(systems), tables.confusion_table(assessment)]
        costs.append(detection.official_line(system, assessment))
    plots = sections.pair_plots(systems, name, result.points if performance.two_classes else ())
    compared = None
    if len(systems) > 1:
        table = overview.cost_table("Cllr", systems, result.differences)
        _, *sentences = overview.differences_sentences(systems, result.differences)
        compared = Section(
            "The systems compared", [comparison.with_intervals(table, systems), *sentences]
        )
    parts = [
        first,
        Section("Costs", costs),
        search_section(systems),
        questions.by_source(name, systems[name]),
        sections.conditions(systems),
        questions.how_many(result, systems[name]),
        Section("Plots", plots=plots + sections.class_plots(name, systems[name])),
        sections.checks(systems, name),
        limits,
        _for_validations(questions.strength(name, systems[name]), run),
        sections.verbal_scale(run),
        sections.provenance(run),
    ]
    return _page(title, result, box, parts, sections.headline(run, performance), compared)


@page.register
def _(result: StreamedResult) -> Page:
    box = [*criteria_sentences(result.verdicts), cost_sentence(result.performance, held_out=False)]
    box.append(summaries.STREAMING_LACKS)
    det = Plot("det", "DET plot", result.plot, sections.DET)
    costs = Section("Costs", [*summaries.streamed_measures(result), sections.CLLR], [det])
    parts = [costs, sections.provenance(result.run)]
    headline = sections.headline(result.run, result.performance)
    return _page("Evaluation report", result, box, parts, headline)


@page.register
def _(result: OrdinalResult) -> Page:
    name, lead, run = result.method, result.methods[result.method], result.run
    best = min(result.methods, key=lambda method: result.methods[method].cross_entropy)
    present = (level for level, count in run.counts.items() if count)
    worst = min(present, key=lambda level: lead.coverage_by_class[level])
    gapped = lead.gapped_share
    gaps = f"{percent(gapped)} of them have a gap" if gapped else "none has a gap"
    conclusion = [
        f"On held-out rows, {name}'s sets hold the true level {percent(lead.coverage)} of the "
        f"time, against an aim of {percent(1 - result.alpha)}. They have {lead.mean_set_size:.2f} "
        f"levels on average, and {gaps}.",
        f"Coverage is lowest for level {worst}, at {percent(lead.coverage_by_class[worst])}.",
        f"The lowest cross-entropy is {best}'s, {number(result.methods[best].cross_entropy)} nats.",
    ]
    fits, sets, levels = summaries.blocks(result)
    methods = (
        f"{_described(result.descriptions)}. MAE is the mean distance from the median level, and "
        "RPS the ranked probability score. Lower is better for all but accuracy."
    )
    promise = (
        "Coverage is promised on average over cases like these, and for each level only if the "
        "sets were made for each level. It is never promised for one case."
    )
    plots = [
        Plot(
            "sets",
            "Sets",
            result.plot,
            "Left: how often each level's own rows are covered; the dotted line is the aim. "
            "Right: how large the sets are. At equal coverage, smaller is better.",
        ),
        Plot(
            "confusion",
            f"Confusion ({name})",
            partial(confusion_figure, lead.confusion, result.levels, "level"),
            "Each row shows the likeliest level for rows of one true level. Errors should lie "
            "next to the diagonal.",
        ),
    ]
    parts = [
        Section("The methods compared", [fits, methods, sets, levels, promise]),
        Section("Plots", plots=plots),
        sections.provenance(run),
    ]
    headline = [
        ("Coverage", percent(lead.coverage)),
        ("Mean set size", f"{lead.mean_set_size:.2f}"),
        ("Rows", f"{sum(run.counts.values()):,}"),
    ]
    return _page("Ordinal prediction report", result, conclusion, parts, headline)
