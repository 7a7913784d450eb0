import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

from evidstat import Evidence, InputError, aitchison
from evidstat import idempotence as ide

COV = np.array([[2, 0.5], [0.5, 1]])


def random_family(classes, seed=0):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(classes - 1, classes + 1))
    rotation = np.linalg.qr(rng.normal(size=(classes - 1,) * 2))[0]
    return root @ root.T, rotation @ aitchison.gram_schmidt_basis(classes)


def test_reference_values():
    means = [[1.414214, 0.557678], [-1.414214, -0.149429], [-0.612372, -1.020621]]
    assert_allclose(ide.calibrated_means(COV), means, atol=1e-6)
    assert_allclose(ide.divergences(COV)[np.triu_indices(3, 1)], [2, 1.683013, 0.816987], atol=1e-6)


@pytest.mark.parametrize("classes", range(2, 11))
def test_the_likelihood_function_of_l_is_l(classes):
    cov, basis = random_family(classes)
    points = np.random.default_rng(1).normal(0, 3, (20, classes - 1))
    densities = [
        stats.multivariate_normal(m, cov).logpdf(points) for m in ide.calibrated_means(cov, basis)
    ]
    assert_allclose(aitchison.ilr_from_log(np.transpose(densities), basis), points, atol=1e-9)
    assert_allclose(ide.CalibratedNormal(cov, basis).log_density(points), np.transpose(densities))
    assert_allclose(
        ide.covariance_from_divergences(ide.divergences(cov, basis), basis), cov, atol=1e-10
    )


@pytest.mark.parametrize("classes", [2, 3, 5, 10])
def test_agrees_with_the_posters_form(classes):
    cov, _ = random_family(classes)
    a, b = ide.poster_matrices(classes)
    first = np.linalg.solve(a, b @ cov.ravel())
    steps = [np.sqrt((j + 1) / j) * cov[j - 1] for j in range(1, classes)]
    others = [
        first - steps[i - 2] - sum(steps[j - 1] / (j + 1) for j in range(1, i - 1))
        for i in range(2, classes + 1)
    ]
    assert_allclose(ide.calibrated_means(cov), [first, *others], atol=1e-12)


def test_samples_have_the_divergences():
    family = ide.CalibratedNormal(COV)
    assert family.sample(100_000, 0, 1).llr(0, 2).mean() == pytest.approx(
        family.divergences[0, 2], abs=0.02
    )


def test_fit_is_the_maximum_of_the_likelihood():
    family, labels = ide.CalibratedNormal(COV), np.repeat([0, 1, 2], [400, 100, 250])
    points = 1.3 * np.vstack(
        [family.sample(n, i, i).coordinates for i, n in enumerate(np.bincount(labels))]
    )

    def loss(v):
        root = np.array([[v[0], 0], [v[1], v[2]]])
        return (
            -ide.CalibratedNormal(root @ root.T).log_density(points)[np.arange(750), labels].mean()
        )

    v = optimize.minimize(loss, [1, 0, 1], method="Nelder-Mead", tol=1e-10).x
    root = np.array([[v[0], 0], [v[1], v[2]]])
    assert_allclose(
        ide.CalibratedNormal.fit(Evidence(points), labels).cov, root @ root.T, atol=1e-5
    )


def test_impossible_input_is_refused():
    with pytest.raises(InputError, match="No covariance gives"):
        ide.covariance_from_divergences([[0, 1, 9], [1, 0, 1], [9, 1, 0]])
    with pytest.raises(InputError, match="semi-definite"):
        ide.calibrated_means([[1, 2], [2, 1]])
    with pytest.raises(InputError, match="symmetric"):
        ide.divergences([[1, 0.5], [0, 1]])
