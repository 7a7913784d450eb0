"""The LR and the words for each question of `apply`, and for "one of" several candidates or controls."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evidstat.case.pairs import ItemPair
from evidstat.case.sums import chance_hits, ranks
from evidstat.case.withholding import RaisedFlags
from evidstat.case.wording.questions import WholeCaseWording
from evidstat.case.wording.statements import Weighed, Wording
from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.errors import InputError, listed
from evidstat.core.notices import Notice, note
from evidstat.workflows.apply.questions import Questions
from evidstat.workflows.apply.wording import weighed_cases
from evidstat.workflows.options import ApplyOptions


@dataclass(frozen=True)
class Results:
    """Some LRs, each with its flags and its own propositions."""

    flags: RaisedFlags
    weighed: Sequence[Weighed]
    wordings: Sequence[Wording]

    def statements(self) -> list[str]:
        return [words.statement(lr) for words, lr in zip(self.wordings, self.weighed, strict=True)]


@dataclass(frozen=True)
class Answers:
    """A result for each of the `rows`, and an `overall` one for each mean across them.

    In a search, each row also has its rank and the hits that chance would give.
    """

    questions: Questions
    words: WholeCaseWording
    comparisons: RaisedFlags
    rows: Results
    overall: Results | None
    ranks: IntArray | None = None
    chance_hits: FloatArray | None = None

    @classmethod
    def of(
        cls,
        questions: Questions,
        flags: RaisedFlags,
        wording: Wording,
        options: ApplyOptions,
        reasons: Mapping[str, str],
    ) -> "Answers":
        _refuse_unfit(questions, flags, wording, options)

        def results(flags: RaisedFlags) -> Results:
            return Results(
                flags, weighed_cases(flags, reasons, options.interval), [wording] * len(flags)
            )

        rows = results(flags.averaged(questions.within) if questions.within else flags)
        overall = results(rows.flags.averaged(questions.across)) if questions.across else None
        is_stated = options.hp is not None or bool(options.words.propositions)
        pairs = questions.given.pairs
        counts = (len({pair.items[side] for pair in pairs}) for side in (0, 1))
        plain = cls(questions, WholeCaseWording(wording, is_stated, *counts), flags, rows, overall)
        return plain._of_items() if pairs else plain._of_scores()

    @property
    def is_whole(self) -> bool:
        """Whether any LR is more than one comparison on its own."""
        questions = self.questions
        return bool(questions.within or questions.across or questions.given.pairs[1:])

    def notices(self) -> Iterator[Notice]:
        questions, words = self.questions, self.words
        if questions.given.pairs:
            yield from self.rows.flags.notices(questions.described)
        else:
            yield from self.comparisons.notices(questions.given.described)
            yield from self.rows.flags.of_the_means().notices(questions.described)
        if self.overall:
            yield from self.overall.flags.of_the_means().notices(questions.searches_described)
        yield from questions.notices()
        if questions.given.pairs and words.stated and not words.serves_each_pair:
            yield note(
                "propositions-by-pair",
                "The propositions that were given cannot serve every pair of items, so each result is "
                "worded from its items' names.",
                "Write {control} and {recovered} in them, where those names belong.",
            )
        if self.ranks is not None and words.stated:
            text = "The propositions that were given cannot serve every candidate, so none is worded by them."
            yield note("propositions-by-candidate", text)

    def _of_items(self) -> "Answers":
        pairs, words, across = self.questions.given.pairs, self.words, self.questions.across

        def worded(results: Results, behind: Sequence[Sequence[ItemPair]]) -> Results:
            weighed = [
                replace(
                    lr,
                    basis=[*words.basis_of_pairs(some), *words.grouping(some[0])],
                    names={flag: flag.names_in(some) for flag in lr.flags},
                )
                for lr, some in zip(results.weighed, behind, strict=True)
            ]
            return Results(results.flags, weighed, list(map(words.of_pairs, behind)))

        rows, overall = worded(self.rows, [[pair] for pair in pairs]), self.overall
        if overall and across:
            overall = worded(overall, [[pairs[row] for row in part] for part in across.parts])
        return replace(self, rows=rows, overall=overall)

    def _of_scores(self) -> "Answers":
        words, rows, within = self.words, self.rows, self.questions.within
        if within:
            weighed = [
                replace(lr, basis=[words.say("basis_combined", count=count)] if count > 1 else [])
                for lr, count in zip(rows.weighed, np.bincount(within.mean).tolist(), strict=True)
            ]
            rows = replace(rows, weighed=weighed)
        if not (self.overall and (search := self.overall.flags.means)):
            return replace(self, rows=rows)
        rank = ranks(search, np.array([bool(lr.withholding) for lr in rows.weighed]))
        hits, sizes = chance_hits(search), np.bincount(search.averaging.mean)
        facts = zip(
            rows.weighed, rank.tolist(), sizes[search.averaging.mean].tolist(), hits, strict=True
        )
        weighed = [
            replace(
                lr, standing=words.standing(place, count, expected if lr.log10_lr > 0 else None)
            )
            for lr, place, count, expected in facts
        ]
        means = [replace(lr, basis=[words.say("basis_candidates")]) for lr in self.overall.weighed]
        overall = Results(self.overall.flags, means, list(map(words.of_search, sizes.tolist())))
        rows = Results(rows.flags, weighed, [words.of_candidate()] * len(weighed))
        return replace(self, rows=rows, overall=overall, ranks=rank, chance_hits=hits)


def _refuse_unfit(
    questions: Questions, flags: RaisedFlags, wording: Wording, options: ApplyOptions
) -> None:
    """A mean of LRs is the LR for "one of them" only if each LR is for being the source."""
    model, sides, pairs = flags.cases.model, wording.sides, questions.given.pairs
    if questions.across or (pairs and (questions.within or pairs[1:])):
        target = model.target_class()
        if sides.assumed:
            cause = f"Either of {listed(model.classes)} could mean that a candidate is the source."
            raise InputError(cause, "Say which with --target.", option="target")
        if target is not None and target not in sides.numerator:
            cause = f"Among several candidates or items, the LR must be for {listed([target])}."
            raise InputError(cause, "Leave out --target and --nontarget.", option="target")
    if options.prior is not None and questions.across:
        cause = "--prior is for one comparison, and would ignore the other candidates or controls."
        raise InputError(cause, "Leave it out.", option="prior")
    if options.prior is not None and questions.within and not model.two_classes:
        cause = "--combine gives an LR of two sides, and no posterior of more classes."
        raise InputError(cause, "Leave out --prior.", option="prior")
