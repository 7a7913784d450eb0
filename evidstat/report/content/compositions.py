"""What compositions, evidence and Shapley compositions print, and the numbers that the latter draw."""

from itertools import combinations
from typing import Any

import numpy as np

from evidstat.aitchison import Composition, total_variance, variation
from evidstat.core.arrays import LN10, FloatArray, softmax
from evidstat.core.errors import InputError, counted, listed
from evidstat.evidence import Evidence
from evidstat.models.explanation import Explanation
from evidstat.report.content.groups import group_codes
from evidstat.report.document.text import Blocks, TextTable, fixed, number, significant

_MOST_PAIRED = 5  # classes
_MOST_PARTS = 20  # for the variation matrix


def composition_blocks(sample: Composition, groups: Any) -> Blocks:
    names = [str(name) for name in sample.names]
    parts = sample.parts.reshape(-1, len(names))
    if not len(parts):
        raise InputError("There are no compositions to summarise.")
    heading = f"{counted(len(parts), 'composition')} of {len(names)} parts"
    counts = [str(count) for count in sample.replaced.values()]
    title = "Zeros and non-detects that were replaced:"
    replaced = (
        TextTable(["", *map(str, sample.replaced)], [["Values", *counts]], title)
        if counts
        else None
    )
    if len(parts) == 1:
        return [heading, replaced, TextTable(["", "Share"], _rows(names, parts.T))]

    quartiles = np.quantile(parts, [0, 0.25, 0.5, 0.75, 1], axis=0)
    columns = np.insert(quartiles, 3, sample.center().parts, 0)
    header = ["", "Min.", "1st Qu.", "Median", "Centre", "3rd Qu.", "Max."]
    title = "Shares (the centre is the closed geometric mean):"
    matrix: str | TextTable = "The variation matrix is too large to print; variation() gives it."
    if len(names) <= _MOST_PARTS:
        rows = zip(names, variation(sample), strict=True)
        cells = [[name, *map(number, row)] for name, row in rows]
        matrix = TextTable(["", *names], cells, "Variation matrix (variances of log-ratios):")
    total = f"Total variance: {significant(total_variance(sample), 4)}"
    shares = TextTable(header, _rows(names, columns.T), title)
    return [
        heading,
        replaced,
        shares,
        matrix,
        total,
        None if groups is None else _centres(sample, groups),
    ]


def _centres(sample: Composition, groups: Any) -> TextTable:
    logs = sample.clr().reshape(-1, len(sample.names))
    codes, names = group_codes(groups, sample.index, len(logs), [])
    each = [logs[codes == code] for code in range(len(names))]
    rows = _rows(
        list(map(str, sample.names)), softmax(np.array([own.mean(axis=0) for own in each])).T
    )
    variances = [
        significant(own.var(axis=0, ddof=1).sum(), 4) if len(own) > 1 else "NA" for own in each
    ]
    rows += [["Rows", *(f"{len(own):,}" for own in each)], ["Total variance", *variances]]
    return TextTable(["", *map(str, names)], rows, "Centres of the groups:")


def evidence_blocks(evidence: Evidence, groups: Any) -> Blocks:
    """Of many classes, each is set against the last."""
    classes, count = list(evidence.classes), len(evidence.classes)
    logs = np.c_[
        evidence.log_ratios.reshape(-1, count - 1), np.zeros(evidence.log_ratios[..., 0].size)
    ]
    if not len(logs):
        raise InputError("There is no evidence to summarise.")
    pairs = [
        (i, j) for i, j in combinations(range(count), 2) if count <= _MOST_PAIRED or j == count - 1
    ]
    log10_lrs = {f"{classes[i]} : {classes[j]}": (logs[:, i] - logs[:, j]) / LN10 for i, j in pairs}
    way = "linear" if np.isfinite(logs).all() else "nearest"
    rows = [
        [name, *map(fixed, _quantiles(x, [0, 0.25, 0.5, 0.75, 1], way))]
        for name, x in log10_lrs.items()
    ]
    codes, names = group_codes(groups, None, len(logs), classes)
    each = {
        str(name): codes == code for code, name in enumerate(names or ["Rows"]) if code in codes
    }
    is_best = logs == logs.max(axis=1, keepdims=True)
    is_best &= is_best.sum(axis=1, keepdims=True) == 1
    favoured = [[name, *(f"{n:,}" for n in is_best[own].sum(axis=0))] for name, own in each.items()]
    medians = [
        [pair, *(fixed(_quantiles(x[own], [0.5], way)[0]) for own in each.values())]
        for pair, x in log10_lrs.items()
    ]
    return [
        f"Evidence of {counted(len(logs), 'row')} about {count} classes",
        TextTable(["", "Min.", "1st Qu.", "Median", "3rd Qu.", "Max."], rows, "log10 LR:"),
        TextTable(["", *map(str, classes)], favoured, "The class that is favoured:"),
        TextTable(["", *each], medians, "Median log10 LR in each group:") if names else None,
    ]


def _quantiles(values: FloatArray, shares: list[float], way: Any) -> list[float]:
    return np.quantile(values, shares, method=way).tolist()


def _rows(names: list[str], shares: np.ndarray) -> list[list[str]]:
    """Four decimals, or more for a part that needs them to show three digits."""
    decimals = np.clip(2 - np.floor(np.log10(np.median(shares, axis=1) + 1e-300)), 4, 8).astype(int)
    rows = zip(names, shares, decimals.tolist(), strict=True)
    return [[name, *(number(share, digits) for share in row)] for name, row, digits in rows]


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
