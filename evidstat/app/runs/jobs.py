"""One call of the library in the working folder, and what the pages will need of its result."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import evidstat
import evidstat.report.files.case_files  # so that a worker has loaded the plots before its job comes
from evidstat.app.folder.names import MODEL, REPEATED, REPORT, TABLES, WEIGHED, slug
from evidstat.app.forms.tasks import TASKS
from evidstat.case.result import CaseResult
from evidstat.case.withholding import withholding_codes
from evidstat.case.wording.about import About
from evidstat.case.wording.propositions import Wording
from evidstat.core.strict_json import strict
from evidstat.frozen.comparer import MeasurementModel
from evidstat.frozen.file.document import checksum
from evidstat.frozen.file.estimator_entries import parameter_entries
from evidstat.frozen.file.saving import read_model
from evidstat.frozen.model import FrozenModel
from evidstat.io.limits import Limits
from evidstat.report.content.case.common import CommonParts
from evidstat.report.content.case.page import case_pages
from evidstat.report.content.case.validation import ValidationFacts
from evidstat.report.content.pages import page
from evidstat.report.document.page import Page
from evidstat.report.formats.csv import table_file
from evidstat.results.evaluation import ModelCheckResult
from evidstat.validation.progress import Progress
from evidstat.workflows.apply import apply_model
from evidstat.workflows.options import ApplyOptions, ValidationOptions


def run_job(task: str, keywords: dict[str, Any], progress: Progress) -> dict[str, Any]:
    """The `command` and the `summary` of its record."""
    options = TASKS[task].options(**keywords)
    progress("Reading the files", 0, 0)
    if isinstance(options, ApplyOptions):
        weighed = apply_model(replace(options, report=REPORT, out=WEIGHED))
        summary = _weighed(weighed)
        _write_tables(case_pages(CommonParts(weighed)))
        options = replace(options, report=REPEATED)
    else:
        saving = {"save": MODEL} if isinstance(options, ValidationOptions) else {}
        result = getattr(evidstat, options.command)(
            **keywords, **saving, out=REPORT, progress=progress
        )
        summary = {
            "passed": result.passed,
            "notices": [(n.level, n.message) for n in result.notices],
        }
        summary["verdicts"] = [asdict(verdict) for verdict in result.verdicts]
        if isinstance(result, ModelCheckResult):
            is_outside = any(notice.code == "out-of-scope" for notice in result.notices)
            summary |= {"drifted": result.drifted, "within_scope": not is_outside}
            summary["inputs"] = sorted(
                f"{sha}#{name.partition('#')[2]}" for name, sha in result.run.files.items()
            )
        elif saving and result.passed:
            summary["model"] = _described(read_model(MODEL, Limits()))
        _write_tables([page(result)])
    return strict({"command": options.command_line(), "summary": summary})


def _weighed(result: CaseResult) -> dict[str, Any]:
    withheld: dict[str, dict[str, Any]] = {}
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
        "cites_check": result.case.comparisons.later_check is not None,
    }


def _described(model: FrozenModel) -> dict[str, Any]:
    """What a case report would say of the model, in English; and the columns that a case must have."""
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
        "facts": [fact for fact in facts.of(True, True, [], []) if fact[0] != of_a_case],
        "classes": list(map(str, model.classes)),
        "target": None if target is None else str(target),
        "columns": columns,
        "has_refits": bool(model.refits.estimators),
        "sha256": model.sha256,
        "fit": checksum(strict(parameter_entries(estimator))),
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
