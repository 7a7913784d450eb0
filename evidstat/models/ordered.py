"""Models of ordered classes, each with conformal sets: COPOC, and its two peers."""

import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import log_expit

from evidstat.core.arrays import BoolArray, FloatArray, IntArray, as_generator, log_softmax
from evidstat.core.errors import EvidstatWarning, InputError, listed
from evidstat.core.sources import Sources
from evidstat.display.text import Table
from evidstat.evidence import label_codes
from evidstat.models.base import EvidenceModel, check_size
from evidstat.models.conformal import Conformal, set_ends
from evidstat.models.inner import HISTORY, chosen, divergence_notes, inner_split
from evidstat.models.standardizer import fit_standardizer

if TYPE_CHECKING:
    from evidstat.nn.copoc import COPOCLayer

_WIDTH = 64


class OrderedModel(EvidenceModel):
    """A posterior over ordered levels, and conformal sets from rows that it did not train on."""

    _saved: ClassVar = {"_set_scores": "c", "_set_codes": "c", "_set_seed": ""}
    _fills_gaps: ClassVar = False
    _cloned = False
    priors = None

    def __init__(
        self,
        order: Sequence[Any] | None = None,
        calibration_size: float = 0.2,
        conformal: Literal["lac", "aps"] = "lac",
        per_class: bool = False,
        basis: ArrayLike | None = None,
        random_state: int | np.random.Generator | None = None,
    ) -> None:
        self.order = order
        self.calibration_size = calibration_size
        self.conformal = conformal
        self.per_class = per_class
        self.basis = basis
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sources: ArrayLike | None = None) -> Self:
        """Fit to scores `X` and levels `y`. Rows that share one of `sources` stay together."""
        super().fit(X, y, sources)
        if self._cloned and self._class_names != list(map(str, np.unique(self.classes_))):
            warnings.warn(
                "scikit-learn's scorers of probabilities, such as neg_log_loss, take the classes "
                f"to be sorted, and would be wrong for {listed(self.classes_)}. With those "
                "scorers, number the levels.",
                EvidstatWarning,
                stacklevel=2,
            )
        return self

    def __sklearn_clone__(self) -> Self:
        """A copy that knows that scikit-learn made it, as its searches and cross-validation do."""
        copy = super().__sklearn_clone__()
        copy._cloned = True
        return copy

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        """The probability of each level, in the order of `classes_`."""
        x = self._inputs(X)
        return np.exp(self._log_posterior(self._standardizer(x)))

    def predict_set(self, X: ArrayLike, alpha: float = 0.1) -> np.ndarray:
        """The lowest and the highest level of each row's set, (rows, 2).

        The set holds the true level with probability at least 1 - `alpha`.
        """
        return self._set_levels(self.predict_proba(X), alpha)

    def _set_levels(self, probabilities: FloatArray, alpha: float) -> np.ndarray:
        return self.classes_[set_ends(self._members(probabilities, alpha))]

    def _restore(self, state: dict[str, FloatArray]) -> None:
        super()._restore(state)
        if not (
            np.isin(self._set_codes, range(len(self.classes_))).all()
            and 0 <= self._set_seed < 2**31
        ):
            raise InputError("the conformal scores cannot be right")
        self._conformal()

    def _conformal(self) -> Conformal:
        conformal = Conformal(self.conformal, self.per_class, int(self._set_seed))
        conformal.classes_, conformal.scores_ = list(self.classes_), self._set_scores
        conformal.codes_ = self._set_codes.astype(int)
        return conformal

    def _members(self, probabilities: FloatArray, alpha: float) -> BoolArray:
        members = self._conformal().predict_set(probabilities, alpha)
        if self._fills_gaps and self.per_class:  # thresholds that differ by level can leave gaps
            low, high = set_ends(members).T[:, :, None]
            level = np.arange(members.shape[1])
            return (low <= level) & (level <= high)
        return members

    def _classes(self, y: Any, labels: np.ndarray) -> tuple[np.ndarray, IntArray]:
        order, dtype = self.order, getattr(y, "dtype", None)
        if order is None and isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
            order = dtype.categories.tolist()
        if order is None:
            if not all(
                isinstance(label, int | float | np.number) for label in set(labels.tolist())
            ):
                raise InputError(
                    f"The order of {listed(dict.fromkeys(labels))} is not known, and the alphabet "
                    "is no guide. Pass order=[lowest, …, highest], or an ordered categorical."
                )
            order = np.unique(labels).tolist()
            if len(order) > len(labels) / 3:  # grades such as 0.5 recur; measurements do not
                return super()._classes(y, labels)
        if isinstance(order, str) or len(set(order)) != len(order):
            raise InputError(f"order must be a list that names each level once; found {order!r}.")
        return np.array(list(order)), label_codes(labels, list(order), len(labels), complete=False)

    def _fit(self, z: FloatArray, codes: IntArray, sources: Sources | None) -> None:
        if not 0 <= self.calibration_size < 1:
            raise InputError(f"calibration_size is a share below 1; found {self.calibration_size}.")
        rng = as_generator(self.random_state)
        self._set_seed = np.float64(rng.integers(2**31))
        conformal = Conformal(self.conformal, self.per_class, int(self._set_seed))
        units = sources or Sources.one_each(len(z))
        spared = rng.permutation(units.count) < self.calibration_size * units.count - 0.5
        a, b = spared[units.a], spared[units.b]
        train, held = np.flatnonzero(~a & ~b), np.flatnonzero(a & b)
        if len(np.unique(codes[train])) < 2:
            raise InputError(
                "Too few rows are left to train on. Lower calibration_size, or add rows."
            )
        self.calibration_rows_ = held
        x = self._training_rows()[0]
        bounds = np.array([x[train].min(axis=0), x[train].max(axis=0)])
        self._standardizer, z, self.notes_ = fit_standardizer(
            x[train], codes[train], bounds, self._terms
        )
        counts = np.bincount(codes[train], minlength=len(self.classes_))
        self.priors_ = np.maximum(counts, 0.5) / np.maximum(counts, 0.5).sum()
        self._learn(z, codes[train], sources[train] if sources else None, rng)
        conformal.fit(np.exp(self._log_posterior(self._standardizer(x[held]))), codes[held])
        self._set_scores, self._set_codes = conformal.scores_, codes[held].astype(float)
        unseen = np.bincount(codes[held], minlength=len(counts)) == 0
        for rows, lacking in (("training", counts == 0), ("calibration", unseen & (len(held) > 0))):
            if lacking.any():
                self.notes_.append(
                    f"No {rows} rows have the level {listed(self.classes_[lacking])}. It keeps its "
                    "column, but its coverage is not known."
                )

    def _learn(
        self, z: FloatArray, codes: IntArray, sources: Sources | None, rng: np.random.Generator
    ) -> None:
        raise NotImplementedError

    def _log_posterior(self, z: FloatArray) -> FloatArray:
        raise NotImplementedError

    def _log_likelihoods(self, z: FloatArray) -> FloatArray:
        return self._log_posterior(z) - np.log(self.priors_)

    def _description(self) -> list[str | Table]:
        scope = "for each level" if self.per_class else "overall"
        return [
            "Levels: " + " < ".join(self._class_names),
            *super()._description(),
            f"Conformal sets: {self.conformal.upper()}, {scope}, from {len(self._set_scores)} "
            "calibration rows",
        ]


