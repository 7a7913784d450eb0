"""A formula's response and terms. formulaic parses it, and evaluates nothing."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import formulaic
from formulaic.errors import FormulaicError

from evidstat.core.errors import InputError, listed, quoted
from evidstat.models.formulas.ilr_terms import IlrTerm, ilr_terms

_WORD = re.compile(r"`(?P<quoted>[^`]+)`|(?P<name>[\w.]+)(?P<call>\s*\()?|\^")
_STAND_IN = re.compile(r"\bcolumn_(\d+)\b")
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)(e\d*)?")


@dataclass(frozen=True)
class Formula:
    """Its `response` is a variable, and each of its `terms` is the product of some.

    A variable is Python text such as ``log(column_2)``, in which each of `columns` is known by its place.
    After the data's own, those name the `ilr_terms`.
    """

    response: str
    terms: list[tuple[str, ...]]
    columns: Sequence[str]
    ilr_terms: Mapping[str, IlrTerm]  # by their variables

    @property
    def used_columns(self) -> list[str]:
        return self.columns_in(
            [self.response, *(variable for term in self.terms for variable in term)]
        )

    def worded(self, variable: str) -> str:
        """A variable with its columns' own names."""
        return _STAND_IN.sub(lambda found: self.columns[int(found[1])], variable)

    def columns_in(self, variables: Collection[str]) -> list[str]:
        """The data's own."""
        names: list[str] = []
        for found in (found for variable in variables for found in _STAND_IN.finditer(variable)):
            term = self.ilr_terms.get(found[0])
            names += term.parts if term else [self.columns[int(found[1])]]
        return list(dict.fromkeys(names))


def parse_formula(
    text: str, columns: Sequence[str], others: Collection[str] = (), may_be_empty: bool = False
) -> Formula:
    """`others` are columns with another role, which are never terms.

    >>> formula = parse_formula("y ~ a * log(`b c`)", ["id", "a", "b c", "y"])
    >>> formula.worded(formula.response), [formula.worded(":".join(term)) for term in formula.terms]
    ('y', ['a', 'log(b c)', 'a:log(b c)'])
    """
    rest, named = _without_ilr(text, columns, others)
    sides = re.fullmatch(r"\s*((?:`[^`]+`|[^~`])+?)\s*~(.+)", rest, re.S)
    if sides is None:
        raise _not_a_formula(text)
    names = [*columns, *named]
    by_variable = {f"column_{names.index(name)}": term for name, term in named.items()}
    formula = Formula("", [], [*columns, *(term.name for term in named.values())], by_variable)
    # In a formula that computes nothing, a number can only be the name of a column, as pandas makes them.
    has_numbers = bool(re.search(r"[(^]|\*\*", re.sub("`[^`]*`", "", rest)))
    taken = {*others, *formula.columns_in(by_variable)}

    def stand_in(word: re.Match[str]) -> str:
        name = word["quoted"] or word["name"]
        if word[0] == "^":  # a power, as in R
            return "**"
        if word[0] == ".":
            free = (other for other in columns if other not in taken)
            return f"({' + '.join(f'column_{_place(other, columns)}' for other in free)})"
        is_number = (
            word["name"] and _NUMBER.fullmatch(name) and (has_numbers or name not in columns)
        )
        if word["call"] or is_number:
            return word[0].replace("as.factor", "factor")
        return f"column_{names.index(name) if name in named else _place(name, columns)}"

    is_a_name = re.fullmatch(r"[\w.]+", sides[1])
    response = f"column_{_place(sides[1], columns)}" if is_a_name else _WORD.sub(stand_in, sides[1])
    if not re.fullmatch(r"column_\d+|[\w.]+\s*\(.*column_.*\)", response):
        raise _not_a_formula(text)
    taken |= set(formula.columns_in([response]))
    try:
        parsed = formulaic.Formula(_WORD.sub(stand_in, sides[2]))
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
    terms = [t for t in terms if t != ("1",) and formula.worded(":".join(t)) not in others]
    on_the_right = formula.columns_in([variable for term in terms for variable in term])
    if not (terms or may_be_empty) or set(formula.columns_in([response])) & set(on_the_right):
        raise InputError(
            f"The formula {quoted(text)} needs a term, other than its label or its response."
        )
    return replace(formula, response=response, terms=terms)


def _without_ilr(
    text: str, columns: Sequence[str], others: Collection[str]
) -> tuple[str, dict[str, IlrTerm]]:
    """The text with a name in backticks for each ``ilr(…)``, and those by their names."""
    found, named = list(ilr_terms(text)), dict[str, IlrTerm]()
    for place, term in reversed(found):
        name = next((k for k, known in named.items() if known == term), f"\0ilr {len(named)}")
        text, named[name] = f"{text[: place.start]}`{name}`{text[place.stop :]}", term
    mentioned = {word["quoted"] or word["name"] for word in _WORD.finditer(text)}
    mentioned |= {*others, *(part for term in named.values() for part in term.parts)}
    for name, term in named.items():
        free = [column for column in columns if column not in mentioned]
        parts = tuple(each for part in term.parts for each in (free if part == "." else [part]))
        if len({_place(part, columns) for part in parts}) < max(len(parts), 2):
            raise InputError(f"{quoted(term.name)} needs two or more parts, each once.")
        named[name] = replace(term, parts=parts)
    return text, named


def _not_a_formula(text: str) -> InputError:
    return InputError(f"The formula {quoted(text)} is not of the form 'label ~ a + b'.")


def _place(name: str, columns: Sequence[str]) -> int:
    if columns.count(name) != 1:
        found = "more than one" if name in columns else "no"
        raise InputError(
            f"The data has {found} column {quoted(name)}. It has {listed(columns, 20)}."
        )
    return columns.index(name)
