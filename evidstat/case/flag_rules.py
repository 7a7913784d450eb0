"""What may have to be said beside a case's LR, or in its place.

To add a flag, give it an entry in `FLAGS` or, if it is about a mean of comparisons, in `MEAN_FLAGS`.
That puts it in the statement, the case report and the notices of `apply`, and among the sentences that
``--about`` can reword.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Literal, Protocol, TypeVar

import numpy as np

from evidstat.core.arrays import BoolArray
from evidstat.core.errors import listed, quoted

if TYPE_CHECKING:  # it loads scikit-learn, and every command needs the sentences
    from evidstat.case.comparison_lrs import Comparisons
    from evidstat.case.mean_lrs import Means
    from evidstat.case.pairs import ItemPair

# How many times the grounds for a warning it takes to withhold. docs/statistics.md has their rates.
_FAR_SCORES = 2.0
_OTHER_CLASS = 20.0
_MOST_DETAILS = 4


class Consequence(Enum):
    """What a flag brings, beside its sentence in the statement."""

    NONE = auto()
    NOTE = auto()
    WARN = auto()
    WITHHOLD = auto()


NONE, NOTE, WARN, WITHHOLD = Consequence
Subject = TypeVar("Subject")
Shown = Callable[[str], str]


class Words(Protocol):
    """What a flag needs of `About`, which itself takes the flags' sentences from here."""

    def say(self, table: str, key: str, /, **values: object) -> str: ...
    def name(self, name: object) -> str: ...
    def few(self, names: Sequence[str], joint: str = ..., most: int = ...) -> str: ...
    def figure(self, value: float, digits: int = ...) -> str: ...


@dataclass(frozen=True)
class Flag(Generic[Subject]):
    """One thing that can be true of a case.

    Attributes
    ----------
    code : What its notice, `withheld` and ``--despite`` call it. Flags of one kind share a code, and one
        that withholds then silences the milder ones.
    sentence, remedy : What a statement says, in English; and what to do, if the LR is withheld.
    table, key : Where ``--about`` has the sentence.
    names : What a pair of items adds to the sentence's ``{names}``.
    details : Or else, all that a pair fills in. The sentence is then said once for each.
    column : The column of `apply` that it makes true.
    tells_the_lr : Whether it says something of the LR's value, and so is not raised where that is withheld.
    summary, advice : What a terminal is told of the flagged ``{rows}``, if not the sentence; and what to do.
    """

    code: str
    test: Callable[[Subject], BoolArray | np.bool_ | bool]
    sentence: str
    consequence: Consequence
    remedy: str = ""
    table: Literal["statement", "measurements", "whole_case"] = "statement"
    key: str = ""
    column: Literal["bounded", "out_of_range"] | None = "out_of_range"
    summary: str = ""
    advice: "str | Callable[[Comparisons], str]" = ""
    names: "Callable[[ItemPair], Sequence[str]] | None" = None
    details: "Callable[[ItemPair, Words, Shown], Iterable[Mapping[str, str]]] | None" = None
    tells_the_lr: bool = False

    @property
    def wording_key(self) -> str:
        return self.key or self.code.replace("-", "_")

    def said_of(self, pairs: "Sequence[ItemPair]", about: Words, shown: Shown = str) -> str:
        """Its sentence in the laboratory's words. Names from the user's files are `shown` so."""
        say = partial(about.say, self.table, self.wording_key)
        if self.details:
            sentences = (
                say(**values) for pair in pairs for values in self.details(pair, about, shown)
            )
            return about.few(list(dict.fromkeys(sentences)), " ", _MOST_DETAILS)
        names = [shown(name) for pair in pairs for name in self.names(pair)] if self.names else []
        return say(names=about.few(list(dict.fromkeys(names))))

    @property
    def withholds(self) -> bool:
        return self.consequence is WITHHOLD


# A score or an LR was held at a limit. One notice covers all such flags.
_limit_flag: "partial[Flag[Comparisons]]" = partial(
    Flag,
    "bounded",
    consequence=NOTE,
    column="bounded",
    tells_the_lr=True,
    summary="Bounded, at the limit that the validation supports: {rows}.",
    advice="`--unbounded` lifts the bounds, and so does `--submit`.",
)
_measured_flag: "partial[Flag[Comparisons]]" = partial(Flag, table="measurements")
# A warning that marks no column.
_caution: partial[Flag[Any]] = partial(Flag, consequence=WARN, column=None)
_whole_case_caution = partial(_caution, table="whole_case")
_OTHER_MODEL = "The case needs a model that was validated on material like its own."
_EACH_PART = (
    "If an item holds material from several sources, each part must be compared on its own."
)
_ONE_FEATURE = (
    "The items agree in every feature but {feature}, which is {second} in {item} and {first} in {control} "
    "({gap})."
)
_ONE_SOURCE = "`--one-source` says that each item is known to have one source."