class COPOC(OrderedModel):
    """A network whose probabilities over ordered levels are unimodal, so that sets are intervals.

    After Dey, Merugu and Kaveri (2023). `evidence` is the posterior ⊖ the training prior, and need
    not be unimodal.

    Parameters
    ----------
    order : The levels from lowest to highest. Numbers and ordered categoricals need none.
    phi, psi : As in `evidstat.nn.COPOCLayer`. Only named ones can be saved.
    calibration_size : The share of rows, or of sources, kept from training for the sets.
    conformal, per_class : As `score` and `per_class` in `Conformal`.
    width, max_steps, noise, learning_rate, basis, device, random_state : As in `CDA`.

    Attributes
    ----------
    calibration_rows_ : The rows that were kept from training.
    history_ : The training and held-out loss at each check.
    """

    title = "Conformal prediction for ordered classes"
    _saved: ClassVar = {**OrderedModel._saved, "_history": "hk"}
    _fills_gaps = True

    def __init__(
        self,
        order: Sequence[Any] | None = None,
        phi: str | Callable[..., Any] = "softplus",
        psi: str | Callable[..., Any] = "negative_abs",
        calibration_size: float = 0.2,
        conformal: Literal["lac", "aps"] = "lac",
        per_class: bool = False,
        width: int | Literal["auto"] = "auto",
        max_steps: int | Literal["auto"] = "auto",
        noise: float | Literal["auto"] = "auto",
        learning_rate: float | Literal["auto"] = "auto",
        basis: ArrayLike | None = None,
        device: str = "cpu",
        random_state: int | np.random.Generator | None = None,
    ) -> None:
        super().__init__(order, calibration_size, conformal, per_class, basis, random_state)
        self.phi = phi
        self.psi = psi
        self.width = width
        self.max_steps = max_steps
        self.noise = noise
        self.learning_rate = learning_rate
        self.device = device

    @property
    def history_(self) -> pd.DataFrame:
        return pd.DataFrame(self._history, columns=HISTORY).astype({"step": int})

    def _head(self) -> "COPOCLayer | None":
        from evidstat.nn.copoc import COPOCLayer

        return COPOCLayer(self.phi, self.psi)

    def _learn(
        self, z: FloatArray, codes: IntArray, sources: Sources | None, rng: np.random.Generator
    ) -> None:
        from evidstat.nn.copoc import OrdinalNetwork, OrdinalSize
        from evidstat.nn.training import Schedule, train

        for name in ("width", "max_steps", "noise", "learning_rate"):
            check_size(getattr(self, name), name, whole=name in ("width", "max_steps"))
        folds = inner_split(codes, sources, balanced=False)
        if folds is None:
            raise InputError(
                "Too few rows are left to train on. Lower calibration_size, or add rows."
            )
        split = folds.first(5 if len(z) < 10_000 else 1)
        held_out = split.stack(z)
        schedule = Schedule(
            steps=chosen(self.max_steps, int(np.clip(len(z) / 2, 1000, 12_000))),
            batch=128,
            learning_rate=chosen(self.learning_rate, 0.01),
            noise=np.full(z.shape[1], chosen(self.noise, 0.4 * len(z) ** (-1 / (z.shape[1] + 4)))),
            balanced=False,
            seed=int(rng.integers(2**31)),
            device=self.device,
        )

        def held_out_loss(network: OrdinalNetwork) -> float:
            log_p = split.unstack(network.evaluate(held_out))
            return float(-split.weights @ log_p[np.arange(len(log_p)), split.codes])

        size = OrdinalSize(z.shape[1], len(self.classes_), max(chosen(self.width, _WIDTH), 1))
        network = OrdinalNetwork(size, self._head(), len(split.train), schedule.seed)
        network.start_at(self.priors_)
        outcome = train(
            network, OrdinalNetwork.loss, held_out_loss, z, codes, split.train, schedule
        )
        self._network, self._history = outcome.network.member(-1), np.array(outcome.history)
        self.notes_ += divergence_notes(outcome.diverged_at, outcome.step)

    def _log_posterior(self, z: FloatArray) -> FloatArray:
        return self._network.push(z)

    def _state(self) -> dict[str, FloatArray]:
        if callable(self.phi) or callable(self.psi):
            raise InputError("A function cannot be saved. Fit the model with named phi and psi.")
        return super()._state() | {f"network.{k}": v for k, v in self._network.arrays().items()}

    def _restore(self, state: dict[str, FloatArray]) -> None:
        from evidstat.nn.copoc import OrdinalNetwork, OrdinalSize

        super()._restore(state)
        arrays = {key.removeprefix("network."): state.pop(key) for key in list(state)}
        width = min(arrays["hidden.weights.1"].shape)
        size = OrdinalSize(len(self._standardizer.kept), len(self.classes_), width)
        self._network = OrdinalNetwork(size, self._head()).with_arrays(arrays)


