"""What a fitted model prints, after R's ``lda`` and ``glm``."""

from collections.abc import Sequence
from functools import singledispatch

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix
from sklearn.utils.validation import check_is_fitted

from evidstat.core.arrays import LN2, FloatArray
from evidstat.core.errors import InputError
from evidstat.core.logit import MOST_NEWTON_WEIGHTS
from evidstat.frozen.model import FrozenModel
from evidstat.models.base import EvidenceModel
from evidstat.models.blend.estimator import Blend
from evidstat.models.cda.estimator import CDA
from evidstat.models.counts import Counts
from evidstat.models.discriminant import LDA, QDA
from evidstat.models.linear import Logistic
from evidstat.models.ordinal.base import OrderedModel
from evidstat.models.ordinal.polr import ProportionalOdds
from evidstat.models.spline import Spline
from evidstat.models.temperature import Temperature
from evidstat.models.two_level.estimator import TwoLevel
from evidstat.report.document.text import (
    Blocks,
    TextTable,
    number,
    p_value,
    significance_codes,
    significant,
    stars,
)
from evidstat.report.formats.terminal import Summary

Fit = EvidenceModel | TwoLevel
_SELECTED = {
    "flow": "the trained flow",
    "linear": "the flow's linear start",
    "lda": "the flow's start, LDA",
    "logistic": "the flow's start, logistic regression",
}


def printout(model: Fit) -> Summary:
    return Summary([_call(model), *_description(model), *_notes(model)])


def summary(model: Fit, notes: bool) -> Summary:
    check_is_fitted(model)
    return Summary([_call(model), *_in_full(model), *(_notes(model) if notes else [])])


def what_was_kept(model: EvidenceModel) -> str | None:
    """For a method that chooses among models or weighs them, the outcome."""
    if isinstance(model, CDA):
        tails = ", on tamed tails" if model.tames_tails else ""
        return f"Selected: {_SELECTED[model.selected_]}{tails}"
    if isinstance(model, Temperature):
        return f"Temperature: {significant(model.temperature_, 4)}"
    if isinstance(model, Blend):
        weights = (f"{name} {number(weight)}" for name, weight in model.weights_.items())
        return f"Weights of the members: {', '.join(weights)}"
    return None


def _call(model: Fit) -> str:
    return f"Call:\n{model.call_ or ' '.join(repr(model).split())}"


def _notes(model: Fit) -> list[str]:
    return [f"Note: {text}" for text in model.notes_]


@singledispatch
def _description(model: EvidenceModel) -> Blocks:
    """What ``print`` shows after the call."""
    return _groups(model)


@_description.register
def _(model: LDA) -> Blocks:
    scaling, shares = model.discriminant_axes()
    axes = [f"LD{k + 1}" for k in range(len(shares))]
    trace = [["", *(f"{share:.4f}" for share in shares)]]
    return [
        *_groups(model),
        matrix("Coefficients of linear discriminants:", model.kept_terms(), axes, scaling),
        TextTable(["", *axes], trace, "Proportion of trace:") if len(axes) > 1 else None,
    ]


@_description.register
def _(model: Temperature) -> Blocks:
    return [what_was_kept(model)]


@_description.register
def _(model: Logistic) -> Blocks:
    sign, levels, against = _logistic_sides(model)
    terms = ["(Intercept)", *model.kept_terms()]
    pooled = " of the pooled fit" if model.conditions_ else ""
    title = f"Coefficients{pooled} (ln LR against {against}):"
    return [matrix(title, levels, terms, sign * model.coefficients())]


def keeps_first_class_on_top(model: EvidenceModel) -> bool:
    """A fit weighs the later classes against the first, as in R. A saved model of two keeps its numerator."""
    saved = model.frozen_ if isinstance(model.frozen_, FrozenModel) else None
    return bool(saved and saved.two_classes and saved.sides().classes[0] == model.classes_[0])


def _logistic_sides(model: Logistic) -> tuple[int, list[str], str]:
    first, *later = _classes(model)
    return (-1, [first], later[0]) if keeps_first_class_on_top(model) else (1, later, first)


