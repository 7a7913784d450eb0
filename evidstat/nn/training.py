"""The training loop that CDA and COPOC share."""

import copy
import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.nn.ensemble import Ensemble, as_device

Network = TypeVar("Network", bound=Ensemble)
Loss = Callable[[Network, Tensor, Tensor, Tensor], Tensor]

_WARM_UP_STEPS = 20
_LARGEST_NORM = 5.0  # of the gradient
_PATIENCE = 4
_LEAST_STEPS = 200
_LEAST_GAIN = 0.003
_AVERAGING = 4  # the average looks back over about the last quarter of the steps


@dataclass(frozen=True)
class Schedule:
    """How to train. `noise` is the deviation of the noise added to each input column.

    With `keep_last`, held-out rows are only watched: they neither stop training nor pick a step.
    """

    steps: int
    batch: int
    learning_rate: float
    noise: FloatArray
    balanced: bool
    seed: int
    device: str
    keep_last: bool = False


@dataclass
class Outcome(Generic[Network]):
    """The averaged network at the best check, and (step, training loss, held-out loss) at each."""

    network: Network
    step: int = 0
    history: list[tuple[int, float, float]] = field(default_factory=list)
    diverged_at: int | None = None


@dataclass(frozen=True)
class Run(Generic[Network]):
    """A network to train. Each member has its own rows of `x`, and the loss gets the run's `constants`."""

    network: Network
    held_out_loss: Callable[[Network], float]
    x: FloatArray
    codes: IntArray
    member_rows: Sequence[IntArray]
    schedule: Schedule
    constants: FloatArray = field(default_factory=lambda: np.empty(0))

    @property
    def kind(self) -> Hashable:
        """Runs of one kind can train in one pass."""
        shapes = tuple(tensor.shape for tensor in self.network.state_dict().values())
        return shapes, self.schedule.batch, self.schedule.learning_rate, self.schedule.device


def train(runs: Sequence[Run[Network]], loss: Loss[Network]) -> list[Outcome[Network]]:
    """Train each member by Adam, and stop each run when its held-out loss stops falling.

    `loss` gives each member's, from its rows, their classes and its constants. Runs of one kind share
    their passes and nothing else, so each ends as it would alone, but for rounding. What is checked and
    returned is a running average of the weights, which varies far less between seeds than the weights do.
    No global random state or thread setting is read or changed.
    """
    watches, by_kind = list(map(_Watch, runs)), dict[Hashable, list[_Watch[Network]]]()
    for watch in watches:
        by_kind.setdefault(watch.run.kind, []).append(watch)
    for alike in by_kind.values():
        _train_alike(alike, loss)
    return [watch.outcome for watch in watches]


def _train_alike(watches: Sequence["_Watch[Network]"], loss: Loss[Network]) -> None:
    runs, count = [watch.run for watch in watches], len(watches)
    schedule, members = runs[0].schedule, len(runs[0].member_rows)
    device = as_device(schedule.device)
    network = runs[0].network.joined([run.network for run in runs]).to(device)
    average = copy.deepcopy(network).requires_grad_(False)
    weights: list[Tensor] = list(network.parameters())
    averaged: list[Tensor] = list(average.parameters())
    optimiser, batches = _Adam(weights), [_Batches(run, weights[0]) for run in runs]
    constants = torch.tensor(np.repeat([run.constants for run in runs], members, axis=0))
    constants = constants.to(weights[0])
    for step in range(1, max(run.schedule.steps for run in runs) + 1):
        x, codes = map(torch.cat, zip(*(batch.draw() for batch in batches), strict=True))
        with torch.enable_grad():
            values = loss(network, x, codes, constants).view(count, members).mean(dim=1)
            gradients = torch.autograd.grad(values.sum(), weights, materialize_grads=True)
        norms = torch.cat([grad.reshape(count, -1) for grad in gradients], dim=1).norm(dim=1)
        clips = (_LARGEST_NORM / (norms + 1e-12)).clamp(max=1).repeat_interleave(members)
        if not (norms <= _LARGEST_NORM).all():
            gradients = tuple(grad * clips.view(-1, *[1] * (grad.ndim - 1)) for grad in gradients)
        rate = schedule.learning_rate * min(step / _WARM_UP_STEPS, 1.0)
        optimiser.step([grad.contiguous() for grad in gradients], rate)
        for mean, weight in zip(averaged, weights, strict=True):
            mean.lerp_(weight.detach(), min(_AVERAGING / step, 1.0))
        for place, (watch, value, norm) in enumerate(
            zip(watches, values.tolist(), norms.tolist(), strict=True)
        ):
            if watch.is_due(step, value, norm):
                watch.check(step, average.part(slice(place * members, (place + 1) * members)))
        if all(watch.has_ended for watch in watches):
            break