def _known_levels(rows: "Comparisons") -> str:
    conditions = zip(rows.model.conditions_met, rows.levels, strict=True)
    new = (condition for condition, levels in conditions if (levels < -1).any())
    return " ".join(
        f"In {quoted(c.column)} it had {listed([x.name for x in c.levels], 12)}." for c in new
    )


def _odd_features(
    index: int, pair: "ItemPair", about: Words, shown: Shown
) -> Iterator[Mapping[str, str]]:
    if (item := pair.items[index]).is_far_out():
        features = [shown(about.name(name)) for name in item.odd_features()]
        yield {"item": shown(item.name), "features": about.few(features)}


def _deciding_feature(pair: "ItemPair", about: Words, shown: Shown) -> Iterator[Mapping[str, str]]:
    """Values with no transform may be logs, so their difference is given too."""
    if feature := pair.deciding_feature:
        first, second = feature.values
        gaps = {"ratio": feature.ratio}
        if not pair.model.comparer.preparation.transform:
            gaps["difference"] = second - first
        texts = [
            about.say("measurements", key, value=about.figure(x, 3)) for key, x in gaps.items() if x
        ]
        yield {
            "feature": shown(about.name(feature.name)),
            "item": shown(
                pair.recovered.name + (f" ({feature.part.name})" if pair.fragments else "")
            ),
            "control": shown(pair.control.name),
            "first": about.figure(first, 4),
            "second": about.figure(second, 4),
            "gap": "; ".join(texts),
        }


def _item_flags(index: int, name: str, if_mixed: str) -> "Iterator[Flag[Comparisons]]":
    yield _measured_flag(
        f"{name}-unlike",
        lambda rows: rows.of_items(index, lambda item: item.is_unlike()),
        f"The {name} item is unlike most of the sources on which the model was validated.",
        WARN,
        advice="Check its units and its columns.",
    )
    yield _measured_flag(
        f"{name}-unlike",
        lambda rows: rows.of_items(index, lambda item: item.is_far_out()),
        f"The {name} item is unlike any source on which the model was validated.",
        WITHHOLD,
        "The measurements must be in the units of the validation, and of the same kind of material.",
        key=f"{name}_far",
    )
    yield _measured_flag(
        f"{name}-features",
        lambda rows: rows.of_items(index, lambda item: item.is_far_out()),
        "In {item}, what is unlike the validation's values is: {features}.",
        WARN,
        details=partial(_odd_features, index),
    )
    yield _measured_flag(
        f"{name}-scattered",
        lambda rows: rows.of_items(index, lambda item: item.is_scattered()),
        f"The replicates of the {name} item are more scattered than is usual for one source.",
        WARN,
        advice=if_mixed,
    )
    yield _measured_flag(
        f"{name}-scattered",
        lambda rows: rows.of_items(index, lambda item: any(p.llr < 0 for p in item.partings)),
        f"The measurements of the {name} item fall into groups that may have different sources: {{names}}.",
        WARN,
        key=f"{name}_groups_maybe",
        column=None,
        advice=if_mixed,
        names=lambda pair: list(map(str, pair.items[index].partings)),
    )
    yield _measured_flag(
        f"{name}-scattered",
        lambda rows: rows.of_items(index, lambda item: item.clear_partings),
        f"The measurements of the {name} item fall into groups that seem to have different sources: "
        "{names}.",
        WITHHOLD,
        _EACH_PART,
        key=f"{name}_groups",
        advice=f"{if_mixed} {_ONE_SOURCE}",
        names=lambda pair: list(map(str, pair.items[index].clear_partings)),
    )
    yield _measured_flag(
        f"{name}-scattered",
        lambda rows: rows.of_items(index, lambda item: item.is_too_scattered()),
        f"The replicates of the {name} item are far more scattered than those of one source are.",
        WITHHOLD,
        _EACH_PART,
        key=f"{name}_mixed",
        advice=f"{if_mixed} {_ONE_SOURCE}",
    )
    yield _measured_flag(
        f"{name}-copies",
        lambda rows: rows.of_items(index, lambda item: item.has_made_up_rows()),
        f"A measurement of the {name} item is a copy or the mean of others, so it is no replicate.",
        WARN,
    )


