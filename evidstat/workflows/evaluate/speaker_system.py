"""``evaluate --asv``: the rates that the t-DCF needs, from the speaker system's own scores."""

from dataclasses import dataclass, replace

import numpy as np

from evidstat.core.errors import InputError, listed
from evidstat.frozen.sides import find_class
from evidstat.io.assembly import read_input
from evidstat.io.reader import trials_of
from evidstat.io.reading import Reading
from evidstat.io.vocabulary import is_attack, words
from evidstat.metrics.binary import Evaluation
from evidstat.metrics.steps import AsvRates
from evidstat.metrics.thresholds import empirical_eer
from evidstat.results.run import Run
from evidstat.workflows.options import EvaluateOptions

_CLASSES = ("target", "nontarget", "spoof")


@dataclass(frozen=True)
class SpeakerSystem:
    """Its rates at its EER threshold, and the SHA-256 of its file."""

    rates: AsvRates
    files: dict[str, str]

    @classmethod
    def read(cls, options: EvaluateOptions) -> "SpeakerSystem | None":
        if options.asv is None:
            return None
        reading = Reading(source=(), limits=options.reading().limits, encoding=options.encoding)
        try:
            given = read_input(options.asv, reading)
            columns = list(given.table)
            own = [c.name for c in columns if c.numeric and "asv" in words(c.name)]
            attacks = [c.name for c in columns if c.share(is_attack) == 1][:1]
            trials = trials_of(given, replace(reading, score=tuple(own), by=tuple(attacks)))
        except InputError as error:
            cure = "`--asv` takes a table of one score and a label: target, nontarget or spoof."
            raise InputError(error.marked_cause, cure, error.place, option="asv") from None
        names = [find_class(name, trials.classes) for name in _CLASSES]
        if None in names or len(trials.roles.scores) != 1:
            raise InputError(
                f"`--asv` needs one score and the classes {listed(_CLASSES)}. {given.table.file} has the "
                f"scores {listed(trials.roles.scores)} and the classes {listed(trials.classes)}.",
                "Give the speaker system's own file, or its rates as `--asv-rates`.",
                option="asv",
            )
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
            for (_, value), rows in trials.condition_rows(reading.limits).items()
            if is_spoof[rows].any()
        }
        shares = [
            np.mean(~accepted[is_target]),
            accepted[is_nontarget].mean(),
            accepted[is_spoof].mean(),
        ]
        return cls(
            replace(AsvRates.of(np.array(shares).tolist()), by_attack=by_attack), trials.files
        )

    def added_to(self, run: Run) -> Run:
        rates = self.rates
        line = (
            f"Speaker system, at its EER: it misses {rates.miss:.6f}, and accepts {rates.false_alarm:.6f} "
            f"of non-targets and {rates.spoof_acceptance:.6f} of spoofs"
        )
        return replace(run, files=run.files | self.files, design=(*run.design, line))
