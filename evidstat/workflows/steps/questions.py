"""The accreditor's questions, put to the systems or the methods of a command."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from evidstat.case.wording.about import About
from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.core.notices import Notice, note, warning
from evidstat.io.trials import Trials
from evidstat.report.content.questions import band_sentence
from evidstat.validation.assessment import Assessment
from evidstat.validation.criteria import Criterion
from evidstat.validation.questions.bands import bands_of
from evidstat.validation.questions.forecast import Forecast, Forecaster
from evidstat.validation.questions.sources import BySource
from evidstat.workflows.options import CriteriaOptions, as_sizes


def check_questions(options: CriteriaOptions, trials: Trials) -> None:
    """Refuse, before any long fit, what the trials cannot answer."""
    if trials.sources is None:
        asked = {"forecast": options.forecast is not None, "name_sources": options.name_sources}
        options.refuse_given(
            asked,
            "{flag} needs the sources of the trials, and they are unknown.",
            "Name their columns with `--source`.",
        )
    if options.forecast is not None and not options.bootstrap:
        cause = "`--forecast` starts from the interval of Cllr."
        raise InputError(cause, "Leave out `--bootstrap 0`.", option="bootstrap")


def with_answers(
    systems: Mapping[str, Assessment],
    lead: str,
    trials: Trials,
    options: CriteriaOptions,
    words: About,
) -> dict[str, Assessment]:
    """Each system with its bands, and the leading one also by source.

    Of more than two classes, these are about the pair that costs most, among those of any target.
    """
    first, setting = systems[lead], systems[lead].performance.setting
    pairs = [pair for pair in first.performance.pairs if trials.target in (None, *pair.classes)]
    pair = max(pairs, key=lambda found: found.cllr).classes
    sample, rows = first.sample.of_pair(pair)
    sources = trials.sources and trials.sources[rows]
    samples = [
        measured.sample.of_pair(pair)[0]
        for system in systems.values()
        for measured in (system, system.issued)
        if measured
    ]
    bands = iter(
        bands_of(samples, sources, [least for least, _ in words.verbal_scale.steps], setting)
    )
    found = {}
    for name, system in systems.items():
        found[name] = replace(system, pair=pair, bands=next(bands))
        if system.issued:
            found[name] = replace(found[name], issued=replace(system.issued, bands=next(bands)))
    if sources:
        ids = (trials if isinstance(rows, slice) else trials.take(rows)).source_ids
        names = ids.to_pylist() if options.name_sources and ids is not None else None
        found[lead] = replace(
            found[lead], by_source=BySource.of(sample, sources, setting.seed, names)
        )
    return found


def about_answers(name: str, system: Assessment) -> Iterator[Notice]:
    """Only what is wrong is said."""
    if overstated := [band for band in system.stated_bands if band.overstated]:
        worst = max(overstated, key=lambda band: max(band.low, 1 / band.high))
        more = f" In all, {len(overstated)} bands are overstated." if overstated[1:] else ""
        yield warning(
            "band-overstated",
            f"{quoted(name)} overstates. {band_sentence(worst, system.pair)}{more}",
        )
    if (found := system.by_source) and found.blamed:
        kind, few = (
            ("cost", found.cost) if found.cost else ("misleading evidence", found.misleading)
        )
        assert few is not None
        names = (
            f": {listed([found.names[number] for number in few.sources], 10)}"
            if found.names
            else ""
        )
        yield note(
            "few-sources-fail",
            f"The trials of {len(few.sources)} of the {counted(len(found.means), 'source')} make "
            f"{few.share:.0%} of the {kind} of {quoted(name)}, though they are {few.trials_share:.0%} of the "
            f"trials{names}.",
            "" if names else "Check their data; `--name-sources` names them.",
        )


def forecasts(
    name: str, system: Assessment, criteria: Sequence[Criterion], options: CriteriaOptions
) -> tuple[list[Forecast], list[Notice]]:
    """Those of ``--forecast``, and for a criterion that failed for want of data, how much it wants."""
    if system.sources is None:
        return [], []
    forecaster, notices = Forecaster(system, criteria), []
    for criterion in criteria:
        if not criterion.judge(name, system.overall).passed and (
            count := forecaster.sources_to_meet(criterion)
        ):
            likely = "At least" if forecaster.obstacle else "About"
            text = (
                f'"{criterion}" fails for want of data. {likely} {count:,} sources would '
                f"settle it, in place of {forecaster.count:,}, if the new ones behave as these did."
            )
            notices.append(note("more-sources-needed", text))
    if options.forecast is None:
        return [], notices
    if obstacle := forecaster.obstacle:
        return [], [*notices, warning("no-forecast", f"There is no forecast, since {obstacle}.")]
    return [forecaster.at(count) for count in as_sizes(options.forecast)], notices
