"""Figures in the house style, made without pyplot or any other global state."""

import io
import itertools
import warnings
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any, cast

import matplotlib.style
from matplotlib.axes import Axes as Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure as Figure
from matplotlib.transforms import ScaledTranslation

from evidstat.core.errors import InputError
from evidstat.report.document.text import plain, shorten
from evidstat.validation.recommendation import RAW

# A colour means one thing: classes and groups have one palette, methods and systems another. INK is for
# what is neither, GREY for guides, and RED for faults.
INK, GREY, RED = "#1f2933", "#6b7280", "#b91c1c"
# They differ in lightness as well as in hue, and lines in their dashes too, so that they stay apart
# in greyscale and for colour-blind readers.
_COLOURS = ("#0b3c78", "#e69f00", "#00875f", "#d36ba0", "#8a3b00", "#8ecbf0", "#000000")
_METHOD_COLOURS = ("#7b2cbf", "#00a6c0", "#8f9b00", "#e0218a", "#6f86ff", "#b08968", "#35524a")
# These have the same colours in every report. Any other takes the first that is free.
_USUAL_METHODS = ("lda", "qda", "logistic", "cda", "blend", "temperature")
_DASHES = (
    "-",
    (0, (5, 1.5)),
    (0, (5, 1.2, 1, 1.2)),
    (0, (2, 1.2)),
    (0, (9, 2)),
    (0, (4, 1, 1, 1, 1, 1)),
)
_MARKERS = "o^sDvPX"


class Canvas(Figure):
    """A matplotlib figure that shows itself in a notebook."""

    def _repr_png_(self) -> bytes:
        return render(self, "png")


