"""A blend of the other methods' evidence."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from evidstat.core.arrays import FloatArray, IntArray, log_softmax
from evidstat.core.conditions import Covariates
from evidstat.core.errors import InputError
from evidstat.core.logit import balancing_weights
from evidstat.core.notices import Notice, note
from evidstat.core.sources import Sources
from evidstat.evidence import Evidence, Prior
from evidstat.models.base import EvidenceModel
from evidstat.models.blend.scaling import MatrixScaling, are_class_scores
from evidstat.models.blend.weights import fit_monotone_weights, fit_weights
from evidstat.models.cda.estimator import CDA
from evidstat.models.discriminant import LDA, QDA
from evidstat.models.inner import InnerSplit, fewer_rows, inner_split
from evidstat.models.inputs import Inputs, LabelledScores
from evidstat.models.linear import Logistic
from evidstat.models.spline import Spline
from evidstat.models.wide import FLEXIBLE, LINEAR

# Saved weights are in this order. The last is a member only for class scores.
MEMBERS = ("lda", "qda", "logistic", "spline", "cda", "matrix-scaling")
_RAREST = 5  # no member may give a class a probability under 1/(5n), for n effective rows
_GRID_POINTS = 1001

_TURNS = note(
    "blend-turns",
    "Held-out rows clearly show that the LR turns back as the score rises, so the blend is not monotone.",
    "If the score should only ever point one way, use logistic.",
)
_UNWEIGHED = note(
    "blend-unweighed",
    "A class has too few rows to hold any out, so the blend's members weigh equally.",
)


class Blend(EvidenceModel):
    """The evidence of several methods, each raised to a power and then combined by Bayes' rule.

    The members are LDA, QDA, logistic regression, `Spline` and `CDA` and, for the ilr coordinates of
    class scores, structured matrix scaling. Their powers are fitted on rows that they did not see, held
    out by source where `fit` is given any. With one score and two classes, the LR is monotone unless
    those rows clearly show a turn.

    Parameters
    ----------
    max_steps : int or "auto"
        The most training steps of the member `CDA`.
    priors : array-like or dict, optional
        The prior of `predict_proba`; by default the training shares. It never enters the evidence.
    basis : array-like, (N-1, N), optional
        The basis of the evidence coordinates.
    random_state : int or Generator, optional
        The seed.

    Attributes
    ----------
    weights_ : series
        The power of each member, by its name. They need not sum to one.
    members_ : dict
        The fitted members, by name.
    """

    title = "Blend of methods"
    saved_shapes: ClassVar = {"_weights": "m", "_floor": ""}

    def __init__(
        self,
        max_steps: int | Literal["auto"] = "auto",
        priors: Prior | None = None,
        basis: ArrayLike | None = None,
        random_state: int | np.random.Generator | None = None,
    ) -> None:
        self.max_steps = max_steps
        self.priors = priors
        self.basis = basis
        self.random_state = random_state

    @property
    def weights_(self) -> pd.Series:
        check_is_fitted(self)
        return pd.Series(self._weights, index=list(self.members_), name="weight")

    def _estimates(self) -> pd.DataFrame:
        return pd.DataFrame({"term": self.weights_.index, "estimate": self._weights})

    def evidence_of_inputs(self, x: FloatArray, covariates: Covariates | None = None) -> Evidence:
        x, logs = self._in_range(x), np.zeros((len(x), len(self.classes_)))
        for weight, member in zip(self._weights, self.members_.values(), strict=True):
            if weight:
                logs += weight * self._floored(member, x)
        return Evidence.from_log_likelihoods(logs, list(self.classes_), self.basis_)

    def _fit_inputs(self, x: FloatArray, codes: IntArray, sources: Sources | None) -> list[Notice]:
        self._join_members(self.inputs_.scale.per_class or are_class_scores(self.means_))
        table = self._wide_table(x, codes, sources)
        for member in self.members_.values():
            member.fit_joined(table, self._trained_ahead)
        self.standardizer_ = self.members_["lda"].standardizer_
        shares = balancing_weights(codes, len(self.classes_))
        self._floor = np.log(shares @ shares / _RAREST)
        held_out = {name: member.held_out_ for name, member in self.members_.items()}
        if table:
            held_out["qda"] = _refitted(self.members_["qda"], table.subspace[1], codes, table.split)
        notices = [
            *self._shared_notices(),
            *self._weigh(x, codes, sources, list(held_out.values())),
        ]
        return [LINEAR, FLEXIBLE, *notices] if table else notices

    @property
    def _adapts_to_width(self) -> bool:
        return True

    def train_ahead(self, tables: Sequence[LabelledScores]) -> Sequence[Any]:
        return self._cda().train_ahead(tables)

    def _cda(self) -> CDA:
        return CDA(max_steps=self.max_steps, random_state=self.random_state)

    def _join_members(self, class_scores: bool) -> None:
        members: list[EvidenceModel] = [LDA(), QDA(), Logistic(), Spline(), self._cda()]
        if class_scores and len(self.classes_) > 2:
            members.append(MatrixScaling())
        named = zip(MEMBERS, members, strict=False)
        self.members_ = {name: member.joined_to(self) for name, member in named}

    def _shared_notices(self) -> Iterator[Notice]:
        """The members' warnings and notes on columns. Their shrinkage already shows in their weights."""
        said = {notice: None for member in self.members_.values() for notice in member.notices_}
        for notice in said:
            if notice.level == "warning" or notice.code.endswith("-column"):
                yield notice

    def _weigh(
        self,
        x: FloatArray,
        codes: IntArray,
        sources: Sources | None,
        held_out: Sequence[FloatArray | None],
    ) -> list[Notice]:
        """`held_out` has the log-likelihoods of each member that validated itself."""
        members = list(self.members_.values())
        one_score = len(self.classes_) == 2 and len(self.standardizer_.kept) == 1
        split = inner_split(codes, sources, balanced=True)
        if split is None:
            can_turn = np.array([type(member) in (QDA, Spline) for member in members])
            usable = ~(one_score & can_turn)
            self._weights = usable / usable.sum()
            return [_UNWEIGHED]

        # Members that validated themselves did so on the first folds. All are weighed on those.
        known = [len(logs) for logs in held_out if logs is not None]
        split = split.first(split.folds_of(min(known, default=len(split.codes))))
        logs = np.array(
            [
                _refitted(member, x, codes, split) if own is None else own[: len(split.codes)]
                for member, own in zip(members, held_out, strict=True)
            ]
        )
        logs = np.maximum(np.array(list(map(log_softmax, logs))), self._floor)
        if not one_score:
            self._weights, _ = fit_weights(logs, split, np.ones(len(logs), dtype=bool))
            return []

        grid = _along(x, self.standardizer_.kept[0])
        maps = np.array([self._floored(member, grid) @ [1, -1] for member in members])
        self._weights, turns = fit_monotone_weights(logs, split, maps)
        return [_TURNS] if turns else []

    def _floored(self, member: EvidenceModel, x: FloatArray) -> FloatArray:
        return np.maximum(log_softmax(member.evidence_of_inputs(x).log_likelihoods), self._floor)

    def _in_range(self, x: FloatArray) -> FloatArray:
        """A lone score is held within the training range, beyond which a member could turn unseen."""
        return x.clip(*self.range_) if len(self.standardizer_.kept) == 1 else x

    def to_arrays(self) -> dict[str, FloatArray]:
        arrays = super().to_arrays()
        for name, member in self.members_.items():
            saved: dict[str, Any] = member.standardizer_.arrays() | member.to_arrays()
            arrays |= {f"{name}.{key}": array for key, array in saved.items()}
        return arrays

    def restore_arrays(self, arrays: dict[str, FloatArray]) -> None:
        super().restore_arrays(arrays)
        self._join_members(class_scores=len(self._weights) == len(MEMBERS))
        if len(self._weights) != len(self.members_) or self._weights.min() < 0:
            raise InputError("the blend's weights cannot be right")
        for name, member in self.members_.items():
            keys = [key for key in arrays if key.startswith(f"{name}.")]
            saved = {key.removeprefix(f"{name}."): arrays.pop(key) for key in keys}
            member.restore_parameters(saved, self.basis_)
            arrays |= {f"{name}.{key}": array for key, array in saved.items()}


def _refitted(
    member: EvidenceModel, x: FloatArray, codes: IntArray, split: InnerSplit
) -> FloatArray:
    rows, parts = LabelledScores(x, codes, member.classes_, Inputs(x.shape[1])), []
    for train, test in split.folds:
        copy = member.refitted(rows[fewer_rows(train, codes)])
        parts.append(copy.evidence_of_inputs(x[test]).log_likelihoods)
    return np.concatenate(parts)


def _along(x: FloatArray, column: int) -> FloatArray:
    """Inputs from one end of a column's range to the other: evenly spaced, and dense where rows are."""
    shares, x = np.linspace(0, 1, _GRID_POINTS), x[np.argsort(x[:, column])]
    grid = np.vstack([x[0] + shares[:, None] * (x[-1] - x[0]), x[:: len(x) // _GRID_POINTS + 1]])
    return grid[np.argsort(grid[:, column])]
