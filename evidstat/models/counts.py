"""The likelihood of a category is its share of a class's trials."""

from collections.abc import Iterator
from copy import copy
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from evidstat.aitchison import Composition
from evidstat.core.arrays import BoolArray, FloatArray, IntArray, refuse_missing
from evidstat.core.conditions import Condition, Covariates, plain_level
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.frames import as_pandas
from evidstat.core.notices import Notice, note
from evidstat.core.sources import Sources, covariance_of_sum
from evidstat.evidence import Prior
from evidstat.models.base import EvidenceModel
from evidstat.models.coefficients import tails
from evidstat.models.conditional.balance import cell_of
from evidstat.models.inner import inner_split
from evidstat.models.inputs import Inputs, LabelledScores
from evidstat.models.scikit_learn import counted_rows
from evidstat.models.standardizer import Standardizer

_ADDED = 0.5  # to every count (Jeffreys)
_POOL_WEIGHTS = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500, 2000, 1_000_000)
_DRAWS = 2000
_LEAST_SHARE = 1e-300


class Counts(EvidenceModel):
    """Evidence from a category, such as an examiner's conclusion.

    A category's likelihood in a class is its count there plus a half, over the class's total of those.
    With several columns, a category is a combination of their values.

    Parameters
    ----------
    priors : array-like or dict, optional
        The prior of `predict_proba`; by default the training shares. It never enters the evidence.
    basis : array-like, (N-1, N), optional
        The basis of the evidence coordinates.

    Attributes
    ----------
    table_ : data frame
        The count of each category in each class.

    Examples
    --------
    >>> said = ["same"] * 8 + ["unsure"] * 2 + ["same"] + ["unsure"] * 9
    >>> model = Counts().fit(said, ["mated"] * 10 + ["other"] * 10)
    >>> np.exp(model.evidence(["same"]).llr("mated", "other")).round(3).tolist()
    [5.667]
    """

    title = "Counts of categories"
    saved_shapes: ClassVar = {
        "_categories": "ck",  # the input of each column that is 1
        "_counts": "cN",
        "_inflation": "cN",  # how many times the variance of a count is that of independent trials
        "_examiners": "gm",
        "_own_counts": "gcN",
        "pool_weight_": "",
    }
    _covariates: Covariates | None = None
    drawn_: tuple[FloatArray, FloatArray] | None = None  # the shares of a copy from `redrawn`

    def __init__(self, priors: Prior | None = None, basis: ArrayLike | None = None) -> None:
        self.priors = priors
        self.basis = basis

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sources: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Count the categories of each class.

        Parameters
        ----------
        X : array-like or data frame, (rows,) or (rows, columns)
            The categories, as text or as numbers.
        y : array-like, (rows,)
            The class of each row.
        sources : array-like, (rows,) or (rows, 2), optional
            Ids of items, or of items and examiners. Two columns are always of two kinds. Rows that share
            one count for less in the intervals.
        sample_weight : array-like, (rows,), optional
            How many times each row occurred.

        Returns
        -------
        self
        """
        if isinstance(X, Composition):
            raise InputError("Counts is for categories, and not for a Composition.", "Use es.LDA.")
        X, y = as_pandas(X), as_pandas(y)
        frame, labels = pd.DataFrame(X), np.asarray(y)
        refuse_missing(frame, "category")
        refuse_missing(y, "label")
        if labels.shape != (len(frame),) or not frame.size:
            raise InputError(
                f"There are {len(frame)} rows of categories, and {labels.size} labels."
            )
        rows = counted_rows(sample_weight, *frame.shape)
        groups = (
            None if sources is None else Sources.from_ids(sources, len(labels)).as_two_kinds()[rows]
        )
        frame, labels = frame.iloc[rows], labels[rows]
        classes, codes = self._classes(y, labels)
        if len(classes) < 2:
            raise InputError(
                f"Every row has one class, {quoted(labels[0])}; a fit needs two or more."
            )
        spellings = (sorted(cells.unique(), key=str) for _, cells in frame.items())
        levels = tuple(
            tuple({plain_level(str(v)): str(v) for v in each}.values()) for each in spellings
        )
        is_named = isinstance(X, pd.DataFrame) or getattr(X, "name", None) is not None
        inputs = Inputs(frame.shape[1], tuple(frame.columns) if is_named else None, levels=levels)
        return self.fit_rows(LabelledScores(inputs.coded(frame), codes, classes, inputs, groups))

    @property
    def table_(self) -> pd.DataFrame:
        check_is_fitted(self)
        levels = [level for of in self.inputs_.levels for level in of or ()]
        names = [", ".join(levels[k] for k in row) for row in self._categories.astype(int)]
        return pd.DataFrame(
            self._counts.astype(int), pd.Index(names, name="category"), self.classes_
        )

    def tidy(self, conf_level: float = 0.95, exponentiate: bool = False) -> pd.DataFrame:
        """Each category's LR for each later class against the first, with its interval.

        The columns are `y.level`, `term`, `estimate`, `conf.low` and `conf.high`.

        Parameters
        ----------
        conf_level : float, default 0.95
            The level of the intervals.
        exponentiate : bool, default False
            It changes nothing, since these are LRs already.
        """
        pairs = [
            (name, self.ratios(name, self.classes_[0], conf_level)) for name in self.classes_[1:]
        ]
        columns = ["estimate", "conf.low", "conf.high"]
        frames = {name: pd.DataFrame(ratios, self.table_.index, columns) for name, ratios in pairs}
        return pd.concat(frames, names=["y.level", "term"]).reset_index()

    # For the rest of evidstat.

    def ratios(self, numerator: object, denominator: object, level: float = 0.95) -> FloatArray:
        """Each category's pooled LR, and the ends of its interval, (categories, 3)."""
        first, second = map(list(self.classes_).index, (numerator, denominator))
        rng, pool = np.random.default_rng(0), _shares(self._counts + _ADDED)
        drawn = np.array([self._drawn_pool(rng) for _ in range(_DRAWS)])
        low, high = np.quantile(drawn[:, :, first] / drawn[:, :, second], tails(level), axis=0)
        ratios = pool[:, first] / pool[:, second]
        return np.column_stack([ratios, np.minimum(low, ratios), np.maximum(high, ratios)])

    def redrawn(self, count: int) -> Iterator[Self]:
        """Copies whose shares are drawn from what the counts allow. Resampling could not move a zero."""
        rng = np.random.default_rng(0)
        for _ in range(count):
            other, pool = copy(self), self._drawn_pool(rng)
            other.drawn_ = pool, _shares(rng.gamma(self._own_counts + self.pool_weight_ * pool))
            yield other

    def counts_of(
        self, x: FloatArray, covariates: Covariates | None
    ) -> list[tuple[IntArray, IntArray]]:
        """For one row: its category's counts and each class's total, in the pool and for any examiner."""
        tables = [self._counts]
        if covariates is not None and (examiner := cell_of(self._examiners, covariates)[0]) >= 0:
            tables.append(self._own_counts[examiner])
        return [
            ((self._memberships(x)[0] @ t).astype(int), t.sum(axis=0).astype(int)) for t in tables
        ]

    def fit_rows(
        self, rows: LabelledScores, trained: object = None, may_be_wide: bool = True
    ) -> Self:
        if not rows.inputs.levels or not all(rows.inputs.levels):
            cause = "The method counts takes only scores that are categories."
            raise InputError(cause, "Leave it out of `--methods`.", option="methods")
        self.conditions_ = rows.covariates.conditions if rows.covariates else ()
        if numbers := [
            condition.name for condition in self.conditions_ if condition.levels is None
        ]:
            cause = (
                f"The method counts follows categories, and {listed(numbers)} holds measurements."
            )
            raise InputError(
                cause, "Group its values, or leave out `--condition`.", option="condition"
            )
        self._covariates = rows.covariates
        self._frequencies = 1 if rows.frequencies is None else rows.frequencies
        super().fit_rows(rows, trained, may_be_wide)
        del self._frequencies
        self.counts_ = self._counts.sum(axis=0).astype(self.counts_.dtype)
        return self

    def restore_conditions(self, conditions: tuple[Condition, ...]) -> None:
        inputs, levels = self._categories, self.inputs_.levels
        are_inputs = np.isin(inputs, range(len(self.inputs_.terms))).all() and inputs.shape[
            1
        ] == len(levels)
        are_counts = (
            min(self._counts.min(), self._own_counts.min(initial=0), self._inflation.min() - 1) >= 0
        )
        if not (
            are_inputs
            and are_counts
            and self._examiners.shape[1] == len(conditions)
            and self.pool_weight_ > 0
        ):
            raise InputError("the counts cannot be right")
        self.conditions_ = conditions

    def falls_back(self, covariates: Covariates) -> BoolArray:
        return (
            cell_of(self._examiners, covariates) < 0
            if self.conditions_
            else super().falls_back(covariates)
        )

    def is_unseen(self, x: FloatArray) -> BoolArray:
        return np.asarray(~self._memberships(x).any(axis=1))

    def _fit_inputs(self, x: FloatArray, codes: IntArray, sources: Sources | None) -> list[Notice]:
        width, covariates = x.shape[1], self._covariates
        self.standardizer_ = Standardizer(np.arange(width), np.zeros(width), np.ones(width))
        chosen = np.column_stack([b.start + x[:, b].argmax(axis=1) for b in self.inputs_.blocks])
        self._categories, category = np.unique(chosen.astype(float), axis=0, return_inverse=True)
        self._examiners, examiner = np.empty((0, 0)), np.full(len(x), -1)
        if covariates is not None:
            self._examiners = np.unique(
                covariates.values[~np.isnan(covariates.values).any(axis=1)], axis=0
            )
            examiner = cell_of(self._examiners, covariates)
        trials = np.column_stack([examiner, category.ravel(), codes])
        self._counts, self._own_counts = self._tables(trials, self._frequencies)
        self._inflation = _inflation(trials[:, 1], codes, self._counts.shape, sources)
        if sources:  # the design effect is of the rows, and each may stand for several trials
            self._inflation *= self._counts.sum(axis=0).clip(1) / np.bincount(
                codes, minlength=len(self.classes_)
            ).clip(1)
        self.pool_weight_ = np.float64(self._best_pool_weight(trials, sources))
        if not self.conditions_:
            return []
        text = (
            f"Each {listed(c.name for c in self.conditions_)} has its own counts, shrunk towards the pool as "
            "far as held-out trials favour."
        )
        return [note("counts-shrunk", text)]

    def _tables(
        self, trials: IntArray, frequencies: IntArray | int = 1
    ) -> tuple[FloatArray, FloatArray]:
        """The pool's counts and each examiner's, from rows of examiner or -1, category and class."""
        tables = np.zeros((len(self._examiners) + 1, len(self._categories), len(self.classes_)))
        np.add.at(tables, tuple(trials.T), frequencies)
        return tables.sum(axis=0), tables[:-1]

    def _best_pool_weight(self, trials: IntArray, sources: Sources | None) -> float:
        """How many trials of each class the pool is worth beside an examiner's own."""
        split = inner_split(trials[:, 2], sources, balanced=True) if self.conditions_ else None
        if split is None:
            return _POOL_WEIGHTS[-1]
        folds = [(self._tables(trials[train]), trials[test]) for train, test in split.folds]
        losses = []
        for weight in _POOL_WEIGHTS:
            shares = [
                _with_pool(*_shrunk(*tables, weight))[new[:, 0], new[:, 1]] for tables, new in folds
            ]
            losses.append(split.loss(np.log(np.vstack(shares))).loss)
        return _POOL_WEIGHTS[int(np.argmin(losses))]

    def _drawn_pool(self, rng: np.random.Generator) -> FloatArray:
        return _shares(rng.gamma(self._counts / self._inflation + _ADDED) * self._inflation)

    def _memberships(self, x: FloatArray) -> FloatArray:
        """(rows, categories). A row of a combination that was never seen is all zero, and so says nothing."""
        return x[:, self._categories.astype(int)].prod(axis=2)

    def _log_likelihoods_given(self, z: FloatArray, covariates: Covariates | None) -> FloatArray:
        shares = self.drawn_ or _shrunk(self._counts, self._own_counts, float(self.pool_weight_))
        logs, memberships = np.log(_with_pool(*shares)), self._memberships(z)
        if covariates is None or not self.conditions_:
            return memberships @ logs[-1]
        return np.einsum("rc,rcn->rn", memberships, logs[cell_of(self._examiners, covariates)])


