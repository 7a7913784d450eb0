"""Reading what the examiner assumes: `given`, `transfer` and `background`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from evidstat.case.assumptions import Assumed, Distribution, Geometric, Kind, Listed, Survey
from evidstat.case.lifts import Background
from evidstat.core.errors import listed, quoted
from evidstat.frozen.sides import find_class
from evidstat.workflows.weigh.entry import Entry

Transfers = dict[str, dict[str, Distribution]]  # by proposition, and then by control
_RANGE_KEYS = "value", "low", "high"
_TRANSFER_KEYS = "none", "mean", "probabilities", "grounds"
_BACKGROUND_KEYS = "groups", "sizes", "group_probabilities", "size_probabilities", "grounds"
_GREATEST = 1e15
_NO_DEFAULT = "No assumption has a default."


def assumed(entry: Entry, kind: Kind, grounds: str, **subject: Any) -> Assumed:
    """From a number, or from ``{value, low, high}``."""
    entry.required(f"Give a number. {_NO_DEFAULT}")
    ends = [entry] * 3
    if isinstance(entry.value, Mapping):
        entry.with_only(_RANGE_KEYS)
        ends = [
            entry[key].required("A range has a value, a low and a high.") for key in _RANGE_KEYS
        ]
    value, low, high = (end.number() for end in ends)
    figure = Assumed(kind, entry.key, value, low, high, grounds, **subject)
    if not low <= value <= high:
        raise entry.error(f"the value {value:g} is not within its range, {low:g} to {high:g}.")
    if figure.is_a_chance and not 0 <= low <= high <= 1:
        cause = f"a chance is from 0 to 1; found {low if low < 0 else high:g}."
        raise entry.error(cause, "Write 25% as 0.25.")
    if kind == "mean" and not 1 <= low <= high <= _GREATEST:
        raise entry.error("this is the mean number if any are found, and so is at least 1.")
    if kind == "lr" and not 1 / _GREATEST <= low <= high <= _GREATEST:
        raise entry.error(
            "an LR is from 1e-15 to 1e15.", "Give the LR itself, and not its logarithm."
        )
    return figure


def given_chances(
    finding: Entry, propositions: Mapping[str, str], subjects: Mapping[Any, str], first: str
) -> dict[str, Assumed | Listed]:
    """For each proposition, the chance that `first` holds, or that of each class in `subjects`."""
    grounds = _grounds(finding)
    chances: dict[str, Assumed | Listed] = {}
    for key, entry in _by_proposition(finding["given"], propositions, "Give its chance.").items():
        if not isinstance(entry.value, Mapping) or set(entry.value) & set(_RANGE_KEYS) - set(
            subjects
        ):
            chances[key] = assumed(entry, "given", grounds, proposition=key, subject=first)
            continue
        named = {label: each for label, each in entry.items() if each.value != 0}
        by_class = {find_class(label, list(subjects)): each for label, each in named.items()}
        if None in by_class or len(by_class) < len(named):
            cause = f"the classes are {listed(subjects)}; found {listed(entry.value)}."
            raise entry.error(cause, "Name each at most once.")
        each_class = (
            assumed(
                by_class.get(label) or Entry(0, entry.where, (*entry.keys, str(label))),
                "given", grounds, proposition=key, subject=subject,
            )
            for label, subject in subjects.items()
        )  # fmt: skip
        chances[key] = _summing_to_one(entry, list(each_class))
    return chances


def transfers_of(
    finding: Entry, propositions: Mapping[str, str], controls: Sequence[str], unnamed: str = ""
) -> Transfers:
    """With one control, its name may be left out. With none listed, any serve, or it is the `unnamed` one."""
    table, cure = finding["transfer"], "If nothing would be transferred, give it as {}."
    transfers: Transfers = {}
    for key, entry in _by_proposition(table, propositions, cure).items():
        by_control = dict(entry.items())
        if by_control.keys() & set(_TRANSFER_KEYS) - set(controls):
            if controls[1:]:
                cure = f'Name the control, as in {entry.key}."{controls[0]}".'
                raise entry.error("there are several controls.", cure)
            by_control = {controls[0] if controls else unnamed: entry}
        elif controls:
            entry.with_only(controls, "control")
        transfers[key] = {
            name: _transfer(own, finding, proposition=key, subject=name)
            for name, own in by_control.items()
        }
    if not any(transfers.values()):
        raise table.error("no proposition has any transfer, so the finding cannot tell them apart.")
    return transfers


def background_of(finding: Entry) -> Background:
    cure = f"Give a survey of unconnected people, as background.groups and background.sizes. {_NO_DEFAULT}"
    table = finding["background"].required(cure).with_only(_BACKGROUND_KEYS)
    grounds = _grounds(table)
    return Background(
        _surveyed(table["groups"], table["group_probabilities"], grounds, 0),
        _surveyed(table["sizes"], table["size_probabilities"], grounds, 1),
    )


def _by_proposition(table: Entry, propositions: Mapping[str, str], cure: str) -> dict[str, Entry]:
    table.with_only(propositions, "proposition")
    for key in propositions:
        if not table[key].is_given:
            raise table.error(
                f"the proposition {quoted(key)} has no entry.", f"{cure} {_NO_DEFAULT}"
            )
    return {key: table[key] for key in propositions}


def _grounds(table: Entry) -> str:
    return table["grounds"].required("Say what these figures rest on. The report prints it.").text()


def _transfer(entry: Entry, finding: Entry, **subject: Any) -> Distribution:
    """The finding's grounds serve an entry that has none of its own."""
    entry.with_only(_TRANSFER_KEYS)
    grounds = _grounds(
        finding if finding["grounds"].is_given and not entry["grounds"].is_given else entry
    )
    if finding["nothing_found"].switch() and not (
        entry["mean"].is_given or entry["probabilities"].is_given
    ):
        none = assumed(entry["none"], "none", grounds, **subject)
        return Geometric(none, None)
    if not entry["probabilities"].is_given:
        return Geometric(
            assumed(entry["none"], "none", grounds, **subject),
            assumed(entry["mean"], "mean", grounds, **subject),
        )
    if entry["none"].is_given or entry["mean"].is_given:
        raise entry.error("give either none and mean, or probabilities.")
    return _listed(entry["probabilities"], "transferred", grounds, 0, **subject)


