"""The evaluation campaigns, as data. ``--preset`` applies one.

To add one, give it an entry in `CAMPAIGNS`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from evidstat.core.errors import InputError, listed, quoted
from evidstat.metrics.operating import OperatingPoint
from evidstat.metrics.steps import OTHER_CLASSES

TAKE_PROBABILITIES = (
    "pan",
    "voxceleb",
)  # the layouts whose scorers take only values within 0 and 1
UNANSWERED = 0.5  # in PAN


@dataclass(frozen=True)
class Exclusion:
    """Trials that a scorer leaves out: those whose `column` holds `value`, or the non-targets among them."""

    column: str
    value: str
    only_nontargets: bool = False


@dataclass(frozen=True)
class Submission:
    """A file that a scorer accepts: its headings in order, which end with the one that is scored.

    The `optional` ones hold a dash if there is nothing to give. One that is not `headed` has spaces in
    place of tabs.
    """

    columns: tuple[str, ...]
    optional: tuple[str, ...] = ()
    headed: bool = True

    @property
    def score(self) -> str:
        return self.columns[-1]

    @property
    def ids(self) -> list[str]:
        return [name for name in self.columns[:-1] if name not in self.optional]


@dataclass(frozen=True)
class Campaign:
    """How one campaign scores a system.

    Attributes
    ----------
    points : The operating points of its detection cost.
    classes : The sets of class names that show trials to be of its kind.
    reports : The keys of the measures that it reports, the main one first.
    weights : Those of the classes that a target is weighed against, where the trials have them all.
    reports_with_weights : What it reports of such trials.
    partitions : The columns of its key whose combinations weigh equally.
    t_dcf_year : The form of the tandem cost.
    submissions : The forms of a submission. The first that a table has the ids of is taken.
    apart : The trials that it scores apart, and how. That holds for a table which has no others.
    is_checked : Whether its figures were compared with those of the campaign's own scorer.
    """

    name: str
    title: str
    points: tuple[OperatingPoint, ...]
    classes: tuple[set[str], ...] = ()
    reports: tuple[str, ...] = ("act_dcf", "min_dcf", "eer_empirical")
    weights: Mapping[str, float] = field(default_factory=dict)
    reports_with_weights: tuple[str, ...] = ()
    partitions: tuple[str, ...] = ()
    exclusions: tuple[Exclusion, ...] = ()
    t_dcf_year: int = 2021
    submissions: tuple[Submission, ...] = ()
    apart: "tuple[Exclusion, Campaign] | None" = None
    is_checked: bool = False

    def scores(self, column: str, has_weights: bool) -> bool:
        """Whether its scorer would take a column of this name, where a submission has several."""
        named = {name for form in self.submissions if form.optional for name in form.columns}
        scored = {form.score for form in self.submissions if bool(form.optional) == has_weights}
        return column.lower() in scored or column.lower() not in named


_SPOOFING = (OperatingPoint(0.95, 1, 10),)
_SAME_PHONE = Exclusion("phone_num_match", "Y", only_nontargets=True)
_VAST = Exclusion("data_source", "vast")
_SRE18_FORM = (Submission(("modelid", "segmentid", "side", "LLR")),)

_SRE18_VAST = Campaign(
    "sre18",
    "NIST SRE 2018, audio from video",
    (OperatingPoint(0.05),),
    submissions=_SRE18_FORM,
    is_checked=True,
)
_SRE18 = Campaign(
    "sre18",
    "NIST SRE 2018, telephone speech",
    (OperatingPoint(0.01), OperatingPoint(0.005)),
    partitions=("num_enroll_segs", "phone_num_match", "gender", "source_type"),
    exclusions=(_SAME_PHONE, _VAST),
    submissions=_SRE18_FORM,
    apart=(_VAST, _SRE18_VAST),
    is_checked=True,
)
_ASVSPOOF2019 = Campaign(
    "asvspoof2019",
    "ASVspoof 2019",
    _SPOOFING,
    classes=({"bonafide", "spoof"},),
    reports=("t_dcf", "eer_empirical"),
    t_dcf_year=2019,
    submissions=(Submission(("utterance", "score"), headed=False),),
    is_checked=True,
)

CAMPAIGNS = {
    campaign.name: campaign
    for campaign in (
        Campaign("sre08", "NIST SRE 2008", (OperatingPoint(0.01, 10, 1),)),
        Campaign("sre10", "NIST SRE 2010", (OperatingPoint(0.001),)),
        _SRE18,
        replace(
            _SRE18,
            name="sre19",
            title="NIST SRE 2019, telephone speech",
            apart=None,
            is_checked=False,
        ),
        Campaign(
            "sre21",
            "NIST SRE 2021, audio",
            (OperatingPoint(0.01), OperatingPoint(0.05)),
            partitions=("gender", "source_type_match", "language_match", "phone_num_match"),
            exclusions=(_SAME_PHONE, Exclusion("num_enroll_segs", "3")),
            submissions=(Submission(("modelid", "segmentid", "LLR")),),
        ),
        _ASVSPOOF2019,
        replace(_ASVSPOOF2019, name="asvspoof2021", title="ASVspoof 2021", t_dcf_year=2021),
        Campaign(
            "asvspoof5",
            "ASVspoof 5",
            _SPOOFING,
            classes=({"bonafide", "spoof"}, {"target", *OTHER_CLASSES}),
            reports=("min_dcf", "act_dcf", "cllr", "eer_empirical"),
            weights=OTHER_CLASSES,
            reports_with_weights=("a_dcf",),
            exclusions=(Exclusion("track_2_tag", "dummy"),),
            is_checked=True,
            submissions=(
                Submission(
                    ("spk", "filename", "cm-score", "asv-score", "sasv-score"),
                    optional=("cm-score", "asv-score"),
                ),
                Submission(("filename", "cm-score")),
            ),
        ),
    )
}


def presets_for(classes: Iterable[str], layout: str | None) -> list[Campaign]:
    """The campaigns that have these classes or, of those, the one whose layout the file has."""
    names = {name.lower() for name in classes}
    fitting = [campaign for campaign in CAMPAIGNS.values() if names in campaign.classes]
    return [campaign for campaign in fitting if campaign.name == layout] or fitting


def campaign_named(name: str | None) -> Campaign | None:
    if name is not None and name not in CAMPAIGNS:
        cure = f"Choose from {listed(CAMPAIGNS, 20)}."
        raise InputError(f"There is no preset {quoted(name)}.", cure, option="preset")
    return CAMPAIGNS.get(name or "")
