"""What the results of all the commands have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

from evidstat.core.generics import Reportable, printout
from evidstat.core.notices import Notice, texts
from evidstat.core.strict_json import json_text, strict
from evidstat.results.run import Run
from evidstat.validation.criteria import Verdict
from evidstat.validation.questions.forecast import Forecast

if TYPE_CHECKING:
    import pandas as pd

    from evidstat.core.generics import Figure

Outcome = TypeVar("Outcome", bound="Result")


@dataclass(frozen=True, repr=False, eq=False)
class Result(Reportable, ABC):
    """The outcome of a command. It prints as R does, and gives tables as broom does."""

    run: Run
    verdicts: list[Verdict] = field(default_factory=list, kw_only=True)
    forecasts: list[Forecast] = field(default_factory=list, kw_only=True)

    @property
    @abstractmethod
    def lead(self) -> str:
        """The method or system that the report is mainly about."""

    @property
    def classes(self) -> list[str]:
        return list(self.run.counts)

    @property
    def notices(self) -> tuple[Notice, ...]:
        """The notes and warnings, each with a `level`, a stable `code` and a `text`."""
        return self.run.notices

    @property
    def notes(self) -> list[str]:
        """What was assumed or adjusted."""
        return texts(self.notices, "note")

    @property
    def warnings(self) -> list[str]:
        """What limits the trust that the figures deserve."""
        return texts(self.notices, "warning")

    @property
    def passed(self) -> bool:
        """Whether every required criterion is met."""
        return all(verdict.passed for verdict in self.verdicts)

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as ``--json`` gives it: infinities are "inf", and undefined values None."""
        run = self.run
        model = run.model and asdict(run.model)
        made = {"design": run.design, "versions": run.versions, "model": model}
        document = {
            "classes": self.classes,
            "counts": run.counts,
            "failures": {name: run.failures.get(name, 0) for name in run.counts},
            **run.reading(),
            **self._figures(),
            **(
                {"forecast": [one.to_dict() for one in self.forecasts]}
                if run.options.get("forecast")
                else {}
            ),
            "requirements": [asdict(verdict) for verdict in self.verdicts],
            "passed": self.passed,
            "despite": list(map(asdict, run.overruled)),
            "notes": self.notes,
            "warnings": self.warnings,
            "notices": [notice.to_dict() for notice in self.notices],
            "provenance": run.provenance() | made,
        }
        return strict(document)

    def to_json(self) -> str:
        """`to_dict` as text."""
        return json_text(self.to_dict())

    @abstractmethod
    def tidy(self) -> "pd.DataFrame":
        """A row for each method or system."""

    def glance(self) -> "pd.DataFrame":
        """One row: that of the leading method, with `nobs`, `n.classes` and `n.sources`."""
        table = self.tidy()
        sizes = {
            "nobs": sum(self.run.counts.values()),
            "n.classes": len(self.classes),
            "n.sources": self.run.sources,
        }
        return table[table["method"] == self.lead].assign(**sizes).reset_index(drop=True)

    @abstractmethod
    def augment(self, data: "pd.DataFrame | None" = None) -> "pd.DataFrame":
        """A row for each trial, with its evidence.

        Parameters
        ----------
        data : data frame, optional
            The trials, in the order in which they were read. The new columns then follow its own,
            each after a dot.
        """

    def plot(self, name: str | None = None) -> "Figure":
        """The main picture, or any one of the report's.

        Parameters
        ----------
        name : str, optional
            That of its file in the report folder, such as "tippett", "det", "ece" or "pav". The
            error for an unknown name lists those that this result has.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return super().plot(name)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return printout(self).html()

    @abstractmethod
    def _figures(self) -> dict[str, Any]:
        """The command's own keys in `to_dict`."""


def with_notices(result: Outcome, notices: Iterable[Notice]) -> Outcome:
    """The same result, with more to say."""
    return replace(result, run=replace(result.run, notices=(*result.notices, *notices)))
