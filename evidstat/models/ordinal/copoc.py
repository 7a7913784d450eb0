"""COPOC, and its peer: the same network with a plain softmax."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.errors import InputError
from evidstat.core.notices import Notice
from evidstat.core.sources import Sources
from evidstat.models.inner import HISTORY, divergence_notices, inner_split
from evidstat.models.ordinal.base import TOO_FEW_ROWS, OrderedModel
from evidstat.models.settings import check_size, chosen

if TYPE_CHECKING:
    from evidstat.nn.copoc import COPOCLayer

_WIDTH = 64


class COPOC(OrderedModel):
    """A network whose probabilities over ordered levels are unimodal, so that sets are intervals.

    After Dey, Merugu and Kaveri (2023). `evidence` is the posterior ⊖ the training prior, and need
    not be unimodal.

    Parameters
    ----------
    order : list, optional
        The levels from lowest to highest. Numbers and ordered categoricals need none.
    phi, psi : str or function
        As in `evidstat.nn.COPOCLayer`. Only named ones can be saved.
    calibration_size : float, default 0.2
        The share of rows, or of sources, kept from training for the sets.
    conformal : {"lac", "aps"}, default "lac"
        The conformal score; see `Conformal`.
    per_class : bool, default False
        Aim at the coverage within every level.
    width : int or "auto"
        The units in each hidden layer.
    max_steps : int or "auto"
        The most training steps.
    noise : float or "auto"
        The noise added to training rows, in standard deviations.
    learning_rate : float or "auto"
        Adam's step size.
    basis : array-like, (N-1, N), optional
        The basis of the evidence coordinates.
    device : str, default "cpu"
        Where torch trains. The fitted model always runs on the CPU, in double precision.
    random_state : int or Generator, optional
        The seed.

    Attributes
    ----------
    calibration_rows_ : ndarray
        The rows that were kept from training.
    history_ : data frame
        The training and held-out loss at each check.
    """

    title = "Conformal prediction for ordered classes"
    saved_shapes: ClassVar = {**OrderedModel.saved_shapes, "_history": "hk"}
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
    ) -> list[Notice]:
        from evidstat.nn.copoc import OrdinalNetwork, OrdinalSize
        from evidstat.nn.training import Run, Schedule, train

        for name in ("width", "max_steps", "noise", "learning_rate"):
            check_size(getattr(self, name), name, whole=name in ("width", "max_steps"))
        folds = inner_split(codes, sources, balanced=False)
        if folds is None:
            raise InputError(TOO_FEW_ROWS)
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
        design = np.column_stack([z, np.ones(len(z))])
        lines = np.array([np.linalg.lstsq(design[rows], codes[rows])[0] for rows in split.train])
        network.start_at(self.priors_, lines[:, :-1])
        run = Run(network, held_out_loss, z, codes, split.train, schedule)
        (outcome,) = train([run], OrdinalNetwork.loss)
        self._network, self._history = outcome.network.member(-1), np.array(outcome.history)
        return divergence_notices(outcome.diverged_at, outcome.step)

    def _log_posterior(self, z: FloatArray) -> FloatArray:
        return self._network.push(z)

    def to_arrays(self) -> dict[str, FloatArray]:
        if callable(self.phi) or callable(self.psi):
            raise InputError("A function cannot be saved. Fit the model with named phi and psi.")
        return super().to_arrays() | {f"network.{k}": v for k, v in self._network.arrays().items()}

    def restore_arrays(self, arrays: dict[str, FloatArray]) -> None:
        from evidstat.nn.copoc import OrdinalNetwork, OrdinalSize

        super().restore_arrays(arrays)
        weights = {key.removeprefix("network."): arrays.pop(key) for key in list(arrays)}
        width = min(weights["hidden.weights.1"].shape)
        size = OrdinalSize(len(self.standardizer_.kept), len(self.classes_), width)
        self._network = OrdinalNetwork(size, self._head()).with_arrays(weights)


class Softmax(COPOC):
    """COPOC's network with a plain softmax, whose sets can have gaps."""

    title = "Softmax network"
    _fills_gaps = False

    def _head(self) -> None:
        return None
