"""The unimodal output layer of Dey, Merugu and Kaveri (2023), and a network that ends in it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError, listed, quoted
from evidstat.nn.ensemble import MLP, Ensemble, in_batches

Function = Callable[[Tensor], Tensor]


def _negative_abs(r: Tensor) -> Tensor:
    return -r.abs()


def _negative_square(r: Tensor) -> Tensor:
    return -r * r


PHI: dict[str, Function] = {"abs": torch.abs, "softplus": nn.functional.softplus}
PSI: dict[str, Function] = {"negative_abs": _negative_abs, "negative_square": _negative_square}


class COPOCLayer(nn.Module):
    """From K raw outputs η to K logits whose softmax is unimodal, over the last axis.

    ``r₁ = η₁``, ``r_k = r_{k-1} + φ(η_k)``, and the logits are ``ψ(r_k)``.

    Do not start the layer before this one at zero: ``|x|`` has no gradient there.

    Parameters
    ----------
    phi : {"abs", "softplus"} or function, default "abs"
        A function must never be negative.
    psi : {"negative_abs", "negative_square"} or function, default "negative_abs"
        A function must be even, and fall with ``|r|``.

    Examples
    --------
    >>> COPOCLayer()(torch.tensor([-1.5, 1, -0.25, 2, 0.5])).tolist()
    [-1.5, -0.5, -0.25, -1.75, -2.25]
    """

    def __init__(self, phi: str | Function = "abs", psi: str | Function = "negative_abs") -> None:
        super().__init__()
        self.phi, self.psi = _known(phi, PHI, "phi"), _known(psi, PSI, "psi")
        probe = torch.linspace(0, 8, 33)
        with torch.no_grad():
            if (_function(self.phi, PHI)(torch.cat([-probe, probe])) < 0).any():
                raise InputError("phi must never be negative, or the output is not unimodal.")
            right, left = (_function(self.psi, PSI)(side) for side in (probe, -probe))
            if not torch.allclose(left, right) or (right.diff() > 0).any():
                raise InputError(
                    "psi must be even and fall with |r|, or the output is not unimodal."
                )

    def forward(self, eta: Tensor) -> Tensor:
        """The unimodal logits.

        Parameters
        ----------
        eta : Tensor, (..., K)
            A network's raw outputs.
        """
        steps = torch.cat([eta[..., :1], _function(self.phi, PHI)(eta[..., 1:])], dim=-1)
        return _function(self.psi, PSI)(steps.cumsum(dim=-1))

    def extra_repr(self) -> str:
        return f"phi={self.phi!r}, psi={self.psi!r}"


@dataclass(frozen=True)
class OrdinalSize:
    """The shape of an ordinal network."""

    columns: int
    levels: int
    width: int


class OrdinalNetwork(Ensemble):
    """A linear model plus a perceptron, ending in a COPOC layer or, without one, a plain softmax."""

    def __init__(
        self, size: OrdinalSize, head: COPOCLayer | None, members: int = 1, seed: int = 0
    ) -> None:
        super().__init__()
        self.size, self.head = size, head
        generator = torch.Generator().manual_seed(seed)
        self.linear = MLP(members, (size.columns, size.levels), generator)
        layers = size.columns, size.width, size.width, size.levels
        self.hidden = MLP(members, layers, generator, gain=0.1)

    def start_at(self, shares: FloatArray, slopes: FloatArray) -> None:
        """Start near the levels' shares, with the mode where the data have it.

        As in proportional odds, the mode moves with one linear score. `slopes` are each member's, in levels.
        """
        bias = torch.tensor(np.log(shares), dtype=torch.float32)
        if self.head is not None:
            step = _function(self.head.phi, PHI)(torch.ones(1)).item()
            bias = torch.ones_like(bias)
            bias[0] = -step * float(shares @ np.arange(len(shares)))
            self.linear.weights[0].data[:, :, 0] = torch.tensor(-step * slopes)
        self.linear.biases[0].data += bias

    def forward(self, x: Tensor) -> Tensor:
        """Log-probabilities of the levels."""
        eta = self.linear(x) + self.hidden(x)
        return (eta if self.head is None else self.head(eta)).log_softmax(dim=-1)

    def loss(self, x: Tensor, codes: Tensor, constants: Tensor) -> Tensor:
        """Each member's cross-entropy."""
        return -self(x).gather(-1, codes[..., None]).mean(dim=(1, 2))

    def evaluate(self, x: FloatArray) -> FloatArray:
        """Log-probabilities for rows (members, rows, columns)."""
        return self(torch.tensor(x).to(self.linear.biases[0])).cpu().double().numpy()

    def push(self, x: FloatArray) -> FloatArray:
        """`forward` for a single member, on arrays."""
        return torch.cat([self(batch) for batch in in_batches(x)], dim=1)[0].numpy()


def _known(choice: str | Function, table: Mapping[str, Function], what: str) -> str | Function:
    if callable(choice):
        return choice
    name = str(choice).replace(" ", "_").replace("-", "_")
    if name not in table:
        raise InputError(f"{what} is {listed(table)} or a function; found {quoted(choice)}.")
    return name


def _function(choice: str | Function, table: Mapping[str, Function]) -> Function:
    return table[choice] if isinstance(choice, str) else choice
