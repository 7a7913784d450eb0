from functools import reduce
from itertools import permutations
from operator import add

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import evidstat as es
from evidstat.models.shapley import shapley
from evidstat.report.plots.canvas import render
from support import ROOT, blob_frame, quiet

pytestmark = quiet
SAVED = [
    path
    for path in sorted((ROOT / "tests" / "io" / "models").glob("v*/*.json"))
    if path.stem != "conditional"
]


def curved(seed, columns, classes=3):
    """A QDA, and a function of up to third order in as many columns."""
    rng, y = np.random.default_rng(seed), np.arange(600) % classes
    x = rng.normal(size=(600, columns)) * rng.uniform(0.5, 2, (classes, columns))[y]
    weights = rng.normal(size=(columns, 2))
    return es.QDA().fit(x, y), x, lambda rows: np.tanh(rows @ weights)


def test_the_reference_values():
    def ilr(x):
        return es.aitchison.ilr_from_log(np.column_stack([x, x.prod(axis=1)]))

    found = shapley(ilr, np.array([[1.0, 2]]), np.array([[0.0, 0], [2, 1]]), None, None)
    assert_allclose(found.values[0], [[0, 0.204124], [-1.060660, -0.408248]], atol=1e-6)


@given(st.integers(0, 2**31), st.integers(1, 4))
def test_exact_values_are_the_mean_gain_over_all_orders(seed, columns):
    model, x, _ = curved(seed, columns)
    gains, orders = np.zeros((columns, 2)), list(permutations(range(columns)))
    for order in orders:
        mixed = x[1:4].copy()
        for column in order:
            gains[column] -= model.transform(mixed).mean(axis=0)
            mixed[:, column] = x[0, column]
            gains[column] += model.transform(mixed).mean(axis=0)
    found = [own.coordinates[0] for own in model.explain(x[:1], x[1:4]).values()]
    assert_allclose(found, gains / len(orders), atol=1e-9)


@given(st.integers(0, 2**31), st.sampled_from([2, 7, 14]), st.integers(2, 4))
def test_contributions_add_up(seed, columns, classes):
    model, x, _ = curved(seed, columns, classes)
    found = model.explain(x[:3], x[3:8], orders=10 if columns > 12 else None)
    expected = model.transform(x[:3]) - model.transform(x[3:8]).mean(axis=0)
    assert_allclose(reduce(add, found.values()).coordinates, expected, atol=1e-8)
    assert_allclose((found.evidence - found.baseline).coordinates, expected, atol=1e-8)


def test_sampling_errs_as_its_standard_errors_say():
    _, x, function = curved(0, 8)
    exact = shapley(function, x[:20], x[20:24], None, None).values
    runs = [shapley(function, x[:20], x[20:24], 256, np.random.default_rng(s)) for s in range(10)]
    scores = [(own.values - exact) / own.errors for own in runs]
    assert np.std(scores) == pytest.approx(1, abs=0.15)


def test_many_columns_are_sampled_repeatably_and_a_linear_model_exactly():
    x = np.random.default_rng(0).normal(size=(300, 15))
    model = es.LDA().fit(x, x[:, 0] + x[:, 1] > 0)
    found, centre = model.explain(x[:4]), model.means_.mean(axis=0)
    moved = np.where(np.arange(15) == 1, x[:4], centre)
    assert not found.exact
    assert_allclose(found["x1"].coordinates, model.transform(moved) - model.transform([centre]))
    pd.testing.assert_frame_equal(model.explain(x[:1]).tidy(), found.tidy()[:30], atol=1e-12)


def test_a_loaded_model_explains_as_the_fit_did(here):
    frame = blob_frame().set_axis([f"r{k}" for k in range(len(blob_frame()))])
    fit = es.cda("kind ~ .", frame, max_steps=20, random_state=0)
    es.save(fit, "m.json")
    table = es.load("m.json").explain(frame[:2].iloc[:, ::-1]).tidy()
    pd.testing.assert_frame_equal(table, fit.explain(frame[:2]).tidy())
    own = table.set_index(["row", "term", "y.level"]).estimate
    llr = fit.explain(frame[1:2])["f2"].llr("ash", "cedar")[0]
    assert own["r1", "f2", "ash"] - own["r1", "f2", "cedar"] == pytest.approx(llr)


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_every_saved_model_explains(path):
    model = es.load(path)
    x = np.random.default_rng(0).uniform(0.1, 0.9, (2, model.n_features_in_))
    if model.inputs_.levels:
        with pytest.raises(es.InputError, match="this model has categories"):
            model.explain(x)
        return
    found = model.explain(x)
    assert len(found) == x.shape[1]
    total = reduce(add, found.values(), found.baseline)
    assert_allclose(total.coordinates, model.transform(x), atol=1e-8)


def test_class_scores_are_explained_by_column_whatever_their_offset(here):
    rng, kind = np.random.default_rng(0), np.arange(300) % 3
    scores = pd.DataFrame(rng.normal(size=(300, 3)) + 2 * np.eye(3)[kind], columns=list("abc"))
    frame = scores.assign(label=np.array(list("abc"))[kind])
    es.calibrate(frame, methods="qda", scale="ln", bootstrap=0, save="m.json")
    model = es.load("m.json")
    assert list(model.explain(scores[:2])) == list("abc")
    pd.testing.assert_frame_equal(
        model.explain(scores[:2] + 9).tidy(), model.explain(scores[:2]).tidy()
    )


def test_printing_and_drawing():
    model, x, _ = curved(0, 20)
    many, one, ax = (
        model.explain(x[:9], orders=4),
        model.explain(x[:1], orders=4),
        Figure().subplots(),
    )
    assert "9 rows (sampled)" in str(many)
    first, second = np.argsort(-one.evidence.log_likelihoods[0])[:2]
    total = one.evidence.llr(first, second)[0] / np.log(10)
    assert str(one).split()[-2:] == ["(Total)", f"{total:.3f}"]
    assert many.plot(0, ax=ax) is ax.figure
    assert ax.texts[-1].get_text() == f"{total:.2f}"
    assert "15 largest of 20" in render(many.plot(), "svg").decode()
    assert "2 vs 0" in many.plot(classes=(2, 0)).axes[0].get_xlabel()
    for call in (
        lambda: many.plot(9),
        lambda: many.plot(0, (0, [1, 2])),
        lambda: model.explain(x, orders=0),
    ):
        with pytest.raises(es.InputError):
            call()


def test_a_series_is_one_row():
    frame = blob_frame()
    fit = es.qda("kind ~ .", frame)
    found = fit.explain(frame.iloc[7], frame[["f1", "f2"]].mean())
    assert set(found.tidy().row) == {7}
    assert_allclose(found.evidence.coordinates, fit.transform(frame[7:8]))
