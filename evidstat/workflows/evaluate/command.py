"""`evaluate`: judge values that already claim to be LRs or likelihoods. It fits nothing."""

import os
from dataclasses import replace
from pathlib import Path

from evidstat.core.errors import InputError
from evidstat.io.reader import read_trials
from evidstat.io.reading import as_names
from evidstat.report.progress import as_progress
from evidstat.results.evaluation import EvaluateResult, InMemoryResult
from evidstat.validation.checks.figures import about_system
from evidstat.validation.checks.trials import about_sample
from evidstat.validation.paired_tests import compare_systems
from evidstat.workflows.evaluate.setting import detection_setting
from evidstat.workflows.evaluate.speaker_system import SpeakerSystem
from evidstat.workflows.evaluate.streaming import evaluate_parts
from evidstat.workflows.evaluate.systems import as_class_scores, claimed_evidence
from evidstat.workflows.evaluate.thresholds import Thresholds
from evidstat.workflows.options import EvaluateOptions
from evidstat.workflows.steps.campaign import about_ties
from evidstat.workflows.steps.command import command, record
from evidstat.workflows.steps.gate import stop_at_doubts
from evidstat.workflows.steps.measures import Measurer
from evidstat.workflows.steps.outputs import check_outputs, deliver
from evidstat.workflows.steps.pooling import Pooling
from evidstat.workflows.steps.questions import about_answers, forecasts, with_answers

_NOT_LRS = ("no-lr-below-one", "looks-reversed")  # then no band of such values means anything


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
    check_outputs(options, EvaluateResult)
    asv = SpeakerSystem.read(options)
    result = _evaluate(options, asv)
    stop_at_doubts(options, result.notices)
    return deliver(options, replace(result, run=asv.added_to(result.run)) if asv else result)


def _evaluate(options: EvaluateOptions, asv: SpeakerSystem | None) -> EvaluateResult:
    data, reading, progress = options.data, options.reading(), as_progress(options.progress)
    setting = detection_setting(options, 2, asv)
    parts = list(data) if isinstance(data, list | tuple) else [data]
    in_folder = any(isinstance(part, str | os.PathLike) and Path(part).is_dir() for part in parts)
    streamed = options.stream or options.scheduler or in_folder or len(parts) > 1
    table = parts[0] if parts else None
    if options.model is not None:
        from evidstat.workflows.evaluate import model_check  # late, since it loads scikit-learn

        if streamed:
            cause = "`--model` takes one table of trials, and cannot stream."
            raise InputError(cause, "Give one file.", option="model")
        return model_check.check_model(options, options.model, table, asv)
    options.refuse_measurements()
    if streamed:
        return evaluate_parts(options, parts, reading, setting, progress)

    reading = replace(reading, takes_frequencies=not reading.search)
    pooling = Pooling.of(read_trials(table, reading), options.nontarget, setting.campaign)
    trials, negated = pooling.trials, as_names(options.negate)
    setting = detection_setting(options, len(trials.classes), asv)
    measurer = Measurer.of(options, pooling, setting, has_model=False)
    claims = claimed_evidence(pooling, reading.scale, negated, options.prevalence)
    thresholds = Thresholds.of(options, pooling, claims)
    systems = measurer.assess_each(claims.evidence, progress, thresholds.by_system)
    best, differences, rankings = compare_systems(systems, trials.codes, trials.sources)

    systems = with_answers(systems, best, trials, options, options.words)
    forecast, wanting = forecasts(best, systems[best], measurer.criteria, options)

    design = [*claims.design, measurer.resampling.capitalize(), *measurer.design]
    notices = [
        *claims.notices,
        *measurer.notices,
        *about_sample(trials),
        *about_ties(systems, trials.roles),
    ]
    for name, system in systems.items():
        notices += about_system(name, system, trials, negated)
    if not any(notice.code in _NOT_LRS for notice in notices):
        notices += about_answers(best, systems[best])
    notices += wanting
    notices = notices if negated or reading.systems else as_class_scores(notices, trials)
    run = record(options, replace(pooling.given, notices=trials.notices), design, notices)
    return InMemoryResult(
        run=thresholds.added_to(run),
        forecasts=forecast,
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
