"""A two-level model and its calibration, each fitted to sources that the next step does not see."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.models.inputs import Inputs, LabelledScores
from evidstat.models.methods import TWO_LEVEL_CALIBRATION
from evidstat.models.two_level.calibrated import CalibratedTwoLevel
from evidstat.models.two_level.calibrator import as_scores
from evidstat.models.two_level.design_lines import DesignLines
from evidstat.models.two_level.estimator import FITS, TwoLevel
from evidstat.models.two_level.methods import PairMethod
from evidstat.validation.held_out.cross_fitting import FoldFit, ScoreFitter, Split
from evidstat.validation.held_out.study import CLASSES, INNER_FOLDS, Comparisons, Study

LEAST_TO_CALIBRATE = 4  # sources: two inner folds of two
_MOST_DEALS = 8
_MOST_TO_CALIBRATE = 20_000  # different-source comparisons, which are refitted many times
_SOURCES_IN_ALL_DEALS = 2400  # with more sources, a deal matters less
_SMALL_STUDY = 8000  # measured values


@dataclass(frozen=True)
class PairFit:
    """A two-level model, what makes scores of its LLRs, and held-out scores to calibrate on."""

    two_level: TwoLevel
    lines: DesignLines
    calibration: ScoreFitter


@dataclass(frozen=True)
class PairFitter:
    """Fits any `PairMethod`, and then its calibration, to some of a study's comparisons."""

    study: Study
    _on_background: dict[str, tuple[TwoLevel, FloatArray]] = field(default_factory=dict)

    def fit(self, method: PairMethod, rows: IntArray | slice = slice(None)) -> PairFit:
        """A model of the sources in these comparisons, and LLRs of unseen ones to calibrate it on."""
        study, made = self.study, self.study.comparisons[rows]
        if study.background:
            two_level, llrs = self._background_fit(method)
            return self._calibrated(two_level, llrs[rows], made)
        sources = np.unique(made.a)
        unseen = self._unseen_llrs(method, sources, 1, study.most_pairs // INNER_FOLDS)
        return self._calibrated(study.fit(method.name, sources), *unseen)

    def fit_to_keep(self, method: PairMethod) -> tuple[PairFit, LabelledScores]:
        """`fit` to all the sources, and every score of unseen ones, which set its bounds.

        It is averaged over fits and over deals of the inner folds, so that the seed does not decide a case.
        A validation's figures are means over many cases, and need no such averaging.
        """
        study, sources = self.study, np.arange(self.study.count)
        two_level = study.fit(method.name, sources, FITS)
        if study.background:
            unseen = study.llrs(two_level, study.comparisons), study.comparisons
        else:
            deals = int(np.clip(_SOURCES_IN_ALL_DEALS // len(sources), 2, _MOST_DEALS))
            unseen = self._unseen_llrs(method, sources, deals, study.most_pairs)
        fit = self._calibrated(two_level, *unseen)
        rows = fit.calibration.rows
        numbers = np.arange(len(rows.codes))
        some = (rows.codes == 0) | (numbers % -(-len(numbers) // _MOST_TO_CALIBRATE) == 0)
        return replace(fit, calibration=ScoreFitter(rows[numbers[some]], {})), rows

    def _unseen_llrs(
        self, method: PairMethod, sources: IntArray, deals: int, most: int
    ) -> tuple[FloatArray, Comparisons]:
        """At `most` so many comparisons within inner folds, each by models of the other folds."""
        study, parts, llrs = self.study, [], []
        for deal in range(deals):
            for seen, new in study.inner_folds(sources, deal):
                parts.append(study.comparisons_among(new, most // INNER_FOLDS // deals))
                llrs.append(study.llrs(study.fit(method.name, seen, deal=deal), parts[-1]))
        return Comparisons.joined(parts).averaged(np.concatenate(llrs))

    def fit_splits(
        self, method: PairMethod, splits: Sequence[Split]
    ) -> Iterator[dict[str, FoldFit]]:
        return (self._fit_split(method, split) for split in splits)

    def _fit_split(self, method: PairMethod, split: Split) -> dict[str, FoldFit]:
        fit, made = self.fit(method, split.train), self.study.comparisons[split.test]
        if self.study.background:
            llrs = self._background_fit(method)[1][split.test]
        else:
            llrs = self.study.llrs(fit.two_level, made)
        estimator = fit.calibration.fit(TWO_LEVEL_CALIBRATION)
        scores = fit.lines.scores(llrs, self.study.sizes(made))
        model = CalibratedTwoLevel(fit.two_level, fit.lines, estimator.without_rows())
        return {method.name: FoldFit(estimator, scores, None, fit.two_level.notices_, llrs, model)}

    def is_slow(self, method: PairMethod) -> bool:
        return method.slow and not self.study.background

    def is_small(self) -> bool:
        return self.study.whole.rows.size < _SMALL_STUDY

    def grid(self) -> None:
        """Each model of pairs has a score of its own, so no one grid serves them."""

    def _background_fit(self, method: PairMethod) -> tuple[TwoLevel, FloatArray]:
        """One fit, with its LLRs for all the comparisons, serves every fold."""
        if method.name not in self._on_background:
            study = self.study
            two_level = study.fit(method.name, np.arange(0))
            self._on_background[method.name] = two_level, study.llrs(two_level, study.comparisons)
        return self._on_background[method.name]

    def _calibrated(self, two_level: TwoLevel, llrs: FloatArray, made: Comparisons) -> PairFit:
        study, lines, codes = self.study, DesignLines(), made.codes.astype(np.intp)
        sizes, classes = study.sizes(made), np.array(CLASSES, dtype=object)
        if len(study.designs) > 1:
            folds = [
                tuple(np.isin(made.a, part) & np.isin(made.b, part) for part in fold)
                for fold in study.inner_folds(np.unique(made.a))
            ]
            lines = DesignLines.where_they_pay(as_scores(llrs), codes, sizes, folds)
        scores, inputs = lines.scores(llrs, sizes), Inputs(1, (lines.score_name,))
        rows = LabelledScores(scores, codes, classes, inputs, made.sources)
        return PairFit(two_level, lines, ScoreFitter(rows, {}))
