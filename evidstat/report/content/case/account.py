"""What a report says of one examination, before `page` arranges it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from evidstat.case.finding import Finding
from evidstat.case.opinion import Examination
from evidstat.case.wording import statements
from evidstat.case.wording.about import About
from evidstat.report.document.page import Section, StatedResult
from evidstat.report.document.text import shorten
from evidstat.report.plots.case_plots import TippettCurves

Fact = tuple[str, str]


@dataclass(frozen=True)
class Account:
    """Attributes
    ----------
    results, conclusion : Its LRs about sources, and what more the conclusion must say.
    only : Its finding, if it has just the one and that is of one comparison.
    observations, basis : What was found, and what the LRs about sources rest on.
    tests, setting : How the method was tested, in sentences; and on what.
    limitations : Their keys in the wording.
    curves : Those of its Tippett plot, by the plot's name.
    """

    results: Sequence[StatedResult] = ()
    conclusion: Sequence[str] = ()
    only: Finding | None = None
    cautions: Sequence[str] = ()
    items: Sequence[Fact] = ()
    propositions: Sequence[Fact] = ()
    observations: Sequence[str] = ()
    basis: Sequence[str] = ()
    tests: Sequence[str] = ()
    setting: Sequence[Fact] = ()
    limitations: Sequence[str] = ()
    annex: Sequence[Section] = ()
    files: Sequence[Fact] = ()
    curves: Mapping[str, TippettCurves] = field(default_factory=dict)

    @classmethod
    def without_a_model(cls, about: About, examination: Examination) -> "Account":
        """That of an LR that someone else reported, or of a search that found nothing."""
        if (stated := examination.stated) is None:
            return cls(observations=[about.say("opinion", "nothing_found")])
        source = about.say("opinion", "stated", source=examination.stated_by.removesuffix("."))
        return cls([stated_result("", stated)], only=stated, cautions=[source])


def stated_result(label: str, finding: Finding, more: Sequence[str] = ()) -> StatedResult:
    about, is_withheld = finding.question.wording.about, bool(finding.withholding)
    value = (
        about.say("whole_case", "withheld")
        if is_withheld
        else f"{about.say('whole_case', 'lr')} {statements.lr_text(finding)}"
    )
    sentences = (statements.result, statements.interval, statements.left_out)
    text = " ".join([*(sentence for of in sentences for sentence in of(finding)), *more])
    return StatedResult(shorten(label, 90), value, text, is_withheld)
