"""Steps that several commands take with their trials."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from evidstat.casework.statements import VerbalScale
from evidstat.core.arrays import LN10, IntArray
from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.core.scales import SCALES
from evidstat.core.sources import FEW_SOURCES
from evidstat.io.labels import in_natural_order
from evidstat.io.options import Limits, Reading, as_names, as_sources
from evidstat.io.trials import Trials
from evidstat.io.vocabulary import scale_in_name
from evidstat.validation.assessment import Assessment
from evidstat.validation.comparison import Difference
from evidstat.validation.performance import Performance
from evidstat.workflows.result import Run, record_call

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Item = TypeVar("Item")

_FEW_TRIALS = 30


def reading_from(given: Mapping[str, Any], grades: bool = False) -> Reading:
    """The reader's share of a command's keywords, having checked those that all commands share."""
    for name, least in (("seed", 0), ("bootstrap", 0), ("folds", 2), ("jobs", 1)):
        value = given.get(name)
        if value is not None and not (isinstance(value, int | np.integer) and value >= least):
            raise InputError(
                f"--{name} must be a whole number of at least {least}; found {value!r}."
            )
    if 0 < (given.get("bootstrap") or 0) < 20:
        raise InputError(
            "An interval needs --bootstrap 20 at the very least. Use 0 for no intervals."
        )
    VerbalScale.parse(given.get("verbal_scale"))
    options = {item.name: given[item.name] for item in fields(Reading) if item.name in given}
    options |= {name: as_names(given.get(name)) for name in ("score", "by")}
    options |= {
        name: str(given[name]) for name in ("label", "target") if given.get(name) is not None
    }
    options |= {
        "source": as_sources(given.get("source")),
        "limits": Limits.from_mapping(given["limits"]),
    }
    return Reading(**options, grades=grades)


def start_run(function: Callable[..., Any], given: Mapping[str, Any], trials: Trials) -> Run:
    """The record of a run on these trials. Its notes are the trials' own list."""
    sources = trials.sources.count if trials.sources else None
    call, options = record_call(function, given)
    return Run(
        call,
        options,
        dict(trials.files),
        trials.roles,
        trials.counts,
        trials.target,
        sources,
        notes=trials.notes,
    )


def sample_warnings(trials: Trials) -> list[str]:
    """What the number of sources and trials does to the trust in the figures."""
    found = []
    if trials.sources is None:
        found.append(
            "The sources are unknown, so the trials are taken as independent. If some share a "
            "speaker or an item, intervals are too narrow and tests too keen: name the columns "
            "with --source."
        )
    elif (count := trials.sources.effective(trials.codes)) < FEW_SOURCES:
        found.append(
            f"A class rests on only {counted(count, 'source')}, so intervals and p-values are rough, and the "
            "figures may not carry over to other sources."
        )
    if few := [name for name, count in trials.counts.items() if count < _FEW_TRIALS]:
        found.append(
            f"There are under {_FEW_TRIALS} trials of {listed(few)}, so every figure is rough."
        )
    return found


def settle_scale(column: str, stated: str | None, run: Run) -> str:
    """The scale of values that claim to be evidence: as stated, as named, or else natural logs."""
    scale = stated or scale_in_name(column)
    if scale == "log2":
        raise InputError(
            f"Going by its name, {quoted(column)} holds base-2 logs. Multiply them by ln 2, or say "
            "what they are with --scale."
        )
    line = f"Scale of {column}: {SCALES[scale or 'ln']}"
    run.design.append(line + ("" if stated else ", going by the name" if scale else " (assumed)"))
    doubt = (
        "The values are assumed to be natural logs (ln). If they are not, pass --scale log10, lr "
        "or prob."
    )
    if scale is None and doubt not in run.notes:
        run.notes.append(doubt)
    return scale or "ln"


def require_target(target: str | None, classes: Sequence[str]) -> None:
    if target is None:
        raise InputError(
            f"High values could favour either of {listed(classes)}. Name the numerator with "
            "--target."
        )


def reversed_warning(column: str, target: str) -> str:
    return (
        f"The values of {quoted(column)} look reversed: they do not rise with {quoted(target)}. "
        "Check --target; if they are distances, use 'evidstat calibrate'."
    )


def resampling(trials: Trials, replicates: int) -> str:
    if not replicates:
        return "no intervals"
    return f"intervals resample {'sources' if trials.sources else 'trials'}"


def condition_rows(trials: Trials, limits: Limits) -> dict[tuple[str, str], IntArray]:
    """The rows of each value of each ``--by`` column."""
    found: dict[tuple[str, str], IntArray] = {}
    for column, coded in trials.conditions.items():
        values = coded.values.to_pylist()
        limits.check(
            "classes", len(values), f"--by {quoted(column)} has {len(values)} distinct values"
        )
        for value in in_natural_order(values):
            found[column, value or "(blank)"] = np.flatnonzero(coded.codes == values.index(value))
    return found


def tidy_scores(
    scores: Mapping[str, Performance], differences: Mapping[str, Difference]
) -> "pd.DataFrame":
    import pandas as pd

    rows = []
    for name, own in scores.items():
        ranks = own["cllr_min"], own["eer"], own["accuracy"]
        test = differences[name].estimate, differences[name].pvalue
        rows.append((name, own["cllr"], *own.interval("cllr"), *ranks, *test))
    columns = [
        "method",
        "cllr",
        "conf.low",
        "conf.high",
        "cllr.min",
        "eer",
        "accuracy",
        "difference",
        "p.value",
    ]
    return pd.DataFrame(rows, columns=columns)


def assessment_figures(
    assessments: Mapping[str, Assessment], differences: Mapping[str, Difference]
) -> dict[str, dict[str, Any]]:
    """Each system's figures, for JSON."""
    return {
        name: a.to_dict()
        | {"vs_best": differences[name].estimate, "vs_best_pvalue": differences[name].pvalue}
        for name, a in assessments.items()
    }


def trial_columns(trials: Trials) -> dict[str, Any]:
    """What identifies each trial: its line in the file, its label, sources and conditions."""
    columns = {
        "line": trials.lines[np.arange(len(trials.codes))],
        "label": np.array(trials.classes, dtype=object)[trials.codes],
    }
    if trials.sources and trials.source_ids is not None:
        ids = np.array(trials.source_ids.to_pylist(), dtype=object)
        sides = {"source_a": trials.sources.a, "source_b": trials.sources.b}
        sides = sides if len(trials.roles.sources) == 2 else {"source": trials.sources.a}
        columns |= {name: ids[side] for name, side in sides.items()}
    for name, coded in trials.conditions.items():
        own = f"by_{name}" if name in (*columns, "fold") else name
        columns[own] = np.array(coded.values.to_pylist(), dtype=object)[coded.codes]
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


def overview_figure(assessments: Mapping[str, Assessment], lead: str) -> "Figure":
    """The Tippett and cross-entropy plots for two classes, and else the evidence itself."""
    from evidstat.report import binary_plots
    from evidstat.report.canvas import canvas
    from evidstat.report.evidence_plots import evidence_figure

    own = assessments[lead]
    if len(own.evidence.classes) > 2:
        return evidence_figure(own.evidence, own.sample.codes, lead)
    (pair,) = own.sample.pairs
    figure, (left, right) = canvas(2, 2)
    binary_plots.tippett(left, own.sample.pairs[pair], pair)
    binary_plots.cross_entropy(
        right, {name: a.sample.pairs[pair] for name, a in assessments.items()}, lead
    )
    return figure
