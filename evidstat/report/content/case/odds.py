"""Two aids to reading an LR: what it does to some prior odds, and the verbal scale."""

from evidstat.case.finding import Finding
from evidstat.case.wording.about import About
from evidstat.case.wording.verbal_scale import rounded_log10
from evidstat.report.document.text import TextTable

_PRIORS_LOG10 = -6, -4, -3, -2, -1, 0, 1, 2


def odds_table(finding: Finding) -> TextTable:
    """By the LR as it is stated, so that a reader can multiply it out."""
    wording = finding.question.wording
    about, log10_lr = wording.about, rounded_log10(finding.log10_lr)
    key = "about" if not finding.is_a_limit else "at_least" if log10_lr > 0 else "at_most"
    rows = [
        [_odds(about, prior), about.say("report", key, times=_odds(about, prior + log10_lr))]
        for prior in _PRIORS_LOG10
    ]
    first, second = wording.propositions
    return TextTable(
        [about.say("report", "odds_before"), about.say("report", "odds_after")],
        rows,
        footer=about.say("report", "odds_reading", first=first, second=second),
    )


def scale_table(about: About) -> TextTable:
    rows = [[phrase, about.number(f"{least:,.15g}")] for least, phrase in about.verbal_scale.steps]
    header = [about.say("report", "scale_words"), about.say("report", "scale_from")]
    return TextTable(header, rows, footer=about.say("report", "scale_reading"))


def _odds(about: About, log10: float) -> str:
    size = float(f"{10 ** abs(log10):.2g}")
    text = about.count(round(size)) if size >= 10 else about.figure(size)
    first, second = (text, "1") if log10 >= 0 else ("1", text)
    return about.say("report", "odds_value", first=first, second=second)
