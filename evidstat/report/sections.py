"""The parts of a page that more than one command has."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from evidstat.casework.statements import VerbalScale
from evidstat.core.notices import texts
from evidstat.metrics.operating import OperatingPoint
from evidstat.report import binary_plots, tables
from evidstat.report.canvas import canvas, literal
from evidstat.report.evidence_plots import evidence_figure, heat_map
from evidstat.report.page import Folded, Plot, Section
from evidstat.report.text import TextTable, number, p_clause, p_value, percent
from evidstat.results.run import Run
from evidstat.validation.assessment import Assessment
from evidstat.validation.comparison import LEVEL
from evidstat.validation.criteria import Verdict
from evidstat.validation.performance import Performance

CLLR = (
    "Cllr is the cost of the evidence in bits: 0 is perfect, and lower is better. Cllr-min is "
    "what would be left after the best monotone recalibration, so the gap between the two is the "
    "cost of poor calibration."
)
COMPARISON = (
    "Pr(>|t|) tests each against the best on the same trials, with Holm's correction. A large "
    "value means that these data cannot tell them apart, not that they are equal."
)
DET = (
    "Misses against false alarms as the threshold moves. Nearer the lower left is better, and the "
    "dotted line is crossed at the equal error rate. It shows discrimination, not calibration."
)
_MOST_PAIRS = 15
_SLIGHT_LOSS = 0.01

Pair = tuple[str, str]


def cost_sentence(performance: Performance, held_out: bool) -> str:
    neutral = math.log2(len(performance.counts))
    known = not math.isnan(performance.interval("cllr")[0])
    interval = f" (95% interval {tables.span(performance.interval('cllr'))})" if known else ""
    opening = "On trials that it was not fitted to, its Cllr" if held_out else "The Cllr"
    figure = f"{opening} is {number(performance['cllr'])} bits{interval}"
    if performance["cllr"] >= neutral:
        return f"{figure}. That is no better than ignoring the evidence, which costs {neutral:.4g}."
    return (
        f"{figure}, against {neutral:.4g} for no information: from even odds, the evidence removes "
        f"{percent(1 - performance['cllr'] / neutral, 0)} of the uncertainty about the class."
    )


def calibration_sentence(assessment: Assessment) -> str:
    test = assessment.calibration
    lost = f"the best change of scale and offsets would gain {number(test.bits_lost)} bits"
    if test.reason:
        return f"Calibration could not be tested, because {test.reason}" + (
            "." if math.isnan(test.bits_lost) else f"; {lost}."
        )
    p = p_clause(test.pvalue)
    if test.pvalue >= LEVEL:
        return f"The calibration test detects no fault ({p}); {lost}."
    size = "slight" if test.bits_lost < _SLIGHT_LOSS else "real"
    return f"The calibration test finds a {size} miscalibration ({p}): {lost}."


def verdict_sentences(verdicts: Sequence[Verdict]) -> list[str]:
    failed = [f"{v.criterion} ({v.system}: {number(v.value, 4)})" for v in verdicts if not v.passed]
    if failed:
        return [f"Required criteria NOT met: {'; '.join(failed)}."]
    return ["Every required criterion is met."] if verdicts else []


def headline(run: Run, performance: Performance) -> list[tuple[str, str]]:
    figures = [("Cllr (bits)", number(performance["cllr"]))]
    if performance.two_classes:
        figures += [
            ("Cllr-min", number(performance["cllr_min"])),
            ("EER", percent(performance["eer"], 2)),
        ]
    else:
        figures += [
            ("Accuracy", percent(performance["accuracy"])),
            ("Classes", str(len(performance.counts))),
        ]
    return [
        *figures,
        ("Trials", f"{sum(performance.counts):,}"),
        ("Sources", f"{run.sources:,}" if run.sources else "unknown"),
    ]


def criteria(verdicts: Sequence[Verdict]) -> Section | None:
    return (
        Section("The laboratory's criteria", [tables.verdict_table(verdicts)]) if verdicts else None
    )


def pair_blocks(assessments: Mapping[str, Assessment], lead: str) -> list[TextTable | Folded]:
    blocks: list[TextTable | Folded] = [tables.pair_table(assessments, lead, _MOST_PAIRS)]
    count = len(assessments[lead].performance.pairs)
    if _MOST_PAIRS < count <= 1000:
        blocks.append(Folded(f"All {count} pairs", tables.pair_table(assessments, lead, count)))
    return blocks


def conditions(assessments: Mapping[str, Assessment]) -> Section | None:
    blocks = [
        table for name, a in assessments.items() for table in tables.condition_tables(name, a)
    ]
    return Section("By condition", blocks) if blocks else None


def pair_plots(
    assessments: Mapping[str, Assessment], lead: str, points: Sequence[OperatingPoint] = ()
) -> list[Plot]:
    """The field's plots, for the one pair of classes or for the three hardest."""
    own = assessments[lead].sample.pairs
    pairs = [
        assessments[lead].performance.pairs[i].classes
        for i in tables.hardest_pairs(assessments[lead], 3)
    ]

    def plot(title: str, draw: Callable[[Axes, Pair], None], reading: str) -> Plot:
        figure, axes = canvas(len(pairs), 3, (4.6, 3.6) if len(pairs) == 1 else (3.2, 3.0))
        for ax, pair in zip(axes, pairs, strict=True):
            draw(ax, pair)
            ax.set_title(" vs ".join(literal(name, 18) for name in pair), fontsize=10)
        return Plot(title, figure, reading)

    def every(pair: Pair) -> dict:
        return {name: a.sample.pairs[pair] for name, a in assessments.items()}

    plots = [
        plot(
            f"Tippett plot ({lead})",
            lambda ax, pair: binary_plots.tippett(ax, own[pair], pair),
            "The share of each class's LRs above each value. The farther apart the curves, the "
            "stronger the evidence; where they cross the dotted line shows how often it "
            "misleads. Far tails are cut.",
        ),
        plot(
            "DET plot",
            lambda ax, pair: binary_plots.det(ax, {n: e.hull for n, e in every(pair).items()}),
            DET,
        ),
        plot(
            "Empirical cross-entropy",
            lambda ax, pair: binary_plots.cross_entropy(ax, every(pair), lead),
            "The cost of the LRs under each prior; at 0 it is Cllr. A curve should stay below the "
            "dotted one, which ignores the evidence, and near the dashed one, the best attainable.",
        ),
        plot(
            f"PAV plot ({lead})",
            lambda ax, pair: binary_plots.pav(ax, own[pair]),
            "Each LR against the value that these trials support. Calibrated LRs follow the "
            "dotted diagonal; a flatter line means overstated LRs. Orange bars mark LRs seen in "
            "one class only.",
        ),
    ]
    if points:
        plots.append(
            plot(
                "Normalised Bayes error",
                lambda ax, pair: binary_plots.bayes_error(ax, every(pair), points),
                "The cost of deciding by the LRs under each prior (solid), and at the best "
                "threshold (dashed). Above 1, they do more harm than good. Vertical lines mark "
                "the operating points.",
            )
        )
    return plots


