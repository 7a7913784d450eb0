"""The threshold of each system, as it is stated or as development trials set it."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from evidstat.core.errors import InputError, listed
from evidstat.core.notices import Notice, warning
from evidstat.core.scales import RANGES, off_scale, to_llr
from evidstat.io.reader import read_trials, with_same_roles
from evidstat.io.trials import Trials
from evidstat.metrics.binary import Evaluation
from evidstat.metrics.thresholds import empirical_eer
from evidstat.results.run import Run
from evidstat.validation.setting import Threshold
from evidstat.workflows.evaluate.systems import Claims
from evidstat.workflows.options import EvaluateOptions
from evidstat.workflows.steps.pooling import Pooling


@dataclass(frozen=True)
class Thresholds:
    """Those of the systems by name, and the development trials that set them, if any did."""

    by_system: dict[str, Threshold]
    development: Trials | None = None
    notices: list[Notice] = field(default_factory=list)

    @classmethod
    def of(cls, options: EvaluateOptions, pooling: Pooling, claims: Claims) -> "Thresholds":
        given = {
            name: getattr(options, name) is not None for name in ("threshold", "threshold_from")
        }
        if not any(given.values()):
            return cls({})
        if pooling.trials.class_scores:
            cure = "Give their difference as one score."
            options.refuse_given(
                given, "{flag} is for one score, and these are a score for each class.", cure
            )
        if options.threshold is not None:
            return cls({name: _stated(options.threshold, claims, name) for name in claims.evidence})
        trials, found = _development(options, pooling), {}
        for (name, sign), scores in zip(claims.signs.items(), trials.scores.T, strict=True):
            _, threshold = empirical_eer(Evaluation.from_labels(sign * scores, trials.codes == 0))
            found[name] = _stated(sign * threshold, claims, name)
        notices = [notice for notice in trials.notices if notice.level == "warning"]
        if np.array_equal(np.sort(trials.scores, axis=0), np.sort(pooling.trials.scores, axis=0)):
            text = "The threshold was set on the very trials that it is judged on, so its rates are too good."
            notices.append(
                warning("threshold-not-held-out", text, "Give `--threshold-from` other trials.")
            )
        return cls(found, trials, notices)

    def added_to(self, run: Run) -> Run:
        if self.development is None:
            return run
        line = f"Threshold: at the empirical EER of {next(iter(self.development.files))}"
        notices = tuple(dict.fromkeys([*run.notices, *self.notices]))
        files = run.files | {
            name: digest for name, digest in self.development.files.items() if name not in run.files
        }
        return replace(run, files=files, design=(*run.design, line), notices=notices)


def _stated(value: float, claims: Claims, name: str) -> Threshold:
    scale, sign, values = claims.scales[name], claims.signs[name], np.array([float(value)])
    if math.isnan(value) or off_scale(values, scale).any():
        cause = f"The threshold {value:g} is not {RANGES.get(scale, 'a number')}."
        raise InputError(cause, "Give it on the scale of the file's scores.", option="threshold")
    return Threshold(float(value), float(sign * to_llr(values, scale)[0] - claims.prior), sign < 0)


def _development(options: EvaluateOptions, pooling: Pooling) -> Trials:
    """The trials of ``--threshold-from``, with the same scores and the same two sides."""
    judged = pooling.given
    reading = replace(
        options.reading(), key=None, on=(), systems={}, where=(), by=(), search=None, source=()
    )
    reading = with_same_roles(
        replace(reading, lookup=(), equalise=(), preset=None), judged, options.key is not None
    )
    try:
        trials = Pooling.of(read_trials(options.threshold_from, reading), options.nontarget).trials
    except InputError as error:
        cure = "The file of `--threshold-from` needs its own labels, and the same score columns."
        raise InputError(error.marked_cause, cure, error.place, option="threshold_from") from None
    if (
        len(trials.classes) > 2
        or trials.target != judged.target
        or len(trials.roles.scores) != len(judged.roles.scores)
    ):
        raise InputError(
            f"`--threshold-from` has the classes {listed(trials.classes)} and the scores "
            f"{listed(trials.roles.scores)}, but the trials have {listed(judged.classes)} and "
            f"{listed(judged.roles.scores)}.",
            "Give it the same target and the same scores.",
            option="threshold_from",
        )
    return trials
