"""A number as a person types it. A browser's own number field would turn 0,5 into 5 without a word."""

import re

from evidstat.core.errors import InputError, quoted


def with_a_point(text: str, field: str) -> str:
    """Either mark is taken as the decimal one, unless it could be a thousands mark.

    >>> with_a_point("0,5", "cost"), with_a_point("1.234", "cost")
    ('0.5', '1.234')
    """
    if re.fullmatch(r"[+-]?[1-9]\d{0,2}(,\d{3}|\.000)", text):
        cause = f"{quoted(text)} may or may not have a thousands mark."
        raise InputError(
            cause, "Write a whole number with no mark, and a fraction with a point.", option=field
        )
    return text.replace(",", ".")
