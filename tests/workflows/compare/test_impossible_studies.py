"""A validation that cannot be right stops, and saves nothing."""

from pathlib import Path

import numpy as np
import pytest

import evidstat as es
from support import measurement_frame, quiet

pytestmark = quiet
QUICK = {"methods": "normal", "bootstrap": 0, "folds": 3}


def two_files(sources=30, seed=0):
    frame = measurement_frame(sources, 6, 4, seed)
    frame[list("KLMN")] = 100 * np.exp(frame[list("KLMN")] / 10)
    is_first = frame.groupby("item").cumcount() < 3
    return frame[is_first], frame[~is_first]


@pytest.mark.parametrize("option", ["recovered", "background"])
@pytest.mark.parametrize("copy", [lambda f: f, lambda f: f[::-1], lambda f: f.round(2)])
def test_a_file_against_itself(here, option, copy):
    first, _ = two_files()
    with pytest.raises(es.InputError, match="hold the same measurements") as caught:
        es.compare(first, save="m.json", **{option: copy(first)}, **QUICK)
    assert caught.value.option == option
    assert not Path("m.json").exists()


def test_a_file_against_its_own_means():
    first, _ = two_files()
    with pytest.raises(es.InputError, match="hold the same measurements"):
        es.compare(first, recovered=first.groupby("item", as_index=False).mean().round(2), **QUICK)


@pytest.mark.parametrize("transform", [None, "log10", "ilr"])
@pytest.mark.parametrize("unit", [lambda k: k / 1e4, lambda k: k * 1000, lambda k: k * 2, np.log10])
def test_a_feature_in_another_unit_is_named(transform, unit):
    first, second = two_files()
    with pytest.raises(es.InputError, match="shifted as a whole in 'K':"):
        es.compare(first, recovered=second.assign(K=unit(second.K)), transform=transform, **QUICK)


def test_logs_in_another_unit_or_base():
    frame = measurement_frame(30, 6)
    is_first = frame.groupby("item").cumcount() < 3
    first, second = frame[is_first], frame[~is_first]
    for changed in (second.L + 9, second.L * 1000):
        with pytest.raises(es.InputError, match="in 'L':"):
            es.compare(first, recovered=second.assign(L=changed), **QUICK)


def test_sound_files_go_through():
    for seed in range(20):
        first, second = two_files(8 + seed, seed)
        drifted = second.assign(K=second.K * 1.03)
        assert es.compare(first, recovered=drifted, **QUICK | {"folds": 5}).passed


def test_whole_rows_may_be_rescaled_where_only_ratios_count():
    first, second = two_files()
    percent = second.assign(**{name: second[name] / 1e4 for name in "KLMN"})
    costs = [
        es.compare(first, recovered=rows, transform="ilr", **QUICK).tidy().cllr[0]
        for rows in (second, percent)
    ]
    assert costs[1] == pytest.approx(costs[0])
