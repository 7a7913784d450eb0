import contextlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from formulaic import model_matrix
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from statsmodels.miscmodels.ordinal_model import OrderedModel

import evidstat as es
from evidstat.frozen.file.document import checksum
from evidstat.models.formulas.parsing import parse_formula
from evidstat.models.formulas.variables import Variables
from support import blob_frame, codes_of, quiet

COLUMNS = ["id", "a", "x.1", "b c", "y"]


def design_matrix(terms, data):
    formula = parse_formula(f"y ~ {terms}", list(data))
    return Variables(formula, data, {}).design(formula.terms).frame(data)


@pytest.mark.parametrize(
    ("formula", "terms"),
    [
        ("y~a", ["a"]),
        ("y ~ x.1 + `b c` + x.1", ["x.1", "b c"]),
        ("`y` ~ . - id - a", ["x.1", "b c"]),
    ],
)
def test_terms(formula, terms):
    parsed = parse_formula(formula, COLUMNS)
    assert (
        parsed.worded(parsed.response),
        [parsed.worded(":".join(term)) for term in parsed.terms],
    ) == (
        "y",
        terms,
    )


@pytest.mark.parametrize(
    "formula",
    [
        "",
        "y",
        "~ a",
        "y ~",
        "y ~ a b",
        "y ~ log(y)",
        "y ~ a - 1",
        "y ~ a | id",
        "y ~ z",
        "y ~ y",
        "y ~ a - a",
        "y ~ a ~ id",
    ],
)
def test_anything_else_is_refused(formula):
    with pytest.raises(es.InputError):
        parse_formula(formula, COLUMNS)


@given(
    st.lists(
        st.sampled_from([*COLUMNS, *"~+-.`() \n:*^/|1,", "log(", "poly(", "I("])
        | st.text(max_size=3)
    ).map("".join)
)
def test_fuzz(formula):
    with contextlib.suppress(es.InputError):
        data = pd.DataFrame(np.arange(1.0, 21).reshape(4, 5), columns=COLUMNS)
        assert len(design_matrix(formula, data)) == 4


def test_bad_columns_are_named():
    frame = blob_frame().assign(site="x")
    with pytest.raises(es.InputError, match="'site' is not numeric"):
        es.lda("kind ~ .", frame)
    frame.loc[7, "f2"] = np.nan
    with pytest.raises(es.InputError, match=r"'f2' has 1 missing .* index 7"):
        es.lda("kind ~ . - site", frame)


def test_sources_are_not_terms():
    fit = es.logistic("kind ~ .", blob_frame().assign(site=np.arange(300) % 30), sources="site")
    assert list(fit.feature_names_in_) == ["f1", "f2"]
    assert "over 30 sources" in str(fit.summary()).replace("\n ", "")


def mixed(rows=240):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.uniform(1, 5, rows), "n": rng.integers(1, 4, rows)})
    frame["site"] = pd.Categorical(
        rng.choice(["west", "east", "mid"], rows), ["west", "mid", "east", "none"]
    )
    frame["soil"] = rng.choice(["sand", "clay"], rows)
    latent = np.log(frame.x) + (frame.site == "east") + rng.logistic(size=rows)
    return frame.assign(y=np.where(latent > 1.3, "yes", "no"))


@pytest.mark.parametrize(
    "terms",
    [
        "site * x + soil",
        "site * soil",
        "soil / x + C(n)",
        "(site + soil + x) ^ 2",
        "np.log(x) + I((x + 1) ** 2 / n) + I(x > 2)",
        "poly(x, 3) + scale(n):soil",
    ],
)
def test_the_design_is_formulaics(terms):
    frame = mixed()
    peer = model_matrix(terms, frame.assign(site=frame.site.cat.remove_unused_categories()))
    ours = design_matrix(terms, frame)
    assert list(ours) == list(peer)[1:]
    assert_allclose(ours, peer.to_numpy(float)[:, 1:], atol=1e-10)


def test_a_caret_is_a_power_and_nothing_is_run():
    frame = mixed()
    fit = es.lda("y ~ I(-(x + 1)^2 + n)", frame)
    assert_allclose(fit.to_inputs(frame)[:, 0], frame.n - (frame.x + 1) ** 2)
    for term in (
        "print(x)",
        "I(x.real)",
        "{__import__('os')}",
        "log(x, 2)",
        "log(x - 3)",
        "log(soil)",
    ):
        with pytest.raises(es.InputError):
            es.lda(f"y ~ {term}", frame)


