import random
import warnings

import numpy as np
import pandas as pd
import pytest
import torch
from matplotlib.path import Path as Polygon
from numpy.testing import assert_allclose
from scipy import stats

import evidstat as es
from datasets import OTHER, REAL, halves
from evidstat.core.sources import Sources
from evidstat.models.cda.fitting import fit_flows
from evidstat.models.inner import inner_split
from evidstat.models.inputs import TrainingRows
from support import blobs, quiet


def bent(classes, columns, rows=300, seed=0):
    """Normal classes seen through an invertible map, which leaves the true likelihoods as they are."""
    x, y, logs = blobs(classes, columns, rows, seed, gap=1.0)
    x[:, 0] = np.sinh(x[:, 0])
    x[:, 1:] += np.tanh(x[:, :1]) ** 2 * 3
    return x, y, logs


@pytest.fixture(scope="module", params=[(2, 1), (3, 1), (3, 2), (5, 2), (3, 8)], ids=str)
def fitted(request):
    x, y, _ = bent(*request.param)
    model = es.CDA("likelihood", max_steps=80, random_state=0).fit(x, y)
    assert model.n_steps_ > 0
    return model, x[:40]


def test_round_trip(fitted):
    model, x = fitted
    base, count = model.to_base(x), len(model.classes_) - 1
    assert_allclose(model.from_base(base), x, atol=1e-8)
    assert_allclose(base[:, :count], model.transform(x), atol=1e-9)
    assert model.residual(x).shape == (40, max(x.shape[1] - count, 0))


def test_history_shows_the_kept_step(fitted):
    history = fitted[0].history_.set_index("step")
    assert history.held_out_loss.idxmin() == fitted[0].n_steps_


def test_log_determinant_against_autograd(fitted):
    flow, x = fitted[0].flow_, torch.tensor(fitted[1][:4])
    for row in x:
        jacobian = torch.autograd.functional.jacobian(lambda v: flow(v[None, None])[0][0, 0], row)
        assert flow(row[None, None])[1].item() == pytest.approx(jacobian.slogdet()[1].item())


def test_evidence_is_the_ilr_of_the_models_own_densities(fitted):
    model, x = fitted
    assert_allclose(es.aitchison.ilr_from_log(model.log_density(x)), model.transform(x), atol=1e-7)
    assert_allclose(model.divergences_, es.idempotence.divergences(model.covariance_))


@pytest.mark.parametrize("objective", ["hybrid", "likelihood"])
@pytest.mark.parametrize("columns", [1, 2])
def test_densities_integrate_to_one(columns, objective):
    x, y, _ = bent(3, columns)
    model = es.CDA(objective, max_steps=60, random_state=0).fit(5 * x, y)
    even = np.linspace(-9, 9, 4001 if columns == 1 else 401)
    axes = np.meshgrid(*[even] * columns)
    points = 5 * np.sinh(np.column_stack([axis.ravel() for axis in axes]))
    cell = np.prod([5 * np.cosh(axis.ravel()) * (even[1] - even[0]) for axis in axes], axis=0)
    assert_allclose(cell @ np.exp(model.log_density(points)), 1, atol=0.01)


def test_true_llrs_are_recovered_where_lda_fails():
    (x, y, _), (test, _, logs) = bent(2, 2, 1500), bent(2, 2, 1000, seed=1)
    truth = logs[:, 0] - logs[:, 1]
    cda, lda = (
        np.abs(m.fit(x, y).evidence(test).llr(0, 1) - truth).mean()
        for m in (es.CDA(random_state=0), es.LDA())
    )
    assert cda < 0.25
    assert cda < lda / 2


