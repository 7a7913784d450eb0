"""``print``, `summary`, `plot` and `write_report`, for every fit, test and result, and for compositions.

As with R's generics, the object is only handed to `evidstat.report`, which goes by its type. These
are the only imports in the package that point upward. They are late, so that computing loads no
drawing code.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evidstat.core.errors import refuse_empty_path

if TYPE_CHECKING:
    from evidstat.report.formats.terminal import Summary as Summary
    from evidstat.report.plots.canvas import Axes as Axes
    from evidstat.report.plots.canvas import Figure as Figure


def summary(thing: Any, *args: Any) -> "Summary":
    from evidstat.report.content import summaries

    return summaries.summary(thing, *args)


def case_summary(thing: Any, notes: bool) -> "Summary":
    from evidstat.report.content.case import printout

    return printout.summary(thing, notes)


def printout(thing: Any) -> "Summary":
    from evidstat.report.content import summaries

    return summaries.printout(thing)


def plot(thing: Any, *args: Any, **kwargs: Any) -> "Figure":
    from evidstat.report.plots import figures

    return figures.plot(thing, *args, **kwargs)


class Analysis:
    """Something that `evidstat.report` can print and draw. A notebook shows its summary."""

    def summary(self, notes: bool = True) -> "Summary":
        """The R-style summary.

        Parameters
        ----------
        notes : bool, default True
            Whether to end with the notes and warnings.

        Returns
        -------
        Summary
            It prints as text, and a notebook shows it as HTML.
        """
        return summary(self, notes)

    def plot(self, *args: Any, **kwargs: Any) -> "Figure":
        """The main picture.

        Parameters
        ----------
        *args, **kwargs
            What to draw, for the objects that offer a choice.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return plot(self, *args, **kwargs)

    def __str__(self) -> str:
        return str(printout(self))

    def _repr_html_(self) -> str:
        return self.summary().html()


class Reportable(Analysis):
    """One that also has a report."""

    def write_report(
        self, out: str | os.PathLike[str], force: bool = False, format: str | Sequence[str] = "html"
    ) -> Path:
        """Write a report folder, whole or not at all.

        Parameters
        ----------
        out : path
            The folder. An earlier report in it is replaced.
        force : bool, default False
            Also replace files that evidstat did not write, or that were edited since.
        format : {"html", "pdf", "docx"} or list, default "html"
            The formats of the report.

        Returns
        -------
        pathlib.Path
            The report's page.
        """
        from evidstat.report.files.contents import write_report
        from evidstat.report.formats.documents import Formats

        refuse_empty_path(out, "out")
        return write_report(self, Path(out), force, Formats.of(format))
