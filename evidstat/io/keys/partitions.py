"""What a campaign's scorer does with the columns of its key: it leaves some trials out, and equalises."""

from dataclasses import replace

import numpy as np

from evidstat.core.arrays import BoolArray, IntArray, class_counts
from evidstat.core.errors import counted
from evidstat.core.notices import note
from evidstat.io.reading import Clause, Reading
from evidstat.io.selection import meets
from evidstat.io.table import Table
from evidstat.io.trials import Trials
from evidstat.metrics.campaigns import Campaign, Exclusion, campaign_named


def campaign_for(table: Table, reading: Reading) -> Campaign | None:
    """The preset's campaign, or the part of it that all these trials belong to."""
    campaign = campaign_named(reading.preset)
    if campaign and campaign.apart and _rows_of(campaign.apart[0], table).all():
        return campaign.apart[1]
    return campaign


def with_partitions(table: Table, reading: Reading) -> Reading:
    """The preset's partitions, if the table has them all and no others are asked for."""
    campaign = campaign_for(table, reading)
    if campaign and not reading.equalise and all(map(table.find, campaign.partitions)):
        return replace(reading, equalise=campaign.partitions)
    return reading


def _rows_of(exclusion: Exclusion, table: Table) -> BoolArray:
    if not table.find(exclusion.column):
        return np.zeros(len(table), dtype=bool)
    spellings = exclusion.value, exclusion.value.lower(), exclusion.value.upper()
    return meets(table, [Clause(exclusion.column, spellings, False)])


def without_excluded(
    trials: Trials, table: Table, rows: IntArray | range, reading: Reading
) -> Trials:
    """`rows` are the trials' in the table. An exclusion that would leave a class no trial is passed over."""
    if (campaign := campaign_for(table, reading)) is None:
        return trials
    trials, kept = replace(trials, campaign=campaign), np.ones(len(trials.codes), dtype=bool)
    for exclusion in campaign.exclusions:
        excluded = kept & _rows_of(exclusion, table)[rows]
        if exclusion.only_nontargets:
            excluded &= trials.codes != trials.classes.index(trials.target or trials.classes[0])
        if (
            excluded.any()
            and class_counts(trials.codes[kept & ~excluded], len(trials.classes)).all()
        ):
            count = counted(
                int(excluded.sum()), "non-target" if exclusion.only_nontargets else "trial"
            )
            text = (
                f"Left out {count} of {table.file} whose {exclusion.column} is {exclusion.value}, as the "
                f"figure of {campaign.name} does."
            )
            trials, kept = trials.noting(note("trials-excluded", text)), kept & ~excluded
    return trials if kept.all() else trials.take(np.flatnonzero(kept))
