"""The parts of a page that more than one command has."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evidstat.core.notices import findings
from evidstat.metrics.operating import OperatingPoint
from evidstat.report.content import detection, tables
from evidstat.report.content.conclusion import calibration_sentence
from evidstat.report.document.page import Folded, Plot, Section
from evidstat.report.document.text import TextTable, number, p_value, percent
from evidstat.report.plots import binary_plots
from evidstat.report.plots.canvas import canvas, literal
from evidstat.report.plots.check_plots import idempotence_of_each
from evidstat.report.plots.evidence_plots import confusion_figure, evidence_figure, heat_map
from evidstat.results.run import Run
from evidstat.validation.assessment import Assessment
from evidstat.validation.performance import Performance

CLLR = (
    "Cllr is the cost of the evidence in bits: 0 is perfect, and lower is better. Cllr-min is "
    "what would be left after the best monotone recalibration, so the gap between the two is the "
    "cost of poor calibration."
)
ISSUED = (
    "A saved model holds a score within its training range, and the LR of every two classes within "
    "its bounds. Here each fold's bounds come from the other folds, so no trial helps to set its own. "
    "The worst misleading LR is under the saved model's bounds."
)
DET = (
    "Misses against false alarms as the threshold moves. Nearer the lower left is better, and the "
    "dotted line is crossed at the equal error rate. It shows discrimination, not calibration."
)
_MOST_PAIRS = 15
_SCOPE = {
    "laboratory": "Laboratory",
    "author": "Author",
    "population": "Population",
    "conditions": "Conditions",
    "source": "What a source is",
    "grounds": "Relevance to cases",
}

Pair = tuple[str, str]


def headline(run: Run, performance: Performance) -> list[tuple[str, str]]:
    figures = [("Cllr (bits)", number(performance["cllr"]))]
    if performance.two_classes:
        figures.append(("Cllr-min", number(performance["cllr_min"])))
        figures.append(("EER", percent(performance["eer"], 2)))
    else:
        figures.append(("Accuracy", percent(performance["accuracy"])))
        figures.append(("Classes", str(len(performance.counts))))
    figures.append(("Trials", f"{sum(performance.counts):,}"))
    figures.append(("Sources", f"{run.sources:,}" if run.sources else "unknown"))
    if run.effective_sources:
        figures.append(("Effective sources", f"{run.effective_sources:,}"))
    return figures


def scope(run: Run) -> Section | None:
    """What the laboratory says of itself and of its trials."""
    about = run.about
    facts = [(label, about.text(key)) for key, label in _SCOPE.items() if about.text(key)]
    facts += [(f"Proposition ({name})", text) for name, text in about.propositions.items()]
    return Section("Scope", facts=facts) if facts else None


def pair_blocks(assessments: Mapping[str, Assessment], lead: str) -> list[TextTable | Folded]:
    blocks: list[TextTable | Folded] = [tables.pair_table(assessments, lead, _MOST_PAIRS)]
    count = len(assessments[lead].performance.pairs)
    if _MOST_PAIRS < count <= 1000:
        blocks.append(Folded(f"All {count} pairs", tables.pair_table(assessments, lead, count)))
    return blocks


def conditions(assessments: Mapping[str, Assessment]) -> Section | None:
    blocks = detection.systems_by_condition(assessments) if len(assessments) > 1 else []
    for name, assessment in assessments.items():
        blocks += detection.condition_tables(name, assessment)
    return Section("By condition", blocks) if blocks else None


def mixed_cases(methods: Mapping[str, Assessment]) -> Section | None:
    method = (
        "Any figures for one row are of the validation's comparisons, with one random recovered row. A "
        "mixed case has a control and fragments, all from sources that its model was not fitted to. Half of "
        "them have fragments from the control's source. The LR weighs that some have that source "
        "against that none has, and sums over the ways to group them. The criteria do not judge these cases."
    )
    table = tables.mixed_table(methods)
    return Section("Fragments of several sources", [table, method]) if table else None


def pair_plots(
    assessments: Mapping[str, Assessment], lead: str, points: Sequence[OperatingPoint] = ()
) -> list[Plot]:
    """The field's plots, for the one pair of classes or for the three hardest."""
    evaluations, bounds = assessments[lead].sample.pairs, assessments[lead].range_log10
    limits = "" if assessments[lead].bounds_log10 is None else " Grey bands lie beyond the bounds."
    pairs = tables.drawn_pairs(assessments[lead])
    classes = assessments[lead].evidence.classes

    def plot(name: str, title: str, draw: Callable[[Axes, Pair], None], reading: str) -> Plot:
        return Plot(name, title, partial(_panels, pairs, draw), reading)

    def every(pair: Pair) -> dict:
        return {name: a.sample.pairs[pair] for name, a in assessments.items()}

    plots = [
        plot(
            "tippett",
            f"Tippett plot ({lead})",
            lambda ax, pair: binary_plots.tippett(
                ax, evaluations[pair], pair, bounds(*pair), classes
            ),
            "The share of each class's LRs above each value. The farther apart the curves, the "
            "stronger the evidence; where they cross the dotted line shows how often it "
            f"misleads. An arrow counts any LRs beyond the axis.{limits}",
        ),
        plot(
            "det",
            "DET plot",
            lambda ax, pair: binary_plots.det(ax, {n: e.hull for n, e in every(pair).items()}),
            DET,
        ),
        plot(
            "ece",
            "Empirical cross-entropy",
            lambda ax, pair: binary_plots.cross_entropy(ax, every(pair), lead),
            "The cost of the LRs under each prior; at 0 it is Cllr. A curve should stay below the "
            "dotted one, which ignores the evidence, and near the thin one, which is what perfect "
            f"calibration of {lead} would leave.",
        ),
        plot(
            "pav",
            f"PAV plot ({lead})",
            lambda ax, pair: binary_plots.pav(ax, evaluations[pair], bounds(*pair)),
            "Each LR against the value that these trials support. Calibrated LRs follow the "
            "dotted diagonal; a flatter line means overstated LRs. Bars on the edges mark LRs seen "
            f"in one class only.{limits}",
        ),
    ]
    if points:
        bayes_error = plot(
            "bayes-error",
            "Normalised Bayes error",
            lambda ax, pair: binary_plots.bayes_error(ax, every(pair), points),
            "The cost of deciding by the LRs under each prior (bold), and at the best threshold "
            "(thin). Above 1, they do more harm than good. Vertical lines mark the operating points.",
        )
        plots.append(bayes_error)
    return plots


