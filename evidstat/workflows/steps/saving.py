"""``--save``: one method, refitted on all rows, with all that casework needs beside it."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from evidstat.core.errors import quoted
from evidstat.core.notices import Notice, note, warning
from evidstat.core.provenance import HashedFile
from evidstat.frozen.file.saving import write_model
from evidstat.frozen.file.validation_entries import validation_entry
from evidstat.frozen.fingerprints import fingerprints_of
from evidstat.frozen.model import FrozenModel
from evidstat.frozen.refits import Refits
from evidstat.frozen.scope import Scope
from evidstat.frozen.validation_record import thinned
from evidstat.io.reading import EVERY_VALUE, FilePath, Reading, SavedReading
from evidstat.io.roles import Roles
from evidstat.io.trials import Trials
from evidstat.io.vocabulary import normal
from evidstat.models.cda.estimator import CDA
from evidstat.models.methods import Method
from evidstat.report.content.overview import kept_sentence
from evidstat.report.progress import as_progress
from evidstat.results.base import Outcome, with_notices
from evidstat.results.calibration import CalibrateResult
from evidstat.validation.held_out.cross_fitting import ScoreFitter
from evidstat.validation.levels import conditions_met
from evidstat.workflows.options import ValidationOptions
from evidstat.workflows.steps.gate import stop_at_doubts


def save_validated(
    result: CalibrateResult,
    options: ValidationOptions,
    fitter: ScoreFitter,
    method: Method,
    freeze: Callable[..., FrozenModel] = FrozenModel.fitted,
    fitted_to: Trials | None = None,
) -> CalibrateResult:
    """Save the method with the record of its validation, unless a criterion failed.

    It was `fitted_to` other trials than those of the result, if those are a test.
    """
    path = options.save or ""
    if not result.passed:
        text = f"No model was saved to {path}, because a required criterion failed."
        return with_notices(result, [warning("model-not-saved", text)])
    stop_at_doubts(options, result.notices)
    assessment, two_classes = result.methods[result.method], len(result.classes) == 2
    model, refits = fitter.fit(method), Refits(lack="it was saved with `--bootstrap 0`")
    if options.bootstrap:
        refits = Refits.of(model, fitter, method, options.seed, as_progress(options.progress))
    run, reading = result.run, options.reading()
    trials: dict[str, object] = {"design": run.design, "counts": run.counts, "sources": run.sources}
    trials["effective_sources"] = run.effective_sources
    trials["conditions_met"] = list(conditions_met(assessment, result.trials.unused))
    trials |= dict(_of_the_sources(result.trials))
    columns = {*run.roles.sources, *run.roles.ignored}
    by_value = [clause for clause in reading.where if ",".join(clause.values) not in columns]
    frozen = freeze(
        model,
        target=run.target,
        elub_log10=assessment.range_log10(*result.classes) if two_classes else None,
        elub_matrix_log10=None if two_classes else assessment.bounds_log10,
        words={key: entry for key, entry in run.about.entries.items() if key != "case"},
        reading=saved_reading(reading, run.roles),
        scope=Scope.of(by_value, fitter.rows.covariates),
        validation=validation_entry(
            assessment, trials, result.verdicts, result.notices, run.overruled
        ),
        provenance=run.provenance(),
        held_out=thinned(assessment.sample),
        refits=refits,
        fingerprints=fingerprints_of([result.trials, *filter(None, [fitted_to])]),
    )
    return save_model(result, frozen, path, options.force)


def _of_the_sources(trials: Trials) -> Iterator[tuple[str, object]]:
    """How many there are of each kind; or else the class that just means one source, if any does."""
    if (sources := trials.sources) is None or not sources.two_sided:
        return
    if sources.crossed:
        counts = (kind.count for kind in sources.kinds)
        yield "sources_by_column", dict(zip(trials.roles.sources, counts, strict=False))
    for code, name in enumerate(trials.classes if len(trials.classes) == 2 else ()):
        if ((sources.a == sources.b) == (trials.codes == code)).all():
            yield "one_source_class", name


def saved_reading(reading: Reading, roles: Roles) -> SavedReading:
    """Of the ids that were cut and the empty cells that were filled, those that a case has too."""
    needed = [
        *roles.scores,
        *roles.features,
        roles.sample or "",
        *(c.name for c in roles.conditions),
    ]
    needed = [normal(name) for name in (*needed, *(clause.column for clause in reading.where))]
    return SavedReading(
        pivot=reading.pivot,
        split={
            name: text
            for name, text in reading.split.items()
            if any(n.startswith(normal(name)) for n in needed)
        },
        blank={
            name: text
            for name, text in reading.blank.items()
            if name == EVERY_VALUE or normal(name) in needed
        },
        failure=reading.failure,
        failures=reading.failures,
        layout=roles.layout,
        origins=roles.origins,
        preset=reading.preset,
        transpose=reading.transpose,
    )


def save_model(result: Outcome, frozen: FrozenModel, path: FilePath, force: bool) -> Outcome:
    """Save a model that was refitted on all the training rows. The result then names its file."""
    frozen.estimator.made_by(frozen.provenance["call"])
    file = HashedFile(str(path), write_model(frozen, path, force))
    saved = f"Saved {result.lead}, refitted on all {frozen.fitted_to}, to {path}."
    if isinstance(frozen.estimator, CDA):
        saved += f" {kept_sentence([frozen.estimator.selected_])}"
    said = [notice.about("The saved model") for notice in frozen.fit_notices]
    result = replace(result, run=replace(result.run, model=file))
    return with_notices(result, [*said, *_turns(frozen), note("model-saved", saved)])


def _turns(frozen: FrozenModel) -> Iterator[Notice]:
    for low, high in frozen.turns():
        yield warning(
            "map-turns",
            f"The saved model's map turns round: for {quoted(frozen.estimator.inputs_.terms[0])} "
            f"from {low:.4g} to {high:.4g}, the LR moves the wrong way. Such cases will be withheld.",
            "Unless that is real, save a monotone method with `--use logistic`.",
        )
