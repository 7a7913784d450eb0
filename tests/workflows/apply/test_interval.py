"""The interval on one case's LR. benchmarks/casework.py measures its coverage."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import evidstat as es
from simulation import two_sided
from support import ROOT, blob_frame, llr_frame, quiet, refused

pytestmark = quiet
CASES = pd.DataFrame({"score": [0.0, -2.0, 9.0]})


def width(frame, **options):
    es.calibrate(frame, methods="logistic", bootstrap=20, save="m.json", force=True, **options)
    out = es.apply("m.json", CASES, interval=True)
    return (out.log10_lr_high - out.log10_lr_low)[0] * np.log(10)


def simulated(seed):
    llr, codes, ids = two_sided(np.random.default_rng(seed), 60)
    return pd.DataFrame({"score": llr, "label": 1 - codes, "id_a": ids[:, 0], "id_b": ids[:, 1]})


def test_it_is_as_wide_as_new_samples_vary_and_widens_with_sources(here):
    offsets = [es.logistic("label ~ score", simulated(seed)).intercept_[0] for seed in range(150)]
    frame = simulated(0)
    by_source = width(frame)
    assert by_source == pytest.approx(2 * 1.96 * np.std(offsets), rel=0.3)
    assert by_source > 1.4 * width(frame, source=False)


def test_it_is_off_by_default_and_keeps_the_bounds_and_the_direction(here):
    es.calibrate(llr_frame(), methods="lda", bootstrap=20, save="m.json")
    assert "log10_lr_low" not in es.apply("m.json", CASES)
    out = es.apply("m.json", CASES, interval=True)
    assert out.log10_lr.between(out.log10_lr_low, out.log10_lr_high).all()
    assert out.log10_lr_high[2] == es.load("m.json").frozen_.elub_log10[1]
    assert out.statement.str.contains("a 95% interval").tolist() == [True, True, False]
    assert out.statement.str.contains("reach the same limit").tolist() == [False, False, True]
    turned = es.apply("m.json", CASES, interval=True, target="nontarget")
    assert_allclose(turned.log10_lr_low, -out.log10_lr_high)
    assert turned.statement.tolist() == out.statement.tolist()
    es.save(es.load("m.json"), "again.json")
    assert Path("again.json").read_text("utf-8") == Path("m.json").read_text("utf-8")


def test_three_classes(here):
    es.calibrate(blob_frame(), methods="qda", bootstrap=20, save="m.json")
    out = es.apply("m.json", blob_frame(seed=1), target="ash", interval=True)
    assert (out.log10_lr_high - out.log10_lr_low)[~out.bounded].min() > 0.05


@pytest.mark.parametrize(
    ("frame", "options", "reason"),
    [
        (llr_frame(), {"methods": "pav"}, "not known to give a true interval"),
        (llr_frame(), {"methods": "lda", "bootstrap": 0}, "--bootstrap 0"),
        (llr_frame().assign(speaker=np.arange(200) % 4), {"methods": "lda"}, "under 5 effective"),
    ],
)
def test_a_model_with_no_refits_says_why(here, frame, options, reason):
    es.calibrate(frame, save="m.json", **{"bootstrap": 20} | options)
    with refused(reason):
        es.apply("m.json", CASES, interval=True)


def test_a_version_1_model_says_so():
    folder = ROOT / "tests" / "io" / "models" / "v1"
    with pytest.raises(es.InputError, match="format version 2"):
        es.apply(folder / "lda.json", folder / "cases.csv", interval=True)


def test_few_sources_are_warned_of(here):
    frame = llr_frame().assign(speaker=np.arange(200) % 8)
    es.calibrate(frame, methods="lda", bootstrap=20, save="m.json")
    with pytest.warns(es.EvidstatWarning, match="may be too narrow"):
        es.apply("m.json", CASES, interval=True)
