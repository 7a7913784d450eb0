"""A case report's account of the case's data, and of each step from them to the LR."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from evidstat.case.items import MeasuredItem
from evidstat.case.wording.about import About
from evidstat.core.arrays import LN10
from evidstat.frozen.formula import Formula
from evidstat.models.two_level.calibrator import as_scores
from evidstat.report.document.page import Facts
from evidstat.report.document.text import TextTable, shorten
from evidstat.results.application import Case, Casework

# These keep a report short.
MOST_CELLS = 16
MOST_FEATURES = 40
_WITH_EXPONENT = re.compile(r"[+-]?\d\.?\d*[eE][+-]\d\d?")
_ROLES = ("control", "recovered")


def data_facts(work: Casework, case: Case) -> Facts:
    about = work.wording.about
    for role, item in zip(_ROLES, case.items, strict=False):
        file, count = Path(item.measured.file).name, item.size
        yield (
            about.say("measurements", role),
            about.say("measurements", "file", file=file, count=count),
        )
    if not case.items:
        cells = {name: cell_text(about, text) for name, text in case.data.items()}
        yield about.say("report", "data"), listed_cells(about, cells)


def cell_text(about: About, text: str, width: int = 60) -> str:
    return about.figure(float(text), 15) if _WITH_EXPONENT.fullmatch(text) else shorten(text, width)


def measurements_table(work: Casework, case: Case) -> TextTable:
    """For each feature of each item, the mean that the model takes and the range as measured."""
    about, say = work.wording.about, partial(work.wording.about.say, "measurements")
    preparation, header, columns = case.items[0].comparer.preparation, [""], list[list[str]]()
    for role, item in zip(_ROLES, case.items, strict=True):
        header += [say(role), say("range")]
        columns += means_and_ranges(about, item)
    rows = list(zip(map(about.name, preparation.columns.features), *columns, strict=True))
    footer = say(f"means_{preparation.transform or 'plain'}")
    if any(item.measured.non_detects.any() for item in case.items):
        footer += f" {say('non_detects')}"
    if len(rows) > MOST_FEATURES:
        footer += f" ({about.say('report', 'more_columns', count=len(rows) - MOST_FEATURES)})"
    return TextTable(header, rows[:MOST_FEATURES], footer=footer)


def means_and_ranges(about: About, item: MeasuredItem) -> tuple[list[str], list[str]]:
    """For each feature. A non-detect is shown by its limit, and so is a mean of nothing else."""
    preparation, measured = item.comparer.preparation, item.measured
    raised = measured.values + preparation.added
    totals = raised.sum(axis=1, keepdims=True) if preparation.takes_shares else 1
    shown = np.where(measured.non_detects, measured.limits, raised) / totals
    means, ranges = [], []
    features = zip(
        preparation.centre(item.replicates), shown.T, measured.non_detects.T, strict=True
    )
    for mean, values, is_missed in features:
        low, high = (
            ("<" if is_missed[row] else "") + about.figure(values[row])
            for row in (np.where(is_missed, -np.inf, values).argmin(), values.argmax())
        )
        means.append(high if is_missed.all() else about.figure(mean))
        span = about.say("measurements", "span", low=low, high=high)
        ranges.append(low if low == high else span)
    return means, ranges


def derivation_facts(work: Casework, case: Case) -> Facts:
    wording, steps = work.wording, case.derivation
    about, say = wording.about, partial(wording.about.say, "report")

    def log10(value: float) -> str:
        return about.number(f"{value + 0.0:.3f}")

    def values(inputs: Mapping[str, float]) -> str:
        texts = {term: about.figure(value, 6) for term, value in inputs.items()}
        return "; ".join(texts.values()) if case.items else listed_cells(about, texts)

    given = values(steps.inputs)
    if steps.raw is not None:
        measured, preparation = (
            partial(about.say, "measurements"),
            case.items[0].comparer.preparation,
        )
        prepared = [measured(f"prepared_{preparation.transform or 'plain'}")]
        prepared += [measured("averaged")] if preparation.columns.sample else []
        yield measured("step_model"), " ".join([*prepared, measured("raw", value=log10(steps.raw))])
        compressed = about.figure(as_scores(np.array([steps.raw * LN10]))[0, 0], 6)
        sentences = [measured("compressed", value=compressed)]
        if lines := case.items[0].comparer.lines:
            sizes = np.array([[item.size for item in case.items]])
            offset, slope = (about.figure(term, 6) for term in lines.nearest(sizes)[0])
            sentences.append(measured("by_design", offset=offset, slope=slope, value=given))
        given = " ".join(sentences)
    if steps.used != steps.inputs:
        given = f"{given.rstrip('.')}. {say('step_held', values=values(steps.used))}"
    if steps.counts:
        yield say("step_counts"), " ".join(_counts_sentences(work, steps.counts))
    else:
        yield say("step_input"), given

    calibrated = log10(steps.calibrated)
    if steps.formula and len(steps.used) <= MOST_CELLS:
        line = line_text(
            about, steps.formula, {t: about.figure(x, 6) for t, x in steps.used.items()}
        )
        yield say("step_calibration"), say("step_line", line=line, value=calibrated)
    else:
        yield say("step_calibration"), say("step_map", value=calibrated)
    value = log10(case.weighed.log10_lr)
    if steps.likelihoods:
        logs = {wording.name(label): log10(log) for label, log in steps.likelihoods.items()}
        yield (
            say("step_weights"),
            say("step_likelihoods", values=listed_cells(about, logs), value=value),
        )
    elif not work.unbounded and (ends := work.model.range_log10(*wording.sides.classes)):
        low, high = map(log10, ends)
        yield say("step_limits"), say("step_bounded", low=low, high=high, value=value)
    yield say("step_lr"), say("step_rounded", lr=wording.lr(case.weighed.log10_lr))


def _counts_sentences(
    work: Casework, tables: Sequence[Mapping[Any, tuple[int, int]]]
) -> Iterator[str]:
    wording, say = work.wording, partial(work.wording.about.say, "report")
    for key, table in zip(("counts_pooled", "counts_own"), tables, strict=False):
        parts = [
            say("misled_value", count=f"{some}", trials=f"{every}", name=wording.name(label))
            for label, (some, every) in table.items()
        ]
        weight = wording.about.number(f"{getattr(work.model.estimator, 'pool_weight_', 0):,.0f}")
        yield say(key, counts=wording.about.few(parts, "; "), weight=weight)


def line_text(about: About, formula: Formula, inputs: Mapping[str, str]) -> str:
    text = about.figure(formula.intercept, 6)
    for term, slope in formula.slopes.items():
        value = f"({inputs[term]})" if inputs[term].startswith("-") else inputs[term]
        text += f" {'-' if slope < 0 else '+'} {about.figure(abs(slope), 6)} × {value}"
    return text


def listed_cells(about: About, data: Mapping[str, str]) -> str:
    cells = [f"{about.name(name)}: {text}" for name, text in data.items()]
    if len(cells) > MOST_CELLS:
        cells[MOST_CELLS:] = [about.say("report", "more_columns", count=len(cells) - MOST_CELLS)]
    return "; ".join(cells)
