"""A formula's response and terms. formulaic parses it, and evaluates nothing."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import formulaic
from formulaic.errors import FormulaicError

from evidstat.core.errors import InputError, listed, quoted

_WORD = re.compile(r"`(?P<quoted>[^`]+)`|(?P<name>[\w.]+)(?P<call>\s*\()?|\^")
_STAND_IN = re.compile(r"\bcolumn_(\d+)\b")
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)(e\d*)?")


@dataclass(frozen=True)
class Formula:
    """Each of its `terms` is the product of some variables.

    A variable is Python text such as ``log(column_2)``, in which each of `columns` is known by its place.
    """

    response: str
    terms: list[tuple[str, ...]]
    columns: Sequence[str]

    def worded(self, variable: str) -> str:
        """A variable with its columns' own names."""
        return _STAND_IN.sub(lambda found: self.columns[int(found[1])], variable)

    def columns_in(self, variables: Collection[str]) -> list[str]:
        places = (int(place) for variable in variables for place in _STAND_IN.findall(variable))
        return [self.columns[place] for place in dict.fromkeys(places)]


def parse_formula(text: str, columns: Sequence[str], others: Collection[str] = ()) -> Formula:
    """`others` are columns with another role, which are never terms.

    >>> formula = parse_formula("y ~ a * log(`b c`)", ["id", "a", "b c", "y"])
    >>> formula.response, [formula.worded(":".join(term)) for term in formula.terms]
    ('y', ['a', 'log(b c)', 'a:log(b c)'])
    """
    sides = re.fullmatch(r"\s*(?:`([^`]+)`|([\w.]+))\s*~(.+)", text, re.S)
    if sides is None:
        raise InputError(f"The formula {quoted(text)} is not of the form 'label ~ a + b'.")
    response = columns[_place(sides[1] or sides[2], columns)]
    # In a formula that computes nothing, a number can only be the name of a column, as pandas makes them.
    has_numbers = bool(re.search(r"[(^]|\*\*", re.sub("`[^`]*`", "", text)))

    def stand_in(word: re.Match[str]) -> str:
        name = word["quoted"] or word["name"]
        if word[0] == "^":  # a power, as in R
            return "**"
        if word[0] == ".":
            rest = (other for other in columns if other not in (response, *others))
            return f"({' + '.join(f'column_{_place(other, columns)}' for other in rest)})"
        is_number = (
            word["name"] and _NUMBER.fullmatch(name) and (has_numbers or name not in columns)
        )
        if word["call"] or is_number:
            return word[0].replace("as.factor", "factor")
        return f"column_{_place(name, columns)}"

    try:
        parsed = formulaic.Formula(_WORD.sub(stand_in, sides[3]))
    except (FormulaicError, SyntaxError, ValueError, TypeError, LookupError, StopIteration):
        parsed = None
    if not isinstance(parsed, formulaic.SimpleFormula):
        raise InputError(
            f"The formula {quoted(text)} cannot be read.",
            "Join its terms by + - : or *, and put an unusual name in backticks.",
        )
    terms = [tuple(factor.expr for factor in term.factors) for term in parsed]
    if ("1",) not in terms:
        raise InputError(
            f"The formula {quoted(text)} has no intercept.", "Every model here needs one."
        )
    formula = Formula(response, [], columns)
    formula.terms.extend(
        t for t in terms if t != ("1",) and formula.worded(":".join(t)) not in others
    )
    if not formula.terms or any(response in formula.columns_in(term) for term in formula.terms):
        raise InputError(f"The formula {quoted(text)} needs a term, other than its label.")
    return formula


def _place(name: str, columns: Sequence[str]) -> int:
    if columns.count(name) != 1:
        found = "more than one" if name in columns else "no"
        raise InputError(
            f"The data has {found} column {quoted(name)}. It has {listed(columns, 20)}."
        )
    return columns.index(name)
