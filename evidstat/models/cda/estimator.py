"""Compositional discriminant analysis (Noé et al. 2024)."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from evidstat.core.arrays import FloatArray, IntArray, as_finite, as_generator
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.notices import Notice
from evidstat.core.sources import Sources
from evidstat.evidence import Evidence, Prior
from evidstat.idempotence.family import CalibratedNormal
from evidstat.models.base import EvidenceModel
from evidstat.models.cda.recipe import RECIPE, Recipe
from evidstat.models.inner import HISTORY
from evidstat.models.inputs import LabelledScores, TrainingRows
from evidstat.models.settings import check_size
from evidstat.models.standardizer import fit_standardizer

Auto = Literal["auto"]

_MOST_DRAWS = 200


class CDA(EvidenceModel):
    """An invertible flow from the scores to calibrated normal evidence and a residual.

    The flow starts as LDA and moves only as far as held-out rows of the training data allow. With
    one score column it is monotone, and so is the LR.

    Parameters
    ----------
    objective : {"hybrid", "likelihood"}, default "hybrid"
        "hybrid" adds the class-balanced cross-entropy to the likelihood, smooths the labels and
        fits a temperature on held-out rows. "likelihood" is pure maximum likelihood, as published:
        the better density model, and the weaker calibration.
    couplings, width : int or "auto"
        The number of affine coupling layers, and of units in their hidden layers. Every "auto"
        follows the size and shape of the data.
    max_steps : int or "auto"
        The most training steps. With 0 the model is LDA.
    noise : float or "auto"
        The noise added to training rows, in within-class deviations.
    learning_rate : float or "auto"
        Adam's step size.
    priors : array-like or dict, optional
        The prior of `predict_proba`; by default the training shares. It never enters the evidence.
    basis : array-like, (N-1, N), optional
        The basis of the evidence coordinates.
    device : str, default "cpu"
        Where torch trains. The fitted model always runs on the CPU, in double precision.
    random_state : int or Generator, optional
        The seed. A fit repeats exactly on the same machine and number of threads.

    Attributes
    ----------
    family_ : CalibratedNormal
        The base distribution of the evidence.
    covariance_, divergences_ : ndarray
        Its Σ, and its divergences between classes in nats.
    selected_ : str
        The model that held-out rows kept: "flow", or the linear start that the flow did not beat,
        which is "lda" or "logistic". A file that does not say which gives "linear".
    history_ : data frame
        The training and held-out loss at each check; `n_steps_` is the step that was kept.
    """

    title = "Compositional discriminant analysis"
    saved_shapes: ClassVar = {"_rebuild": "rc", "_history": "hk", "_kept_step": ""}
    recipe: ClassVar[Recipe] = RECIPE
    _start: FloatArray | None = None  # 1 if it is logistic regression, and 1 if the tails are tamed

    def __init__(
        self,
        objective: Literal["hybrid", "likelihood"] = "hybrid",
        couplings: int | Auto = "auto",
        width: int | Auto = "auto",
        max_steps: int | Auto = "auto",
        noise: float | Auto = "auto",
        learning_rate: float | Auto = "auto",
        priors: Prior | None = None,
        basis: ArrayLike | None = None,
        device: str = "cpu",
        random_state: int | np.random.Generator | None = None,
    ) -> None:
        self.objective = objective
        self.couplings = couplings
        self.width = width
        self.max_steps = max_steps
        self.noise = noise
        self.learning_rate = learning_rate
        self.priors = priors
        self.basis = basis
        self.device = device
        self.random_state = random_state

    @property
    def _adapts_to_width(self) -> bool:
        return self.objective == "hybrid"

    def _fit(self, z: FloatArray, codes: IntArray, sources: Sources | None) -> list[Notice]:
        from evidstat.models.cda.fitting import fit_flows

        if self.objective not in ("hybrid", "likelihood"):
            raise InputError(f"objective is 'hybrid' or 'likelihood'; found {self.objective!r}.")
        for name in ("couplings", "width", "max_steps", "noise", "learning_rate"):
            check_size(getattr(self, name), name, whole=name not in ("noise", "learning_rate"))
        fit = self.trained_ahead_ or fit_flows(self, [TrainingRows(z, codes, sources)])[0]
        outcome, self._start, self.held_out_ = fit.outcome, np.array(fit.start, float), fit.held_out
        self.flow_, self._kept_step = outcome.network, np.float64(outcome.step)
        self._history = np.array(outcome.history).reshape(-1, len(HISTORY))
        return fit.notices

    def train_ahead(self, tables: Sequence[LabelledScores]) -> Sequence[Any]:
        from evidstat.models.cda.fitting import fit_flows

        def standardised(rows: LabelledScores) -> TrainingRows:
            x = np.array(rows.inputs(rows.scores))
            _, z, *_ = fit_standardizer(x, rows.codes, rows.inputs.terms)
            return TrainingRows(z, rows.codes, rows.sources)

        return fit_flows(self, list(map(standardised, tables)))

    def _fit_inputs(self, x: FloatArray, codes: IntArray, sources: Sources | None) -> list[Notice]:
        """Also learn how to rebuild the dropped columns, for `from_base`."""
        notices = super()._fit_inputs(x, codes, sources)
        z, dropped = self.standardizer_(x), np.delete(x, self._own_columns, axis=1)
        self._rebuild = np.linalg.lstsq(np.column_stack([z, np.ones(len(z))]), dropped)[0]
        return notices

    def _log_likelihoods(self, z: FloatArray) -> FloatArray:
        return self.flow_.push(z)[0] @ self._centres.T - (self._centres**2).sum(axis=1) / 2

    @property
    def family_(self) -> CalibratedNormal:
        check_is_fitted(self)
        loading = self.basis_ @ self._centres
        return CalibratedNormal(loading @ loading.T, self.basis_)

    @property
    def covariance_(self) -> FloatArray:
        return self.family_.cov

    @property
    def divergences_(self) -> FloatArray:
        return self.family_.divergences

    @property
    def history_(self) -> pd.DataFrame:
        return pd.DataFrame(self._history, columns=HISTORY).astype({"step": int})

    @property
    def selected_(self) -> str:
        if self.n_steps_:
            return "flow"
        if self._start is None:
            return "linear"
        return "logistic" if self._start[0] else "lda"

    @property
    def tames_tails(self) -> bool:
        return self._start is not None and bool(self._start[1])

    @property
    def n_steps_(self) -> int:
        return int(self._kept_step)

    def to_base(self, X: ArrayLike) -> FloatArray:
        """Each row's point in the base space: the N-1 evidence coordinates, then the residual.

        Parameters
        ----------
        X : array-like or data frame, (rows, columns)
            The scores.
        """
        z = self.standardizer_(self.to_inputs(X))
        return self._linear_to_base(self.flow_.push(z)[0])

    def residual(self, X: ArrayLike) -> FloatArray:
        """What the scores hold beside the evidence. Under every class it is N(0, I).

        Parameters
        ----------
        X : array-like or data frame, (rows, columns)
            The scores.
        """
        return self.to_base(X)[:, len(self.basis_) :]

    def from_base(self, points: ArrayLike) -> FloatArray:
        """The scores that `to_base` maps to these points.

        Parameters
        ----------
        points : array-like, (rows, coordinates)
            Evidence coordinates, and then the residual.
        """
        check_is_fitted(self)
        points = as_finite(points, "Base points")
        size = len(self._base_map()[1])
        if points.ndim != 2 or points.shape[1] != size:
            raise InputError(f"Base points have shape (rows, {size}); found {points.shape}.")
        z = self._pull(points)
        if not (finite := np.isfinite(z).all(axis=1)).all():
            raise InputError(
                f"The base point at index {finite.argmin()} maps to scores too large for a float. "
                "Stay nearer to the training rows, or fit with objective='likelihood'."
            )
        return self._scores(z)

    def log_density(self, X: ArrayLike) -> FloatArray:
        """The log-density of each row under each class, (rows, N), over the columns or subspace in use.

        Parameters
        ----------
        X : array-like or data frame, (rows, columns)
            The scores.
        """
        u, log_det = self.flow_.push(self.standardizer_(self.to_inputs(X)))
        evidence, residual = np.hsplit(self._linear_to_base(u), [len(self.basis_)])
        shared = (
            log_det
            + self._base_map()[2]
            - np.log(np.abs(self.standardizer_.scale[: len(self._own_columns)])).sum()
        )
        shared -= (residual**2 + np.log(2 * np.pi)).sum(axis=1) / 2
        return self.family_.log_density(evidence) + shared[:, None]

    def sample(
        self, n: int, label: object, random_state: int | np.random.Generator | None = None
    ) -> FloatArray:
        """`n` rows of scores drawn from the model of one class.

        The default objective's tails are made for safe LRs, and are far too heavy to sample. There, a
        row over two interquartile ranges outside the training range is drawn again.

        Parameters
        ----------
        n : int
            The number of rows.
        label : class name
            The class to draw from.
        random_state : int or Generator, optional
            The seed.
        """
        rng, position = as_generator(random_state), self._position(label)
        size = len(self._base_map()[1]) - len(self.basis_)
        z = np.empty((0, self.flow_.size.columns))
        for _ in range(_MOST_DRAWS):
            evidence = self.family_.sample(n, position, rng).coordinates
            drawn = self._pull(np.hstack([evidence, rng.standard_normal((n, size))]))
            z = np.vstack([z, drawn[self.flow_.near_fence(drawn, 2.0)]])
            if len(z) >= n:
                return self._scores(z[:n])
        raise InputError("This density is too loose to sample. Fit with objective='likelihood'.")

    def interpolate(
        self, start: object, end: object, steps: int = 9, residual: ArrayLike | None = None
    ) -> FloatArray:
        """Scores along a straight line in evidence space, with the residual held fixed.

        Parameters
        ----------
        start, end : class name or Evidence
            A class stands for its mean evidence. An `Evidence` must be one row's.
        steps : int, default 9
            The number of rows, both ends included.
        residual : array-like, optional
            By default zero.
        """
        ends = [
            end.in_basis(self.basis_).coordinates.ravel()
            if isinstance(end, Evidence)
            else self.family_.means[self._position(end)]
            for end in (start, end)
        ]
        size = len(self._base_map()[1]) - len(self.basis_)
        fixed = np.zeros(size) if residual is None else as_finite(residual, "The residual").ravel()
        return self.from_base(np.hstack([np.linspace(ends[0], ends[1], steps), [fixed] * steps]))

    @property
    def _centres(self) -> FloatArray:
        return self.flow_.means[0].numpy()

    def _base_map(self) -> tuple[FloatArray, FloatArray, float]:
        """The matrix, offset and log-determinant of the map from the flow's image to (l, r)."""
        loading = self.basis_ @ self._centres
        _, spreads, axes = np.linalg.svd(loading)
        rank = self.family_.rank
        others = axes[rank:].T
        offset = -self.basis_ @ (self._centres**2).sum(axis=1) / 2
        return (
            np.hstack([loading.T, others]),
            np.r_[offset, -self._centres.mean(axis=0) @ others],
            float(np.log(spreads[:rank]).sum()),
        )

    def _pull(self, points: FloatArray) -> FloatArray:
        matrix, offset, _ = self._base_map()
        return self.flow_.pull((points - offset) @ np.linalg.pinv(matrix))

    def _scores(self, z: FloatArray) -> FloatArray:
        """Standardised rows in the user's units, with any dropped columns rebuilt."""
        x, kept = np.empty((len(z), len(self.inputs_.terms))), self._own_columns
        if len(kept):
            x[:, kept] = z * self.standardizer_.scale + self.standardizer_.centre
        x[:, np.delete(np.arange(x.shape[1]), kept)] = z @ self._rebuild[:-1] + self._rebuild[-1]
        return x

    @property
    def _own_columns(self) -> IntArray:
        """The inputs that the flow takes as they are. In a subspace there are none, and all are rebuilt."""
        return self.standardizer_.kept[: None if self.standardizer_.axes is None else 0]

    def _linear_to_base(self, u: FloatArray) -> FloatArray:
        matrix, offset, _ = self._base_map()
        return u @ matrix + offset

    def _position(self, label: object) -> int:
        classes = list(self.classes_)
        if label not in classes:
            raise InputError(f"{quoted(label)} is not one of the classes {listed(classes)}.")
        return classes.index(label)

    def to_arrays(self) -> dict[str, FloatArray]:
        arrays = super().to_arrays() | {f"flow.{k}": v for k, v in self.flow_.arrays().items()}
        if self._start is not None:
            arrays["start"] = self._start
        return arrays | {"flow_size": np.array(astuple(self.flow_.size)[2:], dtype=float)}

    def restore_arrays(self, arrays: dict[str, FloatArray]) -> None:
        from evidstat.nn.flow import Flow, FlowSize

        super().restore_arrays(arrays)
        self._start = arrays.pop("start").reshape(2) if "start" in arrays else None
        couplings, width = arrays.pop("flow_size").astype(int).tolist()
        weights = {key.removeprefix("flow."): arrays.pop(key) for key in list(arrays)}
        if couplings and weights[f"couplings.{couplings - 1}.weights.1"].shape != (width, width):
            raise InputError("the network's weights do not match its size")
        size = FlowSize(self.standardizer_.width, len(self.classes_), couplings, width)
        self.flow_ = Flow(size).with_arrays(weights)
