"""The results of `calibrate` and `compare`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from evidstat.core.arrays import LN10, FloatArray, IntArray
from evidstat.core.errors import InputError, listed, quoted
from evidstat.evidence import Evidence
from evidstat.io.trials import Trials
from evidstat.results.base import Result
from evidstat.results.tables import (
    comparison_figures,
    evidence_columns,
    tidy_comparison,
    trial_rows,
)
from evidstat.validation.assessment import Assessment
from evidstat.validation.paired_tests import Difference

if TYPE_CHECKING:
    import pandas as pd

    from evidstat.models.counts import Counts
    from evidstat.models.two_level.calibrated import CalibratedTwoLevel


class Curves(NamedTuple):
    """Scores along a grid, each method's LLRs there (folds, scores), and the scores' name."""

    scores: FloatArray
    llrs: dict[str, FloatArray]
    label: str


class Residual(NamedTuple):
    """CDA's first residual coordinates for the trials of one fold, and those trials' class codes."""

    points: FloatArray
    codes: IntArray


class Fusion(NamedTuple):
    """A linear method, refitted on all the training trials: ``ln LR = offset + Σ weight · score``."""

    method: str
    offset: float
    weights: dict[str, float]


@dataclass(frozen=True, repr=False, eq=False)
class CalibrateResult(Result):
    """Calibrations, compared on trials that they did not see.

    Attributes
    ----------
    best : str
        The method with the least held-out Cllr.
    recommended, reason : str
        The simplest method whose Cllr is near the least, and why it was chosen. One that meets
        every criterion is always preferred to one that does not.
    method : str
        The one that the checks, the criteria and the saved model are about: the recommended one, or
        that of `use`.
    fold : ndarray
        The fold in which each trial was held out, from 1.
    """

    trials: Trials
    methods: dict[str, Assessment]
    descriptions: dict[str, str]
    best: str
    differences: dict[str, Difference]
    recommended: str
    reason: str
    method: str
    fold: IntArray
    curves: Curves | None
    passing: list[str]  # the methods that meet every criterion
    rankings: dict[
        str, dict[str, Difference]
    ]  # in a campaign's a-DCFs, each method against the best
    decimals: int  # those of Cllr that show why the method was recommended
    kept: list[str]  # by CDA in each fold: "flow", "lda" or "logistic". Empty without CDA
    residual: Residual | None  # if CDA has more scores than coordinates of evidence
    pair_models: "dict[str, list[CalibratedTwoLevel]]"  # each fold's, while `compare` needs them
    fusion: Fusion | None = None
    counts: "Counts | None" = None  # refitted on all the training trials

    @property
    def lead(self) -> str:
        return self.method

    def evidence(self, method: str | None = None) -> Evidence:
        """Each trial's held-out evidence.

        Parameters
        ----------
        method : str, optional
            One of the methods compared; by default the one that the report is about.
        """
        if method is not None and method not in self.methods:
            raise InputError(f"{quoted(method)} is not among the methods, {listed(self.methods)}.")
        return self.methods[method or self.method].evidence

    def tidy(self) -> "pd.DataFrame":
        """A row for each method: its Cllr with an interval, and its test against the best."""
        performances = {name: method.performance for name, method in self.methods.items()}
        return tidy_comparison(performances, self.differences)

    def augment(self, data: "pd.DataFrame | None" = None) -> "pd.DataFrame":
        return trial_rows(self.trials, {"fold": self.fold} | evidence_columns(self.methods), data)

    @property
    def pool_weight(self) -> float | None:
        """With ``--condition``, the trials of each class that the pool is worth beside one's own counts."""
        return float(self.counts.pool_weight_) if self.counts and self.counts.conditions_ else None

    def categories(self) -> list[dict[str, Any]]:
        """For the method counts: each category's counts, and its LR for the target or first class.

        It is against each other class in turn, from all the training trials, and the highest comes first.
        """
        if self.counts is None:
            return []
        table, first, found = self.counts.table_, self.run.target or self.classes[0], []
        for other in (name for name in self.classes if name != first):
            rows = zip(table.iterrows(), self.counts.ratios(first, other).tolist(), strict=True)
            found += [
                {
                    "category": name,
                    "counts": counts.to_dict(),
                    "target": first,
                    "nontarget": other,
                    "lr": lr,
                    "ci": ci,
                }
                for (name, counts), (lr, *ci) in sorted(rows, key=lambda row: -row[1][0])
            ]
        return found

    def _figures(self) -> dict[str, Any]:
        methods = comparison_figures(self.methods, self.differences, self.rankings)
        if self.kept:
            methods["cda"]["kept"] = self.kept
        return {
            "recommended": self.recommended,
            "reason": self.reason,
            "best": self.best,
            "used": self.method,
            "fusion": self.fusion and self.fusion._asdict(),
            **(
                {"categories": self.categories(), "pool_weight": self.pool_weight}
                if self.counts
                else {}
            ),
            "methods": methods,
        }


@dataclass(frozen=True, repr=False, eq=False)
class CompareResult(CalibrateResult):
    """Two-level models, each with its calibration, compared on sources that neither step saw.

    A trial is one comparison of a control and a recovered item.
    """

    def augment(self, data: "pd.DataFrame | None" = None) -> "pd.DataFrame":
        """A row for each comparison, with each model's LR after calibration and before it.

        Parameters
        ----------
        data : None
            The measurements have other rows than the comparisons, so they cannot be joined.
        """
        if data is not None:
            raise InputError("The rows are comparisons, and not measurements. Leave out the data.")
        raw = zip(self.trials.roles.scores, self.trials.scores.T / LN10, strict=True)
        before = {f"{name}_uncalibrated_log10_lr": llrs for name, llrs in raw}
        return super().augment().drop(columns="line").assign(**before)
