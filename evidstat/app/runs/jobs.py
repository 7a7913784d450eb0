"""One call of the library in the working folder, and what the pages will need of its result."""

import warnings
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import evidstat
from evidstat.app.folder.names import MODEL, REPEATED, REPORT, TABLES, WEIGHED, slug
from evidstat.app.forms.tasks import TASKS
from evidstat.case.opinion import Opinion
from evidstat.case.result import CaseResult
from evidstat.case.withholding import withholding_codes
from evidstat.case.wording.about import About
from evidstat.case.wording.propositions import Wording
from evidstat.core.errors import InputError
from evidstat.core.strict_json import strict
from evidstat.frozen.comparer import MeasurementModel
from evidstat.frozen.file.saving import read_model
from evidstat.frozen.fingerprints import fingerprints_of
from evidstat.frozen.validation_record import MetCondition, MetLevel
from evidstat.io.limits import Limits
from evidstat.io.vocabulary import MISSING
from evidstat.models.base import EvidenceModel
from evidstat.report.content.case.page import case_reports
from evidstat.report.content.case.validation import ValidationFacts
from evidstat.report.content.pages import page
from evidstat.report.document.page import Page
from evidstat.report.formats.csv import table_file
from evidstat.report.plots.canvas import canvas, own_style
from evidstat.results.evaluation import ModelCheckResult
from evidstat.validation.progress import Progress
from evidstat.workflows.apply import apply_model
from evidstat.workflows.options import ApplyOptions, ValidationOptions
from evidstat.workflows.preview import preview


def warm_up() -> None:
    """Weigh a made-up case, which loads the fonts and whatever else a first report would wait for."""
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        scores, labels = np.arange(4.0)[:, None], np.repeat(["nontarget", "target"], 2)
        model = evidstat.LDA().fit(scores, labels)
        evidstat.apply(model, pd.DataFrame({"score": [1.0]}), report=folder)
        with own_style():
            figure, (axes,) = canvas()
            axes.set(xlabel="LR")
            figure.savefig(Path(folder, "first.svg"))


def run_job(
    task: str, keywords: dict[str, Any], origin: dict[str, Any] | None, progress: Progress
) -> dict[str, Any]:
    """The `command` and the `summary` of its record. A check may be told the `origin` of its model."""
    options = TASKS[task].options(**keywords)
    progress("Reading the files", 0, 0)
    if isinstance(options, ApplyOptions):
        weighed = apply_model(replace(options, report=REPORT, out=WEIGHED))
        summary = _weighed(weighed)
        _write_tables(report.page for report in case_reports(Opinion.each_of(weighed)))
        options = replace(options, report=REPEATED)
    else:
        saving = {"save": MODEL} if isinstance(options, ValidationOptions) else {}
        model = {"model": _knowing_its_trials(**origin)} if origin else {}
        result = getattr(evidstat, options.command)(
            **keywords | model, **saving, out=REPORT, progress=progress
        )
        summary = {
            "passed": result.passed,
            "notices": [(n.level, n.message) for n in result.notices],
        }
        summary["verdicts"] = [asdict(verdict) for verdict in result.verdicts]
        if isinstance(result, ModelCheckResult):
            summary |= {
                "drifted": result.drifted,
                "reason": result.reason,
                "coverage": asdict(result.coverage),
            }
        elif saving and result.passed:
            summary["model"] = described(MODEL)
        _write_tables([page(result)])
    return strict({"command": options.command_line(), "summary": summary})


