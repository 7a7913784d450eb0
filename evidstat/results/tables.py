"""A result as tables: a row for each trial, and the methods or systems side by side."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from evidstat.core.arrays import LN10
from evidstat.core.errors import InputError, quoted
from evidstat.core.frames import as_pandas
from evidstat.io.trials import Trials
from evidstat.validation.assessment import Assessment
from evidstat.validation.paired_tests import Difference
from evidstat.validation.performance import Performance

if TYPE_CHECKING:
    import pandas as pd


def trial_rows(
    trials: Trials, columns: Mapping[str, Any], data: "pd.DataFrame | None"
) -> "pd.DataFrame":
    """What identifies each trial and then `columns`, after the user's own `data` if there is any."""
    import pandas as pd

    added = pd.DataFrame({**_identity_columns(trials), **columns})
    if data is None:
        return added
    data = as_pandas(data)
    if len(data) != len(added):
        raise InputError(f"The result has {len(added)} trials; the data has {len(data)} rows.")
    _check_order(trials, data)
    return data.assign(**{f".{name}": column.to_numpy() for name, column in added.items()})


def _identity_columns(trials: Trials) -> dict[str, Any]:
    """What identifies each trial: its line in the file, its label, sources and conditions."""
    columns = {
        "line": trials.lines[np.arange(len(trials.codes))],
        "label": np.array(trials.classes, dtype=object)[trials.codes],
    }
    if trials.frequencies is not None:
        columns["trials"] = trials.frequencies
    if trials.sources and trials.source_ids is not None:
        ids = np.array(trials.source_ids.to_pylist(), dtype=object)
        sides = {"source_a": trials.sources.a, "source_b": trials.sources.b}
        sides = (
            sides
            if len(trials.roles.sources) == 2 or trials.sources.two_sided
            else {"source": trials.sources.a}
        )
        columns |= {name: ids[side] for name, side in sides.items()}
    for name, coded in trials.conditions.items():
        heading = f"by_{name}" if name in (*columns, "fold") else name
        columns[heading] = np.array(coded.values.to_pylist(), dtype=object)[coded.codes]
    return columns


def evidence_columns(assessments: Mapping[str, Assessment]) -> dict[str, Any]:
    """Each system's log10 LR or, with more classes, its centred natural log-likelihoods."""
    columns = {}
    for name, assessment in assessments.items():
        evidence = assessment.evidence
        if len(evidence.classes) == 2:
            columns[f"{name}_log10_lr"] = evidence.llr(*evidence.classes) / LN10
        else:
            logs = zip(evidence.classes, evidence.log_likelihoods.T, strict=True)
            columns |= {f"{name}_ll_{label}": column for label, column in logs}
    return columns


def _check_order(trials: Trials, data: "pd.DataFrame") -> None:
    for name, scores in zip(trials.roles.scores, trials.scores.T, strict=True):
        if name in data and data[name].dtype.kind in "fiu":
            same = np.isclose(data[name].to_numpy(float, na_value=np.nan), scores, atol=0)
            if not same.all():
                raise InputError(
                    f"At position {same.argmin()}, {quoted(name)} is not that trial's score. "
                    "Pass the same rows, in the order in which they were read."
                )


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
    assessments: Mapping[str, Assessment],
    differences: Mapping[str, Difference],
    rankings: Mapping[str, Mapping[str, Difference]],
) -> dict[str, dict[str, Any]]:
    """Each one's figures, and how it differs from the best in Cllr and in each measure of `rankings`."""
    figures = {name: assessment.to_dict() for name, assessment in assessments.items()}
    for prefix, gaps in {
        "": differences,
        **{f"{key}_": gaps for key, gaps in rankings.items()},
    }.items():
        for name, gap in gaps.items():
            figures[name] |= {
                f"{prefix}vs_best": gap.estimate,
                f"{prefix}vs_best_pvalue": gap.pvalue,
            }
    return figures
