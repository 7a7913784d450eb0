"""The separate test trials of ``calibrate --test``."""

from dataclasses import replace

import numpy as np

from evidstat.core.errors import InputError, listed
from evidstat.core.notices import note
from evidstat.core.scales import Scale
from evidstat.io.reader import read_trials, with_same_roles
from evidstat.io.reading import Data, Reading, as_systems
from evidstat.io.trials import Trials
from evidstat.report.content.tables import trials_line
from evidstat.validation.checks.trials import about_test
from evidstat.validation.held_out.cross_fitting import Split
from evidstat.workflows.options import CalibrateOptions
from evidstat.workflows.steps.plan import Plan
from evidstat.workflows.steps.score_scale import finite_scores


def read_test(options: CalibrateOptions, trials: Trials, reading: Reading) -> Trials:
    """The test trials, with the columns and the classes of the training trials."""
    roles, key, systems = trials.roles, options.test_key, _test_systems(options, trials)
    reading = replace(reading, key=key, on=() if key is None else reading.on)
    same_roles = replace(with_same_roles(reading, trials, key is not None), systems=systems)
    if systems:
        same_roles = replace(
            same_roles, score=reading.score if reading.systems else (), label=reading.label
        )
    judged = read_trials(options.test, same_roles)
    if judged.classes != trials.classes or len(judged.roles.scores) != len(roles.scores):
        raise InputError(
            f"The test file has the classes {listed(judged.classes)} and the scores "
            f"{listed(judged.roles.scores)}, but the training file has {listed(trials.classes)} "
            f"and {listed(roles.scores)}. They must agree."
        )
    if judged.row_total != trials.row_total and reading.scale is None:
        raise InputError(
            "Only one of the training and test files holds probabilities. Put both on one scale."
        )
    if judged.roles.scores != roles.scores:
        text = f"The test file's {listed(judged.roles.scores)} stands for {listed(roles.scores)}."
        judged = judged.noting(note("test-columns", text))
    if np.array_equal(np.sort(judged.scores, axis=0), np.sort(trials.scores, axis=0)):
        cause = "The test trials are the training trials."
        raise InputError(cause, "Leave out `--test` to cross-validate.", option="test")
    notices = tuple(dict.fromkeys(trials.notices + judged.notices))
    files = trials.files | {
        f"{name} (test)" if name in trials.files else name: digest
        for name, digest in judged.files.items()
    }
    return replace(judged, notices=notices, files=files)


def _test_systems(options: CalibrateOptions, trials: Trials) -> dict[str, Data]:
    """The test systems in the order of the training scores, whose names they must have."""
    given, names = as_systems(options.test_systems or {}), trials.roles.scores
    if given and options.test is not None:
        cause = "Give the test trials as `--test`, or as each `--test-system`, but not both."
        raise InputError(cause, option="test")
    if len(given) == len(names) == 1 or not given:
        return given
    if set(given) != set(names):
        cause = (
            f"`--test-system` names {listed(given)}, and the training scores are {listed(names)}."
        )
        raise InputError(cause, "Give one for each, under the same name.", option="test_systems")
    return {name: given[name] for name in names}


def separate_test(trials: Trials, judged: Trials, scale: Scale) -> Plan:
    """One fit to all the training trials, judged on all the test trials."""
    scale, notices = judged.checked_scale(scale.name)
    scores, moved = finite_scores(judged, trials, scale)
    design = [f"Fitted on {trials_line(trials.counts)}", "Figures are for the separate test trials"]
    split = Split(slice(None), scores, np.arange(len(scores)), judged.covariates)
    return Plan([split], design, [*about_test(trials, judged), *notices, *moved])
