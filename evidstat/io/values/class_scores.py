"""Score columns that together are one likelihood function."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.notices import Notice, note, warning
from evidstat.io.column import sample_of
from evidstat.io.labels import class_named
from evidstat.io.roles.scores import class_columns
from evidstat.io.trials import Trials


def with_class_scores(trials: Trials, scale: str | None, stated: Sequence[str]) -> Trials:
    """Recognise columns that together are one likelihood function. `stated` is the class of each."""
    names, shares = trials.roles.scores, trials.scores
    if len(names) < 2 and not stated:
        return trials
    columns = _as_stated(trials, stated) if stated else class_columns(names, trials.classes)
    if not columns and _are_shares(shares, 1):
        columns = _with_any_affix(names, trials.classes)
    if columns:
        others = tuple(name for name in names if name not in columns)
        roles = replace(trials.roles, scores=tuple(columns), ignored=trials.roles.ignored + others)
        scores = trials.scores[:, [names.index(name) for name in columns]]
        # A class with no trials has its share too.
        shares = shares if _are_shares(shares, 1) or _are_shares(shares, 100) else scores
        trials = replace(trials, scores=scores, roles=roles, class_scores=True)
        if others:
            text = f"No trial has the class of the columns {listed(others)}, so they are not used."
            trials = trials.noting(note("class-absent", text))
    total = next((t for t in (1, 100)[: 2 if columns else 1] if _are_shares(shares, t)), None)
    if total:
        excess = np.abs(shares.sum(axis=1) / total - 1)
        total = total if excess.max() < min(0.0051 * shares.shape[1], 0.06) else None
        if columns and not total and scale is None:
            row = int(excess.argmax())
            raise InputError(
                "the scores look like probabilities, but this row sums to "
                f"{shares[row].sum():.4g}.",
                f"Fix it, or say what they are, as with `--scale {'prob' if shares.max() <= 1 else 'lr'}`.",
                trials.where(row),
                option="scale",
            )
    if (columns and not stated) or total:
        why = {1: "sum to one", 100: "sum to 100"}.get(total or 0, "are named after the classes")
        text = f"The score columns {why}, so each row is one likelihood function."
        trials = trials.noting(note("class-scores", text))
    return replace(trials, row_total=total)


def unlogged_scale(trials: Trials) -> str | None:
    """The scale that class scores seem to have, if they all lie within 0 and 1, or 0 and 100."""
    if not trials.class_scores or trials.probabilities or trials.scores.min() < 0:
        return None
    return "prob" if trials.scores.max() <= 1 else "lr" if trials.scores.max() <= 100 else None


def likeliest_classes(trials: Trials) -> list[str]:
    """For as many scores as classes, the class that each score most favours."""
    from scipy.optimize import linear_sum_assignment

    rows = sample_of(len(trials.codes))
    ranks = trials.scores[rows].argsort(axis=0).argsort(axis=0)
    totals = [ranks[trials.codes[rows] == code].sum(axis=0) for code in range(len(trials.classes))]
    means = totals / np.bincount(trials.codes[rows], minlength=len(totals)).clip(1)[:, None]
    return [trials.classes[code] for code in linear_sum_assignment(means.T, maximize=True)[1]]


def _as_stated(trials: Trials, stated: Sequence[str]) -> list[str]:
    names, given = trials.roles.scores, [class_named(text, trials.classes) for text in stated]
    if len(stated) != len(names):
        cause = f"`--classes` names {len(stated)}, and the score columns are {listed(names)}."
        raise InputError(
            cause,
            "Name one class for each, or choose the columns with `--score`.",
            option="classes",
        )
    if wrong := [name for name in trials.classes if given.count(name) != 1]:
        cause = f"`--classes` must name each label once, and does not so name {listed(wrong)}."
        raise InputError(cause, "Add it, or leave its trials out with `--where`.", option="classes")
    return [names[given.index(name)] for name in trials.classes]


def _with_any_affix(names: Sequence[str], classes: Sequence[str]) -> list[str] | None:
    """The columns whose names differ just by the classes, as .pred_no and .pred_yes do."""
    plain, wanted = ([text.casefold() for text in texts] for texts in (names, classes))
    for name in plain:
        before, found, after = name.rpartition(wanted[0])
        expected = [f"{before}{label}{after}" for label in wanted]
        is_apart = not (before[-1:] + after[:1]).isalnum() and bool(before or after)
        if found and is_apart and len(set(expected) & set(plain)) == len(classes):
            return [names[plain.index(name)] for name in expected]
    return None


def doubts_about_label(trials: Trials) -> Iterator[Notice]:
    """A label that is always the class with the highest score may be the system's own decision."""
    many = trials.class_scores and len(trials.codes) >= 50
    if many and (trials.scores.argmax(axis=1) == trials.codes).all():
        yield warning(
            "label-is-threshold",
            f"The label {quoted(trials.roles.label)} is always the class with the highest score. If "
            "it is the system's own decision, these figures mean nothing.",
            "Give the true labels with `--key` or `--label`.",
        )


def _are_shares(scores: FloatArray, total: int) -> bool:
    """Whether most rows are shares that sum to about the total."""
    in_range = scores.min() >= 0 and scores.max() <= total
    return bool(in_range and np.median(np.abs(scores.sum(axis=1) / total - 1)) < 0.11)
