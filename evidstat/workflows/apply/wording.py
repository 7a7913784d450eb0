"""The two sides of the LRs of `apply`, and their words."""

from collections.abc import Iterator, Mapping

import numpy as np

from evidstat.case.withholding import RaisedFlags
from evidstat.case.wording.about import About
from evidstat.case.wording.propositions import propositions
from evidstat.case.wording.statements import Weighed, Wording
from evidstat.core.arrays import LN10, FloatArray
from evidstat.core.errors import InputError, listed
from evidstat.core.groups import Group
from evidstat.core.notices import Notice, note, warning
from evidstat.frozen.model import FrozenModel
from evidstat.frozen.sides import Sides, campaign_weights
from evidstat.metrics.campaigns import Campaign, campaign_named
from evidstat.workflows.options import ApplyOptions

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
        "despite": options.despite,
        "checked": options.checked,
        "combine": options.combine,
        "search": options.search,
        "preset": options.preset,
    }
    if frozen.ordered:
        cause = "{flag} is for an LR, which an ordinal model does not give."
        options.refuse_given(for_an_lr, cause, "Leave it out.")
    asked = any(for_an_lr.values())
    if not (asked or frozen.two_classes):
        return None
    sides, about = sides_of(frozen, options), About.remembered(frozen).updated(options.words)
    hp, hd = options.hp, options.hd
    if (hp is None) != (hd is None):
        cause = "Give both propositions, --hp and --hd, or neither."
        raise InputError(cause, option="hd" if hp else "hp")
    if hp is None or hd is None:
        texts = propositions(about, sides, frozen.classes, frozen.target_class())
        is_remembered = bool(about.propositions and not options.words.propositions)
        return Wording(about, sides, texts, frozen.classes, is_remembered)
    if sides.assumed:
        cause = f"--hp could stand for either of {listed(frozen.classes)}."
        raise InputError(cause, "Say which with --target.", option="target")
    return Wording(about, sides, (hp, hd), frozen.classes)


def sides_of(frozen: FrozenModel, options: ApplyOptions) -> Sides:
    """As they are named, or else as the campaign weighs its classes."""
    target, nontarget = _named(options.target), _named(options.nontarget)
    usual, campaign = frozen.target_class(), campaign_of(frozen, options)
    if nontarget is None and (target is None or frozen.sides(target).numerator.keys() == {usual}):
        return frozen.sides(target, campaign_weights(campaign, frozen.classes, usual))
    return frozen.sides(target, nontarget)


def campaign_of(frozen: FrozenModel, options: ApplyOptions) -> Campaign | None:
    return campaign_named(options.preset or frozen.reading.preset)


def _named(group: Group) -> Group:
    """A command line gives an option that was left out as an empty tuple."""
    return None if isinstance(group, tuple) and not group else group


def wording_notices(
    frozen: FrozenModel, wording: Wording, options: ApplyOptions, is_whole: bool
) -> Iterator[Notice]:
    """Which way round the LR is, wherever that could be in doubt, and what its words rest on."""
    sides, about, saved = wording.sides, wording.about, About.remembered(frozen)
    if options.hp is not None or about.propositions or sides.assumed or frozen.elub_log10 is None:
        rescaled = " The weights were scaled to sum to one." if sides.rescaled else ""
        yield note("lr-sides", f"The LRs weigh {sides}.{rescaled}")
    is_by_item = is_whole and frozen.takes == "measurements"
    if wording.remembered and not is_by_item:
        text = (
            "The propositions are those that the model remembers, and were not given for this case."
        )
        yield note("propositions-remembered", text, "--hp and --hd, or --about, give its own.")
    elif (
        options.report is not None and options.hp is None and not (about.propositions or is_by_item)
    ):
        text = "The report's propositions are worded from the labels alone."
        yield note("propositions-assumed", text, "--hp and --hd, or --about, give the case's own.")
    if frozen.record is None:
        yield note(
            "not-validated",
            "This model was not validated by 'evidstat calibrate', so only its numbers of training "
            "rows bound its LRs.",
        )
    if saved.given.get("verbal_scale") and saved.verbal_scale != about.verbal_scale:
        yield note("scale-replaced", "The verbal scale is not the one that the model remembers.")
    yield from about.untranslated(*frozen.wording_tables, *(["whole_case"] if is_whole else []))
    if options.interval:
        yield from _interval_notices(frozen)
    if options.report is not None:
        yield from about.untranslated("report", "criteria", "warnings")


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
            "Calibrate again with --source.",
        )


def weighed_cases(
    flags: RaisedFlags, reasons: Mapping[str, str], with_interval: bool
) -> list[Weighed]:
    """Each case's LR with its flags."""
    cases, llr = flags.source, flags.source.llr
    ends: list[tuple[float, float] | None] = [None] * len(llr)
    if with_interval:  # skewed refits must not leave out the LR itself
        low, high = cases.interval().T
        ends = list(zip(log10s(np.minimum(low, llr)), log10s(np.maximum(high, llr)), strict=True))
    columns = log10s(llr), cases.at_least().tolist(), map(flags.of_case, range(len(llr))), ends
    return [Weighed(*case, reasons) for case in zip(*columns, strict=True)]


def log10s(llr: FloatArray) -> list:
    """Rounded, so that an LR at a bound has exactly the bound's value."""
    log10 = llr / LN10
    return (np.where(np.abs(log10) < 1e3, log10.clip(-1e3, 1e3).round(12), log10) + 0.0).tolist()
