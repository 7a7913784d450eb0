"""The training loop that CDA and COPOC share."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import get_total_norm
from torch.optim.adam import adam

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.nn.ensemble import Ensemble, as_device

Network = TypeVar("Network", bound=Ensemble)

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


def train(
    network: Network,
    loss: Callable[[Network, Tensor, Tensor], Tensor],
    held_out_loss: Callable[[Network], float],
    x: FloatArray,
    codes: IntArray,
    member_rows: Sequence[IntArray],
    schedule: Schedule,
) -> Outcome[Network]:
    """Train each member on its own rows by Adam, and stop when the held-out loss stops falling.

    What is checked and returned is a running average of the weights, which varies far less between
    seeds than the weights do. No global random state or thread setting is read or changed.
    """
    device = as_device(schedule.device)
    network = network.to(device)
    average = copy.deepcopy(network).requires_grad_(False)
    weights: list[Tensor] = list(network.parameters())
    averaged: list[Tensor] = list(average.parameters())
    optimiser = _Adam(weights)
    batches = _Batches(x, codes, member_rows, schedule, device)
    best = held_out_loss(average)
    outcome = Outcome(copy.deepcopy(average), history=[(0, math.nan, best)])
    last_check, total, stale = 0, 0.0, 0
    growth = 2.0 if schedule.keep_last else 1.25  # checks that decide nothing can be sparse
    for step in range(1, schedule.steps + 1):
        with torch.enable_grad():
            value = loss(network, *batches.draw())
            gradients = torch.autograd.grad(value, weights, materialize_grads=True)
        total, norm = total + value.item(), get_total_norm(gradients).item()
        if not math.isfinite(total + norm):
            outcome.diverged_at = step
            break
        clip = min(_LARGEST_NORM / (norm + 1e-12), 1.0)
        clipped = [(grad if clip == 1 else clip * grad).contiguous() for grad in gradients]
        optimiser.step(clipped, schedule.learning_rate * min(step / _WARM_UP_STEPS, 1.0))
        for mean, weight in zip(averaged, weights, strict=True):
            mean.lerp_(weight.detach(), min(_AVERAGING / step, 1.0))
        if step >= max(last_check * growth, last_check + 20) or step == schedule.steps:
            held_out = held_out_loss(average)
            outcome.history.append((step, total / (step - last_check), held_out))
            stale = 0 if held_out < best - _LEAST_GAIN * abs(best) else stale + 1
            last_check, total = step, 0.0
            if held_out < best or (schedule.keep_last and math.isfinite(held_out)):
                best, outcome.step, outcome.network = held_out, step, copy.deepcopy(average)
            if stale >= _PATIENCE and step >= _LEAST_STEPS and not schedule.keep_last:
                break
    return outcome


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

    def __init__(
        self,
        x: FloatArray,
        codes: IntArray,
        member_rows: Sequence[IntArray],
        schedule: Schedule,
        device: torch.device,
    ) -> None:
        self.x, self.codes, self.schedule, self.device = x, codes, schedule, device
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
        return torch.from_numpy(x).to(self.device), codes.to(self.device)
