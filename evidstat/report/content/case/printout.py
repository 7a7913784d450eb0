"""What `weigh` and `verify` print."""

from collections.abc import Iterator

from evidstat import __version__
from evidstat.case.lifts import Given
from evidstat.case.opinion import Opinion
from evidstat.case.wording import statements
from evidstat.core.errors import counted
from evidstat.core.notices import remarks
from evidstat.report.content.case.court import CourtParts
from evidstat.report.document.text import TextTable
from evidstat.report.formats.terminal import Summary
from evidstat.results.opinion import VerifyResult, WeighResult

_MOST_FAULTS = 20


def summary(result: WeighResult | VerifyResult, notes: bool) -> Summary:
    if isinstance(result, VerifyResult):
        return Summary(_verification_blocks(result))
    return Summary(
        [*_opinion_blocks(result.opinion), "\n".join(remarks(result.notices if notes else ()))]
    )


def _opinion_blocks(opinion: Opinion) -> Iterator[str | TextTable]:
    """The conclusion, and then what each finding gave."""
    about, court = opinion.about, CourtParts(opinion)
    if opinion.has_sum:
        yield from (result.text for result in court.results())
        adding = court.adding()
        yield from adding.tables if adding else ()
    elif opinion.is_composed:
        yield court.without_a_sum()
    for each in opinion.examinations:
        sentences = [
            sentence
            for finding in each.leading
            for sentence in (
                statements.cautions(finding) if opinion.has_sum else [statements.statement(finding)]
            )
        ]
        if (
            isinstance(each.lift, Given)
            and opinion.has_sum
            and len(each.lift.issued.classes) == 2
            and each.main
        ):
            sentences.insert(
                0, about.say("opinion", "of_sources", result=statements.result(each.main)[0])
            )
        sentences += court.untransferred(each, every=False)
        if each.stated:
            sentences.append(
                about.say("opinion", "stated", source=each.stated_by.removesuffix("."))
            )
        for sentence in dict.fromkeys(sentences):
            is_named = each.name and opinion.is_composed
            yield f"{each.name}: {sentence}" if is_named else sentence


def _verification_blocks(result: VerifyResult) -> Iterator[str]:
    made = (
        f"made on {result.made[:10]} with evidstat {result.made_with}"
        if result.made
        else "of no known version"
    )
    yield f"{result.bundle}, {made}, recomputed with evidstat {__version__}.\nSHA-256 {result.sha256}"
    if result.passed:
        yield f"VERIFIED. The hashes of {counted(result.files, 'file')} agree, and so does every result."
        yield result.conclusion
        return
    more = len(result.faults) - _MOST_FAULTS
    lines = [*result.faults[:_MOST_FAULTS], *([f"And {more} more."] if more > 0 else [])]
    yield "\n".join(["NOT VERIFIED.", *(f"- {line}" for line in lines)])
    if result.made_with not in (None, __version__):
        yield f"Results may differ between versions. Try evidstat {result.made_with}."
