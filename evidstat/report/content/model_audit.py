"""What `inspect` prints of a saved model."""

import math
from collections.abc import Iterator
from functools import singledispatch

from evidstat.case.wording.about import FACTS
from evidstat.core.scales import SCALES
from evidstat.frozen.comparer import MeasurementModel
from evidstat.frozen.formula import Curve, Formula, is_one_category
from evidstat.frozen.model import FrozenModel
from evidstat.frozen.scope import Scope
from evidstat.frozen.validation_record import Cost, ValidationRecord
from evidstat.report.content import tables
from evidstat.report.content.fits import what_was_kept
from evidstat.report.document.text import (
    Blocks,
    TextTable,
    linear_formula,
    number,
    percent,
    shorten,
    significant,
)
from evidstat.results.inspection import ModelInspection

_MOST_PAIRS = 6
_MOST_CLASSES = 12


def model_blocks(inspection: ModelInspection) -> Blocks:
    model = inspection.model
    more = len(inspection.curves) - _MOST_PAIRS
    return [
        "\n".join(_heading(model)),
        *map(_formula, inspection.formulas[:_MOST_PAIRS]),
        None
        if inspection.formulas and len(inspection.curves[0].inputs[0]) > 1
        else _curves(model, inspection.curves),
        f"--json has the {more} other pairs of classes." if more > 0 else None,
        _scope(model.scope),
        _range(model),
        _bounds(model),
        "\n".join(_validation(model.record)) if model.record else _other_validation(model),
        "\n".join(
            f"{key.capitalize()}: {model.words[key]}" for key in FACTS if model.words.get(key)
        ),
        "\n".join(_provenance(model)),
    ]


@singledispatch
def _title(model: FrozenModel) -> Iterator[str]:
    yield f"A saved model: {model.estimator.title}"


def _heading(model: FrozenModel) -> Iterator[str]:
    estimator = model.estimator
    counts = dict(zip(map(str, model.classes), estimator.counts_.tolist(), strict=True))
    yield from _title(model)
    if kept := what_was_kept(estimator):
        yield kept
    yield f"Fitted on {tables.trials_line(counts)}"
    scale = SCALES.get(model.scale, "used as given, on whatever scale they had")
    yield f"Scores: {tables.names(estimator.inputs_.names)} ({scale})"
    if estimator.conditions_:
        names = tables.names([condition.name for condition in estimator.conditions_])
        yield f"It follows the conditions {names}. The LRs below are of its pooled fit."
    if estimator.inputs_.scale.per_class:
        yield "They are turned into natural logs, whose ilr coordinates are the terms below."
    if model.two_classes:
        yield f"It weighs {model.sides()}."
    lack = f"none, because {model.refits.lack}"
    yield f"Refits for a case's interval: {len(model.refits.estimators) or lack}"


@_title.register
def _two_level(model: MeasurementModel) -> Iterator[str]:
    comparer = model.comparer
    fit, preparation = comparer.two_level, comparer.preparation
    columns, transform = preparation.columns, preparation.transform
    yield f"A saved model: {fit.title}, {fit.between}"
    yield f"Fitted on {fit.n_rows_} replicates of {fit.n_sources_} sources"
    taken = f", after {transform}" if transform else ""
    averaged = f", averaged by {columns.sample}" if columns.sample else ""
    yield f"Features: {tables.names(columns.features)}{taken}{averaged}"
    if limits := preparation.known_limits.by_feature:
        yield f"Detection limits: {tables.names([f'{name} {x:g}' for name, x in limits.items()])}"
    yield f"Replicates in its validation: {comparer.usual_replicates_in_words()}"
    for (few, many), (a, b) in zip(comparer.lines.replicates, comparer.lines.lines, strict=True):
        yield f"Nearest to {few} and {many} replicates: a = {a:.7g}, b = {b:.7g}"
    yield from (f"Note: {text}" for text in fit.notes_)
    yield f"\nIts calibration: {model.estimator.title}"


def _formula(formula: Formula) -> str:
    line = linear_formula(formula.intercept, formula.slopes, 7)
    pair = f"{formula.numerator} against {formula.denominator}"
    return f"log10 LR of {pair}, before any bounds:\n  {line}"


