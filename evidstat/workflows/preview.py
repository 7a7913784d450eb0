"""How a command would read its input, for a person to confirm before anything is fitted."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from evidstat.core.doubts import OpenDoubtsError
from evidstat.core.errors import InputError
from evidstat.core.notices import Notice, note
from evidstat.frozen.comparer import MeasurementModel
from evidstat.frozen.file.saving import given_model
from evidstat.io.assembly import read_input
from evidstat.io.formats.source import TableSource
from evidstat.io.measurements import measurements_table
from evidstat.io.reader import read_trials
from evidstat.io.reading import Reading, as_names
from evidstat.io.reshaping import reshaped
from evidstat.io.roles import Roles
from evidstat.io.roles.features import find_features, find_source
from evidstat.io.table import Table
from evidstat.io.trials import Trials
from evidstat.validation.checks.trials import about_sample
from evidstat.workflows.calibrate import trials_to_calibrate
from evidstat.workflows.compare.study import read_study
from evidstat.workflows.evaluate.model_check import trials_to_check
from evidstat.workflows.evaluate.setting import detection_setting
from evidstat.workflows.evaluate.systems import claimed_evidence
from evidstat.workflows.inspect import settled_roles
from evidstat.workflows.options import CalibrateOptions, CompareOptions, EvaluateOptions
from evidstat.workflows.steps.gate import stop_at_doubts
from evidstat.workflows.steps.pooling import Pooling

Previewed = CalibrateOptions | CompareOptions | EvaluateOptions
_NO_ROLES = Roles(None, ())


@dataclass(frozen=True)
class Preview:
    """As much as could be read. Without `trials` there is an `error`, and the `roles` may be few."""

    table: Table | None
    roles: Roles
    trials: Trials | None
    notices: tuple[Notice, ...]
    error: InputError | None = None


def preview(options: Previewed) -> Preview:
    """Read the input, which is one table or several systems, by the steps of the command itself."""
    data: Any = options.data
    reading, has_measurements = options.reading(), isinstance(options, CompareOptions)
    try:
        if isinstance(options, EvaluateOptions) and options.model is not None:
            frozen = given_model(options.model, reading.limits)
            has_measurements = isinstance(frozen, MeasurementModel)
            trials = trials_to_check(options, frozen, data)
        else:
            trials = _trials(options, data)
    except InputError as error:
        if (table := _table(data, reading, has_measurements)) is None:
            return Preview(None, _NO_ROLES, None, (), error)
        if has_measurements:
            return Preview(table, _measured_roles(table, options), None, table.notices, error)
        roles = settled_roles(table, replace(reading, takes="either"))
        return Preview(table, roles, None, table.notices, error)
    notices = tuple(dict.fromkeys([*trials.notices, *about_sample(trials)]))
    shown = Preview(_table(data, reading, has_measurements), trials.roles, trials, notices)
    try:
        stop_at_doubts(options, notices)
    except OpenDoubtsError as error:
        return replace(shown, error=error)
    return shown


def _trials(options: Previewed, data: Any) -> Trials:
    if isinstance(options, CalibrateOptions):
        return trials_to_calibrate(options)
    if isinstance(options, CompareOptions):
        return read_study(options).trials
    reading, campaign = options.reading(), detection_setting(options, 2, None).campaign
    reading = replace(reading, takes_frequencies=not reading.search)
    pooling = Pooling.of(read_trials(data, reading), options.nontarget, campaign)
    claims = claimed_evidence(pooling, reading.scale, as_names(options.negate), options.prevalence)
    return pooling.given.noting(
        *(note("design", f"{line}.") for line in claims.design), *claims.notices
    )


def _table(data: Any, reading: Reading, has_measurements: bool) -> Table | None:
    """With any key and lookups if those can be joined, and else the first file alone."""
    if not has_measurements:
        with suppress(InputError):
            return read_input(data, reading).table
    with suppress(InputError):
        table = TableSource(next(iter(reading.systems.values()), data), reading).with_any_names()
        with suppress(InputError):
            table = reshaped(table, reading)
            table = measurements_table(data, reading, "first", ())[0] if has_measurements else table
        return table
    return None


def _measured_roles(table: Table, options: Previewed) -> Roles:
    source, sample, features = (
        tuple(filter(None, map(table.find, as_names(getattr(options, name, None) or None))))
        for name in ("source", "sample", "feature")
    )
    with suppress(InputError):
        table = table.without(options.reading().ignore)
        source = source or find_source(table, None)[:1]
        features = features or find_features(table, source[0], sample)[0]
    return Roles(None, (), source, features=features, sample=next(iter(sample), None))