FAILED: "Flag[Comparisons]" = Flag(
    "comparison-failed",
    lambda rows: rows.failed,
    "The comparison failed, and gave no result to weigh.",
    WITHHOLD,
    "It must be made again.",
    column=None,
    summary="A failed comparison: {rows}.",
)

UNSEEN: "Flag[Comparisons]" = Flag(
    "category-unseen",
    lambda rows: rows.unseen(),
    "The result of the comparison is of a kind that never occurred in the validation.",
    WITHHOLD,
    "It must be given in the validation's terms, or the model validated on such results.",
    summary="With a category that the validation never had: {rows}.",
    advice="`evidstat inspect` shows the model's categories.",
)
# Such a case has no LR at all, so no other flag holds of it, and these cannot be overruled.
WITHOUT_LR = (FAILED, UNSEEN)

FLAGS: "list[Flag[Comparisons]]" = [
    *WITHOUT_LR,
    _limit_flag(
        lambda rows: rows.issued.limited & bool(rows.sides and not rows.sides.grouped),
        "The method itself gives a stronger value, but its validation cannot support more than this.",
        key="bounded",
    ),
    _limit_flag(
        lambda rows: rows.issued.limited & bool(rows.sides and rows.sides.grouped),
        "The LR of every two possibilities is held within the limits that the validation data can "
        "support.",
        key="bounded_by_class",
    ),
    Flag(
        "unbounded",
        lambda rows: rows.unsupported(),
        "The value is not held within the limits that the validation data can support.",
        NONE,
        column=None,
        tells_the_lr=True,
    ),
    Flag(
        "out-of-range",
        lambda rows: rows.unlike_training(),
        "The result of the comparison lies outside the range on which the model was validated.",
        NOTE,
        summary="Outside the training range: {rows}. The validation says nothing of such values.",
    ),
    Flag(
        "out-of-range",
        lambda rows: not rows.pairs and rows.far_from_training(_FAR_SCORES),
        "The result of the comparison lies far outside the range on which the model was validated.",
        WITHHOLD,
        "It must be obtained in the same way, and in the same units, as the validation's results.",
        key="far_out_of_range",
        summary="Outside the training range by far: {rows}.",
    ),
    _limit_flag(
        lambda rows: rows.moved,
        "The nearest result within the validated range was used in place of the case's own.",
        key="moved",
    ),
    Flag(
        "map-turns",
        lambda rows: rows.on_a_turn(),
        "The model's LR turns round at this result, and moves in the wrong direction there.",
        WITHHOLD,
        "The case needs a model whose LR can only rise or only fall.",
        key="turn",
        summary="Where the model's LR turns round: {rows}.",
    ),
    Flag(
        "out-of-scope",
        lambda rows: rows.outside_scope,
        "The case lies outside the scope for which the model was validated.",
        WITHHOLD,
        _OTHER_MODEL,
        summary="Outside the model's scope: {rows}.",
        advice="`evidstat inspect` shows the scope.",
    ),
    Flag(
        "scope-unchecked",
        lambda rows: rows.scope_unknown & ~rows.outside_scope,
        "The case's data do not show whether it lies within the scope for which the model was "
        "validated, so that could not be checked.",
        NOTE,
        column=None,
        summary="With no value to check the model's scope by: {rows}.",
        advice="`evidstat inspect` shows the columns of the scope.",
    ),
    Flag(
        "condition-unseen",
        lambda rows: rows.pooled(),
        "The validation did not cover the conditions of this case, and the model has no calibration "
        "for them.",
        WITHHOLD,
        _OTHER_MODEL,
        key="pooled",
        summary="In a condition that the model has not seen, so given its pooled fit: {rows}.",
    ),
    _caution(
        "level-unseen",
        lambda rows: rows.in_a_new_level(is_grave=False),
        "The case is in a condition that the validation did not have, so the model is untried there.",
        summary="In a condition that the validation did not have: {rows}.",
        advice=_known_levels,
    ),
    Flag(
        "level-unseen",
        lambda rows: rows.in_a_new_level(is_grave=True),
        "The case is in a condition that the validation did not have, and the LRs differed between those "
        "that it had.",
        WITHHOLD,
        _OTHER_MODEL,
        key="level_unseen_matters",
        summary="In a condition that the validation did not have, though its own differed: {rows}.",
        advice=_known_levels,
    ),
    Flag(
        "condition-out-of-range",
        lambda rows: rows.odd_covariate() & ~rows.outside_scope,
        "A condition lies outside the range on which the model was validated.",
        NOTE,
        summary="With a condition beyond its training range: {rows}. The nearest value within it was "
        "used.",
    ),
    _caution(
        "other-class",
        lambda rows: rows.better_explained(2),
        "A possibility that is in neither proposition explains the evidence somewhat better than both.",
        summary="Somewhat better explained by a class in neither proposition: {rows}.",
    ),
    Flag(
        "other-class",
        lambda rows: rows.better_explained(_OTHER_CLASS),
        "A possibility that is in neither proposition explains the evidence far better than both.",
        WITHHOLD,
        "It must be included in a proposition, unless it can be ruled out on other grounds.",
        key="other_class_far",
        column=None,
        summary="Far better explained by a class in neither proposition: {rows}.",
        advice="`--nontarget` can add it to the denominator.",
    ),
    _caution(
        "band-overstated",
        lambda rows: rows.in_overstated_band(),
        "In the validation, LRs of this strength were found to overstate the evidence.",
        summary="Of a strength that the validation found to overstate the evidence: {rows}.",
        advice="The case report gives what they were observed to be worth.",
        tells_the_lr=True,
    ),
    Flag(
        "model-drifted",
        lambda rows: rows.check_verdict == "drifted",
        "A later check found that the model no longer performs as it did in its validation.",
        WITHHOLD,
        "The model must be validated again before it is used.",
        column=None,
    ),
    Flag(
        "model-drifted",
        lambda rows: rows.check_verdict == "same data drifted",
        "A later check found a drift in another model that was made from the same data.",
        WITHHOLD,
        "This model must be checked on new comparisons before it is used.",
        key="same_data_drifted",
        column=None,
    ),
    Flag(
        "check-unreadable",
        lambda rows: rows.check_verdict == "check unreadable",
        "A later check of the model can no longer be read, and may have found a drift.",
        WITHHOLD,
        "That check must be restored, or withdrawn and made again.",
        column=None,
    ),
    _caution(
        "check-failed",
        lambda rows: bool(rows.later_check and not rows.later_check.passed),
        "In a later check, the model failed a criterion that the laboratory had set.",
    ),
    _caution(
        "split-number",
        lambda rows: rows.split_number,
        "The result may have been cut short at a decimal comma, since digits follow it in the next entry.",
        summary="A whole score is followed by digits, as if split at a decimal comma: {rows}.",
        advice="If so, write it with a point.",
    ),
    *_item_flags(0, "control", "`--item` weighs the parts of a control as separate controls."),
    *_item_flags(
        1,
        "recovered",
        "`--fragments` weighs fragments that have ids of their own as of any sources.",
    ),
    _measured_flag(
        "unusual-replicates",
        lambda rows: rows.of_pairs(lambda pair: pair.has_unusual_sizes()),
        "The numbers of replicates are unlike those of the validation.",
        WARN,
        advice=lambda rows: (
            f"It had {rows.pairs[0].model.comparer.usual_replicates_in_words()}. "
            "`evidstat compare --replicates` validates others."
        ),
    ),
    _measured_flag(
        "shared-rows",
        lambda rows: rows.of_pairs(lambda pair: pair.shares_rows()),
        "The two items have a measurement in common, so they were not measured independently.",
        WARN,
    ),
    _measured_flag(
        "shared-rows",
        lambda rows: rows.of_pairs(lambda pair: pair.shares_rows(every_row=True)),
        "An item or a fragment has no measurement of its own, so the two sides were not measured "
        "independently.",
        WITHHOLD,
        "Each item must be given with its own measurements.",
        key="same_rows",
    ),
    _caution(
        "cases-differ",
        lambda rows: rows.of_pairs(lambda pair: pair.is_of_two_cases()),
        "The measurements are recorded under different cases.",
        table="measurements",
        advice="Check that these are the right files.",
    ),
    _measured_flag(
        "non-detects",
        lambda rows: rows.of_pairs(lambda pair: pair.shares_new_non_detects()),
        "Both items have a non-detect in a feature that the validation always detected, so they may seem "
        "to agree in it better than they do.",
        WARN,
        key="non_detects_shared",
    ),
    _measured_flag(
        "non-detects",
        lambda rows: rows.of_pairs(lambda pair: pair.hangs_on_non_detects()),
        "The items seem to differ only because of the value that is taken for a non-detect. Another "
        "value below the detection limit would support one source.",
        WITHHOLD,
        "That feature must be measured with a lower limit, or the model validated without it.",
        key="non_detects_decide",
    ),
    _caution(
        "one-feature",
        lambda rows: rows.of_pairs(lambda pair: pair.deciding_feature),
        f"{_ONE_FEATURE} The support for different sources rests on that feature alone.",
        table="measurements",
        advice="Check its values and its unit.",
        details=_deciding_feature,
    ),
    _measured_flag(
        "one-feature",
        lambda rows: rows.of_pairs(lambda pair: pair.hangs_on_a_likely_slip()),
        f"{_ONE_FEATURE} Different sources seldom differ in that way, but a wrong unit or a slip does.",
        WITHHOLD,
        "That feature's values and unit must be checked.",
        key="one_feature_rare",
        details=_deciding_feature,
    ),
    Flag(
        "fragments-unlike",
        lambda rows: rows.of_pairs(lambda pair: pair.foreign),
        "A fragment that is unlike any source of the validation is unlike the control too, and counts as "
        "not matching. That holds for: {names}.",
        WARN,
        table="whole_case",
        key="fragments_foreign",
        names=lambda pair: [fragment.name for fragment in pair.foreign],
    ),
    _whole_case_caution(
        "fragments-unvalidated",
        lambda rows: rows.of_pairs(lambda pair: pair.fragments and not pair.model.mixed_cases),
        "The validation compared items of one source each, and had no cases with fragments of several.",
        advice="`evidstat compare` validates such cases, so run it again.",
    ),
    _whole_case_caution(
        "fragments-unvalidated",
        lambda rows: rows.of_pairs(lambda pair: pair.has_more_fragments_than_validated()),
        "The recovered item has more fragments than any case of the validation had.",
        key="fragments_many",
    ),
    _whole_case_caution(
        "controls-alike",
        lambda rows: rows.of_pairs(lambda pair: pair.alike),
        "These controls cannot be told apart from another by their measurements: {names}. The evidence "
        "says little on which of them is the source.",
        names=lambda pair: [pair.control.name, *pair.alike] if pair.alike else [],
    ),
]

