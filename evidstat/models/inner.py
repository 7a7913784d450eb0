"""Held-out rows inside a model's own training data, for stopping and for choosing."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import minimize_scalar

from evidstat.core.arrays import FloatArray, IntArray, log_softmax
from evidstat.core.folds import inner_folds, trains_every_class
from evidstat.core.notices import Notice, note
from evidstat.core.sources import Sources, covariance_of_sum

HISTORY = ["step", "train_loss", "held_out_loss"]

_FOLDS = 5
_PLENTY = 40_000
_HELD_OUT_ROWS = 10_000
_ENOUGH_HELD_OUT_ROWS = 2000
_MOST_INNER_ROWS = 8000
_LOG_SCALE_SPREAD = 0.2


@dataclass(frozen=True)
class HeldOutLoss:
    """The best scale (inverse temperature) of held-out logits, and their loss with it in nats."""

    scale: float
    loss: float
    losses: FloatArray
    logits: FloatArray  # as scaled


@dataclass(frozen=True)
class InnerSplit:
    """Rows for several copies of a model. Copy k trains on `train[k]` and is validated on `test[k]`.

    The last copy is the one to keep. It trains on every row, unless rows are so many that a small
    share can be spared.
    """

    train: list[IntArray]
    test: list[IntArray]
    codes: IntArray  # of the held-out rows, in order
    balanced: bool
    sources: Sources | None = None  # of all the rows

    @property
    def folds(self) -> list[tuple[IntArray, IntArray]]:
        """The rows to train on and to test, for each copy that is validated."""
        return list(zip(self.train, self.test, strict=False))

    @cached_property
    def weights(self) -> FloatArray:
        """The weight of each held-out row. They sum to one."""
        weights = 1 / np.bincount(self.codes)[self.codes] if self.balanced else 1 + 0.0 * self.codes
        return weights / weights.sum()

    def first(self, count: int) -> "InnerSplit":
        """The first copies and the last, with more if those would test only some of the classes."""
        ends = np.cumsum([len(rows) for rows in self.test])
        classes = len(np.unique(self.codes))
        while count < len(ends) and len(np.unique(self.codes[: ends[count - 1]])) < classes:
            count += 1
        if count >= len(ends):
            return self
        train = [*self.train[:count], self.train[-1]]
        return replace(
            self, train=train, test=self.test[:count], codes=self.codes[: ends[count - 1]]
        )

    def folds_of(self, rows: int) -> int:
        """How many of the first copies test so many rows."""
        return int(np.searchsorted(np.cumsum([len(test) for test in self.test]), rows)) + 1

    def enough(self) -> "InnerSplit":
        """As many of the first copies as give a precise loss."""
        return self.first(-(-_ENOUGH_HELD_OUT_ROWS // len(self.test[0])))

    def stack(self, x: FloatArray) -> FloatArray:
        """Each copy's held-out rows of `x`, padded to one length: (copies, rows, columns)."""
        padded = np.zeros((len(self.train), max(map(len, self.test)), x.shape[1]))
        for block, rows in zip(padded, self.test, strict=False):
            block[: len(rows)] = x[rows]
        return padded

    def unstack(self, values: FloatArray) -> FloatArray:
        """Results for the rows of `stack`, without the padding and in the order of `codes`."""
        return np.concatenate([v[: len(rows)] for v, rows in zip(values, self.test, strict=False)])

    def error(self, values: FloatArray) -> float:
        """The standard error of the weighted mean of a value for each held-out row.

        Rows that share a source count together, unless that would make the error smaller.
        """
        terms = (self.weights * (values - self.weights @ values))[:, None]
        groupings = (None, self._held_out_sources)
        return max(covariance_of_sum(terms, grouping).item() for grouping in groupings) ** 0.5

    @cached_property
    def _held_out_sources(self) -> Sources | None:
        return self.sources[np.concatenate(self.test)] if self.sources else None

    def loss(self, logits: FloatArray) -> HeldOutLoss:
        """The loss of held-out logits as they are."""
        losses = -log_softmax(logits)[np.arange(len(logits)), self.codes]
        return HeldOutLoss(1.0, float(self.weights @ losses), losses, logits)

    def fit_temperature(
        self, logits: FloatArray, smoothing: FloatArray | None = None
    ) -> HeldOutLoss:
        """The best scale for held-out logits, found with labels smoothed as in training.

        A Student prior on its log keeps the scale near 1 where the rows say little, and finite
        where the classes are separated.
        """
        if not np.isfinite(logits).all():
            return HeldOutLoss(1.0, np.inf, np.zeros(len(logits)), np.zeros_like(logits))
        gaps = np.ascontiguousarray((logits - logits.max(axis=1, keepdims=True)).T)
        true_class = gaps[self.codes, np.arange(len(logits))]
        smoothed = self.weights @ (
            true_class if smoothing is None else true_class + smoothing @ (gaps - true_class)
        )
        one_row = self.weights @ self.weights

        def normaliser(log_scale: float) -> FloatArray:
            return np.log(np.exp(np.exp(log_scale) * gaps).sum(axis=0))

        def prior(log_scale: float) -> float:
            return 2 * one_row * np.log1p((log_scale / _LOG_SCALE_SPREAD) ** 2 / 3)

        best = minimize_scalar(
            lambda s: self.weights @ normaliser(s) - np.exp(s) * smoothed + prior(s),
            bounds=(-14, 3),
            method="bounded",
            options={"xatol": 2e-3},
        ).x
        losses = normaliser(best) - np.exp(best) * true_class
        scale, loss = float(np.exp(best)), float(self.weights @ losses + prior(best))
        return HeldOutLoss(scale, loss, losses, scale * logits)

    def restrict(self, whole: HeldOutLoss) -> HeldOutLoss:
        """A loss that was found on more folds, cut down to these."""
        if len(whole.losses) == len(self.codes):
            return whole
        losses = whole.losses[: len(self.codes)]
        return HeldOutLoss(
            whole.scale, float(self.weights @ losses), losses, whole.logits[: len(losses)]
        )

    def beats(self, one: HeldOutLoss, other: HeldOutLoss, errors: float) -> bool:
        """Whether `one` has the lower loss by so many standard errors of the difference."""
        return other.loss - one.loss > errors * self.error(other.losses - one.losses)


