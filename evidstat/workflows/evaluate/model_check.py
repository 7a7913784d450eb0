"""``evaluate --model``: a frozen model on new labelled trials, beside its validation."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from evidstat.case.comparison_lrs import Comparisons
from evidstat.case.withholding import RaisedFlags
from evidstat.case.wording.about import About
from evidstat.core.errors import InputError, listed
from evidstat.core.notices import Notice, note, warning
from evidstat.frozen.comparer import MeasurementModel
from evidstat.frozen.drift import Drift
from evidstat.frozen.file.saving import given_model
from evidstat.frozen.model import FrozenModel
from evidstat.frozen.scope import Scope
from evidstat.frozen.sides import find_class
from evidstat.io.assembly import read_input
from evidstat.io.reader import read_trials, trials_of
from evidstat.io.reading import Data, Reading
from evidstat.io.table import Table
from evidstat.io.trials import Trials
from evidstat.io.vocabulary import is_made_up
from evidstat.report.content.drift import drift_sentence
from evidstat.results.base import with_notices
from evidstat.results.evaluation import ModelCheckResult
from evidstat.validation.assessment import AsIssued, Assessment
from evidstat.validation.checks.figures import about_criteria, about_errors
from evidstat.validation.checks.trials import about_sample
from evidstat.validation.misleading import share_interval, worst_misleading
from evidstat.validation.paired_tests import Difference
from evidstat.validation.performance import measure_some
from evidstat.workflows.evaluate.coverage import coverage_of, own_share
from evidstat.workflows.evaluate.new_measurements import NewTrials, read_new_measurements
from evidstat.workflows.evaluate.setting import detection_setting
from evidstat.workflows.evaluate.speaker_system import SpeakerSystem
from evidstat.workflows.options import EvaluateOptions, Model
from evidstat.workflows.steps.command import record
from evidstat.workflows.steps.measures import Measurer, has_own_points
from evidstat.workflows.steps.model_scores import (
    as_the_model_reads,
    check_stand_ins,
    model_file,
    named_scores,
    on_the_models_scale,
    remembered_scores,
    stand_in_note,
    with_terms,
)
from evidstat.workflows.steps.pooling import Pooling
from evidstat.workflows.steps.questions import about_answers, forecasts, with_answers

_NAME = "model"


def check_model(
    options: EvaluateOptions, model: Model, data: "Data | None", asv: SpeakerSystem | None
) -> ModelCheckResult:
    frozen = given_model(model, options.reading().limits)
    asked = options
    if not has_own_points(options):
        options = replace(options, preset=options.preset or frozen.reading.preset)
    _refuse_unusable(frozen, options)
    new = _new_trials(frozen, options, data)
    trials = new.trials
    order, renamed = _classes_in_order(frozen, trials)
    setting = detection_setting(options, len(trials.classes), asv)
    measurer = Measurer.of(options, Pooling(trials, trials), setting, has_model=True)
    comparisons = Comparisons(frozen, new.scores, trials.covariates)
    out_of_range = RaisedFlags.on(comparisons).column("out_of_range") | new.unlike
    words = About.remembered(frozen).updated(options.words)
    assessment = _assessed(comparisons, order, measurer)
    assessment = with_answers({_NAME: assessment}, _NAME, trials, options, words)[_NAME]
    forecast, wanting = forecasts(_NAME, assessment, measurer.criteria, options)
    coverage, judged = coverage_of(frozen, trials, new.tables, _own_share(frozen, trials, options))
    drift = None
    if frozen.record and len(judged) == len(trials.codes):
        drift = Drift.of(frozen.record, assessment, share_interval(out_of_range, trials.sources))
    elif frozen.record and not coverage.obstacle:
        some = trials.take(judged)
        of_some = Measurer.of(
            replace(options, by=None, require=None), Pooling(some, some), setting, has_model=True
        )
        part = _assessed(Comparisons(frozen, new.scores[judged], some.covariates), order, of_some)
        drift = Drift.of(frozen.record, part, share_interval(out_of_range[judged], some.sources))

    fit = frozen.comparer.two_level if isinstance(frozen, MeasurementModel) else frozen.estimator
    design = [*new.design, f"{fit.title}, as saved; {measurer.resampling}", *measurer.design]
    notices = [
        *renamed,
        *measurer.notices,
        *_reused(frozen, trials, options),
        *about_sample(trials),
    ]
    notices += [
        *about_errors(_NAME, assessment),
        *about_criteria(measurer.criteria, _NAME, assessment),
    ]
    notices += [*about_answers(_NAME, assessment), *wanting]
    result = ModelCheckResult(
        forecasts=forecast,
        run=replace(
            record(asked, trials, design, notices), model=model_file(model, frozen), about=words
        ),
        best=_NAME,
        performance=assessment.performance,
        trials=trials,
        systems={_NAME: assessment},
        differences={_NAME: Difference(0.0)},
        rankings={},
        verdicts=[criterion.judge(_NAME, assessment.overall) for criterion in measurer.criteria],
        validation=frozen.validation,
        record=frozen.record,
        drift=drift,
        coverage=coverage,
        share_out_of_range=float(out_of_range[judged if drift else slice(None)].mean()),
    )
    advice = "Validate it again before further use."
    drifted = [warning("model-drifted", drift_sentence(result), advice)] if result.drifted else []
    return with_notices(result, drifted)


def _new_trials(frozen: FrozenModel, options: EvaluateOptions, data: "Data | None") -> NewTrials:
    if not isinstance(frozen, MeasurementModel):
        options.refuse_measurements()
        return _read(data, frozen, as_the_model_reads(frozen, options.reading()))
    options.refuse_given(
        {"search": options.search}, "{flag} is for a table of scores.", "Leave it out."
    )
    new = read_new_measurements(frozen, options, data, options.reading())
    notices = (notice for table in new.tables for notice in _about_scope(frozen, table))
    return replace(new, trials=new.trials.noting(*notices))


def _assessed(comparisons: Comparisons, order: Sequence[object], measurer: Measurer) -> Assessment:
    """With no limits, and as issued. `order` has the model's class for each of the trials'."""
    frozen, trials = comparisons.model, measurer.trials
    names = dict(zip(trials.classes, order, strict=True))
    x = comparisons.inputs
    finite = np.where(np.isinf(x), x.clip(*frozen.estimator.range_), x)
    free = frozen.estimator.evidence_of_inputs(finite, trials.covariates)
    places = [frozen.classes.index(name) for name in order]
    bounds = None if frozen.bounds_log10 is None else frozen.bounds_log10[np.ix_(places, places)]
    held = measurer.sample(comparisons.issued.evidence.merge(names))
    performance = measure_some(held, trials.sources, measurer.setting, ["cllr"])
    share = float((comparisons.issued.beyond_bounds | comparisons.moved).mean())
    issued = AsIssued(held, performance, share, bounds, frozen.bounds_count, worst_misleading(held))
    return replace(measurer.assess(free.merge(names)), issued=issued)


def _refuse_unusable(frozen: FrozenModel, options: EvaluateOptions) -> None:
    reading = options.reading()
    if frozen.ordered:
        cause = "`--model` takes a model of LRs, and this one is of ordered classes."
        raise InputError(cause, option="model")
    if reading.scale not in (None, frozen.scale):
        raise InputError(
            f"The scores must be on the model's own scale ({frozen.scale}), so `--scale` "
            f"{reading.scale} cannot apply.",
            "Convert them if need be, and leave it out.",
            option="scale",
        )
    options.refuse_given(
        {name: options.recorded()[name] for name in ("negate", "nontarget", "prevalence")},
        "A model has its own classes and direction, so it cannot take {flag}.",
        "Leave it out.",
    )
    options.refuse_given(
        {name: getattr(options, name) is not None for name in ("threshold", "threshold_from")},
        "{flag} is for scores as they are, and a `--model` turns them into LRs.",
        "Leave out one of the two.",
    )


def trials_to_check(options: EvaluateOptions, frozen: FrozenModel, data: "Data | None") -> Trials:
    """The trials as `check_model` reads them."""
    trials = _new_trials(frozen, options, data).trials
    return trials.noting(*_classes_in_order(frozen, trials)[1], *_reused(frozen, trials, options))


def _read(data: "Data | None", frozen: FrozenModel, reading: Reading) -> NewTrials:
    """The trials, and their scores in the model's order and on its scale."""
    tables = []
    names: Sequence[str] = ()
    if reading.targets is None and reading.nontargets is None:
        source = read_input(data, reading)
        table = with_terms(source.table, frozen, reading)
        wanted = frozen.estimator.inputs_.names
        # A key lends its headings to scores that have none.
        only_key_has_names = reading.key is not None and any(map(is_made_up, table.columns))
        is_known = all(map(table.find, wanted)) or remembered_scores(table, frozen, reading)
        if reading.score or is_known or not only_key_has_names:
            names = named_scores(table, frozen, reading)
        trials = trials_of(replace(source, table=table), replace(reading, score=tuple(names)))
        trials = trials.noting(*_about_scope(frozen, table))
        tables.append(table)
    else:
        trials = read_trials(data, reading)
        if frozen.scope != Scope():  # bare scores have no columns to check
            trials = trials.noting(_scope_unchecked(len(trials.scores), len(trials.scores)))
    if not names:
        names = trials.roles.scores
        trials = trials.noting(stand_in_note(names, frozen))
    check_stand_ins(names, frozen, next(iter(trials.files)))
    scores, converted = on_the_models_scale(
        trials.scores[:, [trials.roles.scores.index(name) for name in names]],
        frozen,
        lambda row, column: replace(trials.where(row), column=names[column]),
    )
    return NewTrials(trials.noting(*converted), scores, tables=tables)


