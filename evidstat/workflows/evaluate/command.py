"""`evaluate`: judge values that already claim to be LRs or likelihoods. It fits nothing."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from evidstat.core.errors import InputError
from evidstat.core.weighting import effective_units
from evidstat.io.reader import read_trials
from evidstat.io.reading import as_names
from evidstat.io.trials import Trials
from evidstat.report.progress import as_progress
from evidstat.results.evaluation import EvaluateResult, InMemoryResult
from evidstat.validation.assessment import Assessment
from evidstat.validation.paired_tests import Difference, compare, compare_replicates
from evidstat.workflows.evaluate.streaming import evaluate_parts
from evidstat.workflows.evaluate.systems import claimed_evidence
from evidstat.workflows.options import EvaluateOptions
from evidstat.workflows.steps import cautions
from evidstat.workflows.steps.command import command, record
from evidstat.workflows.steps.measures import Measuring, detection_setting, preset_notices
from evidstat.workflows.steps.outputs import check_outputs, deliver
from evidstat.workflows.steps.pooling import Pooling

if TYPE_CHECKING:
    pass


@command(EvaluateOptions)
def evaluate(options: EvaluateOptions) -> EvaluateResult:
    """Measure likelihood ratios, or class likelihoods, that were made elsewhere.

    The keywords are the options of ``evidstat evaluate``; ``source=False`` is ``--no-source``.

    {parameters}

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
    data, reading, progress = options.data, options.reading(), as_progress(options.progress)
    setting = detection_setting(options, 2)
    check_outputs(options, EvaluateResult)
    parts = list(data) if isinstance(data, list | tuple) else [data]
    in_folder = any(isinstance(part, str | os.PathLike) and Path(part).is_dir() for part in parts)
    streamed = options.stream or options.scheduler or in_folder or len(parts) > 1
    if options.model is not None:
        from evidstat.workflows.evaluate.model_check import (
            check_model,  # late, since it loads scikit-learn
        )

        if streamed:
            raise InputError("--model takes one table of trials, and cannot stream. Give one file.")
        return deliver(
            options, check_model(options, options.model, parts[0] if parts else None, reading)
        )
    if streamed:
        return deliver(
            options, evaluate_parts(options, parts, reading, setting, options.scheduler, progress)
        )

    pooling = Pooling.of(read_trials(parts[0] if parts else None, reading), options.nontarget)
    trials, measuring = (
        pooling.trials,
        Measuring.of(
            options,
            pooling,
            detection_setting(options, len(pooling.trials.classes)),
            preset_notices(options),
        ),
    )
    evidence, design, notices = claimed_evidence(pooling, reading.scale, as_names(options.negate))
    systems = measuring.assess_each(evidence, progress)
    best, differences, rankings = _compared(systems, trials)

    faults = [
        n
        for name, own in systems.items()
        for n in cautions.about_system(name, own, trials, as_names(options.negate))
    ]
    result = InMemoryResult(
        run=record(
            options,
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
    return deliver(options, result)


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
