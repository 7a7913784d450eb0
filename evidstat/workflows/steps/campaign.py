"""What must be said of a ``--preset``: what it did, and where its figures are not the official ones."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from evidstat.core.errors import listed, quoted
from evidstat.core.notices import Notice, note
from evidstat.frozen.sides import Sides
from evidstat.io.roles import Roles
from evidstat.io.trials import Trials
from evidstat.validation.assessment import Assessment
from evidstat.validation.setting import Setting


def campaign_lines(setting: Setting, sides: Sides | None) -> list[str]:
    if (campaign := setting.campaign) is None:
        return []
    weighed = f"; {sides}" if sides and campaign.weights else ""
    checked = (
        "checked against its scorer" if campaign.is_checked else "not checked against a scorer"
    )
    return [f"Preset: {campaign.name} ({campaign.title}), {checked}{weighed}"]


def with_campaign_of(trials: Trials, setting: Setting) -> Setting:
    """The setting as the campaign has it for these trials, and with what departs from its rules."""
    if setting.campaign is None:
        return setting
    campaign, departures = trials.campaign or setting.campaign, list(setting.departures)
    if set(trials.roles.equalise) != set(campaign.partitions):
        departures.append("the trials are not equalised as it does")
    if any(notice.code == "subsets-mixed" for notice in trials.notices):
        departures.append("the subsets are pooled")
    if any(notice.code in ("rows-dropped", "classes-left-out") for notice in trials.notices):
        departures.append("some trials were left out")
    if len(trials.classes) not in {2, *map(len, campaign.classes)}:
        departures.append("it has other classes")
    return replace(setting, campaign=campaign, points=campaign.points, departures=departures)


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
        campaign = system.performance.setting.campaign
        is_asvspoof = (campaign.name if campaign else roles.layout or "").startswith("asvspoof")
        if is_asvspoof and (theirs := system.eer_of_split_ties) is not None:
            yield note(
                "ties-at-eer",
                f"Scores of {quoted(name)} tie at the EER. ASVspoof's code splits ties by class, and "
                f"would give about {theirs:.4f}. No threshold can split them, so here they stay whole.",
            )
