"""One call of the library in the working folder, and what the pages will need of its result."""

import json
import re
import tomllib
import warnings
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import evidstat
from evidstat.app.folder.names import (
    BUNDLE,
    CASE_FILE,
    MODEL,
    OUTLINE,
    REPEATED,
    REPORT,
    TABLES,
    WEIGHED,
    slug,
)
from evidstat.app.folder.records import CASES
from evidstat.app.forms.tasks import COURT, TASKS
from evidstat.case.finding import Finding
from evidstat.case.opinion import Opinion
from evidstat.case.result import CaseResult
from evidstat.case.withholding import withholding_codes
from evidstat.case.wording.about import About
from evidstat.case.wording.propositions import Wording
from evidstat.core.errors import InputError, Place
from evidstat.core.notices import warning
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
from evidstat.report.document.page import Page, Picture
from evidstat.report.files.case_files import stems_of
from evidstat.report.formats.csv import csv_file, table_file
from evidstat.report.formats.outline import outline_of
from evidstat.report.plots.canvas import canvas, own_style
from evidstat.results.evaluation import ModelCheckResult
from evidstat.validation.progress import Progress
from evidstat.workflows.bundle.manifest import sha256
from evidstat.workflows.option_types import Options
from evidstat.workflows.options import ValidationOptions, WeighOptions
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
    progress("Reading the files", 0, 0)
    options: Options
    if TASKS[task].kind == CASES:
        summary, options = _weighed(task), WeighOptions(CASE_FILE, report=REPEATED)
    else:
        options = TASKS[task].options(**keywords)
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
        _write_views(page(result), "")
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


def _weighed(task: str) -> dict[str, Any]:
    """Weigh the folder's case file. A fault is told in the terms of the form that it came from."""
    try:
        try:
            weighed = evidstat.weigh(CASE_FILE, report=REPORT, bundle=BUNDLE)
            bundled = {"bundle_sha256": sha256(Path(BUNDLE).read_bytes())}
            notices = weighed.notices
        except InputError as error:
            if error.option != "bundle":
                raise
            weighed, bundled = evidstat.weigh(CASE_FILE, report=REPORT), {}
            notices = [
                *weighed.notices,
                warning("no-bundle", error.marked_cause, error.marked_cure),
            ]
    except InputError as error:
        raise _in_the_forms_terms(error, task) from None
    opinion = weighed.opinion
    (report,) = case_reports([opinion])
    _write_views(report.page, f"{stems_of([opinion])[0]}-")
    summary = _of_the_findings(opinion) | {"notices": [(n.level, n.message) for n in notices]}
    if task != COURT and (result := opinion.examinations[0].result):
        Path(WEIGHED).write_text(csv_file(result.frame), encoding="utf-8", newline="")
        summary |= _of_one_model(result, opinion.examinations[0].main)
    return summary | bundled


def _in_the_forms_terms(error: InputError, task: str) -> InputError:
    """The form of one model's case has the options of `apply`, and the court's has its findings' names."""
    if task != COURT and isinstance(error.__cause__, InputError):
        return error.__cause__
    number = re.search(r", finding (\d+)", str(error.place))
    findings = tomllib.loads(Path(CASE_FILE).read_text(encoding="utf-8"))["finding"]
    name = findings[int(number[1]) - 1].get("name") if number else None
    return InputError(error.marked_cause, error.marked_cure, Place(name or "The case"))


def _of_the_findings(opinion: Opinion) -> dict[str, Any]:
    withheld: dict[str, dict[str, Any]] = {}
    rows = [finding for each in opinion.examinations for finding in each.rows]
    for finding in rows:
        for flag in finding.withholding:
            can_be_overruled = flag.code in withholding_codes() and not opinion.propositions
            entry = withheld.setdefault(
                flag.code, {"sentences": [], "can_be_overruled": can_be_overruled}
            )
            sentence = flag.said_of(finding.question.pairs, About())
            entry["sentences"] = list(dict.fromkeys([*entry["sentences"], sentence]))
    return {
        "results": len(rows),
        "stated": sum(not finding.withholding for finding in rows),
        "withheld": withheld,
        "overruled": sorted({code for finding in rows for code in finding.reasons}),
    }


def _of_one_model(result: CaseResult, main: Finding | None) -> dict[str, Any]:
    """What its report lacks, and what the form of the court's question must know of it."""
    about = result.case.wording.about if result.case.wording else About()
    return {
        "not_stated": [
            key for key in ("population", "conditions", "grounds") if not about.text(key)
        ],
        "controls": list(
            dict.fromkeys(pair.control.name for pair in result.case.comparisons.pairs)
        ),
        "tested": main and main.question.wording.propositions[0],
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


def _write_views(report: Page, stem: str) -> None:
    """Each table as CSV, and the outline for Word and PDF. Its figures' files start with the `stem`."""
    tables = ((table.title or s.title, table) for s in report.all_sections for table in s.tables)
    for number, (title, table) in enumerate(tables, start=1):
        Path(TABLES).mkdir(exist_ok=True)
        Path(TABLES, f"{number:02}-{slug(title)}.csv").write_text(
            table_file(table), encoding="utf-8"
        )
    paths = {name: Path(REPORT, "figures", f"{stem}{name}.svg") for name in report.plots}
    pictures = {name: Picture(path.read_text(encoding="utf-8")) for name, path in paths.items()}
    Path(OUTLINE).write_text(json.dumps(outline_of(report, pictures)), encoding="ascii")
