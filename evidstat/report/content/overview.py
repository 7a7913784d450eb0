"""The comparison at a glance: one sorted table, the verdict, and why the methods differ.

The short summary and the opening of a report both say these.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from statistics import fmean

from evidstat.report.content import tables
from evidstat.report.document.text import TextTable, fixed, percent
from evidstat.results.calibration import CalibrateResult
from evidstat.validation.assessment import Assessment
from evidstat.validation.paired_tests import Difference
from evidstat.validation.recommendation import RAW, is_level

_DISCRIMINANTS = ("lda", "qda", "cda")
_ASSUMPTIONS = (
    "LDA takes the classes to be normal with one covariance, and QDA gives each its own. CDA bends the "
    "scores with an invertible map, a flow, until the evidence is normal and calibrated."
)
_STARTS = {"lda": "rescaled LDA", "logistic": "logistic regression"}
_LEAST_P = 0.001


def by_cost(systems: Mapping[str, Assessment]) -> list[str]:
    return sorted(systems, key=lambda name: systems[name].performance["cllr"])


def miscalibration(system: Assessment) -> float:
    """What recalibration would gain: by PAV for two classes, and by a scale and offsets for more."""
    performance = system.performance
    return performance["cllr_cal"] if performance.two_classes else system.calibration.bits_lost


def cost_table(
    title: str,
    systems: Mapping[str, Assessment],
    differences: Mapping[str, Difference],
    marked: str | None = None,
    decimals: int = 3,
) -> TextTable:
    """The systems from the least Cllr to the greatest, without any column that none of them has."""
    order = by_cost(systems)
    performances = [systems[name].performance for name in order]
    columns = {
        "Cllr": [performance["cllr"] for performance in performances],
        "2.5 %": [performance.interval("cllr")[0] for performance in performances],
        "97.5 %": [performance.interval("cllr")[1] for performance in performances],
        "Miscalibration": [miscalibration(systems[name]) for name in order],
    }
    cells = {
        heading: [fixed(value, decimals) for value in values]
        for heading, values in columns.items()
        if not all(map(math.isnan, values))
    }
    if any(tests := [_p_value(differences[name].pvalue) for name in order]):
        cells["Pr(>|t|)"] = tests
    rows = list(zip(order, *cells.values(), strict=True))
    neutral = math.log2(len(performances[0].counts))
    title = f"{title} (bits; 0 is perfect, {neutral:.4g} is no information):"
    return TextTable(["", *cells], rows, title, marked=marked if len(rows) > 1 else None)


def methods_table(result: CalibrateResult) -> TextTable:
    marked = result.recommended if _has_recommendation(result) else None
    return cost_table("Held-out Cllr", result.methods, result.differences, marked, result.decimals)


def _p_value(p: float) -> str:
    if math.isnan(p):
        return ""
    return f"<{_LEAST_P}" if p < _LEAST_P else f"{p:.3f}"


def _has_recommendation(result: CalibrateResult) -> bool:
    return result.passed or bool(result.passing)


def verdict(result: CalibrateResult) -> list[str]:
    """Which method to use and why; how the raw scores fare; and what CDA really is here."""
    reason = result.reason.removeprefix("it is ")
    reason = f"because {reason}" if reason == result.reason else reason
    choice = f"Recommended: {result.recommended}, {reason}."
    if not _has_recommendation(result):
        choice = "No method meets the criteria, so none is recommended for use."
    asked = "" if result.method == result.recommended else f"Used, as asked: {result.method}."
    return list(filter(None, [choice, asked, _raw_sentence(result), kept_sentence(result.kept)]))


def _raw_sentence(result: CalibrateResult) -> str:
    if RAW not in result.methods:
        return ""
    costs = {name: result.methods[name].performance["cllr"] for name in by_cost(result.methods)}
    raw = fixed(costs[RAW], result.decimals)
    if worse := [name for name, cost in costs.items() if not is_level(cost, costs[RAW])]:
        return f"Doing nothing (raw, {raw}) is better than {tables.with_and(worse)}."
    return ""


def kept_sentence(kept: list[str]) -> str:
    """CDA keeps its flow only if that beats the linear map that it starts from.

    >>> kept_sentence(["flow", "lda", "flow"])
    'cda kept its flow in 2 of 3 folds; it is rescaled LDA in 1.'
    """
    if not kept:
        return ""
    starts = Counter(_STARTS[one] for one in kept if one != "flow")
    flows = kept.count("flow")
    if len(kept) == 1:
        return "cda kept its flow." if flows else f"cda kept no flow: it is {min(starts)} here."
    if not starts:
        return f"cda kept its flow in all {flows} folds."
    if len(starts) == 1 and not flows:
        return f"cda kept no flow: it is {min(starts)} in all {len(kept)} folds."
    others = ", ".join(f"{start} in {count}" for start, count in starts.most_common())
    if flows:
        return f"cda kept its flow in {flows} of {len(kept)} folds; it is {others}."
    return f"cda kept no flow in {len(kept)} folds: it is {others}."


def discrimination_sentence(system: Assessment) -> str:
    """How well the classes are told apart or, of more than two, the pair that costs most."""
    pairs = system.performance.pairs
    pair = max(pairs, key=lambda pair: pair.cllr)
    eer = percent(pair.eer, 2)
    if len(pairs) == 1:
        return f"Cllr-min {fixed(pair.cllr_min)}, EER {eer}."
    classes = " against ".join(map(tables.as_word, pair.classes))
    return f"Hardest pair: {classes}, Cllr {fixed(pair.cllr)}, EER {eer}."


def contrasted(systems: Mapping[str, Assessment]) -> list[str]:
    """The three that are drawn side by side: LDA, QDA and CDA, or the best others in place of any missing."""
    present = [name for name in _DISCRIMINANTS if name in systems]
    others = [name for name in by_cost(systems) if name not in present]
    return [*present, *others][: len(_DISCRIMINANTS)]


def differences_sentences(
    systems: Mapping[str, Assessment], differences: Mapping[str, Difference], decimals: int = 3
) -> list[str]:
    """How the `contrasted` systems differ, and whether by discrimination or by calibration."""
    least, *others = by_cost({name: systems[name] for name in contrasted(systems)})
    if not others:
        return []
    cost = fixed(systems[least].performance["cllr"], decimals)
    opening = f"Of {tables.with_and(contrasted(systems))}, {least} costs least: {cost} bits."
    return [
        " ".join([opening, *_tested(systems, differences)]),
        *(_against(name, least, systems, decimals) for name in others),
        *([_ASSUMPTIONS] if set(_DISCRIMINANTS) <= set(systems) else []),
    ]


def _against(name: str, least: str, systems: Mapping[str, Assessment], decimals: int) -> str:
    cost, least_cost = (systems[one].performance["cllr"] for one in (name, least))
    opening = f"{name} costs {fixed(cost, decimals)}"
    if is_level(cost, least_cost):
        return f"{opening}, which is level with {least}."
    (floor, gap), (least_floor, least_gap) = (_split_cost(systems[one]) for one in (name, least))
    if max(floor - least_floor, gap - least_gap) <= 0:
        return f"{opening}."
    mean = "" if systems[name].performance.two_classes else "over the pairs of classes, "
    floors = f"{fixed(floor)} against {fixed(least_floor)}"
    gaps = f"{fixed(gap)} bits against {fixed(least_gap)}"
    if floor - least_floor > gap - least_gap:
        return (
            f"{opening}, mainly because it tells the classes apart less well, which no calibration can "
            f"mend: {mean}its Cllr-min is {floors} for {least}."
        )
    return (
        f"{opening}, mainly because it is less well calibrated: {mean}that loses it {gaps} for "
        f"{least}, while Cllr-min is {floors}."
    )


def _split_cost(system: Assessment) -> tuple[float, float]:
    """Cllr-min, and what Cllr adds to it, each as a mean over the pairs of classes."""
    pairs = system.performance.pairs
    floor = fmean(pair.cllr_min for pair in pairs)
    return floor, max(fmean(pair.cllr for pair in pairs) - floor, 0.0)


def _tested(
    systems: Mapping[str, Assessment], differences: Mapping[str, Difference]
) -> Iterator[str]:
    if worse := [name for name in by_cost(systems) if differences[name].measurable]:
        yield f"Measurably worse than the best row: {tables.names(worse)}."
    elif any(not math.isnan(difference.pvalue) for difference in differences.values()):
        yield "No row is shown to be worse than the best, so other trials may give another order."
