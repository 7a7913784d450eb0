"""`evaluate`: judge values that already claim to be LRs or likelihoods. It fits nothing."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evidstat.casework.about import AboutSource
from evidstat.core.errors import InputError, listed
from evidstat.core.notices import Notice
from evidstat.evidence import Evidence
from evidstat.io.options import Data, FilePath, Names, Reading, as_names
from evidstat.io.reader import read_trials
from evidstat.io.trials import Trials
from evidstat.metrics.operating import operating_points
from evidstat.report.progress import ProgressBar
from evidstat.results.evaluation import EvaluateResult, InMemoryResult
from evidstat.validation.comparison import Difference, compare
from evidstat.validation.performance import Setting
from evidstat.workflows import cautions
from evidstat.workflows.against import target_against_the_rest
from evidstat.workflows.command import Call, command
from evidstat.workflows.measuring import assess_each, parse_criteria, resampling
from evidstat.workflows.outputs import check_outputs, deliver
from evidstat.workflows.score_scale import require_target, scale_of_evidence
from evidstat.workflows.streaming import evaluate_parts

if TYPE_CHECKING:
    from evidstat.models.base import EvidenceModel


@command("columns", "classes", "parsing")
def evaluate(
    call: Call,
    data: "Data | Sequence[FilePath] | None" = None,
    *,
    model: "EvidenceModel | FilePath | None" = None,
    p_target: float | Sequence[float] | None = None,
    c_miss: float | None = None,
    c_fa: float | None = None,
    preset: str | None = None,
    seed: int = 0,
    bootstrap: int = 1000,
    by: Names = None,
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
    model : path or estimator, optional
        A frozen model, to judge on these scores beside its validation. The result has `drifted`.
    p_target : float or list, optional
        Priors for the detection cost; by default 0.01, or 0.5 for Cavg.
    c_miss, c_fa : float, optional
        The costs of a miss and of a false alarm; by default 1.
    preset : {"sre08", "sre10", "sre21", "asvspoof5"}, optional
        A campaign's operating points, in place of the three above.
    seed : int, default 0
        The seed of everything random.
    bootstrap : int, default 1000
        Replicates for the intervals; 0 for none.
    by : str or list, optional
        Columns of conditions, each of whose values also gets its own figures.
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
    reading, bar = Reading.from_keywords(options, by=as_names(by)), ProgressBar(progress)
    points = operating_points(2, p_target, c_miss, c_fa, preset)
    check_outputs(call, EvaluateResult)
    parts = list(data) if isinstance(data, list | tuple) else [data]
    in_folder = any(isinstance(part, str | os.PathLike) and Path(part).is_dir() for part in parts)
    streamed = stream or scheduler or in_folder or len(parts) > 1
    if model is not None:
        from evidstat.workflows.model_check import check_model  # late, since it loads scikit-learn

        if streamed:
            raise InputError("--model takes one table of trials, and cannot stream. Give one file.")
        return deliver(call, check_model(call, parts[0] if parts else None, reading))
    if streamed:
        criteria = parse_criteria(require, 2, streamed=True)
        return deliver(call, evaluate_parts(call, parts, reading, points, criteria, scheduler, bar))

    given = read_trials(parts[0] if parts else None, reading)
    trials, against = target_against_the_rest(given)
    criteria = parse_criteria(require, len(trials.classes))
    conditions = against | trials.condition_rows(reading.limits)
    evidence, design, notices = _claimed_evidence(trials, reading.scale)

    points = operating_points(len(trials.classes), p_target, c_miss, c_fa, preset)
    systems = assess_each(evidence, trials, conditions, Setting(points, bootstrap, seed), bar)
    best = next(iter(systems))
    differences = {best: Difference(0.0)}
    if len(systems) > 1:
        losses = {name: own.sample.losses() for name, own in systems.items()}
        best, differences = compare(losses, trials.codes, trials.sources)

    faults = [n for name, own in systems.items() for n in cautions.about_system(name, own, trials)]
    result = InMemoryResult(
        run=call.record(
            replace(given, notices=trials.notices),
            [*design, resampling(trials, bootstrap).capitalize()],
            [*notices, *cautions.about_sample(trials), *faults],
        ),
        best=best,
        performance=systems[best].performance,
        trials=given,
        systems=systems,
        differences=differences,
        verdicts=[c.judge(name, own.overall) for c in criteria for name, own in systems.items()],
    )
    return deliver(call, result)


def _claimed_evidence(
    trials: Trials, stated: str | None
) -> tuple[dict[str, Evidence], list[str], list[Notice]]:
    """The evidence that the columns claim to be, by system, and how their scale was settled."""
    columns, classes = trials.roles.scores, trials.classes
    if trials.class_scores:
        stated = stated or ("prob" if trials.probabilities else None)
        settled = scale_of_evidence("the class scores", stated)
        scale, notices = trials.checked_scale(settled.scale.name)
        evidence = Evidence.from_log_likelihoods(scale.to_logs(trials.scores), classes)
        return {"scores": evidence}, settled.design, settled.notices + notices
    if len(classes) > 2 or trials.probabilities:
        raise InputError(
            f"To evaluate the classes {listed(classes)}, name a score column after each; found "
            f"{listed(columns)}. For one class against the rest, pass --target. To turn other "
            "scores into evidence, use 'evidstat calibrate'."
        )
    require_target(trials.target, classes)
    systems, scales = {}, [scale_of_evidence(name, stated, trials.layout_scale) for name in columns]
    for index, (name, settled) in enumerate(zip(columns, scales, strict=True)):
        own = trials.with_score(index)
        scale, _ = own.checked_scale(settled.scale.name)
        systems[name] = Evidence.from_llr(scale.to_logs(own.scores)[:, 0], classes)
    doubts = dict.fromkeys(notice for settled in scales for notice in settled.notices)
    return systems, [line for settled in scales for line in settled.design], list(doubts)