def _knowing_its_trials(task: str, keywords: dict[str, Any]) -> EvidenceModel | str:
    """A model of an earlier release learns its own trials and their levels from its validation's record."""
    frozen = read_model(MODEL, Limits())
    options: Any = TASKS[task].options(**keywords)
    if frozen.record is None or (trials := preview(options).trials) is None:
        return MODEL
    conditions = []
    for column, coded in trials.unused.items():
        names = coded.values.to_pylist()
        classes = [len(set(trials.codes[coded.codes == k].tolist())) for k in range(len(names))]
        levels = [
            name for name, count in zip(names, classes, strict=True) if count == len(trials.classes)
        ]
        conditions.append(
            MetCondition(column, [MetLevel(x, None, {}) for x in levels if x not in MISSING], False)
        )
    record = replace(frozen.record, conditions=conditions)
    frozen.estimator.loaded_from(
        replace(frozen, record=record, fingerprints=fingerprints_of([trials]))
    )
    return frozen.estimator


def _weighed(result: CaseResult) -> dict[str, Any]:
    withheld: dict[str, dict[str, Any]] = {}
    wording = result.case.wording
    for finding in result.rows:
        for flag in finding.withholding:
            can_be_overruled = flag.code in withholding_codes()
            entry = withheld.setdefault(
                flag.code, {"sentences": [], "can_be_overruled": can_be_overruled}
            )
            sentence = flag.said_of(finding.question.pairs, About())
            entry["sentences"] = list(dict.fromkeys([*entry["sentences"], sentence]))
    return {
        "notices": [(notice.level, notice.message) for notice in result.notices],
        "results": len(result.rows),
        "stated": sum(not finding.withholding for finding in result.rows),
        "withheld": withheld,
        "overruled": sorted(result.case.reasons),
        "not_stated": [
            key
            for key in ("population", "conditions", "grounds")
            if not (wording and wording.about.text(key))
        ],
    }


def described(path: str) -> dict[str, Any]:
    """What a case report would say of the model, in English; and the columns that a case must have."""
    model = read_model(path, Limits())
    if model.ordered or model.record is None:
        cause = "This model has no validation of LRs."
        raise InputError(cause, "Import one that `evidstat calibrate` or `evidstat compare` saved.")
    remembered, estimator = About.remembered(model), model.estimator
    about = About({key: remembered.text(key) for key in ("population", "conditions", "source")})
    target = model.target_class()
    sides = model.sides(model.classes[0] if target is None else target)
    wording = Wording(about, sides, ("one", "the other"), model.classes)
    facts = ValidationFacts(model, wording)
    columns: dict[str, list[str]]  # each with the values that it is known to take
    if isinstance(model, MeasurementModel):
        measured = model.comparer.preparation.columns
        columns = {name: [] for name in (measured.sample, *measured.features) if name}
    else:
        levels = estimator.inputs_.levels or [None] * estimator.inputs_.count
        columns = {
            name: list(of or ()) for name, of in zip(estimator.inputs_.names, levels, strict=True)
        }
    columns |= {condition.name: list(condition.levels or ()) for condition in estimator.conditions_}
    for clause in model.scope.clauses:
        columns.setdefault(clause.column, [] if clause.negated else list(clause.values))
    of_a_case = about.say("report", "grounds_label")
    return {
        "takes": model.takes,
        "method": about.method(model.method_name),
        "population": about.text("population"),
        "scope": facts.scope(),
        "criteria": facts.criteria_met(),
        "facts": [
            fact
            for fact in (*facts.setting(), *facts.of(True, True, [], []))
            if fact[0] != of_a_case
        ],
        "classes": list(map(str, model.classes)),
        "target": None if target is None else str(target),
        "columns": columns,
        "has_refits": bool(model.refits.estimators),
        "sha256": model.sha256,
    }


def _write_tables(pages: Iterable[Page]) -> None:
    """Each table of each report as CSV."""
    sections = (section for page in pages for section in page.all_sections)
    tables = (
        (table.title or section.title, table) for section in sections for table in section.tables
    )
    for number, (title, table) in enumerate(tables, start=1):
        Path(TABLES).mkdir(exist_ok=True)
        Path(TABLES, f"{number:02}-{slug(title)}.csv").write_text(
            table_file(table), encoding="utf-8"
        )
