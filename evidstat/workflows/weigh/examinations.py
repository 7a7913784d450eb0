"""Each finding of a case file: weighed as `apply` weighs it, and lifted to the court's propositions."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from evidstat.case.case import Question
from evidstat.case.finding import Finding
from evidstat.case.items import LEAST_VALUES_NOT_TO_TIE, MeasuredItem
from evidstat.case.lifts import Activity, Given
from evidstat.case.opinion import Examination, Opinion
from evidstat.case.result import CaseResult
from evidstat.case.wording.about import About
from evidstat.case.wording.propositions import Wording, plain_propositions
from evidstat.core.arrays import LN10
from evidstat.core.errors import InputError, Place, counted, listed
from evidstat.core.option_markup import as_key, worded
from evidstat.evidence import Evidence
from evidstat.frozen.file.saving import given_model
from evidstat.frozen.issuing import bounded_among
from evidstat.frozen.model import FrozenModel
from evidstat.frozen.sides import Sides, find_class
from evidstat.io.limits import Limits
from evidstat.workflows.cases.building import case_of
from evidstat.workflows.options import ApplyOptions
from evidstat.workflows.weigh.assumptions import assumed, background_of, given_chances, transfers_of
from evidstat.workflows.weigh.case_file import CaseFile, FindingEntry
from evidstat.workflows.weigh.entry import Entry
from evidstat.workflows.weigh.independence import control_names, refuse_shared_items

_SOURCES = "target", "nontarget"
_OF_ONE_MODEL = "title", "population", "conditions", "source", "propositions", "names"
_FOR_AN_LR = "name", "items", "lr", "stated_by", "given", "grounds", "hp", "hd"
_FOR_NOTHING = (
    "name",
    "items",
    "nothing_found",
    "model",
    "control",
    "transfer",
    "background",
    "grounds",
)


def opinion_of(case_file: CaseFile) -> Opinion:
    findings, propositions = case_file.findings, case_file.propositions
    models = {}
    for number, finding in enumerate(findings):
        _check_keys(finding, propositions)
        if not (finding.entry["lr"].is_given or finding.entry["nothing_found"].switch()):
            with _about(finding):
                limits = Limits.from_mapping(finding.options.get("limits"))
                models[number] = given_model(finding.options["model"], limits)
    words = case_file.words
    about = _shared_words(words, next(iter(models.values()), None))
    if findings[1:]:  # each must be worded on the same scale
        shared = {key: about.text(key) for key in ("language", "decimal_mark", "thousands_mark")}
        entries = {key: value for key, value in words.entries.items() if key != "propositions"}
        words = About(entries | shared | {"verbal_scale": about.verbal_scale.table()})
    examinations = []
    for number, finding in enumerate(findings):
        if number in models:
            examinations.append(_of_a_model(finding, models[number], words, propositions))
        else:
            without_a_model = _stated if finding.entry["lr"].is_given else _of_nothing
            examinations.append(without_a_model(finding, about, propositions))
    if propositions:
        refuse_shared_items(findings, examinations)
    if not findings[1:] and (result := examinations[0].result) and result.case.wording:
        about = result.case.wording.about
    return Opinion(about, examinations, propositions)


def _shared_words(words: About, model: FrozenModel | None) -> About:
    """The first model lends its laboratory's words, but nothing of its own validation."""
    remembered = About.remembered(model).entries if model else {}
    return About({k: v for k, v in remembered.items() if k not in _OF_ONE_MODEL}).updated(words)


def _check_keys(finding: FindingEntry, propositions: Mapping[str, str]) -> None:
    entry = finding.entry
    kinds = {"lr": entry["lr"].is_given, "nothing_found": entry["nothing_found"].switch()}
    for kind, allowed in (("lr", _FOR_AN_LR), ("nothing_found", _FOR_NOTHING)):
        for key, _ in entry.items() if kinds[kind] else ():
            if key not in allowed:
                raise entry[key].error(f"this does not go with {kind}.", "Leave out one of them.")
    if not any(kinds.values()):
        entry["model"].required("Name the model's file, or give someone else's lr.")
    lifts = [key for key in ("given", "transfer") if entry[key].is_given]
    if kinds["nothing_found"]:
        entry["transfer"].required("Say how likely nothing would be found, under each proposition.")
    if lifts and not propositions:
        raise entry[lifts[0]].error("this needs the court's propositions.", "Add [propositions].")
    if propositions and len(lifts) != 1:
        raise entry.error(
            "a finding bears on the court's propositions either by given, or by transfer and background.",
            "Give one of those. For an LR about sources, delete [propositions], and word it by hp and hd.",
        )
    needs = {
        "stated_by": kinds["lr"],
        "background": "transfer" in lifts,
        "fragments_found": "transfer" in lifts,
        "grounds": bool(lifts),
    }
    for key in (key for key, is_used in needs.items() if entry[key].is_given and not is_used):
        cure = (
            "Why the validation fits the case is its relevance."
            if key == "grounds"
            else "Leave it out."
        )
        raise entry[key].error("nothing in this finding uses it.", cure)


