"""The pictures of `lm`, `pca` and `outliers`."""

from dataclasses import replace
from functools import singledispatch
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter
from scipy.special import expit, fdtri, logsumexp, softmax, stdtrit

from evidstat.aitchison import Composition
from evidstat.aitchison.labels import Labels
from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.generics import Analysis
from evidstat.models.compositional.components import PrincipalComponents
from evidstat.models.compositional.outliers import Outliers
from evidstat.models.compositional.regression import LinearModel
from evidstat.models.formulas.design import level_texts
from evidstat.report.plots.canvas import (
    GREY,
    RED,
    canvas,
    class_legend,
    colour,
    given_or_new,
    literal,
)
from evidstat.report.plots.composition_plots import Cloud, Regions, composition_figure
from evidstat.report.plots.points import scatter

_POINTS, _MOST_ROWS, _MOST_NAMED, _MOST_LEVELS = 120, 3000, 6, 30


@singledispatch
def plot(analysis: Analysis, *args: Any) -> Figure:
    raise NotImplementedError


@plot.register
def _(pca: PrincipalComponents, groups: Any, ax: Axes | None) -> Figure:
    sample = pca.moments.sample
    cloud = Cloud.of(sample.clr(), sample.part_labels, None, groups)
    if len(pca.sdev) > 1:
        cloud = replace(cloud, components=(pca.moments.mean, pca.sdev, pca.loadings.to_numpy().T))
    return composition_figure(cloud, ax, "Share")


