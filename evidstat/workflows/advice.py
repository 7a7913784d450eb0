"""What `calibrate` recommends, and what it says about the scores and the outcome."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

import numpy as np

from evidstat.core.errors import listed, quoted
from evidstat.core.scales import SCALES, Scale
from evidstat.io.trials import Trials
from evidstat.io.vocabulary import scale_in_name
from evidstat.metrics.binary import Evaluation
from evidstat.models.methods import METHODS
from evidstat.validation.comparison import Difference
from evidstat.workflows.result import Run

if TYPE_CHECKING:
    from evidstat.workflows.calibration import Calibration


def describe_scores(run: Run, trials: Trials, scale: str | None, coding: Scale) -> None:
    """Say how the scores were read, and which way they point."""
    columns = trials.roles.scores
    if scale or trials.probabilities:
        run.design.append(f"The scores are read as {SCALES[coding.name]}")
    elif ratios := [
        name for name in columns if scale_in_name(name) == "lr" and trials.scores.min() >= 0
    ]:
        run.warnings.append(
            f"If {listed(ratios)} holds LRs and not their logs, pass --scale lr: the fit will be "
            "far better."
        )
    if len(trials.classes) != 2:
        return
    first, second = trials.classes
    if trials.target is None:
        run.notes.append(
            f"LRs weigh {quoted(first)} against {quoted(second)}. Change that with --target."
        )
    for name, column in zip(columns, trials.scores.T, strict=True) if not coding.per_class else ():
        up, down = (
            Evaluation(s * column[trials.codes == 0], s * column[trials.codes == 1]).eer
            for s in (1, -1)
        )
        if down < up - 0.05:
            run.notes.append(
                f"Lower values of {quoted(name)} favour {quoted(first)}, as with a distance."
            )


def recommend(best: str, differences: Mapping[str, Difference]) -> tuple[str, str]:
    """The simplest method that is not measurably worse than the best, and why."""
    if len(differences) == 1:
        return best, "it is the only method that was fitted"
    simpler = _simpler_than(best, differences)
    if any(
        np.isnan(differences[name].pvalue) and not differences[name].measurable for name in simpler
    ):
        return (
            best,
            "it has the lowest held-out Cllr; there is too little data to test the others "
            "against it",
        )
    for name in simpler:
        if not differences[name].measurable:
            return (
                name,
                f"it is the simplest method that is not measurably worse than the best, {best}",
            )
    rivals = "every simpler method is measurably worse" if simpler else "no method is simpler"
    return best, f"it has the lowest held-out Cllr, and {rivals}"


def remark_on(result: "Calibration") -> None:
    """Add what a reader of the figures must also know."""
    performance, run = result.methods[result.method].performance, result.run
    if separated := [" vs ".join(pair.classes) for pair in performance.pairs if pair.cllr_min == 0]:
        run.notes.append(
            f"Perfectly separated: {listed(separated, 3)}. The LRs are finite, but with no errors "
            "to learn from, their size rests on the model and not on the data."
        )
    if performance["cllr"] >= np.log2(len(result.classes)) - 1e-9:
        run.warnings.append(
            f"On held-out trials, {result.method} is no better than ignoring the scores."
        )
    gap, least = (
        result.differences[result.recommended].estimate,
        result.methods[result.best].performance["cllr"],
    )
    if result.method == result.recommended and gap > max(0.1 * least, 0.005):
        run.warnings.append(
            f"The Cllr of {result.method} is {gap:.3f} above the {least:.3f} of {result.best}, a "
            "gap that these trials are too few to confirm or rule out. If it would matter, pass "
            f"--use {result.best}."
        )
    simpler = _simpler_than(result.method, result.differences)
    close = [name for name in simpler if result.differences[name].estimate < 0.01 * least]
    if close and result.method == result.recommended:
        run.notes.append(
            f"The simpler {close[0]} is within 1% of the best Cllr. If so small a gap does not "
            f"matter, pass --use {close[0]}."
        )
    if "raw" in result.differences and not result.differences["raw"].measurable:
        run.notes.append(
            "The raw values are not measurably worse than the best calibration of them."
        )


def _simpler_than(method: str, fitted: Collection[str]) -> list[str]:
    names = [m.name for m in sorted(METHODS, key=lambda m: m.rank) if m.name in fitted]
    return names[: names.index(method)]
