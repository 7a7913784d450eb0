"""What a validation shows of the columns that no method used, but that may be conditions of its trials."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from evidstat.core.arrays import BoolArray, IntArray, class_counts
from evidstat.core.errors import quoted
from evidstat.core.notices import Notice, warning
from evidstat.core.option_markup import typed
from evidstat.io.column import Coded
from evidstat.io.vocabulary import MISSING
from evidstat.validation.assessment import Assessment
from evidstat.validation.misleading import misled
from evidstat.validation.paired_tests import paired_pvalue
from evidstat.validation.performance import measure_some

_LEAST_TRIALS_A_CLASS, _LEAST_SOURCES = 5, 5
_AMPLE_SHARE = 0.9  # of the trials must be in levels that have so many
_BY_CHANCE = 0.01
# Sources are of kinds if different ones of one kind mislead so many times as often as all, and as others.
_TIMES_ALL, _TIMES_OTHERS, _LEAST_ERRORS = 1.3, 4, 20


def conditions_met(whole: Assessment, columns: Mapping[str, Coded]) -> Iterator[dict[str, Any]]:
    """For a model's file: each column whose levels have many sources and every class, with their figures."""
    sample = whole.issued.sample if whole.issued else whole.sample
    for column, coded in columns.items():
        levels = _rows_by_level(coded)
        ample = {name: rows for name, rows in levels.items() if _is_ample(whole, rows)}
        if not ample or sum(map(len, ample.values())) < _AMPLE_SHARE * sum(
            map(len, levels.values())
        ):
            continue
        entries: list[dict[str, Any]] = [{"name": name} for name in levels]
        for entry in (entry for entry in entries if entry["name"] in ample and len(levels) > 1):
            rows = ample[entry["name"]]
            sources = whole.sources and whole.sources[rows]
            cost = measure_some(sample[rows], sources, whole.performance.setting, ["cllr"])
            errors = [each.to_dict() for each in misled(sample[rows], sources)]
            entry |= {"cllr": cost["cllr"], "cllr_ci": cost.interval("cllr"), "misleading": errors}
        yield {"column": column, "differ": _differ(whole, list(ample.values())), "levels": entries}


def about_kinds(whole: Assessment, columns: Mapping[str, Coded]) -> Iterator[Notice]:
    """For `compare`, where a comparison has a level only if both its sources do. It names one column."""
    is_different = whole.sample.codes == 1
    misleads = whole.evidence.log_ratios[:, 0] > 0
    overall, rates = misleads[is_different].mean(), {}
    for column, coded in columns.items():
        is_alike = _has_level(coded)
        within, across = misleads[is_different & is_alike], misleads[is_different & ~is_alike]
        is_known = within.sum() >= _LEAST_ERRORS and len(across)
        if is_known and within.mean() > max(_TIMES_ALL * overall, _TIMES_OTHERS * across.mean()):
            rates[column] = within.mean()
    if rates:
        column = max(rates, key=rates.__getitem__)
        yield warning(
            "kinds-of-source",
            f"Sources that differ in {quoted(column)} are easy to tell apart, which flatters the LRs: "
            f"{overall:.1%} of all different sources mislead, but {rates[column]:.1%} of those that agree "
            "in it.",
            f"If a case's other source would agree in it too, pass {typed('--within', column)}. If it could "
            f"be of any kind, pass {typed('--ignore', column)}.",
        )


def _has_level(coded: Coded) -> BoolArray:
    return ~np.isin(coded.values.to_pylist(), list(MISSING))[coded.codes]


def _rows_by_level(coded: Coded) -> dict[str, IntArray]:
    names = coded.values.to_pylist()
    levels = {
        name: np.flatnonzero(coded.codes == names.index(name))
        for name in sorted(set(names) - MISSING)
    }
    return {name: rows for name, rows in levels.items() if len(rows)}


def _is_ample(whole: Assessment, rows: IntArray) -> bool:
    trials = class_counts(whole.sample.codes[rows], len(whole.sample.counts)).min()
    return trials >= _LEAST_TRIALS_A_CLASS and (
        not whole.sources or whole.sources[rows].count >= _LEAST_SOURCES
    )


def _differ(whole: Assessment, levels: list[IntArray]) -> bool:
    """Whether, in some class, the LRs of a level support the truth more or less than the others' do."""
    rows = np.concatenate(levels)
    level = np.repeat(np.arange(len(levels)), list(map(len, levels)))
    sample = (whole.issued.sample if whole.issued else whole.sample)[rows]
    logs, pvalues = sample.evidence.log_likelihoods.clip(-1e3), []
    for code in range(len(sample.counts)):
        own = np.flatnonzero(sample.codes == code)
        support = logs[own, code] - np.delete(logs[own], code, axis=1).max(axis=1)
        sources = whole.sources and whole.sources[rows[own]]
        for is_in in (
            level[own] == k for k in range(len(levels) if levels[2:] else len(levels) - 1)
        ):
            products = (support - support.mean()) * (is_in - is_in.mean())
            pvalues.append(paired_pvalue(products, np.zeros(len(own), np.intp), sources))
    return any(pvalue * len(pvalues) < _BY_CHANCE for pvalue in pvalues)