def _curves(model: FrozenModel, curves: list[Curve]) -> TextTable:
    terms, columns = model.estimator.inputs_.terms, {}
    for curve in curves[:_MOST_PAIRS]:
        name = "Unbounded" if len(curves) == 1 else f"vs {curve.denominator}"
        columns[name] = curve.unbounded
        if curve.issued and len(curves) == 1:
            columns["Issued"] = curve.issued
    first, points = terms[0], [significant(x[0], 7) for x in curves[0].inputs]
    if is_one_category(model):
        first, points = "", terms
    elif len(terms) > 1:
        first, points = "At the mean scores of", [str(name) for name in model.classes]
    rows = [
        [point, *map(number, values)]
        for point, *values in zip(points, *columns.values(), strict=False)
    ]
    other = f" against {curves[0].denominator}" if len(curves) == 1 else ", unbounded"
    return TextTable([first, *columns], rows, f"log10 LR of {curves[0].numerator}{other}:")


def _scope(scope: Scope) -> str:
    ranges = (f"{name} from {low:.7g} to {high:.7g}" for name, (low, high) in scope.ranges.items())
    parts = [*(shorten(str(clause), 200) for clause in scope.clauses), *ranges]
    return f"Scope: {'; '.join(parts)}" if parts else ""


def _range(model: FrozenModel) -> TextTable:
    estimator = model.estimator
    ends = zip(estimator.inputs_.terms, estimator.range_.T, strict=True)
    rows = [[term, *(significant(end, 7) for end in span)] for term, span in ends]
    return TextTable(
        ["", "Lowest", "Highest"], rows, "Training range, within which a term is held:"
    )


def _bounds(model: FrozenModel) -> str | TextTable | None:
    bounds, names = model.bounds_log10, [str(name) for name in model.classes]
    if bounds is None:
        return None if model.ordered else "Bounds: none, since the file is of format version 1."
    basis = (
        f"ELUB bounds, counting {model.bounds_count}"
        if model.record
        else "Bounds, from the numbers of training rows alone"
    )
    if model.two_classes and (ends := model.range_log10(*model.sides().classes)):
        return f"{basis}: log10 LR {ends[0]:.2f} to {ends[1]:.2f}, or LR {tables.lr_range(ends)}."
    if len(names) > _MOST_CLASSES:
        return f"{basis}: log10 LR up to {bounds.max():.2f}. --json has those of each pair."
    rows = [
        [name, *(f"{bound:.2f}" for bound in row)] for name, row in zip(names, bounds, strict=True)
    ]
    return TextTable(["", *names], rows, f"{basis} (greatest log10 LR of row against column):")


def _validation(record: ValidationRecord) -> Iterator[str]:
    count = tables.source_count(record.sources, record.effective_sources)
    sources = f"sources ({count})" if record.sources else "unknown sources"
    yield f"Validated on {tables.trials_line(record.counts)}, from {sources}"
    yield from record.design
    yield f"Held-out Cllr: {_cost(record.unbounded)}"
    if record.issued:
        yield f"As issued: {_cost(record.issued)}, with {percent(record.share_bounded)} at a limit"
    if not math.isnan(record.eer):
        yield f"Cllr-min: {number(record.cllr_min)}   EER: {percent(record.eer, 2)}"
    for (control, recovered), cost in record.by_replicates.items():
        yield f"With {control} against {recovered} replicates: {_cost(cost)}"
    for condition in record.conditions:
        levels = tables.names([level.name for level in condition.levels])
        yield f"Levels of {condition.column}: {levels}{', whose LRs differ' if condition.differ else ''}"
    if record.one_row:
        yield f"With one recovered row, as issued: {_cost(record.one_row.cost)}"
    if record.mixed_cases:
        yield f"On cases with fragments of several sources, as issued: {_cost(record.mixed_cases.cost)}"
    yield from (verdict.sentence for verdict in record.verdicts)
    yield from (f"It warned: {text}" for _, text in record.warnings)
    yield from (doubt.sentence for doubt in record.overruled)


def _other_validation(model: FrozenModel) -> str:
    figures = (
        f"{key} {number(value)}"
        for key, value in model.validation.items()
        if isinstance(value, float)
    )
    return (
        f"Held-out figures: {', '.join(figures)}" if model.validation else "It was not validated."
    )


def _cost(cost: Cost) -> str:
    return number(cost.value) + tables.within(cost.interval)


def _provenance(model: FrozenModel) -> Iterator[str]:
    if made_by := model.provenance.get("call"):
        yield f"Made by: {made_by}"
    yield from (f"From: {name}, SHA-256 {digest}" for name, digest in model.training_files.items())
    yield "Saved with: " + ", ".join(
        f"{name} {version}" for name, version in model.versions.items()
    )
    yield f"This file: SHA-256 {model.sha256}"
