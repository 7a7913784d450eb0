"""Every option of every command, declared once.

An option is one field: its name, type and default, and an `Option`. Its flag, keyword, help, docstring,
check and provenance follow from that. A command's class takes the groups that it shares with others.
"""

import codecs
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from math import inf
from numbers import Real
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, TypeAlias

from evidstat.core.doubts import DOUBTS, checked_reasons
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.groups import Group
from evidstat.io.limits import Limits
from evidstat.io.reading import (
    EVERY_VALUE,
    NO_HEADER,
    Clause,
    Data,
    FilePath,
    Names,
    as_names,
    as_pairs,
    as_systems,
    short_name,
)
from evidstat.workflows.option_types import Kind, Option, Options, Topic

if TYPE_CHECKING:
    from evidstat.case.wording.about import About
    from evidstat.models.base import EvidenceModel
    from evidstat.report.formats.documents import Formats

OptionalData: TypeAlias = "Data | None"
Model: TypeAlias = "EvidenceModel | FilePath"
Exhibits: TypeAlias = "Data | Sequence[Data] | Mapping[str, Data] | None"
Numbers: TypeAlias = float | Sequence[float] | None

INPUT, COLUMNS, FILES, METHODS, MEASURES, SETS, WORDING, OUTPUT, PARSING = Topic
_MOST_REPLICATES = 100_000
_PRESETS = "sre08, sre10, sre18, sre19, sre21, asvspoof2019, asvspoof2021 or asvspoof5."

SWITCH = Kind("", "bool", for_reader=bool)
COLUMN = Kind("COL", for_reader=str)
COLUMN_LIST = Kind("COL", "str or list", "several", for_reader=as_names)
LIST = Kind("LIST", "str or list", "commas")
GROUP = Kind("LABEL[=WEIGHT]", "str, list or dict", "several")
TABLE = Kind("FILE", "path or data frame", for_reader=lambda data: data, file="input")
ALL_ROWS = "*"  # in place of a column that joins the rows of a case
EXHIBITS = Kind(
    "FILE", "path or data frame, a list of them, or a dict by name", "several", file="input"
)
LOOKUPS = Kind(
    "FILE",
    "path or data frame, or a list of them",
    "several",
    file="input",
    for_reader=lambda given: tuple(given) if isinstance(given, list | tuple) else (given,),
)
MODEL = Kind("FILE", "path or estimator", file="input")
SYSTEMS = Kind("NAME=FILE", "dict", "pairs", for_reader=as_systems, file="input")
REASONS = Kind("CODE=REASON", "dict", "pairs")
NEW_FILE = Kind("FILE", "path", file="output")
NEW_FOLDER = Kind("DIR", "path", file="output")


def text(metavar: str) -> Kind:
    return Kind(metavar, for_reader=str)


def texts(metavar: str, for_reader: Callable[[Any], Any] = as_names) -> Kind:
    return Kind(metavar, "str or list", "several", for_reader=for_reader)


def number(metavar: str) -> Kind:
    return Kind(metavar, "float", from_text=float)


def numbers(metavar: str) -> Kind:
    return Kind(metavar, "float or list", "several", float)


def whole(least: int) -> Kind:
    return Kind("N", "int", from_text=int, least=least)


def choice(*choices: str) -> Kind:
    return Kind("NAME", "{" + ", ".join(map(repr, choices)) + "}", for_reader=str, choices=choices)


def _as_sources(names: Names | Literal[False]) -> tuple[str, ...] | None:
    return () if names is False else as_names(names) or None


def _as_classes(given: str | Sequence[object]) -> tuple[str, ...]:
    return tuple(
        str(name).strip() for name in (given.split(",") if isinstance(given, str) else given)
    )


def _at_most_two(names: Names | Literal[False]) -> str | None:
    sources = _as_sources(names) or ()
    return f"names {listed(sources)}. A trial has one or two sources." if sources[2:] else None


def _known_delimiter(delimiter: str) -> str | None:
    is_known = delimiter in (*",;|:\t ", "tab", "space")
    return None if is_known else f"is one of , ; | : tab space; found {delimiter!r}."


