"""The laboratory's criteria as sentences with a blank, each of which stands for a rule of ``--require``."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from evidstat.app.forms.numbers import with_a_point
from evidstat.app.forms.plain_words import plainly
from evidstat.core.errors import InputError, quoted
from evidstat.validation.criteria import Verdict


@dataclass(frozen=True)
class CriterionSentence:
    rule: str
    sentence: str
    explanation: str
    unit: Literal["bits", "%", "LR"]
    needs_two_classes: bool = True
    needs_model: bool = False

    def stated(self, limit: float) -> str:
        if self.unit == "LR":  # never rounded down, which would ask for less
            return f"{self.rule}{math.ceil(math.log10(limit) * 1e6 - 1e-6) / 1e6:.7g}"
        return f"{self.rule}{limit:.10g}{'%' if self.unit == '%' else ''}"


SENTENCES = {
    "cost": CriterionSentence(
        "cllr<",
        "The cost is under",
        "The cost, Cllr, is 0 for perfect LRs and 1 for LRs that say nothing about two classes.",
        "bits",
        needs_two_classes=False,
    ),
    "upper-cost": CriterionSentence(
        "cllr_upper<",
        "The upper 95% limit of the cost is under",
        "This is stricter: it also takes enough sources to be sure of the cost.",
        "bits",
        needs_two_classes=False,
    ),
    "false-support": CriterionSentence(
        "misleading_nontargets<",
        "The rate of misleading support is under",
        "The share of comparisons of different sources that get an LR above 1.",
        "%",
    ),
    "false-opposition": CriterionSentence(
        "misleading_targets<",
        "The rate of misleading opposition is under",
        "The share of comparisons of one source that get an LR below 1.",
        "%",
    ),
    "equal-error": CriterionSentence(
        "eer<",
        "The equal error rate is under",
        "The rate of error at the threshold where both kinds are as frequent.",
        "%",
    ),
    "strongest": CriterionSentence(
        "issued_upper>=",
        "The strongest LR that can be reported is at least",
        "No LR is reported beyond what the size of the validation can support.",
        "LR",
        needs_model=True,
    ),
}


def rules_of(limits: Mapping[str, str], classes: int = 2) -> list[str]:
    """Those of the sentences whose blank is filled."""
    rules = []
    for key, text in limits.items():
        unit = SENTENCES[key].unit
        written = with_a_point(
            text.removesuffix(unit).strip(), f"criterion-{key}", is_large=unit == "LR"
        )
        try:
            limit = float(written)
        except ValueError:
            limit = math.nan
        ends = {"bits": (0, math.log2(classes)), "%": (0, 100), "LR": (1, 1e15)}
        least, most = ends[unit]
        if not least < limit <= most:
            cure = f"Give a number above {least} and up to {most:,.4g}, or leave it blank."
            cure = "Give a number above 1, or leave it blank." if least else cure
            raise InputError(
                f"{quoted(text)} cannot be this limit.", cure, option=f"criterion-{key}"
            )
        rules.append(SENTENCES[key].stated(limit))
    return rules


def verdict_in_words(entry: Mapping[str, Any]) -> str:
    """A verdict as a record keeps it, in which a figure that could not be had is null."""
    value = math.nan if entry["value"] is None else float(entry["value"])
    return plainly(Verdict(**{**entry, "value": value}).sentence)