def _about_scope(frozen: FrozenModel, table: Table) -> Iterator[Notice]:
    outside, unknown = frozen.scope.check(table)
    if count := int(outside.sum()):
        yield warning(
            "out-of-scope",
            f"Outside the model's scope: {count:,} of {len(table):,} rows. Drift is judged without them.",
            "`evidstat inspect` shows the scope, and `--where` chooses the trials.",
        )
    if count := int((unknown & ~outside).sum()):
        yield _scope_unchecked(count, len(table))


def _scope_unchecked(count: int, rows: int) -> Notice:
    return warning(
        "scope-unchecked",
        f"With no value to check the model's scope by: {count:,} of {rows:,} rows. If they are few, they "
        "are taken to be within it.",
        "`evidstat inspect` shows the columns of the scope.",
    )


def _classes_in_order(frozen: FrozenModel, trials: Trials) -> tuple[list[object], list[Notice]]:
    """The model's class for each of the trials'. Two go by their targets, if their names differ."""
    order = [find_class(name, frozen.classes) for name in trials.classes]
    if set(order) == set(frozen.classes) and len(order) == len(frozen.classes):
        return order, []
    are_two = frozen.two_classes and len(order) == 2
    if are_two and trials.target is not None and not (sides := frozen.sides()).assumed:
        by_name = zip(order, sides.classes, strict=True)
        if all(label in (None, name) for label, name in by_name):
            text = (
                f"Took the labels {listed(trials.classes)} as the model's {listed(sides.classes)}."
            )
            return sides.classes, [note("labels-matched", text)]
    cure, option = "Use the model's labels; `--where` can leave a class out.", "where"
    if are_two and trials.target is None and not frozen.sides().assumed:
        cure, option = "Name the target with `--target`.", "target"
    cause = f"The model has the classes {listed(frozen.classes)}, and the new trials have"
    raise InputError(
        f"{cause} {listed(trials.classes)}. They must be the same.", cure, option=option
    )


