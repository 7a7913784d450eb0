"""Scores that may be no results: a code for a failure, a slip, or one value for a whole class."""

from collections.abc import Iterator

import numpy as np

from evidstat.core.arrays import BoolArray, FloatArray, IntArray
from evidstat.core.errors import counted, quoted
from evidstat.core.notices import Notice, warning
from evidstat.core.option_markup import typed
from evidstat.core.scales import RANGES, off_scale, to_llr
from evidstat.core.wild import beyond_the_tail
from evidstat.io.trials import Trials
from evidstat.io.vocabulary import scale_in_name

_LEAST_SHARING = 3
_NEIGHBOURS = 12
_MOST_CODES = 3  # a system may have a code for each way to fail
_LEAST_DISTINCT = 20  # with fewer values, a gap is a step of the scale
# The gap to the other scores, as a share of their spread: if several classes have the value, and if one has.
_FAR, _VERY_FAR = 0.25, 3.0
_MOST_SAMPLED = 1000
_LEAST_TRIALS_A_CLASS = 10
_MOST_SCORES = 3  # among more, one that is constant in a class is ordinary


def doubts_about_values(trials: Trials, stated_scale: str | None) -> Iterator[Notice]:
    """LRs and probabilities are judged by their logs, on which a bound is not far from the rest."""
    wild = np.zeros(trials.scores.shape, dtype=bool)
    for column, (name, values) in enumerate(zip(trials.roles.scores, trials.scores.T, strict=True)):
        if name not in trials.roles.numbers:
            continue
        scale = stated_scale or scale_in_name(name) or "ln"
        is_unlogged = scale in RANGES and not off_scale(values, scale).any()
        logs = to_llr(values, scale) if is_unlogged else values
        is_code = np.isin(logs, [c for sign in (1, -1) for c in _codes(logs, trials.codes, sign)])
        if is_code.any():
            yield _maybe_failures(name, values[is_code])
        else:
            wild[:, column] = _wild_in_their_class(logs, trials.codes)
    if wild.any():
        value = _as_typed(trials.scores[wild][0])
        yield warning(
            "wild-score",
            f"{trials.first_of(wild)} is far beyond the usual values "
            f"({counted(int(wild.sum()), 'such value')}), and may rule the figures.",
            f"If it is a slip, fix it. To leave its row out, pass {typed('--failure', value)}.",
        )
    if len(trials.roles.scores) <= _MOST_SCORES:
        yield from _constant_classes(trials)


def _wild_in_their_class(values: FloatArray, classes: IntArray) -> BoolArray:
    """A small class may lie far out as a whole."""
    wild = beyond_the_tail(values)
    if wild.any():
        wild &= (np.bincount(classes, wild) < np.bincount(classes) / 2)[classes]
    return wild


def _constant_classes(trials: Trials) -> Iterator[Notice]:
    for name, values in zip(trials.roles.scores, trials.scores.T, strict=True):
        some = values[:: len(values) // _MOST_SAMPLED + 1 | 1]
        for code, label in enumerate(
            trials.classes if len(np.unique(some)) >= _LEAST_DISTINCT else ()
        ):
            own = values[trials.codes == code]
            if len(own) >= _LEAST_TRIALS_A_CLASS and (own == own[0]).all():
                yield warning(
                    "constant-class",
                    f"In {quoted(name)}, all {len(own)} trials of {quoted(label)} have exactly {own[0]:g}. "
                    "If that stands in for scores that were not computed, these figures are wrong.",
                    "Give that class its real scores.",
                )


def _maybe_failures(name: str, codes: FloatArray) -> Notice:
    texts = [_as_typed(code) for code in np.unique(codes)]
    return warning(
        "maybe-failures",
        f"In {quoted(name)}, {len(codes)} trials have exactly {' or '.join(texts)}, far from the other "
        "scores. If that marks a failed comparison, these figures are wrong.",
        f"If so, pass {' '.join(typed('--failure', text) for text in texts)}.",
    )


def _as_typed(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _codes(values: FloatArray, classes: IntArray, sign: int) -> list[float]:
    """The shared values at the low end, or with a negative `sign` at the high end, that a gap sets apart."""
    end = np.nanmin if sign > 0 else np.nanmax
    shared = list[float]()
    found = list[float]()
    rest = values
    while len(shared) < _MOST_CODES:
        code = float(end(rest))
        if np.isfinite(code) and np.count_nonzero(rest == code) < _LEAST_SHARING:
            break
        rest = rest[sign * rest > sign * code]
        shared += [code] if np.isfinite(code) else []
        some = np.unique(rest[:: len(rest) // _MOST_SAMPLED + 1 | 1])
        if len(some) < _LEAST_DISTINCT:
            break
        spread = np.ptp(np.quantile(some, [0.05, 0.95], method="nearest"))
        sharing = classes[np.isin(values, shared)]
        is_round = all(value.is_integer() or value == float(f"{value:.2g}") for value in shared)
        is_like_a_code = len(np.unique(sharing)) > 1 and (is_round or len(sharing) >= _NEIGHBOURS)
        far = (_FAR if is_like_a_code else _VERY_FAR) * float(spread)
        if is_like_a_code and len(sharing) >= _NEIGHBOURS:
            far = min(far, _span_of_neighbours(sign * rest))
        if sign * (end(rest) - code) > far:
            found = list(shared)
    return found


def _span_of_neighbours(values: FloatArray) -> float:
    """That of the lowest few distinct values. Next to a limit at which scores pile up, it exceeds the gap."""
    count = min(_MOST_SAMPLED, len(values) - 1)
    lowest = np.unique(np.partition(values, count)[:count])[:_NEIGHBOURS]
    return float(np.ptp(lowest)) if len(lowest) == _NEIGHBOURS else np.inf