@quiet
def test_a_saved_fit_keeps_its_levels_and_its_centres(here):
    frame = mixed()
    fit = es.logistic("y ~ site * scale(log(x)) + factor(n)", frame)
    es.save(fit, "m.json")
    few = frame[frame.site == "east"].head(4).astype({"site": str, "n": float})
    expected = fit.evidence(frame).llr("yes", "no")[few.index]
    assert_allclose(es.load("m.json").evidence(few).llr("yes", "no"), expected)
    few.drop(columns="y").astype({"n": int}).to_csv("few.csv", index=False, sep=";", decimal=",")
    assert_allclose(
        es.apply("m.json", "few.csv", target="yes", unbounded=True).log10_lr, expected / np.log(10)
    )
    assert es.evaluate(frame, model="m.json", label="y", bootstrap=0).cllr == pytest.approx(
        fit.glance().cllr[0]
    )
    with pytest.raises(es.InputError, match="no level 'north'"):
        es.apply("m.json", few.assign(site="north"))
    document = json.loads(Path("m.json").read_text("utf-8").replace('"log"', '"print"'))
    del document["sha256"]
    Path("m.json").write_text(
        json.dumps(document | {"sha256": checksum(document)}), encoding="utf-8"
    )
    with pytest.raises(es.InputError, match="print"):
        es.load("m.json")


def test_rows_with_a_missing_value_can_be_left_out():
    frame = mixed().assign(unused=np.nan)
    frame.loc[[3, 5], "x"], frame.loc[9, "soil"] = np.nan, None
    fit = es.lda("y ~ x + soil", frame, na_action="omit")
    assert_allclose(fit.means_, es.lda("y ~ x + soil", frame.drop([3, 5, 9])).means_)
    assert "Left out 3 rows" in str(fit)


def housing():
    """A simulated table in the form of MASS::housing."""
    levels = {
        "Infl": ["Low", "Medium", "High"],
        "Type": ["Tower", "Flat", "Terrace"],
        "Cont": ["Low", "High"],
    }
    levels["Sat"] = ["Low", "Medium", "High"]
    table = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    table = table.astype(
        {name: pd.CategoricalDtype(of, name == "Sat") for name, of in levels.items()}
    )
    rates = 12 * np.exp(0.4 * (table.Infl.cat.codes - 1) * (table.Sat.cat.codes - 1))
    table["Freq"] = np.random.default_rng(0).poisson(rates) * (table.index != 4)
    return table, table.loc[table.index.repeat(table.Freq)].drop(columns="Freq")


@quiet
@pytest.mark.parametrize("fit", [es.lda, es.qda, es.logistic, es.spline, es.polr])
def test_a_table_of_counts_is_fitted_as_its_rows(fit):
    table, rows = housing()
    expected = fit("Sat ~ .", rows)
    for weighted in (
        fit("Sat ~ .", table, weights="Freq"),
        fit("Sat ~ . - Freq", table, weights=table.Freq[::-1]),
    ):
        pd.testing.assert_frame_equal(weighted.tidy(), expected.tidy())
        assert_allclose(weighted.predict_proba(table), expected.predict_proba(table))
    with pytest.raises(es.InputError, match="whole number"):
        fit("Sat ~ Infl", table, weights=table.Freq / 7)


def test_polr_agrees_with_statsmodels():
    table, rows = housing()
    fit = es.polr("Sat ~ Infl + Type + Cont", table, weights="Freq")
    x = model_matrix("Infl + Type + Cont", rows).iloc[:, 1:].astype(float)
    peer = OrderedModel(rows.Sat, x, distr="logit").fit(method="newton", disp=False)
    tidy, count = fit.tidy(conf_level=0.8, exponentiate=True), x.shape[1]
    assert_allclose(fit.coef_[x.columns], peer.params[:count], atol=1e-6)
    assert_allclose(
        fit.cutpoints_, peer.model.transform_threshold_params(peer.params)[1:-1], atol=1e-6
    )
    assert_allclose(tidy["std.error"][: count + 1], peer.bse[: count + 1], rtol=1e-4)
    assert_allclose(
        tidy[["conf.low", "conf.high"]][:count], np.exp(peer.conf_int(0.2)[:count]), rtol=1e-4
    )
    assert fit.glance().logLik[0] == pytest.approx(peer.llf)
    assert_allclose(fit.augment(rows).filter(like=".prob_"), peer.predict(x), atol=1e-6)
    assert f"AIC: {peer.aic:.3f}" in str(fit.summary()) and "Low|Medium" in str(fit)


@quiet
def test_the_command_takes_factors(here):
    table, rows = housing()
    table.to_csv("housing.csv", index=False)
    options = {"label": "Sat", "order": "Low,Medium,High", "methods": "polr"}
    result = es.ordinal("housing.csv", count="Freq", save="m.json", **options)
    assert result.run.roles.scores == ("Infl", "Type", "Cont")
    shares = es.apply("m.json", "housing.csv").filter(regex="^p_")
    assert_allclose(shares, es.polr("Sat ~ .", rows).predict_proba(table), atol=0.06)
    with pytest.raises(es.InputError, match="Castle"):
        es.apply("m.json", table.assign(Type="Castle"))
    rows = rows.assign(age=np.random.default_rng(0).normal(size=len(rows)))
    assert "factor-unused" in codes_of(es.ordinal(rows, **options))
    assert es.ordinal(rows, score=["age", "Infl"], **options).run.roles.categories[1]