def _own_share(frozen: FrozenModel, trials: Trials, options: EvaluateOptions) -> float:
    """By their contents or by their file. Another ``--where`` or another sheet may well hold new trials."""

    def tables(files: Mapping[str, str], sheet: str | None) -> set[tuple[str, str | None]]:
        return {(digest, _sheet_in(name) or sheet) for name, digest in files.items()}

    same_rows = frozen.option("where") in (None, str(options.recorded()["where"]))
    seen = tables(frozen.training_files, frozen.option("sheet"))
    is_same_file = same_rows and all(
        any(digest == known and (sheet == other or None in (sheet, other)) for known, other in seen)
        for digest, sheet in tables(trials.files, options.sheet)
    )
    return 1.0 if is_same_file else own_share(frozen, trials)


def _reused(frozen: FrozenModel, trials: Trials, options: EvaluateOptions) -> Iterator[Notice]:
    if _own_share(frozen, trials, options) >= 0.5:
        yield warning(
            "trials-not-new",
            "The model was fitted to most of these trials or validated on them, so these figures are too "
            "optimistic and say nothing of drift.",
            "Give new trials.",
        )


def _sheet_in(name: str) -> str | None:
    match = re.search(r"\.(?:xls.?|ods)#(.+)", name, re.I)
    return match[1] if match else None
