"""What ``print`` shows of `calibrate`, `compare` and `evaluate`: the answer, on one screen.

A table that an option asked for is shown too. `summaries` has the rest.
"""

from collections.abc import Iterable, Iterator
from functools import singledispatch

from evidstat.core.notices import Notice
from evidstat.metrics.campaigns import presets_for
from evidstat.report.content import conclusion, detection, drift, overview, questions, tables
from evidstat.report.content.searches import search_table
from evidstat.report.document.text import WIDTH, Blocks, CommandLine, number
from evidstat.report.formats.terminal import Summary
from evidstat.results.base import Result
from evidstat.results.calibration import CalibrateResult
from evidstat.results.evaluation import AGAINST, InMemoryResult, ModelCheckResult, StreamedResult
from evidstat.results.run import Run
from evidstat.validation.assessment import A_DCFS

_MOST_COLUMNS = 4
_POINT_OPTIONS = ("p_target", "c_miss", "c_fa", "preset")
_NOT_IN_DETECTION = ("cllr", "cllr_cal", "eer_empirical", "auc", *A_DCFS)


def short_summary(result: Result) -> Summary:
    run = result.run
    opening: Blocks = [CommandLine(run.call), "\n".join(_what_was_read(result))]
    *figures, answer = _blocks(result)
    criteria = "\n".join(conclusion.criteria_sentences(result.verdicts))
    blocks = [*opening, *figures, criteria] if result.passed else [criteria, *opening, *figures]
    return Summary([*blocks, "\n".join(filter(None, [answer, _preset_line(run)]))])


def main_notices(result: Result) -> list[Notice]:
    """Every warning, and the notes but for those on the fits of methods that are not used."""
    return [
        notice
        for notice in result.notices
        if notice.level == "warning" or not notice.methods or result.lead in notice.methods
    ]


def _what_was_read(result: Result) -> Iterator[str]:
    run, roles = result.run, result.run.roles
    counts = sorted(run.counts.items(), key=lambda item: item[0] != run.target)
    yield tables.trials_line(dict(counts), width=WIDTH)
    kind = "Features" if roles.features else "Scores"
    parts = [] if roles.features else [f"Label: {tables.label_name(roles)}"]
    parts.append(f"{kind}: {tables.names(roles.features or roles.scores, _MOST_COLUMNS)}")
    if len(run.counts) == 2 and run.target not in (None, "target", "same"):
        parts.append(f"Target: {run.target}")
    sources = f"{tables.names(roles.sources)} ({run.sources:,})" if run.sources else ""
    design = run.design
    if isinstance(result, CalibrateResult) and result.fold.max() > 1:
        if (known := result.trials.sources) and known.known:  # the second stays in every fold
            sources = roles.sources[0]
        parts.append(f"Held out by: {sources or 'trial'}")
        design = design[:-1]
    else:
        parts.append(f"Source: {sources or 'none'}")
    layout, conditions = tables.layout_and_conditions(roles)
    yield from _packed([*layout, *parts, *conditions])
    yield from design
    if isinstance(result, ModelCheckResult):
        yield f"Model: {run.model}"


def _packed(parts: Iterable[str]) -> list[str]:
    """As many on a line as fit."""
    lines: list[str] = []
    for part in parts:
        if lines and len(joined := f"{lines[-1]}   {part}") <= WIDTH:
            lines[-1] = joined
        else:
            lines.append(part)
    return lines


def _preset_line(run: Run) -> str:
    if run.options.get("preset") or not (presets := presets_for(run.counts, run.roles.layout)):
        return ""
    if len(presets) == 1:
        return f"These are the classes of {presets[0].title}: --preset {presets[0].name} scores as it does."
    return f"To score as a campaign does, pass --preset {' or '.join(one.name for one in presets)}."


def _has_points(run: Run) -> bool:
    return any(run.options.get(key) for key in _POINT_OPTIONS)


@singledispatch
def _blocks(result: Result) -> list:
    """The tables, and then the answer as one text."""
    raise NotImplementedError