def test_samples_and_residuals_follow_the_data():
    x, y, _ = bent(2, 2, 1000)
    model = es.CDA("likelihood", random_state=0).fit(x, y)
    drawn = model.sample(2000, 1, random_state=0)
    assert (
        max(stats.ks_2samp(a, b).statistic for a, b in zip(drawn.T, x[y == 1].T, strict=True))
        < 0.08
    )
    assert stats.kstest(model.residual(x)[:, 0], "norm").statistic < 0.06
    path = model.transform(model.interpolate(0, 1, steps=5))
    assert_allclose(path, np.linspace(*model.family_.means, 5), atol=1e-7)


def test_it_starts_as_lda_in_any_basis():
    x, y, _ = bent(3, 4)
    basis = es.aitchison.sbp_basis([[1, -1, -1], [0, 1, -1]])
    cda = es.CDA(max_steps=0, basis=basis).fit(x, y)
    assert_allclose(
        cda.transform(x), es.LDA().fit(x, y).evidence(x).in_basis(basis).coordinates, atol=1e-9
    )


def test_one_score_gives_a_monotone_lr_and_says_when_that_hurts():
    y = np.arange(1000) % 2
    x = np.random.default_rng(0).normal(y, 1 + 3 * y)[:, None]
    with pytest.warns(es.EvidstatWarning, match="QDA did better"):
        model = es.CDA(max_steps=100, random_state=0).fit(x, y)
    assert (np.diff(model.evidence(np.linspace(-50, 50, 999)[:, None]).llr(1, 0)) > 0).all()


def test_a_seed_repeats_and_global_state_is_left_alone():
    x, y, _ = bent(3, 2)

    def state():
        legacy = np.random.get_state()[1].tolist()  # noqa: NPY002
        return torch.get_rng_state().tolist(), legacy, random.getstate(), torch.get_num_threads()

    before = state()
    fits = [es.CDA(max_steps=20, random_state=seed).fit(x, y) for seed in (1, 1, 2, None)]
    assert str(fits[0].summary())
    assert state() == before
    assert np.array_equal(fits[0].transform(x), fits[1].transform(x))
    assert not np.array_equal(fits[0].transform(x), fits[2].transform(x))


@pytest.mark.parametrize("objective", ["hybrid", "likelihood"])
def test_a_diverged_fit_falls_back_and_says_so(objective):
    x, y, _ = bent(3, 2)
    with pytest.warns(es.EvidstatWarning, match="diverged"):
        model = es.CDA(objective, learning_rate=1e12, random_state=0).fit(x, y)
    assert es.metrics.multiclass_cllr(model.evidence(x), y) < 1.5


@pytest.mark.parametrize(
    "setting", [{"objective": "x"}, {"width": -1}, {"device": "abacus"}, {"random_state": -1}]
)
def test_bad_settings(setting):
    with pytest.raises(es.InputError, match=str(*setting.values())):
        es.CDA(**setting).fit(*blobs()[:2])


@quiet
@pytest.mark.parametrize(
    ("name", "most"),
    [
        ("sasv", 0.165),
        ("cartridge", 0.53),
        ("sre08-tno", 0.2255),
        ("vowels-pb52", 0.58),
        ("cifar10-resnet20", 0.355),
    ],
)
def test_cllr_on_real_data(data, name, most):
    x, y, test, truth = REAL[name]()
    assert (
        es.metrics.multiclass_cllr(es.CDA(random_state=0).fit(x, y).evidence(test), truth) <= most
    )


@quiet
def test_it_keeps_up_with_logistic_on_a_skewed_score_with_few_errors(data):
    table = pd.read_csv(data / "glass-pairs.csv.gz")
    x, y, test, truth = halves(table[["distance"]], table.label)
    ours, theirs = (
        es.metrics.multiclass_cllr(model.fit(x, y).evidence(test), truth)
        for model in (es.CDA(random_state=0), es.Logistic())
    )
    assert ours < 1.02 * theirs


