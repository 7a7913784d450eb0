"""What `inspect` prints."""

from evidstat.report import tables
from evidstat.report.text import Blocks, TextTable, number, shorten
from evidstat.results.inspection import ModelInspection, TableInspection

_MOST_COLUMNS = 40


def table_blocks(found: TableInspection) -> Blocks:
    run = found.run
    rows = [
        [
            column.name,
            column.role,
            column.holds,
            "" if column.distinct is None else str(column.distinct),
            ", ".join(shorten(value, 14) for value in column.examples),
        ]
        for column in found.columns[:_MOST_COLUMNS]
    ]
    more = len(found.columns) - len(rows)
    header = ["", "Role", "Holds", "Values", "Such as"]
    return [
        f"{tables.trials_line(run.counts)}\n{tables.roles_lines(run)}",
        TextTable(header, rows, "Columns:", f"and {more} more" * bool(more)) if rows else None,
        "To change a role, pass --label, --score, --source, --no-source or --layout.",
    ]


def model_blocks(found: ModelInspection) -> Blocks:
    model, estimator = found.model, found.model.estimator
    counts = dict(zip(map(str, estimator.classes_), estimator.counts_.tolist(), strict=True))
    lines = [
        f"A saved model: {estimator.title}",
        f"Fitted on {tables.trials_line(counts)}",
        f"Scores: {tables.names(estimator.inputs_.names)}   Scale: {model.option('scale') or 'as given'}",
    ]
    if model.two_classes:
        first, second = model.sides().classes
        low, high = model.range_log10(first, second) or (0, 0)
        lines.append(f"It weighs {first} against {second}, with log10 LR {low:.2f} to {high:.2f}")
    if isinstance(cllr := model.validation.get("cllr"), float):
        lines.append(f"Held-out Cllr: {number(cllr)}")
    made_by = model.provenance.get("call")
    return ["\n".join(lines), f"Made by:\n{made_by}" if made_by else "It was not validated."]
