"""What a person can start: each task is one command, on one kind of input."""

from dataclasses import dataclass, field

from evidstat.app.folder.records import CASES, CHECKS, EVALUATIONS, VALIDATIONS
from evidstat.workflows.option_types import Declaration, Options
from evidstat.workflows.options import (
    ApplyOptions,
    CalibrateOptions,
    CompareOptions,
    EvaluateOptions,
    WeighOptions,
)

# The app gives these itself or has no use for them. It must never reach a cluster, or write elsewhere.
_WITHOUT_FIELD = {
    "about", "verbal_scale", "model", "checked", "despite", "sheet", "progress", "force",
    "stream", "scheduler", "targets", "nontargets", "test_systems", "alpha", "format", "template", "case",
}  # fmt: skip
_OF_SCORES = {"failure", "failures", "lookup", "systems", "score"}
_OF_MEASUREMENTS = {"detection_limit", "recovered", "control", "item", "fragments", "one_source"}
_OF_TRIALS = {"label", "key", "on", "target", "by", "equalise", "count", "classes", "search"}
_OF_RAW_VALUES = {"negate", "nontarget", "prevalence", "threshold", "threshold_from", "scale"}


@dataclass(frozen=True)
class Task:
    """Attributes
    ----------
    kind : That of the record that it makes.
    holds, layout : What its file holds, and how.
    roles : The options that a column of that file can be given to.
    first, without : The options that its forms show first beside the everyday ones, and those that they lack.
    values : What its options start at.
    """

    title: str
    kind: str
    options: type[Options]
    verb: str
    holds: str = ""
    layout: str = ""
    roles: tuple[str, ...] = ()
    first: tuple[str, ...] = ()
    without: set[str] = field(default_factory=set)
    values: dict[str, list[str]] = field(default_factory=dict)

    @property
    def declarations(self) -> dict[str, Declaration]:
        """Those of the options that a person can give."""
        return {
            declared.name: declared
            for declared in self.options.declarations()
            if declared.name not in _WITHOUT_FIELD | self.without
            and declared.option.kind.file != "output"
        }


_SCORE_ROLES = "score", "label", "source", "by", "count", "ignore"
_SCORE_LAYOUT = (
    "A row for each comparison: its score, whether its two items truly had one source, and the ids of their "
    "sources."
)
_MEASURED_LAYOUT = (
    "A row for each time that an item was measured: the item's id, and a column for each quantity."
)

COURT = "court"
TASKS = {
    "scores": Task(
        "Validate a method", VALIDATIONS, CalibrateOptions, "Validate",
        "Scores", _SCORE_LAYOUT, (*_SCORE_ROLES, "condition"),
    ),
    "measurements": Task(
        "Validate a method", VALIDATIONS, CompareOptions, "Validate",
        "Measurements", _MEASURED_LAYOUT, ("feature", "source", "sample", "ignore"),
    ),
    "conclusions": Task(
        "Validate a method", VALIDATIONS, CalibrateOptions, "Validate",
        "Conclusions",
        "A row for each examination of known items: the examiner's conclusion in words, the truth, and the "
        "ids of the items and of the examiner.",
        (*_SCORE_ROLES, "condition"), values={"methods": ["counts", "logistic"]},
    ),
    "evaluation": Task(
        "Evaluate existing LRs", EVALUATIONS, EvaluateOptions, "Evaluate",
        "LRs, or the scores of systems",
        "A row for each comparison: its true class, the ids of its sources, and a column for each system's "
        "LR or score.",
        _SCORE_ROLES, ("scale",), _OF_MEASUREMENTS,
    ),
    "check-scores": Task(
        "Check a model", CHECKS, EvaluateOptions, "Check the model",
        "New comparisons", _SCORE_LAYOUT, _SCORE_ROLES, without=_OF_MEASUREMENTS | _OF_RAW_VALUES,
    ),
    "check-measurements": Task(
        "Check a model", CHECKS, EvaluateOptions, "Check the model",
        "New measurements", _MEASURED_LAYOUT, ("source", "ignore"), ("recovered",),
        _OF_SCORES | _OF_TRIALS | _OF_RAW_VALUES,
    ),
    "case-scores": Task(
        "Weigh a case", CASES, ApplyOptions, "Weigh the case",
        without=_OF_MEASUREMENTS | {"systems", "lookup"},
    ),
    "case-measurements": Task(
        "Weigh a case", CASES, ApplyOptions, "Weigh the case",
        without=_OF_SCORES | {"data", "combine", "search", "preset", "target", "nontarget"},
    ),
    COURT: Task("Answer the court's question", CASES, WeighOptions, "Weigh the findings"),
}  # fmt: skip
VALIDATING = {name: task for name, task in TASKS.items() if task.kind == VALIDATIONS}