def _known_encoding(encoding: str) -> str | None:
    try:
        codecs.getincrementaldecoder(str(encoding))
        b"\0\0\0\0".decode(str(encoding), "ignore")
    except (LookupError, ValueError):
        return f"is unknown: there is no encoding {quoted(encoding)}. Try utf-8."
    return None


def _as_header(given: object) -> int | str:
    return NO_HEADER if str(given).lower() == NO_HEADER else int(str(given))


def _known_header(given: object) -> str | None:
    is_known = re.fullmatch(f"[1-9][0-9]{{0,8}}|{NO_HEADER}", str(given), re.I)
    return None if is_known else f"is the number of a line, from 1, or none; found {quoted(given)}."


def _has_values(given: object) -> str | None:
    return None if all(as_pairs(given).values()) else f"needs a value; found {quoted(given)}."


def _names_columns(given: object) -> str | None:
    if EVERY_VALUE in as_pairs(given):
        return f"needs a column's name and = first; found {quoted(given)}."
    return _has_values(given)


def _shares_below_one(given: Any) -> str | None:
    from evidstat.core.arrays import as_floats

    if all(0 <= rate < 1 for rate in as_floats(given, "`--at-false-alarm`").ravel()):
        return None
    return f"is a share below 1, such as 0.01 for 1%; found {given}."


def _as_detection_limits(given: Mapping[Any, Any]) -> dict[str, float]:
    return {str(name): float(limit) for name, limit in given.items()}


def _positive_limits(given: Any) -> str | None:
    if not isinstance(given, Mapping):
        return "is a dict of limits by column, such as {'Pb': 3}."
    wrong = [
        limit
        for limit in given.values()
        if not (isinstance(limit, Real) and 0 < float(limit) < inf)
    ]
    return f"must be a number above zero; found {listed(wrong)}." if wrong else None


def as_designs(given: Names) -> list[tuple[int, int]]:
    """The numbers of control and of recovered replicates in each C:R."""
    pairs = (text.split(":") for text in as_names(given))
    return sorted({(int(control), int(recovered)) for control, recovered in pairs})


def _known_designs(given: Names) -> str | None:
    form = r" *[1-9][0-9]{0,5} *: *[1-9][0-9]{0,5} *"
    wrong = [text for text in as_names(given) if not re.fullmatch(form, text)]
    return f"is two numbers above zero, such as 3:1; found {listed(wrong)}." if wrong else None


def as_sizes(given: Any) -> list[int]:
    """The numbers of ``--forecast``, in order."""
    return sorted({int(part) for text in as_names(given) for part in text.split(",")})


def _numbers_of_sources(given: Any) -> str | None:
    try:
        sizes = as_sizes(given)
    except (TypeError, ValueError):
        sizes = []
    if sizes and 10 <= sizes[0] <= sizes[-1] <= 1_000_000 and len(sizes) <= 12:
        return None
    return f"takes up to twelve numbers of sources from 10 to 1000000, such as 50,100,200; found {given!r}."


def _replicates(count: int) -> str | None:
    if count > _MOST_REPLICATES:
        return (
            f"takes at most {_MOST_REPLICATES:,}. An interval hardly changes past a few thousand."
        )
    return "20 is the very least for an interval. Use 0 for none." if 0 < count < 20 else None


# fmt: off
LIMITS = Option(
    PARSING, Kind("NAME=N", "dict", "pairs", lambda count: int(float(count)), Limits.from_mapping),
    "Raise a limit on the input.", flag="limit", label="Limits on size")
BUNDLE = Option(
    OUTPUT, NEW_FILE, "A zip file with all that is needed to verify the case.", everyday=True,
    recorded=False)


@dataclass(frozen=True, kw_only=True)
class ParsingOptions(Options):
    """How any table is read."""

    layout: Annotated[str | None, Option(
        PARSING, text("NAME"), "A known layout, such as kaldi or bob, or none to try none.")] = None
    where: Annotated[Names, Option(
        PARSING, texts("COL=A,B", Clause.parse_each),
        "Keep only these rows; COL!=A leaves those out.", label="Rows to keep")] = None
    ignore: Annotated[Names, Option(
        COLUMNS, COLUMN_LIST, "A column that has no role, so that no doubt is raised about it.")] = None
    drop_missing: Annotated[bool, Option(
        PARSING, SWITCH, "Drop rows with an empty or NaN value, and count them.",
        label="Drop incomplete rows")] = False
    delimiter: Annotated[str | None, Option(
        PARSING, text("CHAR"), "One of , ; | : tab space.", check=_known_delimiter)] = None
    decimal: Annotated[str | None, Option(PARSING, choice(".", ","), "The decimal mark.",
        label="Decimal mark")] = None
    encoding: Annotated[str | None, Option(
        PARSING, text("NAME"), "The text encoding.", check=_known_encoding)] = None
    sheet: Annotated[str | None, Option(PARSING, text("NAME"), "The sheet of a workbook; * for all.")] = None
    header: Annotated[int | str | None, Option(
        PARSING, Kind("ROW", "int or 'none'", for_reader=_as_header),
        "The line of the headings, from 1, or none.", check=_known_header,
        label="Row of the headings")] = None
    transpose: Annotated[bool, Option(
        PARSING, SWITCH, "The samples are in columns.", label="Samples in columns")] = False
    pivot: Annotated[str | Mapping[str, str] | None, Option(
        PARSING, Kind("NAME=VALUE", "str or dict", for_reader=as_pairs),
        "For a long table: make a column of VALUE for each value of NAME.", check=_names_columns,
        label="Long table")] = None
    split: Annotated[Names | Mapping[str, str], Option(
        PARSING, replace(texts("COL=TEXT", as_pairs), accepts="str, list or dict"),
        "Cut an id at that text, or at space, into the columns COL.1, COL.2 and so on.",
        check=_names_columns, label="Cut an id")] = None
    blank: Annotated[Names | float | Mapping[str, Any], Option(
        PARSING, replace(texts("[COL=]VALUE", as_pairs), accepts="str, number, list or dict"),
        "What an empty score or measurement means, or an empty cell of that column.", check=_has_values,
        label="Meaning of an empty cell")] = None
    limits: Annotated[Mapping[str, int] | None, LIMITS] = None


@dataclass(frozen=True, kw_only=True)
class LookupOptions(ParsingOptions):
    lookup: Annotated["Data | Sequence[Data] | None", Option(
        FILES, LOOKUPS, "Columns to add by an id that many trials share.", label="Lookup table")] = None


@dataclass(frozen=True, kw_only=True)
class ColumnOptions(LookupOptions):
    """The roles of the columns of labelled trials."""

    label: Annotated[str | None, Option(
        COLUMNS, COLUMN, "The column of true classes, or A=B for two ids that agree on targets.",
        everyday=True, label="True class")] = None
    score: Annotated[Names, Option(COLUMNS, COLUMN_LIST, "A score column.", everyday=True)] = None
    source: Annotated[Names | Literal[False], Option(
        COLUMNS, replace(COLUMN_LIST, accepts="str, list or False", for_reader=_as_sources),
        "A column of speakers or items; one or two.", everyday=True,
        negation="Take the trials as independent.", check=_at_most_two)] = None
    count: Annotated[str | None, Option(COLUMNS, COLUMN, "How many trials each row stands for.")] = None
    key: Annotated[OptionalData, Option(FILES, TABLE, "Labels in a separate table, joined by id.")] = None
    on: Annotated[Names, Option(FILES, texts("COL[=KEYCOL]"), "An id to join the key on.",
        label="Ids that join the key")] = None


@dataclass(frozen=True, kw_only=True)
class ScoreOptions(LookupOptions):
    """What can be said of scores, with labels or without."""

    systems: Annotated[Mapping[str, Data] | None, Option(
        FILES, SYSTEMS, "One system's scores, in place of a table with a column for each.",
        flag="system", label="Another system's scores")] = None
    failure: Annotated[Names | Numbers, Option(
        COLUMNS, texts("VALUE"), "A score that means that the comparison failed.",
        label="Score of a failure")] = None
    failures: Annotated[Literal["drop", "reject"] | None, Option(
        COLUMNS, choice("drop", "reject"), "What becomes of failed trials, and of blank ones.",
        label="Failed comparisons")] = None


@dataclass(frozen=True, kw_only=True)
class MeasurementOptions(ParsingOptions):
    detection_limit: Annotated[Mapping[str, float] | None, Option(
        COLUMNS, Kind("COL=VALUE", "dict", "pairs", float, _as_detection_limits),
        "The limit behind a measurement that is zero, blank, n.d. or <LOD.", check=_positive_limits)] = None


@dataclass(frozen=True, kw_only=True)
class TrialOptions(ScoreOptions, ColumnOptions):
    """All that can be said of trials whose classes have no order."""

    target: Annotated[str | None, Option(
        COLUMNS, text("LABEL"), "The class that an LR above 1 supports.", everyday=True,
        label="Class that a high LR supports")] = None
    classes: Annotated[str | Sequence[object] | None, Option(
        COLUMNS, replace(LIST, for_reader=_as_classes), "The class of each score column, in order.",
        label="Classes of the score columns")] = None
    targets: Annotated[OptionalData, Option(FILES, TABLE, "Bare target scores, in place of a table.")] = None
    nontargets: Annotated[OptionalData, Option(FILES, TABLE, "Bare non-target scores, likewise.")] = None
    scale: Annotated[str | None, Option(
        COLUMNS, choice("ln", "log10", "lr", "prob"), "What the values are.",
        label="Scale of the values")] = None
    by: Annotated[Names, Option(
        MEASURES, COLUMN_LIST, "A column of conditions, each with its own figures; a:b crosses two.",
        label="Group")] = None


@dataclass(frozen=True, kw_only=True)
class DocumentOptions(Options):
    """Those of a command that writes a report."""

    about: Annotated[FilePath | Mapping[str, Any] | None, Option(
        WORDING, Kind("FILE", "path or dict", file="input"),
        "Your own words, as TOML; see 'evidstat example lab.toml'.")] = None
    force: Annotated[bool, Option(
        OUTPUT, SWITCH, "Replace files that exist already.", recorded=False)] = False
    format: Annotated[Names, Option(
        OUTPUT, texts("NAME"), "The report's format: html, which is the default, pdf or docx.",
        recorded=False)] = None
    template: Annotated[FilePath | None, Option(
        OUTPUT, Kind("FILE", "path", file="input"), "A Word file for the report to start from.",
        recorded=False)] = None

    @cached_property
    def formats(self) -> "Formats":
        from evidstat.report.formats.documents import Formats

        return Formats.of(self.format, self.template)

    @cached_property
    def words(self) -> "About":
        """The laboratory's words, as these options give them."""
        from evidstat.case.wording.about import About

        return About.read(self.about)


@dataclass(frozen=True, kw_only=True)
class WritingOptions(DocumentOptions, ParsingOptions):
    """Those of a command that reads tables, and writes a report."""


@dataclass(frozen=True, kw_only=True)
class WordingOptions(WritingOptions):
    verbal_scale: Annotated[str | None, Option(
        WORDING, text("SCALE"), 'The wording of LRs, as "1=no support;10=some support".')] = None

    @cached_property
    def words(self) -> "About":
        return super().words.with_scale(self.verbal_scale)


@dataclass(frozen=True, kw_only=True)
class ReportOptions(WritingOptions):
    """Those of a command that has a report folder."""

    seed: Annotated[int, Option(METHODS, whole(0), "The seed of everything random.")] = 0
    out: Annotated[FilePath | None, Option(
        OUTPUT, NEW_FOLDER, "The report folder. A terminal's default is reports/<file stem>.",
        everyday=True, recorded=False)] = None
    progress: Annotated[bool | Callable[[str, int, int], object], Option(
        OUTPUT, Kind("", "bool or callable"),
        "Show progress bars if stderr is a terminal, or else call progress(step, done, total).",
        flag=None, recorded=False)] = False
    despite: Annotated[Mapping[str, str] | None, Option(
        MEASURES, REASONS, "Save or judge in spite of this doubt. The report and the model keep the reason.",
        label="Reason")] = None

    @cached_property
    def reasons(self) -> dict[str, str]:
        return checked_reasons(self.despite, DOUBTS)


@dataclass(frozen=True, kw_only=True)
class CriteriaOptions(ReportOptions, WordingOptions):
    """Those of a command that measures LRs."""

    bootstrap: Annotated[int, Option(
        MEASURES, whole(0), "Replicates for the intervals; 0 for none.", check=_replicates,
        label="Resamples")] = 1000
    require: Annotated[Names, Option(
        MEASURES, texts("RULE"), 'A criterion such as "cllr<0.3".', everyday=True,
        label="Other criteria")] = None
    forecast: Annotated[int | str | Sequence[int] | None, Option(
        MEASURES, replace(LIST, metavar="N,N", accepts="int, list or str"),
        "Say what so many sources would probably show.", check=_numbers_of_sources,
        label="Forecast for more sources")] = None
    name_sources: Annotated[bool, Option(
        MEASURES, SWITCH, "Name the sources that make most of the errors, in the report too.",
        label="Name the failing sources")] = False


@dataclass(frozen=True, kw_only=True)
class CostOptions(CriteriaOptions, TrialOptions):
    """How the trials are weighted, and where the detection cost is taken."""

    equalise: Annotated[Names, Option(
        MEASURES, COLUMN_LIST, "A column whose partitions weigh equally, as in NIST's SRE.")] = None
    prevalence: Annotated[float | Group, Option(
        COLUMNS, Kind("[CLASS=]P", "float, str, list or dict", "several"),
        "The prior that the probabilities hold, to be taken out.")] = None
    p_target: Annotated[Numbers, Option(
        MEASURES, numbers("P"), "A prior for the DCF; by default 0.01, or 0.5 for Cavg.",
        label="Prior of a target")] = None
    c_miss: Annotated[float | None, Option(MEASURES, number("C"), "The cost of a miss; by default 1.",
        label="Cost of a miss")] = None
    c_fa: Annotated[float | None, Option(
        MEASURES, number("C"), "The cost of a false alarm; by default 1.",
        label="Cost of a false alarm")] = None
    preset: Annotated[str | None, Option(
        MEASURES, text("NAME"), f"Score as a campaign does: {_PRESETS}", label="Campaign")] = None


@dataclass(frozen=True, kw_only=True)
class FittingOptions(ReportOptions):
    """Those of a command that compares methods on held-out trials."""

    folds: Annotated[int, Option(METHODS, whole(2), "Groups for cross-validation.")] = 5
    use: Annotated[str | None, Option(
        METHODS, text("METHOD"), "The method to check and save, in place of the default.",
        label="Method to keep")] = None
    jobs: Annotated[int | None, Option(
        METHODS, whole(1), "The most processes to work in; by default one a core.",
        recorded=False, label="Processes")] = None
    save: Annotated[FilePath | None, Option(
        OUTPUT, NEW_FILE, "Refit one method on all rows, and save it.", everyday=True)] = None


@dataclass(frozen=True, kw_only=True)
class ValidationOptions(FittingOptions, CriteriaOptions):
    """Those of a command that validates LRs."""

    bounds: Annotated[Literal["sources", "trials"] | None, Option(
        METHODS, choice("sources", "trials"),
        "What the bounds on an issued LR count; by default sources, where they are known.",
        label="What the bounds count")] = None


def _by_name(exhibits: Exhibits, side: str) -> Exhibits:
    """A command line gives named items as NAME=FILE. A file that is called so is no such pair."""
    texts = [exhibits] if isinstance(exhibits, str) else exhibits
    if not (isinstance(texts, list | tuple) and all(isinstance(text, str) for text in texts)):
        return exhibits
    pairs = list(map(_name_and_file, map(str, texts)))
    if not any(name for name, _ in pairs):
        return exhibits
    named = {name or short_name(file): file for name, file in pairs}
    if len(named) < len(pairs):
        raise InputError("Two items have one name.", f"Give each `--{side}` its own.", option=side)
    return named


def _name_and_file(text: str) -> tuple[str, str]:
    for cut in (-1, *(place for place, letter in enumerate(text) if letter == "=")):
        file = text[cut + 1 :]
        if any(map(os.path.isfile, (file, file.partition("#")[0]))):
            return text[: max(cut, 0)], file
    return "", text


@dataclass(frozen=True)
class CalibrateOptions(ValidationOptions, CostOptions):
    command: ClassVar = "calibrate"
    data: Annotated[OptionalData, Option(
        INPUT, TABLE, "The trials, a row each. The roles of the columns are detected.", flag="scores")] = None
    _: KW_ONLY
    methods: Annotated[Names, Option(
        METHODS, LIST, "The methods to compare. A score for each class adds temperature. There are also "
        "counts, spline, pav, kde and bigaussian.",
        everyday=True)] = "lda,qda,logistic,cda,blend"
    test: Annotated[OptionalData, Option(
        METHODS, TABLE, "Judge on these trials in place of cross-validating.", everyday=True,
        label="Test trials")] = None
    test_key: Annotated[OptionalData, Option(METHODS, TABLE, "The key of the test trials.",
        label="Key of the test trials")] = None
    test_systems: Annotated[Mapping[str, Data] | None, Option(
        METHODS, SYSTEMS, "One system's test scores, in place of a test table.", flag="test-system")] = None
    condition: Annotated[Names, Option(
        METHODS, COLUMN_LIST,
        "A covariate for the method 'conditional', which this adds; or the examiner, for 'counts'.")] = None
    across: Annotated[str | None, Option(
        MEASURES, COLUMN, "Fit in each condition of this column, and judge in every other.",
        label="Carry over across")] = None


@dataclass(frozen=True)
class EvaluateOptions(CostOptions, MeasurementOptions):
    command: ClassVar = "evaluate"
    data: Annotated["Data | Sequence[FilePath] | None", Option(
        INPUT, replace(TABLE, accepts="path, list of paths, or data frame", form="several"),
        "The trials, a row each. Several files or a folder are streamed as one set.", flag="scores")] = None
    _: KW_ONLY
    negate: Annotated[Names, Option(
        COLUMNS, texts("NAME"), "A score or system whose lower values favour the target.",
        label="Lower is stronger")] = None
    nontarget: Annotated[Group, Option(
        COLUMNS, GROUP, "A class to weigh the target against; others are left out.",
        label="Classes to weigh it against")] = None
    model: Annotated["Model | None", Option(
        FILES, MODEL, "Judge this saved model, and check for drift.", everyday=True)] = None
    recovered: Annotated[OptionalData, Option(
        FILES, TABLE, "For a model of measurements, the same sources measured again.",
        label="Second set of measurements")] = None
    at_false_alarm: Annotated[Numbers, Option(
        MEASURES, numbers("RATE"), "A false-alarm rate at which to give the miss rate and threshold.",
        check=_shares_below_one, label="False-alarm rates")] = None
    asv_rates: Annotated[str | Sequence[float] | None, Option(
        MEASURES, replace(LIST, metavar="MISS,FA,SPOOF"),
        "For the t-DCF: a speaker system's rates of misses, false alarms and spoofs accepted.",
        label="Speaker system's rates")] = None
    asv: Annotated[OptionalData, Option(
        MEASURES, replace(TABLE, for_reader=None),
        "For the t-DCF: the speaker system's labelled scores, in place of its rates.",
        label="Speaker system's scores")] = None
    asv_key: Annotated[OptionalData, Option(
        MEASURES, replace(TABLE, for_reader=None), "The labels of those scores, if they are apart.",
        label="Speaker system's key")] = None
    threshold: Annotated[float | None, Option(
        MEASURES, number("X"), "Give the error rates at this score, on the file's own scale.")] = None
    threshold_from: Annotated[OptionalData, Option(
        MEASURES, replace(TABLE, for_reader=None),
        "Give them at the EER threshold of these development trials.", label="Development trials")] = None
    search: Annotated[str | None, Option(
        MEASURES, COLUMN, "Rows that agree in it are one trace's candidates. Give the rates by rank.",
        label="Search by")] = None
    stream: Annotated[bool, Option(PARSING, SWITCH, "Stream even one file, for trials past memory.")] = False
    scheduler: Annotated[str | None, Option(PARSING, text("ADDRESS"), "Stream on this Dask cluster.")] = None

    def refuse_measurements(self) -> None:
        given = {"recovered": self.recovered is not None, "detection_limit": self.detection_limit}
        self.refuse_given(given, "{flag} is for a `--model` from `evidstat compare`.", "Leave it out.")


@dataclass(frozen=True)
class CompareOptions(ValidationOptions, MeasurementOptions, LookupOptions):
    command: ClassVar = "compare"
    data: Annotated[Data, Option(
        INPUT, TABLE, "The measurements, a row for each replicate.", flag="measurements")]
    _: KW_ONLY
    source: Annotated[str | None, Option(
        COLUMNS, Kind("COL"), "The item or person that a row was measured on.", everyday=True)] = None
    sample: Annotated[str | None, Option(
        COLUMNS, COLUMN, "The fragment or recording, whose rows are averaged.", everyday=True)] = None
    feature: Annotated[Names, Option(
        COLUMNS, COLUMN_LIST, "A measured column; by default all numbers but ids.", everyday=True,
        label="Measurement")] = None
    transform: Annotated[Literal["none", "log10", "ilr", "root"] | None, Option(
        COLUMNS, choice("none", "log10", "ilr", "root"),
        "For shares, ilr; for counts, root. By default log10 or none, whichever fits the data better.",
        everyday=True)] = None
    recovered: Annotated[OptionalData, Option(
        FILES, TABLE, "A second set of measurements of the same sources.", everyday=True,
        label="Second set of measurements")] = None
    key: Annotated[OptionalData, Option(
        FILES, TABLE, "The sources in a separate table, joined by id or else row by row.")] = None
    background: Annotated[OptionalData, Option(
        FILES, TABLE, "Other sources, to fit the two-level models to in place of each fold's.")] = None
    methods: Annotated[Names, Option(METHODS, LIST, "The models to compare.")] = (
        "normal,kernel,mixture,cosine")
    replicates: Annotated[Names, Option(
        METHODS, texts("C:R"), "Validate so many control against recovered replicates.",
        check=_known_designs)] = None
    within: Annotated[Names, Option(
        METHODS, COLUMN_LIST, "Calibrate and judge only on pairs of sources that agree in it.",
        label="Compare only within")] = None
    fragments: Annotated[bool, Option(
        METHODS, SWITCH, "Validate mixed cases for every model, and not only for the chosen one.",
        label="Mixed cases for every model")] = False


@dataclass(frozen=True)
class OrdinalOptions(FittingOptions, ColumnOptions):
    command: ClassVar = "ordinal"
    data: Annotated[Data, Option(INPUT, TABLE, "The rows. Numbers that are no ids are features.")]
    _: KW_ONLY
    order: Annotated[str | Sequence[object] | None, Option(
        COLUMNS, LIST, "The levels from lowest to highest, unless they are numbers.", everyday=True)] = None
    methods: Annotated[Names, Option(METHODS, LIST, "The methods to compare.")] = "copoc,softmax,polr"
    alpha: Annotated[float, Option(
        SETS, number("A"), "The share of sets that may miss the true level.", everyday=True)] = 0.1
    conformal: Annotated[Literal["lac", "aps"], Option(
        SETS, choice("lac", "aps"), "The conformal score.")] = "lac"
    per_class: Annotated[bool, Option(SETS, SWITCH, "Aim at the coverage within every level.")] = False


@dataclass(frozen=True)
class ApplyOptions(WordingOptions, ScoreOptions, MeasurementOptions):
    command: ClassVar = "apply"
    model: Annotated[Model, Option(INPUT, MODEL, "A model file, or a fitted or loaded estimator.")]
    data: Annotated[OptionalData, Option(INPUT, TABLE, "The new trials, a row each.", flag="scores")] = None
    _: KW_ONLY
    score: Annotated[Names, Option(
        COLUMNS, COLUMN_LIST, "The scores, in the model's order, if their names differ.")] = None
    target: Annotated[Group, Option(
        COLUMNS, GROUP, "A class in the numerator; by default the saved one.", everyday=True,
        label="Class that a high LR supports")] = None
    nontarget: Annotated[Group, Option(
        COLUMNS, GROUP, "A class in the denominator; by default all the others, equally.",
        label="Classes to weigh it against")] = None
    preset: Annotated[str | None, Option(
        COLUMNS, text("NAME"),
        f"Weigh the classes and submit as a campaign does, if not as saved: {_PRESETS}",
        label="Campaign")] = None
    combine: Annotated[Names, Option(
        COLUMNS, COLUMN_LIST, "Rows that agree in it are of one pair of sources, and give one LR; * for all.",
        label="Combine by")] = None
    search: Annotated[str | None, Option(
        COLUMNS, COLUMN, "Rows that agree in it are one trace against candidates; * for all.",
        label="Search by")] = None
    item: Annotated[str | None, Option(
        COLUMNS, COLUMN, "The column that tells apart several items in one file of measurements.",
        label="Split into items by")] = None
    control: Annotated[Exhibits, Option(
        FILES, EXHIBITS, "A known item's replicates; NAME=FILE names it.", everyday=True)] = None
    recovered: Annotated[Exhibits, Option(FILES, EXHIBITS, "A questioned item's.", everyday=True)] = None
    fragments: Annotated[bool, Option(
        FILES, SWITCH, "Weigh a recovered item as fragments even if its rows seem to have one source.",
        label="Always weigh as fragments")] = False
    one_source: Annotated[bool, Option(
        FILES, SWITCH, "Each item is known to have one source, so do not group its rows.",
        label="Each item has one source")] = False
    alpha: Annotated[float | None, Option(
        SETS, number("A"), "The share of an ordinal model's sets that may miss, if not as saved.")] = None
    hp: Annotated[str | None, Option(
        WORDING, text("TEXT"), "The numerator's proposition, to follow 'if'.", everyday=True,
        label="Proposition tested")] = None
    hd: Annotated[str | None, Option(
        WORDING, text("TEXT"), "The denominator's proposition, likewise.", everyday=True,
        label="Alternative proposition")] = None
    interval: Annotated[bool, Option(
        WORDING, SWITCH, "Add how far the LR depends on the calibration sample.", everyday=True,
        label="Give an interval")] = False
    unbounded: Annotated[bool, Option(WORDING, SWITCH, "Extrapolate, and lift the bounds on the LR.",
        label="Lift the bounds")] = False
    prior: Annotated[str | Sequence[float] | Mapping[Any, float] | None, Option(
        WORDING, replace(LIST, accepts="dict, list or str"),
        "Add posteriors under this prior, as a=0.2,b=0.8 or in the model's order.")] = None
    despite: Annotated[Mapping[str, str] | None, Option(
        WORDING, REASONS,
        "State an LR that this flag would withhold. The report prints the flag and the reason.")] = None
    checked: Annotated[FilePath | None, Option(
        FILES, Kind("FILE", "path", file="input"),
        "The results.json of a later check of the model, for the report to cite.")] = None
    report: Annotated[FilePath | None, Option(
        OUTPUT, NEW_FOLDER, "A folder for a report to sign on each case, or one .docx, .pdf or .html file.",
        everyday=True)] = None
    bundle: Annotated[FilePath | None, BUNDLE] = None
    submit: Annotated[FilePath | None, Option(
        OUTPUT, NEW_FILE, "Write the input's own layout here, with unbounded, calibrated scores.")] = None
    out: Annotated[FilePath | None, Option(
        OUTPUT, NEW_FILE, "Write the rows here, as CSV.", everyday=True, recorded=False)] = None

    def __post_init__(self) -> None:
        for side in ("control", "recovered"):
            object.__setattr__(self, side, _by_name(getattr(self, side), side))
        super().__post_init__()

    @property
    def is_reported(self) -> bool:
        return self.report is not None or self.bundle is not None


@dataclass(frozen=True)
class WeighOptions(DocumentOptions):
    command: ClassVar = "weigh"
    case: Annotated[FilePath | Mapping[str, Any], Option(
        INPUT, Kind("FILE", "path or dict", file="input"), "A case file, or a dict of the same shape.")]
    _: KW_ONLY
    report: Annotated[FilePath | None, Option(
        OUTPUT, NEW_FOLDER, "A folder for the report to sign, or one .docx, .pdf or .html file.",
        everyday=True)] = None
    bundle: Annotated[FilePath | None, BUNDLE] = None


@dataclass(frozen=True)
class VerifyOptions(Options):
    command: ClassVar = "verify"
    bundle: Annotated[FilePath, Option(
        INPUT, Kind("FILE", "path", file="input"), "A zip file from weigh or apply.")]
    _: KW_ONLY
    limits: Annotated[Mapping[str, int] | None, LIMITS] = None


@dataclass(frozen=True)
class InspectOptions(TrialOptions):
    command: ClassVar = "inspect"
    data: Annotated[OptionalData, Option(
        INPUT, TABLE, "A table of trials, or a model file.", flag="file")] = None
# fmt: on
