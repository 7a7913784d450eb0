"""Score columns that together are one likelihood function."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.notices import Notice, note, warning
from evidstat.io.roles.scores import class_columns
from evidstat.io.trials import Trials


def with_class_scores(trials: Trials, scale: str | None) -> Trials:
    """Recognise columns that together are one likelihood function."""
    names = trials.roles.scores
    if len(names) < 2:
        return trials
    if columns := class_columns(names, trials.classes):
        others = tuple(name for name in names if name not in columns)
        roles = replace(trials.roles, scores=tuple(columns), ignored=trials.roles.ignored + others)
        scores = trials.scores[:, [names.index(name) for name in columns]]
        # A class with no trials has its share too.
        shares = trials.scores if _are_shares(trials.scores) else scores
        trials = replace(trials, scores=scores, roles=roles, class_scores=True)
        if others:
            text = f"No trial has the class of the columns {listed(others)}, so they are not used."
            trials = trials.noting(note("class-absent", text))
    else:
        shares = trials.scores
    closed = False
    if _are_shares(shares):
        excess = np.abs(shares.sum(axis=1) - 1)
        closed = bool(excess.max() < min(0.0051 * shares.shape[1], 0.06))
        if columns and not closed and scale is None:
            row = int(excess.argmax())
            raise InputError(
                "the scores look like probabilities, but this row sums to "
                f"{shares[row].sum():.4g}.",
                "Fix it, or say what they are with --scale.",
                trials.where(row),
                option="scale",
            )
    if columns or closed:
        why = "sum to one" if closed else "are named after the classes"
        text = f"The score columns {why}, so each row is one likelihood function."
        trials = trials.noting(note("class-scores", text))
    return replace(trials, probabilities=closed)


def doubts_about_label(trials: Trials) -> Iterator[Notice]:
    """A label that is always the class with the highest score may be the system's own decision."""
    many = trials.class_scores and len(trials.codes) >= 50
    if many and (trials.scores.argmax(axis=1) == trials.codes).all():
        yield warning(
            "label-is-threshold",
            f"The label {quoted(trials.roles.label)} is always the class with the highest score. If "
            "it is the system's own decision, these figures mean nothing.",
            "Give the true labels with --key or --label.",
        )


def _are_shares(scores: FloatArray) -> bool:
    """Whether most rows are probabilities that sum to about one."""
    in_range = scores.min() >= 0 and scores.max() <= 1
    return bool(in_range and np.median(np.abs(scores.sum(axis=1) - 1)) < 0.11)