class _Watch(Generic[Network]):
    """One run's losses, its best network so far, and whether it has ended."""

    def __init__(self, run: Run[Network]) -> None:
        start = run.network.part(slice(None)).to(as_device(run.schedule.device))
        self.run, self.best = run, run.held_out_loss(start)
        self.outcome = Outcome(start, history=[(0, math.nan, self.best)])
        self.last_check, self.total, self.stale = 0, 0.0, 0
        self.has_ended = not run.schedule.steps

    def is_due(self, step: int, loss: float, norm: float) -> bool:
        """Take a step's loss and the norm of its gradient, and say whether to check held-out rows now."""
        self.total += loss
        if not (self.has_ended or math.isfinite(self.total + norm)):
            self.outcome.diverged_at, self.has_ended = step, True
        schedule = self.run.schedule
        growth = 2.0 if schedule.keep_last else 1.25  # checks that decide nothing can be sparse
        next_check = min(max(self.last_check * growth, self.last_check + 20), schedule.steps)
        return step >= next_check and not self.has_ended

    def check(self, step: int, network: Network) -> None:
        held_out, schedule = self.run.held_out_loss(network), self.run.schedule
        self.outcome.history.append((step, self.total / (step - self.last_check), held_out))
        self.stale = 0 if held_out < self.best - _LEAST_GAIN * abs(self.best) else self.stale + 1
        self.last_check, self.total = step, 0.0
        if held_out < self.best or (schedule.keep_last and math.isfinite(held_out)):
            self.best, self.outcome.step, self.outcome.network = held_out, step, network
        is_stale = self.stale >= _PATIENCE and step >= _LEAST_STEPS and not schedule.keep_last
        self.has_ended = is_stale or step == schedule.steps


class _Adam:
    """Adam through torch's function. Its class imports the compiler, which takes longer than a small fit."""

    def __init__(self, weights: list[Tensor]) -> None:
        self.weights = weights
        self.means = [torch.zeros_like(weight) for weight in weights]
        self.squares = [torch.zeros_like(weight) for weight in weights]
        self.steps = [weight.new_zeros((), dtype=torch.float32) for weight in weights]

    def step(self, gradients: list[Tensor], learning_rate: float) -> None:
        with torch.no_grad():
            adam(
                self.weights,
                gradients,
                self.means,
                self.squares,
                [],
                self.steps,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.99,
                lr=learning_rate,
                weight_decay=0.0,
                eps=1e-8,
                maximize=False,
            )


class _Batches:
    """Noisy batches, (members, batch, columns), each member's drawn from its own rows."""

    def __init__(self, run: Run, like: Tensor) -> None:
        codes, member_rows, schedule = run.codes, run.member_rows, run.schedule
        self.x, self.codes, self.schedule, self.like = run.x, codes, schedule, like
        self.rng = np.random.default_rng(schedule.seed)
        strata = codes if schedule.balanced else np.zeros_like(codes)
        self.rows = np.concatenate([r[np.argsort(strata[r], kind="stable")] for r in member_rows])
        self.sizes = np.array([np.bincount(strata[rows]) for rows in member_rows])
        self.starts = np.cumsum(self.sizes).reshape(self.sizes.shape) - self.sizes

    def draw(self) -> tuple[Tensor, Tensor]:
        strata = self.sizes.shape[1]
        stratum = (np.arange(self.schedule.batch) + self.rng.integers(strata)) % strata
        offset = self.rng.random((len(self.sizes), len(stratum))) * self.sizes[:, stratum]
        rows = self.rows[self.starts[:, stratum] + offset.astype(np.intp)]
        x = self.x[rows].astype(np.float32)
        x += self.schedule.noise * self.rng.standard_normal(x.shape, dtype=np.float32)
        codes = torch.from_numpy(self.codes[rows])
        return torch.from_numpy(x).to(self.like), codes.to(self.like.device)
