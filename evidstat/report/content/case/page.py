"""The report of a case: a statement for the court, and a technical annex. A withheld LR is nowhere in it.

Every word comes from `About`, so that it can be in any language.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from evidstat import __version__
from evidstat.case.finding import Finding
from evidstat.case.opinion import FIRST_PAIR, Examination, Opinion
from evidstat.case.result import CaseResult
from evidstat.case.wording import statements
from evidstat.report.content.case.account import Account
from evidstat.report.content.case.common import CommonParts
from evidstat.report.content.case.court import CourtParts
from evidstat.report.content.case.examination import ExaminationParts
from evidstat.report.content.case.odds import odds_table, scale_table
from evidstat.report.document.page import Block, Facts, Page, Section, StatedResult
from evidstat.report.document.text import shorten
from evidstat.report.plots.case_plots import TippettCurves


@dataclass(frozen=True)
class CaseReport:
    """A page, and the curves of its Tippett plots by their names."""

    page: Page
    curves: Mapping[str, TippettCurves]


def case_reports(opinions: Sequence[Opinion]) -> Iterator[CaseReport]:
    common = cache(CommonParts)
    for number, opinion in enumerate(opinions, start=1):
        report = _Report(opinion, number, common)
        curves = {k: own for each in report.accounts.values() for k, own in each.curves.items()}
        yield CaseReport(report.page(), curves)


class _Report:
    def __init__(
        self, opinion: Opinion, number: int, common: Callable[[CaseResult], CommonParts]
    ) -> None:
        self.opinion, self.about, self.number = opinion, opinion.about, number
        self.court = CourtParts(opinion) if opinion.propositions else None
        self.has_several = bool(opinion.examinations[1:])
        self.accounts = {
            each: ExaminationParts(
                common(each.result), each, f"-{place}" if self.has_several else ""
            ).account()
            if each.result
            else Account.without_a_model(self.about, each)
            for place, each in enumerate(opinion.examinations, start=1)
        }
        every = [finding for each in opinion.examinations for finding in each.findings]
        self.is_stated = opinion.has_sum or not all(finding.withholding for finding in every)

    def say(self, key: str, **values: object) -> str:
        return self.about.say("report", key, **values)

    def page(self) -> Page:
        only, title = self._only(), self.about.text("title")
        headline = [only] if only and not only.withholding else []
        return Page(
            title or self.say("heading"),
            " · ".join(filter(None, [title and self.say("heading"), *self._subject()])),
            list(self._conclusion(only)),
            [*self._statement(), *self._annex()],
            headline=[(self.say("lr"), statements.lr_text(finding)) for finding in headline],
            warnings=list(self._of_each(lambda account: account.cautions)),
            withheld=not self.is_stated or bool(self.court and not self.opinion.has_sum),
            language=self.about.text("language"),
            conclusion_title=self.say("result"),
            warnings_title=self.say("warning"),
            running_head=" · ".join(self._identity()),
            results=[] if only else list(self._results()),
        )

    def _only(self) -> Finding | None:
        """The result, if there is just one."""
        opinion = self.opinion
        if self.court:
            is_single = opinion.has_sum and len(opinion.pairs) == 1
            return opinion.finding(opinion.examinations) if is_single else None
        return None if self.has_several else self.accounts[opinion.examinations[0]].only

    def _results(self) -> Iterator[StatedResult]:
        if self.court and self.opinion.has_sum:
            yield from self.court.results()
            return
        for examination, account in self.accounts.items():
            name = examination.name if self.has_several else ""
            for result in account.results:
                label = ": ".join(filter(None, [name, result.question])) or examination.name
                yield replace(result, question=label)

    def _conclusion(self, only: Finding | None) -> Iterator[str]:
        opinion = self.opinion
        if only:
            yield from statements.result(only)
            yield from statements.left_out(only)
        if self.court and opinion.has_sum:
            yield from filter(None, [" ".join(self.court.range(FIRST_PAIR))] if only else ())
            return
        if opinion.is_composed:
            yield CourtParts(opinion).without_a_sum()
        yield from () if only else self._of_each(lambda account: account.conclusion)

    def _of_each(self, sentences: Callable[[Account], Sequence[str]]) -> Iterator[str]:
        """With several findings, each sentence names its own."""
        for examination, account in self.accounts.items():
            for text in sentences(account):
                yield (
                    self.about.say(
                        "whole_case", "concerns", subjects=examination.name, sentence=text
                    )
                    if self.has_several
                    else text
                )

    def _statement(self) -> Iterator[Section | None]:
        facts, court = self.about.case, self.court
        people = list(self._people())
        if people or "request" in facts:
            yield Section(self.say("request"), _paragraphs(facts.get("request")), facts=people)
        if "information" in facts:
            yield Section(self.say("information"), _paragraphs(facts["information"]))
        if items := list(self._items()):
            yield Section(self.say("items"), facts=items)
        meaning = [self.say("meaning")] if self.is_stated else []
        yield Section(self.say("propositions"), meaning, facts=list(self._propositions()))
        yield from self._findings()
        if court and any(each.lift for each in self.opinion.examinations):
            yield court.assumptions()
            yield court.adding()
        if facts.get("posterior_odds") == "yes" and (
            tables := list(map(odds_table, self._mains()))
        ):
            yield Section(self.say("odds"), tables)
        yield Section(self.say("limitations"), [" ".join(self._limitations())])
        if "discussion" in facts:
            yield Section(self.say("discussion"), _paragraphs(facts["discussion"]))
        yield Section(self.say("signature"), blanks=list(self._blanks()))

    def _people(self) -> Facts:
        stated = {key: self.about.text(key) for key in ("laboratory", "author")}
        stated |= {
            key: self.about.case.get(key, "") for key in ("replaces", "examiner", "reviewer")
        }
        yield from ((self.say(f"{key}_label"), text) for key, text in stated.items() if text)

    def _items(self) -> Facts:
        if exhibits := self.about.case.get("exhibits"):
            yield self.say("exhibits_label"), exhibits
        for examination, account in self.accounts.items():
            if not self.has_several:
                yield from account.items
            elif account.items:
                yield examination.name, " ".join(f"{role}: {text}." for role, text in account.items)

    def _propositions(self) -> Facts:
        """Those of several findings with none of the court's stand in their results."""
        if self.court:
            yield from self.court.propositions()
        elif not self.has_several:
            yield from self.accounts[self.opinion.examinations[0]].propositions

    def _findings(self) -> Iterator[Section]:
        for number, (examination, account) in enumerate(self.accounts.items(), start=1):
            blocks = list(filter(None, self._finding(examination, account)))
            tests = [" ".join(account.tests)] if account.tests else []
            if self.has_several:
                title = self.about.say("opinion", "finding", number=number, name=examination.name)
                yield Section(title, [*blocks, *tests], facts=account.setting)
                continue
            yield Section(self.say("findings"), blocks)
            if tests or account.setting:
                yield Section(self.say("tested_heading"), tests, facts=account.setting)

    def _finding(self, examination: Examination, account: Account) -> Iterator[str]:
        """At the activity level, the LRs about sources are no step to the result, and stay in the annex."""
        yield " ".join(account.observations)
        if self.court and self.opinion.has_sum:
            yield from self.court.of_sources(examination, account)
        else:
            yield " ".join(account.basis)
        if self.court:
            yield from self.court.lifted(examination)

    def _mains(self) -> list[Finding]:
        """The stated results that take in all the others."""
        opinion = self.opinion
        if opinion.has_sum:
            return [opinion.finding(opinion.examinations, pair) for pair in opinion.pairs]
        mains = (each.main for each in opinion.examinations)
        return [main for main in mains if main and not main.withholding]

    def _limitations(self) -> Iterator[str]:
        keys = dict.fromkeys(["meaning"] if self.is_stated else [])
        keys |= dict.fromkeys(
            key for account in self.accounts.values() for key in account.limitations
        )
        is_lifted = any(each.lift for each in self.opinion.examinations)
        for key in keys:
            if not (is_lifted and key in ("source", "transfer")):
                yield self.say(f"limitation_{key}")
        if is_lifted:
            yield self.about.say("opinion", "limitation_assumed")

    def _blanks(self) -> Iterator[list[str]]:
        """A row for the examiner, and one for any reviewer."""
        facts = self.about.case
        rest = [self.say("signed_on"), self.say("signature")]
        names = {
            role: f"{self.say(f'{role}_label')}: {facts[role]}"
            for role in ("examiner", "reviewer")
            if role in facts
        }
        yield [names.get("examiner", self.say("signed_by")), *rest]
        if "reviewer" in names:
            yield [names["reviewer"], *rest]

    def _annex(self) -> Iterator[Section]:
        yield Section(self.say("annex"), [self.say("annex_reading")], opens_a_part=True)
        if self.court:
            yield from self.court.annex()
        if not self.has_several:
            yield from self.accounts[self.opinion.examinations[0]].annex
        if self.is_stated:
            yield Section(self.say("scale"), [scale_table(self.about)])
        files = dict.fromkeys(file for account in self.accounts.values() for file in account.files)
        software = self.say("software"), f"evidstat {__version__}"
        yield Section(self.say("provenance"), facts=[*files, software])
        for examination, account in self.accounts.items():
            if self.has_several and account.annex:
                title = self.about.say("opinion", "annex", name=examination.name)
                yield Section(title, opens_a_part=True)
                yield from account.annex

    def _identity(self) -> Iterator[str]:
        """What every printed page bears, whole."""
        if case_id := self.about.case.get("id") or self.opinion.own_id:
            yield self.say("case", id=case_id)
        if version := self.about.case.get("version"):
            yield self.say("version", version=version)

    def _subject(self) -> Iterator[str]:
        stated, own_id = self.about.case.get("id"), self.opinion.own_id
        yield from self._identity()
        if own_id and stated not in (None, own_id):
            yield shorten(own_id, 60)
        elif not (own_id or self.opinion.is_composed):
            yield self.say("number", number=self.number)


def _paragraphs(text: str | None) -> list[Block]:
    """A blank line starts a new one."""
    lines = "\n".join(line.strip() for line in (text or "").splitlines())
    return [" ".join(part.split()) for part in lines.split("\n\n") if part.strip()]
