"""What an explanation prints, and the numbers that it draws."""

from typing import Any

import numpy as np

from evidstat.core.arrays import LN10, FloatArray
from evidstat.core.errors import InputError, counted, listed
from evidstat.models.explanation import Explanation
from evidstat.report.document.text import Blocks, TextTable, number


def explanation_blocks(found: Explanation) -> Blocks:
    how = "exact" if found.exact else "sampled"
    heading = f"Shapley compositions of {counted(len(found.evidence), 'row')} ({how})"
    if not found.exact:
        error = number(found.tidy()["std.error"].max())
        heading += f"\nThe largest standard error is {error}, in natural logs."
    if len(found.evidence) > 1:
        sizes = {str(name): norm.mean() for name, norm in norms(found).items()}
        largest_first = sorted(sizes, key=lambda name: -sizes[name])
        rows = [[name, number(round(sizes[name], 12))] for name in largest_first]
        return [heading, TextTable(["", "Mean norm"], rows, "Size of each column's contribution:")]
    pair = pair_of(found, 0, None)
    start = found.baseline.llr(*pair).item() / LN10
    end = found.evidence.llr(*pair).item() / LN10
    steps = [(str(name), log10.item()) for name, log10 in log10_lrs(found, pair).items()]
    steps = [("(Baseline)", start), *steps, ("(Total)", end)]
    rows = [[name, number(round(log10, 12))] for name, log10 in steps]
    return [heading, TextTable(["", "log10 LR"], rows, f"For {pair[0]} against {pair[1]}:")]


def norms(found: Explanation) -> dict[Any, FloatArray]:
    return {name: np.linalg.norm(share.coordinates, axis=-1) for name, share in found.items()}


def log10_lrs(found: Explanation, pair: tuple[Any, Any]) -> dict[Any, FloatArray]:
    return {name: share.llr(*pair) / LN10 for name, share in found.items()}


def pair_of(found: Explanation, row: int | None, given: Any) -> tuple[Any, Any]:
    """The two classes as given, or else the likeliest of the row, or else the first."""
    classes = found.evidence.classes
    if given is None:
        order = (0, 1) if row is None else np.argsort(-found.evidence[row].log_likelihoods)
        return classes[order[0]], classes[order[1]]
    # The LR of a group of classes is not linear in the evidence, so its shares would not add up.
    given = given if isinstance(given, tuple | list) else [given]
    if len(given) != 2 or any(name not in classes for name in given):
        raise InputError(f"classes names two of {listed(classes)}; found {listed(given)}.")
    return given[0], given[1]