@contextmanager
def _about(finding: FindingEntry) -> Iterator[None]:
    """An error of `apply` names its finding, and its options as keys."""
    try:
        yield
    except InputError as error:
        error.offer_only(ApplyOptions.flags())
        place = ", ".join(filter(None, [finding.entry.where, str(error.place or "")]))
        cause, cure = (worded(text, as_key) for text in (error.marked_cause, error.marked_cure))
        raise InputError(cause, cure, Place(place), error.option) from error


def _stated(finding: FindingEntry, about: About, propositions: Mapping[str, str]) -> Examination:
    entry = finding.entry
    source = entry["stated_by"].required("Say who reported this LR, and where.").text()
    lr = assumed(entry["lr"], "lr", source)
    sides = Sides({_SOURCES[0]: 1.0}, {_SOURCES[1]: 1.0})
    first, second = plain_propositions(about, sides, _SOURCES)
    if finding.options:
        first, second = (entry[key].required("Give both hp and hd.").text() for key in ("hp", "hd"))
    evidence = Evidence.from_llr(math.log(lr.value), _SOURCES)
    with _about(finding):
        wording = Wording(about, sides, (first, second), _SOURCES)
    stated = Finding(Question(wording), round(math.log10(lr.value), 12))
    lift = None
    if propositions:
        chances = given_chances(entry, propositions, {}, first)
        lift = Given(evidence, evidence, chances, lr=lr)
    return Examination(finding.name, stated=stated, stated_by=source, lift=lift)


def _of_nothing(
    finding: FindingEntry, about: About, propositions: Mapping[str, str]
) -> Examination:
    entry = finding.entry
    unnamed = about.say("whole_case", "the_control")
    transfers = transfers_of(entry, propositions, control_names(finding), unnamed)
    if entry["background"].is_given:
        background_of(entry)  # it drops out, but a fault in it should not pass
    for key, own in transfers.items():
        if not all(each.chances(0, {})[0] for each in own.values()):
            cause = "nothing was found, to which this gives no chance."
            raise entry["transfer"][key].error(cause, "A search can miss, so give that a chance.")
    return Examination(finding.name, lift=Activity.of_nothing(transfers))


def _of_a_model(
    finding: FindingEntry, model: FrozenModel, words: About, propositions: Mapping[str, str]
) -> Examination:
    entry = finding.entry
    has_transfer = entry["transfer"].is_given
    if model.ordered:
        raise entry["model"].error("an ordinal model gives no LR.", "Use `evidstat apply`.")
    if has_transfer and model.takes != "measurements":
        raise entry["transfer"].error(
            "this is for fragments, and the model takes scores.", "Use given."
        )
    if has_transfer and finding.options.get("one_source"):
        cause = "the activity level weighs every way to group the fragments."
        raise entry["one_source"].error(cause, "Leave it out.")
    keywords: dict[str, Any] = {**finding.options, **({"fragments": True} if has_transfer else {})}
    if _is_by_class(entry) and not model.two_classes:
        keywords |= _sides_by_class(entry, model.classes)
    with _about(finding):
        words = words.updated(About.read(keywords.get("about")))
        if relevance := entry["relevance"].text():
            words = words.updated(About({"grounds": relevance}))
        keywords["about"] = words.entries or None
        options = ApplyOptions(
            **keywords, report=Path()
        )  # so that the case has all that a report needs
        result = CaseResult.of(case_of(model, options))
    reported, *others = result.case.reported
    if others:
        raise entry.error(
            f"its table holds {len(others) + 1} cases or separate comparisons.",
            'Choose one with where, as in where = "case=17".'
            + " Or join its rows with combine or search."
            * (not (options.combine or options.search)),
        )
    entered = [each.text() for each in entry["entered"].each()]
    examination = Examination(finding.name, result, reported, entered=entered)
    if not propositions:
        return examination
    lift = (_activity if has_transfer else _given)(examination, entry, propositions)
    return replace(examination, lift=lift)


def _is_by_class(entry: Entry) -> bool:
    values = (each.value for _, each in entry["given"].items())
    return any(isinstance(value, Mapping) and "value" not in value for value in values)


