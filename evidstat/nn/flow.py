"""CDA's invertible map from scores to a space where class i is N(mᵢ, I)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Transform
from zuko.transforms import (
    CouplingTransform,
    DependentTransform,
    IdentityTransform,
    MonotonicAffineTransform,
    MonotonicRQSTransform,
)

from evidstat.core.arrays import BoolArray, FloatArray
from evidstat.nn.ensemble import MLP, Ensemble, in_batches

# Saved models depend on these, so none is left to zuko's defaults, which have changed before.
_BINS = 8
_SPLINE_BOUND = 5.0
_LEAST_SPLINE_SLOPE = 1e-3
_LEAST_SLOPE = 0.05

_MOST_BENT_COLUMNS = 6  # past this the couplings do the spline's work, at less cost


@dataclass(frozen=True)
class FlowSize:
    """The shape of a flow. With one column there is nothing to couple."""

    columns: int
    classes: int
    couplings: int
    width: int


class _SharedSpline(MonotonicRQSTransform):
    """A spline whose knots, (members, 1, columns, knots), are the same for every row."""

    def bin(self, k: Tensor) -> tuple[Tensor, ...]:
        """As zuko's, without broadcasting: for that, torch imports sympy, which outlasts a small fit."""
        knots = torch.stack([self.horizontal, self.vertical, self.derivatives])[:, :, 0].mT
        left = (k % self.bins).expand(3, *k.shape)
        (x0, y0, d0), (x1, y1, d1) = knots.gather(2, left), knots.gather(2, left + 1)
        return (k >= 0) & (k < self.bins), x0, x1, y0, y1, d0, d1, (y1 - y0) / (x1 - x0)


