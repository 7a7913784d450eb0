import numpy as np
import pytest
from numpy.testing import assert_allclose

from evidstat.metrics.binary import Evaluation
from evidstat.metrics.many_pairs import pair_measures


@pytest.mark.parametrize("digits", [0, 1, 9])
def test_pairs_in_one_pass_agree_with_each_alone(digits):
    rng = np.random.default_rng(digits)

    def side(mean):
        return rng.normal(mean, 1, rng.integers(1, 40)).round(digits)

    pairs = [Evaluation(side(gap), side(0)) for gap in rng.uniform(-6, 8, 500)]
    pairs += [
        Evaluation([np.inf, 0], [-np.inf, 0]),
        Evaluation([-np.inf, 1], [0]),
        Evaluation([0], [0]),
    ]
    expected = np.array([(own.cllr, own.cllr_min, own.eer) for own in pairs])
    found = pair_measures(pairs)
    assert_allclose(found, expected, atol=1e-12)
    assert np.array_equal(found[:, 1] == 0, expected[:, 1] == 0)
