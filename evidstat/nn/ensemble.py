"""Ensembles: independent copies of a network, its members, that train in one pass.

A small network's time goes on overhead, so its cross-validation copies come almost free. Every
parameter and buffer has the member axis first, and inputs are (members, rows, features).
"""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor, nn

from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError, quoted


class Ensemble(nn.Module):
    """A module whose parameters and buffers all have a leading member axis."""

    def member(self, index: int) -> Self:
        """One member alone, in double precision on the CPU."""
        single = copy.deepcopy(self)
        for tensor in (*single.parameters(), *single.buffers()):
            tensor.data = tensor.data[[index]].cpu().double()
        return single.requires_grad_(False)

    def part(self, members: slice) -> Self:
        """A copy of some members, which is not trained."""
        some = copy.deepcopy(self)
        for tensor in (*some.parameters(), *some.buffers()):
            tensor.data = tensor.data[members].clone()
        return some.requires_grad_(False)

    def joined(self, ensembles: Sequence[Self]) -> Self:
        """One like this, with the members of all those."""
        whole = copy.deepcopy(self)
        for tensor, *parts in zip(
            *((*e.parameters(), *e.buffers()) for e in (whole, *ensembles)), strict=True
        ):
            tensor.data = torch.cat([part.data for part in parts])
        return whole

    def arrays(self) -> dict[str, FloatArray]:
        """The first member's numbers, by name."""
        return {name: tensor[0].numpy() for name, tensor in self.state_dict().items()}

    def with_arrays(self, arrays: Mapping[str, FloatArray]) -> Self:
        """A single member that holds `arrays`, which must match in names and shapes."""
        single = self.member(0)
        shapes = {name: array.shape for name, array in single.arrays().items()}
        if shapes != {name: array.shape for name, array in arrays.items()}:
            raise InputError("the network's weights do not match its size")
        single.load_state_dict({name: torch.tensor(a)[None] for name, a in arrays.items()})
        return single


class MLP(nn.Module):
    """A perceptron for each member. With `gain` 0 its output starts at zero."""

    def __init__(
        self, members: int, sizes: Sequence[int], generator: torch.Generator, gain: float = 0.0
    ) -> None:
        super().__init__()
        self.weights, self.biases = nn.ParameterList(), nn.ParameterList()
        for layer, (inputs, outputs) in enumerate(pairwise(sizes), start=2):
            bound = (gain if layer == len(sizes) else 1.0) / max(inputs, 1) ** 0.5
            for store, rows in ((self.weights, inputs), (self.biases, 1)):
                draw = torch.rand(rows, outputs, generator=generator, dtype=torch.float32)
                store.append(nn.Parameter((bound * (2 * draw - 1)).repeat(members, 1, 1)))

    def forward(self, x: Tensor) -> Tensor:
        layers = zip(self.biases.parameters(), self.weights.parameters(), strict=True)
        for layer, (bias, weight) in enumerate(layers):
            x = torch.baddbmm(bias, x.relu_() if layer else x, weight)
        return x


def as_device(name: str) -> torch.device:
    """A device that this installation of torch can use."""
    try:
        torch.ones(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"Device {quoted(name)} cannot be used ({reason}). Try 'cpu'.") from None
    return torch.device(name)


@contextmanager
def one_thread() -> Iterator[None]:
    """Hold torch and numpy to one thread for the block, and then put their settings back."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(before)


def in_batches(x: FloatArray, rows: int = 8192) -> list[Tensor]:
    """Rows as double-precision batches for a single member."""
    return list(torch.tensor(np.ascontiguousarray(x), dtype=torch.float64)[None].split(rows, dim=1))
