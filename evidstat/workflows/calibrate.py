"""`calibrate`: fit several calibrations, and compare them on trials that they did not see."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from evidstat.casework.wording.about import AboutSource
from evidstat.core.errors import InputError
from evidstat.core.notices import Notice, note
from evidstat.core.scales import Scale
from evidstat.evidence import Evidence
from evidstat.io.reader import read_trials
from evidstat.io.reading import Data, FilePath, Names, Reading, as_names
from evidstat.io.trials import Trials
from evidstat.models.inputs import LabelledScores
from evidstat.models.methods import Method, methods_for
from evidstat.report.progress import ProgressBar
from evidstat.results.calibration import CalibrateResult
from evidstat.validation.held_out.cross_fitting import Fitter
from evidstat.workflows.steps.command import Call, command
from evidstat.workflows.steps.held_out import held_out_evidence
from evidstat.workflows.steps.methods import chosen_methods, fusion_weights, labelled_scores
from evidstat.workflows.steps.outputs import check_outputs, deliver
from evidstat.workflows.steps.pipeline import Judging
from evidstat.workflows.steps.saving import freeze
from evidstat.workflows.steps.score_scale import directions, finite_scores, scale_of_scores
from evidstat.workflows.steps.separate_test import read_test, separate_test
from evidstat.workflows.steps.splits import Plan, cross_validation


@command("columns", "classes", "systems", "parsing")
def calibrate(
    call: Call,
    data: "Data | None" = None,
    *,
    methods: Names = "lda,qda,logistic,cda,blend",
    folds: int = 5,
    test: "Data | None" = None,
    test_key: "Data | None" = None,
    test_systems: Mapping[str, Data] | None = None,
    condition: Names = None,
    seed: int = 0,
    bootstrap: int = 1000,
    by: Names = None,
    equalise: Names = None,
    p_target: float | Sequence[float] | None = None,
    c_miss: float | None = None,
    c_fa: float | None = None,
    preset: str | None = None,
    require: Names = None,
    save: FilePath | None = None,
    use: str | None = None,
    verbal_scale: str | None = None,
    about: AboutSource = None,
    out: FilePath | None = None,
    force: bool = False,
    jobs: int | None = None,
    progress: bool = False,
    **options: Any,
) -> CalibrateResult:
    """Turn labelled scores into evidence by several methods, and compare those on held-out trials.

    The keywords are the options of ``evidstat calibrate``; ``source=False`` is ``--no-source``.

    Parameters
    ----------
    data : path or data frame
        The trials, a row each. The roles of the columns are detected.
    {reading}
    methods : str or list, default "lda,qda,logistic,cda,blend"
        The methods to compare. There is also "spline" and, for two classes and one score, "pav", "kde"
        and "bigaussian".
    folds : int, default 5
        Groups for cross-validation.
    test, test_key : path or data frame, optional
        Separate trials to judge the methods on, in place of cross-validating, and their key.
    test_systems : dict, optional
        In place of `test`, a file of test scores for each of the systems, by its name.
    condition : str or list, optional
        Columns of side information, as categories or numbers. They add the method "conditional",
        whose calibration follows them.
    seed : int, default 0
        The seed of everything random.
    bootstrap : int, default 1000
        Replicates for the intervals; 0 for none.
    by : str or list, optional
        Columns of conditions, each of whose values also gets its own figures. "a:b" crosses two.
    equalise : str or list, optional
        Columns whose partitions weigh equally in every measure, as in NIST's SRE.
    p_target : float or list, optional
        Priors for the detection cost; by default 0.01, or 0.5 for Cavg.
    c_miss, c_fa : float, optional
        The costs of a miss and of a false alarm; by default 1.
    preset : {"sre08", "sre10", "sre18", "sre19", "sre21", "asvspoof5"}, optional
        A campaign's operating points, in place of the three above.
    require : str or list, optional
        Criteria such as ``"cllr<0.3"``. `passed` says whether all are met.
    save : path, optional
        Refit one method on all rows and save it here, if the criteria are met.
    use : str, optional
        The method to check and save, in place of the recommended one.
    verbal_scale : str, optional
        The wording of LRs, as ``"1=no support;10=some support"``.
    about : path or dict, optional
        The laboratory's own words, as TOML; see ``evidstat example lab.toml``.
    out : path, optional
        The report folder. Without it, no report is written.
    force : bool, default False
        Replace files that exist already.
    jobs : int, optional
        Processes that train networks; by default one a core, and none for a lone score.
    progress : bool, default False
        Show progress bars, if stderr is a terminal.

    Returns
    -------
    CalibrateResult

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> labels = np.resize(["target", "nontarget"], 400)
    >>> scores = np.random.default_rng(0).normal(np.resize([9.0, 5.0], 400), 2)
    >>> trials = pd.DataFrame({"score": scores, "label": labels, "speaker": np.arange(400) // 4})
    >>> calibrate(trials, methods="lda,logistic").recommended
    'lda'
    """
    reading = Reading.from_keywords(options, by=as_names(by), equalise=as_names(equalise))
    reading = replace(reading, conditions=as_names(condition))
    bar = ProgressBar(progress)
    chosen = _methods(methods, use, bool(reading.conditions))
    check_outputs(call, CalibrateResult)
    trials, judged = _read(call, reading)
    judging = Judging.of(call, judged, reading.limits)

    rows, plan = _plan(trials, judged, reading.scale, folds, seed)
    fitter = Fitter(rows, {"random_state": seed})
    held_out = held_out_evidence(fitter, chosen, plan, jobs, bar)
    raw, raw_notices = _raw_evidence(judged, reading.scale)
    held_out = replace(held_out, notices=held_out.notices + raw_notices)

    by_simplicity = sorted(chosen.values(), key=lambda method: method.rank)
    descriptions = {method.name: method.description for method in by_simplicity}
    result = judging.result(judged, plan, held_out, descriptions, raw)
    result = replace(result, fusion=fusion_weights(fitter, chosen, result.method))
    if save is not None:
        result = freeze(result, fitter, chosen[result.method], call, bar)
    return deliver(call, result)


def _methods(names: Names, use: str | None, has_conditions: bool) -> dict[str, Method]:
    wanted = [*as_names(names), *["conditional"] * has_conditions]
    chosen = chosen_methods(wanted, use, methods_for(ordered=False))
    if "conditional" in chosen and not has_conditions:
        raise InputError(
            "The method 'conditional' needs side information. Name it with --condition."
        )
    return chosen


def _read(call: Call, reading: Reading) -> tuple[Trials, Trials]:
    """The trials to fit to and the trials to judge on, which are the same unless there is a test."""
    if call.get("test") is not None or call.get("test_systems"):
        reading = replace(reading, with_test=True)
        trials = read_trials(call.get("data"), replace(reading, by=(), equalise=()))
        return trials, read_test(call, trials, reading)
    if call.get("test_key") is not None:
        raise InputError("--test-key labels the trials of --test, which is missing.")
    trials = read_trials(call.get("data"), reading)
    return trials, trials


def _plan(
    trials: Trials, judged: Trials, stated: str | None, folds: int, seed: int
) -> tuple[LabelledScores, Plan]:
    """The rows to fit to, on their scale, and the splits."""
    settled = scale_of_scores(trials, stated)
    scores, moved = finite_scores(trials, trials, settled.scale)
    if judged is trials:
        plan = cross_validation(trials, scores, folds, seed, every_class=True)
    else:
        plan = separate_test(trials, judged, settled.scale)
    notices = [*settled.notices, *moved, *directions(trials, settled.scale), *plan.notices]
    rows = replace(labelled_scores(trials, settled.scale), scores=scores)
    return rows, Plan(plan.splits, settled.design + plan.design, notices)


def _raw_evidence(trials: Trials, scale: str | None) -> tuple[dict[str, Evidence], list[Notice]]:
    """The values as they came, if they were said to be evidence already."""
    if scale is None:
        return {}, []
    logs = Scale(scale, trials.class_scores).to_logs(trials.scores)
    if trials.class_scores:
        return {"raw": Evidence.from_log_likelihoods(logs, trials.classes)}, []
    if len(trials.classes) == 2 and len(trials.roles.scores) == 1 and trials.target is not None:
        return {"raw": Evidence.from_llr(logs[:, 0], trials.classes)}, []
    text = "There is no raw row: that needs one LR for a known target, or a column for each class."
    return {}, [note("no-raw-row", text)]
