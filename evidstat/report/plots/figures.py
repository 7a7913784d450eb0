"""The main picture of each fit, test, result and composition: what its `plot` returns."""

from collections.abc import Mapping
from functools import singledispatch
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from evidstat.aitchison import Composition
from evidstat.aitchison.labels import Labels
from evidstat.core.errors import InputError, listed, quoted
from evidstat.evidence import Evidence
from evidstat.idempotence.calibration import CalibrationTest
from evidstat.idempotence.normality import GaussianTest
from evidstat.metrics.labels import label_codes
from evidstat.models.explanation import Explanation
from evidstat.report.content.pages import page
from evidstat.report.plots import binary_plots
from evidstat.report.plots.canvas import GREY, canvas, legend, literal, method_line
from evidstat.report.plots.check_plots import idempotence_figure, quantile_figure
from evidstat.report.plots.composition_plots import Cloud, composition_figure
from evidstat.report.plots.density_plots import density_figure, residual_figure
from evidstat.report.plots.evidence_plots import discriminants_figure, evidence_figure
from evidstat.report.plots.explanation_plots import explanation_figure
from evidstat.results.base import Result
from evidstat.results.calibration import CalibrateResult
from evidstat.results.evaluation import InMemoryResult, StreamedResult
from evidstat.results.ordinal import OrdinalResult
from evidstat.validation.assessment import Assessment


@singledispatch
def plot(thing: Any, *args: Any) -> Figure:
    """Fits are the default case, because registering their types would load scikit-learn."""
    if hasattr(thing, "get_params"):
        return _of_a_model(thing, *args)
    from evidstat.report.plots import analysis_plots

    return analysis_plots.plot(thing, *args)


def _of_a_model(
    model: Any, X: ArrayLike | None = None, y: ArrayLike | None = None, kind: str = "evidence"
) -> Figure:
    from evidstat.report.content.fits import keeps_first_class_on_top

    if X is None:
        x, codes, _ = model.training_rows()
    else:
        x = model.to_inputs(X)
        codes = label_codes(np.asarray(y), list(model.classes_), len(x))
    title = f"{model.title}: {kind}" + (" of the training rows" if X is None else "")
    if kind == "discriminants":
        return discriminants_figure(model.discriminants_of_inputs(x), codes, model.classes_, title)
    evidence = model.evidence_of_inputs(x)
    if len(evidence.classes) == 2 and not keeps_first_class_on_top(model):
        evidence, codes = evidence.subset(evidence.classes[::-1]), 1 - codes
    if kind == "density":
        return density_figure(evidence, codes, model.base_space().family, title)
    if kind == "residual":
        return residual_figure(model.residual_of_inputs(x), codes, evidence.classes, title)
    return evidence_figure(evidence, codes, title)


@plot.register
def _(
    sample: Composition,
    prior: Any,
    groups: Any,
    ax: Axes | None,
    line: Any,
    color: Any,
    center: bool,
) -> Figure:
    cloud = Cloud.of(sample.clr(), sample.part_labels, prior, groups)
    if line is not None or color is not None or center:
        cloud = cloud.with_more(sample.part_labels, line, color, center)
    return composition_figure(cloud, ax, "Share")


@plot.register
def _(evidence: Evidence, prior: Any, groups: Any, ax: Axes | None) -> Figure:
    cloud = Cloud.of(evidence.log_likelihoods, Labels(evidence.classes), prior, groups)
    return composition_figure(cloud, ax, "Likelihood" if prior is None else "Posterior")


plot.register(Explanation, explanation_figure)


@plot.register
def _(test: CalibrationTest) -> Figure:
    return idempotence_figure(test.evidence, test.codes)


@plot.register
def _(test: GaussianTest) -> Figure:
    return quantile_figure(test.standardized(), test.codes, test.evidence.classes)


@plot.register
def _(result: Result, name: str | None = None) -> Figure:
    if name is None:
        return _main(result)
    plots = page(result).plots
    if name not in plots:
        raise InputError(
            f"This result has no plot {quoted(name)}. Choose from {listed(plots, 20)}."
        )
    return plots[name].figure


@singledispatch
def _main(result: Result) -> Figure:
    raise NotImplementedError


@_main.register
def _(result: CalibrateResult) -> Figure:
    return _overview(result.methods, result.method)


@_main.register
def _(result: InMemoryResult) -> Figure:
    return _overview(result.systems, result.best)


@_main.register
def _(result: StreamedResult) -> Figure:
    figure, (ax,) = canvas()
    binary_plots.det(ax, {result.best: result.hull})
    return figure


@_main.register
def _(result: OrdinalResult) -> Figure:
    """Coverage by level, and the sizes of the sets."""
    figure, (left, right) = canvas(2, 2)
    places, width = np.arange(len(result.levels)), 0.8 / len(result.methods)
    for index, (name, method) in enumerate(result.methods.items()):
        shift = (index - (len(result.methods) - 1) / 2) * width
        style = {"width": width, "color": method_line(name, result.methods)["color"], "label": name}
        left.bar(places + shift, 100 * np.array(list(method.coverage_by_class.values())), **style)
        sizes = np.bincount(method.sets.sum(axis=1), minlength=len(places) + 1)[1:]
        right.bar(places + 1 + shift, 100 * sizes / sizes.sum(), **style)
    left.axhline(100 * (1 - result.alpha), color=GREY, linestyle=":")
    step = -(-len(places) // 12)
    left.set_xticks(places[::step], [literal(level, 10) for level in result.levels[::step]])
    right.set_xticks(places[::step] + 1)
    left.set(xlabel="True level", ylabel="Coverage (%)", ylim=(0, 102))
    right.set(xlabel="Levels in the set", ylabel="Rows (%)")
    legend(right)
    return figure


def _overview(assessments: Mapping[str, Assessment], lead: str) -> Figure:
    """The Tippett and cross-entropy plots for two classes, and else the evidence itself."""
    sample = assessments[lead].sample
    if len(sample.evidence.classes) > 2:
        return evidence_figure(sample.evidence, sample.codes, lead)
    figure, (left, right) = canvas(2, 2)
    classes = sample.evidence.classes
    bounds = assessments[lead].range_log10(*classes)
    binary_plots.tippett(left, sample.pair, classes, bounds, classes)
    pairs = {name: assessment.sample.pair for name, assessment in assessments.items()}
    binary_plots.cross_entropy(right, pairs, lead)
    return figure
