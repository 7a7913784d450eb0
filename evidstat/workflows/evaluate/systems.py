"""The evidence that the columns of `evaluate` claim to be."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from evidstat.core.arrays import LN10, FloatArray
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.notices import Notice, warning
from evidstat.core.option_markup import either, typed
from evidstat.evidence import Evidence
from evidstat.io.quick_models import even_sample
from evidstat.io.roles.scores import columns_of_some
from evidstat.io.trials import Trials
from evidstat.io.values.class_scores import likeliest_classes, unlogged_scale
from evidstat.io.vocabulary import normal
from evidstat.metrics.binary import Evaluation
from evidstat.validation.checks.trials import taken_as_logs
from evidstat.workflows.steps.pooling import Pooling
from evidstat.workflows.steps.prevalence import doubts_about_prior, log_prior, prior_line
from evidstat.workflows.steps.score_scale import base_unknown, require_target, scale_of_evidence


@dataclass(frozen=True)
class Claims:
    """The evidence by system, and how its scale, its direction and its prior log odds were settled."""

    evidence: dict[str, Evidence]
    design: list[str]
    notices: list[Notice]
    scales: dict[str, str] = field(default_factory=dict)
    signs: dict[str, int] = field(default_factory=dict)
    prior: float = 0.0


def claimed_evidence(
    pooling: Pooling, stated: str | None, negate: Sequence[str], prevalence: object
) -> Claims:
    trials = pooling.trials
    columns, classes = trials.roles.scores, trials.classes
    signs, turned = directions(negate, columns)
    if trials.class_scores:
        if np.ptp(signs):
            cause = f"Class scores go together, so `--negate` must name all of {listed(columns)}."
            raise InputError(cause, option="negate")
        evidence, design, notices = _of_class_scores(pooling, stated, signs[0], prevalence)
        return Claims({"scores": evidence}, design + turned, notices)
    _refuse_unmatched(pooling)
    require_target(trials.target, classes)
    prior = log_prior(prevalence, trials)
    if prior.any() and trials.scores.min() >= 0 and trials.scores.max() <= 1:
        stated = stated or "prob"
    systems, scales = {}, [scale_of_evidence(name, stated, trials.layout_scale) for name in columns]
    doubts = list(dict.fromkeys(notice for settled in scales for notice in settled.notices))
    for index, (name, settled) in enumerate(zip(columns, scales, strict=True)):
        system = trials.with_score(index)
        llrs = system.checked_scale(settled.scale.name)[0].to_logs(system.scores)[:, 0]
        llrs = -llrs if signs[index] < 0 else llrs
        if prior.any():
            llrs = llrs - (prior[0] - prior[1])
        elif settled.scale.name == "prob":
            doubts += doubts_about_prior(name, llrs, trials)
        if any(notice.code == "scale-assumed" for notice in settled.notices):
            doubts += _maybe_base_10(name, llrs, trials)
        systems[name] = Evidence.from_llr(llrs, classes)
    design = [line for settled in scales for line in settled.design]
    return Claims(
        systems,
        design + turned + prior_line(prior, trials),
        doubts,
        {name: settled.scale.name for name, settled in zip(columns, scales, strict=True)},
        dict(zip(columns, signs, strict=True)),
        prior[0] - prior[1],
    )


def _maybe_base_10(name: str, llrs: FloatArray, trials: Trials) -> Iterator[Notice]:
    """An LLR is natural by convention, unless its values are best calibrated at ln 10 times their size."""
    if "llr" in normal(name):
        rows = even_sample(trials.codes)
        sides = [llrs[rows][trials.codes[rows] == code].clip(-1e6, 1e6) for code in (0, 1)]
        costs = [
            Evaluation(*(side * LN10 * times for side in sides)).cllr for times in (0.6, 1, 1.6)
        ]
        if np.argmin(costs) == 1:
            yield base_unknown(name, "fits its labels best as base-10 logs")


def _of_class_scores(
    pooling: Pooling, stated: str | None, sign: int, prevalence: object
) -> tuple[Evidence, list[str], list[Notice]]:
    trials, given = pooling.trials, pooling.given
    unlogged = None if stated or sign < 0 else unlogged_scale(trials)
    if unlogged == "prob":
        cause = (
            "The class scores all lie within 0 and 1, as probabilities do, but do not sum to one."
        )
        cure = "If each is a probability, pass `--scale prob`; if they are logs, `--scale ln`."
        raise InputError(cause, cure, option="scale")
    settled = scale_of_evidence("the class scores", stated or trials.seen_scale)
    scale, notices = trials.checked_scale(settled.scale.name)
    logs, prior = sign * scale.to_logs(trials.scores), log_prior(prevalence, given)
    notices = [*([taken_as_logs(trials)] if unlogged else settled.notices), *notices]
    if (scale.name == "prob" or trials.probabilities) and not prior.any():
        notices += doubts_about_prior("scores", logs, given)
    evidence = Evidence.from_log_likelihoods(logs - prior, given.classes)
    if pooling.sides:
        evidence = Evidence.from_llr(pooling.sides.llr(evidence), trials.classes)
    return evidence, settled.design + prior_line(prior, given), notices


def _refuse_unmatched(pooling: Pooling) -> None:
    """Stop at columns that seem to be of the classes, but cannot be matched to them."""
    trials, given = pooling.trials, pooling.given
    columns, classes = given.roles.scores, given.classes
    if len(columns) != len(classes) and len(named := columns_of_some(columns, classes)) > 1:
        lacking, target = [name for name in classes if name not in named], given.target
        target = target if target in named else next(iter(named))
        rest = typed("--where", f"{given.roles.label}!={','.join(lacking)}")
        raise InputError(
            f"The classes {listed(named)} have a score column each, and {listed(lacking)} has none.",
            f"Leave its trials out with {rest}. For one class against the rest, pass "
            f"{typed('--target', target)} {typed('--score', named[target])}.",
            option="where",
        )
    if len(trials.classes) == 2 and not trials.probabilities:
        return
    cause = f"To evaluate the classes {listed(classes)}, each needs a score column; found {listed(columns)}."
    if len(columns) == len(classes):
        cure = f"Say which is which. Going by the data, that is {_classes_option(given)}."
        raise InputError(cause, cure, option="classes")
    cure = "To turn other scores into evidence, use `evidstat calibrate`."
    if given.target is None:
        cure = f"For one class against the rest, pass {either('--target', classes, 1)}. {cure}"
    raise InputError(cause, cure, option="target" if given.target is None else "score")


def as_class_scores(notices: Sequence[Notice], trials: Trials) -> list[Notice]:
    """Of two columns, one that looks reversed may be the other class's score, and no system of its own."""
    reversed_ones = [notice for notice in notices if notice.code == "looks-reversed"]
    if len(reversed_ones) != 1 or len(trials.roles.scores) != 2 or trials.class_scores:
        return list(notices)
    (found,) = reversed_ones
    advice = f"If the two columns are one system's scores for each class, pass {_classes_option(trials)}."
    reworded = warning(found.code, found.marked_finding, f"{advice} {found.marked_advice}")
    return [reworded if notice is found else notice for notice in notices]


def _classes_option(trials: Trials) -> str:
    return typed("--classes", ",".join(likeliest_classes(trials)))


def directions(negate: Sequence[str], columns: Sequence[str]) -> tuple[list[int], list[str]]:
    """The sign of each score after ``--negate``, and a line that says so."""
    signs = [1] * len(columns)
    for name in negate:
        found = [k for k, column in enumerate(columns) if column == name]
        found = found or [k for k, column in enumerate(columns) if normal(column) == normal(name)]
        if len(found) != 1:
            cause = f"`--negate` {quoted(name)} is not one of the scores, {listed(columns)}."
            raise InputError(cause, option="negate")
        signs[found[0]] = -1
    names = ", ".join(name for name, sign in zip(columns, signs, strict=True) if sign < 0)
    return signs, [f"Negated, so that lower values favour the target: {names}"] if names else []
