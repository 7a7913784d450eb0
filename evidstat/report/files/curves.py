"""The points of the Tippett, DET and search curves, as tables for other software to draw."""

from collections.abc import Mapping
from functools import singledispatch
from typing import Any

import numpy as np
import pandas as pd

from evidstat.core.arrays import LN10
from evidstat.metrics.binary import Evaluation
from evidstat.metrics.hull import Hull
from evidstat.report.content.searches import searches_of
from evidstat.report.content.tables import drawn_pairs
from evidstat.results.calibration import CalibrateResult
from evidstat.results.evaluation import InMemoryResult, StreamedResult
from evidstat.validation.assessment import Assessment
from evidstat.validation.identification import Identification

_MOST_POINTS = 1000  # of one class
_TAIL_POINTS = 50


@singledispatch
def curve_tables(thing: object) -> dict[str, pd.DataFrame]:
    """The table of each curve, by the name of its plot."""
    return {}


@curve_tables.register
def _(result: CalibrateResult) -> dict[str, pd.DataFrame]:
    return _both(result.methods, result.method)


@curve_tables.register
def _(result: InMemoryResult) -> dict[str, pd.DataFrame]:
    found, tables = searches_of(result.systems), _both(result.systems, result.best)
    curves: dict[str, Any] = {"ranks": (("rank", "mates_found"), Identification.rank_curve)}
    if any(len(searches.false_llrs) for searches in found.values()):
        curves["open-set"] = ("false_hit_rate", "miss_rate"), Identification.open_set_curve
    for plot, (columns, curve) in curves.items() if found else ():
        tables[plot] = pd.concat(
            pd.DataFrame({"system": name} | dict(zip(columns, curve(searches), strict=True)))
            for name, searches in found.items()
        )
    return tables


@curve_tables.register
def _(result: StreamedResult) -> dict[str, pd.DataFrame]:
    return {"det": _named(result.best, result.performance.pairs[0].classes, _det(result.hull))}


def _both(assessments: Mapping[str, Assessment], lead: str) -> dict[str, pd.DataFrame]:
    curves = [
        (name, pair, assessment.sample.pairs[pair])
        for name, assessment in assessments.items()
        for pair in drawn_pairs(assessments[lead])
    ]
    return {
        "tippett": pd.concat(_named(name, pair, _tippett(curve)) for name, pair, curve in curves),
        "det": pd.concat(_named(name, pair, _det(curve.hull)) for name, pair, curve in curves),
    }


def _named(system: str, pair: tuple[str, str], columns: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame({"system": system, "target": pair[0], "nontarget": pair[1]} | columns)


def _tippett(evaluation: Evaluation) -> dict[str, Any]:
    """Each class's share with a higher LR: at every LR or, of many, at even ranks and in the tails."""
    sides, picks = (evaluation.targets, evaluation.nontargets), []
    for llrs in sides:
        ranks = np.linspace(0, len(llrs) - 1, _MOST_POINTS).round().astype(int)
        picks += [llrs[ranks], llrs[:_TAIL_POINTS], llrs[-_TAIL_POINTS:]]
    grid = np.unique(np.concatenate(picks))
    below = zip(evaluation.below(grid, "right"), evaluation.totals, strict=True)
    first, second = (1 - count / total for count, total in below)
    return {"log10_lr": grid / LN10, "targets_above": first, "nontargets_above": second}


def _det(hull: Hull) -> dict[str, Any]:
    return {"p_false_alarm": hull.p_fa, "p_miss": hull.p_miss}