def _surveyed(counts: Entry, chances: Entry, grounds: str, least: int) -> Distribution:
    if counts.is_given == chances.is_given:
        raise counts.error(f"give either this, a survey's counts, or {chances.key}.")
    if chances.is_given:
        return _listed(chances, "sizes" if least else "groups", grounds, least)
    by_number = {}
    for key, count in counts.items():
        if (
            not (key.isascii() and key.isdigit() and len(key) < 7 and int(key) >= least)
            or int(key) in by_number
        ):
            raise count.error(
                f"each key is another whole number from {least}, as in {{{least} = 20, 2 = 3}}."
            )
        by_number[int(key)] = count.whole_number()
    if least not in by_number:
        what = "groups had one fragment" if least else "people had no group"
        raise counts.error(
            f"it does not say how many {what}.", f"Add that, as {least} = N, even if it is 0."
        )
    if not any(count for number, count in by_number.items() if number > least):
        found = "no group of more than one fragment" if least else "nothing"
        cause = f"this survey found {found}, so no curve can be fitted to it."
        raise counts.error(cause, f"Use a larger survey, or judge {chances.key} yourself.")
    return Survey.fitted(by_number, "sizes_shape" if least else "groups_shape", counts.key, grounds)


def _listed(entry: Entry, kind: Kind, grounds: str, least: int, **subject: Any) -> Listed:
    each = enumerate(entry.each(), start=least)
    return _summing_to_one(entry, [assumed(x, kind, grounds, count=k, **subject) for k, x in each])


def _summing_to_one(entry: Entry, chances: Sequence[Assumed]) -> Listed:
    total = math.fsum(chance.value for chance in chances)
    if abs(total - 1) > 1e-6:
        raise entry.error(f"these chances sum to {total:.7g}.", "Make them sum to 1.")
    return Listed(chances)
