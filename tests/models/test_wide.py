"""Tables whose columns are many for their rows."""

import cProfile
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

import evidstat as es
from evidstat.core.items import Items
from support import codes_of, quiet, words

pytestmark = quiet
MODELS = [
    es.LDA(),
    es.Logistic(),
    es.QDA(),
    es.Spline(),
    es.CDA(max_steps=20),
    es.Blend(max_steps=20),
]
each = pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)


def embeddings(rows, columns=150, seed=0, lengths=0.0):
    """Three normal classes, with their true log-likelihoods. Each row may be stretched at random."""
    rng, y = np.random.default_rng(seed), np.arange(rows) % 3
    means = np.random.default_rng(9).normal(0, (5 / columns) ** 0.5, (3, columns))
    x = means[y] + rng.normal(size=(rows, columns))
    return x * rng.lognormal(0, lengths, (rows, 1)), y, x @ means.T - (means**2).sum(axis=1) / 2


def cost(model, x, y):
    return es.metrics.multiclass_cllr(model.evidence(x), y)


@each
@pytest.mark.parametrize("rows", [120, 300])
def test_a_wide_fit_is_calibrated_and_shuffled_labels_give_no_gain(here, model, rows):
    (x, y, _), (new, truth, _) = embeddings(rows), embeddings(3000, seed=1)
    evidence = model.fit(x, y).evidence(new)
    assert cost(model, new, truth) < min(es.metrics.recalibrated_cllr(evidence, truth) + 0.12, 1.0)
    assert any("many for the rows" in text for text in model.notes_)
    es.save(model, "m.json")
    assert_allclose(es.load("m.json").transform(new[:9]), model.transform(new[:9]), atol=1e-9)
    assert str(model.summary())
    model.fit(x, np.random.default_rng(0).permutation(y))
    assert np.log2(3) - 0.1 < cost(model, new, truth) < np.log2(3) + 0.25


def test_rows_are_scaled_to_one_length_where_that_pays():
    (x, y, _), (new, truth, _) = (
        embeddings(n, seed=seed, lengths=0.8) for n, seed in ((450, 0), (3000, 1))
    )
    model = es.LDA().fit(x, y)
    assert model.standardizer_.length is not None
    assert cost(model, new, truth) < 0.75 * cost(es.LDA(shrinkage=0.9).fit(x, y), new, truth)


def test_units_and_signs_change_nothing():
    x, y, _ = embeddings(90)
    units = np.random.default_rng(0).normal(0, 100, 150)
    for model in es.LDA(), es.Logistic(), es.QDA():
        assert_allclose(
            model.fit(x, y).transform(x),
            model.fit(x * units + 7, y).transform(x * units + 7),
            atol=0.02,
        )


def test_a_narrow_table_and_chosen_settings_are_left_alone():
    for model, (x, y, _) in (
        (es.LDA(), embeddings(60, 39)),
        (es.LDA(), embeddings(400, 40)),
        (es.LDA(0.5), embeddings(90)),
    ):
        assert not any("many for the rows" in text for text in model.fit(x, y).notes_)


def test_a_flow_in_a_subspace_still_gives_whole_rows():
    x, y, _ = embeddings(150)
    model = es.CDA(max_steps=0).fit(x, y)
    assert model.sample(4, 1, random_state=0).shape == model.interpolate(0, 1, 4).shape == (4, 150)


def test_from_a_wide_file_to_a_case_report(here):
    (x, y, _), (new, *_) = embeddings(150, 100), embeddings(40, 100, seed=1)
    frame = pd.DataFrame(x).add_prefix("x").assign(label=np.array(list("abc"))[y])
    result = es.calibrate(frame, methods="lda,logistic", folds=3, bootstrap=20, save="m.json")
    assert "wide-table" in codes_of(result)
    cases = pd.DataFrame(new).add_prefix("x")
    assert (es.apply("m.json", cases, target="a").withheld == "").all()
    assert (es.apply("m.json", cases * 100, target="a").withheld == "out-of-range").all()
    with pytest.raises(es.InputError, match="its table is wide"):
        es.apply("m.json", cases, target="a", interval=True)
    es.apply("m.json", cases[:1], target="a", report="out")
    assert "times more probable" in words(next(here.glob("out/*.html")))


def spectra(sources=20, features=300, seed=0):
    rng, item = np.random.default_rng(seed), np.repeat(np.arange(sources), 4)
    x = 0.5 * rng.normal(size=(sources, features))[item] + rng.normal(size=(len(item), features))
    return pd.DataFrame(x).add_prefix("w").assign(item=[f"s{k}" for k in item])