@plot.register
def _(found: Outliers, groups: Any, ax: Axes | None) -> Figure:
    sample, distances = found.moments.sample, found.distances.to_numpy()
    cloud = Cloud.of(sample.clr(), sample.part_labels, None, groups)
    figure, ax = given_or_new(ax, (6.2, 3.8))
    step, count = -(-len(distances) // _MOST_ROWS), max(len(cloud.groups), 1)
    farthest = np.argsort(-distances)[: min(found.is_outlier.sum(), _MOST_ROWS)]
    rows = np.union1d(np.arange(0, len(distances), step), farthest)
    for code in np.unique(cloud.codes).tolist():
        own, label = (
            rows[cloud.codes[rows] == code],
            literal(cloud.groups[code], 20) if cloud.groups else None,
        )
        scatter(
            ax, np.column_stack([own + 1, distances[own]]), code, count, label, len(rows) <= 700
        )
    ax.axhline(found.cutoff, color=RED, linestyle="--", linewidth=1.2)
    named: list[FloatArray] = []
    for row in farthest[:_MOST_NAMED].tolist():
        place = np.array([row / len(distances) / 0.07, distances[row] / distances.max() / 0.05])
        if all(np.abs(place - other).max() > 1 for other in named):
            name = literal(found.moments.index[row], 16)
            ax.annotate(name, (row + 1, distances[row]), (4, 3), textcoords="offset points", size=8)
            named.append(place)
    thinned = f"; one row in {step} and the farthest are drawn" if step > 1 else ""
    ax.set_title(f"{found.is_outlier.sum():,} beyond the cutoff{thinned}", fontsize=9, loc="left")
    ax.set(xlabel="Position in the table", ylabel="Mahalanobis distance", ylim=(0, None))
    if cloud.groups:
        class_legend(ax)
    return figure


@plot.register
def _(fit: LinearModel, by: str | None, level: float, ax: Axes | None) -> Figure:
    if not fit.parts or (
        fit.design.compositions and by is None and not fit.design.numbers + list(fit.design.levels)
    ):
        return _against_the_fit(fit, level, ax)
    name, grid = _grid(fit, by)
    x = fit.inputs(grid)
    logs, leverages = x @ fit.coefficients @ fit.basis, fit.leverages(x)
    covariance = fit.basis.T @ fit.residual_covariance @ fit.basis
    values, is_a_factor = fit.data.rename(columns=str).get(name), name in fit.design.levels
    has_plane = len(fit.parts) > 2 and fit.residual_df > 1
    figure, (first, *second) = _panels(ax, 1 + has_plane)
    if has_plane:
        df, labels = fit.residual_df, Labels(tuple(fit.parts))
        groups = (
            pd.Categorical(level_texts(values), fit.design.levels[name]) if is_a_factor else None
        )
        cloud = Cloud.of(fit.y @ fit.basis, labels, None, groups)
        if name and not is_a_factor:
            cloud = cloud.with_more(
                labels, Composition.from_logs(logs, labels), values.reset_index(drop=True), False
            )
        radii = np.sqrt(
            leverages * 2 * df / (df - 1) * fdtri(2, df - 1, level)
        )  # Hotelling's, in a plane
        composition_figure(replace(cloud, regions=Regions(logs, covariance, radii)), first, "Share")
    for panel in second if has_plane else [first]:
        margins = stdtrit(fit.residual_df, (1 + level) / 2) * np.sqrt(leverages)
        _shares(panel, fit, grid[name] if name else None, logs, covariance, margins)
        panel.set_title(
            f"Fitted shares, with {100 * level:g}% confidence intervals", fontsize=9, loc="left"
        )
    return figure


def _panels(ax: Axes | None, count: int) -> tuple[Figure, list[Axes]]:
    """The user's one, or else so many new ones."""
    return canvas(count, 2, (5.2, 4.2)) if ax is None else (given_or_new(ax, (0, 0))[0], [ax])


def _grid(fit: LinearModel, by: str | None) -> tuple[str, pd.DataFrame]:
    """The column that varies, if there is any; and rows in which it does, with the others at usual values."""
    design, data = fit.design, fit.data.rename(columns=str)
    in_order = (
        name
        for term in design.terms.values()
        for name in design.columns
        if repr(name) in repr(term)
    )
    name = next(in_order, "") if by is None else str(by)
    if name and name not in (*design.numbers, *design.levels):
        raise InputError(
            f"{quoted(name)} is not among {listed([*design.numbers, *design.levels])}."
        )
    values: Any = design.levels.get(name) or (
        np.linspace(data[name].min(), data[name].max(), _POINTS) if name else [""]
    )
    if name in design.levels and len(values) > _MOST_LEVELS:
        raise InputError(
            f"{quoted(name)} has too many levels to draw.", "Name another column with by=."
        )
    usual: dict[str, Any] = {column: data[column].median() for column in design.numbers}
    usual |= {column: level_texts(data[column]).mode()[0] for column in design.levels}
    for each in design.compositions:
        usual |= dict(
            zip(each.parts, np.round(1e9 * softmax(each.logs(data).mean(axis=0))), strict=True)
        )
    return name, pd.DataFrame(usual | ({name: values} if name else {}), range(len(values)))


def _shares(
    ax: Axes,
    fit: LinearModel,
    values: "pd.Series | None",
    logs: FloatArray,
    covariance: FloatArray,
    margins: FloatArray,
) -> None:
    """Each interval is of the share's logit, by the delta method."""
    count, is_a_curve = len(fit.parts), values is not None and values.name not in fit.design.levels
    places = values.to_numpy() if values is not None and is_a_curve else np.arange(len(logs))
    step, observed = -(-len(fit.y) * count // _MOST_ROWS), softmax(fit.y @ fit.basis, axis=1)
    for part, name in enumerate(fit.parts):
        others = np.where(np.arange(count) == part, -np.inf, logs)
        gradients = np.eye(count)[part] - softmax(others, axis=1)
        errors = margins * np.sqrt(((gradients @ covariance) * gradients).sum(axis=1))
        low, middle, high = (
            100 * expit(logs[:, part] - logsumexp(others, axis=1) + k * errors) for k in (-1, 0, 1)
        )
        shade, label = colour(part, count), literal(name, 20)
        if values is not None and is_a_curve:
            ax.plot(places, middle, color=shade, label=label)
            ax.fill_between(places, low, high, color=shade, alpha=0.2, linewidth=0)
            rows = fit.data.rename(columns=str)[values.name][::step]
            ax.scatter(rows, 100 * observed[::step, part], 7, [shade], alpha=0.5, linewidths=0)
        else:
            shifted = places + 0.5 * (part / count - 0.5)
            ax.errorbar(
                shifted,
                middle,
                [middle - low, high - middle],
                fmt="o",
                ms=4,
                color=shade,
                label=label,
            )
    if not is_a_curve:
        ax.set_xticks(places, ["All rows"] if values is None else [literal(x, 14) for x in values])
    if count > 3 or softmax(logs, axis=1).max(axis=0).min() < 0.05:
        ax.set_yscale("log")
        ax.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{share:g}"))
    ax.set(xlabel="" if values is None else literal(values.name), ylabel="Share (%)")
    class_legend(ax)


def _against_the_fit(fit: LinearModel, level: float, ax: Axes | None) -> Figure:
    """With a composition on both sides, each part's centred log-ratio is a set of points."""
    table = fit.tidy(level, clr=True)
    table = table[table.term.str.startswith("clr(")][: 0 if fit.parts else None]
    figure, panels = _panels(ax, 1 + bool(len(table)))
    step = -(-len(fit.y) // _MOST_ROWS)
    fitted, observed = fit.x[::step] @ fit.coefficients @ fit.basis, fit.y[::step] @ fit.basis
    for code, name in enumerate(fit.parts or [""]):
        points = np.column_stack([fitted[:, code], observed[:, code]])
        scatter(
            panels[0], points, code, len(fit.parts), literal(name, 20) or None, len(points) <= 300
        )
    panels[0].axline((observed.mean(),) * 2, slope=1, color=GREY, linestyle=":")
    response = "Centred log-ratio" if fit.parts else next(iter(fit.response.terms))
    panels[0].set(xlabel="Fitted", ylabel=literal(response))
    if fit.parts:
        class_legend(panels[0])
    for panel in panels[1:]:
        margins = table["conf.high"] - table.estimate
        panel.errorbar(
            table.estimate, range(len(table)), xerr=margins, fmt="o", color=colour(0), ms=4
        )
        panel.axvline(0, color=GREY, linestyle=":")
        panel.set_yticks(range(len(table)), [literal(term[4:-1], 20) for term in table.term])
        panel.set_xlabel(f"clr coefficient, with its {100 * level:g}% interval")
        panel.invert_yaxis()
    return figure
