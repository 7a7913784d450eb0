"""``apply --submit``: the input again, with unbounded natural-log LRs in place of its scores."""

from pathlib import Path

import numpy as np

from evidstat.case.flags import FLAGS
from evidstat.case.withholding import RaisedFlags
from evidstat.core.errors import InputError, Place, counted, quoted
from evidstat.core.notices import Notice, note
from evidstat.frozen.model import FrozenModel
from evidstat.io.roles.scores import class_columns
from evidstat.io.submission import file_content
from evidstat.io.writing import write_atomically
from evidstat.results.application import ApplyResult
from evidstat.workflows.apply.cases import as_frame, read_cases
from evidstat.workflows.apply.wording import campaign_of, sides_of
from evidstat.workflows.options import ApplyOptions
from evidstat.workflows.steps.outputs import check_new_file


def _check(frozen: FrozenModel, options: ApplyOptions, path: Path) -> None:
    if frozen.ordered or frozen.takes != "scores":
        cause = "--submit is for a model of scores from 'evidstat calibrate'."
        raise InputError(cause, "Leave it out.", option="submit")
    for_cases = {
        "report": options.report, "interval": options.interval, "prior": options.prior is not None,
        "alpha": options.alpha is not None, "hp": options.hp, "hd": options.hd,
        "verbal_scale": options.verbal_scale, "about": options.about is not None,
        "despite": options.despite, "checked": options.checked,
        "combine": options.combine, "search": options.search,
    }  # fmt: skip
    cause = "A submission holds only LLRs, so it cannot take {flag}."
    options.refuse_given(for_cases, cause, "Run them apart.")
    check_new_file(path, "submit", options.input_paths(), options.force)


def submit(frozen: FrozenModel, options: ApplyOptions, path: Path) -> ApplyResult:
    """Write the file. A score for each class stays so, unless two sides are named."""
    _check(frozen, options, path)
    given, names = read_cases(frozen, options), frozen.estimator.inputs_.names
    assert given.layout is not None
    campaign, said = campaign_of(frozen, options), list[Notice]()
    if not given.layout.scores:
        raise InputError(
            "All the model's scores are from --lookup, so the input has none to replace.",
            option="lookup",
        )
    by_class = (
        list(names)
        if frozen.option("classes")
        else class_columns(names, list(map(str, frozen.classes)))
    )
    is_named = any(group not in (None, ()) for group in (options.target, options.nontarget))
    is_named = is_named or bool(campaign and campaign.submissions)
    if by_class and len(given.layout.scores) == len(names) > 1 and not is_named:
        cases, what = given.weighed(frozen, None, unbounded=True), "natural log-likelihoods"
        columns = [given.layout.scores[names.index(name)] for name in by_class]
        logs = np.where(given.failed, 0.0, cases.evidence.log_likelihoods.T)
        table = given.layout.with_columns(dict(zip(columns, logs, strict=True)))
    else:
        cases = given.weighed(frozen, sides_of(frozen, options), unbounded=True)
        if (infinite := np.isinf(cases.inputs).any(axis=1)).any():  # as a probability of 1 is
            place = Place(given.files[0].name, int(given.lines[infinite.argmax()]), unit=given.unit)
            cause = "the score is infinite on the model's scale, so it has no unbounded LR."
            raise InputError(cause, "Give it a finite value.", place)
        llr, is_rejected = (
            cases.issued.llr,
            (options.failures or frozen.reading.failures) == "reject",
        )
        llr = np.where(cases.unseen(), 0, llr)
        llr = np.where(given.failed, min(llr.min(), 0) - 1 if is_rejected else 0, llr)
        is_countermeasure = frozen.target_class() == "bonafide"
        table, name, said = given.layout.submission(llr, campaign, is_countermeasure)
        what = f"natural-log LRs of {cases.sides}{f' in {quoted(name)}' if table.headed else ''}"
    write_atomically(path, file_content(table, path), options.force)
    wrote = f"Wrote {counted(len(table), 'row')} to {path}, with unbounded {what}."
    wrote += f" The preset is {campaign.name}." if campaign else ""
    if np.any(given.failed):
        wrote += " A comparison that failed has an LR of 1 or, if failures are rejected, the lowest of all."
    doubts = RaisedFlags.on(cases, overruled=[flag.code for flag in FLAGS]).notices(given.described)
    return ApplyResult(as_frame(table), (*given.notices, *doubts, *said, note("submitted", wrote)))
