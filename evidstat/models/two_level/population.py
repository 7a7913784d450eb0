"""A population of sources, and the LR that two items have one source in it.

The normal, kernel and mixture models are all one form. A source has a type k and a noise scale s.
Its mean is normal about one of the type's centres, with covariance B_k. Its replicates are normal
about that mean, with covariance s·W_k.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from evidstat.core.arrays import BoolArray, FloatArray, IntArray, chunks
from evidstat.core.items import Items

_BLOCK_VALUES = 250_000


@dataclass(frozen=True)
class Population:
    """K types of source in p features, each in the basis where W_k is I and B_k is diagonal.

    Attributes
    ----------
    whiten : (K, p, p). ``x @ whiten[k]`` is x in the basis of type k. In a span, each p below and the
        last here is the number of its axes.
    between : (K, p). The diagonal of B_k in that basis.
    centres : (K, centres, p). In that basis too, and all equally likely.
    scales, log_shares : (S,) and (K, S). The noise scales, and the weight of each type and scale.
    fits : How many populations these are, one after the other and with as many types each. They are fits
        from different starts, and a log density or an LLR is the mean of theirs.
    """

    whiten: FloatArray
    between: FloatArray
    centres: FloatArray
    scales: FloatArray = field(default_factory=lambda: np.ones(1))
    log_shares: FloatArray = field(default_factory=lambda: np.zeros((1, 1)))
    fits: int = 1

    @classmethod
    def pooled(cls, fits: Sequence["Population"]) -> "Population":
        """An equal mixture of populations that have the same noise scales."""
        joined = cls.averaged(fits)
        return replace(joined, log_shares=joined.log_shares - np.log(len(fits)), fits=1)

    @classmethod
    def averaged(cls, fits: Sequence["Population"]) -> "Population":
        names = "whiten", "between", "centres", "log_shares"
        joined = {name: np.concatenate([getattr(fit, name) for fit in fits]) for name in names}
        return cls(scales=fits[0].scales, fits=len(fits), **joined)

    def without(self, direction: FloatArray) -> "Population":
        """The same population in one dimension fewer: how far a row lies along `direction` is unknown."""
        rest = np.linalg.qr((direction @ self.whiten)[:, :, None], "complete")[0][:, :, 1:]
        turn, between = diagonalised(rest, self.between[:, None] * np.eye(rest.shape[1]))
        return replace(
            self, whiten=self.whiten @ turn, between=between, centres=self.centres @ turn
        )

    def log_joint(self, items: Items) -> FloatArray:
        """The log density of each item's replicates with each type and scale, (K, items, S)."""
        return self._log_joint(items.means @ self.whiten, self._scatters(items), items.sizes)

    def llrs(self, first: Items, second: Items, a: IntArray, b: IntArray) -> FloatArray:
        """For each pair, the natural log LR that items ``first[a]`` and ``second[b]`` have one source.

        There is a row for each of the `fits`.
        """
        (means1, scatters1, alone1), (means2, scatters2, alone2) = map(self._alone, (first, second))
        together = np.empty((self.fits, len(a)))
        for pairs in self._blocks(len(a)):
            i, j = a[pairs], b[pairs]
            n1, n2 = first.sizes[i], second.sizes[j]
            gaps = means1[:, i] - means2[:, j]
            means = means2[:, j] + gaps * (n1 / (n1 + n2))[:, None]
            apart = np.einsum("kip,kip->ki", gaps, gaps) * (n1 * n2 / (n1 + n2))
            scatters = scatters1[:, i] + scatters2[:, j] + apart
            together[:, pairs] = self._log_density(means, scatters, n1 + n2)
        return together - (alone1[:, a] + alone2[:, b])

    def log_densities(self, rows: FloatArray, members: BoolArray) -> FloatArray:
        """The log density of each set of the rows, (sets, rows), if that set has one source, by each fit."""
        whitened, densities = rows @ self.whiten, []
        squares = (whitened**2).sum(axis=2)
        for block in self._blocks(len(members)):
            chosen, sizes = members[block].astype(float), members[block].sum(axis=1)
            means = chosen @ whitened / sizes[:, None]
            scatters = squares @ chosen.T - sizes * (means**2).sum(axis=2)
            densities.append(self._log_density(means, scatters, sizes))
        return np.hstack(densities)

    def _alone(self, items: Items) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The items' means and scatters in each basis, and the log density of each item."""
        means, scatters = items.means @ self.whiten, self._scatters(items)
        densities = []
        for block in self._blocks(len(items)):
            densities.append(
                self._log_density(means[:, block], scatters[:, block], items.sizes[block])
            )
        return means, scatters, np.hstack(densities)

    def _log_density(self, means: FloatArray, scatters: FloatArray, sizes: IntArray) -> FloatArray:
        joint = self._log_joint(means, scatters, sizes)
        return _log_sum(joint.reshape(self.fits, -1, *joint.shape[1:]), (1, 3))

    def _scatters(self, items: Items) -> FloatArray:
        """``tr(W_k⁻¹ S)`` for the scatter S of each item, (K, items)."""
        squares = []
        for types in chunks(len(self.whiten), items.rows.size):
            whitened = items.residuals @ self.whiten[types]
            squares.append(np.einsum("kip,kip->ik", whitened, whitened))
        return items.totals(np.hstack(squares)).T

    def _log_joint(self, means: FloatArray, scatters: FloatArray, sizes: IntArray) -> FloatArray:
        """`log_joint` from means and scatters, without a power of 2π that cancels in every ratio."""
        types, count, features = self.centres.shape
        found = self.log_shares[:, None] - scatters[:, :, None] / (2 * self.scales)
        for n in np.unique(sizes):
            of_size = slice(None) if sizes.min() == sizes.max() else sizes == n
            precision = 1 / (self.between[:, None] + self.scales[:, None] / n)  # (K, S, p)
            constant = np.log(precision / n).sum(axis=2) / 2 + n * self._log_det[:, None]
            constant -= (n - 1) * features * np.log(self.scales) / 2 + np.log(count)
            # -(y - c)²/2 is expanded, so that one product serves every centre.
            y, pull = means[:, of_size], precision[:, :, None] * self.centres[:, None]
            near = y @ pull.reshape(types, -1, features).mT
            near -= (pull * self.centres[:, None]).sum(axis=3).reshape(types, 1, -1) / 2
            if count > 1:
                near = _log_sum(near.reshape(*y.shape[:2], -1, count), 3)
            found[:, of_size] += constant[:, None] + near - y**2 @ precision.mT / 2
        return found

    @cached_property
    def _log_det(self) -> FloatArray:
        _, features, axes = self.whiten.shape
        if axes < features:  # every type has the same span
            return np.linalg.slogdet(self.whiten.mT @ self.whiten)[1] / 2
        return np.linalg.slogdet(self.whiten)[1]

    def _blocks(self, count: int) -> list[slice]:
        types, centres, features = self.centres.shape
        step = max(_BLOCK_VALUES // (types * max(centres * len(self.scales), features)), 64)
        return [slice(start, start + step) for start in range(0, count, step)]


def diagonalised(whiten: FloatArray, between: FloatArray) -> tuple[FloatArray, FloatArray]:
    """A whitening of W, turned until B is diagonal too, and that diagonal with no value below 0."""
    values, vectors = np.linalg.eigh(whiten.mT @ between @ whiten)
    return whiten @ vectors, np.maximum(values, 0)


def _log_sum(logs: FloatArray, axes: int | tuple[int, ...]) -> FloatArray:
    """``ln Σ exp``, which overwrites `logs`. Terms are floored, since an underflow is very slow."""
    top = logs.max(axis=axes, keepdims=True)
    logs -= top
    np.exp(np.maximum(logs, -60, out=logs), out=logs)
    return np.log(logs.sum(axis=axes)) + top.squeeze(axes)
