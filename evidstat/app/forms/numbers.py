"""A number as a person types it. A browser's own number field would turn 0,5 into 5 without a word."""

import re

from evidstat.core.errors import InputError, quoted


def with_a_point(text: str, field: str, is_large: bool = False) -> str:
    """Either mark is taken as the decimal one, unless it could be a thousands mark.

    Of a number that `is_large` as a rule, such as an LR, it is then taken as that.

    >>> with_a_point("0,5", "cost"), with_a_point("1.234", "cost"), with_a_point("10 000", "lr")
    ('0.5', '1.234', '10000')
    >>> with_a_point("1,000", "lr", is_large=True), with_a_point("2.000.000", "lr", is_large=True)
    ('1000', '2000000')
    """
    marks = r"\s'’" + (",." if is_large else "")
    if re.fullmatch(rf"[1-9]\d{{0,2}}([{marks}])\d{{3}}(\1\d{{3}})*", text):
        return re.sub(r"\D", "", text)
    if re.fullmatch(r"[+-]?[1-9]\d{0,2}(,\d{3}|\.000)", text):
        cause = f"{quoted(text)} may or may not have a thousands mark."
        raise InputError(
            cause, "Write a whole number with no mark, and a fraction with a point.", option=field
        )
    return text.replace(",", ".")
