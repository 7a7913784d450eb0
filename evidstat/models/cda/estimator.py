"""Compositional discriminant analysis (Noé et al. 2024)."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from evidstat.core import generics
from evidstat.core.arrays import FloatArray, IntArray, as_finite, as_generator, class_means
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.notices import Notice, warn, warning
from evidstat.core.sources import Sources
from evidstat.evidence import Evidence, Prior
from evidstat.idempotence.family import CalibratedNormal
from evidstat.metrics.labels import label_codes
from evidstat.models.base import EvidenceModel
from evidstat.models.cda.density import BaseSpace, misfit
from evidstat.models.cda.recipe import RECIPE, Recipe
from evidstat.models.estimator import OF_A_FOLD
from evidstat.models.inner import HISTORY, fewer_rows
from evidstat.models.inputs import LabelledScores, TrainingRows
from evidstat.models.settings import check_size
from evidstat.models.standardizer import fit_standardizer

Auto = Literal["auto"]

_MOST_DRAWS = 200
_CHECKED_ROWS = 1000
_MOST_ROWS = 50_000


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
        The base distribution of the evidence. Like `sample`, `interpolate` and `log_density`, it warns if
        the density is unlike the training classes.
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
    # What is known of the density. It is worked out when first wanted, since the evidence needs none of it.
    _space: BaseSpace | None = None
    _deviations: FloatArray | None = None  # of each standardised column, in each class
    _doubts: list[Notice] | None = None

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
        fit = self._trained_ahead
        if fit is None or fit is OF_A_FOLD:
            (fit,) = fit_flows(
                self, [TrainingRows(z, codes, sources)], is_of_a_fold=fit is not None
            )
        outcome, self._start, self.held_out_ = fit.outcome, np.array(fit.start, float), fit.held_out
        self.flow_, self._kept_step = outcome.network, np.float64(outcome.step)
        self._space = self._deviations = self._doubts = None
        self._history = np.array(outcome.history).reshape(-1, len(HISTORY))
        return fit.notices

    def train_ahead(self, tables: Sequence[LabelledScores]) -> Sequence[Any]:
        from evidstat.models.cda.fitting import fit_flows

        def standardised(rows: LabelledScores) -> TrainingRows:
            x = np.array(rows.inputs(rows.scores))
            _, z, *_ = fit_standardizer(x, rows.codes, rows.inputs.terms)
            return TrainingRows(z, rows.codes, rows.sources)

        return fit_flows(self, list(map(standardised, tables)), is_of_a_fold=True)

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
        warn(self.density_doubts())
        return self.base_space().family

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
        return self.base_space()(self.flow_.push(z)[0])

    def residual(self, X: ArrayLike) -> FloatArray:
        """What the scores hold beside the evidence. Under every class it is N(0, I).

        Parameters
        ----------
        X : array-like or data frame, (rows, columns)
            The scores.
        """
        return self.residual_of_inputs(self.to_inputs(X))

    def residual_test(self, X: ArrayLike | None = None, y: ArrayLike | None = None) -> pd.DataFrame:
        """Whether the residual is free of the class, as it is if the evidence holds all that matters.

        Parameters
        ----------
        X : array-like or data frame, (rows, columns), optional
            Independent rows. By default they are the training rows, on which the test is too lenient.
        y : array-like, (rows,), optional
            The classes of `X`.

        Returns
        -------
        data frame
            `f`, `df1`, `df2` and `p`, for the classes' `Means` and for their `Spreads`. Each is Wilks's test:
            of the residual, and of its distances from the classes' medians (Brown and Forsythe 1974).
        """
        from evidstat.models.compositional.manova import one_way

        x = self.training_rows().x if X is None else self.to_inputs(X)
        codes = (
            self.training_rows().codes
            if X is None
            else label_codes(np.asarray(y), list(self.classes_), len(x))
        )
        if not (residual := self.residual_of_inputs(x)).shape[1]:
            raise InputError(
                "This model has no residual, since its scores are fewer than its classes."
            )
        medians = pd.DataFrame(residual).groupby(codes).transform("median").to_numpy()
        tests = {
            "Means": one_way(residual, codes),
            "Spreads": one_way(np.abs(residual - medians), codes),
        }
        return pd.DataFrame(tests).T[["f", "df1", "df2", "p"]]

    def _added_columns(self, x: FloatArray) -> dict[str, FloatArray]:
        return {
            f".resid{k}": column for k, column in enumerate(self.residual_of_inputs(x).T, start=1)
        }

    def residual_of_inputs(self, x: FloatArray) -> FloatArray:
        """For the rest of evidstat: `residual` for inputs that are already checked."""
        return self.base_space()(self.flow_.push(self.standardizer_(x))[0])[:, len(self.basis_) :]

    def from_base(self, points: ArrayLike) -> FloatArray:
        """The scores that `to_base` maps to these points.

        Parameters
        ----------
        points : array-like, (rows, coordinates)
            Evidence coordinates, and then the residual.
        """
        check_is_fitted(self)
        points = as_finite(points, "Base points")
        size = len(self.base_space().offset)
        if points.ndim != 2 or points.shape[1] != size:
            raise InputError(f"Base points have shape (rows, {size}); found {points.shape}.")
        z = self.flow_.pull(self.base_space().inverse(points))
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
        space = self.base_space()
        evidence, residual = np.hsplit(space(u), [len(self.basis_)])
        units = np.log(np.abs(self.standardizer_.scale[: len(self._own_columns)])).sum()
        shared = log_det + space.log_determinant - units
        shared -= (residual**2 + np.log(2 * np.pi)).sum(axis=1) / 2
        warn(self.density_doubts())
        return space.family.log_density(evidence) + shared[:, None]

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
        z = self._drawn(n, self._position(label), as_generator(random_state))
        if len(z) < n:
            raise InputError(
                "This density is too loose to sample. Fit with objective='likelihood'."
            )
        warn(self.density_doubts())
        return self._scores(z)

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
            else self.base_space().family.means[self._position(end)]
            for end in (start, end)
        ]
        size = self.base_space().residual_size
        fixed = np.zeros(size) if residual is None else as_finite(residual, "The residual").ravel()
        if len(fixed) != size:
            raise InputError(f"The residual has {size} coordinates; found {len(fixed)}.")
        warn(self.density_doubts())
        return self.from_base(np.hstack([np.linspace(ends[0], ends[1], steps), [fixed] * steps]))

    def plot(
        self,
        X: ArrayLike | None = None,
        y: ArrayLike | None = None,
        *,
        kind: Literal["evidence", "density", "residual"] = "evidence",
    ) -> "generics.Figure":
        """Labelled rows in the base space.

        Parameters
        ----------
        X : array-like or data frame, (rows, columns), optional
            The scores; by default the training rows.
        y : array-like, (rows,), optional
            The classes of `X`.
        kind : {"evidence", "density", "residual"}, default "evidence"
            "density" draws each class's density over the evidence, and "residual" draws N(0, I) over
            the first two residual coordinates.

        Returns
        -------
        matplotlib.figure.Figure
        """
        if kind not in ("evidence", "density", "residual"):
            raise InputError(f"kind is 'evidence', 'density' or 'residual'; found {kind!r}.")
        return generics.plot(self, X, y, kind)

    def base_space(self) -> BaseSpace:
        """For the rest of evidstat. The objective "likelihood" has fitted its density already."""
        check_is_fitted(self)
        if self._space is None:
            self._space = BaseSpace.as_trained(self._centres, self.basis_)
            if self.training_ is not None:
                rows = fewer_rows(
                    np.arange(len(self.training_.x)), self.training_.codes, _MOST_ROWS
                )
                z, codes = self.standardizer_(self.training_.x[rows]), self.training_.codes[rows]
                gaps = z - class_means(z, codes, len(self.classes_))[codes]
                self._deviations = np.sqrt(class_means(gaps**2, codes, len(self.classes_)))
                if self.objective == "hybrid" and z.shape[1]:
                    self._space = self._space.refitted(self.flow_.push(z)[0], codes)
        return self._space

    def density_doubts(self) -> list[Notice]:
        """For the rest of evidstat: a warning if some class's samples are unlike its training rows."""
        self.base_space()
        if self._doubts is None:
            faults, rng, means = {}, np.random.default_rng(0), self.standardizer_(self.means_)
            for k, name in enumerate(self.classes_ if means.size else ()):
                drawn = self._drawn(_CHECKED_ROWS, k, rng)
                deviation = None if self._deviations is None else self._deviations[k]
                is_loose = len(drawn) < _CHECKED_ROWS
                faults[name] = (
                    "tails are far too heavy"
                    if is_loose
                    else misfit(drawn, means[k], deviation, self.counts_[k])
                )
            self._doubts = []
            if poor := [name for name, fault in faults.items() if fault]:
                text = (
                    f"The fitted density of {listed(poor)} is unlike the training rows: for "
                    f"{quoted(poor[0])}, its {faults[poor[0]]}. So samples, interpolations and Σ mislead. "
                    "The "
                    "evidence does not rest on them."
                )
                advice = 'For a better density, fit with objective="likelihood".'
                self._doubts = [
                    warning("poor-density", text, advice if self.objective == "hybrid" else "")
                ]
        return self._doubts

    def _drawn(self, count: int, position: int, rng: np.random.Generator) -> FloatArray:
        """Standardised rows of one class. They are too few if nearly all fall far outside the fence."""
        space, z = self.base_space(), np.empty((0, self.flow_.size.columns))
        for _ in range(_MOST_DRAWS):
            evidence = space.family.sample(count, position, rng).coordinates
            points = np.hstack([evidence, rng.standard_normal((count, space.residual_size))])
            drawn = self.flow_.pull(space.inverse(points))
            if len(z := np.vstack([z, drawn[self.flow_.near_fence(drawn, 2.0)]])) >= count:
                break
        return z[:count]

    @property
    def _centres(self) -> FloatArray:
        return self.flow_.means[0].numpy()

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

    def _position(self, label: object) -> int:
        classes = list(self.classes_)
        if label not in classes:
            raise InputError(f"{quoted(label)} is not one of the classes {listed(classes)}.")
        return classes.index(label)

    def to_arrays(self) -> dict[str, FloatArray]:
        arrays = super().to_arrays() | {f"flow.{k}": v for k, v in self.flow_.arrays().items()}
        space = self.base_space()
        if self._deviations is not None:
            arrays |= {"base_matrix": space.matrix, "base_offset": space.offset}
            arrays |= {"base_covariance": space.family.cov, "deviations": self._deviations}
        if self._start is not None:
            arrays["start"] = self._start
        return arrays | {"flow_size": np.array(astuple(self.flow_.size)[2:], dtype=float)}

    def restore_arrays(self, arrays: dict[str, FloatArray]) -> None:
        from evidstat.nn.flow import Flow, FlowSize

        super().restore_arrays(arrays)
        self._start = arrays.pop("start").reshape(2) if "start" in arrays else None
        self._space = self._deviations = self._doubts = None
        if "deviations" in arrays:  # format versions 1 and 2 have the density as it was trained
            columns, classes = self.standardizer_.width, len(self.classes_)
            covariance = arrays.pop("base_covariance").reshape(classes - 1, classes - 1)
            offset = arrays.pop("base_offset").ravel()
            matrix = arrays.pop("base_matrix").reshape(columns, len(offset))
            self._space = BaseSpace(matrix, offset, CalibratedNormal(covariance, self.basis_))
            self._deviations = arrays.pop("deviations").reshape(classes, columns)
        couplings, width = arrays.pop("flow_size").astype(int).tolist()
        weights = {key.removeprefix("flow."): arrays.pop(key) for key in list(arrays)}
        if couplings and weights[f"couplings.{couplings - 1}.weights.1"].shape != (width, width):
            raise InputError("the network's weights do not match its size")
        size = FlowSize(self.standardizer_.width, len(self.classes_), couplings, width)
        self.flow_ = Flow(size).with_arrays(weights)