def _sides_by_class(entry: Entry, classes: Sequence[Any]) -> dict[str, Any]:
    """The classes that have a chance are weighed, so evidence for any other withholds the finding."""
    for key in ("target", "nontarget", "combine", "search"):
        if entry[key].is_given:
            raise entry[key].error(
                "this gives an LR of two sides, and given is by class.", "Leave out one."
            )
    if not all(
        isinstance(each.value, Mapping) and "value" not in each.value
        for _, each in entry["given"].items()
    ):
        raise entry["given"].error("give the chances by class for every proposition, or for none.")
    named = {
        find_class(label, classes)
        for _, each in entry["given"].items()
        for label, chance in each.items()
        if chance.value != 0
    }
    if None in named or len(named) < 2:
        raise entry["given"].error(
            f"two or more of the classes {listed(classes)} must have a chance, and no other."
        )
    first, *others = (str(label) for label in classes if label in named)
    return {"target": first, "nontarget": others}


def _given(examination: Examination, entry: Entry, propositions: Mapping[str, str]) -> Given | None:
    """There is none if the finding is withheld, but its assumptions are still checked."""
    assert examination.result is not None
    case, main = examination.result.case, examination.main
    if main is None:
        raise entry["given"].error(
            "the finding has several results, which are not independent.",
            "Use transfer for fragments, or join the comparisons with combine or search.",
        )
    wording, comparisons = main.question.wording, case.comparisons
    sides, classes = wording.sides, comparisons.model.classes
    if len(classes) > 2 and _is_by_class(entry):
        alone = (Sides({label: 1.0}, {label: 1.0}) for label in sides.classes)
        texts = [plain_propositions(wording.about, side, classes)[0] for side in alone]
        chances = given_chances(
            entry, propositions, dict(zip(sides.classes, texts, strict=True)), ""
        )
        bounds = comparisons.model.bounds_to_issue(comparisons.unbounded)
        issued = bounded_among(comparisons.evidence, bounds, sides.classes)[0]
        free = comparisons.without_limits.subset(sides.classes)[0]
        is_at_a_bound = not np.allclose(issued.log_ratios, free.log_ratios)
    else:
        if sides.assumed and not _is_by_class(entry):
            cause = f"these chances could be those of either of {listed(classes)}."
            raise entry["given"].error(cause, "Say which with target.")
        subjects = (
            {} if sides.grouped else dict(zip(sides.classes, wording.propositions, strict=True))
        )
        chances = given_chances(entry, propositions, subjects, wording.propositions[0])
        issued, free = (
            Evidence.from_llr(x * LN10, _SOURCES) for x in (main.log10_lr, main.free_log10)
        )
        is_at_a_bound = main.at_least
    return None if examination.is_withheld else Given(issued, free, chances, is_at_a_bound)


def _activity(
    examination: Examination, entry: Entry, propositions: Mapping[str, str]
) -> Activity | None:
    assert examination.result is not None
    case = examination.result.case
    pairs = case.comparisons.pairs
    transfers = transfers_of(
        entry, propositions, list(dict.fromkeys(p.control.name for p in pairs))
    )
    background = background_of(entry)
    rule = "The activity level needs every recovered fragment to have been measured and weighed."
    count = sum(item.count for item in {pair.fragments for pair in pairs} if item)
    if entry["fragments_found"].is_given and entry["fragments_found"].whole_number() != count:
        raise entry["fragments_found"].error(f"the files hold {counted(count, 'fragment')}.", rule)
    if any(used.option == "recovered" and used.lacks_some for used in case.used):
        raise entry["recovered"].error("some of its rows were left out.", rule)
    _refuse_repeated_fragments(entry, list(dict.fromkeys(pair.recovered for pair in pairs)))
    if examination.is_withheld:
        return None
    try:
        return Activity.of(case.comparisons, transfers, background)
    except InputError as error:
        raise entry["background"].error(error.marked_cause, error.marked_cure) from None


def _refuse_repeated_fragments(entry: Entry, items: Sequence[MeasuredItem]) -> None:
    """The items are pooled, so a row that two of them hold would count twice."""
    for first, second in combinations(items, 2):
        rows = set.intersection(
            *(set(map(tuple, item.measured.values.tolist())) for item in (first, second))
        )
        if sum(map(len, rows)) >= LEAST_VALUES_NOT_TO_TIE:
            cause = (
                f"{listed([first.name, second.name])} hold {counted(len(rows), 'row')} in common."
            )
            raise entry["recovered"].error(cause, "Give each fragment once.")
