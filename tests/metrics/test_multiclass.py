import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.metrics import log_loss
from sklearn.utils.class_weight import compute_sample_weight

from evidstat import Evidence, InputError, aitchison, metrics
from support import blobs


def unbalanced(classes):
    _, y, logs = blobs(classes, rows=80)
    keep = (y > 0) | (np.arange(len(y)) < 60)
    return 1.7 * logs[keep] + np.arange(classes), y[keep]


@pytest.mark.parametrize("classes", [2, 4])
def test_cllr_is_the_balanced_log_loss(classes):
    logs, y = unbalanced(classes)
    loss = log_loss(y, aitchison.clr_inv(logs), sample_weight=compute_sample_weight("balanced", y))
    assert metrics.multiclass_cllr(logs - 1e4, y) == pytest.approx(loss / np.log(2))


@pytest.mark.parametrize("classes", [2, 4])
def test_best_scale_and_offsets_against_a_general_optimiser(classes):
    logs, y = unbalanced(classes)
    best = minimize(lambda v: metrics.multiclass_cllr(v[0] * logs + v[1:], y), np.ones(classes + 1))
    for scale in (1, 800, -1e-3):
        assert metrics.recalibrated_cllr(scale * logs, y) == pytest.approx(best.fun, abs=1e-6)


def test_pairs_drop_the_other_classes():
    logs, y = unbalanced(3)
    row = metrics.pairwise_cllr(
        Evidence.from_log_likelihoods(logs, "abc"), np.array(list("abc"))[y]
    ).iloc[1]
    llr = logs[:, 0] - logs[:, 2]
    assert (row.numerator, row.denominator) == ("a", "c")
    assert row.cllr == pytest.approx(metrics.cllr(llr[y == 0], llr[y == 2]))
    assert row.cllr_min == pytest.approx(metrics.cllr_min(llr[y == 0], llr[y == 2]))


@pytest.mark.parametrize("beta", [1, 9])
def test_cavg_by_definition(beta):
    logs, y = unbalanced(4)
    costs = []
    for t in range(4):
        accepted = np.exp(logs[:, t]) / np.delete(np.exp(logs), t, axis=1).mean(axis=1) >= beta
        alarms = sum(accepted[y == other].mean() for other in range(4) if other != t)
        costs.append(1 - accepted[y == t].mean() + beta / 3 * alarms)
    assert metrics.cavg(logs, y, beta) == pytest.approx(np.mean(costs))


@pytest.mark.parametrize(
    ("name", "expected"), [("cifar10-resnet20", 0.406151), ("agnews-gpt2", 1.627634)]
)
def test_reference_values(data, name, expected):
    table = pd.read_csv(data / f"{name}.csv.gz")
    cost = metrics.multiclass_cllr(table.drop(columns="label"), table.label)
    assert cost == pytest.approx(expected, abs=1e-6)


def test_labels_must_match_the_classes():
    with pytest.raises(InputError, match="no trial of '2'"):
        metrics.multiclass_cllr(np.zeros((2, 3)), [0, 1])
    with pytest.raises(InputError, match="'7' at index 1"):
        metrics.multiclass_cllr(np.zeros((2, 2)), [0, 7])
