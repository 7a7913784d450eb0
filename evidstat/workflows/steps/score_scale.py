"""What the scores are taken to be: their scale."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.core.notices import Notice, note, warning
from evidstat.core.option_markup import either
from evidstat.core.scales import SCALES, Scale
from evidstat.io.trials import Trials
from evidstat.io.vocabulary import LOGARITHM, scale_in_name, words
from evidstat.validation.checks.trials import about_scale

_ASSUMED = note(
    "scale-assumed",
    "The values are assumed to be natural logs (ln).",
    "If they are not, pass `--scale log10`, lr or prob.",
)


@dataclass(frozen=True)
class Settled:
    """A scale, the lines that say how it was settled, and any doubts."""

    scale: Scale
    design: list[str]
    notices: list[Notice]


def scale_of_evidence(column: str, stated: str | None, usual: str | None = None) -> Settled:
    """For values that claim to be evidence: the scale as stated, as named, or else natural logs.

    `usual` is the scale of the tool whose layout the file has. Others may write the same headings.
    """
    name = stated or scale_in_name(column)
    if name == "log2":
        raise InputError(
            f"Going by its name, {quoted(column)} holds base-2 logs.",
            "Multiply them by ln 2, or say what they are with `--scale`.",
            option="scale",
        )
    ground = "" if stated else ", going by the name" if name else " (assumed)"
    line = f"Scale of {column}: {SCALES[name or 'ln']}{ground}"
    doubt = _ASSUMED
    if LOGARITHM.search(" ".join(words(column))):
        doubt = base_unknown(column, "is named as a logarithm")
    if usual:
        doubt = warning(
            "layout-scale",
            f"The values are taken as natural logs, but the tool that writes this layout gives "
            f"{SCALES[usual]}.",
            f"If the file is from it, pass `--scale {usual}`; if not, `--scale ln`.",
        )
    return Settled(Scale(name or "ln"), [line], [] if name else [doubt])


def base_unknown(column: str, finding: str) -> Notice:
    return warning(
        "log-base",
        f"{quoted(column)} {finding}, but nothing states its base. It is taken as natural.",
        "Say which with `--scale log10` or `--scale ln`.",
    )


def scale_of_scores(trials: Trials, stated: str | None) -> Settled:
    """For scores to fit: they are taken as they are, unless stated or shown to be on a scale."""
    are_ratios = {scale_in_name(name) for name in trials.roles.scores} == {"lr"}
    if (
        are_ratios
        and not (stated or trials.probabilities or trials.roles.categories)
        and trials.scores.min() >= 0
    ):
        scale, notices = trials.checked_scale("lr")
        return Settled(
            scale, [f"The scores are read as {SCALES['lr']}, going by the name"], notices
        )
    scale, notices = trials.checked_scale(stated)
    if stated or trials.probabilities:
        return Settled(scale, [f"The scores are read as {SCALES[scale.name]}"], notices)
    return Settled(scale, [], [*notices, *about_scale(trials)])


def finite_scores(
    trials: Trials, training: Trials, scale: Scale
) -> tuple[FloatArray, list[Notice]]:
    """The scores, with any infinite LLR moved to the training trials' most extreme finite one."""
    if scale.per_class or not (infinite := np.isinf(scale.to_logs(trials.scores))).any():
        return trials.scores, []
    usable = np.isfinite(scale.to_logs(training.scores))
    if not usable.any(axis=0).all():
        raise trials.error_at(infinite, ": that column has no finite value to fit.")
    finite = np.where(usable, training.scores, np.nan)
    held = trials.scores.clip(np.nanmin(finite, 0), np.nanmax(finite, 0))
    text = (
        f"Moved {counted(int(infinite.sum()), 'infinite value')} to the most extreme finite one "
        f"for fitting; the first is {trials.first_of(infinite)}."
    )
    return np.where(infinite, held, trials.scores), [note("infinite-score", text)]


def require_target(target: str | None, classes: Sequence[str]) -> None:
    if target is None:
        cause = f"High values could favour either of {listed(classes)}."
        raise InputError(
            cause, f"Name the numerator with {either('--target', classes)}.", option="target"
        )
