"""A case of measurements: its controls and recovered items, from any number of files."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from evidstat.case.case import Case, Places, Question, Questions, ReportedCase
from evidstat.case.comparison_lrs import Comparisons
from evidstat.case.items import MOST_ROWS_TO_GROUP, Fragments, MeasuredItem
from evidstat.case.mean_lrs import Averaging
from evidstat.case.pairs import ItemPair, all_pairs
from evidstat.case.wording.propositions import Wording
from evidstat.case.wording.questions import ItemWording
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.notices import Notice, note, warning
from evidstat.core.provenance import HashedFile
from evidstat.frozen.comparer import MeasurementModel
from evidstat.frozen.scope import NO_LEVEL, levels_in
from evidstat.io import vocabulary as known
from evidstat.io.measurements import (
    Measurements,
    case_measurements,
    read_case_file,
    refuse_unused_clauses,
)
from evidstat.io.pieces import blank_rows
from evidstat.io.reading import Data, Reading, short_name
from evidstat.workflows.cases.ids import (
    case_ids,
    case_keys,
    exhibit_columns,
    fragment_names,
    names_fragments,
    numbered_rows,
)
from evidstat.workflows.cases.left_out import WholeTable, weighed_if_possible, with_left_out
from evidstat.workflows.cases.score_rows import is_given, lacks_rows
from evidstat.workflows.cases.used_rows import used_rows
from evidstat.workflows.cases.wording import NOT_INDEPENDENT, are_stated, remarks_on_words
from evidstat.workflows.options import ApplyOptions, Exhibits

ANY = "any"  # the control of the row for one of several
_MOST_ROWS_OF_A_CASE = (
    60  # in a file, with those that were left out; more would take too long to group
)


@dataclass(frozen=True)
class _File:
    """A file's measurements, with the `id` and `name` that `MeasuredItem` has."""

    measured: Measurements
    id: str
    name: str


_Sides = Mapping[str, list[_File]]  # the controls' files, and the recovered items'


def measured_case(frozen: MeasurementModel, options: ApplyOptions, wording: Wording) -> Case:
    reading = replace(options.reading(), saved=frozen.reading)
    sides = _read_files(frozen, options, reading)
    build = partial(_case_of, frozen=frozen, options=options, wording=wording)
    return _with_left_out(build, sides, frozen, options, reading)


def _with_left_out(
    build: Callable[[_Sides], Case],
    sides: _Sides,
    frozen: MeasurementModel,
    options: ApplyOptions,
    reading: Reading,
) -> Case:
    """The case of these files, and what it would be with any rows that they lost."""
    case = build(sides)
    wholes = {
        id(file): _whole(file.measured, reading, options)
        for side in sides.values()
        for file in side
    }
    if options.is_reported:
        used = [
            used_rows(
                role,
                file.name,
                file.measured.sha256,
                file.measured.table,
                wholes[id(file)],
                options,
            )
            for role, side in sides.items()
            for file in side
        ]
        case = replace(case, used=used)
    if not any(wholes.values()):
        return case

    def with_all_rows(file: _File) -> _File:
        if (whole := wholes[id(file)]) is None:
            return file
        preparation = frozen.comparer.preparation
        measured = case_measurements(
            whole.table, file.measured.files, reading, preparation.columns, preparation.known_limits
        )
        preparation.refuse_new_zeros(measured)
        return replace(file, measured=measured)

    def whole_case() -> Case:
        return build({role: list(map(with_all_rows, side)) for role, side in sides.items()})

    tables = [whole for whole in wholes.values() if whole]
    is_worth_it = any(w.has_more_to_weigh for w in tables) and all(
        len(w.table) <= _MOST_ROWS_OF_A_CASE for w in tables
    )
    result = weighed_if_possible(whole_case, options) if is_worth_it else None
    names = [
        f"{file.name}: {name}"
        for side in sides.values()
        for file in side
        if (whole := wholes[id(file)])
        for some in whole.names.values()
        for name in some
    ]
    lacking = frozenset([None] if any(whole.lacking for whole in tables) else [])
    whole_keys = [None] * len(result.rows) if result else []
    files = {file.measured.file for side in sides.values() for file in side if wholes[id(file)]}

    def concerns(question: Question) -> bool:
        return any(item.measured.file in files for pair in question.pairs for item in pair.items)

    return with_left_out(
        case, [None] * len(case.frame), {None: names}, lacking, result, whole_keys, concerns
    )


