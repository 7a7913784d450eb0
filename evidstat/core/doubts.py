"""The warnings that question a guess about the input, and a user's reasons for going on regardless."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from evidstat.core.errors import InputError, counted, listed, quoted
from evidstat.core.notices import Notice

# The codes of doubts. docs/files.md says what each means, and what settles it.
OF_THE_INPUT = (
    "target-assumed", "label-is-threshold", "label-unused", "targets-marked", "pairs-reversed",
    "better-score-unused", "maybe-source", "source-is-pair",
    "ids-differ-by-case", "maybe-counts", "maybe-long", "matrix-stray-column", "derived-features",
    "feature-mostly-text", "maybe-failures", "wild-score", "wild-measurement", "constant-class",
    "self-comparisons", "category-slip", "rows-lost", "mean-rows", "maybe-lr",
    "looks-reversed", "kinds-of-source",
)  # fmt: skip
OF_THE_SCALE = (
    "log-base", "layout-scale", "no-lr-below-one", "maybe-probabilities", "maybe-prevalence",
)  # fmt: skip
OF_THE_MODEL = ("criterion-fails-as-issued",)
DOUBTS = (*OF_THE_INPUT, *OF_THE_SCALE, *OF_THE_MODEL)


@dataclass(frozen=True)
class Overruled:
    """A doubt, and the reason that was given for going on in spite of it."""

    code: str
    finding: str
    reason: str

    @property
    def sentence(self) -> str:
        return f"A doubt was overruled. {self.finding} The reason given: {self.reason}"


class OpenDoubtsError(InputError):
    """The stop of a run that would keep or judge a guess. Its message has a line for each of the `doubts`."""

    doubts: Sequence[Notice] = ()

    @classmethod
    def of(cls, doubts: Sequence[Notice], outcome: str) -> "OpenDoubtsError":
        lines = [f"- {doubt.code}: {doubt.message}" for doubt in doubts]
        cause = (
            f"{outcome} while {counted(len(doubts), 'doubt')} {'are' if doubts[1:] else 'is'} open."
        )
        codes = dict.fromkeys(doubt.code for doubt in doubts)
        despite = " ".join(f'`--despite "{code}=REASON"`' for code in codes)
        cure = f"To go on regardless, with the reason in the report, pass {despite}."
        error = cls("\n".join([cause, *lines, cure]), option="despite")
        error.doubts = doubts
        return error


def doubts_among(notices: Sequence[Notice], codes: Collection[str] = DOUBTS) -> list[Notice]:
    """A note with the code of a doubt is too slight to be one."""
    return [n for n in dict.fromkeys(notices) if n.level == "warning" and n.code in codes]


def checked_reasons(despite: Mapping[str, str] | None, codes: Collection[str]) -> dict[str, str]:
    """The reasons of ``--despite`` by their codes, which must be among these."""
    if not isinstance(despite, Mapping | None):
        raise InputError("Give despite as {code: reason}.", option="despite")
    reasons = {}
    for name, reason in (despite or {}).items():
        if (code := str(name).strip().replace("_", "-")) not in codes:
            cause = f"`--despite` {quoted(name)} is not a code that can be overruled here."
            raise InputError(cause, f"The codes are {listed(codes, 40)}.", option="despite")
        if not (isinstance(reason, str) and reason.strip()):
            cause = f"`--despite` {code} has no reason."
            raise InputError(cause, "Give one, for the report to print.", option="despite")
        reasons[code] = reason.strip()
    return reasons