def inner_split(codes: IntArray, sources: Sources | None, balanced: bool) -> InnerSplit | None:
    """Hold out each fifth in turn, by source where that leaves every class to train on.

    With `balanced`, every class weighs the same, and the result is None where a class has too few
    rows to spare any. The split ignores the model's seed, so that seeds agree on what it decides.
    """
    rng = np.random.default_rng(0)
    spare = len(codes) > _PLENTY and np.bincount(codes).min() > _PLENTY / 10
    for grouping in [sources, None] if sources else [None]:
        folds = inner_folds(codes, grouping, 12 if spare else _FOLDS, rng)
        if len(folds) > 1 and trains_every_class(folds, codes):
            break
    else:
        if balanced or len(folds) < 2:
            return None
    tests = [fold.test for fold in folds]
    trains = [*(fold.train for fold in folds), np.arange(len(codes))]
    if spare and len(folds) == 12 and len(np.unique(codes[tests[0]])) == codes.max() + 1:
        tests, trains = tests[:1], trains[:1]
    if balanced:
        tests = [thinned(rows, codes, _HELD_OUT_ROWS // len(tests), rng) for rows in tests]
    return InnerSplit(trains, tests, codes[np.concatenate(tests)], balanced, sources)


def divergence_notices(diverged_at: int | None, kept: int) -> list[Notice]:
    """What to say of a fit whose loss stopped being finite."""
    if diverged_at is None:
        return []
    text = (
        f"Training diverged at step {diverged_at}, so the last good state, step {kept}, was kept. "
        "Try a lower learning_rate."
    )
    return [note("training-diverged", text)]


def fewer_rows(rows: IntArray, codes: IntArray, most: int = _MOST_INNER_ROWS) -> IntArray:
    """`thinned` with a fixed seed; by default, to as many as a copy that only validates needs."""
    return thinned(rows, codes, most, np.random.default_rng(0))


def thinned(rows: IntArray, codes: IntArray, most: int, rng: np.random.Generator) -> IntArray:
    """About `most` of the rows at the most, giving up those of the largest classes first."""
    if len(rows) <= most:
        return rows
    counts = np.bincount(codes[rows])
    ordered = np.sort(counts)
    caps = (most - (np.cumsum(ordered) - ordered)) / np.arange(len(counts), 0, -1)
    cap = max(caps[np.argmax(caps < ordered)], 30)
    return rows[rng.random(len(rows)) * counts[codes[rows]] < cap]
