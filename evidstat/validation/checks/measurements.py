"""What a reader must know of the measurements that `compare` was given."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy
from scipy.spatial import KDTree
from scipy.special import bdtrc, fdtrc

from evidstat.core.arrays import BoolArray, FloatArray, IntArray
from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.core.items import Items
from evidstat.core.notices import Notice, note, warning
from evidstat.core.option_markup import typed
from evidstat.io.column import Coded, Column
from evidstat.io.measurements import Measurements
from evidstat.io.roles.features import is_bookkeeping
from evidstat.io.vocabulary import is_id_name, words
from evidstat.validation.checks.repeats import shared_trials
from evidstat.validation.held_out.study import Study
from evidstat.validation.preparation import Preparation
from evidstat.validation.support import Support

_LEVEL = 1e-4
_TIMES_CHANCE = 20
_FLOORED_SHARE = 0.05
_WIDE_RANGE = 10
_WILD_SPREADS = 5
_CENTRAL_SHARE = 0.1  # of rows, in one feature, that lie at their mean by chance
_LEAST_ROWS = 20
_LONG_SHARE = 0.3  # of the variance within sources
_QUANTITY = re.compile(r"\b(compound|element|analyte|isotope|marker|wavelength|variable|feature)\b")
_UNLIKE_SHARE = 0.1
_COPIED_SHARE = 0.9
_COPIED_ERRORS = 0.3  # standard errors of a mean
_SHIFTED_DEVIATIONS = 4
_LEAST_SOURCES_TO_SHIFT = 8


def refuse_copied_files(
    main: Measurements, second: Measurements | None, background: Measurements | None
) -> None:
    """Measurements that are compared with themselves, or fitted to themselves, validate nothing."""
    for first, other, option in (
        (main, second, "recovered"),
        (main, background, "background"),
        (second, background, "background"),
    ):
        if first and other and _are_one_file(first, other, option):
            raise InputError(
                f"{first.file} and {other.file} hold the same measurements, so the validation would "
                "judge them against themselves.",
                f"Give other measurements as `--{option}`, or leave it out.",
                option=option,
            )


def refuse_shifted_file(first: Measurements, second: Measurements, transform: str | None) -> None:
    """A model would learn to ignore a feature in which every source differs from itself."""
    one, other = (sources.median() for sources in _by_source(first, second))
    one, other = (medians.to_numpy() for medians in one.align(other, join="inner"))
    if len(one) < _LEAST_SOURCES_TO_SHIFT:
        return
    with np.errstate(divide="ignore", invalid="ignore"):
        factors = pd.DataFrame(np.log(other / one)).replace([np.inf, -np.inf], np.nan)
    if transform in ("ilr", "root"):  # only the ratios of the parts count
        is_shifted = _is_one_way(factors.sub(factors.median(axis=1), axis=0))
    else:
        is_shifted = _is_one_way(factors) | _is_one_way(pd.DataFrame(other - one))
    if is_shifted.any():
        worst = int(np.argmax(is_shifted))
        usual = [f"{np.median(medians[:, worst]):.4g}" for medians in (one, other)]
        raise InputError(
            f"{second.file} is shifted as a whole in {listed(np.array(first.columns.features)[is_shifted])}"
            f": the same sources have about {usual[0]} in {first.file}, and {usual[1]} there. A model "
            "would learn to ignore such differences.",
            "Put both files in the same units, or name the other columns with `--feature`.",
            option="feature",
        )


def _are_one_file(first: Measurements, other: Measurements, option: str) -> bool:
    """A large background that only includes the compared rows is left to a warning."""
    shared = len(_copies([first, other])) or _rounded_copies(first.values, other.values)
    smaller, larger = sorted([len(first.values), len(other.values)])
    if option == "background":
        return shared >= _COPIED_SHARE * larger
    return shared >= _COPIED_SHARE * smaller or _have_the_same_means(first, other)


def _have_the_same_means(first: Measurements, second: Measurements) -> bool:
    """Whether nearly every source's means agree far better than new measurements of it would."""
    one, other = _by_source(first, second)
    gaps = (one.mean() - other.mean()).abs().dropna()
    errors = one.sem().combine(other.sem(), np.fmax).reindex(gaps.index)
    agrees = (gaps <= _COPIED_ERRORS * errors).all(axis=1) & errors.any(axis=1)
    return len(gaps) >= _LEAST_SOURCES_TO_SHIFT and bool(agrees.mean() >= _COPIED_SHARE)


