"""Figures in the house style, made without pyplot or any other global state."""

import io
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evidstat.report.text import plain, shorten

GREY = "#6b7280"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")


class Canvas(Figure):
    """A matplotlib figure that shows itself in a notebook."""

    def _repr_png_(self) -> bytes:
        return render(self, "png")


def canvas(
    panels: int = 1, columns: int = 1, size: tuple[float, float] = (4.6, 3.6)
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


def colour(index: int, count: int = 0) -> Any:
    """The colour of series `index` among `count`."""
    if count <= len(_COLOURS):
        return _COLOURS[index % len(_COLOURS)]
    if count <= 10:
        return matplotlib.colormaps["tab10"](index)
    return matplotlib.colormaps["turbo"]((index + 0.5) / count)


def literal(text: object, width: int = 44) -> str:
    """A user's text as a label that matplotlib will neither typeset as maths nor hide."""
    label = shorten(plain(text), width).replace("$", r"\$")
    return f" {label}" if label.startswith("_") else label


def legend(ax: Axes, where: Any = "best", columns: int = 1) -> None:
    """A quiet legend."""
    ax.legend(
        loc=where, ncols=columns, fontsize=8, framealpha=0.9, edgecolor="none", columnspacing=1
    )


def class_legend(ax: Axes) -> None:
    """A legend of classes: inside for a few, beside the axes for many, and none past 30."""
    count = len(ax.get_legend_handles_labels()[0])
    if count <= 5:
        legend(ax)
    elif count <= 30:
        columns = -(-count // 15)
        place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": columns}
        ax.legend(**place, fontsize=7, frameon=False, handlelength=1, columnspacing=0.8)


def diagonal(ax: Axes) -> None:
    """The line y = x, on equal axes that hold everything drawn so far."""
    limits = (*ax.get_xlim(), *ax.get_ylim())
    span = (min(limits), max(limits))
    ax.plot(span, span, color=GREY, linestyle=":", linewidth=1, zorder=1)
    ax.set(xlim=span, ylim=span)


def render(figure: Figure, kind: str) -> bytes:
    """The figure as PNG, or as SVG whose text stays text and so needs no font of ours."""
    buffer = io.BytesIO()
    with _rendering():
        figure.savefig(
            buffer, format=kind, dpi=130, metadata={"Date": None} if kind == "svg" else {}
        )
    return buffer.getvalue()


def own_style() -> AbstractContextManager[None]:
    """Draw without the user's matplotlibrc, so that a report is the same on every machine."""
    return matplotlib.style.context("default")


@contextmanager
def _rendering() -> Iterator[None]:
    style: Any = {"svg.fonttype": "none", "svg.hashsalt": "evidstat"}
    with warnings.catch_warnings(), matplotlib.rc_context(style):
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield
