"""The words that people use for columns and for classes."""

import re
from collections.abc import Iterable
from unicodedata import normalize

TARGETS = (
    "target", "tgt", "tar", "genuine", "1", "true", "SS", "same", "KM", "H1", "Hp", "mated",
    "bonafide", "yes", "match", "same-source",
)  # fmt: skip
NONTARGETS = (
    "nontarget", "imp", "non", "impostor", "imposter", "0", "-1", "false", "DS", "different", "KNM",
    "H2", "Hd", "non-mated", "spoof", "no", "non-match", "different-source",
)  # fmt: skip
# In these spellings only, since 'none' can be a grade and 'na' a person's initials.
MISSING = frozenset((
    "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "-nan", "NAN", "null", "Null", "NULL",
    "None", "-", ".", "?",
))  # fmt: skip
NO_NUMBER = sorted({word.lower() for word in MISSING})

NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|[+-]?inf(inity)?"
_NUMBER_LIKE = re.compile(
    r"[<>≤≥~'(]?=? ?[+\-−–]? ?([.,]?\d[\d.,'’ \xa0\u202f]*([ed][+\-−]?\d+)?|inf(inity)?|∞) ?[%)]?",
    re.I,
)
_WHOLE = re.compile(r"[+-]?\d+")

_SIDE = r"(enrol+(ment)?|ref(erence)?|bioref|probe|test|trace|known|questioned|claimed|real|model)"
_PERSON = r"(speaker|spk|source|src|subject|item|person|client|writer|donor|patient|individual)"
_ENDING = r"(id|name|no)?[ab12]?(id)?"

LABEL = re.compile(
    r"(cm|asv|true|trial)?(label|class)s?|target(type)?|istarget|key|(ground)?truth|hypothesis"
    r"|y(true)?|languagecode|samesource|samespeaker|mated"
)
GRADE = re.compile(r"grade|quality|level|rating|severity|stage|band")
SOURCE = re.compile(f"{_SIDE}?{_PERSON}{_ENDING}|(claimed|real)id|id[ab12]")
ENROLMENT = re.compile(
    r"(enrol+(ment)?|model|ref(erence)?|gallery|known)(id|file|utt)?|(file|utt|sample)[a1]"
)
PROBE = re.compile(
    r"(test|probe|seg(ment)?|trace|questioned)(id|file|utt|seg)?|(file|utt|sample)[b2]"
)
SUBSET = re.compile(
    r"train(ing)?|dev(elopment)?|val(idation)?|eval(uation)?|test|progress|hidden(track)?\d*"
)
_PARTITION = re.compile(r"(data)?(split|fold|partition)(id|no)?")
_PART_OF_THE_DATA = re.compile(
    f"({SUBSET.pattern}|cal(ib(ration)?)?|valid|testing|h[eo]ldout)(set|data)?\\d*"
)
SUMMARY = re.compile(r"mean|average|median|total|sum|mittelwert|gemiddelde")
DECISION = re.compile(r"dec(ision)?|(y)?pred(iction|icted)?(label|class)?|accept(ed)?")
_SCORE_WORDS = {
    "llr", "llrs", "lr", "lrs", "loglr", "log10lr", "lnlr", "distance", "dist", "similarity", "logit",
}  # fmt: skip
_ID_WORDS = {
    "id", "index", "idx", "row", "no", "nr", "number", "trial", "case", "fold", "repetition", "rep",
    "replicate", "piece", "session", "unnamed", "filename", "utterance", "side", "channel", "pair",
}  # fmt: skip
# A logarithm's base in whole words, as log10, Log10LR, LRlog10 or log_10, but not dialog_10s.
_LOG = r"(\b|lr)(log|base) ?{0}(\b|l?lr|bf|like|odds|ratio|score)|log{0}l?lr"
LOGARITHM = re.compile(r"(\b|lr)(log|lod)(\b|l?lr|bf|like|odds|ratio)")
PROBABILITY = re.compile(r"\b(p|probs?|proba|probability|posterior|softmax|sigmoid)\b")
CLASS_PREFIX = r"(p|prob|proba|probability|logit|ll|llk|loglik|logp|score)"


def normal(name: str) -> str:
    """A name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold()


def words(name: str) -> list[str]:
    """The words of a name, split at punctuation and where the case rises."""
    return re.findall(
        r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", normalize("NFKC", name)).casefold()
    )


def named(pattern: re.Pattern[str], name: str) -> bool:
    """Whether a column's name is of a kind."""
    return pattern.fullmatch(normal(name)) is not None


