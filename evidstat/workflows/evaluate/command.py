"""`evaluate`: judge values that already claim to be LRs or likelihoods. It fits nothing."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evidstat.casework.wording.about import AboutSource
from evidstat.core.errors import InputError
from evidstat.core.groups import Group
from evidstat.core.weighting import effective_units
from evidstat.io.reader import read_trials
from evidstat.io.reading import Data, FilePath, Names, Reading, as_names
from evidstat.io.trials import Trials
from evidstat.report.progress import ProgressBar
from evidstat.results.evaluation import EvaluateResult, InMemoryResult
from evidstat.validation.assessment import Assessment
from evidstat.validation.paired_tests import Difference, compare, compare_replicates
from evidstat.workflows.evaluate.streaming import evaluate_parts
from evidstat.workflows.evaluate.systems import claimed_evidence
from evidstat.workflows.steps import cautions
from evidstat.workflows.steps.command import Call, command
from evidstat.workflows.steps.measures import Measuring, setting_of
from evidstat.workflows.steps.outputs import check_outputs, deliver
from evidstat.workflows.steps.pooling import Pooling

if TYPE_CHECKING:
    from evidstat.models.base import EvidenceModel


@command("columns", "classes", "systems", "parsing")
def evaluate(
    call: Call,
    data: "Data | Sequence[FilePath] | None" = None,
    *,
    negate: Names = None,
    nontarget: Group = None,
    model: "EvidenceModel | FilePath | None" = None,
    p_target: float | Sequence[float] | None = None,
    c_miss: float | None = None,
    c_fa: float | None = None,
    preset: str | None = None,
    at_false_alarm: float | Sequence[float] | None = None,
    asv_rates: str | Sequence[float] | None = None,
    seed: int = 0,
    bootstrap: int = 1000,
    by: Names = None,
    equalise: Names = None,
    require: Names = None,
    verbal_scale: str | None = None,
    stream: bool = False,
    scheduler: str | None = None,
    about: AboutSource = None,
    out: FilePath | None = None,
    force: bool = False,
    progress: bool = False,
    **options: Any,
) -> EvaluateResult:
    """Measure likelihood ratios, or class likelihoods, that were made elsewhere.

    The keywords are the options of ``evidstat evaluate``; ``source=False`` is ``--no-source``.

    Parameters
    ----------
    data : path, list of paths, or data frame
        The trials, a row each. Several files or a folder are streamed as one set of two classes.
    {reading}
    negate : str or list, optional
        Scores or systems whose lower values favour the target, as distances do.
    nontarget : str, list or dict, optional
        The classes to weigh the target against, equally or as ``{class: weight}``. Trials of any
        others are left out.
    model : path or estimator, optional
        A frozen model, to judge on these scores beside its validation. The result has `drifted`.
    p_target : float or list, optional
        Priors for the detection cost; by default 0.01, or 0.5 for Cavg.
    c_miss, c_fa : float, optional
        The costs of a miss and of a false alarm; by default 1.
    preset : {"sre08", "sre10", "sre18", "sre19", "sre21", "asvspoof5"}, optional
        A campaign's operating points, in place of the three above.
    at_false_alarm : float or list, optional
        False-alarm rates at which to give the miss rate and the threshold.
    asv_rates : list, optional
        A speaker system's rates of misses, false alarms and spoofs accepted, for the t-DCF.
    seed : int, default 0
        The seed of everything random.
    bootstrap : int, default 1000
        Replicates for the intervals; 0 for none.
    by : str or list, optional
        Columns of conditions, each of whose values also gets its own figures. "a:b" crosses two.
    equalise : str or list, optional
        Columns whose partitions weigh equally in every measure, as in NIST's SRE.
    require : str or list, optional
        Criteria such as ``"cllr<0.3"``. `passed` says whether all are met.
    verbal_scale : str, optional
        The wording of LRs, as ``"1=no support;10=some support"``.
    stream : bool, default False
        Stream even one file, for trials past memory.
    scheduler : str, optional
        Stream on the Dask cluster at this address.
    about : path or dict, optional
        The laboratory's own words, as TOML; see ``evidstat example lab.toml``.
    out : path, optional
        The report folder. Without it, no report is written.
    force : bool, default False
        Replace files that exist already.
    progress : bool, default False
        Show progress bars, if stderr is a terminal.

    Returns
    -------
    EvaluateResult

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> llrs = np.random.default_rng(0).normal(np.resize([2.0, -2.0], 400), 2)
    >>> trials = pd.DataFrame({"llr": llrs, "label": [1, 0] * 200, "speaker": np.arange(400) // 4})
    >>> evaluate(trials, scale="ln", require="eer<25%").passed
    True
    """
    reading = Reading.from_keywords(options, by=as_names(by), equalise=as_names(equalise))
    setting, bar = setting_of(call, 2), ProgressBar(progress)
    check_outputs(call, EvaluateResult)
    parts = list(data) if isinstance(data, list | tuple) else [data]
    in_folder = any(isinstance(part, str | os.PathLike) and Path(part).is_dir() for part in parts)
    streamed = stream or scheduler or in_folder or len(parts) > 1
    if model is not None:
        from evidstat.workflows.evaluate.model_check import (
            check_model,  # late, since it loads scikit-learn
        )

        if streamed:
            raise InputError("--model takes one table of trials, and cannot stream. Give one file.")
        return deliver(call, check_model(call, parts[0] if parts else None, reading))
    if streamed:
        return deliver(call, evaluate_parts(call, parts, reading, setting, scheduler, bar))

    pooling = Pooling.of(read_trials(parts[0] if parts else None, reading), nontarget)
    trials, measuring = pooling.trials, Measuring.of(call, pooling, reading.limits)
    evidence, design, notices = claimed_evidence(pooling, reading.scale, as_names(negate))
    systems = measuring.assess_each(evidence, bar)
    best, differences, rankings = _compared(systems, trials)

    faults = [
        n
        for name, own in systems.items()
        for n in cautions.about_system(name, own, trials, as_names(negate))
    ]
    result = InMemoryResult(
        run=call.record(
            replace(pooling.given, notices=trials.notices),
            [*design, measuring.resampling.capitalize(), *measuring.design],
            [*notices, *measuring.notices, *cautions.about_sample(trials), *faults],
        ),
        best=best,
        performance=systems[best].performance,
        trials=pooling.given,
        systems=systems,
        differences=differences,
        rankings=rankings,
        verdicts=[
            c.judge(n, own.overall) for c in measuring.criteria for n, own in systems.items()
        ],
    )
    return deliver(call, result)


def _compared(
    systems: dict[str, Assessment], trials: Trials
) -> tuple[str, dict[str, Difference], dict[str, dict[str, Difference]]]:
    """The system of least Cllr; and how each differs from the best, in Cllr and in each rank measure."""
    first = next(iter(systems))
    if len(systems) == 1:
        return first, {first: Difference(0.0)}, {}
    weights = systems[first].sample.weights
    losses = {name: own.sample.losses() for name, own in systems.items()}
    best, differences = compare(losses, trials.codes, trials.sources, weights=weights)
    units = effective_units(trials.codes, trials.sources, weights)
    rankings = {
        key: compare_replicates(
            {n: own.performance.estimates[key] for n, own in systems.items()}, units
        )
        for key in ("eer", "min_dcf")
    }
    return best, differences, rankings
