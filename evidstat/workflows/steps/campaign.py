"""What must be said of a ``--preset``: what it did, and where its figures are not the official ones."""

from collections.abc import Iterator, Mapping

from evidstat.core.errors import listed, quoted
from evidstat.core.notices import Notice, note
from evidstat.frozen.sides import Sides
from evidstat.io.roles import Roles
from evidstat.metrics.thresholds import eer_of_split_ties
from evidstat.validation.assessment import Assessment
from evidstat.validation.setting import Setting

_LEAST_GAP = 5e-5  # that four decimals would show


def campaign_lines(setting: Setting, sides: Sides | None) -> list[str]:
    if (campaign := setting.campaign) is None:
        return []
    weighed = f"; {sides}" if sides and campaign.weights else ""
    return [f"Preset: {campaign.name} ({campaign.title}){weighed}"]


def campaign_notices(setting: Setting, roles: Roles) -> Iterator[Notice]:
    campaign = setting.campaign
    if campaign and campaign.partitions and set(roles.equalise) != set(campaign.partitions):
        these = f"equalised by {listed(roles.equalise)}" if roles.equalise else "pooled"
        yield note(
            "other-partitions" if roles.equalise else "not-equalised",
            f"These trials are {these}, but the official figure of {campaign.name} is equalised by "
            f"{listed(campaign.partitions)}.",
            ""
            if roles.equalise
            else "Give a key with those columns, or name yours with `--equalise`.",
        )
    if not campaign and setting.asv_rates and roles.layout == "asvspoof2019":
        text = "The t-DCF has its form of 2021, though the file is in the layout of 2019."
        yield note("t-dcf-form", text, "For the form of 2019, pass `--preset asvspoof2019`.")


def about_ties(systems: Mapping[str, Assessment], roles: Roles) -> Iterator[Notice]:
    """ASVspoof's code puts a threshold inside a run of tied scores, where no real one can be."""
    for name, system in systems.items():
        performance, campaign = system.performance, system.performance.setting.campaign
        is_asvspoof = (campaign.name if campaign else roles.layout or "").startswith("asvspoof")
        if is_asvspoof and performance.two_classes and not system.sample.weighting:
            theirs, one_trial = eer_of_split_ties(system.sample.pair), 1 / min(performance.counts)
            if abs(theirs - performance["eer_empirical"]) > max(one_trial, _LEAST_GAP):
                yield note(
                    "ties-at-eer",
                    f"Scores of {quoted(name)} tie at the EER. ASVspoof's code splits ties by class, and "
                    f"would give about {theirs:.4f}. No threshold can split them, so here they stay whole.",
                )
