"""``evaluate --asv``: the rates that the t-DCF needs, from the speaker system's own scores."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from evidstat.core.errors import InputError, listed
from evidstat.core.notices import Notice, note, warning
from evidstat.frozen.sides import find_class
from evidstat.io.assembly import read_input
from evidstat.io.reader import trials_of
from evidstat.io.reading import Clause, Reading
from evidstat.io.table import Table
from evidstat.io.trials import Trials
from evidstat.io.vocabulary import SUBSET, is_attack, is_made_up, named, words
from evidstat.metrics.binary import Evaluation
from evidstat.metrics.steps import AsvRates
from evidstat.metrics.thresholds import empirical_eer
from evidstat.results.run import Run
from evidstat.workflows.options import EvaluateOptions

_CLASSES = ("target", "nontarget", "spoof")


@dataclass(frozen=True)
class SpeakerSystem:
    """Its rates at its EER threshold, the SHA-256 of its files, and what must be said of its trials."""

    rates: AsvRates
    files: dict[str, str]
    notices: tuple[Notice, ...]

    @classmethod
    def read(cls, options: EvaluateOptions) -> "SpeakerSystem | None":
        if options.asv is None:
            options.refuse_given(
                {"asv_key": options.asv_key is not None}, "{flag} needs `--asv`.", ""
            )
            return None
        main = options.reading()
        reading = Reading(
            key=options.asv_key, source=(), limits=main.limits, encoding=main.encoding
        )
        try:
            given = read_input(options.asv, reading)
            columns = list(given.table)
            own = [c.name for c in columns if c.numeric and "asv" in words(c.name)]
            attacks = [c.name for c in columns if c.share(is_attack) == 1][:1]
            clauses = {clause: _column_for(clause, given.table) for clause in main.where}
            by = tuple(dict.fromkeys(filter(None, [*attacks, *clauses.values()])))
            trials = trials_of(given, replace(reading, score=tuple(own), by=by))
        except InputError as error:
            cure = "`--asv` takes a table of one score and a label: target, nontarget or spoof."
            cure += " If the labels are in a file of their own, give that as `--asv-key`."
            raise InputError(error.marked_cause, cure, error.place, option="asv") from None
        names = [find_class(name, trials.classes) for name in _CLASSES]
        if None in names or len(trials.roles.scores) != 1:
            raise InputError(
                f"`--asv` needs one score and the classes {listed(_CLASSES)}. {given.table.file} has the "
                f"scores {listed(trials.roles.scores)} and the classes {listed(trials.classes)}.",
                "Give its labels with `--asv-key`, or its rates as `--asv-rates`.",
                option="asv",
            )
        trials = _selected(trials, clauses, reading)
        scores = trials.scores[:, 0]
        is_target, is_nontarget, is_spoof = (
            trials.codes == trials.classes.index(name) for name in names
        )
        eer, threshold = empirical_eer(Evaluation(scores[is_target], scores[is_nontarget]))
        if eer > 0.5:
            cause = f"The scores of `--asv` do not rise with the targets: their EER is {eer:.0%}."
            raise InputError(cause, "If they are distances, negate them.", option="asv")
        # ASVspoof's code takes the highest score that the EER rejects as its threshold, and then accepts it.
        rejected = scores[(is_target | is_nontarget) & (scores < threshold)]
        accepted = scores >= (rejected.max() if len(rejected) else threshold)
        by_attack = {
            value: float(accepted[rows][is_spoof[rows]].mean())
            for (column, value), rows in trials.condition_rows(reading.limits).items()
            if column in attacks and is_spoof[rows].any()
        }
        shares = [
            np.mean(~accepted[is_target]),
            accepted[is_nontarget].mean(),
            accepted[is_spoof].mean(),
        ]
        rates = replace(AsvRates.of(np.array(shares).tolist()), by_attack=by_attack)
        return cls(rates, trials.files, tuple(_about_selection(given.table, trials, clauses)))

    @property
    def departures(self) -> list[str]:
        is_in_doubt = any(notice.level == "warning" for notice in self.notices)
        return ["the speaker scores may be of other trials"] if is_in_doubt else []

    def added_to(self, run: Run) -> Run:
        rates = self.rates
        line = (
            f"Speaker system, at its EER: it misses {rates.miss:.6f}, and accepts {rates.false_alarm:.6f} "
            f"of non-targets and {rates.spoof_acceptance:.6f} of spoofs"
        )
        design, notices = (*run.design, line), (*run.notices, *self.notices)
        return replace(run, files=run.files | self.files, design=design, notices=notices)


def _column_for(clause: Clause, table: Table) -> str | None:
    """The column that a clause about the countermeasure's trials means here: by heading, or by its values."""
    heading = clause.column.removeprefix("key.")
    if not is_made_up(heading) and (name := table.find(heading)):
        return name
    holding = [c.name for c in table if not c.numeric and c.counts.keys() & set(clause.values)]
    return holding[0] if len(holding) == 1 else None


def _selected(trials: Trials, clauses: Mapping[Clause, str | None], reading: Reading) -> Trials:
    """A class that a clause would empty stays whole, as the targets do when one attack is chosen."""
    conditions, kept = trials.condition_rows(reading.limits), np.ones(len(trials.codes), dtype=bool)
    for clause, column in clauses.items():
        meets = np.full(len(kept), clause.negated)
        for value in clause.values:
            meets[conditions.get((column or "", value), [])] = not clause.negated
        kept &= meets | ~np.isin(trials.codes, trials.codes[kept & meets])
    return trials.take(np.flatnonzero(kept))


def _about_selection(
    table: Table, trials: Trials, clauses: Mapping[Clause, str | None]
) -> Iterator[Notice]:
    if (count := len(trials.codes)) < len(table):
        text = (
            f"`--where` also keeps {count:,} of the {len(table):,} speaker scores of {table.file}."
        )
        yield note("asv-selected", text)
    for clause in (clause for clause, column in clauses.items() if column is None):
        yield warning(
            "asv-not-selected",
            f"No one column of {table.file} tells which speaker scores have {clause}, so all of them count.",
            "If they are not all of those trials, give their key with `--asv-key`.",
        )
    for column in (column for column in table if column.name not in clauses.values()):
        if len(column.counts) > 1 and all(named(SUBSET, value) for value in column.counts):
            text = (
                f"The speaker scores of {table.file} are of several subsets, and all of them count."
            )
            yield warning("asv-not-selected", text, "Choose one with `--where`.")