@_description.register
def _(model: CDA) -> Blocks:
    size, names, steps = model.flow_.size, _classes(model), model.history_.step
    flow = f"Flow: {size.couplings} couplings of width {size.width}; {model.objective} objective"
    if len(steps):
        flow += f"; kept step {model.n_steps_} of {steps.iloc[-1]}"
    flow += f"\n{what_was_kept(model)}"
    bits = model.base_space().family.divergences / LN2
    rows = [[name, *map(number, row)] for name, row in zip(names, bits, strict=True)]
    doubts = (f"Warning: {doubt.text}" for doubt in model.density_doubts())
    return [*_groups(model), flow, TextTable(["", *names], rows, "Divergences (bits):"), *doubts]


@_description.register
def _(model: Counts) -> Blocks:
    table, tidy = model.table_, model.tidy()
    counts = [[name, *map(str, row)] for name, row in table.iterrows()]
    ratios = [
        [f"{level}: {term}", *map(significant, values)] for level, term, *values in tidy.to_numpy()
    ]
    return [
        TextTable(["", *_classes(model)], counts, "Categories:"),
        TextTable(["", "LR", "2.5 %", "97.5 %"], ratios, f"LRs against {model.classes_[0]}:"),
    ]


@_description.register
def _(model: Spline) -> Blocks:
    return [*_groups(model), f"A cubic spline of each term's rank, with penalty {model.penalty_:g}"]


@_description.register
def _(model: Blend) -> Blocks:
    return [*_groups(model), what_was_kept(model)]


@_description.register
def _(model: OrderedModel) -> Blocks:
    return _ordered(model, _groups(model))


@_description.register
def _(model: ProportionalOdds) -> Blocks:
    parts = {"Coefficients:": model.coef_, "Intercepts:": model.cutpoints_}
    return _ordered(
        model,
        [matrix(title, [""], list(of.index), of.to_numpy()[None]) for title, of in parts.items()],
    )


def _ordered(model: OrderedModel, middle: Blocks) -> Blocks:
    scope = "for each level" if model.per_class else "overall"
    rows = len(model.conformal_predictor().scores_)
    sets = f"Conformal sets: {model.conformal.upper()}, {scope}, from {rows} calibration rows"
    return [
        "Levels: " + " < ".join(_classes(model)),
        *middle,
        sets if model.calibration_size else None,
    ]


@singledispatch
def _in_full(model: EvidenceModel) -> Blocks:
    """What `summary` shows after the call."""
    return [_counts(model), *_description(model)]


@_in_full.register
def _(model: CDA) -> Blocks:
    names = [f"ilr{k + 1}" for k in range(len(model.basis_))]
    covariance = matrix("Covariance of the evidence:", names, names, model.base_space().family.cov)
    return [_counts(model), *_description(model), covariance, _residual_check(model)]


def _residual_check(model: CDA) -> TextTable | None:
    if model.training_ is None or not model.base_space().residual_size:
        return None
    tests = model.residual_test()
    rows = [
        [name, significant(f, 4), p_value(p), stars(p)]
        for name, f, p in tests[["f", "p"]].itertuples()
    ]
    title = "Is the residual free of the class? Its classes' differences, in the training rows:"
    footer = "A small p says that it is not. New rows are the fairer test: residual_test(X, y)."
    return TextTable(["", "approx F", "Pr(>F)", ""], rows, title, footer)


@_in_full.register
def _(model: LDA | QDA) -> Blocks:
    return [_counts(model), *_description(model), _confusion(model)]


def _confusion(model: LDA | QDA) -> TextTable | str | None:
    if model.training_ is None:
        return None
    try:
        rows = model.cross_validated()
    except InputError as error:
        return error.cause
    classes = model.classes_.tolist()
    counts = confusion_matrix(
        *(pd.Index(classes).get_indexer(rows[x]) for x in (".label", ".fitted"))
    )
    cells = [[name, *map(str, row)] for name, row in zip(_classes(model), counts, strict=True)]
    title = f"{rows.attrs['design']} (true classes in rows, predicted ones in columns):"
    return TextTable(
        ["", *_classes(model)], cells, title, f"Accuracy: {np.trace(counts) / counts.sum():.4f}"
    )


