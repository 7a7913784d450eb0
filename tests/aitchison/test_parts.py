import numpy as np
import pytest
from numpy.testing import assert_allclose
from skbio.stats.composition import multi_replace

import evidstat as es
from evidstat import aitchison


def test_zeros_are_replaced_as_in_scikit_bio():
    rng = np.random.default_rng(0)
    x = rng.gamma(2, size=(50, 6)) * (rng.random((50, 6)) < [1, 1, 0.5, 0.5, 0.5, 0.5])
    assert_allclose(aitchison.replace_zeros(x), multi_replace(x))
    assert_allclose(aitchison.replace_zeros(x, 0.002), multi_replace(x, 0.002))


def test_a_detection_limit_is_in_the_units_of_the_parts():
    found = aitchison.replace_zeros([[0, 30, 70], [50, 0, 150]], detection_limit=[2, 4, 0])
    assert_allclose(found, [[0.013, 0.2961, 0.6909], [0.24675, 0.013, 0.74025]])


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([0, -1, 2], {}, "negative"),
        ([[1, 2], [0, 0]], {}, "total above zero"),
        ([0, 0, 1], {"delta": 0.5}, "smaller delta"),
        ([0, 1], {"delta": 0}, "above zero"),
        ([0, 1], {"delta": [1, 2, 3]}, "each of the 2 parts"),
        ([0, 1], {"delta": 0.1, "detection_limit": 0.1}, "not both"),
    ],
)
def test_zeros_that_cannot_be_replaced(x, options, message):
    with pytest.raises(es.InputError, match=message):
        aitchison.replace_zeros(x, **options)
