"""Split conformal prediction sets for any model's probabilities."""

import math
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from evidstat.core.arrays import BoolArray, FloatArray, as_finite, as_generator
from evidstat.core.errors import InputError, listed
from evidstat.core.frames import column_names
from evidstat.core.notices import Notice, warn, warning
from evidstat.metrics.labels import label_codes


class Conformal:
    """Sets that hold the true class with probability at least 1 - α, for exchangeable cases.

    A set is never empty. With one threshold, unimodal probabilities give a set with no gaps.

    Parameters
    ----------
    score : {"lac", "aps"}, default "lac"
        "lac" is ``1 - p`` (Sadinle et al. 2019). "aps" is the mass of the strictly likelier classes
        plus a uniform share of p (Romano et al. 2020).
    per_class : bool, default False
        Take a threshold for each class, so that coverage holds within every class.
    random_state : int or Generator, optional
        The seed of APS's uniform draws. A row's draw follows from the seed and the row's
        probabilities, so rows that come one at a time are covered as a batch is.

    Examples
    --------
    >>> held_out = [[0.7, 0.2, 0.1]] * 7 + [[0.3, 0.4, 0.3]] * 3
    >>> conformal = Conformal().fit(held_out, [0] * 10)
    >>> conformal.predict_set([[0.1, 0.5, 0.4]], alpha=0.2).tolist()
    [[False, True, True]]
    """

    def __init__(
        self,
        score: Literal["lac", "aps"] = "lac",
        per_class: bool = False,
        random_state: int | np.random.Generator | None = None,
    ) -> None:
        if score not in ("lac", "aps"):
            raise InputError(f"The conformal score is 'lac' or 'aps'; found {score!r}.")
        self.score, self.per_class, self.random_state = score, per_class, random_state

    def fit(
        self, probabilities: ArrayLike, labels: ArrayLike, classes: Sequence[Any] | None = None
    ) -> Self:
        """Calibrate on rows that the model did not train on.

        Parameters
        ----------
        probabilities : array-like or data frame, (rows, classes)
            The model's probabilities. Columns named after the classes may come in any order.
        labels : array-like, (rows,)
            The true classes.
        classes : sequence, optional
            The class of each column; by default a data frame's column names, or else numbers.
        """
        columns = column_names(probabilities)
        if classes is None and columns and set(np.ravel(labels).tolist()) <= set(columns):
            classes = columns
        p = _checked(probabilities, None if classes is None else len(classes))
        self.classes_ = list(range(p.shape[1]) if classes is None else classes)
        self.codes_ = label_codes(labels, self.classes_, len(p), complete=False)
        p = p[:, self._places(probabilities)]
        self.scores_ = self._scores(p, stream=0)[np.arange(len(p)), self.codes_]
        return self

    def predict_set(self, probabilities: ArrayLike, alpha: float = 0.1) -> BoolArray:
        """Which classes are in each row's set.

        Parameters
        ----------
        probabilities : array-like or data frame, (rows, classes)
            The model's probabilities for new rows.
        alpha : float, default 0.1
            The share of sets that may miss the true class.

        Returns
        -------
        ndarray of bool
            In the shape and order of `probabilities`.
        """
        if not hasattr(self, "scores_"):
            raise InputError("Call fit with held-out rows before predict_set.")
        sets, notices = self.sets_with_notices(probabilities, alpha)
        warn(notices)
        return sets

    def sets_with_notices(
        self, probabilities: ArrayLike, alpha: float
    ) -> tuple[BoolArray, list[Notice]]:
        """`predict_set` for the rest of evidstat, with its warnings returned."""
        places = self._places(probabilities)
        p = _checked(probabilities, len(self.classes_))[:, places]
        thresholds = self._thresholds(alpha)
        sets = self._scores(p, stream=1) <= thresholds
        sets[np.arange(len(p)), p.argmax(axis=1)] |= ~sets.any(axis=1)
        return sets[:, np.argsort(places)], self._shortage(np.isinf(thresholds), alpha)

    def _places(self, probabilities: ArrayLike) -> list[int]:
        """The column of each class."""
        columns = column_names(probabilities)
        if set(columns) == set(self.classes_):
            return [columns.index(name) for name in self.classes_]
        return list(range(len(self.classes_)))

    def _thresholds(self, alpha: float) -> FloatArray:
        check_alpha(alpha)
        groups = [self.scores_]
        if self.per_class:
            groups = [self.scores_[self.codes_ == code] for code in range(len(self.classes_))]
        ranks = [math.ceil((len(scores) + 1) * (1 - alpha) - 1e-9) for scores in groups]
        pairs = zip(groups, ranks, strict=True)
        return np.array([np.sort(np.r_[s, np.inf])[max(rank, 1) - 1] for s, rank in pairs])

    def _shortage(self, unreached: BoolArray, alpha: float) -> list[Notice]:
        """A warning if there are too few calibration rows to reach some threshold."""
        if not unreached.any():
            return []
        needs = f"alpha = {alpha:g} needs {math.ceil(1 / alpha - 1 - 1e-9)} calibration rows"
        text = f"{needs} and there are {len(self.scores_)}, so every set holds every class."
        if self.per_class:
            short = listed(self.classes_[code] for code in np.flatnonzero(unreached))
            text = f"{needs} of each class. Every set holds those with fewer: {short}."
        return [warning("few-calibration-rows", text)]

    def _scores(self, p: FloatArray, stream: int) -> FloatArray:
        if self.score == "lac":
            return 1 - p
        order = np.argsort(-p, axis=1)
        falling = np.take_along_axis(p, order, axis=1)
        before = np.column_stack([np.zeros(len(p)), np.cumsum(falling, axis=1)[:, :-1]])
        starts = np.diff(falling, axis=1, prepend=np.inf) < 0  # tied classes share one start
        likelier = np.empty_like(p)
        np.put_along_axis(likelier, order, np.maximum.accumulate(before * starts, axis=1), axis=1)
        uniform = _uniform(p, as_generator(self.random_state).spawn(2)[stream])
        return likelier + uniform[:, None] * p


def _uniform(p: FloatArray, rng: np.random.Generator) -> FloatArray:
    """A uniform number for each row: a random linear hash of its values and its earlier copies.

    Drawing in row order would give every lone row the seed's first number.
    """
    factors = rng.integers(2**64, size=p.shape[1] + 2, dtype=np.uint64)
    keys = np.round(p * 1e9).astype(np.uint64) @ factors[2:]
    order = np.argsort(keys, kind="stable")
    copies = np.empty_like(keys)
    copies[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return ((keys + copies * factors[1] + factors[0]) >> 11) / 2.0**53


def check_alpha(alpha: float) -> None:
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1; found {alpha}.")


def _checked(probabilities: ArrayLike, classes: int | None) -> FloatArray:
    p = as_finite(probabilities, "Probabilities")
    if p.ndim != 2 or p.shape[1] != (classes or p.shape[1]):
        raise InputError(
            f"Probabilities have shape (rows, {classes or 'classes'}); found {p.shape}."
        )
    if p.size and (p.min() < 0 or np.abs(p.sum(axis=1) - 1).max() > 1e-3):
        raise InputError(
            "Each row of probabilities must be at least 0 and sum to 1; are these logits?"
        )
    return p