def test_the_model_in_a_span_is_a_normal_model_of_all_the_features():
    frame, new = spectra(8, 50), spectra(2, 50, seed=1).drop(columns="item").to_numpy()
    model = es.TwoLevel("normal").fit(frame.drop(columns="item"), frame.item)
    span = model.moments_.span
    rest = (np.eye(50) - span.axes @ span.axes.T) * span.unit * model.standardizer_.scale
    back = span.axes.T * span.unit * model.standardizer_.scale
    turn = np.linalg.inv(np.linalg.lstsq(span.basis, model.moments_.whiten)[0]) @ back
    within = turn.T @ turn + span.outside[0] * rest.T @ rest
    between = turn.T * model.moments_.between @ turn + span.outside[1] * rest.T @ rest

    def log_density(rows):
        n = len(rows)
        covariance = np.kron(np.eye(n), within) + np.kron(np.ones((n, n)), between)
        return multivariate_normal(np.tile(model.mean_, n), covariance).logpdf(rows.ravel())

    for a, b in (new[:2], new[2:3]), (new[:2], new[4:6]):
        expected = log_density(np.vstack([a, b])) - log_density(a) - log_density(b)
        assert model.llr(a, b) == pytest.approx(expected)
        members = np.array(
            [[1] * (len(a) + len(b)), [1] * len(a) + [0] * len(b), [0] * len(a) + [1] * len(b)]
        )
        assert model.log_densities(np.vstack([a, b]), members > 0) @ [1, -1, -1] == pytest.approx(
            expected
        )


def test_cosine_is_a_line_in_the_angle_between_the_means():
    frame = spectra(20, 10)
    x = frame.drop(columns="item")
    model, z = es.TwoLevel("cosine").fit(x, frame.item), ((x - x.mean()) / x.std()).to_numpy()
    means, a, b = Items(z, np.arange(80) // 4).means, np.arange(19), np.arange(1, 20)
    cosines = (
        (means[a] * means[b]).sum(axis=1)
        / np.linalg.norm(means[a], axis=1)
        / np.linalg.norm(means[b], axis=1)
    )
    llrs = [
        model.llr(x[4 * i : 4 * i + 4], x[4 * j : 4 * j + 4]) for i, j in zip(a, b, strict=True)
    ]
    assert np.corrcoef(cosines, llrs)[0, 1] == pytest.approx(1)


@pytest.mark.parametrize("method", ["normal", "cosine"])
def test_from_wide_measurements_to_a_case_report(here, method):
    frame, new = spectra(24), spectra(2, seed=1)
    result = es.compare(frame, methods=method, folds=3, bootstrap=20, save="m.json")
    assert result.tidy().cllr[0] < 0.5
    same, other = (
        es.apply("m.json", control=new[:2], recovered=rows) for rows in (new[2:4], new[4:6])
    )
    assert same.log10_lr[0] > 0.5 > -0.5 > other.log10_lr[0]
    assert same.withheld[0] == other.withheld[0] == ""
    es.apply("m.json", control=new[:2], recovered=new[2:4], report="out")
    assert "times more probable" in words(next(here.glob("out/*.html")))
    shuffled = frame.assign(item=np.random.default_rng(0).permutation(frame.item))
    assert es.compare(shuffled, methods=method, folds=3, bootstrap=0).tidy().cllr[0] > 0.95


def test_the_calls_that_read_a_table_grow_no_faster_than_its_columns(here):
    def calls(features):
        frame, profile = spectra(12, features), cProfile.Profile()
        with profile:
            es.compare(frame, methods="cosine", folds=3, bootstrap=0, save=f"{features}.json")
            es.apply(f"{features}.json", control=frame[:2], recovered=frame[2:4])
        reading = (
            e for e in profile.getstats() if re.search(r"evidstat\W+(io|valid)", str(e.code))
        )
        return {entry.code: entry.callcount for entry in reading}

    narrow, wide = calls(50), calls(200)
    assert len(wide) > 100
    assert not {code for code, count in narrow.items() if wide.get(code, 0) > max(6 * count, 5000)}


def test_dialects(data):
    result = es.calibrate(
        data / "dialect-ivectors.csv.gz", source="recording", methods="lda", bootstrap=0
    )
    assert result.tidy().cllr[0] < 1.30
