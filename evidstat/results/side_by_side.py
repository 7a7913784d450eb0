"""Several methods or systems side by side, as a tidy table and as JSON."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from evidstat.validation.assessment import Assessment
from evidstat.validation.paired_tests import Difference
from evidstat.validation.performance import Performance

if TYPE_CHECKING:
    import pandas as pd


def tidy_comparison(
    performances: Mapping[str, Performance], differences: Mapping[str, Difference]
) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(
        {
            "method": name,
            "cllr": performance["cllr"],
            "conf.low": performance.interval("cllr")[0],
            "conf.high": performance.interval("cllr")[1],
            "cllr.min": performance["cllr_min"],
            "eer": performance["eer"],
            "accuracy": performance["accuracy"],
            "difference": differences[name].estimate,
            "p.value": differences[name].pvalue,
        }
        for name, performance in performances.items()
    )


def comparison_figures(
    assessments: Mapping[str, Assessment], differences: Mapping[str, Difference]
) -> dict[str, dict[str, Any]]:
    return {
        name: assessment.to_dict()
        | {"vs_best": differences[name].estimate, "vs_best_pvalue": differences[name].pvalue}
        for name, assessment in assessments.items()
    }