@_blocks.register
def _(result: CalibrateResult) -> list:
    name, run = result.method, result.run
    method = result.methods[name]
    performance = method.performance
    costs = None
    if _has_points(run) and performance.two_classes:
        costs = detection.side_by_side(
            result.methods, _NOT_IN_DETECTION, "Other held-out measures:"
        )
    elif _has_points(run) and not method.tandem:
        costs = tables.multiclass_table(result.methods)
    separation = overview.discrimination_sentence(method)
    answer = [
        *overview.verdict(result),
        f"Discrimination of {name}: {separation}" if performance.two_classes else separation,
        detection.official_line(name, method),
    ]
    if method.fragments:
        one_row = (
            f"; with one recovered row, {number(method.one_row.issued['cllr'])}"
            if method.one_row
            else ""
        )
        answer.append(
            f"Cllr as issued for mixed fragments: {number(method.fragments.issued['cllr'])}{one_row}."
        )
    if run.model or result.verdicts:
        answer.append(conclusion.range_sentence(method, result.passed))
    return [
        overview.methods_table(result),
        tables.category_table(result),
        costs,
        detection.spoofing_table(result.methods, result.rankings),
        *detection.condition_tables(name, method),
        questions.across_table(name, method),
        questions.forecast_table(result.forecasts),
        tables.mixed_table(result.methods)
        if sum(bool(m.fragments) for m in result.methods.values()) > 1
        else None,
        "\n".join(filter(None, answer)),
    ]


@_blocks.register
def _(result: StreamedResult) -> list:
    table = detection.measures_table(f"{result.best}:", result.performance)
    return [table, conclusion.cost_sentence(result.performance, held_out=False)]


@_blocks.register
def _(result: ModelCheckResult) -> list:
    system = result.systems[result.best]
    answer = [
        drift.drift_sentence(result),
        conclusion.range_sentence(system, result.passed and not result.drifted),
        detection.official_line(result.best, system),
    ]
    costs = drift.drift_table(result) or overview.cost_table(
        "Cllr", result.systems, result.differences
    )
    return [costs, *_asked_of_evaluate(result), "\n".join(filter(None, answer))]


@_blocks.register
def _(result: InMemoryResult) -> list:
    systems, best = result.systems, result.systems[result.best]
    answer = [conclusion.calibration_sentence(best)]
    if len(systems) == 1 and best.performance.two_classes:
        costs = [detection.measures_table(f"{result.best}:", best.performance)]
    elif best.performance.two_classes:
        costs = [
            overview.cost_table("Cllr", systems, result.differences),
            detection.ranking_table(systems, result.rankings),
        ]
        answer = [conclusion.systems_sentence(result)]
    else:
        costs = [overview.cost_table("Cllr", systems, result.differences)]
        answer.append(overview.discrimination_sentence(best))
    answer += [detection.official_line(name, system) for name, system in systems.items()]
    return [*costs, *_asked_of_evaluate(result), "\n".join(filter(None, answer))]


def _asked_of_evaluate(result: InMemoryResult) -> Blocks:
    """The figures that only an option calls for."""
    systems, run = result.systems, result.run
    best = systems[result.best]
    setting = best.performance.setting
    blocks: Blocks = []
    is_compared = len(systems) > 1 or isinstance(result, ModelCheckResult)
    if not best.performance.two_classes:
        blocks += [tables.multiclass_table(systems)] if _has_points(run) else []
    elif is_compared and (
        _has_points(run) or setting.false_alarms or setting.asv_rates or setting.decisions
    ):
        blocks.append(
            detection.side_by_side(systems, ("cllr", "cllr_cal", "eer"), "Other measures:")
        )
    for name, system in systems.items():
        if setting.false_alarms:
            blocks.append(
                detection.thresholds_line(system.performance, name if len(systems) > 1 else "")
            )
        blocks += [detection.decision_line(name, system), *detection.decision_tables(name, system)]
    if any(column != AGAINST for column, _ in best.conditions):
        if len(systems) > 1:
            blocks += detection.systems_by_condition(systems)
        else:
            blocks += detection.condition_tables(result.best, best)
    return [*blocks, search_table(systems), questions.forecast_table(result.forecasts)]
