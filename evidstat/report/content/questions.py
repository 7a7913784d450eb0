"""What a report says to an accreditor: how strong, for whom, under what conditions, and how many more."""

import math
from collections.abc import Sequence
from functools import partial

from evidstat.core.errors import counted
from evidstat.core.scales import likelihood_ratio
from evidstat.report.content.tables import in_prose, span
from evidstat.report.document.page import Block, Folded, Plot, Section
from evidstat.report.document.text import TextTable, number, percent
from evidstat.results.base import Result
from evidstat.validation.assessment import Assessment
from evidstat.validation.criteria import Criterion
from evidstat.validation.measures import MEASURES
from evidstat.validation.questions.across import CONDITIONAL, POOLED
from evidstat.validation.questions.bands import Band
from evidstat.validation.questions.forecast import Forecast

_MOST_TRANSFERS = 4


def band_name(band: Band) -> str:
    low, high = (
        f"{round(end, 6):,.15g}" if end >= 1 else f"1/{round(1 / (end or 1), 6):,.15g}"
        for end in (band.low, band.high)
    )
    if not band.low:
        return f"{high} or less"
    return f"{low} or more" if math.isinf(band.high) else f"{low} to {high}"


def observed(band: Band) -> tuple[str, str]:
    """A band's observed LR and its interval, as far as each is known."""
    value, low, high = (
        likelihood_ratio(log10) if math.isfinite(log10) else ""
        for log10 in (band.observed_log10, *band.interval)
    )
    if low and high:
        return value, f"{low} to {high}"
    return value, (low and f"over {low}") or (high and f"under {high}")


def band_sentence(band: Band, pair: Sequence[str]) -> str:
    value, interval = observed(band)
    worth = f"{value} (95% interval {interval})" if value else f"{interval}, at 95%"
    return f"Its LRs of {band_name(band)} for {' against '.join(map(in_prose, pair))} are worth {worth}."


def band_table(bands: Sequence[Band], pair: Sequence[str], title: str) -> TextTable:
    rows = [
        [
            band_name(band),
            f"{band.targets:,}",
            f"{band.nontargets:,}",
            *observed(band),
            "OVERSTATED" if band.overstated else "",
        ]
        for band in reversed(bands)
        if band.targets or band.nontargets
    ]
    return TextTable(["Stated LR", *pair, "Observed LR", "95% interval", ""], rows, title)


def strength(name: str, system: Assessment) -> Section:
    from evidstat.report.plots.question_plots import band_figure

    bands, (first, second) = system.stated_bands, map(in_prose, system.pair)
    if overstated := [band for band in bands if band.overstated]:
        answer = (
            "Not always. The trials show these LRs to be overstated: "
            f"{'; '.join(map(band_name, overstated))}."
        )
    elif all(math.isnan(band.interval[0]) for band in bands):
        answer = "There are no intervals, so no band was judged."
    else:
        answer = "No band is shown to be overstated, though one with a wide interval may yet be."
    kind = "as issued" if system.issued else "as they came"
    blocks: list[Block] = [
        answer + _of_pair(system),
        band_table(bands, system.pair, f"The LRs of {name} {kind}, by band of the verbal scale:"),
        f"A band's observed LR is the share of the {first} trials that fall in it, over the share of the "
        f"{second} trials. The band is overstated if all of that interval is weaker than the band's weakest "
        "LR. Where a band has no trial of one class, only one end is known.",
        Folded("The bands before any limits", band_table(system.bands, system.pair, ""))
        if system.issued
        else None,
    ]
    reading = (
        "Each band's observed LR, with its 95% interval, against what was stated. A mark should lie in its "
        "grey box, or farther from 1. An arrow is an interval with one end."
    )
    plot = Plot("bands", f"Stated and observed LRs ({name})", partial(band_figure, bands), reading)
    return Section("Is an LR worth what it says?", blocks, [plot])


def by_source(name: str, system: Assessment) -> Section | None:
    from evidstat.report.plots.question_plots import has_both_classes, source_figure

    if (sources := system.by_source) is None:
        return None
    sentences = []
    for kind, few in {"cost": sources.cost, "misleading evidence": sources.misleading}.items():
        if few:
            names = (
                f" They are {', '.join(sources.names[k] for k in few.sources)}."
                if sources.names
                else ""
            )
            sentences.append(
                f"The trials of {len(few.sources)} of the {len(sources.means):,} sources make "
                f"{percent(few.share, 0)} of the {kind}, though they are {percent(few.trials_share, 0)} of "
                f"the trials.{names}"
            )
    spread = "The trials do not show that a few sources make most of the cost or of the misleading evidence."
    first, second = map(in_prose, system.pair)
    reading = (
        f"Each mark is a source: its mean log₁₀ LR in its {first} trials, against that in its {second} "
        "trials. The upper left is good. A source low down is hard to recognise, and one far to the right "
        "is easily mistaken for others."
    )
    plot = Plot(
        "sources", f"Each source ({name})", partial(source_figure, sources, system.pair), reading
    )
    answer = " ".join(["Yes.", *sentences]) if sentences else spread
    return Section(
        "Does it fail for some sources?",
        [answer + _of_pair(system)],
        [plot] if has_both_classes(sources) else [],
    )


