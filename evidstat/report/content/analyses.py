"""What `lm`, `pca` and `outliers` print."""

from collections.abc import Iterator
from functools import singledispatch

import pandas as pd

from evidstat.aitchison import Composition
from evidstat.core.errors import InputError, counted
from evidstat.core.generics import Analysis
from evidstat.core.notices import remarks
from evidstat.models.compositional.anova import anova
from evidstat.models.compositional.components import PrincipalComponents
from evidstat.models.compositional.moments import Moments
from evidstat.models.compositional.outliers import Outliers
from evidstat.models.compositional.regression import LinearModel
from evidstat.models.formulas.design import about_replaced
from evidstat.report.content.fits import matrix
from evidstat.report.document.text import (
    Blocks,
    TextTable,
    fixed,
    number,
    p_clause,
    p_value,
    significance_codes,
    significant,
    stars,
)

_MOST_COMPONENTS = 8
_MOST_PRINTED, _MOST_SUMMARISED = 5, 30  # outliers


@singledispatch
def blocks(analysis: Analysis, in_full: bool, notes: bool) -> Blocks:
    raise NotImplementedError


@blocks.register
def _(fit: LinearModel, in_full: bool, notes: bool) -> Blocks:
    said = "\n".join(remarks(fit.notices)) if notes else None
    if not in_full:
        return [f"Call:\n{fit.call_}", _coefficients(fit), said]
    return [f"Call:\n{fit.call_}", _tests(fit), _goodness(fit), *_estimates(fit), said]


def _coefficients(fit: LinearModel) -> TextTable:
    if isinstance(coefficients := fit.coef_, Composition):
        title = "Coefficients, as compositions (equal shares are no effect):"
        return matrix(title, fit.terms, fit.parts, coefficients.parts, 4)
    table = fit.tidy(clr=not fit.has_own_basis)
    return matrix(
        "Coefficients:", list(table.term), ["Estimate"], table[["estimate"]].to_numpy(), 5
    )


def _tests(fit: LinearModel) -> TextTable | str | None:
    try:
        table = anova(fit)
    except InputError as error:
        return f"The terms have no tests. {error.cause}"
    multivariate = ["wilks", "pillai"] if len(fit.basis) > 1 else []
    rows = [
        [
            str(term), *(significant(row[name]) for name in (*multivariate, "f")),
            significant(row.df1), significant(row.df2, 8), p_value(row.p), stars(row.p),
        ]
        for term, row in table.round({"df2": 1}).iterrows()
    ]  # fmt: skip
    names = ["Wilks", "Pillai", "approx F"] if multivariate else ["F value"]
    title = "Tests of the terms, each after those above it:"
    return TextTable(["", *names, "num Df", "den Df", "Pr(>F)", ""], rows, title) if rows else None


def _goodness(fit: LinearModel) -> str:
    row = fit.glance().iloc[0]
    of = " of the total variance" if fit.parts else ""
    test = (
        f"; all the terms: {p_clause(row.p)}" if len(fit.columns_by_term) > 1 and row.p >= 0 else ""
    )
    return (
        f"R-squared{of}: {number(row.r_squared, 4)}, adjusted {number(row.adj_r_squared, 4)}{test}\n"
        f"Residual standard error: {significant(row.sigma, 4)} on {fit.residual_df} degrees of freedom"
    )


def _estimates(fit: LinearModel) -> Iterator[TextTable]:
    """By part, unless a basis was chosen. A composition has a table for each term."""
    table = fit.tidy(clr=not fit.has_own_basis)
    legend = significance_codes(table["p.value"])
    if not fit.parts:
        has_clr = fit.design.compositions and not fit.has_own_basis
        note = "The clr coefficients of a composition sum to zero.\n" * bool(has_clr)
        yield _estimates_table(
            "Coefficients:", table.term, table, note + legend.removeprefix("---\n")
        )
        return
    yield _coefficients(fit)
    terms = list(dict.fromkeys(table.term))
    scale = "balances" if fit.has_own_basis else "centred log-ratios"
    for term in terms[1:] or terms:
        rows = table[table.term == term]
        yield _estimates_table(
            f"{term}, in {scale}:", rows.response, rows, legend * (term == terms[-1])
        )


def _estimates_table(title: str, names: pd.Series, table: pd.DataFrame, footer: str) -> TextTable:
    figures = table[["estimate", "std.error", "statistic", "p.value"]].to_numpy()
    rows = [
        [name, significant(b), significant(se), number(t), p_value(p), stars(p)]
        for name, (b, se, t, p) in zip(names, figures, strict=True)
    ]
    return TextTable(
        ["", "Estimate", "Std. Error", "t value", "Pr(>|t|)", ""], rows, title, footer.strip()
    )


@blocks.register
def _(pca: PrincipalComponents, in_full: bool, notes: bool) -> Blocks:
    loadings, table = pca.loadings.iloc[:, :_MOST_COMPONENTS], pca.tidy()[:_MOST_COMPONENTS]
    labels = {
        "std.dev": "Standard deviation",
        "share": "Proportion of Variance",
        "cumulative": "Cumulative Proportion",
    }
    importance = [[label, *(fixed(x, 4) for x in table[key])] for key, label in labels.items()]
    more = len(pca.sdev) - len(table)
    footer = f"tidy() has {counted(more, 'further component')}." if more else ""
    rows = [[str(part), *map(fixed, row)] for part, row in loadings.iterrows()]
    return [
        f"Principal components of {_sample(pca.moments)}",
        TextTable(["", *loadings], importance, "Importance of components:", footer),
        TextTable(["", *loadings], rows, "Loadings (centred log-ratios):") if in_full else None,
        _replaced(pca.moments, notes),
    ]


@blocks.register
def _(found: Outliers, in_full: bool, notes: bool) -> Blocks:
    table, row = found.tidy(), found.glance().iloc[0]
    shown = table[: _MOST_SUMMARISED if in_full else _MOST_PRINTED]
    rows = [
        [str(name), fixed(distance, 2), p_value(p), str(part), significant(ratio, 3)]
        for name, distance, p, part, ratio in shown.to_numpy()
    ]
    footer = "The ratio is the part over what the other parts predict."
    footer += f"\ntidy() has all {len(table):,}." if len(table) > len(shown) else ""
    parts = table.part.value_counts()
    return [
        f"{counted(len(table), 'outlier')} among {_sample(found.moments)}",
        f"Their distance is over {found.cutoff:.3f}, by the {100 * found.level:g}% point of χ² "
        f"with {found.df} degrees of freedom. Chance would put about {row.expected:.3g} rows beyond it.",
        TextTable(["Row", "Distance", "p", "Oddest part", "Ratio"], rows, "The farthest:", footer)
        if rows
        else None,
        TextTable(
            ["", *map(str, parts.index)], [["Outliers", *map(str, parts)]], "By their oddest part:"
        )
        if in_full and rows
        else None,
        _replaced(found.moments, notes),
    ]


def _sample(moments: Moments) -> str:
    return f"{len(moments.sample):,} compositions of {len(moments.mean)} parts, by {moments.method}"


def _replaced(moments: Moments, notes: bool) -> str | None:
    return "\n".join(remarks(about_replaced(moments.sample))) if notes else None