@quiet
@pytest.mark.parametrize("outlier", [1e4, 1e11])
def test_one_gross_outlier_does_not_flatten_the_evidence(outlier):
    x, y, logs = blobs(2, 1, 300, gap=4)
    spoiled = np.r_[[[outlier]], x[1:]]
    cost = es.metrics.multiclass_cllr(es.CDA(random_state=0).fit(spoiled, y).evidence(x), y)
    assert cost < 1.15 * es.metrics.multiclass_cllr(logs, y)


def test_a_wild_new_score_counts_only_by_its_logarithm():
    x, y, _ = bent(2, 2)
    model = es.CDA(max_steps=80, random_state=0).fit(x, y)
    assert model.selected_ == "flow"
    wild = np.vstack([np.eye(2), -np.eye(2)]) * 1e6
    assert np.abs(model.transform(wild)).max() < 20 * np.abs(model.transform(x)).max()
    assert np.abs(es.LDA().fit(x, y).transform(wild)).max() > 1e5
    assert_allclose(model.from_base(model.to_base(wild)), wild, rtol=1e-6, atol=1e-6)
    flow, row = model.flow_, torch.tensor([-40.0, 30.0], dtype=torch.float64)
    jacobian = torch.autograd.functional.jacobian(lambda v: flow(v[None, None])[0][0, 0], row)
    assert flow(row[None, None])[1].item() == pytest.approx(jacobian.slogdet()[1].item())


def test_it_gains_on_lda_where_qda_is_true_and_still_samples():
    x, y, test, truth = OTHER["unequal covariances, 3 classes, 8 scores"](5)
    cda, lda = es.CDA(random_state=0).fit(x, y), es.LDA().fit(x, y)
    ours, theirs = (es.metrics.multiclass_cllr(m.evidence(test), truth) for m in (cda, lda))
    assert ours < 0.75 * theirs
    assert cda.selected_ == "flow"
    assert "Selected: the trained flow" in str(cda)
    drawn = cda.sample(2000, 0, random_state=0)
    assert drawn.shape == (2000, 8)
    assert np.abs(drawn).max() < 3 * np.abs(x).max()
    with pytest.raises(es.InputError, match="too large"):
        cda.from_base(np.full((1, 8), 1e9))


def test_it_says_when_it_is_only_logistic_regression(data):
    x, y, *_ = REAL["cartridge"]()
    model = es.CDA(random_state=0).fit(x, y)
    assert (model.selected_, model.n_steps_) == ("logistic", 0)
    assert "Selected: the flow's start, logistic regression" in str(model)
    assert es.CDA(max_steps=0).fit(x, y).selected_ == "lda"


def test_a_gain_that_a_few_sources_share_is_not_taken_for_a_sure_one():
    rng = np.random.default_rng(0)
    speaker, codes = np.arange(2000) // 100, np.arange(2000) % 2
    gain = rng.normal(size=20)[speaker]
    by_source, by_row = (
        inner_split(codes, own, True) for own in (Sources.from_ids(speaker, 2000), None)
    )
    errors = [split.error(gain[np.concatenate(split.test)]) for split in (by_source, by_row)]
    assert_allclose(errors, [gain.std() / 20**0.5, gain.std() / 2000**0.5])


@quiet
def test_classes_that_are_almost_separated_do_not_make_it_wildly_sure():
    x, y, test, truth = OTHER["wine"](1)
    assert es.metrics.multiclass_cllr(es.CDA(random_state=1).fit(x, y).evidence(test), truth) < 0.25


