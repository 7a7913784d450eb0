import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

import evidstat as es
from support import blobs


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_least_balanced_cross_entropy(seed):
    _, y, logs = blobs(4, 3, 150, seed, gap=1.0)
    kept = (y > 0) | (np.arange(len(y)) < 200)  # so that the classes differ in size
    y, logits = y[kept], 2.5 * logs[kept]

    def cost(temperature):
        own = log_softmax(logits / temperature, axis=1)[np.arange(len(y)), y]
        return -np.mean([own[y == code].mean() for code in range(4)])

    best = minimize_scalar(cost, bounds=(0.1, 20), options={"xatol": 1e-9}).x
    assert es.Temperature().fit(logits, y).temperature_ == pytest.approx(best, rel=1e-5)


def test_it_recovers_a_known_temperature_from_logits_or_probabilities():
    _, y, logs = blobs(3, 2, 4000, gap=1.0)
    shifted = 2 * logs + np.random.default_rng(1).normal(size=(len(y), 1))
    found = [es.Temperature().fit(x, y).temperature_ for x in (shifted, softmax(2 * logs, axis=1))]
    assert_allclose(found, 2, rtol=0.05)
    assert found[0] == pytest.approx(found[1])


def test_columns_are_matched_by_name_and_refused_out_of_order():
    _, y, logs = blobs(3, 3, 200)
    names = np.array(["ash", "birch", "cedar"])
    frame = pd.DataFrame(logs, columns=names)
    turned = frame[["cedar", "ash", "birch"]]
    found = [es.Temperature().fit(x, names[y]).evidence(x).coordinates for x in (frame, turned)]
    assert_allclose(*found, atol=1e-9)
    with pytest.raises(es.InputError, match="do not favour the classes in their order"):
        es.Temperature().fit(turned.to_numpy(), y)
    with pytest.raises(es.InputError, match="a score for each of"):
        es.Temperature().fit(logs[:, :2], y)


@pytest.mark.filterwarnings("ignore::evidstat.EvidstatWarning")
def test_scores_without_errors_keep_a_temperature_above_zero():
    y = np.repeat([0, 1], 20)
    logits = np.eye(2)[y] * 3
    llr = es.Temperature().fit(logits, y).evidence(logits[:1]).llr(0, 1)
    assert_allclose(np.exp(llr), 21)  # (20 + 1) to (0 + 1)
