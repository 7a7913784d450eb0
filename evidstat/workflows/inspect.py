"""`inspect`: how a table would be read, or what a model holds. It computes nothing."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from evidstat.core.errors import InputError
from evidstat.core.notices import warn
from evidstat.frozen.file.document import is_model_file
from evidstat.io.assembly import Input, read_input
from evidstat.io.column import Column
from evidstat.io.reader import read_trials, trials_of
from evidstat.io.reading import Reading
from evidstat.io.roles import Roles, find_roles
from evidstat.io.roles.label import find_label
from evidstat.io.table import Table
from evidstat.results.inspection import ColumnSummary, Inspection, ModelInspection, TableInspection
from evidstat.results.run import Run
from evidstat.workflows.options import InspectOptions
from evidstat.workflows.steps.command import command, record


@command(InspectOptions)
def inspect(options: InspectOptions) -> Inspection:
    """Show how `evaluate` and `calibrate` would read a table, or what a saved model holds.

    The keywords are the options of ``evidstat inspect``. A table whose roles cannot be settled
    still shows its columns, and `undecided` is then the error that those commands would give.

    {parameters}

    Returns
    -------
    Inspection
        It prints as a summary, and has `kind`, `notices`, `undecided` and `to_dict`.

    Examples
    --------
    >>> import pandas as pd
    >>> trials = pd.DataFrame({"llr": [2.5, -0.5, 0.5, -3.5], "truth": ["SS", "SS", "DS", "DS"]})
    >>> inspect(trials).to_dict()["counts"]
    {'SS': 2, 'DS': 2}
    """
    data, reading = options.data, replace(options.reading(), takes="either", takes_frequencies=True)
    if isinstance(data, str | os.PathLike) and is_model_file(data):
        from evidstat.frozen.file.saving import read_model
        from evidstat.frozen.formula import curves, formulas  # late: they load scikit-learn

        frozen = read_model(data, reading.limits)
        return ModelInspection("model", (), frozen, formulas(frozen), curves(frozen))
    if reading.targets is None and reading.nontargets is None:
        given = read_input(data, reading)
        try:
            trials = trials_of(given, reading)
        except InputError as error:
            return _undecided(options, given, error)
        columns = list(_summaries(given.table, trials.roles, "ignored"))
    else:
        trials, columns = read_trials(data, reading), []
    warn((notice for notice in trials.notices if notice.level == "warning"), stacklevel=3)
    return TableInspection("table", trials.notices, record(options, trials, [], []), columns)


def settled_roles(table: Table, reading: Reading) -> Roles:
    """Whatever roles can be settled in a table that gives no trials."""
    scores, sources = (
        tuple(filter(None, map(table.find, names)))
        for names in (reading.score, reading.source or ())
    )
    roles = Roles(None, scores, sources, layout=table.layout)
    with suppress(InputError):
        label = find_label(table, reading, scores, sources, ())
        roles = replace(roles, label=label.column, equal=label.equal, attack=label.attack)
        roles = find_roles(table, reading)[0]
    return roles


def _undecided(options: InspectOptions, given: Input, error: InputError) -> TableInspection:
    table, roles = given.table, settled_roles(given.table, options.reading())
    run = Run(options.command_line(), options.recorded(), given.files, roles, {}, None, None)
    columns = list(_summaries(table, roles, "undecided"))
    return TableInspection("table", table.notices, run, columns, undecided=error)


def _summaries(table: Table, roles: Roles, otherwise: str) -> Iterator[ColumnSummary]:
    named = {"label": roles.labelling, "score": roles.scores, "source": roles.sources}
    named |= {"by": roles.grouping, "count": (roles.count or "",), "ignored": roles.ignored}
    for column in table:
        role = ", ".join(role for role, names in named.items() if column.name in names)
        distinct = None if column.fractional else len(column.coded.values)
        examples = tuple(value for value, _ in column.counts.most_common(2))
        yield ColumnSummary(column.name, role or otherwise, _holds(column), distinct, examples)


def _holds(column: Column) -> str:
    if column.numeric:
        return "numbers" if column.fractional else "whole numbers"
    return "text" if column.counts else "nothing"