def _by_source(first: Measurements, second: Measurements) -> list[DataFrameGroupBy]:
    codes = np.split(Coded.join([first.sources, second.sources]).codes, [len(first.values)])
    return [
        pd.DataFrame(file.values).groupby(ids)
        for file, ids in zip((first, second), codes, strict=True)
    ]


def _is_one_way(changes: pd.DataFrame) -> BoolArray:
    """The columns in which the sources all change alike, by far more than they differ in that."""
    usual = changes.median()
    deviation = 1.4826 * (changes - usual).abs().median()
    agreeing = (np.sign(changes) == np.sign(usual)).sum()
    is_general = (agreeing >= 0.9 * changes.count()) & (agreeing >= _LEAST_SOURCES_TO_SHIFT)
    return np.asarray(is_general & (usual.abs() > _SHIFTED_DEVIATIONS * deviation))


def about_features(
    measured: Measurements, preparation: Preparation, ignored: Sequence[str]
) -> Iterator[Notice]:
    values, names = measured.values, np.array(measured.columns.features)
    is_missed = measured.non_detects | ((values == 0) & preparation.takes_logs)
    if (mostly := is_missed.mean(axis=0) > 0.5).any():
        yield warning(
            "mostly-non-detects",
            f"Most values of {listed(names[mostly])} are non-detects, whose lack of scatter makes the "
            "replicates seem more precise than they are.",
            "Try the validation without, by naming the other columns with `--feature`.",
        )
    is_floored = np.array([_has_floor(column) for column in values.T]) & ~is_missed.any(axis=0)
    if floored := names[is_floored].tolist():
        yield note(
            "non-detects",
            f"Many values of {listed(floored)} are at one floor, as non-detects are. They are taken "
            "as measured, which suits the mixture better than the other models.",
        )
    if _may_be_counts(values, preparation.transform):
        text = "Every value is a whole number, and none is negative."
        yield note(
            "maybe-counts", text, "If they are counts, `--transform root` suits them better."
        )
    elif not preparation.takes_shares and values.min() >= 0:
        yield from _maybe_transform(values, names, preparation.takes_logs)
    if measured.columns.sample is None:
        yield from _about_grouped_rows(measured, ignored)


def about_odd_rows(measured: Measurements) -> Iterator[Notice]:
    """Values far from the rest of their source, as slips and codes are; and rows that are means."""
    values = measured.values
    sources = Items(measured.values, measured.sources.codes.astype(np.intp))
    usual = pd.DataFrame(values).groupby(sources.item).transform("median").to_numpy()
    usual = np.where((sources.sizes > 2)[sources.item, None], usual, np.median(values, axis=0))
    spread = np.ptp(np.quantile(values, [0.05, 0.95], axis=0), axis=0)
    wild = np.abs(values - usual) > _WILD_SPREADS * np.where(spread > 0, spread, np.inf)
    wild &= (
        np.abs(values - sources.means[sources.item])
        > spread * (sources.sizes > 1)[sources.item, None]
    )
    with np.errstate(
        divide="ignore", invalid="ignore"
    ):  # skewed amounts are ordinary in their logs
        factors = np.where((values > 0) & (usual > 0), np.abs(np.log(values / usual)), np.nan)
    is_skewed = (values >= 0).all(axis=0) & (values > 0).any(axis=0)
    wild &= ~(
        is_skewed & (factors < _WILD_SPREADS * pd.DataFrame(factors).quantile(0.9).to_numpy())
    )
    wild |= np.column_stack([_are_codes(column, sources.item) for column in values.T])
    if len(values) >= _LEAST_ROWS and wild.any():
        yield warning(
            "wild-measurement",
            f"{measured.first_of(wild)} is far beyond the usual values "
            f"({counted(int(wild.sum()), 'such value')}), and may rule the fit.",
            "If it is a slip or a code for a missing value, fix it or leave its row out.",
        )
    features, sizes = values.shape[1], sources.sizes[sources.sizes > 2]
    by_chance = np.minimum(sizes * _CENTRAL_SHARE**features, 1)
    is_coarse = len(np.unique(values, axis=0)) < 0.9 * len(values)
    if (
        not is_coarse
        and len(sizes) > 2
        and sources.has_mean_row().sum() > (len(sizes) + by_chance.sum()) / 2
    ):
        yield warning(
            "mean-rows",
            f"In {measured.file}, most sources have a row that is the mean of their others. It is no "
            "replicate, and makes the figures too optimistic.",
            "Delete those rows, or leave them out with `--where`.",
        )


