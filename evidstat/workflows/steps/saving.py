"""``--save``: one method, refitted on all rows, with all that casework needs beside it."""

from dataclasses import asdict
from typing import Any

from evidstat.casework.comparer import Comparer
from evidstat.casework.frozen import FrozenModel
from evidstat.casework.held_out import thinned
from evidstat.casework.refits import Refits
from evidstat.core.notices import warning
from evidstat.models.methods import Method
from evidstat.results.base import with_notices
from evidstat.results.calibration import CalibrateResult
from evidstat.validation.held_out.cross_fitting import Fitter
from evidstat.validation.progress import Progress
from evidstat.workflows.options import ValidationOptions
from evidstat.workflows.steps.methods import save_model


def freeze(
    result: CalibrateResult,
    fitter: Fitter,
    method: Method,
    options: ValidationOptions,
    progress: Progress,
    comparer: Comparer | None = None,
) -> CalibrateResult:
    """Save the method with the record of its validation, unless a criterion failed."""
    path = options.save
    assert path is not None
    if not result.passed:
        text = f"No model was saved to {path}, because a required criterion failed."
        return with_notices(result, [warning("model-not-saved", text)])
    assessment, two_classes = result.methods[result.method], len(result.classes) == 2
    model, refits = fitter.fit(method), Refits(lack="it was saved with --bootstrap 0")
    if options.bootstrap:
        refits = Refits.of(model, fitter, method, options.seed, progress)
    frozen = FrozenModel.fitted(
        model,
        target=result.run.target,
        elub_log10=assessment.range_log10(*result.classes) if two_classes else None,
        elub_matrix_log10=None if two_classes else assessment.bounds_log10,
        about=result.run.about,
        validation=_validation(result),
        provenance=result.run.provenance(),
        held_out=thinned(assessment.sample),
        refits=refits,
        comparer=comparer,
    )
    return save_model(result, frozen, path, options.force)


def _validation(result: CalibrateResult) -> dict[str, Any]:
    """The record that `Findings` reads back."""
    run, assessment = result.run, result.methods[result.method]
    figures = assessment.to_dict()
    warnings = [notice for notice in result.notices if notice.level == "warning"]
    return {
        "design": run.design,
        "counts": run.counts,
        "sources": run.sources,
        **assessment.performance.to_dict(),
        "issued": figures["issued"],
        "misleading": figures["misleading"],
        "bits_lost": assessment.calibration.bits_lost,
        "requirements": [asdict(verdict) for verdict in result.verdicts],
        "warnings": result.warnings,
        "notices": [{"code": notice.code, "finding": notice.finding} for notice in warnings],
    }