class Flow(Ensemble):
    """Fence and tame the tails, bend each column, whiten, couple, and mix.

    Every trained layer starts as the identity, so the flow starts as its buffers say: a linear
    model, such as LDA.
    """

    fence: Tensor  # (3, d): a low and a high end, and the knee of an asinh beyond them
    taming: Tensor  # (3, d): the centre, knee and unit of knee·asinh((x - centre)/knee)/unit
    whiten: Tensor
    shift: Tensor

    def __init__(self, size: FlowSize, members: int = 1, seed: int = 0) -> None:
        super().__init__()
        self.size = size
        d = size.columns
        zeros = partial(torch.zeros, members, dtype=torch.float32)
        generator = torch.Generator().manual_seed(seed)
        for name, rows in (("fence", 3), ("taming", 3), ("whiten", d), ("shift", 1)):
            self.register_buffer(name, zeros(rows, d))
        bent = d if d <= _MOST_BENT_COLUMNS else 0
        self.spline = nn.Parameter(zeros(1, bent, 3 * _BINS - 1))
        self.masks = _masks(size)
        self.couplings = nn.ModuleList()
        for mask in self.masks:
            layers = int(mask.sum()), size.width, size.width, 2 * int((~mask).sum())
            self.couplings.append(MLP(members, layers, generator))
        self.mix = nn.Parameter(zeros(d, d))
        self.offset = nn.Parameter(zeros(1, d))
        self.means = nn.Parameter(zeros(size.classes, d))

    def start_at(self, starts: Sequence[dict[str, FloatArray]]) -> None:
        """Give each member its fence, taming, whiten, shift and means."""
        for name in starts[0]:
            tensor = getattr(self, name)
            # Fused Adam pairs weights with gradients by their place in memory.
            values = np.ascontiguousarray([start[name] for start in starts])
            tensor.data = torch.tensor(values, dtype=tensor.dtype)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The image u of x, and the log of the absolute Jacobian determinant."""
        inside, beyond, reach = self._fenced(x)
        centre, knee, unit = self.taming.split(1, dim=1)
        x = (inside + torch.asinh(beyond) * reach - centre) / knee
        log_det = -((torch.log1p(beyond * beyond) + torch.log1p(x * x)) / 2 + unit.log()).sum(-1)
        x, bend = self._spline().call_and_ladj(torch.asinh(x) * (knee / unit))
        x = x @ self.whiten + self.shift
        log_det = log_det + bend.sum(dim=-1)
        for layer in self._couplings():
            x, change = layer.call_and_ladj(x)
            log_det = log_det + change
        mix = self._mix()
        linear = torch.linalg.slogdet(self.whiten @ mix).logabsdet
        return x @ mix + self.offset, log_det + linear[:, None]

    def inverse(self, u: Tensor) -> Tensor:
        """The x whose image is u."""
        x = torch.linalg.solve(self._mix(), u - self.offset, left=False)
        for layer in reversed(self._couplings()):
            x = layer.inv(x)
        x = self._spline().inv(torch.linalg.solve(self.whiten, x - self.shift, left=False))
        centre, knee, unit = self.taming.split(1, dim=1)
        inside, beyond, reach = self._fenced(torch.sinh(x * (unit / knee)) * knee + centre)
        return inside + torch.sinh(beyond) * reach

    def logits(self, u: Tensor) -> Tensor:
        """The class log-likelihoods of u, less the term that all classes share."""
        return u @ self.means.mT - (self.means**2).sum(dim=-1)[:, None] / 2

    def loss(self, x: Tensor, codes: Tensor, constants: Tensor) -> Tensor:
        """Each member's negative log-likelihood a column, plus a weight times its cross-entropy.

        Its `constants` are that weight, and then the share that every label gives to each class.
        """
        u, log_det = self(x)
        logits = self.logits(u).mT  # classes before rows: torch reduces a short last axis slowly
        true_logit = logits.gather(1, codes[:, None])[:, 0]
        nll = ((u * u).sum(dim=-1) / 2 - true_logit - log_det).mean(dim=1) / self.size.columns
        weight, smoothing = constants[:, 0], constants[:, None, 1:]
        smoothed = (smoothing @ logits)[:, 0] + (1 - smoothing.sum(dim=2)) * true_logit
        return nll + weight * (logits.logsumexp(dim=1) - smoothed).mean(dim=1)

    def push(self, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        """`forward` for a single member, on arrays."""
        images, log_dets = zip(*map(self, in_batches(x)), strict=True)
        return torch.cat(images, dim=1)[0].numpy(), torch.cat(log_dets, dim=1)[0].numpy()

    def pull(self, u: FloatArray) -> FloatArray:
        """`inverse` for a single member, on arrays."""
        return torch.cat([self.inverse(batch) for batch in in_batches(u)], dim=1)[0].numpy()

    def near_fence(self, x: FloatArray, knees: float) -> BoolArray:
        """Which rows are within so many knees of a single member's fence."""
        return (self._fenced(torch.from_numpy(x))[1][0].abs() <= knees).all(dim=-1).numpy()

    def evaluate(self, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        """For rows (members, rows, d): the logits, and the log-density term that they leave out."""
        u, log_det = self(torch.tensor(x).to(self.means))
        shared = log_det - (u * u).sum(dim=-1) / 2
        return self.logits(u).cpu().double().numpy(), shared.cpu().double().numpy()

    def scale_evidence(self, factor: float) -> None:
        """Multiply a single member's evidence by `factor`, and leave its residual as it is."""
        means = self.means[0]
        gaps = means - means.mean(dim=0)
        identity = torch.eye(self.size.columns).to(means)
        stretch = identity + (factor**0.5 - 1) * torch.linalg.pinv(gaps, rtol=1e-9) @ gaps
        self.mix.data = self._mix() @ stretch - identity
        self.offset.data, self.means.data = self.offset @ stretch, self.means @ stretch

    def _fenced(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The nearest point within the fence, how many knees away x is, and the knee."""
        low, high, knee = self.fence.split(1, dim=1)
        inside = x.clamp(low, high)
        return inside, (x - inside) / knee, knee

    def _spline(self) -> _SharedSpline | IdentityTransform:
        if not self.spline.numel():
            return IdentityTransform()
        widths, heights, slopes = self.spline.split([_BINS, _BINS, _BINS - 1], dim=-1)
        return _SharedSpline(widths, heights, slopes, _SPLINE_BOUND, _LEAST_SPLINE_SLOPE)

    def _mix(self) -> Tensor:
        return self.mix + torch.eye(self.size.columns).to(self.mix)

    def _couplings(self) -> list[CouplingTransform]:
        return [
            CouplingTransform(partial(_affine, network), mask.to(self.mix.device))
            for network, mask in zip(self.couplings, self.masks, strict=True)
        ]


def _affine(network: nn.Module, given: Tensor) -> Transform:
    shift, scale = network(given).chunk(2, dim=-1)
    return DependentTransform(MonotonicAffineTransform(shift, scale, slope=_LEAST_SLOPE), 1)


def _masks(size: FlowSize) -> list[Tensor]:
    """Which columns each coupling reads. The discriminant axes come first, and change last."""
    column = torch.arange(size.columns)
    leading, even = column < min(size.classes - 1, size.columns // 2), column % 2 == 0
    cycle = (~leading, leading, ~even, even)
    return [cycle[layer % 4] for layer in reversed(range(size.couplings))]