def about_copies(files: Sequence[Measurements]) -> Iterator[Notice]:
    """Rows that occur twice, in one file or in two, where chance ties do not explain it."""
    for file in files:
        if len(rows := _copies([file])):
            yield warning(
                "rows-repeated",
                f"{file.file} has {counted(len(rows), 'row')} identical to an earlier one in every "
                f"feature{_first_at(file, rows)}. Copies make the figures too optimistic.",
                "Keep one of each.",
            )
    for first, second in combinations(files, 2):
        rows = _copies([first, second])
        if count := len(rows) or _rounded_copies(first.values, second.values):
            yield warning(
                "files-share-rows",
                f"{second.file} shares {counted(count, 'identical row')} with {first.file}"
                f"{_first_at(second, rows)}. Rows that are in both make the figures too optimistic.",
                "Check that the files are separate.",
            )


def about_background(study: Study, ids: Sequence[str], measured: Measurements) -> Iterator[Notice]:
    """Whether the background holds the sources that are compared, or is unlike them."""
    if (background := study.background) is None:
        return
    compared = study.whole.means[: study.count]
    place = {name: code for code, name in enumerate(measured.sources.values.to_pylist())}
    namesakes = np.array([place.get(name, -1) for name in ids[: len(compared)]])
    if shared := int((namesakes >= 0).sum()):
        unit = background.means.std(axis=0) + 1e-300
        near = max(len(background) // 10, 1)
        nearest = KDTree(background.means / unit).query(compared / unit, [*range(1, near + 1)])[1]
        alike = int((nearest == namesakes[:, None]).sum())
        if bdtrc(alike - 1, shared, near / len(background)) < _LEVEL:
            yield warning(
                "background-shares-sources",
                f"{measured.file} has {counted(shared, 'source id')} of the compared sources, and they "
                "measure alike. If they are the same sources, the figures are too optimistic.",
                "Take them out of the background.",
            )
    if (unlike := 1 - Support.of_items(background).holds(compared).mean()) > _UNLIKE_SHARE:
        yield warning(
            "background-unlike",
            f"Of the compared sources, {unlike:.1%} are unlike any in {measured.file}.",
            "Check that the files have the same units, and come from one population.",
        )


def _are_codes(values: FloatArray, sources: IntArray) -> BoolArray:
    """A whole number below all the measured values by more than their range, which several sources have."""
    is_lowest = values == values.min()
    rest = values[~is_lowest]
    is_shared = len(np.unique(sources[is_lowest])) > 1 and is_lowest.mean() < _FLOORED_SHARE
    is_code = (
        is_shared
        and values.min() % 1 == 0
        and rest.min() - values.min() > np.ptp(np.quantile(rest, [0.05, 0.95]))
    )
    return is_lowest & bool(is_code and (rest % 1).any())


def _has_floor(values: FloatArray) -> bool:
    counts = np.unique(values, return_counts=True)[1]
    return len(counts) > 1 and counts[0] > max(_FLOORED_SHARE * len(values), 3 * counts[1:].max())


def _may_be_counts(values: FloatArray, transform: str | None) -> bool:
    """Whoever chose another transform for whole numbers is doubted only if some are zero."""
    are_whole = values.shape[1] > 1 and values.min() >= 0 and not (values % 1).any()
    return bool(are_whole and transform != "root" and (transform is None or values.min() == 0))


def _maybe_transform(values: FloatArray, names: np.ndarray, takes_logs: bool) -> Iterator[Notice]:
    totals, (low, high) = values.sum(axis=1), np.quantile(values, [0.05, 0.95], axis=0)
    is_steady = np.ptp(totals) < 0.01 * totals.mean()
    is_skewed = values.mean(axis=0) > 1.5 * np.median(values, axis=0)
    if is_steady and 3 * totals.std() < values.std(axis=0).max():
        text = "Every row has the same total, as the parts of a composition do."
        yield note("maybe-composition", text, "`--transform ilr` suits those better.")
    elif not takes_logs and (wide := names[is_skewed & (high > _WIDE_RANGE * low)].tolist()):
        text = f"The values of {listed(wide)} are skewed over a wide range, and fitted as they are."
        yield note("maybe-concentrations", text, "Try `--transform log10`.")


def _about_grouped_rows(measured: Measurements, ignored: Sequence[str]) -> Iterator[Notice]:
    """A column that groups a source's rows may name its samples, or what was measured."""
    value, *others = measured.columns.features
    unused = set(measured.ignored)
    for column in (c for c in measured.table.without(ignored) if c.name in unused):
        name, are_alike = column.name, _groups_are_alike(measured, column.coded.codes)
        as_sample = typed("--sample", name)
        if len(others) < 2 and _may_name_quantities(measured, column, are_alike):
            yield warning(
                "maybe-long",
                f"{quoted(name)} may say what was measured on each row, but all the values of "
                f"{quoted(value)} are taken as replicates of one quantity.",
                f"If so, pass {typed('--pivot', f'{name}={value}')}. If it names fragments, pass "
                f"{as_sample}; if neither, {typed('--ignore', name)}.",
            )
        elif are_alike:
            yield warning(
                "maybe-samples",
                f"Rows with the same {quoted(name)} are more alike than others of their source, but "
                "all count as independent replicates.",
                f"If it names fragments or recordings, pass {as_sample}.",
            )


def _groups_are_alike(measured: Measurements, codes: IntArray) -> bool:
    """Whether the rows of a source that have one code are nearer than its others: an F test."""
    sources = Items(measured.values, measured.sources.codes.astype(np.intp))
    cells = np.column_stack([sources.item, codes])
    groups = Items(sources.rows, np.unique(cells, axis=0, return_inverse=True)[1].ravel())
    among, within = len(groups) - len(sources), groups.degrees_of_freedom
    if min(among, within) < len(sources) / 2:
        return False
    total, rest = ((items.residuals**2).sum(axis=0) for items in (sources, groups))
    ratios = (total - rest)[rest > 0] / among / (rest[rest > 0] / within)
    ratio = np.median(ratios) if len(ratios) else 0
    return bool(ratio > 2 and fdtrc(among, within, ratio) < _LEVEL)


def _may_name_quantities(measured: Measurements, column: Column, are_alike: bool) -> bool:
    """Most sources have most of its words, which set the level of the values or are named as quantities."""
    sources, names = measured.sources.codes.astype(np.intp), column.coded.codes
    count = len(column.coded.values)
    shared = len(np.unique(sources * count + names)) / (count * (sources.max() + 1))
    if count < 2 or shared < 0.5 or len(measured.values) < 2 * (sources.max() + 1):
        return False
    if _QUANTITY.search(" ".join(words(column.name))):
        return True
    if column.numeric or is_bookkeeping(column.name) or is_id_name(column.name):
        return False
    ranks = pd.Series(measured.values[:, 0]).rank()
    within = ranks - ranks.groupby(sources).transform("mean")
    return are_alike or bool(
        within.groupby(names).transform("mean").var() > _LONG_SHARE * within.var()
    )


def _first_at(measured: Measurements, rows: IntArray) -> str:
    column = measured.table.columns[measured.columns.features[0]]
    return f", first at its {column.unit} {column.lines[rows[0]]}" if len(rows) else ""


def _rounded_copies(first: FloatArray, second: FloatArray) -> int:
    return shared_trials(first, np.zeros(len(first), int), second, np.zeros(len(second), int))


def _copies(files: Sequence[Measurements]) -> IntArray:
    """The rows of one file that equal an earlier row, or of the second of two that are in the first.

    There are none if rows would tie that often by chance. That is judged from each feature alone:
    among all the rows, and among those of one source.
    """
    values = np.concatenate([file.values for file in files])
    ids, start = Coded.join([file.sources for file in files]), len(values) - len(files[-1].values)
    _, distinct, rows = np.unique(values, axis=0, return_index=True, return_inverse=True)
    earliest = distinct[rows.ravel()][start:]
    found = np.flatnonzero(earliest < (start or np.arange(len(values))))
    if not len(found):
        return found
    expected = 0.0
    for groups in (np.zeros(len(values), dtype=np.intp), ids.codes.astype(np.intp)):
        cells = (np.column_stack([groups, column]) for column in values.T)
        ties = [_pairs(np.unique(cell, axis=0, return_inverse=True)[1].ravel()) for cell in cells]
        expected += _pairs(groups) * float(np.prod(np.divide(ties, max(_pairs(groups), 1))))
    return found if len(found) > _TIMES_CHANCE * expected else found[:0]


def _pairs(groups: IntArray) -> float:
    sizes = np.bincount(groups).astype(float)
    return float(sizes @ (sizes - 1) / 2)
