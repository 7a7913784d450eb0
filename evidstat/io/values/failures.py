"""Failed comparisons: the scores that mean one, and what becomes of such trials."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from evidstat.core.arrays import BoolArray, FloatArray
from evidstat.core.errors import InputError, counted, quoted
from evidstat.core.notices import Notice, note, warning
from evidstat.core.option_markup import either
from evidstat.core.scales import RANGES
from evidstat.io.labels import by_class, class_named
from evidstat.io.reading import Reading
from evidstat.io.roles.scores import class_columns
from evidstat.io.trials import Trials
from evidstat.io.values.blanks import Loss
from evidstat.io.vocabulary import MISSING, scale_in_name

_UNEQUAL_BY_CHANCE, _UNEQUAL_RATES = 0.01, 1.5
_JUST_BEYOND = 1e-6
_DECILES = np.arange(1, 10) / 10
_MOST_NAMED_CLASSES = 6


def with_rejections(trials: Trials, reading: Reading) -> Trials:
    """Each failed score becomes one just beyond that which least favours the target."""
    names, classes = trials.roles.scores, trials.classes
    if reading.classes or class_columns(names, classes):
        cause = "`--failures reject` is for the scores of one target class, and these are of each class."
        raise InputError(cause, "Pass `--failures drop`.", option="failures")
    if trials.roles.categories:
        cause = "`--failures reject` needs a lowest score, which categories lack."
        raise InputError(cause, "Let a failure be a category of its own.", option="failures")
    if trials.target is None:
        cause = "`--failures reject` must know which class a failure counts against."
        raise InputError(cause, f"Name it with {either('--target', classes)}.", option="target")
    is_target, scores = trials.codes == classes.index(trials.target), trials.scores.copy()
    for name, values in zip(names, scores.T, strict=True):
        scale = reading.scale or scale_in_name(name)
        limits = 0 if scale in RANGES else -np.inf, 1 if scale == "prob" else np.inf
        values[np.isnan(values)] = np.clip(_rejecting_score(values, is_target), *limits)
    total = sum(trials.failures.values())
    text = (
        f"Rejected {counted(total, 'failed trial')}: {_in_words(trials.failures, total)}. Each has a score "
        f"just beyond the one that least favours {quoted(trials.target)}."
    )
    return replace(trials, scores=scores).noting(note("failures-rejected", text))


def _rejecting_score(values: FloatArray, is_target: BoolArray) -> float:
    is_known = np.isfinite(values)
    targets, others = values[is_known & is_target], values[is_known & ~is_target]
    if not (len(targets) and len(others)):
        raise InputError(
            "Every trial of a class has failed.", "Check `--failure`.", option="failure"
        )
    step = _JUST_BEYOND * np.ptp(values[is_known])
    rises = np.quantile(targets, _DECILES).sum() >= np.quantile(others, _DECILES).sum()
    return float(np.nanmin(values) - step if rises else np.nanmax(values) + step)


def about_dropped(
    by_label: Mapping[str, int], kept: Mapping[str, int], file: str, cure: str = ""
) -> Iterator[Notice]:
    """How many trials each class lost. `kept` are the counts of those that it still has."""
    if total := sum(by_label.values()):
        lost = by_class(by_label, list(kept))
        text = f"Dropped {counted(total, 'row')} with a missing value or a failure from {file}"
        yield note("rows-dropped", f"{text}: {_in_words(lost, total)}.")
        gone = [
            label
            for label in by_label
            if label not in MISSING and not class_named(label, list(kept))
        ]
        if (loss := Loss(total, total + sum(kept.values()), gone)).is_serious:
            yield loss.doubt(cure)
        yield from _doubts_about_losses(
            lost, {name: count + lost[name] for name, count in kept.items()}
        )


def _in_words(counts: Mapping[str, int], total: int) -> str:
    """The counts of the classes that have most, and the rest of the `total`."""
    most = sorted(counts, key=lambda name: -counts[name])[:_MOST_NAMED_CLASSES]
    rest = total - sum(counts[name] for name in most)
    parts = [f"{counts[name]} of {quoted(name)}" for name in most]
    return ", ".join([*parts, *([f"{rest} of another class or none"] if rest else [])])


def _doubts_about_losses(lost: Mapping[str, int], totals: Mapping[str, int]) -> Iterator[Notice]:
    """Trials that are dropped more often in one class leave figures that flatter the system."""
    from scipy.special import chdtrc

    counts, sizes = (np.array([found.get(name, 0) for name in totals]) for found in (lost, totals))
    rates, usual = counts / sizes, counts.sum() / sizes.sum()
    if not usual or rates.max() < _UNEQUAL_RATES * rates.min():
        return
    excess = np.maximum(np.abs(counts - usual * sizes) - 0.5, 0)
    if (
        chdtrc(len(sizes) - 1, (excess**2 / (sizes * usual * (1 - usual))).sum())
        < _UNEQUAL_BY_CHANCE
    ):
        most, least = (
            f"{rates[k]:.1%} of {quoted(list(totals)[k])}" for k in (rates.argmax(), rates.argmin())
        )
        yield warning(
            "dropped-unequally",
            f"The dropped trials are {most}, but {least}. The figures describe only the trials that are "
            "left, and may flatter the system.",
            "`--failures reject` counts a failed or blank score as a rejection.",
        )
