"""What a reader must know of the trials themselves: their numbers, their repeats and their scores."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evidstat.core.arrays import FloatArray
from evidstat.core.errors import counted, listed, quoted
from evidstat.core.notices import Notice, note, warning
from evidstat.core.option_markup import either
from evidstat.core.scales import Scale
from evidstat.core.sources import FEW_SOURCES
from evidstat.io.trials import Trials
from evidstat.io.values.class_scores import unlogged_scale
from evidstat.io.vocabulary import PROBABILITY, scale_in_name, words
from evidstat.metrics.binary import Evaluation
from evidstat.validation.checks.repeats import repeated_share, shared_trials

_FEW_TRIALS = 30
_FEW_REPEATS = 0.02  # fewer move a bound by less than its step of 0.01 in log10


def about_sample(trials: Trials) -> Iterator[Notice]:
    """What the numbers of sources and trials do to the trust in the figures."""
    if trials.sources is None:
        yield warning(
            "sources-unknown",
            "The sources are unknown, so the trials are taken as independent. If some share a "
            "person or an item, intervals are too narrow and tests too keen.",
            "Name the columns with `--source`.",
        )
    elif (count := trials.sources.effective(trials.codes)) < FEW_SOURCES:
        yield warning(
            "few-sources",
            f"A class rests on only {counted(count, 'effective source')}, counted by their sizes, so "
            "intervals and p-values are rough, and the figures may not carry over to other sources.",
        )
    if few := [name for name, count in trials.counts.items() if count < _FEW_TRIALS]:
        text = f"There are under {_FEW_TRIALS} trials of {listed(few)}, so every figure is rough."
        yield warning("few-trials", text)
    if not trials.roles.features:  # `compare` makes each comparison once
        yield from about_repeats(trials, "trials")


def about_repeats(trials: Trials, what: str) -> Iterator[Notice]:
    may_repeat = trials.roles.count or trials.roles.only_categories
    if not may_repeat and (share := repeated_share(trials.scores, trials.codes, trials.sources)):
        yield (note if share < _FEW_REPEATS else warning)(
            "repeated-trials",
            f"About {share:.1%} of the {what} are repeated: they have the scores, the class and the "
            "sources of another. Repeats widen the bounds and narrow the intervals without cause.",
            "Keep one of each.",
        )


def about_test(trials: Trials, judged: Trials) -> Iterator[Notice]:
    """Whether separate test trials overlap with the training trials."""
    if trials.source_ids is not None and judged.source_ids is not None:
        shared = sum(
            pc.is_in(*ids).true_count
            for ids in zip(_unseen_ids(judged), _unseen_ids(trials), strict=False)
        )
        if shared:
            yield warning(
                "test-shares-sources",
                f"The test trials share {counted(shared, 'source id')} with the training trials. "
                "If they are the same sources, the figures are too optimistic.",
            )
    if trials.roles.only_categories:
        return
    if count := shared_trials(trials.scores, trials.codes, judged.scores, judged.codes):
        yield warning(
            "test-shares-trials",
            f"Of the {len(judged.codes)} test trials, {count} have the scores and the class of a "
            "training trial, far more than chance explains. The overlap makes the figures too "
            "optimistic.",
            "Check that the files are separate.",
        )
    yield from about_repeats(trials, "training trials")


def _unseen_ids(trials: Trials) -> list[pa.Array]:
    """For each kind of source that a test must not share."""
    ids, sources = trials.source_ids, trials.sources
    assert ids is not None and sources is not None
    first = sources.kinds[0].count
    return [ids[:first], ids[first:]][: 2 if sources.crossed and not sources.known else 1]


def about_scale(trials: Trials) -> Iterator[Notice]:
    """Whether scores that are to be fitted as they are look like LRs or probabilities."""
    ratios = [name for name in trials.roles.scores if scale_in_name(name) == "lr"]
    if ratios and trials.scores.min() >= 0:
        text = f"{listed(ratios)} may hold LRs and not their logs, and is fitted as it is."
        advice = "If all the scores are LRs, pass `--scale lr`; if not, take its logs, or pass `--scale ln`."
        yield warning("maybe-lr", text, advice)
    if unlogged_scale(trials):
        yield taken_as_logs(trials)
        return
    columns = zip(trials.roles.scores, trials.scores.T, strict=True)
    if shares := [name for name, values in columns if _look_like_probabilities(name, values)]:
        text = (
            f"The values of {listed(shares)} look like probabilities, and are fitted as they are."
        )
        advice = "If they are, pass `--scale prob`: a fit on their log odds is usually better."
        yield warning("maybe-probabilities", text, advice)


def taken_as_logs(trials: Trials) -> Notice:
    scale = unlogged_scale(trials)
    return warning(
        "maybe-probabilities",
        f"The class scores all lie within 0 and {1 if scale == 'prob' else 100}, as probabilities do, but "
        "are taken as logs.",
        f"If they are not logs, pass `--scale {scale}`; if they are, `--scale ln`.",
    )


def _look_like_probabilities(name: str, values: FloatArray) -> bool:
    """Between 0 and 1, and either named so or crowded against the ends, as a cosine is not."""
    if values.min() < 0 or values.max() > 1 or not ((values > 0) & (values < 1)).any():
        return False
    crowded = ((values < 0.05) | (values > 0.95)).mean() > 0.2 and np.ptp(values) > 0.95
    return bool(crowded or PROBABILITY.search(" ".join(words(name))))


def about_direction(trials: Trials, scale: Scale) -> Iterator[Notice]:
    """With two classes, which is the numerator, and which scores fall as it gets likelier."""
    if len(trials.classes) != 2:
        return
    first, second = map(quoted, trials.classes)
    if trials.target is None:
        yield warning(
            "target-assumed",
            f"The labels do not say which class a high LR supports, so LRs weigh {first} against {second}.",
            f"Name it with {either('--target', trials.classes)}.",
        )
    falling = []
    for name, column in zip(trials.roles.scores, trials.scores.T, strict=True):
        if name not in trials.roles.numbers:
            continue
        sides = column[trials.codes == 0], column[trials.codes == 1]
        if not scale.per_class and Evaluation(*sides[::-1]).eer < Evaluation(*sides).eer - 0.05:
            falling.append(name)
    if falling:
        yield note(
            "distance", f"Lower values of {listed(falling)} favour {first}, as with a distance."
        )