def _shares(counts: FloatArray) -> FloatArray:
    counts = np.maximum(counts, _LEAST_SHARE)
    return counts / counts.sum(axis=-2, keepdims=True)


def _shrunk(counts: FloatArray, own: FloatArray, weight: float) -> tuple[FloatArray, FloatArray]:
    """The shares of the pool, and of each examiner."""
    pool = _shares(counts + _ADDED)
    return pool, _shares(own + weight * pool)


def _with_pool(pool: FloatArray, own: FloatArray) -> FloatArray:
    """The pool comes last, where an examiner numbered -1 finds it."""
    return np.concatenate([own, pool[None]])


def _inflation(
    category: IntArray, codes: IntArray, shape: tuple[int, ...], sources: Sources | None
) -> FloatArray:
    """The design effect of each count, with allowance for few sources. It is at least 1."""
    from scipy.special import ndtri, stdtrit

    found = np.ones(shape)
    for code in np.unique(codes) if sources else ():
        assert sources is not None
        rows = codes == code
        units = max(sources[rows].effective(codes[rows]), 2)
        widening = units / (units - 1) * (stdtrit(units - 1, 0.975) / ndtri(0.975)) ** 2
        is_in = np.eye(shape[0])[category[rows]]
        deviations = is_in - is_in.mean(axis=0)
        variances = np.diag(covariance_of_sum(deviations, sources[rows]))
        plain = (deviations**2).sum(axis=0)
        found[:, code] = np.where(
            plain > 0, widening * variances / np.maximum(plain, 1e-300), 1
        ).clip(1)
    return found
