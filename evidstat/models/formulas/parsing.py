"""Formulas that name columns and nothing else: ``y ~ a + b``, ``y ~ . - id``, backticks.

The usual formula engines evaluate Python, which a saved model must never do.
"""

import re
from collections.abc import Sequence

from evidstat.core.errors import InputError, listed, quoted

_TOKEN = re.compile(r"\s*(?:`(?P<quoted>[^`]+)`|(?P<name>[\w.]+)|(?P<sign>[~+-])|(?P<other>\S))")


def parse_formula(formula: str, columns: Sequence[str]) -> tuple[str, list[str]]:
    """The response and the terms of a formula over these columns.

    >>> parse_formula("y ~ . - id", ["id", "a", "b c", "y"])
    ('y', ['a', 'b c'])
    """
    matches = _TOKEN.finditer(formula.strip())
    tokens = [(match.lastgroup, match[match.lastgroup or 0]) for match in matches]
    if other := next((text for kind, text in tokens if kind == "other"), None):
        raise InputError(
            f"The formula {quoted(formula)} has {quoted(other)}. It may only name columns, joined "
            "by + or -: compute any other term as a column, and put an unusual name in backticks."
        )
    names, signs = tokens[::2], [text if kind == "sign" else "" for kind, text in tokens[1::2]]
    if (
        len(names) != len(signs) + 1
        or signs[:1] != ["~"]
        or not set(signs[1:]) <= {"+", "-"}
        or any(kind == "sign" for kind, _ in names)
    ):
        raise InputError(f"The formula {quoted(formula)} is not of the form 'label ~ a + b'.")
    response = _column(names[0][1], columns)
    terms: list[str] = []
    for sign, (kind, name) in zip(signs, names[1:], strict=True):
        everything = kind == "name" and name == "."
        meant = [c for c in columns if c != response] if everything else [_column(name, columns)]
        terms = [term for term in terms if term not in meant] if sign == "-" else terms + meant
    if response in terms or not terms:
        raise InputError(f"The formula {quoted(formula)} needs a term, other than its label.")
    return response, list(dict.fromkeys(terms))


def _column(name: str, columns: Sequence[str]) -> str:
    if list(columns).count(name) != 1:
        found = "more than one" if name in columns else "no"
        raise InputError(
            f"The data has {found} column {quoted(name)}. It has {listed(columns, 20)}."
        )
    return name
