"""Where CDA's flow starts: LDA, or a linear model that held-out rows show to be better."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray, class_means
from evidstat.core.logit import fit_guarded_logit
from evidstat.models.cda.recipe import Recipe
from evidstat.models.inner import HeldOutLoss, InnerSplit, fewer_rows
from evidstat.models.normal import pooled_whitening

_NO_KNEE = 1e12  # so far out that the taming is the identity to rounding
_MOST_ROWS = 20_000


@dataclass(frozen=True)
class Tails:
    """A map of each column that is linear in the bulk and logarithmic in the tails, if `tamed`."""

    centre: FloatArray
    knee: FloatArray
    unit: FloatArray
    tamed: bool = False

    @classmethod
    def of(cls, z: FloatArray) -> "Tails":
        low, centre, high = np.quantile(z[:: max(len(z) // 100_000, 1)], [0.25, 0.5, 0.75], axis=0)
        knee = np.where(high - low > 1e-14, high - low, 1.0)
        return cls(centre, knee, _bent(z - centre, knee).std(axis=0))


class LinearFits:
    """LDA and logistic regression on some rows, as starting states of the flow.

    With `tails`, a score beyond these rows' range counts only by the logarithm of its excess. A flow
    can be very steep in a column, and one wild score would otherwise give an absurd LR. Logistic
    regression starts from that of any `similar` rows.
    """

    def __init__(
        self,
        z: FloatArray,
        codes: IntArray,
        classes: int,
        tails: Tails | None = None,
        similar: "LinearFits | None" = None,
    ) -> None:
        ones = np.ones(z.shape[1])
        self.fence = np.array([0 * ones, 0 * ones, _NO_KNEE * ones])
        self.taming = np.array([0 * ones, _NO_KNEE * ones, ones])
        if tails is not None:
            self.fence = np.array([z.min(axis=0), z.max(axis=0), tails.knee])
            if tails.tamed:
                self.taming = np.array([tails.centre, tails.knee, tails.unit])
        self.codes, self.classes = codes, classes
        self._similar = similar
        self.y = self.tame(z)
        means = class_means(self.y, codes, classes)
        whiten, _ = pooled_whitening(self.y - means[codes], means, "auto")
        self.centre = means.mean(axis=0)
        self.whiten = whiten @ _discriminant_axes((means - self.centre) @ whiten)
        self.means = (means - self.centre) @ self.whiten

    def tame(self, z: FloatArray) -> FloatArray:
        low, high, reach = self.fence
        inside = z.clip(low, high)
        centre, knee, unit = self.taming
        return _bent(inside + _bent(z - inside, reach) - centre, knee) / unit

    @cached_property
    def logistic_weights(self) -> FloatArray:
        rows = fewer_rows(np.arange(len(self.y)), self.codes, _MOST_ROWS)
        near = self._similar.logistic_weights if self._similar else None
        return fit_guarded_logit(self.y[rows], self.codes[rows], self.classes, near)[0]

    @cached_property
    def _logistic(self) -> tuple[FloatArray, FloatArray]:
        weights = np.vstack([self.logistic_weights, np.zeros(self.logistic_weights.shape[1])])
        weights -= weights.mean(axis=0)
        slopes = np.linalg.solve(self.whiten, weights[:, :-1].T).T
        return slopes, weights[:, -1] + weights[:, :-1] @ self.centre

    def state(self, logistic: bool) -> dict[str, FloatArray]:
        """The flow's buffers and means for one of the two models."""
        means, shift = self.means, np.zeros(len(self.centre))
        if logistic:
            means, offsets = self._logistic
            # Normal classes have offsets -‖m‖²/2; a shift of the space supplies what is missing.
            missing = offsets + (means**2).sum(axis=1) / 2
            shift = np.linalg.lstsq(means, missing - missing.mean(), rcond=0.01)[0]
        shift = shift - self.centre @ self.whiten
        tails = {"fence": self.fence, "taming": self.taming}
        return tails | {"whiten": self.whiten, "shift": shift[None], "means": means}

    def logits(self, z: FloatArray, logistic: bool) -> FloatArray:
        """The class log-likelihoods that the flow would give from that state."""
        state = self.state(logistic)
        u = self.tame(z) @ state["whiten"] + state["shift"]
        return u @ state["means"].T - (state["means"] ** 2).sum(axis=1) / 2


@dataclass(frozen=True)
class Start:
    """The linear fits of each validation copy, the model chosen as the start, and its held-out loss."""

    fits: list[LinearFits]
    logistic: bool
    tamed: bool
    validated: HeldOutLoss
    refutes_lda: bool


def choose_start(
    z: FloatArray, codes: IntArray, classes: int, split: InnerSplit, recipe: Recipe
) -> Start:
    """Of the recipe's linear models, the best on held-out rows."""
    starts: list[Start] = []
    tails = Tails.of(z)
    for tamed in recipe.tamed_tails:
        variant = replace(tails, tamed=tamed)
        fits: list[LinearFits] = []
        for rows in split.train:
            fits.append(
                LinearFits(z[rows], codes[rows], classes, variant, fits[0] if fits else None)
            )
        for logistic in recipe.logistic_starts:
            pairs = zip(fits, split.test, strict=False)
            validated = split.fit_temperature(
                np.concatenate([fit.logits(z[rows], logistic) for fit, rows in pairs])
            )
            lda = starts[0].validated if starts else validated
            refutes = split.beats(validated, lda, recipe.clear_errors)
            starts.append(Start(fits, logistic, tamed, validated, refutes))
    return min(starts, key=lambda start: start.validated.loss)


def _bent(x: FloatArray, knee: FloatArray) -> FloatArray:
    return np.arcsinh(x / knee) * knee


def _discriminant_axes(means: FloatArray) -> FloatArray:
    """A rotation that puts the axes of the means first, the same whatever the rounding."""
    _, spreads, axes = np.linalg.svd(means, full_matrices=False)
    axes = axes[spreads > 1e-6 * spreads.max(initial=0.0)]
    rotation, triangle = np.linalg.qr(np.column_stack([axes.T, np.eye(means.shape[1])]))
    rotation = rotation * np.where(np.diag(triangle) < 0, -1, 1)
    projected = means @ rotation[:, : len(axes)]
    first = (np.abs(projected) > 1e-3 * np.abs(projected).max(axis=0)).argmax(axis=0)
    rotation[:, : len(axes)] *= np.sign(projected[first, np.arange(len(axes))])
    return rotation