def across_table(name: str, system: Assessment) -> TextTable | None:
    if (across := system.across) is None:
        return None
    rows = [
        [
            fit,
            *(number(cost.value, 2) + ("!" if cost.value > 1 else " ") for cost in costs.values()),
        ]
        for fit, costs in across.costs.items()
    ]
    title = f"Cllr of {name} on unseen sources, fitted in one {across.column} and judged in each:"
    return TextTable(
        ["Fitted on", *across.conditions],
        rows,
        title,
        "! marks a cost over 1, which is worse than saying nothing.",
    )


def carrying_over(name: str, system: Assessment) -> Section | None:
    if (across := system.across) is None:
        return None
    transfers, count = across.transfers(), len(across.conditions)
    answer = "No fit is shown to do worse in another condition than that condition's own fit does."
    failures: list[str] = []
    if transfers:
        worst = dict(reversed(transfers))
        shown = [pair for pair in transfers if worst[pair[0]] == pair[1]][:_MOST_TRANSFERS]
        opening = f"No: {counted(len(transfers), 'transfer')} failed. These are the worst, one for each fit."
        answer, failures = opening, [across.sentence(*pair) for pair in shown]
    intervals = [
        [fit, judged, number(cost.value), span(cost.interval)]
        for fit, costs in across.costs.items()
        for judged, cost in costs.items()
    ]
    blocks: list[Block] = [
        answer + _of_pair(system),
        *failures,
        across_table(name, system),
        f"Each row is a fit, and each of the {count} columns a condition that it is judged in, before any "
        f"limits. {POOLED} is fitted to all the conditions together. {CONDITIONAL} is a logistic regression "
        "that is told each trial's condition. A transfer fails if it is worse than saying nothing, or if "
        "its interval lies above that of the condition's own fit.",
        Folded(
            "The interval of each cost",
            TextTable(["Fitted on", "Judged on", "Cllr", "95% interval"], intervals),
        ),
    ]
    return Section("Does it carry over to other conditions?", blocks)


def forecast_table(forecasts: Sequence[Forecast]) -> TextTable | None:
    if not forecasts:
        return None

    def lrs(log10: Sequence[float]) -> str:
        return " to ".join(
            dict.fromkeys(likelihood_ratio(end, towards_one=True) for end in sorted(log10, key=abs))
        )

    def chance(share: float) -> str:
        if share < 0.05:
            return "under 5%"
        return "over 95%" if share > 0.95 else f"{round(20 * share) * 5}%"

    rows = [
        ["Width of Cllr's interval", *(span(one.width) for one in forecasts)],
        ["Lower bound", *(lrs(one.lower_log10) for one in forecasts)],
        ["Upper bound", *(lrs(one.upper_log10) for one in forecasts)],
        *(
            [f"Chance to meet criterion {place}", *(chance(one.chances[rule]) for one in forecasts)]
            for place, rule in enumerate(forecasts[0].chances, 1)
        ),
    ]
    criteria = (
        f"{place}. {Criterion.parse(rule, MEASURES)}."
        for place, rule in enumerate(forecasts[0].chances, 1)
    )
    header = ["Sources", *(f"{one.sources:,}" for one in forecasts)]
    return TextTable(header, rows, "Forecast, as likely ranges:", "\n".join(criteria))


def how_many(result: Result, system: Assessment) -> Section | None:
    said = [
        notice.finding
        for notice in result.notices
        if notice.code in ("more-sources-needed", "no-forecast")
    ]
    method = (
        "The forecast is from random halves of the sources at hand. It takes the study to keep them, to add "
        "sources like them, and to compare each new one as those were compared. It cannot foresee a kind of "
        f"error that they did not show.{_of_pair(system).replace('This is', 'The bounds are')}"
    )
    blocks: list[Block] = [
        *said,
        *([forecast_table(result.forecasts), method] if result.forecasts else []),
    ]
    return Section("How many sources are needed?", blocks) if blocks else None


def _of_pair(system: Assessment) -> str:
    if len(system.evidence.classes) == 2:
        return ""
    pair = " against ".join(map(in_prose, system.pair))
    return f" This is for {pair}, the pair of classes that costs most."
