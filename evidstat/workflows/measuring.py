"""The steps of `calibrate` and `evaluate` that measure evidence."""

from collections.abc import Mapping

from evidstat.core.arrays import IntArray
from evidstat.evidence import Evidence
from evidstat.io.options import Names, as_names
from evidstat.io.trials import Trials
from evidstat.report.progress import ProgressBar
from evidstat.validation.assessment import Assessment, assess
from evidstat.validation.criteria import Criterion
from evidstat.validation.measures import measures_for
from evidstat.validation.performance import Setting
from evidstat.validation.totals import Sample


def parse_criteria(require: Names, classes: int, streamed: bool = False) -> list[Criterion]:
    known = [measure for measure in measures_for(classes) if measure.streamable or not streamed]
    return [Criterion.parse(text, known) for text in as_names(require)]


def assess_each(
    evidence: Mapping[str, Evidence],
    trials: Trials,
    conditions: Mapping[tuple[str, str], IntArray],
    setting: Setting,
    progress: ProgressBar,
) -> dict[str, Assessment]:
    return {
        name: assess(Sample(own, trials.codes, trials.target), trials.sources, conditions, setting)
        for name, own in progress(evidence.items(), len(evidence), "Measuring")
    }


def resampling(trials: Trials, replicates: int) -> str:
    """How the intervals are made, in a few words."""
    if not replicates:
        return "no intervals"
    return f"intervals resample {'sources' if trials.sources else 'trials'}"
