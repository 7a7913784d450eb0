"""Regression, principal components, outliers and non-detects, against R, peers and their invariances."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_score
from statsmodels.multivariate.manova import MANOVA
from statsmodels.stats.anova import anova_lm

import evidstat as es
from evidstat.aitchison import total_variance
from support import quiet, refused

PARTS = list("abcd")
ILR = "ilr(a, b, c, d)"
ELEMENTS = ["As", "Bi", "Co", "Cu", "Ni", "Pb", "S", "Zn"]
KOLA_LIMITS = {"As": 0.1, "Bi": 0.005, "S": 5}


def soils(rows=90, seed=0):
    rng = np.random.default_rng(seed)
    site, depth = rng.choice(list("xyz"), rows), rng.uniform(1, 9, rows)
    logs = rng.normal(size=(rows, 4)) @ rng.normal(size=(4, 4)) / 3
    logs += np.outer(np.log(depth), [1, 0, -0.5, 0]) + np.outer(site == "y", [0, 1, 0, 0])
    frame = pd.DataFrame(100 * np.exp(logs), index=[f"r{k}" for k in range(rows)], columns=PARTS)
    return frame.assign(site=site, depth=depth, crop=logs @ [1, -1, 0, 0] + rng.normal(size=rows))


SOILS = soils()
LIMIT = round(SOILS.c.quantile(0.3), 1)
CENSORED = SOILS.assign(c=SOILS.c.where(SOILS.c >= LIMIT, 0))
WRITTEN = SOILS.assign(c=SOILS.c.astype(object).where(SOILS.c >= LIMIT, f"<{LIMIT}"))


def test_kola_gives_the_figures_of_r(data):
    kola, term = pd.read_csv(data / "kola.csv"), f"ilr({', '.join(ELEMENTS)})"
    test = es.anova(es.lm(f"{term} ~ country", kola, detection_limit=KOLA_LIMITS)).loc["country"]
    assert_allclose(test[["wilks", "f", "df1", "df2"]], [0.66856, 19.019, 14, 1194], rtol=2e-5)
    sample = es.Composition(kola[ELEMENTS], detection_limit=KOLA_LIMITS)
    assert sample.replaced == {"As": 10, "Bi": 15, "S": 3}
    assert_allclose(es.pca(sample).shares[:3], [0.38818, 0.20139, 0.17713], atol=5e-6)
    assert es.outliers(sample, robust=False).is_outlier.sum() == 39
    assert 85 <= es.outliers(sample).is_outlier.sum() <= 92
    fit = es.lda(f"country ~ {term}", kola, detection_limit=KOLA_LIMITS)
    rows = fit.cross_validated()
    assert (rows[".label"] == rows[".fitted"]).mean() == pytest.approx(0.650165, abs=1e-6)
    assert_allclose(fit.discriminants().iloc[0].abs(), [1.11146, 1.50512], atol=5e-6)
    assert (es.LDA().fit(sample, kola.country).predict(sample) == fit.predict(kola)).all()
    with refused("91 different numbers. To model a number, use es.lm"):
        es.lda(f"elevation ~ {term}", kola, detection_limit=KOLA_LIMITS)


def test_the_arctic_lake_gives_the_figures_of_r(data):
    fit = es.lm("ilr(sand, silt, clay) ~ log(depth)", pd.read_csv(data / "arctic-lake.csv"))
    expected = [[9.697382, 4.805157], [-2.742906, -1.096255]]
    assert_allclose(fit.coef_.clr() @ [[1, 0], [0, 1], [-1, -1]], expected, atol=1e-6)
    assert_allclose(fit.glance()[["pillai", "r_squared"]].iloc[0], [0.77152, 0.71627], atol=5e-6)


def test_em_on_la_paloma(data):
    """The figures are those of zCompositions 1.6.0's lrEM, once it sweeps its constant only once.

    As published it gives 2.233647 and 3.976991, and other figures when a part is in other units.
    """
    table = pd.read_csv(data / "la-paloma.csv")
    limits = {
        "Cr": 2,
        "B": 1,
        "Cu": 2,
        "Ni": 6,
        "Y": 1,
        "Sr": 0.6,
        "La": 1,
        "Ce": 1,
        "K": 632,
        "Rb": 10,
    }
    with pytest.warns(
        es.EvidstatWarning, match=r"below their part's detection limit, in 'K' \(1\)"
    ):
        plain, em = (es.Composition(table, detection_limit=limits, zeros=z) for z in (None, "em"))
    assert total_variance(plain) == pytest.approx(3.94203, abs=1e-5)
    assert total_variance(em) == pytest.approx(3.953780, abs=1e-5)
    assert em["Ni"][21] / em["P"][21] * table.P[21] == pytest.approx(2.099161, abs=1e-5)


def test_em_is_nearer_the_truth_and_does_not_depend_on_units():
    rng = np.random.default_rng(0)
    amounts = pd.DataFrame(
        np.exp(rng.normal(size=(300, 4)) + rng.normal(size=(300, 1)) * [2, 2, 0, 0])
    )
    table = amounts.assign(**{"low": amounts.pop(0)})
    truth, is_low = es.Composition(table), table.low < 0.3

    def filled(scale, zeros):
        units = [scale, 1, 1, 1]
        censored = table.assign(low=table.low.mask(is_low, 0)) * units
        return es.Composition(censored, detection_limit={"low": 0.3}, zeros=zeros) - es.Composition(
            units
        )

    em = filled(1, "em")
    assert em.distance(truth).mean() < 0.8 * filled(1, None).distance(truth).mean()
    assert em.distance(filled(1e4, "em")).max() < 1e-5
    assert ((em.parts[:, 3] / em.parts[:, 0] * table[1])[is_low] < 0.3).all()


def test_cells_with_their_limits_are_read_as_the_commands_read_them():
    expected = es.Composition(CENSORED[PARTS], detection_limit={"c": LIMIT})
    assert es.Composition(WRITTEN[PARTS]) == expected
    assert re.search(r"replaced:\s+c\s+Values\s+27", str(expected.summary()))
    cells = pd.DataFrame({"a": ["<2", " n.d.", "0", "≤ 0,5", "8,5"], "b": 100})
    stated = es.Composition(cells, detection_limit={"a": 1})
    assert_allclose(stated["a"][:4] * 100, [1.3, 0.65, 0.65, 0.325])
    for wrong, said in (
        (cells, "needs a detection_limit"),
        (SOILS, "In 'site', '.' is not a number"),
    ):
        with refused(said):
            es.Composition(wrong)
    with refused("'<1,000' is not a number"):
        es.Composition({"a": "<1,000", "b": 5000})


@pytest.mark.parametrize("zeros", [None, "em"])
def test_a_fit_takes_balances_and_does_so_again_when_it_is_loaded(here, zeros):
    sample = es.Composition(WRITTEN[PARTS], zeros=zeros)
    expected = es.LDA().fit(sample.balances(), SOILS.site).predict_proba(sample.balances())
    fits = [es.LDA().fit(sample, SOILS.site), es.lda(f"site ~ {ILR}", WRITTEN, zeros=zeros)]
    es.save(fits[0], "m.json")
    for fit in (*fits, es.load("m.json")):
        assert fit.inputs_.terms == list(sample.balances())
        assert "were replaced: c 27" in str(fit)
        for rows in (
            sample,
            sample[PARTS[::-1]],
            WRITTEN,
            CENSORED.iloc[:, ::-1],
            CENSORED[PARTS].to_numpy(),
        ):
            assert_allclose(fit.predict_proba(rows), expected)
    WRITTEN.to_csv("w.csv", sep=";", decimal=",")
    with pytest.warns(es.EvidstatWarning):
        applied = es.apply("m.json", "w.csv", unbounded=True)
    assert_allclose(applied[["ilr_1", "ilr_2"]], fits[0].transform(sample), atol=1e-8)
    assert_allclose(
        *(cross_val_score(es.LDA(), x, SOILS.site) for x in (sample, sample.balances()))
    )
    assert_allclose(
        es.ILR(zeros=zeros).fit(WRITTEN[PARTS]).transform(CENSORED[PARTS][:2]), sample[:2].ilr()
    )


def test_the_two_level_model_takes_balances_too():
    sample, sources = es.Composition(SOILS[PARTS]), np.arange(90) // 3
    fits = (es.TwoLevel("normal").fit(x, sources) for x in (sample, sample.ilr()))
    assert next(fits).llr(sample[:2], SOILS[2:4]) == pytest.approx(
        next(fits).llr(sample[:2].ilr(), sample[2:4].ilr())
    )
    with refused("fitted to plain numbers"):
        es.lda("site ~ a + b", SOILS).predict(sample)


def test_a_number_on_a_composition_agrees_with_statsmodels():
    fit = es.lm(f"crop ~ site * depth + {ILR}", SOILS)
    ratios = "np.log(a / d) + np.log(b / d) + np.log(c / d)"
    peer = smf.ols(f"crop ~ site * depth + {ratios}", SOILS).fit()
    table = fit.tidy(clr=True).set_index("term")
    by_part = table.loc[[f"clr({part})" for part in PARTS]]
    assert by_part.estimate.sum() == pytest.approx(0, abs=1e-12)
    expected = np.column_stack([peer.params, peer.bse, peer.pvalues, peer.conf_int()])[-3:]
    assert_allclose(
        by_part[["estimate", "std.error", "p.value", "conf.low", "conf.high"]][:3], expected
    )
    glance = fit.glance().iloc[0]
    assert_allclose(
        glance[["r_squared", "adj_r_squared", "f"]], [peer.rsquared, peer.rsquared_adj, peer.fvalue]
    )
    assert_allclose(fit.augment()[".hat"], peer.get_influence().hat_matrix_diag)
    small, peer = es.lm("crop ~ site * depth", SOILS), smf.ols("crop ~ site * depth", SOILS).fit()
    for kind in (1, 2):
        ours = es.anova(small, type=kind)
        assert_allclose(ours.f, anova_lm(peer, typ=kind).F[ours.index])


def test_a_composition_on_covariates_agrees_with_statsmodels():
    frame = SOILS.assign(**{f"y{k}": np.log(SOILS[part] / SOILS.d) for k, part in enumerate("abc")})
    peer = MANOVA.from_formula("y0 + y1 + y2 ~ site + depth", frame).mv_test()["site"]["stat"]
    fit = es.lm(f"{ILR} ~ site + depth", SOILS)
    expected = [peer.iloc[0, 0], peer.iloc[1, 0], *peer.iloc[0, [3, 1, 2, 4]]]
    for table in (es.anova(fit, type=2)[:1], es.anova(es.lm(f"{ILR} ~ depth", SOILS), fit)):
        assert_allclose(table.iloc[0], np.array(expected, float))
    assert fit.fitted_ + fit.residuals_ == es.Composition(SOILS[PARTS])
    assert (
        fit.predict({"site": "y", "depth": 2})[0] == fit.coef_[0] + fit.coef_[1] + 2 * fit.coef_[3]
    )
    assert es.lm(f"{ILR} ~ 1", SOILS).coef_[0] == es.Composition(SOILS[PARTS]).center()


@settings(max_examples=8)
@given(st.permutations(PARTS), st.sampled_from(['"pivot"', '"principal"', "((a, d), (c, b))"]))
def test_nothing_depends_on_the_basis_or_on_the_order_of_the_parts(order, basis):
    def figures(parts, term):
        fit, number = (
            es.lm(f"{term} ~ site + log(depth)", WRITTEN),
            es.lm(f"crop ~ {term}", WRITTEN),
        )
        sample = es.Composition(WRITTEN[parts], zeros="em")
        yield from (es.anova(fit), fit.glance(), fit.coef_[PARTS].clr(), fit.predict()[PARTS].clr())
        yield fit.tidy(clr=True).set_index(["response", "term"]).sort_index()
        yield from (
            number.tidy(clr=True).set_index("term").drop(columns="response").sort_index(),
            es.anova(number),
        )
        yield es.lda(f"site ~ {term}", WRITTEN).discriminants()
        yield from (es.pca(sample).loadings.sort_index(), es.pca(sample, robust=True).scores)
        yield from (es.outliers(sample, robust=robust).distances for robust in (False, True))

    usual = figures(PARTS, 'ilr(a, b, c, d, zeros="em")')
    for ours, theirs in zip(
        usual, figures(order, f'ilr({", ".join(order)}, basis={basis}, zeros="em")'), strict=True
    ):
        assert_allclose(ours, theirs, rtol=1e-6, atol=1e-9)


def test_the_confidence_region_covers_the_true_mean():
    rng, covered = np.random.default_rng(0), []
    ax = Figure().subplots()
    for _ in range(150):
        frame = pd.DataFrame(np.exp(rng.normal(size=(7, 3)) * [1, 0.3, 0.1]), columns=list("abc"))
        es.lm("ilr(a, b, c) ~ 1", frame).plot(level=0.8, ax=ax)
        covered.append(ax.patches[-1].get_path().contains_point((0.5, np.sqrt(3) / 6)))
        for artist in (*ax.patches, *ax.lines, *ax.texts, *ax.collections):
            artist.remove()
    assert np.mean(covered) == pytest.approx(0.8, abs=0.08)


def test_robust_estimates_find_outliers_that_hide_each_other():
    frame = soils(200)[PARTS]
    frame.iloc[:30, 3] *= 300
    robust, plain = (es.outliers(frame, robust=robust) for robust in (True, False))
    assert robust.is_outlier[:30].all()
    assert plain.is_outlier[:30].mean() < 0.5
    assert set(robust.tidy().part[:30]) == {"d"}
    assert robust.tidy().ratio[:30].median() == pytest.approx(300, rel=0.5)
    assert robust.augment(frame[::-1])[".outlier"].equals(robust.is_outlier[::-1])
    clean = es.pca(frame[30:]).loadings.PC1
    assert (
        abs(es.pca(frame, robust=True).loadings.PC1 @ clean)
        > 0.95
        > abs(es.pca(frame).loadings.PC1 @ clean)
    )


@pytest.mark.parametrize(
    "make",
    [
        lambda: es.lm(f"{ILR} ~ depth + site", SOILS),
        lambda: es.lm("ilr(a, b, c) ~ site", SOILS, basis="pivot"),
        lambda: es.lm("ilr(a, b) ~ poly(depth, 2)", SOILS),
        lambda: es.lm("ilr(a, b) ~ ilr(c, d)", SOILS),
        lambda: es.lm(f"{ILR} ~ depth", SOILS[:4]),
        lambda: es.lm("log(depth) ~ ilr(.) + site + crop", SOILS),
        lambda: es.pca(SOILS[PARTS[:3]]),
        lambda: es.pca(SOILS[PARTS[:2]].to_numpy()),
        lambda: es.outliers(CENSORED[PARTS], detection_limit=LIMIT),
    ],
)
@quiet
def test_each_has_the_usual_methods(make):
    thing = make()
    assert repr(thing) == str(thing) != ""
    assert "<table>" in thing._repr_html_()
    assert len(thing.glance()) == 1
    assert thing.tidy().shape[1] > 3
    assert any(str(name).startswith(".") for name in thing.augment())
    assert thing.plot().axes


FAULTS = {
    "singular: 'twice' is constant": lambda: es.lm("a ~ b + twice", SOILS.assign(twice=2 * SOILS.b)),
    "2 rows are too few for 2 coefficients": lambda: es.lm(f"{ILR} ~ depth", SOILS[:2]),
    "4 rows are too few to test 4 parts": lambda: es.anova(es.lm(f"{ILR} ~ depth", SOILS[:4])),
    "'b' has 1 missing": lambda: es.lm(f"{ILR} ~ depth", SOILS.assign(b=SOILS.b.shift())),
    "exact in some direction": lambda: es.anova(es.lm(f"{ILR} ~ depth", SOILS.assign(b=2 * SOILS.a))),
    "'site' is not a number. For classes, use es.lda": lambda: es.lm(f"site ~ {ILR}", SOILS),
    "For a composition or a number, use es.lm": lambda: es.lda(f"{ILR} ~ site", SOILS),
    "ilr has no setting 'limit'": lambda: es.lm("ilr(a, b, limit=1) ~ depth", SOILS),
    "sees no Python variable": lambda: es.lm("ilr(a, b, detection_limit=limits) ~ depth", SOILS),
    "cannot be read": lambda: es.lm("ilr(a, log(b)) ~ depth", SOILS),
    "each once": lambda: es.lm("ilr(a, a) ~ depth", SOILS),
    "no column 'e'": lambda: es.lm("ilr(a, e) ~ depth", SOILS),
    "same rows": lambda: es.anova(es.lm("crop ~ 1", SOILS[1:]), es.lm("crop ~ depth", SOILS)),
    "R's prior is priors=": lambda: es.lda(f"site ~ {ILR}", SOILS, prior=[0.2, 0.3, 0.5]),
    "7 rows are too few for 4 parts": lambda: es.outliers(SOILS[PARTS][:7]),
    "same in all the rows": lambda: es.outliers(SOILS[PARTS].assign(b=2 * SOILS.a)),
    "EM needs more rows": lambda: es.Composition(CENSORED[PARTS][:4], detection_limit=0.1, zeros="em"),
}  # fmt: skip


@pytest.mark.parametrize("said", FAULTS)
def test_a_fault_is_named(said):
    with refused(said):
        FAULTS[said]()


def test_many_numbers_are_classes_only_if_that_is_said():
    frame = pd.concat([SOILS] * 2).assign(pane=np.arange(180.0) % 30)
    assert len(es.lda("factor(pane) ~ a + b", frame).classes_) == 30
    with refused("use es.lm"):
        es.LDA().fit(frame[PARTS], frame.pane)


def test_a_summary_has_the_confusion_of_held_out_rows_and_shows_in_a_notebook():
    fit = es.qda(f"site ~ {ILR}", SOILS)
    alone = es.qda(f"site ~ {ILR}", SOILS[1:], priors=fit.priors_).predict_proba(SOILS[:1])
    assert_allclose(fit.cross_validated().iloc[0, 2:].astype(float), alone[0])
    assert "Leave-one-out" in fit._repr_mimebundle_()["text/html"]
    assert "sk-" in es.LDA()._repr_html_()
    by_source = es.lda(f"site ~ {ILR}", SOILS.assign(pit=np.arange(90) // 3), "pit")
    assert "10 folds by source" in str(by_source.summary())
    assert by_source.plot(kind="discriminants").axes[0].get_xlabel() == "LD1"
    assert ".LD2" in by_source.augment(SOILS)
    assert not re.search(r"vs \w+ .* vs ", str(by_source))


def test_summaries_by_group():
    sample = es.Composition(SOILS[PARTS])
    centres = sample.summary(SOILS.site[::-1]).blocks[-1]
    assert float(centres.rows[0][2]) == pytest.approx(
        sample[SOILS.site == "y"].center()["a"], abs=1e-4
    )
    evidence = es.Evidence.from_llr(np.log([100, 10, 0.1, np.inf]), ["p", "d"])
    _, quartiles, favoured, medians = evidence.summary(["p", "p", "d", "p"]).blocks
    assert (quartiles.rows[0][1], favoured.rows) == ("-1.000", [["p", "3", "0"], ["d", "0", "1"]])
    assert medians.rows == [["p : d", "2.000", "-1.000"]]


@quiet
def test_the_residual_check_sees_what_the_evidence_missed():
    rng = np.random.default_rng(0)
    labels = np.arange(600) % 2
    x, new = (rng.normal(size=(600, 2)) + np.outer(labels, [2, 0]) for _ in range(2))
    fit = es.CDA(objective="likelihood").fit(x, labels)
    assert_allclose(fit.augment(new)[[".resid1"]], fit.residual(new))
    assert fit.residual_test(new, labels).p.min() > 0.01
    assert fit.residual_test(new + np.outer(labels, [0, 1]), labels).p["Means"] < 1e-6
    assert fit.residual_test(new * (1 + np.outer(labels, [0, 1])), labels).p["Spreads"] < 1e-6


def test_markdown_and_latex_keep_a_users_text_as_text():
    from markdown_it import MarkdownIt

    odd = r"<b>|*x*_\input{y}$%&#[z]"
    summary = es.Composition(SOILS[PARTS].rename(columns={"a": odd})).summary()
    page = MarkdownIt().enable("table").render(summary.to_markdown())
    assert page.count("<table>") == 2
    assert page.count(r"&lt;b&gt;|*x*_\input{y}$%&amp;#[z]") == 3
    latex = summary.to_latex()
    assert r"\input" not in latex
    assert {line.count(" & ") for line in latex.splitlines() if line.endswith(r" \\")} == {4, 6}
    assert summary.blocks[1].rows[1][4] in latex
