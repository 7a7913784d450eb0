"""The two sides of the LRs of `apply`, and their words."""

from collections.abc import Iterator, Sequence

from evidstat.case.wording.about import About
from evidstat.case.wording.propositions import Wording, plain_propositions, propositions
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.groups import Group
from evidstat.core.notices import Notice, note, warning
from evidstat.frozen.model import FrozenModel
from evidstat.frozen.sides import Sides, campaign_weights
from evidstat.io.table import Table
from evidstat.io.vocabulary import normal
from evidstat.metrics.campaigns import Campaign, campaign_named
from evidstat.workflows.cases.ids import case_ids
from evidstat.workflows.options import ApplyOptions

NOT_INDEPENDENT = "They are not independent, so do not multiply their LRs."
_OF_ONE_CASE = "id", "exhibits", "request", "information", "discussion"
_FEW_UNITS = 20  # the fewest at which the intervals are known to cover as they should


def wording_of(frozen: FrozenModel, options: ApplyOptions) -> Wording | None:
    """The sides and their words. More than two classes give an LR only if an option asks for one."""
    sides_and_words = {
        "target": _named(options.target) is not None,
        "nontarget": _named(options.nontarget) is not None,
        "hp": options.hp is not None,
        "hd": options.hd is not None,
        "verbal_scale": options.verbal_scale,
        "about": options.about is not None,
    }
    for_an_lr = {
        **sides_and_words,
        "interval": options.interval,
        "report": options.report,
        "bundle": options.bundle,
        "despite": options.despite,
        "checked": options.checked,
        "combine": options.combine,
        "search": options.search,
        "preset": options.preset,
    }
    if frozen.ordered:
        cause = "{flag} is for an LR, which an ordinal model does not give."
        options.refuse_given(for_an_lr, cause, "Leave it out.")
    if (
        frozen.target_class() is None
    ):  # a reason also frees the columns by class, which need no sides
        del for_an_lr["despite"]
    if not (any(for_an_lr.values()) or frozen.two_classes):
        return None
    sides = sides_of(frozen, options)
    about = About.remembered(frozen).updated(options.words)
    hp, hd = options.hp, options.hd
    if (hp is None) != (hd is None):
        cause = "Give both propositions, `--hp` and `--hd`, or neither."
        raise InputError(cause, option="hd" if hp else "hp")
    plain = plain_propositions(about, sides, frozen.classes)
    if hp is None or hd is None:
        texts = propositions(about, sides, frozen.classes, frozen.target_class())
        is_remembered = bool(about.propositions and not options.words.propositions)
        return Wording(
            about,
            sides,
            texts,
            frozen.classes,
            is_remembered,
            plain if about.propositions else None,
        )
    if sides.assumed:
        cause = f"`--hp` could stand for either of {listed(frozen.classes)}."
        raise InputError(cause, "Say which with `--target`.", option="target")
    return Wording(about, sides, (hp, hd), frozen.classes, computed=plain)


def sides_of(frozen: FrozenModel, options: ApplyOptions) -> Sides:
    """As they are named, or else as the campaign weighs its classes."""
    target, nontarget = _named(options.target), _named(options.nontarget)
    usual = frozen.target_class()
    campaign = campaign_of(frozen, options)
    if nontarget is None and (target is None or frozen.sides(target).numerator.keys() == {usual}):
        return frozen.sides(target, campaign_weights(campaign, frozen.classes, usual))
    return frozen.sides(target, nontarget)


def campaign_of(frozen: FrozenModel, options: ApplyOptions) -> Campaign | None:
    return campaign_named(options.preset or frozen.reading.preset)


def _named(group: Group) -> Group:
    """A command line gives an option that was left out as an empty tuple."""
    return None if isinstance(group, tuple) and not group else group


def are_stated(options: ApplyOptions) -> bool:
    """Whether the propositions were given for this case."""
    return options.hp is not None or bool(options.words.propositions)


def remarks_on_words(
    frozen: FrozenModel,
    wording: Wording,
    options: ApplyOptions,
    is_whole: bool,
    tables: Sequence[Table],
) -> Iterator[Notice]:
    """Which way round the LR is, wherever that could be in doubt, and what its words rest on.

    A case `is_whole` if any of its LRs is more than one comparison on its own.
    """
    sides, about = wording.sides, wording.about
    saved = About.remembered(frozen)
    if options.hp is not None or about.propositions or sides.assumed or frozen.elub_log10 is None:
        rescaled = " The weights were scaled to sum to one." if sides.rescaled else ""
        yield note("lr-sides", f"The LRs weigh {sides}.{rescaled}")
    is_by_item = is_whole and frozen.takes == "measurements"
    if wording.remembered and not is_by_item:
        text = (
            "The propositions are those that the model remembers, and were not given for this case."
        )
        yield note(
            "propositions-remembered", text, "`--hp` and `--hd`, or `--about`, give its own."
        )
    elif options.is_reported and options.hp is None and not (about.propositions or is_by_item):
        text = "The report's propositions are worded from the labels alone."
        yield note(
            "propositions-assumed", text, "`--hp` and `--hd`, or `--about`, give the case's own."
        )
    if frozen.record is None:
        yield note(
            "not-validated",
            "This model was not validated by `evidstat calibrate`, so only its numbers of training "
            "rows bound its LRs.",
        )
    if saved.verbal_scale not in (About().verbal_scale, about.verbal_scale):
        yield note("scale-replaced", "The verbal scale is not the one that the model remembers.")
    yield from about.untranslated(*frozen.wording_tables, *(["whole_case"] if is_whole else []))
    if options.interval:
        yield from _interval_notices(frozen)
    if options.is_reported:
        yield from about.untranslated("report", "criteria", "warnings")
        _refuse_facts_of_several(about, tables)
        if stated := about.case.get("id"):
            yield from _about_case_id(stated, tables)


def _interval_notices(frozen: FrozenModel) -> Iterator[Notice]:
    if frozen.refits.units < _FEW_UNITS:
        yield warning(
            "few-sources",
            f"A class rests on only {frozen.refits.units} effective sources or trials, so the "
            "intervals may be too narrow.",
        )
    if frozen.record and not frozen.record.sources:
        yield warning(
            "sources-unknown",
            "The model's sources are unknown, so its refits resampled trials. If some share a person "
            "or an item, the intervals are too narrow.",
            "Calibrate again with `--source`.",
        )


def _refuse_facts_of_several(about: About, tables: Sequence[Table]) -> None:
    """One case's exhibits or discussion must never reach the report of another."""
    facts = [name for name in _OF_ONE_CASE if about.case.get(name)]
    for table in tables if facts else ():
        if len(ids := case_ids(table)) > 1:
            cases = listed(ids.values(), 3)
            cause = f"[case] gives the {listed(facts)} of one case, but {table.file} has {cases}."
            raise InputError(cause, "Choose that case's rows with `--where`.", option="where")


def _about_case_id(stated: str, tables: Sequence[Table]) -> Iterator[Notice]:
    """The [case] table goes on every report, so the input should be of that case."""
    for table in tables:
        if others := [id for plain, id in case_ids(table).items() if plain != normal(stated)]:
            text = f"The case's id is given as {quoted(stated)}, but {table.file} has {listed(others, 3)}."
            yield warning("case-id-differs", text, "Correct it, or choose the rows with `--where`.")
