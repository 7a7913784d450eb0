"""What a campaign's scorer does with the columns of its key: it leaves some trials out, and equalises."""

from dataclasses import replace

import numpy as np

from evidstat.core.arrays import IntArray, class_counts
from evidstat.core.errors import counted
from evidstat.core.notices import note
from evidstat.io.reading import Clause, Reading
from evidstat.io.selection import meets
from evidstat.io.table import Table
from evidstat.io.trials import Trials
from evidstat.metrics.campaigns import campaign_named


def with_partitions(table: Table, reading: Reading) -> Reading:
    """The preset's partitions, if the table has them all and no others are asked for."""
    campaign = campaign_named(reading.preset)
    if campaign and not reading.equalise and all(map(table.find, campaign.partitions)):
        return replace(reading, equalise=campaign.partitions)
    return reading


def without_excluded(
    trials: Trials, table: Table, rows: IntArray | range, reading: Reading
) -> Trials:
    """`rows` are the trials' in the table. An exclusion that would leave a class no trial is passed over."""
    campaign, kept = campaign_named(reading.preset), np.ones(len(trials.codes), dtype=bool)
    if campaign is None:
        return trials
    for exclusion in (one for one in campaign.exclusions if table.find(one.column)):
        spellings = exclusion.value, exclusion.value.lower(), exclusion.value.upper()
        excluded = kept & meets(table, [Clause(exclusion.column, spellings, False)])[rows]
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
