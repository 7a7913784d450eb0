import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from evidstat import InputError
from evidstat.nn import COPOCLayer


def test_reference_value():
    logits = COPOCLayer()(torch.tensor([-1.5, 1, -0.25, 2, 0.5]).expand(2, 3, 5))
    assert_allclose(
        logits[1, 2].softmax(-1), [0.118206, 0.321318, 0.412580, 0.092059, 0.055837], atol=1e-6
    )


@given(
    st.lists(st.sampled_from([0.0, 1.0, -1.0]) | st.floats(-1e6, 1e6), min_size=2, max_size=12),
    st.sampled_from(["abs", "softplus", torch.square]),
    st.sampled_from(["negative_abs", "negative square", lambda r: -torch.log1p(r * r)]),
)
def test_output_is_unimodal(eta, phi, psi):
    logits = COPOCLayer(phi, psi)(torch.tensor(eta))
    mode = int(logits.argmax())
    assert (logits[: mode + 1].diff() >= 0).all()
    assert (logits[mode:].diff() <= 0).all()


def test_gradients():
    eta = torch.tensor([-1.5, 1, -0.25, 2], dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(COPOCLayer("softplus"), eta)


@pytest.mark.parametrize("functions", [{"phi": "cube"}, {"phi": torch.tanh}, {"psi": torch.abs}])
def test_functions_that_break_the_promise_are_refused(functions):
    with pytest.raises(InputError, match=str(*functions)):
        COPOCLayer(**functions)
