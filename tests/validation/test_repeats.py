"""Repeated trials are told from ties that come by chance."""

import numpy as np
import pandas as pd
import pytest

import evidstat as es
from evidstat.validation.checks.repeats import repeated_share, shared_trials
from support import EXAMPLE, blobs, codes_of, llr_frame, quiet

ROUNDINGS = {
    "none": lambda x: x,
    "single precision": lambda x: x.astype(np.float32).astype(float),
    "three decimals": lambda x: x.round(3),
    "four digits": np.vectorize(lambda value: float(f"{value:.4g}")),
}
COARSE = [np.round, lambda x: x.round(2), lambda x: np.exp(x.round(2)), lambda x: x.clip(-1, 1)]


@pytest.mark.parametrize("tie", COARSE)
@pytest.mark.parametrize(("columns", "rows"), [(1, 30), (1, 3000), (3, 300)])
def test_chance_ties_are_not_repeats(tie, columns, rows):
    for seed in range(5):
        (x, y, _), (new, _, _) = (blobs(2, columns, rows, seed + k) for k in (0, 100))
        assert repeated_share(tie(x), y, None) == 0
        assert shared_trials(tie(x), y, tie(new), y) == 0


@pytest.mark.parametrize("tie", [ROUNDINGS["none"], lambda x: x.round(1)])
@pytest.mark.parametrize("times", [2, 9])
def test_every_trial_several_times(tie, times):
    x, y, _ = blobs(2, 1, 100)
    assert repeated_share(np.tile(tie(x), (times, 1)), np.tile(y, times), None) >= 1 - 1 / times


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("copied", [20, 100])
@pytest.mark.parametrize("columns", [2, 100])
def test_a_rounded_or_partial_copy(rounding, copied, columns):
    (x, y, _), (new, _, _) = (blobs(2, columns, 50, seed) for seed in (0, 1))
    test = ROUNDINGS[rounding](np.r_[x[:copied], new[copied:]])
    assert 0.7 * copied <= shared_trials(x, y, test[::-1], y[::-1]) <= copied


@quiet
def test_the_commands_warn():
    frame, quick = llr_frame(), {"methods": "lda", "bootstrap": 0}
    assert "repeated-trials" in codes_of(es.evaluate(frame.loc[frame.index.repeat(9)], bootstrap=0))
    assert "test-shares-trials" in codes_of(es.calibrate(frame, test=frame[::-2], **quick))
    calibrated = es.calibrate(llr_frame(500, 2000), methods="pav", bootstrap=0).augment()
    assert "repeated-trials" not in codes_of(es.evaluate(calibrated, bootstrap=0))


@quiet
def test_a_few_repeats_are_only_noted():
    trials = pd.read_csv(EXAMPLE)
    assert "repeated-trials" not in codes_of(es.evaluate(trials, bootstrap=0))
    result = es.evaluate(pd.concat([trials, trials[::200]]), bootstrap=0)
    assert "repeated-trials" in codes_of(result, "note")