def canvas(
    panels: int = 1, columns: int = 1, size: tuple[float, float] = (4.6, 3.2)
) -> tuple[Figure, list[Axes]]:
    """A figure with so many styled panels, each of `size` inches."""
    columns = min(columns, panels)
    rows = -(-panels // columns)
    figure = Canvas(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    axes = [figure.add_subplot(rows, columns, panel + 1) for panel in range(panels)]
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(color="#e5e7eb", linewidth=0.6)
        ax.set_axisbelow(True)
        ax.tick_params(labelsize=9)
    return figure, axes


def given_or_new(ax: Axes | None, size: tuple[float, float]) -> tuple[Figure, Axes]:
    """The user's axes and their figure, or else a new figure of one panel."""
    if ax is None:
        figure, (ax,) = canvas(size=size)
        return figure, ax
    if not isinstance(ax, Axes):
        raise InputError(f"ax must be one matplotlib Axes; found {type(ax).__name__}.")
    return cast(Figure, ax.get_figure(root=True)), ax


def colour(index: int, count: int = 0) -> Any:
    """The colour of class or group `index` among `count`."""
    if count <= len(_COLOURS):
        return _COLOURS[index % len(_COLOURS)]
    if count <= 10:
        return matplotlib.colormaps["tab10"](index)
    return matplotlib.colormaps["turbo"]((index + 0.5) / count)


def literal(text: object, width: int = 44) -> str:
    """A user's text as a label that matplotlib will neither typeset as maths nor hide."""
    label = shorten(plain(text), width).replace("$", r"\$")
    return f" {label}" if label.startswith("_") else label


def line(index: int, count: int = 0) -> dict[str, Any]:
    """The style of the curve of class or group `index` among `count`."""
    dashes = _DASHES[index % len(_DASHES)]
    return {"color": colour(index, count), "linestyle": dashes, "linewidth": 1.4}


def method_line(name: str, methods: Iterable[str]) -> dict[str, Any]:
    """The style of the curve of one of a report's methods or systems. The raw scores are grey."""
    if name == RAW:
        return {"color": "#9ca3af", "linestyle": "-", "linewidth": 1.4}
    names = [method for method in methods if method != RAW]
    others = [method for method in names if method not in _USUAL_METHODS]
    free = (
        place
        for place in itertools.count()
        if not set(_USUAL_METHODS[place : place + 1]) & set(names)
    )
    places = dict(zip(others, free, strict=False))
    index = places[name] if name in places else _USUAL_METHODS.index(name)
    return line(index) | {"color": _METHOD_COLOURS[index % len(_METHOD_COLOURS)]}


def marker(index: int) -> str:
    return _MARKERS[index % len(_MARKERS)]


def legend(ax: Axes) -> None:
    """A legend below the axes, where it covers nothing."""
    labels = ax.get_legend_handles_labels()[1]
    figure: Any = ax.figure
    room = 17 * figure.get_figwidth() / max(len(figure.axes), 1)  # in letters
    columns = max(int(room // (max(map(len, labels), default=0) + 7)), 1)
    below = ax.transAxes + ScaledTranslation(0, -0.42, figure.dpi_scale_trans)
    style: dict[str, Any] = {
        "fontsize": 8,
        "frameon": False,
        "columnspacing": 1,
        "handlelength": 2.6,
    }
    ax.legend(
        loc="upper center", bbox_to_anchor=(0.5, 0), bbox_transform=below, ncols=columns, **style
    )


def shade_beyond(ax: Axes, bounds: tuple[float, float] | None, axis: str = "x") -> None:
    """Grey bands over the LRs that lie beyond the bounds, which are in log10."""
    if bounds:
        span, rule = (ax.axvspan, ax.axvline) if axis == "x" else (ax.axhspan, ax.axhline)
        limits = ax.get_xlim() if axis == "x" else ax.get_ylim()
        for bound, end, sign in zip(bounds, limits, (-1, 1), strict=True):
            if sign * end > sign * bound:
                span(bound, end, color="#000000", alpha=0.07, linewidth=0, zorder=0)
                rule(bound, color=GREY, linewidth=0.8, zorder=1)
        (ax.set_xlim if axis == "x" else ax.set_ylim)(limits)


def class_legend(ax: Axes) -> None:
    """A legend of classes: below the axes for a few, beside them for many, and none past 30."""
    count = len(ax.get_legend_handles_labels()[0])
    if count <= 5:
        legend(ax)
    elif count <= 30:
        columns = -(-count // 15)
        place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": columns}
        ax.legend(**place, fontsize=7, frameon=False, handlelength=1, columnspacing=0.8)


def shared_legend(figure: Figure, ax: Axes) -> None:
    """One legend of classes below all the panels, from those of `ax`. There is none past 30."""
    handles, labels = ax.get_legend_handles_labels()
    if len(labels) <= 30:
        room = 15 * figure.get_figwidth()  # in letters
        columns = max(int(room // (max(map(len, labels), default=0) + 7)), 1)
        style: dict[str, Any] = {"fontsize": 9, "frameon": False, "columnspacing": 1.2}
        drawn = figure.legend(handles, labels, loc="outside lower center", ncols=columns, **style)
        for handle in drawn.legend_handles:
            if isinstance(handle, PathCollection):  # the marks of a cloud are small and faint
                handle.set(sizes=[40], alpha=1)


def diagonal(ax: Axes) -> None:
    """The line y = x, on equal axes that hold everything drawn so far."""
    limits = (*ax.get_xlim(), *ax.get_ylim())
    span = (min(limits), max(limits))
    ax.plot(span, span, color=GREY, linestyle=":", linewidth=1, zorder=1)
    ax.set(xlim=span, ylim=span)


def render(figure: Figure, kind: str) -> bytes:
    """The figure as PNG, or as SVG whose text stays text and so needs no font of ours."""
    buffer = io.BytesIO()
    style: Any = {"svg.fonttype": "none", "svg.hashsalt": "evidstat"}
    metadata = {"Date": None} if kind == "svg" else {}
    with warnings.catch_warnings(), matplotlib.rc_context(style):
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        # Given a layout engine, savefig would draw the figure twice.
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(buffer, format=kind, dpi=130, metadata=metadata)
        figure.set_layout_engine(engine)
    return buffer.getvalue()


def own_style() -> AbstractContextManager[None]:
    """Draw without the user's matplotlibrc, so that a report is the same on every machine."""
    return matplotlib.style.context("default")