MEAN_FLAGS: "list[Flag[Means]]" = [
    Flag(
        "bounded",
        lambda means: means.limited(),
        "The value was limited to what the validation data can support.",
        NONE,
        table="whole_case",
        key="bounded_mean",
        column="bounded",
        tells_the_lr=True,
    ),
    Flag(
        "validation-too-small",
        lambda means: means.undecided(),
        "The validation is too small for so many comparisons. Their mean points one way within its limits "
        "and the other way without them, so the LR is stated as 1.",
        WARN,
        table="whole_case",
        column="bounded",
        advice="A validation on more sources has wider limits.",
        tells_the_lr=True,
    ),
    _whole_case_caution(
        "comparisons-disagree",
        lambda means: means.disagree(),
        "The comparisons that were combined point clearly both ways, so those of one side may not all "
        "have one source.",
        advice="Check that `--combine` joins only comparisons of the same two sources.",
    ),
    _whole_case_caution(
        "sources-differ",
        lambda means: means.joins_sources(),
        "The comparisons that were combined are recorded under different persons or items.",
        advice="To keep those apart, pass their column to `--combine` too.",
    ),
    _whole_case_caution(
        "candidate-repeated",
        lambda means: means.repeats_a_candidate(),
        "A candidate has several comparisons, and each was counted as another candidate.",
        advice="To give each one LR, pass the column of candidates to `--combine`.",
    ),
    _whole_case_caution(
        "tries-left-out",
        lambda means: means.comparisons.lacks_rows,
        "Entries with a missing value were left out of the case's data. The LR does not allow for them, "
        "and may be too high.",
        advice="Fill them in, and leave out `--drop-missing`.",
    ),
]


def every_flag() -> list[Flag[Any]]:
    return [*FLAGS, *MEAN_FLAGS]