def class_plots(name: str, assessment: Assessment) -> list[Plot]:
    """The views of more than two classes."""
    classes, codes = assessment.evidence.classes, assessment.sample.codes
    if len(classes) == 2:
        return []
    shares = (
        100 * assessment.sample.confusion / assessment.sample.confusion.sum(axis=1, keepdims=True)
    )
    confusion = Plot(
        f"Confusion ({name})",
        heat_map(
            shares, classes, ["Likeliest class", "True class", "Share of the row (%)"], "{:.0f}"
        ),
        "Each row shows which class the evidence favours for trials of one class. A dark "
        "diagonal is good.",
    )
    if len(classes) == 3:
        reading = (
            "Left: each trial's likelihoods, scaled to sum to one. The centre is neutral, and a "
            "corner is full support for its class. Right: the same points in ilr coordinates, "
            "where evidence adds and the origin is neutral. Colours are the true classes; at "
            "most 1000 of each are drawn."
        )
        figure = evidence_figure(assessment.evidence, codes)
        return [Plot(f"The simplex and the ilr plane ({name})", figure, reading)]
    costs = np.full((len(classes),) * 2, np.nan)
    for pair in assessment.performance.pairs:
        i, j = map(classes.index, pair.classes)
        costs[i, j] = costs[j, i] = pair.cllr
    figure = heat_map(costs, classes, ["", "", "Cllr (bits)"], "{:.2f}")
    reading = (
        "The cost of weighing one class against another. Dark cells are the pairs that it confuses."
    )
    return [Plot(f"Cllr by pair ({name})", figure, reading), confusion]


