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
            "cllr": own["cllr"],
            "conf.low": own.interval("cllr")[0],
            "conf.high": own.interval("cllr")[1],
            "cllr.min": own["cllr_min"],
            "eer": own["eer"],
            "accuracy": own["accuracy"],
            "difference": differences[name].estimate,
            "p.value": differences[name].pvalue,
        }
        for name, own in performances.items()
    )


def comparison_figures(
    assessments: Mapping[str, Assessment], differences: Mapping[str, Difference]
) -> dict[str, dict[str, Any]]:
    return {
        name: assessment.to_dict()
        | {"vs_best": differences[name].estimate, "vs_best_pvalue": differences[name].pvalue}
        for name, assessment in assessments.items()
    }
