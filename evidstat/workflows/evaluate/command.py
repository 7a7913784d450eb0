"""`evaluate`: judge values that already claim to be LRs or likelihoods. It fits nothing."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from evidstat.core.errors import InputError
from evidstat.io.reader import read_trials
from evidstat.io.reading import as_names
from evidstat.report.progress import as_progress
from evidstat.results.evaluation import EvaluateResult, InMemoryResult
from evidstat.validation.checks.figures import (
    about_system,
)
from evidstat.validation.checks.trials import about_sample
from evidstat.validation.paired_tests import compare_systems
from evidstat.workflows.evaluate.streaming import evaluate_parts
from evidstat.workflows.evaluate.systems import claimed_evidence
from evidstat.workflows.options import EvaluateOptions
from evidstat.workflows.steps.command import command, record
from evidstat.workflows.steps.measures import Measurer, detection_setting, preset_notices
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
            raise InputError(
                "--model takes one table of trials, and cannot stream.",
                "Give one file.",
                option="model",
            )
        return deliver(
            options, check_model(options, options.model, parts[0] if parts else None, reading)
        )
    if streamed:
        return deliver(
            options, evaluate_parts(options, parts, reading, setting, options.scheduler, progress)
        )

    pooling = Pooling.of(read_trials(parts[0] if parts else None, reading), options.nontarget)
    trials, measurer = (
        pooling.trials,
        Measurer.of(
            options,
            pooling,
            detection_setting(options, len(pooling.trials.classes)),
            preset_notices(options),
        ),
    )
    evidence, design, notices = claimed_evidence(pooling, reading.scale, as_names(options.negate))
    systems = measurer.assess_each(evidence, progress)
    best, differences, rankings = compare_systems(systems, trials.codes, trials.sources)

    faults = [
        n
        for name, system in systems.items()
        for n in about_system(name, system, trials, as_names(options.negate))
    ]
    result = InMemoryResult(
        run=record(
            options,
            replace(pooling.given, notices=trials.notices),
            [*design, measurer.resampling.capitalize(), *measurer.design],
            [*notices, *measurer.notices, *about_sample(trials), *faults],
        ),
        best=best,
        performance=systems[best].performance,
        trials=pooling.given,
        systems=systems,
        differences=differences,
        rankings=rankings,
        verdicts=[
            c.judge(n, system.overall) for c in measurer.criteria for n, system in systems.items()
        ],
    )
    return deliver(options, result)