def is_partition(name: str, values: Iterable[str]) -> bool:
    """Whether a column only deals the rows into parts, such as those to train on and to test on."""
    return named(_PARTITION, name) or all(named(_PART_OF_THE_DATA, value) for value in values)


def is_score_name(name: str) -> bool:
    return "score" in normal(name) or not _SCORE_WORDS.isdisjoint([*words(name), normal(name)])


def is_only_a_score_name(name: str) -> bool:
    """Whether a name is just a word for a score, so that its column can hold nothing else."""
    return normal(name) in {"score", "scores", *_SCORE_WORDS} - {"distance", "dist"}


def names_a_class(name: str) -> bool:
    """Whether a column is named after the target class, as ``same`` and ``is_genuine`` are."""
    return any(word.isalpha() and spelling(word) in TARGETS for word in words(name))


def names_a_side(name: str) -> bool:
    """Whether a column holds the sources or the recordings that are compared."""
    return any(named(kind, name) for kind in (SOURCE, ENROLMENT, PROBE))


def names_an_examiner(name: str) -> bool:
    return not {"examiner", "participant", "rater", "assessor", "analyst", "observer"}.isdisjoint(
        words(name)
    )


def names_a_conclusion(name: str) -> bool:
    return any(
        re.fullmatch("(conclusion|opinion|verdict|judge?ment)s?", word) for word in words(name)
    )


def names_a_source(name: str) -> bool:
    """Whether a heading says that it numbers people or things, and not rows, trials or sessions.

    >>> [names_a_source(name) for name in ("Pane no.", "participant", "Trial ID", "No.")]
    [True, True, False, False]
    """
    *things, last = words(name) or [""]
    if not things:
        return last == "recording" or (names_an_examiner(last) and last != "analyst")
    return last in ("id", "no", "nr", "number", "code") and _ID_WORDS.isdisjoint(things)


def is_id_name(name: str) -> bool:
    parts = words(name) or [""]
    return (
        name == "#"
        or not _ID_WORDS.isdisjoint({parts[-1], normal(name).rstrip("0123456789")})
        or names_a_side(name)
    )


def is_column_name(cell: str) -> bool:
    """Whether a cell is a usual heading, and could not be a label or an id."""
    if spelling(cell) or re.search(r"\d$|/", cell):
        return False
    return named(LABEL, cell) or is_score_name(cell) or is_id_name(cell)


def is_number_like(cell: str) -> bool:
    """Whether a cell is meant as a number, even one that cannot be read, such as ``>1E6``."""
    return len(cell) < 400 and _NUMBER_LIKE.fullmatch(cell) is not None


def is_attack(cell: str) -> bool:
    """Whether a cell names an attack as ASVspoof does, or says that there is none."""
    return re.fullmatch(r"bonafide|A\d\d|[A-C]{2}", cell) is not None


def is_no_number(cell: str) -> bool:
    """Whether a cell says that a number is missing. Here the case does not matter."""
    return cell.lower() in NO_NUMBER


def is_made_up(name: str) -> bool:
    """Whether a column's name only gives its place, as in a file with no header."""
    return re.fullmatch(r"V\d+", name) is not None


def is_whole(cell: str) -> bool:
    return _WHOLE.fullmatch(cell) is not None


def plain_number(cell: str) -> str:
    """One spelling for 1, +1, 1.0 and NumPy's 1.000e+00."""
    return re.sub(r"^\+|[.,]0+([eE][+-]?0+)?$", "", cell.replace("−", "-"))


def spelling(label: str) -> str | None:
    """The usual spelling of a known word for the target or the non-target class."""
    key = plain_number(label)
    return _SPELLINGS.get(key if is_whole(key) else re.sub(r"[\s_-]+", "", label).casefold())


def scale_in_name(name: str) -> str | None:
    """The scale that a column's name states. No command reads "log2"."""
    parts, whole = words(name), normal(name)
    spaced = " ".join(parts)
    if "lg" in parts or re.search(_LOG.format(10) + r"|\bllr10\b", spaced):
        return "log10"
    if "bits" in parts or re.search(_LOG.format(2), spaced):
        return "log2"
    if "ln" in parts or whole == "lnlr":
        return "ln"
    if "log" not in whole and ("lr" in parts or whole in ("likelihoodratio", "bayesfactor")):
        return "lr"
    return None


_SPELLINGS = {w if is_whole(w) else normal(w): w for w in (*TARGETS, *NONTARGETS)}
