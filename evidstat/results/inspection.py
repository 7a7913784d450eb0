"""The results of `inspect`: how a table would be read, or what a model holds."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, NoReturn

from evidstat.core.errors import InputError
from evidstat.core.generics import Reportable
from evidstat.core.notices import Notice, texts
from evidstat.core.strict_json import json_text, strict
from evidstat.results.run import Run

if TYPE_CHECKING:
    from evidstat.frozen.formula import Curve, Formula
    from evidstat.frozen.model import FrozenModel


@dataclass(frozen=True)
class ColumnSummary:
    """A column's role and contents. Measurements are not counted, so their `distinct` is None."""

    name: str
    role: str
    holds: str
    distinct: int | None
    examples: tuple[str, ...]


@dataclass(frozen=True, repr=False, eq=False)
class Inspection(Reportable):
    """What `inspect` returns. `kind` is "table" or "model". `undecided` is why a table gives no trials."""

    kind: str
    notices: tuple[Notice, ...]
    undecided: InputError | None = field(default=None, kw_only=True)

    @property
    def notes(self) -> list[str]:
        return texts(self.notices, "note")

    @property
    def warnings(self) -> list[str]:
        return texts(self.notices, "warning")

    def to_dict(self) -> dict[str, Any]:
        """Everything, as ``--json`` gives it."""
        said = {"notes": self.notes, "warnings": self.warnings}
        notices = [notice.to_dict() for notice in self.notices]
        return strict({"kind": self.kind, **self._contents(), **said, "notices": notices})

    def to_json(self) -> str:
        """`to_dict` as text."""
        return json_text(self.to_dict())

    def plot(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise InputError("An inspection computes nothing, so it has no plot or report.")

    write_report = plot

    def __repr__(self) -> str:
        return str(self)

    def _contents(self) -> dict[str, Any]:
        raise NotImplementedError


@dataclass(frozen=True, repr=False, eq=False)
class TableInspection(Inspection):
    run: Run
    columns: list[ColumnSummary]

    def _contents(self) -> dict[str, Any]:
        classes = {"classes": list(self.run.counts), "counts": self.run.counts}
        columns = [asdict(column) for column in self.columns]
        undecided = None
        if error := self.undecided:
            place = error.place and asdict(error.place)
            undecided = {
                "cause": error.cause,
                "cure": error.cure,
                "place": place,
                "option": error.option,
            }
        return self.run.reading() | classes | {"columns": columns, "undecided": undecided}


@dataclass(frozen=True, repr=False, eq=False)
class ModelInspection(Inspection):
    model: "FrozenModel"
    formulas: list["Formula"]
    curves: list["Curve"]

    def _contents(self) -> dict[str, Any]:
        model, inputs = self.model, self.model.estimator.inputs_
        return {
            "method": model.estimator.title,
            "classes": model.estimator.classes_.tolist(),
            "columns": inputs.names,
            "conditions": [asdict(condition) for condition in model.estimator.conditions_],
            "scale": model.scale,
            "terms": inputs.terms,
            "range": model.estimator.range_,
            "formulas": [asdict(formula) for formula in self.formulas],
            "curves": [asdict(curve) for curve in self.curves],
            "target": model.target,
            "elub_log10": model.elub_log10,
            "elub_matrix_log10": model.bounds_log10,
            "measurements": model.measurements(),
            "scope": asdict(model.scope),
            "refits": len(model.refits.estimators),
            "about": model.words,
            "sha256": model.sha256,
            "validation": model.validation,
            "provenance": model.provenance,
        }
