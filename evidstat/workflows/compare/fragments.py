"""Cases with mixed fragments or with one recovered row, which each fold's model weighs as `apply` would."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evidstat.case.comparison_lrs import Comparisons
from evidstat.case.mean_lrs import Averaging, Means
from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.items import Items
from evidstat.core.notices import warning
from evidstat.core.pair_bounds import pair_range
from evidstat.core.sources import Sources
from evidstat.evidence import Evidence
from evidstat.frozen.model import FrozenModel
from evidstat.models.two_level.calibrated import CalibratedTwoLevel
from evidstat.models.two_level.groupings import Groupings
from evidstat.results.base import with_notices
from evidstat.results.calibration import CalibrateResult
from evidstat.validation.assessment import Assessment, MixedAssessment
from evidstat.validation.held_out.cross_fitting import Split
from evidstat.validation.held_out.study import CLASSES, Study
from evidstat.validation.misleading import misled
from evidstat.validation.performance import measure_some
from evidstat.validation.progress import Progress, tracked
from evidstat.validation.totals import Sample

MOST_SOURCES = 3
_MOST_FRAGMENTS_A_SOURCE = 3
_MOST_CASES = 1500
_CASES_A_SOURCE = 8


@dataclass(frozen=True)
class MixedCase:
    """A control's rows, and fragments of one or more sources, which have none of the control's own rows.

    `sources` is the source of each fragment, with those of the control's source first if it has any.
    """

    control: FloatArray
    fragments: FloatArray
    control_source: int
    sources: IntArray


def mixed_cases(
    study: Study, unseen: IntArray, count: int, rng: np.random.Generator
) -> Iterator[MixedCase]:
    """Every second case has fragments of the control's source. The designs take turns to give the control."""
    for number in range(count):
        design = study.designs[number // 2 % len(study.designs)]
        able = rng.permutation(np.flatnonzero(np.isin(design.sources, unseen)))
        kinds = study.kinds_of(design.sources[able])
        able = able[kinds == kinds[:1]]
        if len(able) < 2:
            continue
        sources = rng.integers(min(MOST_SOURCES, len(able) - 1)) + 1
        chosen = able[number % 2 :][:sources]
        pieces = []
        for item in chosen:
            rows = design.rest.rows[design.rest.item == item]
            rows = rng.permutation(rows[np.lexsort(rows.T)])
            pieces.append(rows[: rng.integers(min(_MOST_FRAGMENTS_A_SOURCE, len(rows))) + 1])
        yield MixedCase(
            design.control.rows[design.control.item == able[0]],
            np.vstack(pieces),
            int(design.sources[able[0]]),
            np.repeat(design.sources[chosen], list(map(len, pieces))),
        )


def with_other_cases(
    result: CalibrateResult,
    study: Study,
    names: Sequence[str],
    splits: Sequence[Split],
    progress: Progress,
) -> CalibrateResult:
    """These methods' figures on mixed cases and, unless a design has just that, on one recovered row."""
    rng = np.random.default_rng([study.seed, 5])
    count = 2 * -(-min(_MOST_CASES, _CASES_A_SOURCE * study.count) // (2 * len(splits)))
    unseen = (
        np.setdiff1d(np.arange(study.count), study.comparisons.a[split.train]) for split in splits
    )
    cases = [list(mixed_cases(study, sources, count, rng)) for sources in unseen]
    every = [case for some in cases for case in some]
    a, b = np.array([(case.control_source, case.sources[0]) for case in every]).T
    most = max(len(set(case.sources)) for case in every), max(len(case.fragments) for case in every)
    assessments = dict(result.methods)
    for name in names:
        whole = assessments[name]
        folds = [
            _Fold.of(model, split, whole)
            for model, split in zip(result.pair_models[name], splits, strict=True)
        ]
        tasks = tracked(
            zip(folds, cases, strict=True), len(folds), "Weighing mixed cases", progress
        )
        llrs = np.hstack([fold.mixed(some) for fold, some in tasks if some])
        whole = replace(whole, fragments=_assessed(a, b, llrs, whole, *most))
        if all(design.recovered.sizes.max() > 1 for design in study.designs):
            whole = replace(whole, one_row=_with_one_row(study, folds, whole))
        assessments[name] = whole
    result = replace(result, methods=assessments, pair_models={})
    if (mixed := assessments[result.method].fragments) and mixed.issued["cllr"] < 1:
        return result
    text = f"On cases with fragments of several sources, {result.method} is no better than ignoring them."
    return with_notices(result, [warning("fragments-no-information", text)])


@dataclass(frozen=True)
class _Fold:
    """A fold's model, under the bounds of its training sources."""

    model: CalibratedTwoLevel
    frozen: FrozenModel
    test: IntArray

    @classmethod
    def of(cls, model: CalibratedTwoLevel, split: Split, whole: Assessment) -> "_Fold":
        rows = np.arange(len(whole.sample.codes))[split.train]
        counted = whole.performance.setting.counted(whole.sources)
        bounds = pair_range(whole.sample[rows].bounds_log10(counted and counted[rows]), 0, 1)
        return cls(model, FrozenModel(model.calibration, CLASSES[0], bounds), split.test)

    def comparisons(self, llrs: FloatArray, sizes: IntArray) -> Comparisons:
        return Comparisons(
            self.frozen, self.model.lines.scores(llrs, sizes), sides=self.frozen.sides()
        )

    def mixed(self, cases: Sequence[MixedCase]) -> FloatArray:
        """Their LLRs with no limits, and as issued."""
        two_level, llrs, sizes, weights = self.model.two_level, [], [], []
        for case in cases:
            groupings = Groupings.of(two_level, case.fragments)
            members = groupings.members
            llrs.append(two_level.group_llrs(case.control, case.fragments, members).mean(axis=0))
            sizes.append(
                np.column_stack([np.full(len(members), len(case.control)), members.sum(axis=1)])
            )
            weights.append(groupings.log_weights)
        means = Means(
            self.comparisons(np.hstack(llrs), np.vstack(sizes)), Averaging.weighted(weights)
        )
        return np.array([means.free_llr, means.llr])


def _with_one_row(study: Study, folds: Sequence[_Fold], whole: Assessment) -> MixedAssessment:
    """The validation's own comparisons, with one row of each recovered item, drawn whatever their order."""
    rng, designs = np.random.default_rng([study.seed, 6]), []
    for design in study.designs:
        items = design.recovered
        order = rng.permutation(np.lexsort([*items.rows.T, items.item]))
        designs.append(
            replace(design, rest=Items(items.rows[order], items.item[order]).between(0, 1))
        )
    single = replace(study, designs=designs)
    parts = []
    for fold in folds:
        made = study.comparisons[fold.test]
        weighed = fold.comparisons(single.llrs(fold.model.two_level, made), single.sizes(made))
        parts.append([weighed.free_llr, weighed.llr])
    made = study.comparisons[np.concatenate([fold.test for fold in folds])]
    return _assessed(made.a, made.b, np.hstack(parts), whole, 1, 1)


def _assessed(
    a: IntArray, b: IntArray, llrs: FloatArray, whole: Assessment, *most: int
) -> MixedAssessment:
    """A case counts as a trial between the control's source, `a`, and that of its first fragments, `b`."""
    sources, codes = Sources(a, b, int(max(a.max(), b.max())) + 1)[:], (a != b).astype(np.intp)
    free, issued = (Sample(Evidence.from_llr(llr, CLASSES), codes, CLASSES[0]) for llr in llrs)
    before, after = (
        measure_some(s, sources, whole.performance.setting, ["cllr"]) for s in (free, issued)
    )
    return MixedAssessment(before, after, misled(issued, sources), *most)
