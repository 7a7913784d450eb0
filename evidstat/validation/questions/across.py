"""Does it carry over? The cost in each condition of a method that was fitted in each other."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from evidstat.core.errors import quoted
from evidstat.core.notices import Notice, note, warning
from evidstat.validation.bootstrap import NO_INTERVAL
from evidstat.validation.performance import Estimate

POOLED, CONDITIONAL = "(pooled)", "(conditional)"
NO_COST = Estimate(math.nan, NO_INTERVAL)


@dataclass(frozen=True)
class Across:
    """Cllr on unseen sources, by the fit and then by the value of `column` that it is judged in.

    The fits are those of one method in each condition and `POOLED`, and the `CONDITIONAL` one.
    """

    column: str
    costs: dict[str, dict[str, Estimate]]

    @property
    def conditions(self) -> list[str]:
        return list(self.costs[POOLED])

    def transfers(self) -> list[tuple[str, str]]:
        """The fits that clearly cost more in another condition than its own fit does, the worst first."""
        found = [
            (fitted, judged)
            for fitted in self.costs.keys() - {POOLED, CONDITIONAL}
            for judged, cost in self.costs[fitted].items()
            if fitted != judged
            and (self.misleads(fitted, judged) or cost.interval[0] > self._own(judged).interval[1])
        ]
        return sorted(found, key=lambda pair: (-self.costs[pair[0]][pair[1]].value, pair))

    def misleads(self, fitted: str, judged: str) -> bool:
        """Whether a fit that is of use in its own condition is worse than an LR of 1 in the other."""
        return self.costs[fitted][judged].value > 1 and not self._own(fitted).value >= 1

    def sentence(self, fitted: str, judged: str) -> str:
        cost, own = self.costs[fitted][judged].value, self._own(fitted).value
        there = "" if math.isnan(own) else f"{own:.2f} there and "
        ending = (
            ": worse than saying nothing"
            if cost > 1
            else f", whose own model costs {self._own(judged).value:.2f}"
        )
        return f"A model of {quoted(fitted)} costs {there}{cost:.2f} on {quoted(judged)}{ending}."

    def notices(self) -> Iterator[Notice]:
        if transfers := self.transfers():
            more = f" In all, {len(transfers)} such transfers fail." if transfers[1:] else ""
            kind = warning if self.misleads(*transfers[0]) else note
            yield kind(
                "does-not-carry-over",
                f"The calibration does not carry over between the values of {quoted(self.column)}. "
                f"{self.sentence(*transfers[0])}{more}",
                "Validate in the conditions of the case, with `--where` or `--condition`.",
            )

    def to_list(self) -> list[dict[str, Any]]:
        return [
            {"fitted": fitted, "judged": judged, "cllr": cost.value, "cllr_ci": cost.interval}
            for fitted, costs in self.costs.items()
            for judged, cost in costs.items()
        ]

    def _own(self, condition: str) -> Estimate:
        return self.costs.get(condition, {}).get(condition, NO_COST)