def checks(assessments: Mapping[str, Assessment], lead: str, remark: str = "") -> Section:
    assessment = assessments[lead]
    plots = [
        Plot(
            f"The evidence of the evidence ({lead})",
            assessment.calibration.plot(),
            "Trials are grouped by their stated LR, and each group's LR is then counted from the "
            "labels. Calibrated evidence lies on the diagonal.",
        )
    ]
    if assessment.normality.family is not None:
        reading = (
            "Each class against the normal distribution that the covariance implies. A bend shows "
            "that the evidence is not normal, which is no fault in itself."
        )
        plots.append(Plot(f"Normal Q-Q plot ({lead})", assessment.normality.plot(), reading))
    box = assessment.normality.box_m
    equal = (
        f"Box's M for equal covariances ({lead}): X-squared = {number(box.statistic, 1)} on "
        f"{box.df} df"
    )
    equal += (
        "; no p-value, as it needs many independent trials."
        if math.isnan(box.pvalue)
        else f", p-value {p_value(box.pvalue)}."
    )
    blocks: list[str | TextTable] = [
        "Evidence is calibrated when it is idempotent: weighing the LR itself as evidence gives "
        "the same LR back. The calibration test asks whether another scale or offset would fit "
        "better, and assumes no distribution. With many trials any fault is significant, so read "
        f"the bits lost beside the p-value. {remark}",
        "The second test asks only whether the evidence also has the simple normal form of "
        "calibrated evidence. Failing it is not miscalibration, and its bits are no part of Cllr.",
        tables.checks_table(assessments),
        " ".join(
            [*tables.check_remarks(assessments), *([] if math.isnan(box.statistic) else [equal])]
        ),
    ]
    return Section("Is the evidence calibrated?", blocks, plots)


def verbal_scale(run: Run) -> Section | None:
    if len(run.counts) > 2:
        return None
    scale = VerbalScale.parse(run.options.get("verbal_scale"))
    text = (
        "Unless given another scale, 'evidstat apply' words an LR as below. An LR under 1 is "
        "inverted and supports the other proposition. Laboratories differ, and this scale is "
        "only a common one."
    )
    return Section("Verbal scale", [text, TextTable(["LR", "Wording"], scale.ranges())])


def provenance(run: Run) -> Section:
    options = ", ".join(
        f"{name} = {value}"
        for name, value in run.options.items()
        if value not in (None, [], {}) and value is not False
    )
    facts = [
        ("Command", run.call),
        *(("Input", f"{name}, SHA-256 {digest}") for name, digest in run.files.items()),
        ("Trials", tables.trials_line(run.counts)),
        *(("Columns", line.replace("   ", "; ")) for line in tables.roles_lines(run).splitlines()),
        *(("Design", line) for line in run.design),
        *(("Note", note) for note in texts(run.notices, "note")),
        ("Options", options),
        ("Seed", str(run.seed)),
        ("Versions", ", ".join(f"{name} {version}" for name, version in run.versions.items())),
    ]
    return Section("Provenance", facts=facts)