@_in_full.register
def _(model: Logistic) -> Blocks:
    sign, levels, against = _logistic_sides(model)
    table = model.tidy()
    groups = (rows for _, rows in table.groupby("y.level", sort=False))
    legend = significance_codes(table["p.value"])
    tables = [
        _coefficients(
            f"Coefficients (ln LR of {level} against {against}):",
            terms,
            legend if level == levels[-1] else "",
            sign,
        )
        for level, terms in zip(levels, groups, strict=True)
    ]
    if model.training_ is None:
        errors = "A saved model holds no rows, so it has no standard errors."
    elif not model.has_standard_errors():
        errors = (
            f"A wide table, or over {MOST_NEWTON_WEIGHTS} coefficients, gets no standard errors."
        )
    elif sources := model.training_.sources:
        errors = f"Standard errors are cluster-robust, over {sources.count} sources."
    else:
        errors = "Standard errors are robust (HC0), and assume independent rows."
    counts = ", ".join(f"{c} {n}" for c, n in zip(model.classes_, model.counts_, strict=True))
    footer = f"Classes are weighted equally. {errors}\n{model.counts_.sum()} rows: {counts}"
    if model.penalty_:
        footer += "\nThe penalty pulls the slopes towards zero; the errors leave that bias out."
    return [*tables, footer]


@_in_full.register
def _(model: ProportionalOdds) -> Blocks:
    table, log_likelihood = model.tidy(), model.glance()["logLik"][0]
    is_cut = table["coef.type"] == "scale"
    blocks: Blocks = [
        _counts(model),
        _coefficients("Coefficients:", table[~is_cut], ""),
        _coefficients("Intercepts:", table[is_cut], significance_codes(table["p.value"])),
    ]
    if model.training_ is not None:
        deviance = -2 * log_likelihood
        blocks.append(f"Residual deviance: {deviance:.3f}\nAIC: {deviance + 2 * len(table):.3f}")
        if sources := model.training_.sources:
            blocks.append(f"Standard errors are cluster-robust, over {sources.count} sources.")
    return _ordered(model, blocks)


def _coefficients(title: str, terms: pd.DataFrame, legend: str, sign: int = 1) -> TextTable:
    figures = terms[["term", "estimate", "std.error", "statistic", "p.value"]].itertuples(
        index=False
    )
    rows = [
        [term, significant(sign * b), significant(se), number(sign * z), p_value(p), stars(p)]
        for term, b, se, z, p in figures
    ]
    header = ["", "Estimate", "Std. Error", "z value", "Pr(>|z|)", ""]
    return TextTable(header, rows, title, legend)


@_description.register
@_in_full.register
def _(model: TwoLevel) -> Blocks:
    deviations = model.deviations()
    columns = ["Mean", "SD within", "SD between"]
    return [
        f"Two-level {model.between} model, from {model.n_rows_} rows of {model.n_sources_} sources",
        matrix("Features:", model.features_, columns, np.vstack([model.mean_, deviations]).T),
    ]


def _classes(model: EvidenceModel) -> list[str]:
    return [str(name) for name in model.classes_]


def _counts(model: EvidenceModel) -> TextTable:
    return TextTable(["", *_classes(model)], [["rows", *map(str, model.counts_)]], "Counts:")


def _groups(model: EvidenceModel) -> Blocks:
    return [
        matrix("Prior probabilities of groups:", [""], _classes(model), model.priors_[None]),
        matrix("Group means:", _classes(model), model.inputs_.terms, model.means_),
    ]


def matrix(
    title: str, rows: Sequence[str], columns: Sequence[str], values: FloatArray, digits: int = 7
) -> TextTable:
    """With named rows and columns, as R prints it. The names of balances would run together in a header."""
    if any(" vs " in name for name in columns):
        rows, columns, values = columns, rows, values.T
    named = zip(rows, values, strict=True)
    cells = [[name, *(significant(value, digits) for value in row)] for name, row in named]
    return TextTable(["", *columns], cells, title)
