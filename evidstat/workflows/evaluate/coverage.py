"""Which of a check's trials are new and within the model's scope, and which conditions they cover."""

from collections.abc import Sequence

import numpy as np

from evidstat.core.arrays import BoolArray, IntArray, class_counts
from evidstat.core.weighting import effective_units
from evidstat.frozen.drift import Coverage
from evidstat.frozen.fingerprints import hashes_of
from evidstat.frozen.model import FrozenModel
from evidstat.frozen.scope import Scope, levels_in
from evidstat.io.table import Table
from evidstat.io.trials import Trials

_LEAST_SHARE_OF_A_LEVEL = 0.2  # of an even share
_NOTICEABLE = 0.05  # a smaller share of trials may agree with the validation's by chance


def own_share(frozen: FrozenModel, trials: Trials) -> float:
    """The share that are the validation's own, by their contents."""
    kinds = zip(frozen.fingerprints, hashes_of(trials), strict=False)
    return max((fingerprint.share_of(hashes) for fingerprint, hashes in kinds), default=0.0)


def coverage_of(
    frozen: FrozenModel, trials: Trials, tables: Sequence[Table], own: float
) -> tuple[Coverage, IntArray]:
    """With the trials to judge. The `tables` are those that they were read from, if they had columns."""
    outside = np.zeros(len(trials.codes), dtype=bool)
    unchecked = np.full(len(trials.codes), frozen.scope != Scope())
    if tables:
        rows = np.hstack([frozen.scope.check(table) for table in tables])
        outside, unchecked = (_trials_with(flagged, trials, tables) for flagged in rows)
    is_own = np.zeros_like(outside)
    for fingerprint, hashes in zip(
        frozen.fingerprints if own > _NOTICEABLE else (), hashes_of(trials), strict=False
    ):
        known = fingerprint.knows(hashes)
        is_own |= known if trials.measured is None else _of_sources(known, trials, least=0.5)
    judged = np.flatnonzero(~(outside | is_own))
    codes = trials.codes[judged]
    sources = 0
    if class_counts(codes, len(trials.classes)).min() > 1:
        weights = None if trials.frequencies is None else trials.frequencies[judged].astype(float)
        sources = effective_units(codes, trials.sources and trials.sources[judged], weights)
    levels: dict[str, list[str]] = {}
    missing: dict[str, list[str]] = {}
    for condition in (c for c in frozen.conditions_met if c.levels[1:]):
        places = np.concatenate(
            [levels_in(table, condition) for table in tables] or [np.empty(0, int)]
        )
        levels[condition.column], missing[condition.column] = [], []
        for place, level in enumerate(condition.levels):
            share = (
                _trials_with(places == place, trials, tables)[judged].mean()
                if tables and sources
                else 0
            )
            is_covered = share * len(condition.levels) >= _LEAST_SHARE_OF_A_LEVEL
            (levels if is_covered else missing)[condition.column].append(level.name)
    shares = float(outside.mean()), float((unchecked & ~outside).mean())
    return Coverage(own, *shares, len(judged), sources, levels, missing), judged


def _trials_with(flagged: BoolArray, trials: Trials, tables: Sequence[Table]) -> BoolArray:
    """The trials that come from some rows of the tables."""
    if trials.measured is not None:
        return _of_sources(flagged, trials, least=0)
    lines = tables[0].columns.get(trials.roles.scores[0], tables[0].first).lines
    return np.isin(trials.lines[np.arange(len(trials.codes))], lines[np.flatnonzero(flagged)])


def _of_sources(flagged: BoolArray, trials: Trials, least: float) -> BoolArray:
    """The comparisons with a source of which more than that share of the measured rows are flagged."""
    assert trials.measured is not None and trials.sources is not None
    is_flagged = np.bincount(trials.measured.item, flagged) > least * trials.measured.sizes
    return is_flagged[trials.sources.a] | is_flagged[trials.sources.b]
