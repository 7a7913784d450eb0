"""What ``evaluate --search`` says: the rates by rank and, where traces have no mate, at a threshold."""

from collections.abc import Mapping
from functools import partial

from evidstat.report.content.tables import span
from evidstat.report.document.page import Plot, Section
from evidstat.report.document.text import TextTable, number
from evidstat.validation.assessment import Assessment
from evidstat.validation.identification import RANKS, Identification


def searches_of(systems: Mapping[str, Assessment]) -> dict[str, Identification]:
    return {
        name: system.identification for name, system in systems.items() if system.identification
    }


def search_table(systems: Mapping[str, Assessment]) -> TextTable | None:
    if not (found := searches_of(systems)):
        return None
    first = next(iter(found.values()))
    columns = []
    for searches in found.values():
        ranks = [
            [number(searches.rate_at(rank), 4), span(searches.interval_at(rank))] for rank in RANKS
        ]
        columns.append(ranks + [[number(miss, 4), ""] for miss in searches.open_set().values()])
    labels = [f"Mate within rank {rank}" if rank > 1 else "Mate at rank 1" for rank in RANKS]
    labels += [f"Missed at {100 * rate:g}% false hits" for rate in first.open_set()]
    shown = 2 if len(found) == 1 else 1
    rows = [
        [label, *(cell for column in columns for cell in column[k][:shown])]
        for k, label in enumerate(labels)
    ]
    header = ["", *found, *(["95% interval"] if shown == 2 else [])]
    sizes = " to ".join(f"{size:,}" for size in dict.fromkeys(first.candidates))
    without = f" and {len(first.false_llrs):,} without" if len(first.false_llrs) else ""
    title = f"{len(first.ranks):,} searches with a mate{without}, of {sizes} candidates:"
    return TextTable(
        header, rows, title, "A candidate that ties with the mate counts as ahead of it."
    )


def search_section(systems: Mapping[str, Assessment]) -> Section | None:
    from evidstat.report.plots.question_plots import open_set_figure, rank_figure

    if not (found := searches_of(systems)):
        return None
    reading = (
        "The share of the searches whose mate is among the first so many candidates. It falls as the list "
        "of candidates grows, so it holds for lists of this size only."
    )
    plots = [Plot("ranks", "Rank curve", partial(rank_figure, found), reading)]
    if len(next(iter(found.values())).false_llrs):
        reading = (
            "A search has a hit if its best candidate reaches the threshold. Misses are of the traces with a "
            "mate, and false hits of those with none. Nearer the lower left is better."
        )
        plots.append(
            Plot("open-set", "Misses against false hits", partial(open_set_figure, found), reading)
        )
    return Section("Searches", [search_table(systems)], plots)
