"""The separate test trials of ``calibrate --test``."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from evidstat.core.errors import InputError, counted, listed
from evidstat.io.options import Data, Reading
from evidstat.io.trials import Trials, read_trials
from evidstat.io.vocabulary import is_made_up
from evidstat.report import tables
from evidstat.workflows.result import Run


def read_test(test: Data, key: "Data | None", trials: Trials, reading: Reading) -> Trials:
    """The test trials, with the columns and the classes of the training trials."""
    roles = trials.roles
    same_roles = replace(reading, target=trials.target)
    if (roles.label or roles.equal) and not any(map(is_made_up, roles.scores)):
        label = None if key is not None else roles.label
        same_roles = replace(same_roles, score=roles.scores, label=label)
    judged = read_trials(test, same_roles, key)
    if judged.classes != trials.classes or len(judged.roles.scores) != len(roles.scores):
        raise InputError(
            f"The test file has the classes {listed(judged.classes)} and the scores "
            f"{listed(judged.roles.scores)}, but the training file has {listed(trials.classes)} "
            f"and {listed(roles.scores)}. They must agree."
        )
    if judged.probabilities != trials.probabilities and reading.scale is None:
        raise InputError(
            "Only one of the training and test files holds probabilities. Put both on one scale."
        )
    if judged.roles.scores != roles.scores:
        judged.notes.append(
            f"The test file's {listed(judged.roles.scores)} stands for {listed(roles.scores)}."
        )
    if np.array_equal(judged.scores, trials.scores):
        raise InputError(
            "The test trials are the training trials. Leave out --test to cross-validate."
        )
    trials.notes[:] = dict.fromkeys(trials.notes + judged.notes)
    files = trials.files | {
        name + " (test)" * (name in trials.files): h for name, h in judged.files.items()
    }
    return replace(judged, notes=trials.notes, files=files)


def describe_test(run: Run, trials: Trials, judged: Trials) -> str:
    """Warn of any overlap with the training trials, and name the design."""
    run.design.append(f"Fitted on {tables.trials_line(trials.counts)}")
    if trials.source_ids is not None and judged.source_ids is not None:
        shared = pc.is_in(judged.source_ids, trials.source_ids).true_count
        if shared:
            run.warnings.append(
                f"The test trials share {counted(shared, 'source id')} with the training trials. "
                "If they are the same sources, the figures are too optimistic."
            )
    rows = [
        pd.util.hash_pandas_object(pd.DataFrame(t.scores), index=False) for t in (judged, trials)
    ]
    if rows[1].nunique() > 0.9 * len(rows[1]) > 100 and rows[0].isin(rows[1]).mean() > 0.5:
        run.warnings.append(
            "Most test trials have the very scores of a training trial. Are the files separate?"
        )
    return "Figures are for the separate test trials"
