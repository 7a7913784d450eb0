"""How CDA is trained: settings from the shape of the data, and decisions from held-out rows.

1. Choose the linear model to start from.
2. Train the flow from there.
3. Keep the flow only if it beats its start, and fit one scale on the evidence.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Protocol

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray, as_generator, class_means
from evidstat.core.notices import Notice, note
from evidstat.core.sources import Sources
from evidstat.models.cda.recipe import Recipe
from evidstat.models.cda.start import LinearFits, Start, choose_start
from evidstat.models.inner import HeldOutLoss, InnerSplit, divergence_notices, inner_split
from evidstat.models.inputs import TrainingRows
from evidstat.models.normal import NormalClasses
from evidstat.models.settings import chosen
from evidstat.nn.ensemble import as_device
from evidstat.nn.flow import Flow, FlowSize
from evidstat.nn.training import Outcome, Run, Schedule, train

_MONOTONE = note(
    "cda-monotone",
    "With one score, CDA's LR can only rise or only fall. QDA did better on held-out rows, so the true "
    "LR may turn back.",
)


class Settings(Protocol):
    """The parameters of a `CDA`, which describes them."""

    recipe: ClassVar[Recipe]
    objective: Any
    couplings: Any
    width: Any
    max_steps: Any
    noise: Any
    learning_rate: Any
    device: str
    random_state: Any


@dataclass(frozen=True)
class _Plan:
    recipe: Recipe
    size: FlowSize
    schedule: Schedule
    copies: int
    entropy_weight: float
    smoothing: FloatArray
    plenty: bool  # of rows in every class, so that the flow can hardly overfit


@dataclass(frozen=True)
class FlowFit:
    """The flow as a single member, and what is known of it."""

    outcome: Outcome[Flow]
    start: tuple[bool, bool]  # whether it is logistic regression, and whether the tails are tamed
    notices: list[Notice]
    held_out: FloatArray | None = None  # the logits of the first rows that the inner split tests


@dataclass(frozen=True)
class _Started:
    """A flow that is ready to train, and what turns the outcome into a fit."""

    run: Run[Flow]
    finish: Callable[[Outcome[Flow]], FlowFit]


def fit_flows(
    settings: Settings, tables: Sequence[TrainingRows], is_of_a_fold: bool
) -> list[FlowFit]:
    """A flow for each table of standardised rows. They train together, which is far quicker.

    Training magnifies rounding, so that in single precision two processors give LRs that differ twofold. Only
    the flows of a validation's folds are trained so, for speed, since their figures are means over many rows.
    """
    as_device(settings.device)
    started = [_start(settings, *table) for table in tables]
    runs = [one.run for one in started if isinstance(one, _Started)]
    for run in () if is_of_a_fold else runs:
        run.network.double()
    outcomes = iter(train(runs, Flow.loss))
    return [one.finish(next(outcomes)) if isinstance(one, _Started) else one for one in started]


def _start(
    settings: Settings, z: FloatArray, codes: IntArray, sources: Sources | None
) -> _Started | FlowFit:
    plan = _plan(settings, z, codes, as_generator(settings.random_state))
    trainable = plan.schedule.steps and z.shape[1]
    split = inner_split(codes, sources, balanced=True) if trainable else None
    lda = partial(LinearFits, classes=plan.size.classes)
    if split is None:
        few = "A class has too few rows to hold any out, so CDA stays at its start, which is LDA."
        notices = [note("cda-untrained", few)] if trainable else []
        return FlowFit(Outcome(_single(plan, lda(z, codes).state(False))), (False, False), notices)
    if settings.objective == "hybrid":
        return _start_hybrid(plan, z, codes, split)

    split = split.first(plan.copies)
    states = [lda(z[rows], codes[rows]).state(False) for rows in split.train]
    validate, constants = partial(_density_loss, split, split.stack(z)), np.r_[0, plan.smoothing]
    run = Run(_copies(plan, states), validate, z, codes, split.train, plan.schedule, constants)
    return _Started(run, _last_member)


def _last_member(outcome: Outcome[Flow]) -> FlowFit:
    outcome.network = outcome.network.member(-1)
    return FlowFit(outcome, (False, False), divergence_notices(outcome.diverged_at, outcome.step))


def _start_hybrid(plan: _Plan, z: FloatArray, codes: IntArray, folds: InnerSplit) -> _Started:
    recipe = plan.recipe
    start = choose_start(z, codes, plan.size.classes, folds, recipe)
    split = folds.first(plan.copies)
    fits = [*start.fits[: len(split.train) - 1], start.fits[-1]]
    states = [fit.state(start.logistic) for fit in fits]
    held_out = split.stack(z)

    def validate(flow: Flow) -> HeldOutLoss:
        return split.fit_temperature(split.unstack(flow.evaluate(held_out)[0]), plan.smoothing)

    # Where the flow cannot overfit and the data are clearly not LDA's, held-out rows can hardly
    # rank good models. The flow may then lose a little and be kept: it also fits the density, and
    # its smoothed labels keep its LRs moderate where no training row has been.
    trusted = plan.plenty and start.refutes_lda

    def finish(outcome: Outcome[Flow]) -> FlowFit:
        flow, linear = validate(outcome.network), split.restrict(start.validated)
        if trusted:
            wins = flow.loss < (1 + recipe.allowed_loss) * linear.loss
        else:
            wins = split.beats(flow, linear, recipe.flow_errors)
        if outcome.step and wins:
            kept, outcome.network = flow, outcome.network.member(-1)
            outcome.network.scale_evidence(flow.scale)
        else:
            kept = start.validated
            outcome = replace(outcome, network=_at_start(plan, start), step=0)

        notices = divergence_notices(outcome.diverged_at, outcome.step)
        if z.shape[1] == 1:
            qda = _held_out_qda(z, codes, split)
            if all(split.beats(qda, rival, recipe.clear_errors) for rival in (flow, linear)):
                notices.append(_MONOTONE)
        return FlowFit(outcome, (start.logistic, start.tamed), notices, kept.logits)

    schedule = replace(plan.schedule, keep_last=trusted)
    constants = np.r_[plan.entropy_weight, plan.smoothing]
    run = Run(
        _copies(plan, states),
        lambda f: validate(f).loss,
        z,
        codes,
        split.train,
        schedule,
        constants,
    )
    return _Started(run, finish)


def _held_out_qda(z: FloatArray, codes: IntArray, split: InnerSplit) -> HeldOutLoss:
    def logits(train: IntArray, test: IntArray) -> FloatArray:
        return NormalClasses.fit(z[train], codes[train], codes.max() + 1).log_likelihoods(z[test])

    return split.fit_temperature(np.concatenate([logits(*fold) for fold in split.folds]))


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


def _plan(settings: Settings, z: FloatArray, codes: IntArray, rng: np.random.Generator) -> _Plan:
    counts = np.bincount(codes)
    (rows, columns), classes, smallest = z.shape, len(counts), int(counts.min())
    recipe = settings.recipe
    size, copies = recipe.size(rows, columns), recipe.copies(rows, columns)
    couplings = chosen(settings.couplings, recipe.couplings[size]) if columns > 1 else 0
    width = max(chosen(settings.width, recipe.widths[size]), 1)

    gaps = np.abs(z - class_means(z, codes, classes)[codes])
    deviation = np.minimum(np.sqrt((gaps**2).mean(axis=0)), 1.5 * gaps.mean(axis=0))
    bandwidth = recipe.noise * smallest ** (-1 / (columns + 4))
    schedule = Schedule(
        steps=chosen(settings.max_steps, recipe.steps(rows, columns, classes)),
        batch=recipe.batch // 2 if copies > 1 and columns > 1 else recipe.batch,
        learning_rate=chosen(settings.learning_rate, recipe.step_size(columns, width)),
        noise=chosen(settings.noise, bandwidth if settings.objective == "hybrid" else 0.0)
        * deviation,
        balanced=True,
        seed=int(rng.integers(2**31)),
        device=settings.device,
    )
    return _Plan(
        recipe,
        FlowSize(columns, classes, couplings, width),
        schedule,
        copies,
        entropy_weight=recipe.entropy_weight / max(columns, 1) ** 0.5,
        smoothing=recipe.smoothing / (classes * (counts + 2)),
        plenty=smallest >= recipe.plenty * columns**2,
    )
