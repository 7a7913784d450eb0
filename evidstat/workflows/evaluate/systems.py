"""The evidence that the columns of `evaluate` claim to be."""

from collections.abc import Sequence

import numpy as np

from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.notices import Notice
from evidstat.evidence import Evidence
from evidstat.io.vocabulary import normal
from evidstat.workflows.steps.pooling import Pooling
from evidstat.workflows.steps.score_scale import require_target, scale_of_evidence


def claimed_evidence(
    pooling: Pooling, stated: str | None, negate: Sequence[str]
) -> tuple[dict[str, Evidence], list[str], list[Notice]]:
    """The evidence by system, and how its scale and its direction were settled."""
    trials = pooling.trials
    columns, classes = trials.roles.scores, trials.classes
    signs, turned = directions(negate, columns)
    if trials.class_scores:
        if np.ptp(signs):
            cause = f"Class scores go together, so --negate must name all of {listed(columns)}."
            raise InputError(cause, option="negate")
        settled = scale_of_evidence(
            "the class scores", stated or ("prob" if trials.probabilities else None)
        )
        scale, notices = trials.checked_scale(settled.scale.name)
        logs = signs[0] * scale.to_logs(trials.scores)
        evidence = Evidence.from_log_likelihoods(logs, pooling.given.classes)
        if pooling.sides:
            evidence = Evidence.from_llr(pooling.sides.llr(evidence), classes)
        return {"scores": evidence}, settled.design + turned, settled.notices + notices
    if len(classes) > 2 or trials.probabilities:
        raise InputError(
            f"To evaluate the classes {listed(classes)}, name a score column after each; found "
            f"{listed(columns)}.",
            "For one class against the rest, pass --target. To turn other scores into evidence, use "
            "'evidstat calibrate'.",
            option="target",
        )
    require_target(trials.target, classes)
    systems, scales = {}, [scale_of_evidence(name, stated, trials.layout_scale) for name in columns]
    for index, (name, settled) in enumerate(zip(columns, scales, strict=True)):
        system = trials.with_score(index)
        llrs = system.checked_scale(settled.scale.name)[0].to_logs(system.scores)[:, 0]
        systems[name] = Evidence.from_llr(-llrs if signs[index] < 0 else llrs, classes)
    doubts = dict.fromkeys(notice for settled in scales for notice in settled.notices)
    return systems, [line for settled in scales for line in settled.design] + turned, list(doubts)


def directions(negate: Sequence[str], columns: Sequence[str]) -> tuple[list[int], list[str]]:
    """The sign of each score after ``--negate``, and a line that says so."""
    signs = [1] * len(columns)
    for name in negate:
        found = [k for k, column in enumerate(columns) if column == name]
        found = found or [k for k, column in enumerate(columns) if normal(column) == normal(name)]
        if len(found) != 1:
            cause = f"--negate {quoted(name)} is not one of the scores, {listed(columns)}."
            raise InputError(cause, option="negate")
        signs[found[0]] = -1
    names = ", ".join(name for name, sign in zip(columns, signs, strict=True) if sign < 0)
    return signs, [f"Negated, so that lower values favour the target: {names}"] if names else []