def _panels(pairs: Sequence[Pair], draw: Callable[[Axes, Pair], None]) -> Figure:
    figure, axes = canvas(len(pairs), 3, (4.6, 3.2) if len(pairs) == 1 else (3.3, 3.1))
    for ax, pair in zip(axes, pairs, strict=True):
        draw(ax, pair)
        ax.set_title(" vs ".join(literal(name, 18) for name in pair), fontsize=10, pad=13)
    return figure


def class_plots(name: str, assessment: Assessment) -> list[Plot]:
    """The views of more than two classes."""
    classes, codes = assessment.evidence.classes, assessment.sample.codes
    if len(classes) == 2:
        return []
    confusion = Plot(
        "confusion",
        f"Confusion ({name})",
        partial(confusion_figure, assessment.sample.confusion, classes, "class"),
        "Each row shows which class the evidence favours for trials of one class. A dark "
        "diagonal is good.",
    )
    if len(classes) == 3:
        reading = (
            "Left: each trial's likelihoods, scaled to sum to one. The centre is neutral, and a "
            "corner is full support for its class. Right: the same points in ilr coordinates, "
            "where evidence adds and the origin is neutral. A balance compares geometric means, "
            "and is not the LR of its two sides. Colours are the true classes; at most 1000 of "
            "each are drawn."
        )
        draw = partial(evidence_figure, assessment.evidence, codes)
        return [Plot("simplex", f"The simplex and the ilr plane ({name})", draw, reading)]
    costs = np.full((len(classes),) * 2, np.nan)
    for pair in assessment.performance.pairs:
        i, j = map(classes.index, pair.classes)
        costs[i, j] = costs[j, i] = pair.cllr
    draw = partial(heat_map, costs, classes, ["", "", "Cllr (bits)"], "{:.2f}")
    reading = (
        "The cost of weighing one class against another. Dark cells are the pairs that it confuses."
    )
    return [Plot("pairs", f"Cllr by pair ({name})", draw, reading), confusion]


