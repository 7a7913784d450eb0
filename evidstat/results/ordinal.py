"""The result of `ordinal`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from evidstat.core.arrays import set_ends
from evidstat.io.trials import Trials
from evidstat.results.base import Result
from evidstat.results.tables import trial_rows
from evidstat.validation.ordinal import ORDINAL_MEASURES, OrdinalAssessment

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class OrdinalResult(Result):
    """Models of ordered classes, compared. The report leads with `method`, and `save` freezes it."""

    trials: Trials
    methods: dict[str, OrdinalAssessment]
    descriptions: dict[str, str]
    method: str
    alpha: float

    @property
    def lead(self) -> str:
        return self.method

    @property
    def levels(self) -> list[str]:
        """From the lowest to the highest."""
        return self.classes

    def tidy(self) -> "pd.DataFrame":
        """A row for each method, with its measures."""
        import pandas as pd

        return pd.DataFrame(
            {"method": name}
            | {key.replace("_", "."): getattr(method, key) for key in ORDINAL_MEASURES}
            for name, method in self.methods.items()
        )

    def augment(self, data: "pd.DataFrame | None" = None) -> "pd.DataFrame":
        columns: dict[str, Any] = {}
        for name, method in self.methods.items():
            by_level = zip(self.levels, method.probabilities.T, strict=True)
            columns |= {f"{name}_p_{level}": p for level, p in by_level}
            low, high = np.array(self.levels, dtype=object)[set_ends(method.sets)].T
            columns |= {f"{name}_set_low": low, f"{name}_set_high": high}
        return trial_rows(self.trials, columns, data)

    def _figures(self) -> dict[str, Any]:
        methods = {name: method.to_dict() for name, method in self.methods.items()}
        return {"levels": self.levels, "alpha": self.alpha, "methods": methods}
