"""How laboratories write a value below the detection limit: ``<3``, ``<LOD`` or ``n.d.``."""

import re

SHARE_OF_DETECTION_LIMIT = 0.65
_BELOW = re.compile(r"(?:<=?|[≤＜])\s*(.+)")
_WORDS = re.compile(r"nd|nn|b?(m?dl|l?lo[dq]|l[dq])|below[a-z]+|notdetected|nondetect|undetected")


def after_the_sign(text: str) -> str:
    """What follows a ``<``, if the cell starts with one."""
    below = _BELOW.fullmatch(text)
    return below[1] if below else ""


def is_a_word_for_one(text: str) -> bool:
    """Whether a cell says that it is a non-detect, and gives no limit."""
    rest = after_the_sign(text)
    letters = re.sub(r"[\W_]", "", text.casefold())
    return bool((rest and not re.search(r"\d|>", rest)) or _WORDS.fullmatch(letters))