def checks(assessments: Mapping[str, Assessment], lead: str, remark: str = "") -> Section:
    assessment = assessments[lead]
    evidence = {name: system.evidence for name, system in assessments.items()}
    against = (
        " Each class is weighed against the others." if len(assessment.evidence.classes) > 2 else ""
    )
    plots = [
        Plot(
            "idempotence",
            "The evidence of the evidence",
            partial(idempotence_of_each, evidence, assessment.sample.codes),
            "Trials are grouped by their stated LR, and each group's LR is then counted from the "
            "labels. Calibrated evidence lies on the diagonal. A hollow mark on an edge is a group "
            f"with one class only.{against}",
        )
    ]
    if assessment.normality.family is not None:
        reading = (
            "Each class against the normal distribution that the covariance implies. A bend shows "
            "that the evidence is not normal, which is no fault in itself."
        )
        plots.append(Plot("qq", f"Normal Q-Q plot ({lead})", assessment.normality.plot, reading))
    box = assessment.normality.box_m
    remarks = tables.check_remarks(assessments)
    if not math.isnan(box.statistic):
        figures = f"X-squared = {number(box.statistic, 1)} on {box.df} df"
        if math.isnan(box.pvalue):
            figures += "; no p-value, as it needs many independent trials"
        else:
            figures += f", p-value {p_value(box.pvalue)}"
        remarks.append(f"Box's M for equal covariances ({lead}): {figures}.")
    blocks: list[str | TextTable] = [
        f"For {lead}: {calibration_sentence(assessment)}",
        "Evidence is calibrated when it is idempotent: weighing the LR itself as evidence gives "
        "the same LR back. The calibration test asks whether another scale or offset would fit "
        "better, and assumes no distribution. With many trials any fault is significant, so read "
        f"the bits lost beside the p-value. {remark}",
        "The second test asks whether the class means of the evidence match its variance, as they must if "
        "it is both calibrated and normal. Passing does not show that it is normal, which the Q-Q plot "
        "judges. Failing is not miscalibration, and its bits are no part of Cllr.",
        tables.checks_table(assessments),
        " ".join(remarks),
    ]
    return Section("Is the evidence calibrated?", blocks, plots)


def verbal_scale(run: Run) -> Section:
    scale = run.about.verbal_scale
    text = (
        "Unless another scale is given, a case's LR is worded as below. An LR under 1 is "
        "inverted and supports the other proposition."
    )
    if not run.about.entries.get("verbal_scale"):
        text += " Laboratories differ, and this scale is only a common one."
    table = TextTable(["LR", "Wording"], scale.ranges())
    return Section("Verbal scale", [text, table], folded=not run.is_validation)


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        value = [f"{name} {item}" for name, item in value.items()]
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def provenance(run: Run) -> Section:
    options = "; ".join(
        f"{name} = {_in_words(value)}"
        for name, value in run.options.items()
        if value not in (None, [], {}) and value is not False and name != "about"
    )
    facts = [
        ("Command", run.call),
        *(("Input", f"{name}, SHA-256 {digest}") for name, digest in run.files.items()),
        *([("Model", str(run.model))] if run.model else []),
        ("Trials", tables.trials_line(run.counts)),
        *(("Columns", line.replace("   ", "; ")) for line in tables.roles_lines(run).splitlines()),
        *(("Design", line) for line in run.design),
        *(("Note", note) for note in findings(run.notices, "note")),
        ("Options", options),
        ("Seed", str(run.seed)),
        ("Versions", ", ".join(f"{name} {version}" for name, version in run.versions.items())),
    ]
    return Section("Provenance", facts=facts)