@pytest.mark.parametrize("steps", [1, "auto"])
def test_it_samples_its_own_classes_whether_the_start_or_the_flow_is_kept(data, here, steps):
    """One step keeps the logistic start. After full training the two nearly tie, and rounding decides."""
    vowels = pd.read_csv(data / "vowels-pb52.csv").query(
        "speaker % 2 == 0 and vowel in ['i', 'I', 'E']"
    )
    with warnings.catch_warnings(action="ignore"):
        fit = es.cda(
            "vowel ~ f0+f1+f2+f3", vowels, sources="speaker", max_steps=steps, random_state=0
        )
    assert fit.selected_ == "logistic" or steps == "auto"
    for name, rows in vowels.groupby("vowel")[["f0", "f1", "f2", "f3"]]:
        drawn, centre = fit.sample(2000, name, 0).mean(axis=0), fit.interpolate(name, "i")[0]
        assert (np.abs(drawn - rows.mean()) < 0.5 * rows.std()).all()
        # A flow's centre is not its mean where the class is skewed.
        assert (np.abs(centre - rows.mean()) < (0.5 if steps == 1 else 1) * rows.std()).all()
    es.save(fit, "m.json")
    assert_allclose(es.load("m.json").sample(5, "i", 0), fit.sample(5, "i", 0))


def test_a_refitted_density_is_a_density_with_the_same_evidence():
    x, y, _ = blobs(2, 2, rows=150)
    model = es.CDA(max_steps=0).fit(x, y)
    model.flow_.scale_evidence(0.8)
    evidence, grid = model.evidence(x).llr(0, 1), np.mgrid[-9:9:0.1, -9:9:0.1].reshape(2, -1).T
    assert_allclose(model.log_density(x) @ [1, -1], evidence, atol=1e-9)
    assert_allclose(np.exp(model.log_density(grid)).sum(axis=0) * 0.01, 1, atol=1e-3)
    assert_allclose([model.residual(x).mean(), model.residual(x).std()], [0, 1], atol=1e-9)


def test_a_poor_density_warns_in_each_call_that_rests_on_it():
    x, y, _ = blobs(2, 2)
    x[y == 0] = x[y == 0].mean(axis=0) + (x[y == 0] - x[y == 0].mean(axis=0)) / 10
    model = es.CDA(max_steps=0).fit(x, y)
    model.evidence(x)
    calls = (
        model.sample,
        (5, 0),
        model.interpolate,
        (0, 1),
        model.log_density,
        (x,),
        getattr,
        (model, "family_"),
    )
    for call, arguments in zip(calls[::2], calls[1::2], strict=True):
        with pytest.warns(es.EvidstatWarning, match='objective="likelihood"'):
            call(*arguments)
    assert "unlike the training rows" in str(model.summary())


@pytest.mark.parametrize("classes", [2, 3, 4])
def test_the_densities_and_the_residual_are_drawn(classes):
    x, y, _ = blobs(classes, 4)
    model = es.CDA(max_steps=0).fit(x, y)
    figure = model.plot(kind="density")
    lines = figure.axes[0].lines
    if classes == 3:
        points = figure.axes[0].collections[0].get_offsets()
        inside = Polygon(lines[3 + 1].get_xydata()).contains_points(
            points
        )  # after the rays and origin
        assert inside.mean() == pytest.approx(0.5, abs=0.12)
    assert len(lines) >= classes
    assert "esidual" in model.plot(x, y, kind="residual").axes[0].get_xlabel()


def curved(seed, rows=400):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 2))
    return x, (x[:, 1] > x[:, 0] ** 2 - 0.7 + 0.2 * rng.normal(size=rows)).astype(int)


def test_rounding_does_not_move_the_lrs():
    x, y = curved(0)
    nudged = x * (1 + 1e-13 * np.random.default_rng(0).normal(size=x.shape))
    first, second = (es.CDA(random_state=0).fit(rows, y) for rows in (x, nudged))
    assert first.selected_ == "flow"
    assert_allclose(first.transform(x), second.transform(x), atol=1e-6)


def test_flows_that_train_together_share_nothing():
    model = es.CDA(random_state=0, max_steps=30)
    own, *others = (TrainingRows(*curved(seed), None) for seed in range(3))
    first, second = (
        fit_flows(model, [other, own], is_of_a_fold=False)[1].outcome for other in others
    )
    assert_allclose(first.history[-1], second.history[-1], rtol=1e-9)
