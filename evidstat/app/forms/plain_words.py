"""The app's one plain word for each thing that the commands call by a term of statistics."""

import re

_WORDS = {
    r"non-?targets": "comparisons of the other class",
    r"non-?target": "other class",
    "targets": "comparisons of the tested class",
    "target": "tested class",
    "labelled": "known",
    "labels": "true classes",
    "label": "true class",
    "features": "measurements",
    "feature": "measurement",
    "trials": "comparisons",
    "trial": "comparison",
    "key": "file of true classes",
    "empty or NaN": "empty or missing",
    "NaN": "missing",
}
# A user's own text is in quotes, and is passed over.
_PATTERN = re.compile(
    rf"(?<!\w)'[^']*'|“[^”]*”|(?<![\w.-])({'|'.join(_WORDS)})(?![\w-]|\.\w)", re.I
)


def plainly(text: str) -> str:
    """
    >>> plainly("Labels of 3 trials in key.csv are 'target'.")
    "True classes of 3 comparisons in key.csv are 'target'."
    """

    def plain(match: re.Match[str]) -> str:
        if (word := match[1]) is None:
            return match[0]
        own = next(new for old, new in _WORDS.items() if re.fullmatch(old, word, re.I))
        return own.capitalize() if word.istitle() else own

    return _PATTERN.sub(plain, text)
