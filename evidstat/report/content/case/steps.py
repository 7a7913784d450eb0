"""A case report's account of each step from the case's data to its LR."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from evidstat.case.derivation import Derivation
from evidstat.case.finding import Finding
from evidstat.case.pairs import ItemPair
from evidstat.case.wording.about import About
from evidstat.core.arrays import LN10
from evidstat.frozen.formula import Formula, formulas
from evidstat.models.two_level.calibrator import as_scores
from evidstat.report.content.case.common import MOST_CELLS, CommonParts
from evidstat.report.document.page import Facts


def steps_in_general(common: CommonParts) -> Facts:
    """For several comparisons, the steps that each goes through."""
    about = common.about
    say = partial(about.say, "whole_case")
    terms = {term: about.name(term) for term in common.model.estimator.inputs_.terms}
    for pair in common.case.comparisons.pairs[:1]:
        terms = dict.fromkeys(terms, say("score"))
        sentences = [*_preparation(about, pair), say("step_score")]
        sentences += [say("step_by_design")] if pair.model.comparer.lines else []
        yield about.say("measurements", "step_model"), " ".join(sentences)
    line = _calibration_line(common, terms)
    yield common.say("step_calibration"), say("step_line", line=line) if line else say("step_map")


def steps_with_figures(common: CommonParts, finding: Finding, row: int) -> Facts:
    """For one comparison, every figure that an expert needs to recompute its LR."""
    about, wording, say = common.about, common.wording, common.say
    steps = Derivation.of(common.case.comparisons, row)

    def values(inputs: Mapping[str, float]) -> str:
        texts = {term: about.figure(value, 6) for term, value in inputs.items()}
        return "; ".join(texts.values()) if finding.question.pairs else common.listed(texts)

    inputs = values(steps.inputs)
    for pair in finding.question.pairs:
        assert finding.raw_log10 is not None
        raw = about.say("measurements", "raw", value=log10_text(about, finding.raw_log10))
        yield about.say("measurements", "step_model"), " ".join([*_preparation(about, pair), raw])
        inputs = " ".join(_score_sentences(about, pair, finding.raw_log10, inputs))
    if steps.used != steps.inputs:
        inputs = f"{inputs.rstrip('.')}. {say('step_held', values=values(steps.used))}"
    if steps.counts:
        yield (
            say("step_counts"),
            " ".join(counts_sentences(common, steps.counts, ("counts_pooled", "counts_own"))),
        )
    else:
        yield say("step_input"), inputs

    calibrated = log10_text(about, steps.calibrated)
    line = _calibration_line(common, {term: about.figure(x, 6) for term, x in steps.used.items()})
    yield (
        say("step_calibration"),
        say("step_line" if line else "step_map", line=line, value=calibrated),
    )
    value = log10_text(about, finding.log10_lr)
    if steps.likelihoods:
        logs = {
            wording.name(label): log10_text(about, log) for label, log in steps.likelihoods.items()
        }
        yield say("step_weights"), say("step_likelihoods", values=common.listed(logs), value=value)
    elif not common.case.comparisons.unbounded and (
        ends := common.model.range_log10(*wording.sides.classes)
    ):
        low, high = (log10_text(about, end) for end in ends)
        yield say("step_limits"), say("step_bounded", low=low, high=high, value=value)
    yield say("step_lr"), say("step_rounded", lr=wording.lr(finding.log10_lr))


def log10_text(about: About, value: float) -> str:
    return about.number(f"{value + 0.0:.3f}")


def _preparation(about: About, pair: ItemPair) -> Iterator[str]:
    preparation = pair.model.comparer.preparation
    yield about.say("measurements", f"prepared_{preparation.transform or 'plain'}")
    if preparation.columns.sample:
        yield about.say("measurements", "averaged")


def _score_sentences(about: About, pair: ItemPair, raw_log10: float, score: str) -> Iterator[str]:
    compressed = about.figure(as_scores(np.array([raw_log10 * LN10]))[0, 0], 6)
    yield about.say("measurements", "compressed", value=compressed)
    if lines := pair.model.comparer.lines:
        offset, slope = (about.figure(term, 6) for term in lines.nearest(pair.sizes)[0])
        yield about.say("measurements", "by_design", offset=offset, slope=slope, value=score)


def counts_sentences(
    common: CommonParts, tables: Sequence[Mapping[Any, tuple[int, int]]], keys: Sequence[str]
) -> Iterator[str]:
    """How often an examiner's conclusion was given: by all, and then under the case's conditions."""
    count = common.about.count
    weight = count(round(float(getattr(common.model.estimator, "pool_weight_", 0))))
    for key, table in zip(keys, tables, strict=False):
        parts = [
            common.say(
                "misled_value",
                count=count(some),
                trials=count(every),
                name=common.wording.kind(label),
            )
            for label, (some, every) in table.items()
        ]
        yield common.say(key, counts=common.about.few(parts, "; "), weight=weight)


def _calibration_line(common: CommonParts, inputs: Mapping[str, str]) -> str:
    """The calibration with these texts for its inputs, if it is a line that is short enough to print."""
    sides = common.wording.sides
    if sides.grouped or len(inputs) > MOST_CELLS:
        return ""
    lines = formulas(common.model, [(sides.classes[0], sides.classes[1])])
    return _line_text(common.about, lines[0], inputs) if lines else ""


def _line_text(about: About, formula: Formula, inputs: Mapping[str, str]) -> str:
    text = about.figure(formula.intercept, 6)
    for term, slope in formula.slopes.items():
        value = f"({inputs[term]})" if inputs[term].startswith("-") else inputs[term]
        text += f" {'-' if slope < 0 else '+'} {about.figure(abs(slope), 6)} × {value}"
    return text
