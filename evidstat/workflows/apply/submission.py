"""``apply --submit``: the input again, with unbounded natural-log LRs in place of its scores."""

from pathlib import Path

import numpy as np
import pandas as pd

from evidstat.casework.frozen import FrozenModel
from evidstat.core.errors import InputError, counted
from evidstat.core.notices import Notice, note
from evidstat.io.roles.scores import class_columns
from evidstat.io.submission import file_content
from evidstat.io.writing import check_writable, write_atomically
from evidstat.report.files.folder import is_among
from evidstat.workflows.apply.cases import Cases, as_frame, range_notices
from evidstat.workflows.apply.wording import sides_of
from evidstat.workflows.options import ApplyOptions


def check_submission(options: ApplyOptions, frozen: FrozenModel) -> None:
    path = Path(options.submit or "")
    if frozen.ordered or frozen.comparer:
        raise InputError(
            "--submit is for a model of scores from 'evidstat calibrate'. Leave it out."
        )
    for_cases = {
        "report": options.report, "interval": options.interval, "prior": options.prior is not None,
        "alpha": options.alpha is not None, "hp": options.hp, "hd": options.hd,
        "verbal_scale": options.verbal_scale, "about": options.about is not None,
    }  # fmt: skip
    cause = "A submission holds only LLRs, so it cannot take {flag}."
    options.refuse_given(for_cases, cause, "Run them apart.")
    if is_among(path, options.input_paths()):
        raise InputError(f"--submit would replace the input {path}. Choose another name.")
    check_writable(path, options.force)


def submitted(
    options: ApplyOptions, frozen: FrozenModel, cases: Cases
) -> tuple[pd.DataFrame, list[Notice]]:
    """Write the file. A score for each class stays so, unless two sides are named."""
    assert cases.layout is not None
    path, named = Path(options.submit or ""), (options.target, options.nontarget)
    model = frozen.estimator
    by_class = class_columns(model.inputs_.names, list(map(str, frozen.classes)))
    if by_class and len(cases.layout.scores) > 1 and named in ((None, None), ((), ())):
        issued = frozen.issue(cases.scores, None, unbounded=True, covariates=cases.covariates)
        columns = [cases.layout.scores[model.inputs_.names.index(name)] for name in by_class]
        table = cases.layout.with_columns(
            dict(zip(columns, issued.evidence.log_likelihoods.T, strict=True))
        )
        what = "natural log-likelihoods"
    else:
        sides = sides_of(frozen, options)
        issued = frozen.issue(
            _finite(cases, frozen), sides, unbounded=True, covariates=cases.covariates
        )
        table, what = cases.layout.with_llr(issued.llr), f"natural-log LRs of {sides}"
    write_atomically(path, file_content(table, path), options.force)
    wrote = f"Wrote {counted(len(table), 'row')} to {path}, with unbounded {what}."
    doubts = [own for own in range_notices(cases, issued, frozen) if "bounds" not in own.code]
    return as_frame(table), [*cases.notices, *doubts, note("submitted", wrote)]


def _finite(cases: Cases, frozen: FrozenModel) -> np.ndarray:
    """An infinite score, such as a probability of 1, has no unbounded LLR."""
    if (infinite := np.isinf(frozen.estimator.inputs_(cases.scores)).any(axis=1)).any():
        raise InputError(
            f"{cases.files[0].name}, {cases.unit} {cases.lines[infinite.argmax()]}: the score is "
            "infinite on the model's scale, so it has no unbounded LR. Give it a finite value."
        )
    return cases.scores
