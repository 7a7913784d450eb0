"""The unit in a heading such as "K (µg/g)"."""

import re
import unicodedata

from evidstat.io import vocabulary as known

_IN_BRACKETS = re.compile(r"(.+?) ?[(\[]([^()\[\]]+)[)\]]")
_UNIT = re.compile(r"[(\[].*[)\]]|.{0,6}[/%‰°].{0,6}|pp[mbt]|[nµμumck]?m|dB|k?Hz|cps|counts|a\.u\.")


def looks_like_a_unit(cell: str) -> bool:
    return _UNIT.fullmatch(cell) is not None


def name_and_unit(heading: str) -> tuple[str, str]:
    """The unit is in one spelling, and empty if there is none.

    >>> name_and_unit("K [µg / g]"), name_and_unit("K")
    (('K', 'ug/g'), ('K', ''))
    """
    if not (parts := _IN_BRACKETS.fullmatch(heading)):
        return heading, ""
    return parts[1], unicodedata.normalize("NFKC", parts[2]).replace("μ", "u").replace(" ", "")


def with_unit(heading: str, unit: str) -> str:
    unit = unit.strip("()[] ")
    has_it = (
        known.is_no_number(unit)
        or not heading
        or heading.rstrip(")]").endswith((f"({unit}", f"[{unit}"))
    )
    return heading if has_it else f"{heading} ({unit})"
