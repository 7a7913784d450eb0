"""The prior that probabilities may hold. Evidence is what is left when it is taken out."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from evidstat.core.arrays import FloatArray, class_counts, log_softmax
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.notices import Notice, warning
from evidstat.core.option_markup import typed
from evidstat.io.labels import class_named
from evidstat.io.quick_models import even_sample
from evidstat.io.trials import Trials

_FAR_BETTER, _LEAST_GAIN = 0.85, 0.02  # a ratio of costs, and bits
_SUREST_LOG = 30


def log_prior(stated: Any, trials: Trials) -> FloatArray:
    """For each class, from ``--prevalence``. One class may be left out, and has the rest."""
    classes, shares = trials.classes, dict[str, float]()
    if not (entries := _entries(stated)):
        return np.zeros(len(classes))
    for label, share in entries:
        name = class_named(label, classes) if label else trials.target
        if name is None or name in shares:
            cause = f"`--prevalence` must say, once, which of {listed(classes)} each share is of."
            raise InputError(
                cause,
                f"Write it as {typed('--prevalence', f'{classes[0]}=0.05')}.",
                option="prevalence",
            )
        shares[name] = share
    rest = 1 - sum(shares.values())
    prior = np.array([shares.get(name, rest) for name in classes])
    if len(shares) < len(classes) - 1 or not ((prior > 0).all() and abs(prior.sum() - 1) < 0.02):
        cause = f"`--prevalence` needs a share above 0 for each of {listed(classes)}, and they must sum to 1."
        raise InputError(cause, "One class may be left out.", option="prevalence")
    return np.log(prior / prior.sum())


def prior_line(logs: FloatArray, trials: Trials) -> list[str]:
    shares = (
        f"{name} {share:.3g}" for name, share in zip(trials.classes, np.exp(logs), strict=True)
    )
    return [f"Prior taken out: {', '.join(shares)}"] if logs.any() else []


def doubts_about_prior(name: str, logs: FloatArray, trials: Trials) -> Iterator[Notice]:
    """`logs` are the probabilities', a column for each class; or for two classes, their log odds."""
    counts = class_counts(trials.codes, len(trials.classes))
    shares, rows = counts / counts.sum(), even_sample(trials.codes)
    logs, codes = logs[rows].clip(-_SUREST_LOG, _SUREST_LOG), trials.codes[rows]
    logs = logs if logs.ndim > 1 else np.column_stack([logs, np.zeros_like(logs)])

    def cost(prior: FloatArray) -> float:
        losses = -log_softmax(logs - prior)[np.arange(len(rows)), codes] / np.log(2)
        return float(np.average(losses, weights=1 / np.bincount(codes)[codes]))

    as_given, adjusted = cost(np.zeros(len(shares))), cost(np.log(shares))
    if adjusted < min(_FAR_BETTER * as_given, as_given - _LEAST_GAIN):
        each = (
            typed("--prevalence", f"{c}={p:.3g}")
            for c, p in zip(trials.classes[:-1], shares, strict=False)
        )
        yield warning(
            "maybe-prevalence",
            f"The probabilities of {quoted(name)} fit this file's shares of the classes far better than "
            "equal priors. They may hold a prior, and then are not likelihoods.",
            f"Give the prior that they were made with. This file's would be {' '.join(each)}.",
        )


def _entries(stated: Any) -> list[tuple[str, float]]:
    if isinstance(stated, Mapping):
        stated = [f"{name}={share}" for name, share in stated.items()]
    texts = map(
        str, stated if isinstance(stated, list | tuple) else () if stated is None else [stated]
    )
    try:
        return [(text.rpartition("=")[0].strip(), float(text.rpartition("=")[2])) for text in texts]
    except ValueError:
        cause = f"`--prevalence` is a share such as 0.05, or CLASS=0.05; found {stated!r}."
        raise InputError(cause, option="prevalence") from None
