"""What is to be fitted: the methods, their rows, and the folds or the separate test."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.folds import Fold, make_folds, trains_every_class
from evidstat.core.notices import Notice, note
from evidstat.core.scales import Scale
from evidstat.io.reading import Names, as_names
from evidstat.io.trials import Trials
from evidstat.models.inputs import Inputs, LabelledScores
from evidstat.validation.held_out.cross_fitting import Split

_DEALS = 20  # with few sources, some deals leave a class out and others do not


@dataclass(frozen=True)
class Plan:
    """The splits, and the lines that describe them."""

    splits: list[Split]
    design: list[str]
    notices: list[Notice]


def cross_validation(
    trials: Trials, scores: FloatArray, count: int, seed: int, every_class: bool
) -> Plan:
    """About `count` folds of the trials, whose scores for fitting are `scores`."""
    sources, notices = trials.sources and trials.sources.held_out, []
    units = sources.count if sources else len(trials.codes)
    two_sided = bool(sources and sources.two_sided)
    if two_sided and count < 3:
        cause = (
            "With two sources a trial, two groups are held out at once: use `--folds 3` or more."
        )
        raise InputError(cause, option="folds")
    if count > units:
        kind, count = "sources" if sources else "trials", units
        text = f"There are only {units} {kind}, so as many folds were made."
        notices.append(note("few-folds", text))
    folds = _usable_folds(trials, max(count, 2), seed, every_class)
    design = f"{count}-fold cross-validation"
    design += f" by {trials.roles.sources[0]}" if sources else ""
    if two_sided:
        design = f"Cross-validation by source, in {len(folds)} pairs of {count} groups"
    lines = [design]
    if trials.sources and trials.sources.known:
        item, known = trials.roles.sources
        lines.insert(
            0, f"Every {known} is in every fold, so the figures are for a known one on a new {item}"
        )
    splits = []
    for fold in folds:
        test = trials.sorted_rows[fold.test]
        splits.append(
            Split(fold.train, scores[test], test, trials.covariates and trials.covariates[test])
        )
    return Plan(splits, lines, notices)


def _usable_folds(trials: Trials, count: int, seed: int, every_class: bool) -> list[Fold]:
    """Folds of the sorted rows that each train on two classes or, if so asked, on every class."""
    rng, codes = np.random.default_rng(seed), trials.codes[trials.sorted_rows]
    sources = trials.sources and trials.sources[trials.sorted_rows]
    for _ in range(_DEALS):
        folds = make_folds(codes, sources, count, rng)
        if all(len(np.unique(codes[fold.train])) > 1 for fold in folds) and (
            not every_class or trains_every_class(folds, codes)
        ):
            return folds
    units = f"{len(trials.codes)} trials"
    cure = "Try more `--folds`" + (
        ", or give separate trials with `--test`." if every_class else "."
    )
    if trials.sources:
        units = f"the {trials.sources.count} sources in {listed(trials.roles.sources)}"
        cure += " If those are not sources, pass `--no-source`."
    cause = f"Cannot cross-validate on {units}: a fold leaves a class with nothing to train on."
    raise InputError(cause, cure, option="folds")


Known = TypeVar("Known")


def chosen_methods(names: Names, use: str | None, known: Mapping[str, Known]) -> dict[str, Known]:
    """The methods of ``--methods``, whose items may be lists with commas. They must include ``--use``."""
    parts = (part.strip().lower() for name in as_names(names) for part in name.split(","))
    wanted = list(dict.fromkeys(parts))
    if not wanted or not set(wanted) <= set(known):
        cause = f"`--methods` takes some of {listed(known, 20)}; found {listed(wanted) or 'none'}."
        raise InputError(cause, option="methods")
    if use is not None and use not in wanted:
        cause = f"`--use` {quoted(use)} is not among the methods compared, {listed(wanted)}."
        raise InputError(cause, option="use")
    return {name: known[name] for name in wanted}


def labelled_scores(trials: Trials, scores: FloatArray, scale: Scale) -> LabelledScores:
    """The trials with these scores, as an estimator takes them: in the order of `sorted_rows`."""
    inputs = Inputs(len(trials.roles.scores), trials.roles.scores, scale, trials.roles.categories)
    codes, classes = trials.codes.astype(np.intp), np.array(trials.classes, dtype=object)
    rows = LabelledScores(
        scores, codes, classes, inputs, trials.sources, trials.covariates, trials.frequencies
    )
    return rows[trials.sorted_rows]
