"""``compare --fragments``: each fold's model weighs mixed cases, just as ``apply --fragments`` would."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evidstat.case.comparison_lrs import Comparisons
from evidstat.case.mean_lrs import Averaging, Means
from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.notices import warning
from evidstat.core.pair_bounds import pair_range
from evidstat.core.sources import Sources
from evidstat.evidence import Evidence
from evidstat.frozen.model import FrozenModel
from evidstat.models.methods import TWO_LEVEL_CALIBRATION
from evidstat.models.two_level.groupings import Groupings
from evidstat.models.two_level.methods import PairMethod
from evidstat.results.base import with_notices
from evidstat.results.calibration import CalibrateResult
from evidstat.validation.assessment import Assessment, MixedAssessment
from evidstat.validation.held_out.cross_fitting import Split
from evidstat.validation.held_out.pairs import PairFitter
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
        if len(able) < 2:
            continue
        sources = rng.integers(min(MOST_SOURCES, len(able) - 1)) + 1
        chosen = able[number % 2 :][:sources]
        pieces = []
        for item in chosen:
            rows = rng.permutation(design.rest.rows[design.rest.item == item])
            pieces.append(rows[: rng.integers(min(_MOST_FRAGMENTS_A_SOURCE, len(rows))) + 1])
        yield MixedCase(
            design.control.rows[design.control.item == able[0]],
            np.vstack(pieces),
            int(design.sources[able[0]]),
            np.repeat(design.sources[chosen], list(map(len, pieces))),
        )


def with_mixed_cases(
    result: CalibrateResult,
    fitter: PairFitter,
    methods: Mapping[str, PairMethod],
    splits: Sequence[Split],
    progress: Progress,
) -> CalibrateResult:
    study, rng = fitter.study, np.random.default_rng([fitter.study.seed, 5])
    count = 2 * -(-min(_MOST_CASES, _CASES_A_SOURCE * study.count) // (2 * len(splits)))
    folds = []
    for split in splits:
        unseen = np.setdiff1d(np.arange(study.count), study.comparisons.a[split.train])
        if cases := list(mixed_cases(study, unseen, count, rng)):
            folds.append((split, cases))
    tasks = [(name, *fold) for name in methods for fold in folds]
    llrs: dict[str, list[FloatArray]] = {name: [] for name in methods}
    for name, split, cases in tracked(tasks, len(tasks), "Weighing mixed cases", progress):
        llrs[name].append(_weighed(fitter, methods[name], split, cases, result.methods[name]))

    every = [case for _, cases in folds for case in cases]
    assessments = {
        name: replace(whole, fragments=_assessed(every, np.hstack(llrs[name]), whole))
        for name, whole in result.methods.items()
    }
    result = replace(result, methods=assessments)
    if (mixed := assessments[result.method].fragments) and mixed.issued["cllr"] < 1:
        return result
    text = f"On cases with fragments of several sources, {result.method} is no better than ignoring them."
    return with_notices(result, [warning("fragments-no-information", text)])


def _weighed(
    fitter: PairFitter,
    method: PairMethod,
    split: Split,
    cases: Sequence[MixedCase],
    whole: Assessment,
) -> FloatArray:
    """The cases' LLRs with no limits and as issued, under the bounds of the fold's training sources."""
    fit, scores, weights = fitter.fit(method, split.train), [], []
    for case in cases:
        groupings = Groupings.of(fit.two_level, case.fragments)
        sizes = groupings.members.sum(axis=1)
        sizes = np.column_stack([np.full(len(sizes), len(case.control)), sizes])
        scores.append(
            fit.lines.scores(groupings.llrs(fit.two_level, case.control, case.fragments), sizes)
        )
        weights.append(groupings.log_weights)
    rows = np.arange(len(whole.sample.codes))[split.train]
    counted = whole.performance.setting.counted(whole.sources)
    bounds = pair_range(whole.sample[rows].bounds_log10(counted and counted[rows]), 0, 1)
    model = FrozenModel(fit.calibration.fit(TWO_LEVEL_CALIBRATION), CLASSES[0], bounds)
    means = Means(
        Comparisons(model, np.vstack(scores), sides=model.sides()), Averaging.weighted(weights)
    )
    return np.array([means.free_llr, means.llr])


def _assessed(cases: Sequence[MixedCase], llrs: FloatArray, whole: Assessment) -> MixedAssessment:
    """A case counts as a trial between the control's source and that of its first fragments."""
    a, b = np.array([(case.control_source, case.sources[0]) for case in cases]).T
    sources, codes = Sources(a, b, int(max(a.max(), b.max())) + 1)[:], (a != b).astype(np.intp)
    free, issued = (Sample(Evidence.from_llr(llr, CLASSES), codes, CLASSES[0]) for llr in llrs)
    before, after = (
        measure_some(s, sources, whole.performance.setting, ["cllr"]) for s in (free, issued)
    )
    most_sources = max(len(set(case.sources)) for case in cases)
    most_fragments = max(len(case.fragments) for case in cases)
    return MixedAssessment(before, after, misled(issued, sources), most_sources, most_fragments)