class Softmax(COPOC):
    """COPOC's network with a plain softmax, whose sets can have gaps."""

    title = "Softmax network"
    _fills_gaps = False

    def _head(self) -> None:
        return None


class ProportionalOdds(OrderedModel):
    """McCullagh's proportional-odds model, as R's ``MASS::polr``, fitted by statsmodels."""

    title = "Proportional-odds logistic regression"
    _saved: ClassVar = {**OrderedModel._saved, "_slopes": "d", "_cuts": "t", "_seen": "N"}

    def _learn(
        self, z: FloatArray, codes: IntArray, sources: Sources | None, rng: np.random.Generator
    ) -> None:
        from statsmodels.miscmodels.ordinal_model import OrderedModel as Polr

        self._seen = (np.bincount(codes, minlength=len(self.classes_)) > 0).astype(float)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                model = Polr(codes, z if z.shape[1] else None, distr="logit")
            except ValueError as error:
                raise InputError(f"polr cannot fit these columns ({error}). Use fewer.") from None
            found = model.fit(method="bfgs", maxiter=500, disp=False, skip_hessian=True)
        if not found.mle_retvals["converged"]:
            self.notes_.append("The proportional-odds fit did not converge.")
        self._slopes = found.params[: z.shape[1]]
        self._cuts = model.transform_threshold_params(found.params)[1:-1]

    def _log_posterior(self, z: FloatArray) -> FloatArray:
        cuts = np.r_[-np.inf, self._cuts, np.inf]
        ends = cuts - (z @ self._slopes)[:, None]
        gaps = np.log(-np.expm1(-np.maximum(np.diff(cuts), 1e-12)))
        logs = np.tile(np.log(self.priors_), (len(z), 1))  # a level never seen keeps its prior
        logs[:, self._seen > 0] = log_expit(ends[:, 1:]) + log_expit(-ends[:, :-1]) + gaps
        return log_softmax(logs)
