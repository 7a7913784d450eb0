"""The words for LRs that come from several comparisons: their propositions, and what they rest on."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

from evidstat.case.case import Question
from evidstat.case.pairs import ItemPair
from evidstat.case.wording.about import About
from evidstat.case.wording.propositions import Wording

_SURE = 0.99
_OF_A_LIST = re.compile(
    r"\b((one|any|some\w*) (of|in|on|among)|among|list(ed)?|database|searched)\b", re.I
)
_OPENINGS = {
    "The",
    "This",
    "That",
    "A",
    "An",
    "Another",
    "Some",
    "Someone",
    "One",
    "None",
    "No",
    "It",
    "They",
}


@dataclass(frozen=True)
class ItemWording:
    """For so many `controls` and `recovered` items. The propositions are `stated` if the user gave them."""

    wording: Wording
    stated: bool
    controls: int = 1
    recovered: int = 1

    @property
    def about(self) -> About:
        return self.wording.about

    def say(self, key: str, **values: object) -> str:
        return self.about.say("whole_case", key, **values)

    @property
    def serves_each_pair(self) -> bool:
        """Whether the user's propositions can be filled in for every pair, as {control} and {recovered}."""
        text = " ".join(self.wording.propositions)
        counts = {"{control}": self.controls, "{recovered}": self.recovered}
        return self.stated and all(name in text for name, count in counts.items() if count > 1)

    def _of_pairs(self, pairs: Sequence[ItemPair]) -> Wording:
        recovered = pairs[0].recovered.name
        names = [pair.control.name for pair in pairs]
        one = every = self._quoted(names[0]) if self.controls > 1 else self.say("the_control")
        if len(pairs) > 1:
            one, every = (self.say(key, count=len(pairs)) for key in ("one_control", "any_control"))
        item = self._quoted(recovered) if self.recovered > 1 else self.say("the_recovered")
        plain = self._plain(pairs[0], item, one, every)
        is_one_comparison = self.controls == self.recovered == 1 and not pairs[0].fragments
        if not self.serves_each_pair:
            return self.wording if is_one_comparison else plain
        own = self._filled(
            recovered, self.about.few(names, f" {self.about.say('statement', 'or')} ")
        )
        return own if is_one_comparison else replace(own, computed=plain.propositions)

    def of_any_pair(self, pair: ItemPair) -> Wording:
        """What the propositions of all the pairs of a case have in common."""
        if self.controls == self.recovered == 1:
            return self._of_pairs([pair])
        recovered, control = self.say("the_recovered"), self.say("the_control")
        if self.serves_each_pair:
            return self._filled(recovered, control)
        return self._plain(pair, recovered, control, control)

    def question(self, pairs: Sequence[ItemPair]) -> Question:
        """That of one recovered item, against one control or against any of several."""
        recovered = pairs[0].recovered.name
        control = self.say("one_control", count=len(pairs)) if pairs[1:] else pairs[0].control.name
        label = self.say("pair", recovered=recovered, control=control)
        return Question(self._of_pairs(pairs), label, recovered, list(self._basis(pairs)), pairs)

    def _basis(self, pairs: Sequence[ItemPair]) -> Iterator[str]:
        if fragments := pairs[0].fragments:
            groupings = fragments.groupings
            yield self.say("basis_fragments")
            if not groupings.is_exact:
                yield self.say("basis_sampled")
        if len(pairs) > 1:
            yield self.say("basis_controls")
            if fragments:
                yield self.say("basis_not_exclusive")
        if fragments and fragments.count > 1:
            chance = chance_in_words(self.about, fragments.groupings.chance)
            groups = ", ".join(f"({part.name})" for part in fragments.parts)
            yield self.say("basis_grouping", grouping=groups, chance=chance)

    def _filled(self, recovered: str, control: str) -> Wording:
        names = {"{recovered}": recovered, "{control}": control}
        first, second = (
            re.sub("|".join(map(re.escape, names)), lambda match: names[match[0]], text)
            for text in self.wording.propositions
        )
        return replace(self.wording, propositions=(first, second))

    def _plain(self, pair: ItemPair, recovered: str, one: str, every: str) -> Wording:
        keys = ("some", "none") if pair.fragments else ("same", "different")
        first = self.say(keys[0], recovered=recovered, control=one)
        second = self.say(keys[1], recovered=recovered, control=every)
        return _reworded(self.wording, first, second)

    def _quoted(self, name: str) -> str:
        return self.about.say("statement", "quoted", name=name)


@dataclass(frozen=True)
class SearchWording:
    """The words for a search. Someone's own serve the candidates, or the search as a whole, or neither.

    They serve neither if they may name one person: by one of the candidates' `ids`, or by a capital.
    """

    wording: Wording
    ids: Collection[str]

    @cached_property
    def serves(self) -> Literal["candidate", "search", "neither"]:
        first, second = self.wording.propositions
        if self.wording.computed is None:
            return "candidate"
        # Only an alternative that is of "another" may describe a population, such as Dutch men.
        texts = (
            [first]
            if re.match(r"(an?other|an unknown) (?!.*than)", second, re.I)
            else [first, second]
        )
        for opening, *others in (re.findall(r"\w[\w/-]*", text) or [""] for text in texts):
            words = others if opening in _OPENINGS else [opening, *others]
            if any(word[:1].isupper() or word in self.ids for word in words):
                return "neither"
        return "search" if _OF_A_LIST.search(first) else "candidate"

    @cached_property
    def of_a_candidate(self) -> Wording:
        say = partial(self.wording.about.say, "whole_case")
        if self.serves != "candidate":
            return _reworded(self.wording, say("this_candidate"), say("not_this_candidate"))
        return self.wording

    def of_the_search(self, candidates: int) -> Wording:
        about = self.wording.about
        say = partial(about.say, "whole_case", count=about.count(candidates))
        plain = say("one_candidate"), say("no_candidate")
        return (
            replace(self.wording, computed=plain)
            if self.serves == "search"
            else _reworded(self.wording, *plain)
        )


def _reworded(wording: Wording, first: str, second: str) -> Wording:
    """With the project's own propositions, which say just what was computed."""
    return replace(wording, propositions=(first, second), remembered=False, computed=None)


def chance_in_words(about: About, chance: float) -> str:
    """A whole percentage, which never says that something is certain or impossible."""
    if 1 - _SURE <= chance <= _SURE:
        return f"{chance:.0%}"
    key, limit = ("over", _SURE) if chance > _SURE else ("under", 1 - _SURE)
    return about.say("whole_case", key, value=f"{limit:.0%}")
