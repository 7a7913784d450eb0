"""What the results of all the commands have in common."""

import os
import shlex
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from evidstat.casework.statements import VerbalScale
from evidstat.core.errors import InputError, quoted
from evidstat.core.notices import EvidstatWarning
from evidstat.core.strict_json import json_text, strict
from evidstat.core.versions import versions
from evidstat.io.options import FilePath
from evidstat.io.roles import Roles
from evidstat.io.trials import Trials
from evidstat.report import folder, tables
from evidstat.report.spreadsheet import csv_text
from evidstat.report.text import Summary, TextTable
from evidstat.validation.criteria import Verdict

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from evidstat.report.page import Page

_NOT_PROVENANCE = ("out", "force", "progress", "jobs")


@dataclass
class Run:
    """What was asked, what was read, and what must be said about it."""

    call: str
    options: dict[str, Any]
    files: dict[str, str]
    roles: Roles
    counts: dict[str, int]
    target: str | None
    sources: int | None
    design: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def seed(self) -> int | None:
        return self.options.get("seed")

    @property
    def verbal_scale(self) -> VerbalScale:
        return VerbalScale.parse(self.options.get("verbal_scale"))

    @property
    def subject(self) -> str:
        return tables.names([Path(name).name for name in self.files])

    def provenance(self) -> dict[str, Any]:
        files = [{"name": name, "sha256": digest} for name, digest in self.files.items()]
        return {"call": self.call, "files": files, "options": self.options, "seed": self.seed}


def record_call(
    function: Callable[..., Any], given: Mapping[str, Any]
) -> tuple[str, dict[str, Any]]:
    """The command line that repeats a library call, and its options as plain values."""
    defaults = function.__kwdefaults__ or {}
    words = ["evidstat", function.__name__]
    words += [] if given["data"] is None else _words(given["data"])
    options = {n: _plain(given[n]) for n in defaults if n not in _NOT_PROVENANCE}
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value in (_plain(defaults[name]), [], {}) and value is not False:
            continue
        if isinstance(value, bool):
            words += [flag] if value else ["--no-source"] if name == "source" else []
        elif isinstance(value, dict):
            words += [
                word for key, limit in value.items() for word in ("--limit", f"{key}={limit}")
            ]
        elif name in ("methods", "order"):
            words += [flag, ",".join(_words(value))]
        else:
            words += [word for item in _words(value) for word in (flag, item)]
    return shlex.join(words), options


def _plain(value: Any) -> Any:
    if hasattr(value, "iloc"):
        return "<data frame>"
    if isinstance(value, os.PathLike):
        return str(value)
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else strict(value)


def _words(value: Any) -> list[str]:
    value = _plain(value)
    return [str(item) for item in value] if isinstance(value, list) else [str(value)]


class Result:
    """The outcome of a command. It prints as R does, and gives tables as broom does."""

    files: ClassVar[Sequence[str]] = (folder.PAGE, folder.SUMMARY, folder.RESULTS, folder.EVIDENCE)

    run: Run
    trials: Trials  # absent from a streamed result
    verdicts: Sequence[Verdict] = ()

    @property
    def classes(self) -> list[str]:
        return list(self.run.counts)

    @property
    def notes(self) -> list[str]:
        """What was assumed or adjusted."""
        return self.run.notes

    @property
    def warnings(self) -> list[str]:
        """What limits the trust that the figures deserve."""
        return self.run.warnings

    @property
    def passed(self) -> bool:
        """Whether every required criterion is met."""
        return all(verdict.passed for verdict in self.verdicts)

    def summary(self, notes: bool = True) -> Summary:
        """The R-style summary, as text or, in a notebook, as HTML."""
        run = self.run
        header = "\n".join([tables.trials_line(run.counts), tables.roles_lines(run), *run.design])
        remarks = [*(f"Note: {n}" for n in run.notes), *(f"Warning: {w}" for w in run.warnings)]
        return Summary(
            [f"Call:\n{run.call}", header, *self._blocks(), "\n".join(remarks) if notes else None]
        )

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as ``--json`` gives it: infinities are "inf", and undefined values None."""
        roles = asdict(self.run.roles)
        del roles["equal"]
        document = {
            "classes": self.classes,
            "counts": self.run.counts,
            "input": roles | {"target": self.run.target, "source_count": self.run.sources},
            **self._figures(),
            "requirements": [asdict(verdict) for verdict in self.verdicts],
            "passed": self.passed,
            "notes": self.notes,
            "warnings": self.warnings,
            "provenance": self.run.provenance()
            | {"design": self.run.design, "versions": versions()},
        }
        return strict(document)

    def to_json(self) -> str:
        """`to_dict` as text."""
        return json_text(self.to_dict())

    def write_report(self, out: FilePath, force: bool = False) -> Path:
        """Write the report folder, and return the path of its page."""
        makers = {
            folder.PAGE: lambda: self._page().html(),
            folder.SUMMARY: lambda: f"{self.summary()}\n",
            folder.RESULTS: lambda: f"{self.to_json()}\n",
            folder.EVIDENCE: lambda: csv_text(self.augment()),
        }
        folder.write_folder(
            Path(out), {name: makers[name]() for name in self.files}, self.run.files, force
        )
        return Path(out) / folder.PAGE

    def tidy(self) -> "pd.DataFrame":
        """A row for each method or system."""
        raise NotImplementedError

    def glance(self) -> "pd.DataFrame":
        """One row: that of the leading method, with `nobs`, `n.classes` and `n.sources`."""
        table = self.tidy()
        sizes = {
            "nobs": sum(self.run.counts.values()),
            "n.classes": len(self.classes),
            "n.sources": self.run.sources,
        }
        return table[table["method"] == self._lead].assign(**sizes).reset_index(drop=True)

    def augment(self, data: "pd.DataFrame | None" = None) -> "pd.DataFrame":
        """A row for each trial, with its evidence; after the columns of `data`, if that is given."""
        added = self._rows()
        if data is None:
            return added
        if len(data) != len(added):
            raise InputError(f"The result has {len(added)} trials; the data has {len(data)} rows.")
        self._check_order(data)
        return data.assign(**{f".{name}": column.to_numpy() for name, column in added.items()})

    def plot(self) -> "Figure":
        """The main picture, as a matplotlib figure."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    @classmethod
    def _check_out(cls, out: FilePath | None, inputs: Sequence[Any], force: bool) -> None:
        if out is not None:
            paths = [str(name) for name in inputs if isinstance(name, str | os.PathLike)]
            folder.check_folder(Path(out), cls.files, paths, force)

    def _check_order(self, data: "pd.DataFrame") -> None:
        for name, scores in zip(self.trials.roles.scores, self.trials.scores.T, strict=True):
            if name in data and data[name].dtype.kind in "fiu":
                same = np.isclose(data[name].to_numpy(float, na_value=np.nan), scores, atol=0)
                if not same.all():
                    raise InputError(
                        f"At position {same.argmin()}, {quoted(name)} is not that trial's score. "
                        "Pass the same rows, in the order in which they were read."
                    )

    def _finish(self, out: FilePath | None, force: bool) -> None:
        if out is not None:
            self.write_report(out, force)
        for message in self.run.warnings:
            warnings.warn(message, EvidstatWarning, stacklevel=3)

    @property
    def _lead(self) -> str:
        raise NotImplementedError

    def _blocks(self) -> list[str | TextTable | None]:
        raise NotImplementedError

    def _figures(self) -> dict[str, Any]:
        raise NotImplementedError

    def _rows(self) -> "pd.DataFrame":
        raise NotImplementedError

    def _page(self) -> "Page":
        raise NotImplementedError
