"""A finding in words. A statement weighs the evidence, and never the propositions."""

from collections.abc import Iterable, Iterator

from evidstat.case.finding import Finding
from evidstat.case.flag_rules import WARN, Flag


def statement(finding: Finding) -> str:
    sentences = [*result(finding), *assumptions(finding), *interval(finding), *cautions(finding)]
    return " ".join([*sentences, *left_out(finding)])


def result(finding: Finding) -> list[str]:
    """The LR, and its standing in any search; or else that there is none, why, and what to do."""
    wording = finding.question.wording
    if flags := finding.withholding:
        remedies = (
            wording.about.say(f.table, f"{f.wording_key}_remedy") for f in flags if f.remedy
        )
        return [
            _say(finding, "withheld"),
            *flag_sentences(finding, flags),
            *dict.fromkeys(remedies),
        ]
    step = 1 if finding.log10_lr >= 0 else -1
    favoured, other = wording.propositions[::step]
    times = wording.lr(abs(finding.log10_lr))
    support = wording.scale.phrase(finding.log10_lr)
    key = "neutral" if times == "1" else "lr_at_least" if finding.is_a_limit else "lr"
    sentences = [_say(finding, key, times=times, favoured=favoured, other=other, support=support)]
    if wording.computed and wording.computed != wording.propositions:
        favoured, other = wording.computed[::step]
        sentences.append(_say(finding, "computed", favoured=favoured, other=other))
    return [*sentences, *_standing(finding)]


def lr_text(finding: Finding) -> str:
    """As "about 380" or, at a limit, "at least 1,500"."""
    wording = finding.question.wording
    times = wording.lr(finding.log10_lr)
    is_a_limit = finding.is_a_limit and times != "1"
    key = "about" if not is_a_limit else "at_least" if finding.log10_lr > 0 else "at_most"
    return wording.about.say("report", key, times=times)


def assumptions(finding: Finding) -> list[str]:
    """What a stated LR rests on: any weights, any mean, and any bound."""
    if finding.withholding:
        return []
    question = finding.question
    return [
        *question.wording.weights,
        *question.basis,
        *flag_sentences(finding, finding.bound_flags),
    ]


def interval(finding: Finding) -> list[str]:
    if not finding.interval_log10 or finding.withholding:
        return []
    sign = 1 if finding.log10_lr >= 0 else -1
    low, high = (finding.question.wording.lr(sign * end) for end in finding.interval_log10[::sign])
    if finding.is_a_limit and high == finding.question.wording.lr(abs(finding.log10_lr)):
        key = "interval_at_limit" if low == high else "interval_below_limit"
    else:
        key = "interval_narrow" if low == high else "interval"
    return [_say(finding, key, low=low, high=high)]


def cautions(finding: Finding) -> list[str]:
    """Every other flag, once. One that was overruled is followed by the reason."""
    if not (flags := [flag for flag in finding.flags if flag not in finding.bound_flags]):
        return []
    is_withheld = bool(finding.withholding)
    sentences = []
    for code in dict.fromkeys(f.code for f in flags if f.withholds and f.code in finding.reasons):
        sentences += flag_sentences(finding, (flag for flag in flags if flag.code == code))
        reason = finding.reasons[code]
        reason += "" if reason[-1] in ".!?" else "."
        sentences.append(_say(finding, "reason" if is_withheld else "overruled", reason=reason))
    others = (f for f in flags if (f.consequence is WARN if is_withheld else not f.withholds))
    return sentences + flag_sentences(finding, others)


def flag_sentences(finding: Finding, flags: Iterable[Flag]) -> list[str]:
    return [flag.said_of(finding.question.pairs, finding.question.wording.about) for flag in flags]


def left_out(finding: Finding) -> Iterator[str]:
    """Which rows of the case were not weighed, and what all of them give."""
    if (rows := finding.left_out) is None:
        return
    wording = finding.question.wording
    yield _say(finding, "left_out", names=wording.about.few(rows.names))
    if finding.withholding:
        return
    if all(log10_lr is None for _, log10_lr in rows.lrs):
        yield _say(finding, "left_out_no_lr")
        return
    if rows.lrs[1:]:
        withheld = wording.about.say("whole_case", "withheld")
        values = ((label, withheld if x is None else wording.lr(x)) for label, x in rows.lrs)
        lrs = [f"{label}: {value}" if label else value for label, value in values]
        yield _say(finding, "left_out_lrs", lrs=wording.about.few(lrs, "; "))
    else:
        yield _say(finding, "left_out_lr", result=rows.first_result)
    if rows.lacking:
        yield _say(finding, "left_out_lacking")


def _standing(finding: Finding) -> list[str]:
    """A candidate's rank and, if it is a hit, how many such chance would give."""
    if finding.standing is None:
        return []
    about = finding.question.wording.about
    rank, candidates, hits = finding.standing
    sentences = [
        about.say(
            "whole_case", "standing_rank", rank=about.count(rank), count=about.count(candidates)
        )
    ]
    if finding.log10_lr > 0:
        sentences.append(
            about.say("whole_case", "standing_chance", hits=about.figure(max(hits, 1e-15), 2))
        )
    return sentences


def _say(finding: Finding, key: str, **values: str) -> str:
    return finding.question.wording.about.say("statement", key, **values)
