"""The answers of the form of the court's question, as the entries of a case file.

Each finding has a slot, with which the names of its fields start. Chances are typed as percentages.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from evidstat.app.folder.drafts import Draft
from evidstat.app.folder.names import same_name
from evidstat.app.folder.records import Record, Records
from evidstat.app.folder.reports import latest_versions, report_of
from evidstat.app.folder.standing import Standings
from evidstat.app.forms.calls import keywords_of
from evidstat.app.forms.numbers import with_a_point
from evidstat.app.forms.tasks import COURT
from evidstat.core.errors import InputError, quoted

PROPOSITIONS = "first", "second", "third"
CHOSEN, ADDED = (
    "chosen",
    "added",
)  # among the values: the slots that count, and those with no record
STATED, NOTHING = "lr", "nothing"
_ENDS = {"value": "", "low": "-low", "high": "-high"}


@dataclass(frozen=True)
class Slot:
    """A finding that can be taken in: a `record` of the case, someone else's LR, or a search in vain."""

    name: str
    record: Record | None = None

    @property
    def kind(self) -> str:
        return self.record.entries["task"] if self.record else self.name.rstrip("0123456789")

    @property
    def controls(self) -> Sequence[str]:
        """A record of an earlier release has only the names of its tables."""
        if self.record is None:
            return [""] if self.kind == NOTHING else []
        draft = Draft.from_dict(self.record.entries | {"id": ""})
        return self.record.summary.get("controls") or list(keywords_of(draft).get("control", ()))


def slot_of(record: Record) -> Slot:
    """All the versions of a report have one, so the latest is weighed."""
    return Slot("r" + sha256(report_of(record).encode()).hexdigest()[:8], record)


def slots_of(records: Records, draft: Draft) -> list[Slot]:
    """Each report that stands and is of the case or was chosen, and then those that were added."""
    standings, chosen = Standings(records), draft.values.get(CHOSEN, [])
    latest = (versions[0] for versions in reversed(latest_versions(records)))
    slots = [
        slot_of(record)
        for record in latest
        if record.entries["task"] != COURT and not standings.withdrawal_of(record.origin)
    ]
    of_the_case = [
        slot
        for slot in slots
        if slot.name in chosen
        or (slot.record and same_name(slot.record.title, draft.words.get("id", "")))
    ]
    return [*of_the_case, *map(Slot, draft.values.get(ADDED, []))]


@dataclass(frozen=True)
class Answers:
    draft: Draft

    def chosen(self, records: Records) -> list[Slot]:
        names = self.draft.values.get(CHOSEN, [])
        slots = [slot for slot in slots_of(records, self.draft) if slot.name in names]
        if len(slots) < len(names):
            raise InputError(
                "A finding has been withdrawn since you chose it.", "Check those that are left."
            )
        if not slots:
            raise InputError("No finding is taken in.", "Tick one, or add one.", option="findings")
        if slots[1:] and "independent" not in self.draft.words:
            cause = "The findings' LRs would be multiplied, which is right only if they are independent."
            raise InputError(cause, "Say why they are.", option="word-independent")
        return slots

    def propositions(self) -> dict[str, str]:
        texts = {key: self._text(key) for key in PROPOSITIONS[:2]}
        return texts | {key: text for key in PROPOSITIONS[2:] if (text := self._typed(key))}

    def finding(self, slot: Slot) -> dict[str, Any]:
        """All its entries but those of a record's own weighing."""
        name = slot.name
        entries: dict[str, Any] = {"name": self._text(f"{name}-name")}
        if slot.kind == STATED:
            entries["lr"] = self._figure(f"{name}-lr", is_large=True)
            entries |= {key: self._text(f"{name}-{key}") for key in ("stated_by", "hp", "hd")}
        if not slot.controls or (slot.record and self._text(f"{name}-way") == "given"):
            entries["given"] = {
                key: self._chance(f"{name}-given-{key}") for key in self.propositions()
            }
            return entries | {"grounds": self._text(f"{name}-given-grounds")}
        controls = slot.controls if slot.record else [self._text(f"{name}-control")]
        entries["transfer"] = {
            key: {
                control: self._transfer(field, slot)
                for place, control in enumerate(controls)
                if not self._typed(f"{(field := f'{name}-{key}-{place}')}-never")
            }
            for key in self.propositions()
        }
        entries["grounds"] = self._text(f"{name}-transfer-grounds")
        if slot.record is None:
            return entries | {"nothing_found": True}
        background = {
            key: self._counts(f"{name}-{key}", least)
            for least, key in enumerate(("groups", "sizes"))
        }
        entries["background"] = background | {"grounds": self._text(f"{name}-survey-grounds")}
        return entries | {
            "fragments_found": self._count(f"{name}-found", self._text(f"{name}-found"))
        }

    def _transfer(self, field: str, slot: Slot) -> dict[str, Any]:
        """Where nothing was found, only the chance of that counts."""
        none = self._chance(f"{field}-none")
        if slot.record is None:
            return {"none": none}
        return {"none": none, "mean": self._figure(f"{field}-mean", least=1)}

    def _typed(self, field: str) -> str:
        return self.draft.values.get(field, [""])[0]

    def _text(self, field: str) -> str:
        if not (text := self._typed(field)):
            raise InputError(
                "A question has no answer.", "Nothing is assumed for you.", option=field
            )
        return text

    def _chance(self, field: str) -> float | dict[str, float]:
        return self._figure(field, most=100, unit=100)

    def _figure(
        self,
        field: str,
        least: float = 0,
        most: float = 1e15,
        unit: int = 1,
        is_large: bool = False,
    ) -> float | dict[str, float]:
        has_range = self._typed(f"{field}-low") or self._typed(f"{field}-high")
        figures = {}
        for end, suffix in list(_ENDS.items())[: 3 if has_range else 1]:
            text = self._text(field + suffix)
            try:
                number = float(
                    with_a_point(text.removesuffix("%").strip(), field + suffix, is_large)
                )
            except InputError:
                raise
            except ValueError:
                number = -1
            if not least <= number <= most:
                what = (
                    "a percentage from 0 to 100"
                    if unit == 100
                    else f"a number of at least {least:g}"
                )
                raise InputError(f"{quoted(text)} is not {what}.", option=field + suffix)
            figures[end] = float(f"{number / unit:.12g}")
        if has_range and not figures["low"] <= figures["value"] <= figures["high"]:
            raise InputError(
                "A value is not within its own range.", "Correct one of them.", option=field
            )
        return figures if has_range else figures["value"]

    def _counts(self, field: str, least: int) -> dict[str, int]:
        texts = self._text(field).replace(";", " ").replace(", ", " ").split()
        counts = {str(k): self._count(field, text) for k, text in enumerate(texts, start=least)}
        if not any(list(counts.values())[1:]):
            cause = "No curve can be fitted to a survey whose counts are all of the first kind."
            raise InputError(
                cause, "Give the counts of a larger one, with spaces between them.", option=field
            )
        return counts

    def _count(self, field: str, text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,9}", text):
            cure = "Write whole numbers with no marks, and spaces between them."
            raise InputError(f"{quoted(text)} is not a count.", cure, option=field)
        return int(text)
