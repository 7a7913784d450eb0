"""The one place that decides whether a run may save a model or judge a criterion."""

from collections.abc import Sequence

from evidstat.core.doubts import (
    OF_THE_INPUT,
    OF_THE_MODEL,
    OF_THE_SCALE,
    OpenDoubtsError,
    doubts_among,
)
from evidstat.core.notices import Notice
from evidstat.io.reading import as_names
from evidstat.validation.criteria import Criterion
from evidstat.validation.measures import MEASURES
from evidstat.workflows.options import (
    CriteriaOptions,
    EvaluateOptions,
    FittingOptions,
    ReportOptions,
)


def stop_at_doubts(options: ReportOptions, notices: Sequence[Notice]) -> None:
    """Stop at every doubt that has no reason, unless the run only explores."""
    saves = isinstance(options, FittingOptions) and options.save is not None
    rules = as_names(options.require) if isinstance(options, CriteriaOptions) else ()
    if not (saves or rules):
        return
    codes = {*OF_THE_INPUT, *(OF_THE_MODEL if saves else ())}
    takes_values_as_lrs = isinstance(options, EvaluateOptions) and options.model is None
    if takes_values_as_lrs and not all(Criterion.parse(r, MEASURES).judged.by_rank for r in rules):
        codes.update(OF_THE_SCALE)
    if doubts := doubts_among(notices, codes - options.reasons.keys()):
        raise OpenDoubtsError.of(
            [doubt.offering_only(options.flags()) for doubt in doubts],
            "No model is saved" if saves else "No criterion is judged",
        )
