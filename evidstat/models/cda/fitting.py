"""How CDA is trained: settings from the shape of the data, and decisions from held-out rows.

1. Choose the linear model to start from.
2. Train the flow from there.
3. If QDA still does better, distil QDA into another flow, and keep the better of the two.
4. Keep the flow only if it beats its start, and fit one scale on the evidence.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray, class_means, softmax
from evidstat.core.notices import Notice, note
from evidstat.core.sources import Sources
from evidstat.models.cda.start import LinearFits, Start, choose_start
from evidstat.models.inner import HeldOutLoss, InnerSplit, divergence_notices, inner_split
from evidstat.models.normal import NormalClasses
from evidstat.models.settings import chosen
from evidstat.nn.ensemble import as_device
from evidstat.nn.flow import Flow, FlowSize
from evidstat.nn.training import Outcome, Schedule, train

if TYPE_CHECKING:
    from evidstat.models.cda.estimator import CDA

_DISTILLATION_ROWS = 100_000
_DISTILLATION_WEIGHT = 200.0  # of the cross-entropy; more spoils the density and gains no Cllr


@dataclass(frozen=True)
class _Plan:
    size: FlowSize
    schedule: Schedule
    copies: int
    entropy_weight: float
    smoothing: FloatArray
    plenty: bool  # of rows in every class, so that the flow can hardly overfit


def fit_flow(
    model: "CDA", z: FloatArray, codes: IntArray, sources: Sources | None, rng: np.random.Generator
) -> tuple[Outcome[Flow], list[Notice]]:
    """The fitted flow, as a single member, and notes on the fit."""
    as_device(model.device)
    plan = _plan(model, z, codes, rng)
    trainable = plan.schedule.steps and z.shape[1]
    split = inner_split(codes, sources, balanced=True) if trainable else None
    lda = partial(LinearFits, classes=plan.size.classes)
    if split is None:
        few = "A class has too few rows to hold any out, so CDA stays at its start, which is LDA."
        return Outcome(_single(plan, lda(z, codes).state(0.0))), [
            note("cda-untrained", few)
        ] if trainable else []
    if model.objective == "hybrid":
        return _fit_hybrid(plan, z, codes, split, rng)
    split = split.first(plan.copies)
    states = [lda(z[rows], codes[rows]).state(0.0) for rows in split.train]
    loss = partial(Flow.loss, entropy_weight=0.0, smoothing=plan.smoothing)
    validate = partial(_density_loss, split, split.stack(z))
    outcome = train(_copies(plan, states), loss, validate, z, codes, split.train, plan.schedule)
    outcome.network = outcome.network.member(-1)
    return outcome, divergence_notices(outcome.diverged_at, outcome.step)


def _fit_hybrid(
    plan: _Plan, z: FloatArray, codes: IntArray, folds: InnerSplit, rng: np.random.Generator
) -> tuple[Outcome[Flow], list[Notice]]:
    start = choose_start(z, codes, plan.size.classes, folds)
    split = folds.first(plan.copies)
    fits = [*start.fits[: len(split.train) - 1], start.fits[-1]]
    states = [fit.state(start.logistic) for fit in fits]
    held_out = split.stack(z)

    def validate(flow: Flow) -> HeldOutLoss:
        return split.fit_temperature(split.unstack(flow.evaluate(held_out)[0]), plan.smoothing)

    # Where the flow cannot overfit and the data are clearly not LDA's, held-out rows can hardly
    # rank good models. The flow may then lose by 2% and be kept: it also fits the density, and
    # its smoothed labels keep its LRs moderate where no training row has been.
    trusted = plan.plenty and start.refutes_lda
    loss = partial(Flow.loss, entropy_weight=plan.entropy_weight, smoothing=plan.smoothing)
    schedule = replace(plan.schedule, keep_last=trusted)
    outcome = train(
        _copies(plan, states), loss, lambda f: validate(f).loss, z, codes, split.train, schedule
    )
    flow = validate(outcome.network)
    teachers = [NormalClasses.fit(z[r], codes[r], plan.size.classes) for r in split.train]
    pairs = zip(teachers, split.test, strict=False)
    qda_logits = np.concatenate([model.log_likelihoods(z[rows]) for model, rows in pairs])
    qda = split.fit_temperature(qda_logits)
    linear = split.restrict(start.validated)
    if split.beats(qda, flow, 0.5) and split.beats(qda, linear, 1.0):
        distilled, validated = _distil(plan, states[-1], teachers[-1], z, split, qda_logits, rng)
        if split.beats(validated, flow, -0.5):
            outcome, flow = distilled, validated
    kept = flow.loss < 1.02 * linear.loss if trusted else split.beats(flow, linear, 1.0)
    if outcome.step and kept:
        outcome.network = outcome.network.member(-1)
        outcome.network.scale_evidence(flow.scale)
    else:
        outcome = replace(outcome, network=_at_start(plan, start), step=0)
    notices = divergence_notices(outcome.diverged_at, outcome.step)
    if z.shape[1] == 1 and all(split.beats(qda, own, 2.0) for own in (flow, linear)):
        text = (
            "With one score, CDA's LR can only rise or only fall. QDA did better on held-out rows, "
            "so the true LR may turn back."
        )
        notices.append(note("cda-monotone", text))
    return outcome, notices


def _copies(plan: _Plan, states: list[dict[str, FloatArray]]) -> Flow:
    flow = Flow(plan.size, len(states), plan.schedule.seed)
    flow.start_at(states)
    return flow


def _single(plan: _Plan, state: dict[str, FloatArray]) -> Flow:
    """A linear model as a flow, which needs no couplings."""
    flow = Flow(replace(plan.size, couplings=0)).member(0)
    flow.start_at([state])
    return flow


def _at_start(plan: _Plan, start: Start) -> Flow:
    flow = _single(plan, start.fits[-1].state(start.logistic))
    flow.scale_evidence(start.validated.scale)
    return flow


def _density_loss(split: InnerSplit, held_out: FloatArray, flow: Flow) -> float:
    """The negative log-density a column, in nats."""
    logits, shared = map(split.unstack, flow.evaluate(held_out))
    log_density = logits[np.arange(len(logits)), split.codes] + shared
    return float(np.log(2 * np.pi) / 2 - split.weights @ log_density / flow.size.columns)


def _distil(
    plan: _Plan,
    state: dict[str, FloatArray],
    teacher: NormalClasses,
    z: FloatArray,
    split: InnerSplit,
    qda_logits: FloatArray,
    rng: np.random.Generator,
) -> tuple[Outcome[Flow], HeldOutLoss]:
    """A flow trained on a QDA's samples and probabilities, and how it would do when held out.

    It learns of the rows only through the QDA, so it needs no validation copies: it is validated by
    the held-out `qda_logits`, plus its own departure from its teacher on those rows.
    """
    held_out = z[np.concatenate(split.test)]
    correction = qda_logits - teacher.log_likelihoods(held_out)

    def validate(flow: Flow) -> HeldOutLoss:
        return split.fit_temperature(flow.evaluate(held_out[None])[0][0] + correction)

    loss = partial(
        Flow.loss,
        entropy_weight=_DISTILLATION_WEIGHT,
        smoothing=0 * plan.smoothing,
        teacher=lambda x: softmax(teacher.log_likelihoods(x)),
    )
    steps, noise = min(2 * plan.schedule.steps, max(plan.schedule.steps, 1500)), plan.schedule.noise
    schedule = replace(plan.schedule, steps=steps, batch=512, noise=0 * noise, keep_last=True)
    codes = np.arange(_DISTILLATION_ROWS) % plan.size.classes
    x, rows = teacher.sample(codes, rng), [np.arange(len(codes))]
    outcome = train(
        _copies(plan, [state]), loss, lambda f: validate(f).loss, x, codes, rows, schedule
    )
    return outcome, validate(outcome.network)


def _plan(model: "CDA", z: FloatArray, codes: IntArray, rng: np.random.Generator) -> _Plan:
    (rows, columns), classes, smallest = z.shape, len(model.classes_), int(model.counts_.min())
    wide = columns > 4
    large = columns >= 10 and rows > 20_000
    couplings = chosen(model.couplings, 8 if large else 4) if columns > 1 else 0
    width = max(chosen(model.width, 128 if large else 64 if wide else 32), 1)
    copies = 1 if wide and rows > 2000 else 5
    steps = int(np.clip(min(50 * rows / 256, 64 * columns * classes), 400, 9000))
    gaps = np.abs(z - class_means(z, codes, classes)[codes])
    deviation = np.minimum(np.sqrt((gaps**2).mean(axis=0)), 1.5 * gaps.mean(axis=0))
    bandwidth = 0.4 * smallest ** (-1 / (columns + 4))  # the rate of a kernel density estimate
    schedule = Schedule(
        steps=chosen(model.max_steps, steps),
        batch=128 if copies > 1 and columns > 1 else 256,
        learning_rate=chosen(model.learning_rate, 0.3 / max(width, 32)),
        noise=chosen(model.noise, bandwidth if model.objective == "hybrid" else 0.0) * deviation,
        balanced=True,
        seed=int(rng.integers(2**31)),
        device=model.device,
    )
    size = FlowSize(columns, classes, couplings, width)
    # Laplace's rule: n rows of a class cannot show that it is rarer than about 1/n anywhere.
    smoothing = 1 / (classes * (model.counts_ + 2))
    weight = 20 / max(columns, 1) ** 0.5  # with many columns, the likelihood is the regulariser
    return _Plan(size, schedule, copies, weight, smoothing, smallest >= 100 * columns**2)