def _whole(measured: Measurements, reading: Reading, options: ApplyOptions) -> WholeTable | None:
    """All of a file is of the case, unless it has a column of cases."""
    keys = case_keys(measured.table, options.words.case.get("id", ""))
    return WholeTable.of(measured.table, keys, measured.columns.features, reading)


def _case_of(
    sides: _Sides,
    frozen: MeasurementModel,
    options: ApplyOptions,
    wording: Wording,
) -> Case:
    """A row for each recovered item with each control and, with several controls, one for any of them."""
    files = [file.measured for side in sides.values() for file in side]
    controls, recovered = (_items(side, role, frozen, options) for role, side in sides.items())
    count = len(controls) * len(recovered)
    options.reading().limits.check("item_pairs", count, f"The case has {count} pairs of items")
    recovered = [_as_fragments_if_mixed(item, options) for item in recovered]
    notices = [
        n
        for file in files
        for n in (*file.table.notices, *frozen.comparer.preparation.notices(file))
    ]
    notices += [doubt for item in (*controls, *recovered) for doubt in _doubts(item)]
    pairs = all_pairs(frozen, controls, recovered)
    words = ItemWording(wording, are_stated(options), len(controls), len(recovered))
    names = [f"{pair.recovered.name} with {pair.control.name}" for pair in pairs]
    places = Places(np.arange(1, len(pairs) + 1), names=names)
    frame = pd.DataFrame(
        [(p.control.id, p.recovered.id, p.control.size, p.recovered.size) for p in pairs],
        columns=["control", "recovered", "control_replicates", "recovered_replicates"],
    )
    within = overall = overall_frame = None
    if fragments := [item for item in recovered if isinstance(item, Fragments)]:
        within = Averaging.weighted([pair.log_weights for pair in pairs])
    if controls[1:]:
        across = Averaging.equal(np.arange(len(pairs)) // len(controls))
        questions = [words.question([pairs[row] for row in part]) for part in across.parts]
        overall = Questions(
            questions, replace(places, names=[item.name for item in recovered]), across
        )
        replicates = sum(control.size for control in controls)
        overall_frame = frame[:: len(controls)].assign(control=ANY, control_replicates=replicates)
    tables = [
        item.measured.table for item in dict.fromkeys(i for pair in pairs for i in pair.items)
    ]
    remarks = [*_about_questions(words), *_about_grouping(() if options.fragments else fragments)]
    remarks += remarks_on_words(frozen, wording, options, bool(fragments or pairs[1:]), tables)
    name = " / ".join(", ".join(item.name for item in side) for side in (controls, recovered))
    return Case(
        _comparisons(frozen, pairs, wording, options.unbounded),
        places,
        frame,
        Questions([words.question([pair]) for pair in pairs], places, within),
        overall,
        overall_frame,
        words.of_any_pair(pairs[0]),
        wording.propositions if words.stated and not words.serves_each_pair else None,
        notices=list(dict.fromkeys(notices)),
        remarks=remarks,
        reported=[ReportedCase(name, 1, np.arange(len(pairs)))] if options.is_reported else [],
        files=list(dict.fromkeys(HashedFile(Path(file.file).name, file.sha256) for file in files)),
    )


def _comparisons(
    frozen: MeasurementModel, pairs: Sequence[ItemPair], wording: Wording, unbounded: bool
) -> Comparisons:
    """A pair is outside the scope if any row of its two items is."""
    tables = {item: item.measured.table for pair in pairs for item in pair.items}
    checks = {item: np.any(frozen.scope.check(table), axis=1) for item, table in tables.items()}
    by_pair = [checks[pair.control] | checks[pair.recovered] for pair in pairs]
    sizes = [len(pair.raw_llrs) for pair in pairs]
    outside, unknown = np.repeat(by_pair, sizes, axis=0).T
    levels = []
    for condition in frozen.conditions_met:
        own = {item: set(levels_in(table, condition).tolist()) for item, table in tables.items()}
        levels.append(
            np.repeat([_level_of(own[p.control] | own[p.recovered]) for p in pairs], sizes)
        )
    return Comparisons(
        frozen,
        np.concatenate([frozen.comparer.lines.scores(pair.raw_llrs, pair.sizes) for pair in pairs]),
        sides=wording.sides,
        unbounded=unbounded,
        pairs=pairs,
        outside_scope=outside,
        scope_unknown=unknown,
        levels=levels,
        lacks_rows=lacks_rows(tables.values()),
    )


def _level_of(levels: set[int]) -> int:
    """That of a pair, from those of its rows: any new one, or else the one that they agree in."""
    levels = levels - {NO_LEVEL}
    return min(levels) if levels and (len(levels) == 1 or min(levels) < NO_LEVEL) else NO_LEVEL


def _about_questions(words: ItemWording) -> Iterator[Notice]:
    if words.recovered > 1:
        yield note("do-not-multiply", f"Each recovered item has its own results. {NOT_INDEPENDENT}")
    if words.stated and not words.serves_each_pair:
        yield note(
            "propositions-by-pair",
            "The propositions that were given cannot serve every pair of items, so each result is "
            "worded from its items' names.",
            "Write {control} and {recovered} in them, where those names belong.",
        )


def _about_grouping(unasked: Sequence[Fragments]) -> Iterator[Notice]:
    if unasked:
        yield note(
            "weighed-as-fragments",
            f"The rows of {listed([item.id for item in unasked], 4)} seem to have several sources, so they "
            "were weighed as fragments.",
            "`--one-source` says that each item is known to have one source.",
        )


def _read_files(
    frozen: MeasurementModel, options: ApplyOptions, reading: Reading
) -> dict[str, list[_File]]:
    """Those of the controls, and those of the recovered items."""
    exhibits = {"control": options.control, "recovered": options.recovered}
    if options.data is not None or reading.systems or not all(map(is_given, exhibits.values())):
        raise InputError(
            "This model compares the measurements of two items.",
            "Give one file as `--control` and one as `--recovered`, and no table of scores.",
            option="recovered" if is_given(options.control) else "control",
        )
    for_scores = {"score": options.score, "combine": options.combine, "search": options.search}
    for_scores |= {name: options.recorded()[name] for name in ("failure", "failures", "lookup")}
    cure = "This one finds its features by name, and takes several `--control` and `--recovered`."
    options.refuse_given(for_scores, "{flag} is for a model of scores.", cure)
    if options.fragments:
        cause = "{flag} and `--fragments` say the opposite of each other."
        options.refuse_given({"one_source": options.one_source}, cause, "Leave out one of them.")
    sides = {role: list(_files(data, role, frozen, reading)) for role, data in exhibits.items()}
    files = [file.measured for side in sides.values() for file in side]
    refuse_unused_clauses(reading, files)
    if options.item and not any(file.table.find(options.item) for file in files):
        files[0].table.require(options.item, "for `--item`")
    return sides


def _files(
    exhibits: Exhibits, role: str, frozen: MeasurementModel, reading: Reading
) -> Iterator[_File]:
    preparation = frozen.comparer.preparation
    entries: list[tuple[str | None, Data]]
    if isinstance(exhibits, Mapping):
        entries = [(str(name), data) for name, data in exhibits.items()]
    else:
        entries = [
            (None, data)
            for data in (exhibits if isinstance(exhibits, list | tuple) else [exhibits])
        ]
    for number, (name, data) in enumerate(entries, start=1):
        what = name or (f"{role} {number}" if entries[1:] else role)
        measured = read_case_file(
            data, reading, preparation.columns, what, preparation.known_limits
        )
        preparation.refuse_new_zeros(measured)
        usual = short_name(data) if isinstance(data, str | os.PathLike) else what
        yield _File(measured, name or measured.file, name or usual)


def _items(
    files: list[_File], role: str, frozen: MeasurementModel, options: ApplyOptions
) -> list[MeasuredItem]:
    """The items of one side, each under a name of its own."""
    parts = [(file, part) for file in files for part in _split(file, options)]
    uses = Counter(part.name for _, part in parts)
    items = []
    for file, part in parts:
        if uses[part.name] > 1:
            id = file.id if part is file else f"{file.id}: {part.id}"
            part = replace(part, id=id, name=id)
        measured = (
            part.measured if options.one_source else _with_sources(part.measured, frozen, role)
        )
        cases = frozenset(case_ids(measured.table))
        names = fragment_names(measured)
        items.append(
            MeasuredItem(frozen, measured, part.id, part.name, cases, names, options.one_source)
        )

    first_with: dict[bytes, MeasuredItem] = {}
    for item in items:
        values = np.unique(item.measured.values, axis=0)
        earlier = first_with.setdefault(values.tobytes(), item)
        if earlier is not item and (earlier.id == item.id or values.size > 2 * len(values) > 2):
            cause = f"{quoted(earlier.id)} and {quoted(item.id)} hold the same measurements."
            raise InputError(cause, f"Give each `--{role}` once.", option=role)
    if role == "control" and items[1:] and any(item.id == ANY for item in items):
        cause = f"A control is called {quoted(ANY)}, as the row for all of them together is."
        raise InputError(cause, "Rename it.", option="control")
    return items


def _as_fragments_if_mixed(item: MeasuredItem, options: ApplyOptions) -> MeasuredItem:
    """The choice rests on the item alone, and on no control, so it cannot bias the LR."""
    fragments = Fragments.of(item, item.row_names)
    if options.one_source:
        return item
    if not names_fragments(item.measured) and any(p.llr < 0 for p in fragments.partings):
        fragments = Fragments.of(
            item, numbered_rows(item.measured)
        )  # the ids are of something else
    if not (options.fragments or item.measured.columns.source):
        if not 1 < fragments.count <= MOST_ROWS_TO_GROUP or fragments.is_far_out():
            return item
        parting = fragments.likeliest_parting()
        if not (fragments.far_out or (parting and parting.llr < 0)):
            return item
    options.reading().limits.check(
        "fragments", fragments.count, f"{item.id} has {fragments.count} fragments"
    )
    return fragments


def _split(file: _File, options: ApplyOptions) -> Iterator[_File]:
    """A file that lacks the column of ``--item`` is one item."""
    table = file.measured.table
    if not (name := options.item and table.find(options.item)):
        yield file
        return
    if name in file.measured.columns.features:
        raise InputError(f"`--item` {quoted(name)} is one of the model's features.", option="item")
    column = table.columns[name]
    if (blank := blank_rows(column, "item", known.MISSING, Reading(drop_missing=True))).any():
        cause = "the item is empty or NA."
        raise InputError(cause, "Fill it in.", column.where(int(blank.argmax())))
    for code, id in enumerate(column.coded.values.to_pylist()):
        yield _File(file.measured.take(np.flatnonzero(column.coded.codes == code)), id, id)


def _with_sources(measured: Measurements, frozen: MeasurementModel, role: str) -> Measurements:
    """Only a recovered item may have several ids in the column that told the validation's sources apart."""
    table, columns = measured.table, measured.columns
    source = table.find(frozen.comparer.preparation.columns.source or "")
    if not source or source in columns.features or len(ids := table.columns[source].counts) < 2:
        return measured
    if role == "recovered":
        return replace(measured, columns=replace(columns, source=source))
    cause = f"{table.file} must be one item, and {quoted(source)} holds {listed(ids, 4)}."
    cure = f'To weigh each, pass `--item "{source}"`. If they have one source, pass `--one-source`.'
    raise InputError(cause, cure, option="item")


def _doubts(item: MeasuredItem) -> Iterator[Notice]:
    """Ids that recur suggest several exhibits in one item."""
    table, columns = item.measured.table, item.measured.columns
    exhibits = [table.columns[columns.source]] if columns.source else exhibit_columns(table)
    for column in (
        c for c in exhibits if c.name != columns.sample and 1 < len(c.counts) < item.size
    ):
        yield warning(
            "several-exhibits",
            f"In {item.id}, {quoted(column.name)} holds {listed(column.counts, 4)}. All are weighed as one "
            "exhibit.",
            f'If they are separate exhibits, pass `--item "{column.name}"`.',
        )
